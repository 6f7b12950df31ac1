"""The right answers: DuckDB's, asked for once and kept beside the data."""

import json
from contextlib import ExitStack
from typing import Any

from bench.answers import ExpectedAnswer, ExpectedEstimates, normalise
from bench.duckdb_engine import DuckDb, respell
from bench.engines import Engine, start_engine
from bench.figures import Dataset
from bench.workloads import Query

type Expected = dict[Query, ExpectedAnswer | ExpectedEstimates]


def expect(queries: list[Query], dataset: Dataset, threads: int) -> Expected:
    path = dataset.folder / "answers.json"
    answers: dict[str, list[Any]] = json.loads(path.read_text()) if path.exists() else {}
    duckdb: Engine | None = None

    def answer(sql: str) -> list[Any]:
        nonlocal duckdb
        if sql not in answers:
            duckdb = duckdb or stack.enter_context(
                start_engine(DuckDb.name, dataset.folder, threads)
            )
            answers[sql] = normalise(duckdb.query(respell(sql)))
            path.write_text(json.dumps(answers, default=float))  # Bounds come as decimals.
        return answers[sql]

    with ExitStack() as stack:
        return {
            query: (ExpectedEstimates if query.is_approximate else ExpectedAnswer)(
                query.sql, answer
            )
            for query in queries
        }


def check(engine: str, query: Query, rows: list[Any], expected: Expected) -> None:
    if difference := expected[query].difference(rows):
        raise SystemExit(f"{engine} got {query.name} wrong: {difference}")
