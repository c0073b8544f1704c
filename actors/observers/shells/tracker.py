"""JobTracker: follows PaneMapper's samples, and publishes how each shell's last job ended."""

from functools import partial
from typing import NoReturn

import trio

from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.observers.shells.follower import Follower, Sample
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Subscription, Writer
from crook.bus.facts.jobs import JobFact


class JobTracker:
    """Publishes each shell's last job. It does nothing until a sample differs from the last."""

    def __init__(self, bus: Bus, jobs: Writer[str, JobFact], processes: ProcessTable) -> None:
        self._bus = bus
        self._jobs = jobs
        self._processes = processes
        self._samples: dict[str, Sample] = {}  # The latest of each. They outlast a crash.
        self._followers: dict[str, Follower] = {}
        self._tasks: KeyedTasks[str] | None = None  # None while the tracker is not running.

    def note(self, sample: Sample) -> None:
        """Take a sample, just after its shell was published, so that no row shows half of it."""
        pane_id = sample.pane.id
        self._samples[pane_id] = sample
        follower = self._followers.get(pane_id)
        if follower and follower.is_for(sample.shell):
            follower.note(sample)
        elif self._tasks:
            publish = partial(self._jobs.put, pane_id)
            follower = Follower(self._bus, self._processes, publish, sample)
            self._followers[pane_id] = follower
            self._tasks.start(pane_id, follower.run)

    async def run(self) -> NoReturn:
        bus = self._bus
        self._jobs.retain(())
        try:
            async with trio.open_nursery() as nursery:
                self._tasks = tasks = KeyedTasks[str](nursery)
                with Subscription(bus.panes, bus.servers) as changes:
                    samples, self._samples = self._samples, {}
                    for pane_id in filter(bus.panes.__contains__, samples):
                        self.note(samples[pane_id])
                    while True:
                        changed = await changes.next()
                        for pane_id in changed[bus.panes]:
                            # Not its shell's fact, which goes whenever that is looked for again.
                            if pane_id not in bus.panes:
                                tasks.cancel(pane_id)
                                self._samples.pop(pane_id, None)
                                self._followers.pop(pane_id, None)
                                self._jobs.drop(pane_id)
                        for pane_id in self._followers.keys() & changed[bus.servers]:
                            self._followers[pane_id].note_servers()
        finally:
            self._tasks = None
            self._followers.clear()
        raise AssertionError("unreachable")
