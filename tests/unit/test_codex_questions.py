"""The app-server's requests as questions, and answers as its replies."""

import pytest

from crook.actors.adapters.agents.channel import Answer, FieldAnswer
from crook.actors.adapters.agents.codex.protocol import ChangeKind, FileChange
from crook.actors.adapters.agents.codex.questions import FILE_CHANGE, Request, understand

COMMAND = "item/commandExecution/requestApproval"
PERMISSIONS = "item/permissions/requestApproval"
FORM = "item/tool/requestUserInput"
ELICITATION = "mcpServer/elicitation/request"


def ask(method, changes=(), **params):
    return understand(
        Request(question_id="q", method=method, params=params, cwd="/shop", changes=changes)
    )


@pytest.mark.parametrize(
    ("command", "body"),
    [
        ("/bin/bash -lc 'a\n  b'", "a\n  b"),
        ("./bash -c ls", "./bash -c ls"),
        ("bash -c ls more", "bash -c ls more"),
        ("bash -c 'ls", "bash -c 'ls"),
    ],
)
def test_only_the_systems_shell_is_left_out_of_a_command(command, body):
    assert ask(COMMAND, command=command).question.body == body


def test_each_known_decision_is_an_option_that_sends_it_back():
    rule = {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": ["git", "push"]}}
    decisions = ["decline", "cancel", rule, "somethingNew", "accept"]
    asked = ask(COMMAND, command="git push -f", availableDecisions=decisions)
    options = asked.question.options
    assert [(one.effect, asked.result(Answer(option=one.id))["decision"]) for one in options] == [
        ("allow", "accept"),
        ("grant", rule),
        ("decline", "cancel"),
        ("decline", "decline"),
    ]
    assert options[1].scope[0] == "Every command that starts with: git push"


def test_a_question_about_the_network_names_the_host():
    rule = {"network_policy_amendment": {"host": "a.example", "action": "allow"}}
    question = ask(
        COMMAND,
        networkApprovalContext={"host": "a.example", "protocol": "https"},
        availableDecisions=["acceptForSession", {"applyNetworkPolicyAmendment": rule}],
    ).question
    assert question.title == "Allow https access to a.example?"
    assert [option.scope[0] for option in question.options] == ["Network access to a.example"] * 2


def test_a_patch_is_one_diff_and_its_grant_names_every_file():
    changes = [
        FileChange("/shop/old", ChangeKind("delete"), "a\nb\n"),
        FileChange(
            "/shop/a", ChangeKind("update", "/etc/b"), "@@ -1 +1 @@\n-x\n+y\n\n\nMoved to: /etc/b"
        ),
    ]
    question = ask(FILE_CHANGE, changes, grantRoot="/etc").question
    assert question.body == (
        "--- old\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-a\n-b\n--- a\n+++ /etc/b\n@@ -1 +1 @@\n-x\n+y\n"
    )
    assert question.options[1].scope[:-1] == (
        "Every edit of old",
        "Every edit of a",
        "Every edit of /etc/b",
        "Every write under /etc",
    )


def test_permissions_are_listed_and_granted_as_asked():
    whole_disk = {"access": "write", "path": {"type": "special", "value": {"kind": "root"}}}
    wanted = {"fileSystem": {"read": ["/a"], "entries": [whole_disk]}}
    asked = ask(PERMISSIONS, permissions=wanted | {"network": None})
    assert asked.question.body == "Read /a\nWrite the whole disk"
    assert asked.result(Answer(option="grant")) == {"permissions": wanted, "scope": "session"}
    assert asked.result(Answer(option="decline"))["permissions"] == {}


def test_a_forms_answers_go_by_its_questions_ids():
    questions = [{"id": name, "question": "?", "options": [{"label": "A"}]} for name in "xy"]
    answer = Answer(option="allow", fields=(FieldAnswer(chosen=[0]), FieldAnswer(text="B")))
    assert ask(FORM, questions=questions).result(answer) == {
        "answers": {"x": {"answers": ["A"]}, "y": {"answers": ["user_note: B"]}}
    }


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("item/tool/call", {}),
        (COMMAND, {}),
        (COMMAND, {"command": ["ls"]}),
        (COMMAND, {"command": "ls", "kind": "somethingNew"}),
        (COMMAND, {"command": "ls", "additionalPermissions": {"camera": True}}),
        (FILE_CHANGE, {}),
        (PERMISSIONS, {"permissions": {"network": {"enabled": True, "listen": True}}}),
        (FORM, {"questions": [{"id": "x", "question": "Password?", "isSecret": True}]}),
        (FORM, {"questions": [{"id": "x", "question": 1}]}),
        (ELICITATION, {"mode": "form", "requestedSchema": {"properties": {"name": {}}}}),
    ],
)
def test_what_cannot_be_shown_whole_is_left_to_the_screen(method, params):
    assert ask(method, **params) is None
