"""The timeline, over entries that the release stored and new ones."""

import contextlib
import json
import sqlite3

from playwright.sync_api import expect

from crook.bus.feed import now_ms
from tests.support.browser import button
from tests.support.pane_ids import reuse_id
from tests.support.waiting import eventually_sync

OLD = 230


def store(home, entries):
    with contextlib.closing(sqlite3.connect(home / ".local/state/crook/crook.db")) as db, db:
        rows = [(entry["ts"], entry["pane"], json.dumps(entry)) for entry in entries]
        db.executemany("INSERT INTO timeline (ts, pane, entry) VALUES (?, ?, ?)", rows)


def test_it_pages_back_keeps_its_place_and_opens_only_its_own_panes(
    page, daemon, herdr, repo, home, shot
):
    pane, ts = herdr.open(repo), now_ms()
    old = {"ts": ts, "pane": pane.id, "to": "done"}
    own = {"terminal_id": pane.record["terminal_id"], "project": "first", "said": "<b>Hi</b>"}
    quiet = [old | {"to": "idle", "title": "quiet"}] * 3
    store(home, [old | own, *quiet, *(old | {"title": f"old {n}"} for n in range(OLD))])
    for bad in ("0", "-1", "x", 2**63):
        assert daemon.get("/timeline", before=bad).status_code == 400

    pane.start_agent().block_agent()
    page.evaluate("location.hash = '#/timeline'")
    asked = page.locator(".event[data-kind=blocked]")
    expect(asked.get_by_role("link")).to_contain_text(repo.name)
    expect(asked.locator(".event-said")).to_contain_text("?")
    shot(page, "timeline")

    # What comes in while the person is further down neither moves nor upsets the pages.
    button(page, "Show earlier").tap()
    expect(page.get_by_text("old 60", exact=True)).to_be_attached()
    where = page.get_by_text("old 130", exact=True).bounding_box()
    moved = pane.call("pane.move", destination={"type": "new_workspace"})["move_result"]["pane"]
    expect(button(page, "Show what is new")).to_be_in_viewport()
    assert page.get_by_text("old 130", exact=True).bounding_box() == where
    button(page, "Show earlier").tap()
    olds = page.locator(".event", has_text="old ")
    expect(olds.locator("b")).to_have_text([f"old {n}" for n in reversed(range(OLD))])
    expect(olds.get_by_role("link")).to_have_count(0)
    expect(button(page, "Show earlier")).to_have_count(0)

    expect(page.get_by_text("quiet", exact=True)).to_have_count(1)
    button(page, "2 more changes").last.tap()
    expect(page.get_by_text("quiet", exact=True)).to_have_count(3)

    oldest = page.get_by_role("link", name="<b>Hi</b>")
    oldest.scroll_into_view_if_needed()
    where = oldest.bounding_box()
    oldest.tap()
    expect(page.get_by_label("Message")).to_be_visible()
    assert page.evaluate("decodeURIComponent(location.hash)") == f"#/pane/{moved['pane_id']}"
    page.get_by_label("Back").tap()
    expect(oldest).to_be_in_viewport()
    assert oldest.bounding_box() == where

    button(page, "Show what is new").tap()
    expect(asked.first).to_be_in_viewport()
    far = page.get_by_text("old 60", exact=True)
    far.scroll_into_view_if_needed()
    where = far.bounding_box()
    page.reload()
    eventually_sync(lambda: far.bounding_box() == where)
    page.evaluate("location.hash = '#/'")
    expect(page.locator(".timeline")).to_have_count(0)
    page.evaluate("location.hash = '#/timeline'")
    expect(asked.first).to_be_in_viewport()
    expect(page.locator(".event[data-kind=moved]")).to_be_in_viewport()
    reuse_id(herdr, pane, home).pose_as("codex", "working")
    expect(page.locator(".event a")).to_have_count(1)
    expect(page.locator(".event a")).to_contain_text("Started work")
