"""Where Create PR pushes, and into what: on real repos, against real git and real gh."""

import contextlib
import http.server
import json
import os
import random
import shlex
import socketserver
import subprocess
import threading

import pytest

from crook.actors.adapters.git.forge import forge_of, parse_address, read_logins
from crook.actors.projectors.suggestions import inputs
from crook.actors.projectors.suggestions.observation import Observation
from crook.actors.projectors.suggestions.sources.git import NO_BASE, create_pr
from tests.support import needs
from tests.support.actors import make_agent, make_pane
from tests.support.repos import commit, git, make_repo, read_repo

SEEDS = range(int(os.environ.get("TEST_SEEDS", "25")))
OTHER_SITES = ("https://gitlab.com", "https://github.com", "https://example.org", "/srv")


async def offer(repo, base=""):
    """The Create PR chip, or why there is none."""
    pane = make_pane("p", "idle")
    values = {
        inputs.AGENT: make_agent(pane),
        inputs.REPO: await read_repo(repo, base),
        inputs.PULL: None,
    }
    verdict = create_pr.rule(Observation(pane, None, values))
    return verdict if isinstance(verdict, str) else verdict[0]


async def commands(repo, base=""):
    return (await offer(repo, base)).params["prompt"].split("`")[1::2]


def add_remote(repo, name, url=None, *, head="main"):
    """A fetched bare copy of the repo. With a `url`, git is told that it stands for the copy."""
    bare = repo.parent / f"{name}.git"
    git(repo, "clone", "--quiet", "--bare", ".", bare)
    if url:
        git(repo, "config", f"url.{bare}.insteadOf", url)
    git(repo, "remote", "add", name, url or bare)
    git(repo, "fetch", "--quiet", name)
    git(repo, "remote", "set-head", name, head or "--delete")
    return bare


def start_work(repo, *start):
    git(repo, "switch", "--quiet", "--create", "feat", *start)
    commit(repo, {"feat.txt": "x"})


@pytest.fixture
def repo(home):
    repo = make_repo(home / "shop")
    add_remote(repo, "origin", "https://github.com/me/shop.git")
    return repo


def remote_refs(bares):
    listings = {name: git(bare, "for-each-ref").splitlines() for name, bare in bares.items()}
    return {(name, *line.split()[::2]) for name, lines in listings.items() for line in lines}


def vary_pushing(repo, chance):
    """Give a repo a branch, and some of all the remotes and settings that bear on its push."""
    names = chance.sample(["origin", "upstream", "fork", "my/remote"], chance.randint(1, 3))
    git(repo, "branch", "shared")
    bares = {name: add_remote(repo, name) for name in names}
    starts = ["main", *(f"{name}/{branch}" for name in names for branch in ("main", "shared"))]
    start_work(repo, chance.choice(["--track", "--no-track"]), chance.choice(starts))
    mappings = ["refs/heads/*:refs/heads/me/*", "+refs/heads/*:refs/heads/*", "HEAD", "feat:wip"]
    choices = {
        "remote.pushDefault": [*names, "absent"],
        "branch.feat.pushRemote": names,
        "push.default": ["simple", "current", "upstream", "nothing"],
        f"remote.{chance.choice(names)}.push": mappings,
    }
    for key, values in choices.items():
        if chance.random() < 0.4:
            git(repo, "config", chance.choice(["--global", "--local"]), key, chance.choice(values))
    if chance.random() < 0.4:
        git(repo, "push", "--quiet", chance.choice(names), "refs/heads/feat:refs/heads/feat")
        commit(repo, {"more.txt": "x"})
    return bares


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_prompt_pushes_where_plain_git_would(home, seed):
    repo = make_repo(home / "shop")
    bares = vary_pushing(repo, random.Random(seed))
    plain = git(repo, "push", "--dry-run", "--porcelain", check=False).splitlines()
    named = git(repo, "for-each-ref", "--format=%(push:remotename)", "refs/heads/feat")
    fact, chip = await read_repo(repo), await offer(repo)
    if isinstance(chip, str):
        assert "remote" in chip
        assert not plain or plain[0] == "To ."
        return

    before = remote_refs(bares)
    git(repo, *shlex.split((await commands(repo))[0])[1:])
    ((remote, _, ref),) = remote_refs(bares) - before
    assert ref not in ("refs/heads/main", "refs/heads/shared")
    assert named in (remote, "", ".") or (not plain and fact.is_pushed)
    if plain and plain[0] != "To .":
        assert plain[0] == f"To {bares[remote]}"
        (went,) = (
            line.split("\t")[1] for line in plain if "heads/feat:" in line or "HEAD:" in line
        )
        assert went.partition(":")[2] in (ref, "refs/heads/main", "refs/heads/shared")
    assert fact.is_pushed == any(row[::2] == (remote, ref) for row in before)
    assert ("not pushed yet" in chip.detail) != fact.is_pushed
    assert (await read_repo(repo)).is_pushed


async def test_the_push_default_wins_over_origin(repo):
    add_remote(repo, "fork", "git@github.com:you/shop.git")
    git(repo, "config", "remote.pushDefault", "fork")
    start_work(repo)
    assert await commands(repo) == ["git push -u fork feat", "gh pr create --base main"]


async def test_a_branch_that_tracks_main_is_not_pushed_and_never_goes_there(repo):
    git(repo, "config", "push.default", "upstream")
    start_work(repo, "origin/main")
    assert (await offer(repo)).detail == "feat → main · 1 commit ahead · not pushed yet"
    assert (await commands(repo))[0] == "git push -u origin refs/heads/feat:refs/heads/feat"


async def test_a_branch_goes_under_another_name_only_if_it_was_pushed_so(repo):
    git(repo, "config", "push.default", "upstream")
    git(repo, "push", "--quiet", "origin", "main:release-1")
    start_work(repo, "origin/release-1")
    assert (await commands(repo))[0] == "git push -u origin refs/heads/feat:refs/heads/feat"
    git(repo, "push", "--quiet", "--set-upstream", "origin", "feat:me/work")
    assert (await offer(repo)).detail == "feat as me/work → main · 1 commit ahead"
    assert (await commands(repo))[0] == "git push -u origin refs/heads/feat:refs/heads/me/work"


@pytest.mark.parametrize("how", ["reset", "inherited", "no reflog"])
async def test_a_shared_branch_is_not_pushed_to_however_the_work_began(repo, how):
    git(repo, "config", "push.default", "upstream")
    git(repo, "config", "core.logAllRefUpdates", str(how != "no reflog"))
    git(repo, "switch", "--quiet", "--create", "release-1")
    commit(repo, {"release.txt": "x"})
    git(repo, "push", "--quiet", "--set-upstream", "origin", "release-1")
    if how == "reset":
        git(repo, "branch", "feat", "main")
    start = "release-1" if how == "inherited" else "origin/release-1"
    git(repo, "switch", "--quiet", "--force-create", "feat", start)
    git(repo, "branch", "--set-upstream-to=origin/release-1")
    commit(repo, {"feat.txt": "x"})
    assert (await commands(repo))[0] == "git push -u origin refs/heads/feat:refs/heads/feat"


@pytest.mark.parametrize(
    "how", ["rebase", "merge", "merge -m x", "cherry-pick --ff @{u}", "pull", "landed"]
)
async def test_a_shared_branch_is_not_pushed_to_though_they_have_met(repo, how):
    git(repo, "config", "push.default", "upstream")
    git(repo, "push", "--quiet", "origin", "main:release-1")
    git(repo, "switch", "--quiet", "--create", "feat", "origin/release-1")
    if how == "landed":
        commit(repo, {"first.txt": "x"})
        git(repo, "branch", "release-1")
        git(repo, "push", "--quiet", "origin", "release-1")
    else:
        git(repo, "switch", "--quiet", "--detach")
        commit(repo, {"release.txt": "x"})
        git(repo, "push", "--quiet", "origin", "HEAD:release-1")
        git(repo, "switch", "--quiet", "feat")
        git(repo, *how.split())
    commit(repo, {"feat.txt": "x"})
    assert (await commands(repo))[0] == "git push -u origin refs/heads/feat:refs/heads/feat"


@pytest.mark.parametrize(
    "command", ["branch --move new", "reset --soft HEAD~", "reset --soft @{u}", "switch -c new"]
)
async def test_nor_is_one_that_it_began_at_after_a_push_of_other_work(repo, command):
    git(repo, "config", "push.default", "upstream")
    git(repo, "push", "--quiet", "origin", "main:staging")
    start_work(repo, "origin/staging")
    git(repo, *command.split())
    git(repo, "branch", "--set-upstream-to=origin/staging")
    commit(repo, {"more.txt": "x"})
    fact = await read_repo(repo)
    assert (fact.remote_branch, fact.is_pushed) == (fact.branch, False)


@pytest.mark.parametrize(
    "command",
    ["pull --rebase", "merge --no-edit", "revert --no-edit HEAD", "commit --amend -m me/work"],
)
async def test_a_push_under_another_name_counts_however_its_commit_was_made(repo, command):
    git(repo, "config", "push.default", "upstream")
    commit(repo, {"main.txt": "x"})
    git(repo, "push", "--quiet", "origin", "main")
    start_work(repo, "main~")
    git(repo, "branch", "--set-upstream-to=origin/main")
    git(repo, *command.split())
    git(repo, "push", "--quiet", "--set-upstream", "origin", "HEAD:me/work")
    fact = await read_repo(repo)
    assert (fact.remote_branch, fact.is_pushed) == ("me/work", True)


async def test_the_parents_branch_of_the_same_name_means_nothing(repo):
    add_remote(repo, "fork", "https://github.com/you/shop")
    git(repo.parent / "origin.git", "branch", "feat")
    git(repo, "fetch", "--quiet", "origin")
    start_work(repo, "fork/main")
    assert (await commands(repo))[0] == "git push -u fork feat"
    assert not (await read_repo(repo)).is_pushed


async def test_with_no_base_the_reason_says_how_to_get_one(home, repo):
    git(repo, "push", "--quiet", "origin", "main:release")
    git(
        home, "clone", "--quiet", "--depth=1", "--branch=release", f"file://{home}/origin.git", "ci"
    )
    start_work(clone := home / "ci")
    assert "git remote set-head" in await offer(clone)
    git(clone, "remote", "set-branches", "--add", "origin", "main")
    git(clone, "fetch", "--quiet")
    git(clone, "remote", "set-head", "origin", "--auto")
    assert (await offer(clone)).detail == "feat → main · 1 commit ahead · not pushed yet"


async def test_another_remotes_branch_of_the_same_name_means_nothing(repo):
    git(add_remote(repo, "alice", "https://github.com/alice/shop"), "branch", "feat")
    git(repo, "fetch", "--quiet", "alice")
    start_work(repo, "origin/main")
    assert (await commands(repo))[0] == "git push -u origin feat"
    assert not (await read_repo(repo)).is_pushed


@pytest.mark.parametrize(("key", "value"), [("url", "https://gitlab.com/me/shop"), ("mirror", "1")])
async def test_an_origin_that_can_be_no_fork_is_not_suggested(repo, key, value):
    add_remote(repo, "upstream", "https://github.com/them/shop")
    git(repo, "config", f"remote.origin.{key}", value)
    start_work(repo, "upstream/main")
    assert "origin" not in (await offer(repo)).params["prompt"]


@pytest.mark.parametrize("name", ["upstream", "apache"])
async def test_a_branch_made_from_upstream_may_go_to_the_fork(repo, name):
    add_remote(repo, name, "https://github.com/them/shop")
    start_work(repo, f"{name}/main")
    prompt = (await offer(repo)).params["prompt"]
    assert (
        f"`git push -u {name} feat`. If you may not write to that remote, push to origin" in prompt
    )
    git(repo, "push", "--quiet", "origin", "feat")
    assert (await commands(repo))[0] == "git push -u origin feat"
    assert (await read_repo(repo)).is_pushed


async def test_a_fork_that_got_the_branch_by_its_url_has_it(repo):
    add_remote(repo, "upstream", "https://github.com/them/shop")
    start_work(repo, "upstream/main")
    git(repo, "push", "--quiet", repo.parent / "origin.git", "feat")
    git(repo, "fetch", "--quiet", "origin")
    fact = await read_repo(repo)
    assert (fact.remote, fact.is_pushed) == ("origin", True)


async def test_a_checkout_of_a_forks_pull_request_is_offered_no_other(repo):
    start_work(repo)
    for key in ("remote", "pushRemote"):
        git(repo, "config", f"branch.feat.{key}", "https://github.com/them/shop.git")
    assert await offer(repo) == "feat is a checkout of one."


async def test_a_tag_of_the_same_name_does_not_stop_the_push(repo):
    start_work(repo)
    git(repo, "tag", "feat")
    git(repo, *shlex.split((await commands(repo))[0])[1:])
    assert (await read_repo(repo)).is_pushed


async def test_a_default_branch_that_no_head_names_is_not_offered(home, repo):
    (repo / "new.txt").touch()
    git(repo, "push", "--quiet", "origin", "main:master")
    git(repo, "remote", "set-head", "origin", "master")  # As after a rename on the forge.
    assert (await offer(repo)).endswith("default branch.")

    odd = make_repo(home / "odd")
    git(odd, "branch", "--move", "production")
    add_remote(odd, "live", head=None)
    git(odd, "branch", "--set-upstream-to=live/production")
    git(home, "clone", "--quiet", "--bare", odd, "bare.git")
    git(home / "bare.git", "worktree", "add", "--quiet", home / "of-bare", "production")
    for tree, ending in (
        (odd, f"default branch. {NO_BASE}"),
        (home / "of-bare", "default branch."),
    ):
        (tree / "new.txt").touch()
        assert (await offer(tree)).endswith(ending)


@pytest.mark.parametrize(
    ("origin", "other", "url", "base"),
    [
        ("https://github.com/me/shop", "upstream", "git@work:them/shop", "upstream"),
        ("git@github.com-me:me/shop", "upstream", "https://github.com/them/shop", "upstream"),
        ("git@github.personal:me/shop", "upstream", "https://github.com/them/shop", "upstream"),
        ("git@ssh.github.com:me/shop", "upstream", "https://github.com/them/shop", "upstream"),
        ("git@github.com.me:me/shop", "upstream", "https://github.com/them/shop", "upstream"),
        ("git@bitbucket.org-me:me/shop", "upstream", "https://bitbucket.org/a/shop", "upstream"),
        ("git@gitlab.acme.com:me/shop", "upstream", "https://gitlab.com/them/shop", "origin"),
        ("git@github.acme.com:me/shop", "upstream", "git@github.com:them/shop", "origin"),
        ("git@gitlab.com:me/shop", "upstream", "git@gitlab.gnome.org:them/shop", "origin"),
        ("https://codeberg.org/me/shop", "github", "https://github.com/me/shop", "origin"),
    ],
)
async def test_the_base_is_on_the_site_that_the_branch_goes_to(repo, origin, other, url, base):
    add_remote(repo, other, url)
    git(repo, "remote", "set-url", "origin", origin)
    start_work(repo)
    assert (await read_repo(repo)).default_ref == f"refs/remotes/{base}/main"


async def test_pushed_means_that_the_remote_has_it(repo):
    start_work(repo)
    git(repo, "push", "--quiet", "--set-upstream", "origin", "feat")
    git(repo, "push", "--quiet", "--delete", "origin", "feat")
    assert not (await read_repo(repo)).is_pushed
    git(repo, "remote", "set-branches", "origin", "main")  # As in a shallow clone.
    git(repo, "push", "--quiet", "--set-upstream", "origin", "feat")
    assert (await read_repo(repo)).is_pushed


@pytest.mark.parametrize("name", ["+main", "--force"])
async def test_a_branchs_name_is_never_taken_for_an_option(repo, name):
    git(repo, "symbolic-ref", "HEAD", f"refs/heads/{name}")
    assert (await commands(repo))[0] == f"git push -u origin refs/heads/{name}"


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("remote.pushDefault", "fork", "git would push to fork, and this repo has no such remote."),
        ("remote.origin.mirror", "yes", "git would push to origin, which is a mirror."),
        (
            "remote.origin.push",
            "HEAD:refs/for/x",
            "git would push to refs/for/x, which is no branch.",
        ),
        ("branch.feat.merge", "refs/pull/12/head", "feat is a checkout of one."),
    ],
)
async def test_where_no_push_would_work_there_is_no_chip(repo, key, value, reason):
    start_work(repo)
    git(repo, "config", key, value)
    assert await offer(repo) == reason


async def test_a_token_in_a_url_is_never_shown(repo):
    start_work(repo)
    git(repo, "config", "branch.feat.remote", "https://me:s3cret@github.com/me/shop.git")
    assert "s3cret" not in repr(await read_repo(repo))
    assert (await commands(repo))[0] == "git push"


@pytest.mark.parametrize("head", ["main", None])
async def test_a_stale_fork_is_not_the_base(repo, head):
    for number in range(3):
        commit(repo, {f"theirs-{number}.txt": "x"})
    add_remote(repo, "upstream", "https://github.com/them/shop", head=head)
    git(repo, "switch", "--quiet", "--create", "feat", "upstream/main")
    assert await offer(repo) == "feat has no commits or changes to offer."
    commit(repo, {"mine.txt": "x"})
    fact = await read_repo(repo)
    assert (fact.default_ref, fact.ahead) == ("refs/remotes/upstream/main", 1)


async def test_what_is_on_record_for_the_branch_comes_first(repo):
    for branch in ("release", "develop"):
        git(repo, "push", "--quiet", "origin", f"main:{branch}")
    start_work(repo)
    assert (await commands(repo, "develop"))[1] == "gh pr create --base develop"
    git(repo, "config", "branch.feat.gh-merge-base", "release")
    assert (await commands(repo, "develop"))[1] == "gh pr create --base release"
    git(repo, "config", "branch.feat.gh-merge-base", "not-fetched")
    assert (await commands(repo, "develop"))[1] == "gh pr create"


async def test_a_guess_stays_out_of_the_prompt_and_no_likely_default_is_offered(repo):
    git(repo, "push", "--quiet", "origin", "main:dev")
    git(repo, "remote", "set-head", "origin", "--delete")
    start_work(repo)
    chip = await offer(repo)
    assert "main" not in chip.detail + chip.params["prompt"]
    git(repo, "switch", "--quiet", "--no-track", "--create", "dev", "origin/dev")
    (repo / "new.txt").touch()
    assert await offer(repo) == "dev is, or may be, a remote's default branch."
    git(repo, "switch", "--quiet", "feat")
    git(repo, "remote", "set-head", "origin", "dev")
    assert (await commands(repo))[1] == "gh pr create --base dev"


async def test_with_no_remote_the_base_is_a_usual_local_branch(repo):
    git(repo, "remote", "remove", "origin")
    start_work(repo)
    assert (await read_repo(repo)).default_ref == "refs/heads/main"
    assert await offer(repo) == "the repo has no remote."
    git(repo, "branch", "--move", "main", "odd")
    assert (await read_repo(repo)).default_branch == ""


@pytest.mark.parametrize(
    ("setting", "base"),
    [
        *((form, "next") for form in ("next", " next ", "origin/next", "remotes/origin/next")),
        *((form, "next") for form in ("refs/remotes/origin/next", "refs/heads/next")),
        *((form, "main") for form in ("origin/main", "origin/HEAD", "HEAD", "mian", "*", "a\0")),
    ],
)
async def test_a_setting_is_understood_or_ignored_and_main_is_never_offered(repo, setting, base):
    git(repo, "push", "--quiet", "origin", "main:next")
    (repo / "new.txt").touch()
    assert (await offer(repo, setting)).endswith("default branch.")
    start_work(repo)
    assert (await commands(repo, setting))[1] == f"gh pr create --base {base}"


async def test_a_setting_may_name_another_repo_than_gh_would_choose(repo):
    add_remote(repo, "upstream", "https://github.com/them/shop")
    start_work(repo)
    request = (await commands(repo, "origin/main"))[1]
    assert request == "gh pr create --repo github.com/me/shop --base main"
    git(repo, "remote", "set-url", "origin", "github-work:me/shop")
    assert (await commands(repo, "origin/main"))[1] == "gh pr create --repo me/shop --base main"
    git(repo, "config", "remote.origin.gh-resolved", "no-remote/shop")
    assert (await commands(repo, "main"))[1] == "gh pr create --base main"


@pytest.mark.parametrize(
    ("url", "request_commands"),
    [
        ("git@gitlab.com:me/group/shop.git", ["glab mr create --target-branch main"]),
        ("https://codeberg.org/github/shop", []),
        ("/srv/github.com/shop.git", []),
    ],
)
async def test_the_prompt_names_the_forges_tool_or_none(repo, url, request_commands):
    git(repo, "remote", "set-url", "origin", url)
    start_work(repo)
    assert (await commands(repo))[1:] == request_commands


@pytest.mark.parametrize(
    ("url", "forge"),
    [
        ("ssh://git@ssh.github.com:443/me/shop", "github"),
        ("github-work:me/shop", "github"),
        ("https://a:b@Acme.ghe.com/me/shop", "github"),
        ("https://code.example.com/me/shop", "github"),
        ("ssh://git@gitlab.example.com:2222/me/shop", "gitlab"),
        ("git@lab.example.com:me/shop", "gitlab"),
        ("git@bitbucket.org:me/gitlab", ""),
        ("https://github.com@notgithub.example/me/shop", ""),
        ("file:///srv/github/shop", ""),
    ],
)
def test_a_forge_is_known_by_its_host_or_by_a_login(home, url, forge):
    for file, text in {
        "gh/hosts.yml": "code.example.com:\r\n    user: me\r\n",
        "glab-cli/config.yml": "hosts:\n    lab.example.com:\n        token: made-up\n",
    }.items():
        (home / ".config" / file).parent.mkdir(parents=True)
        (home / ".config" / file).write_text(text)
    assert forge_of(parse_address(url).host, read_logins()) == forge


class OwnerEcho(http.server.BaseHTTPRequestHandler):
    """Answers a query for pull requests with one whose title is the owner that it asked about."""

    def do_POST(self):
        query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        pulls = {"nodes": [{"title": query["variables"]["owner"]}]}
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": {"repository": {"pullRequests": pulls}}}).encode())


@pytest.fixture
def ask_gh(home):
    """Gives the owner of the repo that the real gh takes for a folder's pull requests."""
    gh, socket = needs.program("gh"), home / "github.sock"
    (home / "gh").mkdir()
    (home / "gh/config.yml").write_text(f'version: "1"\nhttp_unix_socket: {socket}\n')
    environment = {name: os.environ[name] for name in ("PATH", "HOME")} | {
        "GH_CONFIG_DIR": str(home / "gh"),
        "GH_HOST": "github.localhost",
        "GH_TOKEN": "made-up",
        "GH_NO_UPDATE_NOTIFIER": "1",
        "GH_TELEMETRY": "0",
    }

    def ask(folder):
        command = [gh, "pr", "list", "--json=title"]
        said = subprocess.check_output(command, cwd=folder, env=environment, text=True, timeout=60)
        return json.loads(said)[0]["title"]

    with (
        socketserver.UnixStreamServer(str(socket), OwnerEcho) as server,
        contextlib.ExitStack() as stack,
    ):
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
        yield ask


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_base_is_in_the_repo_that_gh_would_choose(home, ask_gh, seed):
    chance, repo = random.Random(seed), make_repo(home / "shop")
    names = ["mine", *chance.sample(["origin", "upstream", "github", "anna"], chance.randint(0, 3))]
    for name in chance.sample(names, len(names)):
        is_elsewhere = name != "mine" and chance.random() < 0.3
        site = chance.choice(OTHER_SITES) if is_elsewhere else "https://github.localhost"
        git(repo, "remote", "add", name, f"{site}/{name}/shop.git")
        git(repo, "update-ref", f"refs/remotes/{name}/main", "HEAD")
        if chance.random() < 0.25:
            git(repo, "config", f"remote.{name}.gh-resolved", chance.choice(["base", "mine/shop"]))
    git(repo, "config", "remote.pushDefault", "mine")
    owner = ask_gh(repo)
    assert (await read_repo(repo)).default_ref == f"refs/remotes/{owner}/main"
