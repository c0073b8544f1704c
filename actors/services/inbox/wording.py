"""An agent's call of a tool, as one plain line. No I/O."""

import re

from crook.actors.services.transcripts.entries import ToolCall
from crook.actors.support.secrets import shown_command
from crook.actors.support.text import one_line

MAX_DOING = 80
_VERBS = {
    **dict.fromkeys(("edit", "multiedit", "notebookedit", "apply_patch", "patch"), "Editing"),
    **dict.fromkeys(("read", "view_image"), "Reading"),
    "write": "Writing",
}
_PHRASES = {
    **dict.fromkeys(("grep", "glob", "list", "ls"), "Searching the code"),
    **dict.fromkeys(("websearch", "web_search"), "Searching the web"),
    **dict.fromkeys(("task", "agent", "spawn_agent", "wait_agent"), "Waiting for a subagent"),
    **dict.fromkeys(("write_stdin", "bashoutput", "taskoutput", "wait"), "Waiting for a command"),
    **dict.fromkeys(("todowrite", "update_plan", "taskcreate", "taskupdate"), "Planning"),
    **dict.fromkeys(("enterplanmode", "exitplanmode"), "Planning"),
    **dict.fromkeys(("askuserquestion", "request_user_input"), "Asking a question"),
    "webfetch": "Reading a web page",
    "exec": "Running a script",  # Codex's, whose input is JavaScript.
}
_FIRST_CD = re.compile(r"\Acd\s+(?:\"[^\"]*\"|'[^']*'|\S+)\s*(?:&&|;)\s*")


def doing(call: ToolCall) -> str:
    """What an agent is at while this call has no result."""
    name = call.name.lower()
    if name in _VERBS:
        return one_line(f"{_VERBS[name]} {call.file or 'a file'}", MAX_DOING)
    if name in _PHRASES:
        return _PHRASES[name]
    if call.command:
        first_line = _FIRST_CD.sub("", call.command.strip()).partition("\n")[0]
        return f"Running {shown_command(first_line, MAX_DOING) or 'a command'}"
    tool = call.name.rpartition("__")[2].replace("_", " ")  # As in mcp__server__tool.
    return one_line(f"Using {tool or 'a tool'}", MAX_DOING)
