"""Keeps one actor running."""

import itertools
from typing import NoReturn, Protocol

import structlog
import trio

from crook.bus.errors import first_cause
from crook.bus.facts.health import ActorHealth
from crook.bus.tables import Bus

FIRST_BACKOFF = 0.05
MAX_BACKOFF = 10.0
# A run this long was healthy, so the crash that ends it starts the backoff afresh.
HEALTHY_RUN = 30.0

log = structlog.get_logger()


class Actor(Protocol):
    async def run(self) -> NoReturn:
        """Work for ever. It is called again after a crash, and must then start from nothing."""


async def supervise(bus: Bus, actor: Actor) -> NoReturn:
    """Restart `actor` whenever it crashes. Its facts are unavailable meanwhile."""
    name = type(actor).__name__
    tables = [table for table in bus.tables() if table.owner == name]
    backoff = FIRST_BACKOFF
    last_error = None
    restarts = itertools.count()
    while True:
        count = next(restarts)
        for table in tables:
            table.owner_started()
        bus.health.put(name, ActorHealth(running=True, restarts=count, last_error=last_error))
        started = trio.current_time()
        try:
            await actor.run()
        except Exception as error:
            last_error = _describe(error)
            if trio.current_time() - started >= HEALTHY_RUN:
                backoff = FIRST_BACKOFF
            log.exception("actor crashed", actor=name, restarts=count, retry_in=backoff)
        for table in tables:
            table.owner_stopped()
        bus.health.put(name, ActorHealth(running=False, restarts=count, last_error=last_error))
        await trio.sleep(backoff)
        backoff = min(backoff * 2, MAX_BACKOFF)


def _describe(error: BaseException) -> str:
    error = first_cause(error)
    return f"{type(error).__name__}: {error}"
