"""The settings and attributes that steer a merge, carried from a real repo to a scratch one."""

import os
import re
from collections.abc import Collection, Mapping

from crook.actors.adapters.git.config import Config, user_config_folder
from crook.actors.adapters.git.repo import OpenRepo

SETTINGS = (
    *("merge.renames", "merge.renamelimit", "merge.directoryrenames", "merge.renormalize"),
    *("diff.renames", "diff.renamelimit", "core.autocrlf", "core.eol"),
)
ATTRIBUTES = ("merge", "filter", "text", "eol", "crlf")
BUILT_IN_DRIVERS = ("text", "binary", "union")
# `merge=ours` with `driver = true` is how a project says that a file never conflicts.
NO_OP_DRIVERS = ("true", "/bin/true", "/usr/bin/true", ":", "exit 0")
NO_OP, PREFER_OURS = "crook-no-op", "crook-prefer-ours"
OWN_DRIVERS = {NO_OP: "true", PREFER_OURS: "git merge-file --ours %A %O %B || true"}

# By path, each of ATTRIBUTES that is specified: "set", "unset" or its value.
Attributes = Mapping[str, Mapping[str, str]]


def fingerprint(repo: OpenRepo) -> int:
    """A hash of what steers a merge and is in no work tree, and of the remotes. Reads the disk."""
    sections = ("core.", "diff.", "filter.", "merge.", "remote.", "url.")
    entries = tuple(entry for entry in repo.config.entries if entry.key.startswith(sections))
    users = repo.config.get("core.attributesfile", f"{user_config_folder()}/git/attributes")
    files = (f"{repo.location.common_dir}/info/attributes", os.path.expanduser(users))
    return hash((entries, *(_last_change(os.path.join(repo.location.root, f)) for f in files)))


def _last_change(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_size


def options(config: Config) -> list[str]:
    """The options for git in the scratch repo. The only programs that they name are crook's."""
    settings = {key: config.get(key) for key in SETTINGS if config.all(key)}
    settings |= {f"merge.{name}.driver": command for name, command in OWN_DRIVERS.items()}
    return [word for setting in settings.items() for word in ("-c", "=".join(setting))]


async def read_attributes(repo: OpenRepo, paths: Collection[str]) -> Attributes:
    """The attributes that git gives these paths in this work tree."""
    found: dict[str, dict[str, str]] = {path: {} for path in paths}
    if paths:
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        listing = await repo.git.feed(names, "check-attr", "-z", "--stdin", *ATTRIBUTES)
        fields = os.fsdecode(listing).split("\0")
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
            if value != "unspecified":
                found[path][name] = value
    return found


def driver_of(config: Config, attributes: Mapping[str, str]) -> str | None:
    """The scratch repo's driver for a file. None if the real one is a program."""
    name = attributes.get("merge") or config.get("merge.default", "text")
    if name in ("set", "unset"):
        return "text" if name == "set" else "binary"
    if command := config.get(f"merge.{name}.driver").strip():
        return NO_OP if command in NO_OP_DRIVERS else "binary" if command == "false" else None
    return name if name in BUILT_IN_DRIVERS else "text"


def lacks_filter(repo: OpenRepo, attributes: Mapping[str, str]) -> bool:
    """Whether git would store a file through a filter that crook has turned off."""
    keys = (f"filter.{attributes.get('filter')}.{part}=" for part in ("clean", "process"))
    commands = [
        option.removeprefix(key)
        for key in keys
        for option in repo.git.overrides
        if option.startswith(key)
    ]
    return bool(commands) and not any(commands)


def attribute_lines(
    config: Config, attributes: Attributes, *, prefer_ours: bool
) -> dict[str, bytes]:
    """Each path's line, if any, in the scratch repo's info/attributes.

    A file whose driver is a program conflicts there.
    """
    lines = dict.fromkeys(attributes, b"")
    for path, values in attributes.items():
        driver = driver_of(config, values) or "binary"
        words = [f"merge={PREFER_OURS if prefer_ours and driver == 'text' else driver}"]
        for name in sorted(values.keys() - {"merge", "filter"}):
            forms = {"set": name, "unset": f"-{name}"}
            words.append(forms.get(values[name], f"{name}={values[name]}"))
        if words != ["merge=text"]:
            lines[path] = b"%s %s\n" % (_pattern_for(path), os.fsencode(" ".join(words)))
    return lines


def _pattern_for(path: str) -> bytes:
    """The quoted pattern that matches one path and no other."""
    literal = re.sub(rb"[\\*?\[]", rb"\\\g<0>", os.fsencode(path))
    return b'"/%s"' % re.sub(rb'[\0-\x1f"\\]', lambda byte: b"\\%03o" % byte[0][0], literal)
