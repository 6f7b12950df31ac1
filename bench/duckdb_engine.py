"""DuckDB, in this process, on its own storage."""

from pathlib import Path
from typing import Any, Self

import duckdb

from bench.dialects import quoted, translate
from bench.workloads import Query, Shape, Table

SQL_TYPES = {"long": "BIGINT", "double": "DOUBLE", "string": "VARCHAR"}
ENUM_VALUES_MAX = 20_000
FILE_NAME = "tables.duckdb"
FUNCTIONS = {
    "APPROX_COUNT_DISTINCT_DS_HLL": "approx_count_distinct",
    "APPROX_QUANTILE_DS": "quantile_disc",
    "REGEXP_LIKE": "regexp_matches",
}
READERS = {  # By the file's suffix.
    ".json": "read_json($path, format = 'newline_delimited', columns = $columns)",
    ".csv": "read_csv($path, header = true, auto_detect = false, columns = $columns)",
    ".parquet": "read_parquet($path)",
}
WRITER_OPTIONS = {
    ".csv": "FORMAT csv, TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%S.%gZ'",
    ".parquet": "FORMAT parquet",
}


def sql_type(kind: str | Shape) -> str:
    if isinstance(kind, str):
        return SQL_TYPES[kind]
    return f"STRUCT({', '.join(f'{name} {sql_type(field)}' for name, field in kind.items())})"


def respell(druid_sql: str) -> str:
    return translate(druid_sql, FUNCTIONS)


class DuckDb:
    name = "DuckDB"

    def __init__(self, folder: Path, threads: int) -> None:
        folder.mkdir(exist_ok=True)
        self.path = folder / FILE_NAME
        self.connection = duckdb.connect(
            self.path,
            config={
                "threads": threads,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            },
        )
        self.connection.execute("SET enable_progress_bar = false")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def version(self) -> str:
        return duckdb.__version__

    def spellings(self, query: Query) -> list[str]:
        return [respell(query.sql), *query.alternatives_in("duckdb")]

    def query(self, sql: str) -> list[Any]:
        rows: list[Any] = self.connection.execute(sql).fetchall()
        return rows

    def load(self, table: Table, path: Path) -> None:
        reader = READERS[path.suffix]
        parameters: dict[str, object] = {"path": str(path)}
        if "$columns" in reader:
            types = {name: sql_type(kind) for name, kind in (table.columns | table.shapes).items()}
            parameters["columns"] = {"__time": "TIMESTAMP"} | types
        self.connection.execute(f"CREATE TABLE {table.name} AS FROM {reader}", parameters)
        self.connection.execute("CHECKPOINT")

    def export(self, table: Table, path: Path) -> None:
        options = WRITER_OPTIONS[path.suffix]
        self.connection.execute(f"COPY {table.name} TO {quoted(path)} ({options})")

    def disk_bytes(self) -> int:
        return self.path.stat().st_size


class DuckDbWithEnums(DuckDb):
    name = "DuckDB ENUM"

    def copy(self, tables: tuple[Table, ...], source: Path) -> None:
        """Copies tables, with an ENUM for each string column that has few enough values. Columns
        of one name share theirs, so that they join without casts."""
        self.connection.execute(f"ATTACH {quoted(source / FILE_NAME)} AS source (READ_ONLY)")
        strings = {name for t in tables for name, kind in t.columns.items() if kind == "string"}
        enums = {name for name in strings if self.create_enum(name, tables)}
        for table in tables:
            columns = [f"{c}::{c}_enum AS {c}" if c in enums else c for c in table.columns]
            self.connection.execute(
                f"CREATE TABLE {table.name} AS "
                f"SELECT __time, {', '.join(columns)} FROM source.{table.name}"
            )
        self.connection.execute("DETACH source; CHECKPOINT")

    def create_enum(self, column: str, tables: tuple[Table, ...]) -> bool:
        holders = [f"SELECT {column} FROM source.{t.name}" for t in tables if column in t.columns]
        values = f"SELECT DISTINCT * FROM ({' UNION ALL '.join(holders)}) WHERE {column} NOTNULL"
        # The first rows settle it for most columns with many values, and much sooner.
        first = f"SELECT DISTINCT * FROM ({holders[0]} LIMIT 1000000) WHERE {column} NOTNULL"
        for distinct in first, values:
            if self.query(f"SELECT count(*) FROM ({distinct})")[0][0] > ENUM_VALUES_MAX:
                return False
        self.connection.execute(f"CREATE TYPE {column}_enum AS ENUM ({values} ORDER BY 1)")
        return True
