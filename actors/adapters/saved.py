"""A small record that an actor keeps in memory, and that outlives a restart."""

import contextlib
import json
from typing import Generic, NoReturn, TypeVar

import msgspec
import trio

from crook.actors.adapters.database import Database, StorageError
from crook.actors.support.json_objects import decoded
from crook.bus.flag import Flag

V = TypeVar("V")

LAST_SAVE_DEADLINE = 0.5


class Saved(Generic[V]):
    """A dict, stored whole as one JSON value in the database's `meta`."""

    def __init__(self, database: Database, key: str, kind: type[dict[str, V]]) -> None:
        """Load it. This blocks, so call it at start-up. Raises StorageError."""
        self._database = database
        self._key = key
        self._unsaved = Flag()
        try:
            self.items = msgspec.convert(decoded(database.setting(key, lambda: "{}")), kind)
        except msgspec.ValidationError as error:
            raise database.damaged(f"its record of {key} cannot be read ({error})") from None

    def put(self, name: str, value: V) -> None:
        """Set an item. One that changes goes last, so the first is the longest unchanged."""
        if self.items.get(name) != value:
            self.items.pop(name, None)
            self.items[name] = value
            self._unsaved.set()

    def drop(self, name: str) -> None:
        if name in self.items:
            del self.items[name]
            self._unsaved.set()

    def keep_latest(self, count: int) -> None:
        """Drop all but the items that changed last."""
        while len(self.items) > count:
            self.drop(next(iter(self.items)))

    async def save(self) -> None:
        """Return once it is on the disk. Raises StorageError."""
        value = json.dumps(msgspec.to_builtins(self.items))
        await self._database.write("UPDATE meta SET value = ? WHERE key = ?", value, self._key)

    async def keep_saving(self) -> NoReturn:
        """Save after each change, and at the end. What a failure leaves out goes with the next."""
        is_saving = False
        try:
            while True:
                await self._unsaved.wait()
                self._unsaved.clear()
                is_saving = True
                with contextlib.suppress(StorageError):
                    await self.save()
                is_saving = False
        finally:
            if is_saving or self._unsaved.is_set():
                with (
                    trio.move_on_after(LAST_SAVE_DEADLINE, shield=True),
                    contextlib.suppress(StorageError),
                ):
                    await self.save()
