"""What is news about a pull request: red CI, a review, or being ready to merge. No I/O."""

from collections.abc import Iterator
from typing import NamedTuple

from crook.actors.support.pull_wording import failures, feedback, readiness
from crook.bus.facts.news import PullNewsKind
from crook.bus.facts.pulls import Pull

LEADS: dict[PullNewsKind, str] = {
    "ci_failed": "CI failed on #{}",
    "pr_feedback": "Review on #{}",
    "pr_ready": "Ready to merge #{}",
}


class PullNews(NamedTuple):
    """Something about a pull request that calls for its author."""

    kind: PullNewsKind
    number: int
    detail: str
    mark: str  # What it is about: a commit, or the time of the newest feedback.

    @property
    def text(self) -> str:
        return f"{LEADS[self.kind].format(self.number)} — {self.detail}"


def standing_news(pull: Pull) -> Iterator[PullNews]:
    """All that holds at present, the most pressing last."""
    if pull.is_ready:
        yield PullNews("pr_ready", pull.number, readiness(pull), pull.head)
    if pull.has_feedback:
        yield PullNews("pr_feedback", pull.number, feedback(pull), pull.feedback_at)
    if pull.needs_fixing:
        yield PullNews("ci_failed", pull.number, failures(pull), pull.head)


class Told:
    """What one pull request's author has been told, so that nothing is told twice."""

    def __init__(self) -> None:
        self._marks: dict[PullNewsKind, str] = {}

    def take_new(self, pull: Pull) -> list[PullNews]:
        """The news that has not been told, which counts as told from now on."""
        new = list(filter(self._is_new, standing_news(pull)))
        self._marks |= {news.kind: news.mark for news in new}
        return new

    def _is_new(self, news: PullNews) -> bool:
        if (last := self._marks.get(news.kind)) is None:
            return True
        # Resolving the newest thread makes an older one the newest, which is no news.
        return news.mark > last if news.kind == "pr_feedback" else news.mark != last
