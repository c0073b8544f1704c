"""Owned by ForgeObserver: the pull request of each branch that is followed."""

from typing import Literal, NamedTuple

import attrs

from crook.bus.facts.git import Repo


class PullKey(NamedTuple):
    root: str  # The work tree's top directory.
    branch: str


@attrs.frozen(kw_only=True)
class Pull:
    """A branch's pull request, as the forge last described it."""

    host: str
    repo: str  # OWNER/NAME of the repo that it asks to merge into.
    number: int
    id: str = ""  # The forge's own.
    url: str
    state: Literal["open", "merged", "closed"]
    is_draft: bool = False
    base: str  # The branch's name.
    head: str  # The commit that all below is about.
    # How the local branch stood against `head` when it was at `local_head`.
    # "behind" includes a `head` that this repo has never fetched, unless there is work to push.
    local: Literal["same", "ahead", "behind", "diverged"] = "same"
    local_head: str = ""
    has_local_head: bool = False  # It is merged or closed, and lists that among its commits.
    checks: Literal["none", "pending", "passed", "failed"] = "none"
    failed_checks: tuple[str, ...] = ()  # Their names.
    # Feedback since the last push: who asks for changes, and the threads that are unresolved.
    changes_requested_by: tuple[str, ...] = ()
    open_threads: int = 0
    feedback_at: str = ""  # The forge's time of the newest of it. Empty if there is none.
    open_thread_ids: tuple[str, ...] = ()  # The forge's, to read those same threads by.
    review_ids: tuple[str, ...] = ()  # Likewise, for the reviews that ask for changes.
    awaits_approval: bool = False
    # "behind" is only for a base that demands an up-to-date branch. "queued" will merge by itself.
    merge: Literal["ready", "conflicts", "behind", "blocked", "queued", "unknown"] = "unknown"
    merge_method: str = ""  # "merge", "squash" or "rebase": what the forge's button would do.

    @property
    def lacks_commits(self) -> bool:
        """Whether the local branch has commits that wait to be pushed."""
        return self.local in ("ahead", "diverged")

    @property
    def needs_fixing(self) -> bool:
        return self.state == "open" and self.checks == "failed" and not self.lacks_commits

    @property
    def has_feedback(self) -> bool:
        return self.state == "open" and bool(self.changes_requested_by or self.open_threads)

    @property
    def is_ready(self) -> bool:
        """Whether the forge would merge it, and nothing speaks against that."""
        is_held = self.is_draft or self.lacks_commits or self.has_feedback
        is_green = self.checks in ("passed", "none") and self.merge == "ready"
        return self.state == "open" and is_green and not is_held


@attrs.frozen
class NoPull:
    """The forge has no pull request for this branch."""


@attrs.frozen
class UnknownPull:
    """The forge cannot be asked, or does not answer."""

    reason: str  # One sentence for `explain`, such as "gh is not installed."


PullFact = Pull | NoPull | UnknownPull


def pull_key(repo: Repo, *, has_agent: bool) -> PullKey | None:
    """The key of a pane's branch, if that is followed.

    A linked work tree is followed after its agent has gone, because its merge is what ends it.
    """
    may_be_github = repo.forge == "github" or repo.remote_copy is not None
    is_followed = may_be_github and (has_agent or repo.is_linked)
    return (
        PullKey(repo.root, repo.branch)
        if is_followed and repo.branch and not repo.is_trunk
        else None
    )
