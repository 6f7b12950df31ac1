"""Ogham as a user meets it: a server process, reached over HTTP."""

import http.client
import json
import os
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from bench.workloads import BUILD, Query, Table

Rows = list[list[Any]]

CONTEXT = {
    "useApproximateTopN": False,
    "useApproximateCountDistinct": False,
    "useCache": False,
    "populateCache": False,
}
INPUT_FORMATS: dict[str, dict[str, Any]] = {  # By the file's suffix.
    ".json": {"type": "json"},
    ".csv": {"type": "csv", "findColumnsFromHeader": True},
    ".parquet": {"type": "parquet"},
}
BYTES_PER_UNIT = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
IDLE_SECONDS_MAX = 60  # The server closes a connection that has been idle for twice as long.


def sql_request(sql: str, context: dict[str, bool] | None = None) -> dict[str, Any]:
    """The cache is off unless `context` says otherwise."""
    return {"query": sql, "resultFormat": "array", "context": CONTEXT | (context or {})}


class Client:
    """One connection to a server on this machine."""

    name = "Ogham"

    def __init__(self, port: int) -> None:
        self.port = port
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        self.last_used = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def request(self, method: str, path: str, body: object = None) -> tuple[int, bytes]:
        if time.monotonic() - self.last_used > IDLE_SECONDS_MAX:
            self.connection.close()
        self.last_used = time.monotonic()
        encoded = None if body is None else json.dumps(body).encode()
        self.connection.request(method, path, encoded, {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        return response.status, response.read()

    def call(self, method: str, path: str, body: object = None) -> Any:
        status, reply = self.request(method, path, body)
        if status >= 300:
            raise RuntimeError(f"{self.name} answered {path} with {status}: {reply.decode()}")
        return json.loads(reply)

    def query(self, sql: str, context: dict[str, bool] | None = None) -> Rows:
        rows: Rows = self.call("POST", "/druid/v2/sql", sql_request(sql, context))
        return rows

    def spellings(self, query: Query) -> list[str]:
        return [query.sql]

    def run_task(
        self, table: Table, path: Path, meanwhile: Callable[[], None] = lambda: None
    ) -> str:
        """Returns the task's id once the rows are durable and can be queried."""
        task: str = self.call("POST", "/druid/indexer/v1/task", ingestion_task(table, path))["task"]
        while True:
            meanwhile()
            status = self.call("GET", f"/druid/indexer/v1/task/{task}/status")["status"]
            if status["status"] == "SUCCESS":
                return task
            if status["status"] == "FAILED":
                raise RuntimeError(f"{self.name} could not load {path}: {status['errorMsg']}")
            time.sleep(0.02)


class Ogham(Client):
    def __init__(self, data_dir: Path, threads: int, *flags: str) -> None:
        self.data_dir = data_dir
        command = [str(BUILD / "ogham"), "serve", "--port", "0", "--data-dir", str(data_dir)]
        command += ["--threads", str(threads), "--allow-read", str(data_dir.parent), *flags]
        with data_dir.with_suffix(".log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        assert self.process.stdout is not None
        address = re.search(r"127\.0\.0\.1:(\d+)", self.process.stdout.readline())
        if address is None:
            raise RuntimeError(f"Ogham did not start; see {data_dir.with_suffix('.log')}")
        super().__init__(int(address[1]))
        self.connection.connect()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self.process.terminate()
        self.process.communicate()

    def version(self) -> str:
        return subprocess.check_output([BUILD / "ogham", "--version"], text=True).split()[-1]

    def load(self, table: Table, path: Path) -> int:
        """Returns the most anonymous memory that the server was seen to hold meanwhile."""
        samples: list[int] = []
        self.run_task(table, path, lambda: samples.append(self.memory_bytes("RssAnon")))
        return max(samples)

    def memory_bytes(self, measure: str) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.split(f"{measure}:")[1].split()[0])

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        user, system = fields[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def disk_bytes(self) -> int:
        """A file with several names counts once."""
        files = [path.stat() for path in self.data_dir.rglob("*") if path.is_file()]
        return sum({file.st_ino: file.st_size for file in files}.values())

    def index_bytes(self) -> int:
        return sum(map(index_bytes_of, (self.data_dir / "deep-storage").rglob("*.ogham")))


def index_bytes_of(segment: Path) -> int:
    """The sum of the last column of `ogham segment inspect`, which rounds to a tenth of a unit."""
    listing = subprocess.check_output([BUILD / "ogham", "segment", "inspect", segment], text=True)
    header, *columns = listing.partition("\n\n")[2].splitlines()
    assert header.split()[-1] == "index", header
    sizes = [line.split()[-2:] for line in columns if not line.rstrip().endswith("-")]
    return round(sum(float(amount) * BYTES_PER_UNIT[unit] for amount, unit in sizes))


def data_schema(table: Table) -> dict[str, Any]:
    dimensions = [{"type": kind, "name": name} for name, kind in table.columns.items()]
    return {
        "dataSource": table.name,
        "timestampSpec": {"column": "__time", "format": "iso"},
        "dimensionsSpec": {"dimensions": dimensions},
        "granularitySpec": {
            "segmentGranularity": table.segment_granularity,
            "queryGranularity": "none",
            "rollup": False,
        },
    }


def ingestion_task(table: Table, path: Path) -> dict[str, Any]:
    return {
        "type": "index_parallel",
        "spec": {
            "dataSchema": data_schema(table),
            "ioConfig": {
                "type": "index_parallel",
                "inputSource": {"type": "local", "files": [str(path)]},
                "inputFormat": INPUT_FORMATS[path.suffix],
            },
        },
    }
