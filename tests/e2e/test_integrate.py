import json
import socket
import subprocess

import pytest

from tests.support.daemon import crook


@pytest.fixture
def plugin(home):
    return home / ".claude/skills/crook"


def run_hook(plugin, event, **fields):
    (entry,) = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"][event]
    payload = json.dumps({"hook_event_name": event, **fields}).encode()
    command = entry["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=payload, capture_output=True, timeout=30)
    return done.returncode, done.stdout, done.stderr


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_is_safe_to_run_twice_and_removing_it_leaves_the_users_files(home, plugin):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"hooks": {}} // as typed')
    before = files_in(home / ".claude")
    assert crook("integrate").returncode == 0
    installed = files_in(home / ".claude")
    assert ("already" in crook("integrate").stdout, files_in(home / ".claude")) == (True, installed)
    assert [crook("integrate", "--remove").returncode for _ in range(2)] == [0, 0]
    assert (files_in(home / ".claude"), plugin.exists()) == (before, False)


def test_a_skill_of_the_users_with_its_name_is_left_alone(plugin):
    plugin.mkdir(parents=True)
    (plugin / "SKILL.md").write_text("mine")
    for arguments in ([], ["--remove"]):
        refused = crook("integrate", *arguments)
        assert (refused.returncode, "left alone" in refused.stderr) == (1, True)
    assert files_in(plugin) == {plugin / "SKILL.md": b"mine"}


def test_doctor_follows_the_hooks_from_absent_to_broken(daemon, plugin):
    assert "no hooks of crook's" in crook("doctor").stdout
    crook("integrate")
    assert "ok      Claude Code has crook's hooks." in crook("doctor").stdout
    (daemon.state / "hooks.sock").unlink()
    assert "hooks cannot reach crook" in crook("doctor").stdout
    (plugin / "hooks/hook.py").unlink()
    assert "hooks are damaged" in crook("doctor").stdout


def test_a_hook_is_silent_and_returns_when_crook_is_stopped_or_frozen(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "it's $here"))
    monkeypatch.setenv("CROOK_HOME", str(home))
    crook("integrate")
    plugin, quiet = home / "it's $here/skills/crook", (0, b"", b"")
    assert run_hook(plugin, "PermissionRequest") == quiet
    with socket.socket(socket.AF_UNIX) as frozen:
        frozen.bind(str(home / "hooks.sock"))
        frozen.listen()
        assert run_hook(plugin, "PostToolUse", tool_response="x" * 5_000_000) == quiet
        assert run_hook(plugin, "PermissionRequest", agent_id="a subagent") == quiet
        with frozen.accept()[0] as first:
            assert b"PostToolUse" in first.recv(100)
