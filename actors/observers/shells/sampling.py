"""Takes those samples of shells that may wait for a disk, off the event loop."""

import os
from collections.abc import Set

import trio

from crook.actors.adapters.system.processes import Foreground, ShellProbe
from crook.actors.support.sweeper import Sweeper


class Sampler:
    """Samples the shells that need a thread: on Linux, only those in a deleted directory."""

    def __init__(self) -> None:
        self._turn = trio.Lock()  # Each caller must get its own results from the sweepers.
        self._probes = Sweeper[ShellProbe, Foreground | None](lambda probe: probe.sample())
        self._directories = Sweeper[str, bool](os.path.isdir)

    async def sample(self, probes: Set[ShellProbe]) -> dict[ShellProbe, Foreground | None]:
        """Each probe's sample, with no `cwd` if that was deleted. One that hangs is left out.

        A directory that does not answer is taken to exist, so that those who read it can say so.
        """
        samples = {probe: probe.sample() for probe in probes if not probe.can_stall}
        async with self._turn:
            await self._probes.sweep(probes - samples.keys())
            samples |= {probe: seen for probe, seen in self._probes.take() if probe in probes}
            await self._directories.sweep(
                {s.cwd for s in samples.values() if s and s.cwd and s.cwd_may_be_deleted}
            )
            exists = dict(self._directories.take())
        for probe, seen in samples.items():
            if seen and seen.cwd and not exists.get(seen.cwd, True):
                samples[probe] = seen._replace(cwd=None)
        return samples
