"""How the time and the memory of a load grow with its rows, and with its time chunks."""

import random
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from bench.ogham_engine import Ogham
from bench.workloads import Table, typed

MEMORY_MEGABYTES = 256
FACTOR = 10
MILLIS_PER_DAY = 86_400_000
DAYS = 30
MANY_DAYS = 10_000

COLUMNS = typed("string", "user page") | typed("long", "bytes") | typed("double", "price")
FLAT = Table("flat", "day", COLUMNS)
NESTED = Table("nested", "day", COLUMNS | {"details": "json"})


@dataclass(frozen=True)
class Load:
    rows: int
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def write_rows(table: Table, rows: int, days: int, path: Path) -> None:
    """In no order of time."""
    below = random.Random(rows).randrange
    with path.open("w") as file:
        for _ in range(rows):
            moment = time.gmtime(below(days * MILLIS_PER_DAY) // 1000)
            fields = (
                f'"__time":"{time.strftime("%Y-%m-%dT%H:%M:%SZ", moment)}",'
                f'"user":"u{below(1_000_000)}","page":"/page/{below(5000)}",'
                f'"bytes":{below(100_000)},"price":{below(10_000) / 100}'
            )
            if "details" in table.columns:
                fields += (
                    f',"details":{{"order":{below(10**9)},"coupon":"c{below(100)}",'
                    f'"device":{{"os":"os{below(8)}","width":{below(4000)}}}}}'
                )
            file.write(f"{{{fields}}}\n")


def load_once(table: Table, rows: int, path: Path, threads: int) -> Load:
    data_dir = path.with_name("ogham")
    with Ogham(data_dir, threads, "--memory", f"{MEMORY_MEGABYTES}M") as ogham:
        started = time.perf_counter()
        peak_bytes = ogham.load(table, path)
        load = Load(rows, time.perf_counter() - started, ogham.cpu_seconds(), peak_bytes)
        if ogham.query(f"SELECT COUNT(*) FROM {table.name}") != [[rows]]:
            raise SystemExit(f"Ogham lost rows of {table.name}")
    shutil.rmtree(data_dir)
    return load


def median_load(table: Table, rows: int, days: int, folder: Path, threads: int) -> Load:
    """Of three."""
    path = folder / "rows.json"
    write_rows(table, rows, days, path)
    loads = [load_once(table, rows, path, threads) for _ in range(3)]
    return sorted(loads, key=lambda load: load.seconds)[1]


def describe_load(name: str, load: Load, growth: str = "") -> str:
    figures = f"{load.seconds:.2f} | {load.cpu_seconds:.2f} | {load.peak_bytes >> 20}"
    return f"| {name} | {load.rows:,} | {figures} | {growth} |"


def describe(rows: int, folder: Path, threads: int) -> str:
    """Loads `rows` and a tenth as many, and gives a table in Markdown."""
    folder.mkdir()
    lines = [
        f"### Loading unsorted rows with --memory {MEMORY_MEGABYTES}M\n",
        f"| Input | Rows | Seconds | CPU seconds | Peak MiB | Time for {FACTOR} times the rows |",
        "|---|--:|--:|--:|--:|--:|",
    ]
    for name, table in ("Flat", FLAT), ("With a JSON column", NESTED):
        few = median_load(table, rows // FACTOR, DAYS, folder, threads)
        many = median_load(table, rows, DAYS, folder, threads)
        lines.append(describe_load(name, few))
        lines.append(describe_load(name, many, f"{many.seconds / few.seconds:.1f} times"))
    spread = median_load(FLAT, rows // FACTOR, MANY_DAYS, folder, threads)
    lines.append(describe_load(f"Flat, over {MANY_DAYS:,} chunks", spread))
    shutil.rmtree(folder)
    return "\n".join(lines) + "\n"
