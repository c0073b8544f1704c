"""Stands in for `herdr terminal session observe|control`. Panes name it in HERDR_BIN_PATH.

It runs by its path, once for each open terminal, so it imports only the standard library.
"""

import argparse
import json
import os
import select
import socket
import sys


def main() -> None:
    """Ask the host for the pane's stream, and copy it to stdout, and stdin to it."""
    parser = argparse.ArgumentParser(prog="crook's pane host")
    parser.add_argument("--session")
    parser.add_argument("command", choices=["terminal"])
    parser.add_argument("subcommand", choices=["session"])
    parser.add_argument("mode", choices=["observe", "control"])
    parser.add_argument("pane")
    parser.add_argument("--takeover", action="store_true")
    parser.add_argument("--cols", type=int, default=120)
    parser.add_argument("--rows", type=int, default=40)
    given = parser.parse_args()
    params = {"pane_id": given.pane, "cols": given.cols, "rows": given.rows}
    params["control"] = given.mode == "control"
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(os.environ["HERDR_SOCKET_PATH"])
        host.sendall(
            json.dumps({"id": "", "method": "crook.terminal", "params": params}).encode() + b"\n"
        )
        sources = [host.fileno(), sys.stdin.fileno()]
        while True:
            for source in select.select(sources, [], [])[0]:
                data = os.read(source, 65536)
                if source == host.fileno():
                    if not data:
                        return
                    sys.stdout.buffer.write(data)
                    sys.stdout.buffer.flush()
                elif data:
                    host.sendall(data)
                else:
                    sources.remove(source)
                    host.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main()
