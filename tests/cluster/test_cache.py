"""The cache of results by segment never changes an answer."""

import re
import socket
from contextlib import contextmanager
from urllib.parse import unquote

import pytest

from support.cluster import Cluster
from support.server import wait_until
from support.tasks import inline_task

OFF = {"useCache": False, "populateCache": False}
TOTAL = "SELECT SUM(n) FROM t"
QUERIES = [
    (TOTAL, {}),
    ("SELECT s, COUNT(*), COUNT(DISTINCT n), AVG(n) FROM t GROUP BY 1 ORDER BY 1", {}),
    ("SELECT SUM(n) FROM t WHERE __time >= TIMESTAMP '2024-01-02 06:00:00'", {}),
    ("SELECT SUM(n) FROM t WHERE __time >= TIMESTAMP '2024-01-02 18:00:00'", {}),
    ("SELECT label, SUM(n) FROM t JOIN labels USING (s) GROUP BY 1 ORDER BY 1", {}),
    *(
        ("SELECT FLOOR(__time TO DAY), SUM(n) FROM t GROUP BY 1 ORDER BY 1", {"sqlTimeZone": zone})
        for zone in ["UTC", "Asia/Tokyo"]
    ),
]


def rows(days, base):
    """Three a day, at 04:00, 12:00 and 20:00."""
    return [
        {"t": f"2024-01-{day:02}T{hour:02}:00:00Z", "n": base + day * hour, "s": f"s{hour}"}
        for day in days
        for hour in (4, 12, 20)
    ]


def total_of(loaded):
    return [[sum(row["n"] for row in loaded)]]


def load_labels(server, label):
    server.run_task(inline_task("labels", [{"t": "2024-01-01", "s": "s4", "label": label}]))


def hits_and_misses(server, query, **context):
    plan = str(server.sql(f"EXPLAIN ANALYZE {query}", context=context))
    counts = re.findall(r"cache: (\d+) hits?, (\d+) miss", plan)
    return sum(int(hits) for hits, _ in counts), sum(int(misses) for _, misses in counts)


def wait_until_cached(server, query, **context):
    """memcached is written in the background."""
    wait_until(lambda: hits_and_misses(server, query, **context)[1] == 0)


def check_against_no_cache(server):
    for query, context in QUERIES:
        expected = server.sql(query, context=context | OFF)
        assert server.sql(query, context=context) == expected
        wait_until_cached(server, query, **context)
        assert hits_and_misses(server, query, **context)[0] > 0
        assert server.sql(query, context=context) == expected


@contextmanager
def start_cluster(folder, zookeeper, cache):
    with Cluster(folder, zookeeper, session_timeout="30s", cache=cache) as cluster:
        cluster.add("query", "query")
        cluster.add("other", "broker")
        cluster.add("rest", "master,data")
        cluster.start()
        cluster.leader("overlord", ["rest"])
        yield cluster


@pytest.mark.parametrize("kind", ["memory", "memcached"])
def test_answers_are_the_same_through_appends_and_replacements(
    tmp_path, zookeeper, memcached, kind
):
    cache = memcached.config("test") if kind == "memcached" else {"type": kind}
    with start_cluster(tmp_path, zookeeper, cache) as cluster:
        router = cluster["query"]
        load_labels(router, "dawn")
        router.run_task(inline_task("t", rows([1, 2, 3], 0), segmentGranularity="month"))
        check_against_no_cache(router)
        router.run_task(inline_task("t", rows([2, 4], 100), append=True))
        assert hits_and_misses(router, TOTAL) == (1, 1)
        check_against_no_cache(router)
        router.run_task(inline_task("t", rows([2], 1000)))  # Hides one day of the month's files.
        assert router.sql(TOTAL) == total_of(rows([1, 3], 0) + rows([4], 100) + rows([2], 1000))
        check_against_no_cache(router)
        load_labels(router, "morning")
        check_against_no_cache(router)
        # The column becomes a DOUBLE, and so do the old segments' sums.
        router.run_task(inline_task("t", rows([5], 0.5), append=True))
        check_against_no_cache(router)


def test_the_context_and_a_moving_window(server):
    server.run_task(inline_task("t", rows(range(1, 9), 0)))
    assert hits_and_misses(server, TOTAL, populateCache=False) == (0, 8)
    assert hits_and_misses(server, TOTAL, useCache=False) == (0, 0)
    assert hits_and_misses(server, TOTAL) == (8, 0)

    window = f"""{TOTAL} WHERE __time >= CURRENT_TIMESTAMP - INTERVAL '5' DAY
                 AND __time < CURRENT_TIMESTAMP"""
    assert hits_and_misses(server, window, sqlCurrentTimestamp="2024-01-07T10:00:00Z") == (0, 6)
    assert hits_and_misses(server, window, sqlCurrentTimestamp="2024-01-07T13:00:00Z") == (4, 2)


def damage_every_item(memcached):
    with socket.create_connection(("127.0.0.1", memcached.port)) as connection:
        talk = connection.makefile("rwb")

        def send(command):
            talk.write(command + b"\r\n")
            talk.flush()

        send(b"lru_crawler metadump hash")
        lines = list(iter(talk.readline, b"END\r\n"))
        keys = [unquote(line.split()[0].removeprefix(b"key=")).encode() for line in lines]
        assert keys
        for number, key in enumerate(keys):
            send(b"get " + key)
            if (head := talk.readline()) == b"END\r\n":
                continue
            _, _, flags, size = head.split()
            value = bytearray(talk.read(int(size) + len(b"\r\nEND\r\n"))[: int(size)])
            if number % 2:
                value.pop()
            else:
                value[-9] ^= 1
            send(b"set %s %s 0 %d\r\n%s" % (key, flags, len(value), value))
            assert talk.readline() == b"STORED\r\n"


def test_memcached_is_shared_and_can_be_damaged_stopped_or_outlive_its_cluster(
    tmp_path, zookeeper, memcached
):
    cache = memcached.config("test")
    loaded = rows([1, 2, 3], 0)
    with start_cluster(tmp_path / "first", zookeeper, cache) as cluster:
        router = cluster["query"]
        router.run_task(inline_task("t", loaded))
        wait_until_cached(cluster["other"], TOTAL)
        wait_until(lambda: hits_and_misses(router, TOTAL, populateCache=False) == (3, 0))

        damage_every_item(memcached)
        assert hits_and_misses(router, TOTAL, populateCache=False) == (0, 3)
        assert router.sql(TOTAL) == total_of(loaded)
        for fault in memcached.pause, memcached.kill:
            try:
                fault()
                assert router.sql(TOTAL) == total_of(loaded)
                assert hits_and_misses(router, TOTAL) == (0, 3)
            finally:
                memcached.start()
            wait_until_cached(router, TOTAL)
            assert router.sql(TOTAL) == total_of(loaded)

    loaded = rows([1, 2, 3], 7)
    with start_cluster(tmp_path / "second", zookeeper, cache) as cluster:
        cluster["query"].run_task(inline_task("t", loaded))
        assert cluster["query"].sql(TOTAL) == total_of(loaded)
