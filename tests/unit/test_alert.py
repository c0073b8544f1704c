"""What the buttons on an alert can do."""

import json

import pytest

from crook.actors.reactors.alerts.alert import MAX_DETAIL, Notice
from crook.actors.services.control.one_key import Choice
from crook.actors.services.control.state import Blocked
from crook.actors.support.shapes import OMITTED
from crook.bus.facts.questions import Question
from crook.ops.checks.reach import _check_alerts

LABELS = {"allow": "Yes", "grant": "Yes, and don't ask again", "decline": "No", "choose": "Blue"}


def alert(effects=("allow", "grant", "decline"), *, kind="command", body="make", selected=0):
    choices = [
        Choice(
            index=at + 1,
            label=LABELS[effect],
            selected=at == selected,
            key="esc" if effect == "decline" else OMITTED,
        )
        for at, effect in enumerate(effects)
    ]
    return Notice(
        server_id="s",
        server_name="box",
        pane="p",
        status="blocked",
        detail=f"Bash command {body}",
        blocked=Blocked(question="Proceed?", options=choices, fingerprint="q"),
        question=Question(id="q", kind=kind, title="Proceed?", body=body),
    ).data()


def rejecting_picks(message):
    """What Reject does in gothalo's app."""
    options = json.loads(message.get("options", "[]"))[:4]
    order = [o for o in options if "key" in o] + [o for o in options if not o["selected"]]
    return order[0]["label"] if order else None


@pytest.mark.parametrize(
    ("effects", "picked"),
    [
        (("allow", "grant", "decline"), "No"),
        (("allow", "grant", "grant", "grant", "grant", "decline"), "No"),
        (("allow", "grant"), None),
        (("choose", "choose", "choose"), None),
    ],
)
def test_reject_declines_or_has_nothing_to_pick(effects, picked):
    assert rejecting_picks(alert(effects)) == picked


def test_a_command_that_is_shown_whole_can_be_approved():
    message = alert(body="x" * MAX_DETAIL)
    assert (message["approvable"], message["detail"]) == ("1", "x" * MAX_DETAIL)


@pytest.mark.parametrize(
    "change",
    [
        {"body": "x" * (MAX_DETAIL + 1)},
        {"body": "echo hi #\nrm -rf build"},
        {"body": "echo \u202egnirts"},
        {"body": ""},
        {"kind": "unreadable"},
        {"kind": "edit"},
        {"selected": 1},
        {"selected": 2},
        {"selected": None},
    ],
)
def test_nothing_else_can(change):
    assert "approvable" not in alert(**change)


@pytest.mark.parametrize(("is_on", "fix"), [(True, "test alert"), (False, "Turn them on")])
def test_doctor_advises_only_what_the_menu_then_offers(is_on, fix):
    finding, *_ = _check_alerts([{"device": "phone", "on": is_on, "problem": "It ended."}])
    assert fix in finding.fix
