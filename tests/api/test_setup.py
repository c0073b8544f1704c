"""`crook setup`, with stand-ins for Tailscale and for the service managers, and a real daemon."""

import contextlib
import io
import os
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from crook.ops import service
from crook.ops.checks import reach
from crook.ops.checks.finding import BROKEN, NOTE, OK, Finding
from crook.ops.commands import setup
from crook.ops.daemon.settings import Settings
from crook.ops.errors import UserError
from crook.ops.setup.record import Record, ReplacedService
from tests.support import needs
from tests.support.daemon import CROOK, crook
from tests.support.service_managers import ServiceManagers
from tests.support.tailscale import NAME
from tests.support.waiting import eventually_sync

CONFIG = '# Mine.\naddr = "127.0.0.1:0"\npanes = "herdr"\n\n[machines]\ndesk = "https://desk.test"'
LOGINCTL = """#!/bin/sh
case $2 in
  show-user) [ -e "$0.on" ] && echo Linger=yes || echo Linger=no ;;
  enable-linger) : > "$0.on" ;;
  disable-linger) rm "$0.on" ;;
esac
"""
HERDR = """#!/bin/sh
plugins=~/.config/opencode/plugins
case "$*" in
  "integration status") echo "opencode: not installed ($plugins/herdr-agent-state.js)" ;;
  "integration install opencode") mkdir $plugins && : > $plugins/herdr-agent-state.js ;;
  "integration uninstall opencode") rm $plugins/herdr-agent-state.js ;;
esac
"""


@pytest.fixture
def managers(home, start_herdr, tailscale, tailnet, cleanup):
    """A machine with Claude Code and a config.toml, on which crook has never run."""
    (home / "bin/loginctl").write_text(LOGINCTL)
    (home / "bin/loginctl").chmod(0o755)
    (home / ".config/crook").mkdir()
    (home / ".config/crook/config.toml").write_text(CONFIG)
    stand_ins = ServiceManagers(home / "bin")
    cleanup.callback(stand_ins.stop)
    return stand_ins


def users_files(home):
    """All but the state of crook, of Herdr and of the stand-ins."""
    others = re.compile(
        r"\.local|tailscale|\.config/(herdr|host-)|bin/\.service-managers|\.bash_history"
    )
    paths = [path for path in home.rglob("*") if not others.match(str(path.relative_to(home)))]
    return {path: path.is_file() and path.read_bytes() for path in paths}


@contextlib.contextmanager
def paired(tailscale, printed):
    """A phone that has scanned the code."""
    url, code = re.search(r"(https://\S+)/#pair=(\S+)", printed).groups()
    with tailscale.phone() as phone:
        phone.base_url = url
        bearer = phone.post("/pair", json={"code": code, "device_name": "phone"}).json()["bearer"]
        phone.headers["Authorization"] = f"Bearer {bearer}"
        yield phone


def preview(phone, pane):
    def link():
        row = phone.get("/suggestions", params={"pane": pane.id}).json().get("suggestions")
        return row and row[0]["params"].get("url")

    return eventually_sync(link)


def test_it_leads_to_https_previews_runs_twice_and_undoes_itself(herdr, managers, tailscale, home):
    pane = herdr.open(home)
    pane.serve("0.0.0.0")
    before = users_files(home)
    done = crook("setup", input="y\n")
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(re.findall(r"^  \d\. ", done.stdout, re.MULTILINE)) == 5
    assert done.stdout.count("Go ahead?") == 1
    assert (home / ".claude/skills/crook/hooks/hooks.json").exists()
    with paired(tailscale, done.stdout) as phone:
        assert phone.base_url == f"https://{NAME}:8787"
        link = preview(phone, pane)
        assert link.startswith(f"https://{NAME}:")
        assert phone.get(link).json()["headers"]["Host"].startswith("localhost:")
        assert "url" not in phone.get("/ports", params={"pane": pane.id}).json()["ports"][0]

        typed = phone.get(f"http://{NAME}:8787/health?a=b", follow_redirects=False)
        assert typed.headers["Location"] == f"https://{NAME}:8787/health?a=b"

        pid, after = managers.pid, users_files(home)
        again = crook("setup", input="")
        assert (again.returncode, "#pair=" in again.stdout) == (0, True)
        assert (managers.pid, users_files(home)) == (pid, after)
        assert f"https://{NAME}:8787/#pair=" in crook("pair").stdout
        doctor = crook("doctor")
        assert (doctor.returncode, f"{NAME}:8787 leads to crook" in doctor.stdout) == (0, True)

        renewed = tailscale.issue()
        service.start(service.describe())
        assert phone.get(link).is_success
        eventually_sync(lambda: tailscale.certificate_at(httpx.URL(link).port) == renewed)

    undone = crook("setup", "--undo", "--yes")
    assert undone.returncode == 0, undone.stderr
    assert (managers.pid, users_files(home)) == (None, before)
    assert not {"setup.json", "tailnet.pem"} & set(os.listdir(home / ".local/state/crook"))
    assert "added nothing" in crook("setup", "--undo").stdout


def test_an_update_that_keeps_the_version_restarts_the_service(herdr, managers, monkeypatch):
    setup.run(ask=False, with_service=True)
    before = managers.pid
    monkeypatch.setattr(setup, "code_stamp", lambda: "installed since")
    setup.run(ask=False, with_service=True)
    assert managers.pid not in (before, None)


def test_it_names_an_entry_of_the_settings_that_is_ignored(managers, tailscale, home, capsys):
    (home / ".config/crook/config.toml").write_text('allowed_origins = "https://*.a.test"')
    tailscale.set(running=False)
    with pytest.raises(UserError, match="Mend that"):
        setup.run(ask=False, with_service=True)
    assert "wildcard" in capsys.readouterr().out


def test_an_earlier_service_and_what_tailscale_serves_carry_on(
    herdr, managers, tailscale, tailnet, home, capsys, monkeypatch
):
    monkeypatch.setattr(service.sys, "platform", "darwin")
    monkeypatch.setenv("CROOK_HOME", str(home / ".config/crook"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    earlier = service.describe(addr=f"{tailnet.ADDRESS}:8787")
    service.start(earlier)
    tailscale.set(serve={"TCP": {"8800": {}}, "Foreground": {"id": {"TCP": {"8801": {}}}}})
    pane = herdr.open(home)
    pane.serve("127.0.0.1")
    with socket.create_server((tailnet.ADDRESS, 8802)):
        setup.run(ask=False, with_service=True)
    with paired(tailscale, capsys.readouterr().out) as phone:
        assert phone.base_url.port == 8803
        assert phone.get(preview(phone, pane)).is_success
        phone.base_url = f"http://{tailnet.ADDRESS}:8787"
        assert (link := preview(phone, pane)).startswith(f"http://{tailnet.ADDRESS}:")
        assert phone.get(link).is_success
        setup.undo(ask=False)
        assert (earlier.path.read_text(), phone.get("/info").is_success) == (earlier.content, True)
    with pytest.raises(ConnectionRefusedError):
        tailscale.certificate_at(8803)


@pytest.mark.parametrize(
    ("state", "text", "fix"),
    [
        (None, "not installed", "tailscale.com/download"),
        ({"running": False}, "not running", "tailscaled|Open the"),
        ({"backend": "Stopped"}, "not connected", "tailscale up|Connect"),
        ({"backend": "NeedsLogin"}, "logged out", "tailscale up|Connect"),
        ({"backend": "NeedsMachineAuth"}, "not yet approved", "admin/machines"),
        ({"tun": False}, "userspace networking", "--tun=userspace-networking"),
        ({"magic_dns": False, "https": False}, "MagicDNS is off", "admin/dns"),
        ({"https": False}, "HTTPS is not enabled", "admin/dns"),
        ({"operator": False}, "only to its operator", r"set --operator=\$USER"),
        ({"shields": True}, "blocks incoming", "shields-up=false|Allow"),
    ],
)
def test_each_thing_that_is_missing_has_one_fix_and_doctor_gives_the_same(
    tailscale, home, capsys, monkeypatch, state, text, fix
):
    monkeypatch.setenv("PATH", "/nowhere")
    if state is None:
        (home / "tailscale/tailscale").unlink()
    else:
        tailscale.set(**state)
        monkeypatch.setenv("CROOK_TAILSCALE", str(home / "tailscale/tailscale"))
    before = users_files(home)
    with pytest.raises(UserError, match="Mend that"):
        setup.run(ask=False, with_service=True)
    assert (users_files(home), tailscale.issued) == (before, 0)
    said = " ".join(capsys.readouterr().out.split())
    for level, settings in ((NOTE, Settings()), (BROKEN, Settings(tailscale_https=True))):
        cause, alerts = reach.check_phones(settings, None, "")
        assert (cause.level, text in cause.text) == (level, True)
        assert re.search(fix, cause.fix)
        assert said.endswith(f"{cause.text} {cause.fix}")
        assert alerts.text.startswith("Alerts cannot work, because")


@pytest.mark.parametrize("answer", ["n\n", "", "\n", "yellow\n"])
def test_nothing_changes_without_a_yes(managers, tailscale, home, monkeypatch, answer):
    before = users_files(home)
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    with pytest.raises(UserError, match="Nothing was changed"):
        setup.run(ask=True, with_service=True)
    assert (users_files(home), tailscale.issued, managers.pid) == (before, 0, None)


def test_a_refused_certificate_leaves_all_as_it_was(managers, tailscale, home, capsys):
    before = users_files(home)
    tailscale.set(refusal="acme: urn:ietf:params:acme:error:rateLimited")
    with pytest.raises(UserError):
        setup.run(ask=False, with_service=True)
    assert "rateLimited" in capsys.readouterr().out
    assert (users_files(home), managers.pid) == (before, None)


def test_no_code_is_shown_for_an_address_that_a_phone_would_refuse(managers, monkeypatch, capsys):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(UserError):
        setup.run(ask=False, with_service=True)
    said = capsys.readouterr().out
    assert f"{NAME}:8787 does not answer: unable to get local issuer" in said
    assert "#pair=" not in said


def test_without_a_service_manager_it_says_what_is_left(managers, tailscale, home, start_daemon):
    managers.end_session()
    with pytest.raises(UserError, match="Start `crook serve`"):
        setup.run(ask=False, with_service=True)
    daemon = start_daemon(config=(home / ".config/crook/config.toml").read_text())
    eventually_sync(lambda: daemon.json("/info").get("public_url") == f"https://{NAME}:8787")
    assert "#pair=" in crook("setup").stdout

    tailscale.set(backend="Stopped")
    assert "Tailscale is not connected" in crook("pair").stdout
    tailscale.set(backend="Running", name="desk.tail1234.ts.net")
    assert "not yet serving on desk" in crook("pair").stdout

    tailscale.set(name=NAME, serve={"TCP": {"8787": {"HTTPS": True}}})
    doctor = crook("doctor")
    assert (doctor.returncode, "has taken crook's port" in doctor.stdout) == (1, True)


def test_a_daemon_that_was_started_by_hand_is_left_alone(
    managers, tailscale, tailnet, start_daemon
):
    daemon = start_daemon(addr=f"{tailnet.ADDRESS}:8787", config=f'public_url = "http://{NAME}"')
    with pytest.raises(UserError, match=f'--no-service.* addr = "{tailnet.ADDRESS}:8787"'):
        setup.run(ask=False, with_service=True)
    assert (tailscale.issued, daemon.process.poll()) == (0, None)


def test_ctrl_c_while_it_waits_for_the_certificate_is_no_crash(managers, home, monkeypatch):
    slow = home / "bin/slow"
    wait = 'case "$*" in *--key-file*) : > ~/waiting; exec sleep 60;; esac'
    slow.write_text(f'#!/bin/sh\n{wait}\nexec ~/tailscale/tailscale "$@"\n')
    slow.chmod(0o755)
    monkeypatch.setenv("CROOK_TAILSCALE", str(slow))
    with subprocess.Popen(
        [CROOK, "setup", "--yes"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        eventually_sync((home / "waiting").exists)
        process.send_signal(signal.SIGINT)
        said, complaint = process.communicate(timeout=30)
    assert (process.returncode, complaint, "Stopped part-way" in said) == (130, "", True)


@pytest.mark.parametrize("lingers", [True, False])
def test_undo_names_the_command_for_a_linger_that_it_may_not_turn_off(
    managers, home, capsys, lingers
):
    (home / "bin/loginctl").write_text(LOGINCTL.replace('rm "$0.on"', "exit 1"))
    if lingers:
        (home / "bin/loginctl.on").touch()
    Record(linger=True).save()
    setup.undo(ask=False)
    assert ("sudo loginctl disable-linger" in capsys.readouterr().out) is lingers


def test_an_earlier_service_that_no_longer_starts_does_not_hold_up_undo(managers, capsys):
    described = service.describe()
    service.write(described)
    earlier = service.describe(addr="no address").content
    Record(service=ReplacedService(earlier, was_active=True)).save()
    setup.undo(ask=False)
    assert "did not start" in capsys.readouterr().out
    assert (described.path.read_text(), Record.load()) == (earlier, Record())


def test_sudo_is_refused(tailscale, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setenv("SUDO_USER", "ada")
    monkeypatch.setenv("SUDO_COMMAND", "/home/ada/.local/bin/crook setup")
    with pytest.raises(UserError, match="without sudo"):
        setup.run(ask=False, with_service=False)
    with pytest.raises(UserError, match="without sudo"):
        setup.undo(ask=False)


def test_an_earlier_service_keeps_its_variables_and_its_shells_are_not_ended_unsaid(
    managers, tailnet, home, monkeypatch
):
    with monkeypatch.context() as earlier:
        earlier.setenv("CROOK_HOME", str(home / "kept"))
        earlier.setenv("CROOK_ADDR", f"{tailnet.ADDRESS}:8787")
        (home / "kept").mkdir()
        (home / "kept/config.toml").write_text('panes = "builtin"')
        service.start(service.describe())
    said = crook("setup", input="n\n").stdout
    assert f"tailscale.port = 8800 in {home}/kept/config.toml" in said
    assert "service. That ends the shells" in said


@pytest.mark.parametrize(
    ("settings", "url", "is_running", "last"),
    [
        (Settings(tailscale_https=True), "", False, "because crook is not running"),
        (Settings(), f"https://{NAME}:8787", True, "No phone has alerts on"),  # A bad config.toml.
        (Settings(tailscale_https=True), "https://old.test", True, "No phone has alerts on"),
    ],
)
def test_doctor_blames_https_only_when_there_is_none(monkeypatch, settings, url, is_running, last):
    monkeypatch.setattr(reach, "check_tailnet", lambda _: [Finding(OK, "It leads to crook.")])
    monkeypatch.setattr(reach, "_check_url", lambda *_, **__: Finding(BROKEN, "It has expired."))
    site = {"name": NAME, "address": "100.64.0.7", "port": 8787}
    status = {"address": "127.0.0.1", "tailnet": {"site": site}} if is_running else None
    *_, alerts = reach.check_phones(settings, status, url)
    assert last in alerts.text


def test_doctor_says_that_plain_http_gives_no_alerts_and_needs_no_dns(
    start_daemon, tailscale, tailnet
):
    start_daemon(addr=f"{tailnet.ADDRESS}:8787", config=f'public_url = "http://{NAME}:8787"')
    said = " ".join(crook("doctor").stdout.split())
    assert f"ok http://{NAME}:8787 leads to crook." in said
    assert said.endswith("because browsers need HTTPS for them. Run `crook setup`.")
    assert "Alerts cannot work at this address" in crook("pair").stdout


def test_opencode_gets_herdrs_plugin_and_loses_it(managers, home):
    if real := os.environ.get("HERDR_BIN"):
        (home / "bin/herdr").symlink_to(real)
    else:
        (home / "bin/herdr").write_text(HERDR)
        (home / "bin/herdr").chmod(0o755)
    (home / "bin/opencode").symlink_to(needs.program("true"))
    (home / ".config/opencode").mkdir()
    with pytest.raises(UserError, match="One step is left"):
        setup.run(ask=False, with_service=False)
    assert list((home / ".config/opencode/plugins").iterdir())
    setup.undo(ask=False)
    assert not list((home / ".config/opencode").rglob("*.js"))
