"""Finds lines to show for conflicts that have no markers, such as those over a deleted file."""

from collections.abc import Sequence

from crook.actors.services.diffs import patches
from crook.actors.services.diffs.comparison import Comparison, count_fitting, empty_tree
from crook.actors.services.diffs.rows import Row

DELETED_BY_THEM = "UD"
DELETED_BY_US = "DU"


async def explain_conflicts(view: Comparison, rows: Sequence[Row], each: int) -> None:
    """Give a better patch to each conflict whose own is empty or hides what is at stake.

    Where one side deleted the file, that is what the other side changed in it. Failing that, as
    after a rename, it is the whole file: removed if they deleted it, and otherwise added.
    """
    git, conflicts = view.git, [row for row in rows if row.conflict]
    crowded_out = [row for row in conflicts if row.cut and not row.patch]
    await _replace_patches(view, crowded_out, each)
    deleted = (DELETED_BY_THEM, DELETED_BY_US)
    unclear = [row for row in conflicts if row.change.code in deleted or not (row.patch or row.cut)]
    if not unclear:
        return
    await _replace_patches(Comparison(git, ("--base", "--diff-filter=u")), unclear, each)
    if empty := [row for row in unclear if not row.patch]:
        nothing = await empty_tree(git)
        removed = [row for row in empty if row.change.code == DELETED_BY_THEM]
        await _replace_patches(Comparison(git, ("HEAD", nothing)), removed, each)
        added = [row for row in empty if not row.patch]
        await _replace_patches(Comparison(git, (nothing,)), added, each)
    for row in unclear:
        row.stamp = patches.hunks_of(row.patch)


async def _replace_patches(comparison: Comparison, rows: Sequence[Row], each: int) -> None:
    """Use this comparison's section for each row that it has one for."""
    paths = [row.change.path for row in rows]
    if not paths:
        return
    sections = await comparison.patch(paths[: count_fitting(paths)])
    for row in rows:
        header = patches.header("", row.change.path)
        if section := sections.found.get(header):
            row.patch, row.cut = section[: each + 1], header in sections.cut
