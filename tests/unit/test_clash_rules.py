"""The rules of base_conflict, tree_overlap and git_review."""

import re
import shlex

import attrs
import pytest

from crook.actors.projectors.suggestions import inputs
from crook.actors.projectors.suggestions.observation import Observation
from crook.actors.projectors.suggestions.sources import clashes, review
from crook.bus.facts.clashes import BaseMerge, Clash, Overlaps
from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import NoPull, Pull, UnknownPull
from tests.support.actors import make_agent, make_pane
from tests.support.repos import commit, git

REPO = Repo(
    root="/r",
    branch="fix",
    head="h",
    remote="fork",
    refspec="fix",
    default_branch="main",
    ahead=2,
    behind=1,
    changed=0,
)
CLEAN = BaseMerge(branch="fix", base="main", remote="origin", ref="refs/remotes/origin/main")
CONFLICT = attrs.evolve(CLEAN, files=("src/a.py", "b.py", "c.py"))
FILES = "conflicts in a.py, b.py and 1 more"


def pull(local="same", **changes):
    fields = {"state": "open", "base": "main", "head": "h" if local == "same" else "other"}
    fields |= {"local_head": "h", **changes}
    return Pull(host="github.com", repo="o/r", number=7, url="", local=local, **fields)


def judge(source, *, pull=None, merge=CLEAN, overlaps=None, status="idle", **repo):
    """The chip, or the sentence that says why there is none."""
    pane = make_pane(status=status)
    values = {
        inputs.AGENT: make_agent(pane) if status else None,
        inputs.REPO: attrs.evolve(REPO, **repo),
        inputs.PULL: pull,
        clashes.BASE_MERGE: merge,
        clashes.OVERLAPS: overlaps,
    }
    verdict = source.rule(Observation(pane, None, values).limited_to(source.inputs))
    return verdict if isinstance(verdict, str) else verdict[0]


@pytest.mark.parametrize(
    ("facts", "detail"),
    [
        ({"merge": CONFLICT}, FILES),
        ({"merge": CONFLICT, "pull": UnknownPull("gh is not installed.")}, FILES),
        ({"merge": CONFLICT, "pull": pull("ahead", merge="ready")}, FILES),
        ({"merge": CONFLICT, "pull": pull("ahead", state="merged")}, FILES),
        ({"merge": CONFLICT, "pull": pull(state="closed", base="old")}, FILES),
        ({"pull": pull(merge="conflicts")}, "PR #7 has conflicts"),
        ({"pull": pull("behind", merge="conflicts")}, "PR #7 has conflicts"),
        ({"pull": pull(merge="behind")}, "PR #7 must be up to date"),
    ],
)
def test_an_update_is_offered(facts, detail):
    chip = judge(clashes.base_conflict, **facts)
    assert (chip.label, chip.detail, chip.action) == ("Update from main", detail, "prompt_agent")


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({}, "fix does not conflict with main as last fetched."),
        ({"pull": pull("ahead", merge="conflicts")}, "does not conflict"),
        ({"pull": pull("diverged", merge="behind")}, "does not conflict"),
        ({"pull": pull(merge="conflicts", state="closed")}, "does not conflict"),
        ({"merge": CONFLICT, "pull": pull("behind", merge="ready")}, "has newer commits"),
        ({"merge": CONFLICT, "pull": pull(state="merged")}, "already merged"),
        ({"merge": CONFLICT, "already_merged": True}, "already merged"),
        ({"merge": CONFLICT, "pull": pull(base="develop")}, "still being worked out"),
        ({"merge": None}, "still being worked out"),
        ({"merge": CONFLICT, "is_trunk": True}, "a default branch"),
        ({"merge": CONFLICT, "branch": ""}, "not on a branch"),
        ({"merge": CONFLICT, "operation": "merge"}, "resolve this first"),
        ({"merge": CONFLICT, "status": "blocked"}, "waiting for an answer"),
        ({"merge": CONFLICT, "status": None}, "no agent"),
        ({"merge": attrs.evolve(CLEAN, unknown="git failed.")}, "cannot tell"),
    ],
)
def test_each_reason_for_no_update_has_its_sentence(facts, reason):
    assert reason in judge(clashes.base_conflict, **facts)


def commands_in(chip):
    return [shlex.split(command) for command in re.findall("`(.*?)`", chip.params["prompt"])]


def test_the_prompt_pushes_only_for_a_pull_request_and_fetches_only_from_a_remote():
    update = [
        ["git", "fetch", "origin", "+refs/heads/main:refs/remotes/origin/main"],
        ["git", "merge", "--ff", "--no-edit", "refs/remotes/origin/main"],
    ]
    assert commands_in(judge(clashes.base_conflict, merge=CONFLICT)) == update
    chip = judge(clashes.base_conflict, merge=CONFLICT, pull=pull(), changed=1)
    assert commands_in(chip) == [*update, ["git", "push", "-u", "fork", "fix"]]
    assert "First commit all pending work." in chip.params["prompt"]
    assert "src/a.py, b.py, c.py" in chip.params["note"]
    local = attrs.evolve(CONFLICT, remote="", ref="refs/heads/main")
    assert commands_in(judge(clashes.base_conflict, merge=local)) == [
        ["git", "merge", "--ff", "--no-edit", "refs/heads/main"]
    ]


def test_the_prompts_commands_merge_the_newest_base_whatever_the_clone(repo, home):
    """This one fetches a single branch, refuses merges, and has tags named like the base."""
    git(repo, "tag", "main")
    git(repo, "tag", "origin/main")
    git(repo, "branch", "fix", "HEAD")
    options = ("--single-branch", "--branch=fix", "--config=merge.ff=only")
    git(home, "clone", "--quiet", *options, repo, clone := home / "clone")
    git(clone, "fetch", "--quiet", "origin", f"refs/heads/main:{CLEAN.ref}")
    commit(clone, {"ours.txt": ""})
    for merge in (CONFLICT, attrs.evolve(CONFLICT, remote=str(repo), ref="")):
        commit(repo, {"app.txt": merge.remote})
        for _, *arguments in commands_in(judge(clashes.base_conflict, merge=merge)):
            git(clone, *arguments)
        assert (clone / "app.txt").read_text() == merge.remote


def test_names_in_the_prompt_stay_text():
    base = "-x;$(id)'"
    merge = BaseMerge(branch="fix", base=base, remote="-o", files=("a\nb\x1b[201~",))
    chip = judge(clashes.base_conflict, merge=merge)
    assert chip.params["prompt"].isprintable()
    assert commands_in(chip)[0] == ["git", "fetch", "--", "-o", f"+refs/heads/{base}"]


def test_a_clash_names_each_tree_and_its_files():
    vat = Clash(root="/trees/vat", branch="fix/vat", files=("src/tax.py",))
    loose = Clash(root="/trees/loose", branch="", files=tuple(f"{n}\n\n.py" for n in range(99)))
    chip = judge(clashes.tree_overlap, overlaps=Overlaps(others=2, clashes=(vat,), unknown="?"))
    assert (chip.label, chip.detail, chip.action) == ("Clashes with fix/vat", "tax.py", "show_note")
    chip = judge(clashes.tree_overlap, overlaps=Overlaps(clashes=(loose, vat)), status="blocked")
    assert chip.label == "Clashes with loose +1"
    first, second, _ = chip.params["note"].split("\n\n")
    assert first.endswith("and 79 more. Its work tree is /trees/loose.")
    assert second == "Conflicts with fix/vat in src/tax.py. Its work tree is /trees/vat."


@pytest.mark.parametrize(
    ("found", "more"),
    [
        (None, ""),
        (NoPull(), ""),
        (UnknownPull("offline."), ""),
        (pull(state="closed"), ""),
        (pull("ahead"), " · newer than #7"),
        (pull("diverged", state="merged"), " · newer than #7"),
    ],
)
def test_commits_that_no_pull_request_holds_are_offered_for_review(found, more):
    chip = judge(review.git_review, pull=found)
    assert (chip.label, chip.action) == ("Review branch", "open_branch_diff")
    assert chip.detail == f"2 commits ahead of main{more}"


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({"pull": pull()}, "PR #7 has all of its commits."),
        ({"pull": pull("behind", state="merged")}, "PR #7 has all of its commits."),
        ({"changed": 1}, "uncommitted changes"),
        ({"changed": None}, "not been read yet"),
        ({"ahead": 0}, "no commits that main lacks"),
        ({"already_merged": True}, "already in main"),
        ({"is_trunk": True}, "a default branch"),
        ({"default_branch": ""}, "no base"),
        ({"branch": ""}, "not on a branch"),
        ({"status": None}, "no agent"),
    ],
)
def test_each_reason_for_no_review_has_its_sentence(facts, reason):
    assert reason in judge(review.git_review, **facts)
