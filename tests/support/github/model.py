"""The stand-in's repos and pull requests. Branches and commits are those of real bare repos.

Each object's `node()` is what a query sees of it. Put any other field in its `fields`.
"""

import subprocess
import tempfile
import time

from tests.support.github.schema import Failure
from tests.support.repos import commit, git

RUNNING = ("QUEUED", "IN_PROGRESS", "WAITING", "PENDING", "REQUESTED")
GOOD = ("SUCCESS", "NEUTRAL", "SKIPPED")


def timestamp(seconds_from_now=0):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds_from_now))


def user(login):
    return {"__typename": "User", "id": f"U_{login}", "login": login}


class Repo:
    def __init__(self, github, name, parent=None):
        self.github, self.name, self.parent = github, name, parent
        self.id = github.register("R", self.node)
        self.path = github.folder / f"{name}.git"
        self.pulls, self.fields = [], {}
        self.checks = {}  # Check runs and statuses, by commit.
        self.failure = None  # A Failure that every query of this repo meets.
        self.hides_check_runs = False  # As a private repo does from a fine-grained token.
        self.requires_approval = self.requires_up_to_date = self.requires_checks = False
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if parent:
            git(github.folder, "clone", "--quiet", "--bare", parent.path, self.path)
        else:
            git(github.folder, "init", "--quiet", "--bare", "--initial-branch=main", self.path)

    @property
    def url(self):
        """For git."""
        return f"git@{self.github.host}:{self.name}.git"

    @property
    def page(self):
        return f"https://{self.github.host}/{self.name}"

    def clone(self, path):
        git(self.github.folder, "clone", "--quiet", self.url, path)
        return path

    def fork(self, owner):
        name = f"{owner}/{self.name.partition('/')[2]}"
        self.github.repos[name.lower()] = fork = Repo(self.github, name, self)
        return fork

    def rename(self, name):
        """The old name still leads here, as on GitHub."""
        self.name, self.github.repos[name.lower()] = name, self

    def tip(self, branch):
        """The branch's commit. Empty if there is no such branch."""
        loose = self.path / "refs/heads" / branch
        if loose.is_file():  # Twenty pull requests are read hundreds of times in one test.
            return loose.read_text().strip()
        return git(self.path, "rev-parse", "-q", "--verify", f"refs/heads/{branch}", check=False)

    def commit(self, branch, files, message="Change"):
        """Someone else pushes a commit. A new branch begins at main."""
        with tempfile.TemporaryDirectory(dir=self.github.folder) as work:
            git(work, "init", "--quiet")
            if start := self.tip(branch) or self.tip("main"):
                git(work, "pull", "--quiet", self.path, start)
            commit(work, files, message)
            git(work, "push", "--quiet", self.path, f"HEAD:refs/heads/{branch}")
        return self.tip(branch)

    def delete_branch(self, branch):
        git(self.path, "update-ref", "-d", f"refs/heads/{branch}")

    def open_pull(self, branch, *, source=None, base="main", author=None, **fields):
        """`source` is the fork that has the branch."""
        pull = Pull(self, source or self, branch, base, author or self.github.login, fields)
        self.pulls.append(pull)
        return pull

    def check(self, oid, name, state, *, log=None, workflow="CI", rerun=False, **fields):
        """Set a check run to a status or a conclusion, and return it. `databaseId` is its job's.

        With `rerun` the earlier run of that name stays in the list, as it may on GitHub.
        """
        job, is_running = self.github.next_number(), state in RUNNING
        workflow_run = {"databaseId": job, "event": "pull_request", "workflow": {"name": workflow}}
        run = {
            "__typename": "CheckRun",
            "id": self.github.register("CR", lambda: run),
            "databaseId": job,
            "name": name,
            "status": state if is_running else "COMPLETED",
            "conclusion": None if is_running else state,
            "startedAt": timestamp(job - 86400),  # In the order in which they were made.
            "completedAt": None if is_running else timestamp(),
            "detailsUrl": f"{self.page}/actions/runs/{job}/job/{job}",
            "checkSuite": {
                "app": {"slug": "github-actions" if workflow else "other-ci"},
                "workflowRun": workflow_run if workflow else None,
            },
        } | fields
        if log is not None:
            self.github.logs[job] = log.encode() if isinstance(log, str) else log
        return self._add(oid, run, replaces=not rerun)

    def status(self, oid, context, state, **fields):
        """Set a commit status, as CI from outside GitHub does."""
        status = {"__typename": "StatusContext", "context": context, "state": state}
        status |= {"createdAt": timestamp(), "targetUrl": f"https://ci.example/{context}"}
        return self._add(oid, status | fields, replaces=True)

    def _add(self, oid, check, *, replaces):
        before = self.checks.get(oid, [])
        self.checks[oid] = [*(c for c in before if not replaces or _key(c) != _key(check)), check]
        return check

    def rollup_state(self, oid):
        states = {c.get("state") or c["conclusion"] or "PENDING" for c in self.checks.get(oid, ())}
        if states - {*GOOD, "PENDING", "EXPECTED"}:
            return "FAILURE"
        return "PENDING" if states - {*GOOD} else "SUCCESS" if states else None

    def commit_node(self, oid):
        def shown(check):
            is_hidden = self.hides_check_runs and check["__typename"] == "CheckRun"
            return Failure("FORBIDDEN", "Resource not accessible") if is_hidden else check

        def rollup():
            state = self.rollup_state(oid)
            return state and {"state": state, "contexts": [*map(shown, self.checks[oid])]}

        return {"__typename": "Commit", "oid": oid, "statusCheckRollup": rollup}

    def ref_node(self, qualifiedName):  # noqa: N803
        branch = qualifiedName.removeprefix("refs/heads/")
        if not (oid := self.tip(branch)):
            return None
        repos = dict.fromkeys(self.github.repos.values())
        pulls = [pull for repo in repos for pull in repo.pulls if pull.source is self]
        return {
            "name": branch,
            "target": self.commit_node(oid),
            "associatedPullRequests": lambda **by: _listed(pulls, **by | {"headRefName": branch}),
        }

    def _object(self, oid=None, expression=None):
        wanted = f"{oid or expression}^{{commit}}"
        found = git(self.path, "rev-parse", "-q", "--verify", wanted, check=False)
        return self.commit_node(found) if found else None

    def pull(self, number):
        if not 1 <= number <= len(self.pulls):
            message = f"Could not resolve to a PullRequest with the number of {number}."
            raise Failure("NOT_FOUND", message)
        return self.pulls[number - 1]

    def node(self):
        if self.failure:
            raise self.failure
        owner, _, name = self.name.partition("/")
        return {
            "__typename": "Repository",
            "id": self.id,
            "name": name,
            "nameWithOwner": self.name,
            "owner": user(owner),
            "url": self.page,
            "viewerPermission": "WRITE",
            "squashMergeAllowed": True,
            "viewerDefaultMergeMethod": "SQUASH",
            "isFork": bool(self.parent),
            "parent": self.parent and self.parent.node,
            "defaultBranchRef": lambda: self.ref_node("main"),
            "ref": self.ref_node,
            "object": self._object,
            "pullRequest": lambda number: self.pull(number).node(),
            "pullRequests": lambda **by: _listed(self.pulls, **by),
        } | self.fields


def _key(check):
    run = check.get("checkSuite", {}).get("workflowRun")
    return check.get("context"), check.get("name"), run and run["workflow"]["name"]


def _listed(pulls, **by):
    found = [
        pull.node()
        for pull in pulls
        if by.get("headRefName") in (None, pull.branch)
        and by.get("baseRefName") in (None, pull.base)
        and pull.state in (by.get("states") or [pull.state])
    ]
    return found[::-1] if (by.get("orderBy") or {}).get("direction") == "DESC" else found


class Pull:
    def __init__(self, repo, source, branch, base, author, fields):
        self.repo, self.source, self.branch, self.base = repo, source, branch, base
        self.author, self.fields, self.state = author, fields, "OPEN"
        self.id, self.number = repo.github.register("PR", self.node), len(repo.pulls) + 1
        self.url = f"{repo.page}/pull/{self.number}"
        self.reviews, self.threads = [], []
        self.is_lagging = False  # GitHub has not noticed the last push yet.
        self._head, self._merges, self._commits = "", {}, []
        assert self.head, f"{source.name} has no branch {branch}"

    @property
    def head(self):
        """The branch's tip, for as long as the pull request is open."""
        with self.repo.github.lock:  # A test and the server may both ask.
            follows = self.state == "OPEN" and not self.is_lagging
            if follows and (tip := self.source.tip(self.branch)) and tip != self._head:
                refspec = f"+{tip}:refs/pull/{self.number}/head"
                git(self.repo.path, "fetch", "--quiet", self.source.path, refspec)
                listed = git(self.repo.path, "rev-list", "--reverse", tip, f"^{self.base}").split()
                self._head, self._commits = tip, listed or [tip]
            return self._head

    def review(self, author, state, body="", *, oid=None, at=None):
        """`state` is APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING."""
        review = {
            "__typename": "PullRequestReview",
            "author": user(author),
            "state": state,
            "body": body,
            "commit": {"oid": oid or self.head},
            "submittedAt": None if state == "PENDING" else at or timestamp(),
            "url": f"{self.url}#pullrequestreview-{len(self.reviews)}",
        }
        review["id"] = self.repo.github.register("PRR", lambda: review)
        self.reviews.append(review)
        return review

    def thread(self, author, body, *, path="app.txt", line=1, **options):
        """Start a thread, and return it: set its "isResolved" or "isOutdated" at will."""
        thread = {"__typename": "PullRequestReviewThread", "path": path, "line": line}
        thread |= {"isResolved": False, "isOutdated": False, "comments": []}
        thread["id"] = self.repo.github.register("PRRT", lambda: thread)
        self.reply(thread, author, body, **options)
        self.threads.append(thread)
        return thread

    def reply(self, thread, author, body, *, is_draft=False, **options):
        """Each comment comes in a review of its own, as a single comment does on GitHub."""
        review = self.review(author, "PENDING" if is_draft else "COMMENTED", **options)
        comment = {
            "id": f"PRRC_{self.repo.github.next_number()}",
            "author": user(author),
            "body": body,
            "path": thread["path"],
            "state": "PENDING" if is_draft else "SUBMITTED",
            "createdAt": review["submittedAt"] or timestamp(),
            "url": f"{self.url}#discussion_r{len(self.reviews)}",
            "pullRequestReview": review,
            "replyTo": next(iter(thread["comments"]), None),
        }
        thread["comments"].append(comment)
        return comment

    def close(self):
        assert self.head
        self.state = "CLOSED"

    def merge(self, *, squash=True, delete_branch=False):
        path, head = self.repo.path, self.head
        tree, _ = self._trial_merge()
        assert tree, "it conflicts"
        parents = ["-p", self.base, *(() if squash else ("-p", head))]
        merged = git(path, "commit-tree", *parents, "-m", f"Merge (#{self.number})", tree)
        with self.repo.github.lock:
            git(path, "update-ref", f"refs/heads/{self.base}", merged)
            self.state = "MERGED"
            self.fields |= {"mergeCommit": {"oid": merged}, "mergedAt": timestamp()}
        if delete_branch:
            self.source.delete_branch(self.branch)

    def _trial_merge(self):
        """The merged tree, which is empty after a conflict, and whether the branch is behind."""
        pair = self.repo.tip(self.base), self.head
        if pair not in self._merges:
            command = ["git", "merge-tree", "--write-tree", *pair]
            done = subprocess.run(command, cwd=self.repo.path, capture_output=True, text=True)
            is_behind = git(self.repo.path, "merge-base", *pair) != pair[0]
            self._merges[pair] = "" if done.returncode else done.stdout.strip(), is_behind
        return self._merges[pair]

    def _opinions(self, **_):
        said = (r for r in self.reviews if r["state"] not in ("COMMENTED", "PENDING"))
        return list({review["author"]["login"]: review for review in said}.values())

    def _decision(self):
        states = {review["state"] for review in self._opinions()}
        undecided = "REVIEW_REQUIRED" if self.repo.requires_approval else None
        return next((s for s in ("CHANGES_REQUESTED", "APPROVED") if s in states), undecided)

    def _mergeable(self):
        if self.state != "OPEN":
            return "UNKNOWN"
        return "MERGEABLE" if self._trial_merge()[0] else "CONFLICTING"

    def merge_state(self):
        repo, checks = self.repo, self.repo.rollup_state(self.head)
        if (mergeable := self.fields.get("mergeable") or self._mergeable()) != "MERGEABLE":
            return "DIRTY" if mergeable == "CONFLICTING" else "UNKNOWN"
        if repo.requires_up_to_date and self._trial_merge()[1]:
            return "BEHIND"
        if repo.requires_approval and self._decision() != "APPROVED":
            return "BLOCKED"
        if repo.requires_checks and checks != "SUCCESS":
            return "BLOCKED"
        return "CLEAN" if checks in (None, "SUCCESS") else "UNSTABLE"

    def node(self):
        repo, head = self.repo, self.head
        if repo.failure:
            raise repo.failure
        return {
            "__typename": "PullRequest",
            "id": self.id,
            "number": self.number,
            "url": self.url,
            "title": self.branch,
            "state": self.state,
            "closed": self.state != "OPEN",
            "merged": self.state == "MERGED",
            "author": user(self.author),
            "repository": repo.node,
            "baseRepository": repo.node,
            "baseRefName": self.base,
            "baseRefOid": lambda: repo.tip(self.base),
            "baseRef": lambda: repo.ref_node(self.base),
            "headRefName": self.branch,
            "headRefOid": head,
            "headRef": lambda: self.source.ref_node(self.branch),
            "headRepository": self.source.node,
            "headRepositoryOwner": user(self.source.name.partition("/")[0]),
            "isCrossRepository": self.source is not repo,
            "mergeable": self._mergeable,
            "mergeStateStatus": self.merge_state,
            "reviewDecision": self._decision,
            "commits": [{"commit": repo.commit_node(oid)} for oid in self._commits],
            "statusCheckRollup": repo.commit_node(head)["statusCheckRollup"],
            "reviews": lambda states=None, **_: [
                review for review in self.reviews if not states or review["state"] in states
            ],
            "latestOpinionatedReviews": self._opinions,
            "latestReviews": self._opinions,
            "reviewThreads": self.threads,
        } | self.fields
