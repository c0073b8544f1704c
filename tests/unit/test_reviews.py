"""Reading a review, and what is stored of one."""

import codecs
import json
import math

import msgspec
import pytest
import trio
from structlog.testing import capture_logs
from trio.testing import wait_all_tasks_blocked

from crook.actors.reactors.reviews import reading
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.draft import Draft
from crook.actors.reactors.reviews.parsing import MAX_POINTS, parse_submission
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.support.errors import Busy, Invalid

BOX = {"x": 1, "y": 2.5, "width": 3, "height": 4}
ELEMENT = {"box": BOX, "comment": "Make it green"}


def drawing(points, strokes=1):
    stroke = {"color": "red", "width": 1, "points": [{"x": n, "y": 0} for n in range(points)]}
    return ELEMENT | {"kind": "drawing", "strokes": [stroke] * strokes}


def body(*selections, **more):
    review = {"url": "http://localhost:1/", "paneId": "p", "selections": selections}
    return json.dumps(review | more).encode()


@pytest.mark.parametrize(
    ("sent", "complaint"),
    [
        (b"[]", "must be a JSON object"),
        (b"[" * 99999, "must be a JSON object"),
        (body(), "a selection or a page note"),
        (body(pageNote=" "), "a selection or a page note"),
        (body(ELEMENT, url=None), "needs its url"),
        (body(ELEMENT, paneId=7), "needs paneId"),
        (body(selections=None), "must be an array"),
        (body(*[ELEMENT] * 201), "at most 200"),
        (body(ELEMENT, {"comment": "x"}), "Selection 2 needs a box"),
        (body(ELEMENT | {"box": BOX | {"x": True}}), "Selection 1 needs a box"),
        (body(ELEMENT | {"kind": "video"}), "unknown kind"),
        (body(ELEMENT | {"comment": "x" * 20_001}), "needs a comment"),
        (body(ELEMENT | {"textChange": {"from": "a"}}), "Selection 1 needs a textChange"),
        (body(ELEMENT | {"textChange": {"from": "a" * 4001, "to": ""}}), "needs a textChange"),
        (body(drawing(0)), "is a drawing"),
        (body(drawing(1) | {"comment": ""}), "is a drawing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_review_is_refused_with_its_cause(sent, complaint):
    with pytest.raises(Invalid, match=complaint):
        parse_submission(sent)


def test_bad_extras_are_dropped_and_long_ones_cut():
    extras = {
        "text": "x" * 3000,
        "tag": 7,
        "classes": ["a", None, "b"],
        "styles": {"color": "red", "width": 3},
        "source": {"file": "a.js"},
        "triage": {"category": "bug", "priority": "P9"},
        "styleChanges": [{"property": "color", "from": "red", "to": "blue"}, {"property": "top"}],
        "unknown": 1,
    }
    (selection,) = parse_submission(body(ELEMENT | extras, consoleErrors="no")).selections
    assert msgspec.to_builtins(selection) == ELEMENT | {
        "text": "x" * 2000,
        "classes": ["a", "b"],
        "styles": {"color": "red"},
        "triage": {"category": "bug"},
        "styleChanges": [{"property": "color", "from": "red", "to": "blue"}],
    }


@pytest.mark.parametrize(
    "save", [lambda text: codecs.BOM_UTF8 + text, lambda text: text.decode().encode("utf-16")]
)
def test_a_body_in_another_encoding_reads_the_same(save):
    assert parse_submission(save(body(ELEMENT))) == parse_submission(body(ELEMENT))


@pytest.mark.parametrize(
    ("claimed", "path"), [("http://evil:1/a?b", "/a?b"), ("diff:w1:p1", ""), (None, "")]
)
def test_a_draft_keeps_only_the_path_of_its_url(claimed, path):
    assert parse_submission(body(ELEMENT, url=claimed, paneId=None), is_draft=True).url == path


@pytest.mark.parametrize(
    ("selections", "strokes", "points"), [(1, 1, 50_000), (1, 1000, 50), (200, 1, 250)]
)
def test_drawings_are_thinned_to_a_bound_in_all_and_keep_their_ends(selections, strokes, points):
    review = parse_submission(body(*[drawing(points, strokes)] * selections))
    kept = [stroke.points for one in review.selections for stroke in one.strokes]
    assert MAX_POINTS / 2 < sum(map(len, kept)) <= MAX_POINTS
    assert {(line[0].x, line[-1].x) for line in kept} == {(0, points - 1)}
    assert len(kept) == selections * strokes


@pytest.mark.parametrize("many", [11, 60])
def test_very_many_strokes_are_thinned_too_and_no_drawing_is_lost(many):
    review = parse_submission(body(*[drawing(3, strokes=1000)] * many, drawing(3)))
    kept = [stroke.points for one in review.selections for stroke in one.strokes]
    assert MAX_POINTS / 2 < sum(map(len, kept)) <= MAX_POINTS
    assert [bool(one.strokes) for one in review.selections] == [True] * (many + 1)


@pytest.mark.parametrize(("drawn", "kept"), [(1000, 1000), (1001, 501), (20_000, 1000)])
def test_one_drawing_of_very_many_strokes_is_thinned(drawn, kept):
    (selection,) = parse_submission(body(drawing(3, strokes=drawn))).selections
    assert len(selection.strokes) == kept


def test_a_drawing_within_the_bound_is_left_whole():
    (selection,) = parse_submission(body(drawing(MAX_POINTS))).selections
    assert len(selection.strokes[0].points) == MAX_POINTS


async def test_a_large_body_is_parsed_in_another_process_with_the_same_result(monkeypatch):
    half_an_emoji = ELEMENT | {"text": "\ud83d"}
    large = body(drawing(30_000), half_an_emoji)
    expected = parse_submission(large)
    monkeypatch.delattr(reading, "parse_submission")
    assert await reading.read_submission(large) == expected
    with pytest.raises(Invalid, match=r"^Selection 2 needs a box .* height\.$"):
        await reading.read_update(body(drawing(30_000), {}))


async def test_a_review_of_ordinary_size_starts_no_process(monkeypatch):
    monkeypatch.delattr(trio, "run_process")
    ordinary = body(drawing(3000))
    assert len(ordinary) > 50_000
    assert await reading.read_submission(ordinary) == parse_submission(ordinary)


async def test_a_flood_of_drafts_is_read_one_at_a_time_and_keeps_no_review_waiting(
    monkeypatch, nursery
):
    parsing, refused = [], []

    async def parse(is_draft):
        parsing.append(is_draft)
        await trio.sleep(math.inf if is_draft else 0)

    async def post_draft():
        try:
            await reading.read_update(b"")
        except Busy as error:
            refused.append(error)

    monkeypatch.setattr(reading, "_update", lambda body: parse(is_draft=True))
    monkeypatch.setattr(reading, "_submission", lambda body: parse(is_draft=False))
    for _ in range(50):
        nursery.start_soon(post_draft)
    await wait_all_tasks_blocked()
    await reading.read_submission(b"")
    assert (parsing, len(refused)) == ([True, False], 50 - 1 - reading.MAX_WAITING)


@pytest.fixture
def archive(home):
    return Archive(home / "reviews")


def save_pick(archive):
    pick_id = archive.save_review(parse_submission(body(ELEMENT)).review(), "/shop")
    fields = dict.fromkeys(("pane", "url", "scope", "terminal_id", "kind", "session"), "x")
    archive.save_pick(pick := Pick(id=pick_id, prompt="Look", **fields))
    return pick


def changed(**fields):
    return lambda stored: json.dumps(json.loads(stored) | fields).encode()


DAMAGE = {
    "cut short": lambda stored: stored[:40],
    "empty": lambda stored: b"",
    "zeroes": lambda stored: bytes(len(stored)),
    "an array": lambda stored: b"[]",
    "nested deeply": lambda stored: b"[" * 99999,
    "another id": changed(id="../elsewhere"),
}
PICK_DAMAGE = DAMAGE | {
    "no pane": changed(pane=None),
    "a seq that is text": changed(seq="1"),
    "an unknown status": changed(status="sent"),
    "a newer format": changed(format=2),
}
DRAFT_DAMAGE = DAMAGE | {"a null review": changed(review=None), "an odd pick": changed(pickId=[])}


@pytest.mark.parametrize("damage", PICK_DAMAGE)
def test_a_damaged_pick_is_logged_and_listed_as_lost_and_harms_no_other(archive, damage):
    harmed, whole = save_pick(archive), save_pick(archive)
    path = archive.note_path(harmed.id).with_name("pick.json")
    path.write_bytes(damaged := PICK_DAMAGE[damage](path.read_bytes()))
    with capture_logs() as logged:
        picks = {pick.id: pick for pick in archive.load_picks()}
    assert picks == {harmed.id: Pick.lost(harmed.id), whole.id: whole}
    assert [line["file"] for line in logged] == [str(path)]
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("damage", DRAFT_DAMAGE)
def test_a_damaged_draft_is_logged_once_and_harms_no_other(archive, home, damage):
    review = parse_submission(body(ELEMENT)).review()
    for draft_id in ("harmed", "whole"):
        archive.save_draft(Draft(id=draft_id, review=review))
    path = home / "reviews/.drafts/harmed"
    path.write_bytes(DRAFT_DAMAGE[damage](path.read_bytes()))
    with capture_logs() as logged:
        assert archive.drafts() == archive.drafts() == [Draft(id="whole", review=review)]
    assert [line["file"] for line in logged] == [str(path)]
