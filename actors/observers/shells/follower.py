"""Following one shell from job to job."""

import contextlib
import errno
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, NoReturn

import structlog
import trio

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError, part
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.prompts import is_bare, plain_rows, without_suggestions
from crook.actors.adapters.system.shells import has_line_editor
from crook.actors.adapters.system.terminals import terminal_of
from crook.actors.observers.shells import reruns
from crook.actors.observers.shells.inspection import belongs_to, has_stopped_child, inspect_job
from crook.actors.observers.shells.reruns import SeenJob
from crook.actors.observers.shells.typed import Entered, Screen, confirmed_line, last_entered
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.bus import Bus, Flag
from crook.bus.facts.herdr import Pane
from crook.bus.facts.jobs import NOTHING_YET, EndedJob, JobFact, NoJob, Unread
from crook.bus.facts.shells import Shell, ShellId
from crook.bus.supervisor import OUT_OF_DESCRIPTORS

HISTORY = 1000  # Rows.
MAX_STOPPED = 8
READ_DEADLINE = 3.0
PASSING_ERRORS = (*OUT_OF_DESCRIPTORS, errno.EAGAIN)
UNREADABLE_RETRY = 2.0  # After one of those. Any other waits for the next sample.
# A job may still be a copy of its shell, and a prompt may not have been drawn yet.
LOOK_AGAIN_AFTER = (0.05, 0.15, 0.4)
# After this many jobs with no prompt between them, as in a loop, only one that lasts is read.
MAX_QUICK_JOBS = 3
LASTING = 0.5
NO_SCREEN = Screen((), 0)

log = structlog.get_logger()


class Sample(NamedTuple):
    """One of PaneMapper's samples. `activity` moves when the shell may have ended a job."""

    pane: Pane
    shell: Shell
    activity: int


class Follower:
    """Looks at a shell's processes and screen when a job starts or ends, and at no other time."""

    def __init__(
        self, bus: Bus, processes: ProcessTable, publish: Callable[[JobFact], None], first: Sample
    ) -> None:
        self._bus = bus
        self._processes = processes
        self._publish = publish
        self._latest = self._handled = first
        self._changed = Flag()
        self._job: SeenJob | None = None  # The last one seen in front, until it is concluded.
        self._previous: SeenJob | None = None
        self._stopped = deque[SeenJob](maxlen=MAX_STOPPED)
        self._fact: EndedJob | NoJob = NOTHING_YET
        self._last_server: EndedJob | None = None
        self._entered: Entered | None = None  # The last line that `_fact` takes account of.
        self._exported = frozenset[int]()
        self._jobs_since_prompt = 0
        publish(self._fact)
        if not first.shell.at_prompt:
            self._changed.set()

    def is_for(self, shell: Shell) -> bool:
        own = self._latest.shell
        return (own.terminal_id, ShellId.of(own)) == (shell.terminal_id, ShellId.of(shell))

    def note(self, sample: Sample) -> None:
        """Take a sample. Only the latest is acted on."""
        if sample == self._latest:
            return
        previous, self._latest = self._latest, sample
        if previous is self._handled and _has_only_moved(previous, sample):
            self._fact, self._handled = reruns.MOVED, sample
            self._publish(self._fact)
            return
        self._changed.set()
        if sample.shell.at_prompt:
            self._publish(Unread())

    def note_servers(self) -> None:
        """Note the port that the job in front serves, if any. Its best one comes first."""
        found = self._bus.servers.get(self._latest.pane.id)
        if (job := self._job) and found:
            own = (s.port for s in found.shown if belongs_to(self._processes, s.pid, job.group))
            # One that is closing its ports one by one is still known by the first.
            if job.port is None or found.on_port(job.port):
                with contextlib.suppress(OSError):
                    job.port = next(own, job.port)

    async def run(self) -> NoReturn:
        while True:
            await self._changed.wait()
            self._changed.clear()
            sample = self._latest
            for pause in (*LOOK_AGAIN_AFTER, None):
                if sample.shell.at_prompt:
                    is_done = await self._look_at_prompt(sample, is_last=pause is None)
                else:
                    is_done = await self._look_at_job(sample)
                if is_done or pause is None:
                    break
                with trio.move_on_after(pause):
                    await self._changed.wait()
                    break

    async def _look_at_job(self, sample: Sample) -> bool:
        """Learn what the job in front is. Returns whether there is no more to learn."""
        pid, group = sample.shell.pid, sample.shell.foreground_group
        if self._job is None or self._job.group != group:
            self._jobs_since_prompt += 1
            if self._jobs_since_prompt > MAX_QUICK_JOBS:
                await trio.sleep(LASTING)
                if self._latest.shell.foreground_group != group:
                    return True
            self._set_aside_if_stopped()
            resumed = (job for job in self._stopped if job.group == group and self._lives(job))
            self._job = next(resumed, SeenJob(group=group))
            self.note_servers()
        job = self._job
        if job.inspection.commands or group == pid:
            return True
        try:
            read = partial(inspect_job, self._processes, pid, group)
            # With a key of its own, so that threads which hang leave some to read the screen.
            job.inspection = await in_thread(read, key=(self, "job"), within=READ_DEADLINE)
        except OSError as error:
            if error.errno not in PASSING_ERRORS:
                log.warning("cannot read a job", pane=sample.pane.id, reason=str(error))
                return True
            with trio.move_on_after(UNREADABLE_RETRY):
                await self._changed.wait()
            self._changed.set()
            return True
        if job.inspection.commands and not job.inspection.is_agent:
            await self._find_line(job, sample)
        return bool(job.inspection.commands)

    async def _find_line(self, job: SeenJob, sample: Sample) -> None:
        commands = job.inspection.commands
        visible = await self._screen(sample)
        has_ended = visible.prompt and not self._lives(job)  # So that prompt is the next one.
        own = visible._replace(rows=visible.rows[:-1]) if has_ended else visible
        job.line = confirmed_line(own, commands)
        if not job.line:
            job.line = confirmed_line(await self._screen(sample, history=HISTORY), commands)
        with contextlib.suppress(OSError):
            shell = self._processes.describe(sample.shell.pid)
            # Without a line editor, a line that was typed ahead leaves output after the prompt.
            if not job.line and shell and has_line_editor(shell.name) and self._lives(job):
                job.screen = visible
        if job.line and "=" not in job.line and job.inspection.variables is not None:
            self._exported = job.inspection.variables

    async def _look_at_prompt(self, sample: Sample, *, is_last: bool) -> bool:
        """Conclude what has ended, and publish it. Returns False to wait for the prompt."""
        screen = await self._screen(sample)
        if not screen.prompt and screen.columns and not is_last:
            job = self._job
            if self._latest is sample and not (job and (job.port or job.is_test_run)):
                self._publish(reruns.NEITHER if job else self._fact)  # The row need not wait.
            return False
        self._jobs_since_prompt = 0
        entered = self._last_entered(screen)
        if (
            screen.prompt
            and screen.has_scrolled
            and (entered is None or _may_be_shown(screen, entered))
        ):
            entered = self._last_entered(await self._screen(sample, history=HISTORY))
        fact = await self._conclude(sample, screen.prompt, entered)
        if isinstance(fact, EndedJob) and fact.directory != sample.shell.cwd:
            fact = reruns.MOVED
        if isinstance(fact, EndedJob) and fact.port:
            self._last_server = fact
        self._fact, self._handled, self._entered = fact, sample, entered or self._entered
        if self._latest is sample or not self._latest.shell.at_prompt:
            self._publish(fact)
        return True

    def _last_entered(self, screen: Screen) -> Entered | None:
        if not screen.prompt:
            return None
        above = Screen(screen.rows[:-1], screen.columns)
        return last_entered(above, screen.prompt, self._entered.text if self._entered else "")

    async def _conclude(
        self, sample: Sample, prompt: str, entered: Entered | None
    ) -> EndedJob | NoJob:
        if self._set_aside_if_stopped():
            return reruns.STOPPED
        job, self._job = self._job, None
        if job and (job.inspection.commands or job.port):
            job.line = reruns.line_of(job, prompt, self._previous, self._entered)
            job.screen, self._previous = None, job
            if entered in (None, self._entered) or not _is_later(entered, job, prompt):
                return self._of_seen(sample, job)
            if is_bare(prompt):  # That line may as well be the job's output.
                return reruns.NEITHER
        elif not job and (entered in (None, self._entered) or not self._has_run(sample)):
            return self._fact
        return await self._of_unseen(sample, entered) if entered else reruns.NEITHER

    def _has_run(self, sample: Sample) -> bool:
        return sample.activity != self._handled.activity

    def _of_seen(self, sample: Sample, job: SeenJob) -> EndedJob | NoJob:
        if job.inspection.is_agent:
            return NoJob("its last job was an agent.")
        command = reruns.command_for(job, self._exported)
        directory = job.inspection.directory or ""
        if job.is_test_run:
            return _ended(sample, command, directory, None)
        port = job.port or self._port_of(command, directory)
        return _ended(sample, command, directory, port) if port else reruns.NEITHER

    async def _of_unseen(self, sample: Sample, entered: Entered) -> EndedJob | NoJob:
        """Go by the screen alone, for a job that began and ended between two samples."""
        directory = sample.shell.cwd or ""
        if entered.is_whole and (port := self._port_of(entered.text, directory)):
            return _ended(sample, entered.text, directory, port)
        has_moved = directory != self._handled.shell.cwd
        command = reruns.command_for_unseen(entered, has_moved=has_moved)
        if isinstance(command, str):
            with contextlib.suppress(OSError):
                read = partial(has_stopped_child, self._processes, sample.shell.pid)
                if await in_thread(read, key=self, within=READ_DEADLINE):
                    return reruns.STOPPED
        return _ended(sample, command, directory, None)

    def _port_of(self, command: str | NoJob, directory: str) -> int | None:
        """The port that this command served last time: it may now have died before it listened."""
        last = self._last_server
        is_same = last and (last.command, last.directory) == (command, directory)
        return last.port if last and is_same else None

    def _set_aside_if_stopped(self) -> bool:
        """Keep a job that has left the front without ending, since `fg` may bring it back."""
        if self._job is None or not self._lives(self._job):
            return False
        if self._job not in self._stopped:
            self._stopped.append(self._job)
        self._job = None
        return True

    def _lives(self, job: SeenJob) -> bool:
        children = job.inspection.children
        return any(self._processes.is_running(child.pid, child.started) for child in children)

    async def _screen(self, sample: Sample, *, history: int = 0) -> Screen:
        """The pane's rows, or none if they cannot be read."""
        if (session := self._bus.sessions.get(sample.pane.session)) is None:
            return NO_SCREEN
        source = {"source": "recent", "lines": history} if history else {"source": "visible"}
        # With colours, because Herdr may scroll the pane to answer a plain read.
        params = {"pane_id": sample.pane.local_id, "format": "ansi", **source}
        with contextlib.suppress(HerdrError, DiskTimeout):
            client = HerdrClient(session.socket_path)
            reply = part(await client.call("pane.read", params, within=READ_DEADLINE), "read")
            read = partial(terminal_of, sample.shell.pid)
            if terminal := await in_thread(read, key=self, within=READ_DEADLINE):
                rows = plain_rows(without_suggestions(str(reply.get("text", ""))))
                return Screen(rows, terminal.columns, len(rows) >= terminal.rows - 1)
        return NO_SCREEN


def _ended(
    sample: Sample, command: str | NoJob, directory: str, port: int | None
) -> EndedJob | NoJob:
    if isinstance(command, NoJob):
        return command
    terminal_id = sample.shell.terminal_id
    return EndedJob(terminal_id=terminal_id, command=command, directory=directory, port=port)


def _has_only_moved(before: Sample, after: Sample) -> bool:
    """Whether the shell has run nothing but its own `cd`."""
    is_idle = before.shell.at_prompt and after.shell.at_prompt
    return is_idle and before.activity == after.activity and before.shell.cwd != after.shell.cwd


def _may_be_shown(screen: Screen, entered: Entered) -> bool:
    """Whether this may be a test command in a file, whose `cat` has scrolled out of view."""
    return is_bare(screen.prompt) and reruns.ends_in_tests(entered.text)


def _is_later(entered: Entered | None, job: SeenJob, prompt: str) -> bool:
    """Whether the last line entered is that of a later job, which came and went unseen."""
    if not entered or not job.line or job.echoes_like(prompt):
        return False
    is_its_own = job.line == entered.text if entered.is_whole else job.line.startswith(entered.text)
    return not is_its_own and not entered.text.startswith(reruns.RESUMES)
