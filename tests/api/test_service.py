"""`crook service`, with stand-ins for the managers that run the real daemon."""

import os
import plistlib
import socket
import subprocess
import sys

import psutil
import pytest

from crook.ops import log_file, service
from crook.ops.daemon.state import DaemonInfo, daemon_lock, find_daemon, write_daemon_info
from crook.ops.errors import UserError
from crook.ops.folders import Folders
from crook.ops.service import files
from crook.ops.service import managers as service_managers
from crook.ops.service.environment import withheld_secrets
from tests.support import needs
from tests.support.daemon import crook
from tests.support.service_managers import ServiceManagers
from tests.support.waiting import eventually_sync

each_manager = pytest.mark.parametrize("manager", ["systemd", "launchd"])


@pytest.fixture
def managers(home, cleanup, monkeypatch):
    monkeypatch.setenv("CROOK_HOME", str(home / "crook"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    (home / "crook").mkdir()
    (home / "crook/config.toml").write_text('addr = "127.0.0.1:0"\npanes = "herdr"\n')
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    stand_ins = ServiceManagers(home / "bin")
    cleanup.callback(stand_ins.stop)
    return stand_ins


def agent_environment():
    return plistlib.loads(service.describe("launchd").content.encode())["EnvironmentVariables"]


@each_manager
def test_a_second_install_leaves_a_new_daemon_running_and_uninstall_ends_it(
    manager, managers, home, cleanup, monkeypatch
):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "known only to the shell"))
    cleanup.callback(os.umask, os.umask(0o002))
    managers.disable_label()
    described = service.describe(manager)
    assert not service.is_active(described)
    service.start(described)
    first = managers.pid
    again = crook("service", "install", "--manager", manager)
    assert "crook is started." in again.stdout, again.stderr
    assert managers.pid not in (first, None)
    assert find_daemon(Folders.find())
    assert psutil.Process(managers.pid).cwd() == str(home)
    assert service.is_active(described)

    service.remove(described)
    assert (managers.pid, described.path.exists(), managers.is_enabled) == (None, False, False)
    service.remove(described)


@each_manager
def test_a_daemon_that_cannot_start_is_reported_in_its_own_words(manager, managers):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        described = service.describe(manager, f"127.0.0.1:{port}")
        with pytest.raises(UserError, match=f"crook did not start: .*{port}"):
            service.start(described)
    assert not service.is_active(described)


@pytest.mark.parametrize(
    ("manager", "cause"),
    [("systemd", "no session.*No medium found"), ("launchd", "no desktop"), ("rc.d", "Only root")],
)
def test_with_no_session_nothing_is_written_and_a_file_can_still_be_removed(
    manager, cause, managers
):
    managers.end_session()
    described = service.describe(manager)
    with pytest.raises(UserError, match=cause):
        service.start(described)
    assert not described.path.exists()
    service.write(described)
    service.remove(described)
    assert not described.path.exists()


def test_a_missing_systemctl_and_a_python_in_a_cache_each_get_their_fix(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home / "nothing"))
    assert "no systemctl" in service.why_unavailable(service.describe("systemd"))
    (home / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(home / "archive-v0/x"))
    assert "`uv tool install`" in service.why_unavailable(service.describe("systemd"))


def test_a_daemon_that_was_started_by_hand_is_not_fought_with(managers):
    folders = Folders.find()
    with daemon_lock(folders):
        write_daemon_info(folders, DaemonInfo(url="http://127.0.0.1:1", token="t"))
        with pytest.raises(UserError, match="Stop that `crook serve`"):
            service.start(service.describe("launchd"))


def test_a_refusal_that_lasts_is_reported_without_the_advice_to_be_root(managers, monkeypatch):
    monkeypatch.setattr(service_managers, "BOOTSTRAP_DEADLINE", 0)
    described = service.describe("launchd")
    service.write(described)
    described.path.chmod(0o666)
    with pytest.raises(UserError, match=r"Input/output error\. Allow it in the background"):
        described.manager.restart()


def test_launchds_log_is_rotated_at_the_start_and_while_the_daemon_runs(managers, home):
    log, older = home / "crook/crook.log", home / "crook/crook.log.1"
    log.write_bytes(b"x" * 2 * log_file.MAX_BYTES + b"last run\n")
    service.start(service.describe("launchd"))
    eventually_sync(lambda: b"is listening" in log.read_bytes())
    assert older.read_bytes().endswith(b"last run\n")

    with log.open("ab") as as_a_child_would:
        as_a_child_would.write(b"x" * log_file.MAX_BYTES + b"Traceback\n")
    eventually_sync(lambda: log.stat().st_size < 10_000)
    assert b"Traceback\n" in older.read_bytes()
    assert older.stat().st_size == log_file.MAX_BYTES


def test_the_service_inherits_what_decides_where_crook_looks_and_no_secret(home, monkeypatch):
    kept = {"GH_HOST": "git.test", "SSL_CERT_FILE": "/ca.pem", "http_proxy": "http://proxy.test"}
    secrets = {"GH_TOKEN": "hush", "CROOK_ADMIN_TOKEN": "hush", "HTTPS_PROXY": "me:hush@proxy.test"}
    for name, value in (kept | secrets).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", "/one:.:/one")
    monkeypatch.setenv("HERDR_BIN_PATH", "/opt/herdr/herdr")
    assert agent_environment().items() >= (kept | {"PATH": "/one:/opt/herdr"}).items()
    assert "hush" not in service.describe("launchd").content + "".join(withheld_secrets())
    assert all(name in "".join(withheld_secrets()) for name in secrets)


def test_the_service_inherits_the_variables_that_the_settings_paths_use(
    managers, home, monkeypatch
):
    monkeypatch.setenv("WORK", "/work")
    (home / "crook/config.toml").write_text('[setup]\n"$WORK/shop" = "make"')
    assert agent_environment()["WORK"] == "/work"
    (home / "crook/config.toml").write_text("broken")
    assert "WORK" not in agent_environment()


def test_herdrs_socket_is_inherited_only_if_crook_would_not_find_it(home, monkeypatch):
    (home / ".config/herdr/sessions/work").mkdir(parents=True)
    for usual in (home / ".config/herdr/sessions/work/herdr.sock", Folders.find().host_socket()):
        monkeypatch.setenv("HERDR_SOCKET_PATH", str(usual))
        assert "HERDR_SOCKET_PATH" not in agent_environment()
    monkeypatch.setenv("HERDR_SOCKET_PATH", str(home / "mine.sock"))
    assert agent_environment()["HERDR_SOCKET_PATH"] == str(home / "mine.sock")


@pytest.mark.skipif(sys.platform != "linux", reason="systemd runs on Linux only")
def test_systemd_accepts_the_unit_with_odd_characters_in_its_paths(home):
    folder = home / "odd %h $path é"
    folder.mkdir()
    (folder / "python").symlink_to(sys.executable)
    job = files.Job([f"{folder}/python", "$x"], {"PATH": '/odd %h "$path\\'}, str(folder))
    (home / "crook.service").write_text(files.systemd_unit(job))
    command = [needs.program("systemd-analyze"), "verify", home / "crook.service"]
    verdict = subprocess.run(command, capture_output=True, text=True)
    assert (verdict.returncode, "crook.service" in verdict.stderr) == (0, False), verdict.stderr


def test_on_freebsd_the_script_is_written_for_root_to_install(home):
    said = crook("service", "install", "--manager", "rc.d").stdout
    assert "As root: install" in said
    assert "started" not in said
    assert subprocess.run(["sh", "-n", service.describe("rc.d").path]).returncode == 0
