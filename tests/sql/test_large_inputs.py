"""Compares with DuckDB the queries whose operators work differently on many rows or threads."""

import duckdb
import pytest

from support.server import Server
from support.tasks import batch_task

ROWS = 600_000
COLUMNS = {
    "id": "long",
    "parent": "long",
    "sparse": "long",
    "price": "double",
    "kind": "string",
    "visitor": "string",
}
# Each day has most of the visitors, so a function of them is computed for the shared ids.
TABLE = f"""
    CREATE TABLE sales AS SELECT
        1704067200000 + id * 500 AS t, id,
        NULLIF(hash(id, 1) % {ROWS}, 7)::BIGINT AS parent,
        (hash(id % 400000, 2) >> 1)::BIGINT AS sparse,
        NULLIF(hash(id, 3) % 4000, 7)::DOUBLE / 4 - 300 AS price,
        NULLIF('k' || hash(id, 4) % 6, 'k5') AS kind,
        NULLIF('/visitor/' || hash(id, 5) % 30000, '/visitor/7') AS visitor
    FROM range({ROWS}) AS numbers(id)"""

QUERIES = {
    "groups by range": """
        SELECT parent, COUNT(*), SUM(price), MAX(id) FROM sales GROUP BY 1
        ORDER BY 2 DESC, 1 LIMIT 3000""",
    "groups by hash": """
        SELECT sparse, COUNT(*), AVG(price) FROM sales GROUP BY 1 ORDER BY 3, 1 LIMIT 3000""",
    "groups of two keys": """
        SELECT visitor, parent, COUNT(*) FROM sales GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 50""",
    "groups of groups": """
        SELECT n, COUNT(*), SUM(total) FROM (
            SELECT parent, COUNT(*) AS n, SUM(id) AS total FROM sales GROUP BY 1)
        GROUP BY 1 ORDER BY 1""",
    "sort by numbers": """
        SELECT price, sparse, id, kind FROM sales ORDER BY 1 DESC, 2, 3 LIMIT 500 OFFSET 400000""",
    "sort by text": """
        SELECT kind, visitor, id FROM sales ORDER BY 1, 2 DESC, 3 LIMIT 500 OFFSET 99900""",
    "window": """
        SELECT kind, SUM(place), SUM(running) FROM (
            SELECT kind, RANK() OVER w AS place, SUM(id) OVER w AS running FROM sales
            WINDOW w AS (PARTITION BY visitor ORDER BY price DESC))
        GROUP BY 1 ORDER BY 1""",
    "inner join": """
        SELECT a.kind, b.kind, COUNT(*), SUM(a.price * b.price), MAX(b.visitor)
        FROM sales a JOIN sales b ON a.parent = b.id GROUP BY 1, 2 ORDER BY 1, 2""",
    "join with a small filtered input": """
        SELECT b.kind, COUNT(*), SUM(a.id) FROM sales a JOIN sales b ON a.parent = b.id
        WHERE b.price > 690 GROUP BY 1 ORDER BY 1""",
    "full join": """
        SELECT a.kind, COUNT(a.id), COUNT(b.id) FROM sales a FULL JOIN sales b
        ON a.sparse = b.sparse AND a.id < b.id GROUP BY 1 ORDER BY 1""",
    "filter through shared ids": """
        SELECT kind, COUNT(*) FROM sales WHERE visitor LIKE '%1%2_' GROUP BY 1 ORDER BY 1""",
    "key through shared ids": """
        SELECT SUBSTRING(visitor, 10, 2), COUNT(*), SUM(LENGTH(visitor)) FROM sales
        GROUP BY 1 ORDER BY 1""",
    "regular expression": """
        SELECT REGEXP_EXTRACT(visitor, '/(\\d)', 1), COUNT(*) FROM sales
        WHERE REGEXP_LIKE(visitor, '(12|34)\\d*5$') GROUP BY 1 ORDER BY 1""",
    "range of decimals": """
        SELECT kind, COUNT(*), SUM(price) FROM sales
        WHERE price BETWEEN -10.25 AND 0.3 OR NOT price < 650.5 GROUP BY 1 ORDER BY 1""",
    "runs of one group": """
        SELECT (id - MOD(id, 700)) AS start, COUNT(parent), SUM(price), MIN(price), MAX(visitor),
            SUM(id) FILTER (WHERE kind = 'k1'), COUNT(DISTINCT kind)
        FROM sales GROUP BY 1 ORDER BY 1""",
}


@pytest.fixture(scope="module")
def reference():
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
    database.execute("CREATE MACRO REGEXP_LIKE(text, pattern) AS regexp_matches(text, pattern)")
    database.execute(TABLE)
    return database


@pytest.fixture(scope="module")
def server(reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    reference.execute(f"COPY sales TO '{folder}/sales.json'")
    dimensions = [{"name": name, "type": kind} for name, kind in COLUMNS.items()]
    with Server(folder, "--threads", 3) as started:
        source = {"type": "local", "files": [str(folder / "sales.json")]}
        started.run_task(batch_task("sales", source, dimensions))
        yield started


@pytest.mark.parametrize("name", QUERIES)
def test_agrees_with_duckdb(server, reference, name):
    expected = [list(row) for row in reference.execute(QUERIES[name]).fetchall()]
    assert expected
    assert server.sql(QUERIES[name], context={"useCache": False}) == expected
