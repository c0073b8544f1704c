import json

import pytest

from tests.support.waiting import eventually_sync


def alerts_of(daemon):
    return [(one["on"], one["problem"]) for one in daemon.json("/admin/status")["alerts"]]


def test_an_alert_is_sent_for_a_new_state_only_and_is_cleared(
    push_service, herdr, start_daemon, repo
):
    already, pane = herdr.open(repo.parent).start_agent(), herdr.open(repo).start_agent()
    daemon = start_daemon(config='server_name = "box"')
    push_service.subscribe(daemon)
    push_service.subscribe(daemon, "https://web.push.apple.com/iphone")
    daemon.stop()
    already.block_agent()
    daemon.start()

    pane.block_agent()
    alert = push_service.wait_for(2)
    assert (alert["agent"], alert["status"], alert["project"]) == (pane.id, "blocked", "shop")
    assert alert["title"].startswith("box · ")
    assert alert["body"] == "Needs you — Do you want to proceed? · 1. Yes / 2. No"
    assert alert["approvable"] == "1"
    seq = int(alert["state_change_seq"])
    assert daemon.post("/approve", agent=pane.id, seq=seq, fingerprint=alert["fingerprint"]).json()[
        "applied"
    ]
    eventually_sync(
        lambda: [m["status"] for m in push_service.received if "status" in m].count("done") == 2
    )
    assert push_service.received[-1]["body"] == "Finished — Done. Nothing was really run."

    before = len(push_service.received)
    pane.call("pane.close")
    assert push_service.wait_for(before + 1).items() >= {"type": "dismiss", "to": "/one"}.items()
    assert already.id not in {message["agent"] for message in push_service.received}


def test_a_question_straight_after_another_gets_its_own_alert(
    push_service, herdr, start_daemon, repo
):
    pane, daemon = herdr.open(repo).start_agent(), start_daemon()
    push_service.subscribe(daemon)

    def approve(alert):
        seq = int(alert["state_change_seq"])
        return daemon.post("/approve", agent=pane.id, seq=seq).json()["applied"]

    pane.tell_agent("ask twice")
    first = push_service.wait_for(1)
    assert approve(first)
    second = push_service.wait_for(2)
    daemon.stop()
    daemon.start()
    assert (approve(first), approve(second)) == (False, True)
    eventually_sync(lambda: len(pane.heard("answer")) == 2)


def test_retries_dead_subscriptions_and_revoked_devices(push_service, start_daemon):
    daemon = start_daemon()

    def attempts_and_deliveries(*refusals):
        push_service.attempts, push_service.refusals = [], [(status,) for status in refusals]
        delivered = daemon.post("/testpush").json()["delivered"]
        return len(push_service.attempts), delivered

    push_service.subscribe(daemon)
    assert attempts_and_deliveries(503, 429) == (3, 1)
    assert attempts_and_deliveries(403) == (1, 0)
    assert attempts_and_deliveries(413) == (2, 1)
    assert attempts_and_deliveries(413, 413) == (2, 0)
    assert attempts_and_deliveries(410) == (1, 0)
    assert attempts_and_deliveries() == (0, 0)
    device = daemon.pair()
    push_service.subscribe(daemon, token=device["bearer"])
    assert attempts_and_deliveries() == (1, 1)
    daemon.post("/admin/devices/revoke", id=device["id"])
    assert attempts_and_deliveries() == (0, 0)


def test_only_public_https_endpoints_are_taken_or_dialled(push_service, start_daemon, tailnet):
    daemon = start_daemon()
    private = (
        "localhost",
        "127.1",
        "[::1]",
        "10.0.0.1",
        "100.64.0.1",
        "[::ffff:10.0.0.1]",
        "box",
        "a.ts.net",
    )
    for endpoint in (
        "http://push.service.test/",
        "https://a@push.service.test/",
        *(f"https://{h}/" for h in private),
    ):
        assert push_service.subscribe(daemon, endpoint).status_code == 400, endpoint
    keys = {"p256dh": "AAAA", "auth": "AAAA"}
    assert (
        daemon.post("/push/subscribe", endpoint="https://push.service.test/", keys=keys).status_code
        == 400
    )
    push_service.subscribe(daemon, f"https://{tailnet.NAME}/")
    assert daemon.post("/testpush").json()["delivered"] == 0
    assert "does not resolve to a public address" in daemon.log()


@pytest.mark.parametrize("as_admin", [False, True])
def test_fcm_gets_both_messages_and_a_dead_token_is_cleared(push_service, start_daemon, as_admin):
    daemon = start_daemon(config=f'push.service_account = "{push_service.service_account()}"')
    caller = {} if as_admin else {"token": daemon.pair()["bearer"]}
    daemon.request("POST", "/register-token", json={"token": "phone"}, **caller)
    push_service.refusals = [(500,), (401,)]
    daemon.post("/testpush")
    drawn, redrawn = push_service.received
    assert (drawn["token"], drawn["data"]["render"], redrawn["data"]["render"]) == (
        "phone",
        "os",
        "app",
    )
    assert drawn["android"]["notification"]["channel_id"] == "gothalo_blocked"
    assert "notification" not in redrawn
    assert all(isinstance(value, str) for value in drawn["data"].values())

    assert drawn["android"]["ttl"] == redrawn["android"]["ttl"] == "3600s"

    too_big = {"error": {"status": "INVALID_ARGUMENT", "message": "Message is too big"}}
    push_service.refusals = [(400, json.dumps(too_big))]
    daemon.post("/testpush")
    assert alerts_of(daemon) == [(True, "FCM refused the alert (400: Message is too big).")]

    push_service.refusals = [(404, '{"error": {"details": [{"errorCode": "UNREGISTERED"}]}}')]
    daemon.post("/testpush")
    (device,) = daemon.json("/admin/devices")["devices"]
    assert (device["name"], device["fcm_token"]) == ("web" if as_admin else "phone", "")
    assert alerts_of(daemon) == [(False, "FCM no longer takes this device's token (404).")]


def test_a_refusal_is_kept_until_a_push_succeeds_and_an_ended_subscription_is_off(
    push_service, start_daemon
):
    daemon, endpoint = start_daemon(), "https://push.service.test/one"
    token = daemon.pair()["bearer"]
    assert daemon.json("/admin/status")["alerts"] == [
        {"device": "phone", "on": False, "problem": ""}
    ]

    def after(*refusals):
        push_service.refusals = list(refusals)
        return daemon.post("/push/test", token=token, endpoint=endpoint).json()

    push_service.subscribe(daemon, "https://push.service.test/anothers")
    push_service.subscribe(daemon, token=token)
    refused = "push.service.test refused the alert (403: BadJwtToken)."
    assert after((403, '{"reason": "BadJwtToken"}')) == {
        "delivered": False,
        "status": {"on": True, "ended": False, "problem": refused},
    }
    daemon.stop()
    daemon.start()
    push_service.subscribe(daemon, token=token)  # As the page does at each visit.
    assert alerts_of(daemon) == [(True, refused)]
    assert after()["delivered"] and after()["delivered"]
    assert alerts_of(daemon) == [(True, "")]
    assert [message["to"] for message in push_service.received] == ["/one", "/one"]
    assert len(set(push_service.authorizations)) == 1

    ended = "push.service.test has ended this subscription (410)."
    assert after((410,))["status"] == {"on": False, "ended": True, "problem": ended}
    assert alerts_of(daemon) == [(False, ended)]
    push_service.subscribe(daemon, f"{endpoint}-more", token=token)
    assert alerts_of(daemon) == [(True, "")]


def test_safari_is_told_where_a_tap_leads_once_the_page_has_said_where_it_is(
    push_service, start_daemon
):
    daemon, apple = start_daemon(), "https://web.push.apple.com"
    page = "https://box.tailnet.test:8787/crook/"
    for bad in ("javascript:alert(1)", "/crook/", f"{page}#x", f"{page}?x", page + "x" * 400):
        assert push_service.subscribe(daemon, page=bad).status_code == 400, bad
    push_service.subscribe(daemon, f"{apple}/new", page=page)
    push_service.subscribe(daemon, f"{apple}/released")
    push_service.subscribe(daemon, "https://push.service.test/android", page=page)
    daemon.stop()
    daemon.start()
    daemon.post("/testpush")
    assert {
        message["to"]: message.get("notification", {}).get("navigate")
        for message in push_service.received
    } == {"/new": f"{page}#/", "/released": None, "/android": None}


def test_an_outage_delays_the_alerts_that_stay_true_and_loses_the_others(
    push_service, herdr, start_daemon, repo
):
    stays, goes = (herdr.open(repo).start_agent() for _ in range(2))
    daemon = start_daemon()
    push_service.subscribe(daemon, token=daemon.pair()["bearer"])
    push_service.down_paths = {"/one"}
    stays.block_agent()
    goes.block_agent()
    eventually_sync(lambda: len(push_service.attempts) >= 6)
    assert alerts_of(daemon) == [(True, "push.service.test did not answer.")]
    goes.call("pane.close")
    eventually_sync(lambda: goes.id not in daemon.json("/inbox")["panes"])
    push_service.down_paths = set()
    push_service.wait_for(2)
    assert {(one["agent"], one["type"]) for one in push_service.received} == {
        (stays.id, "alert"),
        (goes.id, "dismiss"),
    }
    eventually_sync(lambda: alerts_of(daemon) == [(True, "")])


def test_a_restart_finishes_a_held_up_alert_for_those_who_lack_it_and_still_clears_it(
    push_service, herdr, start_daemon, repo
):
    pane, daemon = herdr.open(repo).start_agent(), start_daemon()
    far = "https://push.service.test/far"
    push_service.subscribe(daemon, far)
    push_service.subscribe(daemon, "https://push.service.test/near")
    push_service.down_paths = {"/far"}
    pane.block_agent()
    push_service.wait_for(1)
    eventually_sync(lambda: push_service.attempts.count("/far") >= 3)
    daemon.stop()
    push_service.down_paths = set()
    daemon.start()
    assert push_service.wait_for(2)["approvable"] == "1"
    eventually_sync(lambda: daemon.post("/push/status", endpoint=far).json()["problem"] == "")
    daemon.stop()
    daemon.start()
    eventually_sync(lambda: pane.id in daemon.json("/inbox")["panes"])
    pane.call("pane.close")
    push_service.wait_for(4)
    assert sorted((one["type"], one["to"]) for one in push_service.received) == [
        (kind, to) for kind in ("alert", "dismiss") for to in ("/far", "/near")
    ]


def test_a_certificate_that_is_not_trusted_is_named_as_the_cause(
    push_service, start_daemon, monkeypatch
):
    monkeypatch.delenv("SSL_CERT_FILE")
    daemon = start_daemon()
    push_service.subscribe(daemon, token=daemon.pair()["bearer"])
    assert daemon.post("/testpush").json()["delivered"] == 0
    ((_, problem),) = alerts_of(daemon)
    assert problem.startswith("TLS to push.service.test failed, because its certificate is not")
