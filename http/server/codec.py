"""Turns shapes into JSON, and bodies and queries into shapes. No I/O."""

import contextlib
import functools
import json
import math
import typing
from collections.abc import Callable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

import attrs
import msgspec
from werkzeug.datastructures import MultiDict

from crook.actors.support.errors import Invalid
from crook.actors.support.json_objects import Json

T = TypeVar("T")
D = TypeVar("D")

TYPE_NAMES = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "true or false",
    dict: "an object",
    list: "an array",
}

_encode = msgspec.json.Encoder().encode


def encode(value: object) -> bytes:
    """A shape as JSON in UTF-8."""
    try:
        return _encode(value)
    except UnicodeEncodeError:
        # A file name that is not UTF-8 holds lone surrogates, and so may a transcript. JSON can
        # carry them as escapes, which msgspec does not write.
        return json.dumps(msgspec.to_builtins(value), separators=(",", ":")).encode()


class Deferred(Generic[T]):
    """An optional field of a request, which is refused for its type only if the route reads it.

    Clients may send anything in a field that does not apply to their request.
    """

    def __init__(self, read: Callable[[], T | None]) -> None:
        self._read = read

    def get(self, default: D) -> T | D:
        """The value, or `default` if there is none. Raises Invalid."""
        value = self._read()
        return default if value is None else value


class Field(NamedTuple):
    """A field of a request's shape."""

    name: str
    type: Any  # Without Annotated or Deferred around it.
    required: bool
    deferred: bool


@functools.cache
def fields_of(shape: type) -> tuple[Field, ...]:
    """The fields of a request's shape, in the order in which they are checked."""
    hints = typing.get_type_hints(shape)
    fields = []
    for field in attrs.fields(shape):
        kind = hints[field.name]
        if typing.get_origin(kind) is Deferred:
            fields.append(Field(field.name, typing.get_args(kind)[0], False, True))
        else:
            fields.append(Field(field.name, kind, field.default is attrs.NOTHING, False))
    return tuple(fields)


def decode_body(data: bytes, shape: type[T]) -> T:
    """Read a JSON object as a shape. Raises Invalid, with a sentence that names the field.

    Unknown fields are ignored. Null, or an empty string for a string, counts as absent.
    """
    return _from_object(_parse_object(data), shape)


def decode_query(query: MultiDict[str, str], shape: type[T]) -> T:
    """Read a query string as a shape. An empty value counts as absent. Raises Invalid."""
    return _build(shape, lambda field: _query_value(field, query), "The query needs {}=.")


def decode_frame(message: str | bytes, shapes: Iterable[type[T]]) -> T | None:
    """Read a client's message as the shape whose `type` it names. None if it is none of them.

    A shape that needs laxer rules has a class method `from_json`, which is used instead.
    """
    try:
        values = json.loads(message)
    except (ValueError, RecursionError):
        return None
    for shape in shapes:
        if from_json := getattr(shape, "from_json", None):
            if (frame := from_json(values)) is not None:
                return typing.cast(T, frame)
        else:
            with contextlib.suppress(msgspec.ValidationError, UnicodeError):
                return msgspec.convert(values, shape)
    return None


def _parse_object(data: bytes) -> Json:
    """Parse with the standard library, which unlike msgspec takes a BOM, UTF-16 and UTF-32."""
    try:
        values = json.loads(data)
        # Half a surrogate pair is valid JSON, and can be neither stored nor typed.
        json.dumps(values, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        raise Invalid("The body is not valid JSON.") from None
    if not isinstance(values, dict):
        raise Invalid("The body must be a JSON object.")
    return values


def _from_object(values: Json, shape: type[T]) -> T:
    return _build(shape, lambda field: _body_value(field, values), "The body needs {}.")


def _build(shape: type[T], read: Callable[[Field], object], missing: str) -> T:
    """Make a shape from `read`, which gives None for a field that is absent."""
    found: dict[str, object] = {}
    for field in fields_of(typing.cast(type, shape)):
        if field.deferred:
            found[field.name] = Deferred(functools.partial(read, field))
        elif (value := read(field)) is not None:
            found[field.name] = value
        elif field.required:
            raise Invalid(missing.format(field.name))
    return shape(**found)


def _body_value(field: Field, values: Json) -> object:
    value = values.get(field.name)
    if value is None or (value == "" and field.type is str):
        return None
    if attrs.has(field.type) and isinstance(value, dict):
        return _from_object(value, field.type)
    try:
        return msgspec.convert(value, field.type)
    except msgspec.ValidationError:
        raise Invalid(f"{field.name} must be {_in_words(field.type)}.") from None


def _in_words(kind: Any) -> str:
    """A type as an error message names it, such as "a string or an integer"."""
    if attrs.has(kind):
        return TYPE_NAMES[dict]
    if name := TYPE_NAMES.get(typing.get_origin(kind) or kind):
        return name
    return " or ".join(_in_words(part) for part in typing.get_args(kind))


def _query_value(field: Field, query: MultiDict[str, str]) -> object:
    if field.type == list[str]:
        return [text for text in query.getlist(field.name) if text]
    if not (text := query.get(field.name)):
        return None
    if field.type is str:
        return text
    if field.type is bool:
        return text.lower() in ("1", "true")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise Invalid(f"{field.name} must be a number.")
    return int(number) if field.type is int else number
