"""When GitHub is asked, and what that costs."""

import bisect
import itertools

import attrs
import pytest
import trio

from crook.actors.adapters.forge.seam import MAX_POINTS
from crook.actors.observers.forge.pacing import Budget, Urgency
from crook.actors.support.quota import HOUR
from crook.bus.facts.demand import Demand, Interest
from crook.bus.facts.pulls import Pull, UnknownPull
from tests.support.pulls import Follower, skip_gh, start_branch
from tests.support.repos import commit, git, read_repo


@pytest.fixture
def shop(github, monkeypatch):
    skip_gh(github, monkeypatch)
    return github.create_repo()


@pytest.fixture
def clone(shop, home):
    start_branch(clone := shop.clone(home / "shop"))
    return clone


@pytest.fixture
def pull(shop, clone):
    return shop.open_pull("fix")


@pytest.fixture
def count(rig, github):
    """Moves the clock, and says how many requests were made meanwhile."""

    async def requests_in(seconds):
        before = len(github.requests)
        await rig.advance(seconds)
        return len(github.requests) - before

    return requests_in


def pushed(template, branch, head):
    """The fact of a tree at /BRANCH, which saves making one."""
    place = template.remote_copy.place._replace(branch=branch)
    copy = attrs.evolve(template.remote_copy, place=place, commit=head, ref="")
    return attrs.evolve(template, root=f"/{branch}", head=head, remote_copy=copy)


def visit(rig, pane):
    rig.writers.demand.put(Interest(pane, None), Demand(watched=True))


async def test_it_polls_quickly_only_while_github_is_at_work(rig, shop, clone, pull, count):
    follow = Follower(rig)
    await follow.look(clone)
    assert await count(1210) == 10
    shop.check(pull.head, "test", "IN_PROGRESS")
    await follow.look(clone)
    assert await count(605) == 20
    await count(2 * HOUR)
    assert await count(1200) == 10  # It has hung.

    shop.check(pull.head, "test", "SUCCESS")
    pull.fields["mergeable"] = "UNKNOWN"
    await follow.look(clone)
    assert await count(21) == 3
    await count(300)
    assert await count(1200) == 10


async def test_what_brings_a_look_at_once(rig, clone, pull, count):
    follow = Follower(rig)
    await follow.look(clone)
    commit(clone, {"fix.txt": "more"})
    await follow.read(clone, status="working", seq=2)
    assert await count(1) == 0
    git(clone, "push")
    pull.repo.check(pull.head, "test", "SUCCESS")
    await follow.read(clone, status="working", seq=2)
    assert await count(0.1) == 1
    for seq, (status, looks) in enumerate([("blocked", 0), ("done", 1), ("idle", 0)], 3):
        await follow.read(clone, status=status, seq=seq)
        assert await count(0.1) == looks
    for wait, pane, looks in [
        (0, str(clone), 0),
        (10, "another pane", 0),
        (0, str(clone), 1),
        (30, None, 0),
        (30, None, 1),
    ]:
        rig.writers.demand.retain([])
        await rig.advance(wait)
        visit(rig, pane)
        assert await count(0.1) == looks, (wait, pane)


async def test_a_rebase_costs_nothing_and_a_closed_pane_ends_the_polling(rig, clone, pull, count):
    follow = Follower(rig)
    fact = await follow.look(clone)
    git(clone, "switch", "--detach")
    await follow.read(clone)
    assert not rig.bus.pulls
    git(clone, "switch", "fix")
    assert await follow.read(clone) == fact
    assert await count(1) == 0
    rig.show_panes()
    assert await count(HOUR) == 0 and not rig.bus.pulls


async def test_no_answer_is_unknown_within_two_seconds(rig, github, clone, pull):
    follow = Follower(rig)
    github.may_answer.clear()
    assert await follow.read(clone) is None
    assert await follow.after(2, clone) == UnknownPull("github.localhost has not answered yet.")
    github.may_answer.set()
    assert (await follow.after(1, clone)).number == 1
    await rig.crash(follow.observer)
    await rig.restart(follow.observer)
    assert (await follow.after(1, clone)).number == 1


async def test_one_lost_request_changes_nothing(rig, github, clone, pull):
    follow = Follower(rig)
    fact = await follow.look(clone)
    for _ in range(2):
        github.is_offline = True
        assert await follow.look(clone) == fact == await follow.after(14, clone)
        github.is_offline = False
        assert await follow.after(2, clone) == fact
    github.refusal = 401, {}, {}
    assert "gh auth login" in (await follow.look(clone)).reason


async def test_a_pull_opened_soon_after_a_push_is_found_unprompted(rig, shop, clone, count):
    follow = Follower(rig)
    await follow.look(clone)
    for name in ("unasked.txt", "asked.txt"):
        assert await count(1500) <= 9
        commit(clone, {name: "x"})
        git(clone, "push")
        await follow.read(clone, status="working")
    await rig.advance(8)
    shop.open_pull("fix")
    assert (await follow.after(8, clone)).number == 1


async def test_it_backs_off_obeys_limits_and_keeps_a_reserve(rig, github, clone, pull, count):
    follow = Follower(rig)
    await follow.look(clone)
    github.refusal = 500, {}, {}
    await follow.look(clone)
    assert isinstance(await follow.after(16, clone), UnknownPull)
    assert await count(HOUR) < 17
    github.limit(retry_after=900)
    assert "limited" in (await follow.look(clone)).reason
    github.refusal, sent = None, len(github.requests)
    await follow.look(clone)
    await rig.advance(890)
    assert len(github.requests) == sent
    assert isinstance(await follow.after(20, clone), Pull)

    github.remaining, github.resets_in = 501, 1000
    await follow.look(clone)
    assert "only 500 of this hour's 5000 points" in (await follow.look(clone)).reason
    github.remaining = 5000
    assert await count(990) == 0
    assert isinstance(await follow.after(20, clone), Pull)


async def test_when_it_is_turned_off_nothing_is_asked(rig, clone, pull, count):
    follow = Follower(rig, off_because="it is off.")
    assert await follow.look(clone) == UnknownPull("it is off.")
    visit(rig, None)
    assert await count(HOUR) == 0 and not rig.metrics.quotas


@pytest.mark.parametrize("cost", range(1, MAX_POINTS + 1))
def test_the_budget_holds_however_much_each_look_costs(cost):
    budget, now, spent = Budget(), 0.0, 0
    while (now := max(now, budget.allows_at(Urgency.PUSHED))) <= HOUR:
        budget.spend(cost, 5000, now)
        spent += cost
    assert 130 <= spent < 150


async def test_a_burst_of_work_leaves_no_chip_stale(rig, shop, clone):
    """Eight agents each push, open a pull request and merge it, all within three minutes."""
    follow, template = Follower(rig), await read_repo(clone)
    shop.check(template.head, "test", "IN_PROGRESS")
    pulls = []
    for name in "abcdefgh":
        (shop.path / "refs/heads" / name).write_text(template.head)
        follow.show(pushed(template, name, template.head))
        await rig.advance(8)
        pulls.append(shop.open_pull(name))
        follow.show(pushed(template, name, template.head), seq=2)
        assert (await follow.after(1, f"/{name}")).state == "open"
    for pull in pulls:
        pull.state = "MERGED"
        follow.show(pushed(template, pull.branch, template.head), seq=3)
        assert (await follow.after(15, f"/{pull.branch}")).state == "merged"


async def test_twenty_pulls_cost_under_three_percent_at_the_worst(rig, github, shop, clone):
    """Checks that never end, and each few seconds a push, a comment, a turn and two visits."""
    follow, template = Follower(rig), await read_repo(clone)
    commit(clone, {"fix.txt": "more"})
    git(clone, "push")
    heads = [template.head, shop.tip("fix")]
    pulls, spent_at = [], []

    for head in heads:
        shop.check(head, "test", "IN_PROGRESS")
    for number in range(20):
        (shop.path / f"refs/heads/b{number}").write_text(heads[0])
        pulls.append(shop.open_pull(f"b{number}"))
        follow.show(pushed(template, f"b{number}", heads[0]), seq=0)
    await rig.advance(1)
    assert [request.cost for request in github.requests] == [1, 1]  # To find them, and to read.
    await rig.advance(30)
    assert [request.cost for request in github.requests] == [1, 1, 1]

    for step in range(1, 460):
        number, head, paid = step % 20, heads[step // 20 % 2], github.points
        pulls[number].fields["headRefOid"] = head
        if step % 7 == 0:
            pulls[number].thread("anna", "Why?", oid=head)
        follow.show(pushed(template, f"b{number}", head), seq=step)
        rig.writers.demand.retain([])
        await rig.advance(4)
        visit(rig, f"/b{step * 7 % 20}")
        visit(rig, None)
        await rig.advance(4)
        spent_at += [trio.current_time()] * (github.points - paid)

    worst = max(bisect.bisect(spent_at, at + HOUR) - n for n, at in enumerate(spent_at))
    assert 120 < worst < 0.03 * 5000
    assert max(b - a for a, b in itertools.pairwise(spent_at)) <= 96  # And it never goes blind.
    quota = rig.metrics.quotas[github.host]
    assert (quota.points, quota.requests) == (github.points, len(github.requests))
    assert 115 < quota.points_in_last_hour(trio.current_time()) < 150
