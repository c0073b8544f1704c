"""The real agents' MCP servers get no chip, and the servers that they are told to run do."""

import json

import pytest

from tests.support.herdr import PYTHON, free_port, server_command
from tests.support.real_agents import reaches, runs
from tests.support.waiting import eventually_sync

MCP_SERVER = """\
import http.server, json, sys, threading
dashboard = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=dashboard.serve_forever, daemon=True).start()
with open(sys.argv[1], "a") as file:
    print(dashboard.server_port, file=file)
hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
hello["serverInfo"] = {"name": "dashboard", "version": "1"}
results = {"initialize": hello, "tools/list": {"tools": []}}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        reply = {"error": {"code": -32601, "message": "No such method"}}
        if request["method"] in results:
            reply = {"result": results[request["method"]]}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


# An override makes Codex run its commands itself, with no shared server.
@pytest.mark.parametrize(
    "agent", [("claude",), ("codex",), ("codex", "-c", "model_verbosity=low")], ids=" ".join
)
def test_an_mcp_server_has_no_chip_and_a_piped_dev_server_has(
    agents, herdr, daemon, repo, home, model, agent
):
    (home / "mcp.py").write_text(MCP_SERVER)
    arguments = [str(home / "mcp.py"), str(noted := home / "mcp-port")]
    state = json.loads((home / ".claude.json").read_text())
    state["mcpServers"] = {"dashboard": {"command": PYTHON, "args": arguments}}
    (home / ".claude.json").write_text(json.dumps(state))
    with (home / ".codex/config.toml").open("a") as config:
        config.write(f'[mcp_servers.dashboard]\ncommand = "{PYTHON}"\nargs = {arguments}\n')

    watcher, port = daemon.watch(), free_port()
    pane = agents.start(agents.open(herdr, repo), *agent)
    model.on("serve", runs(agent[0], f"sleep 600 | {server_command('127.0.0.1', port)}"))
    agents.prompt_at_desk(pane, "serve")
    reaches(daemon, pane, "blocked")
    pane.press_until("enter", lambda: f":{port}" in str(daemon.row(pane)))

    def dashboards():  # Codex starts one for each thread, and that for the title soon ends.
        started = noted.read_text().split() if noted.exists() else ()
        return [one for one in daemon.json("/ports")["ports"] if str(one["port"]) in started]

    eventually_sync(dashboards)
    watcher.chip(pane, "dev_server_local")
    assert [chip["params"]["port"] for chip in daemon.row(pane)] == [str(port)]
    assert not any(f":{one}" in str(watcher.frames) for one in noted.read_text().split())
