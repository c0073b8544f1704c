"""Stand-ins for a Web Push service and for FCM. They verify and decrypt what they are sent."""

import base64
import json
import ssl
import threading
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import trustme
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from tests.support import network
from tests.support.waiting import eventually_sync

TOKEN_URI = "https://oauth2.googleapis.com/token"


def _text(raw):
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def _point(raw):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), raw)


class PushService(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__((network.PUBLIC_ADDRESS, 443), Handler)
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(*network.PUSH_NAMES.split()).configure_cert(context)
        self.authority_file = home / "push-authority.pem"
        authority.cert_pem.write_to_path(self.authority_file)
        # Each handshake is in its connection's own thread, so that one cannot hold up the rest.
        self.socket = context.wrap_socket(
            self.socket, server_side=True, do_handshake_on_connect=False
        )
        # The browser's keys are fixed, because stored subscriptions in tests/fixtures name them.
        self.key, self.secret = ec.derive_private_key(8291, ec.SECP256R1()), bytes(range(16))
        self.home = home
        form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        self.public = self.key.public_key().public_bytes(*form)
        self.keys = {"p256dh": _text(self.public), "auth": _text(self.secret)}
        self.received, self.attempts, self.refusals, self.authorizations = [], [], [], []
        self.down_paths = set()  # It hangs up on every push to these.
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def subscribe(self, daemon, endpoint="https://push.service.test/one", **options):
        self.vapid_key = daemon.json("/push/key")["key"]
        return daemon.post("/push/subscribe", endpoint=endpoint, keys=self.keys, **options)

    def service_account(self):
        self.account_key = rsa.generate_private_key(65537, 2048)
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        pem = self.account_key.private_bytes(*form, serialization.NoEncryption()).decode()
        path = self.home / "account.json"
        path.write_text(
            json.dumps({"client_email": "a@b.test", "private_key": pem, "project_id": "p"})
        )
        return path

    def wait_for(self, count):
        eventually_sync(lambda: len(self.received) >= count)
        return self.received[count - 1]

    def open_web_push(self, headers, body):
        """RFC 8292, then RFC 8291, and not through the library that crook encrypts with."""
        token, key = (
            part.strip()[2:] for part in headers["Authorization"].removeprefix("vapid").split(",")
        )
        assert key == self.vapid_key
        assert len(body) <= 4096 and int(headers["TTL"]) > 0
        self.authorizations.append(headers["Authorization"])
        signer = _point(base64.urlsafe_b64decode(f"{key}="))
        claims = jwt.decode(token, signer, ["ES256"], audience=f"https://{headers['Host']}")
        assert claims["sub"].startswith("mailto:") and claims["exp"] <= time.time() + 24 * 3600
        assert headers["Content-Encoding"] == "aes128gcm"
        salt, sender, sealed = body[:16], body[21:86], body[86:]
        shared = self.key.exchange(ec.ECDH(), _point(sender))
        info = b"WebPush: info\0" + self.public + sender
        material = HKDF(hashes.SHA256(), 32, self.secret, info).derive(shared)
        content_key, nonce = (
            HKDF(hashes.SHA256(), size, salt, b"Content-Encoding: %s\0" % name).derive(material)
            for size, name in ((16, b"aes128gcm"), (12, b"nonce"))
        )
        return json.loads(AESGCM(content_key).decrypt(nonce, sealed, None).rstrip(b"\0")[:-1])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/token":
            assertion = urllib.parse.parse_qs(body.decode())["assertion"][0]
            jwt.decode(assertion, service.account_key.public_key(), ["RS256"], audience=TOKEN_URI)
            return self.answer(200, '{"access_token": "granted"}')
        service.attempts.append(self.path)
        if self.path in service.down_paths:
            return None
        if service.refusals:
            return self.answer(*service.refusals.pop(0))
        if self.path == "/v1/projects/p/messages:send":
            assert self.headers["Authorization"] == "Bearer granted"
            service.received.append(json.loads(body)["message"])
        else:
            service.received.append(service.open_web_push(self.headers, body) | {"to": self.path})
        return self.answer(201)

    def answer(self, status, body=""):
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
