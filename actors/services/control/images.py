"""Saving an uploaded image where a pane's agent can read it. Run it in a thread."""

import contextlib
import datetime
import hashlib
import os
import re
import secrets
import time

FOLDER = ".gothalo/images"  # Where gothalo puts them.
KEPT_SECONDS, KEPT_COUNT = 7 * 24 * 3600, 40
_OURS = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9a-f]{8}\.(png|jpg|gif|webp)")
_KINDS = {
    rb"\x89PNG\r\n\x1a\n": ("png", "image/png"),
    rb"\xff\xd8\xff": ("jpg", "image/jpeg"),
    rb"GIF8[79]a": ("gif", "image/gif"),
    rb"(?s)RIFF....WEBP": ("webp", "image/webp"),
}


def kind_of(content: bytes) -> tuple[str, str] | None:
    """An image's extension and media type, by its first bytes. None if it is not an image."""
    return next((kind for magic, kind in _KINDS.items() if re.match(magic, content)), None)


def save_image(directory: str, content: bytes, extension: str) -> str:
    """Save an image under `directory`, and return its path from there.

    Raises OSError, also where a link stands in the way.
    """
    now = datetime.datetime.now(datetime.UTC)
    name = f"{now:%Y%m%d-%H%M%S}-{hashlib.sha256(content).hexdigest()[:8]}.{extension}"
    with contextlib.ExitStack() as opened:
        folder = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
        opened.callback(os.close, folder)
        for part in FOLDER.split("/"):
            with contextlib.suppress(FileExistsError):
                os.mkdir(part, dir_fd=folder)
            folder = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            opened.callback(os.close, folder)
            # In both, in case the project has its own rules in the outer one.
            with contextlib.suppress(FileExistsError):
                _create(folder, ".gitignore", b"*\n")
        scratch = f".{secrets.token_hex(8)}"
        try:
            _create(folder, scratch, content)
            os.replace(scratch, name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(scratch, dir_fd=folder)
        _prune(folder)
    return f"{FOLDER}/{name}"


def _create(folder: int, name: str, content: bytes) -> None:
    """Write a new file in an open directory. Raises FileExistsError."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL  # This follows no link.
    with open(os.open(name, flags, 0o644, dir_fd=folder), "wb") as file:
        file.write(content)


def _prune(folder: int) -> None:
    """Delete crook's own images that are too old or too many."""
    with contextlib.suppress(OSError):
        names = filter(_OURS.fullmatch, os.listdir(folder))
        ages = sorted((time.time() - os.lstat(n, dir_fd=folder).st_mtime, n) for n in names)
        for place, (age, name) in enumerate(ages):
            if place >= KEPT_COUNT or age > KEPT_SECONDS:
                os.unlink(name, dir_fd=folder)
