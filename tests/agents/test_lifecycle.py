"""Starting, interrupting, restarting and stopping the real agents, through HTTP."""

import threading

import pytest

from tests.support.real_agents import START_WAIT, reaches, runs, wait_for_rest
from tests.support.repos import make_repo
from tests.support.waiting import eventually_sync, text_in

pytestmark = pytest.mark.parametrize("kind", ["claude", "codex"])
FLAGS = {
    "claude": ["--append-system-prompt", "It's a\\b $HOME"],
    "codex": ["-c", 'model="gpt-5.5"'],
}


def done(response):
    assert response.status_code == 200, response.text
    return response.json()


def answer(daemon, pane, *, accept):
    def readable():
        """Until a new agent has drawn, the last one's dialog may pass for an unreadable one."""
        question = reaches(daemon, pane, "blocked")["question"]
        return question and question["options"] and question

    question = eventually_sync(readable, within=START_WAIT)
    option = next(one for one in question["options"] if (one["effect"] != "decline") == accept)
    reply = daemon.post("/answer", pane=pane.id, question=question["id"], option=option["id"])
    assert done(reply)["applied"]


def waiting(daemon, pane):
    return daemon.json("/prompt/waiting", pane=pane.id)["prompt"]


def test_a_first_prompt_waits_for_the_folder_to_be_trusted(
    agents, herdr, daemon, home, model, kind
):
    pane = agents.open(herdr, make_repo(home / "untrusted"), columns=47)

    def start(prompt):
        started = done(daemon.post("/agent/start", kind=kind, pane_id=pane.id, prompt=prompt))
        assert (started["prompt_sent"], started["prompt_waiting"]) == (False, True)
        assert "do not send it again" in started["prompt_error"]  # All that older clients read.
        assert waiting(daemon, pane)["state"] == "waiting"

    start("task one")
    answer(daemon, pane, accept=False)
    if kind == "codex":  # It does not leave, but goes to its list of tasks.
        eventually_sync(lambda: "not at its input box" in waiting(daemon, pane)["detail"])
        done(daemon.post("/agent/stop", pane_id=pane.id))
    eventually_sync(lambda: waiting(daemon, pane)["state"] == "failed")
    assert waiting(daemon, pane)["text"] == "task one"
    assert done(daemon.post("/prompt/withdraw", pane=pane.id))["withdrawn"]

    start("task two")
    assert not model.requests
    answer(daemon, pane, accept=True)
    eventually_sync(lambda: model.prompts("task"), within=START_WAIT)
    eventually_sync(lambda: waiting(daemon, pane) is None)
    assert model.prompts("task") == ["task two"]


def test_a_restart_keeps_the_flags_and_can_resume(agents, herdr, daemon, repo, model, kind):
    pane = agents.open(herdr, repo)
    agents.start(pane, kind, *FLAGS[kind], "task one")
    eventually_sync(lambda: model.prompts("task"))
    wait_for_rest(daemon, pane)

    def restart(**more):
        restarted = done(daemon.post("/agent/restart", pane_id=pane.id, **more))
        assert pane.job().cmdline()[-2:] == FLAGS[kind]
        return restarted

    resumed = restart(resume=True, prompt="task two")
    assert (resumed["history_kept"], resumed["prompt_sent"]) == (True, True)
    eventually_sync(lambda: model.prompts("task") == ["task one", "task two"])

    assert not restart()["history_kept"]
    job = pane.job()
    refused = daemon.post("/agent/restart", pane_id=pane.id, resume=True)
    assert (refused.status_code, job.is_running()) == (409, True)

    assert restart(prompt="task three")["prompt_acknowledged"]
    eventually_sync(lambda: model.prompts("task") == ["task three"])


def test_an_interrupt_ends_the_turn_and_a_stop_only_the_agent(
    agents, herdr, daemon, repo, model, kind
):
    model.on("ponder", threading.Event(), "Too late.")
    model.on("build", runs(kind, "touch begun; sleep 100"))
    pane = agents.start(agents.open(herdr, repo), kind, then="; tee out")
    job = pane.job()

    def interrupt():
        return daemon.post("/agent/interrupt", pane_id=pane.id)

    reaches(daemon, pane, "idle")
    done(daemon.post("/prompt", pane=pane.id, text="build it"))
    reaches(daemon, pane, "blocked")
    assert interrupt().status_code == 409
    answer(daemon, pane, accept=True)
    eventually_sync((repo / "begun").exists)
    assert done(interrupt())["interrupted"]
    assert (interrupt().status_code, job.is_running()) == (409, True)

    pane.call("pane.send_input", text="half typed")
    eventually_sync(lambda: "half typed" in pane.screen())
    assert "half typed" in daemon.post("/agent/stop", pane_id=pane.id, discard_draft=False).text
    pane.call("pane.send_keys", keys=["ctrl+u"])
    eventually_sync(lambda: "half typed" not in pane.screen())

    done(daemon.post("/prompt", pane=pane.id, text="ponder it"))
    eventually_sync(lambda: model.prompts("ponder"))
    assert done(daemon.post("/agent/stop", pane_id=pane.id))["stopped"]
    pane.wait_for_job("tee")
    assert daemon.post("/agent/stop", pane_id=pane.id).status_code == 404
    pane.run("still here")
    assert text_in(repo / "out") == "still here\n"
