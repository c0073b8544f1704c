"""The hook that `crook integrate` gives Claude Code: `hook.py SOCKET ask|tell`.

It is copied into the plugin and run for many tool calls, so it imports next to nothing. Whatever
state crook is in, it prints nothing but a decision, and never holds the agent up.
"""

import _socket
import os
import sys

SEND_WAIT = 0.25
# crook sends blank lines while it holds a question. The dialog of a subagent in the background is
# not shown until this returns, so there a silent crook gets little time.
SILENCE, SILENCE_FOR_SUBAGENT = 60.0, 2.0


def main(path: str, mode: str) -> None:
    """Send the event to crook. To `ask` is also to wait for a decision, and print it."""
    event = sys.stdin.buffer.read().replace(b"\n", b" ")
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    connection.settimeout(SEND_WAIT if mode == "tell" else SILENCE_FOR_SUBAGENT)
    connection.connect(path)
    connection.sendall(b"%s\n%s\n" % (os.environb.get(b"CLAUDE_PID", b""), event))
    if mode == "ask":
        connection.settimeout(SILENCE_FOR_SUBAGENT if b'"agent_id":' in event else SILENCE)
        reply = b""
        while chunk := connection.recv(65536):
            reply = (reply + chunk).lstrip()
        if reply.endswith(b"\n"):
            sys.stdout.buffer.write(reply)


if __name__ == "__main__":
    main(*sys.argv[1:])
