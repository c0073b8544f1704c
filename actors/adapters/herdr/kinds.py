"""The agents that Herdr knows, and how to tell one from its command line."""

import itertools
import os
import re
from collections.abc import Sequence

KINDS = (
    *("pi", "claude", "codex", "gemini", "cursor", "devin", "agy", "cline", "omp", "mastracode"),
    *("opencode", "copilot", "kimi", "kiro", "droid", "amp", "grok", "hermes", "kilo"),
    *("qodercli", "qwen", "maki"),
)
EXECUTABLES = {kind: kind for kind in KINDS} | {"cursor": "cursor-agent", "kiro": "kiro-cli"}
# An agent that Herdr finds under a name that is missing here would count as gone.
_OTHER_NAMES = {
    "agy": ("antigravity", "antigravity-cli"),
    "amp": ("amp-local",),
    "claude": ("claude-code",),
    "copilot": ("github-copilot", "ghcs"),
    "devin": ("devin-cli", "devin cli"),
    "grok": ("grok-build",),
    "hermes": ("hermes-agent",),
    "kilo": ("kilo-code", "kilo code"),
    "kimi": ("kimi-code", "kimi code"),
    "mastracode": ("mastra-code", "mastra code"),
    "opencode": ("opencode2", "open-code"),
    "qodercli": ("qoder", "qodercn", "qoderclicn"),
    "qwen": ("qwen-code", "qwen code"),
}
_KIND_OF = {executable: kind for kind, executable in EXECUTABLES.items()}
_KIND_OF |= {name: kind for kind, names in _OTHER_NAMES.items() for name in names}
# The packages whose entry script has a name such as cli.js.
_PACKAGES = {"pi-coding-agent": "pi", "qwen-code": "qwen", "mastracode": "mastracode"}
_PACKAGE = re.compile(r"/node_modules/(?:@[^/]+/)?([^/]+)/dist/(?:cli|index)\.js$")
_INTERPRETERS = ("node", "bun", "deno", "python", "sh", "bash", "dash", "zsh", "ruby", "perl")
_TAKES_A_VALUE = ("-r", "--require", "--loader", "--import", "--experimental-loader", "-W", "-X")


def script_of(arguments: Sequence[str]) -> str | None:
    """The script that an interpreter's command line runs. None for any other program."""
    program = os.path.basename(arguments[0]) if arguments else ""
    if program.lower().rstrip("0123456789.") not in (*_INTERPRETERS, "fish"):
        return None
    words = itertools.pairwise(arguments)
    plain = (word for before, word in words if word[:1] != "-" and before not in _TAKES_A_VALUE)
    return next(plain, "")


def program_names(name: str, arguments: Sequence[str]) -> list[str]:
    """The names that a process goes by: its own, its command's, and its script's."""
    paths = [name, *arguments[:1], script_of(arguments) or ""]
    # npm's launchers run ".opencode", "claude.exe" and "codex.js", and Nix's ".codex-wrapped".
    return [re.sub(r"^\.|\.exe$|\.js$|-wrapped$", "", os.path.basename(p).lower()) for p in paths]


def recognise(name: str, arguments: Sequence[str]) -> str | None:
    """The kind of agent that a process is. A script counts under its own name."""
    if package := _PACKAGE.search(script_of(arguments) or ""):
        return _PACKAGES.get(package[1])
    return next(filter(None, map(_KIND_OF.get, program_names(name, arguments))), None)
