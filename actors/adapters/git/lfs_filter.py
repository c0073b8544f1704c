"""A filter for git that turns a file into its LFS pointer, as `git lfs` does, but stores nothing.

git starts this as a script, so it imports nothing of crook's. The protocol is the "long running
filter process" of gitattributes(5).
"""

import hashlib
import sys
from collections.abc import Iterable, Iterator

VERSION = b"version https://git-lfs.github.com/spec/v1\n"
MAX_POINTER = 1024


def pointer_to(chunks: Iterable[bytes]) -> bytes:
    """What LFS stores for this content. An empty file and a pointer are stored as they are."""
    digest, size, start = hashlib.sha256(), 0, b""
    for chunk in chunks:
        digest.update(chunk)
        size += len(chunk)
        start += chunk[: MAX_POINTER - len(start)]
    if not size or (size < MAX_POINTER and start.startswith(VERSION)):
        return start
    return b"%soid sha256:%s\nsize %d\n" % (VERSION, digest.hexdigest().encode(), size)


def _receive() -> Iterator[bytes]:
    """The packets up to the next flush, or to the end of the input."""
    while length := int(sys.stdin.buffer.read(4) or b"0", 16):
        yield sys.stdin.buffer.read(length - 4)


def _send(*packets: bytes) -> None:
    """Write these packets and a flush."""
    framed = (b"%04x%s" % (len(packet) + 4, packet) for packet in packets if packet)
    sys.stdout.buffer.write(b"".join(framed) + b"0000")
    sys.stdout.buffer.flush()


def main() -> None:
    list(_receive())
    _send(b"git-filter-server\n", b"version=2\n")
    list(_receive())
    _send(b"capability=clean\n")
    while list(_receive()):
        pointer = pointer_to(_receive())
        _send(b"status=success\n")
        _send(pointer)
        _send()


if __name__ == "__main__":
    main()
