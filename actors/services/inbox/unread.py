"""Which news of a pane nobody has opened. No I/O."""

from typing import Literal, NamedTuple

from crook.bus import Bus
from crook.bus.facts.git import Repo
from crook.bus.facts.herdr import Pane
from crook.bus.facts.news import turn_news_id
from crook.bus.facts.pulls import PullKey

UnreadKind = Literal["done", "ci_failed", "pr_feedback", "pr_ready"]
ORDER: tuple[UnreadKind, ...] = ("ci_failed", "pr_feedback", "done", "pr_ready")
JOIN = "+"  # An `unread_id` names all of a pane's unread news, since opening the pane shows all.


class News(NamedTuple):
    kind: UnreadKind
    id: str


def news_of(bus: Bus, pane: Pane) -> list[News]:
    """What holds for the pane's agent, opened or not, the most pressing first."""
    if (agent := bus.agent_of(pane)) is None:
        return []
    found = [News("done", turn)] if (turn := turn_news_id(agent)) else []
    repo = bus.repos.get(bus.directory_of(pane) or "")
    if isinstance(repo, Repo):
        raised = bus.pull_news.get(PullKey(repo.root, repo.branch))
        if raised and raised.is_for(pane, agent):
            found.append(News(raised.kinds[-1], raised.id))
    return sorted(found, key=lambda news: ORDER.index(news.kind))


def unread_of(bus: Bus, pane: Pane) -> list[News]:
    return [news for news in news_of(bus, pane) if news.id not in bus.opened]


def needs_person(bus: Bus, pane: Pane) -> bool:
    """Whether the pane counts: its agent is blocked, or it has unread news."""
    agent = bus.agent_of(pane)
    return agent is not None and (agent.status == "blocked" or bool(unread_of(bus, pane)))
