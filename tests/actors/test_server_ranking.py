"""What PortScanner asks a server about its page, when, and which servers then get the chips."""

import pytest

from crook.actors.observers.ports.examination import LONE_OFFER_WAIT, OFFER_WAIT, PAGE_RETRIES
from crook.actors.observers.ports.offers import Offer, judge_page, judge_probe
from crook.actors.observers.ports.probe import Outcome
from tests.actors.test_scanner import world

__all__ = ["world"]

HTML, JSON = "Content-Type: text/html; charset=utf-8", "content-type:application/json"


def reply(status, *headers, body=""):
    return "\r\n".join([f"HTTP/1.1 {status} Words", *headers, "", body]).encode()


@pytest.mark.parametrize(
    ("given", "to_probe", "to_browser"),
    [
        (reply(200, HTML), Offer.PAGE, Offer.PAGE),
        (reply(200, JSON), Offer.API, Offer.API),
        (reply(200, "Content-Type: text/plain"), Offer.API, Offer.API),
        (reply(200, body=f"\n{JSON}"), Offer.UNKNOWN, Offer.PAGE),
        (reply(404, JSON), Offer.API, Offer.API),
        (reply(404, HTML), Offer.UNKNOWN, Offer.API),
        (reply(302, "Location: /login", JSON), Offer.UNKNOWN, Offer.PAGE),
        (reply(401, JSON), Offer.UNKNOWN, Offer.API),
        (reply(401, JSON, "WWW-Authenticate: Basic realm=x"), Offer.UNKNOWN, Offer.PAGE),
        (reply(403, HTML), Offer.UNKNOWN, Offer.PAGE),
        (reply(405, JSON), Offer.UNKNOWN, Offer.API),
        (reply(426), Offer.SOCKETS, Offer.SOCKETS),
        (reply(400, "Sec-Websocket-Version: 13"), Offer.MAYBE_SOCKETS, Offer.SOCKETS),
        (reply(400, "Connection: close"), Offer.UNKNOWN, Offer.PAGE),  # Node's, for no Host.
        (reply(400, HTML, body="<script>new WebSocket"), Offer.MAYBE_SOCKETS, Offer.PAGE),
        (reply(503, JSON), Offer.UNKNOWN, Offer.UNKNOWN),
        (b"", Offer.UNKNOWN, Offer.UNKNOWN),
    ],
)
def test_what_a_reply_shows(given, to_probe, to_browser):
    assert (judge_probe(given), judge_page(given)) == (to_probe, to_browser)


def serve(world, port, offer, *, seconds=0, at_probe=Offer.UNKNOWN, **fields):
    world.at_probe[port], world.at_page[port] = at_probe, (offer, seconds)
    world.serve(port, port, **fields)


@pytest.mark.parametrize(("address", "shown"), [("127.0.0.1", [5173, 3001]), ("0.0.0.0", [5173])])
async def test_a_page_comes_before_apis_which_stay_known(rig, world, address, shown):
    serve(world, 3001, Offer.API, address=address)
    serve(world, 3002, Offer.API, address=address)
    assert await world.shown() == [3001, 3002]
    serve(world, 5173, Offer.PAGE)
    assert await world.shown() == shown
    assert [server.is_api for server in (await world.servers()).servers] == [True, True, False]
    await rig.advance(3600)
    assert sorted(world.asked) == [3001, 3002, 5173]


async def test_a_server_is_not_asked_what_is_known_or_changes_nothing(world):
    serve(world, 3000, Offer.API)
    assert (await world.shown(), world.asked) == ([3000], [])
    serve(world, 3001, Offer.PAGE, name="next-server (v16")
    serve(world, 3002, Offer.PAGE, at_probe=Offer.PAGE)
    assert (await world.shown(), world.asked) == ([3001, 3002], [3000])


async def test_a_slow_server_is_shown_as_a_page_until_it_answers(rig, world):
    serve(world, 3000, Offer.PAGE, seconds=20, at_probe=Offer.MAYBE_SOCKETS)
    await world.servers()
    await rig.advance(LONE_OFFER_WAIT)
    assert await world.shown() == [3000]
    serve(world, 2000, Offer.API, seconds=5)
    assert (await world.servers()).probing
    await rig.advance(OFFER_WAIT)
    assert await world.shown() == [2000, 3000]
    await rig.advance(5)
    assert await world.shown() == [3000, 2000]


async def test_a_booting_server_is_no_api_and_is_asked_only_a_few_times(rig, world):
    serve(world, 3000, Offer.UNKNOWN)
    serve(world, 3001, Offer.UNKNOWN)
    assert [server.is_api for server in (await world.servers()).servers] == [False, False]
    world.at_page[3000] = Offer.API, 0
    await rig.advance(3600)
    assert await world.shown() == [3001, 3000]
    assert (world.asked.count(3000), world.asked.count(3001)) == (2, 1 + len(PAGE_RETRIES))


async def test_a_failing_server_is_not_asked_again_once_it_is_alone(rig, world):
    serve(world, 3000, Offer.UNKNOWN)
    serve(world, 3001, Offer.PAGE)
    await world.servers()
    world.processes.exit(3001)
    await rig.advance(3600)
    assert world.asked.count(3000) == 1


@pytest.mark.parametrize("outcome", [Outcome.HTTP, Outcome.HUNG_UP])
async def test_a_server_of_sockets_is_known_and_never_shown(world, outcome):
    world.outcomes[8765] = outcome
    serve(world, 8765, Offer.SOCKETS, at_probe=Offer.MAYBE_SOCKETS)
    assert (await world.ports(), await world.shown()) == ([8765], [])
