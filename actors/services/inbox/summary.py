"""What the inbox says of a pane. No I/O."""

import os

from crook.actors.services.inbox.gist import Gist
from crook.actors.services.inbox.titles import best_task, task_in_prompt, task_in_title
from crook.actors.services.inbox.unread import JOIN, UnreadKind, unread_of
from crook.actors.support.markdown import plain_start
from crook.actors.support.shapes import OMITTED, Omittable, evolve, omit_empty, shape
from crook.bus import Bus, Status
from crook.bus.facts.agents import Agent
from crook.bus.facts.commands import RunningCommand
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
    unread: Omittable[UnreadKind] = OMITTED
    unread_id: Omittable[str] = OMITTED


def directory_of(bus: Bus, pane: Pane) -> str:
    return bus.directory_of(pane) or pane.reported_cwd or ""


def summarise(
    bus: Bus, pane: Pane, *, gist: Gist | None, prompt: str, before: PaneSummary | None
) -> PaneSummary:
    """`prompt` is the one that crook started its agent with. `before` is its last summary."""
    summary = _place(bus, pane, before)
    if agent := bus.agent_of(pane):
        return _with_agent(summary, bus, pane, agent, gist, prompt)
    summary = evolve(summary, task=omit_empty(task_in_prompt(prompt)))
    if (command := command_of(bus, pane)) and command.words and bus.is_agent_known(pane):
        return evolve(summary, runs=command.words, since=omit_empty(command.since))
    return summary


def command_of(bus: Bus, pane: Pane) -> RunningCommand | None:
    """What the pane's shell runs, if that has been read since the job took the terminal."""
    shell, command = bus.shell_of(pane), bus.commands.get(pane.id)
    if shell is None or command is None or shell.at_prompt:
        return None
    is_current = (command.terminal_id, command.group) == (pane.terminal_id, shell.foreground_group)
    return command if is_current else None


def out_of_sight(summary: PaneSummary) -> PaneSummary:
    """What is still worth saying of a pane while its session is down."""
    return evolve(
        summary, **dict.fromkeys(("doing", "runs", "since", "unread", "unread_id"), OMITTED)
    )


def _place(bus: Bus, pane: Pane, before: PaneSummary | None) -> PaneSummary:
    directory = directory_of(bus, pane)
    bare = PaneSummary(terminal_id=pane.terminal_id, directory=directory, project="")
    repo = bus.repos.get(directory)
    if isinstance(repo, Repo):
        branch = omit_empty(repo.branch or repo.paused_branch)
        project = repo.name or os.path.basename(repo.root)
        return evolve(bare, root=repo.root, project=project, branch=branch)
    is_deleted = bus.shell_of(pane) is not None and bus.directory_of(pane) is None
    is_unread = not is_deleted and bus.repos.status_of(directory) is not Status.LIVE
    if is_unread and before and before.root and f"{directory}/".startswith(f"{before.root}/"):
        # After `cd`, the pane would otherwise leave its work tree's group until git has answered.
        return evolve(bare, root=before.root, project=before.project, branch=before.branch)
    is_home = directory == os.path.expanduser("~").rstrip("/")
    return evolve(bare, project="~" if is_home else os.path.basename(directory) or directory)


def _with_agent(
    summary: PaneSummary, bus: Bus, pane: Pane, agent: Agent, gist: Gist | None, prompt: str
) -> PaneSummary:
    known, unread = gist or Gist(), unread_of(bus, pane)
    title = task_in_title(agent.kind, pane.title, summary.directory)
    is_working = agent.status == "working"
    # The transcript's times stand in where crook did not see the status begin.
    written_at = known.prompted_at if is_working else known.acted_at
    return evolve(
        summary,
        task=omit_empty(best_task(title, known.title, known.first_prompt, task_in_prompt(prompt))),
        says=omit_empty(known.says or plain_start(agent.last_message)),
        doing=omit_empty(known.doing) if is_working else OMITTED,
        since=OMITTED if agent.status == "unknown" else omit_empty(agent.since or written_at),
        unread=unread[0].kind if unread else OMITTED,
        unread_id=omit_empty(JOIN.join(sorted(news.id for news in unread))),
    )
