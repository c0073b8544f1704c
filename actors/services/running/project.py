"""A project's own commands: its package.json scripts and make targets, read and never run."""

import codecs
import glob
import json
import os
import stat
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import attrs

from crook.actors.services.control.quoting import command_line
from crook.actors.services.running.makefiles import parse_makefile
from crook.actors.support.errors import Invalid
from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import shape
from crook.actors.support.text import one_line

MAX_FILE = 1024 * 1024
MAX_COMMANDS = 100  # From each of the two.
MAX_INCLUDES = 16
MAX_NAME, MAX_DETAIL = 200, 120
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # In the order in which make looks.
LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-workspace.yaml": "pnpm",
}


@shape
class ProjectCommand:
    """A line to type in the pane's directory. `detail` is a script's text, or a target's help."""

    command: str
    detail: str


@attrs.define
class Listing:
    """The commands that were found, and a sentence for each file that could not be used."""

    commands: list[ProjectCommand] = attrs.Factory(list)
    problems: list[str] = attrs.Factory(list)


class _Unusable(Exception):
    """A file is there, and cannot be used. Its text is a sentence."""


def project_commands(directory: str) -> Listing:
    """The commands of the nearest package.json and makefile. It blocks, so use a thread."""
    listing, folders = Listing(), _folders_up_from(Path(directory))
    for name, read in (("package.json", _scripts), ("The makefile", _targets)):
        try:
            found = list(read(folders))
        except _Unusable as error:
            listing.problems.append(str(error))
            continue
        listing.commands += found[:MAX_COMMANDS]
        if len(found) > MAX_COMMANDS:
            listing.problems.append(f"{name} has more than the {MAX_COMMANDS} that are shown.")
    return listing


def _folders_up_from(directory: Path) -> list[Path]:
    """The directory and those above it in its work tree. Outside git, only itself."""
    folders = [directory, *directory.parents]
    top = next((n for n, folder in enumerate(folders) if os.path.lexists(folder / ".git")), 0)
    return folders[: top + 1]


def _scripts(folders: Sequence[Path]) -> Iterator[ProjectCommand]:
    """Every package manager finds the nearest package by itself, from any folder within it."""
    at = next((n for n, one in enumerate(folders) if os.path.exists(one / "package.json")), None)
    if at is None:
        return
    scripts = _package(folders[at]).get("scripts") or {}
    if not isinstance(scripts, dict):
        raise _Unusable(f'"scripts" in {folders[at] / "package.json"} is not an object.')
    manager = _package_manager(folders[at:])
    for name, text in scripts.items():
        is_hook = any(name.startswith(p) and name[len(p) :] in scripts for p in ("pre", "post"))
        is_comment = name.startswith(("//", "#"))
        if isinstance(text, str) and text.strip() and not is_hook and not is_comment:
            yield from _command([manager, "run"], name, text)


def _package_manager(folders: Sequence[Path]) -> str:
    """The one that the nearest `packageManager` or lock file names."""
    for folder in folders:
        try:
            named = str(_package(folder).get("packageManager")).partition("@")[0].strip()
        except _Unusable:
            named = ""
        if named in LOCK_FILES.values():
            return named
        for lock_file, manager in LOCK_FILES.items():
            if os.path.exists(folder / lock_file):
                return manager
    return "npm"


def _package(folder: Path) -> Json:
    path = folder / "package.json"
    try:
        package = json.loads(_text_of(path))
    except (ValueError, RecursionError) as error:
        raise _Unusable(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(package, dict):
        raise _Unusable(f"{path} is not a JSON object.")
    return package


def _targets(folders: Sequence[Path]) -> Iterator[ProjectCommand]:
    paths = (folder / name for folder in folders for name in MAKEFILES)
    if (path := next(filter(os.path.exists, paths), None)) is None:
        return
    targets, phony, includes = parse_makefile(_text_of(path))
    names = (one for name in includes for one in sorted(glob.glob(name, root_dir=path.parent)))
    for name in islice(names, MAX_INCLUDES):
        try:
            included = parse_makefile(_text_of(path.parent / name))
        except _Unusable:
            continue
        targets |= {one: about for one, about in included.targets.items() if one not in targets}
        phony |= included.phony
    is_here = path.parent == folders[0]
    make = ["make"] if is_here else ["make", "-C", os.path.relpath(path.parent, folders[0])]
    for name, about in targets.items():
        is_file = "." in name or "/" in name
        is_internal = name.startswith("_") or name == "FORCE"
        if about or (not is_internal and (name in phony or not is_file)):
            yield from _command(make, name, about)


def _command(program: Sequence[str], name: str, detail: str) -> Iterator[ProjectCommand]:
    """The command for this name, unless it would be taken for an option or cannot be typed."""
    if 0 < len(name) <= MAX_NAME and not name.startswith("-"):
        try:
            line = command_line([*program, name], "sh")
        except Invalid:
            return
        shown = "".join(char if char.isprintable() else " " for char in detail[: MAX_DETAIL * 4])
        yield ProjectCommand(command=line, detail=one_line(shown, MAX_DETAIL))


def _text_of(path: Path) -> str:
    """A regular file's text. It is opened so that a FIFO in its place cannot make this wait."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise _Unusable(f"{path} is not a regular file.")
            with open(descriptor, "rb", closefd=False) as file:
                raw = file.read(MAX_FILE + 1)
        finally:
            os.close(descriptor)
    except (OSError, ValueError) as error:
        raise _Unusable(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if len(raw) > MAX_FILE:
        raise _Unusable(f"{path} is over 1 MB.")
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _Unusable(f"{path} is UTF-16, which its own tool cannot read. Save it as UTF-8.")
    return raw.decode("utf-8-sig", errors="replace")
