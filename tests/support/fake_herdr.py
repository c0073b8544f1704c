"""A Herdr inside the test's own trio run, on a real Unix socket, that the test scripts."""

import contextlib
import json
import os

import trio

# As Herdr 0.9 words them. It documents no code for the second, so that is made up.
EVENTS_LOST = {"error": {"code": "events_lost", "message": "event subscription fell behind"}}
LINE_TOO_LONG = {
    "error": {
        "code": "unknown",
        "message": "pane's foreground program is reading in canonical mode, which truncates input",
    }
}


class FakeHerdr:
    """Changing `panes` sends no event: the test says when, with `announce`."""

    def __init__(self, path, nursery):
        self.path, self._nursery = str(path), nursery
        self.panes = {}  # Records, by id.
        self.shell_pids = {}  # By pane. Herdr says null for any other.
        self.groups = {}
        self.screens = {}
        self.closed = set()  # Panes that it says are not found.
        self.missing = set()  # Methods and event types that it has never heard of.
        self.scripted = {}  # By method: the replies that its next calls get, in turn.
        self.garbage = None  # Sent in place of every reply.
        self.delay = 0  # Between making a reply and sending it.
        self.requests, self._streams = [], {}
        self._scope = trio.CancelScope()

    async def start(self):
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.path)
        listener = trio.socket.socket(trio.socket.AF_UNIX)
        await listener.bind(self.path)
        listener.listen(128)
        self._scope = trio.CancelScope()
        self._nursery.start_soon(self._serve, trio.SocketListener(listener), self._scope)
        return self

    def stop(self):
        """Close every connection. The socket's file stays, as after a crash."""
        self._scope.cancel()

    def open(self, pane_id, status=None, *, terminal_id="t", seq=1):
        """Add or replace a pane. With a status, it has an agent."""
        self.panes[pane_id] = {"pane_id": pane_id, "terminal_id": terminal_id, "cwd": "/shop"}
        if status:
            agent = {"agent": "claude", "agent_status": status, "state_change_seq": seq}
            self.panes[pane_id].update(agent)

    async def announce(self, line=b'{"event":"pane_updated","data":{}}\n', *, to="pane.created"):
        """Send a line to those who subscribed to a type of event."""
        for stream, entries in list(self._streams.items()):
            if any(entry["type"] == to for entry in entries):
                await stream.send_all(line)

    async def end_streams(self):
        for stream in list(self._streams):
            await stream.aclose()

    def calls(self, method):
        return [request["params"] for request in self.requests if request["method"] == method]

    def subscriptions(self):
        """The entries of each subscription that is open."""
        return list(self._streams.values())

    async def _serve(self, listener, scope):
        with scope:
            await trio.serve_listeners(self._converse, [listener])

    async def _converse(self, stream):
        with contextlib.suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            self.requests.append(request := json.loads(await stream.receive_some()))
            reply = self._reply(request["method"], request["params"])
            await trio.sleep(self.delay)
            if self.garbage is not None:
                return await stream.send_all(self.garbage)
            await stream.send_all(json.dumps(reply).encode() + b"\n")
            if request["method"] == "events.subscribe" and "result" in reply:
                self._streams[stream] = request["params"]["subscriptions"]
                try:
                    await stream.receive_some()
                finally:
                    del self._streams[stream]

    def _reply(self, method, params):
        types = (entry["type"] for entry in params.get("subscriptions", ()))
        if unknown := self.missing & {method, *types}:
            message = f"invalid request: unknown variant `{min(unknown)}`, expected one of `ping`"
            return {"error": {"code": "invalid_request", "message": message}}
        if self.scripted.get(method):
            return self.scripted[method].pop(0)
        if params.get("pane_id") in self.closed:
            return {"error": {"code": "pane_not_found", "message": "pane not found"}}
        if method == "session.snapshot":
            panes = [dict(pane) for pane in self.panes.values()]
            agents = [pane for pane in panes if "agent" in pane]
            snapshot = {"version": "0.8.2", "protocol": 20, "panes": panes, "agents": agents}
            return {"result": {"snapshot": snapshot}}
        if method == "pane.process_info":
            pid = self.shell_pids.get(params["pane_id"])
            group = self.groups.get(params["pane_id"], pid)
            info = {"shell_pid": pid, "foreground_process_group_id": group}
            return {"result": {"process_info": info}}
        if method == "pane.read":
            return {"result": {"read": {"text": self.screens.get(params["pane_id"], "")}}}
        return {"result": {}}
