"""The daemon's actors inside the test's own process, where faults can reach them."""

import contextlib
import os

import attrs
import trio

from crook.actors.adapters.database import Database
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.adapters.system.choice import choose_system
from crook.actors.services.inbox.summary import summarise
from crook.bus.facts.demand import INBOX, Interest
from crook.bus.facts.rows import CONTRACT_ACTIONS
from crook.ops.daemon.settings import Settings
from crook.ops.daemon.wiring import wire
from tests.support.repos import git
from tests.support.waiting import PATIENCE


class Crashable:
    """Wraps an actor, so that a test can make its run fail."""

    def __init__(self, actor):
        self.actor, self._run, actor.run = actor, actor.run, self.run
        self._now = trio.Event()

    def crash(self):
        self._now.set()

    async def run(self):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._run)
            await self._now.wait()
            self._now = trio.Event()
            raise RuntimeError("a crash on purpose")


@contextlib.asynccontextmanager
async def running_core(home, settings=None, **seams):
    """Run every actor, with all panes watched. `seams` replace fields of the System."""
    system = choose_system(portable=os.environ.get("TEST_BACKEND") == "portable")
    with contextlib.closing(Database(str(home / "crook.db"))) as database:
        core = wire(
            settings or Settings(),
            system=attrs.evolve(system, **seams),
            sessions=SessionPaths.from_environment({}),
            database=database,
            state_folder=home,
            hook_socket=str(home / "hooks.sock"),
            admin_token="token",
            address="127.0.0.1",
        )
        actors = {type(actor).__name__: Crashable(actor) for actor, _ in core.supervisor.actors}
        async with trio.open_nursery() as nursery:
            nursery.start_soon(core.supervisor.run)
            with core.services.demand.watching([Interest(None, None), INBOX]):
                yield core.services, actors
            nursery.cancel_scope.cancel()


def expected_row(pane, port):
    """Kinds and details, worked out with plain git and no code of crook's."""
    record = pane.call("pane.get")["pane"]
    cwd, has_agent = record.get("foreground_cwd", ""), "agent" in record
    chips = [("dev_server_local", str(port))] if port else []

    def ask(*arguments):
        return (
            git(cwd, "--no-optional-locks", *arguments, check=False) if os.path.isdir(cwd) else ""
        )

    if not (root := ask("rev-parse", "--show-toplevel")):
        return chips
    changed = len(ask("status", "--porcelain", "--untracked-files=all").splitlines())
    ahead = int(ask("rev-list", "--count", "origin/main..HEAD") or 0)
    merging = ask("rev-parse", "--quiet", "--verify", "MERGE_HEAD")
    first = [("git_conflict", "merge in progress")] if merging else []
    if has_agent and changed and not merging:
        first.append(("git_dirty", f"{changed} file{'s' * (changed != 1)} changed"))
    if (
        has_agent
        and not merging
        and ask("branch", "--show-current") != "main"
        and (changed or ahead)
    ):
        first.append(("create_pr", f"{ahead} ahead"))
    if not has_agent and pane.at_prompt():
        chips.append(("shell_idle", f"idle shell in {os.path.basename(root)}"))
    return (first + chips)[:3]


def _summary(suggestion):
    kind, chip = suggestion.kind, suggestion.chip
    if kind == "create_pr":
        counted = [part for part in chip.detail.split(" · ") if part.endswith("ahead")]
        return kind, f"{counted[0].split()[0] if counted else 0} ahead"
    return kind, chip.params.get("port", chip.detail)


async def settles(services, panes):
    """Wait until the rows are as expected. `panes` maps each to the port it serves, if any."""
    await rows_become(
        services,
        lambda: {pane.id: expected_row(pane, port) for pane, port in panes.items()},
        lambda row: list(map(_summary, row.shown(CONTRACT_ACTIONS))),
    )
    await inbox_agrees(services)


async def inbox_agrees(services):
    """Wait until the inbox, which is kept change by change, is what the bus gives from scratch."""
    bus, inbox = services.bus, services.inbox

    def facts(one):
        return one.terminal_id, one.directory, one.root, one.branch, one.runs, one.unread_id

    with trio.fail_after(PATIENCE):
        while inbox.count != inbox.count_now() or {
            pane_id: facts(one) for pane_id, one in inbox.summaries.items()
        } != {
            pane.id: facts(summarise(bus, pane, gist=None, prompt="", before=None))
            for pane in bus.panes.values()
        }:
            await trio.sleep(0.01)


async def rows_become(services, expect, summarise):
    """Wait until each pane's row, summarised, is what `expect` gives for it."""

    def rows():
        return {key.pane: summarise(row) for key, row in services.bus.rows.items()}

    deadline = trio.current_time() + PATIENCE
    while True:
        expected = await trio.to_thread.run_sync(expect)
        with trio.move_on_after(1):  # `expect` runs dozens of gits, which would starve crook's own.
            while rows() != expected:
                await trio.sleep(0.01)
        if (actual := rows()) == expected or trio.current_time() > deadline:
            break
    assert actual == expected, f"{actual} != {expected}"
    assert not [of for of in ("git", "herdr", "shell") if services.metrics.counts[f"{of}_drift"]]
