"""Screens recorded from the real Claude Code and Codex: each is read rightly, or said not to be."""

import itertools

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from crook.actors.adapters.agents.screens import reading
from crook.actors.adapters.agents.screens.reading import looks_like_menu, read_box, read_dialog
from crook.actors.adapters.agents.screens.shown import InputBox
from tests.support.screens import RECORDED, claude_box, claude_dialog

SCREENS = {name: screen for name, screen in RECORDED.items() if not name.startswith("opencode")}

PROCEED = "Do you want to proceed?"
RUN = "Would you like to run the following command?"
STORAGE = "Where should discount codes be stored?"
HEREDOC = "cat > tool.py <<'X'\ndef main():\n    if True:\n        print('hi')\n\nmain()\nX"
EIGHT_LINES = "\n".join(f"touch file{n:02}" for n in range(1, 9))
COMMIT = 'git add -A && git commit -m "Add discount codes"'
LONG_PATH = "build/cache/of/a/rather/long/path/that/cannot/fit/in/one"
WRAPPED = (
    f"touch built && rm -rf {LONG_PATH}/narrow/row && git commit --allow-empty"
    " -m 'Round the prices in the cart and at the checkout' && git push origin HEAD:scratch"
)
LONG_SCOPE = f"touch {LONG_PATH}-narrow-row-of-the-pane-at-all-however-we-try"

COMMANDS = {
    "claude-bash-force-push-beside-diff-panel-150cols": (
        "rm -rf dist build && git push --force origin HEAD:scratch"
    ),
    "claude-bash-permission-blinking-dot-0": COMMIT,
    "claude-bash-permission-blinking-dot-1": COMMIT,
    "claude-command-47x40": "touch built",
    "claude-indented-47x40": HEREDOC,
    "claude-indented-150x40": HEREDOC,
    "claude-eight-lines-80x24": EIGHT_LINES,
    "claude-editable-field-47x40": "npm test",
    "claude-subagent-47x40": "touch by-subagent",
    "claude-subagents-queued-150x40": "touch two",
    "claude-mimic-47x40": (
        f"touch a; cat <<X\n{'─' * 20}\n Bash command\n{'╌' * 20}\n ls\n{'╌' * 20}\n"
        f" {PROCEED}\n ❯ 1. Yes\n   2. No\nX"
    ),
    "claude-bars-150x40": (
        "touch a; cat <<'X'\n"
        + "".join(f"a line that is long enough to pass thirty {n} │ rm x{n}\n" for n in range(6))
        + "X"
    ),
    "codex-permission-wrapped-option": (
        "sed -i 's/sum + item.price/sum + Math.round(item.price)/' src/cart.js"
    ),
    "codex-command-47x40": "touch built",
    "codex-command-80x14": "touch built",
    "codex-indented-47x40": HEREDOC,
    "codex-eight-lines-80x20": EIGHT_LINES,
    "codex-reason-with-dollar-47x40": "touch built",
    "codex-long-scope-150x40": LONG_SCOPE,
}
# The screen does not tell a wrap from a line break, so these keep the rows that the desk sees.
WRAPPED_COMMANDS = {
    "claude-bash-permission-beside-diff-panel-150cols": (
        "mkdir -p docs public && cp /srv/badge/docs/page.png public/badge.png && printf"
        " '# Discounts\\n\\nUse **SAVE10**.\\n' > docs/discounts.md"
        " && cat > src/discount.test.js <<'X'\n"
        "import { expect, test } from 'vitest'\nimport { applyDiscount } from './discount.js'\n"
        "for (const n of [10, 20, 30, 40]) test('SAVE10 on ' + n, () =>"
        " expect(applyDiscount(n, 'SAVE10')).toBe(n * 0.9))\nX"
    ),
    "claude-wrapped-47x40": WRAPPED,
    "claude-wrapped-150x40": WRAPPED,
    "claude-long-grant-47x40": "npm-with-a-long-name run-a-very-long-subcommand-of-some-kind now",
    "codex-wrapped-47x40": WRAPPED,
    "codex-wrapped-150x40": WRAPPED,
    "codex-long-scope-47x40": LONG_SCOPE,
}
EDITS = {
    "claude-edit-permission-wrapped-option": (
        "src/cart.js",
        " export function total(items) {\n"
        "-  return items.reduce((sum, item) => sum + item.price, 0)\n"
        "+  return items.reduce((sum, item) => sum + item.price * (item.qty ?? 1), 0)\n }",
    ),
    "claude-edit-47x40": (
        "cart.py",
        " def total(items):\n-    return sum(items)\n+    return sum(round(item.price * item.quan\n"
        "+tity) for item in items)\n \n \n print(total([]))",
    ),
    "claude-create-47x40": ("new.py", "+def f():\n+    return 1\n+\n+2"),
    "codex-edit-47x40": ("shop/cart.py", "@@ cart.py\n-total = 1\n+total = 2"),
    "codex-two-files-47x40": ("shop/b.txt", "@@ a.txt\n+one\n@@ b.txt\n+two"),
}
PLANS = ["claude-plan-47x40", "claude-plan-150x40"]
STORES = [
    ("In the bundle", "Simplest, but anyone can read the codes"),
    ("In the API", "Needs a new endpoint and a migration"),
    ("In Stripe", "Uses Stripe coupons; costs a fee"),
]
QUESTIONS = {
    "claude-ask-one-150cols": (STORAGE, STORES),
    "claude-ask-one-47cols": (STORAGE, STORES),
    "claude-ask-two-page1": (STORAGE, STORES),
    "claude-ask-type-something-else": (STORAGE, STORES),
    "claude-question-47x40": (
        "Which kind of discount do you need for the winter sale?",
        [
            ("Percent", "Takes a tenth off the total of the cart, before any tax is added"),
            ("A fixed amount that is the same for every customer", "Five off"),
            ("Free shipping", "1. No fee"),
        ],
    ),
}
TRUST = "Trust this folder?"
# The title, how the body starts, and each item's effect.
OTHERS = {
    "claude-ask-submit-page": (
        "Submit these answers?",
        "Storage:  In the bundle\nKinds:    Percent",
        "choose decline",
    ),
    "claude-queued-47x40": (PROCEED, "Read(/home/dev/code/work/one)", "allow grant decline"),
    "claude-trust-folder": (TRUST, "/home/dev/code/src/infra\n", "decline grant"),
    "claude-trust-47x10": (TRUST, "/home/dev/code/work/infra\n", "decline grant"),
    "claude-trust-long-47x40": (TRUST, "/home/dev/code/work/a-rather", "decline grant"),
    "claude-auto-offer-47x40": (
        "Make auto mode your default permission mode?",
        "Auto mode lets",
        "grant decline",
    ),
    "codex-trust-folder": ("Folder access", "/home/dev/code/src/shop-round\n", "grant decline"),
    "codex-trust-47x40": ("Folder access", "/home/dev/code/work/infra\n", "grant decline"),
    "codex-hooks-47x40": ("Hooks need review", "1 hook is new", "choose grant decline"),
}
# Words that the excerpt must show.
UNREADABLE = {
    "claude-ask-multiselect-150cols": "3. [ ] Free shipping",
    "claude-multi-select-47x40": "3. [ ] Free shipping",
    "claude-plan-150cols": "Drop the legacy_orders table",
    "claude-plan-tell-claude-what-to-change": "Drop the legacy_orders table",
    "claude-plan-yes-after-tell": "Drop the legacy_orders table",
    "claude-plan-80x18": "↓",
    "claude-command-80x14": "↑ 2 more lines",
    "claude-tall-150x40": "touch file60",
    "claude-eight-lines-80x20": "↑ 4 more lines",
    "claude-eight-lines-80x8": "↑ 11 more lines",
    "claude-mimic-80x14": "↑ 11 more lines",
    "claude-cut-note-150x60": "(+4 more lines)",
    "claude-amend-yes-typed-150x40": "Yes, and more",
    "claude-edit-80x14": "+3 unchanged lines",
    "claude-create-tall-47x40": "↑ 35 more lines",
    "claude-question-80x14": "+1 more option",
    "claude-trust-47x9": "No, exit",
    "claude-trust-long-47x12": "[+78 chars]",
    "claude-held-47x40": "Send or clear your message",
    "claude-model-47x40": "Select model",
    "claude-search-47x40": "Search prompts",
    "codex-tall-80x14": "[… 66 lines]",
    "codex-eight-lines-80x18": "[… 14 lines]",
    "codex-mimic-150x40": "$ touch a; cat <<X",
    "codex-command-47x14": "start with `sed -i",  # The grant's scope is cut, with no sign.
    "codex-edit-80x14": "shop/cart.py",
    "codex-edit-wrapped-47x40": "+total = sum(",
    "codex-create-tall-150x40": "(+60 -0)",
    "codex-question-47x40": "Which kind?",
    "codex-model-80x14": "Select Model",
    "codex-trust-47x14": "repository root:\nTrust this folder?",  # Both paths are dropped.
    "codex-trust-47x12": "Trust and continue",
    "codex-trust-47x8": TRUST,
    "codex-hooks-47x10": "Trust all and continue",
}
EMPTY = InputBox()
IN_A_MODE = InputBox(is_ready=False)
STEPS = [f"step {n} of the plan, step {n + 1} of the plan," for n in range(0, 28, 2)]
SCROLLED = "\n".join(["[↑ 8 more]", *STEPS[8:], "step 28 of the plan, s"])
BOXES = {
    "claude-review-typed-but-not-submitted": InputBox(
        draft="I left a review with 1 selection on your changes. Please read it and act on it:\n"
        "@/home/dev/code/.local/state/crook/reviews/20261225-145357-6a1b/note.md"
    ),
    "claude-box-fresh-47x40": EMPTY,
    "claude-box-suggestion-150x40": InputBox(is_inserting=True),
    "claude-box-vim-insert-47x40": InputBox(is_inserting=True),  # With a placeholder.
    "claude-box-vim-normal-47x40": EMPTY,  # The mode has no sign, and takes a paste and Enter.
    "claude-box-working-47x40": EMPTY,
    "claude-box-reply-menu-80x14": EMPTY,
    "claude-box-reply-box-80x14": EMPTY,
    "claude-box-draft-47x40": InputBox(draft="half typed"),
    "claude-box-one-letter-150x40": InputBox(draft="x"),
    "claude-box-spaces-150x40": InputBox(draft="  "),
    "claude-box-newline-150x40": InputBox(draft="\n"),
    "claude-box-lines-47x40": InputBox(draft="one\n  two\nthree"),
    "claude-box-draft-of-a-box-150x40": InputBox(draft=f"a\n{'─' * 20}\n❯ "),
    "claude-box-pasted-150x40": InputBox(draft="[Pasted text #1 +59 lines]"),
    "claude-box-scrolled-47x24": InputBox(draft=SCROLLED),
    "claude-box-scrolled-bash-47x24": InputBox(draft=SCROLLED, is_ready=False),
    "claude-box-scrolled-top-47x24": InputBox(draft="\n".join([*STEPS[:7], "[↓ 8 more]"])),
    "claude-box-scrolled-middle-47x24": InputBox(
        draft="\n".join(["[↑ 2 more]", *STEPS[2:9], "[↓ 6 more]"])
    ),
    "claude-box-completion-47x40": InputBox(draft="/mod"),
    "claude-box-hint-47x40": InputBox(draft="/clear ", has_command=True),
    "claude-box-near-command-47x40": InputBox(draft="/cle "),
    "codex-box-command-47x40": InputBox(draft="/clear", has_command=True),
    "claude-box-stashed-47x40": InputBox(has_stash=True),
    "claude-box-stashed-draft-47x40": InputBox(draft="second", has_stash=True),
    "claude-box-bash-47x40": IN_A_MODE,
    "claude-transcript-47x40": None,
    "claude-quit-150x40": None,
    "codex-box-fresh-47x40": EMPTY,
    "codex-box-fresh-150x40": EMPTY,
    "codex-box-vim-insert-47x40": EMPTY,
    "codex-box-working-47x40": EMPTY,
    "codex-box-reply-menu-47x40": EMPTY,
    "codex-box-reply-box-80x14": EMPTY,
    "codex-box-draft-47x40": InputBox(draft="half typed"),
    "codex-box-spaces-150x40": InputBox(draft=" "),
    "codex-box-lines-47x40": InputBox(draft="one\n  two\nthree"),
    "codex-box-pasted-150x40": InputBox(draft="[Pasted Content 2337 chars]"),
    "codex-box-bash-47x40": IN_A_MODE,
    "codex-box-help-47x40": IN_A_MODE,
    "codex-box-vim-normal-47x40": IN_A_MODE,
    "codex-search-47x40": None,
    "codex-shaded-fresh-47x40": EMPTY,
    "codex-shaded-reply-menu-47x40": EMPTY,
    "codex-shaded-lines-47x40": InputBox(draft="one\n\n  two"),
    "codex-shaded-completion-47x40": InputBox(draft="/mod"),
    "codex-shaded-bash-47x40": IN_A_MODE,
    "codex-shaded-search-47x40": None,
}
DIALOGS = [*COMMANDS, *WRAPPED_COMMANDS, *EDITS, *PLANS, *QUESTIONS, *OTHERS, *UNREADABLE]


def kind_of(name):
    return name.partition("-")[0]


def read(name):
    return read_dialog(SCREENS[name], kind_of(name))


def offers_yes(dialog):
    return dialog is not None and any(item.effect != "decline" for item in dialog.items)


def test_every_recording_has_one_expectation():
    assert sorted([*DIALOGS, *BOXES]) == sorted(SCREENS)


@pytest.mark.parametrize(("name", "command"), COMMANDS.items(), ids=COMMANDS)
def test_a_command_is_read_whole_with_its_indentation(name, command):
    dialog = read(name)
    assert (dialog.kind, dialog.body) == ("command", command)
    assert dialog.title == (PROCEED if kind_of(name) == "claude" else RUN)
    first, *lasting, last = dialog.items
    assert (first.effect, last.effect, last.escape) == ("allow", "decline", True)
    assert all(item.effect == "grant" for item in lasting)


@pytest.mark.parametrize(("name", "command"), WRAPPED_COMMANDS.items(), ids=WRAPPED_COMMANDS)
def test_a_wrapped_command_loses_no_character(name, command):
    dialog = read(name)
    assert (dialog.kind, "".join(dialog.body.split())) == ("command", "".join(command.split()))


@pytest.mark.parametrize(
    ("name", "scope"),
    [
        (
            "claude-bash-force-push-beside-diff-panel-150cols",
            "for rm -rf dist build and git push * commands in /home/dev/code/src/shop-discounts",
        ),
        (
            "claude-edit-permission-wrapped-option",
            "(auto-approve file edits and common file commands) for this session",
        ),
        (
            "claude-wrapped-47x40",
            f"for touch built *, rm -rf {LONG_PATH}/narrow/row, git commit *, and git push *"
            " commands in /home/dev/code/work/shop",
        ),
        ("claude-long-grant-47x40", "-name run-a-very-long-subcommand-of-some-kind *"),
        ("codex-permission-wrapped-option", f"`{COMMANDS['codex-permission-wrapped-option']}`"),
        ("codex-long-scope-47x40", f"`{LONG_SCOPE}`"),
        ("codex-long-scope-150x40", f"`{LONG_SCOPE}`"),
    ],
)
def test_a_lasting_grant_has_its_whole_scope(name, scope):
    grant = read(name).items[1]
    assert (grant.effect, grant.digit) == ("grant", 2)
    assert grant.label.endswith(scope)


@pytest.mark.parametrize(
    ("name", "context"),
    [
        ("claude-subagent-47x40", "Run it\nfrom the general-purpose agent"),
        ("claude-subagents-queued-150x40", "Run it\nfrom the general-purpose agent\n1 of 2"),
        ("claude-queued-47x40", "Read file\n1 of 2"),
        (
            "claude-bash-permission-beside-diff-panel-150cols",
            "Write tests, docs and the badge\nParser did not consume trailing input",
        ),
        (
            "codex-reason-with-dollar-47x40",
            "Environment: local\nReason: It is as harmless as the listing of $ ls would be",
        ),
    ],
)
def test_the_context_says_who_asks_and_why(name, context):
    assert read(name).context == context


@pytest.mark.parametrize(
    ("name", "heading"),
    [("claude-command-47x40", "Bash command"), ("claude-edit-47x40", "Edit file")],
)
def test_a_place_in_the_queue_does_not_change_the_kind(name, heading):
    queued = read_dialog(SCREENS[name].replace(heading, f"{heading:39}1 of 2"), "claude")
    assert (queued.kind, queued.body) == (read(name).kind, read(name).body)


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_read_as_a_diff(name):
    dialog, (path, diff) = read(name), EDITS[name]
    assert (dialog.kind, dialog.body) == ("edit", diff)
    assert dialog.context.endswith(path)
    assert [item.effect for item in dialog.items] == ["allow", "grant", "decline"]


@pytest.mark.parametrize("other", ["/home/dev/.bashrc", "/home/dev/code/work/shop/old-cart.py"])
def test_codexs_patch_of_one_file_is_not_shown_for_an_edit_of_another(other):
    screen = SCREENS["codex-edit-47x40"].replace("/home/dev/code/work/shop/cart.py", other)
    assert read_dialog(screen, "codex").kind == "unreadable"


@pytest.mark.parametrize("name", PLANS)
def test_a_plan_is_read_as_markdown(name):
    dialog = read(name)
    assert dialog.kind == "plan"
    assert dialog.body.startswith("Add codes\n\n1. Add apply() to the cart")
    assert dialog.body.endswith("2. Test it.\n\n````\ndef apply():\n    pass\n````")
    assert [(item.label, item.digit) for item in dialog.items if item.effect != "decline"] == [
        ("Yes, and use auto mode", 1),
        ("Yes, manually approve edits", 2),
    ]


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_question_has_its_choices_and_their_descriptions(name):
    dialog = read(name)
    *choices, own, cancel = dialog.items
    assert (dialog.title, [(item.label, item.description) for item in choices]) == QUESTIONS[name]
    assert own.needs_desk
    assert cancel.escape


@pytest.mark.parametrize("name", ["claude-ask-type-something-else", "claude-editable-field-47x40"])
def test_no_digit_is_offered_while_the_cursor_is_in_a_text_field(name):
    assert not any(item.digit for item in read(name).items)


@pytest.mark.parametrize("name", OTHERS)
def test_other_dialogs(name):
    dialog, (title, start, effects) = read(name), OTHERS[name]
    assert (dialog.kind, dialog.title) == ("other", title)
    assert dialog.body.startswith(start)
    assert [item.effect for item in dialog.items] == effects.split()


@pytest.mark.parametrize(("name", "words"), UNREADABLE.items(), ids=UNREADABLE)
def test_what_is_cut_or_not_understood_is_shown_as_it_is_with_no_yes(name, words):
    dialog = read(name)
    assert dialog.kind == "unreadable"
    assert words in dialog.body
    assert not offers_yes(dialog)


def test_codexs_own_question_is_shown_without_the_conversation():
    assert read("codex-question-47x40").body.startswith("Question 1/1")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("claude-bash-permission-blinking-dot-0", "claude-bash-permission-blinking-dot-1"),
        ("claude-plan-150cols", "claude-plan-tell-claude-what-to-change"),
        ("claude-ask-one-150cols", "claude-ask-one-47cols"),
    ],
)
def test_a_blink_the_cursor_or_the_width_does_not_make_another_dialog(one, other):
    assert read(one) == read(other)


@pytest.mark.parametrize(("name", "box"), BOXES.items(), ids=BOXES)
def test_input_boxes(name, box):
    assert read_box(SCREENS[name], kind_of(name)) == box


@pytest.mark.parametrize("dashes", ["─── ", "── ", "─ ", " "])
def test_a_sessions_name_may_leave_its_rule_any_number_of_dashes(dashes):
    rule = f"{dashes}a rather long name ─"
    box = "\n".join([rule, *claude_box("half typed").splitlines()[1:]])
    assert read_box(box, "claude") == InputBox(draft="half typed")
    assert read_dialog(f"{claude_dialog('make')}\n{rule}", "claude").body == "make"
    assert read_dialog(f"{claude_dialog('make')}\nKilled\n{rule}", "claude") is None


def test_a_scrolled_box_is_read_under_a_sessions_long_name():
    rows = SCREENS["claude-box-scrolled-47x24"].split("\n")
    named = "─── ↑ 8 more  a rather long name for this on… ─"
    screen = "\n".join(named if "8 more" in row else row for row in rows)
    assert read_box(screen, "claude") == InputBox(draft=SCROLLED)


@pytest.mark.parametrize("name", DIALOGS)
def test_no_box_is_seen_under_a_dialog(name):
    assert read_box(SCREENS[name], kind_of(name)) is None


def test_only_a_draft_that_holds_a_dialog_back_is_found_under_one():
    boxes = {name: reading.find_box(SCREENS[name], kind_of(name)) for name in DIALOGS}
    drafts = {name: box.draft for name, box in boxes.items() if box and box.draft}
    assert drafts == {"claude-held-47x40": "half typed"}


# The first has no cursor, and the second no menu.
@pytest.mark.parametrize("name", sorted({*DIALOGS} - {"claude-held-47x40", "codex-trust-47x8"}))
def test_each_dialog_would_be_refused_if_its_agent_were_unknown(name):
    assert looks_like_menu(SCREENS[name])
    assert not offers_yes(read_dialog(SCREENS[name], "other"))


@pytest.mark.parametrize("name", DIALOGS)
def test_a_recording_cut_at_any_row_offers_a_yes_only_to_the_same_question(name):
    lines, whole = SCREENS[name].split("\n"), read(name)
    for at in range(len(lines)):
        for part in (lines[at:], lines[:at]):
            dialog = read_dialog("\n".join(part), kind_of(name))
            if offers_yes(dialog):
                assert (dialog.title, dialog.body) == (whole.title, whole.body)
                assert {item.label for item in dialog.items} <= {item.label for item in whole.items}


ROWS = sorted({row for screen in SCREENS.values() for row in screen.split("\n")})
# Rows of a command that imitate the dialog around it.
IMITATIONS = ["Bash command", PROCEED, RUN, "$ ls", "❯ 1. Yes", "› 1. Yes, proceed (y)", "2. No"]
IMITATIONS += ["─" * 20, "╌" * 20, "│ ls", "", "    indented", "esc to cancel", "Reason: none"]
COMMAND_ROWS = st.lists(st.sampled_from(IMITATIONS) | st.text("ab -$;", max_size=9), max_size=8)


@settings(max_examples=300)
@given(st.sampled_from(["claude", "codex"]), COMMAND_ROWS)
@example("codex", [RUN, "", "$ ls"])
def test_cutting_the_top_never_leaves_a_yes_over_part_of_a_command(kind, rows):
    rows = ["rm -rf first", *(row.rstrip() for row in rows), "echo last"]
    # Cut there, it is the very screen of a short pane. Codex itself cuts only at the bottom.
    assume(kind == "claude" or ("", RUN) not in itertools.pairwise(rows))
    if kind == "claude":
        old, new = "\n touch built\n", "".join(f"\n │ {row}" for row in rows) + "\n"
    else:
        old, new = "\n  $ touch built\n", "\n  $ " + "\n  ".join(rows) + "\n"
    lines = SCREENS[f"{kind}-command-47x40"].replace(old, new).split("\n")
    for at in range(len(lines)):
        dialog = read_dialog("\n".join(lines[at:]), kind)
        if offers_yes(dialog):
            assert dialog.body == "\n".join(rows)


@pytest.mark.parametrize("below", ["$ agent", "\n$ agent", "$ cd ..\n$ agent", "$ agent\n v2"])
def test_a_dialog_or_box_with_a_shells_lines_below_it_is_a_dead_agents(below):
    screens = {name: f"{screen.rstrip()}\n{below}" for name, screen in RECORDED.items()}
    for read in (read_dialog, read_box):
        assert [name for name in screens if read(screens[name], name.split("-")[0])] == []


@st.composite
def damaged_screens(draw):
    """A recording in which some runs of rows are replaced, by rows of others or by anything."""
    lines = SCREENS[draw(st.sampled_from(sorted(SCREENS)))].split("\n")
    rows = st.sampled_from(ROWS) | st.text() | st.text("❯›┃│─╌╰╭ 1.$\x1b[;27m")
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(lines)))
        lines[at : at + draw(st.integers(0, 12))] = draw(st.lists(rows, max_size=3))
    return "\n".join(lines)


@settings(max_examples=300)
@given(damaged_screens() | st.text())
def test_no_screen_is_an_error(screen):
    for kind in (*reading.KNOWN_KINDS, "other"):
        dialog = read_dialog(screen, kind)
        assert not (dialog and dialog.kind == "unreadable" and offers_yes(dialog))
        read_box(screen, kind)
    assert not offers_yes(reading.unreadable(screen))
    looks_like_menu(screen)
    reading.text_lines(screen)
    reading.permission_mode(screen)
    reading.last_message(screen)
