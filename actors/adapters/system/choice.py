"""Which side of each seam this machine uses."""

import sys
from collections.abc import Callable

import attrs

from crook.actors.adapters.system.files import FileWatcher
from crook.actors.adapters.system.listeners import ListenerTable
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.terminal_writes import NoTerminalWrites, TerminalWrites


@attrs.frozen(kw_only=True)
class System:
    """One implementation of each seam to the operating system."""

    name: str
    processes: ProcessTable
    listeners: ListenerTable
    open_file_watcher: Callable[[], FileWatcher]
    # For whole repos. The other must also see sockets, and writes to files that stay open.
    open_repo_watcher: Callable[[], FileWatcher]
    open_terminal_writes: Callable[[], TerminalWrites]  # The wiring opens one, for all to share.


def choose_system(*, portable: bool) -> System:
    """Linux's own implementations where they apply, and otherwise the portable ones.

    Each side is imported only where it is used, because the other may not import.
    """
    if sys.platform == "linux" and not portable:
        from crook.actors.adapters.system.linux_files import InotifyWatcher
        from crook.actors.adapters.system.linux_listeners import LinuxListenerTable
        from crook.actors.adapters.system.linux_processes import LinuxProcessTable
        from crook.actors.adapters.system.linux_terminal_writes import InotifyTerminalWrites

        return System(
            name="linux",
            processes=LinuxProcessTable(),
            listeners=LinuxListenerTable(),
            open_file_watcher=InotifyWatcher,
            open_repo_watcher=InotifyWatcher,
            open_terminal_writes=InotifyTerminalWrites,
        )
    from crook.actors.adapters.system.file_events import FileEvents
    from crook.actors.adapters.system.portable_files import PortableWatcher
    from crook.actors.adapters.system.portable_listeners import PortableListenerTable
    from crook.actors.adapters.system.portable_processes import PortableProcessTable

    # On the BSDs watchfiles uses kqueue, which holds a descriptor for every file, ignored or not.
    has_events = sys.platform in ("darwin", "linux")
    return System(
        name="portable",
        processes=PortableProcessTable(),
        listeners=PortableListenerTable(),
        open_file_watcher=PortableWatcher,
        open_repo_watcher=lambda: PortableWatcher(FileEvents() if has_events else None),
        open_terminal_writes=NoTerminalWrites,
    )
