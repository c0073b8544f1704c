"""PortScanner: samples the LISTEN table, and pays for detail only on sockets that are new."""

import contextlib
import functools
import itertools
import math
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from ipaddress import ip_address
from typing import NamedTuple, NoReturn

import attrs
import structlog
import trio

from crook.actors.adapters.system.listeners import Listener, ListenerTable
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.observers.ports.attribution import Hidden, OwningPane, PaneIndex
from crook.actors.observers.ports.clusters import find_worker
from crook.actors.observers.ports.evidence import Evidence
from crook.actors.observers.ports.examination import Examination
from crook.actors.observers.ports.offers import Offer
from crook.actors.observers.ports.owners import Owner, find_owners
from crook.actors.observers.ports.placement import Placement
from crook.actors.observers.ports.probe import Outcome
from crook.actors.observers.ports.roles import is_projects
from crook.actors.support.backoff import backoff
from crook.actors.support.errors import ScanFailed
from crook.actors.support.metrics import Metrics
from crook.actors.support.tasks import KeyedTasks
from crook.actors.support.threads import in_thread
from crook.bus import Bus, Status, Subscription, Writer
from crook.bus.facts.servers import PaneServers, Server, Surveyed
from crook.bus.ticker import Ticker, Ticks

OWNERS_DEADLINE = 10.0
SURVEY_DEADLINE = 3.0
MAX_PROBES = 256
FIRST_RETRY, LAST_RETRY = 0.25, 30.0  # Each walks the process table.

log = structlog.get_logger()


@attrs.define(eq=False)
class _Socket:
    """What is known about one listener."""

    listener: Listener
    exam: Examination
    owner: Owner | None = None  # None if no process that we may read holds it.
    placement: Placement = attrs.Factory(Placement)
    worker_sought: bool = False
    suspended: bool = False  # It still listens, and answers nobody.
    retry_at: float = math.inf  # When to look again for a holder that could not be described.
    retry_delays: Iterator[float] = attrs.Factory(lambda: backoff(FIRST_RETRY, LAST_RETRY))

    @property
    def owning(self) -> OwningPane | None:
        return self.placement.owning


class _Tasks(NamedTuple):
    """What runs for each socket, for as long as it is open."""

    probes: KeyedTasks[Listener]
    exit_waits: KeyedTasks[Listener]
    worker_searches: KeyedTasks[Listener]


class PortScanner:
    """Publishes the web servers of each pane that has a shell."""

    def __init__(
        self,
        bus: Bus,
        servers: Writer[str, PaneServers],
        *,
        ticker: Ticker,
        table: ListenerTable,
        processes: ProcessTable,
        hidden: Hidden,
        metrics: Metrics,
    ) -> None:
        self._hidden = hidden
        self._bus = bus
        self._servers = servers
        self._metrics = metrics
        self._ticker = ticker
        self._table = table
        self._processes = processes
        self._probes = trio.CapacityLimiter(MAX_PROBES)
        self._evidence = Evidence(bus, processes)
        self._reading = trio.Lock()
        self._sockets: dict[Listener, _Socket] = {}
        self._owner_exited: set[Listener] = set()  # Their owner has exited: it may have daemonised.
        self._failure: str | None = None
        self._tasks: _Tasks | None = None  # None while the scanner is not running.
        self._ticks = Ticks()

    def look_soon(self) -> None:
        """Sample the LISTEN table without waiting for a tick."""
        self._ticks.request()

    async def survey(self, pane_id: str | None) -> list[Surveyed]:
        """List one pane's HTTP listeners, or the whole machine's, pages or not.

        Raises ScanFailed.
        """
        with trio.move_on_after(SURVEY_DEADLINE):
            await self._ticker.sample_now()
        if self._tasks is None or self._failure:
            raise ScanFailed(self._failure or "The port scanner is restarting.")
        self._publish()

        def chosen() -> list[_Socket]:
            return [
                socket
                for socket in self._sockets.values()
                if socket.owner and not socket.owner.is_debugger
                if not self._hidden.covers(socket.listener.port, socket.owner)
                if pane_id is None or (socket.owning and socket.owning.pane.id == pane_id)
            ]

        sockets = chosen()
        for socket in sockets:
            self._start_probing(socket)
        with trio.move_on_after(SURVEY_DEADLINE):
            for socket in sockets:
                await socket.exam.first_probe_done.wait()
        return list(self._merge(chosen()))

    async def run(self) -> NoReturn:
        self._sockets.clear()
        try:
            with (
                self._ticker.join() as ticks,
                Subscription(self._bus.panes, self._bus.shells) as changes,
                Subscription(self._bus.agents) as agent_changes,
            ):
                async with trio.open_nursery() as nursery:
                    self._tasks = _Tasks(*(KeyedTasks(nursery) for _ in _Tasks._fields))
                    self._ticks = ticks
                    with ticks.round():
                        await self._sample()
                    self._publish()
                    nursery.start_soon(self._follow_panes, changes)
                    nursery.start_soon(self._follow_agents, agent_changes)
                    while True:
                        await ticks.due.wait()
                        with ticks.round():
                            # No fact changes on `bg` or a late exit, so keep looking at these.
                            waiting = any(
                                socket.suspended or socket.placement.is_reserved
                                for socket in self._sockets.values()
                            )
                            if await self._sample() or waiting or self._evidence.is_stale():
                                await self._reconsider()
        finally:
            self._tasks = None
        raise AssertionError("unreachable")

    async def _follow_panes(self, changes: Subscription) -> NoReturn:
        while True:
            await changes.next()
            await self._reconsider()

    async def _follow_agents(self, changes: Subscription) -> NoReturn:
        while True:
            await changes.next()
            if self._evidence.agents_have_moved():
                await self._reconsider()

    async def _reconsider(self) -> None:
        """Publish at once, and again if there was more to read about the panes."""
        if not self._publish() or self._evidence.is_stale():
            await self._read_evidence()
            self._publish()

    async def _read_evidence(self, new: Collection[Owner] = ()) -> None:
        async with self._reading:
            owners = (socket.owner for socket in self._sockets.values() if socket.owner)
            await self._evidence.read(_candidates([*owners, *new]), _candidates(new))

    async def _sample(self) -> bool:
        """Read the LISTEN table and find new sockets' owners. Returns whether anything changed."""
        try:
            listeners = await self._table.listeners()
            exited, now = set(self._owner_exited), trio.current_time()
            again = exited | {one.listener for one in self._sockets.values() if one.retry_at <= now}
            if listeners == self._sockets.keys() and not again and not self._failure:
                return False
            unknown = (listeners - self._sockets.keys()) | (again & listeners)
            owners = await self._find_owners(unknown) if unknown else {}
        except OSError as error:
            if self._failure is None:
                log.warning("cannot list the listening ports", reason=str(error))
            self._failure = f"The listening ports cannot be read: {str(error).rstrip('.')}."
            return True
        if found := list(filter(None, owners.values())):
            await self._read_evidence(new=found)
        self._failure = None
        self._owner_exited -= exited
        for listener in self._sockets.keys() - listeners:
            self._sockets.pop(listener).exam.first_probe_done.set()
        for tasks in self._tasks or ():
            tasks.retain(listeners)
        for listener in unknown:
            exam = Examination(listener, self._probes, self._metrics, self._publish)
            socket = self._sockets.setdefault(listener, _Socket(listener, exam))
            socket.owner, socket.worker_sought = owners.get(listener), False
            is_undescribed = listener in owners and socket.owner is None
            socket.retry_at = now + next(socket.retry_delays) if is_undescribed else math.inf
            if socket.owner and self._tasks:
                self._tasks.exit_waits.start(listener, self._notice_exit, listener, socket.owner)
        return True

    async def _find_owners(self, listeners: set[Listener]) -> dict[Listener, Owner | None]:
        """Find the process behind each listener. Raises OSError."""

        def find() -> dict[Listener, Owner | None]:
            owners = find_owners(listeners, self._table, self._processes)
            # Its owner may have forked during the walk.
            if missed := {listener for listener in listeners if not owners.get(listener)}:
                owners |= find_owners(missed, self._table, self._processes)
            return owners

        return await in_thread(find, key=self, within=OWNERS_DEADLINE)

    async def _notice_exit(self, listener: Listener, owner: Owner) -> None:
        """When the owner exits, find out at once whether another process holds its socket."""
        await self._processes.wait_for_exit(owner.process)
        self._owner_exited.add(listener)
        self.look_soon()

    def _start_probing(self, socket: _Socket) -> None:
        if socket.owner and not socket.exam.is_started and self._tasks:
            socket.exam.is_started = True
            self._tasks.probes.start(socket.listener, socket.exam.run, socket.owner.name)

    def _publish(self) -> bool:
        """Give each socket to its pane, probe the new pages, and publish every pane's servers.

        Returns False if some socket's pane cannot be told until more is known of the panes.
        """
        index = self._evidence.index()
        is_complete = functools.cache(lambda: self._evidence.is_complete(index))
        pages = defaultdict(list)
        all_placed, own_pid = True, os.getpid()
        for socket in self._sockets.values():
            if (owner := socket.owner) is None or owner.process.pid == own_pid:
                continue
            all_placed &= socket.placement.update(owner, index, is_complete, self._processes)
            shown = not self._hidden.covers(socket.listener.port, owner)
            socket.exam.is_wanted = is_page = bool(
                shown and socket.owning and is_projects(owner, socket.owning)
            )
            if shown and owner.workers and not (socket.worker_sought or owner.is_debugger):
                self._seek_worker(socket, owner, index)
            with contextlib.suppress(OSError):
                now = self._processes.describe(owner.process.pid) if is_page else None
                socket.suspended = now is not None and now.stopped
            if socket.owning and is_page and not socket.suspended:
                pages[socket.owning.pane.id].append(socket)
                self._start_probing(socket)
        _note_company(pages)
        self._servers.retain(owning.pane.id for owning in index.by_shell.values())
        for owning in index.by_shell.values():
            if self._failure:
                self._servers.mark(owning.pane.id, Status.UNAVAILABLE)
                continue
            sockets = pages.get(owning.pane.id, ())
            fact = PaneServers(
                servers=tuple(server for server, _ in self._merge(sockets)) if sockets else (),
                probing=not all(socket.exam.first_probe_done.is_set() for socket in sockets),
            )
            self._servers.put(owning.pane.id, fact)
        return all_placed

    def _seek_worker(self, socket: _Socket, owner: Owner, index: PaneIndex) -> None:
        """Start finding which of a cluster's workers serves, if any of them is a pane's."""

        async def seek() -> None:
            if worker := await find_worker(socket.listener, owner.workers, self._table):
                socket.owner = worker
                self._publish()

        if self._tasks and any(index.by_other_signs(worker, None) for worker in owner.workers):
            socket.worker_sought = True
            self._tasks.worker_searches.start(socket.listener, seek)

    def _merge(self, sockets: Iterable[_Socket]) -> Iterator[Surveyed]:
        """One server for each port and pane, ascending by port."""
        twins = defaultdict(list)
        for socket in sorted(sockets, key=lambda socket: socket.listener):
            if socket.exam.answer and socket.owner:
                holder = socket.owning.pane.id if socket.owning else str(socket.owner.process.group)
                twins[socket.listener.port, holder].append(
                    (socket, socket.exam.answer, socket.owner)
                )
        for (port, _), group in sorted(twins.items(), key=lambda item: item[0]):
            first, answer, owner = group[0]
            server = Server(
                port=port,
                binds=tuple(sorted({socket.listener.address for socket, _, _ in group})),
                dial=answer.address,
                socket_id=first.listener.socket_id,
                pid=owner.process.pid,
                process=owner.name,
                tls=answer.outcome is Outcome.HTTPS,
                kernel_assigned=port in self._table.ephemeral_ports,
                tree=first.placement.tree,
                is_api=first.exam.offer in (Offer.API, Offer.SOCKETS),
                sockets_only=first.exam.offer is Offer.SOCKETS,
            )
            yield Surveyed(server, first.owning.pane if first.owning else None)


def _candidates(owners: Iterable[Owner]) -> list[Owner]:
    """The owners that may be a pane's, with a cluster's workers in the place of their daemon."""
    others = (owner for owner in owners if owner.process.pid != os.getpid())
    return [candidate for owner in others for candidate in owner.workers or (owner,)]


def _note_company(pages: Mapping[str, Collection[_Socket]]) -> None:
    """Mark the sockets whose offer bears on another port's chip.

    A pane's ports compete for its chips. In a work tree, an API costs a page its direct link.
    """
    wide_ports_in = defaultdict(set)
    for socket in itertools.chain(*pages.values()):
        if socket.placement.tree and not ip_address(socket.listener.address).is_loopback:
            wide_ports_in[socket.placement.tree].add(socket.listener.port)
    for sockets in pages.values():
        in_pane = {socket.listener.port for socket in sockets}
        for socket in sockets:
            others = (in_pane | wide_ports_in[socket.placement.tree]) - {socket.listener.port}
            socket.exam.note_company(has_company=bool(others))
