"""Stands between a Broker and a data server, to watch their calls and to cut replies."""

import socket
import threading
from contextlib import suppress

SERVER_HOST = "127.0.0.1"
RELAY_HOST = "127.0.0.2"


class Relay:
    """Listens at RELAY_HOST on the port of a server that is to advertise that host."""

    def __init__(self, port):
        self.port = port
        self.address = f"{RELAY_HOST}:{port}"
        self.reset()
        self._listener = socket.create_server((RELAY_HOST, port))
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def reset(self, *, cut_after=None, hold_after=None):
        """Forgets what has passed. Once that many more bytes of replies have, the connection is
        cut: at once, or after being held until cut() is called."""
        self.requests = 0
        self.replies = bytearray()
        self.reached = threading.Event()
        self._limit = hold_after if cut_after is None else cut_after
        self._may_cut = threading.Event()
        if hold_after is None:
            self.cut()

    def cut(self):
        self._may_cut.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with (
            client,
            suppress(OSError),
            socket.create_connection((SERVER_HOST, self.port)) as server,
        ):
            for end in client, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_requests, args=[client, server], daemon=True).start()
            try:
                self._pass_replies(server, client)
            finally:
                for end in client, server:
                    with suppress(OSError):
                        end.shutdown(socket.SHUT_RDWR)

    def _pass_requests(self, client, server):
        with suppress(OSError):
            while data := client.recv(1 << 16):
                self.requests += data.count(b"POST /ogham/internal/v1/fragment ")
                server.sendall(data)
        with suppress(OSError):
            server.shutdown(socket.SHUT_WR)  # Its last words can still be heard.

    def _pass_replies(self, server, client):
        while data := server.recv(1 << 16):
            room = len(data) if self._limit is None else self._limit - len(self.replies)
            self.replies += data
            with suppress(OSError):
                client.sendall(data[:room])
            if room < len(data):
                self._limit = None
                self.reached.set()
                self._may_cut.wait()
                return
