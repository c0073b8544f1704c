"""Stand-ins for the relays of one work tree, for the parts of relay/ that do no I/O."""

from types import SimpleNamespace

from crook.relay.config import RelayState
from crook.relay.endpoints import Endpoints


class Tree:
    """The page's server on 5173 has its relay on 41000, and the API on 8000 has its on 42000."""

    def __init__(self):
        self.page, self.api = (
            RelayState(target=SimpleNamespace(port=server, tls=False), port=port, is_open=True)
            for server, port in ((5173, 41000), (8000, 42000))
        )

    def known(self):
        return [self.page, self.api]

    def relay_to(self, port):
        return next((relay for relay in self.known() if relay.target.port == port), None)

    def endpoints(self, own=None, **changes):
        own = own or self.page
        given = {"secure": False, "client_address": "", "credential": "phone", "siblings": self}
        return Endpoints(authority=b"box:%d" % own.port, own=own, **given | changes)

    def pass_for(self, relay):
        return self.endpoints().pass_for(relay).decode()
