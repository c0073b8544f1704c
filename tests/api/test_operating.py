"""Installing, reaching and looking inside the daemon."""

import json
import os
import plistlib
import re
import socket
import ssl
import subprocess
import tomllib
from pathlib import Path

import httpx
import pytest
import trustme
from prometheus_client.parser import text_string_to_metric_families

from crook.http.app import create_app, document
from crook.ops.daemon.binding import exposure_warning
from tests.support import needs
from tests.support.core import running_core
from tests.support.daemon import TOKEN, crook
from tests.support.herdr import free_port
from tests.support.repos import git
from tests.support.waiting import eventually_sync


async def test_the_openapi_document_names_every_route(home):
    async with running_core(home) as (services, _):
        rules = create_app(services).url_map.iter_rules()
    assert {r.rule for r in rules if not r.endpoint.startswith("page.")} == document()[
        "paths"
    ].keys()


def test_every_route_but_the_open_ones_needs_a_token(start_daemon):
    daemon = start_daemon()
    for path, operations in daemon.json("/openapi.json")["paths"].items():
        ((method, operation),) = operations.items()
        if "101" in operation["responses"]:
            with pytest.raises(Exception, match="401"):
                daemon.socket(path, token="wrong")
        elif operation.get("security") != []:
            assert daemon.request(method, path, token=None).status_code == 401, path


def test_metrics_status_and_facts(herdr, daemon, repo):
    pane, watcher = herdr.open(repo).start_agent(), daemon.watch()
    (repo / "new.txt").touch()
    watcher.kinds(pane, "git_dirty")
    names = {family.name for family in text_string_to_metric_families(daemon.get("/metrics").text)}
    assert names >= {f"crook_{n}" for n in ("git_reads", "actor_restarts", "audit_drift", "relays")}
    assert daemon.metric("subscribers") == 1
    assert daemon.metric("change_to_push_seconds_count") >= 1
    assert "GitObserver" in crook("status").stdout
    facts = map(json.loads, crook("facts").stdout.splitlines())
    assert [fact["value"]["changed"] for fact in facts if fact["table"] == "repos"] == [1]
    following = daemon.socket("/admin/facts/stream")
    pane.call("pane.close")
    following.until(lambda frame: "gone" in [fact["status"] for fact in frame["facts"]])
    assert daemon.get("/admin/facts", token=daemon.pair()["bearer"]).status_code == 401


def test_json_logs_hold_no_token_and_no_text(herdr, start_daemon, home):
    pane, daemon = herdr.open(home), start_daemon("--panes", "herdr", "--log-format", "json")
    body = {"pane": pane.id, "text": "private words"}
    assert daemon.http.post(f"/send?token={TOKEN}", json=body).is_success
    assert json.loads(next(n for n in daemon.log().splitlines() if n[0] == "{"))["level"] == "info"
    assert TOKEN not in daemon.log()
    assert "private" not in daemon.log()


def test_doctor_fails_only_when_something_is_broken(herdr, start_daemon, home):
    healthy = crook("doctor")
    assert (healthy.returncode, "crook is not running" in healthy.stdout) == (0, True)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        start_daemon(config=f'public_url = "http://127.0.0.1:{closed.getsockname()[1]}"')
        unreachable = crook("doctor")
    assert (unreachable.returncode, "does not lead to crook" in unreachable.stdout) == (1, True)
    (home / ".config/crook/config.toml").write_text("adr = 1")
    broken = crook("doctor", env=os.environ | {"PATH": ""}).stdout
    assert all(
        words in broken for words in ("did you mean 'addr'?", "Install git", "runs session default")
    )


def test_doctor_names_each_base_branch_and_set_up_that_has_no_effect(repo, home):
    (repo / "src").mkdir()
    git(repo, "worktree", "add", "--quiet", home / "linked")
    entries = {"shop": "origin/main", "linked": "mian", "shop/src": "main", "gone": "main"}
    entries |= {"shop-origin.git": "typo", "shop/.git": "main", "trees": "main"}
    git(home, "clone", "--quiet", "--bare", repo, "trees/.bare")
    git(repo, "config", "branch.linked.gh-merge-base", "main")
    lines = "".join(f'"~/{folder}" = "{branch}"\n' for folder, branch in entries.items())
    (home / ".config/crook").mkdir(parents=True, exist_ok=True)
    (home / ".config/crook/config.toml").write_text(f"[base_branches]\n{lines}[setup]\n{lines}")
    said = " ".join(crook("doctor").stdout.split())
    unused = re.findall(rf"\[setup] has a command for {home}/(\S+), which is ignored", said)
    assert unused == ["linked", "shop/src", "gone", "shop/.git"]
    assert f"linked, which is ignored. Give the repo's main folder, {repo}." in said
    assert said.count("[base_branches]") == 5
    assert f"{repo}/.git, which is ignored: that repo's top folder is {repo}." in said
    assert f"{home}/trees" not in said
    assert f"'mian' for {home}/linked, which is ignored: the repo has no such branch" in said
    assert f"that repo's top folder is {repo}." in said
    assert f"{home}/gone, which is ignored: that folder is not a git repo" in said


def test_the_systemd_unit_verifies_and_the_daemon_says_when_it_is_ready(
    start_daemon, home, monkeypatch
):
    analyze = needs.program("systemd-analyze")
    (home / "bin/systemctl").write_text(f'#!/bin/sh\necho "$*" >> {home}/systemctl.log\n')
    (home / "bin/systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", f'{os.environ["PATH"]}:/odd %h "$path')
    assert crook("service", "install", "--addr", "tailscale").returncode == 0
    unit = home / ".config/systemd/user/crook.service"
    verdict = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert (verdict.returncode, "crook.service" in verdict.stderr) == (0, False), verdict.stderr
    assert f"PATH={home}/bin:" in unit.read_text()
    assert "Installed at" in crook("service", "status").stdout
    crook("service", "uninstall")
    assert not unit.exists()
    assert {"--user enable crook", "--user disable --now crook"} <= {
        *(home / "systemctl.log").read_text().splitlines()
    }

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(home / "notify"))
        systemd.settimeout(10)
        start_daemon(env={"NOTIFY_SOCKET": str(home / "notify")})
        assert systemd.recv(100) == b"READY=1"


def test_the_other_service_files_and_the_plugin_parse():
    job = plistlib.loads(
        crook("service", "install", "--manager", "launchd", "--print").stdout.encode()
    )
    assert subprocess.run([*job["ProgramArguments"], "--help"], capture_output=True).returncode == 0
    assert "PATH" in job["EnvironmentVariables"]
    script = crook("service", "install", "--manager", "rc.d", "--print").stdout
    assert (
        subprocess.run(["sh", "-n"], input=script, text=True).returncode,
        "PROVIDE" in script,
    ) == (0, True)
    plugin = tomllib.loads((Path(__file__).parents[2] / "herdr-plugin.toml").read_text())
    assert plugin["version"] == crook("--version").stdout.strip()


def test_addr_tailscale_binds_the_tailnet_address(start_daemon, tailnet, cleanup):
    assert "no tailnet address" in crook("serve", "--addr", "tailscale").stderr
    for address in ("100.64.0.7/32", "fd7a:115c:a1e0::7/128"):
        subprocess.run([needs.program("ip"), "addr", "add", address, "dev", "lo"], check=True)
        cleanup.callback(subprocess.run, ["ip", "addr", "del", address, "dev", "lo"])
    assert start_daemon(addr="tailscale:0").address[0] == "100.64.0.7"
    warned = [bool(exposure_warning(a)) for a in ("0.0.0.0", "::", "8.8.8.8", "100.64.0.7", "::1")]
    assert warned == [True, True, True, False, False]


def test_https_covers_the_api_and_the_relays_and_is_renewed(herdr, start_daemon, tailnet, home):
    def issue():
        authority, context = trustme.CA(), ssl.create_default_context()
        authority.configure_trust(context)
        authority.issue_cert(tailnet.NAME).private_key_and_cert_chain_pem.write_to_path(
            home / "pem"
        )
        return httpx.Client(verify=context, trust_env=False, follow_redirects=True)

    browser, pane = issue(), herdr.open(home)
    daemon = start_daemon(
        addr=f"{tailnet.ADDRESS}:0", config='tls.cert = "~/pem"\ntls.key = "~/pem"'
    )
    pane.serve()
    url = eventually_sync(lambda: daemon.row(pane, host=tailnet.NAME))[0]["params"]["url"]
    assert (url[:6], browser.get(url).status_code) == ("https:", 200)
    assert "Open :" in crook("suggestions", pane.id).stdout
    renewed = issue()
    eventually_sync(lambda: "renewed certificate" in daemon.log())
    assert renewed.get(f"https://{tailnet.NAME}:{daemon.address[1]}/health").is_success
    assert renewed.get(url).is_success


NGINX = """
daemon off; master_process off; user root; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen {listen};
    location / {{
      proxy_pass {daemon};
      proxy_http_version 1.1;
      proxy_set_header Host $http_host;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection $http_connection;
    }}
  }}
}}
"""


def test_behind_nginx(herdr, daemon, tailnet, home, cleanup):
    front = tailnet.ADDRESS, free_port()
    (home / "nginx.conf").write_text(NGINX.format(listen="{}:{}".format(*front), daemon=daemon.url))
    command = [
        needs.program("nginx", "/usr/sbin/nginx"),
        "-e",
        "stderr",
        "-p",
        home,
        "-c",
        "nginx.conf",
    ]
    cleanup.callback(cleanup.enter_context(subprocess.Popen(command)).terminate)
    eventually_sync(lambda: socket.socket().connect_ex(front) == 0)
    daemon.address = front
    pane, watcher = herdr.open(home), daemon.watch(host=tailnet.NAME)
    pane.serve()
    url = watcher.chip(pane, "dev_server_local", action="open_url")["params"]["url"]
    assert httpx.get(url, follow_redirects=True, trust_env=False).url.host == tailnet.NAME
    assert "crook" in httpx.get(f"http://{tailnet.NAME}:{front[1]}/", trust_env=False).text


def test_phones_paired_with_gothalo_keep_working(start_daemon, home):
    (folder := home / ".gothalo").mkdir()
    transport = {
        "addr": "127.0.0.1:9001",
        "public_url": "https://box.ts.net:5338",
        "allowed_origins": None,
    }
    (folder / "config.json").write_text(json.dumps({"server_id": "00ff", "transport": transport}))
    device = {
        "id": "ab",
        "name": "Pixel",
        "bearer": "b" * 64,
        "paired_at": "2026-01-02T03:04:05.123456789+05:45",
    }
    (folder / "devices.json").write_text(json.dumps([device]))
    (config := home / ".config/crook/config.toml").parent.mkdir()
    config.write_text("# mine\n[relay]\nalways = true\n")
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}

    assert "Imported 1 of 1" in crook("import-gothalo").stdout
    assert "Imported 0 of 1" in crook("import-gothalo").stdout
    del transport["allowed_origins"]
    assert tomllib.loads(config.read_text()) == transport | {"relay": {"always": True}}
    assert {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()
    } == before
    daemon = start_daemon()
    assert daemon.json("/info", token=device["bearer"])["server_id"] == "00ff"
    assert daemon.json("/admin/devices")["devices"][0]["paired_at"].startswith(
        "2026-01-01T21:19:05"
    )
    assert "already running" in crook("import-gothalo").stderr
