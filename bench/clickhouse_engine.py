"""ClickHouse, in this process as chDB, on its own storage."""

import json
import re
from pathlib import Path
from typing import Any, Self

from bench.dialects import quoted, translate
from bench.python_packages import import_on_demand
from bench.workloads import BENCH, Query, Table

PACKAGES = ["chdb==4.5.1", "chdb-core==26.11.1"]
FUNCTIONS = {"APPROX_COUNT_DISTINCT_DS_HLL": "uniq", "REGEXP_LIKE": "match"}
SETTINGS = {
    "use_query_cache": 0,
    "use_query_condition_cache": 0,
    # By default it compiles what it has run three times, which would be amid the timed rounds.
    "min_count_to_compile_expression": 0,
    "min_count_to_compile_aggregate_expression": 0,
    "min_count_to_compile_regular_expression": 0,
    "min_count_to_compile_sort_description": 0,
    "session_timezone": "'UTC'",
    "date_time_input_format": "'best_effort'",
    "date_time_output_format": "'iso'",
}
TABLE_SETTINGS = [
    "max_bytes_to_merge_at_max_space_in_pool = 1",  # No merges but the last, which redoes them all.
    "min_rows_to_fsync_after_merge = 1",
    "old_parts_lifetime = 0",
]


def respell(druid_sql: str) -> str:
    sql = re.sub(r"APPROX_QUANTILE_DS\((\w+), ([\d.]+)\)", r"quantile(\2)(\1)", druid_sql)
    return translate(sql, FUNCTIONS)


def declaration(table: Table) -> str:
    tables = (BENCH / "clickhouse_tables.sql").read_text()
    found = re.search(rf"CREATE TABLE {table.name} [^;]*", tables)
    assert found is not None, table.name
    return found[0]


class ClickHouse:
    name = "ClickHouse"

    def __init__(self, folder: Path, threads: int) -> None:
        self.session = import_on_demand("chdb.session", *PACKAGES).Session(str(folder))
        counts = dict.fromkeys(
            ["max_threads", "max_insert_threads", "max_parsing_threads"], threads
        )
        for name, value in (SETTINGS | counts).items():
            self.query(f"SET {name} = {value}")
        self.query("CREATE DATABASE IF NOT EXISTS bench")
        self.query("USE bench")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.session.close()

    def version(self) -> str:
        return str(self.query("SELECT version()")[0][0])

    def spellings(self, query: Query) -> list[str]:
        return [respell(query.sql), *query.alternatives_in("clickhouse")]

    def query(self, sql: str) -> list[Any]:
        lines = self.session.query(sql, "JSONCompactEachRow").bytes().splitlines()
        rows: list[Any] = json.loads(b"[" + b",".join(lines) + b"]")
        return rows

    def load(self, table: Table, path: Path) -> None:
        """Leaves one part, so that nothing is merged while queries are timed."""
        self.query(f"{declaration(table)} SETTINGS {', '.join(TABLE_SETTINGS)}")
        self.query(f"INSERT INTO {table.name} SELECT * FROM file({quoted(path)}, JSONEachRow)")
        self.query(f"OPTIMIZE TABLE {table.name} FINAL SETTINGS optimize_throw_if_noop = 1")

    def disk_bytes(self) -> int:
        parts = "system.parts WHERE active AND database = currentDatabase()"
        return int(self.query(f"SELECT sum(bytes_on_disk) FROM {parts}")[0][0])
