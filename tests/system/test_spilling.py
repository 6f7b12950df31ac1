"""A query that outgrows its memory goes through the disk, and gives the same answer."""

import random
from collections import Counter
from pathlib import Path

import pytest

from support.server import ApiError, Server, wait_until
from support.tasks import batch_task, json_lines

ROWS = 40_000
SMALL = {"maxMemoryBytes": 1 << 20, "useCache": False}
CHECKSUM = "COUNT(*), COUNT(a.id), COUNT(b.id), SUM(a.id * b.n), SUM(LENGTH(a.name) + b.id)"

UNORDERED = {
    "text keys": "SELECT name, COUNT(*), SUM(n), MIN(x), LATEST(id) FROM wide GROUP BY 1",
    "mixed keys": "SELECT id / 2, x, tags, MAX(name), AVG(n) FROM wide GROUP BY 1, 2, 3",
    "distinct": "SELECT n, COUNT(DISTINCT name), COUNT(DISTINCT id) FROM wide GROUP BY 1",
    "groups of groups": """
        SELECT UPPER(name), SUM(c) FROM (SELECT name, n, COUNT(*) AS c FROM wide GROUP BY 1, 2)
        GROUP BY 1""",
    "grouping sets": "SELECT name, n, SUM(id) FROM wide GROUP BY ROLLUP (name, n)",
    "inner join": "SELECT a.id, b.id, b.tags FROM wide a JOIN wide b ON a.name = b.name",
    "full join": """
        SELECT a.id, b.name FROM wide a FULL JOIN wide b
        ON a.name = b.name AND a.n = b.n AND a.id <= b.id AND MOD(a.id, 3) > 0""",
    "one key": f"""
        SELECT {CHECKSUM}, MAX(b.name) FROM (SELECT * FROM wide WHERE id < 12) a FULL JOIN wide b
        ON a.n / 90 = b.n / 90 AND b.id = a.id * 5000""",
    "no key": f"""
        SELECT {CHECKSUM}, MAX(b.name) FROM (SELECT * FROM wide WHERE id < 6) a FULL JOIN wide b
        ON b.id > a.id * 10000""",
    "subquery": """
        SELECT id FROM wide WHERE name NOT IN (SELECT name FROM wide WHERE x > 0 AND name <> '')""",
    "window": """
        SELECT id, RANK() OVER w, SUM(x) OVER w, LAG(id) OVER w FROM wide
        WINDOW w AS (PARTITION BY n ORDER BY name, id)""",
}
ORDERED = {
    "sort": "SELECT name, x, id FROM wide ORDER BY x DESC NULLS LAST, name",
    "ties keep their order": "SELECT tags, id, REPEAT(name, 8) FROM wide ORDER BY tags",
    "long page": "SELECT id, name FROM wide ORDER BY name, id LIMIT 20000 OFFSET 15000",
    "all three": """
        SELECT a.name, COUNT(*) AS c, SUM(b.id) FROM wide a LEFT JOIN wide b ON a.name = b.name
        GROUP BY 1 ORDER BY c DESC, 1""",
}


def load(server):
    generator = random.Random(3)

    def maybe(value):
        return value if generator.random() < 0.97 else None

    rows = [
        {
            "t": 1_704_067_200_000 + number * 7_000,
            "id": number,
            "n": maybe(generator.randrange(100)),
            "x": maybe(generator.randrange(-500, 500) / 4),
            "name": maybe(f"a rather long name, number {generator.randrange(ROWS):030}"),
            # Most batches of a sorted run have only single values.
            "tags": maybe(["a", "z"] if number % 5000 == 0 else generator.choice("abc")),
        }
        for number in range(ROWS)
    ]
    dimensions = [{"name": name, "type": "auto"} for name in ("id", "n", "x", "name")] + ["tags"]
    server.run_task(batch_task("wide", {"type": "inline", "data": json_lines(rows)}, dimensions))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("spilling")) as started:
        load(started)
        yield started


@pytest.fixture(scope="module")
def cramped(tmp_path_factory):
    """Its queries fail if they spill."""
    folder = tmp_path_factory.mktemp("cramped")
    (folder / "ogham.toml").write_text('[server]\nspill_size = "1K"\n')
    with Server(folder, "--config", "ogham.toml") as started:
        load(started)
        yield started


def spill_files(server):
    descriptors = Path(f"/proc/{server.process.pid}/fd").iterdir()
    return [link for link in descriptors if link.resolve().parent.name == "spill"]


@pytest.mark.parametrize("name", UNORDERED | ORDERED)
def test_a_spilled_query_gives_the_answer_of_one_that_fits(server, cramped, name):
    query = (UNORDERED | ORDERED)[name]
    with pytest.raises(ApiError, match=r"raise server\.spill_size"):
        cramped.sql(query, context=SMALL)
    fitting, spilled = cramped.sql(query), server.sql(query, context=SMALL)
    assert fitting
    if name in ORDERED:
        assert spilled == fitting
    else:
        assert Counter(map(tuple, spilled)) == Counter(map(tuple, fitting))
    wait_until(lambda: not spill_files(server))


def test_one_group_that_does_not_fit_is_refused(server):
    with pytest.raises(ApiError, match="raise maxMemoryBytes"):
        server.sql("SELECT COUNT(DISTINCT name || id) FROM wide", context=SMALL)
