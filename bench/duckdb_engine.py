"""DuckDB, in this process, on its own storage."""

import re
from pathlib import Path
from typing import Any, Self

import duckdb

from bench.workloads import Shape, Table

SQL_TYPES = {"long": "BIGINT", "double": "DOUBLE", "string": "VARCHAR"}
TIME_UNITS = {"PT1H": "hour", "P1D": "day"}
ENUM_VALUES_MAX = 20_000


def sql_type(kind: str | Shape) -> str:
    if isinstance(kind, str):
        return SQL_TYPES[kind]
    return f"STRUCT({', '.join(f'{name} {sql_type(field)}' for name, field in kind.items())})"


def respell(druid_sql: str) -> str:
    druid_sql = re.sub(r"JSON_VALUE\((\w+), '\$([\w.]+)'[^)]*\)", r"\1\2", druid_sql)
    druid_sql = druid_sql.replace("REGEXP_LIKE(", "regexp_matches(")
    druid_sql = re.sub(r"(APPROX_\w+?)_DS(_HLL)?\(", r"\1(", druid_sql)
    return re.sub(
        r"TIME_FLOOR\((\w+), '(\w+)'\)",
        lambda call: f"date_trunc('{TIME_UNITS[call[2]]}', {call[1]})",
        druid_sql,
    )


class DuckDb:
    def __init__(self, name: str, path: Path, threads: int) -> None:
        self.name = name
        self.path = path
        self.connection = duckdb.connect(
            path,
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

    def query(self, sql: str) -> list[Any]:
        rows: list[Any] = self.connection.execute(respell(sql)).fetchall()
        return rows

    def load(self, table: Table, path: Path) -> None:
        types = {name: sql_type(kind) for name, kind in (table.columns | table.shapes).items()}
        self.connection.execute(
            f"CREATE TABLE {table.name} AS "
            "FROM read_json(?, format = 'newline_delimited', columns = ?)",
            [str(path), {"__time": "TIMESTAMP"} | types],
        )
        self.connection.execute("CHECKPOINT")

    def copy_with_enums(self, tables: tuple[Table, ...], source: Path) -> None:
        """Copies tables, with an ENUM for each string column that has few enough values. Columns
        of one name share theirs, so that they join without casts."""
        quoted = str(source).replace("'", "''")
        self.connection.execute(f"ATTACH '{quoted}' AS source (READ_ONLY)")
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
        if self.query(f"SELECT count(*) FROM ({values})")[0][0] > ENUM_VALUES_MAX:
            return False
        self.connection.execute(f"CREATE TYPE {column}_enum AS ENUM ({values} ORDER BY 1)")
        return True

    def disk_bytes(self) -> int:
        return self.path.stat().st_size
