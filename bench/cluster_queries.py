"""The events workload on a cluster beside one process, and with the cache."""

import itertools
import re
import shutil
import statistics
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.answers import ExpectedAnswer
from bench.measure import Timing, read_through, say, timed, wait_until
from bench.ogham_engine import Client, Ogham
from bench.report import millis, table
from bench.workloads import CAMPAIGNS, EVENTS, Query
from scripts.cluster import Cluster, Node
from scripts.services import Config, Memcached, ZooKeeper

SINGLE, CLUSTER, MEMCACHED = "one process", "cluster", "cluster, memcached"
SMALL = replace(EVENTS, name="small", segment_granularity="fifteen_minute")
CACHE_ON = {"useCache": True, "populateCache": True}

Engines = dict[str, Client]


def load(rows: int, folder: Path, threads: int) -> None:
    """`small` has a thirtieth as many events, in 2,880 segments."""
    path = folder / "input.json"
    with Ogham(folder / "ogham", threads) as ogham:
        for source, count, target in [
            (EVENTS, rows, EVENTS),
            (EVENTS, rows // 30, SMALL),
            (CAMPAIGNS, rows, CAMPAIGNS),
        ]:
            say(f"cluster: loading {target.name}")
            source.generate(count, path)
            ogham.load(target, path)
    path.unlink()


def is_fully_loaded(broker: Client) -> bool:
    return broker.query("SELECT MIN(num_replicas) FROM sys.segments") == [[2]]


@contextmanager
def start_engines(loaded: Path, scratch: Path, threads: int) -> Iterator[Engines]:
    """One process, and a cluster on a copy of its metadata and the same deep storage."""
    data = loaded / "ogham"
    scratch.mkdir()
    for file in data.glob("metadata.sqlite*"):
        shutil.copy(file, scratch)
    with ExitStack() as stack:
        zookeeper = stack.enter_context(ZooKeeper(scratch / "zookeeper"))
        memcached = stack.enter_context(Memcached(scratch / "memcached"))
        sections: dict[str, Config] = {
            "server": {"threads": threads},
            "coordination": zookeeper.config("bench"),
            "metadata": {"path": str(scratch / "metadata.sqlite")},
            # The single process's Historical is not coming back.
            "coordinator": {"lost_server_lifetime": "1s", "last_copy_lifetime": "1s"},
            "deep_storage": {"path": str(data / "deep-storage")},
        }
        cluster = stack.enter_context(Cluster(scratch, sections, Node))
        brokers = {
            CLUSTER: cluster.add("broker", "broker"),
            MEMCACHED: cluster.add("memcached-broker", "broker", cache=memcached.config("bench")),
        }
        cluster.add("coordinator", "coordinator")
        cluster.add("historical-1", "historical")
        cluster.add("historical-2", "historical")
        say("cluster: starting")
        cluster.start()
        engines: Engines = {SINGLE: stack.enter_context(Ogham(data, threads))}
        for name, node in brokers.items():
            engines[name] = stack.enter_context(Client(node.port))
            wait_until(partial(is_fully_loaded, engines[name]), 0.25)
        for path in itertools.chain(data.rglob("*"), scratch.glob("historical-*/**/*")):
            if path.is_file():
                read_through(path)
        yield engines


def check(engine: str, query: Query, difference: str | None) -> None:
    if difference:
        raise SystemExit(f"The {engine} got {query.name} wrong: {difference}")


def time_queries(queries: list[Query], engines: Engines, rounds: int) -> list[Timing]:
    """The cache is off. The first round is not counted."""
    expected = {query: ExpectedAnswer(query.sql, engines[SINGLE].query) for query in queries}
    timings = [Timing(query) for query in queries]
    for round_number, timing, name in itertools.product(
        range(rounds + 1), timings, [SINGLE, CLUSTER]
    ):
        seconds, rows = timed(partial(engines[name].query, timing.query.sql))
        check(name, timing.query, expected[timing.query].difference(rows))
        if round_number > 0:
            timing.rounds.setdefault(name, []).append(seconds)
    return timings


def describe_timings(timings: list[Timing]) -> str:
    medians = {timing.query.name: timing.medians() for timing in timings}
    ratios = {name: seconds[CLUSTER] / seconds[SINGLE] for name, seconds in medians.items()}
    rows = [
        [name, millis(seconds[SINGLE]), millis(seconds[CLUSTER]), f"{ratios[name]:.2f}"]
        for name, seconds in medians.items()
    ]
    return (
        f"{table(['ms', 'One process', 'Broker and two Historicals', 'ratio'], rows)}\n"
        f"Geometric mean: **{statistics.geometric_mean(ratios.values()):.2f}** times as long.\n"
    )


NEVER_USED = itertools.count(1)


def unseen(query: Query, datasource: str) -> str:
    """The query with cache keys of its own, from a filter that every segment passes unread."""
    source = f"FROM (SELECT * FROM {datasource} WHERE status > -{next(NEVER_USED)})"
    return query.sql.replace("FROM events", source)


def cache_counts(engine: Client, sql: str) -> tuple[int, int]:
    """The hits and misses of the last fragment."""
    plan = str(engine.query(f"EXPLAIN ANALYZE {sql}", CACHE_ON))
    hits, misses = [(0, 0), *re.findall(r"cache: (\d+) hits?, (\d+) miss", plan)][-1]
    return int(hits), int(misses)


def is_cached(engine: Client, sql: str) -> bool:
    hits, misses = cache_counts(engine, sql)
    return hits > 0 and misses == 0


def time_cache(query: Query, datasource: str, name: str, engine: Client, rounds: int) -> Timing:
    timing = Timing(query)
    expected = ExpectedAnswer(unseen(query, datasource), engine.query)
    for _ in range(rounds):
        sql = unseen(query, datasource)
        for case, context in ("off", {}), ("miss", CACHE_ON), ("hit", CACHE_ON):
            if case == "hit":
                wait_until(partial(is_cached, engine, sql))  # memcached fills in the background.
            seconds, rows = timed(partial(engine.query, sql, context))
            check(name, query, expected.difference(rows))
            timing.rounds.setdefault(case, []).append(seconds)
    return timing


def can_be_cached(query: Query, datasource: str, engine: Client) -> bool:
    sql = unseen(query, datasource)
    engine.query(sql, CACHE_ON)
    return is_cached(engine, sql)


def describe_cache(queries: list[Query], engines: Engines, rounds: int) -> str:
    rows = []
    for datasource in EVENTS.name, SMALL.name:
        cached = [query for query in queries if can_be_cached(query, datasource, engines[SINGLE])]
        for name, engine in engines.items() if cached else []:
            say(f"cluster: timing the cache on {datasource}, {name}")
            medians = [time_cache(q, datasource, name, engine, rounds).medians() for q in cached]
            off, miss, hit = (
                statistics.geometric_mean(seconds[case] for seconds in medians)
                for case in ("off", "miss", "hit")
            )
            times = [millis(off), millis(miss), millis(hit), f"{miss / off - 1:+.0%}"]
            rows.append([f"{datasource}, {name}", str(len(cached)), *times, f"{off / hit:.1f}"])
    header = ["Cache, ms", "queries", "off", "miss", "hit", "cost of a miss", "speed-up of a hit"]
    return table(header, rows)
