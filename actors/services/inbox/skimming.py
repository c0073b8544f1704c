"""Reading a conversation's gist from its two ends. It blocks, so use a thread.

Indexing would parse the whole file, in a child process, for a few lines of a list.
"""

import os
import threading
from collections.abc import Callable, Iterator
from typing import BinaryIO

import attrs

from crook.actors.services.inbox.gist import Gatherer, Gist
from crook.actors.services.transcripts import claude, codex
from crook.actors.services.transcripts.entries import Content, string
from crook.actors.services.transcripts.store import Log
from crook.actors.support.json_objects import Json, decoded

KIB = 1024
HEAD = 2048 * KIB  # The first prompt is looked for within this.
WINDOWS = (
    128 * KIB,
    1024 * KIB,
    8192 * KIB,
)  # The end is read further back until the agent speaks.
MAX_LINE = 1024 * KIB  # A longer one is an image or a tool's output, and is passed over.
MARK = 256
ENTRIES = 40

Parse = Callable[[Json], list[Content]]
PARSERS: dict[str, Parse] = {"claude": claude.entries_of, "codex": codex.entries_of}


class FileSkimmer:
    """Follows a file with one record a line. After the first read, it reads what was appended."""

    def __init__(self, path: str, parse: Parse) -> None:
        self._path = path
        self._parse = parse
        self._lock = threading.Lock()  # A thread that was abandoned may still be reading.
        self._gatherer = Gatherer()
        self._end = 0
        self._mark = b""  # What came just before `_end`, to tell that the file was not replaced.

    def read(self) -> Gist:
        """Raises OSError."""
        with self._lock, open(self._path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if self._end and size - self._end <= WINDOWS[1] and self._mark_in(file) == self._mark:
                self._end = self._gather(file, self._end, size, self._gatherer)
            else:
                self._start_over(file, size)
            self._mark = self._mark_in(file)
            return self._gatherer.gist()

    def _mark_in(self, file: BinaryIO) -> bytes:
        length = min(MARK, self._end)
        return os.pread(file.fileno(), length, self._end - length)

    def _start_over(self, file: BinaryIO, size: int) -> None:
        head = Gatherer()
        self._gather(file, 0, min(size, HEAD), head, until=lambda: bool(head.first_prompt))
        for window in WINDOWS:
            self._gatherer = tail = Gatherer()
            tail.title, tail.first_prompt = head.title, head.first_prompt
            self._end = self._gather(file, max(0, size - window), size, tail)
            if tail.last_message or window >= size:
                break

    def _gather(
        self,
        file: BinaryIO,
        start: int,
        stop: int,
        gatherer: Gatherer,
        until: Callable[[], bool] = lambda: False,
    ) -> int:
        """Take in the whole lines that begin in this range. Returns where the last one ends."""
        end = file.seek(start)
        for line in _lines(file):
            end = file.tell()
            # The first may be the rest of a line, which is no JSON.
            if (record := decoded(line.decode(errors="replace"))) is None:
                gatherer.skip()
            elif not record.get("isSidechain") and not record.get("isCompactSummary"):
                gatherer.take_record(record)
                for content in self._parse(record):
                    gatherer.take_entry(content.as_entry("", 0, ts=string(record.get("timestamp"))))
            if end >= stop or until():
                break
        return end


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Each finished line, with an empty one in place of one that is too long."""
    while line := file.readline(MAX_LINE):
        rest = line
        while len(rest) == MAX_LINE and not rest.endswith(b"\n"):
            line, rest = b"", file.readline(MAX_LINE)
        if not rest.endswith(b"\n"):
            return
        yield line


def skim_log(log: Log) -> Gist:
    """The gist of a conversation that is no file of lines, from its first and last entries."""
    head, tail = Gatherer(), Gatherer()
    for entry in log.entries(1, min(log.total, ENTRIES // 4)):
        head.take_entry(entry)
    for entry in log.entries(max(1, log.total - ENTRIES), log.total):
        tail.take_entry(entry)
    return attrs.evolve(tail.gist(), first_prompt=head.first_prompt or tail.first_prompt)
