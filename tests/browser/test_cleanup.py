"""Cleaning up a merged work tree from the phone."""

from playwright.sync_api import expect

from tests.support.browser import button, lose_reply, visit
from tests.support.repos import git
from tests.support.work_trees import merged_tree, write


def test_the_sheet_shows_what_goes_and_survives_a_change_and_a_lost_reply(
    page, daemon, herdr, repo, shot
):
    tree = merged_tree(repo)
    write(tree, ".env", "scratch/notes.md", *(f"node_modules/p{n}/index.js" for n in range(30)))
    pane = herdr.open(tree)
    herdr.open(tree).start_agent()
    comment = {"id": "c1", "root": str(tree), "path": "fix.txt", "line": 1, "text": "Why?"}
    assert (
        daemon.request("POST", "/comments/add", json=comment | {"code": "fixed"}).status_code == 200
    )
    visit(page, pane)
    page.locator(".chip").filter(has_text="fix was merged into main").tap()
    sheet = page.get_by_role("dialog")
    for words in ("Closes 2 panes", "claude", ".env", "30 files", "Round the VAT", "1 unsent"):
        expect(sheet).to_contain_text(words)
    expect(button(sheet, "Clean up")).to_be_enabled()
    shot(page, "cleanup")

    write(tree, "<b>late.log")
    button(sheet, "Clean up").tap()
    expect(sheet.get_by_role("alert")).to_contain_text("Nothing was removed")
    expect(sheet).to_contain_text("<b>late.log")
    shot(page, "cleanup-refused")

    lose_reply(page, "/cleanup")
    button(sheet, "Clean up").tap()
    button(sheet, "Try again").tap()
    expect(page.get_by_text("Cleaned up fix")).to_be_visible()
    expect(page.get_by_role("heading", name="box")).to_be_visible()
    shot(page, "cleanup-done")
    assert not tree.exists()
    assert git(repo, "branch", "--list", "fix") == ""
