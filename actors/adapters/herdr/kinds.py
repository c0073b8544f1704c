"""The agents that Herdr knows, and how to tell one from its command line."""

import os
from collections.abc import Sequence

KINDS = (
    *("pi", "claude", "codex", "gemini", "cursor", "devin", "agy", "cline", "omp", "mastracode"),
    *("opencode", "copilot", "kimi", "kiro", "droid", "amp", "grok", "hermes", "kilo"),
    *("qodercli", "qwen", "maki"),
)
EXECUTABLES = {kind: kind for kind in KINDS} | {"cursor": "cursor-agent", "kiro": "kiro-cli"}
_KIND_OF = {executable: kind for kind, executable in EXECUTABLES.items()}
_INTERPRETERS = ("node", "bun", "deno", "python", "sh", "bash", "dash", "zsh", "ruby", "perl")


def recognise(name: str, arguments: Sequence[str]) -> str | None:
    """The kind of agent that a process is. A script counts under its own name."""
    programs = [name, *map(os.path.basename, arguments[:1])]
    if programs[-1].lower().rstrip("0123456789.") in _INTERPRETERS:
        script = next((word for word in arguments[1:] if not word.startswith("-")), "")
        programs.append(os.path.basename(script))
    for program in programs:
        # npm's launchers run ".opencode" and "codex.js".
        if kind := _KIND_OF.get(program.removeprefix(".").removesuffix(".js")):
            return kind
    return None
