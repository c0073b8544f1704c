"""Delays between retries."""

from collections.abc import Iterator


def backoff(first: float, limit: float) -> Iterator[float]:
    """Yield delays that double from `first`, and then stay at `limit` for ever."""
    while True:
        yield first
        first = min(first * 2, limit)
