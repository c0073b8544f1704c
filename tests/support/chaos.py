"""Stands between crook and a pane server, and behaves as badly as Herdr is known to, or worse."""

import contextlib
import json
import os
import queue
import random
import socket
import socketserver
import threading
import time


class ChaosProxy(socketserver.ThreadingUnixStreamServer):
    """Listens at `path` and forwards to `upstream`. Its attributes turn each fault on."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, path, upstream, seed=0):
        self.upstream, self.random = upstream, random.Random(seed)
        self.replay = False  # A new subscription first gets every old event again.
        self.reorder = False
        self.loss = 0.0  # Of a burst's events. The last always arrives, as from Herdr's ring.
        self.stalls = 0.0  # The share of requests that wait 100 ms.
        self.garbage = None  # Sent in place of every reply.
        self.rewrite = lambda reply: reply
        self.missing = set()  # Methods and event types that this server has never heard of.
        self.intercept = lambda request: None  # Any reply that it gives is sent, unforwarded.
        self.requests, self.history, self.streams = [], [], set()
        os.makedirs(os.path.dirname(path), exist_ok=True)
        super().__init__(str(path), Handler)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def inject(self, line):
        """Send a line down every subscription, and end them."""
        for stream in list(self.streams):
            stream.put(line)
            stream.put(None)

    def calls(self, method):
        return [request for request in self.requests if request["method"] == method]

    def close(self):
        self.shutdown()
        self.server_close()
        self.inject(b"")

    def handle_error(self, request, address):
        pass  # Either side may hang up at any moment.


class Handler(socketserver.StreamRequestHandler):
    """Forwards one request, and then its events if it is a subscription."""

    def handle(self):
        proxy, line = self.server, self.rfile.readline()
        request = json.loads(line)
        proxy.requests.append(request)
        entries = request["params"].get("subscriptions", ())
        if unknown := proxy.missing & {request["method"], *(entry["type"] for entry in entries)}:
            message = f"invalid request: unknown variant `{min(unknown)}`, expected one of `ping`"
            error = {"id": "", "error": {"code": "invalid_request", "message": message}}
            return self.wfile.write(json.dumps(error).encode() + b"\n")
        if reply := proxy.intercept(request):
            return self.wfile.write(json.dumps(reply).encode() + b"\n")
        if proxy.garbage is not None:
            return self.wfile.write(proxy.garbage)
        if proxy.random.random() < proxy.stalls:
            time.sleep(0.1)
        with socket.socket(socket.AF_UNIX) as upstream, upstream.makefile("rb") as lines:
            upstream.connect(proxy.upstream)
            upstream.sendall(line)
            self.wfile.write(reply := proxy.rewrite(lines.readline()))
            if b"subscription_started" in reply:
                try:
                    self.stream(lines, session_wide="pane_id" not in entries[0])
                finally:
                    upstream.shutdown(socket.SHUT_RDWR)

    def stream(self, lines, session_wide):
        proxy, events = self.server, queue.SimpleQueue()

        def read():
            with contextlib.suppress(OSError, ValueError):
                for event in lines:
                    if not event.endswith(b"\n"):
                        break  # Cut off by the hang-up. It would spoil every later replay.
                    proxy.history.extend([event] * session_wide)
                    events.put(event)
            events.put(None)

        if proxy.replay and session_wide:
            self.wfile.writelines(proxy.history[-512:])
        proxy.streams.add(events)
        threading.Thread(target=read, daemon=True).start()
        try:
            while (burst := [events.get()]) != [None]:
                time.sleep(0.1 * proxy.reorder)  # Herdr's tick.
                while not events.empty():
                    burst.append(events.get())
                kept = [e for e in burst[:-1] if e and proxy.random.random() >= proxy.loss]
                kept += filter(None, burst[-1:])
                if proxy.reorder:
                    proxy.random.shuffle(kept)
                self.wfile.writelines(kept)
                if None in burst:
                    return
        finally:
            proxy.streams.discard(events)
