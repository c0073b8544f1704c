"""The agents that Herdr knows, and how to tell one from its command line."""

import itertools
import os
import re
from collections.abc import Sequence

# Herdr 0.8.2 knows these. It would never see an agent of a newer kind start.
OLDER_KINDS = (
    *("pi", "claude", "codex", "gemini", "cursor", "devin", "agy", "cline", "omp", "mastracode"),
    *("opencode", "copilot", "kimi", "kiro", "droid", "amp", "grok", "hermes", "kilo"),
    *("qodercli", "qwen", "maki"),
)
KINDS = (*OLDER_KINDS, "letta", "muse")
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
    "letta": ("letta-code", "letta code"),
    "mastracode": ("mastra-code", "mastra code"),
    "muse": ("muse-code", "muse-cli"),
    "opencode": ("opencode2", "open-code"),
    "qodercli": ("qoder", "qodercn", "qoderclicn"),
    "qwen": ("qwen-code", "qwen code"),
}
_KIND_OF = {executable: kind for kind, executable in EXECUTABLES.items()}
_KIND_OF |= {name: kind for kind, names in _OTHER_NAMES.items() for name in names}
# The packages whose entry script has a name such as cli.js.
_PACKAGES = {
    "@oh-my-pi/pi-coding-agent": "omp",
    "pi-coding-agent": "pi",
    "kimi-code": "kimi",
    "qwen-code": "qwen",
    "mastracode": "mastracode",
}
_PACKAGE = re.compile(
    r"/node_modules/((?:@[^/]+/)?([^/]+))/dist/(?:(?:bundle/)?cli\.js|index\.js|main\.mjs)$"
)
_MUSE_RELEASE = re.compile(r"muse-bin-[0-9]")  # Its launcher runs "muse-bin-1.4.1-R4503.1".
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
        return _PACKAGES.get(package[1]) or _PACKAGES.get(package[2])
    kind = next(filter(None, map(_kind_named, program_names(name, arguments))), None)
    return None if kind == "letta" and _has_subcommand(arguments) else kind


def _kind_named(name: str) -> str | None:
    return "muse" if _MUSE_RELEASE.match(name) else _KIND_OF.get(name)


def _has_subcommand(arguments: Sequence[str]) -> bool:
    """Whether a word follows the program, as in `letta server`, which is no agent."""
    script = script_of(arguments)
    own = arguments[arguments.index(script, 1) + 1 :] if script else arguments[1:]
    return bool(own) and own[0][:1] not in ("", "-")
