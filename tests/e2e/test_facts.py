"""`crook facts` shows every table, under the actor that was handed its writer."""

import json

from tests.support.core import running_core
from tests.support.daemon import crook


async def test_the_wiring_gives_every_table_an_owner(home):
    async with running_core(home) as (services, actors):
        owners = {table.name: table.owner for table in services.bus.tables()}
    assert owners.pop("health") == "Supervisor"
    assert owners.pop("tailnet") == ""  # Its owner serves the app, and only if a setting says so.
    assert set(owners.values()) <= actors.keys()


def test_rows_open_relays_and_sent_reviews_are_facts_and_grants_are_not(
    herdr, start_daemon, repo, tailnet
):
    server, agent = herdr.open(repo), herdr.open(repo).start_agent()
    port, daemon = server.serve(), start_daemon(addr=f"{tailnet.ADDRESS}:0")
    url = daemon.watch().chip(server, "dev_server_local", action="open_url")["params"]["url"]
    review = {"url": url, "paneId": agent.id, "selections": [], "pageNote": "Darker"}
    pick = daemon.post("/review/send", **review).json()

    printed = crook("facts").stdout
    facts = [json.loads(line) for line in printed.splitlines()]

    def values(table, owner):
        return [fact["value"] for fact in facts if (fact["table"], fact["owner"]) == (table, owner)]

    rows = values("rows", "SuggestionProjector")
    assert f"Open :{port}" in [one["chip"]["label"] for row in rows for one in row["offered"]]
    assert [relay["server_port"] for relay in values("relays", "RelayReaper")] == [port]
    assert [sent["id"] for sent in values("reviews", "ReviewTracker")] == [pick["pickId"]]
    assert url.partition("=")[2] not in printed
