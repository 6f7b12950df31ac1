"""The tables and queries of each workload."""

import math
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build/release"
STANDARD_ROWS = 30_000_000

type Shape = dict[str, str | Shape]


@dataclass(frozen=True)
class Table:
    name: str
    segment_granularity: str
    columns: dict[str, str]  # Druid's type for each column but __time, in sort order.
    fixed_rows: int | None = None
    row_share: float = 1  # Of the workload's rows.
    shapes: dict[str, Shape] = field(default_factory=dict)  # The fields of each JSON column.

    def row_count(self, workload_rows: int) -> int:
        return self.fixed_rows or math.ceil(workload_rows * self.row_share)

    def generate(self, rows: int, path: Path) -> None:
        with path.open("wb") as file:
            command = [str(BUILD / "bench_generate"), self.name, str(self.row_count(rows))]
            subprocess.run(command, stdout=file, check=True)
            os.fsync(file)  # Or writing it back would slow whichever engine loads it first.


@dataclass(frozen=True)
class Query:
    name: str
    kind: str | None  # Its class, where the workload has classes.
    sql: str
    alternatives: tuple[tuple[str, str], ...] = ()  # Equivalent spellings, each after its dialect.

    def alternatives_in(self, dialect: str) -> list[str]:
        return [sql for its_dialect, sql in self.alternatives if its_dialect == dialect]

    @property
    def is_approximate(self) -> bool:
        return "APPROX_" in self.sql


@dataclass(frozen=True)
class Workload:
    name: str
    tables: tuple[Table, ...]  # The large one first.

    def queries(self, rows: int = STANDARD_ROWS) -> list[Query]:
        text = (BENCH / "queries" / f"{self.name}.sql").read_text()
        text = re.sub(r"\{rows / (\d+)\}", lambda share: str(rows // int(share[1])), text)
        return [parse_query(part) for part in text.split("-- name: ")[1:]]


def parse_query(text: str) -> Query:
    """A name, perhaps `-- class:`, a statement, and then any that follow `-- also in DIALECT:`."""
    flags = re.MULTILINE | re.DOTALL
    main = re.match(r"(\S+)\n(?:-- class: (\w+)\n)?(.*?);$", text, flags)
    assert main is not None, text
    name, kind, sql = main.groups()
    return Query(name, kind, sql, tuple(re.findall(r"^-- also in (\w+):\n(.*?);$", text, flags)))


def typed(kind: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), kind)


LINEORDER = Table(
    "lineorder",
    "year",
    typed("long", "lo_orderkey lo_linenumber lo_custkey lo_suppkey lo_partkey lo_quantity")
    | typed("long", "lo_discount lo_tax lo_extendedprice lo_revenue lo_supplycost")
    | typed("string", "lo_orderpriority lo_shipmode c_mktsegment c_name c_region c_nation c_city")
    | typed("string", "s_name s_region s_nation s_city p_mfgr p_category p_brand")
    | typed("long", "p_size"),
)
EVENTS = Table(
    "events",
    "day",
    typed("string", "event_type user_id device browser city country referrer campaign url")
    | typed("long", "request_id status latency_ms bytes")
    | typed("double", "revenue"),
)
CAMPAIGNS = Table("campaigns", "day", typed("string", "campaign advertiser channel"), 1000)
LINEITEM = Table(
    "lineitem",
    "year",
    typed("long", "l_orderkey l_partkey l_suppkey l_quantity")
    | typed("double", "l_extendedprice l_discount l_tax")
    | typed("string", "l_returnflag l_linestatus l_comment")
    | typed("json", "l_shipping"),
    shapes={"l_shipping": {"carrier": "string", "parcel": {"kind": "string", "grams": "long"}}},
)
ORDERS = Table(
    "orders",
    "year",
    typed("long", "o_orderkey o_custkey") | typed("string", "o_orderpriority"),
    row_share=1 / 4,
)

WORKLOADS = {
    "ssb": Workload("ssb", (LINEORDER,)),
    "events": Workload("events", (EVENTS, CAMPAIGNS)),
    "general": Workload("general", (LINEITEM, ORDERS)),
}
