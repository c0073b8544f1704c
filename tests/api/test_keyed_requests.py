"""Requests that carry an Idempotency-Key."""

import json
import socket

from tests.support.daemon import TOKEN
from tests.support.waiting import eventually_sync


def post(daemon, path, key, token=TOKEN, **body):
    headers = {"Idempotency-Key": key}
    return daemon.request("POST", path, token=token, headers=headers, content=json.dumps(body))


def test_a_request_whose_reply_was_lost_is_done_once(chaos, start_daemon, home):
    pane, daemon = chaos.herdr.open(home).start_agent(), start_daemon()
    phone = daemon.pair()
    prompt = {"pane": pane.id, "text": "hello"}
    body = json.dumps(prompt)
    head = f"POST /prompt?token={phone['bearer']} HTTP/1.1\r\nHost: box\r\nIdempotency-Key: one"
    with socket.create_connection(daemon.address) as lost:
        lost.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        eventually_sync(lambda: chaos.calls("pane.send_input"))
    repeats = [post(daemon, "/prompt", "one", phone["bearer"], **prompt) for _ in range(2)]
    assert [repeat.json()["ok"] for repeat in repeats] == [True, True]
    assert (eventually_sync(pane.heard), len(chaos.calls("pane.send_input"))) == (["hello"], 1)
    other = post(daemon, "/prompt", "one", phone["bearer"], pane=pane.id, text="goodbye")
    assert (other.status_code, "different request" in other.text) == (422, True)


def test_a_refusal_is_repeated_in_its_routes_own_form(herdr, start_daemon, home):
    daemon = start_daemon(config='allowed_origins = ["https://app.test"]')
    early = {"pane": "w1:p1", "text": "x"}
    refused = post(daemon, "/send", "early", **early)
    herdr.open(home)
    again = post(daemon, "/send", "early", **early)
    assert (refused.status_code, again.status_code, again.text) == (502, 502, refused.text)
    assert post(daemon, "/send", "later", **early).status_code == 200
    assert post(daemon, "/send", "x" * 256, **early).status_code == 400
    follow_up = post(daemon, "/review/pick/follow-up", "k", pickId="?", comment="x")
    assert follow_up.json() == {"error": "That is not a review's id."}
    asking = {"Origin": "https://app.test", "Access-Control-Request-Method": "POST"}
    allowed = daemon.request("OPTIONS", "/prompt", token=None, headers=asking).headers
    for name in ("Idempotency-Key", "Crook-Key-Age", "Crook-Outcome-Only"):
        assert name in allowed["Access-Control-Allow-Headers"]
