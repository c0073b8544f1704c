"""Comments on a diff, and the sheets that send to an agent."""

import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, lose_reply, visit
from tests.support.repos import commit, diverge, git, make_repo
from tests.support.waiting import eventually_sync

CART = "function total() {\n  return sum;\n}\n\nfunction tax() {\n  return 0.2;\n}\n"
FRESH = "function fresh() {\n  return 1;\n}\n\n"


@pytest.fixture
def shop(repo):
    git(repo, "switch", "--quiet", "--create", "feat")
    commit(repo, {"cart.js": CART})
    (repo / "cart.js").write_text(CART.replace("0.2", "0.25"))
    return repo


def in_front(tab):
    """Chromium draws a tab that is behind another once a second, and a tap waits for frames."""
    tab.bring_to_front()
    return tab


def line(page, text):
    return page.locator(".line", has_text=text).last


def under(row):
    return row.locator("xpath=following-sibling::*[1]")


def comment_on(page, text, words):
    line(page, text).tap()
    page.get_by_role("textbox").fill(words)
    button(page, "Add to the review").tap()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(under(line(page, text))).to_contain_text(words)


def review(page):
    page.locator(".floating").tap()
    return page.get_by_role("dialog")


def note_of(agent):
    (prompt,) = eventually_sync(agent.heard)
    return Path(prompt.rpartition("@")[2].strip()).read_text()


def expect_names(page, *names):
    expect(page.get_by_label("Where this goes").locator("b")).to_have_text(names)


def test_comments_follow_their_lines_and_go_once_with_the_present_numbers(page, herdr, shop, shot):
    agent = herdr.open(shop).start_agent()
    visit(page, agent, "diff")
    comment_on(page, "return 0.2;", "This was the legal rate.")
    comment_on(page, "return 0.25;", "Read it from the settings.")
    line(page, "}").tap()
    page.get_by_role("textbox").fill("Export this one.")
    (shop / "cart.js").write_text(FRESH + CART.replace("0.2", "0.25"))
    expect(line(page, "function fresh")).to_be_attached()
    button(page, "Add to the review").tap()
    expect(under(line(page, "}"))).to_have_text("Export this one.")
    (shop / "cart.js").write_text(FRESH + CART.replace("0.2", "rate"))
    expect(line(page, "return rate;")).to_be_attached()
    expect(under(line(page, "}"))).to_have_text("Export this one.")
    expect(page.get_by_label("cart.js").locator(".apart")).to_contain_text("Outdated")
    expect(under(line(page, "return 0.2;"))).to_contain_text("legal rate")
    shot(page, "comments-followed")

    review(page)
    expect_names(page, "shop", "feat", "claude")
    shot(page, "comments-review")
    lose_reply(page, "/comments/send")
    button(page, "Send review").tap()
    expect(page.get_by_role("alert")).to_contain_text("will not be done twice")
    button(page, "Send review").tap()
    expect(page.get_by_label("Reply")).to_be_visible()
    expect_names(page, "shop", "feat", "claude")
    note = note_of(agent)
    assert "cart.js:11\n\n> Export this one." in note
    assert "cart.js (outdated)\n\n> Read it" in note
    assert "cart.js (a deleted line)\n\n> This was" in note


def test_two_tabs_see_each_other_and_no_typed_text_is_lost(page, herdr, shop, shot):
    visit(page, herdr.open(shop), "diff")
    other = page.context.new_page()
    other.goto(page.url)
    comment_on(other, "function tax", "From the other tab")
    comment_on(in_front(page), "return 0.25", "From this tab")
    for tab in (page, other):
        expect(tab.locator(".line-comment")).to_have_text(["From the other tab", "From this tab"])

    for tab, words in ((page, "Mine"), (other, "Theirs")):
        line(in_front(tab), "return 0.25").tap()
        tab.get_by_role("textbox").fill(words)
    button(other, "Save").tap()
    expect(page.get_by_role("dialog")).to_contain_text("Theirs")
    page.route("**/comments/edit", lambda route: route.abort(), times=1)
    for refusal in ("did not answer", "changed on another screen"):
        button(in_front(page), "Save").tap()
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    shot(page, "comments-two-tabs")
    button(page, "Replace it with mine").tap()
    expect(under(line(other, "return 0.25"))).to_have_text("Mine")

    line(page, "return 0.25").tap()
    page.get_by_role("textbox").fill("Still mine")
    review(in_front(other)).get_by_role("button", name="Remove").last.tap()
    expect(page.locator("main .line-comment")).to_have_count(1)
    button(in_front(page), "Save").tap()
    button(page, "Add to the review").tap()
    expect(other.get_by_role("dialog")).to_contain_text("Still mine")


def test_comments_stay_with_their_tree_when_the_pane_leaves_it(page, herdr, shop, home, shot):
    infra = make_repo(home / "infra")
    (infra / "cart.js").write_text(CART.replace("0.2", "0.25"))
    stranger, pane = herdr.open(infra).start_agent(), herdr.open(shop)
    visit(page, pane, "diff")
    comment_on(page, "return 0.25", "For the shop")
    sheet = review(page)
    pane.run("cd ../infra")
    expect(page.locator(".floating")).to_have_count(0)
    expect(page.locator("main .line-comment")).to_have_count(0)
    expect(sheet).to_contain_text(f"No agent works in {shop}")
    expect(button(page, "Send review")).to_be_disabled()

    agent = herdr.open(shop).start_agent()
    expect_names(page, "shop", "feat", "claude")
    git(shop, "checkout", "--force", "main")
    visit(page, agent, "diff")
    expect(page.get_by_label("Comments on other files")).to_contain_text("Written on feat")
    shot(page, "comments-other-branch")
    review(page)
    expect(button(page, "Send review")).to_be_disabled()
    page.get_by_label("Send it on this branch").check()
    button(page, "Send review").tap()
    assert "> For the shop" in note_of(agent)
    assert stranger.heard() == []


def test_a_comment_is_saved_once_and_for_its_branch_through_lost_replies(page, herdr, shop):
    commit(shop, {})
    visit(page, herdr.open(shop), "diff")
    line(page, "return 0.25").tap()
    git(shop, "switch", "--quiet", "main")
    expect(page.locator(".line")).to_have_count(0)
    for words in ("one", "two"):
        page.get_by_role("textbox").fill(words)
        lose_reply(page, "/comments/add")
        button(page, "Add to the review").tap()
        expect(page.locator("main .comment-text")).to_have_text([words])
        expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_role("textbox").fill("three")
    button(page, "Add to the review").tap()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator("main .comment-text")).to_have_text(["three"])
    expect(page.locator("main .remarks")).to_contain_text("Written on feat")


def test_a_commit_shows_comments_under_their_lines_wherever_they_were_written(page, herdr, shop):
    commit(shop, {"cart.js": FRESH + CART}, "Add fresh")
    visit(page, herdr.open(shop), "diff")
    comment_on(page, "}", "From the branch")
    page.get_by_label("Commits").check()
    page.get_by_role("link", name="Add fresh").tap()
    comment_on(page, "return 1;", "From the commit")
    git(shop, "commit", "--quiet", "--amend", "--message", "Reworded")
    page.go_back()
    page.get_by_role("link", name="Reworded").tap()
    expect(under(line(page, "return 1;"))).to_have_text("From the commit")
    page.go_back()
    page.get_by_role("link", name="Change").tap()
    expect(under(line(page, "}"))).to_have_text("From the branch")
    expect(page.locator(".line-comment:not(.apart)")).to_have_count(1)
    line(page, "}").tap()
    expect(page.get_by_role("textbox")).to_have_value("From the branch")


def test_a_held_review_that_is_lost_says_that_its_comments_are_back(page, herdr, shop):
    agent = herdr.open(shop).start_agent()
    os.mkfifo(shop / ".git/gate")
    agent.tell_agent("!cat .git/gate")
    eventually_sync(lambda: agent.status() == "working")
    visit(page, agent, "diff")
    comment_on(page, "return 0.25", "Keep these words")
    review(page)
    button(page, "Send review").tap()
    button(page, "Send when it is free").tap()
    expect(page.get_by_label("Reply")).to_be_visible()
    agent.call("pane.close")
    expect(page.locator(".status")).to_contain_text("its comments are unsent again")
    page.get_by_role("link", name="Show unsent comments").tap()
    expect(page.locator(".unsent")).to_contain_text("Keep these words")
    expect(page.get_by_role("heading", name="Changes in shop on feat")).to_be_visible()


def test_no_other_agent_takes_the_place_of_the_one_that_was_shown(page, herdr, shop):
    first, second = (herdr.open(shop).start_agent() for _ in range(2))
    visit(page, first, "diff")
    comment_on(page, "return 0.25", "First words")
    review(page).get_by_role("button", name="Edit").tap()
    page.get_by_role("textbox").fill("Better words")
    button(page, "Save").tap()
    expect(page.get_by_label("Comments to send")).to_contain_text("Better words")
    expect(page.locator(".recipient")).to_have_attribute("data-recipient", first.id)
    expect(page.get_by_label("Where this goes")).to_contain_text("1 of 2")
    first.reach_prompt()
    expect(page.get_by_label("Send to")).to_have_value("")
    expect(button(page, "Send review")).to_be_disabled()
    page.get_by_label("Send to").select_option(second.id)
    expect(page.locator(".recipient")).to_have_attribute("data-recipient", second.id)
    button(page, "Send review").tap()
    assert "> Better words" in note_of(second)


def test_a_commit_and_a_whole_file_take_comments(page, herdr, shop):
    agent = herdr.open(shop).start_agent()
    (shop / "cart.js").write_text(FRESH + CART)
    visit(page, agent, "diff")
    page.get_by_label("Commits").tap()
    page.get_by_role("link", name="Change").tap()
    comment_on(page, "return sum", "On the commit")
    page.go_back()
    page.get_by_label("Files", exact=True).tap()
    page.get_by_role("link", name="cart.js").tap()
    expect(under(line(page, "return sum"))).to_have_text("On the commit")
    comment_on(page, "function tax", "On the file")
    visit(page, agent, "diff")
    page.get_by_label("Whole branch").tap()
    expect(under(line(page, "function tax"))).to_have_text("On the file")
    review(page)
    button(page, "Send review").tap()
    note = note_of(agent)
    assert "cart.js:6\n\n> On the commit" in note and "cart.js:9\n\n> On the file" in note


def released(comment, file, number, text):
    """A comment as the page used to keep it. This format stays for good."""
    box = {"x": 0, "y": 0, "width": 0, "height": 0}
    source = {"file": file, "line": number}
    return {"kind": "element", "comment": comment, "box": box, "source": source, "text": text}


def test_comments_in_the_browser_carry_over_once(page, herdr, daemon, shop, home, shot):
    pane, moved = herdr.open(shop), herdr.open(make_repo(home / "infra"))
    held = {
        pane.id: [
            released("Added,\non two lines", "cart.js", 6, "+  return 0.25;"),
            released("Deleted", "cart.js", 6, "-  return 0.2;"),
        ],
        moved.id: [released("Its pane moved", "cart.js", 5, " function tax() {")],
        "w9:p9": [released("Its pane closed", "gone.js", 1, "+x")],
    }

    def reload_holding():
        page.evaluate("(held) => localStorage.setItem('crook.comments', held)", json.dumps(held))
        page.reload()

    def stored():
        return json.loads(page.evaluate("localStorage.getItem('crook.comments') ?? 'null'"))

    visit(page, moved, "diff")
    page.route("**/comments/carry-over", lambda route: route.abort())
    reload_holding()
    expect(page.get_by_role("alert")).to_contain_text("still holds 4 earlier comments")
    assert stored() == held
    page.unroute("**/comments/carry-over")
    page.reload()
    eventually_sync(lambda: stored() is None)
    expect(page.locator(".floating")).to_have_text("Place 2 earlier comments…")

    visit(page, pane, "diff")
    expect(under(line(page, "return 0.25"))).to_have_text(held[pane.id][0]["comment"])
    expect(under(line(page, "return 0.2;"))).to_contain_text("Deleted")
    review(page).get_by_role("button", name="Remove").first.tap()
    expect(page.locator(".floating")).to_contain_text("Review 1 comment")
    shot(page, "comments-carried-over")
    button(page, "Add to this review").first.tap()
    expect(under(line(page, "function tax"))).to_have_text("Its pane moved")
    page.goto(page.url.partition("#")[0] + "#/reviews")
    page.get_by_text("1 unsent comment").tap()
    shot(page, "comments-unsent")
    button(page, "Discard").tap()
    expect(page.get_by_text("1 unsent comment")).to_have_count(0)

    before = daemon.json("/comments/all")
    reload_holding()
    eventually_sync(lambda: stored() is None)
    assert daemon.json("/comments/all") == before


def test_resolve_asks_the_trees_agent_while_the_conflict_lasts(page, herdr, repo, home, shot):
    odd = 'a "b"\n @c'
    commit(repo, {odd: "x\n"})
    git(repo, "branch", "feature")
    commit(repo, {odd: "y\n", "app.txt": "main's\n"})
    git(repo, "switch", "--quiet", "feature")
    (repo / odd).unlink()
    commit(repo, {"app.txt": "ours\n"})
    git(repo, "rebase", "main", check=False)
    shell, sheet, send = herdr.open(repo), page.get_by_role("dialog"), button(page, "Send")
    visit(page, shell, "diff")
    ask = button(page, "Ask the agent to resolve…")
    expect(ask).to_be_visible()
    shot(page, "resolve-banner")
    ask.tap()
    expect(sheet).to_contain_text("No agent works in")
    expect(send).to_be_disabled()
    agent = herdr.open(repo).start_agent()
    expect_names(page, "shop", "feature", "claude")
    prompt = page.get_by_role("textbox").input_value()
    assert prompt.startswith("`git rebase` has stopped with 2 files") and "\n" not in prompt
    assert r'"a \"b\"\n \u0040c" (deleted by them), "app.txt" (both modified)' in prompt
    shot(page, "resolve")
    page.get_by_role("textbox").fill("Keep ours")

    for command, refusal in (
        ("cd ..", "no longer in"),
        ("cd shop; git rebase --abort", "any more"),
    ):
        shell.run(command)
        expect(sheet.get_by_role("alert")).to_contain_text(refusal)
        expect(send).to_be_disabled()
    git(repo, "merge", "main", check=False)
    expect(sheet.get_by_role("alert")).to_contain_text("this is another")
    expect(page.get_by_role("textbox")).to_have_value("Keep ours")
    button(page, "Use the new prompt").tap()
    send.tap()
    (heard,) = eventually_sync(agent.heard)
    assert heard.startswith("`git merge` has stopped")


@pytest.mark.parametrize("is_edited", [True, False])
def test_a_pull_request_prompt_is_for_one_branch(page, herdr, shop, shot, is_edited):
    agent = herdr.open(shop).start_agent()
    page.locator(".chip", has_text="Create PR").tap()
    text, send = page.get_by_role("textbox"), button(page, "Send")
    expect_names(page, "shop", "feat", "claude")
    words = text.input_value() + " Mark it as a draft." * is_edited
    text.fill(words)
    git(shop, "switch", "--quiet", "--create", "hotfix")
    expect(page.get_by_role("alert")).to_contain_text("written for feat, but the work tree is now")
    expect(send).to_be_disabled()
    expect(text).to_have_value(words)
    expect_names(page, "shop", "hotfix", "claude")
    shot(page, "prompt-other-branch")
    button(page, "Use the prompt for hotfix").tap()
    expect(page.locator(".line-comment", has_text="as a draft")).to_have_count(int(is_edited))

    def switch_on_the_way(route):
        git(shop, "switch", "--quiet", "feat")
        route.continue_()

    page.route("**/prompt", switch_on_the_way, times=1)
    with page.expect_response("**/prompt") as refused:
        send.tap()
    assert refused.value.status == 409
    git(shop, "switch", "--quiet", "hotfix")
    expect_names(page, "shop", "hotfix", "claude")
    send.tap()
    (heard,) = eventually_sync(agent.heard)
    assert "hotfix" in heard and "draft" not in heard


def test_starting_restarting_stopping_and_closing_name_their_pane(page, herdr, repo, shot):
    diverge(repo)
    pane = herdr.open(repo)
    page.locator(".chip", has_text="Start an agent").tap()
    expect_names(page, "shop", "feature", "claude")
    visit(page, pane.start_agent())
    expect(page.locator(".viewport .status").first).to_be_visible()  # The page knows of the agent.
    for action in ("Restart the agent", "Stop the agent", "Close the pane"):
        page.get_by_label("More", exact=True).tap()
        button(page, action).tap()
        expect_names(page, "shop", "feature", "claude")
        shot(page, action.split()[0].lower())
        button(page, "Cancel").tap()
