"""What ten times as many panes cost."""

import contextlib
import time
from typing import NamedTuple

from crook.actors.observers.herdr.follower import audit_period
from crook.bus.ticker import YOUNG_FOR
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
    wait_for_end_of_replay,
)

EDITS = 80
IDLE = audit_period(500)  # So that each size pays for its audits.


class Costs(NamedTuple):
    per_edit: float
    rows_per_edit: float
    idle: float
    memory: float
    first_rows: float
    all_rows: float


def _costs(world):
    started = now()
    with world.daemon() as daemon:
        pid, rows = daemon.process.pid, Rows.of(daemon)
        agents = [rows.when(project.agent, "create_pr") for project in world.projects]
        shells = [rows.when(one, "shell_idle") for p in world.projects for one in p.shells]
        first, last = (pick(agents + shells) - started for pick in (min, max))
        wait_for_end_of_replay(daemon)
        time.sleep(len(agents + shells) / 10)  # Herdr echoes ten reports to its sidebar a second.
        git_processes_at_rest(daemon, quiet=YOUNG_FOR)
        idle = share_of_a_core(pid, IDLE)
        computed, whole, own = daemon.metric("rows_computed"), Meter(pid), []
        for _ in range(EDITS):
            meter = Meter(pid)
            toggle_file(rows, world.projects[0])
            own.append(meter.seconds() - meter.children())
            time.sleep(0.07)
        per_edit = median(own) + whole.children() / EDITS  # The median leaves out the audits.
        computed = (daemon.metric("rows_computed") - computed) / EDITS
        return Costs(per_edit, computed, idle, megabytes(pid), first, last)


def ten_times(world):
    small = _costs(world)
    with contextlib.ExitStack() as cleanup:
        large = _costs(World(cleanup, 100))

    def compare(name, describe, target, met):
        figure = f"50 panes: {describe(small)}"
        return Result(f"500 panes: {name}", describe(large), figure, target, met)

    yield compare(
        "one edit",
        lambda costs: f"{ms(costs.per_edit)} CPU, {costs.rows_per_edit:.0f} rows",
        "no growth",
        # Runs move by about 30%.
        large.rows_per_edit <= small.rows_per_edit and large.per_edit < 1.3 * small.per_edit,
    )
    yield compare(
        "idle CPU",
        lambda costs: f"{costs.idle:.2%}",
        "at most 1.5×",
        large.idle <= 1.5 * small.idle,
    )
    yield compare(
        "memory",
        lambda costs: f"{costs.memory:.0f} MB",
        "at most 10×",
        large.memory <= 10 * small.memory,
    )
    yield compare(
        "start → every row",
        lambda costs: f"{costs.all_rows:.1f} s",
        "at most 10×",
        large.all_rows <= 10 * small.all_rows,
    )
    yield compare(
        "start → the first chips",
        lambda costs: f"{costs.first_rows:.2f} s",
        "under 1 s",
        large.first_rows < 1,
    )
