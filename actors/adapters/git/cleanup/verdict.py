"""Whether a linked work tree had work, and all of that is merged.

The commits alone cannot tell: a new branch and one that was merged by a fast-forward are both
ancestors of their base. The reflogs say which commits were made on the branch.
"""

import os
from collections.abc import Sequence

import attrs

from crook.actors.adapters.git.ancestry import is_ancestor, is_on_line_of
from crook.actors.adapters.git.merged import adds_nothing
from crook.actors.adapters.git.reflogs import CREATED, commits_made, read_reflog
from crook.actors.adapters.git.refs import HEADS, REMOTES, read_refs
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import Git
from crook.actors.support.threads import in_thread
from crook.bus.facts.cleanups import CleanupFact, Merged, Unfinished, why_never_finished
from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import Pull

MAX_MADE = 100


@attrs.frozen(kw_only=True)
class Standing:
    """All that a verdict depends on, but for the commit of `local_ref`."""

    branch: str
    head: str
    default_branch: str
    base_ref: str
    base: str  # Its commit.
    is_ahead: bool  # By commits that the repo's own reading has not found squashed.
    is_behind: bool
    local_ref: str  # The local branch of the base's name, unless that is the base.
    pushed_ref: str  # The remote's copy of the branch, if the repo has one.
    pull: Pull | None  # Only one that is merged.
    excluded: str  # Why there is nothing to ask.

    @classmethod
    def of(cls, repo: Repo, pull: object) -> "Standing":
        """`pull` is whatever is known of the branch's pull request."""
        is_remote = repo.default_ref.startswith(REMOTES)
        return cls(
            branch=repo.branch,
            head=repo.head,
            default_branch=repo.default_branch,
            base_ref=repo.default_ref,
            base=repo.default_commit,
            is_ahead=bool(repo.ahead) and not repo.already_merged,
            is_behind=bool(repo.behind),
            local_ref=HEADS + repo.default_branch if is_remote else "",
            pushed_ref=f"{REMOTES}{repo.remote}/{repo.remote_branch}" if repo.is_pushed else "",
            pull=pull if isinstance(pull, Pull) and pull.state == "merged" else None,
            excluded=why_never_finished(repo),
        )


async def quick_verdict(git: Git, standing: Standing, local: str) -> Unfinished | None:
    """The verdict for work in progress, by at most one process. `local` is from `local_base`."""
    if (
        standing.excluded
        or standing.pull
        or not standing.is_ahead
        or local not in ("", standing.base)
    ):
        return None
    if not standing.is_behind:  # A branch that has merged its own squash is ahead by nothing.
        trees = await git.read(
            "rev-parse", f"{standing.head}^{{tree}}", f"{standing.base}^{{tree}}"
        )
        if len(set(trees.split())) == 1:
            return None
    return _unmerged(standing)


def _unmerged(standing: Standing) -> Unfinished:
    return Unfinished(f"{standing.branch} has commits that {standing.default_branch} lacks.")


async def local_base(git: Git, standing: Standing) -> str:
    """The commit of the base's local branch, where work may be merged and not yet pushed."""
    found = (await read_refs(git, [standing.local_ref])).get(standing.local_ref)
    return found.commit if found else ""


async def judge(repo: OpenRepo, standing: Standing) -> CleanupFact:
    """The verdict, with no look at the tree's files. Raises GitError or DiskTimeout."""
    if standing.excluded:
        return Unfinished(standing.excluded)
    git, branch, head, pull = repo.git, standing.branch, standing.head, standing.pull
    if pull and pull.head == head:
        return Merged(branch=branch, head=head, into=pull.base, pull=pull.number)
    bases = {await local_base(git, standing): standing.local_ref, standing.base: standing.base_ref}
    holders = [(ref, tip) for tip, ref in bases.items() if tip and await _holds(git, tip, head)]
    if pull and await _pull_holds(git, pull, head):
        is_ahead = not any([await is_ancestor(git, head, tip) for _, tip in holders])
        if is_ahead or await _had_work(repo, standing, *holders[-1]):
            return Merged(branch=branch, head=head, into=pull.base, pull=pull.number)
    if not standing.base:
        return Unfinished(f"no default branch is known, so {branch} cannot be compared with it.")
    if not holders:
        return _unmerged(standing)
    if not await _had_work(repo, standing, *holders[-1]):
        return Unfinished(f"{branch} has had no work in this tree that crook can see.")
    return Merged(branch=branch, head=head, into=standing.default_branch)


async def _holds(git: Git, base: str, commit: str) -> bool:
    """Whether `base` has the commit itself, or its changes."""
    return await is_ancestor(git, commit, base) or await adds_nothing(git, base, commit)


async def _pull_holds(git: Git, pull: Pull, head: str) -> bool:
    """Whether a pull request that went on from another commit has ours too."""
    is_listed = pull.has_local_head and pull.local_head == head
    return is_listed or bool(await is_ancestor(git, head, pull.head))


async def _had_work(repo: OpenRepo, standing: Standing, base_ref: str, base: str) -> bool:
    """Whether a head that the base holds is the branch's own work, and not just where it began."""
    git, head = repo.git, standing.head
    tree_log = await read_reflog(git, "HEAD")
    committed_here = [entry.commit for entry in tree_log if entry.action.startswith("commit")]
    if not committed_here and await _was_merged_before_tree(repo, base_ref, head):
        return False
    log = await read_reflog(git, HEADS + standing.branch)
    made = commits_made(log)[:MAX_MADE]
    if head in committed_here or await _reaches_any(git, head, made):
        return True
    # After a squash merge, the branch may have been reset or rebased onto the base.
    if made and await _holds(git, base, made[0]):
        return True
    starts = [entry.action for entry in log if entry.action.startswith(CREATED)]
    is_all_logged = starts and not starts[0].endswith(f"/{standing.branch}")
    if made or (is_all_logged and not standing.pushed_ref):
        return False
    # The work may have been done in another clone, or not logged. A new branch would begin on
    # the base's own line of commits.
    return not await is_on_line_of(git, head, base)


async def _was_merged_before_tree(repo: OpenRepo, base_ref: str, head: str) -> bool:
    """Whether the tree was made on a branch that was finished by then."""
    marker = os.path.join(repo.location.git_dir, "commondir")  # git writes it only once.
    try:
        made_at = int(await in_thread(lambda: os.path.getmtime(marker), key=repo.location.root))
    except (FileNotFoundError, PermissionError):
        return False
    before = (entry for entry in await read_reflog(repo.git, base_ref) if entry.since < made_at)
    then = next(before, None)
    return then is not None and await _holds(repo.git, then.commit, head)


async def _reaches_any(git: Git, head: str, commits: Sequence[str]) -> bool:
    """Whether any of these commits is in the history of `head`."""
    if not commits or head in commits:
        return bool(commits)
    beyond = await git.read("rev-list", *commits, f"^{head}", "--")
    return not set(commits) <= set(beyond.split())
