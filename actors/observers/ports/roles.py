"""Whether a pane's listener is the project's server, or belongs to a tool. No I/O."""

import itertools

from crook.actors.adapters.system.shells import is_shell
from crook.actors.observers.ports.attribution import OwningPane
from crook.actors.observers.ports.owners import Ancestor, Owner


def is_projects(owner: Owner, owning: OwningPane) -> bool:
    """Whether a listener is one of the project's servers.

    An agent's own ports are not, nor its MCP servers', an editor's or a debugger's.
    """
    return not (
        owner.lineage[0].agent
        or owner.is_debugger
        or owner.is_editors
        or _is_mcp_server(owner, owning)
    )


def _is_mcp_server(owner: Owner, owning: OwningPane) -> bool:
    """Whether it is an MCP server that an agent talks to through stdin, or a part of one."""
    line = owning.up_to_shell(owner.lineage)
    server = line[0]
    for child, parent in itertools.pairwise(line):
        if parent.agent:
            is_part = server.stdin_is_piped or server.process.group == child.process.group
            return is_part and _is_started_as_mcp_server(child, parent)
    # Its launcher has exited, or its agent is known only from a report to Herdr.
    in_agent_group = owner.leader_is_agent or (
        owning.pane.listed is not None and server.process.group == owning.shell.foreground_group
    )
    return in_agent_group and server.stdin_is_piped


def _is_started_as_mcp_server(child: Ancestor, agent: Ancestor) -> bool:
    """Tell an agent's MCP server from a command that it runs, whose stdin may be piped too."""
    if agent.agent == "codex":
        # Where pipes cannot be seen, it shows by its own group and its lack of variables.
        is_stripped = agent.pane is not None and child.pane is None
        is_apart = child.process.group == child.process.pid and is_stripped
        return not child.is_codex_command and (child.stdin_is_piped or is_apart)
    is_command = is_shell(child.process.name) and child.process.group != agent.process.group
    return child.stdin_is_piped and not is_command
