"""A new task with the real agents, which ask whether to trust a repo that they have not seen."""

import pytest

from tests.support.herdr import Pane
from tests.support.real_agents import START_WAIT, reaches
from tests.support.repos import make_repo
from tests.support.tasks import accepted, retry_task, setup_table, start_task, task_reaches
from tests.support.waiting import eventually_sync


def answer(daemon, pane, *, accept):
    def readable():
        question = reaches(daemon, pane, "blocked")["question"]
        return question and len(question["options"]) > 1 and question

    question = eventually_sync(readable, within=START_WAIT)
    option = next(one for one in question["options"] if (one["effect"] != "decline") == accept)
    accepted(daemon.post("/answer", pane=pane.id, question=question["id"], option=option["id"]))


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_the_prompt_waits_for_trust_and_arrives_once(herdr, start_daemon, home, repo, model, kind):
    untrusted = make_repo(home / "untrusted")
    daemon = start_daemon(config=setup_table({untrusted: "echo Installing"}))
    task = start_task(daemon, untrusted, "task one\n\nWith a second line", kind=kind)
    pane = Pane(herdr, task_reaches(daemon, task, "waiting", within=START_WAIT))

    if kind == "claude":  # It leaves at a No, and is started again.
        answer(daemon, pane, accept=False)
        task = task_reaches(daemon, task, "failed", within=START_WAIT)
        assert task["detail"].startswith("claude started, but did not get the prompt.")
    else:  # It stays, and gets the prompt at the next try.
        task = accepted(daemon.post("/tasks/cancel", id=task["id"]))
        assert daemon.json("/prompt/waiting", pane=pane.id)["prompt"] is None
    task_reaches(daemon, retry_task(daemon, task), "waiting", within=START_WAIT)

    assert not model.prompts("task")
    answer(daemon, pane, accept=True)
    task_reaches(daemon, task, "done", within=START_WAIT)
    eventually_sync(lambda: model.prompts("task one"), within=START_WAIT)
    assert model.prompts("task one") == ["task one\n\nWith a second line"]
    assert pane.job().cwd() == task["folder"]

    # Trust in a repo's main folder covers its new work trees.
    task_reaches(daemon, start_task(daemon, repo, "task two", kind=kind), "done", within=START_WAIT)
    eventually_sync(lambda: model.prompts("task two"), within=START_WAIT)
