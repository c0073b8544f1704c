"""The life of the host's panes: starting them, watching for agents in them, and ending them."""

import itertools
import os
from collections.abc import Mapping
from typing import NoReturn

import trio

from crook.actors.adapters.herdr.client import Refused
from crook.bus import Flag
from crook.ops.host.detection import agent_in_group, status_from_screen, strip_spinner
from crook.ops.host.events import Events
from crook.ops.host.layout import Layout, Pane, Tab
from crook.ops.host.terminal import Terminal

MAX_PANES = 1000
SETTLE = 0.03  # A screen is drawn in several writes.
# An agent that prints nothing is still found: a job is looked at again after these pauses.
RECHECK_PAUSES = (0.1, 0.3, 0.5, 3.0)
START_UP = 0.9  # What is typed at an agent before it is up may be thrown away.


class Session:
    """The host's one session: its layout, its events, and a task for each pane."""

    def __init__(self, socket_path: str, program: str, nursery: trio.Nursery) -> None:
        self._program = program
        self.layout = Layout()
        self.events = Events(self.layout)
        self.nursery = nursery
        self.changing_checkouts: set[str] = set()
        self.opening_checkouts = trio.Lock()
        self._socket_path = socket_path
        self._state_changes = itertools.count(1)

    async def open_pane(self, tab: Tab, cwd: str | None, extra: Mapping[str, str]) -> Pane:
        """Start a shell in a new pane of `tab`, with `extra` in its environment."""
        if len(self.layout.panes) >= MAX_PANES:
            raise Refused("pane_create_failed", f"this host holds at most {MAX_PANES} panes")
        pane_id = tab.workspace.new_pane_id()
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("HERDR_")}
        environment = inherited | {
            "TERM": "xterm-256color",
            **extra,
            "HERDR_BIN_PATH": self._program,
            "HERDR_ENV": "1",
            "HERDR_PANE_ID": pane_id,
            "HERDR_TAB_ID": tab.id,
            "HERDR_WORKSPACE_ID": tab.workspace.id,
            "HERDR_SOCKET_PATH": self._socket_path,
        }
        try:
            terminal = await Terminal.open(usable_directory(cwd), environment)
        except OSError as error:
            raise Refused("pane_create_failed", f"cannot start a shell: {error}") from None
        pane = Pane(pane_id, tab, terminal)
        self.place(pane)
        self.events.emit("pane.created", pane=self.layout.pane_record(pane))
        self.nursery.start_soon(self._run_pane, pane)
        return pane

    def place(self, pane: Pane) -> None:
        """Add a pane to the layout, and announce its tab and workspace if they are new."""
        layout, tab = self.layout, pane.tab
        new_workspace, new_tab = not tab.workspace.tabs, not tab.panes
        layout.attach(pane)
        if new_workspace:
            self.events.emit("workspace.created", workspace=layout.workspace_record(tab.workspace))
        if new_tab:
            self.events.emit("tab.created", tab=layout.tab_record(tab))

    def remove(self, pane: Pane) -> None:
        """Close a pane. It emits nothing, because Herdr names only what was asked to close."""
        self.layout.detach(pane)
        pane.terminal.close()
        pane.agent = None
        pane.changed.set()

    def focus(self, pane: Pane) -> None:
        """Focus a pane, which also turns the "done" agents of its tab to "idle"."""
        tab, workspace = pane.tab, pane.tab.workspace
        self.layout.focused, workspace.active, tab.active = workspace, tab, pane
        self.events.emit("workspace.focused", workspace_id=workspace.id)
        self.events.emit("tab.focused", tab_id=tab.id, workspace_id=workspace.id)
        self.events.emit("pane.focused", pane_id=pane.id, workspace_id=workspace.id)
        for seen in tab.panes:
            self.update_status(seen)

    def touch(self, pane: Pane) -> None:
        """Announce that the pane's record has changed."""
        pane.revision += 1
        self.events.emit("pane.updated", pane=self.layout.pane_record(pane))

    def update_status(self, pane: Pane) -> None:
        """Work out the pane's agent and status from its job, its reports and its screen."""
        screen = pane.terminal.screen
        agent, status = pane.reported or (pane.detected, "unknown")
        has_started = (
            pane.terminal.reads_keys() or trio.current_time() > pane.detected_at + START_UP
        )
        if agent and not pane.reported and (has_started or pane.status != "unknown"):
            status = status_from_screen(screen.rows(), screen.title)
        unseen = pane.status == "done" or pane.status in ("working", "blocked")
        if status == "idle" and unseen and pane.tab is not self.layout.focused_tab:
            status = "done"
        if (agent, status) == (pane.agent, pane.status):
            return
        where = {"pane_id": pane.id, "workspace_id": pane.tab.workspace.id}
        if agent is None:
            self.events.emit("pane.agent_detected", **where, agent=pane.agent, released=True)
            pane.name = pane.session = None
        elif agent != pane.agent:
            self.events.emit("pane.agent_detected", **where, agent=agent)
        if (pane.status, status) != ("done", "idle"):
            pane.state_change_seq = next(self._state_changes)
        pane.agent, pane.status = agent, status
        if status != "unknown" or agent is None:
            pane.launch_deadline = None
        self.events.emit_status(pane)
        pane.changed.set()

    async def _run_pane(self, pane: Pane) -> None:
        """Run a pane until it is closed or its shell exits."""

        def exited() -> None:
            if self.layout.panes.get(pane.id) is pane:
                self.remove(pane)
                self.events.emit("pane.exited", pane_id=pane.id, workspace_id=pane.tab.workspace.id)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._observe, pane)
            await pane.terminal.run(exited)
            nursery.cancel_scope.cancel()

    async def _observe(self, pane: Pane) -> NoReturn:
        """Check the pane's job, title and status after its output, and at RECHECK_PAUSES after."""
        terminal, output = pane.terminal, Flag()
        terminal.viewers.add(output)
        pauses: list[float] = []
        group = None
        while True:
            with trio.move_on_after(pauses[0] if pauses else float("inf")) as pause:
                await output.wait()
            await trio.sleep(SETTLE)
            output.clear()
            if self.layout.panes.get(pane.id) is not pane:
                continue
            pauses = pauses[1:] if pause.cancelled_caught else list(RECHECK_PAUSES)
            before, group = group, terminal.foreground_group()
            if group != before or pause.cancelled_caught or group == terminal.pid:
                detected = agent_in_group(group, terminal.pid)
                if pane.detected and not detected:
                    pane.reported = None  # Its reports leave with it.
                if detected != pane.detected:
                    pane.detected, pane.detected_at = detected, trio.current_time()
                    pauses = list(RECHECK_PAUSES)
            retitled = strip_spinner(terminal.screen.title) != strip_spinner(pane.title)
            pane.title = terminal.screen.title
            if retitled:
                self.touch(pane)
            self.update_status(pane)


def usable_directory(cwd: str | None) -> str:
    """Return `cwd` if it is a directory, and otherwise the home directory."""
    return cwd if cwd and os.path.isdir(cwd) else os.path.expanduser("~")
