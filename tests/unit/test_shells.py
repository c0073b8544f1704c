import pytest

from crook.actors.adapters.system.shells import runs_a_script


@pytest.mark.parametrize("command", ["sh -c x", "/bin/zsh -lc x", "bash -l -c x", "bash up.sh -v"])
def test_a_script(command):
    assert runs_a_script(command.split())


@pytest.mark.parametrize(
    "command",
    ["", "-zsh", "bash -l", "bash --rcfile x", "fish -C x", "zsh +o vi", "python /usr/bin/xonsh"],
)
def test_a_shell_that_prompts(command):
    assert not runs_a_script(command.split())
