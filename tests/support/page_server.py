"""A small web server for panes to run: page_server.py HOST PORT [--strict] [--tls PEM].

It answers with what it was asked, as JSON. --strict refuses foreign host names, as Vite does.
--next refuses them only for its socket, as Next.js does, and --sockets has no page at all.
--page calls its answer HTML, and --api calls it JSON and gives it as a 404.
"""

import json
import os
import socket
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

host, port, *options = sys.argv[1:]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        refused = "--strict" in options and not self.headers.get("Host", "").startswith("localhost")
        if "--next" in options and self.path.startswith("/_next/"):
            refused = "//localhost" not in self.headers.get("Origin", "//localhost")
        body = json.dumps({"pid": os.getpid(), "path": self.path, "headers": dict(self.headers)})
        status = 426 if "--sockets" in options else 404 if "--api" in options else 200
        self.send_response(403 if refused else status)
        if "--page" in options or "--api" in options:
            self.send_header("Content-Type", "text/html" if status == 200 else "application/json")
        if "--next" in options:
            self.send_header("X-Powered-By", "Next.js")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body.encode())

    do_GET = do_HEAD = do_POST = answer  # noqa: N815

    def log_message(self, *_):
        print(self.command, self.headers.get("Host"), flush=True)


class Server(ThreadingHTTPServer):
    address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    def server_bind(self):  # The inherited one looks the machine's name up.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if "--v6only" in options:
            self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        self.socket.bind(self.server_address)


server = Server((host, int(port)), Handler)
if "--tls" in options:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(options[options.index("--tls") + 1])
    server.socket = context.wrap_socket(server.socket, server_side=True)
if "--fork" in options and os.fork() and "--detach" in options:
    sys.exit()
server.serve_forever()
