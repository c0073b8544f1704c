"""macOS's psutil, on Linux. As a script, this is `crook` running on it.

psutil's own `_psosx.py` runs unchanged, and brings the shifting `create_time` and the terminal map
that is never refreshed. Only its C extension is imitated, from /proc. Each behaviour names its
source: files under psutil/arch in psutil 7.2.2, or under bsd/ in Apple's xnu-11417.

A test steers it through files in HOME, so that it can steer a daemon too.
"""

import builtins
import functools
import importlib
import os
import sys
from pathlib import Path

import psutil

# These have the flag `cs_restricted` where Apple ships them.
APPLES_PROGRAMS = {"sh", "dash", "bash", "zsh", "sleep", "env", "cat", "perl"}
TCP_STATES = (
    *("CLOSED", "LISTEN", "SYN_SENT", "SYN_RECEIVED", "ESTABLISHED", "CLOSE_WAIT", "FIN_WAIT_1"),
    *("CLOSING", "LAST_ACK", "FIN_WAIT_2", "TIME_WAIT"),
)


def _control(name):
    return Path.home() / f".macos-{name}"


def _read_control(name):
    try:
        return _control(name).read_text()
    except FileNotFoundError:
        return ""


def _write_control(name, text):
    _control("new").write_text(text)
    _control("new").replace(_control(name))


def shift_boot_time(seconds):
    """As a sleep or a clock correction does. The kernel's record of each start stays."""
    _write_control("boot", str(seconds))


def break_process(pid, error):
    """Make all but the kernel's own record of a process raise this built-in error. None mends it.

    `psutil_raise_for_pid` in posix/proc.c raises RuntimeError, or any OSError. For arguments,
    `psutil_sysctl_procargs` in osx/proc_utils.c sets an error and returns success: a SystemError.
    """
    _write_control(pid, error.__name__ if error else "")


def _read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except FileNotFoundError:
        raise ProcessLookupError from None


def _stat(pid):
    head, _, tail = _read(pid, "stat").rpartition(b") ")
    return [os.fsdecode(head.partition(b"(")[2]), *tail.decode().split()]


def _may_fail(call):
    """For a call that needs the process to be alive and to answer."""

    @functools.wraps(call)
    def checked(self, pid, *arguments):
        if _stat(pid)[1] == "Z":
            raise self.ZombieProcessError
        if error := _read_control(pid):
            raise getattr(builtins, error)(f"{call.__name__} failed")
        try:
            return call(self, pid, *arguments)
        except FileNotFoundError:
            raise ProcessLookupError from None

    return checked


class Extension:
    """Stands in for `psutil._psutil_osx`."""

    SIDL, SRUN, SSLEEP, SSTOP, SZOMB = range(1, 6)
    PSUTIL_CONN_NONE = 128
    AF_LINK = 18
    heap_info = heap_trim = disk_io_counters = net_io_counters = None

    class ZombieProcessError(Exception):
        pass

    def __init__(self, linux):
        self._linux, self._booted = linux, linux.boot_time()
        self.check_pid_range = linux.cext.check_pid_range
        self.getpagesize, self.net_if_addrs = linux.cext.getpagesize, linux.net_if_addrs
        for number, state in enumerate(TCP_STATES):
            setattr(self, f"TCPS_{state}", number)

    def has_cpu_freq(self):
        return False

    def boot_time(self):
        return self._booted + float(_read_control("boot") or 0)

    def pids(self):
        return [0, *self._linux.pids()]

    def proc_is_zombie(self, pid):
        try:
            return _stat(pid)[1] == "Z"
        except OSError:
            return False

    def proc_kinfo_oneshot(self, pid):
        """osx/proc.c. It works for every process. The start is by the wall (kern/kern_fork.c)."""
        if pid == 0:
            return (0, *[0] * 6, -1, self._booted, self.SIDL, "kernel_task")
        stat, status = _stat(pid), _read(pid, "status")
        ids = [status.partition(label)[2].split()[:3] for label in (b"\nUid:", b"\nGid:")]
        return (
            int(stat[2]),
            *map(int, ids[0] + ids[1]),
            int(stat[5]) or -1,
            self._booted + int(stat[20]) / os.sysconf("SC_CLK_TCK"),
            {"Z": self.SZOMB, "T": self.SSTOP}.get(stat[1], self.SRUN),
            self._name(pid) or stat[0],
        )

    def _name(self, pid):
        """kern/kern_exec.c: 16 characters of the file that was run. No title changes it."""
        try:
            return os.path.basename(os.readlink(f"/proc/{pid}/exe"))[:16]
        except OSError:
            return None

    @_may_fail
    def proc_pidtaskinfo_oneshot(self, pid):
        return (*[0] * 7, sum(self._linux.Process(pid).num_ctx_switches()))

    @_may_fail
    def proc_exe(self, pid):
        return os.readlink(f"/proc/{pid}/exe")

    @_may_fail
    def proc_cwd(self, pid):
        return os.readlink(f"/proc/{pid}/cwd").removesuffix(" (deleted)")

    @_may_fail
    def proc_cmdline(self, pid):
        """osx/proc.c reads as many words as there were, so a title's padding gives empty ones."""
        block = _read(pid, "cmdline")
        words = os.fsdecode(block.rstrip(b"\0")).split("\0") if block else []
        return [*words, "", ""] if block.endswith(b"\0\0") else words

    @_may_fail
    def proc_environ(self, pid):
        """kern/kern_sysctl.c hides those of Apple's programs. osx/proc.c stops at padding."""
        is_hidden = self._name(pid) in APPLES_PROGRAMS or _read(pid, "cmdline").endswith(b"\0\0")
        return "" if is_hidden else os.fsdecode(_read(pid, "environ"))

    @_may_fail
    def proc_num_fds(self, pid):
        return len(os.listdir(f"/proc/{pid}/fd"))

    @_may_fail
    def proc_open_files(self, pid):
        return [(file.path, file.fd) for file in self._linux.Process(pid).open_files()]

    @_may_fail
    def proc_net_connections(self, pid, families, types):
        """An IPv6 socket bound to IPv4 loses its `ffff` (`tcp6_usr_bind`, netinet/tcp_usrreq.c)."""
        kind = next(k for k, v in psutil._common.conn_tmap.items() if v == (families, types))
        states = {"LISTEN": self.TCPS_LISTEN, "NONE": self.PSUTIL_CONN_NONE}

        def shown(end):
            return (end.ip.replace("::ffff:", "::"), end.port) if hasattr(end, "ip") else end

        return [
            (*one[:3], shown(one.laddr), shown(one.raddr), states.get(one.status, 4))
            for one in self._linux.Process(pid).net_connections(kind)
        ]


def imitate(assign=setattr):
    """Put macOS's side of psutil in place of Linux's. `assign` may be monkeypatch's `setattr`."""
    if "psutil._psosx" not in sys.modules:
        psutil._psutil_osx = Extension(psutil._psplatform)
    assign(psutil, "_psplatform", importlib.import_module("psutil._psosx"))
    for name, value in {"LINUX": False, "MACOS": True, "OSX": True}.items():
        assign(psutil, name, value)


if __name__ == "__main__":
    imitate()
    from crook.ops.cli import main

    main(sys.argv[1:])
