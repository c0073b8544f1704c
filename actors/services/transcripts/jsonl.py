"""A transcript that is one JSON record a line, and only grows.

Memory holds only where each line with entries starts. Entries are parsed again when asked for.
"""

import bisect
import importlib
import json
import os
import subprocess
import sys
import threading
import time
from array import array
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple, Protocol, cast

from crook.actors.services.transcripts import todos
from crook.actors.services.transcripts.entries import Content, unrecognised
from crook.actors.services.transcripts.shapes import STREAMED, Entry, Limits
from crook.actors.services.transcripts.values import string
from crook.actors.support.json_objects import Json, decoded

MAX_LINE = 32 * 1024 * 1024
# Parsing holds the GIL, so in a thread it would slow every chip. More than this goes to a child.
MOST_PARSED_HERE = 2 * 1024 * 1024
CHILD_DEADLINE = 300
MARK = 256


class Format(Protocol):
    """One agent's kind of record. It is a module, so that a child process can import it."""

    __name__: str

    def entries_of(self, record: Json) -> list[Content]: ...

    def take_notes(self, record: Json, notes: dict[str, str]) -> None: ...


class Scan(NamedTuple):
    """What a pass found: the offset of each line with entries, and how many it has."""

    end: int
    offsets: list[int]
    counts: list[int]
    notes: dict[str, str]


def _lines(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Yield each whole line with its offset.

    An unfinished one, perhaps cut inside a character, waits for its end.
    """
    while True:
        offset, line = file.tell(), file.readline(MAX_LINE)
        tail = line
        while len(tail) == MAX_LINE and not tail.endswith(b"\n"):
            line, tail = b"too long", file.readline(MAX_LINE)
        if not tail.endswith(b"\n"):
            return
        yield offset, line


def _parse(form: Format, line: bytes) -> tuple[Json, list[Content]]:
    record = decoded(line.decode(errors="replace"))
    if record is None:
        return {}, unrecognised("a record that cannot be read") if line.strip() else []
    return record, form.entries_of(record)


def scan(form: Format, file: BinaryIO, start: int, notes: dict[str, str]) -> Scan:
    """Index the file from `start` to its last whole line."""
    end, offsets, counts = file.seek(start), [], []
    for offset, line in _lines(file):
        record, entries = _parse(form, line)
        form.take_notes(record, notes)
        end = file.tell()
        if entries:
            offsets.append(offset)
            counts.append(len(entries))
    return Scan(end, offsets, counts, notes)


def _scan_in_child(form: Format, file: BinaryIO, start: int, notes: dict[str, str]) -> Scan:
    """As `scan`, in a child process that runs this module. Raises OSError."""
    command = [sys.executable, "-P", "-m", __name__, form.__name__, str(file.fileno()), str(start)]
    try:
        printed = subprocess.run(
            command,
            input=json.dumps(notes).encode(),
            capture_output=True,
            pass_fds=[file.fileno()],
            timeout=CHILD_DEADLINE,
            check=True,
        ).stdout
    except subprocess.SubprocessError as error:
        raise OSError("the transcript could not be indexed") from error
    return Scan(*json.loads(printed))


class JsonlLog:
    """The Log of a file with one record a line.

    `read_saved` gives an output that the agent saved to a file, or None if that is gone.
    """

    def __init__(
        self, path: str, form: Format, read_saved: Callable[[str], str | None] = lambda name: None
    ) -> None:
        self.generation = 0
        self._path = path
        self._format = form
        self._read_saved = read_saved
        self._start_over()

    def _start_over(self) -> None:
        self.total = 0
        self.notes: dict[str, str] = {}
        self._end = 0
        self._mark: object = None
        self._offsets = array("Q")
        self._first_seqs = array("Q")

    def _read_mark(self, file: BinaryIO) -> object:
        """Enough of what was indexed to tell whether this is still that file."""
        size, descriptor = min(MARK, self._end), file.fileno()
        edges = os.pread(descriptor, size, 0), os.pread(descriptor, size, self._end - size)
        return os.fstat(descriptor).st_ino, edges

    def catch_up(self) -> None:
        try:
            file = open(self._path, "rb")  # noqa: SIM115
        except FileNotFoundError:
            return
        with file:
            if self._end and self._read_mark(file) != self._mark:
                self.generation += 1
                self._start_over()
            unread = os.fstat(file.fileno()).st_size - self._end
            read = _scan_in_child if unread > MOST_PARSED_HERE else scan
            self._end, offsets, counts, self.notes = read(self._format, file, self._end, self.notes)
            self._offsets.extend(offsets)
            for count in counts:
                self._first_seqs.append(self.total + 1)
                self.total += count
            self._mark = self._read_mark(file)

    def entries(self, first: int, last: int, limits: Limits = STREAMED) -> list[Entry]:
        found: list[Entry] = []
        if first > last:
            return found
        lines = range(*(bisect.bisect_right(self._first_seqs, seq) for seq in (first, last)))
        with open(self._path, "rb") as file:
            for at in range(lines.start - 1, lines.stop):
                file.seek(self._offsets[at])
                record, contents = _parse(self._format, next(_lines(file), (0, b""))[1])
                line_id = string(record.get("uuid")) or f"@{self._offsets[at]}"
                ts, parent = string(record.get("timestamp")), string(record.get("parentUuid"))
                for number, content in enumerate(contents):
                    entry_id = f"{line_id}#{number if content.block is None else content.block}"
                    seq = self._first_seqs[at] + number
                    if first <= seq <= last:
                        full = self._completed(content, limits)
                        found.append(full.as_entry(entry_id, seq, limits, ts=ts, parent_id=parent))
        return found

    def _completed(self, content: Content, limits: Limits) -> Content:
        """Give a result what its own record lacks: a saved output, and the to-do list."""
        if (result := content.result) is None:
            return content
        if result.saved_as and limits.is_whole and (saved := self._read_saved(result.saved_as)):
            result = result._replace(output=saved, saved_as="")
        items = todos.list_after(result.call_id, self.notes)
        return content._replace(result=result._replace(todos=items))

    def last_activity_ms(self) -> int | None:
        return modified_ms(self._path)


def modified_ms(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns // 1_000_000
    except OSError:
        return None


def first_records(path: str, count: int) -> Iterator[Json]:
    """Yield a file's first records, or none if it cannot be read."""
    try:
        with open(path, "rb") as file:
            for _, (_, line) in zip(range(count), _lines(file), strict=False):
                yield decoded(line) or {}
    except OSError:
        return


def _end_with_parent() -> None:
    """Exit once the daemon has gone."""
    parent = os.getppid()
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    os.nice(10)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _form = cast(Format, importlib.import_module(sys.argv[1]))
    with open(int(sys.argv[2]), "rb") as _file:
        print(json.dumps(scan(_form, _file, int(sys.argv[3]), json.load(sys.stdin))))
