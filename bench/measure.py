"""Loading a workload into each engine, and timing its queries."""

import shutil
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bench.answers import ExpectedAnswer, ExpectedEstimates
from bench.duckdb_engine import DuckDb
from bench.ogham_engine import Ogham
from bench.workloads import EVENTS, Query, Workload

PATIENCE_SECONDS = 120
DUCKDB = "DuckDB"
DUCKDB_ENUM = "DuckDB ENUM"


@dataclass
class Load:
    input_bytes: int
    seconds: dict[str, float] = field(default_factory=dict)  # By engine.
    disk_bytes: dict[str, int] = field(default_factory=dict)


@dataclass
class Timing:
    query: Query
    first: dict[str, float] = field(default_factory=dict)  # Seconds, by engine.
    rounds: dict[str, list[float]] = field(default_factory=dict)

    def medians(self) -> dict[str, float]:
        return {engine: statistics.median(times) for engine, times in self.rounds.items()}


@dataclass
class Start:
    first_answer_seconds: float
    idle_bytes: int


@dataclass
class TightLoad:
    input_bytes: int
    memory_bytes: int
    peak_bytes: int


def say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def timed[T](action: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def wait_until(condition: Callable[[], bool], pause_seconds: float = 0.01) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"Gave up waiting for {condition}")
        time.sleep(pause_seconds)


def read_through(path: Path) -> None:
    """Puts as much of a file in the page cache as fits, for each engine alike."""
    with path.open("rb", buffering=0) as file:
        while file.read(1 << 24):
            pass


def load(workload: Workload, rows: int, folder: Path, threads: int) -> Load:
    """Fills an empty folder with each engine's copy of the tables. Only the first is timed."""
    say(f"{workload.name}: generating {rows:,} rows")
    paths = [folder / f"{table.name}.json" for table in workload.tables]
    for table, path in zip(workload.tables, paths, strict=True):
        table.generate(rows, path)

    result = Load(paths[0].stat().st_size)
    for open_engine in (
        partial(Ogham, folder / "ogham", threads),
        partial(DuckDb, DUCKDB, folder / "varchar.duckdb", threads),
    ):
        with open_engine() as engine:
            say(f"{workload.name}: loading into {engine.name}")
            read_through(paths[0])
            result.seconds[engine.name], _ = timed(
                partial(engine.load, workload.tables[0], paths[0])
            )
            for table, path in zip(workload.tables[1:], paths[1:], strict=True):
                engine.load(table, path)
        result.disk_bytes[engine.name] = engine.disk_bytes()
    for path in paths:
        path.unlink()

    say(f"{workload.name}: copying into {DUCKDB_ENUM}")
    with DuckDb(DUCKDB_ENUM, folder / "enum.duckdb", threads) as enums:
        enums.copy_with_enums(workload.tables, folder / "varchar.duckdb")
    result.disk_bytes[DUCKDB_ENUM] = enums.disk_bytes()
    return result


def expect(query: Query, reference: DuckDb) -> ExpectedAnswer | ExpectedEstimates:
    if query.is_approximate:
        return ExpectedEstimates(query.sql, reference.query)
    return ExpectedAnswer(query.sql, reference.query)


def time_queries(queries: list[Query], folder: Path, threads: int, rounds: int) -> list[Timing]:
    """Starts each engine afresh, and interleaves engines and queries. A wrong answer is fatal."""
    with DuckDb(DUCKDB, folder / "varchar.duckdb", threads) as reference:
        expected = {query: expect(query, reference) for query in queries}
    for path in folder.rglob("*"):
        if path.is_file():
            read_through(path)

    timings = [Timing(query) for query in queries]
    with ExitStack() as stack:
        engines: list[Ogham | DuckDb] = [
            stack.enter_context(Ogham(folder / "ogham", threads)),
            stack.enter_context(DuckDb(DUCKDB, folder / "varchar.duckdb", threads)),
            stack.enter_context(DuckDb(DUCKDB_ENUM, folder / "enum.duckdb", threads)),
        ]
        for round_number in range(rounds + 1):
            for timing in timings:
                for engine in engines:
                    seconds, rows = timed(partial(engine.query, timing.query.sql))
                    # DuckDB's own sketches promise less.
                    is_checked = isinstance(engine, Ogham) or not timing.query.is_approximate
                    if is_checked and (difference := expected[timing.query].difference(rows)):
                        raise SystemExit(
                            f"{engine.name} got {timing.query.name} wrong: {difference}"
                        )
                    if round_number == 0:
                        timing.first[engine.name] = seconds
                    else:
                        timing.rounds.setdefault(engine.name, []).append(seconds)
    return timings


def measure_start(workload: Workload, folder: Path, threads: int) -> Start:
    """From launching the server on the loaded data to its first answer."""
    start = time.perf_counter()
    with Ogham(folder / "ogham", threads) as ogham:
        idle_bytes = ogham.memory_bytes("VmRSS")
        ogham.query(f"SELECT COUNT(*) FROM {workload.tables[0].name}")
        return Start(time.perf_counter() - start, idle_bytes)


def measure_tight_load(rows: int, folder: Path, threads: int) -> TightLoad:
    """Loads events under a --memory of a tenth of the file's size."""
    say(f"loading {rows:,} events with little memory")
    folder.mkdir()
    path = folder / "events.json"
    EVENTS.generate(rows, path)
    input_bytes = path.stat().st_size
    megabytes = input_bytes // 10 >> 20
    with Ogham(folder / "ogham", threads, "--memory", f"{megabytes}M") as ogham:
        peak_bytes = ogham.load(EVENTS, path)
        if ogham.query("SELECT COUNT(*) FROM events") != [[rows]]:
            raise SystemExit("Ogham lost rows when loading with little memory")
    shutil.rmtree(folder)
    return TightLoad(input_bytes, megabytes << 20, peak_bytes)
