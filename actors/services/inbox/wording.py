"""An agent's words and calls, as one plain line each. No I/O."""

import functools
import re

from crook.actors.services.transcripts.entries import ToolCall
from crook.actors.support.secrets import shown_command
from crook.actors.support.text import one_line

MAX_SAYS = 240
MAX_DOING = 80
MAX_PARSED = 2000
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
_TICK = re.compile(r"\A\[[ xX]\] ")


@functools.lru_cache(256)
def _plain(markdown: str) -> str:
    from markdown_it import MarkdownIt  # A daemon whose inbox nobody reads need not load it.

    parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
    blocks = []
    for token in parser.parse(markdown):
        parts = (" " if one.type.endswith("break") else one.content for one in token.children or ())
        blocks.append(_TICK.sub("", "".join(parts)) if token.children else token.content)
    return one_line(" ".join(blocks), MAX_SAYS)


def plain_start(markdown: str) -> str:
    """The start of a message, without its Markdown marks."""
    return _plain(markdown[:MAX_PARSED]) if markdown else ""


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
