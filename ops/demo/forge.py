"""A scripted forge for the demo. Nothing here reaches GitHub."""

from collections.abc import Callable, Mapping, Sequence

import attrs

from crook.actors.adapters.forge.errors import ForgeError
from crook.actors.adapters.forge.evidence import Comment, Discussion, FailedCheck
from crook.actors.adapters.forge.seam import Ask, Found, Remark, Report
from crook.actors.support.quota import Quota
from crook.bus.facts.pulls import Pull

HOST = "github.invalid"  # No resolver knows it, so a visitor's own `git push` goes nowhere.
STAGES = ("failed", "reviewed", "ready", "merged")  # Each prompt moves a pull request on by one.
RUNNING = "running"  # For good.
REVIEWER = "reviewer"
LOG = """\
$ pytest -q
..F.
    def test_search_ignores_case():
>       assert search("TEA") == ["Green tea"]
E       AssertionError: assert [] == ['Green tea']
1 failed, 3 passed in 0.21s
Error: Process completed with exit code 1."""


@attrs.define(kw_only=True)
class ScriptedPull:
    """A branch's pull request, and how far it has come."""

    number: int
    head: str
    stage: str

    def move_on(self) -> None:
        if self.stage in STAGES[:-1]:
            self.stage = STAGES[STAGES.index(self.stage) + 1]

    def report(self, url: str) -> Report:
        pull = Pull(
            host=HOST,
            repo="demo/shop",
            number=self.number,
            id=str(self.number),
            url=url,
            state="merged" if self.stage == "merged" else "open",
            base="main",
            head=self.head,
            checks="passed",
            merge="ready" if self.stage == "ready" else "blocked",
        )
        if self.stage == "failed":
            pull = attrs.evolve(pull, checks="failed", failed_checks=("test",))
        elif self.stage == RUNNING:
            pull = attrs.evolve(pull, checks="pending")
        threads = [Remark("1", REVIEWER, self.head, "2026-01-31T09:00:00Z")]
        return Report(
            pull=pull,
            commits=frozenset([self.head]),
            threads=tuple(threads if self.stage == "reviewed" else ()),
        )


class ScriptedForge:
    """A Forge whose pull requests are those in `pulls`, by branch."""

    def __init__(self, pulls: Mapping[str, ScriptedPull]) -> None:
        self.pulls = pulls
        self.link_to: Callable[[str], str] = lambda branch: f"https://{HOST}/{branch}"
        self._quota = Quota()

    async def real_host(self, host: str) -> str:
        return host

    def quota(self, host: str) -> Quota:
        return self._quota

    async def look(self, host: str, asks: Sequence[Ask]) -> Mapping[Ask, Found | ForgeError]:
        return {ask: self._found(ask.place.branch) for ask in asks}

    def _found(self, branch: str) -> Found:
        return (pull.report(self.link_to(branch)),) if (pull := self.pulls.get(branch)) else ()

    async def failed_checks(self, pull: Pull) -> Sequence[FailedCheck]:
        return [
            FailedCheck(name=name, url="", fails_on_base=False, output=LOG)
            for name in pull.failed_checks
        ]

    async def discussions(self, pull: Pull) -> Sequence[Discussion]:
        comment = Comment(REVIEWER, "What happens here when the list is empty?")
        thread = Discussion(
            url="", comments=(comment,), path="feature.py", line=2, code="+    return items[0]"
        )
        return [thread] * pull.open_threads
