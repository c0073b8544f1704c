"""Server chips, from real servers in real panes."""

import shlex
import socket
import sys

import httpx
import psutil
import pytest

from tests.support.herdr import PYTHON, free_port, server_command
from tests.support.waiting import eventually_sync

HOST = "box.example.ts.net"


def ports_in(row):
    return [int(chip["params"]["port"]) for chip in row]


def test_a_wide_server_links_to_each_callers_own_host(herdr, daemon, home):
    pane = herdr.open(home)
    first, second = daemon.watch(host=HOST), daemon.watch(host="[fd7a::1]")
    port = pane.serve("::")
    (chip,) = first.kinds(pane, "dev_server")
    assert chip["label"] == f"Open :{port}"
    assert chip["detail"].endswith(" · serving")
    assert chip["params"] == {"pane": pane.id, "url": f"http://{HOST}:{port}", "port": str(port)}
    assert second.kinds(pane, "dev_server")[0]["params"]["url"] == f"http://[fd7a::1]:{port}"
    assert daemon.row(pane)[0]["detail"].endswith("this device cannot reach it")

    (listed,) = daemon.json("/ports", pane=pane.id, host=HOST)["ports"]
    assert (listed["bind"], listed["loopback"], listed["pane"]) == ("*", False, pane.id)
    assert (listed["url"], "agent" in listed) == (chip["params"]["url"], False)
    pane.interrupt()
    first.kinds(pane)
    assert (
        daemon.json("/ports", pane=pane.id) == daemon.json("/ports", pane="w9:p9") == {"ports": []}
    )


def test_a_loopback_server_gets_a_note_where_no_relay_can_help(herdr, daemon, home):
    pane, watcher = herdr.open(home), daemon.watch()
    port = pane.serve()
    (chip,) = watcher.kinds(pane, "dev_server_local")
    assert (chip["label"], chip["action"]) == (f":{port} is local-only", "show_note")
    assert "set public_url" in chip["params"]["note"]
    assert (
        "is not an address of this machine"
        in daemon.row(pane, host="203.0.113.9")[0]["params"]["note"]
    )
    assert eventually_sync(lambda: pane.screen().count("HEAD")) == 1  # It was probed once.
    pane.interrupt()
    watcher.kinds(pane)


def test_a_suspended_server_has_no_chip_until_it_goes_on(herdr, daemon, home):
    pane, watcher = herdr.open(home), daemon.watch()
    pane.serve()
    watcher.kinds(pane, "dev_server_local")
    pane.call("pane.send_keys", keys=["ctrl+z"])
    watcher.kinds(pane)
    pane.run("bg")
    watcher.kinds(pane, "dev_server_local")


def test_twins_and_workers_are_one_chip_and_links_outrank_notes(herdr, daemon, home):
    pane, watcher = herdr.open(home), daemon.watch(host=HOST)
    low, middle, high = sorted(free_port() for _ in range(3))
    commands = [
        server_command("127.0.0.1", low, "--fork"),
        server_command("::1", low),
        server_command("127.0.0.1", middle),
        server_command("0.0.0.0", high),
    ]
    pane.run(" & ".join(commands))
    eventually_sync(lambda: len(daemon.json("/ports", pane=pane.id)["ports"]) == 3)
    watcher.until(lambda: ports_in(watcher.rows.get(pane.id, [])) == [high, low])


def test_a_detached_server_stays_with_its_pane(herdr, daemon, home):
    pane, watcher = herdr.open(home), daemon.watch()
    port = free_port()
    pane.run(f"({server_command('127.0.0.1', port, '--fork', '--detach')} >/dev/null &)")
    watcher.kinds(pane, "dev_server_local")
    child = httpx.get(f"http://127.0.0.1:{port}", trust_env=False).json()["pid"]
    eventually_sync(
        lambda: [found["pid"] for found in daemon.json("/ports", pane=pane.id)["ports"]] == [child]
    )
    assert len(daemon.row(pane)) == 1
    psutil.Process(child).kill()
    watcher.kinds(pane)


BANNER = """\
import socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("ready", flush=True)
while True:
    connection = server.accept()[0]
    print("called", flush=True)
    connection.sendall(b"SSH-2.0-test\\r\\n")
"""


def test_another_protocol_is_asked_once_and_a_debugger_never(herdr, daemon, home):
    (home / "banner.py").write_text(BANNER)
    other, debugger, marker = herdr.open(home), herdr.open(home), herdr.open(home)
    watcher, port = daemon.watch(), free_port()
    other.run(f"{PYTHON} banner.py {free_port()}")
    debugger.run(f"{PYTHON} banner.py {port} --inspect={port}")
    eventually_sync(lambda: "called" in other.screen() and "ready" in debugger.screen())
    marker.serve()
    watcher.kinds(marker, "dev_server_local")
    for pane in (other, debugger):
        assert daemon.json("/ports", pane=pane.id)["ports"] == daemon.row(pane) == []
    assert (other.screen().count("called"), debugger.screen().count("called")) == (1, 0)


AGENT_WITH_SERVERS = """\
import socket, subprocess, sys
own = socket.create_server(("127.0.0.1", 0))
mcp = subprocess.Popen(sys.argv[1], shell=True, stdin=socket.socketpair()[0])
page = subprocess.Popen(sys.argv[2], shell=True, stdin=subprocess.DEVNULL)
while True:
    own.accept()[0].sendall(b"HTTP/1.1 200 OK\\r\\n\\r\\n")
"""


def test_an_agents_own_ports_and_its_mcp_servers_are_not_pages(herdr, daemon, home):
    (home / "bin/codex").write_text(f"#!{PYTHON}\n{AGENT_WITH_SERVERS}")
    (home / "bin/codex").chmod(0o755)
    pane, page = herdr.open(home), free_port()
    servers = (server_command("127.0.0.1", port) for port in (free_port(), page))
    pane.run(shlex.join(["codex", *servers]))
    eventually_sync(lambda: len(daemon.json("/ports", pane=pane.id)["ports"]) == 3)
    assert ports_in(daemon.row(pane)) == [page]


def test_a_strangers_listener_is_probed_only_by_an_unfiltered_request(herdr, daemon, home, tailnet):
    pane, watcher = herdr.open(home), daemon.watch()
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        stranger.setblocking(False)
        pane.serve()
        watcher.kinds(pane, "dev_server_local")
        daemon.json("/ports", pane=pane.id)
        with pytest.raises(BlockingIOError):
            stranger.accept()
        listed = daemon.json("/ports")["ports"]
        stranger.accept()[0].close()
    assert {port.get("pane") for port in listed} == {pane.id, None}  # None is crook's own.


def test_settings_hide_ports_and_turn_sources_off(herdr, start_daemon, repo):
    hidden, shown = free_port(), free_port()
    daemon = start_daemon(config=f'[chips]\ndisable = ["shell_idle"]\nhide_ports = [{hidden}]')
    pane = herdr.open(repo)
    pane.run(f"{server_command('127.0.0.1', hidden)} & {server_command('127.0.0.1', shown)} &")

    def is_listening():  # On a Mac, only root may list every process's sockets at once.
        servers = pane.shell().children()
        return hidden in {c.laddr.port for server in servers for c in server.net_connections()}

    eventually_sync(is_listening)
    listed = eventually_sync(lambda: daemon.json("/ports", pane=pane.id)["ports"])
    assert [found["port"] for found in listed] == [shown]
    assert ports_in(daemon.watch().kinds(pane, "dev_server_local")) == [shown]
    assert "turned off" in daemon.why_not(pane, "shell_idle")


SOCKET_SERVER = """\
import sys, websockets.sync.server
websockets.sync.server.serve(print, "127.0.0.1", int(sys.argv[1])).serve_forever()
"""


def test_a_page_comes_before_apis_and_a_server_of_sockets_has_no_chip(herdr, daemon, home):
    (home / "sockets.py").write_text(SOCKET_SERVER)
    pane, watcher = herdr.open(home), daemon.watch()
    sockets, first, second, page = sorted(free_port() for _ in range(4))
    pane.run(f"{sys.executable} sockets.py {sockets} &")
    eventually_sync(lambda: "WebSockets only" in daemon.why_not(pane, "dev_server_local"))
    options = {first: "--api", second: "--api", page: "--page"}
    pane.run(" & ".join(server_command("127.0.0.1", *server) for server in options.items()))
    watcher.until(lambda: ports_in(watcher.rows.get(pane.id, [])) == [page, first])
    assert len(daemon.json("/ports", pane=pane.id)["ports"]) == 4
    assert f":{sockets}" not in str(watcher.frames)
