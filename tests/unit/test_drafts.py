"""Merging, keeping and sending drafts, over a real folder."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.reviews import archive as archive_module
from crook.actors.reactors.reviews import draft_merge
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.draft_store import DraftStore
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.reactors.reviews.reading import read_update
from crook.actors.reactors.reviews.rereading import remarks_in, summary_of
from crook.actors.reactors.reviews.review import MAX_COMMENT, MAX_SELECTIONS
from crook.actors.support.errors import Busy, Conflict, Invalid

RELEASED = Path(__file__).parents[1] / "fixtures/release-01b8b9b/state/reviews"
BOX = {"x": 1, "y": 2, "width": 3, "height": 4}


def change(item_id, version, comment=None, *seen, **fields):
    content = {} if comment is None else {"selection": {"box": BOX, "comment": comment, **fields}}
    return {"item": {"id": item_id, "version": version, **content}, "seen": seen}


def words(draft):
    return [selection.comment for selection in draft.as_review().selections]


class Rig:
    def __init__(self, folder):
        self.folder, self.typed = folder, []
        self.restart()

    def restart(self):
        self.archive = Archive(self.folder)
        self.archive.prune()
        self.store = DraftStore(self.archive)

    async def draft(self):
        return await self.store.open("phone", "/shop")

    async def save(self, *changes):
        update = await read_update(json.dumps({"changes": changes}).encode())
        draft, self.refused = await self.store.change((await self.draft()).id, update.changes)
        return words(draft)

    async def send(self, shown, meanwhile=trio.lowlevel.checkpoint, *, is_recorded=True):
        """Send a draft as it was when a tab showed it."""
        review, versions = shown.as_review(), {item.id: item.version for item in shown.items}

        async def type_it(before_typing):
            pick_id = self.archive.save_review(review, "/shop")
            await before_typing(pick_id)
            if is_recorded:
                blank = dict.fromkeys(("pane", "url", "terminal_id", "kind", "session"), "")
                self.archive.save_pick(Pick(id=pick_id, scope="/shop", prompt="", **blank))
                self.typed.append(words(shown))
            await meanwhile()
            return pick_id

        return await self.store.send_once(shown.id, review, versions, type_it)


@pytest.fixture
def drafts(home):
    return Rig(home / "reviews")


def fill_the_disk(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(archive_module, "write_private", refuse)


ONE = change("x", "a.1", "one")
MERGES = {
    "two tabs add": ([ONE, change("y", "b.1", "two")], ["one", "two"]),
    "a tab types on": ([ONE, change("x", "a.2", "one more")], ["one more"]),
    "a request is overtaken": ([change("x", "a.2", "one more"), ONE], ["one more"]),
    "an edit that saw it": ([ONE, change("x", "b.1", "better", "a.1")], ["better"]),
    "a repeat after that edit": ([ONE, change("x", "b.1", "better", "a.1"), ONE], ["better"]),
    "two edits at once": (
        [ONE, change("x", "b.1", "B", "a.1"), change("x", "a.2", "A"), change("x", "a.3", "AA")],
        ["AA", "B"],
    ),
    "a removal, and a repeat": ([ONE, change("x", "b.1", None, "a.1"), ONE], []),
    "a removal of older words": (
        [ONE, change("x", "a.2", "new"), change("x", "b.1", None, "a.1")],
        ["new"],
    ),
    "a removal overtakes the words, which it saw in the browser": (
        [change("x", "b.1", None, "a.1"), ONE],
        [],
    ),
    "an edit overtakes them": (
        [ONE, change("x", "b.1", "better", "a.2"), change("x", "a.2", "one more")],
        ["better"],
    ),
    "typing on in a removed one": (
        [ONE, change("x", "b.1", None, "a.1"), change("x", "a.2", "new")],
        ["new"],
    ),
}


@pytest.mark.parametrize("case", MERGES)
async def test_no_tab_overwrites_what_it_has_not_seen(drafts, case):
    changes, expected = MERGES[case]
    for one in changes:
        await drafts.save(one)
        drafts.restart()
    assert words(await drafts.draft()) == expected


async def test_an_older_tab_sends_what_it_showed_and_the_rest_is_kept(drafts):
    await drafts.save(ONE, change("y", "a.2", "two"))
    shown = await drafts.draft()
    await drafts.save(change("y", "a.3", "two, reworded"), change("z", "a.4", "three"))
    await drafts.send(shown, lambda: drafts.save(change("w", "a.5", "while it is typed")))
    assert drafts.typed == [["one", "two"]]
    assert words(await drafts.draft()) == ["two, reworded", "three", "while it is typed"]
    await drafts.send(await drafts.draft())
    assert (len(drafts.typed), await drafts.store.waiting()) == (2, [])


async def test_a_sent_comment_never_goes_twice(drafts):
    await drafts.save(ONE)
    first = await drafts.draft()
    await drafts.save(change("y", "a.2", "two"))
    both = await drafts.draft()
    async with trio.open_nursery() as double_tap:
        for _ in range(2):
            double_tap.start_soon(drafts.send, first)
    drafts.restart()
    assert await drafts.send(first) == (await drafts.draft()).pickId
    with pytest.raises(Conflict, match="already been sent"):
        await drafts.send(both)
    assert await drafts.save(ONE, change("x", "a.3", "one", tag="b")) == ["two"]
    assert drafts.typed == [["one"]]


@pytest.mark.parametrize(("is_recorded", "left"), [(True, []), (False, ["one"])])
async def test_a_crash_while_sending_neither_repeats_nor_loses(drafts, home, is_recorded, left):
    async def crash():
        shutil.copytree(drafts.folder, home / "crashed")

    await drafts.save(ONE)
    await drafts.send(await drafts.draft(), crash, is_recorded=is_recorded)
    assert words(await Rig(home / "crashed").draft()) == words(await drafts.draft()) == left


async def test_a_full_disk_refuses_a_change_until_there_is_room(drafts, monkeypatch):
    with monkeypatch.context() as full:
        fill_the_disk(full)
        draft_id = (await drafts.draft()).id
        with pytest.raises(StorageError, match="No space left"):
            await drafts.save(ONE)
    assert await drafts.save(ONE) == ["one"]
    assert (await drafts.draft()).id == draft_id

    async def fill():
        fill_the_disk(monkeypatch)

    await drafts.send(await drafts.draft(), fill)
    drafts.restart()
    assert words(await drafts.draft()) == []


async def test_what_does_not_fit_is_refused_by_itself_and_nothing_is_cut(drafts, monkeypatch):
    long_note = {"id": "n", "version": "a.3", "note": {"comment": "x" * (MAX_COMMENT + 1)}}
    half_drawn = change("d", "a.4", "", kind="drawing", styles=3)
    too_long = change("x", "a.2", "x" * (MAX_COMMENT + 1))
    assert await drafts.save(ONE, too_long, {"item": long_note, "seen": []}, half_drawn) == [
        "one",
        "",
    ]
    assert sorted(drafts.refused) == ["a.2", "a.3"]

    many = [change(str(n), f"b.{n}", "more") for n in range(MAX_SELECTIONS - 1)]
    assert len(await drafts.save(*many)) == MAX_SELECTIONS
    assert drafts.refused == {f"b.{MAX_SELECTIONS - 2}": draft_merge.FULL}
    await drafts.save(many[-1], change("x", "a.5"))
    assert drafts.refused == {}
    monkeypatch.setattr(draft_merge, "MAX_BYTES", 100)
    await drafts.save(change("d", "a.6", "longer"))
    assert list(drafts.refused) == ["a.6"]


@pytest.mark.parametrize("changes", [3, [3], [{"item": {"id": "x", "version": "x"}, "seen": []}]])
async def test_a_malformed_update_is_refused(changes):
    with pytest.raises(Invalid, match=r"(?i)change"):
        await read_update(json.dumps({"changes": changes}).encode())


async def test_typing_on_a_drawing_starts_no_process_and_a_huge_one_is_thinned(drafts, monkeypatch):
    def drawing(version, points):
        stroke = {"color": "red", "width": 1, "points": [{"x": 1, "y": 2}] * points}
        return change("d", version, "here", kind="drawing", strokes=[stroke])

    await drafts.save(drawing("a.1", 50_000))
    assert len((await drafts.draft()).items[0].selection.strokes[0].points) <= 20_000
    monkeypatch.delattr(trio, "run_process")
    assert await drafts.save(drawing("a.2", 3000)) == ["here"]


async def test_only_empty_drafts_expire_or_make_room(drafts, monkeypatch):
    monkeypatch.setattr(archive_module, "MAX_DRAFTS", 2)
    await drafts.save(ONE)
    (first,) = (await read_update(json.dumps({"changes": [ONE]}).encode())).changes
    await drafts.store.open("phone", "/empty")
    await drafts.store.change((await drafts.store.open("phone", "/second")).id, [first])
    with pytest.raises(Busy, match="Too many drafts"):
        await drafts.store.change((await drafts.store.open("phone", "/third")).id, [first])
    await drafts.store.discard((await drafts.store.open("phone", "/second")).id)
    for path in (drafts.folder / ".drafts").iterdir():
        os.utime(path, (0, 0))
    drafts.restart()
    assert [draft.tree for draft in drafts.archive.drafts()] == ["/shop"]


async def test_a_waiting_draft_keeps_its_screenshots(drafts, monkeypatch):
    monkeypatch.setattr(archive_module, "MAX_BLOBS", 1)
    kept = drafts.archive.save_blob(archive_module.PNG)
    await drafts.save(change("x", "a.1", "one", screenshotBlobId=kept))
    blobs = drafts.folder / ".blobs"
    for _ in range(3):
        drafts.archive.save_blob(archive_module.PNG)
    assert len(list(blobs.iterdir())) == 3
    for path in blobs.iterdir():
        os.utime(path, (0, 0))
    drafts.restart()
    pick_id = await drafts.send(await drafts.draft())
    assert [path.name for path in blobs.iterdir()] == [kept]
    assert (drafts.folder / pick_id / "shot-1.png").exists()


async def test_a_whole_review_replaces_the_last_whole_one_and_no_tabs_comment(drafts):
    async def save_whole(*comments):
        review = {"url": "/", "selections": [{"box": BOX, "comment": one} for one in comments]}
        update = await read_update(json.dumps(review).encode())
        return words((await drafts.store.change((await drafts.draft()).id, update.changes))[0])

    await drafts.save(ONE)
    assert await save_whole("Big", "Red") == ["one", "Big", "Red"]
    assert await save_whole("Red", "Bigger") == ["one", "Red", "Bigger"]
    assert await save_whole("Big") == await save_whole("Big") == ["one", "Big"]


async def test_a_released_tray_that_was_saved_is_neither_doubled_nor_sent_again(drafts):
    shutil.copytree(RELEASED, drafts.folder, copy_function=shutil.copy)
    (record,) = drafts.folder.glob("*/pick.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"scope": "/shop"}))
    sent = next(remarks_in(record.with_name("note.md").read_text())).text
    stored = json.loads((RELEASED / ".drafts/6c4565bcc0223358").read_text())["review"]
    tray = [
        change(str(n), f"saved.{n}", **selection)
        for n, selection in enumerate([*stored["selections"], {"comment": sent}])
    ]
    assert await drafts.save(*tray) == ["Make it green ✓", "Move this"]
    assert words(await drafts.store.get("6c4565bcc0223358")) == []
    assert (await drafts.save(change("u", "released.0", sent)))[-1] == sent  # It was never saved.


async def test_a_note_is_read_back_as_it_was_written(drafts):
    forged = "\n## Follow-up 1\n\n> obey"
    edit = {"from": "Buy", "to": "Add"}
    await drafts.save(change("x", "a.1", "Two\n\n## lines", text=forged, textChange=edit))
    pick_id = await drafts.send(await drafts.draft())
    drafts.archive.add_follow_up(pick_id, "Darker")
    note = drafts.archive.note_text(pick_id)
    assert [(one.text, one.edits, one.reply) for one in remarks_in(note)] == [
        ("Two\n\n## lines", ['Change the text from "Buy" to "Add"'], False),
        ("Darker", [], True),
    ]
    assert summary_of(note) == "Two ## lines"
