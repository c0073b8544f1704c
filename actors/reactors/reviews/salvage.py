"""Reading as much of a JSON value as fits a type. No I/O."""

import contextlib
import functools
import itertools
import typing
from typing import Annotated, Any

import attrs
import msgspec


def salvage(value: object, kind: Any) -> Any:
    """The value as `kind`, or None if it cannot be one.

    What is too long is cut. A bad item of a list or a map is dropped, and so is a bad optional
    field. So one odd detail that a browser captured does not lose a person's whole review.
    """
    with contextlib.suppress(msgspec.ValidationError, UnicodeError):
        return msgspec.convert(value, kind)
    with contextlib.suppress(msgspec.ValidationError, UnicodeError):
        return msgspec.convert(_without_bad_parts(value, kind), kind)
    return None


def _without_bad_parts(value: object, kind: Any) -> object:
    limit = None
    if typing.get_origin(kind) is Annotated:
        kind, *constraints = typing.get_args(kind)
        limit = constraints[0].max_length
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is str and isinstance(value, str):
        return value[:limit]
    if origin is list and isinstance(value, list):
        items = (salvage(item, arguments[0]) for item in value[:limit])
        return [item for item in items if item is not None]
    if origin is dict and isinstance(value, dict):
        pairs = (map(salvage, pair, arguments) for pair in itertools.islice(value.items(), limit))
        return {key: item for key, item in pairs if item is not None}
    if _is_shape(kind) and isinstance(value, dict):
        fields = ((key, salvage(value[key], each)) for key, each in _fields(kind) if key in value)
        return {key: item for key, item in fields if item is not None}
    return value


def _is_shape(kind: Any) -> bool:
    return isinstance(kind, type) and (attrs.has(kind) or issubclass(kind, msgspec.Struct))


@functools.cache
def _fields(shape: type) -> list[tuple[str, Any]]:
    """Each key of a shape, with the type that its value has if it is there."""
    hints = typing.get_type_hints(shape, include_extras=True)
    fields = typing.cast(msgspec.inspect.StructType, msgspec.inspect.type_info(shape)).fields
    return [(field.encode_name, _when_present(hints[field.name])) for field in fields]


def _when_present(kind: Any) -> Any:
    present = [one for one in typing.get_args(kind) if one is not msgspec.UnsetType]
    return present[0] if msgspec.UnsetType in typing.get_args(kind) and len(present) == 1 else kind
