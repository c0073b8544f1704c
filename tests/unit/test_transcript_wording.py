"""Markup and bookkeeping that agents store as if somebody had said it."""

import pytest

from crook.actors.services.transcripts import claude, codex


def from_claude(role, content):
    [entry] = claude.entries_of({"type": role, "message": {"role": role, "content": content}})
    return entry


@pytest.mark.parametrize("how", ["", " for tool use"])
def test_an_interruption_is_not_the_users_words(how):
    entry = from_claude("user", [{"type": "text", "text": f"[Request interrupted by user{how}]"}])
    assert (entry.role, entry.text) == ("system", "Interrupted")


def test_a_form_is_known_by_its_questions():
    asked = {"questions": [{"question": "Which kind?"}, {"question": "Which first?"}]}
    call = {"type": "tool_use", "id": "1", "name": "AskUserQuestion", "input": asked}
    assert from_claude("assistant", [call]).tool.subtitle == "Which kind? Which first?"


@pytest.mark.parametrize(("role", "keeps_tags"), [("assistant", False), ("user", True)])
def test_codexs_plan_is_shown_without_its_tags(role, keeps_tags):
    text = "<proposed_plan>\n# Split the cart\n</proposed_plan>"
    message = {"type": "message", "role": role, "content": [{"type": "output_text", "text": text}]}
    [entry] = codex.entries_of({"type": "response_item", "payload": message})
    assert entry.text == (text if keeps_tags else "# Split the cart")


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ('\n\n<pasted_content id="f2ac">\none\n  two\n</pasted_content id="f2ac">\n', "one\n  two"),
        ("<bash-input>cat <a >b</bash-input>", "!cat <a >b"),
    ],
)
def test_a_paste_or_a_shell_command_is_shown_as_it_was_typed(stored, typed):
    assert from_claude("user", stored).text == typed
