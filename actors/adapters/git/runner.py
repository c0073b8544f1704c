"""Runs git so that it writes nothing, takes no lock and starts no program that a repo names."""

import contextlib
import math
import os
import shutil
import subprocess
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import attrs
import trio

from crook.actors.adapters.git.slots import MAX_WAIT, NoSlot, Slots
from crook.actors.support.children import end_child
from crook.actors.support.threads import DiskTimeout, in_thread

DEADLINE = 20.0
MAX_OUTPUT = 64 * 1024 * 1024
MAX_STDERR = 16 * 1024
MAX_HUNG = 1000
SEARCH_EVERY = 10.0  # For git on PATH.
SEARCH_DEADLINE = 2.0
SEARCH_AFTER_HANG = 60.0
NOT_INSTALLED = "git is not installed."

SAFE_OPTIONS = (
    "--no-optional-locks",  # Plain `status` takes index.lock, which breaks an agent's rebase.
    "--literal-pathspecs",
    *("-c", "diff.autoRefreshIndex=false"),  # `diff` ignores --no-optional-locks.
    *("-c", "core.fsmonitor="),
    *("-c", "core.hooksPath=/dev/null"),
    *("-c", "core.quotePath=false"),
)
SAFE_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    # A partial clone fetches what it lacks, through a transport that its config can name.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
# Other GIT_ variables would point every call at one repo, such as that of the hook we started in.
KEPT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")


class GitError(Exception):
    """git is missing, slow or failing. Its text is one sentence for the user."""


class TooMuchOutput(GitError):
    """git printed more than crook will read."""


class MissingObjects(GitError):
    """A partial clone has not fetched what was asked for."""


class Output(NamedTuple):
    """What one git process printed, and its exit status."""

    status: int
    stdout: bytes
    error_line: str
    cut: bool = False  # It printed more than the limit, and was stopped.


class GitRunner:
    """Starts every git process, within the limits of slots.py and a deadline."""

    def __init__(self, counts: Counter[str] | None = None) -> None:
        self._counts = Counter[str]() if counts is None else counts
        self._slots = Slots()
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name in KEPT_VARIABLES
        } | SAFE_ENVIRONMENT
        # git runs filters from the repo's root, where "." would find the repo's own programs.
        self._environment["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        self._program: str | None = None
        self._find_program_at = -math.inf
        self._hung: dict[str, None] = {}  # Directories whose last call timed out, oldest first.
        self._unkillable: dict[trio.Process, str] = {}  # With their directories.

    async def run(
        self,
        directory: str,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        limit: int,
        stdin: bytes = b"",
    ) -> Output:
        """Run git in a directory, and collect up to `limit` bytes from it. Raises GitError."""
        command = [await self._find_program(), "-C", directory, *SAFE_OPTIONS, *arguments]
        call = partial(self._run_now, directory, command, environment, limit, stdin)
        try:
            return await self._slots.run(directory, call, slow=directory in self._hung)
        except NoSlot:
            raise GitError(f"git is busy: crook waited {MAX_WAIT:g} s for a turn.") from None

    async def write(self, directory: str, arguments: Sequence[str], within: float) -> Output:
        """Run a command that changes a repo. It takes no slot, where it might be run twice."""
        command = [await self._find_program(), "-C", directory, *SAFE_OPTIONS, *arguments]
        process = await self._start(command, {}, has_input=False)
        try:
            with trio.move_on_after(within):
                return await _collect(process, MAX_OUTPUT, b"")
            raise GitError(f"git did not finish within {within:g} s.")
        finally:
            await end_child(process)

    async def _find_program(self) -> str:
        """Find git on PATH. A spawn that did so itself could hang, and cannot be cancelled."""
        if self._program is None or trio.current_time() >= self._find_program_at:
            self._find_program_at = trio.current_time() + SEARCH_EVERY
            search = partial(shutil.which, "git", path=self._environment.get("PATH"))
            try:
                self._program = await in_thread(search, key="PATH", within=SEARCH_DEADLINE)
            except DiskTimeout:
                self._find_program_at = trio.current_time() + SEARCH_AFTER_HANG
                if self._program is None:
                    raise GitError("git cannot be found: a directory on PATH hangs.") from None
        if self._program is None:
            raise GitError(NOT_INSTALLED)
        return self._program

    async def _run_now(
        self,
        directory: str,
        command: list[str],
        environment: Mapping[str, str],
        limit: int,
        stdin: bytes,
    ) -> Output:
        """Run one process to its end or the deadline, and note if the directory hangs."""
        # A process in a dead mount can outlive SIGKILL, and each retry would add another.
        self._unkillable = {p: place for p, place in self._unkillable.items() if p.poll() is None}
        if directory in self._unkillable.values():
            raise GitError("an earlier git still hangs here: its mount may be hung.")
        process = await self._start(command, environment, has_input=bool(stdin))
        try:
            with trio.move_on_after(DEADLINE):
                output = await _collect(process, limit, stdin)
                self._hung.pop(directory, None)
                return output
            self._hung[directory] = None
            if len(self._hung) > MAX_HUNG:
                del self._hung[next(iter(self._hung))]
            raise GitError(f"git did not answer within {DEADLINE:g} s.")
        finally:
            await end_child(process)
            if process.returncode is None:
                self._unkillable[process] = directory

    async def _start(
        self, command: list[str], environment: Mapping[str, str], *, has_input: bool
    ) -> trio.Process:
        self._counts["git_processes"] += 1
        try:
            return await trio.lowlevel.open_process(
                command,
                stdin=subprocess.PIPE if has_input else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**self._environment, **environment},
                start_new_session=True,
            )
        except FileNotFoundError:
            self._program = None
            raise GitError(NOT_INSTALLED) from None
        except OSError as error:
            raise GitError(f"git cannot be started: {error.strerror}.") from None


async def _read(stream: trio.abc.ReceiveStream | None, into: bytearray, limit: int) -> None:
    """Append a pipe's output to `into`, until it ends or passes the limit."""
    while stream and len(into) <= limit and (chunk := await stream.receive_some(256 * 1024)):
        into += chunk


async def _write(stream: trio.abc.SendStream, content: bytes) -> None:
    """Send a process all its input. If it stops reading, its status says why."""
    async with stream:
        with contextlib.suppress(trio.BrokenResourceError):
            await stream.send_all(content)


async def _collect(process: trio.Process, limit: int, stdin: bytes) -> Output:
    """Serve the pipes and wait for the exit. It stops early past `limit` bytes of output."""
    stdout, stderr = bytearray(), bytearray()

    async def read_stderr() -> None:
        await _read(process.stderr, stderr, MAX_STDERR)
        while process.stderr and await process.stderr.receive_some():
            pass  # git would block on a full pipe.

    async with trio.open_nursery() as nursery:
        nursery.start_soon(read_stderr)
        if process.stdin:
            nursery.start_soon(_write, process.stdin, stdin)
        await _read(process.stdout, stdout, limit)
        if len(stdout) > limit:
            nursery.cancel_scope.cancel()
    if len(stdout) > limit:
        return Output(0, bytes(stdout[:limit]), "", cut=True)
    lines = stderr.decode(errors="replace").splitlines()
    fatal = [line.removeprefix("fatal: ") for line in lines if line.startswith("fatal: ")]
    error_lines = fatal or lines or [""]
    return Output(await process.wait(), bytes(stdout), error_lines[0][:200])


@attrs.frozen
class Git:
    """git in one directory. Commands that read file contents need programs.py's overrides."""

    runner: GitRunner
    directory: str
    overrides: tuple[str, ...] = ()
    environment: Mapping[str, str] = attrs.field(factory=dict, hash=False)  # For every call.

    async def attempt(
        self, *arguments: str, environment: Mapping[str, str] = {}, limit: int = MAX_OUTPUT
    ) -> Output:
        """Run a command and return its output whatever its status, where failure is an answer."""
        return await self.runner.run(
            self.directory,
            [*self.overrides, *arguments],
            {**self.environment, **environment},
            limit,
        )

    async def read(self, *arguments: str) -> str:
        """Run a command and return all that it printed. Raises GitError if it fails."""
        return os.fsdecode(_all_of(await self.attempt(*arguments), arguments[0]))

    async def feed(self, stdin: bytes, *arguments: str) -> bytes:
        """Like `read`, for a command that takes input. Its output is not decoded."""
        command = [*self.overrides, *arguments]
        output = await self.runner.run(self.directory, command, self.environment, MAX_OUTPUT, stdin)
        return _all_of(output, arguments[0])

    async def line(self, *arguments: str) -> str:
        """Run a command that prints one line, or says "there is none" with status 1."""
        output = await self.attempt(*arguments)
        if output.status not in (0, 1):
            raise failure(output)
        return os.fsdecode(output.stdout).removesuffix("\n")


def _all_of(output: Output, command: str) -> bytes:
    if output.cut:
        raise TooMuchOutput(f"git {command} printed too much.")
    if output.status:
        raise failure(output)
    return output.stdout


def failure(output: Output) -> GitError:
    """The error to raise for a command that failed."""
    if "promisor remote" in output.error_line:
        return MissingObjects(
            "This partial clone lacks some files, and crook never fetches. "
            "Run the same diff once in a terminal to get them."
        )
    return GitError(f"git failed: {output.error_line.rstrip('.') or f'status {output.status}'}.")
