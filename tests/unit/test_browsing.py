"""What may be browsed, on real directories."""

import os

import pytest

from crook.actors.services.browsing import listing
from crook.actors.services.browsing.roots import (
    CannotBrowse,
    NoDirectory,
    NoRoots,
    Workspace,
    choose_roots,
    find_boundary,
)
from crook.actors.support.errors import Invalid


@pytest.fixture
def root(home):
    """A home directory, with a neighbour whose name begins the same."""
    for name in ("me/code/shop/.git", "me/.hidden", "me-too/secret"):
        (home / name).mkdir(parents=True)
    root = home.resolve() / "me"
    (root / "notes.txt").touch()
    os.mkfifo(root / "pipe")
    links = {"in": "code/shop", "out": "../me-too/secret", "loop": "loop", "file": "notes.txt"}
    for name, target in {**links, "broken": "nothing"}.items():
        (root / name).symlink_to(target)
    return root


async def browse(root, path="", *, hidden=False):
    boundary = await find_boundary(str(root), [Workspace("lab/w1", f"{root}/in", "")])
    return await listing.list_directory(boundary, path, hidden=hidden)


def names(found):
    return [entry.name for entry in found.entries]


async def test_only_directories_inside_are_listed(root):
    top = await browse(root)
    assert (top.path, top.parent, names(top), top.truncated) == (
        str(root),
        "",
        ["code", "in"],
        False,
    )
    link = top.entries[1]
    assert (link.is_symlink, link.is_repo, link.open_workspace_id) == (True, True, "lab/w1")
    assert names(await browse(root, hidden=True)) == [".hidden", "code", "in"]
    shop = await browse(root, f"{root}/code/../in/")
    assert (shop.path, shop.parent) == (f"{root}/code/shop", f"{root}/code")
    assert (shop.is_repo, shop.open_workspace_id) == (True, "lab/w1")


@pytest.mark.parametrize(
    ("path", "refusal"),
    [
        ("code", Invalid),
        ("~/code", Invalid),
        ("{}/a\0b", Invalid),
        ("/", CannotBrowse),
        ("{}/..", CannotBrowse),
        ("{}-too", CannotBrowse),
        ("{}-too/missing", CannotBrowse),
        ("{}/out", CannotBrowse),
        ("{}/out/..", CannotBrowse),
        ("{}/out/missing", CannotBrowse),
        ("{}/loop/../out", CannotBrowse),
        ("{}/missing", NoDirectory),
        ("{}/notes.txt", NoDirectory),
        ("{}/pipe", NoDirectory),
        ("{}/loop", NoDirectory),
        ("{}/" + "long" * 100, NoDirectory),
    ],
)
async def test_other_paths_are_refused(root, path, refusal):
    with pytest.raises(refusal):
        await browse(root, path.format(root))


async def test_a_name_that_no_client_could_send_back_is_left_out(root):
    try:
        os.mkdir(bytes(root / "code") + b"/caf\xe9")
    except OSError:  # macOS has no such names.
        (root / "code/caf").touch()
    (root / "code/café").mkdir()
    assert names(await browse(root, f"{root}/code")) == ["café", "shop"]


async def test_a_large_directory_is_cut_and_says_so(root, monkeypatch):
    folder = root / "many"
    wanted = [f"{number:03}" for number in range(listing.MAX_ENTRIES)]
    for name in wanted:
        (folder / name).mkdir(parents=True)
    (folder / "000-link").symlink_to("../notes.txt")
    whole = await browse(root, str(folder))
    assert (names(whole), whole.truncated) == (wanted, False)
    (folder / "more").mkdir()
    cut = await browse(root, str(folder))
    assert (names(cut), cut.truncated) == (wanted, True)
    monkeypatch.setattr(listing, "MAX_SCANNED", 3)
    assert (await browse(root)).truncated


def test_roots_are_home_and_the_parents_of_projects_but_never_above_home():
    projects = [
        "/home/me",
        "/home/me/a/b",
        "/home/you",
        "/srv/a",
        "/srv/x/y",
        "/srv2/b",
        "/opt",
        "/",
    ]
    roots = choose_roots("/home/me", projects, has_home=True)
    assert [(root.path, root.label, root.kind) for root in roots] == [
        ("/home/me", "Home", "home"),
        ("/srv", "srv", "project"),
        ("/srv2", "srv2", "project"),
    ]


async def test_with_no_home_and_no_workspace_there_is_nothing_to_browse(home):
    with pytest.raises(NoRoots):
        await find_boundary(f"{home}/gone", [Workspace("w1", f"{home}/gone/too", "")])
