"""The work trees that have agents, as the bus describes them."""

from collections.abc import Iterable, Set

import attrs
import structlog

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.reader import printable
from crook.actors.adapters.git.runner import GitError, MissingObjects
from crook.actors.support.threads import DiskTimeout
from crook.bus import Bus, Subscription
from crook.bus.facts.clashes import TreeState
from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import Pull, PullKey

FIRST_RETRY = 1.0
LAST_RETRY = 300.0
UNREAD = "it has not been read yet."

log = structlog.get_logger()


@attrs.frozen
class AgentTree:
    """A work tree that has an agent."""

    repo: Repo
    state: TreeState
    pull: Pull | None

    @property
    def location(self) -> Location:
        state = self.state
        return Location(root=state.root, git_dir=state.git_dir, common_dir=state.common_dir)


def subscribe(bus: Bus) -> Subscription:
    """To all that `agent_directories` and `tree_at` read."""
    return Subscription(bus.panes, bus.shells, bus.agents, bus.repos, bus.trees, bus.pulls)


def agent_directories(bus: Bus) -> Set[str]:
    found = (bus.directory_of(pane) for pane in bus.panes.values() if bus.may_have_agent(pane))
    return dict.fromkeys(filter(None, found)).keys()


def tree_at(bus: Bus, directory: str) -> AgentTree | None:
    """The work tree of an agent's directory, once its files have been read."""
    repo, state = bus.repos.get(directory), bus.trees.get(directory)
    if not isinstance(repo, Repo) or state is None:
        return None
    pull = bus.pulls.get(PullKey(repo.root, repo.branch))
    return AgentTree(repo, state, pull if isinstance(pull, Pull) else None)


def shown(paths: Iterable[str]) -> tuple[str, ...]:
    """File names as a fact holds them."""
    return tuple(sorted(map(printable, paths)))


def undecided(paths: Iterable[str]) -> str:
    """The reason for files that only a program could merge. Empty if there are none."""
    if not (names := shown(paths)):
        return ""
    more = f" and {len(names) - 1} more" if len(names) > 1 else ""
    return f"both changed {names[0]}{more}, whose merge driver or filter crook does not run."


def reason_for(error: Exception, root: str) -> str:
    """The sentence for a failure. One that is a bug is logged, and harms no other repo."""
    if isinstance(error, MissingObjects):
        return "this partial clone lacks some of the files to merge, and crook never fetches."
    if isinstance(error, GitError | DiskTimeout):
        return printable(str(error))
    log.error("a trial merge crashed", exc_info=error, repo=root)
    return "crook could not try the merge; its log says why."
