"""Workspaces, tabs and panes, and their records as Herdr writes them."""

import itertools
import secrets
from collections.abc import Iterator

import attrs

from crook.actors.adapters.herdr.client import Refused
from crook.actors.support.json_objects import Json
from crook.bus import Flag
from crook.ops.host.checkouts import Checkout
from crook.ops.host.detection import strip_spinner
from crook.ops.host.terminal import Terminal, cwd_of

DIGITS = "123456789ABCDEFGHJKMNPQRSTVWXYZ0"
BY_URGENCY = ("blocked", "done", "working", "idle", "unknown")


def short_id(number: int) -> str:
    """Spell a number as in Herdr's ids, which are not decimal: 9, A, ..., Z, 0, 11."""
    quotient, digit = divmod(number - 1, len(DIGITS))
    return (short_id(quotient) if quotient else "") + DIGITS[digit]


def _without_empty(record: Json) -> Json:
    return {key: value for key, value in record.items() if value not in (None, "", {})}


@attrs.frozen
class Membership:
    """The checkout that a `worktree.*` method gave a workspace, and that repo's main one."""

    main: Checkout
    own: Checkout

    def record(self) -> Json:
        return {
            "repo_key": self.main.repo_key,
            "repo_name": self.main.repo_name,
            "repo_root": self.main.path,
            "checkout_path": self.own.path,
            "is_linked_worktree": self.own.is_linked,
        }


@attrs.define(eq=False)
class Workspace:
    """A group of tabs. It numbers its own tabs and panes."""

    id: str
    label: str
    tabs: list["Tab"] = attrs.Factory(list)
    active: "Tab | None" = None
    tokens: dict[str, str] = attrs.Factory(dict)
    membership: Membership | None = None
    tab_numbers: Iterator[int] = attrs.Factory(lambda: itertools.count(1))
    pane_numbers: Iterator[int] = attrs.Factory(lambda: itertools.count(1))

    def new_tab(self, label: str | None) -> "Tab":
        number = next(self.tab_numbers)
        return Tab(f"{self.id}:t{short_id(number)}", number, label or str(number), self)

    def panes(self) -> list["Pane"]:
        return [pane for tab in self.tabs for pane in tab.panes]

    def new_pane_id(self) -> str:
        return f"{self.id}:p{short_id(next(self.pane_numbers))}"


@attrs.define(eq=False)
class Tab:
    """A group of panes."""

    id: str
    number: int
    label: str
    workspace: Workspace
    panes: list["Pane"] = attrs.Factory(list)
    active: "Pane | None" = None


@attrs.define(eq=False)
class Pane:
    """A terminal, and what is known of the agent in it."""

    id: str
    tab: Tab
    terminal: Terminal
    terminal_id: str = attrs.Factory(lambda: f"term_{secrets.token_hex(7)}")
    title: str = ""
    tokens: dict[str, str] = attrs.Factory(dict)
    revision: int = 0
    detected: str | None = None  # The kind of agent in the foreground job.
    detected_at: float = 0.0
    reported: tuple[str, str] | None = None  # A label and a state, from `pane.report_agent`.
    agent: str | None = None
    status: str = "unknown"
    state_change_seq: int = 0
    name: str | None = None
    session: Json | None = None  # The agent's own conversation.
    launch_deadline: float | None = None
    changed: Flag = attrs.Factory(Flag)  # For waits: its agent changed, or it closed.


class Layout:
    """The tree of workspaces, tabs and panes. Its look-ups raise Refused, as Herdr would."""

    def __init__(self) -> None:
        self.workspaces: list[Workspace] = []
        self.panes: dict[str, Pane] = {}
        self.focused: Workspace | None = None
        self._numbers = itertools.count(1)

    def new_workspace(self, label: str) -> Workspace:
        """Make a workspace, which is not in the layout until it has a pane."""
        return Workspace(f"w{short_id(next(self._numbers))}", label)

    def attach(self, pane: Pane) -> None:
        """Add a pane. A tab or a workspace joins the layout with its first pane."""
        tab, workspace = pane.tab, pane.tab.workspace
        self.panes[pane.id] = pane
        tab.panes.append(pane)
        if tab not in workspace.tabs:
            workspace.tabs.append(tab)
        if workspace not in self.workspaces:
            self.workspaces.append(workspace)
        self._repair_focus(tab)

    def detach(self, pane: Pane) -> None:
        """Remove a pane. A tab or a workspace leaves the layout with its last pane."""
        tab, workspace = pane.tab, pane.tab.workspace
        del self.panes[pane.id]
        tab.panes.remove(pane)
        if not tab.panes:
            workspace.tabs.remove(tab)
        if not workspace.tabs:
            self.workspaces.remove(workspace)
        self._repair_focus(tab)

    def _repair_focus(self, tab: Tab) -> None:
        """Move any focus that is unset, or on something that has gone, to the first of its kind."""
        if tab.active not in tab.panes:
            tab.active = next(iter(tab.panes), None)
        if tab.workspace.active not in tab.workspace.tabs:
            tab.workspace.active = next(iter(tab.workspace.tabs), None)
        if self.focused not in self.workspaces:
            self.focused = next(iter(self.workspaces), None)

    @property
    def focused_tab(self) -> Tab | None:
        return self.focused.active if self.focused else None

    @property
    def focused_pane(self) -> Pane | None:
        return self.focused_tab.active if self.focused_tab else None

    def tabs(self) -> list[Tab]:
        return [tab for workspace in self.workspaces for tab in workspace.tabs]

    def agents(self) -> list[Pane]:
        """Return the panes that have an agent, or are launching one."""
        return [pane for pane in self.panes.values() if pane.agent or pane.launch_deadline]

    def workspace(self, workspace_id: str | None) -> Workspace:
        """Find a workspace. None means the focused one."""
        found = (workspace for workspace in self.workspaces if workspace.id == workspace_id)
        workspace = self.focused if workspace_id is None else next(found, None)
        if workspace:
            return workspace
        raise Refused("workspace_not_found", f"workspace {workspace_id} not found")

    def closing_with(self, workspace: Workspace) -> list[Workspace]:
        """Return a workspace, and if it is a repo's parent, the other members of its group."""
        member = workspace.membership
        if member is None or member.own.is_linked:
            return [workspace]
        return [w for w in self.workspaces if w.membership and w.membership.main == member.main]

    def tab(self, tab_id: str) -> Tab:
        if tab := next((tab for tab in self.tabs() if tab.id == tab_id), None):
            return tab
        raise Refused("tab_not_found", f"tab {tab_id} not found")

    def pane(self, pane_id: str | None) -> Pane:
        """Find a pane. None means the focused one."""
        pane = self.focused_pane if pane_id is None else self.panes.get(pane_id)
        if pane:
            return pane
        raise Refused("pane_not_found", f"pane {pane_id} not found")

    def agent(self, target: str) -> Pane:
        """Find an agent's pane, by the pane's id or the agent's name."""
        if pane := next((pane for pane in self.agents() if target in (pane.id, pane.name)), None):
            return pane
        raise Refused("agent_not_found", f"agent target {target} not found")

    def workspace_record(self, workspace: Workspace) -> Json:
        panes = workspace.panes()
        return _without_empty(
            {
                "workspace_id": workspace.id,
                "number": self.workspaces.index(workspace) + 1,
                "label": workspace.label,
                "focused": workspace is self.focused,
                "pane_count": len(panes),
                "tab_count": len(workspace.tabs),
                "active_tab_id": workspace.active.id if workspace.active else None,
                "agent_status": min((pane.status for pane in panes), key=BY_URGENCY.index),
                "tokens": workspace.tokens,
                "worktree": workspace.membership and workspace.membership.record(),
            }
        )

    def tab_record(self, tab: Tab) -> Json:
        return {
            "tab_id": tab.id,
            "workspace_id": tab.workspace.id,
            "number": tab.number,
            "label": tab.label,
            "focused": tab is self.focused_tab,
            "pane_count": len(tab.panes),
            "agent_status": min((pane.status for pane in tab.panes), key=BY_URGENCY.index),
        }

    def pane_record(self, pane: Pane) -> Json:
        screen = pane.terminal.screen
        scroll = {
            "offset_from_bottom": 0,
            "max_offset_from_bottom": screen.history_rows,
            "viewport_rows": screen.lines,
        }
        return self._common_record(pane) | {"scroll": scroll}

    def agent_record(self, pane: Pane) -> Json:
        own = {
            "name": pane.name,
            "launch_pending": True if pane.launch_deadline else None,
            "interactive_ready": True if pane.name and not pane.launch_deadline else None,
            "state_change_seq": pane.state_change_seq,
        }
        return self._common_record(pane) | _without_empty(own)

    def _common_record(self, pane: Pane) -> Json:
        """Return the fields that a pane's record and an agent's share."""
        cwd, group = cwd_of(pane.terminal.pid), pane.terminal.foreground_group()
        return _without_empty(
            {
                "pane_id": pane.id,
                "terminal_id": pane.terminal_id,
                "workspace_id": pane.tab.workspace.id,
                "tab_id": pane.tab.id,
                "focused": pane is self.focused_pane,
                "cwd": cwd,
                "foreground_cwd": cwd if group == pane.terminal.pid else cwd_of(group) or cwd,
                "agent": pane.agent,
                "agent_status": pane.status,
                "agent_session": pane.session,
                "terminal_title": pane.title,
                "terminal_title_stripped": strip_spinner(pane.title),
                "tokens": pane.tokens,
                "revision": pane.revision,
            }
        )

    def layout_record(self, tab: Tab) -> Json:
        """Return a tab's geometry. Nothing draws these panes, so each has the whole tab."""
        rects = [
            {"x": 0, "y": 0, "width": screen.columns, "height": screen.lines}
            for screen in (pane.terminal.screen for pane in tab.panes)
        ]
        return {
            "workspace_id": tab.workspace.id,
            "tab_id": tab.id,
            "zoomed": False,
            "area": rects[0],
            "focused_pane_id": tab.active.id if tab.active else "",
            "panes": [
                {"pane_id": pane.id, "focused": pane is tab.active, "rect": rect}
                for pane, rect in zip(tab.panes, rects, strict=True)
            ],
            "splits": [],
        }

    def snapshot(self) -> Json:
        focus = {
            "focused_workspace_id": self.focused and self.focused.id,
            "focused_tab_id": self.focused_tab and self.focused_tab.id,
            "focused_pane_id": self.focused_pane and self.focused_pane.id,
        }
        return _without_empty(focus) | {
            "workspaces": [self.workspace_record(workspace) for workspace in self.workspaces],
            "tabs": [self.tab_record(tab) for tab in self.tabs()],
            "panes": [self.pane_record(pane) for pane in self.panes.values()],
            "layouts": [self.layout_record(tab) for tab in self.tabs()],
            "agents": [self.agent_record(pane) for pane in self.agents()],
        }
