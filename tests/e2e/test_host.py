"""The pane server's side of the socket. With HERDR_BIN set, this shows that the host matches."""

import json

import psutil
import pytest

from crook.actors.adapters.herdr.dialect import EVENT_TYPES
from tests.support import schema
from tests.support.herdr import HerdrRefusedError, subscribe
from tests.support.waiting import eventually_sync, has_ended


def test_a_pane_is_a_real_shell_with_herdrs_variables(herdr, repo):
    pane = herdr.open(repo)
    pane.run("echo $HERDR_ENV $HERDR_PANE_ID $HERDR_SOCKET_PATH; sleep 60 | cat")
    eventually_sync(lambda: f"1 {pane.id} {herdr.socket_path}" in pane.screen())
    pane.wait_for_job("sleep", "cat")
    job = [psutil.Process(found["pid"]) for found in pane.processes()["foreground_processes"]]
    pane.call("pane.close")
    eventually_sync(lambda: all(map(has_ended, job)))


def test_dim_text_is_read_as_dim_even_in_a_frame_that_never_ends(herdr, repo):
    pane = herdr.open(repo)
    pane.run(r"printf '\033[?2026h\033[>4;2mplain\033[2mfaint\033[0m\n'")
    eventually_sync(lambda: "plainfaint" in pane.screen())
    read = pane.call("pane.read", source="visible", format="ansi")["read"]["text"]
    assert "plain\x1b[2mfaint" in read.replace("\x1b[0m", "")


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("no.such", {}, "invalid_request"),
        ("pane.get", {}, "invalid_request"),
        ("pane.get", {"pane_id": "w9:p9"}, "pane_not_found"),
        ("tab.close", {"tab_id": "w9:t9"}, "tab_not_found"),
        ("workspace.close", {"workspace_id": "w9"}, "workspace_not_found"),
        ("agent.get", {"target": "w1:p1"}, "agent_not_found"),
        ("pane.send_keys", {"pane_id": "w1:p1", "keys": ["a", "home"]}, "invalid_key"),
        ("agent.start", {"pane_id": "w1:p1", "kind": "x", "name": "a"}, "unsupported_agent_kind"),
    ],
)
def test_refusals_have_herdrs_codes(herdr, home, method, params, code):
    herdr.open(home)
    with pytest.raises(HerdrRefusedError, match=f"^{code}$"):
        herdr.call(method, **params)


def test_an_agent_starts_works_and_blocks(herdr, repo, cleanup):
    pane = herdr.open(repo)
    assert pane.call("agent.start", name="a", kind="claude")["agent"]["launch_pending"]
    assert herdr.call("agent.wait", target="a", timeout_ms=20_000)["agent"]["agent"] == "claude"
    events = subscribe(herdr, cleanup, {"type": "pane.agent_status_changed", "pane_id": pane.id})
    herdr.call("agent.prompt", target="a", text="ask")
    assert "blocked" in (event["data"]["agent_status"] for event in events)
    with pytest.raises(HerdrRefusedError, match="agent_blocked"):
        herdr.call("agent.prompt", target="a", text="no")
    herdr.call("agent.send_keys", target="a", keys=["2"])
    assert eventually_sync(lambda: pane.heard("answer")) == ["2"]


def test_cd_and_commands_send_no_event(herdr, repo, cleanup):
    pane = herdr.open(repo)
    events = subscribe(herdr, cleanup, {"type": "pane.updated"}, {"type": "pane.closed"})
    pane.run("cd /; cat")
    eventually_sync(lambda: not pane.at_prompt())
    pane.call("pane.close")
    assert next(events)["event"] == "pane_closed"


@schema.needs_schema
def test_replies_and_events_fit_herdrs_schema(herdr, repo, cleanup):
    events = subscribe(herdr, cleanup, *({"type": kind} for kind in EVENT_TYPES))
    herdr.open(repo)
    pane, agent, tab = {"pane_id": "w1:p1"}, {"target": "w1:p1"}, {"tab_id": "w1:t2"}
    for method, params in [
        ("ping", {}),
        ("workspace.create", {"cwd": str(repo)}),
        ("tab.create", {"workspace_id": "w1"}),
        ("pane.split", {"target_pane_id": "w1:p1", "direction": "right"}),
        ("agent.start", {**pane, "kind": "claude", "name": "a"}),
        *((f"agent.{name}", agent) for name in ("wait", "get", "focus")),
        ("agent.prompt", {**agent, "text": "hello"}),
        ("agent.send_keys", {**agent, "keys": ["x"]}),
        ("pane.report_agent", {"pane_id": "w1:p2", "source": "t", "agent": "x", "state": "idle"}),
        ("pane.report_metadata", {**pane, "source": "t", "tokens": {"chip": "x"}}),
        ("pane.read", {**pane, "source": "recent", "format": "ansi"}),
        *((f"pane.{name}", pane) for name in ("get", "process_info")),
        *((f"{name}.list", {}) for name in ("workspace", "tab", "pane", "agent")),
        ("tab.rename", {**tab, "label": "x"}),
        ("session.snapshot", {}),
        ("server.agent_manifests", {}),
        ("pane.move", {"pane_id": "w1:p3", "destination": {"type": "new_workspace"}}),
        ("tab.close", tab),
        ("pane.close", {"pane_id": "w2:p1"}),
    ]:
        reply = herdr.exchange(json.dumps({"id": "t", "method": method, "params": params}).encode())
        schema.check("success_response", reply)
    schema.check("error_response", herdr.exchange(b"{"))
    for event in events:
        schema.check("event", event)
        if event["event"] == "pane_closed":
            break
