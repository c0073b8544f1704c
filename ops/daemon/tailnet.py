"""TailnetServer: serves the API over HTTPS on the tailnet name, as well as on `addr`.

crook listens there by itself, and not through `tailscale serve`, because each preview needs a port
of its own with the same certificate. Tailscale may come up after the daemon, or never.
"""

import errno
import os
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

import structlog
import trio

from crook.actors.adapters.addresses import is_ours
from crook.actors.adapters.tailscale import commands, replies
from crook.actors.adapters.tailscale.replies import Node, NotIssued, TailscaleError
from crook.actors.support.backoff import backoff
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Writer
from crook.bus.facts.tailnet import HERE, Site, Tailnet
from crook.ops.daemon.tailnet_certificate import TailnetCertificate
from crook.relay import hosts
from crook.relay.accepting import listen

LOOK_EVERY = 3600.0
GLANCE_EVERY = 30.0
FIRST_RETRY, LAST_RETRY = 1.0, 30.0
REISSUE_AFTER = 900.0  # Let's Encrypt allows five failures an hour.

log = structlog.get_logger()


class TailnetServer:
    """Follows the machine's name and address, and keeps the certificate renewed."""

    def __init__(
        self,
        tailnet: Writer[str, Tailnet],
        certificate: TailnetCertificate,
        *,
        port: int,
        serve: Callable[[trio.SocketListener], Awaitable[None]],
    ) -> None:
        self._tailnet = tailnet
        self._certificate = certificate
        self._port = port
        self._serve = serve
        self._fact = Tailnet()

    async def run(self) -> NoReturn:
        self._publish(Tailnet())
        delays = backoff(FIRST_RETRY, LAST_RETRY)
        async with trio.open_nursery() as nursery:
            servers = KeyedTasks[str](nursery)
            while True:
                try:
                    await self._look(servers)
                except TailscaleError as error:
                    self._publish(Tailnet(site=self._fact.site, problem=str(error), fix=error.fix))
                    await trio.sleep(
                        REISSUE_AFTER if isinstance(error, NotIssued) else next(delays)
                    )
                else:
                    self._publish(Tailnet(site=self._fact.site))
                    delays = backoff(FIRST_RETRY, LAST_RETRY)
                    await self._until_next_look()
        raise AssertionError("unreachable")

    async def _look(self, servers: KeyedTasks[str]) -> None:
        """Listen where Tailscale says, with its latest certificate. Raises TailscaleError."""
        node = replies.node_of(await commands.read_status())
        if not self._certificate.is_good_for(node.name):
            await self._certificate.renew(node.name)
            self._listen(servers, node)
        else:  # Renewing may be slow, or fail, and phones need not wait for that.
            self._listen(servers, node)
            await self._certificate.renew(node.name)
        self._certificate.check_renewed()

    def _listen(self, servers: KeyedTasks[str], node: Node) -> None:
        site = self._fact.site
        if site and site.address == node.address:
            port = site.port
        else:
            try:
                listener = listen(node.address, self._port)
            except OSError as error:
                is_port = error.errno in (errno.EADDRINUSE, errno.EACCES)
                fix = "Run `crook setup`, which picks a free port." if is_port else replies.CONNECT
                where = hosts.authority(node.address, self._port)
                text = f"crook cannot listen on {where}: {os.strerror(error.errno or 0)}."
                raise TailscaleError(text, fix) from None
            port = listener.socket.getsockname()[1]
            servers.start(HERE, self._serve, listener)
        now = Site(name=node.name, address=node.address, port=port)
        if now != site:
            log.info("serving on the tailnet", url=now.url)
            self._publish(Tailnet(site=now))

    async def _until_next_look(self) -> None:
        """Wait for an hour, or until the address has gone. A glance starts no program.

        It goes by the wall clock, because trio's stops while a laptop sleeps.
        """
        began, site = time.time(), self._fact.site
        for _ in range(round(LOOK_EVERY / GLANCE_EVERY)):
            await trio.sleep(GLANCE_EVERY)
            if time.time() - began >= LOOK_EVERY or not (site and is_ours(site.address)):
                return

    def _publish(self, fact: Tailnet) -> None:
        if fact.problem and fact.problem != self._fact.problem:
            log.warning("trouble with HTTPS on the tailnet", reason=fact.problem, fix=fact.fix)
        self._fact = fact
        self._tailnet.put(HERE, fact)
