"""The terminal, panes, agents and images, all in a named session."""

import io
import json
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pyte
import pytest
from websockets.exceptions import ConnectionClosedOK

from tests.support.herdr import Pane
from tests.support.repos import git
from tests.support.waiting import eventually_sync

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture
def herdr(start_herdr):
    return start_herdr("lab")


def shows(socket, text):
    screen = pyte.Screen(200, 60)
    parser = pyte.ByteStream(screen)
    socket.until(
        lambda frame: (
            isinstance(frame, bytes) and (parser.feed(frame) or text in "".join(screen.display))
        )
    )


def size_of(pane, home):
    (home / "size").write_text("")
    pane.run(f"stty size > {home}/size")
    return eventually_sync((home / "size").read_text)


def test_a_mirror_types_and_resizes_only_when_asked_and_leaves_no_child(herdr, daemon, home):
    pane = herdr.open(home)
    usual, children = size_of(pane, home), psutil.Process(daemon.process.pid).children
    socket = daemon.socket(f"/attach?pane={pane.id}&mirror=1")
    assert "{rows} {cols}\n".format(**socket.until("size")) == usual
    for piece in (b"$((6*7)) \xc3", b"\xa9\x1b[Hecho \r"):
        socket.connection.send(piece)
    shows(socket, "42 ")
    assert (size_of(pane, home), len(children())) == (usual, 1)

    socket.connection.send(json.dumps({"type": "resize", "cols": 50, "rows": 20}))
    socket.until("size")
    assert size_of(pane, home) == "20 50\n"
    socket.connection.close()
    eventually_sync(lambda: not children())
    assert size_of(pane, home) == usual


def test_resizing_a_busy_terminal_garbles_no_compressed_frame(herdr, daemon, home):
    """Only real Herdr hits the race. tests/faults/test_compressed_sockets.py forces it."""

    def resize(socket, cols):
        socket.connection.send(json.dumps({"type": "resize", "cols": cols, "rows": 20}))
        return socket.until("size") == {"type": "size", "cols": cols, "rows": 20}

    def resize_often(pane):
        socket = daemon.socket(f"/attach?pane={pane.id}&mirror=1")
        assert socket.connection.protocol.extensions
        pane.run("while :; do echo $((6*7)) is line $((++n)); done")
        shows(socket, "42 is line")
        for cols in range(40, 55):
            # A Herdr too busy to send a frame in time counts as refusing: the desk's size returns.
            assert resize(socket, cols) or resize(socket, cols)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(resize_often, [herdr.open(home) for _ in range(4)]))


def test_gothalos_app_gets_history_then_screens_and_hears_of_an_agent(herdr, daemon, home):
    pane = herdr.open(home)
    pane.run("seq 1000 1200")
    eventually_sync(lambda: "1199" in pane.screen())
    socket = daemon.socket(f"/attach?pane={pane.id}")
    assert b"1001" in socket.next()
    socket.connection.send(b"claude")
    assert socket.next().startswith(b"\x1b[H\x1b[2J")
    socket.connection.send(b"\r")
    assert socket.until("mode") == {"type": "mode", "agent": True}
    shows(socket, "No model runs here")
    pane.call("pane.close")
    with pytest.raises(ConnectionClosedOK):
        socket.until("never")


def test_where_there_is_no_stream_the_screen_is_read(herdr, start_daemon, home):

    pane = herdr.open(home)
    pane.run("HERDR_BIN_PATH=/usr/bin/false exec bash")  # A Mac hides its own sh's variables.
    shell = pane.shell()
    eventually_sync(lambda: shell.environ().get("HERDR_BIN_PATH") == "/usr/bin/false")
    socket = start_daemon().socket(f"/attach?pane={pane.id}&mirror=1")
    socket.connection.send(b"echo $((6*7))x\r")
    shows(socket, "42x")


@pytest.mark.parametrize("nested", [False, True], ids=["exec", "nested"])
def test_an_agent_that_could_not_start_again_is_only_ever_stopped(herdr, daemon, home, nested):
    herdr.open(home)
    pane = herdr.open(home)
    if nested:
        pane.nest_shell()
    pane.run("claude" if nested else "exec claude")
    pane.wait_for_agent()
    job = pane.job()
    refused = daemon.post("/agent/restart", pane_id=pane.id)
    assert (refused.status_code, job.is_running()) == (409, True)
    assert daemon.post("/agent/stop", pane_id=pane.id).json()["stopped"]
    eventually_sync(lambda: not job.is_running())


def test_panes_and_agents_open_restart_stop_and_close(herdr, daemon, repo):
    first = herdr.open(repo)
    opened = daemon.post("/pane/new", split_from=first.id, command="claude").json()
    assert opened == {"pane_id": "lab/w1:p2", "tab_id": "lab/w1:t1", "workspace_id": "lab/w1"}
    pane = Pane(herdr, {"pane_id": "w1:p2"})
    eventually_sync(lambda: pane.status() == "idle")
    restarted = daemon.post("/agent/restart", pane_id=pane.id, prompt="again").json()
    assert (restarted["prompt_sent"], restarted["cwd"]) == (True, str(repo))
    assert eventually_sync(pane.heard) == ["again"]
    assert daemon.post("/agent/restart", pane_id=pane.id).json()["name"] == restarted["name"]
    assert daemon.post("/agent/stop", pane_id=pane.id).json()["stopped"]
    assert pane.at_prompt()
    assert daemon.post("/agent/stop", pane_id=first.id).status_code == 404
    assert daemon.post("/pane/close", pane_id=pane.id).json() == {
        "closed": True,
        "pane_id": pane.id,
    }
    assert daemon.post("/pane/new").status_code == 400


def test_listed_herdr_methods_pass_with_their_ids_translated(herdr, daemon, repo):
    pane = herdr.open(repo).start_agent()

    def call(method, session="", **params):
        return daemon.post("/herdr", method=method, session=session, params=params)

    split = call("pane.split", target_pane_id=pane.id, direction="down").json()
    assert split["result"]["pane"]["pane_id"] == "lab/w1:p2"
    assert call("agent.focus", target=pane.id).is_success
    assert call("pane.get", "lab", pane_id="w1:p2").is_success
    assert call("pane.get", "other", pane_id=pane.id).status_code == 400
    assert call("pane.get", pane_id="lab/w9:p9").status_code == 404
    refused = call("pane.send_text", pane_id=pane.id, text="x")
    assert (refused.status_code, list(refused.json())) == (403, ["error"])


def test_an_image_leaves_git_clean_and_goes_through_no_link(herdr, daemon, repo, home):
    pane = herdr.open(repo)

    def upload(content):
        return daemon.request("POST", "/image", params={"pane": pane.id}, content=content)

    saved = upload(PNG).json()
    assert (repo / saved["relative_path"]).read_bytes() == PNG
    assert git(repo, "status", "--porcelain") == ""
    os.utime(saved["path"], (0, 0))
    upload(PNG + b"newer")
    assert not os.path.exists(saved["path"])
    assert [upload(bad).status_code for bad in (b"", b"<svg>", PNG * 400_000)] == [400, 415, 413]

    (repo / ".gothalo").rename(home / "elsewhere")
    (repo / ".gothalo").symlink_to(home / "elsewhere")
    assert upload(PNG).status_code == 500
    assert len(list(home.glob("elsewhere/images/*.png"))) == 1


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "<xml/>")
    return content.getvalue()


def test_a_document_is_named_by_its_contents_and_leaves_git_clean(herdr, daemon, repo):
    pane = herdr.open(repo)

    def upload(content):
        return daemon.request("POST", "/file", params={"pane": pane.id}, content=content)

    largest, word = b"%PDF-1.7".ljust(25 * 1024 * 1024), zipped("_rels/.rels", "word/document.xml")
    for content, extension, content_type in [
        (largest, ".pdf", "application/pdf"),
        (word, ".docx", "wordprocessingml.document"),
        (zipped("ppt/presentation.xml"), ".pptx", "presentationml.presentation"),
    ]:
        saved = upload(content).json()
        path = repo / saved["relative_path"]
        assert (path.parent, path.suffix) == (repo / ".gothalo/files", extension)
        assert (saved["path"], saved["bytes"]) == (str(path), len(content))
        assert saved["content_type"].endswith(content_type)
        assert path.read_bytes() == content
    assert git(repo, "status", "--porcelain") == ""
    others = (PNG, b"<html>%PDF-", zipped("xl/workbook.xml", "word"), word[:-30], b"PK\x03\x04")
    assert {upload(other).status_code for other in others} == {415}
    assert [upload(bad).status_code for bad in (b"", largest + b" ")] == [400, 413]
