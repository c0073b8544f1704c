"""`crook serve`: start everything, say so, and stop cleanly."""

import contextlib
import gc
import os
import shutil
import socket
from collections.abc import Callable
from functools import partial

import trio

from crook import __version__
from crook.actors.adapters.database import Database, StorageError
from crook.actors.adapters.forge.seam import Forge
from crook.actors.adapters.system.choice import choose_system
from crook.bus import Bus
from crook.http import nudge
from crook.http.app import create_app
from crook.http.server.guard import serve
from crook.ops.daemon import state
from crook.ops.daemon.binding import bind, exposure_warning
from crook.ops.daemon.certificates import Certificates
from crook.ops.daemon.code_stamp import code_stamp
from crook.ops.daemon.pane_source import BuiltinHost, choose_panes
from crook.ops.daemon.settings import Settings
from crook.ops.daemon.values import Address
from crook.ops.daemon.wiring import Core, wire
from crook.ops.errors import UserError
from crook.ops.folders import Folders
from crook.relay import hosts

FIRST_SNAPSHOT_WAIT = 2.0
LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}
NO_GIT = "git is not installed, so there will be server chips only."


def say(text: str) -> None:
    """Print a line for the user. A closed or full output is ignored."""
    with contextlib.suppress(OSError):
        print(text, flush=True)


async def run_daemon(
    settings: Settings,
    folders: Folders,
    say: Callable[[str], None] = say,
    forge: Forge | None = None,
    task_status: trio.TaskStatus[tuple[Core, str]] = trio.TASK_STATUS_IGNORED,
) -> None:
    """Start the daemon, and run it until cancelled.

    Start-up blocks freely, because nothing else is running yet.
    """
    certificates = Certificates(settings.tls_cert, settings.tls_key) if settings.tls_cert else None
    tls = certificates.context if certificates else None
    tailnet_certificate = None
    if settings.tailscale_https:  # Imported only here, because cryptography is large.
        from crook.ops.daemon.tailnet import TailnetServer
        from crook.ops.daemon.tailnet_certificate import TailnetCertificate

        tailnet_certificate = TailnetCertificate(folders)
    with contextlib.ExitStack() as cleanup:
        listener = bind(settings.addr)
        cleanup.enter_context(listener.socket)
        cleanup.enter_context(state.daemon_lock(folders))
        for_nudge = bind(Address("127.0.0.1", nudge.PORT)) if settings.nudge else None
        address, port = listener.socket.getsockname()[:2]
        token = settings.admin_token or state.admin_token(folders)
        source = await choose_panes(settings.panes, folders)
        try:
            database = cleanup.enter_context(contextlib.closing(Database(str(folders.database))))
            core = wire(
                settings,
                system=choose_system(portable=settings.backend == "portable"),
                sessions=source.sessions,
                database=database,
                state_folder=folders.state,
                hook_socket=folders.hook_socket(),
                admin_token=token,
                address=address,
                tls=tls,
                tailnet_tls=tailnet_certificate.context if tailnet_certificate else None,
                forge=forge,
            )
        except StorageError as error:
            raise UserError(str(error)) from None
        url = hosts.origin(LOOPBACK_FOR_WILDCARD.get(address, address), port, tls=bool(tls))
        state.write_daemon_info(folders, state.DaemonInfo(url=url, token=token, code=code_stamp()))
        warnings = (exposure_warning(address), None if shutil.which("git") else NO_GIT)
        app = create_app(core.services)
        if tailnet_certificate:
            core.supervisor.add(
                TailnetServer,
                core.services.bus.tailnet.claim(),
                tailnet_certificate,
                port=settings.tailscale_port,
                serve=partial(
                    serve,
                    app,
                    tls=tailnet_certificate.context,
                    https_origin=partial(_tailnet_origin, core.services.bus),
                ),
            )
        gc.freeze()  # What was imported lives for ever, so collections need not walk it.

        async with trio.open_nursery() as nursery:
            if source.host_to_start:
                host = BuiltinHost(source.host_to_start)
                nursery.start_soon(core.supervisor.supervise, host)
                await host.first_try_ended.wait()
            if certificates:
                nursery.start_soon(core.supervisor.supervise, certificates)
            nursery.start_soon(core.supervisor.run)
            nursery.start_soon(lambda: serve(app, listener, tls=tls))
            if for_nudge:
                nursery.start_soon(serve, nudge.create_nudge_app(core.services), for_nudge)
            say(f"crook {__version__} is listening on {hosts.origin(address, port, tls=bool(tls))}")
            with trio.move_on_after(FIRST_SNAPSHOT_WAIT):
                await core.services.bus.look_again_at_herdr.at_everything()
            for line in (
                source.description,
                _describe_sessions(core.services.bus),
                *filter(None, warnings),
                *settings.ignored,
            ):
                say(line)
            say("Next, in another terminal: `crook watch` shows chips, `crook pair` adds a phone.")
            _notify_systemd()
            task_status.started((core, url))


def _tailnet_origin(bus: Bus) -> str:
    site = bus.tailnet_site()
    assert site, "it is published before its listener accepts"
    return site.url


def _describe_sessions(bus: Bus) -> str:
    """Describe the sessions and their pane counts in one sentence."""
    found = []
    for session in bus.sessions.values():
        count = sum(pane.session == session.name for pane in bus.panes.values())
        found.append(f"{session.name} ({count} pane{'' if count == 1 else 's'})")
    return f"Sessions: {', '.join(sorted(found))}." if found else "No session is running yet."


def _notify_systemd() -> None:
    """Tell systemd that the daemon is ready, if systemd started it."""
    if target := os.environ.pop("NOTIFY_SOCKET", ""):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
            sock.setblocking(False)
            sock.sendto(b"READY=1", "\0" + target[1:] if target.startswith("@") else target)
