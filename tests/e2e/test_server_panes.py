"""Servers that a daemon runs, or that have detached, find their own panes."""

import contextlib
import json
import os
import subprocess
import sys

import psutil
import pytest

from tests.support import needs
from tests.support.herdr import PYTHON, Pane, free_port, server_command
from tests.support.repos import make_repo
from tests.support.waiting import eventually_sync

DETACHED = f"{PYTHON} -IS -c 'import subprocess, sys; subprocess.Popen(sys.argv[1:], start_new_session=True)'"  # noqa: E501

# pm2's cluster mode: the daemon holds the sockets, and a worker's own variables are in one of its.
PM2 = """\
const cluster = require("cluster"), fs = require("fs");
if (cluster.isWorker) {
  const { PORT } = JSON.parse(process.env.pm2_env);
  require("http").createServer((_, reply) => reply.end()).listen(+PORT, "127.0.0.1");
} else {
  process.title = "PM2 v6.0.5: God Daemon";
  for (const app of JSON.parse(fs.readFileSync("apps.json"))) {
    cluster.setupPrimary({ cwd: app.PWD });
    cluster.fork({ pm2_env: JSON.stringify({ ...process.env, ...app }) });
  }
}
"""


@pytest.fixture(autouse=True)
def end_strays(home, cleanup):
    """Closing a pane ends nothing that has detached. Only this test's processes are in its home."""

    def end():
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if f"{process.cwd()}/".startswith(f"{home}/"):
                    process.kill()

    cleanup.callback(end)


def wait_for_ports(watcher, expected):
    def ports(pane):
        chips = watcher.rows.get(pane.id, ())
        return {int(chip["params"]["port"]) for chip in chips if "port" in chip["params"]}

    watcher.until(lambda: {pane: ports(pane) for pane in expected} == expected)


def test_servers_in_one_tmux_go_to_their_own_panes(herdr, daemon, repo, home, cleanup):
    tmux = f"{needs.program('tmux')} -S {home}/tmux"
    cleanup.callback(subprocess.run, [*tmux.split(), "kill-server"], capture_output=True)
    panes = [herdr.open(folder) for folder in (repo, make_repo(home / "blog"), repo)]
    watcher, expected = daemon.watch(), {pane: set() for pane in panes}
    for pane, detach in zip(panes, ("-d", "-d", ""), strict=True):
        expected[pane] = {port := free_port()}
        pane.run(f"{tmux} new {detach} {server_command('127.0.0.1', port)}")
        wait_for_ports(watcher, expected)


def test_the_apps_of_one_cluster_go_to_their_own_panes(herdr, daemon, repo, home):
    folders = repo, make_repo(home / "blog")
    ports = {herdr.open(folder): free_port() for folder in folders}
    apps = [
        {"PWD": str(folder), "PORT": str(port), "HERDR_PANE_ID": pane.local_id}
        for folder, (pane, port) in zip(folders, ports.items(), strict=True)
    ]
    (repo / "apps.json").write_text(json.dumps(apps))
    (repo / "pm2.cjs").write_text(PM2)
    next(iter(ports)).run(f"{DETACHED} {needs.program('node')} {repo}/pm2.cjs")
    wait_for_ports(daemon.watch(), {pane: {port} for pane, port in ports.items()})


def test_detached_servers_follow_their_pane_through_moves(herdr, start_daemon, repo, home):
    pane, bystander, daemon = herdr.open(home), herdr.open(repo), start_daemon()
    watcher, ports, bare = daemon.watch(), set(), free_port()
    pane.run(f"(cd shop; {DETACHED} env -i {server_command('127.0.0.1', bare)})")
    for _ in range(2):
        ports.add(port := free_port())
        pane.run(f"{DETACHED} {server_command('127.0.0.1', port)}")
        wait_for_ports(watcher, {pane: ports, bystander: {bare}})
        moved = pane.call("pane.move", destination={"type": "new_workspace"})
        pane = Pane(herdr, moved["move_result"]["pane"])
        wait_for_ports(watcher, {pane: ports, bystander: {bare}})
    daemon.stop()
    if sys.platform == "darwin" or os.environ.get("TEST_BACKEND") == "portable":
        # macOS hides the shell's variables, so only a job can tell the pane's first id.
        pane.run(f"{PYTHON} -ISc 'print(6 * 7, \"up\"); input()'")
        eventually_sync(lambda: "42 up" in pane.screen())
    wait_for_ports(start_daemon().watch(), {pane: ports, bystander: {bare}})
