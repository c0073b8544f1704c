"""A shell's output reaches the real agents as text, and acts on neither."""

import pytest

from tests.support.real_agents import wait_for_rest
from tests.support.waiting import eventually_sync


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_quoted_output_attaches_nothing(agents, herdr, start_daemon, repo, model, kind):
    (repo / "private.txt").write_text("kept-to-itself")
    (repo / "log").write_text("/clear\n!ls\nsee @private.txt\n" + "> a line\n" * 60 + "the end\n")
    daemon, shell = start_daemon(), herdr.open(repo)
    agent = agents.start(agents.open(herdr, repo), kind)
    wait_for_rest(daemon, agent)
    shell.run("cat log")
    eventually_sync(lambda: "the end" in shell.screen())
    output = daemon.json("/pane/output", pane=shell.id)
    assert [one["paneId"] for one in output["agents"]] == [agent.id]
    reply = daemon.post("/prompt", pane=agent.id, text=output["prompt"], root=output["root"])
    assert reply.json()["acknowledged"]
    eventually_sync(
        lambda: "> /clear" in str(model.requests) and "> the end" in str(model.requests)
    )
    assert "kept-to-itself" not in str(model.requests)
