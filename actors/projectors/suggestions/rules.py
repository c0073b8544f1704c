"""The six sources. A row and its explanation come from the same verdicts, so they agree."""

from collections.abc import Callable, Set
from typing import NamedTuple

from crook.actors.projectors.suggestions import git_rules, server_rules
from crook.actors.projectors.suggestions.chips import Chip, Kind, Row
from crook.actors.projectors.suggestions.observation import Observation


class Source(NamedTuple):
    kind: Kind
    rule: Callable[[Observation], list[Chip] | str]
    refusal: str  # The rule's reason completes this sentence.


SOURCES = (
    Source(Kind.GIT_CONFLICT, git_rules.git_conflict, "Nothing to resolve"),
    Source(Kind.DEV_SERVER, server_rules.dev_server, "No direct link"),
    Source(Kind.GIT_DIRTY, git_rules.git_dirty, "Nothing to review"),
    Source(Kind.CREATE_PR, git_rules.create_pr, "No pull request"),
    Source(Kind.DEV_SERVER_LOCAL, server_rules.dev_server_local, "No local server"),
    Source(Kind.SHELL_IDLE, git_rules.shell_idle, "No agent to start"),
)

Verdicts = dict[Kind, list[Chip] | str]


def judge(seen: Observation, disabled: Set[Kind] = frozenset()) -> Verdicts:
    verdicts: Verdicts = {}
    for kind, rule, refusal in SOURCES:
        verdict = "this source is turned off in the settings." if kind in disabled else rule(seen)
        verdicts[kind] = f"{refusal}: {verdict}" if isinstance(verdict, str) else verdict
    return verdicts


def row_of(verdicts: Verdicts) -> Row:
    return Row.of(chip for chips in verdicts.values() if isinstance(chips, list) for chip in chips)
