"""A commented line is found again, or not at all: never is another taken for it."""

import random

import pytest

from crook.actors.services.comments.anchors import (
    Context,
    Text,
    anchor_as_seen,
    anchor_at,
    find,
    line_before_gap,
)

MARK = "  <-"


def function(name, *body):
    return [f"function {name}() {{", *(body or [f"  return {name}Value;"]), "}", ""]


def marked(lines, text="}"):
    """The same lines, with a mark on the last that has this text."""
    at = len(lines) - 1 - lines[::-1].index(text)
    return [*lines[:at], text + MARK, *lines[at + 1 :]]


def read(lines):
    """The file without its mark, and the number of the marked line."""
    number = next((n for n, line in enumerate(lines, 1) if line.endswith(MARK)), None)
    return Text(line.removesuffix(MARK) for line in lines), number


A, B, C, NEW = function("a"), marked(function("b")), function("c"), function("fresh")
LONG = marked(function("b", *(f"  step({n});" for n in range(60))))
NULLS = [line for name in "pqrstu" for line in function(name, f"  {name}();", "  return null;")]
NULL = marked(function("b", "  b();", "  return null;"))
ROUTES = ["@route", "def one():", "    return 1", "", "@route" + MARK, "def two():", "    return 2"]
LOAD = [
    "def load(p):",
    "    if not p.exists():",
    "        return None" + MARK,
    "    return p.read()",
]
RAISING = [*LOAD[:2], "        raise Missing(p)", LOAD[3]]
OTHER = ["def other(user):", "    if user.banned:", "        return None"]
TELLING = "total = apply_discount(basket, customer.loyalty_rate)" + MARK
CASES = {
    "lines added above": (A + B + C, ["// one", "// two", *A, *B, *C]),
    "a twin takes its number": (A + B + C, NEW + A + B + C),
    "a function added right below": (A + B + C, A + B + NEW + C),
    "a function added right above": (A + B + C, A + NEW + B + C),
    "moved to the end": (A + B + C, A + C + NEW + B),
    "moved to the start": (A + B + C, B + A + C),
    "the line above it edited": (A + B + C, A + marked(function("b", "  return 0;")) + C),
    "the same, at the end": (A + B, NEW + A + marked(function("b", "  return 0;"))),
    "its function rewritten where it stood, as git too would have it": (
        A + B + C,
        A + marked(NEW) + C,
    ),
    "all its twins deleted": (A + B + C, B),
    "its function deleted": (A + B + C, A + C),
    "its long function deleted": (A + LONG + C, A + C),
    "its function deleted, and one twin left": (A + B, A),
    "its function deleted, among others that end alike": (NULLS + A + NULL + C, NULLS + A + C),
    "moved among others that end alike": (NULLS + A + NULL + C, NULL + NULLS + A + C),
    "a decorator stays with what is below it": (
        ROUTES,
        [*ROUTES[:4], "@route", "def fresh():", "    return 0", "", *ROUTES[4:]],
    ),
    "the only such line, long, moved anywhere": (["a", TELLING, "c"], ["x", "y", "z", TELLING]),
    "the only such line, short, moved with its function": (LOAD + A * 3, A * 3 + LOAD),
    "the only such line, short, edited and written anew": (LOAD + A * 3, RAISING + A * 3 + OTHER),
    "the only such line, with all around it rewritten": (["a", "b" + MARK], ["x", "b" + MARK]),
    "the only such line, copied": (["a", "b" + MARK, "c"], ["b", "x", "a", "b" + MARK, "c"]),
    "edited": (["a", "b" + MARK, "c"], ["a", "B", "c"]),
    "line endings changed": (["a", "b" + MARK], ["new\r", "a\r", "b\r" + MARK]),
    "repeated blocks, shifted": (A * 5 + marked(A) + A * 5, ["// x", *A * 5, *marked(A), *A * 5]),
    "repeated blocks, one fewer": (A * 5 + marked(A) + A * 5, A * 10),
    "a blank line": (marked(A, "") + C, NEW + marked(A, "") + C),
    "emptied": (A + B, []),
}


@pytest.mark.parametrize("case", CASES)
def test_a_line_is_followed_or_is_outdated(case):
    (old, number), (new, expected) = map(read, CASES[case])
    assert find(anchor_at(old, number), new) == expected


def test_a_brace_stays_with_its_function_however_functions_come_go_and_move():
    chance, outdated = random.Random(0), 0
    for _ in range(300):
        others = [function(f"f{n}") for n in range(chance.randint(1, 12))]
        old, number = read([x for f in chance.sample([*others, B], len(others) + 1) for x in f])
        kept = [f for f in [*others, NEW, B] if chance.random() < 0.8]
        new, expected = read([line for f in chance.sample(kept, len(kept)) for line in f])
        found = find(anchor_at(old, number), new)
        if found and not expected:  # Only if another function stands just where its own did.
            assert (new.lines[found - 6], new.lines[found + 1]) == (
                old.lines[number - 6],
                old.lines[number + 1],
            )
        else:
            assert found in (expected, None)
            outdated += found != expected
    assert outdated < 10


def test_a_line_is_known_by_what_was_seen_around_it_if_the_file_changed_during_the_writing():
    (seen, number), (now, expected) = read(A + B + C), read(NEW + A + B + C)
    assert now.lines[number - 1] == "}"
    assert anchor_as_seen(now, number, "}", seen.context_of(number)).number == expected
    assert anchor_as_seen(seen, number, "}", Context()).number == number


def test_a_line_that_went_during_the_writing_is_not_tied_to_its_one_twin():
    (seen, number), (now, _) = read(A + B), read(A)
    assert find(anchor_as_seen(now, number, "}", seen.context_of(number)), now) is None


def test_a_short_line_that_went_during_the_writing_is_not_tied_to_a_new_one():
    (seen, number), (now, _) = read(LOAD + A * 3), read(RAISING + A * 3 + OTHER)
    anchor = anchor_as_seen(now, number, seen.lines[number - 1], seen.context_of(number))
    assert find(anchor, now) is None
    assert find(anchor, seen) == number


def test_a_huge_file_of_equal_lines_is_only_searched_near_the_line():
    old, new = Text(["x"] * 500_000), Text(["y", *["x"] * 500_000])
    assert find(anchor_at(old, 250_000), new) == 250_001


@pytest.mark.parametrize(
    ("old", "number", "new", "after"),
    [("abcd", 3, "abd", 2), ("abcd", 3, "xyabd", 4), ("abcd", 3, "ad", 1), ("abcd", 1, "bcd", 0)],
)
def test_a_deleted_line_has_the_line_that_it_came_after(old, number, new, after):
    assert line_before_gap(Text(old), number, Text(new)) == after
