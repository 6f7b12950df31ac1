"""The raw figures, and the folder that keeps them beside a workload's data."""

import hashlib
import json
import os
import platform
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

from bench.engines import PRODUCTS, slug
from bench.ogham_engine import Ogham
from bench.workloads import BUILD, Workload

type ByEngineAndQuery[T] = dict[str, dict[str, T]]


@dataclass
class Load:
    disk_bytes: int
    index_bytes: int = 0  # Of those.
    input_bytes: int = 0
    seconds: float | None = None  # None for a copy of another engine's tables.


@dataclass
class Start:
    first_answer_seconds: float
    idle_bytes: int


@dataclass
class Run:
    """The seconds that queries took, with engines interleaved."""

    threads: int
    machine: str
    versions: dict[str, str] = field(default_factory=dict)
    first: ByEngineAndQuery[float] = field(default_factory=dict)
    rounds: ByEngineAndQuery[list[float]] = field(default_factory=dict)
    loose_estimates: ByEngineAndQuery[str] = field(default_factory=dict)  # What a peer got wrong.

    def medians(self) -> ByEngineAndQuery[float]:
        return {
            engine: {query: median(seconds) for query, seconds in queries.items()}
            for engine, queries in self.rounds.items()
        }


@dataclass
class Traffic:
    """What some clients saw in each round."""

    median_seconds: list[float] = field(default_factory=list)
    p99_seconds: list[float] = field(default_factory=list)
    queries_per_second: list[float] = field(default_factory=list)


def best_of(product: str, seconds: ByEngineAndQuery[float]) -> dict[str, float]:
    """For each query, the time of the product's fastest form of storage."""
    forms = [seconds[engine] for engine in PRODUCTS[product] if engine in seconds]
    return {query: min(form[query] for form in forms) for query in (forms[0] if forms else [])}


def speed_ups(seconds: ByEngineAndQuery[float], peer: str) -> dict[str, float]:
    """For each query that both have run, how many times faster Ogham is than the peer."""
    ours, theirs = seconds.get(Ogham.name, {}), best_of(peer, seconds)
    return {query: theirs[query] / ours[query] for query in ours if query in theirs}


def describe_machine() -> str:
    models = [
        line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line
    ]
    processor = models[0].partition(":")[2].strip() if models else platform.machine()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{processor}, {os.process_cpu_count()} cores, {memory:.0f} GiB"


@cache
def ogham_build() -> str:
    return hashlib.sha256((BUILD / "ogham").read_bytes()).hexdigest()[:12]


def load_name(engine: str, file_format: str = "json") -> str:
    return f"load-{slug(engine)}-{file_format}"


def run_name(threads: int, *, alone: bool) -> str:
    """Timing Ogham alone leaves the last run with peers as it is."""
    return f"queries-{'alone' if alone else 'with-peers'}-{threads}-threads"


@dataclass(frozen=True)
class Dataset:
    """A workload at one size. Its folder holds each engine's files, and the figures as JSON."""

    workload: Workload
    rows: int
    root: Path

    @property
    def folder(self) -> Path:
        return self.root / f"{self.workload.name}-{self.rows}"

    def path_of(self, name: str) -> Path:
        return self.folder / "figures" / f"{name}.json"

    def save(self, name: str, figures: Load | Start | Run | Traffic, *, of_ogham: bool) -> None:
        saved = {"ogham_build": ogham_build() if of_ogham else None, "figures": asdict(figures)}
        self.path_of(name).parent.mkdir(parents=True, exist_ok=True)
        self.path_of(name).write_text(json.dumps(saved, indent=1))

    def read[T](self, name: str, kind: type[T]) -> T | None:
        saved = self.contents(name)
        return kind(**saved["figures"]) if saved else None

    def contents(self, name: str) -> dict[str, Any]:
        path = self.path_of(name)
        return dict(json.loads(path.read_text())) if path.exists() else {}

    def load(self, engine: str, file_format: str = "json") -> Load | None:
        return self.read(load_name(engine, file_format), Load)

    def run_with_peers(self, threads: int) -> Run | None:
        return self.read(run_name(threads, alone=False), Run)

    def run_of_ogham(self, threads: int) -> Run | None:
        """The later of the runs with and without peers."""
        names = [run_name(threads, alone=alone) for alone in (True, False)]
        saved = [name for name in names if self.path_of(name).exists()]
        latest = max(saved, key=lambda name: self.path_of(name).stat().st_mtime, default=None)
        return self.read(latest, Run) if latest else None

    def from_other_builds(self) -> list[str]:
        """The names of the figures of Ogham that the present binary did not give."""
        names = sorted(path.stem for path in (self.folder / "figures").glob("*.json"))
        current = (None, ogham_build())
        return [name for name in names if self.contents(name)["ogham_build"] not in current]
