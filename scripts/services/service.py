"""What all services share."""

import http.client
import re
import signal
import socket
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from scripts.services.packages import OPENSSL, Command, java_program, run
from scripts.services.process import PATIENCE_SECONDS, Process

HOST = "127.0.0.1"

Config = dict[str, str | int | bool | list[str]]


class Service(ABC):
    """A server on free loopback ports, with its data and logs in `folder`. Runs within `with`.

    Unless it `syncs`, its data survives kill -9 but not a power cut, and it recovers much sooner.
    """

    stop_signal = signal.SIGTERM

    def __init__(self, folder: Path | str, *, syncs: bool = True) -> None:
        self.syncs = syncs
        self.folder = Path(folder).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.processes: dict[str, Process] = {}
        self._reservations: list[socket.socket] = []
        self._names: Counter[str] = Counter()
        self.port = self.reserve_port()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for reservation in self._reservations:
            reservation.close()

    @abstractmethod
    def launch(self) -> None:
        """Installs and initialises the service if need be, and calls spawn()."""

    @abstractmethod
    def answers(self) -> bool:
        """Whether it is ready for work. May raise OSError instead of saying no."""

    @abstractmethod
    def config(self, name: str) -> Config:
        """Makes a namespace, and returns the section of Ogham's configuration that uses it.

        Each call makes another, but the same calls on the same folder find the same ones again.
        """

    def start(self) -> None:
        """Brings it back from any state, on the same ports and data, and waits until it answers."""
        self.resume()
        for name, process in list(self.processes.items()):
            if not process.is_running():
                self.processes.pop(name).kill()
        try:
            self.launch()
            self.wait_until(self.answers)
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        for process in reversed(self.processes.values()):
            process.stop(self.stop_signal)

    def kill(self) -> None:
        """kill -9."""
        for process in self.processes.values():
            process.kill()

    def pause(self) -> None:
        """SIGSTOP: connections stay open, and nothing answers."""
        for process in self.processes.values():
            process.pause()

    def resume(self) -> None:
        for process in self.processes.values():
            process.resume()

    def spawn(
        self, name: str, command: Command, environment: Mapping[str, str] | None = None
    ) -> None:
        """Starts one of the service's processes, unless it is running."""
        if name not in self.processes:
            self.processes[name] = Process(command, self.folder / f"{name}.log", environment)

    def java(self, jars: Path, *arguments: str) -> Command:
        """A command for a small, quick virtual machine that finds its settings in the folder."""
        frugal = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
        frugal += ["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"]
        local = ["-Djava.net.preferIPv4Stack=true", f"-Djava.io.tmpdir={self.folder}"]
        return [java_program("java"), *frugal, *local, "-cp", f"{self.folder}:{jars}/*", *arguments]

    def reserve_port(self) -> int:
        """A port on which the server can listen, and which nothing takes while it is down."""
        reservation = socket.socket()
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind((HOST, 0))
        self._reservations.append(reservation)
        return int(reservation.getsockname()[1])

    def fresh_name(self, name: str) -> str:
        """A name like `name` that any service accepts, and that this one has not yet given out."""
        plain = re.sub(r"[^a-z0-9]+", "_", name.lower())[:40]
        self._names[plain] += 1
        return f"{plain}_{self._names[plain]}"

    def ask(self, request: bytes) -> bytes:
        """The start of the reply to a request on the main port."""
        with socket.create_connection((HOST, self.port), timeout=1) as connection:
            connection.sendall(request)
            return connection.recv(4096)

    def http(
        self, method: str, path: str, port: int | None = None, body: bytes | None = None
    ) -> tuple[int, bytes]:
        with closing(http.client.HTTPConnection(HOST, port or self.port, timeout=30)) as connection:
            connection.request(method, path, body)
            response = connection.getresponse()
            return response.status, response.read()

    def wait_until(self, answers: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with suppress(OSError, http.client.HTTPException):
                if answers():
                    return
            ended = [process for process in self.processes.values() if not process.is_running()]
            if ended or time.monotonic() > deadline:
                logs = [process.log for process in ended or self.processes.values()]
                tails = "\n".join(log.read_text(errors="replace")[-4000:] for log in logs)
                raise RuntimeError(f"{type(self).__name__} did not start:\n{tails}")
            time.sleep(0.05)


def make_certificate(folder: Path) -> None:
    """Writes server.key and server.crt, which is its own authority and names only HOST."""
    request = ["req", "-x509", "-noenc", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    request += ["-days", "3650", "-subj", "/CN=ogham-test", "-addext", f"subjectAltName=IP:{HOST}"]
    run([OPENSSL, *request, "-keyout", folder / "server.key", "-out", folder / "server.crt"])
