"""The step that copies what .worktreeinclude names into the new work tree."""

import threading
from collections.abc import Mapping, Sequence

from crook.actors.adapters.git.reader import GitReader, printable
from crook.actors.services.tasks import copying, includes
from crook.actors.services.tasks.task import StepFailed, StepResult
from crook.actors.support.text import counted
from crook.actors.support.threads import in_thread

DEADLINE = 600.0
MAX_NAMED = 3


async def copy_included(git: GitReader, sources: Sequence[str], target: str) -> StepResult | None:
    """Copy from the first of `sources` that has the list. Returns None if there is no list.

    Failing that, the new tree's own list counts: the main tree may be on a branch from before it.
    Raises StepFailed, GitError or OSError.
    """
    sources = [source for source in sources if source != target]
    listed = await in_thread(lambda: includes.first_with_list([*sources, target]), key=target)
    if not listed or not sources:
        return None
    source = sources[0] if listed == target else listed
    paths, stop = await includes.named_files(git, source, listed), threading.Event()
    if not paths:
        return StepResult(step="files", text=f"{includes.LIST} names no ignored file.")
    try:
        copied = await in_thread(
            lambda: copying.copy_files(source, target, paths, stop), key=target, within=DEADLINE
        )
    finally:
        stop.set()
    # The new branch may have other rules, and the agent would then commit the user's secrets.
    exposed = await includes.not_ignored(git, target)
    reason = "not ignored on the new branch"
    await in_thread(lambda: copying.take_back(target, copied, exposed, reason), key=target)

    had = len(paths) - len(copied.made) - len(copied.skipped) - len(copied.failed)
    sentences = [
        f"Copied {_some(copied.made)}." if copied.made else "Copied nothing.",
        f"The tree had {counted(had, 'file')} already." if had else "",
        f"Left out {_with_reasons(copied.skipped)}." if copied.skipped else "",
        f"Could not copy {_with_reasons(copied.failed)}." if copied.failed else "",
    ]
    text = " ".join(filter(None, sentences))
    if copied.failed:
        raise StepFailed(text)
    return StepResult(step="files", text=text, is_partial=bool(copied.skipped))


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return printable(", ".join(names[:MAX_NAMED])) + more


def _with_reasons(paths: Mapping[str, str]) -> str:
    return _some([f"{path} ({reason})" for path, reason in paths.items()])
