"""Finds lines to show for conflicts that have no markers, such as those over a deleted file."""

from collections.abc import Sequence

from crook.actors.adapters.git.runner import Git
from crook.actors.adapters.git.scratch_index import Entry
from crook.actors.services.diffs import patches
from crook.actors.services.diffs.comparison import Comparison, count_fitting, empty_tree
from crook.actors.services.diffs.rows import Row
from crook.actors.services.diffs.scratch_index import with_index

DELETED_BY_THEM = "UD"
DELETED_BY_US = "DU"
ANCESTOR_STAGE = "1"


async def explain_conflicts(view: Comparison, rows: Sequence[Row], each: int) -> None:
    """Give a better patch to each conflict whose own is empty or hides what is at stake.

    Where one side deleted the file, that is what the other side changed in it. Failing that, as
    after a rename, it is the whole file: removed if they deleted it, and otherwise added.
    """
    git, conflicts = view.git, [row for row in rows if row.conflict]
    crowded_out = [row for row in conflicts if row.cut and not row.patch]
    await _replace_patches(view, crowded_out, each, recount=False)
    deleted = (DELETED_BY_THEM, DELETED_BY_US)
    unclear = [row for row in conflicts if row.change.code in deleted or _is_blank(row)]
    if unclear and (ancestors := await _ancestors(git)):
        async with with_index(git, ancestors) as since_ancestors:
            await _replace_patches(since_ancestors, unclear, each)
    if blank := list(filter(_is_blank, unclear)):
        nothing = await empty_tree(git)
        removed = [row for row in blank if row.change.code == DELETED_BY_THEM]
        await _replace_patches(Comparison(git, ("HEAD", nothing)), removed, each)
        await _replace_patches(Comparison(git, (nothing,)), list(filter(_is_blank, blank)), each)
    for row in unclear:
        row.stamp = patches.hunks_of(row.patch)


def _is_blank(row: Row) -> bool:
    return not (row.cut or patches.hunks_of(row.patch) or patches.is_binary(row.patch))


async def _ancestors(git: Git) -> list[Entry]:
    """Each conflicted file as it was before either side changed it.

    `git diff --base` compares with these too, but says nothing of a file that is not on the disk.
    """
    entries = []
    for line in (await git.read("ls-files", "--unmerged", "-z")).split("\0")[:-1]:
        fields, _, path = line.partition("\t")
        mode, object_id, stage = fields.split()
        if stage == ANCESTOR_STAGE:
            entries.append(Entry(path, mode, object_id))
    return entries


async def _replace_patches(
    comparison: Comparison, rows: Sequence[Row], each: int, *, recount: bool = True
) -> None:
    """Use this comparison's section, and its counts, for each row that it has one for."""
    paths = [row.change.path for row in rows]
    if not paths:
        return
    sections = await comparison.patch(paths[: count_fitting(paths)])
    for row in rows:
        header = patches.header("", row.change.path)
        if section := sections.found.get(header):
            row.patch, row.cut = section[: each + 1], header in sections.cut
            if recount:
                row.counts = patches.line_counts(section)
