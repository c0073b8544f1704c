"""/board and /board/stream."""

import os

import pytest

from tests.support.board import BoardClient
from tests.support.waiting import eventually_sync


def test_a_change_of_status_sends_that_pane_alone(daemon, herdr, repo):
    agent = herdr.open(repo).pose_as("claude", "idle")
    others = [herdr.open(repo).pose_as("claude", "idle"), herdr.open(repo)]
    board = BoardClient(daemon)
    board.shows(others[0], agent="claude")
    board.shows(agent, agent="claude", workspace=repo.name, foreground_cwd=str(repo))
    board.until(lambda: board.rows.get(others[1].id))
    assert board.order == [pane.id for pane in (agent, *others)]
    assert board.info == daemon.json("/info")
    assert f'content="{board.build}"' in daemon.get("/").text

    board.socket.frames.clear()
    agent.pose_as("claude", "blocked")
    board.shows(agent, agent_status="blocked")
    assert board.count == 1
    for frame in board.socket.frames:
        assert frame.keys() <= {"type", "panes", "summaries", "rows", "count"}
        assert {pane for part in board.BY_PANE for pane in frame.get(part, ())} == {agent.id}


def test_the_frames_add_up_to_the_whole_board(daemon, herdr, repo, home):
    first, board = herdr.open(repo), BoardClient(daemon)
    closing, moving = herdr.open(repo), herdr.open(repo)
    board.shows(closing)
    closing.call("pane.close")
    moving.run(f"cd {home}")
    board.shows(moving, foreground_cwd=str(home))
    board.until(lambda: board.order == [first.id, moving.id])
    board.until(lambda: board.whole() == daemon.json("/board"))
    assert board.rows == daemon.json("/suggestions/all")["panes"]
    assert board.summaries == daemon.json("/inbox")["panes"]

    herdr.stop()
    board.until(lambda: (board.sessions, board.order) == ({"default": "down"}, []))
    assert daemon.json("/board") == board.whole()


def test_herdr_is_read_for_its_labels_on_connecting_and_after_cd(daemon, herdr, repo, home):
    pane = herdr.open(repo)
    eventually_sync(lambda: daemon.row(pane))
    reads = daemon.metric("herdr_snapshots")
    board = BoardClient(daemon)
    eventually_sync(lambda: daemon.metric("herdr_snapshots") > reads, within=5)
    reads = daemon.metric("herdr_snapshots")
    pane.run(f"cd {home}")
    board.shows(pane, foreground_cwd=str(home))
    eventually_sync(lambda: daemon.metric("herdr_snapshots") > reads, within=5)


def test_a_cd_shows_while_the_panes_agent_cannot_be_seen(chaos, start_daemon, repo):
    (repo / "sub").mkdir()
    chaos.herdr.open(repo / "sub")  # So that its repo is known, and no row changes.
    pane, daemon = chaos.herdr.open(repo), start_daemon()
    # Finding its shell takes the call that is refused below.
    daemon.watch().chip(pane, "shell_idle")
    pane.pose_as("aider")
    board = BoardClient(daemon)
    board.shows(pane, agent_status="idle", foreground_cwd=str(repo))
    refusal = {"error": {"code": "internal", "message": "no"}}
    chaos.intercept = lambda request: request["method"] == "pane.process_info" and refusal
    pane.pose_as("aider", "working")
    board.shows(pane, agent_status="unknown")
    pane.run("cd sub")
    board.shows(pane, foreground_cwd=str(repo / "sub"))


def test_a_question_comes_with_its_pane(daemon, herdr, repo):
    short, board = herdr.open(repo).start_agent(), BoardClient(daemon)
    short.block_agent()
    board.until(lambda: "question" in board.panes.get(short.id, ()))
    assert board.panes[short.id]["question"] == daemon.json("/question", pane=short.id)["question"]

    unreadable = herdr.open(repo).pose_as("claude", "blocked")
    assert "question" not in board.shows(unreadable, agent_status="blocked")


def test_a_poll_is_held_until_the_board_changes(daemon, herdr, repo):
    pane = herdr.open(repo)
    eventually_sync(lambda: daemon.json("/board")["rows"].get(pane.id))

    def known():
        return {"If-None-Match": daemon.get("/board").headers["ETag"]}

    eventually_sync(lambda: daemon.get("/board", headers=known()).status_code == 304)
    headers = known()
    pane.run("sleep 0.5; cd /")
    directory = None
    while directory != "/":
        changed = daemon.get("/board", headers=headers, wait=10)
        assert changed.status_code == 200
        headers = {"If-None-Match": changed.headers["ETag"]}
        directory = changed.json()["panes"][pane.id]["foreground_cwd"]
    assert daemon.get("/board", token=None).status_code == 401


@pytest.mark.skipif(not os.environ.get("HERDR_BIN"), reason="the built-in host renames neither")
def test_the_labels_of_panes_and_workspaces_come_right(daemon, herdr, repo, home):
    first, second = herdr.open(repo), herdr.open(repo)
    board = BoardClient(daemon)
    herdr.call("workspace.rename", workspace_id=first.record["workspace_id"], label="mine")
    board.shows(first, workspace="mine")
    second.call("pane.rename", label="logs")
    BoardClient(daemon).shows(second, label="logs")
    board.shows(second, label="logs", workspace=repo.name)
    (home / "notes").mkdir()
    second.run(f"cd {home}/notes")
    board.shows(second, workspace="notes")
