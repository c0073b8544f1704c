"""What the routes take, through a real daemon. tests/unit/test_codec.py has the rules."""

import json
import os

from tests.support import needs


def test_any_content_type_and_for_gothalos_routes_any_method(herdr, daemon, home):
    body = json.dumps({"pane": herdr.open(home).id, "key": "enter", "text": None, "new": 1})
    for method, headers in (("POST", {}), ("PUT", {"Content-Type": "multipart/form-data"})):
        sent = daemon.request(method, "/send", content=body.encode("utf-16"), headers=headers)
        assert sent.json() == {"ok": True}
    assert daemon.request("PUT", "/prompt", content=body).status_code == 405
    refused = daemon.post("/send", pane="w1:p1", text=7)
    assert (refused.status_code, refused.text) == (400, "text must be a string.\n")


def test_a_field_that_does_not_apply_is_not_looked_at(herdr, daemon, home):
    pane = herdr.open(home)
    assert daemon.post("/herdr", method="server.stop", params=7).status_code == 403
    assert daemon.post("/agent/restart", pane_id=pane.id, prompt=7).status_code == 404
    start = {"kind": "claude", "direction": 7, "label": []}
    assert daemon.post("/agent/start", split_from=pane.id, **start).status_code == 400
    assert daemon.post("/agent/start", pane_id=pane.id, **start).status_code == 200


@needs.any_bytes_in_names
def test_text_with_lone_surrogates_is_sent(herdr, daemon, home):
    pane = herdr.open(home).pose_as("claude")
    (folder := home / ".claude/commands").mkdir(parents=True)
    (folder / os.fsdecode(b"caf\xe9.md")).touch()
    assert daemon.json("/commands", pane=pane.id)["commands"][0]["name"] == "caf\udce9"
