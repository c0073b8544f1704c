"""Empty files that keep a device locked out until the database has recorded its revocation."""

import contextlib
from pathlib import Path

import attrs

from crook.actors.support.threads import in_thread

PREFIX = "revoked-"
DEADLINE = 2.0


@attrs.frozen
class RevocationMarkers:
    """One file for each bearer's digest. It needs no lock and no room, so it seldom fails too."""

    folder: Path

    def load(self) -> set[str]:
        """The digests that are marked. Blocks."""
        return {path.name.removeprefix(PREFIX) for path in self.folder.glob(f"{PREFIX}*")}

    async def add(self, digest: str) -> bool:
        """Mark a digest. False if even that cannot be written."""
        with contextlib.suppress(OSError):
            path = self.folder / f"{PREFIX}{digest}"
            await in_thread(lambda: path.touch(0o600), key=self.folder, within=DEADLINE)
            return True
        return False

    async def remove(self, digest: str) -> None:
        with contextlib.suppress(OSError):  # One that is left names a device that is gone.
            path = self.folder / f"{PREFIX}{digest}"
            await in_thread(path.unlink, key=self.folder, within=DEADLINE)
