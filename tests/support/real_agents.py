"""The real Claude Code and Codex, in a scratch HOME, with made-up keys and a mock model."""

import contextlib
import json
import os
import shlex
from pathlib import Path

import psutil

from tests.support import needs
from tests.support.mock_model import Call
from tests.support.waiting import eventually_sync

MODULES = Path(__file__).parents[1] / "agents/programs/node_modules"
KEY = "sk-ant-made-up-key-for-the-mock-model"
START_WAIT = 60
# Codex draws its input box at once, but names its model below it only when it has a thread.
READY = {"claude": " mode on", "codex": " default · "}

CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
approval_policy = "on-request"
sandbox_mode = "read-only"

[features]
daemon_updates = false
plugins = false

# Or it offers the newer model, some seconds after it has drawn its input box.
[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
"""


def runs(kind, command, reason="Run it"):
    """The call with which this kind of agent asks to run a command."""
    if kind == "claude":
        return Call("Bash", {"command": command, "description": reason})
    escalation = {"sandbox_permissions": "require_escalated", "justification": reason}
    return Call("exec_command", {"cmd": command, **escalation})


def patches(path, old, new):
    """The call with which Codex asks to replace one line of a file, or without `old` to add it."""
    change = f"Update File: {path}\n@@\n-{old}" if old else f"Add File: {path}"
    return Call("apply_patch", f"*** Begin Patch\n*** {change}\n+{new}\n*** End Patch\n")


def reaches(daemon, pane, *statuses):
    """Wait until crook, at a new look, finds one of these statuses. Gives its whole reply."""

    def state():
        asked = daemon.get("/question", pane=pane.id)
        return asked.status_code == 200 and asked.json()["status"] in statuses and asked.json()

    return eventually_sync(state, within=START_WAIT)


def wait_for_rest(daemon, pane):
    reaches(daemon, pane, "idle", "done")


class RealAgents:
    """Puts both on the PATH of panes whose environment holds nothing else of the machine's."""

    def __init__(self, home, model, monkeypatch):
        self.home, self.model = home, model
        binaries = sorted(MODULES.glob("@anthropic-ai/claude-code-*/claude"))
        if not binaries:
            needs.missing("Claude Code and Codex are not installed: run `make test-agents`")
        folder = home / "bin"
        (folder / "claude").unlink()  # The stand-in.
        (folder / "claude").symlink_to(binaries[0])
        (folder / "codex").symlink_to(MODULES / "@openai/codex/bin/codex.js")
        (folder / "node").symlink_to(needs.program("node"))
        self.environment = {
            "HOME": str(home),
            "PATH": f"{folder}:/usr/local/bin:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": KEY,
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MOCK_KEY": "made-up",
        }
        for name in (".bashrc", ".bash_profile", ".profile"):
            (home / name).write_text(f"export PATH={self.environment['PATH']}\nPS1='$ '\n")
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        self._configure()

    def _configure(self):
        state = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "hasResetAutoModeOptInForDefaultOffer": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {},
        }
        (self.home / ".claude.json").write_text(json.dumps(state))
        (self.home / ".claude").mkdir()
        settings = {"permissions": {"defaultMode": "default"}}
        (self.home / ".claude/settings.json").write_text(json.dumps(settings))
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=self.model.url))
        # Without a package there, Codex copies its own, of 400 MB, before it starts its server.
        packages = self.home / ".codex/packages/app-server-daemon"
        packages.mkdir(parents=True)
        (packages / "current").symlink_to(next(MODULES.glob("@openai/codex-*/vendor/*")))

    def trust(self, folder):
        """Spare both their folder-trust dialog there. Call it before either runs."""
        state = json.loads((self.home / ".claude.json").read_text())
        state["projects"][str(folder)] = {"hasTrustDialogAccepted": True}
        (self.home / ".claude.json").write_text(json.dumps(state))
        with (self.home / ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects."{folder}"]\ntrust_level = "trusted"\n')

    def open(self, herdr, folder, *, columns=150, rows=40):
        """A pane of this size, at its shell's prompt."""
        pane = herdr.open(folder)
        herdr.resize(pane, columns, rows)
        return pane

    def start(self, pane, kind, *arguments, then=""):
        """Start an agent as a person at the desk would, and wait for its input box."""
        pane.run(shlex.join([kind, *arguments]) + then)
        return self.wait_for_box(pane, kind)

    def wait_for_box(self, pane, kind):
        try:
            eventually_sync(lambda: READY[kind] in pane.screen(), within=START_WAIT)
        except AssertionError:
            raise AssertionError(f"{kind} did not start:\n{pane.screen()}") from None
        return pane

    def prompt_at_desk(self, pane, text):
        pane.call("pane.send_input", text=text)
        eventually_sync(lambda: text in pane.screen())
        pane.call("pane.send_keys", keys=["enter"])

    def stop(self):
        """End what outlives the panes, such as Codex's server. Only this test's have its HOME."""
        left = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                environment = process.environ()
                if "MOCK_KEY" in environment and environment.get("HOME") == str(self.home):
                    process.kill()
                    left.append(process)
        psutil.wait_procs(left, timeout=1)
