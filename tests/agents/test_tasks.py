"""A new task with the real agents, which ask whether to trust a repo that they have not seen."""

import pytest

from tests.support.herdr import Pane
from tests.support.real_agents import START_WAIT, reaches
from tests.support.repos import make_repo
from tests.support.tasks import accepted, setup_table, start_task, task_reaches
from tests.support.waiting import eventually_sync


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_the_prompt_waits_for_trust_and_arrives_once(herdr, start_daemon, home, repo, model, kind):
    untrusted = make_repo(home / "untrusted")
    daemon = start_daemon(config=setup_table({untrusted: "echo Installing"}))
    task = start_task(daemon, untrusted, "task one\n\nWith a second line", kind=kind)
    task = task_reaches(daemon, task, "waiting", within=START_WAIT)
    pane = Pane(herdr, task)

    def readable():
        question = reaches(daemon, pane, "blocked")["question"]
        return question and question["options"] and question

    question = eventually_sync(readable, within=START_WAIT)
    assert not model.prompts("task")
    option = next(one for one in question["options"] if one["effect"] != "decline")
    accepted(daemon.post("/answer", pane=pane.id, question=question["id"], option=option["id"]))
    task_reaches(daemon, task, "done", within=START_WAIT)
    eventually_sync(lambda: model.prompts("task one"), within=START_WAIT)
    assert model.prompts("task one") == ["task one\n\nWith a second line"]
    assert pane.job().cwd() == task["folder"]

    # Trust in a repo's main folder covers its new work trees.
    task_reaches(daemon, start_task(daemon, repo, "task two", kind=kind), "done", within=START_WAIT)
    eventually_sync(lambda: model.prompts("task two"), within=START_WAIT)
