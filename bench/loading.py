"""Loading a workload into each engine, and timing it."""

import os
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.duckdb_engine import DuckDb, DuckDbWithEnums
from bench.engines import Engine, slug, start_engine
from bench.figures import Dataset, Load, load_name
from bench.measure import read_through, say, timed
from bench.ogham_engine import Ogham
from bench.reference import check, expect
from bench.workloads import EVENTS, Query, Table

OTHER_FORMATS = ("csv", "parquet")


@dataclass
class TightLoad:
    input_bytes: int
    memory_bytes: int
    peak_bytes: int


def time_load(engine: Engine, files: list[tuple[Table, Path]]) -> Load:
    """Only the first table is timed, but all count in the size."""
    (table, path), *others = files
    say(f"{table.name}: loading {path.name} into {engine.name}")
    read_through(path)
    seconds, _ = timed(partial(engine.load, table, path))
    for other in others:
        engine.load(*other)
    return Load(engine.disk_bytes(), input_bytes=path.stat().st_size, seconds=seconds)


def clear(dataset: Dataset, engine: str) -> None:
    dataset.path_of(load_name(engine)).unlink(missing_ok=True)
    shutil.rmtree(dataset.folder / slug(engine), ignore_errors=True)


def load_json(dataset: Dataset, engines: list[str], threads: int) -> None:
    say(f"{dataset.workload.name}: generating {dataset.rows:,} rows")
    files = [(table, dataset.folder / f"{table.name}.json") for table in dataset.workload.tables]
    try:
        for table, path in files:
            table.generate(dataset.rows, path)
        for name in engines:
            with start_engine(name, dataset.folder, threads) as engine:
                load = time_load(engine, files)
            if isinstance(engine, Ogham):
                # Stopping it empties the metadata store's log.
                load.disk_bytes, load.index_bytes = engine.disk_bytes(), engine.index_bytes()
            dataset.save(load_name(name), load, of_ogham=name == Ogham.name)
    finally:
        for _, path in files:
            path.unlink(missing_ok=True)


def copy_with_enums(dataset: Dataset, threads: int) -> None:
    name = DuckDbWithEnums.name
    say(f"{dataset.workload.name}: copying into {name}")
    with DuckDbWithEnums(dataset.folder / slug(name), threads) as enums:
        enums.copy(dataset.workload.tables, dataset.folder / slug(DuckDb.name))
    dataset.save(load_name(name), Load(enums.disk_bytes()), of_ogham=False)


def load(dataset: Dataset, engines: list[str], threads: int, again: Collection[str] = ()) -> None:
    """Loads those that lack the tables or are in `again`, and DuckDB, which gives the answers."""
    wanted = dict.fromkeys([*engines, DuckDb.name])
    missing = [name for name in wanted if name in again or not dataset.load(name)]
    dataset.folder.mkdir(parents=True, exist_ok=True)
    for name in missing:
        clear(dataset, name)
    if from_json := [name for name in missing if name != DuckDbWithEnums.name]:
        load_json(dataset, from_json, threads)
    if DuckDbWithEnums.name in missing:
        copy_with_enums(dataset, threads)


def digest_of(table: Table) -> Query:
    """A query whose answer depends on every column."""
    sums = {"string": "SUM(LENGTH({}))", "long": "SUM(MOD({}, 1000003))", "double": "SUM({})"}
    items = ["COUNT(*)", "MIN(__time)", "MAX(__time)"]
    for name, kind in table.columns.items():
        items += [f"COUNT({name})", sums[kind].format(name)]
    return Query(
        f"the digest of {table.name}", None, f"SELECT {', '.join(items)} FROM {table.name}"
    )


def load_format(dataset: Dataset, file_format: str, engines: list[str], threads: int) -> None:
    """Times loading the large table from a file that DuckDB writes, and keeps only the figures."""
    table = dataset.workload.tables[0]
    digest = digest_of(table)
    expected = expect([digest], dataset, threads)
    scratch = dataset.folder / "formats"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    path = scratch / f"{table.name}.{file_format}"
    with DuckDb(dataset.folder / slug(DuckDb.name), threads) as source:
        source.export(table, path)
    os.sync()
    for name in engines:
        with start_engine(name, scratch, threads) as engine:
            load = time_load(engine, [(table, path)])
            check(name, digest, engine.query(digest.sql), expected)
        dataset.save(load_name(name, file_format), load, of_ogham=name == Ogham.name)
    shutil.rmtree(scratch)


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
