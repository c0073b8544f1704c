"""Opening any file, folder or image, under the rules of reach."""

import hashlib
import os
import shutil

import pytest

from crook.actors.services.diffs import contents, folders, images
from crook.actors.services.diffs.contents import CannotShow
from crook.actors.services.diffs.disk import OutsideTree
from crook.actors.services.diffs.reach import NoFile
from tests.support import needs
from tests.support.diffs import PNG, add_submodule, changes, files, opened
from tests.support.repos import commit, git, make_repo


async def lines(repo, path, revision=""):
    return await contents.file_lines(*await opened(repo), path, revision)


async def image(repo, path, revision=""):
    return await images.read_image(*await opened(repo), path, revision)


async def names(repo, folder=""):
    found = await folders.list_folder(*await opened(repo), folder)
    return [entry.name + "/" * (entry.kind == "folder") for entry in found.entries]


def head(repo):
    return git(repo, "rev-parse", "HEAD")


async def test_a_file_opens_as_text_exactly_if_git_calls_it_text(repo):
    rules = ["*.lock -diff", "*.dat binary", "*.nul diff", "*.own diff=own", "*.py diff=python"]
    git(repo, "config", "diff.own.binary", "true")
    commit(repo, {".gitattributes": "\n".join([*rules, "*.ps1 working-tree-encoding=UTF-16"])})
    text = {"latin": b"\xe9", "late": b"x" * 8000 + b"\0", "a.nul": b"\0", "a.py": b"x"}
    text["a.ps1"] = "é\n".encode("utf-16")
    binary = {"a.lock": b"x", "a.dat": b"x", "a.own": b"x", "early": b"x\0", "b.py": b"\0"}
    for name, content in (text | binary).items():
        (repo / name).write_bytes(content)
    commit(repo, {})
    found = await files(repo, commit=head(repo))
    assert {name for name, file in found.items() if file.binary} == binary.keys()
    for revision in ("", head(repo)):
        for name in text:
            assert f"\n+{(await lines(repo, name, revision))[0]}" in found[name].diff
        for name in binary:
            with pytest.raises(CannotShow, match="binary"):
                await lines(repo, name, revision)


async def test_a_file_at_a_revision_is_as_it_was_then(repo, monkeypatch):
    commit(repo, {"sub/gone": "a\r\nb", "large": "x" * 101})
    shutil.rmtree(repo / "sub")
    assert await lines(repo, "sub/gone", head(repo)) == ["a\r", "b"]
    for path in ("sub", ".", "nothing", "sub/gone/x", "sub/*"):
        with pytest.raises(NoFile):
            await lines(repo, path, head(repo))
    for path in ("../shop/app.txt", "/etc/passwd", ".git/config", "a\0"):
        with pytest.raises(OutsideTree):
            await lines(repo, path, head(repo))
    monkeypatch.setattr(contents, "MAX_TEXT", 100)
    for revision in ("", head(repo)):
        with pytest.raises(CannotShow, match="over"):
            await lines(repo, "large", revision)


@needs.any_bytes_in_names
async def test_names_that_are_not_utf8_are_told_apart_and_open(repo):
    by_shown = {"d\\xe9/\\xe8": b"d\xe9/\xe8", "d\\xe9/\\xe9": b"d\xe9/\xe9", "\\xff": b"\\xff"}
    commit(repo, {os.fsdecode(name): shown for shown, name in by_shown.items()})
    assert (await files(repo, base=True)).keys() == by_shown.keys()
    assert await names(repo, "d\\xe9") == ["\\xe8", "\\xe9"]
    for shown in by_shown:
        assert await lines(repo, shown) == await lines(repo, shown, head(repo)) == [shown]


async def test_a_folder_lists_what_git_sees(repo, monkeypatch):
    commit(repo, {".gitignore": "*.log\nbuild/\n", "src/a": "", "src/in/b": "", "src/deleted": ""})
    (repo / "src/deleted").unlink()
    for name in ("src/new", "src/x.log", "build/out", "fresh/er/c", "srcs"):
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).touch()
    assert await names(repo) == ["fresh/", "src/", ".gitignore", "app.txt", "srcs"]
    assert await names(repo, "src/") == ["in/", "a", "new"]
    assert await names(repo, "fresh/er") == ["c"]
    for folder in ("build", "nothing", "app.txt", "sr*"):
        with pytest.raises(NoFile):
            await names(repo, folder)
    for folder in ("..", ".git", "/"):
        with pytest.raises(OutsideTree):
            await names(repo, folder)
    monkeypatch.setattr(folders, "MAX_ENTRIES", 2)
    found = await folders.list_folder(*await opened(repo), "")
    assert (len(found.entries), found.omitted) == (2, 3)


@pytest.mark.parametrize(
    ("name", "content", "media_type"),
    [
        ("misnamed.jpg", PNG, "image/png"),
        ("a", b"\xff\xd8\xff\xe0", "image/jpeg"),
        ("a", b"GIF89a", "image/gif"),
        ("a", b"RIFF\n\0\0\0WEBP", "image/webp"),
        ("a", b"\0\0\0\x1cftypavif", "image/avif"),
        ("a", b"\0\0\0\x1cftypmif1\0\0\0\0avif", "image/avif"),
        ("a", b"\0\0\x01\0\x01\0", "image/x-icon"),
        ("a", b"BM\x36\0\0\0\0\0\0\0", "image/bmp"),
        ("a.SVG", b'<?xml version="1.0"?>\n<svg xmlns="">', "image/svg+xml"),
        ("a.html", b"<html><svg>", None),
        ("a.svg", b"<html>", None),
        ("a.png", b"BMW is a word, not a bitmap", None),
    ],
)
def test_an_image_is_known_by_its_contents(name, content, media_type):
    assert images.media_type(name, content) == media_type


@pytest.mark.parametrize("store", ["lfs", "elsewhere"])
async def test_an_lfs_pointer_gives_its_object_if_that_has_been_fetched(repo, store):
    digest = hashlib.sha256(PNG).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(PNG)}\n"
    commit(repo, {"a.png": pointer})
    with pytest.raises(NoFile, match="Git LFS"):
        await image(repo, "a.png", head(repo))
    if store != "lfs":
        git(repo, "config", "lfs.storage", store)
    folder = repo / ".git" / store / "objects" / digest[:2] / digest[2:4]
    folder.mkdir(parents=True)
    (folder / digest).write_bytes(PNG)
    for revision in ("", head(repo)):
        assert await image(repo, "a.png", revision) == (PNG, "image/png")


async def test_a_submodules_files_open_but_not_its_git_directory(repo):
    lib = add_submodule(repo, "vendor/lib")
    commit(lib, {"app.txt": "later\n"})
    (lib / "to-git").symlink_to("../../.git/modules/vendor/lib")
    assert await names(repo, "vendor") == ["lib/"]
    assert await names(repo, "vendor/lib") == ["app.txt", "logo.png", "to-git"]
    assert await lines(repo, "vendor/lib/app.txt") == ["later"]
    assert await lines(repo, "vendor/lib/app.txt", head(repo)) == ["one"]
    assert (await image(repo, "vendor/lib/logo.png", head(repo))).content == PNG

    (lib / ".git").write_text("gitdir: store\n")
    (repo / ".git/modules/vendor/lib").rename(lib / "store")
    git(repo, "config", "--file", lib / "store/config", "--unset", "core.worktree")
    for path in (".git", "to-git/config", "store/config"):
        with pytest.raises(OutsideTree):
            await lines(repo, f"vendor/lib/{path}")


async def test_a_submodule_that_is_not_checked_out_is_an_empty_folder(repo):
    add_submodule(repo)
    git(repo, "submodule", "--quiet", "deinit", "lib")
    assert await names(repo, "lib") == []
    with pytest.raises(NoFile):
        await lines(repo, "lib/app.txt", head(repo))


@pytest.fixture(params=["home", "above-home", "setting"])
def private(request, home, monkeypatch):
    """A repo whose untracked files are nobody's business."""
    repo = make_repo(home / "private")
    if request.param == "setting":
        git(repo, "config", "status.showUntrackedFiles", "no")
    else:
        moved = repo if request.param == "home" else repo / "me"
        moved.mkdir(exist_ok=True)
        monkeypatch.setenv("HOME", str(moved))
        shutil.copy(home / ".gitconfig", moved)
    return repo


async def test_a_private_tree_gives_only_its_tracked_files(private):
    lib = add_submodule(private)
    (private / "link").symlink_to(".ssh/key")
    commit(private, {".gitignore": "*.env\n", ".ssh/config": "tracked\n"})
    commit(make_repo(private / "project"), {"key": "the secret\n"})
    secrets = [".ssh/key", "a.env", "lib/key"]
    for name in secrets:
        (private / name).write_text("the secret\n")
    (private / "photo.png").write_bytes(PNG)
    (lib / "app.txt").write_text("edited\n")

    for base in (False, True):
        found = await changes(private, base=base)
        assert "the secret" not in repr(found)
        assert all(file.withheld for file in found.files if file.status == "untracked")
    for name in (*secrets, "link", "project/key", ".ssh/config/../key"):
        with pytest.raises(NoFile):
            await lines(private, name)
    with pytest.raises(NoFile):
        await image(private, "photo.png")
    with pytest.raises(NoFile):
        await names(private, "project")
    assert await names(private, ".ssh") == ["config"]
    assert await names(private, "lib") == ["app.txt", "logo.png"]
    assert await lines(private, ".ssh/config") == ["tracked"]
    assert await lines(private, "lib/app.txt") == ["edited"]
