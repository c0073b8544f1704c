"""Each kind of conflict, and each thing that only looks like one, on real repos and real git."""

import os
import shutil

import pytest

from tests.support import needs
from tests.support.clashes import ClashWorld, add_tree, commit_all, listing, real_conflicts, text
from tests.support.repos import add_submodule, commit, git, make_repo

ODD = 'a "b" [c]*\\\n-ü'


def write(name, content):
    def change(tree):
        (tree / name).parent.mkdir(exist_ok=True)
        (tree / name).write_bytes(content.encode())

    return change


def edit(name, **lines):
    return write(name, text(name, **lines))


def edit_crlf(name, **lines):
    return write(name, text(name, **lines).replace("\n", "\r\n"))


def delete(name):
    return lambda tree: (tree / name).unlink()


def move(name, to):
    return lambda tree: (tree / name).rename(tree / to)


def link(name, target):
    return lambda tree: (tree / name).symlink_to(target)


def make_executable(name):
    return lambda tree: (tree / name).chmod(0o755)


# Each has files of its own, so that one repo holds them all: (ours, theirs, what conflicts).
KINDS = [
    (edit("same-line", line3="a"), edit("same-line", line3="b"), {"same-line"}),
    (edit("apart", line3="a"), edit("apart", line20="b"), set()),
    (edit("identical", line3="a"), edit("identical", line3="a"), set()),
    (edit("added"), edit("added", line3="b"), {"added"}),
    (edit("added-alike"), edit("added-alike"), set()),
    (edit("deleted", line3="a"), delete("deleted"), {"deleted"}),
    (delete("both-deleted"), delete("both-deleted"), set()),
    (move("twice", "left"), move("twice", "right"), {"twice", "left", "right"}),
    (move("renamed", "new-name"), edit("renamed", line3="b"), set()),
    (edit("in-the-way"), edit("in-the-way/file"), {"in-the-way"}),
    (move("folder", "moved"), edit("folder/new"), {"moved/new"}),
    (move("kept/one", "one"), edit("kept/new"), set()),
    (write("binary", "\0a"), write("binary", "\0b"), {"binary"}),
    (link("link", "a"), link("link", "b"), {"link"}),
    (link("type", "a"), edit("type"), {"type"}),
    (make_executable("mode"), edit("mode", line3="b"), set()),
    (edit_crlf("auto.crlf", line3="a"), edit("auto.crlf", line20="b"), set()),
    (edit_crlf("stored.crlf", line3="a"), edit_crlf("stored.crlf", line20="b"), set()),
    (edit_crlf("line-ends"), edit("line-ends", line3="b"), {"line-ends"}),
    (edit(f"{ODD}.union", line3="a"), edit(f"{ODD}.union", line3="b"), set()),
    (edit("a.lock", line3="a"), edit("a.lock", line20="b"), {"a.lock"}),
    (edit("a.ours", line3="a"), edit("a.ours", line3="b"), set()),
    (edit(ODD, line3="a"), edit(ODD, line3="b"), {ODD}),
]
START = [
    *("same-line", "apart", "identical", "deleted", "both-deleted", "twice", "renamed", "binary"),
    *("folder/old", "kept/one", "kept/two", "mode", "auto.crlf", "line-ends", "a.lock", "a.ours"),
    *(ODD, f"{ODD}.union"),
]
ATTRIBUTES = "*.crlf text=auto\n*.union merge=union\n*.lock -merge\n*.ours merge=ours\n"


@pytest.fixture
async def world(rig):
    return ClashWorld(rig)


@pytest.fixture
def repo(home):
    repo = make_repo(home / "shop")
    commit(repo, {name: text(name) for name in ("a.txt", "b.txt")})
    return repo


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
async def test_each_kind_is_judged_as_git_merge_does_and_nothing_is_written(
    world, home, monkeypatch, hash_name
):
    monkeypatch.setenv("GIT_DEFAULT_HASH", hash_name)
    git(home, "config", "--global", "merge.ours.driver", "true")
    repo = make_repo(home / "shop")
    edit_crlf("stored.crlf")(repo)
    commit(repo, {name: text(name) for name in START})
    commit(repo, {".gitattributes": ATTRIBUTES})
    git(repo, "gc", "--quiet")
    ours, theirs = add_tree(repo, "ours"), add_tree(repo, "theirs")
    for our_change, their_change, _ in KINDS:
        our_change(ours)
        their_change(theirs)
    expected = {name for _, _, names in KINDS for name in names}

    before = listing(repo, ours, theirs)
    await world.start_agents(ours, theirs)
    assert world.clashes(ours) == {"theirs": expected}
    assert world.clashes(theirs) == {"ours": expected}
    assert listing(repo, ours, theirs) == before

    commit_all(ours)
    commit_all(theirs)
    assert real_conflicts(repo, "ours", "theirs") == (True, expected)
    git(repo, "merge", "--quiet", "theirs")
    before = listing(repo, ours, theirs)
    await world.settle()
    assert (world.base_conflicts(ours), world.clashes(ours)) == (expected, {})
    assert listing(repo, ours, theirs) == before


async def test_the_settings_that_steer_a_merge_apply_as_soon_as_they_change(world, repo):
    commit(repo, {"old/c.txt": text("c.txt")})
    ours, theirs = add_tree(repo, "ours"), add_tree(repo, "theirs")
    edit_crlf("a.txt", line3="a")(ours)
    edit("a.txt", line20="b")(theirs)
    move("old", "new")(ours)
    edit("old/d.txt")(theirs)
    await world.start_agents(ours, theirs)
    assert world.clashes(ours) == {"theirs": {"a.txt", "new/d.txt"}}
    git(repo, "config", "core.autocrlf", "input")
    git(repo, "config", "core.safecrlf", "true")
    git(repo, "config", "merge.directoryRenames", "true")
    await world.settle()
    assert world.clashes(ours) == {}
    (repo / ".git/info/attributes").write_text("a.txt -merge\n")
    await world.settle()
    assert world.clashes(ours) == {"theirs": {"a.txt"}}


async def test_no_program_of_the_repos_is_run_and_what_needs_one_is_unknown(world, repo, home):
    commit(repo, {".gitattributes": "a.txt merge=own\nb.txt filter=own\n"})
    ours, theirs = add_tree(repo, "ours"), add_tree(repo, "theirs")
    commit(ours, {"a.txt": text("a.txt", line3="a")})
    commit(repo, {"a.txt": text("a.txt", line3="b")})
    for tree in (ours, theirs):
        edit("b.txt", line3=tree.name)(tree)
    program = repo / ".git/hooks/post-index-change"
    program.write_text(f"#!/bin/sh\ntouch {home}/ran\n")
    program.chmod(0o755)
    for key in ("merge.own.driver", "filter.own.clean", "core.fsmonitor", "diff.external"):
        git(repo, "config", key, program)

    await world.start_agents(ours, theirs)
    reason = "whose merge driver or filter crook does not run."
    assert world.verdict(ours, "base_conflict").endswith(f"both changed a.txt, {reason}")
    assert world.verdict(ours, "tree_overlap").endswith(f"both changed b.txt, {reason}")
    assert not (home / "ran").exists()


async def test_lfs_files_are_compared_by_their_pointers_and_not_stored(world, repo):
    needs.program("git-lfs")
    git(repo, "lfs", "install", "--skip-repo")
    git(repo, "lfs", "track", "*.big")
    commit(repo, {name: text(name) for name in ("same.big", "other.big")})
    ours, theirs = add_tree(repo, "ours"), add_tree(repo, "theirs")
    commit(ours, {name: text(name, line3="a") for name in ("same.big", "other.big")})
    edit("same.big", line3="a")(theirs)
    edit("other.big", line20="b")(theirs)
    before = listing(repo, ours, theirs)
    await world.start_agents(ours, theirs)
    assert world.clashes(ours) == {"theirs": {"other.big"}}
    assert listing(repo, ours, theirs) == before


async def test_a_submodule_conflicts_unless_one_commit_follows_from_the_other(world, repo, home):
    library = make_repo(home / "library")
    for branch, start in (("one", "main"), ("two", "one"), ("aside", "main")):
        git(library, "switch", "--quiet", "--create", branch, start)
        commit(library, {"app.txt": branch})
    git(library, "switch", "--quiet", "main")
    add_submodule(repo, "lib", library)
    ours, theirs = add_tree(repo, "ours"), add_tree(repo, "theirs")
    for tree, branch in ((ours, "one"), (theirs, "two")):
        git(tree, "-c", "protocol.file.allow=always", "submodule", "update", "--init", "--quiet")
        git(tree / "lib", "switch", "--quiet", branch)
    before = listing(repo, ours, theirs)
    await world.start_agents(ours, theirs)
    assert world.clashes(ours) == {}
    assert listing(repo, ours, theirs) == before
    git(theirs / "lib", "switch", "--quiet", "aside")
    await world.settle()
    assert world.clashes(ours) == {"theirs": {"lib"}}


async def test_what_the_base_did_between_two_forks_is_not_the_later_trees_doing(world, repo):
    early = add_tree(repo, "early")
    mine = {f"line{n}": "early" for n in range(3, 8)}
    commit(early, {"a.txt": text("a.txt", **mine), "b.txt": text("b.txt", line3="early")})
    git(repo, "mv", "b.txt", "renamed.txt")
    commit(repo, {"a.txt": text("a.txt", line3="main")})
    late = add_tree(repo, "late")
    edit("a.txt", line3="main", line20="late")(late)
    await world.start_agents(early, late)
    assert (world.base_conflicts(early), world.clashes(early)) == ({"a.txt"}, {})

    edit("a.txt", line3="main", line6="late")(late)
    write("renamed.txt", text("b.txt", line3="late"))(late)
    await world.settle()
    assert world.clashes(early) == {"late": {"a.txt", "renamed.txt"}}


async def test_a_file_that_the_base_added_can_be_where_a_rename_went(world, repo):
    early = add_tree(repo, "early")
    commit(repo, {"c.txt": "main's\n"})
    late = add_tree(repo, "late")
    move("a.txt", "c.txt")(late)
    edit("a.txt", line3="early")(early)
    await world.start_agents(early, late)
    assert world.clashes(early) == {}


async def test_a_new_file_is_merged_with_one_where_its_folder_went(world, repo):
    commit(repo, {"old/a.txt": text("old")})
    ours = add_tree(repo, "ours")
    commit(ours, {"old/b.txt": "ours\n"})
    move("old", "new")(repo)
    commit(repo, {"new/b.txt": "main's\n"})
    await world.start_agents(ours)
    assert world.base_conflicts(ours) == real_conflicts(repo, "ours", "main")[1] == {"new/b.txt"}


async def test_a_stacked_branch_clashes_only_with_what_came_after_it_left(world, repo):
    lower = add_tree(repo, "lower")
    commit(lower, {"a.txt": text("a.txt", line3="lower"), "b.txt": text("b.txt", line3="lower")})
    upper = add_tree(repo, "upper", "lower")
    commit(upper, {"a.txt": text("a.txt", line3="upper"), "b.txt": text("b.txt")})
    await world.start_agents(lower, upper)
    assert world.clashes(lower) == {}
    edit("b.txt", line3="lower again")(lower)
    await world.settle()
    assert world.clashes(lower) == {"upper": {"b.txt"}}


async def test_a_squashed_branch_is_the_bases_but_for_what_is_uncommitted(world, repo):
    done = add_tree(repo, "done")
    commit(done, {"a.txt": text("a.txt", line3="done")})
    git(repo, "merge", "--quiet", "--squash", "done")
    commit_all(repo)
    commit(repo, {"a.txt": text("a.txt", line3="main")})
    late = add_tree(repo, "late")
    commit(late, {"a.txt": text("a.txt", line3="late", line20="late")})
    edit("a.txt", line3="done", line10="more")(done)
    await world.start_agents(done, late)
    assert world.clashes(done) == {}
    assert world.verdict(done, "base_conflict").endswith("the work on done is already merged.")
    edit("a.txt", line3="done", line20="more")(done)
    await world.settle()
    assert world.clashes(done) == {"late": {"a.txt"}}


async def test_a_partial_clone_is_not_made_to_fetch(world, repo, home):
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(home, "clone", "--quiet", "--filter=blob:none", repo.as_uri(), clone := home / "clone")
    git(clone, "switch", "--quiet", "--create", "fix")
    commit(clone, {"a.txt": text("a.txt", line3="fix")})
    commit(repo, {"a.txt": text("a.txt", line3="main")})
    git(clone, "fetch", "--quiet")
    before = listing(clone)
    await world.start_agents(clone)
    assert "crook never fetches" in world.verdict(clone, "base_conflict")
    assert listing(clone) == before
    git(clone, "diff", "origin/main")
    await world.rig.advance(10)  # For a retry.
    assert world.base_conflicts(clone) == {"a.txt"}


async def test_a_git_too_old_to_merge_in_memory_is_named(rig, repo, home, monkeypatch):
    ours = add_tree(repo, "ours")
    commit(ours, {"a.txt": "ours\n"})
    commit(repo, {"a.txt": "main\n"})
    (home / "bin").mkdir()
    usage = 'case " $* " in *" merge-tree "*) echo usage >&2; exit 129; esac'
    (home / "bin/git").write_text(f'#!/bin/sh\n{usage}\nexec {shutil.which("git")} "$@"\n')
    (home / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    world = ClashWorld(rig)
    await world.start_agents(ours)
    assert world.verdict(ours, "base_conflict").endswith("this needs git 2.38 or newer.")
