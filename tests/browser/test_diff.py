"""Getting about the diff screen: its views, the marks on viewed files, and whole files."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, visit
from tests.support.diff_screen import LINES, file, line, open_diff, overwrite, start_branch, tab
from tests.support.repos import commit, git, make_repo
from tests.support.waiting import eventually_sync

WHY = "Numbers are easier to say aloud when they are in words that\nare short.\n\n- One\n- Two"


def viewed(page, path):
    return file(page, path).get_by_label("Viewed")


def test_a_chip_opens_the_changes_and_they_follow_each_edit(page, herdr, repo):
    start_branch(repo, {"src/app/long.txt": LINES, "earlier.txt": "committed\n"})
    long = repo / "src/app/long.txt"
    long.write_text(LINES.replace("line 50 of the", "line 50 of this"))
    (repo / "<b>.html").write_text("<script>alert(1)</script>\n")
    herdr.open(repo).start_agent()
    chip = page.locator(".chip", has_text="Review changes")
    chip.tap()

    expect(page.get_by_role("banner")).to_contain_text("shopfeature")
    expect(page.get_by_label("Changed files")).to_contain_text("src/app/+1 −1")
    expect(page.locator("mark")).to_have_text(["the", "this"])
    expect(line(page, "<script>alert(1)</script>")).to_be_visible()
    for word in ("that", "another"):
        long.write_text(LINES.replace("line 50 of the", f"line 50 of {word}"))
        expect(page.locator("mark")).to_have_text(["the", word])

    tab(page, "Whole branch").check()
    expect(line(page, "committed")).to_be_attached()
    page.go_back()
    expect(tab(page, "Uncommitted")).to_be_checked()
    page.go_back()
    expect(chip).to_be_visible()


def test_a_folder_wraps_between_its_names(page, herdr, repo, shot):
    names = ["actors", "adapters", "agents", "screens", "permissions", "fixtures", "recorded"]
    start_branch(repo, {"/".join([*names, "a.txt"]): "x\n"})
    open_diff(page, herdr, repo)
    lines_of_each_name = """(head) => [...head.childNodes].filter((it) => it.data).map((text) => {
        const range = new Range();
        range.selectNode(text);
        return range.getClientRects().length;
    })"""
    assert page.locator(".file-head small").evaluate(lines_of_each_name) == [1] * len(names)
    shot(page, "diff-folder-name")


def test_it_opens_on_the_branch_when_nothing_is_uncommitted_and_stays_there(page, herdr, repo):
    start_branch(repo, {"new.txt": "committed\n"})
    open_diff(page, herdr, repo)
    expect(line(page, "committed")).to_be_visible()
    expect(page.get_by_text("Since it left origin/main")).to_be_visible()
    (repo / "later.txt").write_text("an edit\n")
    expect(line(page, "an edit")).to_be_visible()
    page.reload()
    expect(tab(page, "Whole branch")).to_be_checked()

    tab(page, "Uncommitted").check()
    expect(page.locator(".line")).to_have_count(1)
    commit(repo, {})
    expect(page.get_by_text("Nothing uncommitted")).to_be_visible()


def test_a_view_that_is_chosen_as_the_first_diff_arrives_is_kept(page, herdr, repo):
    """The address changes at the tap, and the browser tells the page of that a little later."""
    page.route(re.compile(r"/diff\?"), lambda route: None)
    page.add_init_script("""addEventListener("hashchange", (event) => {
        if (window.isLate) event.stopImmediatePropagation();
    })""")
    visit(page, herdr.open(repo), "diff")
    page.reload()
    page.evaluate("window.isLate = true")
    tab(page, "Commits").tap()
    page.unroute_all()
    expect(page.get_by_role("heading", level=1)).to_have_text(repo.name)
    page.evaluate("window.isLate = false; dispatchEvent(new Event('hashchange'))")
    expect(page.get_by_role("link", name="Start")).to_be_visible()


def test_a_branch_with_no_base_says_so_under_its_name(page, herdr, repo):
    git(repo, "switch", "--quiet", "--orphan", "pages")
    commit(repo, {"index.txt": "x\n"})
    open_diff(page, herdr, repo)
    tab(page, "Whole branch").check()
    page.reload()
    expect(page.get_by_text("Cannot show the changes")).to_be_visible()
    expect(page.get_by_role("banner")).to_contain_text("shoppages")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_each_commit_can_be_viewed_as_it_was(page, herdr, repo, shot):
    start_branch(repo, {"long.txt": LINES}, "Add a long file")
    commit(repo, {"long.txt": LINES.replace("line 50", "line fifty")}, f"Spell <b>it</b>\n\n{WHY}")
    open_diff(page, herdr, repo)
    tab(page, "Commits").check()
    subjects = page.get_by_role("list", name="Commits").get_by_role("heading")
    expect(subjects).to_have_text(["Spell <b>it</b>", "Add a long file"])
    commit(repo, {"long.txt": "rewritten\n"}, "Rewrite it")
    expect(subjects).to_have_count(3)
    shot(page, "diff-commits")

    page.get_by_role("link", name="Spell").tap()
    assert page.locator(".commit-body").inner_text() == WHY.replace("that\n", "that ")
    page.reload()
    expect(page.locator("mark")).to_have_text(["50", "fifty"])
    shot(page, "diff-commit")
    button(page, "Show more below").tap()
    expect(line(page, "line 93 of")).to_be_visible()
    page.get_by_label("Open the whole file").tap()
    expect(page.locator(".line")).to_have_count(100)
    page.get_by_label("Back").tap()
    expect(page.get_by_role("article")).to_be_visible()
    page.get_by_label("Back").tap()
    expect(subjects).to_have_count(3)


def test_opened_context_stays_open_and_follows_the_file(page, herdr, repo):
    commit(repo, {"long.txt": LINES})
    edited = LINES.replace("line 50 of", "line fifty of")
    (repo / "long.txt").write_text(edited)
    open_diff(page, herdr, repo)
    button(page, "Show 40 of 46 lines above").tap()
    expect(line(page, "line 7 of")).to_have_text("7 line 7 of the file")
    button(page, "Show more below").tap()
    expect(line(page, "line 93 of")).to_be_visible()

    (repo / "long.txt").write_text("a new first line\n" + edited.replace("line 70 of", "70 of"))
    expect(line(page, "line 7 of")).to_have_text("8 line 7 of the file")
    expect(line(page, "70 of").locator(".sign")).to_have_text(["-", "+"])
    expect(line(page, "line 93 of")).to_have_text("94 line 93 of the file")
    button(page, "Show 3 lines").tap()
    button(page, "Show 7 lines").tap()
    expect(page.locator(".line")).to_have_count(103)
    expect(page.locator(".gap")).to_have_count(0)


def test_a_viewed_file_folds_until_it_changes(page, herdr, repo):
    for name in ("a.txt", "b.txt"):
        (repo / name).write_text(f"in {name}\n")
    open_diff(page, herdr, repo)
    viewed(page, "a.txt").check()
    viewed(page, "b.txt").check()
    expect(page.locator(".line")).to_have_count(0)
    page.reload()
    expect(page.get_by_role("banner")).to_contain_text("2 of 2 viewed")
    expect(page.locator(".line")).to_have_count(0)

    (repo / "a.txt").write_text("changed again\n")
    expect(page.locator(".line code")).to_have_text(["changed again"])
    expect(page.get_by_role("banner")).to_contain_text("1 of 2 viewed")
    viewed(page, "b.txt").uncheck()
    expect(line(page, "in b.txt")).to_be_visible()


def test_marks_belong_to_the_work_tree_and_two_tabs_share_them(page, herdr, repo, home):
    other = make_repo(home / "infra")
    for path in (repo / "a.txt", repo / "b.txt", other / "a.txt"):
        path.write_text("the same\n")
    pane = open_diff(page, herdr, repo)
    second = page.context.new_page()
    second.goto(page.url)
    visit(second, herdr.open(repo), "diff")
    viewed(page, "a.txt").check()
    viewed(second, "b.txt").check()
    for each in (page, second):
        expect(each.get_by_role("banner")).to_contain_text("2 of 2 viewed")
    pane.run("cd ../infra")
    expect(page.get_by_role("banner")).to_contain_text("inframain0 of 1 viewed")


def test_the_oldest_marks_make_room(page, herdr, repo):
    (repo / "a.txt").write_text("new\n")
    open_diff(page, herdr, repo)
    page.evaluate("for (let n = 1; n <= 3000; n++) localStorage.setItem(`crook.viewed ${n}`, n)")
    viewed(page, "a.txt").check()
    keys = page.evaluate("Object.keys(localStorage).filter((key) => key.includes('viewed'))")
    assert len(keys) == 3000
    assert "crook.viewed 1" not in keys


def test_marking_a_file_from_its_middle_leads_to_the_next(page, herdr, repo):
    for name in ("a.txt", "b.txt", "c.txt"):
        (repo / name).write_text(LINES)
    open_diff(page, herdr, repo)
    line(file(page, "a.txt"), "line 80 of").scroll_into_view_if_needed()
    viewed(page, "a.txt").check()
    expect(line(file(page, "b.txt"), "line 1 of")).to_be_in_viewport()


def test_any_file_of_the_tree_opens_whole_and_takes_comments(page, herdr, repo, shot):
    commit(repo, {"src/odd #1?/100%.py": "import os\n\nprint(os.name)\n", "src/b.txt": ""})
    (repo / "src/data.bin").write_bytes(b"\0\1")
    open_diff(page, herdr, repo)
    tab(page, "Files").check()
    page.get_by_role("link", name="src").tap()
    expect(page.get_by_role("link", name="data.bin untracked")).to_be_visible()
    (repo / "src/later.txt").write_text("x")
    expect(page.get_by_role("link", name="later.txt")).to_be_visible()
    shot(page, "diff-folder")
    for name, says in (("b.txt", "This file is empty."), ("data.bin", re.compile("text|binary"))):
        page.get_by_role("link", name=name).tap()
        expect(page.locator(".file-note")).to_have_text(says)
        page.go_back()
    page.get_by_role("link", name="odd #1?").tap()
    page.get_by_role("link", name="100%.py").tap()
    expect(page.locator(".line")).to_have_count(3)
    page.reload()
    line(page, "print(os.name)").tap()
    page.get_by_role("dialog").get_by_role("textbox").fill("Why print?")
    page.evaluate("""function count() {
        window.most = Math.max(window.most ?? 0, document.querySelectorAll(".line-comment").length);
        requestAnimationFrame(count);
    }""")
    button(page, "Add to the review").tap()
    expect(page.locator(".line-comment")).to_contain_text("Why print?")
    assert eventually_sync(lambda: page.evaluate("most")) == 1, "It was drawn twice for a frame."
    shot(page, "diff-file")

    for word in ("sep", "linesep"):
        (repo / "src/odd #1?/100%.py").write_text(f"import os\n\nprint(os.name)\nos.{word}\n")
        expect(line(page, f"os.{word}")).to_be_visible()
    page.get_by_label("Folders").get_by_role("link", name="shop").tap()
    expect(page.get_by_role("link", name="app.txt")).to_be_visible()


def test_an_ignored_file_is_read_again_by_the_clock(page, herdr, repo):
    commit(repo, {".gitignore": "*.log\n"})
    (repo / "run.log").write_text("one\n")
    page.clock.install()
    open_diff(page, herdr, repo)
    expect(page).to_have_url(re.compile("/(uncommitted|branch)$"))
    page.goto(page.url.rpartition("/")[0] + "/file/run.log")
    expect(line(page, "one")).to_be_visible()
    (repo / "run.log").write_text("two\n")
    page.clock.run_for(5000)
    expect(line(page, "two")).to_be_visible()


def test_back_and_a_reload_return_to_the_same_place(page, herdr, repo):
    start_branch(repo, {"a.txt": LINES * 14, "b.txt": LINES})
    for number in range(30):
        git(repo, "commit", "--quiet", "--allow-empty", "--message", f"Step {number}.")
    open_diff(page, herdr, repo)
    file(page, "b.txt").locator("[aria-expanded=false]").tap()
    reading = line(file(page, "b.txt"), "line 60 of")
    reading.scroll_into_view_if_needed()
    file(page, "b.txt").get_by_label("Open the whole file").tap()
    expect(page.get_by_label("Folders")).to_be_in_viewport()
    page.go_back()
    expect(tab(page, "Whole branch")).to_be_checked()
    expect(reading).to_be_in_viewport()
    page.reload()
    expect(reading).to_be_in_viewport()

    tab(page, "Commits").check()
    step = page.get_by_role("link", name="Step 8.")
    for back in (page.go_back, page.get_by_label("Back").tap):
        step.tap()
        expect(page.get_by_role("article")).to_be_in_viewport()
        back()
        expect(step).to_be_in_viewport()


def test_the_lines_being_read_stay_put_as_the_agent_works(page, herdr, repo):
    def stays_put(reading, path, text):
        reading.evaluate("(it) => it.scrollIntoView({ block: 'center' })")
        top = reading.bounding_box()["y"]
        page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
        overwrite(path, (f"{text}\n}}\n" * 20 + path.read_text()).encode())
        expect(line(page, text)).to_have_count(20)
        assert reading.bounding_box()["y"] == pytest.approx(top, abs=2)

    commit(repo, {"old.txt": LINES})
    (repo / "old.txt").write_text(re.sub(r"(\d0) of", r"\1 in", LINES))
    (repo / "z.txt").write_text(LINES.replace("\n", "\n}\n") * 8)
    open_diff(page, herdr, repo)
    stays_put(line(page, "line 70 in"), repo / "old.txt", "a new hunk")

    new = file(page, "z.txt")
    new.locator("[aria-expanded=false]").tap()
    git(repo, "add", "z.txt")
    expect(new.get_by_label("added", exact=True)).to_be_attached()
    expect(new.locator("[aria-expanded=true]")).to_be_attached()
    stays_put(line(new, "line 60 of").first, repo / "z.txt", "in the diff")
    new.get_by_label("Open the whole file").tap()
    expect(page.get_by_label("Folders")).to_be_visible()
    stays_put(line(new, "line 60 of").first, repo / "z.txt", "in the whole")


def test_long_files_and_long_lines_come_a_part_at_a_time(page, herdr, repo, shot):
    start_branch(repo, {"long.txt": "x\n" * 2100, "wide.js": "a=1;" * 2000 + "end\n"})
    open_diff(page, herdr, repo)
    wide, long = file(page, "wide.js"), file(page, "long.txt")
    wide.get_by_text("Show more of this line (6,003 characters left)").tap()
    expect(line(wide, ";end")).to_be_visible()
    long.locator("[aria-expanded=false]").tap()
    long.get_by_text("Show more of this diff (100 lines left)").tap()
    expect(long.locator(".line")).to_have_count(2100)
    long.get_by_label("Open the whole file").tap()
    page.get_by_text("Show more of this file (100 lines left)").tap()
    expect(page.locator(".line")).to_have_count(2100)

    (repo / "wide.js").write_text("a=1;" * 2000 + "and\n")
    page.get_by_label("Back").tap()
    tab(page, "Uncommitted").check()
    expect(wide.locator("mark")).to_have_text(["e", "a"])
    expect(wide.locator("mark").last).to_be_in_viewport()
    shot(page, "diff-long-line")
    button(wide, "Show earlier in this line (7,940 characters)").last.tap()
    expect(wide.locator("code").last).to_have_text("a=1;" * 2000 + "and")


def test_after_cd_only_an_open_sheet_is_left_of_the_old_repo(page, herdr, repo, home):
    (make_repo(home / "infra") / "main.tf").write_text("of infra\n")
    start_branch(repo, {"new.txt": "of the shop\n"}, "Sell things")
    pane = open_diff(page, herdr, repo)
    tab(page, "Commits").check()
    page.get_by_role("link", name="Sell things").tap()
    line(page, "of the shop").tap()
    page.get_by_role("textbox").fill("Half a thought")
    pane.run("cd ../infra")
    expect(page.locator("main .line code")).to_have_text(["of infra"])
    expect(page.get_by_role("textbox")).to_have_value("Half a thought")
    with page.expect_response("**/comments/add") as saving:
        button(page, "Add to the review").tap()
    assert saving.value.ok
    assert saving.value.request.post_data_json["root"] == str(repo)
    expect(page.get_by_role("heading", level=1)).to_have_text("infra")

    page.get_by_label("Open the whole file").tap()
    expect(page.get_by_label("Folders")).to_be_visible()
    pane.run("cd /")
    expect(page.get_by_text("Not in a git repo")).to_be_visible()
    expect(page.get_by_role("banner")).to_have_text("Changes")
    expect(page).to_have_url(re.compile("/uncommitted$"))
