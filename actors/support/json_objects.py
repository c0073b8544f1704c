"""JSON from outside, which should be an object and may be anything."""

import json
from typing import Any

Json = dict[str, Any]


def decoded(text: str | bytes) -> Json | None:
    """Parse a JSON object. None if the text is anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
