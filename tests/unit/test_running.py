"""What running a command rests on: an empty prompt, a project's commands, and quoted output."""

import json
import os
from unittest.mock import AsyncMock

import pytest

from crook.actors.adapters.system.prompts import plain_rows
from crook.actors.adapters.system.terminals import TerminalState
from crook.actors.services.running import output, project, readiness
from crook.actors.services.running.commands import checked_command
from crook.actors.services.running.entering import enter
from crook.actors.support.errors import Conflict, Invalid

EDITING = TerminalState(columns=40, rows=24, is_raw=True, echoes=False)
COOKED = EDITING._replace(is_raw=False, echoes=True)


@pytest.mark.parametrize(
    ("rows", "objection"),
    [
        (["$"], ""),
        (["$ read x", "yes", "$"], ""),
        (["me@box ~/shop (main)>"], ""),
        (["shop> ls", "shop>"], ""),
        (["╭─ ~/shop " + "─" * 30, "╰─❯"], ""),
        (["box%".ljust(34) + "12:00"], ""),
        (["➜  shop git:(main) ✗"], ""),
        (["$ " + "x" * 38, "$"], ""),
        (["box% l".ljust(34) + "12:00"], readiness.HALF_TYPED),
        (["$ echo $"], readiness.HALF_TYPED),
        (["$ cat >"], readiness.HALF_TYPED),
        (["➜  shop ls"], readiness.HALF_TYPED),
        (["$ echo " + "x" * 33, "x #"], readiness.HALF_TYPED),
        (["$ echo 'a", ">"], readiness.UNFINISHED),
        (["% for a in b", "for dquote>"], readiness.UNFINISHED),
        (["(reverse-i-search)`e': echo $"], readiness.SEARCHING),
        (["%", "bck-i-search: _"], readiness.SEARCHING),
        (["read>"], readiness.READING),
        (["$ ask", "name>"], readiness.READING),
        (["box$ read -e -p 'price in $ '", "price in $"], readiness.READING),
        (["$", "a late line of the server's"], readiness.NO_PROMPT),
        ([], readiness.NO_PROMPT),
    ],
)
def test_only_an_empty_prompt_meets_no_objection(rows, objection):
    assert readiness.objection(rows, EDITING, "zsh") == objection


def test_a_shell_that_has_left_its_line_editor_is_not_at_its_prompt():
    assert readiness.objection(["$"], COOKED, "bash") == readiness.READING
    assert readiness.objection(["$"], COOKED, "dash") == ""
    assert readiness.objection(["$"], COOKED._replace(echoes=False), "dash") == readiness.READING


def test_a_command_shows_only_once_it_is_at_the_last_prompt():
    before = ["$ make test", "ok", "$"]
    assert not readiness.shows_typed(before, before, "make test")
    assert not readiness.shows_typed(before, [*before[:2], "$ make"], "make test")
    assert readiness.shows_typed(before, ["ok", "$ make t", "est"], "make test")
    assert readiness.has_gained(before, ["ok", "$ x"], "x")
    assert readiness.has_gained(["box%    12:00"], ["box% x  12:00"], "x")
    assert not readiness.has_gained(["box%"], ["box%"], "x")


async def test_a_command_that_does_not_show_is_erased(autojump_clock):
    handle = AsyncMock(**{"screen.return_value": "$ something else"})
    with pytest.raises(Conflict, match="did not show"):
        await enter(handle, readiness.Look(1, "zsh", "/", EDITING, ["$"]), "make")
    handle.press.assert_awaited_once_with("ctrl+u")


@pytest.mark.parametrize(
    "text",
    ["", " ", "a\nb", "a\rb", "a\tb", "a\x1b[A", "a\x9b", "a\u202eb", "a\u2028b", "a" * 5000],
)
def test_a_command_is_one_visible_line(text):
    with pytest.raises(Invalid):
        checked_command(text)


def test_output_is_quoted_so_that_it_cannot_act():
    screen = (
        "\x1b[31m/clear\x1b[0m\r\n\x1b]0;title\x07```\n\n\n\nsee \u200b@/etc/passwd a@b\u2028!rm"
    )
    introduction, _, *quoted = output.output_prompt(plain_rows(screen)).split("\n")
    assert introduction == output.INTRODUCTION
    assert quoted == ["> /clear", "> ```", ">", "> see \\@/etc/passwd a@b !rm"]
    assert output.output_prompt(["", ""]) == ""


def test_output_is_bounded_and_keeps_its_end():
    short = output.output_prompt([str(n) for n in range(300)]).split("\n")
    assert (len(short) - 2, short[-1]) == (output.MAX_LINES, "> 299")
    long = output.output_prompt(["x" * 2000] * 299 + ["the end"])
    assert long.endswith("x…\n> the end")
    assert len(long) < len(output.INTRODUCTION) + output.MAX_CHARACTERS + 3


def commands(folder):
    return [one.command for one in project.project_commands(str(folder)).commands]


def package(folder, **fields):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(json.dumps(fields))


def test_scripts_are_the_nearest_packages_with_the_workspaces_manager(home):
    (home / "shop/.git").mkdir(parents=True)
    package(home, packageManager="bun@1.0.0")
    package(home / "shop", scripts={"all": "turbo"})
    package(home / "shop/web", scripts={"dev": "vite", "predev": "x", "preview": "vite preview"})
    (source := home / "shop/web/src").mkdir()
    assert commands(source) == ["npm run dev", "npm run preview"]
    (home / "shop/yarn.lock").touch()
    assert commands(source)[0] == "yarn run dev"
    package(home / "shop", packageManager="pnpm@9.1.0+sha512.abc")
    assert commands(source)[0] == "pnpm run dev"


def test_names_are_quoted_or_left_out(home):
    names = ["test:e2e", "a b; rm x", "it's", "$(x)", "--help", "a\nb", "//", ""]
    package(home, scripts=dict.fromkeys(names, "x") | {"number": 1})
    quoted = ["test:e2e", "'a b; rm x'", "'it'\\''s'", "'$(x)'"]
    assert commands(home) == [f"npm run {name}" for name in quoted]


MAKEFILE = """\
X := $(shell touch ran)
URL = http://a:b
Y ::= 1
include m*.mk missing.mk $(Z)
.PHONY: all docs/site
all: $(A:.c=.o) ## Build it: all
\techo not: this
test lint: \\
  other
test: V = 1
only-a-variable: V := 1
define TEMPLATE
hidden: x
endef
ifeq ($(X),a:b)
db\\:reset::
endif
%.o: %.c
_helper FORCE:
main.o $(BIN) docs/site:
# comment: no
"""


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_make_targets_are_read_as_text(home, mark, line_end):
    (home / ".git").mkdir()
    (home / "Makefile").write_text(mark + MAKEFILE, newline=line_end)
    (home / "more.mk").write_bytes(b"extra: # caf\xe9\n")
    (home / "package.json").write_text(mark + '{\n"scripts": {"a": "b"}}', newline=line_end)
    targets = ["all", "test", "lint", "db:reset", "docs/site", "extra"]
    assert commands(home) == ["npm run a", *(f"make {name}" for name in targets)]
    assert project.project_commands(str(home)).commands[1].detail == "Build it: all"
    (home / "src").mkdir()
    assert commands(home / "src")[1] == "make -C .. all"
    assert not (home / "ran").exists()


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda path: path.write_text('{"scripts": {"a": "b",}}'), "is not valid JSON"),
        (lambda path: path.write_text("[" * 100_000), "is not valid JSON"),
        (lambda path: path.write_text("[]"), "is not a JSON object"),
        (lambda path: path.write_text('{"scripts": ["a"]}'), "is not an object"),
        (lambda path: path.write_text("{}", encoding="utf-16"), "is UTF-16"),
        (lambda path: path.write_text(" " * 2_000_000), "is over 1 MB"),
        (os.mkfifo, "is not a regular file"),
        (os.mkdir, "is not a regular file"),
    ],
)
def test_a_bad_file_is_named_and_spoils_no_other(home, make, problem):
    make(home / "package.json")
    (home / "Makefile").write_text("all:\n")
    (said,) = project.project_commands(str(home)).problems
    assert (problem in said, "package.json" in said, commands(home)) == (True, True, ["make all"])


def test_the_list_is_bounded(home):
    (home / "Makefile").write_text("".join(f"t{n}:\n" for n in range(500)))
    listing = project.project_commands(str(home))
    assert (len(listing.commands), len(listing.problems)) == (project.MAX_COMMANDS, 1)
