"""A process's arguments as a person would say them. No I/O."""

import os
import re

from crook.actors.observers.shells.programs import program_name
from crook.actors.observers.shells.typed import Arguments, words_of
from crook.actors.support.secrets import shown_command

MAX_COMMAND = 80
SHORT_PATH = 12
_INTERPRETERS = frozenset(
    {"node", "nodejs", "bun", "python", "pypy", "ruby", "perl", "php", "sh", "bash", "dash", "zsh"}
)
# What is installed is started by its name, and the system puts its interpreter in front.
_INSTALLED = re.compile(r"\A/(?:.*/)?(?:\.?bin|sbin|shims|node_modules|\.yarn|corepack)/")
_PACKAGE = re.compile(r".*/node_modules/(?:@[^/]+/)?([^/.][^/]*)/")
_SCRIPT_END = re.compile(r"(?:-cli|-[\d.]+)?\.(?:[cm]?js|py|rb|phar)\Z")
_ENTRY_POINTS = frozenset({"cli", "index", "main", "bin", "run"})


def spoken_command(arguments: Arguments) -> str:
    """`npm run dev` for `node /usr/lib/node_modules/npm/bin/npm-cli.js run dev`."""
    words = [word for word in words_of(arguments) if word.strip()]
    if not words:
        return ""
    if program_name(words[0]) in _INTERPRETERS:
        at = next((at for at, word in enumerate(words) if at and word[0] != "-"), 0)
        is_script = at and not {"-c", "-e", "-m"} & set(words[:at])
        if is_script and _INSTALLED.match(words[at]):
            words = [_installed_name(words[at]), *words[at + 1 :]]
        elif at == 1 and words[1].startswith("./"):
            words = words[1:]
    if words[:2] == ["npm", "exec"]:
        words = ["npx", *words[2:]]
    line = " ".join([_without_folder(words[0]), *map(_shortened, words[1:])])
    return shown_command("".join(c if c.isprintable() else " " for c in line), MAX_COMMAND)


def _installed_name(script: str) -> str:
    name = _SCRIPT_END.sub("", os.path.basename(script))
    package = _PACKAGE.match(script)
    return package[1] if package and name in _ENTRY_POINTS else name


def _shortened(argument: str) -> str:
    """`/dev/null` and `/etc/hosts` mean less without their folders."""
    return argument if len(argument) <= SHORT_PATH else _without_folder(argument)


def _without_folder(word: str) -> str:
    """A long absolute path's last part, which is the one that says something."""
    is_long_path = word.startswith("/") and word.count("/") > 1 and not set(word) & set(" =:")
    return os.path.basename(word.rstrip("/")) if is_long_path else word
