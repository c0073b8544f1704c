"""A stand-in for the `tailscale` command: tailscale_program.py FOLDER ARGUMENTS.

Its output follows the source of Tailscale 1.103, in cmd/tailscale/cli, ipn/ipnstate, ipn/localapi
and feature/acme. It knows only the commands that change nothing, and fails on any other.
"""

import json
import os
import sys
from pathlib import Path

NOT_RUNNING = (
    "failed to connect to local tailscaled; it doesn't appear to be running "
    "(sudo systemctl start tailscaled ?)"
)
SANDBOX = "Warning: the macOS CLI runs in a sandbox; this binary's filesystem writes go elsewhere"


def status(state, *, with_peers):
    name, is_up = state["name"], state["backend"] != "NeedsLogin"
    suffix = name.partition(".")[2]
    addresses = [state["address"], "fd7a:115c:a1e0::7"] if is_up else None
    peers = {f"nodekey:{os}": {"DNSName": f"{os}.{suffix}.", "OS": os} for os in state["peers"]}
    tailnet = {"Name": "test", "MagicDNSSuffix": suffix, "MagicDNSEnabled": state["magic_dns"]}
    return {
        "Version": "1.103.0",
        "TUN": state["tun"],
        "BackendState": state["backend"],
        "AuthURL": "",
        "TailscaleIPs": addresses,
        "Self": {"DNSName": f"{name}." if is_up else "", "OS": "linux", "TailscaleIPs": addresses},
        "Health": [],
        "CurrentTailnet": tailnet if is_up else None,
        "CertDomains": [name] if is_up and state["https"] else None,
        "Peer": peers if with_peers and peers else None,
    }


def certificate(folder, state, arguments):
    name = arguments[-1]
    if not state["operator"]:
        sys.exit(
            f"Access denied: cert access denied\n\nUse 'sudo tailscale {' '.join(arguments)}'.\n"
            "To not require root, use 'sudo tailscale set --operator=$USER' once."
        )
    if "." not in name:
        sys.exit("500 Internal Server Error: invalid domain")
    if not state["https"]:
        sys.exit(
            "500 Internal Server Error: your Tailscale account does not support getting TLS certs"
        )
    if state["refusal"]:
        sys.exit(f"500 Internal Server Error: {state['refusal']}")
    if arguments[1:-1] != ["--cert-file", "-", "--key-file", "-"]:
        sys.exit(SANDBOX)
    print((folder / f"{name}.pem").read_text(), end="")


def main(folder, arguments):
    with (folder / "calls").open("a") as calls:
        print(*arguments, file=calls)
    state = json.loads((folder / "state.json").read_text())
    if not os.environ.get("TAILSCALE_BE_CLI"):  # As the Mac app does without a terminal.
        return print("The Tailscale GUI failed to start: (Tailscale.CLIError error 3.)")
    if not state["running"]:
        sys.exit(NOT_RUNNING)
    match arguments:
        case ["status", "--json", *flags]:
            print(json.dumps(status(state, with_peers="--peers=false" not in flags), indent=2))
        case ["serve", "status", "--json"]:
            print(json.dumps(state["serve"], indent=2))
        case ["debug", "prefs"]:
            print(json.dumps({"WantRunning": True, "ShieldsUp": state["shields"]}, indent="\t"))
        case ["cert", *_]:
            certificate(folder, state, arguments)
        case _:
            sys.exit(f"the stand-in changes nothing: {arguments}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
