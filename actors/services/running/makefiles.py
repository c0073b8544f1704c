"""The targets in a makefile's text. make itself is never asked: even `make -n` runs code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CONTINUED = re.compile(r"\\\n[ \t]*")
_DEFINE = re.compile(r"(?:(?:export|override|private)\s+)*define\s")
_DIRECTIVE = re.compile(r"(?:ifn?eq|ifn?def|else|-?include|sinclude|export|unexport|vpath)[\s(]")
_INCLUDE = re.compile(r"(?:-|s)?include\s+([^#]*)")
_RULE = re.compile(r"([^:=#]+)(?>::?)(?![:=])(.*)")
_REFERENCE = re.compile(r"\$[({][^(){}]*[)}]")
_NAME = re.compile(r"\w[\w./:+@-]*")
_ESCAPED_COLON = "\0"


class Makefile(NamedTuple):
    """What a person may ask make for, in the file's order, and the files that it includes."""

    targets: dict[str, str]  # With the `## help` on each one's line, if any.
    phony: set[str]
    includes: list[str]


def parse_makefile(text: str) -> Makefile:
    """Read the rules whose targets are plain names. Patterns and variables are left out."""
    found = Makefile({}, set(), [])
    for line in _statements(text):
        if include := _INCLUDE.match(line):
            found.includes.extend(name for name in include[1].split() if "$" not in name)
        if _DIRECTIVE.match(line) or not (rule := _RULE.match(line)):
            continue
        needs, _, comment = rule[2].partition("#")
        names = rule[1].replace(_ESCAPED_COLON, ":").split()
        if names == [".PHONY"]:
            found.phony.update(needs.replace(_ESCAPED_COLON, ":").split())
        elif "=" not in needs.partition(";")[0] and "$(" not in rule[1]:  # Not a target's variable.
            about = comment[1:].strip() if comment.startswith("#") else ""
            for name in filter(_NAME.fullmatch, names):
                found.targets[name] = found.targets.get(name) or about
    return found


def _statements(text: str) -> Iterator[str]:
    """The lines that are neither recipes nor inside a `define`, with each reference as `$`."""
    depth = 0
    for line in _CONTINUED.sub(" ", text.replace("\r\n", "\n")).split("\n"):
        if line.startswith("\t"):
            continue
        statement = line.strip()
        if _DEFINE.match(statement):
            depth += 1
        elif depth:
            depth -= statement.split()[:1] == ["endef"]
        else:
            yield _REFERENCE.sub("$", statement).replace("\\:", _ESCAPED_COLON)
