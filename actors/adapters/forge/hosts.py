"""Which host a remote leads to, when its URL has a name from ssh's config."""

import contextlib
import os
import re

import trio

from crook.actors.adapters.forge.errors import ForgeError, needing_program
from crook.actors.adapters.forge.gh import PUBLIC_HOST, Gh
from crook.actors.adapters.programs import find_program, run_program

DEADLINE = 1.5
REMEMBER_FOR = 60.0
_NAME = re.compile(r"\w[\w.-]*", re.ASCII)


class Hosts:
    """Asks `ssh -G`, as gh does. That prints the settings for a name, and connects to nothing."""

    def __init__(self, gh: Gh) -> None:
        self._gh = gh
        self._turn = trio.Lock()
        self._known: dict[str, tuple[float, str]] = {}  # With the time at which each was found.

    async def resolve(self, name: str) -> str:
        """The name itself, if nothing better is known in time."""
        with trio.move_on_after(DEADLINE), contextlib.suppress(ForgeError):
            async with self._turn:
                oldest = trio.current_time() - REMEMBER_FOR
                self._known = {key: one for key, one in self._known.items() if one[0] > oldest}
                if name not in self._known:
                    self._known[name] = trio.current_time(), await self._look_up(name)
                return self._known[name][1]
        return name

    async def _look_up(self, name: str) -> str:
        if _NAME.fullmatch(name) and not await self._gh.knows(_of_api(name)):
            with needing_program():
                ssh = await find_program("ssh")
                output = await run_program([ssh, "-G", name], os.environ, keep=0)
            if found := re.search(rb"^hostname ([\w.-]+)$", output.start, re.MULTILINE):
                name = found[1].decode().lower()
        return _of_api(name)


def _of_api(host: str) -> str:
    """GitHub takes ssh on port 443 at ssh.github.com."""
    return PUBLIC_HOST if host.endswith(f".{PUBLIC_HOST}") else host
