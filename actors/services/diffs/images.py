"""Images in the work tree or at a revision, also those that are kept in Git LFS."""

import os
import re
from functools import partial
from typing import NamedTuple

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.services.diffs import disk
from crook.actors.services.diffs.contents import CannotShow, file_bytes, within_limit
from crook.actors.services.diffs.reach import NoFile
from crook.actors.support.threads import in_thread

MAX_IMAGE = 16 * 1024 * 1024
MAX_POINTER = 1024
SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftyp(?:....){0,16}?avi[fs]",
    "image/x-icon": rb"\0\0\x01\0",
    "image/bmp": rb"BM....\0\0\0\0",
}
_SVG_TAG = re.compile(rb"<(?:\w{1,32}:)?svg[\s>/]")
_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\s"
)


class Image(NamedTuple):
    """An image's bytes, and their media type."""

    content: bytes
    media_type: str


def media_type(path: str, content: bytes) -> str | None:
    """The type of an image, by its first bytes. An SVG has no fixed ones, so its name counts."""
    for name, signature in SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return name
    if path.lower().endswith(".svg") and _SVG_TAG.search(content, 0, 64 * 1024):
        return "image/svg+xml"
    return None


async def read_image(reader: GitReader, repo: OpenRepo, path: str, revision: str = "") -> Image:
    """Read an image. It raises as `file_lines` does."""
    place, content = await file_bytes(reader, repo, path, revision, MAX_IMAGE)
    if len(content) < MAX_POINTER and (pointer := _POINTER.match(content)):
        content = await _lfs_object(place.repo, os.fsdecode(pointer[1]))
    if (found := media_type(place.path, content)) is None:
        raise CannotShow("The file is not a PNG, JPEG, GIF, WebP, AVIF, ICO, BMP or SVG image.")
    return Image(content, found)


async def _lfs_object(repo: OpenRepo, digest: str) -> bytes:
    """Read an object from the repo's own LFS store, without running git-lfs."""
    store = os.path.join(repo.location.common_dir, repo.config.get("lfs.storage") or "lfs")
    path = f"objects/{digest[:2]}/{digest[2:4]}/{digest}"
    content = await in_thread(partial(disk.read_regular, store, path, MAX_IMAGE + 1), key=store)
    if content is None:
        raise NoFile("This image is in Git LFS and has not been fetched, and crook never fetches.")
    return within_limit(content, MAX_IMAGE)
