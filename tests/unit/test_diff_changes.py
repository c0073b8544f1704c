"""Every change is visible in the data, and a version follows its file's change."""

import os

import pytest

from crook.actors.services.diffs import comparison
from crook.actors.services.diffs.patches import BINARY, TRUNCATED, real_path, shown_path, trimmed
from tests.support.diffs import changes, files, numbered
from tests.support.repos import commit, git

NO_NEWLINE = "\n\\ No newline at end of file"


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        (b"a\n", b"a\r\n", "\n-a\n+a\r"),
        (b"a\n", b"a", f"\n-a\n+a{NO_NEWLINE}"),
        (b"caf\xe9\n", b"caf\xe8\n", "\n-caf\\xe9\n+caf\\xe8"),
        (b"caf\xe9\n", "café\n".encode(), "\n-caf\\xe9\n+café"),
    ],
    ids=["line-ending", "final-newline", "latin-1", "re-encoded"],
)
async def test_lines_that_look_alike_differ(repo, before, after, lines):
    (repo / "app.txt").write_bytes(before)
    commit(repo, {})
    for name in ("app.txt", "new"):
        (repo / name).write_bytes(after)
    found = await files(repo)
    assert found["app.txt"].diff.endswith(lines)
    assert found["new"].diff == "--- /dev/null\n+++ b/new" + lines[lines.index("\n+") :]


async def test_modes_are_given_unless_they_are_those_of_a_plain_file(repo):
    commit(repo, dict.fromkeys(("run", "retyped"), "x\n"))
    for name in ("app.txt", "script", "plain"):
        (repo / name).write_text("y\n")
    for name in ("run", "script"):
        (repo / name).chmod(0o755)
    (repo / "retyped").unlink()
    for name in ("retyped", "link"):
        (repo / name).symlink_to("app.txt")
    found = await files(repo)
    assert {name: (file.old_mode or "", file.new_mode or "") for name, file in found.items()} == {
        "app.txt": ("", ""),
        "plain": ("", ""),
        "run": ("100644", "100755"),
        "script": ("", "100755"),
        "retyped": ("100644", "120000"),
        "link": ("", "120000"),
    }
    assert found["link"].diff.endswith(f"\n+app.txt{NO_NEWLINE}")


async def test_an_untracked_file_is_text_if_git_says_so(repo):
    commit(
        repo, {".gitattributes": "*.lock -diff\n*.nul diff\n*.ps1 working-tree-encoding=UTF-16\n"}
    )
    contents = {
        "a.lock": b"text\n",
        "early": b"\0\n",
        "late": b"x" * 8000 + b"\0\n",
        "a.nul": b"\0\n",
        "a.ps1": "é\n".encode("utf-16"),
    }
    for name, content in contents.items():
        (repo / name).write_bytes(content)
    found = await files(repo)
    assert {name for name, file in found.items() if file.binary} == {"a.lock", "early"}
    assert {name for name, file in found.items() if file.additions} == {"late", "a.nul", "a.ps1"}
    assert (found["a.lock"].diff, found["a.ps1"].diff[-3:]) == (BINARY, "\n+é")


async def test_a_cut_never_splits_a_character(repo):
    (repo / "new").write_text("日" * 100_000)
    assert (await files(repo))["new"].diff.endswith(f"日\n{TRUNCATED}")
    assert not any("\\" in trimmed("+é日😀".encode() * 9, limit)[0] for limit in range(60))


def test_a_name_that_is_not_utf8_can_be_had_back():
    name = os.fsdecode(b"\xe9/\xc3\xa9\\x41\xff")
    assert (shown_path(name), real_path(shown_path(name))) == ("\\xe9/é\\x41\\xff", name)


@pytest.mark.parametrize("start", ["", "\0", numbered(60_000)], ids=["text", "binary", "cut"])
@pytest.mark.parametrize("name", ["app.txt", "new"])
async def test_a_version_changes_exactly_when_the_change_does(repo, monkeypatch, name, start):
    monkeypatch.setattr(comparison, "MAX_PATCH", 400_000)

    async def version():
        return (await files(repo, base=True))[name].version

    (repo / name).write_text(f"{start}a\n")
    first = await version()
    (repo / name).write_text(f"{start}b\n")
    second = await version()
    (repo / name).chmod(0o755)
    third = await version()
    assert len({first, second, third}) == 3

    (repo / "other").write_text("x\n")
    git(repo, "add", name)
    assert await version() == third
    commit(repo, {})
    os.utime(repo / name, (0, 0))
    assert await version() == third


async def test_a_binary_that_was_only_touched_or_put_back_is_no_change(repo):
    commit(repo, {"touched": "\0a", "restored": "\0b"})
    git(repo, "push", "--quiet")
    commit(repo, {"restored": "\0c"})
    (repo / "restored").write_text("\0b")
    os.utime(repo / "touched", (0, 0))
    assert await files(repo, base=True) == {}
    assert list(await files(repo)) == ["restored"]


async def test_each_view_names_its_old_side(repo, home):
    start = git(repo, "rev-parse", "HEAD")
    commit(repo, {"app.txt": "two\n"})
    assert (await changes(repo)).old_revision == git(repo, "rev-parse", "HEAD")
    assert (await changes(repo, base=True)).old_revision == start
    git(home, "init", "--quiet", "unborn")
    assert (await changes(home / "unborn", base=True)).old_revision == ""
