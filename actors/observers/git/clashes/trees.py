"""The work trees that have agents, as the bus describes them."""

import contextlib
from collections.abc import Callable, Iterable, Iterator

import attrs
import structlog

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.reader import printable
from crook.actors.adapters.git.runner import GitError, MissingObjects
from crook.actors.observers.git.by_pane import ByPane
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


class AgentDirectories:
    """The directories that have agents, and a wait that passes over changes of no concern.

    `concern` gives all that its owner takes from the facts about a directory.
    """

    def __init__(self, bus: Bus, changes: Subscription, concern: Callable[[str], object]) -> None:
        self._bus = bus
        self._changes = changes
        self._concern = concern
        self._by_pane = ByPane(
            bus, lambda pane: bus.directory_of(pane) if bus.may_have_agent(pane) else None
        )
        self._seen = self._read_all()

    def __iter__(self) -> Iterator[str]:
        return iter(self._seen)

    async def changed(self) -> None:
        """Return once a directory has come or gone, or its concern is different."""
        bus, is_different = self._bus, False
        while not is_different:
            changes = await self._changes.next()
            if self._by_pane.update(changes) or bus.pulls in changes:
                self._seen = self._read_all()
                return
            for directory in {*changes[bus.repos], *changes[bus.trees]} & self._seen.keys():
                before, self._seen[directory] = self._seen[directory], self._concern(directory)
                is_different |= before != self._seen[directory]

    def _read_all(self) -> dict[str, object]:
        directories = dict.fromkeys(filter(None, self._by_pane.values.values()))
        return {directory: self._concern(directory) for directory in directories}


@contextlib.contextmanager
def agent_directories(bus: Bus, concern: Callable[[str], object]) -> Iterator[AgentDirectories]:
    """Follow them, and all that `tree_at` reads, for as long as the block is open."""
    with Subscription(bus.panes, bus.shells, bus.agents, bus.repos, bus.trees, bus.pulls) as all_of:
        yield AgentDirectories(bus, all_of, concern)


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
