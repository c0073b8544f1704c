"""Each kind of change can be seen on the diff screen."""

from fnmatch import fnmatch

import pytest
from playwright.sync_api import expect

from tests.support.diff_screen import LINES, file, line, open_diff, png, start_branch, tab
from tests.support.repos import commit, git, make_repo

PYTHON = '''\
import json


def total(cart):
    """Add up a cart.

    Prices are in cents.
    """
    # Shipping is free.
    count = len(cart)
    return sum(item.price for item in cart) + 1
'''
SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{0}">\n'
    '<script>localStorage.ran = 1</script>\n<circle cx="40" cy="40" r="30" fill="teal"/></svg>\n'
)
ENDLESS_GRAMMAR = "export default () => ({contains: [{begin: /i/, 'on:begin'() { for (;;); }}]})"


def commit_bytes(repo, files):
    write(repo, files)
    commit(repo, {})


def write(repo, files):
    for name, content in files.items():
        (repo / name).write_bytes(content)


def tags(page, path):
    return file(page, path).locator(".line-tag")


def note(page, path):
    return file(page, path).locator(".file-note")


def scope(within, name):
    return within.locator(f"[data-scope={name}]")


def test_line_endings_show_only_where_they_differ(page, herdr, repo, shot):
    lf, crlf = b"a\nb\n", b"a\r\nb\r\n"
    commit_bytes(
        repo, {"converted": lf, "dos": crlf, "stray": crlf, "unended": lf, "dos-end": crlf}
    )
    write(repo, {"converted": crlf, "dos": b"a\r\nc\r\n", "stray": crlf + b"c\n"})
    write(repo, {"unended": b"a\nb", "dos-end": b"a\r\nb", "new": b"a\r\nb"})
    open_diff(page, herdr, repo)
    expect(tags(page, "converted")).to_have_text(["LF", "LF", "CRLF", "CRLF"])
    expect(note(page, "converted")).to_have_text("Line endings: LF → CRLF.")
    expect(tags(page, "stray")).to_have_text(["LF"])
    for name in ("unended", "dos-end", "new"):
        expect(tags(page, name)).to_have_text(["no final newline"])
    expect(note(page, "new")).to_have_text("Its lines end in CRLF.")
    expect(file(page, "dos").locator("code")).to_have_text(["a", "b", "c"])
    expect(file(page, "dos").locator(".line-tag, .invisible, .file-note")).to_have_count(0)
    shot(page, "diff-endings")


def test_characters_that_look_alike_or_like_nothing_are_told_apart(page, herdr, repo, shot):
    before = {"latin": b"un caf\xe9 noir\n", "blank": b"\tone\ntwo\n", "hidden": b"if a == b:\n"}
    commit_bytes(repo, before | {"accent": "un caf\xe9 noir\n".encode()})
    commit_bytes(repo, {"escape": b"caf\xe9\n", "script": b"admin = 1\n-\nace\n"})
    write(repo, {"escape": b"caf\\xe9\n"})
    write(repo, {"script": "\u0430dmin = 1\n-\n\u0430c\u0435\n".encode()})
    write(repo, {"latin": b"un caf\xe8 noir\n", "blank": b"    one\ntwo  \n"})
    write(repo, {"hidden": "if a\u200b ==\xa0b:\u202e\n".encode()})
    write(repo, {"accent": "un cafe\u0301 noir\n".encode()})
    open_diff(page, herdr, repo)
    expect(file(page, "latin").locator("code")).to_have_text(
        [r"un caf\xe9 noir", r"un caf\xe8 noir"]
    )
    expect(file(page, "blank").locator("mark .tab")).to_have_count(1)
    expect(file(page, "blank").locator("mark .spaces")).to_have_count(2)
    expect(file(page, "hidden").locator(".invisible")).to_have_text(["U+200B", "U+00A0", "U+202E"])
    expect(tags(page, "accent")).to_have_text(["composed", "decomposed"])
    expect(file(page, "escape").locator(".line")).to_have_text(
        [r"1-caf\xe9not UTF-8", r"1+caf\xe9"]
    )
    marks = file(page, "script").locator("mark")
    expect(marks).to_have_text(["a", "\u0430", "ace", "\u0430c\u0435"])
    shot(page, "diff-characters")


def test_a_change_without_lines_is_put_in_words(page, herdr, repo, shot):
    commit(repo, {"run.sh": "true\n", "old.txt": LINES, "link": "text\n", "gone": ""})
    (repo / "run.sh").chmod(0o755)
    git(repo, "mv", "old.txt", "moved.txt")
    git(repo, "rm", "--quiet", "gone")
    (repo / "link").unlink()
    (repo / "link").symlink_to("app.txt")
    write(repo, {"empty": b"", "data.bin": b"\0"})
    make_repo(repo / "nested")
    write(repo, {"app.txt": b"staged\n"})
    git(repo, "add", "app.txt")
    write(repo, {"app.txt": b"one\n"})
    open_diff(page, herdr, repo)
    for path, says in {
        "run.sh": "Made executable (644 → 755).",
        "moved.txt": "Renamed from old.txt. Its content is the same.",
        "link": "Was a file, and is now a symbolic link.",
        "app.txt": "Its change is staged, but has been undone in the work tree.",
        "gone": "An empty file, deleted.",
        "empty": "A new, empty file.",
        "data.bin": "A binary file, added.",
        "nested/": "A git repo of its own, which this one does not track.",
    }.items():
        expect(note(page, path)).to_have_text(says)
    expect(file(page, "link").locator("code")).to_have_text(["text", "app.txt"])
    expect(tags(page, "link")).to_have_count(0)
    file(page, "empty").evaluate("(it) => it.scrollIntoView()")
    shot(page, "diff-notes")


def test_a_submodule_shows_its_commit_and_its_own_edits(page, herdr, repo, home, shot):
    library = make_repo(home / "library")
    commit(library, {"long.txt": LINES})
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", library, "lib")
    commit(repo, {})
    commit(repo / "lib", {"other.txt": "x\n"})
    (repo / "lib/long.txt").write_text(LINES.replace("line 50", "line fifty"))
    open_diff(page, herdr, repo)
    expect(note(page, "lib")).to_contain_text("A submodule.")
    expect(line(file(page, "lib"), git(repo / "lib", "rev-parse", "HEAD"))).to_be_visible()
    expect(file(page, "lib/long.txt").locator("mark")).to_have_text(["50", "fifty"])
    shot(page, "diff-submodule")
    page.get_by_role("button", name="Show more below").tap()
    expect(line(page, "line 93 of")).to_be_visible()


def test_a_conflict_says_what_git_says_in_both_views(page, herdr, repo, shot):
    commit_bytes(repo, {"kept.txt": b"one\n", "data.bin": b"\0one"})
    git(repo, "branch", "feature")
    commit_bytes(repo, {"app.txt": b"main's\n", "kept.txt": b"main's\n", "data.bin": b"\0main"})
    git(repo, "push", "--quiet")
    git(repo, "switch", "--quiet", "feature")
    (repo / "kept.txt").unlink()
    commit_bytes(repo, {"app.txt": b"the branch's\n", "data.bin": b"\0branch"})
    git(repo, "rebase", "main", check=False)
    open_diff(page, herdr, repo)
    for view in ("Uncommitted", "Whole branch"):
        tab(page, view).check()
        expect(page.get_by_role("banner")).to_contain_text("shopfeaturerebase")
        expect(page.get_by_text("A rebase has stopped. 3 files in conflict.")).to_be_visible()
        expect(file(page, "kept.txt")).to_contain_text("deleted by them")
        expect(note(page, "kept.txt")).to_contain_text("One side deleted it")
        expect(file(page, "data.bin")).to_contain_text("both modified")
        expect(line(page, "<<<<<<< HEAD")).to_be_visible()
    shot(page, "diff-conflict")
    file(page, "kept.txt").get_by_label("Open the whole file").tap()
    expect(page.locator(".line code")).to_have_text(["main's"])


def test_images_show_before_and_after_and_never_as_a_page(page, herdr, repo, shot):
    commit_bytes(repo, {"logo.png": png(120, 80), "gone.png": png(16, 16)})
    (repo / "gone.png").unlink()
    write(repo, {"logo.png": png(200, 160, (104, 65, 176)), "new.svg": SVG.format(80).encode()})
    write(repo, {"wrong.png": b"\0not one", "z-cut.png": png(9, 9)[:20]})
    open_diff(page, herdr, repo)
    sizes = file(page, "logo.png").locator("figcaption")
    expect(sizes).to_contain_text(["Before120 × 80", "After200 × 160"])
    expect(file(page, "gone.png").locator("figcaption")).to_contain_text(["Before16 × 16"])
    expect(file(page, "new.svg").locator("figcaption")).to_contain_text(["After80 × 80"])
    expect(file(page, "wrong.png")).to_contain_text("The file is not a PNG")
    expect(file(page, "z-cut.png")).to_contain_text("This browser cannot draw it.")
    file(page, "gone.png").evaluate("(it) => it.scrollIntoView()")
    shot(page, "diff-images")
    write(repo, {"logo.png": png(50, 60)})
    expect(sizes).to_contain_text(["Before120 × 80", "After50 × 60"])

    second = page.context.new_page()
    second.goto(page.get_by_alt_text("After: new.svg").get_attribute("src"))
    assert second.evaluate("origin") == "null"
    assert page.evaluate("localStorage.ran") is None
    second.close()

    file(page, "new.svg").get_by_label("Open the whole file").tap()
    expect(page.get_by_label("Folders")).to_be_visible()
    write(repo, {"new.svg": SVG.format(90).encode()})
    expect(page.locator("figcaption")).to_contain_text("90 × 90")
    expect(line(page, "<script>")).to_be_visible()


def test_syntax_colours_load_on_demand_and_keep_the_word_marks(page, herdr, repo, shot):
    asked = []
    page.context.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
    start_branch(repo, {"src/shop/cart.py": PYTHON})
    (repo / "app.txt").write_text("plain\n")
    open_diff(page, herdr, repo)
    page.reload()
    expect(line(page, "plain")).to_be_visible()
    assert not [name for name in asked if name.startswith("syntax")]

    (repo / "src/shop/cart.py").write_text(PYTHON.replace("+ 1", '+ 250  # "<b>"'))
    added = line(page, "+ 250")
    expect(scope(added.locator("mark"), "number")).to_have_text("250")
    expect(scope(added, "keyword")).to_have_text(["return", "for", "in"])  # Not in the docstring.
    expect(added.locator("code")).to_have_text(
        'return sum(item.price for item in cart) + 250 # "<b>"'
    )
    assert {name.split("-")[1] for name in asked if name.startswith("syntax-")} <= {
        "python",
        "chunk",
    }

    view = '/**\n * A total.\n */\nexport const Total = ({ n }) => <b class="sum">{n + 1}</b>;\n'
    (repo / "src/Total.tsx").write_text(view)
    expect(scope(file(page, "src/Total.tsx"), "name")).to_have_text(["b", "b"])
    file(page, "app.txt").get_by_label("Viewed").check()
    shot(page, "diff")


@pytest.mark.parametrize(
    ("asset", "answer"),
    [("syntax.js", None), ("syntax-python-*", None), ("syntax-python-*", ENDLESS_GRAMMAR)],
    ids=["library lost", "grammar lost", "grammar never ends"],
)
def test_when_colours_fail_the_text_is_plain_and_the_next_file_has_them(
    page, herdr, repo, asset, answer
):
    def spoil(route):
        return (
            route.fulfill(body=answer, content_type="text/javascript") if answer else route.abort()
        )

    page.context.route(f"**/{asset}", spoil, times=1)
    write(repo, {"a.py": b"import os\n"})
    with page.context.expect_event("request", lambda request: fnmatch(request.url, f"*/{asset}")):
        open_diff(page, herdr, repo)
    write(repo, {"b.go": b"package main\n"})
    expect(scope(page, "keyword")).to_have_text(["package"])
    expect(line(page, "import os")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
