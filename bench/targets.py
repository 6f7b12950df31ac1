"""The project's targets for speed and size, beside what was measured."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import geometric_mean, median

from bench import concurrency
from bench.clickhouse_engine import ClickHouse
from bench.duckdb_engine import DuckDb
from bench.engines import PRODUCTS
from bench.figures import Dataset, Traffic, speed_ups
from bench.ogham_engine import Ogham

MEAN_SPEED_UPS = {
    "ssb": {DuckDb.name: 8, ClickHouse.name: 4},
    "events": {DuckDb.name: 10, ClickHouse.name: 4},
    "general": {DuckDb.name: 1},
}
WORST_SPEED_UPS = {"ssb": 1, "events": 1, "general": 0.5}  # Over the fastest of those peers.
LOAD_SPEED_UPS = {"json": 2, "csv": 1.5, "parquet": 1.5}
FORMAT_TITLES = {"json": "JSON", "csv": "CSV", "parquet": "Parquet"}
PARALLEL_SECONDS_MIN = 0.02


@dataclass(frozen=True)
class Target:
    measure: str
    bound: float
    measured: float | None
    is_upper_bound: bool = False
    remark: str = ""

    @property
    def is_met(self) -> bool:
        if self.measured is None:
            return False
        return self.measured <= self.bound if self.is_upper_bound else self.measured >= self.bound


def mean_of(ratios: dict[str, float]) -> float | None:
    return geometric_mean(ratios.values()) if ratios else None


def query_targets(dataset: Dataset, threads: int) -> Iterator[Target]:
    name, run = dataset.workload.name, dataset.run_with_peers(threads)
    medians = run.medians() if run else {}
    by_peer = {peer: speed_ups(medians, peer) for peer in MEAN_SPEED_UPS[name]}
    for peer, bound in MEAN_SPEED_UPS[name].items():
        yield Target(f"{name}: speed-up over {peer}", bound, mean_of(by_peer[peer]))

    ratios = [(ratio, query) for each in by_peer.values() for query, ratio in each.items()]
    worst, query = min(ratios) if all(by_peer.values()) else (None, "")
    peers = "the faster peer" if len(by_peer) > 1 else next(iter(by_peer))
    yield Target(f"{name}: worst query, over {peers}", WORST_SPEED_UPS[name], worst, remark=query)

    first = speed_ups(run.first if run else {}, DuckDb.name)
    yield Target(f"{name}: first runs, over DuckDB's", 2, mean_of(first))


def thread_targets(dataset: Dataset) -> Iterator[Target]:
    one, two = dataset.run_of_ogham(1), dataset.run_with_peers(2) or dataset.run_of_ogham(2)
    gains = {}
    if one and two:
        after = two.medians()[Ogham.name]
        for query, seconds in one.medians()[Ogham.name].items():
            if seconds > PARALLEL_SECONDS_MIN:
                gains[query] = seconds / after[query]
    worst = min(gains, key=gains.__getitem__, default=None)
    remark = f"worst {gains[worst]:.2f}, {worst}" if worst else ""
    measure = f"{dataset.workload.name}: two threads over one, on queries over 20 ms"
    yield Target(measure, 1.7, mean_of(gains), remark=remark)


def client_targets(dataset: Dataset) -> Iterator[Target]:
    if dataset.workload.name != "events":
        return
    count, alone, beside = (
        dataset.read(name, Traffic)
        for name in (concurrency.COUNT, concurrency.SHORT_ALONE, concurrency.SHORT_BESIDE)
    )
    millis = 1000 * median(count.median_seconds) if count else None
    yield Target("A count over one small segment, ms", 0.3, millis, is_upper_bound=True)
    ratio = median(beside.p99_seconds) / median(alone.p99_seconds) if alone and beside else None
    yield Target("Short queries' p99 beside a long one, over alone", 3, ratio, is_upper_bound=True)


def load_targets(dataset: Dataset) -> Iterator[Target]:
    name = dataset.workload.name
    for file_format in LOAD_SPEED_UPS if name == "events" else ["json"]:
        ours, theirs = (dataset.load(engine, file_format) for engine in (Ogham.name, DuckDb.name))
        ratio = None
        if ours and ours.seconds and theirs and theirs.seconds:
            ratio = theirs.seconds / ours.seconds
        measure = f"{name}: loading {FORMAT_TITLES[file_format]}, speed-up over DuckDB"
        yield Target(measure, LOAD_SPEED_UPS[file_format], ratio)


def size_targets(dataset: Dataset) -> Iterator[Target]:
    ours = dataset.load(Ogham.name)
    theirs = [load.disk_bytes for form in PRODUCTS[DuckDb.name] if (load := dataset.load(form))]
    whole = bare = None
    if ours and theirs:
        whole = ours.disk_bytes / min(theirs)
        bare = (ours.disk_bytes - ours.index_bytes) / min(theirs)
    name = dataset.workload.name
    yield Target(f"{name}: bytes, over DuckDB's", 1.6, whole, is_upper_bound=True)
    yield Target(f"{name}: bytes without indexes, over DuckDB's", 1, bare, is_upper_bound=True)


def targets(datasets: list[Dataset], threads: int) -> list[Target]:
    found = [target for dataset in datasets for target in query_targets(dataset, threads)]
    kinds = [thread_targets, client_targets, load_targets, size_targets]
    return found + [target for kind in kinds for dataset in datasets for target in kind(dataset)]
