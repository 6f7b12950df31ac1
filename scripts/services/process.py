"""A child process that is signalled along with its descendants, and never outlives its parent.

Run as a program, this file is the guard that sees to the latter.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

PATIENCE_SECONDS = 120  # Only ends a wait that would never end.


def status_of(pid: int | str) -> tuple[str, int]:
    """A process's state, as a letter, and its parent. X stands for one that is gone."""
    try:
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return "X", 0
    return state, int(parent)


def children_of(pid: int) -> list[int]:
    everyone = filter(str.isdigit, os.listdir("/proc"))
    return [int(other) for other in everyone if status_of(other)[1] == pid]


def send(pids: Sequence[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def wait_for_state(pid: int, states: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while status_of(pid)[0] not in states and time.monotonic() < deadline:
        time.sleep(0.002)


def freeze(pid: int) -> list[int]:
    """Stops a process and its descendants, and returns them all.

    A process group would not do, for each of PostgreSQL's children starts its own.
    """
    send([pid], signal.SIGSTOP)
    wait_for_state(pid, "TZX")  # Until then it may fork.
    return [pid, *(other for child in children_of(pid) for other in freeze(child))]


def kill_family(pid: int) -> None:
    family = freeze(pid)
    send(family, signal.SIGKILL)
    for member in family:
        wait_for_state(member, "ZX")


class Process:
    """Has a session of its own, so that Ctrl-C reaches only the parent, which stops it in turn."""

    def __init__(
        self, command: Sequence[str | Path], log: Path, environment: Mapping[str, str] | None = None
    ) -> None:
        self.log = log
        self._paused: list[int] = []
        with log.open("a") as output:
            self._child = subprocess.Popen(
                command,
                cwd=log.parent,
                env={**os.environ, **(environment or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, str(self._child.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def pid(self) -> int:
        return self._child.pid

    def is_running(self) -> bool:
        # Leaves a dead child unreaped, so that its id stays its own while the guard lives.
        return self._child.returncode is None and status_of(self._child.pid)[0] != "Z"

    def pause(self) -> None:
        self._paused = freeze(self._child.pid)

    def resume(self) -> None:
        send(self._paused[::-1], signal.SIGCONT)
        self._paused = []

    def stop(self, number: signal.Signals = signal.SIGTERM) -> None:
        """Asks it to end, and kills it if it will not."""
        if self.is_running():
            self.resume()
            send([self._child.pid], number)
            wait_for_state(self._child.pid, "ZX")
        self.kill()

    def kill(self) -> None:
        if self._child.returncode is not None:
            return
        kill_family(self._child.pid)
        self._guard.kill()
        self._guard.communicate()
        self._child.wait()


if __name__ == "__main__":
    sys.stdin.read()  # Returns when the parent ends, however it does.
    kill_family(int(sys.argv[1]))
