"""The built-in host, noting crook's requests and its own answers for the check against schemas.

Run as `recording_host.py FILE ARGUMENT...`. Only the first message of each form is written.
"""

import json
import sys

from crook.ops.cli import main
from crook.ops.host import server

# The values of these are words of a schema's own. Of any other string, only the type matters.
WORDS = {"method", "type", "event", "source", "format", "direction", "agent_status", "state"}
recording, *arguments = sys.argv[1:]
answer, noted = server._answer, set()


def form_of(value, key=""):
    if isinstance(value, dict):
        return "{" + ",".join(f"{name}:{form_of(item, name)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(sorted({form_of(item) for item in value})) + "]"
    if type(value) is int:
        return f"int{value.bit_length() > 16}{value < 0}"
    return repr(value) if key in WORDS else type(value).__name__


def note(name, message):
    if (form := form_of(message)) not in noted:
        noted.add(form)
        with open(recording, "a") as file:
            file.write(json.dumps([name, form, message]) + "\n")


def schema_of(message):
    if "event" in message:
        return "subscription_event" if "." in message["event"] else "event"
    return "error_response" if "error" in message else "success_response"


async def answer_and_note(session, line, later_lines, send, watch_client):
    async def note_and_send(message):
        note(schema_of(message), message)
        await send(message)

    if is_crooks := line.startswith(b'{"id": "crook:'):
        note("request", json.loads(line))
    await answer(session, line, later_lines, note_and_send if is_crooks else send, watch_client)


server._answer = answer_and_note
main(["host", *arguments])
