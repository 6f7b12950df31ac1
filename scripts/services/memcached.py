"""A memcached server."""

import getpass
import re
import shutil
import signal
import socket
import time
from urllib.parse import unquote_to_bytes

from scripts.services.packages import from_debian
from scripts.services.service import HOST, Config, Service


class Memcached(Service):
    stop_signal = signal.SIGKILL  # An orderly end takes a second, and saves nothing.

    def launch(self) -> None:
        flags = [f"--listen={HOST}", f"--port={self.port}", "--udp-port=0", "--threads=1"]
        flags += ["--memory-limit=256", f"--user={getpass.getuser()}"]
        if shutil.which("memcached"):
            self.spawn("memcached", ["memcached", *flags])
            return
        root = from_debian("memcached", "memcached")
        libraries = ":".join(map(str, root.glob("usr/lib/*-linux-*")))
        program = root / "usr/bin/memcached"
        self.spawn("memcached", [program, *flags], {"LD_LIBRARY_PATH": libraries})

    def answers(self) -> bool:
        return self.ask(b"version\r\n").startswith(b"VERSION")

    def config(self, name: str) -> Config:
        """memcached has no namespaces, so this empties it."""
        self.ask(b"flush_all\r\n")
        return {"type": "memcached", "hosts": [f"{HOST}:{self.port}"]}

    def keys(self) -> list[bytes]:
        """Those of all the items that it holds."""
        while (dump := self._converse(b"lru_crawler metadump hash\r\n")).startswith(b"BUSY"):
            time.sleep(0.01)
        keys = map(unquote_to_bytes, re.findall(rb"^key=(\S+)", dump, re.MULTILINE))
        return [key for key in keys if self.get(key) is not None]

    def get(self, key: bytes) -> bytes | None:
        head, _, rest = self._converse(b"get %s\r\n" % key).partition(b"\r\n")
        return rest[: int(head.split()[3])] if head.startswith(b"VALUE") else None

    def set(self, key: bytes, item: bytes) -> None:
        self.ask(b"set %s 0 0 %d\r\n%s\r\n" % (key, len(item), item))

    def _converse(self, request: bytes) -> bytes:
        reply = b""
        with socket.create_connection((HOST, self.port), timeout=30) as connection:
            connection.sendall(request)
            while not reply.endswith(b"END\r\n") and not reply.startswith(b"BUSY"):
                if not (piece := connection.recv(1 << 20)):
                    raise ConnectionError("memcached closed the connection.")
                reply += piece
        return reply
