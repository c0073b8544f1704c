"""The relays' ports and grants in crook.db, so that links outlive the daemon."""

from collections.abc import Callable, Mapping

import msgspec
import structlog

from crook.actors.adapters.database import Database
from crook.actors.observers.routes.target import RelayKey
from crook.relay.grants import Grant

log = structlog.get_logger()


class SavedRelay(msgspec.Struct, frozen=True, kw_only=True):
    """One relay, open or closed."""

    key: RelayKey
    id: str
    port: int
    is_open: bool
    grants: dict[str, Grant]  # By credential. On disk, by the digest of the credential's token.


class RelayStore:
    """Keeps the relays as one value of the `meta` table.

    `digests` gives the digest of each good credential's token. Grants are saved under those, so
    that none outlives a device that was revoked or an admin token that was replaced.
    """

    def __init__(self, database: Database, digests: Callable[[], Mapping[str, str]]) -> None:
        """Blocks while it loads the relays."""
        self._database = database
        self._digests = digests
        query = "SELECT value FROM meta WHERE key = 'relays'"
        row = database.run_now(lambda connection: connection.execute(query).fetchone())
        try:
            saved = msgspec.json.decode(row[0], type=list[SavedRelay]) if row else []
        except msgspec.DecodeError:
            log.warning("the saved relays are damaged, so each preview gets a new link")
            saved = []
        credentials = {digest: credential for credential, digest in digests().items()}
        self.loaded = [_rekeyed(relay, credentials) for relay in saved]

    async def save(self, relays: list[SavedRelay]) -> None:
        """Replace what is stored. Raises StorageError, and waits for no lock."""
        digests = self._digests()
        value = msgspec.json.encode([_rekeyed(relay, digests) for relay in relays]).decode()
        statement = "INSERT OR REPLACE INTO meta VALUES ('relays', ?)"
        await self._database.run(lambda db: db.execute(statement, (value,)), patience=0)


def _rekeyed(relay: SavedRelay, keys: Mapping[str, str]) -> SavedRelay:
    """The relay with its grants under other keys, and without those that have none."""
    grants = {keys[old]: grant for old, grant in relay.grants.items() if old in keys}
    return msgspec.structs.replace(relay, grants=grants)
