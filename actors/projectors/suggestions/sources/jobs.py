"""The source that offers a shell's last job again."""

from crook.actors.projectors.suggestions.inputs import AGENT, SERVERS, SHELL, Unseen
from crook.actors.projectors.suggestions.observation import Input, Loading, Observation
from crook.actors.projectors.suggestions.rules import source
from crook.actors.support.text import one_line
from crook.bus import Status
from crook.bus.facts.jobs import NOTHING_YET, EndedJob, JobFact, NoJob, Unread
from crook.bus.facts.rows import Action, Chip
from crook.bus.table import Lookup

MAX_DETAIL = 48


def _job(
    seen: Observation, jobs: Lookup[str, JobFact]
) -> EndedJob | NoJob | Loading[EndedJob | NoJob]:
    if jobs.status_of(seen.pane.id) is Status.UNAVAILABLE:
        return NoJob("crook's job tracker is restarting.")
    job = jobs.get(seen.pane.id) or NOTHING_YET
    if isinstance(job, Unread):
        return Loading(NoJob("the job that has just ended has not been read yet."))
    is_anothers = isinstance(job, EndedJob) and job.terminal_id != seen.pane.terminal_id
    return NOTHING_YET if is_anothers else job


JOB = Input[EndedJob | NoJob](name="job", table=lambda bus: bus.jobs, read=_job, holds_row=True)


@source("run_again", rank=12, refusal="Nothing to run again", inputs=[AGENT, SHELL, SERVERS, JOB])
def run_again(seen: Observation) -> list[Chip] | str:
    if agent := seen[AGENT]:
        return agent.reason if isinstance(agent, Unseen) else "an agent runs in this pane."
    if (shell := seen[SHELL]) is None:
        return "crook cannot see this pane's shell."
    if not shell.at_prompt:
        return "the shell is running a command."
    if isinstance(job := seen[JOB], NoJob):
        return job.reason
    if shell.cwd != job.directory:
        return "the shell has changed directory since its last job."
    if job.port and (servers := seen[SERVERS]) and servers.on_port(job.port):
        return f"this pane still serves :{job.port}."
    label = f"Restart :{job.port}" if job.port else "Run tests again"
    params = {"command": job.command, "directory": job.directory, "terminal_id": job.terminal_id}
    return [Chip(label, one_line(job.command, MAX_DETAIL), Action.RUN_COMMAND, params)]
