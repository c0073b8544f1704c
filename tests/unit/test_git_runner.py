"""The limit on git processes holds, and repos that hang cannot hold up the rest."""

import pytest
import trio

from crook.actors.adapters.git import runner, slots
from crook.actors.adapters.git.runner import Git, GitError, GitRunner, Output
from tests.support.actors import Rig

LIMIT = 6


class Process:
    """Stands in for a git process that takes this long."""

    pid = stdin = stdout = stderr = returncode = None

    def __init__(self, seconds):
        self.seconds = seconds

    def poll(self):
        return self.returncode

    async def wait(self):
        if self.returncode is None:
            await trio.sleep_forever()


class Repos:
    """Calls git in directories, each of which takes as long as `seconds` says."""

    def __init__(self, rig):
        self.rig, self.runner = rig, GitRunner()
        self.seconds, self.unkillable = {}, set()
        self.processes, self.most, self.outcomes = [], 0, {}

    def call(self, directory, seconds, rank=slots.rank_as_urgent):
        async def run():
            rank()
            try:
                outcome = await Git(self.runner, directory).line("status")
            except GitError as error:
                outcome = str(error)
            self.outcomes.setdefault(directory, []).append(outcome)

        self.seconds[directory] = seconds
        self.rig.nursery.start_soon(run)

    async def open_process(self, command, **options):
        self.processes.append(process := Process(self.seconds[command[2]]))
        process.pid = None if command[2] in self.unkillable else process
        self.most = max(self.most, sum(p.returncode is None for p in self.processes))
        return process

    async def collect(self, process, limit, stdin):
        await trio.sleep(process.seconds)
        process.returncode = 0
        return Output(0, b"answered", "")

    def kill(self, process, signal):
        if process:
            process.returncode = -signal


@pytest.fixture
async def repos(mock_clock, nursery, monkeypatch):
    repos = Repos(Rig(nursery, mock_clock))
    monkeypatch.setattr(trio.lowlevel, "open_process", repos.open_process)
    monkeypatch.setattr(runner, "_collect", repos.collect)
    monkeypatch.setattr(runner.os, "killpg", repos.kill)
    return repos


HANGS = float("inf")


@pytest.mark.parametrize("directories", [1, 40])
@pytest.mark.parametrize("seconds", [0.1, 15, HANGS])
async def test_the_limit_holds_and_every_call_ends(repos, mock_clock, directories, seconds):
    for number in range(40):
        repos.call(f"/{number % directories}", seconds)
    await repos.rig.advance(slots.MAX_WAIT + runner.DEADLINE + 5)
    outcomes = [outcome for each in repos.outcomes.values() for outcome in each]
    assert 0 < repos.most <= LIMIT
    assert len(outcomes) == 40
    if seconds == 0.1:
        assert set(outcomes) == {"answered"}
    else:
        assert "git is busy: crook waited 60 s for a turn." in outcomes


async def test_many_repos_that_are_slow_but_well_are_all_answered(repos, mock_clock):
    for number in range(30):
        repos.call(f"/{number}", 3)
    await repos.rig.advance(slots.MAX_WAIT)
    assert list(repos.outcomes.values()) == [["answered"]] * 30


@pytest.mark.parametrize(("directories", "calls"), [(1, 50), (3, 2), (LIMIT, 1), (LIMIT + 1, 1)])
async def test_repos_that_hang_delay_another_only_briefly(repos, mock_clock, directories, calls):
    for number in range(directories * calls):
        repos.call(f"/hung{number % directories}", HANGS)
    await repos.rig.settle()
    repos.call("/well", 0.01)
    await repos.rig.advance(2.5)
    assert repos.outcomes == {"/well": ["answered"]}
    assert repos.most <= LIMIT


async def test_repos_that_hung_before_delay_no_other_and_may_recover(repos, mock_clock):
    hung = [f"/hung{number}" for number in range(LIMIT)]
    for _ in range(2):
        await repos.rig.advance(45)
        for directory in hung:
            repos.call(directory, HANGS)
    await repos.rig.settle()
    repos.call("/well", 0.01)
    await repos.rig.advance(0.02)
    assert repos.outcomes["/well"] == ["answered"]
    assert repos.outcomes["/hung0"] == ["git did not answer within 20 s."]

    await repos.rig.advance(45)
    repos.call("/hung0", 0.01)
    await repos.rig.advance(0.02)
    assert repos.outcomes["/hung0"][-1] == "answered"


async def test_calls_that_wait_go_by_rank(repos, mock_clock):
    for number in range(LIMIT):
        repos.call(f"/busy{number}", 1 if number else 0.5)
    ranks = {
        "/background": slots.rank_as_background,
        "/first": slots.rank_as_first_reading,
        "/second": slots.rank_as_first_reading,
        "/urgent": slots.rank_as_urgent,
    }
    for directory, rank in ranks.items():
        await repos.rig.advance(0.01)
        repos.call(directory, 0.01, rank)
    await repos.rig.advance(0.7)
    assert list(repos.outcomes) == ["/busy0", "/urgent", "/first", "/second", "/background"]


async def test_calls_that_hold_up_an_urgent_one_in_its_repo_take_its_rank(repos, mock_clock):
    for number in range(10 * LIMIT):
        repos.call(f"/first{number}", 1, slots.rank_as_first_reading)
    for rank in (*[slots.rank_as_background] * slots.MAX_PER_DIRECTORY, slots.rank_as_urgent):
        await repos.rig.settle()
        repos.call("/shop", 0.1, rank)
    await repos.rig.advance(2.5)
    assert len(repos.outcomes["/shop"]) == slots.MAX_PER_DIRECTORY + 1


async def test_a_slow_call_that_gave_way_is_run_again(repos, mock_clock):
    for number in range(LIMIT + 2):
        repos.call(f"/{number}", 5)
    await repos.rig.advance(20)
    assert list(repos.outcomes.values()) == [["answered"]] * (LIMIT + 2)


async def test_no_git_is_started_beside_one_that_cannot_be_killed(repos, mock_clock):
    repos.unkillable.add("/dead")
    for _ in range(4):
        repos.call("/dead", HANGS)
        await repos.rig.advance(25)
    assert (len(repos.processes), len(repos.outcomes["/dead"])) == (1, 4)
    repos.processes[0].returncode = -9
    repos.call("/dead", 0.01)
    await repos.rig.advance(1)
    assert repos.outcomes["/dead"][-1] == "answered"
