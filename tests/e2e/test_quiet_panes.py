"""Real shells are followed by what their terminals say, with no audit and no tick to help."""

import os
import shutil

import pytest
import trio

from crook.actors.observers.shells import audit
from crook.bus import ticker, wait_until
from tests.support import needs
from tests.support.core import running_core
from tests.support.herdr import PYTHON, free_port
from tests.support.waiting import PATIENCE, eventually


@pytest.fixture(autouse=True)
def events_alone(monkeypatch):
    needs.linux("a signal for writes to a terminal")
    monkeypatch.delenv("TEST_BACKEND", raising=False)
    monkeypatch.setattr(audit, "AT_A_TIME", 0)
    for pace in ("EXPECTANT", "CALM"):
        monkeypatch.setattr(ticker, pace, 3600)


async def shows(bus, pane, cwd, *, at_prompt):
    def seen():
        shell = bus.shells.get(pane.id)
        return shell and (shell.cwd, shell.at_prompt)

    with trio.move_on_after(PATIENCE):
        await wait_until(lambda: seen() == (cwd and str(cwd), at_prompt), bus.shells)
    assert seen() == (cwd and str(cwd), at_prompt), pane.screen()


async def rests(actors, pane):
    """Wait until no look at its shell is planned."""
    await eventually(lambda: actors["PaneMapper"].actor._sampled[pane.id].cues.is_at_rest)


@pytest.mark.parametrize("name", ["bash", "dash", "zsh", "fish"])
async def test_each_change_in_a_shell_is_heard(herdr, home, name):
    program, pane = needs.program(name), herdr.open(home)
    (home / ".zshrc").touch()
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)
    for folder in "abcd":
        (home / folder).mkdir()
    os.mkfifo(home / "gate")

    def enter(line):
        """Not as a paste: the host may still think that the last program takes its markers."""
        pane.call("pane.send_text", text=f"{line}\r")

    async with running_core(home) as (services, _):
        bus = services.bus
        await shows(bus, pane, home, at_prompt=True)
        enter(f"cd a; exec {program}")
        await shows(bus, pane, home / "a", at_prompt=True)

        enter("cat ../gate; cd ../b; cat")  # Neither job says a word.
        await shows(bus, pane, home / "a", at_prompt=False)
        await trio.Path(home / "gate").write_text("")
        await shows(bus, pane, home / "b", at_prompt=False)
        pane.call("pane.send_keys", keys=["ctrl+d"])
        await shows(bus, pane, home / "b", at_prompt=True)

        enter(program)
        await shows(bus, pane, home / "b", at_prompt=False)
        enter("cd ../c")
        await shows(bus, pane, home / "c", at_prompt=False)
        enter("exit")
        await shows(bus, pane, home / "b", at_prompt=True)

        enter("cd ../d; exec sleep 1000")
        await shows(bus, pane, home / "d", at_prompt=False)


async def test_a_directory_that_moves_or_goes_under_a_resting_shell_is_noticed(herdr, home):
    (home / "old/inner").mkdir(parents=True)
    pane = herdr.open(home / "old/inner")
    async with running_core(home) as (services, actors):
        bus = services.bus

        async def rest(directory):
            await shows(bus, pane, directory, at_prompt=True)
            await eventually(lambda: str(directory) in bus.repos)
            await rests(actors, pane)

        await rest(home / "old/inner")
        (home / "old").rename(home / "new")
        await rest(home / "new/inner")
        shutil.rmtree(home / "new")
        await shows(bus, pane, None, at_prompt=True)


async def test_a_server_is_found_by_the_line_that_it_prints(herdr, home, tailnet):
    pane, port = herdr.open(home), free_port()
    os.mkfifo(home / "gate")
    async with running_core(home) as (services, actors):
        servers = services.bus.servers
        await shows(services.bus, pane, home, at_prompt=True)
        pane.run(f"(read < gate; exec {PYTHON} -m http.server --bind 127.0.0.1 {port})")
        await shows(services.bus, pane, home, at_prompt=False)
        await rests(actors, pane)
        await trio.Path(home / "gate").write_text("")
        with trio.fail_after(PATIENCE):
            await wait_until(lambda: servers.get(pane.id) and servers.get(pane.id).servers, servers)
        assert [server.port for server in servers.get(pane.id).servers] == [port]
