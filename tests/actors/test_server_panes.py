"""Which pane and which work tree PortScanner gives a server, with real folders on the disk."""

import attrs
import pytest

from crook.actors.observers.ports.placement import SHUTDOWN_TIME
from tests.actors.test_scanner import world
from tests.support.actors import make_pane, make_shell

__all__ = ["world"]

PIDS = {"a": 101, "b": 102, "c": 103}


def variables(pane):
    return {"HERDR_SOCKET_PATH": "/herdr.sock", "HERDR_PANE_ID": pane}


class Desk:
    """Repos "shop" and "blog", a linked tree nested in the shop, and "plain" outside git."""

    def __init__(self, rig, world, home):
        self.rig, self.world, self.home, self.panes = rig, world, home, {}
        folders = ["shop/.git/worktrees/vat", "shop/trees/vat", "shop/web", "blog/.git"]
        for folder in (*folders, "plain/web", "plain/api", "code/one"):
            (home / folder).mkdir(parents=True)
        (home / "shop/trees/vat/.git").write_text(f"gitdir: {home}/shop/.git/worktrees/vat\n")

    def open(self, **folders):
        """Open panes, or change their directories."""
        for name, folder in folders.items():
            self.spawn(PIDS[name], folder, name="bash", environment=variables(name), started=0)
            self.show(name, make_shell(str(self.home / folder), pid=PIDS[name]))

    def show(self, pane_id, shell):
        self.panes[pane_id] = make_pane(pane_id)
        self.rig.show_panes(*self.panes.values())
        self.rig.writers.shells.put(pane_id, shell)

    def unlist(self, pane_id):
        shell = self.rig.bus.shells.get(pane_id)
        del self.panes[pane_id]
        self.rig.show_panes(*self.panes.values())
        self.rig.writers.shells.drop(pane_id)
        return shell

    def spawn(self, pid, folder, **fields):
        fields = {"name": "node", "started": 10} | fields
        return self.world.processes.spawn(pid, cwd=str(self.home / folder), **fields)

    def serve(self, port, folder, **fields):
        self.spawn(port, folder, **fields)
        self.world.listeners.listen(port, port)

    async def ports(self):
        found = {name: await self.world.ports(name) for name in self.panes}
        return {name: ports for name, ports in found.items() if ports}

    async def trees(self, pane_id):
        servers = (await self.world.servers(pane_id)).servers
        return [server.tree.removeprefix(str(self.home)) for server in servers]


@pytest.fixture
def desk(rig, world, home):
    return Desk(rig, world, home)


@pytest.mark.parametrize("daemon", ["tmux: server", "PM2 v6.0.5: God", "unheard-of"])
@pytest.mark.parametrize("other", ["blog", "shop/trees/vat", "plain"])
async def test_a_shared_daemons_servers_go_to_their_own_panes(desk, daemon, other):
    desk.open(a="shop", b=other)
    desk.spawn(200, "shop", name=daemon, environment=variables("a"))
    desk.serve(3001, "shop/web", parent=200, environment=variables("a"))
    caller = "b" if daemon.startswith("PM2") else "a"
    desk.serve(3002, other, parent=200, environment=variables(caller))
    assert await desk.ports() == {"a": [3001], "b": [3002]}


@pytest.mark.parametrize("other", ["", "plain", "shop/trees/vat"])
async def test_the_pane_that_started_tmux_gets_no_later_server_of_another_project(desk, other):
    desk.open(a="shop")
    desk.spawn(200, "shop", name="tmux: server", environment=variables("a"))
    desk.serve(3001, other, parent=200, environment=variables("a"))
    desk.serve(3002, other, parent=200, environment=variables("a"), started=60)
    assert (await desk.ports(), desk.world.probed) == ({"a": [3001]}, [3001])


async def test_only_ancestors_put_a_server_on_a_pane_of_another_repo(desk):
    desk.open(a="shop")
    desk.serve(3001, "blog", parent=PIDS["a"])
    desk.serve(3002, "blog", session=PIDS["a"])  # As `nohup … &` leaves it.
    desk.serve(3003, "blog", environment=variables("a"))
    desk.serve(3004, "shop/trees/vat", environment=variables("a"))
    assert await desk.ports() == {"a": [3001, 3002, 3004]}
    desk.open(b="blog", c="shop/trees/vat")
    assert await desk.ports() == {"a": [3001, 3002, 3004], "b": [3003]}
    assert await desk.trees("a") == ["/blog", "/blog", "/shop/trees/vat"]


async def test_a_task_with_no_variables_goes_by_its_runners(desk):
    desk.open(a="shop/web", b="shop")
    desk.spawn(200, "shop", name="turbo", environment=variables("b"))
    desk.serve(3000, "shop/web", parent=200, piped=True)
    assert await desk.ports() == {"b": [3000]}
    desk.open(b="blog")
    assert await desk.ports() == {"b": [3000]}


@pytest.mark.parametrize("daemon", ["tmux: server", "PM2 v6.0.5: God"])
async def test_a_piped_task_finds_its_pane_from_a_daemon_that_no_pane_started(desk, daemon):
    desk.open(a="shop", b="blog")
    desk.spawn(200, "", name=daemon)
    desk.spawn(201, "blog", name="concurrently", parent=200)
    desk.serve(3000, "blog", parent=201, piped=True)
    assert await desk.ports() == {"b": [3000]}


async def test_a_submodules_server_goes_to_the_pane_of_its_own_superproject(desk, home):
    git_dirs = {
        "shop/api": "shop/.git/modules/api",
        "shop/api/auth": "shop/.git/modules/api/modules/auth",
        "shop/trees/vat/api": "shop/.git/worktrees/vat/modules/api",
    }
    for folder, git_dir in git_dirs.items():
        (home / git_dir).mkdir(parents=True)
        (home / folder).mkdir()
        (home / folder / ".git").write_text(f"gitdir: {home / git_dir}\n")
    (home / "shop/clone/.git").mkdir(parents=True)
    desk.open(a="shop", b="shop/trees/vat")
    for port, folder in enumerate([*git_dirs, "shop/clone"], 3000):
        desk.serve(port, folder)
    desk.serve(3004, "shop/trees/vat/api", environment=variables("a"))
    assert await desk.ports() == {"a": [3000, 3001, 3004], "b": [3002]}


async def test_a_language_server_is_told_from_a_server_named_after_a_language(desk):
    desk.open(a="shop")
    for port, name in enumerate(["golang-server", "pyright-langserver", "languageserver"], 3000):
        desk.serve(port, "shop", parent=PIDS["a"], piped=True, name=name)
    assert await desk.ports() == {"a": [3000]}


async def test_with_no_other_sign_it_goes_to_the_likeliest_pane_of_its_work_tree(desk):
    desk.open(a="shop", b="shop", c="shop/web")
    desk.serve(3001, "shop/web")
    desk.serve(3002, "shop/trees/vat")
    job = desk.spawn(150, "shop", parent=PIDS["b"], started=9)
    desk.show("b", attrs.evolve(desk.rig.bus.shells.get("b"), foreground_group=job.pid))
    desk.serve(3003, "shop")
    assert await desk.ports() == {"b": [3003], "c": [3001]}
    desk.open(c="blog")
    assert await desk.ports() == {"b": [3001, 3003]}


async def test_what_has_nothing_to_do_with_a_pane_is_left_alone(desk, home):
    (home / ".git").mkdir()  # Dotfiles.
    desk.open(a="", b="shop", c="code")
    for port, folder in enumerate(["/", "", "blog", "code/one", "gone"], 3000):
        desk.serve(port, folder)
    desk.spawn(200, "shop", name="editor")
    desk.serve(3010, "shop", parent=200, piped=True)
    desk.serve(3011, "shop", parent=PIDS["b"], piped=True, name="gopls")
    desk.serve(3012, "shop", environment=variables("b"), arguments=("code --type=utility",))
    assert (await desk.ports(), desk.world.probed) == ({}, [])


async def test_detached_servers_follow_a_pane_that_moves_and_never_visit_another(desk, rig):
    desk.open(a="shop", b="shop")
    desk.serve(3001, "shop", environment=variables("b"))
    assert await desk.ports() == {"b": [3001]}
    for old, new in (("b", "moved"), ("moved", "again")):
        shell = desk.unlist(old)
        assert await desk.ports() == {}
        desk.show(new, shell)
    desk.serve(3002, "shop", environment=variables("b"))
    assert await desk.ports() == {"again": [3001, 3002]}


async def test_a_pane_that_moved_before_crook_ran_is_known_by_its_shells_variables(desk):
    desk.spawn(PIDS["a"], "", environment=variables("a"), started=0)
    desk.show("moved", make_shell(str(desk.home), pid=PIDS["a"]))
    desk.serve(3000, "", environment=variables("a"))
    assert await desk.ports() == {"moved": [3000]}


async def test_a_reused_id_gets_nothing_from_an_older_watcher(desk):
    desk.open(a="")
    desk.spawn(200, "shop", name="nodemon", environment=variables("a"), started=-5)
    desk.serve(3000, "shop", parent=200, environment=variables("a"))
    assert await desk.ports() == {}


async def test_a_server_that_outlives_its_pane_goes_to_another_of_its_work_tree(desk, rig):
    desk.open(a="shop", b="shop")
    desk.serve(3000, "shop", parent=PIDS["b"])
    assert await desk.ports() == {"b": [3000]}
    desk.unlist("b")
    desk.world.processes.exit(PIDS["b"])
    assert await desk.ports() == {}
    await rig.advance(SHUTDOWN_TIME + 1)
    assert await desk.ports() == {"a": [3000]}


@pytest.mark.parametrize(
    ("pane", "server", "pwd", "tree"),
    [
        ("shop", "shop/web", "", "/shop"),
        ("shop", "/", "blog", "/blog"),
        ("shop/web", "/", "/", "/shop"),
        ("plain", "plain/web", "", "/plain"),
        ("plain/api", "plain/web", "", "/plain/web"),
        ("", "plain/web", "", "/plain/web"),
        ("code", "code/one", "", "/code/one"),
    ],
)
async def test_a_servers_tree(desk, home, pane, server, pwd, tree):
    desk.open(a=pane)
    desk.serve(3000, server, parent=PIDS["a"], environment={"PWD": str(home / pwd)})
    assert await desk.trees("a") == [tree]
    desk.open(a="blog")
    assert await desk.trees("a") == [tree]


@pytest.mark.parametrize("pwd", ["/", ""])
async def test_a_tree_is_never_the_root_nor_guessed_to_be_the_home(desk, home, pwd):
    desk.open(a="")
    desk.serve(3000, "/", parent=PIDS["a"], environment={"PWD": str(home / pwd)})
    assert [server.tree for server in (await desk.world.servers("a")).servers] == [""]


async def test_another_panes_server_is_asked_for_its_page_only_beside_a_wide_one(desk, home):
    desk.open(a="shop", b="shop", c="blog")
    desk.serve(5173, "shop", parent=PIDS["a"])
    desk.serve(9005, "shop", parent=PIDS["b"])
    desk.world.serve(4000, 4000, address="::", parent=PIDS["c"], cwd=str(home / "blog"))
    assert (await desk.ports(), desk.world.asked) == ({"a": [5173], "b": [9005], "c": [4000]}, [])
    desk.world.processes.exit(5173)
    desk.world.serve(3000, 3000, address="::", parent=PIDS["a"], cwd=str(home / "shop"))
    await desk.ports()
    assert desk.world.asked == [9005]


async def test_mcp_servers_are_told_from_commands_whose_input_is_piped(desk):
    desk.open(a="shop")
    named = variables("a")
    desk.spawn(200, "shop", name="codex", parent=PIDS["a"], environment=named)
    desk.spawn(201, "shop", name="sh", parent=200, piped=True)
    desk.serve(3001, "shop", parent=201, group=201, piped=True)
    desk.serve(3002, "shop", parent=200)  # The portable side sees no pipe.
    desk.serve(3003, "shop", parent=200, piped=True, environment=named | {"CODEX_THREAD_ID": "t"})
    desk.serve(3007, "shop", parent=200, session=3007)  # A command that wiped its variables.
    desk.spawn(210, "shop", name="codex", arguments=("codex", "app-server", "--listen"))
    desk.serve(3008, "shop", parent=210, session=3008)
    desk.serve(3009, "shop", parent=210, piped=True)
    desk.spawn(300, "shop", name="claude", parent=PIDS["a"], environment=named)
    desk.serve(3004, "shop", parent=300, piped=True)
    desk.serve(3005, "shop", parent=3004, group=3004)
    desk.spawn(301, "shop", name="bash", parent=300, piped=True)
    desk.serve(3006, "shop", parent=301, group=301, piped=True)
    assert await desk.ports() == {"a": [3003, 3006, 3007, 3008]}
