"""GitObserver on real repos and real git, with a virtual clock."""

import trio

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitError, GitRunner
from crook.actors.observers.git.observer import GitObserver
from crook.actors.projectors.suggestions.observation import Reads
from crook.actors.projectors.suggestions.rules import RuleSet, row_from
from crook.bus.facts.rows import ALL_ACTIONS
from tests.support.actors import make_pane, make_shell
from tests.support.fake_system import FakeProcesses
from tests.support.sources import SOURCES

MOMENT = 0.5  # Long enough for the polling watcher, and far less than any audit's period.


class Runner(GitRunner):
    """Waits for git through a thread, because the rig holds its clock for those."""

    def __init__(self):
        super().__init__()
        self.calls, self.failing, self.hanging = [], set(), set()
        self.before_next = {}  # By subcommand: a function to await first, once.

    async def run(self, directory, arguments, environment, limit, stdin=b""):
        self.calls.append((directory, arguments))
        for subcommand in self.before_next.keys() & arguments:
            await self.before_next.pop(subcommand)()
        if directory in self.hanging:
            await trio.sleep_forever()
        if directory in self.failing:
            raise GitError("git failed: bad object.")
        call = super().run
        return await trio.to_thread.run_sync(
            trio.from_thread.run, call, directory, arguments, environment, limit, stdin
        )


class World:
    def __init__(self, rig, open_file_watcher):
        self.rig, self.runner, self.processes, self.panes = rig, Runner(), FakeProcesses(), {}
        self.observer = rig.start(
            GitObserver,
            rig.bus,
            rig.writers.repos,
            rig.writers.edits,
            rig.writers.trees,
            reader=GitReader(self.runner),
            processes=self.processes,
            open_file_watcher=open_file_watcher,
            metrics=rig.metrics,
        )

    def put_pane(self, directory, pane_id="p", *, agent=False):
        self.panes[pane_id] = make_pane(pane_id, "idle" if agent else None)
        self.rig.show_panes(*self.panes.values())
        self.rig.writers.shells.put(pane_id, make_shell(str(directory)))

    async def fact(self, directory, after=MOMENT):
        await self.rig.advance(after)
        return self.rig.bus.repos.get(str(directory))

    def chips(self, pane_id="p"):
        """The kinds and details that the rules make of the facts as they stand."""
        rules = RuleSet(SOURCES, self.rig.metrics)
        seen = rules.observe(self.rig.bus, self.panes[pane_id], None, Reads())
        return {
            found.kind: found.chip.detail
            for found in row_from(rules.judge(seen)).shown(ALL_ACTIONS)
        }
