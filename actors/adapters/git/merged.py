"""Whether a branch's work is already in the default branch, as after a squash merge.

`git merge-tree` could tell, but even with a scratch object directory it sets the times of objects
in the repo. So this goes file by file, with commands that only read.
"""

from crook.actors.adapters.git.runner import Git
from crook.actors.adapters.git.scratch import scratch_files

MAX_DIFFERING = 50
MAX_BLOB = 2 * 1024 * 1024
RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames")


def parse_raw(listing: str) -> list[tuple[str, str, str]]:
    """Each path of a raw diff, with its old and its new blob."""
    fields = listing.split("\0")
    changes = ((path, meta.split()) for meta, path in zip(fields[::2], fields[1::2], strict=False))
    return [(path, words[2], words[3]) for path, words in changes if len(words) == 5]


async def adds_nothing(git: Git, base: str, head: str) -> bool:
    """Whether `base` already has every change that `head` made since they forked."""

    async def changes(old: str, new: str) -> dict[str, tuple[str, str]]:
        listing = await git.read("diff-tree", *RAW, old, new)
        return {path: (before, after) for path, before, after in parse_raw(listing)}

    fork = await git.line("merge-base", base, head)
    ours = await changes(fork, head) if fork else {}
    theirs = await changes(fork, base) if ours else {}
    if not ours or not ours.keys() <= theirs.keys():
        return False
    differing = [path for path in ours if ours[path] != theirs[path]]
    if not differing or len(differing) > MAX_DIFFERING:
        return not differing
    # The default branch may have taken a file as we have it, and changed it since.
    options = ("--format=", "--no-show-signature", "--no-follow", "--no-ext-diff", *RAW)
    history = parse_raw(await git.read("log", *options, f"{fork}..{base}", "--", *differing))
    taken = {(path, blob) for path, _, blob in history}
    for path in differing:
        (original, our_blob), (_, their_blob) = ours[path], theirs[path]
        if (path, our_blob) not in taken and not await _contains(
            git, their_blob, original, our_blob
        ):
            return False
    return True


async def _contains(git: Git, *blobs: str) -> bool:
    """Whether the first blob already has the change from the second to the third."""
    outputs = [await git.attempt("cat-file", "blob", blob, limit=MAX_BLOB) for blob in blobs]
    if any(output.status or output.cut for output in outputs):
        return False
    async with scratch_files([output.stdout for output in outputs]) as files:
        merged = await git.attempt("merge-file", "--stdout", *files)
    return merged.status == 0 and merged.stdout == outputs[0].stdout
