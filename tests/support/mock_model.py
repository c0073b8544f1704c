"""A model that follows a script, behind Anthropic's and OpenAI's streaming APIs."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HOLD_LIMIT = 100
# Herdr samples the screen, so it misses a turn that is far quicker than a real model's.
SEEN_BY_HERDR = 1.0
# Codex's request for a title quotes the prompt and offers tools, as a turn's does.
TITLE_REQUEST = "Generate a concise, single-line task title"


class Call(NamedTuple):
    """A use of a tool. For Codex, a string is a free-form input, and a dot ends a namespace."""

    name: str
    input: dict | str


class MockModel:
    """`model.on("word", step, …)` scripts the turn of any prompt that holds the word.

    A step is one reply: a text, a Call, or a list of them. An Event among the steps holds the next
    reply back until it is set. When the steps run out, the model says "Done."
    """

    def __init__(self):
        self._scripts = {}
        self._closing = threading.Event()
        self.latency = 0
        self.requests = []  # Their bodies, except of those that ask for a title.
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def on(self, word, *steps):
        self._scripts[word] = steps

    def prompts(self, word=""):
        """The user's texts in the latest request that hold the word."""
        return [text for kind, text in self._latest() if kind == "user" and word in text]

    def results(self):
        """What the tools returned, as the latest request tells it."""
        return [text for kind, text in self._latest() if kind == "result"]

    def _latest(self):
        return list(_history(self.requests[-1])) if self.requests else []

    def reply_to(self, body):
        if not body.get("tools") or TITLE_REQUEST in str(body):
            return ["A title"]
        self.requests.append(body)
        self._closing.wait(self.latency)
        steps, replies = (), 0
        for kind, text in _history(body):
            if kind == "user" and (word := next((w for w in self._scripts if w in text), None)):
                steps, replies = self._scripts[word], 0
            replies += kind == "reply"
        for step in steps:
            if isinstance(step, threading.Event):
                self._hold(step if replies == 0 else None)
            elif (replies := replies - 1) < 0:
                return step if isinstance(step, list) else [step]
        return ["Done."]

    def _hold(self, gate):
        for _ in range(HOLD_LIMIT * 20 if gate else 0):
            if gate.wait(0.05) or self._closing.is_set():
                return


def _text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in content or ())


def _history(body):
    """Each of "user", "result" and "reply" in a request of either API, with its text."""
    was_reply = False
    for item in body.get("messages") or body.get("input") or ():
        is_reply = item.get("role") == "assistant" or item.get("type", "").endswith("_call")
        if is_reply and not was_reply:
            yield "reply", ""
        was_reply = is_reply
        if item.get("type", "").endswith("_output"):
            yield "result", _text_of(item["output"])
        elif item.get("role") == "user":
            content = item["content"]
            for block in [{"text": content}] if isinstance(content, str) else content:
                if block.get("type") == "tool_result":
                    yield "result", _text_of(block.get("content"))
                elif not block.get("text", "").startswith("<system-reminder>"):
                    yield "user", block.get("text", "")


def _anthropic_events(body, reply):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": body.get("model"), "content": [], "usage": usage}
    yield "message_start", {"message": message}
    for index, part in enumerate(reply):
        if isinstance(part, Call):
            block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": part.name}
            block["input"] = {}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.input)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        yield "content_block_start", {"index": index, "content_block": block}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    reason = "tool_use" if any(isinstance(part, Call) for part in reply) else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


def _openai_events(body, reply):
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield "response.created", {"response": response}
    for part in reply:
        if isinstance(part, Call):
            item = {"call_id": f"call_{uuid.uuid4().hex}", "name": part.name}
            if "." in part.name:
                item["namespace"], _, item["name"] = part.name.partition(".")
            if isinstance(part.input, str):
                item |= {"type": "custom_tool_call", "input": part.input}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(part.input)}
        else:
            item = {"type": "message", "role": "assistant", "id": f"msg_{uuid.uuid4().hex}"}
            item["content"] = [{"type": "output_text", "text": part}]
        yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": response}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        apis = {"/v1/messages": _anthropic_events, "/v1/responses": _openai_events}
        if (events := apis.get(self.path.partition("?")[0])) is None:
            return self.send_error(404)
        reply = self.server.model.reply_to(body)
        try:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for name, data in events(body, reply):
                payload = json.dumps({"type": name, **data})
                self.wfile.write(f"event: {name}\ndata: {payload}\n\n".encode())
        except ConnectionError:  # The turn was interrupted.
            pass

    def log_message(self, *arguments):
        pass
