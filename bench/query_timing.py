"""Timing a workload's queries on several engines, with every answer checked."""

import time
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from statistics import median

from bench.engines import Engine, slug, start_engine
from bench.figures import Dataset, Run, Start, describe_machine
from bench.measure import read_through, say, timed
from bench.ogham_engine import Ogham
from bench.reference import Expected, check
from bench.workloads import Query


def warm_page_cache(dataset: Dataset, engine: str) -> None:
    for path in (dataset.folder / slug(engine)).rglob("*"):
        if path.is_file():
            read_through(path)


def interleave(engines: list[Engine], expected: Expected, rounds: int, run: Run) -> None:
    """Fills `run` with a first round and then `rounds` more. A wrong answer is fatal, but for a
    peer's estimate, since its sketches may promise less."""
    times: dict[tuple[str, Query], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    turns = [
        (query, engine, sql)
        for query in expected
        for engine in engines
        for sql in engine.spellings(query)
    ]
    for query, engine, sql in turns * (rounds + 1):
        seconds, rows = timed(partial(engine.query, sql))
        times[engine.name, query][sql].append(seconds)
        if engine.name == Ogham.name or not query.is_approximate:
            check(engine.name, query, rows, expected)
        elif difference := expected[query].difference(rows):
            run.loose_estimates.setdefault(engine.name, {})[query.name] = difference

    for (name, query), by_spelling in times.items():
        spellings = by_spelling.values()
        run.first.setdefault(name, {})[query.name] = min(seconds[0] for seconds in spellings)
        fastest = min((seconds[1:] for seconds in spellings), key=median)
        run.rounds.setdefault(name, {})[query.name] = fastest


def time_queries(
    dataset: Dataset, expected: Expected, names: list[str], threads: int, rounds: int
) -> Run:
    """Starts each engine afresh, with its files in the page cache."""
    say(f"{dataset.workload.name}: timing {', '.join(names)}; threads: {threads}")
    for name in names:
        warm_page_cache(dataset, name)
    run = Run(threads, describe_machine())
    with ExitStack() as stack:
        engines = [
            stack.enter_context(start_engine(name, dataset.folder, threads)) for name in names
        ]
        interleave(engines, expected, rounds, run)
        run.versions = {engine.name: engine.version() for engine in engines}
    return run


def measure_start(dataset: Dataset, threads: int) -> Start:
    """From launching the server on the loaded data to its first answer."""
    start = time.perf_counter()
    with Ogham(dataset.folder / slug(Ogham.name), threads) as ogham:
        idle_bytes = ogham.memory_bytes("VmRSS")
        rows = ogham.query(f"SELECT COUNT(*) FROM {dataset.workload.tables[0].name}")
        seconds = time.perf_counter() - start
    if rows != [[dataset.rows]]:
        raise SystemExit(f"Ogham counted {rows} rows instead of {dataset.rows} after starting")
    return Start(seconds, idle_bytes)
