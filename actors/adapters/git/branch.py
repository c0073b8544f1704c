"""The branch, and how it stands against the default branch."""

from typing import NamedTuple

import attrs

from crook.actors.adapters.git.merged import adds_nothing
from crook.actors.adapters.git.runner import Git, GitError

USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
HEADS = "refs/heads/"


class Ref(NamedTuple):
    """One row of `git for-each-ref`."""

    commit: str
    target: str  # Of a symbolic ref.
    upstream: str


@attrs.frozen(kw_only=True)
class Branch:
    """The checked-out branch, and how it compares with the default branch."""

    name: str
    head: str  # The commit. Empty while the branch is unborn.
    upstream: str = ""
    default_branch: str = ""
    default_ref: str = ""
    base: str = ""  # default_ref's commit.
    ahead: int = 0
    behind: int = 0
    already_merged: bool = False


def candidates(remote: str, names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each name with a ref that may hold it, in order of preference."""
    places = [f"refs/remotes/{remote}/", HEADS] if remote else [HEADS]
    return [(name, place + name) for name in names for place in places]


def choose_default(refs: dict[str, Ref], remote: str, configured: str) -> tuple[str, str, str]:
    """The default branch's name, ref and commit."""
    remote_head = refs.get(f"refs/remotes/{remote}/HEAD")
    if not configured and remote_head and remote_head.target:
        name = remote_head.target.removeprefix(f"refs/remotes/{remote}/")
        return name, remote_head.target, remote_head.commit
    for name, ref in candidates(remote, (configured,) if configured else USUAL_DEFAULTS):
        if ref in refs:
            return name, ref, refs[ref].commit
    return "", "", ""


async def read_branch(git: Git, remote: str, configured_base: str, before: Branch | None) -> Branch:
    """Read the branch and compare it with the default one.

    The counts are taken from `before` if neither commit has moved.
    """
    head_ref = await git.line("symbolic-ref", "--quiet", "HEAD")
    names = (configured_base,) if configured_base else USUAL_DEFAULTS
    wanted = [f"refs/remotes/{remote}/HEAD", *(ref for _, ref in candidates(remote, names))]
    refs = await _read_refs(git, [*wanted, head_ref] if head_ref else wanted)
    own = refs.get(head_ref, Ref("", "", ""))
    head = own.commit if head_ref else await git.line("rev-parse", "-q", "--verify", "HEAD")
    default_branch, default_ref, base = choose_default(refs, remote, configured_base)

    if before and (before.head, before.base) == (head, base):
        ahead, behind, merged = before.ahead, before.behind, before.already_merged
    elif head and base and head != base:
        behind, ahead = await _count(git, base, head)
        merged = bool(ahead and behind) and await _is_merged(git, base, head)
    else:
        ahead, behind, merged = 0, 0, False
    return Branch(
        name=head_ref.removeprefix(HEADS),
        head=head,
        upstream=own.upstream,
        default_branch=default_branch,
        default_ref=default_ref,
        base=base,
        ahead=ahead,
        behind=behind,
        already_merged=merged,
    )


async def _is_merged(git: Git, base: str, head: str) -> bool:
    """Whether the branch's work is already in `base`. False if git cannot tell."""
    try:
        return await adds_nothing(git, base, head)
    except GitError:  # A partial clone may lack the trees, and the rest is still worth knowing.
        return False


async def _read_refs(git: Git, names: list[str]) -> dict[str, Ref]:
    """Those of these refs that exist, by name."""
    layout = "--format=%(refname)%00%(objectname)%00%(symref)%00%(upstream:short)"
    rows = [
        line.split("\0") for line in (await git.read("for-each-ref", layout, *names)).split("\n")
    ]
    return {row[0]: Ref(*row[1:]) for row in rows if len(row) == 4}


async def _count(git: Git, base: str, head: str) -> tuple[int, int]:
    """How many commits `head` is behind `base`, and how many ahead."""
    counts = await git.read("rev-list", "--left-right", "--count", f"{base}...{head}")
    try:
        behind, ahead = map(int, counts.split())
    except ValueError:
        raise GitError("git gave an answer that crook cannot read.") from None
    return behind, ahead
