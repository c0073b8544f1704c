"""What the inbox says of a pane. No I/O."""

import os
from typing import Literal

from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.bus import Bus
from crook.bus.facts.git import Repo
from crook.bus.facts.herdr import Pane


@shape
class PaneSummary:
    """One pane, for a list.

    `root` is its work tree. `project` is the repo's name, or else the folder's. `task` is what its
    agent was asked for, `says` the start of the agent's last words, and `doing` what it is at
    while it works. `runs` is a shell's foreground command. `since` is when the agent's status or
    that command began, in Unix ms. `unread` is news that nobody has opened: send `unread_id` to
    /inbox/read.
    """

    terminal_id: str
    directory: str
    root: Omittable[str] = OMITTED
    project: str
    branch: Omittable[str] = OMITTED
    task: Omittable[str] = OMITTED
    says: Omittable[str] = OMITTED
    doing: Omittable[str] = OMITTED
    runs: Omittable[str] = OMITTED
    since: Omittable[int] = OMITTED
    unread: Omittable[Literal["done", "ci_failed", "pr_feedback", "pr_ready"]] = OMITTED
    unread_id: Omittable[str] = OMITTED


def summarise(bus: Bus, pane: Pane) -> PaneSummary:
    """What the bus alone tells of a pane."""
    directory = bus.directory_of(pane) or pane.reported_cwd or ""
    found = bus.repos.get(directory)
    repo = found if isinstance(found, Repo) else None
    folder = "~" if directory == os.path.expanduser("~") else os.path.basename(directory)
    return PaneSummary(
        terminal_id=pane.terminal_id,
        directory=directory,
        root=repo.root if repo else OMITTED,
        project=repo.name if repo else folder or directory,
        branch=omit_empty(repo.branch) if repo else OMITTED,
    )
