"""A network link that a test can break: a loopback port that relays to another."""

import select
import socket
import threading
from contextlib import suppress


class Link:
    def __init__(self, target_port):
        self.target_port = target_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.bytes_received = 0  # From the server.
        self.mend()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def mend(self):
        self.is_silent = False  # Swallows everything.
        self.cut_after = None  # A request with these bytes is carried out, but not answered.
        self.cut_amid = None  # A reply ends before these bytes.
        self.cuts = 0
        self.unanswered = b""

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client):
        target = ("127.0.0.1", self.target_port)
        with suppress(OSError), client, socket.create_connection(target) as server:
            has_lost_bytes = is_doomed = False
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1 << 20)
                if self.is_silent and data:
                    self.unanswered += data
                    has_lost_bytes = True
                elif not data or has_lost_bytes:
                    return
                elif source is client:
                    if self.cut_after and self.cut_after in data:
                        self.cut_after, is_doomed = None, True
                        self.cuts += 1
                    server.sendall(data)
                elif is_doomed:
                    return
                elif self.cut_amid and self.cut_amid in data:
                    client.sendall(data.partition(self.cut_amid)[0])
                    self.cut_amid = None
                    self.cuts += 1
                    return
                else:
                    self.bytes_received += len(data)
                    client.sendall(data)
