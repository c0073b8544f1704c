"""A network of the tests' own, with an address and a name that stand in for a tailnet's.

Inside it no test can reach a listener that is not its own. Where Linux will not give us one, the
tests that need it skip.
"""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import sys
import tempfile

ADDRESS = "192.0.2.1"
NAME = "box.tailnet.test"
# Push services must have public addresses. In here, this one is ours too.
PUBLIC_ADDRESS = "192.88.99.1"
PUSH_NAMES = "push.service.test web.push.apple.com fcm.googleapis.com oauth2.googleapis.com"
MARK = "TESTS_HAVE_OWN_NETWORK"
NEW_MOUNTS, NEW_USER, NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
BIND, PRIVATE_TREE = 0x1000, 0x44000
SET_FLAGS, SET_ADDRESS, SET_NETMASK = 0x8914, 0x8916, 0x891C


def _libc(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(ctypes.get_errno(), name)


def _new_network():
    _libc("unshare", NEW_NETWORK)
    with socket.socket() as control:
        fcntl.ioctl(control, SET_FLAGS, struct.pack("16sH22x", b"lo", 0x49))
        for label, address in ((b"lo:1", ADDRESS), (b"lo:2", PUBLIC_ADDRESS)):
            for request, value in ((SET_ADDRESS, address), (SET_NETMASK, "255.255.255.255")):
                packed = struct.pack("16sH2x4s16x", label, socket.AF_INET, socket.inet_aton(value))
                fcntl.ioctl(control, request, packed)


def _enter():
    uid, gid = os.getuid(), os.getgid()
    if uid:
        _libc("unshare", NEW_USER)
        for name, text in (
            ("setgroups", "deny"),
            ("uid_map", f"0 {uid} 1"),
            ("gid_map", f"0 {gid} 1"),
        ):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    _libc("unshare", NEW_MOUNTS)
    _libc("mount", b"none", b"/", None, ctypes.c_ulong(PRIVATE_TREE), None)
    with tempfile.NamedTemporaryFile("w") as hosts:
        hosts.write(f"127.0.0.1 localhost\n::1 localhost\n{ADDRESS} {NAME}\n")
        hosts.write(f"{PUBLIC_ADDRESS} {PUSH_NAMES}\n")
        hosts.flush()
        os.chmod(hosts.name, 0o644)
        _libc("mount", hosts.name.encode(), b"/etc/hosts", None, ctypes.c_ulong(BIND), None)
    _new_network()


def isolate():
    """For this process and all that it starts. Each parallel worker gets a network to itself."""
    if sys.platform != "linux":
        return
    if is_isolated():
        _new_network()
    # A half-made namespace cannot be left, so try it in another process first.
    elif subprocess.run([sys.executable, "-I", __file__], capture_output=True).returncode == 0:
        _enter()
        os.environ[MARK] = "1"


def is_isolated():
    return MARK in os.environ


if __name__ == "__main__":
    _enter()
