import os
import pty
import shutil
import subprocess
import time

import pytest

from crook.actors.adapters.agents.presence import find_agent
from crook.actors.adapters.herdr.desk import AWAY_AFTER, someone_is_at_desk
from crook.actors.adapters.herdr.kinds import recognise
from tests.support import needs
from tests.support.fake_system import FakeProcesses


@pytest.mark.parametrize(
    ("name", "command", "kind"),
    [
        ("claude.exe", "/lib/claude.exe --resume", "claude"),
        ("2.1.358", "claude", "claude"),
        (".codex-wrapped", "/nix/store/x/bin/.codex-wrapped", "codex"),
        ("MainThread", "node --require ./a.js /lib/bin/codex.js", "codex"),
        ("opencode2", "opencode2", "opencode"),
        ("node", "node /lib/node_modules/@qwen-code/qwen-code/dist/index.js", "qwen"),
        ("node", "node /lib/node_modules/vite/dist/cli.js", None),
        ("node", "node /lib/node_modules/@oh-my-pi/pi-coding-agent/dist/cli.js", "omp"),
        ("node", "node /lib/node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js", "pi"),
        ("node", "node /lib/node_modules/@moonshot-ai/kimi-code/dist/main.mjs", "kimi"),
        ("MainThread", "node /lib/node_modules/@letta-ai/letta-code/letta.js --new", "letta"),
        ("letta", "letta", "letta"),
        ("letta", "python3 /bin/letta server", None),
        ("muse-bin-1.4.1-", "/bin/muse-bin-1.4.1-R4503.1", "muse"),
        ("muse-binary", "muse-binary", None),
        ("tee", "tee claude", None),
        ("ssh", "ssh box claude", None),
    ],
)
def test_an_agent_is_known_by_any_name_that_herdr_knows(name, command, kind):
    assert recognise(name, command.split()) == kind


def test_the_agent_is_preferred_to_its_launcher_and_its_children():
    table = FakeProcesses()
    table.spawn(1, name="sh", arguments=("sh", "/bin/claude"), started=1)
    table.spawn(2, name="claude", arguments=("/lib/claude",), started=2)
    table.spawn(3, name="claude", arguments=("/lib/claude", "mcp", "serve"), started=3)
    assert find_agent("claude", [3, 1, 2, 9], table).process.pid == 2
    assert find_agent("codex", [1, 2, 3], table) is None


def test_a_link_or_a_sandbox_may_hide_it_and_a_stopped_one_is_not_there(home):
    table = FakeProcesses()
    (home / "cc").symlink_to(home / "claude")
    table.spawn(1, name="cc", arguments=(str(home / "cc"),))
    table.spawn(2, name="bwrap", environment={"HERDR_AGENT": "claude"})
    table.spawn(3, name="claude", stopped=True)
    assert [bool(find_agent("claude", [pid], table)) for pid in (1, 2, 3)] == [True, True, False]


@pytest.mark.parametrize(
    ("options", "session", "other"),
    [
        ([], "default", "work"),
        (["--session", "work"], "work", "default"),
        (["--session=work"], "work", "default"),
    ],
)
@needs.linux_only("processes that take the name of a link")
def test_someone_is_at_the_desk_while_a_client_has_had_keys(home, cleanup, options, session, other):
    assert not someone_is_at_desk(session)
    keyboard, terminal = pty.openpty()
    cleanup.callback(os.close, keyboard)
    cleanup.callback(os.close, terminal)
    (home / "herdr").symlink_to(shutil.which("sh"))
    command = [home / "herdr", "-c", "read key; echo heard; read key", *options]
    client = cleanup.enter_context(
        subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE)
    )
    cleanup.callback(client.kill)
    long_ago = time.time() - AWAY_AFTER - 1
    os.utime(os.ttyname(terminal), (long_ago, long_ago))
    assert not someone_is_at_desk(session)
    os.write(keyboard, b"x\n")
    client.stdout.readline()
    assert someone_is_at_desk(session)
    assert not someone_is_at_desk(other)
