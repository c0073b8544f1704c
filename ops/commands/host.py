"""`crook host`."""

import os

import trio

from crook.ops.folders import Folders
from crook.ops.host.server import run_host
from crook.ops.lifetime import run_until_signalled
from crook.ops.logs import configure_logs


def run(socket_path: str | None, shell_in: str | None, *, tethered: bool) -> None:
    """Run the pane host until it is signalled. With `tethered`, it also ends with its stdin."""
    path = os.path.abspath(os.path.expanduser(socket_path or Folders.find().host_socket()))
    directory = shell_in and os.path.abspath(shell_in)

    async def main() -> None:
        async with trio.open_nursery() as nursery:
            await nursery.start(run_host, path, directory)
            print(f"The pane host is listening on {path}", flush=True)
            if tethered:
                await trio.lowlevel.wait_readable(0)
                nursery.cancel_scope.cancel()

    configure_logs("text")
    run_until_signalled(main)
