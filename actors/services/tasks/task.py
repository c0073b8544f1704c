"""A task, as it is kept and as it is sent. No I/O."""

from typing import Literal

from crook.actors.support.shapes import shape

Step = Literal["tree", "files", "setup", "agent"]
State = Literal["running", "waiting", "failed", "done"]

STEPS: tuple[Step, ...] = ("tree", "files", "setup", "agent")
OPTIONAL_STEPS: tuple[Step, ...] = ("files", "setup")


@shape
class StepResult:
    """A step that is over. With `is_partial`, `text` also says what it left undone."""

    step: Step
    text: str
    is_partial: bool = False


@shape
class Task:
    """A new work tree and agent, and how far they have got.

    The steps are "tree", "files", "setup" and "agent". Those before `step` are over, and `results`
    has each that did something. `state` is "waiting" once the agent runs but cannot take its
    prompt yet. `detail` says what is happening or what went wrong. `output` is the end of the
    set-up's screen. `pane_id` is empty until there is a pane, and after that pane has closed.
    `made_nothing` says that it failed before there was a branch or a folder.
    """

    id: str
    repo: str
    name: str
    prompt: str
    kind: str
    branch: str
    base: str
    base_branch: str
    base_commit: str
    folder: str
    setup: str
    session: str
    state: State = "running"
    step: Step = "tree"
    detail: str = ""
    output: str = ""
    results: tuple[StepResult, ...] = ()
    made_nothing: bool = False
    pane_id: str = ""
    terminal_id: str = ""


class StepFailed(Exception):
    """A step cannot be finished. Its text tells the user why, and what it has left behind."""


class NothingMade(StepFailed):
    """The first step has failed, and is known to have left no branch and no folder."""
