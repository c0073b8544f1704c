"""Claude Code's slash commands, read from the disk. Use a thread."""

import glob
import os
import re
from collections.abc import Iterator

from crook.actors.services.transcripts.claude import home
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape

MAX_COMMANDS = 500
MAX_FRONT_MATTER = 16 * 1024
# Not those that need the desk, such as login or terminal-setup.
BUILT_IN = {
    "add-dir": ("Add a working directory", "<path>"),
    "agents": ("Manage subagents", ""),
    "clear": ("Start a new conversation", ""),
    "compact": ("Summarise the conversation to free context", "[instructions]"),
    "context": ("Show what fills the context", ""),
    "cost": ("Show what this session has cost", ""),
    "export": ("Export the conversation", "[file]"),
    "help": ("List the commands", ""),
    "init": ("Write a CLAUDE.md for this project", ""),
    "mcp": ("Manage MCP servers", ""),
    "memory": ("Edit the memory files", ""),
    "model": ("Choose the model", "[model]"),
    "permissions": ("Show or change what needs approval", ""),
    "plan": ("Enter plan mode", ""),
    "rename": ("Name this conversation", "<name>"),
    "resume": ("Go back to an earlier conversation", ""),
    "review": ("Review a pull request", "[number]"),
    "rewind": ("Undo to an earlier point", ""),
    "security-review": ("Check the pending changes for security problems", ""),
    "status": ("Show the version, the model and the account", ""),
    "usage": ("Show the plan's limits", ""),
}


@shape
class Command:
    """A slash command. `source` is builtin, command or skill, and `scope` is project or user."""

    name: str
    description: Omittable[str] = OMITTED
    argument_hint: Omittable[str] = OMITTED
    source: str
    scope: Omittable[str] = OMITTED


def front_matter(text: str, key: str) -> str:
    """Read one key of a Markdown file's front matter.

    A YAML parser would not do: a hint such as `[from] [to]` is usual here, and is not YAML.
    """
    block = re.match(r"---[ \t]*\n(.*?)\n---", text, re.DOTALL)
    found = block and re.search(
        rf"^{key}:[ \t]*[>|]?[+-]?(.*(?:\n[ \t]+.*)*)", block[1], re.MULTILINE
    )
    value = " ".join(found[1].split()) if found else ""
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


def _described(path: str, name: str, source: str, scope: str) -> Command:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_FRONT_MATTER)
    except OSError:
        text = ""
    return Command(
        name=name,
        description=omit_empty(front_matter(text, "description")),
        argument_hint=omit_empty(front_matter(text, "argument-hint")),
        source=source,
        scope=scope,
    )


def _in_folder(folder: str, scope: str) -> Iterator[Command]:
    """The commands and skills in one .claude folder."""

    def files(pattern: str) -> list[str]:
        found = sorted(glob.glob(pattern, root_dir=folder))[:MAX_COMMANDS]
        return [path for path in found if os.path.isfile(os.path.join(folder, path))]

    for path in sorted(
        path for depth in range(3) for path in files(f"commands/{'*/' * depth}*.md")
    ):
        name = path.removeprefix("commands/").removesuffix(".md").replace("/", ":")
        yield _described(os.path.join(folder, path), name, "command", scope)
    for path in files("skills/*/SKILL.md"):
        yield _described(os.path.join(folder, path), path.split("/")[1], "skill", scope)


def commands_in(cwd: str) -> list[Command]:
    """The commands that Claude Code has in a directory: the project's, the user's and its own."""
    project = os.path.join(cwd, ".claude")
    found = [
        *(_in_folder(project, "project") if project != home() else ()),
        *_in_folder(home(), "user"),
    ]
    found += [
        Command(name=name, description=about, argument_hint=omit_empty(hint), source="builtin")
        for name, (about, hint) in BUILT_IN.items()
    ]
    return found[:MAX_COMMANDS]
