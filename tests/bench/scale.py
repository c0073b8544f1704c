"""What ten times as many panes cost."""

import contextlib
import time

from crook.actors.observers.herdr.follower import AUDIT_EVERY
from tests.bench.world import (
    Meter,
    Result,
    Rows,
    World,
    git_processes_at_rest,
    median,
    megabytes,
    ms,
    now,
    share_of_a_core,
    toggle_file,
)

EDITS = 80


def _costs(world):
    started = now()
    with world.daemon() as daemon:
        pid, rows = daemon.process.pid, Rows.of(daemon)
        ready = max(rows.when(project.agent, "create_pr") for project in world.projects) - started
        git_processes_at_rest(daemon, quiet=3)
        idle = share_of_a_core(pid, AUDIT_EVERY)
        computed, whole, own = daemon.metric("rows_computed"), Meter(pid), []
        for _ in range(EDITS):
            meter = Meter(pid)
            toggle_file(rows, world.projects[0])
            own.append(meter.seconds() - meter.children())
            time.sleep(0.07)
        per_edit = median(own) + whole.children() / EDITS  # The median leaves out sampling ticks.
        computed = (daemon.metric("rows_computed") - computed) / EDITS
        return per_edit, computed, idle, megabytes(pid), ready


def ten_times(world):
    small = _costs(world)
    with contextlib.ExitStack() as cleanup:
        large = _costs(World(cleanup, 100))
    work = [f"{ms(costs[0])} CPU, {costs[1]:.0f} rows" for costs in (large, small)]
    flat = large[1] <= small[1] and large[0] < 1.3 * small[0]  # Runs move by about 30%.
    yield Result("500 panes: one edit", work[0], f"50 panes: {work[1]}", "no growth", flat)
    rest = [
        "{:.1%} idle, {:.0f} MB, {:.1f} s to start".format(*costs[2:]) for costs in (large, small)
    ]
    linear = all(big <= 10 * little for big, little in zip(large[2:], small[2:], strict=True))
    yield Result("500 panes: the rest", rest[0], f"50 panes: {rest[1]}", "at most 10×", linear)
