"""Describing a tree's ignored files in a few lines, the ones that may be missed first. No I/O."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

MAX_LINES = 40
MAX_ALIKE = 3  # More than this many with one name or ending share a line.

# "precious" looks like a secret or local data. A tool can make what is "generated" again.
Kind = Literal["precious", "other", "generated"]
KINDS: tuple[Kind, ...] = ("precious", "other", "generated")

# Other people's code, whose own example keys and databases mean nothing.
DEPENDENCIES = frozenset(
    {"node_modules", "bower_components", ".pnpm-store", ".venv", "venv", ".tox", ".nox", "Pods"}
)
OUTPUT = frozenset(
    {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".cache", ".gradle", ".turbo"}
    | {".next", ".nuxt", ".svelte-kit", ".parcel-cache", ".vite", ".dart_tool"}
    | {"build", "dist", "target", "coverage"}
)
_LITTER = re.compile(r".*\.(pyc|pyo|o|class|tsbuildinfo)|\.DS_Store|\.eslintcache")
# What a server keeps adding to while it runs. Not tmp, where people and agents keep their notes.
SERVER_FOLDERS = frozenset({"log", "logs", "cache"})
_LOG = re.compile(r".*\.log(\.\d+)?")
_SECRET = re.compile(
    r"\.env(rc|\..*)?|.*\.env|\.dev\.vars|\.(npmrc|netrc|pypirc)|id_(rsa|ecdsa|ed25519)"
    r"|.*\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate)|.*\.local(\.\w+)?"
    r"|\.?(secrets?|credentials)(\.(json|ya?ml|toml|txt))?",
    re.IGNORECASE,
)
_DATABASE = re.compile(r".*\.(db|sqlite3?)", re.IGNORECASE)


class Line(NamedTuple):
    """One file, one folder, or several that are alike."""

    path: str  # From the root. A folder's ends in a slash, and a pattern has a star.
    kind: Kind
    files: int


def is_secret(name: str) -> bool:
    return bool(_SECRET.fullmatch(name))


def is_precious(name: str) -> bool:
    return is_secret(name) or bool(_DATABASE.fullmatch(name))


def is_generated(name: str, *, is_folder: bool) -> bool:
    return name in DEPENDENCIES or name in OUTPUT if is_folder else bool(_LITTER.fullmatch(name))


def is_log(name: str) -> bool:
    return bool(_LOG.fullmatch(name))


def summarise(lines: Iterable[Line]) -> tuple[list[Line], int]:
    """At most MAX_LINES lines, and the number of files that did not fit.

    Each file keeps a line of its own for as long as there is room, unless it is generated.
    """
    shown = list(lines)
    for kind in reversed(KINDS):
        if kind == "generated" or len(shown) > MAX_LINES:
            shown = _grouped(shown, kind)
    shown.sort(key=lambda line: (KINDS.index(line.kind), line.path.count("/"), line.path))
    return shown[:MAX_LINES], sum(line.files for line in shown[MAX_LINES:])


def _grouped(lines: list[Line], kind: Kind) -> list[Line]:
    alike = Counter(_pattern(line) for line in lines if line.kind == kind)
    files = Counter[str]()
    kept = []
    for line in lines:
        if line.kind == kind and alike[pattern := _pattern(line)] > MAX_ALIKE:
            files[pattern] += line.files
        else:
            kept.append(line)
    return kept + [Line(pattern, kind, count) for pattern, count in files.items()]


def _pattern(line: Line) -> str:
    name = os.path.basename(line.path.rstrip("/"))
    if line.path.endswith("/"):
        return f"**/{name}/"
    ending = os.path.splitext(name)[1]
    return f"**/*{ending}" if ending and line.kind != "precious" else f"**/{name}"
