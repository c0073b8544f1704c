"""What is read from GitHub for a sheet, when its answers are not the usual ones."""

import pytest

from crook.actors.adapters.forge.errors import ForgeError
from crook.actors.adapters.forge.gh import End, Gh
from crook.actors.adapters.forge.github import GitHub
from tests.support import pull_facts
from tests.support.pulls import skip_gh


@pytest.fixture
def pull(github, monkeypatch):
    async def get_end(*_):
        return End(b"the log", is_cut=False)

    skip_gh(github, monkeypatch)
    monkeypatch.setattr(Gh, "get_end", get_end)
    shop = github.create_repo()
    shop.commit("fix", {"fix.txt": "x"})
    return shop.open_pull("fix")


def fact(pull, **fields):
    return pull_facts.pull(host="github.localhost", repo="acme/shop", head=pull.head, **fields)


async def test_only_jobs_use_up_the_logs_and_hidden_checks_are_owned_up_to(pull):
    shop, forge = pull.repo, GitHub(Gh())
    shop.check(pull.head, "no id", "FAILURE", databaseId=None)
    for number in range(5):
        shop.check(pull.head, f"other {number}", "FAILURE", workflow=None)
    for number in range(6):
        shop.check(pull.head, f"job {number}", "FAILURE")
    found = await forge.failed_checks(fact(pull))
    assert [check.name for check in found if check.output] == [f"job {n}" for n in range(5)]
    shop.hides_check_runs = True
    (check,) = await forge.failed_checks(fact(pull))
    assert "fine-grained token" in check.why_no_log


async def test_an_emptied_thread_is_left_out_and_nonsense_is_a_clear_error(pull, github):
    forge, threads = GitHub(Gh()), [pull.thread("anna", "Why?") for _ in range(2)]
    threads[0]["comments"].clear()
    asked = fact(pull, open_thread_ids=tuple(thread["id"] for thread in threads))
    assert len(await forge.discussions(asked)) == 1
    for read, part in [
        (forge.discussions, [{"path": "a.py"}]),
        (forge.failed_checks, {"object": {"statusCheckRollup": {"contexts": {"nodes": [1]}}}}),
    ]:
        github.refusal = 200, {}, {"data": {"p0": part}}
        with pytest.raises(ForgeError, match="cannot read"):
            await read(asked)
