"""Reading values out of the agents' records.

The formats are the agents' own and change without notice, so nothing about a value is assumed.
"""

from crook.actors.support.json_objects import Json


def string(value: object) -> str:
    """The value if it is a string, and otherwise ""."""
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    """The value if it is an object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    """The objects in the value, if it is a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text_of(content: object) -> str:
    """The text of a message's content, which is a string or a list of blocks."""
    return string(content) or "\n".join(
        filter(None, (string(b.get("text")) for b in mappings(content)))
    )
