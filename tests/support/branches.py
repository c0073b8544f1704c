"""Agents' work trees of one repo on the stand-in for GitHub, and the rows that they should have.

The rows are worked out with plain git and the stand-in's own records, and no code of crook's.
"""

import subprocess
import uuid

from tests.support.github.model import timestamp
from tests.support.repos import commit, git

NAMES = ("one", "two", "three")
GAP = "\n" * 6  # Between the parts of the shared file, so that each merges by itself.
FILES = {"shared.txt": f"a{GAP}b{GAP}c\n"} | {f"{name}.txt": "start\n" for name in NAMES}
RANKS = {
    "ci_failed": 28,
    "pr_feedback": 27,
    "base_conflict": 26,
    "tree_overlap": 22,
    "git_dirty": 20,
    "git_review": 19,
    "create_pr": 18,
    "pr_update": 18,
    "pr_ready": 17,
    "pr_open": 14,
    "clean_up": 11,
}


def unique():
    return uuid.uuid4().hex


class Branch:
    """Each change does nothing where it makes no sense."""

    def __init__(self, shop, clone, name):
        self.shop, self.name, self.tree, self.pull = shop, name, clone.with_name(name), None
        git(clone, "worktree", "add", "--quiet", "--no-track", "-b", name, self.tree, "origin/main")

    def git(self, *arguments):
        return git(self.tree, "--no-optional-locks", *arguments)

    @property
    def is_open(self):
        return bool(self.pull) and self.pull.state == "OPEN"

    @property
    def is_merged(self):
        return bool(self.pull) and self.pull.state == "MERGED"

    @property
    def is_dirty(self):
        return bool(self.git("status", "--porcelain"))

    @property
    def is_ahead(self):
        return self.git("rev-list", "--count", "origin/main..HEAD") != "0"

    @property
    def is_pushed(self):
        return self.shop.tip(self.name) == self.git("rev-parse", "HEAD")

    def edit_shared(self, part):
        if not self.is_merged:
            parts = (self.tree / "shared.txt").read_text().split()
            parts[part] = unique()
            (self.tree / "shared.txt").write_text(GAP.join(parts) + "\n")

    def edit_own(self):
        (self.tree / ("notes.txt" if self.is_merged else f"{self.name}.txt")).write_text(unique())

    def undo(self):
        self.git("reset", "--hard")
        self.git("clean", "--force")

    def commit(self):
        if not self.is_merged:
            commit(self.tree, {f"{self.name}.log": unique()})

    def push(self):
        if not self.is_merged:
            self.commit()
            self.git("push", "--set-upstream", "origin", self.name)
            self.pull = self.pull or self.shop.open_pull(self.name)

    def check(self, state):
        if self.is_open:
            self.shop.check(self.pull.head, "test", state)

    def review(self):
        """It is dated back, as a push within the same second would leave their order open."""
        if self.is_open:
            self.pull.thread("reviewer", "Why?", at=timestamp(-60))

    def resolve(self):
        for thread in self.pull.threads if self.pull else ():
            thread["isResolved"] = True

    def move_base(self):
        if not self.is_merged:
            self.shop.commit("main", {f"{self.name}.txt": unique()})

    def fetch(self):
        self.git("fetch")

    def update(self):
        if not self.is_merged:
            self.commit()
            self.fetch()
            self.git("merge", "--no-edit", "--strategy-option=ours", "origin/main")

    def merge(self):
        if self.is_open and self.is_pushed and self.pull.merge_state() != "DIRTY":
            self.undo()
            self.pull.merge()
            self.fetch()

    def changed_parts(self):
        if self.is_merged:
            return set()
        before = self.git("show", f"{self.git('merge-base', 'HEAD', 'origin/main')}:shared.txt")
        pairs = zip(before.split(), (self.tree / "shared.txt").read_text().split(), strict=True)
        return {at for at, (old, new) in enumerate(pairs) if old != new}

    def _conflicts_with_base(self):
        trial = ["git", "merge-tree", "--write-tree", "origin/main", "HEAD"]
        if subprocess.run(trial, cwd=self.tree, capture_output=True).returncode:
            return True
        return self.is_open and self.is_pushed and self.pull.merge_state() == "DIRTY"

    def _next_step(self, is_dirty):
        if self.is_merged:
            return "create_pr" if is_dirty else "clean_up"
        pull, is_pushed = self.pull, self.is_pushed
        checks = pull and self.shop.rollup_state(pull.head)
        threads = (one for one in (pull.threads if pull else ()) if not one["isResolved"])
        reviewed = {one["comments"][0]["pullRequestReview"]["commit"]["oid"] for one in threads}
        steps = {
            "ci_failed": checks == "FAILURE" and is_pushed,
            "pr_feedback": pull and pull.head in reviewed,
            "base_conflict": self._conflicts_with_base(),
            "create_pr": not pull and (is_dirty or self.is_ahead),
            "pr_update": pull and (is_dirty or not is_pushed),
            "pr_ready": pull and pull.merge_state() == "CLEAN",
            "pr_open": pull,
        }
        return next((kind for kind, holds in steps.items() if holds), None)

    def expected_kinds(self, branches):
        is_dirty, parts = self.is_dirty, self.changed_parts()
        clashes = any(parts & other.changed_parts() for other in branches if other is not self)
        kinds = [
            self._next_step(is_dirty),
            clashes and "tree_overlap",
            is_dirty and "git_dirty",
            not is_dirty and not self.is_pushed and self.is_ahead and "git_review",
        ]
        return sorted(filter(None, kinds), key=lambda kind: -RANKS[kind])[:3]
