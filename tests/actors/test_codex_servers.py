"""Which pane gets a server that Codex started, although its panes share one app-server."""

import pytest

from tests.actors.test_scanner import OF_THE_PANE, SHELL, world
from tests.support.actors import make_agent, make_pane, make_shell

__all__ = ["world"]

APP_SERVER = 160


@pytest.fixture
def show(rig, world):
    """Pane "p" has started the app-server. `show(p=…, q=…)` gives each pane's conversation."""
    arguments = ("codex", "app-server", "--listen", "unix://")
    world.processes.spawn(150, name="codex", parent=SHELL, arguments=("codex",))
    world.processes.spawn(APP_SERVER, name="codex", parent=150, arguments=arguments)
    panes = {name: make_pane(name, "idle", terminal_id=name) for name in "pq"}
    rig.show_panes(*panes.values())
    for pid, name in enumerate(panes, SHELL):
        rig.writers.shells.put(name, make_shell(terminal_id=name, pid=pid))

    def show(**conversations):
        for name, conversation in conversations.items():
            rig.writers.agents.put(name, make_agent(panes[name], conversation=conversation))

    return show


def serve(world, parent, **variables):
    world.serve(3000, 200, parent=parent, environment=OF_THE_PANE | variables, started=1)


async def holders(world):
    return [name for name in "pq" if await world.ports(name)]


@pytest.mark.parametrize("parent", [APP_SERVER, 1], ids=["attached", "detached"])
async def test_a_server_is_with_the_pane_that_last_showed_its_conversation(world, show, parent):
    serve(world, parent, CODEX_SESSION_ID="root", CODEX_THREAD_ID="subagent")
    assert await holders(world) == []
    show(p="other", q="root")
    assert await holders(world) == ["q"]
    show(q="new")
    assert await holders(world) == ["q"]
    show(p="root")
    assert await holders(world) == ["p"]
    show(q="root")
    assert await holders(world) == ["p"]


async def test_the_app_servers_other_children_are_nobodys(world, show):
    serve(world, APP_SERVER)
    show(p="one", q="two")
    assert await holders(world) == []


async def test_a_codex_without_the_app_server_keeps_its_own_children(world, show):
    serve(world, 150, CODEX_THREAD_ID="unreported")
    assert await holders(world) == ["p"]
