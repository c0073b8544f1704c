"""The API as an OpenAPI document. The tests check every reply that they get against it."""

import re
from typing import Any

from crook import __version__
from crook.actors.support.json_objects import Json

# A shape is written "name:type", with "?" after the name if it may be left out. A type is one of
# these, or a shape's name, with [] after it for a list, {} for a map, or ~ if it may be null.
TYPES: dict[str, Json] = {
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "num": {"type": "number"},
    "bool": {"type": "boolean"},
    "obj": {"type": "object"},
    "any": {},
}
SHAPES = {
    "Chip": "kind performer label detail? action params:str{} rank:int",
    "Source": "kind fired:bool shown:bool reason? suggestions?:Chip[]",
    "Port": "port:int bind pid:int proc loopback:bool pane? agent? url?",
    "Device": "id name fcm_token paired_at last_seen reviews_only:bool",
    "Machine": "name url",
    "Git": "repo:bool root branch default_branch default_ref remote upstream ahead:int behind:int"
    " dirty:bool changed:int operation?",
    "File": "path status additions:int deletions:int diff old_path? conflict?:bool truncated?:bool",
    "Kind": "kind path state_reporting:bool",
    "Option": "index:int label selected:bool key?",
    "Question": "question options:Option[] fingerprint category?",
    "Change": "ts:int pane to from? prev_ms?:int agent? session? workspace? title?",
    "Command": "name source description? argument_hint? scope?",
    "Target": "paneId workspaceId label agent status cwd focused:bool lastActiveSeq:int",
    "Pick": "pickId paneId status seq:int followUps:int notePath url held:bool followUp?:int",
}
OK, HELD, WHERE = "ok:bool", "wait?:num", "pane_id tab_id workspace_id"
NEW_PANE = "split_from? direction? workspace_id? label? cwd?"
STARTED = "kind name prompt_sent:bool prompt_error?"
BYTES = "bytes"
# Each route: what it is for, what it takes (a GET in its query, a POST in its body), what it gives.
ROUTES = {
    "GET /health": ("Whether the daemon is up", "", OK),
    "GET /info": (
        "Who this is",
        "",
        "server_id server_name version:int public_url? machines?:Machine[]",
    ),
    "GET /suggestions": ("One pane's row", f"pane {HELD}", "pane suggestions:Chip[]"),
    "GET /suggestions/all": ("Every row", HELD, "panes:Chip[]{} sessions:str{}"),
    "GET /suggestions/explain": (
        "Why each source did or did not fire",
        "pane",
        "pane sources:Source[]",
    ),
    "WS /suggestions/stream": ("Rows as they change", "pane?", ""),
    "GET /ports": ("The web servers of a pane, or of the machine", "pane?", "ports:Port[]"),
    "POST /preview": ("A relayed link to a pane's server", "pane port:any page_url?", "url"),
    "POST /pair": (
        "Trade a code for a bearer",
        "code device_name? fcm_token?",
        "id bearer name server_id server_name",
    ),
    "POST /admin/pairing": ("A new pairing code", "", "code url"),
    "GET /admin/devices": ("The paired devices", "", "devices:Device[]"),
    "POST /admin/devices/revoke": ("Lock a device out", "id", "revoked:bool name"),
    "POST /admin/review-token": ("A bearer that is good for reviews only", "", "id bearer"),
    "GET /admin/status": (
        "Actors and sessions",
        "",
        "version address actors:obj sessions:obj relays:int counts:int{}",
    ),
    "GET /admin/facts": ("The bus", "", "facts:obj[]"),
    "WS /admin/facts/stream": ("The bus as it changes", "", ""),
    "GET /metrics": ("Prometheus metrics, as text", "", ""),
    "GET /snapshot": ("Every session's layout", HELD, "id result:obj"),
    "WS /events": ("Changes to the layout", "", ""),
    "GET /diff": (
        "A pane's changes",
        f"pane context?:int base?:int {HELD}",
        "branch git:Git files:File[] omitted?:int",
    ),
    "GET /diff/expand": (
        "Lines of a file in the work tree",
        "pane path start?:int count?:int",
        "path start:int lines:str[] eof:bool total:int",
    ),
    "WS /diff/stream": ("A signal whenever a pane's diff may have changed", "pane", ""),
    "POST /send": ("Type text, or press a key", "pane text? key?", OK),
    "POST /prompt": ("Prompt an agent that is not blocked", "pane text", OK),
    "GET /agents/available": (
        "The agents that are installed",
        "",
        "agents:Kind[] known_kinds:str[] discovery",
    ),
    "POST /agent/start": (
        "Start an agent",
        f"kind pane_id? {NEW_PANE} prompt? name? timeout_ms?:int",
        f"{WHERE} {STARTED} created_pane:bool",
    ),
    "POST /agent/stop": ("Stop an agent", "pane_id", "stopped:bool pane_id kind"),
    "POST /agent/restart": (
        "Stop an agent and start it afresh",
        "pane_id prompt? timeout_ms?:int",
        f"restarted:bool pane_id {STARTED} cwd history_kept:bool",
    ),
    "GET /agent-state": (
        "What an agent is saying or asking",
        "pane",
        "pane_id agent_kind agent_status state_change_seq:int headline detail transcript:str[]"
        " parsed:bool permission_mode? blocked?:Question",
    ),
    "POST /approve": (
        "Answer a question, once",
        "agent seq:int fingerprint? option?",
        f"{OK} applied:bool reason?",
    ),
    "POST /agent-mode/cycle": (
        "Claude Code's next mode",
        "pane",
        f"{OK} cycled:bool permission_mode?",
    ),
    "GET /timeline": ("Changes of status", "pane? limit?:int", "limit:int entries:Change[]"),
    "WS /attach": ("A pane's terminal", "pane mirror?:int", ""),
    "POST /pane/new": ("Open a pane", f"{NEW_PANE} command?", WHERE),
    "POST /pane/close": ("Close a pane", "pane_id", "closed:bool pane_id"),
    "POST /herdr": ("Call a listed method of Herdr's", "method params?:obj session?", "result:obj"),
    "POST /image": (
        "Save an image in the directory of ?pane=",
        BYTES,
        "path relative_path content_type bytes:int",
    ),
    "GET /push/key": ("The VAPID public key", "", "key"),
    "POST /push/subscribe": ("Ask for Web Push alerts", "endpoint keys:str{}", OK),
    "POST /push/unsubscribe": ("Stop them", "endpoint", OK),
    "POST /register-token": ("Ask for FCM alerts", "token", OK),
    "POST /testpush": ("Send a test alert", "", f"{OK} sent:bool delivered:int"),
    "WS /agent-transcript": ("An agent's conversation", "pane subagent?", ""),
    "GET /commands": ("An agent's slash commands", "pane", "pane agent_kind commands:Command[]"),
    "GET /review/targets": (
        "The agents that work on a page",
        "url",
        "projectDir:str~ scope:str~ resolved:Target~ candidates:Target[] source message?",
    ),
    "POST /review/blob": ("Upload a screenshot", BYTES, "blobId"),
    "POST /review/send": (
        "Send a review",
        "url paneId selections:obj[] pageNotes?:obj[] consoleErrors?:obj[] confirm?:bool draftId?",
        "=Pick",
    ),
    "GET /review/pick": (
        "A review's status, once its seq is not `since`",
        "id since?:int",
        "=Pick",
    ),
    "POST /review/pick/follow-up": ("Add to a review", "pickId comment confirm?:bool", "=Pick"),
    "GET /review/list": ("Drafts and sent reviews", "", "drafts:obj[] sent:Pick[]"),
    "POST /review/discard": ("Delete a draft", "draftId", OK),
    "GET /openapi.json": (
        "This document",
        "",
        "openapi info:obj security:obj[] paths:obj components:obj",
    ),
}
OPEN = ("/health", "/pair")
FAILURE = "One sentence: as text, or under `error` in JSON for /herdr and /review."


def _type(written: str) -> Json:
    if written.endswith("[]"):
        return {"type": "array", "items": _type(written[:-2])}
    if written.endswith("{}"):
        return {"type": "object", "additionalProperties": _type(written[:-2])}
    if written.endswith("~"):
        return {"oneOf": [_type(written[:-1]), {"type": "null"}]}
    return TYPES.get(written, {"$ref": f"#/components/schemas/{written}"})


def _shape(written: str) -> Json:
    if written.startswith("="):
        return _type(written[1:])
    fields = re.findall(r"(\w+)(\??)(?::(\S+))?", written)
    return {
        "type": "object",
        "properties": {name: _type(kind or "str") for name, _, kind in fields},
        "required": [name for name, optional, _ in fields if not optional],
    }


def _operation(method: str, path: str, summary: str, takes: str, gives: str) -> Json:
    success: Json = {"description": "A WebSocket: see docs/api.md." if method == "WS" else "Done."}
    if gives:
        success["content"] = {"application/json": {"schema": _shape(gives)}}
    responses = {"101" if method == "WS" else "200": success, "default": {"description": FAILURE}}
    if HELD in takes:
        responses["304"] = {"description": "Still as If-None-Match says, after `wait` seconds."}
    operation: dict[str, Any] = {"summary": summary, "responses": responses}
    query = _shape("pane" if path == "/image" else "" if method == "POST" else takes)
    operation["parameters"] = [
        {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
        for name, schema in query["properties"].items()
    ]
    if method == "POST" and takes:
        as_json = {"application/json": {"schema": _shape(takes)}}
        operation["requestBody"] = {"content": {"image/*": {}} if takes == BYTES else as_json}
    return operation | ({"security": []} if path in OPEN else {})


def document() -> Json:
    paths = {}
    for route, description in ROUTES.items():
        method, path = route.split()
        paths[path] = {
            "post" if method == "POST" else "get": _operation(method, path, *description)
        }
    schemes = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "query": {"type": "apiKey", "in": "query", "name": "token"},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "crook", "version": __version__},
        "security": [{name: []} for name in schemes],
        "paths": paths,
        "components": {
            "securitySchemes": schemes,
            "schemas": {name: _shape(shape) for name, shape in SHAPES.items()},
        },
    }
