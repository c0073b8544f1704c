"""The daemon as a process: signals, descriptors and a full disk."""

import contextlib
import os
import resource
import socket
import subprocess

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support import needs
from tests.support.waiting import eventually_sync


def _running(processes):
    """Their names. Any of them may be reaped while it is looked at."""
    names = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                names.append(process.name())
    return names


@pytest.mark.parametrize("killed", [False, True], ids=["SIGTERM", "SIGKILL"])
def test_the_daemon_leaves_no_child_behind(start_daemon, killed):
    daemon = start_daemon("--panes", "builtin")
    assert "built-in host, with a shell in" in daemon.log()
    watcher = daemon.watch()
    daemon.post("/send", pane="w1:p1", text="nohup sleep 600 & cat\r")
    family = psutil.Process(daemon.process.pid)
    eventually_sync(lambda: {"sleep", "cat"} <= set(_running(family.children(recursive=True))))
    children = family.children(recursive=True)
    if killed:
        daemon.process.kill()
        eventually_sync(lambda: not _running(children))
        return
    daemon.process.terminate()
    assert daemon.process.wait(10) == 0
    assert _running(children) == []
    with pytest.raises(ConnectionClosed, match="1001"):
        watcher.socket.until("never")


def test_messages_to_a_push_only_socket_are_drained(herdr, daemon, repo):
    pane, watcher = herdr.open(repo), daemon.watch()
    for _ in range(200):
        watcher.socket.connection.send("unasked")
    pane.run("cd /")
    watcher.kinds(pane)
    watcher.socket.connection.close()
    eventually_sync(lambda: daemon.metric("subscribers") == 0)


@needs.linux_only("a way to lower another process's limits")
def test_descriptors_may_run_out_for_a_while(herdr, start_daemon, repo):
    pane, daemon = herdr.open(repo).start_agent(), start_daemon()
    process, watcher = psutil.Process(daemon.process.pid), daemon.watch()
    limit = process.num_fds() + 40
    process.rlimit(resource.RLIMIT_NOFILE, (limit, limit))
    crowd = [socket.create_connection(daemon.address) for _ in range(100)]
    eventually_sync(lambda: process.num_fds() >= limit)
    (repo / "new.txt").touch()
    newcomer = herdr.open(repo)
    eventually_sync(lambda: daemon.log().count("Too many open files") > 1)  # Not only the listener.
    for connection in crowd:
        connection.close()
    watcher.kinds(pane, "git_dirty")
    watcher.kinds(newcomer, "shell_idle")
    eventually_sync(lambda: "accepting connections again" in daemon.log())


@needs.linux_only("a way to lower another process's limits")
def test_what_changes_while_no_descriptor_is_free_shows_afterwards(herdr, start_daemon, repo):
    starting, serving, stopping, staying, agent = (herdr.open(repo) for _ in range(5))
    agent.start_agent()
    daemon = start_daemon()
    watcher, process = daemon.watch(), psutil.Process(daemon.process.pid)
    watcher.chip(starting, "shell_idle")
    for pane in (stopping, staying):
        pane.serve()
        watcher.chip(pane, "dev_server_local")
    limits = process.rlimit(resource.RLIMIT_NOFILE)

    process.rlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    (repo / "new.txt").touch()
    eventually_sync(lambda: "cannot read a repo" in daemon.log())
    starting.run("cat")
    port = serving.serve()
    stopping.reach_prompt()
    agent.block_agent()
    newcomer = herdr.open(repo)
    watcher.until(lambda: watcher.sessions["default"] != "live")
    process.rlimit(resource.RLIMIT_NOFILE, limits)

    watcher.chip(serving, "dev_server_local", label=f":{port} is local-only")
    watcher.chip(staying, "dev_server_local")
    watcher.chip(agent, "git_dirty")
    for pane in (stopping, newcomer):
        watcher.chip(pane, "shell_idle")
    watcher.kinds(starting)
    eventually_sync(
        lambda: (
            (state := daemon.get("/agent-state", pane=agent.id)).is_success
            and state.json().get("blocked")
        )
    )
    actors = daemon.json("/admin/status")["actors"]
    restarted = {name for name, health in actors.items() if health["restarts"]}
    assert restarted <= {"Inbox", "TimelineRecorder"}  # They may be importing a module.


def test_a_full_disk_refuses_pairing_clearly_and_loses_nothing(
    herdr, start_daemon, repo, home, tailnet, cleanup
):
    state = home / ".local/state/crook"
    state.mkdir(parents=True)
    if subprocess.run(
        [needs.program("mount"), "-t", "tmpfs", "-o", "size=1m", "small", state]
    ).returncode:
        needs.missing("no small file system can be mounted")
    cleanup.callback(subprocess.run, ["umount", "--lazy", state])
    pane, daemon = herdr.open(repo), start_daemon()
    device, code = daemon.pair(), daemon.post("/admin/pairing").json()["code"]
    with open(state / "filler", "wb", buffering=0) as filler:
        filler.write(bytes(2_000_000))

    refused = daemon.post("/pair", token=None, code=code)
    assert (refused.status_code, "disk is full" in refused.text) == (507, True)
    daemon.watch(token=device["bearer"]).kinds(pane, "shell_idle")
    os.unlink(state / "filler")
    assert daemon.post("/pair", token=None, code=code).status_code == 200


def test_sigterm_does_not_wait_for_a_long_terminal_message(chaos, start_daemon, home):
    pane, daemon = chaos.herdr.open(home), start_daemon()
    terminal = daemon.socket(f"/attach?pane={pane.id}&mirror=1")
    chaos.stalls = 1.0  # At this pace the message would take twenty minutes.
    terminal.connection.send(b"a\x1b[D" * 6000)
    eventually_sync(lambda: chaos.calls("pane.send_keys"))
    assert daemon.stop() == 0
