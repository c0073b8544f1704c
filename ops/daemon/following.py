"""Whether the settings leave any reason to follow pull requests."""

from crook.actors.projectors.suggestions.inputs import PULL
from crook.actors.projectors.suggestions.sources import SOURCES
from crook.ops.daemon.settings import Settings


def why_not_following(settings: Settings) -> str:
    """A sentence for `explain` and `doctor`. Empty if they are to be followed."""
    if not settings.follow_forge:
        return "forge.follow is false in the settings."
    readers = {source.kind for source in SOURCES if PULL in source.inputs}
    if readers <= settings.disabled_sources:
        return "every chip that needs a pull request is turned off."
    return ""
