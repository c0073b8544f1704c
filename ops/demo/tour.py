"""Runs the demo: a daemon, the built-in host and a few projects, all in one scratch folder."""

import itertools
import os
import shlex
import shutil
import socket
import sys
import tempfile
import urllib.parse
from pathlib import Path
from typing import NoReturn

import trio

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError
from crook.actors.support.json_objects import Json
from crook.bus import Bus, Subscription, wait_until
from crook.ops.commands.pairing import qr_code
from crook.ops.daemon.serve import run_daemon, say
from crook.ops.daemon.settings import load_settings
from crook.ops.demo import agent
from crook.ops.demo.forge import ScriptedForge
from crook.ops.demo.projects import World, make_world
from crook.ops.errors import UserError
from crook.ops.folders import Folders
from crook.ops.host.server import run_host
from crook.ops.lifetime import run_until_signalled
from crook.ops.logs import configure_logs
from crook.relay import hosts

STEP_EVERY = 12.0
WELCOME = """\
This is a tour of crook. The repos, shells and servers are real, in a scratch folder.
The agents and GitHub are scripts: no model runs, and each prompt moves a pull request on a step.
Things change every few seconds. Ctrl-C ends it all.
"""
AGENTS = {
    "shop": "Fix the cart total",
    "fix/vat": "Add VAT",
    "feat/search": "Search the shop",
    "feat/wish-list": "Add a wish list",
    "feat/gift-cards": "Sell gift cards",
    "feat/export": "Export orders",
}
LOCAL_ONLY_HINT = "For a phone, and for links to the servers, run: crook demo --addr tailscale"


def run(addr: str) -> None:
    """Run the tour until it is signalled, and then remove its folder."""
    if not shutil.which("git"):
        raise UserError("The demo needs git, which is not installed.")
    with tempfile.TemporaryDirectory(prefix="crook-demo-", dir="/tmp") as scratch:
        home = Path(scratch).resolve()
        _isolate_environment(home)
        configure_logs("text", quiet=True)
        run_until_signalled(lambda: _tour(home, addr))


def _isolate_environment(home: Path) -> None:
    """Point this process's environment at the scratch home.

    Then nothing of the user's is read or written, and no real agent can be started.
    """
    for name in list(os.environ):
        if name.startswith(("HERDR_", "CROOK_", "XDG_", "GIT_", "CLAUDE_", "CODEX_")):
            del os.environ[name]
    agent.install(home / "bin")
    (home / "bin/git").symlink_to(shutil.which("git") or "git")
    (home / ".bashrc").write_text("PS1='\\W $ '\n")
    shell = shutil.which("bash") or "/bin/sh"
    os.environ.update(HOME=str(home), PATH=f"{home}/bin:/usr/bin:/bin", SHELL=shell)
    os.environ["BASH_SILENCE_DEPRECATION_WARNING"] = "1"  # Apple's bash advertises zsh.


async def _tour(home: Path, addr: str) -> NoReturn:
    """Start the host and the daemon, set up the panes, and print the link."""
    folders = Folders(config=home / ".crook", state=home / ".crook")
    flags = {"addr": addr, "panes": "builtin", "server_name": "crook demo"}
    settings = load_settings(folders.config_file, flags)
    world = await trio.to_thread.run_sync(make_world, home)
    forge = ScriptedForge(world.pulls)
    async with trio.open_nursery() as nursery:
        await nursery.start(run_host, folders.host_socket(), None)
        core, url = await nursery.start(run_daemon, settings, folders, lambda _: None, forge)
        script = DemoScript(HerdrClient(folders.host_socket()), core.services.bus, world)
        forge.link_to = lambda branch: f"{url}/#/{script.route_to_diff(branch)}"
        address = hosts.host_of(url.partition("//")[2]) or "127.0.0.1"
        is_local = hosts.is_loopback(address)
        await script.set_up(outside_address=address)
        _, bearer = await core.services.devices.pair("demo")
        link = f"{url}/#token={bearer}"
        say(f"{WELCOME}\n{LOCAL_ONLY_HINT if is_local else qr_code(link)}\n\nOpen {link}")
        nursery.start_soon(script.move_pulls_on)
        await script.play()
    raise AssertionError("unreachable")


class DemoScript:
    """Opens the demo's panes, and keeps changing things in them."""

    def __init__(self, herdr: HerdrClient, bus: Bus, world: World) -> None:
        self._herdr = herdr
        self._bus = bus
        self._projects, self._pulls = world
        self._panes: dict[str, str] = {}
        self._outside_server = ""

    async def set_up(self, outside_address: str) -> None:
        """Open the panes, and start the agents and two servers, one on `outside_address`."""
        for name, project in self._projects.items():
            created = await self._herdr.call("workspace.create", {"cwd": str(project.folder)})
            self._panes[name] = created["root_pane"]["pane_id"]
        for name, beside in (("shop server", "shop"), ("handbook server", "handbook")):
            params: Json = {"target_pane_id": self._panes[beside], "direction": "down"}
            self._panes[name] = (await self._herdr.call("pane.split", params))["pane"]["pane_id"]
        for name, title in AGENTS.items():
            await self._type(name, f"STAND_IN_TITLE='{title} (scripted)' claude")
        await self._type("api", "STAND_IN_TITLE='Raise the limits (scripted)' claude ask")
        await self._type("shop server", _server_command("127.0.0.1", 5173))
        self._outside_server = _server_command(outside_address, 8000)
        await self._type("handbook server", self._outside_server)
        with trio.move_on_after(10):
            bus = self._bus
            await wait_until(lambda: len(bus.agents) > len(AGENTS), bus.agents)

    def route_to_diff(self, name: str) -> str:
        """The page's screen that stands in for a pull request's own."""
        return f"diff/{urllib.parse.quote(self._panes.get(name, ''), safe='')}/branch"

    async def move_pulls_on(self) -> NoReturn:
        """Move a branch's pull request on whenever its agent sets to work."""
        agents, working = self._bus.agents, set[str]()
        with Subscription(agents) as changes:
            while True:
                await changes.next()
                before = working
                working = {pane for pane, agent in agents.items() if agent.status == "working"}
                for branch in map(self._bus.branch_of, working - before):
                    if branch in self._pulls:
                        self._pulls[branch].move_on()

    async def play(self) -> NoReturn:
        """Edit files, and stop and start a server, in a loop.

        Neither can get in the way of someone who is trying things.
        """
        for step in itertools.count():
            await trio.sleep(STEP_EVERY)
            for name in ("shop", "feat/export"):
                note = trio.Path(self._projects[name].folder / "NOTES.md")
                if step % 4 > 1:
                    await note.unlink(missing_ok=True)
                else:
                    await note.write_text("The demo edits this file.\n" * (step % 4 + 1))
            if step % 4 == 0:
                await self._send("handbook server", keys=["ctrl+c"])
            elif step % 4 == 2 and self._is_at_prompt("handbook server"):
                await self._type("handbook server", self._outside_server)
        raise AssertionError("unreachable")

    def _is_at_prompt(self, name: str) -> bool:
        """False if the visitor has restarted the server first."""
        shell = self._bus.shells.get(self._panes[name])
        return shell is not None and shell.at_prompt

    async def _type(self, pane: str, command: str) -> None:
        await self._send(pane, text=command, keys=["enter"])

    async def _send(self, name: str, **typing: object) -> None:
        """Type into a pane, unless the visitor has closed it or started an agent there."""
        pane = self._bus.panes.get(self._panes[name])
        if pane and self._bus.may_have_agent(pane):  # The visitor has started one there.
            return
        try:
            await self._herdr.call("pane.send_input", {"pane_id": self._panes[name], **typing})
        except HerdrError:  # The visitor has closed it.
            return


def _server_command(address: str, preferred_port: int) -> str:
    """Return a command that serves its directory, on `preferred_port` if that is free."""
    port = preferred_port
    with socket.socket() as trial:
        try:
            trial.bind(("", port))
        except OSError:
            port = 0
    python = os.path.realpath(sys.executable)
    return shlex.join([python, "-m", "http.server", "--bind", address, str(port)])
