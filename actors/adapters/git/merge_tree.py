"""Runs `git merge-tree` in a scratch repo, for many merges at once where it can."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.objects import Node
from crook.actors.adapters.git.runner import GitError, failure
from crook.actors.adapters.git.scratch_repo import ScratchRepo

USAGE = 129
TOO_OLD = "this needs git 2.38 or newer."
MERGE_TREE = ("merge-tree", "--write-tree", "-z", "--messages")

Stages = dict[str, Node]  # A conflicted path's nodes, by git's number for each side.


class Merge(NamedTuple):
    """Two commits of the scratch repo, and the rules to merge them by."""

    tips: tuple[str, str]
    options: Sequence[str]
    rules: Mapping[str, bytes]  # By each path that git may merge: its line of info/attributes.


class Outcome(NamedTuple):
    tree: str
    conflicted: Mapping[str, Stages]


@attrs.define
class _Group:
    """Merges that one process can make, because their rules agree."""

    options: Sequence[str]
    rules: dict[str, bytes] = attrs.Factory(dict)
    merges: dict[int, Merge] = attrs.Factory(dict)  # By their places in the caller's list.

    def admits(self, merge: Merge) -> bool:
        agrees = all(self.rules.get(path, line) == line for path, line in merge.rules.items())
        return agrees and merge.options == self.options


async def run_merge(scratch: ScratchRepo, merge: Merge) -> Outcome:
    """Raises GitError."""
    await _set_rules(scratch, merge.rules)
    output = await scratch.git.attempt(*merge.options, *MERGE_TREE, *merge.tips)
    if output.status == USAGE:
        raise GitError(TOO_OLD)
    if output.status not in (0, 1) or output.cut:
        raise failure(output)
    fields = iter(os.fsdecode(output.stdout).split("\0"))
    if (outcome := _parse(fields, merge.tips, is_clean=not output.status)) is None:
        raise failure(output)
    return outcome


async def run_together(scratch: ScratchRepo, merges: Sequence[Merge]) -> dict[int, Outcome]:
    """The outcomes, by their places in the list, of the merges that could share a process.

    The rest are for `run_merge`: those whose rules are their own, those of a group in which one
    failed, and all of them before git 2.39.
    """
    outcomes: dict[int, Outcome] = {}
    for group in _groups(merges):
        if len(group.merges) > 1:
            outcomes |= await _run_group(scratch, group)
    return outcomes


def _groups(merges: Sequence[Merge]) -> list[_Group]:
    groups: list[_Group] = []
    for place, merge in enumerate(merges):
        if (group := next((one for one in groups if one.admits(merge)), None)) is None:
            groups.append(group := _Group(merge.options))
        group.rules |= merge.rules
        group.merges[place] = merge
    return groups


async def _run_group(scratch: ScratchRepo, group: _Group) -> dict[int, Outcome]:
    lines = "".join(f"{' '.join(merge.tips)}\n" for merge in group.merges.values())
    git = attrs.evolve(scratch.git, overrides=(*scratch.git.overrides, *group.options))
    try:
        await _set_rules(scratch, group.rules)
        output = await git.feed(lines.encode(), *MERGE_TREE, "--stdin")
    except GitError:
        return {}
    fields, outcomes = iter(os.fsdecode(output).split("\0")), {}
    for place, merge in group.merges.items():
        status = next(fields, "")
        outcome = _parse(fields, merge.tips, is_clean=status == "1")
        if status not in ("0", "1") or outcome is None:
            return {}
        outcomes[place] = outcome
    return outcomes


async def _set_rules(scratch: ScratchRepo, rules: Mapping[str, bytes]) -> None:
    await scratch.directory.write({"info/attributes": b"".join(rules.values())})


def _parse(fields: Iterator[str], tips: Sequence[str], *, is_clean: bool) -> Outcome | None:
    """Take one merge's fields: a tree, conflicted files, and messages. None if they are amiss."""

    def own_name(path: str) -> str:
        """git moves a file that is in another's way to PATH~COMMIT."""
        return path.removesuffix(f"~{tips[0]}").removesuffix(f"~{tips[1]}")

    tree = next(fields, "")
    conflicted: dict[str, Stages] = {}
    while row := next(fields, ""):
        meta, _, path = row.partition("\t")
        mode, object_id, stage = meta.split()
        conflicted.setdefault(own_name(path), {})[stage] = Node(mode, object_id)
    # Some conflicts leave no file unmerged, such as that of a folder which was split in two.
    while (count := next(fields, "")).isdecimal():
        paths = [next(fields, "") for _ in range(int(count))]
        kind, _ = next(fields, ""), next(fields, "")
        is_conflict = not is_clean and kind.startswith("CONFLICT")
        if is_conflict and conflicted.keys().isdisjoint(map(own_name, paths)):
            conflicted[own_name(paths[0])] = {}
    return Outcome(tree, conflicted) if tree and (is_clean or conflicted) else None
