"""A review that is still being written."""

from crook.actors.reactors.reviews.review import Review
from crook.actors.support.shapes import OMITTED, Omittable, shape


@shape
class Draft:
    """A review that a previewed page saved. Once it is sent, only `pickId` is left."""

    id: str
    review: Omittable[Review] = OMITTED
    pickId: Omittable[str] = OMITTED
