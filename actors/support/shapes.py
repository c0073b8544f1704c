"""How to declare a shape: a class that is sent or received as a JSON object.

Its fields' names are the object's keys, and its docstring goes into the OpenAPI document. A key
that a reply may leave out is `name: Omittable[str] = OMITTED`. Every other key is always sent.
"""

from typing import Any, TypeAlias, TypeVar, cast, dataclass_transform

import attrs
import msgspec

T = TypeVar("T")

OMITTED = msgspec.UNSET  # It is false, like None.
Omittable: TypeAlias = T | msgspec.UnsetType
# Annotated[Shape, MORE_KEYS] is an object of Herdr's, of which the shape has only crook's part.
MORE_KEYS = msgspec.Meta(extra_json_schema={"additionalProperties": True})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(attrs.field,))
def shape(cls: type[T]) -> type[T]:
    """Make a frozen attrs class. It has no slots, because msgspec would write those by name."""
    return attrs.frozen(cls, kw_only=True, slots=False)


def omit_empty(value: T | None) -> Omittable[T]:
    """The value, or OMITTED in place of None, "", 0, False or an empty collection."""
    return value or OMITTED


def evolve(value: T, **changes: object) -> T:
    """A copy of a shape with some fields changed. mypy does not know that shapes are attrs'."""
    return cast(T, attrs.evolve(cast(Any, value), **changes))
