"""Sources, and turning their verdicts into a row. A row and its explanation share the verdicts."""

from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any

import attrs
import structlog

from crook.actors.projectors.suggestions.observation import (
    Input,
    Loading,
    NotedLookup,
    Observation,
    Reads,
    with_needs,
)
from crook.actors.support.metrics import Metrics
from crook.bus import Bus, Table
from crook.bus.facts.herdr import Pane
from crook.bus.facts.rows import Chip, Row, Suggestion

TURNED_OFF = "this source is turned off in the settings."
CRASHED = "this source has crashed. crook's log says why."

Rule = Callable[[Observation], list[Chip] | str]  # Pure. It gives chips, or why there are none.
Verdicts = dict[str, list[Suggestion] | str]  # By kind.

log = structlog.get_logger()


@attrs.frozen(kw_only=True)
class Source:
    """One kind of chip, and all that the rest of crook needs to know about it."""

    kind: str
    rank: int
    refusal: str  # The rule's reason completes this sentence.
    inputs: Sequence[Input[Any]]  # With all that they need.
    is_next_step: bool  # For the branch. Of these, a row shows only the highest.
    yields_to: frozenset[str]  # Other kinds that take its place.
    rule: Rule


def source(
    kind: str,
    *,
    rank: int,
    refusal: str,
    inputs: Iterable[Input[Any]],
    is_next_step: bool = False,
    yields_to: Iterable[str] = (),
) -> Callable[[Rule], Source]:
    """Make the decorated rule a source. It may read its inputs, and those that they need."""
    return lambda rule: Source(
        kind=kind,
        rank=rank,
        refusal=refusal,
        inputs=with_needs(inputs),
        is_next_step=is_next_step,
        yields_to=frozenset(yields_to),
        rule=rule,
    )


def _displacers(source: Source, sources: Iterable[Source]) -> frozenset[str]:
    """The kinds whose chip takes the place of this source's."""
    steps = (one for one in sources if one.is_next_step and source.is_next_step)
    return source.yields_to | {one.kind for one in steps if one.rank > source.rank}


class RuleSet:
    """The sources in use. A rule or an input that crashes silences only the sources it serves."""

    def __init__(
        self, sources: Sequence[Source], metrics: Metrics, disabled: Set[str] = frozenset()
    ) -> None:
        self._sources = sources
        self._metrics = metrics
        self._disabled = disabled
        self._displacers = {each.kind: _displacers(each, sources) for each in sources}
        # A disabled source's too, because routes such as /ports wait for some through the row.
        self.inputs = with_needs(one for each in sources for one in each.inputs)
        self.enabled_inputs = with_needs(
            one for each in sources if each.kind not in disabled for one in each.inputs
        )

    def tables(self, bus: Bus) -> list[Table[Any, Any]]:
        """The tables that the inputs read."""
        return list(dict.fromkeys(one.table(bus) for one in self.inputs))

    def observe(
        self, bus: Bus, pane: Pane, host: str | None, reads: Reads | None = None
    ) -> Observation:
        """Read every input for this pane and caller host, and note in `reads` what that took."""
        values: dict[Input[Any], Any] = {}
        loading: set[Input[Any]] = set()
        seen = Observation(pane, host, values, loading, reads or Reads())
        for one in self.inputs:
            try:
                value = one.read(
                    seen.limited_to(one.needs), NotedLookup(one.table(bus), seen.reads)
                )
            except Exception:
                self._report_crash(pane, input=one.name)
                continue
            if isinstance(value, Loading) or not loading.isdisjoint(one.needs):
                loading.add(one)
            values[one] = value.so_far if isinstance(value, Loading) else value
        return seen

    def judge(self, seen: Observation) -> Verdicts:
        """Run every rule."""
        verdicts: Verdicts = {}
        for each in self._sources:
            verdict = TURNED_OFF if each.kind in self._disabled else self._run(each, seen)
            is_reason = isinstance(verdict, str)
            verdicts[each.kind] = f"{each.refusal}: {verdict}" if is_reason else verdict
        return verdicts

    def _run(self, source: Source, seen: Observation) -> list[Suggestion] | str:
        try:
            verdict = source.rule(seen.limited_to(source.inputs))
            if isinstance(verdict, str):
                return verdict
            displacers = self._displacers[source.kind]
            return [Suggestion(source.kind, source.rank, chip, displacers) for chip in verdict]
        except Exception:
            self._report_crash(seen.pane, source=source.kind)
            return CRASHED

    def _report_crash(self, pane: Pane, **culprit: str) -> None:
        self._metrics.counts["caught_crashes"] += 1
        log.exception("a rule crashed", pane=pane.id, **culprit)


def row_from(verdicts: Verdicts, loading: frozenset[str] = frozenset()) -> Row:
    """The row of all that the verdicts offer."""
    fired = (one for verdict in verdicts.values() if isinstance(verdict, list) for one in verdict)
    return Row(tuple(sorted(fired, key=lambda one: -one.rank)), loading)
