import pytest

from crook.actors.adapters.agents.channel import Answer, FieldAnswer
from crook.actors.adapters.agents.claude.requests import Request, decision_for, question_for
from crook.actors.services.control.answers import fitting_option
from crook.actors.support.errors import Invalid

RULE = {"toolName": "Bash", "ruleContent": "npm test *"}
ADD_RULE = {"type": "addRules", "behavior": "allow", "destination": "userSettings", "rules": [RULE]}
SET_MODE = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}
FORM = {
    "questions": [
        {
            "question": "Where?",
            "options": [{"label": "API", "description": "Safer"}, {"label": "JS"}],
        },
        {"question": "Which?", "multiSelect": True, "options": [{"label": "A"}, {"label": "B"}]},
    ]
}


def asked(tool, given, replaced=None, **fields):
    request = Request("PermissionRequest", tool, given, **fields)
    return request, question_for(request, "id", replaced)


def decided(request, question, **answer):
    fitting_option(question, Answer(**answer))
    return decision_for(request, question, Answer(**answer))["hookSpecificOutput"]["decision"]


def test_a_command_is_whole_and_no_input_is_hidden():
    command = "if true; then\n\tmake\nfi\n" * 2000
    _, question = asked("Bash", {"command": command, "dangerouslyDisableSandbox": True})
    assert (question.body, question.context) == (command, "dangerouslyDisableSandbox: true")


def test_a_grant_gives_exactly_what_its_scope_says():
    unknown = [{"type": "replaceRules", "destination": "session"}, SET_MODE | {"mode": "new"}, {}]
    suggestions = [ADD_RULE, SET_MODE, *unknown]
    request, question = asked("Bash", {"command": "npm test"}, permission_suggestions=suggestions)
    assert question.options[1].scope == (
        "Allow Bash(npm test *) in every project, from now on",
        "Accept all file edits, and common file commands, without asking, for this session",
    )
    assert decided(request, question, option="grant")["updatedPermissions"] == [ADD_RULE, SET_MODE]
    assert decided(request, question, option="allow") == {"behavior": "allow"}


def test_an_edit_and_a_write_are_diffs():
    edit = {"file_path": "/a", "old_string": "one\n  two", "new_string": "one\n  2"}
    assert asked("Edit", edit)[1].body == " one\n-  two\n+  2"
    write = {"file_path": "/a", "content": "new\n"}
    created, overwritten = asked("Write", write)[1], asked("Write", write, "old\n")[1]
    assert (created.title, created.body) == ("Create this file?", "@@ -0,0 +1 @@\n+new")
    assert (overwritten.title, overwritten.body) == (
        "Overwrite this file?",
        "@@ -1 +1 @@\n-old\n+new",
    )


def test_an_edit_shows_a_line_end_that_it_removes():
    edit = {"file_path": "/a", "old_string": "a = 1\n# note\n", "new_string": "a = 2\n# note"}
    assert asked("Edit", edit)[1].body == "-a = 1\n+a = 2\n # note\n-"


def test_no_ends_the_turn_unless_it_gives_a_reason():
    request, question = asked("WebFetch", {"url": "https://example.test"})
    assert decided(request, question, option="decline")["interrupt"]
    with_reason = decided(request, question, option="decline", text="Use the docs")
    assert ("interrupt" in with_reason, "Use the docs" in with_reason["message"]) == (False, True)


def test_a_plan_is_approved_into_the_chosen_mode():
    request, question = asked("ExitPlanMode", {"plan": "# Plan"})
    decision = decided(request, question, option="acceptEdits")
    assert decision["updatedInput"] == {"plan": "# Plan"}
    assert decision["updatedPermissions"] == [SET_MODE]


def test_a_form_is_answered_by_its_questions():
    fields = FieldAnswer(chosen=[1]), FieldAnswer(chosen=[0, 1], text="my own")
    decision = decided(*asked("AskUserQuestion", FORM), option="allow", fields=fields)
    assert decision["updatedInput"] == FORM | {
        "answers": {"Where?": "JS", "Which?": "A, B, my own"}
    }


@pytest.mark.parametrize(
    "answer",
    [
        Answer(option="grant"),
        Answer(option="allow"),
        Answer(option="decline", text="x" * 200_000),
        *(
            Answer(option="allow", fields=(first, FieldAnswer(chosen=[0])))
            for first in (
                FieldAnswer(text=" "),
                FieldAnswer(chosen=[0, 1]),
                FieldAnswer(chosen=[0], text="and this"),
                FieldAnswer(chosen=[0, 0]),
                FieldAnswer(chosen=[2]),
                FieldAnswer(chosen=[-1]),
            )
        ),
        Answer(option="allow", text="lost", fields=(FieldAnswer(chosen=[0]),) * 2),
    ],
)
def test_an_answer_that_does_not_fit_is_refused(answer):
    with pytest.raises(Invalid):
        fitting_option(asked("AskUserQuestion", FORM)[1], answer)
