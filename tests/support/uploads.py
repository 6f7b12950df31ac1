"""Input for tasks that is sent as uploads, and that can hold a task at a known point."""

import fcntl
import signal

from support.server import wait_until
from support.tasks import json_lines


def upload(api, text):
    """An entry for the `files` of an upload source."""
    text = text if isinstance(text, str | bytes) else json_lines(text)
    return {"upload": api.call("POST", "/ogham/v1/uploads", text)["upload"]}


def uploaded(*files):
    return {"type": "upload", "files": list(files)}


class Lease:
    """Holds up whoever opens a file that nobody has open."""

    def __init__(self, path):
        self._lease = path.open()
        fcntl.fcntl(self._lease, fcntl.F_SETSIG, signal.SIGURG)  # One that is ignored.
        fcntl.fcntl(self._lease, fcntl.F_SETLEASE, fcntl.F_WRLCK)

    def wait_for_reader(self):
        wait_until(lambda: fcntl.fcntl(self._lease, fcntl.F_GETLEASE) != fcntl.F_WRLCK)

    def close(self):
        self._lease.close()


class Gate(Lease):
    """An empty upload in a storage folder, with a lease on its file."""

    def __init__(self, api, deep_storage):
        self.file = upload(api, "")
        super().__init__(deep_storage / "uploads" / self.file["upload"])

    def open(self):
        self.close()
