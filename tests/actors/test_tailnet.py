"""TailnetServer, with the stand-in's replies and a virtual clock."""

import datetime
import json
import socket
import time

import msgspec
import pytest
import trio

from crook.actors.adapters.tailscale import commands, replies
from crook.bus.facts.tailnet import HERE
from crook.ops.daemon import tailnet as module
from crook.ops.daemon.tailnet import GLANCE_EVERY, LAST_RETRY, LOOK_EVERY, REISSUE_AFTER
from crook.ops.daemon.tailnet_certificate import TailnetCertificate
from crook.ops.folders import Folders
from tests.support import tailscale_program
from tests.support.tailscale import NAME


class World:
    """The program's replies are made in this process, so that the rig can wait for them."""

    def __init__(self, rig, tailscale, home, monkeypatch):
        self.rig, self.tailscale, self.listening, self.asked = rig, tailscale, [], 0
        tailscale.set(address="127.0.0.1")
        Folders.find().make_state()

        async def read_status():
            status = tailscale_program.status(tailscale.state, with_peers=False)
            return msgspec.json.decode(json.dumps(status), type=replies.Status)

        async def fetch_certificate(name):
            self.asked += 1
            if tailscale.state["refusal"]:
                raise replies.failure(tailscale.state["refusal"], certifying=name)
            return (home / "tailscale" / f"{name}.pem").read_bytes()

        monkeypatch.setattr(commands, "read_status", read_status)
        monkeypatch.setattr(commands, "fetch_certificate", fetch_certificate)

    async def start(self, port=0):
        self.certificate = TailnetCertificate(Folders.find())
        self.server = self.rig.start(
            module.TailnetServer,
            self.rig.writers.tailnet,
            self.certificate,
            port=port,
            serve=self._serve,
        )
        await self.rig.settle()

    async def _serve(self, listener):
        with listener.socket:
            self.listening.append(where := listener.socket.getsockname())
            try:
                await trio.sleep_forever()
            finally:
                self.listening.remove(where)

    @property
    def fact(self):
        return self.rig.bus.tailnet.get(HERE)


@pytest.fixture
async def world(rig, tailscale, home, monkeypatch):
    return World(rig, tailscale, home, monkeypatch)


async def test_it_waits_for_tailscale_to_come_up(world, rig):
    world.tailscale.set(backend="Stopped")
    await world.start()
    await rig.advance(600)
    assert (world.fact.site, world.fact.problem) == (None, "Tailscale is not connected.")
    world.tailscale.set(backend="Running")
    await rig.advance(LAST_RETRY)
    site = world.fact.site
    assert (site.name, world.fact.problem) == (NAME, "")
    assert world.listening == [(site.address, site.port)]


async def test_a_renewed_certificate_is_used_within_the_hour_on_the_same_socket(world, rig):
    await world.start()
    first, fact = world.certificate.context(), world.fact
    await rig.advance(LOOK_EVERY)
    assert (world.asked, world.certificate.context()) == (2, first)
    world.tailscale.issue()
    await rig.advance(LOOK_EVERY)
    assert world.certificate.context() is not first
    assert (world.fact, len(world.listening)) == (fact, 1)


async def test_it_looks_again_soon_after_the_machine_wakes(world, rig, monkeypatch):
    await world.start()
    later = time.time() + 60 * 24 * 3600
    monkeypatch.setattr(module.time, "time", lambda: later)
    await rig.advance(GLANCE_EVERY)
    assert world.asked == 2


async def test_the_stored_certificate_serves_while_renewal_fails_and_is_not_rushed(world, rig):
    await TailnetCertificate(Folders.find()).renew(NAME)
    world.tailscale.set(refusal="acme: too many certificates")
    await world.start()
    await rig.advance(REISSUE_AFTER - 1)
    assert world.fact.site and "too many certificates" in world.fact.problem
    assert world.asked == 2
    world.tailscale.set(refusal="")
    await rig.advance(2)
    assert world.fact.problem == ""


async def test_a_renewal_that_tailscale_fails_at_in_silence_is_told_before_the_end(world, rig):
    now, day = datetime.datetime.now(), datetime.timedelta(1)
    world.tailscale.issue(not_before=now - 85 * day, not_after=now + 5 * day)
    await world.start()
    assert world.fact.site and "still gives the certificate" in world.fact.problem
    world.tailscale.issue(not_before=now - 65 * day, not_after=now + 25 * day)
    await rig.advance(REISSUE_AFTER)
    assert world.fact.problem == ""


@pytest.mark.parametrize("stored", ["expired", "another name", "damaged"])
async def test_a_useless_stored_certificate_opens_no_site(world, stored):
    if stored == "expired":
        world.tailscale.issue(not_after=datetime.datetime.now() - datetime.timedelta(2))
    await TailnetCertificate(Folders.find()).renew(NAME)
    if stored == "another name":
        world.tailscale.set(name="desk.tail1234.ts.net")
    elif stored == "damaged":
        Folders.find().tailnet_certificate.write_text("-----BEGIN")
    world.tailscale.set(refusal="acme: no")
    await world.start()
    assert (world.fact.site, world.listening) == (None, [])


async def test_it_follows_the_machine_to_another_tailnet(world, rig, monkeypatch):
    await world.start()
    world.tailscale.set(name="box.other.ts.net", address="::1")
    world.tailscale.issue()
    monkeypatch.setattr(module, "is_ours", lambda address: address == "::1")
    await rig.advance(GLANCE_EVERY)
    assert world.fact.site.name == "box.other.ts.net"
    assert [where[0] for where in world.listening] == ["::1"]


async def test_a_port_in_use_is_told_and_tried_again(world, rig):
    with socket.create_server(("127.0.0.1", 0)) as other:
        await world.start(port := other.getsockname()[1])
        assert (world.fact.site, "crook setup" in world.fact.fix) == (None, True)
    await rig.advance(LAST_RETRY)
    assert world.fact.site.port == port
    await rig.crash(world.server)
    await rig.restart(world.server)
    assert world.listening == [("127.0.0.1", port)]
