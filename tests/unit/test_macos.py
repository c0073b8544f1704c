"""The portable side on macOS's psutil, with real processes."""

import os
import pty
import shutil
import socket
import subprocess
import sys
import termios
import time

import psutil
import pytest
import trio

from crook.actors.adapters.agents.claude import files
from crook.actors.adapters.herdr.desk import someone_is_at_desk
from crook.actors.adapters.herdr.program import find_programs
from crook.actors.adapters.system.portable_listeners import PortableListenerTable
from crook.actors.adapters.system.portable_processes import PortableProcessTable
from crook.actors.adapters.system.terminals import terminal_of
from crook.actors.observers.shells.inspection import inspect_job
from crook.actors.observers.shells.search import find_shell
from crook.actors.observers.shells.typed import Screen, confirmed_line
from crook.ops.folders import Folders
from tests.support import macos, needs
from tests.support.fake_system import FakeProcesses
from tests.support.herdr import PYTHON
from tests.support.waiting import eventually_sync

TABLE = PortableProcessTable()
FRAMEWORK = "/Library/Frameworks/Python.framework/Resources/Python.app/Contents/MacOS/Python"
WAITS = "print('up', flush=True); input()"
TAKES_TERMINAL = "import fcntl, termios; fcntl.ioctl(2, termios.TIOCSCTTY, 0);"


@pytest.fixture(autouse=True)
def like_macos(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("the imitation reads /proc")
    macos.imitate(monkeypatch.setattr)


@pytest.fixture
def start(cleanup):
    """Start a program, and wait for its first line. It ends when its input does."""

    def start(*command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        child = subprocess.Popen(command, start_new_session=True, **pipes, **options)
        cleanup.enter_context(child)
        child.first_line = child.stdout.readline().decode().strip()
        return child

    return start


@pytest.fixture
def serve(start, cleanup):
    def serve(address="127.0.0.1"):
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as listening:
            listening.bind((address, 0))
            listening.listen()
            child = start("sh", "-c", "echo; read _", pass_fds=[listening.fileno()])
            return child.pid, listening.getsockname()[1]

    return serve


@pytest.fixture
def open_terminal(cleanup):
    def open_terminal(columns):
        ends = pty.openpty()
        for end in ends:
            cleanup.callback(os.close, end)
        termios.tcsetwinsize(ends[0], (30, columns))
        return ends[1]

    return open_terminal


async def on_port(table, port):
    return next((one for one in await table.listeners() if one.port == port), None)


@pytest.mark.parametrize("shift", [3600, -7])
async def test_no_identity_moves_with_the_boot_time(serve, home, shift):
    (pid, port), listeners = serve(), PortableListenerTable()
    process, probe = TABLE.describe(pid), TABLE.probe_shell(pid)
    listener, created = await on_port(listeners, port), psutil.Process(pid).create_time()
    (home / "sessions").mkdir()
    session = f'{{"sessionId": "c", "status": "idle", "startedAt": {time.time() * 1000}}}'
    (home / f"sessions/{pid}.json").write_text(session)

    macos.shift_boot_time(shift)
    assert psutil.Process(pid).create_time() != created
    assert TABLE.describe(pid) == process
    assert TABLE.unix_time(process.started) == created
    assert probe.sample()
    assert await listeners.is_listening(listener.socket_id, pid)
    assert await on_port(PortableListenerTable(), port) == listener
    assert files.read_session(str(home), process)


def test_on_linux_both_sides_store_the_same_identity(monkeypatch):
    from crook.actors.adapters.system.linux_processes import LinuxProcessTable

    monkeypatch.undo()
    process = TABLE.describe(os.getpid())
    assert process.started == LinuxProcessTable().describe(os.getpid()).started
    assert TABLE.unix_time(process.started) == psutil.Process().create_time()


def test_a_terminal_that_is_newer_than_psutils_list_has_its_size(start, open_terminal):
    psutil._psposix.get_terminal_map.cache_clear()
    for columns in (81, 82):
        child = start(PYTHON, "-ISc", TAKES_TERMINAL + WAITS, stderr=open_terminal(columns))
        assert terminal_of(child.pid).columns == columns
    assert terminal_of(start("sh", "-c", "echo; read _").pid) is None


@pytest.mark.parametrize("error", [RuntimeError, SystemError, OSError, PermissionError])
async def test_a_process_that_cannot_be_read_harms_no_other(serve, error):
    (bad, bad_port), (_, port), listeners = serve(), serve(), PortableListenerTable()
    listener = await on_port(listeners, bad_port)

    macos.break_process(bad, error)
    assert await on_port(listeners, bad_port) == listener  # One failure proves nothing.
    assert await on_port(listeners, bad_port) is None
    assert await on_port(listeners, port)
    assert not await listeners.is_listening(listener.socket_id, bad)
    assert not listeners.connections_of(bad)
    reads = (TABLE.cwd, TABLE.arguments, TABLE.environment, TABLE.open_files, TABLE.stdin_is_piped)
    assert not any(read(bad) for read in reads)
    assert TABLE.probe_shell(bad).sample().cwd is None

    macos.break_process(bad, None)
    assert await on_port(listeners, bad_port) == listener


def fail(*_):
    raise RuntimeError


async def test_a_process_that_cannot_be_read_has_not_exited(serve, monkeypatch, autojump_clock):
    process = TABLE.describe(serve()[0])
    with monkeypatch.context() as broken, trio.move_on_after(1) as waiting:
        broken.setattr(psutil.Process, "status", fail)
        await TABLE.wait_for_exit(process)
    assert waiting.cancelled_caught
    psutil.Process(process.pid).kill()
    await TABLE.wait_for_exit(process)


async def test_a_server_is_found_though_its_activity_cannot_be_read(serve, monkeypatch):
    monkeypatch.setattr(psutil.Process, "num_ctx_switches", fail)
    (_, port), listeners = serve(), PortableListenerTable()
    assert await on_port(listeners, port)


def test_herdr_is_asked_about_a_shell_whose_activity_cannot_be_read(start):
    """Or it would seem to stay at its prompt, whatever it ran."""
    pid = start("sh", "-c", "echo; read _").pid
    probe = TABLE.probe_shell(pid)
    eventually_sync(lambda: not probe.needs_group_check())
    macos.break_process(pid, PermissionError)
    assert all(probe.needs_group_check() for _ in range(5))


async def test_a_server_that_has_died_unreaped_is_gone_at_once(serve):
    (pid, port), listeners = serve(), PortableListenerTable()
    assert await on_port(listeners, port)
    psutil.Process(pid).kill()
    eventually_sync(lambda: psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    assert (await on_port(listeners, port), TABLE.describe(pid)) == (None, None)


def test_a_long_name_that_cannot_be_completed_is_not_an_exit(start, home):
    program = shutil.copy(shutil.which("sh"), home / "a-program-with-a-long-name")
    pid = start(program, "-c", "echo; read _").pid
    assert TABLE.describe(pid).name == "a-program-with-a-long-name"
    macos.break_process(pid, SystemError)
    assert TABLE.describe(pid).name == "a-program-with-a"
    assert not someone_is_at_desk("default")


def test_the_kernel_is_not_taken_for_a_process_of_crooks_own_session():
    assert 0 in psutil.pids()
    assert 0 not in TABLE.pids()


@pytest.mark.parametrize(("bound", "address"), [("::ffff:127.0.0.1", "127.0.0.1"), ("::1", "::1")])
async def test_an_ipv6_socket_is_found_at_the_address_that_reaches_it(serve, bound, address):
    assert (await on_port(PortableListenerTable(), serve(bound)[1])).address == address


def test_a_title_is_one_argument_as_on_linux(start):
    script = "process.title = 'npm run dev'; console.log(); process.stdin.resume()"
    pid = start(needs.program("node"), "-e", script).pid
    assert (TABLE.arguments(pid), TABLE.environment(pid)) == (["npm run dev"], {})


def test_herdr_is_found_though_its_shell_shows_no_variables(start, home):
    herdr, socket_path = str(shutil.copy(shutil.which("sh"), home / "herdr")), f"{home}/h.sock"
    shell = int(start(herdr, "-c", "sh -c 'echo $$; read _'; true").first_line)
    assert TABLE.environment(shell) == {}
    assert next(find_programs(socket_path, shell)) == herdr
    built_in = shutil.copy(herdr, f"{socket_path}.cli")
    assert next(find_programs(socket_path, shell)) == built_in


def test_a_claude_that_shows_no_variables_has_crooks_folder(monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/work")
    assert files.config_folder({}) == "/work"
    assert files.config_folder({"HOME": "/other"}) == "/other/.claude"


def job_in_a_shell(arguments, environment):
    table = FakeProcesses()
    table.spawn(10, name="zsh", arguments=("-zsh",))
    table.spawn(11, parent=10, group=11, arguments=arguments, environment=environment)
    return inspect_job(table, 10, 11)


def test_a_nested_shell_is_not_the_panes_because_its_parent_shows_no_variables():
    table, variables = FakeProcesses(), {"HERDR_PANE_ID": "p", "HERDR_SOCKET_PATH": "/h.sock"}
    table.spawn(9, name="herdr")
    table.spawn(10, name="zsh", parent=9)
    table.spawn(11, name="fish", parent=10, environment=variables)
    assert find_shell(table, "/h.sock", "p") is None
    table.running[10].environment = variables
    assert find_shell(table, "/h.sock", "p") == 10


def test_a_framework_python_confirms_its_line_and_is_never_typed_by_its_own_path(home):
    line = ".venv/bin/python app.py"
    assert confirmed_line(Screen([f"$ {line}"], 80), [(FRAMEWORK, "app.py")]) == line
    (program := home / FRAMEWORK[1:]).parent.mkdir(parents=True)
    program.touch(0o700)
    assert not job_in_a_shell((str(program), "app.py"), {"PATH": "/bin"}).plain_words


def test_the_hosts_socket_fits_once_its_links_are_resolved(home, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(home))
    (real := home / ("private" * 12)).mkdir()
    (home / "tmp").symlink_to(real)
    path = Folders(config=home, state=home / "tmp").host_socket()
    with socket.socket(socket.AF_UNIX) as listening:
        listening.bind(os.path.realpath(path))
        assert os.path.exists(path)
