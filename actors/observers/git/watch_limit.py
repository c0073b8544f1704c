"""What becomes of a tree that needs more watches than there are."""

import contextlib
from collections.abc import Callable, Iterator

import structlog
import trio

from crook.actors.adapters.system.files import WatchLimit
from crook.actors.support.backoff import backoff
from crook.actors.support.metrics import Metrics

UNWATCHED_EVERY = 2.0
LAST_RETRY = 30.0  # A try takes every free watch for a moment, so they are spaced out.

log = structlog.get_logger()


class WatchFallback:
    """Says when a tree must be read on a timer, and when to try watching it again."""

    def __init__(self, root: str, metrics: Metrics, unwatch_files: Callable[[], None]) -> None:
        self.is_on = False
        self._root = root
        self._metrics = metrics
        self._unwatch_files = unwatch_files
        self._delays = backoff(UNWATCHED_EVERY, LAST_RETRY)
        self._retry_at = 0.0
        self._is_trying = False

    def begin_try(self, *, is_whole: bool) -> bool:
        """Whether the read that begins may watch the files. Only a whole one ends the fallback."""
        self._is_trying = self.is_on and is_whole and trio.current_time() >= self._retry_at
        return self._is_trying or not self.is_on

    def end_try(self) -> None:
        """End the fallback, if this read added all the watches that it wanted."""
        if self._is_trying:
            self.is_on = self._is_trying = False
            self._delays = backoff(UNWATCHED_EVERY, LAST_RETRY)
            self._metrics.counts["rewatched_trees"] += 1
            log.info("this repo is watched again", repo=self._root)

    @contextlib.contextmanager
    def guard(self) -> Iterator[None]:
        """Fall back if the block runs out of watches."""
        try:
            yield
        except WatchLimit as error:
            self._unwatch_files()  # Leave the watches to trees that fit.
            if self._is_trying or not self.is_on:
                self._retry_at = trio.current_time() + next(self._delays)
            if not self.is_on:
                self._metrics.counts["unwatched_trees"] += 1
                log.warning(
                    f"cannot watch this repo, so reading it every {UNWATCHED_EVERY:g} s",
                    repo=self._root,
                    reason=error.strerror,
                )
            self.is_on, self._is_trying = True, False
