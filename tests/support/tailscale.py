"""A tailnet of the tests' own: the stand-in for `tailscale`, and the authority behind it."""

import json
import shlex
import socket
import ssl
import sys

import httpx
import trustme

from tests.support import network, tailscale_program

NAME = "box.tail1234.ts.net"  # It resolves nowhere, as on a machine without Tailscale's DNS.
HEALTHY = {
    "name": NAME,
    "address": network.ADDRESS,
    "running": True,
    "backend": "Running",
    "tun": True,
    "magic_dns": True,
    "https": True,
    "operator": True,
    "shields": False,
    "refusal": "",
    "serve": {},
    "peers": ["iOS"],
}


class Tailscale:
    def __init__(self, home, monkeypatch):
        self._folder, self._authority = home / "tailscale", trustme.CA()
        self._folder.mkdir()
        self.state = dict(HEALTHY)
        words = [sys.executable, "-IS", tailscale_program.__file__, str(self._folder)]
        program = self._folder / "tailscale"
        program.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        program.chmod(0o755)
        self._authority.cert_pem.write_to_path(self._folder / "authority.pem")
        monkeypatch.setenv("CROOK_TAILSCALE", str(program))
        monkeypatch.setenv("SSL_CERT_FILE", str(self._folder / "authority.pem"))
        (self._folder / "calls").touch()
        self.set()
        self.issue()

    def set(self, **state):
        self.state |= state
        (self._folder / "next.json").write_text(json.dumps(self.state))
        (self._folder / "next.json").replace(self._folder / "state.json")

    def issue(self, **options):
        """Make the certificate that `tailscale cert` gives from now on. Returns it as DER."""
        leaf = self._authority.issue_cert(self.state["name"], **options)
        pem = leaf.cert_chain_pems[0].bytes()
        path = self._folder / f"{self.state['name']}.pem"
        path.write_bytes(pem + leaf.private_key_pem.bytes())
        return ssl.PEM_cert_to_DER_cert(pem.decode())

    @property
    def issued(self):
        """How often a certificate has been asked for."""
        return (self._folder / "calls").read_text().count("--key-file")

    def trust(self):
        return ssl.create_default_context(cadata=self._authority.cert_pem.bytes().decode())

    def certificate_at(self, port):
        """What a phone is shown there, as DER. It must be valid for the machine's name."""
        with (
            socket.create_connection((self.state["address"], port), 10) as plain,
            self.trust().wrap_socket(plain, server_hostname=self.state["name"]) as secured,
        ):
            return secured.getpeercert(binary_form=True)

    def phone(self):
        """A client that resolves every name to this machine, and checks certificates."""
        address = self.state["address"]

        class Resolving(httpx.HTTPTransport):
            def handle_request(self, request):
                url = request.url
                request.extensions["sni_hostname"] = url.host
                request.url = url.copy_with(host=address)
                try:
                    return super().handle_request(request)
                finally:
                    request.url = url

        return httpx.Client(
            transport=Resolving(verify=self.trust()), follow_redirects=True, trust_env=False
        )
