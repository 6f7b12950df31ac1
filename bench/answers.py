"""Deciding whether an answer is right."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

Row = tuple[Any, ...]
LIMIT = re.compile(r"\s+LIMIT \d+\s*$")
WHOLE_SECOND = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def normalise(rows: Iterable[Sequence[Any]]) -> list[Row]:
    return [tuple(map(normalise_time, row)) for row in rows]


def normalise_time(value: Any) -> Any:
    """Times become the text that Ogham's API gives."""
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds") + "Z"
    if isinstance(value, str) and WHOLE_SECOND.fullmatch(value):
        return value.removesuffix("Z") + ".000Z"
    return value


def same_row(row: Row, expected: Row) -> bool:
    """A double may come as an integer, which is how some engines write a whole one."""
    return len(row) == len(expected) and all(
        math.isclose(value, right, rel_tol=1e-9)
        if isinstance(right, float) and isinstance(value, int | float)
        else value == right
        for value, right in zip(row, expected, strict=True)
    )


def order_columns(sql: str) -> list[int]:
    """The places of the ORDER BY keys, which are ordinals or the first column's name."""
    clause = re.search(r"^ORDER BY (.*)", sql, re.MULTILINE)
    keys = [key.split()[0] for key in clause[1].split(",")] if clause else []
    assert all(key.isdigit() or sql.startswith(f"SELECT {key},") for key in keys), sql
    return [int(key) - 1 if key.isdigit() else 0 for key in keys]


class ExpectedAnswer:
    """Rows that tie under ORDER BY may come in any order, and a LIMIT may keep any of the last."""

    def __init__(self, sql: str, run: Callable[[str], list[Any]]) -> None:
        self.keys = order_columns(sql)
        self.rows = normalise(run(sql))
        self.ties = [list(tie) for _, tie in groupby(self.rows, self.key_of)]
        if LIMIT.search(sql) and self.rows:
            self.ties[-1] = self.whole_last_tie(sql, run)

    def key_of(self, row: Row) -> Row:
        return tuple(row[column] for column in self.keys)

    def whole_last_tie(self, sql: str, run: Callable[[str], list[Any]]) -> list[Row]:
        last_key = self.key_of(self.rows[-1])
        limit = len(self.rows)
        while True:
            limit *= 4
            rows = normalise(run(LIMIT.sub(f" LIMIT {limit}", sql)))
            if len(rows) < limit or not same_row(self.key_of(rows[-1]), last_key):
                return [row for row in rows if same_row(self.key_of(row), last_key)]

    def difference(self, answer: Iterable[Sequence[Any]]) -> str | None:
        """What is wrong with `answer`, if anything."""
        rows = normalise(answer)
        if len(rows) != len(self.rows):
            return f"{len(rows)} rows instead of {len(self.rows)}"
        ties = iter(self.ties)
        unused: list[Row] = []
        for number, row in enumerate(rows, start=1):
            unused = unused or list(next(ties))
            match = next((candidate for candidate in unused if same_row(row, candidate)), None)
            if match is None:
                return f"row {number} is {row} instead of {unused[0]}"
            unused.remove(match)
        return None


class ExpectedEstimates:
    """For a query, in order of its keys, whose last column is a sketch's estimate."""

    COUNT_MARGIN = 0.05
    RANK_MARGIN = 0.02

    def __init__(self, sql: str, run: Callable[[str], list[Any]]) -> None:
        self.lows, self.highs = (normalise(run(self.bound(sql, sign))) for sign in (-1, 1))

    def bound(self, sql: str, sign: int) -> str:
        count = rf"COUNT(DISTINCT \1) * {1 + sign * self.COUNT_MARGIN}"
        quantile = rf"quantile_disc(\1, \2 + {sign * self.RANK_MARGIN})"
        sql = re.sub(r"APPROX_COUNT_DISTINCT_DS_HLL\((\w+)\)", count, sql)
        return re.sub(r"APPROX_QUANTILE_DS\((\w+), ([\d.]+)\)", quantile, sql)

    def difference(self, answer: Iterable[Sequence[Any]]) -> str | None:
        rows = normalise(answer)
        if len(rows) != len(self.lows):
            return f"{len(rows)} rows instead of {len(self.lows)}"
        for row, low, high in zip(rows, self.lows, self.highs, strict=True):
            if row[:-1] != low[:-1] or not low[-1] <= row[-1] <= high[-1]:
                return f"a row is {row} instead of one from {low} to {high}"
        return None
