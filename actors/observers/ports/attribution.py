"""Which pane a listener belongs to, and which work tree. No I/O.

It goes by the process's ancestors, then by their variables, then by its directory. Only ancestors
prove who started it, so nothing else puts it on a pane of another repo.
"""

import enum
import math
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from crook.actors.adapters.system.processes import Process
from crook.actors.observers.ports.owners import Ancestor, Owner, PaneName
from crook.actors.observers.ports.places import Place
from crook.actors.observers.ports.runners import Runner
from crook.actors.support.paths import relative
from crook.bus.facts.herdr import Pane
from crook.bus.facts.shells import Shell, ShellId

MAX_CONVERSATIONS = 2000
LAUNCH_TIME = 5.0  # From a command's start to that of the daemon which it leaves behind.


class OwningPane(NamedTuple):
    """A pane that may own servers."""

    pane: Pane
    shell: Shell
    shell_id: ShellId
    name: PaneName  # In its shell's variables. A move changes its id, and not these.
    directory: str | None
    conversation: str = ""  # That of its agent.
    agent_is_working: bool = False
    job_started: float = -math.inf  # Its latest job. Comparable with Process.started.

    def up_to_shell(self, lineage: Sequence[Ancestor]) -> Sequence[Ancestor]:
        """A lineage without Herdr and whatever started that, if it passes through this pane."""
        pids = [ancestor.process.pid for ancestor in lineage]
        return lineage[: pids.index(self.shell.pid) + 1] if self.shell.pid in pids else lineage


class Hidden(NamedTuple):
    """What the settings say is not a page."""

    ports: Set[int] = frozenset()
    processes: Set[str] = frozenset()

    def covers(self, port: int, owner: Owner) -> bool:
        names = (owner.name.lower(), owner.process.name.lower())
        return port in self.ports or any(name.lower() in names for name in self.processes)


class Basis(enum.Enum):
    """Why a server is a pane's."""

    STARTED = enum.auto()  # The pane started it, and keeps it wherever it goes.
    LIKELY = enum.auto()  # The pane is the best guess, until there is a better one.


class Claim(NamedTuple):
    """A pane's hold on a server."""

    shell: ShellId
    basis: Basis


def last_shown_in(before: Mapping[str, ShellId], panes: Iterable[OwningPane]) -> dict[str, ShellId]:
    """The shell of the pane that shows each conversation, or that was the last to show it.

    So a server stays with its pane after `/new` or a restart of the agent. A conversation that
    several panes show stays where it was.
    """
    now: dict[str, ShellId] = {}
    for owning in panes:
        if (name := owning.conversation) and (
            name not in now or before.get(name) == owning.shell_id
        ):
            now[name] = owning.shell_id
    earlier = [(name, shell) for name, shell in before.items() if name not in now]
    return dict(earlier[-MAX_CONVERSATIONS:]) | now


class PaneIndex:
    """Finds the pane that a process belongs to."""

    def __init__(
        self,
        panes: Iterable[OwningPane],
        *,
        shown_in: Mapping[str, ShellId],
        places: Mapping[str, Place | None],
        real_paths: Mapping[str, str],
    ) -> None:
        """`places` is by directory, and `real_paths` by the paths of sockets in variables."""
        self.by_shell = {owning.shell_id: owning for owning in panes}
        self._by_name = {owning.name: owning for owning in self.by_shell.values()}
        self._shown_in = shown_in
        self._places = places
        self._real_paths = real_paths

    def by_ancestors(self, owner: Owner) -> Claim | None:
        """The claim of the pane whose shell the owner descends from."""
        if owner.workers:  # Which of them serves is not known yet.
            return None
        panes = self._panes_among(ancestor.process for ancestor in owner.lineage)
        return Claim(panes[0].shell_id, Basis.STARTED) if panes else None

    def by_other_signs(self, owner: Owner, before: Claim | None) -> Claim | None:
        """The best claim on an owner that descends from no pane's shell."""
        if owner.workers or not self._is_read(owner.lineage[0].directory):
            return None
        place = self._place_of(owner.lineage)
        signer = next((a for a in owner.lineage if a.conversation or a.pane), None)
        conversation = signer.conversation if signer else ""
        if owner.is_under_codex and not conversation:
            # Any variables are of the pane that started Codex's server.
            is_command = owner.lineage[-1].is_codex_command
            return self._guess(owner, place, before, None) if is_command else None

        named = self._named_by(signer, owner) if signer else None
        if signer and (owner.is_under_codex or not self._is_second_hand(signer, owner, place)):
            if conversation and conversation not in self._shown_in:
                return None  # Its pane is not known yet, and a guess could be that one's twin.
            if named and (owner.is_under_codex or self._fits(named, place)):
                return Claim(named.shell_id, Basis.STARTED)
        if before and before.basis is Basis.STARTED and before.shell in self.by_shell:
            return before
        for viewer in self._panes_among(owner.viewers):
            if self._fits(viewer, place):
                return Claim(viewer.shell_id, Basis.STARTED)
        # What a process outside every pane feeds through stdin is that one's helper. A runner's
        # command may have come from a pane, and `concurrently` and its kin feed their tasks too.
        is_fed = owner.lineage[0].stdin_is_piped and len(owner.lineage) > 1
        is_outside = signer is None and owner.runner is None
        return None if is_fed and is_outside else self._guess(owner, place, before, named)

    def tree_of(self, owner: Owner, owning: OwningPane) -> str:
        """The root of the server's work tree. Empty if nothing tells.

        Outside git it is the project's folder: the widest around the server that it was started
        from, short of one that projects share.
        """
        directories = [ancestor.directory for ancestor in owning.up_to_shell(owner.lineage)]
        own, *others = (self._places.get(d or "") for d in (*directories, owning.directory))
        if not self._is_read(owner.lineage[0].directory):
            return ""
        if own and own.is_shared and owner.lineage[0].is_at_root:
            own = None
        starts = [place for place in others if place and not place.is_shared]
        if (place := own or next(iter(starts), None)) is None:
            return ""
        around = (start.directory for start in starts if start.holds(place))
        return place.root or min(around, key=len, default=place.directory)

    def _guess(
        self, owner: Owner, place: Place | None, before: Claim | None, named: OwningPane | None
    ) -> Claim | None:
        """The likeliest pane in its work tree, or else one that weaker signs point to."""
        holder = self.by_shell.get(before.shell) if before else None
        if place and (near := self._panes_around(place)):
            best = min(near, key=lambda o: (o is not holder, *self._doubt(o, owner, place, named)))
            return Claim(best.shell_id, Basis.LIKELY)
        if place and named and _came_later_to_tmux(owner) and self._is_in_a_project(named):
            named = None  # It only started tmux, and the server is not its project's.
        others = [owning for owning in (holder, named) if owning and self._fits(owning, place)]
        others += self._panes_among(owner.viewers)
        return Claim(others[0].shell_id, Basis.LIKELY) if others else None

    def _fits(self, owning: OwningPane, place: Place | None) -> bool:
        """Whether the pane is known not to be in another repo than this place."""
        there = self._places.get(owning.directory or "")
        is_elsewhere = place and there and place.is_in_another_repo(there)
        return self._is_read(owning.directory) and not is_elsewhere

    def _is_in_a_project(self, owning: OwningPane) -> bool:
        there = self._places.get(owning.directory or "")
        return there is not None and not there.is_shared

    def _is_read(self, directory: str | None) -> bool:
        """False while the disk has yet to answer about a directory."""
        return not directory or directory in self._places

    def _panes_among(self, processes: Iterable[Process]) -> list[OwningPane]:
        found = (self.by_shell.get(ShellId(process.pid, process.started)) for process in processes)
        return [owning for owning in found if owning]

    def _place_of(self, lineage: Iterable[Ancestor]) -> Place | None:
        return next(filter(None, (self._places.get(a.directory) for a in lineage)), None)

    def _panes_around(self, place: Place) -> list[OwningPane]:
        return [
            owning
            for owning in self.by_shell.values()
            if (there := self._places.get(owning.directory or "")) and there.holds(place)
        ]

    def _named_by(self, signer: Ancestor, owner: Owner) -> OwningPane | None:
        """The pane that a process's variables name."""
        if signer.conversation:  # Its pane's variables are of whichever started Codex's server.
            shell_id = self._shown_in.get(signer.conversation)
            return self.by_shell.get(shell_id) if shell_id else None
        if signer.pane is None:
            return None
        path, local_id = signer.pane
        owning = self._by_name.get(PaneName(self._real_paths.get(path, path), local_id))
        # Herdr reuses ids after a restart, so they count only if the present shell came first.
        since = min(ancestor.process.started for ancestor in _bearers(signer, owner))
        return owning if owning and owning.shell.started <= since else None

    def _is_second_hand(self, signer: Ancestor, owner: Owner, place: Place | None) -> bool:
        """Whether the variables came from a daemon that may serve other panes than its first.

        Any that works in another project than the server does is taken for one.
        """
        for bearer in _bearers(signer, owner):
            there = self._places.get(bearer.directory)
            is_elsewhere = place and there and there != place and not there.holds(place)
            if bearer.runner is Runner.TMUX or is_elsewhere:
                return True
        return False

    def _doubt(
        self, owning: OwningPane, owner: Owner, place: Place, named: OwningPane | None
    ) -> tuple[float, ...]:
        """A key by which the likeliest of a work tree's panes comes first."""
        there = self._places.get(owning.directory or "")
        below = relative(place.directory, there.directory) if there else None
        delays = (ancestor.process.started - owning.job_started for ancestor in owner.lineage)
        return (
            math.inf if below is None else len(below),
            min((delay for delay in delays if 0 <= delay <= LAUNCH_TIME), default=math.inf),
            not owning.agent_is_working,
            owning is not named,
            owning.shell.started,
        )


def _came_later_to_tmux(owner: Owner) -> bool:
    """Whether it runs in a tmux window that the command which started tmux did not open."""
    if owner.runner is None or owner.runner.runner is not Runner.TMUX:
        return False
    return owner.lineage[-1].process.started - owner.runner.process.started > LAUNCH_TIME


def _bearers(signer: Ancestor, owner: Owner) -> list[Ancestor]:
    """The processes through which these variables came down. pm2 passes on its caller's."""
    runner = [owner.runner] if owner.runner and owner.runner.runner is Runner.TMUX else []
    return [
        ancestor
        for ancestor in (*owner.lineage, *runner)
        if (ancestor.pane, ancestor.conversation) == (signer.pane, signer.conversation)
    ]
