"""A set-up command's deadlines, and what a task types, in a real pane."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from crook.actors.services.tasks import attempt, setup_step
from crook.actors.services.tasks.service import TaskRequest
from crook.actors.services.tasks.setup_step import Setup, SetupFiles
from crook.actors.services.tasks.task import StepFailed
from crook.ops.daemon.settings import Settings
from tests.support import needs
from tests.support.core import running_core
from tests.support.herdr import Pane
from tests.support.repos import make_repo
from tests.support.waiting import PATIENCE, eventually


async def test_a_command_that_never_ends_or_never_begins_is_given_up(herdr, home, monkeypatch):
    pane, files, outputs = herdr.open(home), SetupFiles(home / "scripts", "t"), []
    # `bash -i` takes the terminal for a group of its own, and is no less the set-up for that.
    command = "bash -ic 'echo begun; sleep 600'"
    task = SimpleNamespace(folder=str(home), repo=str(home), setup=command)
    async with running_core(home) as (services, _):
        await eventually(lambda: pane.id in services.bus.panes)
        handle = await services.panes.find(pane.id)
        setup = Setup(services.panes, files, lambda: services.panes.find(pane.id))

        await setup.begin(task, handle, is_new=False)
        await eventually(lambda: "begun" in pane.screen())
        monkeypatch.setattr(setup_step, "DEADLINE", 0.6)
        with pytest.raises(StepFailed, match=r"has run for .* was stopped"):
            await setup.follow(outputs.append)
        await eventually(handle.at_prompt)

        await files.write(task)  # As if the shell's start-up files had eaten the line.
        monkeypatch.setattr(setup_step, "DEADLINE", 60)
        monkeypatch.setattr(setup_step, "BEGIN_WAIT", 0)
        with pytest.raises(StepFailed, match="did not run the set-up command"):
            await setup.follow(outputs.append)
        assert not files.script.exists()


async def test_fish_runs_the_set_up_and_not_what_was_half_typed(start_herdr, home, monkeypatch):
    async def type_meanwhile(*_):
        pane = Pane(herdr, herdr.call("pane.list")["panes"][-1])
        pane.call("pane.send_text", text="touch half; ")
        await eventually(lambda: "touch half" in pane.screen() and pane.at_prompt())

    monkeypatch.setenv("SHELL", needs.program("fish"))
    herdr, repo = start_herdr(), str(make_repo(home / "Ann's $hop \\ 1"))
    settings = Settings(setups={repo: "true; and echo $version > version"})
    monkeypatch.setattr("tests.support.core.Settings", lambda: settings)
    monkeypatch.setattr(attempt, "copy_included", type_meanwhile)
    async with running_core(home) as (services, _):
        await eventually(lambda: services.bus.sessions.get("default"))
        await services.tasks.start(TaskRequest(repo=repo, prompt="Hello", kind="claude"))
        await eventually(lambda: services.tasks.all()[0].state == "done", within=PATIENCE * 2)
        (task,) = services.tasks.all()
    assert Pane(herdr, {"pane_id": task.pane_id}).heard() == ["Hello"]
    assert Path(task.folder, "version").read_text()[0].isdigit()
    assert not Path(task.folder, "half").exists()
