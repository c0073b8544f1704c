"""The client against what a real Herdr 0.8.2 was recorded saying."""

import json
from pathlib import Path

import pytest
import trio

from crook.actors.adapters.herdr.client import (
    HerdrClient,
    HerdrDown,
    Refused,
    parse_message,
    parse_reply,
)
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.adapters.herdr.snapshot import parse_panes, with_every_list
from crook.actors.projectors.events.differences import differences

RECORDED = (Path(__file__).parents[1] / "fixtures/herdr-0.8.2.jsonl").read_bytes().splitlines()
SNAPSHOTS = [parse_reply(line)["snapshot"] for line in RECORDED if b'"session_snapshot"' in line]


def test_every_recorded_reply_event_and_error_is_understood():
    kinds = set()
    for line in RECORDED:
        if error := json.loads(line).get("error"):
            with pytest.raises(Refused) as refusal:
                parse_reply(line)
            kinds.add(refusal.value.code)
            assert str(refusal.value) == error["message"]
        else:
            kinds.add(parse_message(line).get("event") or parse_reply(line)["type"])
    assert {"pong", "pane_moved", "pane.agent_status_changed", "agent_blocked"} <= kinds


def test_recorded_snapshots_give_qualified_panes():
    panes = [pane for snapshot in SNAPSHOTS for pane in parse_panes("lab", snapshot).values()]
    assert len(panes) == sum(len(snapshot["panes"]) for snapshot in SNAPSHOTS) > 0
    for pane in panes:
        assert pane.id == f"lab/{pane.local_id}"
        assert pane.terminal_id.startswith("term_")
        assert pane.reported_cwd.startswith("/")


def test_events_lead_from_one_recorded_snapshot_to_another():
    empty = with_every_list({})
    full = with_every_list(max(SNAPSHOTS, key=lambda snapshot: len(snapshot["panes"])))
    assert list(differences(full, full)) == []
    assert [kind for kind, _ in differences(empty, full)].count("pane_created") == len(
        full["panes"]
    )
    assert {kind for kind, _ in differences(full, empty)} >= {"pane_closed", "workspace_closed"}


async def test_the_request_is_waiting_when_the_server_first_reads(home, nursery):
    """Otherwise Herdr sleeps for 100 ms."""
    with trio.socket.socket(trio.socket.AF_UNIX) as listener:
        await listener.bind(str(home / "s"))
        listener.listen(64)

        async def call():
            with pytest.raises(HerdrDown, match="closed"):
                await HerdrClient(str(home / "s")).call("ping")

        for _ in range(20):
            nursery.start_soon(call)
        for _ in range(20):
            with (await listener.accept())[0] as connection:
                assert connection.is_readable()
                await connection.recv(1000)


async def test_a_silent_server_meets_the_deadline(home, autojump_clock):
    with trio.socket.socket(trio.socket.AF_UNIX) as listener:
        await listener.bind(str(home / "s"))
        listener.listen()
        with pytest.raises(HerdrDown, match="within 5 s"):
            await HerdrClient(str(home / "s")).call("ping")


def test_a_named_socket_becomes_the_default_session_unless_it_is_a_known_one(home):
    (home / "sessions/lab").mkdir(parents=True)
    lab = f"{home}/sessions/lab/herdr.sock"
    usual = {"default": f"{home}/herdr.sock", "lab": lab}
    assert SessionPaths(base=str(home), named_socket=lab).sockets() == usual
    displaced = usual | {"default": "/x.sock", "default~": usual["default"]}
    assert SessionPaths(base=str(home), named_socket="/x.sock").sockets() == displaced
