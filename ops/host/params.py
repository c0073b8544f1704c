"""Reading a request's parameters, and refusing in Herdr's words."""

from typing import Any, TypeVar

from crook.actors.adapters.herdr.client import Refused
from crook.actors.support.json_objects import Json

T = TypeVar("T")


def invalid(message: str) -> Refused:
    """Make the error with which Herdr refuses a malformed request."""
    return Refused("invalid_request", f"invalid request: {message}")


class Params:
    """A JSON object whose fields are checked as they are read. A bad one raises Refused."""

    def __init__(self, values: Json) -> None:
        self._values = values

    def optional(self, name: str, kind: type[T]) -> T | None:
        value = self._values.get(name)
        if value is not None and type(value) is not kind:
            raise invalid(f"field `{name}` has the wrong type")
        return value

    def required(self, name: str, kind: type[T]) -> T:
        value = self.optional(name, kind)
        if value is None:
            raise invalid(f"missing field `{name}`")
        return value

    def choice(self, name: str, *choices: str, default: str | None = None) -> str:
        """Read a string that must be one of `choices`. It is required unless there is a default."""
        value = (self.optional(name, str) or default) if default else self.required(name, str)
        if value not in choices:
            raise invalid(f"unknown variant `{value}` for `{name}`")
        return value

    def strings(self, name: str) -> list[str]:
        """Read a list of strings, which is empty if it is missing."""
        values: list[Any] = self.optional(name, list) or []
        if not all(isinstance(value, str) for value in values):
            raise invalid(f"field `{name}` must hold strings")
        return values

    def environment(self) -> dict[str, str]:
        """Read `env`, the extra variables for a new shell."""
        values: dict[str, Any] = self.optional("env", dict) or {}
        for name, value in values.items():
            if not isinstance(value, str) or not name or "=" in name or "\0" in name + value:
                raise Refused("invalid_params", f"invalid environment variable {name!r}")
        return values
