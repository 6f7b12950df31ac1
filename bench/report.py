"""The results, as Markdown."""

import os
import platform
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean

import duckdb

from bench.measure import DUCKDB, DUCKDB_ENUM, Load, Start, TightLoad, Timing
from bench.ogham_engine import Ogham
from bench.workloads import BUILD

MEGABYTE = 1e6


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def speed_up(seconds: dict[str, float]) -> float:
    """Ogham against the faster of DuckDB's two storage forms."""
    return min(seconds[DUCKDB], seconds[DUCKDB_ENUM]) / seconds[Ogham.name]


def millis(seconds: float) -> str:
    return f"{seconds * 1000:.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f}"


def describe_machine() -> str:
    version = subprocess.check_output([BUILD / "ogham", "--version"], text=True).strip()
    models = [
        line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line
    ]
    processor = models[0].partition(":")[2].strip() if models else platform.machine()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{version}; DuckDB {duckdb.__version__}; {processor}, {os.process_cpu_count()} cores, "
        f"{memory:.0f} GiB.\n"
    )


def describe_load(load: Load, rows: int) -> str:
    def figures(engine: str) -> list[str]:
        if (seconds := load.seconds.get(engine)) is None:
            return ["", "", ""]
        megabytes = load.input_bytes / MEGABYTE
        return [f"{seconds:.1f}", f"{rows / seconds:,.0f}", f"{megabytes / seconds:.0f}"]

    return table(
        ["Loading JSON", "seconds", "rows/s", "input MB/s", "MB on disk"],
        (
            [name, *figures(name), f"{size / MEGABYTE:,.0f}"]
            for name, size in load.disk_bytes.items()
        ),
    )


def describe_start(start: Start) -> str:
    return (
        f"Start-up to first answer: {start.first_answer_seconds * 1000:.0f} ms. "
        f"Idle memory: {start.idle_bytes / MEGABYTE:.0f} MB.\n"
    )


def describe_tight_load(load: TightLoad) -> str:
    return (
        f"A file of {load.input_bytes / MEGABYTE:,.0f} MB under a `--memory` of "
        f"{load.memory_bytes / MEGABYTE:,.0f} MB: anonymous memory peaked at "
        f"{load.peak_bytes / MEGABYTE:,.0f} MB, "
        f"{load.peak_bytes / load.memory_bytes:.2f} times that.\n"
    )


def describe_timings(timings: list[Timing], threads: int) -> str:
    engines = [Ogham.name, DUCKDB, DUCKDB_ENUM]
    rows = [
        [
            timing.query.name,
            *(millis(timing.medians()[engine]) for engine in engines),
            f"{speed_up(timing.medians()):.1f}",
            millis(timing.first[Ogham.name]),
            millis(min(timing.first[DUCKDB], timing.first[DUCKDB_ENUM])),
        ]
        for timing in timings
    ]
    title = f"{threads} thread{'s' if threads > 1 else ''}, ms"
    header = [title, *engines, "speed-up", "Ogham first run", "DuckDB first run"]
    return f"{table(header, rows)}\n{summarise(timings)}"


def summarise(timings: list[Timing]) -> str:
    ratios = {timing.query: speed_up(timing.medians()) for timing in timings}
    worst = min(ratios, key=ratios.__getitem__)
    parts = [
        f"Geometric mean: **{geometric_mean(ratios.values()):.1f}** times faster",
        f"worst {ratios[worst]:.1f} ({worst.name})",
    ]
    for kind in sorted({query.kind for query in ratios if query.kind}):
        mean = geometric_mean(ratio for query, ratio in ratios.items() if query.kind == kind)
        parts.append(f"class {kind} {mean:.1f}")
    parts.append(f"first runs {geometric_mean(speed_up(timing.first) for timing in timings):.1f}")
    return "; ".join(parts) + ".\n"
