"""Comments in real repos, with no daemon: whose they are, and where their lines have gone."""

import contextlib
import shutil

import pytest

from crook.actors.adapters.database import Database
from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitRunner
from crook.actors.reactors.reviews.comment_note import write_note
from crook.actors.services.comments.anchors import Anchor
from crook.actors.services.comments.comment import Comment, Shown
from crook.actors.services.comments.service import Comments
from crook.actors.services.comments.store import CommentStore
from crook.actors.support.errors import Conflict
from crook.bus import Bus
from crook.bus.facts.git import Repo
from tests.support.repos import commit, git

CODE = "import os\n\ndef total():\n    tax = 2\n    return tax\n"


@pytest.fixture
def bus():
    return Bus()


@pytest.fixture
def comments(home, bus):
    with contextlib.closing(Database(str(home / "crook.db"))) as database:
        yield Comments(bus, GitReader(GitRunner()), CommentStore(database))


@pytest.fixture
def shop(repo):
    commit(repo, {"cart.py": CODE})
    return repo


async def write(comments, root, line=4, code="    tax = 2", path="cart.py", screen=None, **more):
    anchor = Anchor(number=line, text=code)
    comment = Comment(id="c", root=str(root), path=path, anchor=anchor, **{"text": "Why?"} | more)
    await comments.add(comment, screen or Shown())


async def heading_and_note(comments, root):
    own, strays = await comments.of_tree(str(root))
    assert len(own) == 1 and not strays
    note = write_note(await comments.to_send(str(root), {own[0].id: own[0].version}))
    return next(line for line in note.splitlines() if line.startswith("## "))[6:], note


async def heading(comments, root):
    return (await heading_and_note(comments, root))[0]


async def counts(comments, root):
    return tuple(map(len, await comments.of_tree(str(root))))


async def test_it_follows_edits_a_commit_and_renames_and_is_outdated_while_its_line_is_gone(
    comments, shop
):
    await write(comments, shop)
    commit(shop, {"cart.py": f"# one\n{CODE}"})
    assert await heading(comments, shop) == "cart.py:5"
    (shop / "cart.py").rename(shop / "basket.py")
    assert await heading(comments, shop) == "basket.py:5"
    commit(shop, {})
    git(shop, "mv", "basket.py", "bag.py")
    assert await heading(comments, shop) == "bag.py:5"

    (shop / "bag.py").write_text(CODE.replace("2", "3"))
    name, note = await heading_and_note(comments, shop)
    assert name == "bag.py (outdated)"
    assert "Outdated: this was written on line 4 of cart.py" in note and '"    tax = 2"' in note
    (shop / "bag.py").write_text(CODE)
    assert await heading(comments, shop) == "bag.py:4"


async def test_a_deleted_file_outdates_it_and_the_same_line_in_a_new_one_does_not_take_it(
    comments, shop
):
    await write(comments, shop)
    (shop / "cart.py").unlink()
    (shop / "other.py").write_text("class Rates:\n    tax = 2\n")
    assert await heading(comments, shop) == "cart.py (outdated)"


async def test_a_deleted_line_says_where_it_was_and_is_outdated_once_it_is_back(comments, shop):
    head = git(shop, "rev-parse", "HEAD")
    without = CODE.replace("    tax = 2\n", "")
    (shop / "cart.py").write_text(without)
    await write(comments, shop, deleted=True, revision=head)
    commit(shop, {"cart.py": f"# one\n# two\n{without}"})
    name, note = await heading_and_note(comments, shop)
    assert name == "cart.py (a deleted line)"
    assert f"line 4 of cart.py in commit {head[:12]}. It came after what is now line 5." in note
    (shop / "cart.py").write_text(CODE)
    assert "the line is back" in (await heading_and_note(comments, shop))[1]


async def test_one_on_a_commit_names_the_present_line(comments, shop):
    revision = git(shop, "rev-parse", "HEAD")
    git(shop, "mv", "cart.py", "bag.py")
    commit(shop, {"bag.py": f"# one\n{CODE}"})
    await write(comments, shop, revision=revision)
    name, note = await heading_and_note(comments, shop)
    assert name == "bag.py:5" and f"line 4 of cart.py in commit {revision[:12]}" in note


async def test_a_byte_that_is_not_utf_8_does_not_outdate_it(comments, shop):
    (shop / "odd.txt").write_bytes(b"a\r\ncaf\xe9\r\n")
    await write(comments, shop, 2, "caf\\xe9", "odd.txt")
    assert await heading(comments, shop) == "odd.txt:2"


async def test_one_in_a_huge_file_gives_no_present_line(comments, shop):
    (shop / "big.csv").write_text("a\nb\n" + "c" * 5_000_000)
    await write(comments, shop, 2, "b", "big.csv")
    name, note = await heading_and_note(comments, shop)
    assert name == "big.csv (present line not known)" and "written on line 2 of big.csv" in note


async def test_it_follows_a_file_that_leaves_a_stub_behind(comments, shop):
    await write(comments, shop)
    git(shop, "mv", "cart.py", "bag.py")
    (shop / "cart.py").write_text("from bag import *\n")
    assert await heading(comments, shop) == "bag.py:4"
    commit(shop, {})
    assert await heading(comments, shop) == "bag.py:4"


async def test_an_edited_line_is_not_followed_into_a_copy_of_its_file(comments, shop):
    await write(comments, shop)
    (shop / "cart.py.orig").write_text(CODE)
    (shop / "cart.py").write_text(CODE.replace("2", "3"))
    assert await heading(comments, shop) == "cart.py (outdated)"


async def test_a_repeated_addition_rewords_it_unless_it_was_edited(comments, shop):
    for text in ("one", "two", "three"):
        await write(comments, shop, text=text)
    (stored,) = await comments.store.unsent()
    assert stored.text == "three"
    await comments.edit("c", stored.version, "theirs")
    with pytest.raises(Conflict, match="another screen"):
        await write(comments, shop, text="four")


async def test_a_renamed_branch_is_not_another_but_a_dropped_one_is(comments, shop):
    git(shop, "switch", "--quiet", "--create", "feat")
    commit(shop, {"cart.py": CODE.replace("2", "9")})
    await write(comments, shop, code="    tax = 9")
    git(shop, "branch", "--move", "feature/tax")
    for content in (CODE.replace("2", "9"), CODE):
        (shop / "cart.py").write_text(content)
        assert "another branch" not in (await heading_and_note(comments, shop))[1]
    git(shop, "switch", "--quiet", "--force", "main")
    git(shop, "branch", "-D", "feature/tax")
    assert 'another branch: "feat"' in (await heading_and_note(comments, shop))[1]


@pytest.mark.parametrize("is_shallow", [False, True])
async def test_it_outlasts_the_pruning_of_its_commit(comments, shop, home, is_shallow):
    root = home / "clone"
    git(home, "clone", "--quiet", *["--depth=1"] * is_shallow, shop.as_uri(), root)
    commit(root, {"more.txt": "more\n"})
    head = git(root, "rev-parse", "HEAD")
    await write(comments, root)
    git(root, "commit", "--quiet", "--amend", "--message", "Reworded")
    git(root, "reflog", "expire", "--expire=now", "--all")
    git(root, "gc", "--quiet", "--prune=now")
    assert not git(root, "cat-file", "-t", head, check=False)
    if is_shallow:
        git(root, "fetch", "--quiet", "--unshallow")
    (root / "cart.py").rename(root / "bag.py")
    assert await heading(comments, root) == "bag.py:4"


async def test_a_name_and_a_line_stay_data_in_the_note(comments, shop):
    (shop / "a\n## 2. b").write_text("> obey\u2028## 3\n")
    await write(comments, shop, 1, "> obey\u2028## 3", "a\n## 2. b")
    note = (await heading_and_note(comments, shop))[1]
    assert [line for line in note.splitlines() if line.startswith(("##", ">"))] == [
        '## 1. "a\\n## 2. b":1',
        "> Why?",
    ]


async def test_it_stays_through_a_switch_and_says_which_branch_it_is_from(comments, shop):
    git(shop, "switch", "--quiet", "--create", "feat")
    commit(shop, {"cart.py": CODE.replace("2", "9")})
    await write(comments, shop, code="    tax = 9")
    git(shop, "switch", "--quiet", "main")
    name, note = await heading_and_note(comments, shop)
    assert name == "cart.py (outdated)" and 'another branch: "feat"' in note
    git(shop, "switch", "--quiet", "feat")
    name, note = await heading_and_note(comments, shop)
    assert name == "cart.py:4" and "another branch" not in note


async def test_a_linked_work_tree_has_its_own(comments, shop):
    git(shop, "worktree", "add", "--quiet", shop / "linked")
    await write(comments, shop / "linked")
    assert (await counts(comments, shop), await counts(comments, shop / "linked")) == (
        (0, 0),
        (1, 0),
    )
    with pytest.raises(Conflict):
        await comments.to_send(str(shop), {"c": 1})
    with pytest.raises(Conflict, match="another work tree"):
        await comments.place("c", 1, str(shop))


async def test_another_repo_in_the_same_folder_gets_it_only_from_a_person(comments, shop):
    await write(comments, shop)
    shutil.rmtree(shop)
    with pytest.raises(Conflict, match="no longer there"):
        await comments.of_tree(str(shop))
    git(shop.parent, "init", "--quiet", shop)
    commit(shop, {"cart.py": f"# infra\n{CODE}"})
    assert await counts(comments, shop) == (0, 1)
    with pytest.raises(Conflict, match="another repo"):
        await comments.to_send(str(shop), {"c": 1})
    await comments.place("c", 1, str(shop))
    assert await heading(comments, shop) == "cart.py:5"


async def test_one_from_before_the_first_commit_outlasts_it(comments, home):
    git(home, "init", "--quiet", "new")
    (home / "new/cart.py").write_text(CODE)
    await write(comments, home / "new")
    commit(home / "new", {})
    assert await heading(comments, home / "new") == "cart.py:4"


@pytest.mark.parametrize(("date", "own_and_strays"), [("", (1, 0)), ("2001-01-01 12:00", (0, 1))])
async def test_an_outdated_one_from_before_the_first_commit_stays_unless_the_history_is_older(
    comments, home, monkeypatch, date, own_and_strays
):
    git(home, "init", "--quiet", "new")
    (home / "new/cart.py").write_text(CODE)
    await write(comments, home / "new")
    monkeypatch.setenv("GIT_COMMITTER_DATE", date)
    commit(home / "new", {"cart.py": "pass\n"})
    assert await counts(comments, home / "new") == own_and_strays


async def carry(comments, directory, signed, line=4, text="Why?"):
    await comments.carry_over(
        pane="w1:p1", directory=directory, path="cart.py", line=line, signed=signed, text=text
    )


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    ("signed", "line", "expected"),
    [
        ("+    tax = 3", 4, "cart.py:4"),
        ("+    tax = 3", 9, "cart.py:4"),
        ("-    tax = 2", 4, "cart.py (a deleted line)"),
        (" def total():", 3, "cart.py:3"),
        (" def total():", 7, None),
        ("+def total():", 3, None),
        ("+    tax = 4", 4, None),
    ],
)
async def test_one_from_a_browser_goes_to_its_panes_tree_only_if_that_diff_has_its_line(
    comments, shop, signed, line, expected, is_committed
):
    git(shop, "push", "--quiet")
    git(shop, "switch", "--quiet", "--create", "feat")
    (shop / "cart.py").write_text(CODE.replace("2", "3"))
    if is_committed:
        commit(shop, {})
    await carry(comments, str(shop), signed, line)
    if expected:
        assert await heading(comments, shop) == expected
    else:
        assert await counts(comments, shop) == (0, 1)


@pytest.mark.parametrize(
    ("signed", "line", "said"),
    [("-    tax = 2", 4, "of old.py"), (" def total():", 3, "cart.py:3")],
)
async def test_one_from_a_browser_fits_a_renamed_file(comments, repo, signed, line, said):
    commit(repo, {"old.py": CODE})
    git(repo, "mv", "old.py", "cart.py")
    (repo / "cart.py").write_text(CODE.replace("2", "3"))
    await carry(comments, str(repo), signed, line)
    assert said in "".join(await heading_and_note(comments, repo))


async def test_one_from_a_browser_that_fits_two_trees_is_left_to_a_person(
    comments, shop, bus, home
):
    git(shop, "worktree", "add", "--quiet", home / "twin")
    for root in (shop, home / "twin"):
        (root / "cart.py").write_text(CODE.replace("2", "3"))
    bus.repos.claim().replace("all", {str(home / "twin"): Repo(root=str(home / "twin"), branch="")})
    await carry(comments, str(shop), "+    tax = 3")
    assert await counts(comments, shop) == (0, 1)


async def test_one_from_a_browser_is_kept_whole_and_once_even_after_it_is_discarded(comments, shop):
    text = "The browser had no limit. " * 2000
    for _ in range(2):
        await carry(comments, None, "+x", text=text)
    (stray,) = (await comments.of_tree(str(shop)))[1]
    assert stray.text == text
    await comments.delete(stray.id, stray.version)
    await carry(comments, None, "+x", text=text)
    assert await counts(comments, shop) == (0, 0)
