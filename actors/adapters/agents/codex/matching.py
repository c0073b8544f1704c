"""Which of a server's threads a Codex terminal shows. No I/O.

Folders and start times prove nothing, since several terminals and an editor may share both. But
each terminal serves some tools on a loopback port of its own, and has the server put that port in
the configuration of every thread that it starts or resumes. Those threads are its own. One that it
has left stays loaded for a minute, so the terminal's title, "name | folder", picks among them.
"""

import re
from collections.abc import Collection, Sequence, Set

import attrs

_SPINNER = re.compile("[\u2800-\u28ff]")
_ATTENTION = re.compile(r"^\[ . \] Action Required(?: \| )?")


@attrs.frozen(kw_only=True)
class Terminal:
    """What is known of one running Codex."""

    ports: Set[int] = frozenset()
    title: str = ""
    arguments: Sequence[str] = ()
    uses_server: bool = False  # A thread of this server has had one of its ports.


@attrs.frozen(kw_only=True)
class Candidate:
    """A loaded thread that a terminal could show."""

    id: str  # Later threads have greater ids.
    port: int | None = None
    names: tuple[str, ...] = ()  # Its name and its first prompt. Empty before its first turn.
    last_used: int = 0


def steady_title(title: str) -> str:
    """The title without the parts that say what Codex is doing."""
    return _ATTENTION.sub("", " ".join(_SPINNER.sub("", title).split()))


def name_in(title: str) -> str:
    """The thread's name in a title, "name | folder". Empty before its first prompt."""
    return steady_title(title).rpartition(" | ")[0]


def shown_thread(terminal: Terminal, threads: Collection[Candidate]) -> str | None:
    """The id of the thread that the terminal shows, or None if that is not sure."""
    own = [thread for thread in threads if thread.port in terminal.ports]
    name = name_in(terminal.title)
    named = [thread for thread in threads if any(_reads(name, full) for full in thread.names)]
    if own_named := [thread for thread in named if thread in own]:
        return own_named[0].id if len(own_named) == 1 else None
    if named:
        return _joined(terminal, named, own)
    if len(own) > 1:
        latest = max(own, key=lambda thread: (thread.last_used, thread.id))
        return None if latest.names else latest.id
    return own[0].id if own else None


def _joined(terminal: Terminal, named: list[Candidate], own: list[Candidate]) -> str | None:
    """A thread that was resumed while it ran, or while another showed it, keeps its old port.

    Its name alone proves it only for a terminal that is known to use this server, and that has
    no new thread of its own whose first prompt may be the same words.
    """
    if len(named) > 1 or any(not thread.names for thread in own):
        return None
    return named[0].id if terminal.uses_server or named[0].id in terminal.arguments else None


def _reads(shown: str, full: str) -> bool:
    """Whether a name in a title, which may be cut short, is this one."""
    full = " ".join(full.split())
    start = shown.removesuffix("...").removesuffix("…")
    return bool(start) and (shown == full or (start != shown and full.startswith(start)))
