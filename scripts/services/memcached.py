"""A memcached server."""

import getpass
import shutil
import signal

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
