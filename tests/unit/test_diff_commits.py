"""The list of a branch's commits, and the diff of one."""

import pytest

from crook.actors.services.diffs import commits
from crook.actors.support.errors import Invalid
from tests.support.diffs import changes, files, opened
from tests.support.repos import commit, diverge, git


async def listed(path):
    reader, repo = await opened(path)
    return await commits.list_commits(await reader.read(repo))


def subjects(found):
    return [one.subject for one in found.commits]


async def test_the_branchs_own_commits_are_listed_newest_first_up_to_a_limit(repo, monkeypatch):
    monkeypatch.setattr(commits, "MAX_COMMITS", 2)
    monkeypatch.setenv("GIT_AUTHOR_DATE", "1700000000 +0200")
    for message in ("First", "Second", "Thïrd\n\nWhy.\n\nAnd how.\n"):
        commit(repo, {"app.txt": message}, message)
    git(repo, "config", "i18n.logOutputEncoding", "ISO-8859-1")
    found = await listed(repo)
    assert (subjects(found), found.omitted, bool(found.recent)) == (["Thïrd", "Second"], 1, False)
    assert found.commits[0] == commits.Commit(
        id=git(repo, "rev-parse", "HEAD"),
        subject="Thïrd",
        body="Why.\n\nAnd how.",
        author="Test",
        time=1700000000,
    )


async def test_with_none_of_its_own_or_no_base_the_latest_are_listed(repo, home):
    found = await listed(repo)
    assert (subjects(found), found.recent) == (["Start"], True)
    git(home, "init", "--quiet", "other")
    git(home / "other", "symbolic-ref", "HEAD", "refs/heads/odd")
    assert (await listed(home / "other")).commits == []
    commit(home / "other", {"a": ""}, "Only")
    found = await listed(home / "other")
    assert (subjects(found), found.recent) == (["Only"], True)


async def test_during_a_rebase_the_commits_are_those_of_the_branch_being_rebased(repo):
    diverge(repo)
    commit(repo, {"more": ""}, "Not yet replayed")
    git(repo, "push", "--quiet", "origin", "main")
    git(repo, "rebase", "main", check=False)
    assert subjects(await listed(repo)) == ["Not yet replayed", "Change"]
    assert list(await files(repo, base=True)) == ["app.txt"]


async def test_a_huge_message_is_shortened(repo, monkeypatch):
    monkeypatch.setattr(commits, "MAX_LOG", 20_000)
    commit(repo, {"app.txt": "a"}, "Older")
    commit(repo, {"app.txt": "b"}, "Huge\n\n" + "x" * 30_000)
    found = await listed(repo)
    assert (subjects(found), found.omitted) == (["Huge"], 1)
    assert found.commits[0].body == "x" * commits.MAX_BODY + "…"


async def test_the_repos_signing_program_is_not_run(repo, home):
    trap = home / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {home}/sprung\n")
    trap.chmod(0o755)
    headers, _, message = git(repo, "cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----"
    (home / "signed").write_text(f"{headers}\n{signature}\n\n{message}\n")
    git(repo, "reset", git(repo, "hash-object", "-w", "-t", "commit", home / "signed"))
    git(repo, "config", "log.showSignature", "true")
    git(repo, "config", "gpg.program", trap)
    assert subjects(await listed(repo)) == ["Start"]
    assert not (home / "sprung").exists()
    git(repo, "log")
    assert (home / "sprung").exists()


async def test_a_commit_is_compared_with_its_first_parent_or_with_nothing(repo):
    root = git(repo, "rev-parse", "HEAD")
    git(repo, "switch", "--quiet", "--create", "side")
    commit(repo, {"merged": "x\n"})
    git(repo, "switch", "--quiet", "main")
    commit(repo, {"app.txt": "two\n"})
    git(repo, "merge", "--quiet", "--no-edit", "side")
    (repo / "uncommitted").touch()
    merge = await changes(repo, commit=git(repo, "rev-parse", "--short", "HEAD").upper())
    assert [file.path for file in merge.files] == ["merged"]
    assert merge.old_revision == git(repo, "rev-parse", "HEAD^")
    first = await changes(repo, commit=root)
    assert ([file.status for file in first.files], first.old_revision) == (["added"], "")


async def test_only_a_commits_own_id_names_it(repo):
    git(repo, "branch", "beef")
    git(repo, "tag", "--annotate", "--message=One", "v1")
    for name in ("HEAD", "main", "--all", "abc", "abcd^", "abcd\n", "a" * 65):
        with pytest.raises(Invalid):
            await changes(repo, commit=name)
    others = git(repo, "rev-parse", "v1", "HEAD^{tree}", "HEAD:app.txt").split()
    for name in ("beef", "0" * 40, "1" * 64, *others):
        with pytest.raises(commits.NoCommit):
            await changes(repo, commit=name)
