"""A link to the tests' own server on loopback, which can be slow or can stall."""

import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue


class Link:
    def __init__(self, port, round_trip=0.0):
        self.round_trip = round_trip
        self.flowing = threading.Event()
        self.flowing.set()
        self.stall_at = None  # bytes; the client's message that holds them is cut off half way
        self._far_port, self._sockets = port, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._start(self._accept)

    def to(self, url):
        return url.replace(f":{self._far_port}/", f":{self.port}/")

    def close(self):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
        self.flowing.set()

    def _start(self, work, *arguments):
        def run():
            with suppress(OSError):
                work(*arguments)

        threading.Thread(target=run, name="link", daemon=True).start()

    def _accept(self):
        while True:
            near, _ = self._listener.accept()
            far = socket.create_connection(("127.0.0.1", self._far_port))
            self._sockets += near, far
            for source, target in ((near, far), (far, near)):
                target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._start(self._receive, source, under_way := SimpleQueue())
                self._start(self._deliver, under_way, target)

    def _receive(self, source, under_way):
        with suppress(OSError):
            while data := source.recv(2**16):
                under_way.put((time.monotonic() + self.round_trip / 2, data))
        under_way.put(None)

    def _deliver(self, under_way, target):
        for due, data in iter(under_way.get, None):
            time.sleep(max(due - time.monotonic(), 0))
            if self.stall_at and self.stall_at in data:
                self.stall_at = None
                self.flowing.clear()
                target.sendall(data[: len(data) // 2])
                data = data[len(data) // 2 :]
            self.flowing.wait()
            target.sendall(data)
        self.flowing.wait()
        target.shutdown(socket.SHUT_RDWR)
