"""Which address of this machine a caller's host name stands for."""

import pytest

from crook.actors.adapters import addresses
from crook.actors.adapters.addresses import CannotRelay, local_address

TAILNET, LAN, FUNNEL, OTHER_NODE = "100.64.0.7", "10.0.0.2", "203.0.113.9", "100.64.0.8"
NAME = "box.tail1234.ts.net"


@pytest.fixture
def choose(monkeypatch):
    async def choose(host, resolved, bound, on_tailnet=TAILNET):
        async def resolve(_):
            return resolved

        monkeypatch.setattr(addresses, "_resolve", resolve)
        monkeypatch.setattr(addresses, "is_ours", lambda address: address in (TAILNET, LAN))
        monkeypatch.setattr(addresses, "tailnet_address", lambda: on_tailnet)
        return await local_address(host, bound)

    return choose


@pytest.mark.parametrize(
    ("host", "resolved", "bound", "expected"),
    [
        (NAME, [], TAILNET, TAILNET),
        (NAME, [], None, TAILNET),
        (f"{NAME}.", [], LAN, TAILNET),
        (NAME, [FUNNEL], None, TAILNET),
        (NAME, ["127.0.1.1"], None, TAILNET),
        ("box", [], TAILNET, TAILNET),
        ("box", ["127.0.1.1"], LAN, LAN),
        ("box.lan", [LAN], TAILNET, LAN),
    ],
)
async def test_a_name_need_not_resolve_here(choose, host, resolved, bound, expected):
    assert await choose(host, resolved, bound) == expected


@pytest.mark.parametrize(
    ("host", "resolved", "bound", "on_tailnet", "reason"),
    [
        (NAME, [OTHER_NODE], TAILNET, TAILNET, "not an address of this machine"),
        ("proxy.lan", [FUNNEL], LAN, TAILNET, "not an address of this machine"),
        (NAME, [], None, None, "does not resolve here"),
        ("box.lan", [], None, TAILNET, "does not resolve here"),
        ("box", ["127.0.1.1"], None, TAILNET, "means loopback"),
    ],
)
async def test_a_name_that_may_be_anothers_gets_no_relay(
    choose, host, resolved, bound, on_tailnet, reason
):
    with pytest.raises(CannotRelay, match=reason):
        await choose(host, resolved, bound, on_tailnet)
