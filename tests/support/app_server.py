"""A small app, to run in a pane: `app_server.py PORT [ALLOWED_ORIGIN]`.

It serves the files of its directory, with the headers that `NAME.headers` lists. Other paths answer
with what the server saw of the request, and /socket and /events send the same once.
"""

import base64
import hashlib
import json
import mimetypes
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

PORT, ALLOWED = int(sys.argv[1]), sys.argv[2:]
WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        seen = {name: self.headers[name] for name in ("Host", "Origin", "Cookie")}
        seen = json.dumps({"line": f"{self.command} {self.path}", "body": body, **seen}).encode()
        file, query = Path(url.path[1:] or "index.html"), parse_qs(url.query)
        if url.path == "/socket":
            self.open_socket(seen)
        elif url.path == "/events":
            self.reply(200, "text/event-stream", b"data: %s\n\n" % seen)
        elif "to" in query:
            self.reply(302, "text/plain", b"", f"Location: {query['to'][0]}")
        elif file.is_file():
            more = file.with_name(f"{file.name}.headers")
            lines = more.read_text().splitlines() if more.exists() else []
            self.reply(200, mimetypes.guess_type(file)[0], file.read_bytes(), *lines)
        else:
            cookies = [f"Set-Cookie: {cookie}" for cookie in query.get("cookie", ())]
            self.reply(200, "application/json", seen, *cookies)

    do_GET = do_HEAD = do_POST = do_PUT = do_OPTIONS = answer  # noqa: N815

    def reply(self, status, kind, body, *lines):
        lines = [*lines, f"Content-Type: {kind}", f"Content-Length: {len(body)}"]
        for origin in ALLOWED:
            lines += [
                f"Access-Control-Allow-Origin: {origin}",
                "Access-Control-Allow-Credentials: true",
                "Access-Control-Allow-Methods: PUT",
            ]
        self.send_response(status)
        for line in lines:
            self.send_header(*line.split(": ", 1))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def open_socket(self, message):
        key = (self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode()
        self.send_response(101)
        self.send_header("Connection", "Upgrade")
        self.send_header("Upgrade", "websocket")
        accept = base64.b64encode(hashlib.sha1(key).digest()).decode()
        self.send_header("Sec-WebSocket-Accept", accept)
        self.end_headers()
        size = len(message)
        self.wfile.write(b"\x81" + (bytes([size]) if size < 126 else b"\x7e" + size.to_bytes(2)))
        self.wfile.write(message)
        self.close_connection = True


class Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """A browser may drop a connection at any time."""


Server(("127.0.0.1", PORT), Handler).serve_forever()
