"""Makes the actors and keeps them running."""

import errno
import itertools
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, ParamSpec, Protocol, TypeVar

import attrs
import structlog
import trio

from crook.bus.errors import first_cause
from crook.bus.facts.health import ActorHealth
from crook.bus.table import Writer

FIRST_BACKOFF = 0.05
MAX_BACKOFF = 10.0
# A run this long was healthy, so the crash that ends it starts the backoff afresh.
HEALTHY_RUN = 30.0
# This many crashes within this many seconds are a crash loop.
LOOP_CRASHES, LOOP_WINDOW = 3, 300.0
# Clients can use up the descriptors at any moment, so any actor may meet these.
OUT_OF_DESCRIPTORS = (errno.EMFILE, errno.ENFILE)

log = structlog.get_logger()


class Actor(Protocol):
    async def run(self) -> NoReturn:
        """Work for ever. It is called again after a crash, and must then publish all anew."""


class ActorFailed(Exception):
    """An actor stops for a reason that is no bug, so it is restarted with no traceback."""


A = TypeVar("A", bound=Actor)
P = ParamSpec("P")


class Supervisor:
    """Restarts each actor that crashes, and publishes how they are doing."""

    def __init__(self, health: Writer[str, ActorHealth]) -> None:
        self._health = health
        health.owner = type(self).__name__
        self.actors: list[tuple[Actor, list[Writer[Any, Any]]]] = []

    def add(self, make: Callable[P, A], /, *args: P.args, **kwargs: P.kwargs) -> A:
        """Make an actor from these arguments. It owns the table of each writer among them."""
        actor = make(*args, **kwargs)
        writers = [given for given in (*args, *kwargs.values()) if isinstance(given, Writer)]
        for writer in writers:
            if writer.owner:
                raise RuntimeError(f"The table {writer.table.name} belongs to {writer.owner}.")
            writer.owner = type(actor).__name__
        self.actors.append((actor, writers))
        return actor

    async def run(self) -> NoReturn:
        """Supervise every actor that was added."""
        async with trio.open_nursery() as nursery:
            for actor, writers in self.actors:
                nursery.start_soon(self.supervise, actor, writers)
            await trio.sleep_forever()
        raise AssertionError("unreachable")

    async def supervise(self, actor: Actor, writers: Sequence[Writer[Any, Any]] = ()) -> NoReturn:
        """Restart `actor` whenever it crashes. Its tables are unavailable meanwhile."""
        name, backoff = type(actor).__name__, FIRST_BACKOFF
        crashes: deque[float] = deque(maxlen=LOOP_CRASHES)
        last_error, looping_until = None, -float("inf")
        for restarts in itertools.count():
            for writer in writers:
                writer.owner_started()
            started = trio.current_time()
            health = ActorHealth(running=True, restarts=restarts, last_error=last_error)
            error = await self._run_once(actor, health, looping_until)

            crashes.append(now := trio.current_time())
            if len(crashes) == LOOP_CRASHES:
                looping_until = crashes[0] + LOOP_WINDOW
            if now - started >= HEALTHY_RUN:
                backoff = FIRST_BACKOFF
            last_error = _report(error, actor=name, restarts=restarts, retry_in=backoff)
            for writer in writers:
                writer.owner_stopped()
            stopped = attrs.evolve(health, running=False, last_error=last_error)
            self._health.put(name, attrs.evolve(stopped, crash_loop=now < looping_until))
            await trio.sleep(backoff)
            backoff = min(backoff * 2, MAX_BACKOFF)
        raise AssertionError("unreachable")

    async def _run_once(self, actor: Actor, health: ActorHealth, looping_until: float) -> Exception:
        """Run the actor until it crashes, and return the error."""
        name = type(actor).__name__

        async def end_crash_loop() -> None:
            await trio.sleep_until(looping_until)
            self._health.put(name, health)

        looping = trio.current_time() < looping_until
        self._health.put(name, attrs.evolve(health, crash_loop=looping))
        try:
            async with trio.open_nursery() as nursery:
                if looping:
                    nursery.start_soon(end_crash_loop)
                await actor.run()
        except Exception as error:
            return error
        return RuntimeError("it returned, and should run for ever")


def _report(error: Exception, **fields: object) -> str:
    """Log a crash, and return its one-line description."""
    cause = first_cause(error)
    is_starved = isinstance(cause, OSError) and cause.errno in OUT_OF_DESCRIPTORS
    if is_starved or isinstance(cause, ActorFailed):
        log.warning("actor failed", reason=str(cause), **fields)
        return str(cause)
    log.error("actor crashed", exc_info=error, **fields)
    return f"{type(cause).__name__}: {cause}"
