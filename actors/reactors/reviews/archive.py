"""The private folder of notes, images and drafts."""

import base64
import contextlib
import datetime
import json
import re
import secrets
import shutil
import time
import uuid
from collections.abc import Callable
from itertools import filterfalse
from pathlib import Path
from typing import TypeVar

import msgspec
import structlog
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.reviews import note
from crook.actors.reactors.reviews.draft import Draft
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.reactors.reviews.review import Review, Selection
from crook.actors.support.errors import Busy, Invalid
from crook.actors.support.private_files import write_private

T = TypeVar("T")
Record = TypeVar("Record", Pick, Draft)

KEPT = 7 * 24 * 3600
MAX_BLOBS = 200
MAX_DRAFTS = 200
PNG = b"\x89PNG\r\n\x1a\n"
ID = re.compile(r"[A-Za-z0-9_-]{1,100}")

log = structlog.get_logger()


class Archive:
    """Reads and writes that folder. Its methods block, so call them through `run`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._blobs, self._drafts = folder / ".blobs", folder / ".drafts"
        self._turn = trio.CapacityLimiter(1)
        self._reported: set[Path] = set()  # Damaged files that the log has named.

    async def run(self, work: Callable[[], T]) -> T:
        """Run `work` in a thread, after any that came first. Raises StorageError."""
        try:
            return await trio.to_thread.run_sync(work, limiter=self._turn)
        except OSError as error:
            raise StorageError(f"The review cannot be saved: {error.strerror}.") from None

    def note_path(self, pick_id: str) -> Path:
        """Where a review's note is. This one does not block."""
        return self._folder / pick_id / "note.md"

    def prune(self) -> set[str]:
        """Remove what is over seven days old, and return the ids of the reviews that are left.

        A draft stays for as long as it has comments, and so do their screenshots.
        """
        paths = {*self._folder.glob("[!.]*"), *self._folder.glob(".*/*")}
        for path in paths - self._blobs_in_drafts():
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime <= KEPT or self._has_comments(path):
                    continue
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
        self._reported = set(filter(Path.exists, self._reported))
        return {path.parent.name for path in self._folder.glob("[!.]*/pick.json")}

    def load_picks(self) -> list[Pick]:
        """Prune, and read the reviews that are left, oldest first. A damaged one counts as lost."""
        return [self.pick(pick_id) or Pick.lost(pick_id) for pick_id in sorted(self.prune())]

    def pick(self, pick_id: str) -> Pick | None:
        """A review's record, or None if there is none that can be read."""
        path = self._folder / pick_id / "pick.json"
        return self._load(path, Pick, pick_id) if ID.fullmatch(pick_id) else None

    def save_blob(self, content: bytes) -> str:
        """Keep a screenshot for a review to come, and return its id. Raises Invalid."""
        if not content.startswith(PNG):
            raise Invalid("That is not a PNG image.")
        waiting = sorted(self._make(self._blobs).iterdir(), key=lambda path: path.stat().st_mtime)
        if oldest := set(waiting[:-MAX_BLOBS]):
            for path in oldest - self._blobs_in_drafts():
                path.unlink(missing_ok=True)
        write_private(self._blobs / (blob_id := str(uuid.uuid4())), content)
        return blob_id

    def save_review(self, review: Review, project: str) -> str:
        """Write a review's note and images into a folder of its own, and return its id."""
        folder = self._new_folder()
        images: dict[int, list[str]] = {}
        for number, selection in enumerate(review.selections, 1):
            files = {}
            if (shot := self._screenshot(selection)).startswith(PNG):
                files[f"shot-{number}.png"] = shot
            elif selection.kind == "drawing":
                files[f"drawing-{number}.svg"] = note.drawing_svg(selection).encode()
            for name, content in files.items():
                write_private(folder / name, content)
            images[number] = [str(folder / name) for name in files]
        write_private(folder / "note.md", note.write_note(review, project, images).encode())
        return folder.name

    def save_note(self, text: str) -> str:
        """As `save_review`, for a review that is only a note."""
        folder = self._new_folder()
        write_private(folder / "note.md", text.encode())
        return folder.name

    def copy_review(self, pick_id: str) -> str:
        """Give a review's note and images a new folder, and return its id."""
        old, new = self._folder / pick_id, self._new_folder()
        for image in (*old.glob("*.png"), *old.glob("*.svg")):
            write_private(new / image.name, image.read_bytes())
        text = self.read_note(pick_id).replace(b"](%s/" % bytes(old), b"](%s/" % bytes(new))
        write_private(new / "note.md", text)
        return new.name

    def note_text(self, pick_id: str) -> str:
        """Empty if it cannot be read."""
        with contextlib.suppress(OSError):
            return self.note_path(pick_id).read_text("utf-8", errors="replace")
        return ""

    def rewrite_note(self, pick_id: str, text: str) -> None:
        """Replace a review's note, but keep its follow-ups."""
        path = self.note_path(pick_id)
        earlier = path.read_text("utf-8", errors="replace") if path.exists() else ""
        write_private(path, note.with_follow_ups_of(text, earlier).encode())

    def add_follow_up(self, pick_id: str, comment: str) -> int:
        """Append a comment to a review's note, and return that follow-up's number."""
        path = self.note_path(pick_id)
        text, number = note.with_follow_up(path.read_text("utf-8", errors="replace"), comment)
        write_private(path, text.encode())
        return number

    def read_note(self, pick_id: str) -> bytes:
        return self.note_path(pick_id).read_bytes()

    def restore_note(self, pick_id: str, content: bytes) -> None:
        """Put back what `read_note` gave, when a follow-up could not be sent."""
        write_private(self.note_path(pick_id), content)

    def discard_review(self, pick_id: str) -> None:
        """Remove a review that could not be sent. Its sender still has it."""
        shutil.rmtree(self._folder / pick_id)

    def save_pick(self, pick: Pick) -> None:
        write_private(self._folder / pick.id / "pick.json", _as_json(pick))

    def save_draft(self, draft: Draft) -> None:
        """Write a draft, in place of any with its id. Raises Busy if there are too many."""
        path = self._make(self._drafts) / draft.id
        if not path.exists() and len(others := list(self._drafts.iterdir())) >= MAX_DRAFTS:
            others.sort(key=lambda other: other.stat().st_mtime)
            if (empty := next(filterfalse(self._has_comments, others), None)) is None:
                raise Busy("Too many drafts are waiting. Send or discard some.")
            empty.unlink()
        write_private(path, _as_json(draft))

    def drafts(self) -> list[Draft]:
        return list(filter(None, (self.draft(path.name) for path in self._drafts.glob("[!.]*"))))

    def draft(self, draft_id: str) -> Draft | None:
        """The draft, or None if there is none that can be read."""
        path = self._drafts / draft_id
        return self._load(path, Draft, draft_id) if ID.fullmatch(draft_id) else None

    def _has_comments(self, path: Path) -> bool:
        draft = self.draft(path.name) if path.parent == self._drafts else None
        return draft is not None and draft.has_comments

    def _blobs_in_drafts(self) -> set[Path]:
        selections = (one for draft in self.drafts() for one in draft.as_review().selections)
        return {self._blobs / one.screenshotBlobId for one in selections if one.screenshotBlobId}

    def _new_folder(self) -> Path:
        pick_id = f"{datetime.datetime.now(datetime.UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        return self._make(self._folder / pick_id)

    def _make(self, folder: Path) -> Path:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def _screenshot(self, selection: Selection) -> bytes:
        with contextlib.suppress(OSError, ValueError):
            if ID.fullmatch(blob_id := selection.screenshotBlobId or ""):
                return self._blobs.joinpath(blob_id).read_bytes()
            return base64.b64decode(selection.screenshot or "")
        return b""

    def _load(self, path: Path, kind: type[Record], record_id: str) -> Record | None:
        """Read a record. One that is damaged is named once in the log, and left as it is."""
        try:
            record = msgspec.convert(json.loads(path.read_bytes()), kind)
            if record.id != record_id:
                raise ValueError("it holds another id")
        except FileNotFoundError:
            return None
        except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
            if path not in self._reported:
                self._reported.add(path)
                log.warning("cannot read a review's file", file=str(path), reason=str(error))
            return None
        return record


def _as_json(record: Pick | Draft) -> bytes:
    """Through the standard library, which can write the lone surrogates of an odd file name."""
    return json.dumps(msgspec.to_builtins(record)).encode()
