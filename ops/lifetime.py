"""Running a long-lived command until it is told to stop."""

import contextlib
import resource
import signal
from collections.abc import Awaitable, Callable

import trio

WANTED_DESCRIPTORS = (65536, 10240)  # macOS refuses more than the second.


def run_until_signalled(main: Callable[[], Awaitable[object]]) -> None:
    """Run `main` under trio until it returns, or SIGINT, SIGTERM or SIGHUP cancels it."""

    async def run_until_stopped() -> None:
        stops = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As it is under nohup.
            stops.append(signal.SIGHUP)
        with trio.open_signal_receiver(*stops) as signals:
            async with trio.open_nursery() as nursery:

                async def stop_on_signal() -> None:
                    await anext(signals)
                    nursery.cancel_scope.cancel()

                nursery.start_soon(stop_on_signal)
                await main()
                nursery.cancel_scope.cancel()

    _raise_descriptor_limit()
    trio.run(run_until_stopped)


def _raise_descriptor_limit() -> None:
    """Raise the soft limit on open files as far as the system allows, up to what is wanted."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in WANTED_DESCRIPTORS:
        with contextlib.suppress(ValueError, OSError):
            limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            return resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, limit), hard))
    return None
