"""The runner, with the real gh against the stand-in for GitHub."""

import subprocess

import pytest
import trio

from crook.actors.adapters.forge import gh as runner
from crook.actors.adapters.forge.errors import ForgeError, Limited, NotFound
from crook.actors.adapters.forge.gh import Gh
from tests.support.github import schema
from tests.support.repos import commit, git

VIEWER = "query { viewer { login } }"
LOG = "repos/acme/shop/actions/jobs/7/logs"


async def failure(gh, host, kind=ForgeError):
    with pytest.raises(kind) as raised:
        await gh.query(host, VIEWER)
    return raised.value


@pytest.mark.parametrize(
    ("host", "path"), [("github.localhost", "/graphql"), ("code.corp.test", "/api/graphql")]
)
async def test_a_query_gives_the_parts_that_worked_and_is_counted(github, monkeypatch, host, path):
    for name in ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG"):
        monkeypatch.setenv(name, "1")
    github.log_in(host)
    github.create_repo()
    gh = Gh()
    query = """query($name: String!) {
      rateLimit { cost }
      a: repository(owner: "acme", name: $name) {
        pullRequests(first: 100) {
          nodes { labels(first: 1) { totalCount } files(first: 1) { totalCount } }
        }
      }
      b: repository(owner: "acme", name: "gone") { id }
    }"""
    data, [error] = await gh.query(host, query, {"name": "shop"})
    assert (data["a"], data["b"], error["path"]) == ({"pullRequests": {"nodes": []}}, None, ["b"])
    quota = gh.quotas[host]
    assert (quota.requests, quota.points, quota.remaining(trio.current_time())) == (1, 2, 4998)
    assert [(request.path, request.cost) for request in github.requests] == [(path, 2)]


async def test_it_cannot_be_made_to_write_or_to_leave_the_host(github):
    for text in ("mutation { a }", "query A { a } mutation B { b }", "# query\nmutation { a }"):
        with pytest.raises(ValueError, match="only reads"):
            await Gh().query(github.host, text)
    for path in ("graphql", "-XPOST", "http://other.localhost/x", "repos/../x", "repos/{owner}"):
        with pytest.raises(ValueError, match="not a path"):
            await Gh().get_end(github.host, path, 10)
    assert not github.requests


async def test_a_host_that_gh_has_no_login_for_is_sent_no_token(github, monkeypatch):
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "made-up")
    assert "no login for github.other.test" in str(await failure(Gh(), "github.other.test"))
    assert not github.requests


async def test_the_end_of_a_log_is_kept_with_its_escape_codes(github):
    gh, end = Gh(), b"\x1b[31mFAILED\x1b[0m \xff\n"
    github.logs[7] = b"a line\n" * 500_000 + end
    assert await gh.get_end(github.host, LOG, 100) == (github.logs[7][-100:], True)
    github.logs[7] = end
    assert await gh.get_end(github.host, LOG, 100) == (end, False)
    del github.logs[7]
    with pytest.raises(NotFound):
        await gh.get_end(github.host, LOG, 100)
    assert gh.quotas[github.host].points == 0


async def test_each_failure_is_a_sentence(github, monkeypatch, home):
    gh, host = Gh(), github.host
    for refusal, words in [
        ((403, {"X-GitHub-SSO": "required"}, {}), "single sign-on"),
        ((500, {}, {"message": "Oh\x1b\nno."}), "answered HTTP 500: Oh"),
        ((502, {}, b"<html>"), "did not answer in time"),
        ((200, {"Content-Type": "text/html"}, b"<html>Hotel Wi-Fi"), "cannot read"),
        ((200, {}, {"errors": [{"message": "No."}]}), "answered: No."),
    ]:
        github.refusal = refusal
        assert words in (said := str(await failure(gh, host))) and said.isprintable()
    github.refusal, github.is_offline = None, True
    assert "cannot be reached" in str(await failure(gh, host))
    github.is_offline = False
    github.log_in(host, "expired")
    assert "does not accept gh's login" in str(await failure(gh, host))
    github.log_out()
    sent = len(github.requests)
    assert "has no login" in str(await failure(gh, runner.PUBLIC_HOST))  # gh's own word.
    assert len(github.requests) == sent
    monkeypatch.setenv("PATH", str(home))
    assert str(await failure(gh, runner.PUBLIC_HOST)) == "gh is not installed."


async def test_a_host_that_hangs_is_given_up_on(github, monkeypatch):
    monkeypatch.setattr(runner, "DEADLINE", 0.3)
    github.may_answer.clear()
    assert "did not answer within" in str(await failure(Gh(), github.host))


async def test_nothing_is_sent_while_a_limit_lasts(github, mock_clock):
    gh, host = Gh(), github.host

    async def wait_asked():
        wait, sent = (await failure(gh, host, Limited)).wait, len(github.requests)
        mock_clock.jump(wait - 1)
        await failure(gh, host, Limited)
        assert len(github.requests) == sent
        mock_clock.jump(1)
        return wait

    github.limit(retry_after=90)
    assert await wait_asked() == 90
    github.limit()
    assert [await wait_asked(), await wait_asked()] == [60, 120]
    github.refusal, github.remaining, github.resets_in = None, 0, 600
    assert 599 <= await wait_asked() <= 602
    github.remaining = 1
    assert (await gh.query(host, VIEWER)).data == {"viewer": {"login": "me"}}
    github.logs[7] = b"REST has a quota of its own."
    assert (await gh.get_end(host, LOG, 100)).body == github.logs[7]
    sent = len(github.requests)
    await failure(gh, host, Limited)
    assert len(github.requests) == sent


def test_the_stand_in_prices_and_rejects_queries_as_github_documents():
    def nested(repos, issues, labels):
        inner = f"issues{issues} {{ nodes {{ labels{labels} {{ nodes {{ id }} }} }} }}"
        return f"{{ viewer {{ repositories{repos} {{ nodes {{ {inner} }} }} }} }}"

    query = schema.Query(nested("(first: 100)", "(first: 50)", "(first: 60)"), {})
    assert (query.requests, query.cost) == (5101, 51)
    for text in (
        nested("(first: 100)", "(first: 100)", "(first: 100)"),
        nested("(first: 101)", "(first: 1)", "(first: 1)"),
        nested("", "(first: 1)", "(first: 1)"),
        "{ viewer { shoeSize } }",
    ):
        with pytest.raises(schema.Invalid):
            schema.Query(text, {})


def test_the_stand_in_serves_an_agents_own_gh(github, home):
    shop = github.create_repo()
    clone = shop.clone(home / "shop")

    def gh(*arguments):
        return subprocess.run(["gh", *arguments], cwd=clone, capture_output=True, text=True)

    git(clone, "switch", "--create", "fix")
    commit(clone, {"app.txt": "two\n"})
    git(clone, "push", "--set-upstream", "origin", "fix")
    created = gh("pr", "create", "--fill")
    assert created.returncode == 0, created.stderr
    [pull] = shop.pulls
    assert gh("pr", "merge", "1", "--squash", "--match-head-commit", "0" * 40).returncode
    merged = gh("pr", "merge", "1", "--squash", "--match-head-commit", pull.head)
    assert pull.state == "MERGED", merged.stderr
    git(clone, "fetch")
    assert git(clone, "show", "origin/main:app.txt") == "two"
    assert github.others and not github.requests
