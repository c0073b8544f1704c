"""The supervisor, and what `crook doctor` makes of its facts."""

import errno

import attrs
import pytest
import trio
from structlog.testing import capture_logs

from crook.bus import Bus, Status
from crook.bus.supervisor import LOOP_CRASHES, LOOP_WINDOW, MAX_BACKOFF, Supervisor
from crook.ops.checks.daemon import crashes
from crook.ops.checks.finding import BROKEN, NOTE
from crook.ops.daemon.pane_source import BuiltinHost


class Publisher:
    """Crashes as it starts, for the first few runs."""

    def __init__(self, repos, crashes=0, error=None):
        self.repos, self.crashes, self.starts = repos, crashes, []
        self.error = error or ValueError("no")

    async def run(self):
        self.starts.append(trio.current_time())
        self.repos.put("/", "fact")
        if len(self.starts) <= self.crashes:
            raise self.error
        await trio.sleep_forever()


def findings(rig):
    actors = {name: attrs.asdict(health) for name, health in rig.bus.health.items()}
    return [found[:2] for found in crashes({"actors": actors, "counts": rig.metrics.counts})]


async def test_a_crash_loop_backs_off_with_only_that_actors_facts_unavailable(rig):
    rig.writers.edits.put("/", 1)
    actor = rig.start(Publisher, rig.writers.repos, crashes=11)
    await rig.settle()
    assert (rig.bus.repos.status_of("/"), rig.bus.edits.get("/")) == (Status.UNAVAILABLE, 1)
    assert (rig.bus.repos.owner, rig.health(actor).last_error) == ("Publisher", "ValueError: no")
    await rig.advance(60)
    assert rig.bus.repos.get("/") == "fact"
    assert actor.starts[1] - actor.starts[0] < 0.1
    assert actor.starts[-1] - actor.starts[-2] == pytest.approx(MAX_BACKOFF)


@pytest.mark.parametrize(
    ("number", "is_a_bug"), [(errno.EMFILE, False), (errno.ENFILE, False), (errno.EBADF, True)]
)
async def test_a_want_of_descriptors_is_not_logged_as_a_bug(rig, number, is_a_bug):
    with capture_logs() as logs:
        rig.start(Publisher, rig.writers.repos, crashes=1, error=OSError(number, "no"))
        await rig.advance(1)
    assert ["exc_info" in entry for entry in logs] == [is_a_bug]
    assert rig.bus.repos.get("/") == "fact"


def test_a_writer_cannot_be_handed_to_two_actors():
    bus = Bus()
    supervisor, repos = Supervisor(bus.health.claim()), bus.repos.claim()
    supervisor.add(Publisher, repos=repos)
    with pytest.raises(RuntimeError, match="repos belongs to Publisher"):
        supervisor.add(Publisher, repos)


async def test_doctor_calls_a_loop_broken_even_between_its_crashes_and_until_it_ends(rig):
    actor = rig.start(Publisher, rig.writers.repos)
    await rig.settle()
    assert findings(rig) == []
    for _ in range(LOOP_CRASHES):
        assert all(level == NOTE for level, _ in findings(rig))
        await rig.crash(actor)
        await rig.advance(60)
    assert rig.health(actor).running
    told = "Publisher keeps crashing (3 restarts): RuntimeError: a crash on purpose"
    assert findings(rig) == [(BROKEN, told)]
    await rig.advance(LOOP_WINDOW)
    assert [level for level, _ in findings(rig)] == [NOTE]


async def test_doctor_tells_of_crashes_that_restart_no_actor(rig):
    rig.metrics.counts["caught_crashes"] = 2
    assert findings(rig) == [(NOTE, "A rule or a repo's read has crashed 2 times.")]


async def test_a_builtin_host_that_cannot_be_started_is_tried_again_and_reported(
    rig, home, monkeypatch
):
    monkeypatch.setattr("sys.executable", str(home / "removed-by-an-upgrade"))
    host = rig.start(BuiltinHost, str(home / "host.sock"))
    await rig.advance(1)
    ((level, text),) = findings(rig)
    assert (level, host.first_try_ended.is_set()) == (BROKEN, True)
    assert "the built-in host cannot be started" in text
