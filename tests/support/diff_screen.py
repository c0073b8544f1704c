"""Finding one's way on the page's diff screen."""

import struct
import zlib

from playwright.sync_api import expect

from tests.support.browser import visit
from tests.support.repos import commit, git

LINES = "".join(f"line {number} of the file\n" for number in range(1, 101))


def open_diff(page, herdr, repo):
    """Open a pane in the repo, and its diff on the page."""
    pane = herdr.open(repo)
    visit(page, pane, "diff")
    expect(page.get_by_role("heading", level=1)).to_have_text(repo.name)
    return pane


def start_branch(repo, files, message="Change"):
    git(repo, "switch", "--quiet", "--create", "feature")
    commit(repo, files, message)


def overwrite(path, content):
    """In one step, since a read that was already under way may still get through."""
    spare = path.parent.with_name("spare")
    spare.write_bytes(content)
    spare.replace(path)


def tab(page, name):
    return page.get_by_role("radio", name=name)


def file(page, path):
    return page.get_by_role("region", name=path, exact=True)


def line(within, text):
    return within.locator(".line", has_text=text)


def png(width, height, colour=(23, 101, 79)):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    head = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + bytes(colour) * width) * height)
    return b"\x89PNG\r\n\x1a\n" + chunk(head) + chunk(pixels) + chunk(b"IEND")
