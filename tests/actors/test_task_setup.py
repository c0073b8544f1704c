"""A set-up command's deadlines, in a real pane."""

from types import SimpleNamespace

import pytest

from crook.actors.services.tasks import setup_step
from crook.actors.services.tasks.setup_step import Setup, SetupFiles
from crook.actors.services.tasks.task import StepFailed
from tests.support.core import running_core
from tests.support.waiting import eventually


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
