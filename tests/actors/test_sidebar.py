"""SidebarMirror, against a Herdr that only takes tokens."""

import pytest
import trio

from crook.actors.adapters.herdr.client import HerdrDown, Refused, Unsupported
from crook.actors.reactors.sidebar.mirror import GAP, LAST_RETRY, SidebarMirror
from crook.bus.facts.rows import Action, Chip, Row, RowKey, Suggestion
from tests.support.actors import make_pane


class Sidebar:
    def __init__(self, rig):
        self.rig, self.tokens, self.reports, self.failure = rig, {}, 0, None
        rig.show_panes(make_pane("a"), make_pane("b"))
        self.mirror = rig.start(SidebarMirror, rig.bus, lambda socket_path: self)

    async def call(self, method, params):
        await trio.lowlevel.checkpoint()
        self.reports += 1
        if self.failure:
            raise self.failure
        self.tokens[params["pane_id"]] = params["tokens"]["chip"]

    def offer(self, detail):
        chip = Chip("Review changes", detail, Action.OPEN_DIFF)
        self.rig.writers.rows.replace("a", {RowKey("a"): Row((Suggestion("git_dirty", 20, chip),))})


@pytest.fixture
async def sidebar(rig):
    sidebar = Sidebar(rig)
    await rig.advance(GAP)
    sidebar.reports = 0
    return sidebar


async def test_a_storm_of_rows_makes_few_reports_and_ends_on_the_last(rig, sidebar):
    for number in range(100):
        sidebar.offer(str(number))
        await rig.advance(GAP / 50)
    await rig.advance(3600)
    assert sidebar.tokens == {"a": "Review changes: 99", "b": None}
    assert sidebar.reports <= 4


@pytest.mark.parametrize("failure", [HerdrDown("It is slow."), Refused("internal_error", "")])
async def test_a_failed_report_is_tried_again_with_no_other_change(rig, sidebar, failure):
    sidebar.failure = failure
    sidebar.offer("1 file")
    await rig.advance(120)
    assert 1 < sidebar.reports < 12
    sidebar.failure = None
    await rig.advance(LAST_RETRY + GAP)
    assert sidebar.tokens["a"] == "Review changes: 1 file"


@pytest.mark.parametrize("refusal", [Unsupported("No."), Refused("invalid_request", "")])
async def test_a_herdr_with_no_tokens_is_not_pestered(rig, sidebar, refusal):
    sidebar.failure = refusal
    sidebar.offer("1 file")
    await rig.advance(3600)
    assert sidebar.reports == 1


async def test_tokens_are_cleared_as_it_stops_and_shown_again_as_it_starts(rig, sidebar):
    sidebar.offer("1 file")
    await rig.crash(sidebar.mirror)
    assert sidebar.tokens["a"] is None
    await rig.restart(sidebar.mirror)
    assert sidebar.tokens["a"] == "Review changes: 1 file"
