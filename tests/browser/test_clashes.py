"""The chips that come from git alone appear as the repo changes, and each works when tapped."""

from playwright.sync_api import expect

from tests.support.clashes import add_tree, text
from tests.support.diff_screen import line, tab
from tests.support.repos import commit, git


def test_a_branch_is_reviewed_clashes_and_is_updated(page, herdr, repo, shot):
    def chip(label):
        return page.locator(".chip", has_text=label)

    name = "src/tax.py"
    commit(repo, {name: text(name)})
    git(repo, "push", "--quiet")
    rates, vat = add_tree(repo, "feat/rates"), add_tree(repo, "fix/vat")
    commit(rates, {name: text(name, line3="RATE = 21")})
    for tree in (rates, vat):
        herdr.open(tree).start_agent()
    chip("Review branch").tap()
    expect(tab(page, "Whole branch")).to_be_checked()
    expect(line(page, "RATE = 21")).to_be_visible()
    page.go_back()

    (vat / name).write_text(text(name, line3="RATE = 19"))
    commit(repo, {name: text(name, line3="RATE = 20")})
    git(repo, "push", "--quiet")
    expect(chip("Clashes with feat/rates")).to_contain_text("tax.py")
    expect(chip("Update from main")).to_contain_text("conflicts in tax.py")
    shot(page, "clashes-row")
    chip("Clashes with fix/vat").tap()
    expect(page.get_by_role("dialog")).to_contain_text(f"fix/vat in {name}. Its work tree is {vat}")
    shot(page, "clashes-note")
    page.keyboard.press("Escape")
    chip("Update from main").tap()
    prompt = page.get_by_role("dialog").get_by_role("textbox")
    assert "`git fetch origin +refs/heads/main:" in prompt.input_value()
    shot(page, "clashes-update")

    git(vat, "restore", name)
    git(rates, "merge", "--quiet", "--strategy=ours", "origin/main")
    expect(page.get_by_role("dialog")).to_contain_text("does not conflict with main")
    expect(chip("Clashes with")).to_have_count(0)
