import contextlib
import random
import re
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from crook.actors.services.devices.codes import WRONG_PER_MINUTE
from crook.http.server.access import FAILED_LOGINS_PER_MINUTE
from tests.support.daemon import crook


def test_a_code_pairs_one_device_whose_bearer_is_stored_nowhere(start_daemon):
    daemon = start_daemon()
    code = daemon.post("/admin/pairing").json()["code"]
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: daemon.post("/pair", token=None, code=code), range(5)))
    assert sorted(answer.status_code for answer in answers) == [200, 403, 403, 403, 403]
    device = next(answer for answer in answers if answer.is_success).json()
    assert re.fullmatch("[0-9a-f]{8} [0-9a-f]{64} device", "{id} {bearer} {name}".format(**device))

    daemon.process.kill()
    daemon.process.wait()
    daemon.start()
    server = {key: device[key] for key in ("server_id", "server_name")}
    assert daemon.json("/info", token=device["bearer"]) == {**server, "version": 11}
    assert daemon.get("/admin/devices", token=device["bearer"]).status_code == 401
    (listed,) = daemon.json("/admin/devices")["devices"]
    assert listed.keys() == {"id", "name", "fcm_token", "paired_at", "last_seen", "reviews_only"}
    for path in filter(lambda path: path.is_file(), daemon.state.iterdir()):
        assert device["bearer"].encode() not in path.read_bytes()
        assert path.stat().st_mode & 0o077 == 0


def test_guessing_is_limited_but_a_valid_token_never_is(start_daemon):
    daemon = start_daemon()
    guesses = [
        daemon.post("/pair", token=None, code="0").status_code for _ in range(WRONG_PER_MINUTE + 1)
    ]
    assert guesses == [403] * WRONG_PER_MINUTE + [429]
    device = daemon.pair()
    logins = [
        daemon.get("/info", token="x").status_code for _ in range(FAILED_LOGINS_PER_MINUTE + 1)
    ]
    assert logins == [401] * FAILED_LOGINS_PER_MINUTE + [429]
    assert daemon.get("/info", token=device["bearer"]).status_code == 200


def test_the_commands_pair_list_and_revoke_and_revoking_closes_sockets(daemon):
    printed = crook("pair").stdout
    assert "▀" in printed
    assert "this machine only" in printed
    code = re.search(f"{daemon.url}/#pair=(\\w+)", printed)[1]
    assert (
        '{"url": "https://box", "code": "' in crook("pair", "--app", "--url", "https://box/").stdout
    )
    device = daemon.post("/pair", token=None, code=code, device_name="[red]Pixel\x1b").json()
    sockets = [daemon.socket(p, token=device["bearer"]) for p in ("/events", "/suggestions/stream")]
    assert "[red]Pixel " in crook("devices").stdout

    assert crook("devices", "revoke", device["id"]).returncode == 0
    for socket in sockets:
        with pytest.raises(ConnectionClosed, match="1008"):
            socket.until("never")
    assert daemon.get("/info", token=device["bearer"]).status_code == 401
    assert "no device" in crook("devices", "revoke", device["id"]).stderr


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"{", b'{"code": 5}', b'{"code": "\\ud800"}', b"[" * 99999]
)
def test_a_bad_body_is_400(start_daemon, body):
    assert start_daemon().request("POST", "/pair", token=None, content=body).status_code == 400


def test_only_listed_origins_may_call_from_a_browser(start_daemon):
    daemon = start_daemon(config='allowed_origins = ["https://App.example:443/"]')
    for origin, status in (("https://app.example", 204), ("https://dipeshdulal.github.io", 403)):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        assert daemon.request("OPTIONS", "/send", token=None, headers=headers).status_code == status
        answer = daemon.get("/info", token=None, headers=headers).headers
        assert answer["Vary"] == "Origin"
        assert answer.get("Access-Control-Allow-Origin") == (origin if status == 204 else None)


def test_a_revocation_that_could_not_be_saved_can_be_repeated_and_then_lasts(
    push_service, start_daemon
):
    daemon = start_daemon()
    device = daemon.pair()
    push_service.subscribe(daemon, token=device["bearer"])
    with contextlib.closing(sqlite3.connect(daemon.state / "crook.db")) as other:
        other.execute(
            "CREATE TRIGGER no BEFORE DELETE ON devices BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
        for _ in range(2):
            assert daemon.post("/admin/devices/revoke", id=device["id"]).status_code == 507
        assert daemon.get("/info", token=device["bearer"]).status_code == 401
        assert device["id"] in crook("devices").stdout
        assert daemon.post("/testpush").json()["delivered"] == 0
        other.execute("DROP TRIGGER no")
    assert daemon.post("/admin/devices/revoke", id=device["id"]).status_code == 200
    daemon.stop()
    assert daemon.start().get("/info", token=device["bearer"]).status_code == 401


def test_an_oversize_body_is_413_with_or_without_a_length(start_daemon):
    daemon = start_daemon()
    for content in (bytes(2_000_000), iter([bytes(100_000)] * 20)):
        assert daemon.request("POST", "/pair", token=None, content=content).status_code == 413


def test_a_kill_at_any_moment_loses_no_device_that_was_told_it_is_paired(start_daemon):
    daemon, bearers, chance = start_daemon(), [], random.Random(1)
    for _ in range(4):
        threading.Timer(chance.uniform(0.1, 0.3), daemon.process.kill).start()
        with contextlib.suppress(httpx.TransportError):
            while True:
                bearers.append(daemon.pair()["bearer"])
        daemon.process.wait()
        daemon.start()
    assert {daemon.get("/info", token=bearer).status_code for bearer in bearers} == {200}


def test_a_device_hands_over_by_a_code_that_works_once_and_ends_with_the_device(start_daemon):
    daemon = start_daemon()
    browser = daemon.pair()
    first, second = (
        daemon.post("/pair/handover", token=browser["bearer"]).json()["code"] for _ in range(2)
    )
    for token in (None, daemon.post("/admin/review-token").json()["bearer"]):
        assert daemon.post("/pair/handover", token=token).status_code == 401
    assert [daemon.post("/pair", token=None, code=first).status_code for _ in "12"] == [200, 403]
    daemon.post("/admin/devices/revoke", id=browser["id"])
    assert daemon.post("/pair", token=None, code=second).status_code == 403


@pytest.mark.parametrize(("revoked", "left"), [("app", "browser"), ("browser", "app")])
def test_revoking_one_half_of_an_iphone_names_the_other(start_daemon, revoked, left):
    daemon = start_daemon()
    browser, stranger = daemon.pair(), daemon.pair()
    code = daemon.post("/pair/handover", token=browser["bearer"]).json()["code"]
    app = daemon.post("/pair", token=None, code=code, device_name="iPhone app").json()
    ids = {"app": app["id"], "browser": browser["id"]}
    daemon.stop()
    daemon.start()
    assert f"iPhone app, paired by {browser['id']}" in crook("devices").stdout
    said = crook("devices", "revoke", ids[revoked]).stdout
    assert f"crook devices revoke {ids[left]}" in said and stranger["id"] not in said
