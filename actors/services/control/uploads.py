"""Saving an uploaded image or document where a pane's agent can read it. Run it in a thread."""

import contextlib
import datetime
import hashlib
import io
import os
import re
import secrets
import time
import zipfile
from typing import NamedTuple

IMAGES, DOCUMENTS = ".gothalo/images", ".gothalo/files"  # Where gothalo puts them.
KEPT_SECONDS, KEPT_COUNT = 7 * 24 * 3600, 40
MAX_ZIP_MEMBERS = 65535  # zipfile keeps an object for each.
OFFICE = "application/vnd.openxmlformats-officedocument"


class Kind(NamedTuple):
    """A type of file that may be uploaded, and where it goes."""

    folder: str
    extension: str
    content_type: str


_OURS = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9a-f]{8}\.(png|jpg|gif|webp|pdf|docx|pptx)")
_IMAGES_BY_MAGIC = {
    rb"\x89PNG\r\n\x1a\n": Kind(IMAGES, "png", "image/png"),
    rb"\xff\xd8\xff": Kind(IMAGES, "jpg", "image/jpeg"),
    rb"GIF8[79]a": Kind(IMAGES, "gif", "image/gif"),
    rb"(?s)RIFF....WEBP": Kind(IMAGES, "webp", "image/webp"),
}
_DOCUMENTS_BY_ZIP_FOLDER = {
    "word/": Kind(DOCUMENTS, "docx", f"{OFFICE}.wordprocessingml.document"),
    "ppt/": Kind(DOCUMENTS, "pptx", f"{OFFICE}.presentationml.presentation"),
}


def image_kind(content: bytes) -> Kind | None:
    """Which image it is, by its first bytes. None if it is not one."""
    kinds = (kind for magic, kind in _IMAGES_BY_MAGIC.items() if re.match(magic, content))
    return next(kinds, None)


def document_kind(content: bytes) -> Kind | None:
    """Which document it is, or None. Office's are zips, which are listed and never unpacked."""
    if content.startswith(b"%PDF-"):
        return Kind(DOCUMENTS, "pdf", "application/pdf")
    if not content.startswith(b"PK\x03\x04") or content.count(b"PK\x01\x02") > MAX_ZIP_MEMBERS:
        return None
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            folders = ["".join(name.partition("/")[:2]) for name in archive.namelist()]
    except (zipfile.BadZipFile, NotImplementedError, OverflowError, ValueError):
        return None
    return next(filter(None, map(_DOCUMENTS_BY_ZIP_FOLDER.get, folders)), None)


def save(directory: str, content: bytes, kind: Kind) -> str:
    """Save a file under `directory`, and return its path from there.

    Raises OSError, also where a link stands in the way.
    """
    now = datetime.datetime.now(datetime.UTC)
    name = f"{now:%Y%m%d-%H%M%S}-{hashlib.sha256(content).hexdigest()[:8]}.{kind.extension}"
    with contextlib.ExitStack() as opened:
        folder = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
        opened.callback(os.close, folder)
        for part in kind.folder.split("/"):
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
    return f"{kind.folder}/{name}"


def _create(folder: int, name: str, content: bytes) -> None:
    """Write a new file in an open directory. Raises FileExistsError."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL  # This follows no link.
    with open(os.open(name, flags, 0o644, dir_fd=folder), "wb") as file:
        file.write(content)


def _prune(folder: int) -> None:
    """Delete crook's own files that are too old or too many."""
    with contextlib.suppress(OSError):
        names = filter(_OURS.fullmatch, os.listdir(folder))
        ages = sorted((time.time() - os.lstat(n, dir_fd=folder).st_mtime, n) for n in names)
        for place, (age, name) in enumerate(ages):
            if place >= KEPT_COUNT or age > KEPT_SECONDS:
                os.unlink(name, dir_fd=folder)
