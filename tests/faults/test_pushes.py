"""A push that is cut short."""

import gc

import trio

from crook.actors.reactors.alerts.transport import post
from tests.support.network import PUBLIC_ADDRESS
from tests.support.waiting import PATIENCE


async def test_a_push_that_is_cancelled_in_its_handshake_closes_its_connection(tailnet, cleanup):
    gc.disable()  # A collection would close it too, some time.
    cleanup.callback(gc.enable)
    (listener,) = await trio.open_tcp_listeners(0, host=PUBLIC_ADDRESS)
    url = f"https://{PUBLIC_ADDRESS}:{listener.socket.getsockname()[1]}/one"
    with trio.fail_after(PATIENCE):
        async with listener, trio.open_nursery() as nursery:
            nursery.start_soon(post, url, {}, b"")
            connection = await listener.accept()
            assert await connection.receive_some()
            nursery.cancel_scope.cancel()
        async with connection:
            assert await connection.receive_some() == b""
