"""What each release stored still opens, whole. These tests and their fixtures stay for good.

A fixture holds the `state` folder and the `config.toml` of a daemon of that release, and in
`replies.json` what that daemon itself answered from them. Never write one again: add another.
"""

import contextlib
import json
import shutil
import sqlite3
import time
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASES = ["01b8b9b"]


def holds(found, expected):
    """Whether `found` has all of `expected`. Replies may gain fields."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], item) for key, item in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


@pytest.mark.parametrize("release", RELEASES)
def test_devices_subscriptions_the_timeline_reviews_and_drafts_open(
    push_service, start_daemon, home, release
):
    fixture, state = FIXTURES / f"release-{release}", home / ".local/state/crook"
    # Reviews expire by their folder's time, and the timeline's entries by this column.
    shutil.copytree(fixture / "state", state, copy_function=shutil.copy)
    for folder in (state / "reviews").iterdir():
        folder.touch()
    with contextlib.closing(sqlite3.connect(state / "crook.db")) as db, db:
        db.execute("UPDATE timeline SET ts = ?", (int(time.time() * 1000),))
    then = json.loads((fixture / "replies.json").read_text().replace("STATE", str(state)))
    replies = then["replies"]
    assert replies["/timeline"]["entries"] and all(replies["/review/list"].values())

    daemon = start_daemon(config=(fixture / "config.toml").read_text())
    for path, expected in replies.items():
        assert holds(found := daemon.json(path), expected), (found, expected)
    assert daemon.get("/info", token=then["bearer"]).status_code == 200

    push_service.vapid_key = replies["/push/key"]["key"]
    assert daemon.post("/testpush").json()["delivered"] == 1
    assert push_service.received[0]["server_id"] == replies["/info"]["server_id"]

    (sent,) = replies["/review/list"]["sent"]
    assert holds(daemon.json("/review/pick", id=sent["pickId"]), sent)
    assert Path(sent["notePath"]).read_text().endswith("## Follow-up 1\n\n> Darker\n")
    assert daemon.json("/comments/all") == {"trees": []}
    assert "cannot read" not in daemon.log()
