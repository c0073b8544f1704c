"""A TCP proxy in front of a daemon, which can be slow or stop forwarding without a word."""

import contextlib
import queue
import socket
import threading
import time

from tests.support import network


class BadLink:
    """`round_trip` is in seconds. `rate` is in bytes a second, for each way of each connection.

    `carried` counts the bytes that it has taken, both ways.
    """

    def __init__(self, daemon, cleanup, round_trip=0.0, rate=None):
        self._target, self._round_trip, self._rate = daemon.address, round_trip, rate
        self._is_up, self._era, self._sockets = True, 0, []
        self.carried, self._counting = 0, threading.Lock()
        self._listener = socket.create_server((network.ADDRESS, 0))
        self.url = (
            f"{daemon.url.partition(':')[0]}://{network.NAME}:{self._listener.getsockname()[1]}"
        )
        cleanup.callback(self._close)
        _in_thread(self._accept)

    def drop(self):
        """Each connection, and each one made until `restore`, stays open and silent for good."""
        self._is_up = False
        self._era += 1

    def restore(self):
        self._is_up = True

    def _close(self):
        for one in (self._listener, *self._sockets):
            with contextlib.suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def _accept(self):
        while True:
            near, _ = self._listener.accept()
            self._sockets.append(near)
            if self._is_up:
                try:
                    self._sockets.append(far := socket.create_connection(self._target))
                except ConnectionRefusedError:
                    near.close()
                    continue
                for one in (near, far):
                    one.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                connected_at = time.monotonic() + self._round_trip  # TCP's own handshake.
                for source, sink in ((near, far), (far, near)):
                    under_way = queue.SimpleQueue()
                    _in_thread(self._read, source, under_way, connected_at)
                    _in_thread(self._write, sink, under_way, self._era)

    def _read(self, source, under_way, connected_at):
        data = True
        while data:
            try:
                data = source.recv(4096)
            except OSError:
                data = b""
            with self._counting:
                self.carried += len(data)
            under_way.put((max(time.monotonic(), connected_at) + self._round_trip / 2, data))

    def _write(self, sink, under_way, era):
        while True:
            due, data = under_way.get()
            time.sleep(max(0, due - time.monotonic(), len(data) / self._rate if self._rate else 0))
            if era != self._era:
                return
            if not data:
                sink.shutdown(socket.SHUT_WR)
                return
            sink.sendall(data)


def _in_thread(work, *arguments):
    def run():
        with contextlib.suppress(OSError):  # Its socket has closed.
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()
