"""An agent's conversation, as it grows."""

import pytest
from playwright.sync_api import expect

from tests.support.transcripts import Claude, Opencode


@pytest.mark.parametrize("writer", [Claude, Opencode])
def test_a_growing_transcript_with_a_subagent(page, herdr, repo, home, shot, writer):
    herdr.open(repo).pose_as(writer.kind)
    expect(page.get_by_role("link", name=writer.kind)).to_be_visible()
    store = writer(home, repo)  # Only what began after the agent did can be its own.
    for number in range(160):
        store.say("user" if number % 2 else "assistant", f"Earlier message {number}.")
    page.get_by_role("link", name=writer.kind).tap()
    expect(page.get_by_text("Earlier message 159.")).to_be_in_viewport()

    store.say(
        "assistant",
        "It is **fixed**: `make`. <img src=x onerror=alert(1)> [link](javascript:alert(1))",
    )
    expect(page.locator("strong")).to_have_text("fixed")
    expect(page.locator(".chat :is(img, a[href])")).to_have_count(0)
    store.run("make test", "1 failed")
    page.locator("summary", has_text="Failed").tap()
    expect(page.get_by_text("1 failed")).to_be_visible()
    child = store.spawn()
    child.say("assistant", "I am looking.")
    page.locator(".call summary", has_text="explorer").filter(has_text="Running").tap()
    child.say("assistant", "I found it.")
    expect(page.locator(".call").get_by_text("I found it.")).to_be_visible()
    shot(page, f"chat-{writer.kind}")
    page.locator(".chat").evaluate("(list) => list.scrollTo(0, 0)")
    expect(page.get_by_text("Earlier message 0.")).to_be_attached()
