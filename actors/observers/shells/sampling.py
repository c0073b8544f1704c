"""Takes samples from shell probes, keeping off the event loop whatever may wait for a disk."""

import os
from collections.abc import Collection

import trio

from crook.actors.adapters.system.processes import Foreground, ShellProbe
from crook.actors.support.sweeper import Sweeper


class Sampler:
    """Samples shells in batches. On Linux it needs a thread only for a deleted directory."""

    def __init__(self) -> None:
        self._turn = trio.Lock()  # Each caller must get its own results from the sweepers.
        self._probes = Sweeper[ShellProbe, Foreground | None](lambda probe: probe.sample())
        self._directories = Sweeper[str, bool](os.path.isdir)

    async def sample(self, probes: Collection[ShellProbe]) -> dict[ShellProbe, Foreground | None]:
        """Each probe's sample, with no `cwd` if that was deleted. One that hangs is left out.

        A directory that does not answer is taken to exist, so that those who read it can say so.
        """
        samples = {probe: probe.sample() for probe in probes if not probe.can_stall}
        if len(samples) == len(probes) and not _directories_to_check(samples.values()):
            return samples
        async with self._turn:
            stalling = {probe for probe in probes if probe.can_stall}
            await self._probes.sweep(stalling)
            samples |= {probe: seen for probe, seen in self._probes.take() if probe in stalling}
            await self._directories.sweep(_directories_to_check(samples.values()))
            deleted = {
                path for path, exists in dict(self._directories.take()).items() if not exists
            }
        for probe, seen in samples.items():
            if seen and seen.cwd_may_be_deleted and seen.cwd in deleted:
                samples[probe] = seen._replace(cwd=None)
        return samples


def _directories_to_check(samples: Collection[Foreground | None]) -> set[str]:
    return {seen.cwd for seen in samples if seen and seen.cwd_may_be_deleted and seen.cwd}
