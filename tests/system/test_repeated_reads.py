"""A statement that reads the same rows twice gets the same rows twice."""

import random

import pytest

from support.numbered_rows import NumberedRows
from support.tasks import inline_task
from support.workload import Repeated

NO_CACHE = {"useCache": False, "populateCache": False}


@pytest.mark.parametrize("transport", ["direct", "serialised"])
def test_all_scans_of_a_stream_see_the_same_rows(start_server, transport):
    server = start_server("--transport", transport)
    rows = NumberedRows("events")
    server.push("events", rows.take(3))
    conditions = [
        "id NOT IN (SELECT id FROM events)",
        "NOT EXISTS (SELECT 1 FROM (VALUES (-1)) AS t(least) WHERE least < id)",
    ]

    def push():
        server.push("events", rows.take(3))
        if rows.taken % 150 == 0:
            server.flush("events")

    pushing = Repeated(push)
    try:
        while rows.taken < 900:
            pushing.check()
            for condition in conditions:
                assert server.sql(f"SELECT COUNT(*) FROM events WHERE {condition}") == [[0]]
    finally:
        pushing.stop()


def test_a_sum_that_is_used_twice_is_rounded_alike(start_server):
    server = start_server("--threads", 3)
    rng = random.Random(5)
    rows = [{"t": n % 28 * 86_400_000, "g": n % 50, "v": rng.random()} for n in range(20_000)]
    server.run_task(inline_task("f", rows))
    sums = "SELECT g, SUM(v) AS total FROM f GROUP BY g"
    queries = [
        f"WITH x AS ({sums}) SELECT COUNT(*) FROM x JOIN x AS y USING (total)",
        f"SELECT COUNT(*) FROM ({sums}) WHERE EXISTS (SELECT 1 FROM f WHERE v < total)",
    ]
    for query in queries:
        assert server.sql(query, context=NO_CACHE) == [[50]]
        steps = server.sql(f"EXPLAIN ANALYZE {query}")
        assert (
            sum(step[0].strip() == "Aggregate" and "sum" in step[3].lower() for step in steps) == 1
        )
