import json
import socket
import subprocess

from tests.support.daemon import CROOK, crook
from tests.support.waiting import eventually_sync


def sentence(done):
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert line.startswith("crook: ")
    assert line.endswith((".", "?"))
    return line


def test_commands_find_the_daemon_and_its_token_by_themselves(herdr, start_daemon, repo):
    pane = herdr.open(repo)
    assert "not running" in sentence(crook("suggestions", pane.id))
    daemon = start_daemon(env={"CROOK_ADMIN_TOKEN": ""})
    assert (daemon.state / "admin-token").stat().st_mode & 0o777 == 0o600
    assert (daemon.state / "admin-token").read_text().strip() not in daemon.log()
    assert "Sessions: default (1 pane)." in daemon.log()
    chip = "Start an agent  idle shell in shop\n"
    eventually_sync(lambda: crook("suggestions", pane.id).stdout == chip)
    assert "No pull request: no agent runs in this pane." in crook("explain", pane.id).stdout
    assert json.loads(crook("ports", pane.id, "--json").stdout) == {"ports": []}
    assert "no pane 'w9:p9'" in sentence(crook("explain", "w9:p9"))
    assert "already running" in sentence(crook("serve", "--addr", "127.0.0.1:0"))


def test_watch_follows_the_daemon_across_a_restart(herdr, daemon, repo, cleanup):
    pane = herdr.open(repo)
    watch = cleanup.enter_context(
        subprocess.Popen([CROOK, "watch", "--json"], stdout=subprocess.PIPE)
    )
    cleanup.callback(watch.kill)
    frames = map(json.loads, watch.stdout)
    assert next(frames)["type"] == "snapshot"
    daemon.stop()
    daemon.start()
    assert "snapshot" in (frame["type"] for frame in frames)
    pane.call("pane.close")
    assert {"type": "gone", "pane": pane.id} in frames


def test_watch_draws_a_live_table_on_a_terminal(herdr, daemon, repo):
    terminal = herdr.open(repo.parent)
    terminal.run(f"{CROOK} watch")
    eventually_sync(lambda: "CHIPS" in terminal.screen())
    herdr.open(repo)
    eventually_sync(lambda: "Start an agent  idle shell in shop" in terminal.screen())


def test_a_busy_port_and_a_bad_config_get_one_sentence(home, monkeypatch):
    monkeypatch.setenv("CROOK_HOME", str(home))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in sentence(crook("serve", "--addr", str(taken.getsockname()[1])))
    (home / "config.toml").write_text("addr = ")
    assert "not valid TOML" in sentence(crook("serve"))


def test_an_idle_entry_is_named_by_a_daemon_that_starts_and_by_doctor(herdr, start_daemon):
    daemon = start_daemon(config='allowed_origins = "https://*.a.test"')
    assert "no wildcard" in daemon.log()
    doctor = crook("doctor")
    assert (doctor.returncode, "no wildcard" in doctor.stdout) == (1, True)
