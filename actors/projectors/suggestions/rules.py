"""Sources, and turning their verdicts into a row. A row and its explanation share the verdicts."""

from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any

import attrs

from crook.actors.projectors.suggestions.observation import (
    Input,
    Observation,
    Reads,
    observe,
    with_needs,
)
from crook.bus import Bus, Table
from crook.bus.facts.herdr import Pane
from crook.bus.facts.rows import Chip, Suggestion

MAX_CHIPS = 3
TURNED_OFF = "this source is turned off in the settings."

Rule = Callable[[Observation], list[Chip] | str]  # Pure. It gives chips, or why there are none.
Verdicts = dict[str, list[Suggestion] | str]  # By kind.


@attrs.frozen(kw_only=True)
class Source:
    """One kind of chip, and all that the rest of crook needs to know about it."""

    kind: str
    rank: int
    refusal: str  # The rule's reason completes this sentence.
    inputs: Sequence[Input[Any]]  # With all that they need.
    rule: Rule


def source(
    kind: str, *, rank: int, refusal: str, inputs: Iterable[Input[Any]]
) -> Callable[[Rule], Source]:
    """Make the decorated rule a source. It may read its inputs, and those that they need."""
    needed = with_needs(inputs)
    return lambda rule: Source(kind=kind, rank=rank, refusal=refusal, inputs=needed, rule=rule)


class RuleSet:
    """The sources in use, with what follows from their declarations."""

    def __init__(self, sources: Sequence[Source], disabled: Set[str] = frozenset()) -> None:
        self._sources = sources
        self._disabled = disabled
        # A disabled source's too: /ports and /diff wait for those facts through the row.
        self.inputs = with_needs(one for each in sources for one in each.inputs)

    def tables(self, bus: Bus) -> list[Table[Any, Any]]:
        """The tables that the inputs read."""
        return list(dict.fromkeys(one.table(bus) for one in self.inputs))

    def observe(
        self, bus: Bus, pane: Pane, host: str | None, reads: Reads | None = None
    ) -> Observation:
        """Read every input for this pane and caller host, and note in `reads` what that took."""
        return observe(bus, self.inputs, pane, host, reads or Reads())

    def judge(self, seen: Observation) -> Verdicts:
        """Run every rule."""
        verdicts: Verdicts = {}
        for each in self._sources:
            off = each.kind in self._disabled
            verdict = TURNED_OFF if off else each.rule(seen.limited_to(each.inputs))
            if isinstance(verdict, str):
                verdicts[each.kind] = f"{each.refusal}: {verdict}"
            else:
                verdicts[each.kind] = [Suggestion(each.kind, each.rank, chip) for chip in verdict]
        return verdicts


def top_suggestions(verdicts: Verdicts) -> tuple[Suggestion, ...]:
    """Those that fit in a row, the highest rank first."""
    fired = (one for verdict in verdicts.values() if isinstance(verdict, list) for one in verdict)
    return tuple(sorted(fired, key=lambda one: -one.rank)[:MAX_CHIPS])
