"""The private folder of notes, images and drafts. Everything here blocks: use a thread."""

import base64
import contextlib
import datetime
import json
import re
import secrets
import shutil
import time
import uuid
from pathlib import Path

import attrs

from crook.actors.reactors.reviews import note
from crook.actors.support.errors import Busy, Invalid
from crook.actors.support.json_objects import Json
from crook.actors.support.private_files import write_private

KEPT = 7 * 24 * 3600
MAX_BLOBS = 200
FORMAT = 1
PNG = b"\x89PNG\r\n\x1a\n"
ID = re.compile(r"[A-Za-z0-9_-]{1,100}")


@attrs.define(kw_only=True)
class Pick:
    """A review that was sent. Its pick.json holds these fields."""

    id: str
    pane: str
    url: str
    scope: str
    # Which agent it was. Herdr reuses pane ids.
    terminal_id: str
    shell: str = ""  # Its pid and start time. Unlike the terminal id, they outlive a handoff.
    kind: str
    session: str
    prompt: str  # Empty once it is typed. Until then the review is held.
    agent_seq: int = 0  # The agent's, when it was typed.
    status: str = "queued"
    seq: int = 0
    follow_ups: int = 0
    format: int = FORMAT


class Archive:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._blobs, self._drafts = folder / ".blobs", folder / ".drafts"

    def _make(self, folder: Path) -> Path:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def note_path(self, pick_id: str) -> Path:
        return self._folder / pick_id / "note.md"

    def prune(self) -> list[Pick]:
        """Remove what is over seven days old, and give the picks that are left, oldest first."""
        for path in (*self._folder.glob("[!.]*"), *self._folder.glob(".*/*")):
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > KEPT:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
        picks = []
        for path in sorted(self._folder.glob("*/pick.json")):
            with contextlib.suppress(OSError, ValueError, TypeError):
                picks.append(Pick(**json.loads(path.read_bytes())))
        return picks

    def save_blob(self, content: bytes) -> str:
        if not content.startswith(PNG):
            raise Invalid("That is not a PNG image.")
        waiting = sorted(self._make(self._blobs).iterdir(), key=lambda path: path.stat().st_mtime)
        for oldest in waiting[:-MAX_BLOBS]:
            oldest.unlink(missing_ok=True)
        write_private(self._blobs / (blob_id := str(uuid.uuid4())), content)
        return blob_id

    def _screenshot(self, selection: Json) -> bytes:
        with contextlib.suppress(OSError, ValueError):
            if ID.fullmatch(blob_id := selection.get("screenshotBlobId", "")):
                return self._blobs.joinpath(blob_id).read_bytes()
            return base64.b64decode(selection.get("screenshot", ""))
        return b""

    def save_review(self, review: Json, project: str) -> str:
        pick_id = f"{datetime.datetime.now(datetime.UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        folder = self._make(self._folder / pick_id)
        images: dict[int, list[str]] = {}
        for number, selection in enumerate(review["selections"], 1):
            files = {}
            if (shot := self._screenshot(selection)).startswith(PNG):
                files[f"shot-{number}.png"] = shot
            elif selection.get("kind") == "drawing":
                files[f"drawing-{number}.svg"] = note.drawing_svg(selection).encode()
            for name, content in files.items():
                write_private(folder / name, content)
            images[number] = [str(folder / name) for name in files]
        write_private(folder / "note.md", note.write_note(review, project, images).encode())
        return pick_id

    def add_follow_up(self, pick_id: str, comment: str) -> int:
        text, number = note.with_follow_up(self.note_path(pick_id).read_text("utf-8"), comment)
        write_private(self.note_path(pick_id), text.encode())
        return number

    def save_pick(self, pick: Json) -> None:
        write_private(self._folder / pick["id"] / "pick.json", json.dumps(pick).encode())

    def save_draft(self, draft: Json) -> None:
        path = self._make(self._drafts) / draft["id"]
        if not path.exists() and len(list(self._drafts.iterdir())) >= MAX_BLOBS:
            raise Busy("Too many drafts are waiting. Send or discard some.")
        write_private(path, json.dumps(draft).encode())

    def drafts(self) -> list[Json]:
        return list(filter(None, (self.draft(path.name) for path in self._drafts.glob("[!.]*"))))

    def draft(self, draft_id: str) -> Json | None:
        with contextlib.suppress(OSError, ValueError):
            if ID.fullmatch(draft_id):
                return dict(json.loads((self._drafts / draft_id).read_bytes()))
        return None

    def discard_draft(self, draft_id: str) -> None:
        if ID.fullmatch(draft_id):
            (self._drafts / draft_id).unlink(missing_ok=True)
