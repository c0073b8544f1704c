"""A real mount that can be made to hang: a FUSE file system whose server is the test's own.

It needs only /dev/fuse and the tests' own mount namespace. It mirrors a directory, read-only and
with no caching. Run as a script, this file is the server.
"""

import contextlib
import ctypes
import errno
import os
import select
import signal
import struct
import subprocess
import sys

REQUEST = struct.Struct("=IIQQ16x")  # Length, operation, id, node.
REPLY = struct.Struct("=IiQ")  # Length, error, id.
LOOKUP, FORGET, GETATTR, OPEN, READ, RELEASE, INIT = 1, 2, 3, 14, 15, 18, 26
OPENDIR, READDIR, RELEASEDIR, INTERRUPT, BATCH_FORGET = 27, 28, 29, 36, 42
READ_ONLY, DETACH = 1, 2


class Mount:
    """Shows `source` at `path`. Raises OSError where FUSE cannot be mounted."""

    def __init__(self, source, path):
        self.path, self._libc = path, ctypes.CDLL(None, use_errno=True)
        path.mkdir()
        with open("/dev/fuse", "r+b", buffering=0) as device:
            fd = device.fileno()
            options = f"fd={fd},rootmode=40000,user_id={os.getuid()},group_id={os.getgid()}"
            flags = ctypes.c_ulong(READ_ONLY)
            if self._libc.mount(b"test", bytes(path), b"fuse", flags, options.encode()):
                raise OSError(ctypes.get_errno(), "cannot mount FUSE")
            self._server = subprocess.Popen([sys.executable, "-IS", __file__, source], stdin=fd)

    def hang(self):
        """From now on, whatever touches the mount waits."""
        self._server.send_signal(signal.SIGUSR1)
        os.waitid(os.P_PID, self._server.pid, os.WSTOPPED)

    def recover(self):
        self._server.send_signal(signal.SIGCONT)

    def close(self):
        self._server.kill()
        self._server.wait()
        self._libc.umount2(bytes(self.path), DETACH)


def _attributes(path):
    found = os.lstat(path)
    times = [divmod(ns, 10**9) for ns in (found.st_atime_ns, found.st_mtime_ns, found.st_ctime_ns)]
    seconds, nanoseconds = zip(*times, strict=True)
    rest = found.st_mode, found.st_nlink, found.st_uid, found.st_gid, 0, 4096, 0
    return struct.pack("=6Q10I", found.st_ino, found.st_size, 0, *seconds, *nanoseconds, *rest)


def _listing(path, offset, size):
    listing = b""
    for number, name in enumerate(sorted(os.listdir(path))[offset:], offset + 1):
        found = os.lstat(os.path.join(path, name))
        entry = struct.pack("=QQII", found.st_ino, number, len(name), found.st_mode >> 12) + name
        entry += bytes(-len(entry) % 8)
        if len(listing + entry) > size:
            break
        listing += entry
    return listing


def _answer(operation, path, body, paths):
    if operation == INIT:
        return struct.pack("=4I2H2I36x", 7, 31, 0, 0, 16, 12, 65536, 1)
    if operation == LOOKUP:
        child = os.path.join(path, body.rstrip(b"\0"))
        attributes = _attributes(child)
        if child not in paths:
            paths.append(child)
        return struct.pack("=Q32x", paths.index(child)) + attributes
    if operation == GETATTR:
        return bytes(16) + _attributes(path)
    if operation in (READ, READDIR):
        offset, size = struct.unpack_from("=8xQI", body)
        if operation == READDIR:
            return _listing(path, offset, size)
        with open(path, "rb") as file:
            return os.pread(file.fileno(), size, offset)
    if operation in (OPEN, OPENDIR, RELEASE, RELEASEDIR):
        return bytes(16) if operation in (OPEN, OPENDIR) else b""
    raise OSError(errno.ENOSYS, "not served")


def _serve(source):
    """Answer the kernel, on standard input. SIGUSR1 stops it, but only between two requests.

    A process whose request was read and never answered cannot be killed.
    """
    paths = [b"", source]  # By node.
    while True:
        if signal.SIGUSR1 in signal.sigpending():
            signal.sigwait([signal.SIGUSR1])
            os.kill(os.getpid(), signal.SIGSTOP)
        if not select.select([0], [], [], 0.01)[0]:
            continue
        try:
            request = os.read(0, 1 << 20)
        except BlockingIOError:  # Its sender was killed.
            continue
        _, operation, number, node = REQUEST.unpack_from(request)
        if operation in (FORGET, BATCH_FORGET, INTERRUPT):
            continue
        try:
            error, reply = 0, _answer(operation, paths[node], request[REQUEST.size :], paths)
        except OSError as failure:
            error, reply = -failure.errno, b""
        with contextlib.suppress(FileNotFoundError):
            os.write(0, REPLY.pack(REPLY.size + len(reply), error, number) + reply)


if __name__ == "__main__":
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    os.set_blocking(0, False)
    _serve(os.fsencode(sys.argv[1]))
