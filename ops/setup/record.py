"""setup.json: what `crook setup` has added, so that `--undo` removes that and nothing else."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from crook.actors.support.private_files import write_private
from crook.ops.errors import UserError
from crook.ops.folders import Folders


class Change(NamedTuple):
    """One thing that the person is asked about, and the function that does it."""

    text: str
    make: Callable[[], object]


class EditedConfig(msgspec.Struct):
    before: bytes | None  # None if there was no file.
    text_before: str
    keys: dict[str, bool | int]  # What was set under [tailscale].


class ReplacedService(msgspec.Struct):
    before: str | None  # None if there was no file.
    was_active: bool


class Record(msgspec.Struct):
    """Each entry is saved before its change is made, and a second run keeps the first's."""

    certificate: bool = False
    config: EditedConfig | None = None
    service: ReplacedService | None = None
    linger: bool = False
    claude: bool = False
    opencode: bool = False
    new_folders: list[str] = []

    @classmethod
    def load(cls) -> Self:
        try:
            return msgspec.json.decode(_path().read_bytes(), type=cls)
        except FileNotFoundError:
            return cls()
        except msgspec.DecodeError:
            raise UserError(f"{_path()} is damaged. Remove it, and run this again.") from None

    def save(self, *, about_to_write: Path | None = None) -> None:
        """Store the record, with the folders that writing a file will have to make."""
        missing = [p for p in about_to_write.parents if not p.exists()] if about_to_write else []
        self.new_folders = sorted({*self.new_folders, *map(str, missing)}, reverse=True)
        Folders.find().make_state()
        write_private(_path(), msgspec.json.encode(self))

    def discard(self) -> None:
        """Remove the record, and those of its folders that are empty."""
        _path().unlink(missing_ok=True)
        for folder in self.new_folders:
            with contextlib.suppress(OSError):
                os.rmdir(folder)


def _path() -> Path:
    return Folders.find().state / "setup.json"
