"""Previews through the whole daemon, on an address that is not loopback."""

import json
import socket
import threading

import httpx
import psutil
import pytest
import trustme

from tests.support import needs
from tests.support.herdr import PYTHON, free_port, server_command
from tests.support.waiting import PATIENCE, eventually_sync


def link(watcher, pane):
    return watcher.chip(pane, "dev_server_local", action="open_url")["params"]["url"]


@pytest.mark.parametrize("bind", ["127.0.0.1", "::1", "127.0.0.7"])
def test_the_very_first_read_carries_a_link_that_works(herdr, daemon, tailnet, home, tab, bind):
    pane = herdr.open(home)
    port = pane.serve(bind)
    eventually_sync(lambda: daemon.json("/ports", pane=pane.id)["ports"])
    assert daemon.metric("relays") == 0

    (chip,) = daemon.row(pane, host=tailnet.NAME)
    assert (chip["label"], chip["params"]["port"]) == (f"Open :{port}", str(port))
    assert chip["detail"].endswith(" · serving")
    page = tab.get(chip["params"]["url"])
    assert (page.url.host, page.url.query) == (tailnet.NAME, b"")
    assert page.json()["headers"]["Host"] == f"localhost:{port}"
    assert "crook_preview" not in page.text
    assert tab.get(f"http://{tailnet.NAME}:{daemon.address[1]}/info").status_code == 401

    by_address = httpx.URL(daemon.row(pane)[0]["params"]["url"])
    assert (by_address.host, by_address.port) == (tailnet.ADDRESS, page.url.port)
    listening = psutil.Process(daemon.process.pid).net_connections()
    assert {c.laddr.ip for c in listening if c.status == "LISTEN"} == {tailnet.ADDRESS}
    unresolved = httpx.URL(daemon.row(pane, host="nowhere.invalid")[0]["params"]["url"])
    assert (unresolved.host, unresolved.port) == ("nowhere.invalid", page.url.port)


def test_a_tab_survives_its_servers_restart_and_never_reaches_another_owner(
    herdr, daemon, home, tab
):
    pane, other, watcher = herdr.open(home), herdr.open(home), daemon.watch()
    port = pane.serve()
    first = tab.get(url := link(watcher, pane))
    assert all("note" not in str(frame) or "open_url" in str(frame) for frame in watcher.frames)
    pane.interrupt()
    watcher.kinds(pane)
    quiet = tab.get(first.url)
    assert (quiet.status_code, f"Port {port} went quiet" in quiet.text) == (502, True)

    other.serve(port=port)
    assert httpx.URL(link(watcher, other)).port != first.url.port
    assert tab.get(first.url).status_code == 502
    other.interrupt()
    watcher.kinds(other)

    pane.serve("::1", port=port)
    assert link(watcher, pane) == url
    assert tab.get(first.url).json()["pid"] != first.json()["pid"]


@pytest.mark.parametrize("server", [("0.0.0.0", "--strict"), ("::", "--v6only")])
def test_a_wide_server_whose_direct_link_would_fail_is_relayed(
    herdr, daemon, tailnet, home, tab, server
):
    pane, watcher = herdr.open(home), daemon.watch(host=tailnet.NAME)
    pane.serve(*server)
    assert tab.get(link(watcher, pane)).status_code == 200
    for _ in range(3):
        daemon.row(pane, host=tailnet.NAME)
    assert pane.screen().count(f"GET {tailnet.NAME}") == 1


def test_a_server_that_refuses_only_its_hot_reload_is_relayed(herdr, daemon, home, tab):
    pane = herdr.open(home)
    pane.serve("0.0.0.0", "--next")
    assert tab.get(link(daemon.watch(), pane)).status_code == 200


def test_a_port_for_sockets_only_gets_no_chip(herdr, daemon, home):
    pane = herdr.open(home)
    pane.serve("0.0.0.0", "--sockets")
    eventually_sync(lambda: "WebSockets only" in (daemon.why_not(pane, "dev_server") or ""))
    assert daemon.row(pane) == []


def test_https_is_direct_only_with_a_good_certificate(herdr, start_daemon, tailnet, home, tab):
    authority, good, bad = trustme.CA(), herdr.open(home), herdr.open(home)
    authority.cert_pem.write_to_path(home / "ca")
    for pane, name in ((good, tailnet.NAME), (bad, "localhost")):
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(home / name)
        pane.serve("0.0.0.0", "--tls", str(home / name))
    daemon = start_daemon(addr=f"{tailnet.ADDRESS}:0", env={"SSL_CERT_FILE": str(home / "ca")})
    watcher = daemon.watch(host=tailnet.NAME)
    assert tab.get(link(watcher, bad)).status_code == 200
    eventually_sync(lambda: f"GET {tailnet.NAME}" in good.screen())
    assert watcher.kinds(good, "dev_server")[0]["params"]["url"].startswith("https://")


def test_with_a_certificate_no_link_is_plain_http(herdr, start_daemon, tailnet, home):
    trustme.CA().issue_cert(tailnet.NAME).private_key_and_cert_chain_pem.write_to_path(home / "pem")
    config = f'[tls]\ncert = "{home}/pem"\nkey = "{home}/pem"'
    daemon, pane = start_daemon(addr=f"{tailnet.ADDRESS}:0", config=config), herdr.open(home)
    pane.serve("0.0.0.0")
    (chip,) = eventually_sync(lambda: daemon.row(pane))
    assert chip["params"]["url"].startswith("https://")
    assert httpx.get(chip["params"]["url"], verify=False, trust_env=False).status_code == 302
    assert "url" not in daemon.json("/ports", pane=pane.id)["ports"][0]


SECURE_NGINX = """\
daemon off; master_process off; user root; pid nginx.pid; error_log stderr; events {{}}
http {{
    access_log off;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
    uwsgi_temp_path t; scgi_temp_path t;
    ssl_certificate pem; ssl_certificate_key pem;
    server {{ listen 127.0.0.1:{port} ssl; return 200 "hello"; }}
}}
"""


def test_nginx_is_found_to_speak_https_though_it_answers_in_plain(herdr, daemon, home, tab):
    trustme.CA().issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(home / "pem")
    (home / "nginx.conf").write_text(SECURE_NGINX.format(port=free_port()))
    pane = herdr.open(home)
    pane.run(f"{needs.program('nginx', '/usr/sbin/nginx')} -e stderr -p {home} -c nginx.conf")
    assert tab.get(link(daemon.watch(), pane)).text == "hello"


def test_any_server_is_relayed_on_request(herdr, daemon, home, tab):
    pane, watcher = herdr.open(home), daemon.watch()
    port = pane.serve("0.0.0.0")
    direct = watcher.kinds(pane, "dev_server")[0]["params"]["url"]
    assert tab.get(direct).status_code == 200
    url = daemon.post("/preview", pane=pane.id, port=str(port)).json()["url"]
    assert tab.get(url).json()["headers"]["Host"] == f"localhost:{port}"
    assert daemon.post("/preview", pane=pane.id, port=daemon.address[1]).status_code == 404
    assert daemon.post("/preview", pane=pane.id, port="x").status_code == 400
    assert daemon.post("/preview", pane=pane.id, port=port, host="203.0.113.9").status_code == 409


def test_a_setting_relays_always(herdr, start_daemon, tailnet, home, tab):
    daemon = start_daemon(config=f'public_url = "https://{tailnet.NAME}/"\n[relay]\nalways = true')
    pane = herdr.open(home)
    pane.serve("0.0.0.0")
    assert tab.get(link(daemon.watch(), pane)).url.host == tailnet.NAME


def test_a_server_with_its_own_certificate_is_found_and_relayed(herdr, daemon, home, tab):
    trustme.CA().issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(home / "pem")
    pane = herdr.open(home)
    port = pane.serve("127.0.0.1", "--tls", str(home / "pem"))
    page = tab.get(link(daemon.watch(), pane))
    posted = tab.post(page.url, headers={"Origin": str(page.url).rstrip("/")})
    assert posted.json()["headers"]["Origin"] == f"https://localhost:{port}"


def test_in_the_home_a_page_reaches_the_servers_of_its_own_pane_alone(herdr, daemon, home, tab):
    pane, other = herdr.open(home), herdr.open(home)
    ports = [free_port(), free_port(), other.serve()]
    pane.run(" & ".join(server_command("127.0.0.1", port) for port in ports[:2]))
    eventually_sync(lambda: len(daemon.json("/ports", pane=pane.id)["ports"]) == 2)
    link(watcher := daemon.watch(), other)
    page = tab.get(link(watcher, pane))
    found = [tab.get(page.url.join(f"/__crook/preview/lookup/{port}")).json() for port in ports]
    assert [one and one["server"] for one in found] == [*ports[:2], None]


def test_revoking_a_device_ends_its_grants_and_nobody_elses(herdr, daemon, home, tab):
    pane, phone, tablet = herdr.open(home), daemon.pair(), daemon.pair()
    watchers = [daemon.watch(token=device["bearer"]) for device in (phone, tablet)]
    pane.serve()  # Now one change of the row is pushed to both.
    revoked, kept = (link(watcher, pane) for watcher in watchers)
    page = tab.get(revoked)
    daemon.post("/admin/devices/revoke", id=phone["id"])
    assert tab.get(page.url).status_code == tab.get(revoked).status_code == 401
    assert tab.get(kept).status_code == 200


def test_a_request_under_way_gets_no_grant_once_its_device_is_revoked(herdr, daemon, home):
    pane, phone = herdr.open(home), daemon.pair()
    port = pane.serve()
    link(daemon.watch(), pane)

    def last_seen():
        return daemon.json("/admin/devices")["devices"][0]["last_seen"]

    body = json.dumps({"pane": pane.id, "port": port}).encode()
    head = f"POST /preview?token={phone['bearer']} HTTP/1.1\r\nHost: {daemon.address[0]}\r\n"
    paired_at = last_seen()
    with socket.create_connection(daemon.address, PATIENCE) as request:
        request.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        eventually_sync(lambda: last_seen() != paired_at)  # It has been let in.
        daemon.post("/admin/devices/revoke", id=phone["id"])
        request.sendall(body)
        assert request.recv(100).startswith(b"HTTP/1.1 401")


BULK = """\
import socket, sys
server, block = socket.create_server(("127.0.0.1", int(sys.argv[1]))), bytes(1_000_000)
while True:
    with server.accept()[0] as connection, connection.makefile("rb") as reader:
        is_put = reader.readline().startswith(b"PUT")
        while reader.readline().strip():
            pass
        blocks = sum(len(reader.read(len(block))) for _ in range(500 * is_put)) // len(block)
        size = blocks * len(block)
        connection.sendall(b"HTTP/1.1 200 OK\\r\\nContent-Length: %d\\r\\n\\r\\n" % size)
        for _ in range(blocks):
            connection.sendall(block)
"""


def test_500_mb_each_way_takes_no_memory(herdr, daemon, home):
    (home / "bulk.py").write_text(BULK)
    pane = herdr.open(home)
    pane.run(f"{PYTHON} bulk.py {free_port()}")
    url = httpx.URL(link(daemon.watch(), pane))
    process, done = psutil.Process(daemon.process.pid), threading.Event()
    sizes = [process.memory_info().rss]

    def sample():
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    with (
        socket.create_connection((url.host, url.port), 60) as browser,
        browser.makefile("rb") as reader,
    ):
        browser.sendall(
            b"PUT %s HTTP/1.1\r\nHost: a\r\nContent-Length: 500000000\r\n\r\n" % url.raw_path
        )
        for _ in range(500):
            browser.sendall(bytes(1_000_000))
        while reader.readline().strip():
            pass
        received = sum(len(reader.read(1_000_000)) for _ in range(500))
    done.set()
    assert received == 500_000_000
    assert max(sizes) - sizes[0] < 10_000_000
