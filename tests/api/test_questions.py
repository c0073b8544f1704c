from concurrent.futures import ThreadPoolExecutor

from tests.support.herdr import Pane
from tests.support.waiting import eventually_sync


def blocked_state(daemon, pane):
    pane.block_agent()
    return daemon.json("/agent-state", pane=pane.id)


def test_the_question_is_read_without_scrolling_the_pane(chaos, start_daemon, home):
    pane, daemon = chaos.herdr.open(home), start_daemon()
    assert daemon.get("/agent-state", pane=pane.id).status_code == 404
    pane.start_agent()
    cycled = daemon.post("/agent-mode/cycle", pane=pane.id).json()
    assert cycled == {"ok": True, "cycled": True, "permission_mode": "acceptEdits"}
    state = blocked_state(daemon, pane)
    assert (state["headline"], state["detail"]) == (
        "Do you want to proceed?",
        "rm -rf build && make",
    )
    assert state["blocked"]["options"][0] == {"index": 1, "label": "Yes", "selected": True}
    assert state["blocked"]["options"][1]["key"] == "esc"
    assert daemon.post("/agent-mode/cycle", pane=pane.id).status_code == 409
    assert {call["params"]["source"] for call in chaos.calls("pane.read")} <= {
        "detection",
        "visible",
    }


def test_eight_taps_press_once_and_a_stale_one_not_at_all(herdr, daemon, home):
    pane = herdr.open(home).start_agent()

    def approve(seq, **more):
        return daemon.post("/approve", agent=pane.id, seq=seq, **more).json()

    seq = blocked_state(daemon, pane)["state_change_seq"]
    with ThreadPoolExecutor(8) as pool:
        assert sum(answer["applied"] for answer in pool.map(approve, [seq] * 8)) == 1
    eventually_sync(lambda: pane.status() in ("idle", "done"))
    assert approve(seq)["reason"].endswith("not blocked")

    state = blocked_state(daemon, pane)
    now, fingerprint = state["state_change_seq"], state["blocked"]["fingerprint"]
    assert approve(seq)["reason"] == f"stale seq: approve carried {seq}, agent now at {now}"
    assert approve(now, fingerprint="other")["reason"] == "the question has changed"
    assert approve(now, option="7")["reason"] == "there is no such option"
    assert approve(now, fingerprint=fingerprint, option="2")["applied"]
    eventually_sync(lambda: pane.status() in ("idle", "done"))
    assert (pane.heard("answer"), pane.heard()) == (["\r", "2"], ["ask", "ask"])
    assert daemon.post("/approve", agent="w9:p9", seq=1).json()["reason"] == "no such agent"


def test_a_restart_that_reuses_the_pane_id_and_the_seq_presses_nothing(herdr, daemon, home):
    def blocked_pane():
        listed = herdr.call("pane.list")["panes"]  # Herdr may restore its layout.
        pane = Pane(herdr, listed[0]) if listed else herdr.open(home)
        return pane.pose_as("claude", "blocked"), herdr.call("agent.get", target=pane.id)["agent"][
            "state_change_seq"
        ]

    first, herdrs_seq = blocked_pane()
    seen = daemon.json("/agent-state", pane=first.id)["state_change_seq"]
    daemon.stop()
    herdr.kill()
    herdr.start()
    second, reused_seq = blocked_pane()
    assert (second.id, reused_seq) == (first.id, herdrs_seq)
    daemon.start()
    assert "stale seq" in daemon.post("/approve", agent=second.id, seq=seen).json()["reason"]
    (agent,) = daemon.json("/snapshot")["result"]["snapshot"]["agents"]
    assert daemon.post("/approve", agent=second.id, seq=agent["state_change_seq"]).json()["applied"]


def test_the_timeline_survives_a_restart_and_invents_nothing(herdr, daemon, home):
    pane = herdr.open(home)

    def steps():
        entries = daemon.json("/timeline", pane=pane.id)["entries"][::-1]
        return [(entry.get("from"), entry["to"], "prev_ms" in entry) for entry in entries]

    def becomes(status):
        pane.pose_as("codex", status)
        eventually_sync(lambda: steps() and steps()[-1][1] == status)

    daemon.row(pane)
    becomes("working")
    becomes("blocked")
    daemon.stop()
    pane.pose_as("codex", "working")
    daemon.start()
    eventually_sync(lambda: len(steps()) == 3)
    becomes("blocked")
    pane.call("pane.close")
    eventually_sync(lambda: len(steps()) == 5)
    assert steps() == [
        (None, "working", False),
        ("working", "blocked", True),
        (None, "working", False),
        ("working", "blocked", False),
        ("blocked", "gone", True),
    ]
    assert daemon.json("/timeline", limit=9999)["limit"] == 500
    assert [daemon.get("/timeline", limit=bad).status_code for bad in (0, 1.5, "x")] == [400] * 3
