"""The row routes, over HTTP."""

import contextlib
import http.client
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from websockets.exceptions import InvalidStatus

from tests.support.daemon import TOKEN
from tests.support.waiting import eventually_sync
from tests.support.work_trees import merged_tree

CLIENTS = 10


def test_the_failure_table(herdr, daemon, home):
    pane = herdr.open(home)
    assert daemon.get("/health", token=None).json() == {"ok": True}
    for token in (None, "wrong", f"{TOKEN}x"):
        refused = daemon.get("/suggestions", pane=pane.id, token=token)
        assert (refused.status_code, refused.text) == (401, "unauthorized\n")
    assert daemon.http.get("/ports?token=%ff%00é").status_code == 401
    with pytest.raises(InvalidStatus, match="401"):
        daemon.socket("/suggestions/stream", token="wrong")
    statuses = {"": 400, "w9:p9": 404, "nowhere/w1:p1": 404, "../x\n": 404}
    assert {
        name: daemon.get("/suggestions", pane=name).status_code for name in statuses
    } == statuses
    assert daemon.get("/suggestions", pane=pane.id, wait="soon").status_code == 400
    assert daemon.get("/no/such/route").status_code == 404

    by_query = daemon.http.get("/suggestions", params={"pane": pane.id, "token": TOKEN})
    assert by_query.json() == {"pane": pane.id, "suggestions": []}
    assert TOKEN not in daemon.log()


def test_a_pane_is_echoed_as_it_was_spelled_and_a_socket_hears_only_its_own(herdr, daemon, repo):
    pane, other = herdr.open(repo), herdr.open(repo)
    spelled = f"default/{pane.id}"
    eventually_sync(lambda: daemon.row(pane))
    answer = daemon.json("/suggestions", pane=spelled)
    assert answer["pane"] == answer["suggestions"][0]["params"]["pane"] == spelled
    watcher = daemon.watch(f"?pane={spelled}")
    assert watcher.rows == {spelled: answer["suggestions"]}
    other.call("pane.close")
    pane.call("pane.close")
    watcher.until(lambda: not watcher.rows)
    assert {frame["pane"] for frame in watcher.frames[1:]} == {spelled}


@pytest.mark.parametrize("path", ["/suggestions", "/suggestions/all"])
def test_a_request_is_held_until_the_row_changes(herdr, daemon, repo, path):
    pane = herdr.open(repo)
    eventually_sync(lambda: daemon.row(pane))  # The list of all panes follows Herdr's events.
    known = {"If-None-Match": f"W/{daemon.get(path, pane=pane.id).headers['ETag']}"}
    for wait in (0, 0.2):
        assert daemon.get(path, pane=pane.id, headers=known, wait=wait).status_code == 304
    with ThreadPoolExecutor() as pool:
        held = pool.submit(daemon.get, path, pane=pane.id, headers=known, wait=50)
        eventually_sync(lambda: "'watched': True" in str(daemon.json("/admin/facts")))
        assert not held.done()
        pane.run("cd /")
        assert held.result(10).status_code == 200
    assert "shell_idle" not in held.result().text


def test_explain_covers_every_source_and_agrees_with_the_row(herdr, daemon, repo):
    pane = herdr.open(repo)
    eventually_sync(lambda: daemon.row(pane))
    sources = daemon.json("/suggestions/explain", pane=pane.id)["sources"]
    assert len(sources) == 16
    assert [chip for s in sources if s["fired"] for chip in s["suggestions"]] == daemon.row(pane)
    assert all(source["reason"].endswith(".") for source in sources if not source["fired"])


def test_the_first_read_after_a_quiet_spell_is_fresh(herdr, start_daemon, repo):
    pane, daemon = herdr.open(repo.parent), start_daemon()
    pane.run("cd shop; echo mo''ved")
    eventually_sync(lambda: "moved" in pane.screen())
    assert [chip["kind"] for chip in daemon.row(pane)] == ["shell_idle"]


def test_thousands_of_host_names_cost_little_memory(herdr, daemon, home):
    pane = herdr.open(home)
    port = pane.serve("0.0.0.0")
    daemon.watch().kinds(pane, "dev_server_local")
    before = psutil.Process(daemon.process.pid).memory_info().rss

    def ask(numbers):  # With the plainest client: checking each reply would take most of the time.
        with contextlib.closing(http.client.HTTPConnection(*daemon.address)) as connection:
            for number in numbers:
                headers = {"Host": f"h{number}.example", "Authorization": f"Bearer {TOKEN}"}
                connection.request("GET", "/suggestions/all", headers=headers)
                reply = connection.getresponse()
                assert reply.status == 200 and reply.read()

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(ask, (range(first, 2000, CLIENTS) for first in range(CLIENTS))))
    assert (
        daemon.row(pane, host="last.example")[0]["params"]["url"] == f"http://last.example:{port}"
    )
    assert psutil.Process(daemon.process.pid).memory_info().rss - before < 15_000_000


def test_a_chip_whose_action_a_client_does_not_know_takes_no_slot(herdr, daemon, repo):
    pane = herdr.open(merged_tree(repo))
    daemon.watch("?actions=clean_up,from_the_future").chip(pane, "clean_up")

    def kinds(**query):
        row = daemon.json("/suggestions", pane=pane.id, **query)["suggestions"]
        assert row == daemon.json("/suggestions/all", **query)["panes"][pane.id]
        assert row == daemon.watch(f"?{urllib.parse.urlencode(query)}").rows[pane.id]
        sources = daemon.json("/suggestions/explain", pane=pane.id, **query)["sources"]
        assert row == [chip for one in sources if one["shown"] for chip in one["suggestions"]]
        return [chip["kind"] for chip in row]

    assert kinds() == kinds(actions="") == kinds(actions="start_agent") == ["shell_idle"]
    assert kinds(actions="start_agent, clean_up") == kinds(actions="all") == ["clean_up"]
    assert kinds(actions="unheard_of") == []
    assert "does not name clean_up" in daemon.why_not(pane, "clean_up")
