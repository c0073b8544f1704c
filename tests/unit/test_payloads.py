"""What goes to push services, and how their answers are read."""

import json
import socket
import threading
import time

import attrs
import pytest
import trio
import trio.testing

from crook.actors.adapters.database import Database
from crook.actors.reactors.alerts.alert import MAX_DETAIL, Notice
from crook.actors.reactors.alerts.fcm import messages_for, names_the_token
from crook.actors.reactors.alerts.payloads import SMALL_WEB_PUSH, encoded, web_push_message
from crook.actors.reactors.alerts.transport import Reply, _public_addresses
from crook.actors.reactors.alerts.web_push import WebPush
from crook.actors.services.control.one_key import Choice
from crook.actors.services.control.state import Blocked
from crook.bus.facts.questions import Question
from tests.support import network

PAGE = "https://box.tailnet.test:8787/"
DONE = Notice(server_id="s", server_name="box", pane="work/w1:p1", status="done", project="shop")


def test_a_declarative_push_has_what_webkit_needs_and_all_that_a_worker_reads():
    message = web_push_message(DONE, 2, PAGE)
    assert message == web_push_message(DONE, 2) | {
        "web_push": 8030,
        "app_badge": 2,
        "notification": {
            "title": "box · shop · work/w1:p1",
            "body": "Finished",
            "navigate": f"{PAGE}#/pane/work%2Fw1%3Ap1",
            "tag": "s/work/w1:p1",
            "data": {"agent": "work/w1:p1", "status": "done"},
            "app_badge": 2,
        },
    }


@pytest.mark.parametrize("character", ["x", "漢", "🦀", '"', "\\", "\x01", "\ud83e"], ids=ascii)
def test_the_longest_alert_fits_both_services_and_its_command_stays_whole(character):
    text, command = character * 5000, "🦀" * MAX_DETAIL
    options = [Choice(index=1, label="Yes", selected=True)]
    options += [Choice(index=at, label=text, selected=False) for at in (2, 3)]
    options += [Choice(index=4, label=text, selected=False, key="esc")]
    notice = attrs.evolve(
        DONE,
        **dict.fromkeys(("server_name", "title", "project", "headline", "detail"), text),
        pane="s" * 64 + "/w1:p1",
        status="blocked",
        blocked=Blocked(question=text, options=options, fingerprint="f" * 64),
        question=Question(id="q", kind="command", title=text, body=command),
    )
    web = [web_push_message(notice, 999, page) for page in ("", PAGE + "p" * 370)]
    assert max(len(encoded(message)) for message in web) <= 3993
    web.append(web_push_message(notice, 999, limit=SMALL_WEB_PUSH))
    assert len(encoded(web[-1])) <= 2048 - 103  # Encryption adds the rest.
    assert max(len(encoded(message)) for message in messages_for(notice)) <= 4096
    for data in (*web, *(message["data"] for message in messages_for(notice))):
        assert (data["approvable"], data["detail"]) == ("1", command)
        assert data["body"].startswith("Needs you") and len(json.loads(data["options"])) == 4
    assert len(encoded(web_push_message(attrs.evolve(notice, status=""), 0))) <= 3993


@pytest.mark.parametrize(
    ("message", "details", "is_dead"),
    [
        ("The registration token is not a valid FCM registration token", [], True),
        ("Invalid argument.", [{"fieldViolations": [{"field": "message.token"}]}], True),
        ("Invalid argument.", [{"fieldViolations": [{"field": "message.android.ttl"}]}], False),
        ("Android message is too big", [{"errorCode": "INVALID_ARGUMENT"}], False),
    ],
)
def test_invalid_argument_ends_a_token_only_when_it_names_it(message, details, is_dead):
    error = {"status": "INVALID_ARGUMENT", "message": message, "details": details}
    assert names_the_token(Reply(400, json.dumps({"error": error}).encode())) is is_dead


@pytest.mark.parametrize(
    ("body", "summary"),
    [
        (b'{"reason":"BadJwtToken"}', "403: BadJwtToken"),
        (b'{"errno":109,"error":"Unauthorized","message":"Bad key."}', "403: Bad key"),
        (b'{"error":{"message":"SenderId mismatch"}}', "403: SenderId mismatch"),
        (b'{"error":"invalid_grant","error_description":"Bad JWT"}', "403: Bad JWT"),
        (b"the key\ndiffers\x1b.\n", "403: the key differs"),
        (b"x" * 9000, f"403: {'x' * 159}…"),
        (b"<html>Forbidden</html>", "403"),
        (b'{"reason":[1]}', "403"),
        (b"[]", "403"),
    ],
    ids=range(9),
)
def test_a_refusal_is_summed_up_in_one_line(body, summary):
    assert Reply(403, body).summary() == summary


async def test_a_vapid_token_is_reused_until_it_is_old_by_the_wall_clock(
    home, monkeypatch, cleanup
):
    database = Database(str(home / "crook.db"))
    cleanup.callback(database.close)
    web = WebPush(database, "mailto:a@b.test")

    async def at(hours, service="https://a.test"):
        monkeypatch.setattr(time, "time", lambda: 2e9 + hours * 3600)
        return await web._authorization(service)

    first = await at(0)
    assert await at(10) == first != await at(10, "https://b.test")
    assert len({first, await at(11.5), await at(5)}) == 3  # The last: the clock was set back.


async def test_look_ups_that_hang_in_an_outage_hold_up_no_other_host_or_thread(monkeypatch):
    outage_ended = threading.Event()

    def look_up(host, *_, **__):
        if threading.current_thread() is threading.main_thread():  # trio tries it as a number.
            raise socket.gaierror(socket.EAI_NONAME, "")
        if host == "hangs.test":
            outage_ended.wait()
        return [(0, 0, 0, "", (network.PUBLIC_ADDRESS, 0))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    async with trio.open_nursery() as nursery:
        try:
            for _ in range(50):
                nursery.start_soon(_public_addresses, "hangs.test")
            await trio.testing.wait_all_tasks_blocked()
            assert trio.to_thread.current_default_thread_limiter().borrowed_tokens == 0
            assert await _public_addresses("answers.test") == [network.PUBLIC_ADDRESS]
        finally:
            outage_ended.set()
