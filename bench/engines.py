"""The engines that can be measured, and what the benchmark asks of each."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, Self

from bench.clickhouse_engine import ClickHouse
from bench.duckdb_engine import DuckDb, DuckDbWithEnums
from bench.ogham_engine import Ogham
from bench.workloads import Query, Table


class Engine(Protocol):
    """Runs from its construction until its `with` ends."""

    name: str

    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None: ...

    def version(self) -> str: ...

    def spellings(self, query: Query) -> list[str]:
        """Equivalent statements in the engine's own dialect."""

    def query(self, sql: str) -> list[Any]: ...

    def load(self, table: Table, path: Path) -> object:
        """Returns once the rows are durable and can be queried."""

    def disk_bytes(self) -> int: ...


ENGINES: dict[str, Callable[[Path, int], Engine]] = {
    Ogham.name: Ogham,
    DuckDb.name: DuckDb,
    DuckDbWithEnums.name: DuckDbWithEnums,
    ClickHouse.name: ClickHouse,
}
# A product is as good as the best of its forms of storage.
PRODUCTS = {
    Ogham.name: [Ogham.name],
    DuckDb.name: [DuckDb.name, DuckDbWithEnums.name],
    ClickHouse.name: [ClickHouse.name],
}


def slug(engine: str) -> str:
    return engine.lower().replace(" ", "-")


def start_engine(engine: str, folder: Path, threads: int) -> Engine:
    """On its own files within a workload's folder."""
    return ENGINES[engine](folder / slug(engine), threads)
