"""INSERT, REPLACE, DELETE and DROP TABLE, and SELECT from EXTERN."""

import json

import pytest

from support.server import ApiError, Server, task_path, wait_until
from support.tasks import json_lines

FLOWS = [
    {"ts": "2024-03-01T01:01:10", "src": "a", "bytes": 10, "tags": ["x", "y"]},
    {"ts": "2024-03-01T01:01:50", "src": "a", "bytes": 20, "tags": "x"},
    {"ts": "2024-03-01T01:02:00", "src": "b", "bytes": 5},
    {"ts": "2024-03-02T09:00:00", "src": "c", "bytes": None},
    {"ts": "2024-03-03T09:00:00", "src": "a", "bytes": 1},
]


def quoted(value):
    return "'" + json.dumps(value).replace("'", "''") + "'"


def extern(rows, columns="ts VARCHAR, src VARCHAR, bytes BIGINT, tags VARCHAR"):
    source = quoted({"type": "inline", "data": json_lines(rows)})
    return f"""TABLE(EXTERN({source}, '{{"type": "json"}}')) EXTEND ({columns})"""


def load(server, table, rows=FLOWS, head="INSERT INTO {}", tail=""):
    select = f"SELECT TIME_PARSE(ts) AS __time, src, bytes, tags FROM {extern(rows)}"
    return server.run_sql(f"{head.format(table)} {select} PARTITIONED BY DAY {tail}")


def sources(server, table):
    return "".join(src for (src,) in server.sql(f"SELECT src FROM {table} ORDER BY __time, src"))


def versions(server, table):
    shown = f"datasource = '{table}' AND is_active = 1 AND num_rows > 0"
    rows = server.sql(f'SELECT "start", version FROM sys.segments WHERE {shown}')
    return {start[:10]: version for start, version in rows}


def failure(server, statement):
    try:
        task_id = server.call("POST", "/druid/v2/sql/task", {"query": statement})["taskId"]
    except ApiError as error:
        return str(error)
    return server.wait_for(task_id)["errorMsg"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("sql_tasks"), "--transport", "serialised") as server:
        load(server, "flows")
        yield server


def test_insert_rolls_up_by_group_by(server):
    server.run_sql(
        """INSERT INTO minutes
        SELECT FLOOR(__time TO MINUTE) AS __time, SUM(bytes) AS bytes, src, COUNT(*) AS "count",
          APPROX_COUNT_DISTINCT_DS_HLL(bytes) AS sizes
        FROM flows GROUP BY 1, src PARTITIONED BY MONTH""",
        context={"finalizeAggregations": False},
    )
    assert server.sql('SELECT src, bytes, "count" FROM minutes ORDER BY __time') == [
        ["a", 30, 2],
        ["b", 5, 1],
        ["c", None, 1],
        ["a", 1, 1],
    ]
    assert server.sql("SELECT APPROX_COUNT_DISTINCT_DS_HLL(sizes) FROM minutes") == [[4]]
    assert server.sql("SELECT metrics FROM sys.segments WHERE datasource = 'minutes'") == [
        ['["bytes","count","sizes"]']
    ]


def test_every_type_of_output_is_stored(server):
    server.run_sql(
        """INSERT INTO kinds SELECT tags, MV_TO_ARRAY(tags) AS list, bytes > 5 AS big,
          NULL AS nothing, JSON_OBJECT('n': bytes) AS doc, __time AS seen
        FROM flows WHERE bytes = ? PARTITIONED BY ALL""",
        parameters=[{"type": "BIGINT", "value": 10}],
    )
    assert server.sql("SELECT * FROM kinds") == [
        ["1970-01-01T00:00:00.000Z", '["x","y"]', '["x","y"]', 1, None, '{"n":10}', 1709254870000]
    ]


def test_replace_empties_the_chunks_that_it_has_no_rows_for(server):
    load(server, "replaced")
    where = "__time >= TIMESTAMP '2024-03-01' AND __time < TIMESTAMP '2024-03-03'"
    head = "REPLACE INTO {} OVERWRITE WHERE " + where
    load(server, "replaced", [{"ts": "2024-03-02", "src": "z"}], head)
    assert sources(server, "replaced") == "za"
    load(server, "replaced", [{"ts": "2024-03-01", "src": "y"}])
    assert sources(server, "replaced") == "yza"
    server.run_sql(
        """REPLACE INTO replaced OVERWRITE ALL
        SELECT __time, UPPER(src) AS src FROM replaced WHERE src <> 'z' PARTITIONED BY YEAR"""
    )
    assert sources(server, "replaced") == "YA"


@pytest.mark.parametrize("head", ["INSERT INTO {}", "REPLACE INTO {} OVERWRITE ALL"])
def test_a_filter_on_a_clustered_column_reads_only_its_segments(server, head):
    table = "clustered_" + head.split()[0]
    rows = [{"ts": "2024-03-01", "src": f"s{n % 500:03}", "bytes": n} for n in range(1000)]
    load(server, table, rows, "SET rowsPerSegment = 100; " + head, "CLUSTERED BY src")
    query = f"SELECT SUM(bytes) FROM {table} WHERE src = 's250'"
    assert server.sql(query) == [[1000]]
    scan = server.sql("EXPLAIN ANALYZE " + query, context={"useCache": False})[-1][-1]
    assert "segments: 1 read, 0 pruned by time, 9 pruned by partition" in scan


def test_delete_rewrites_only_the_chunks_that_it_touches(server):
    load(server, "deleted")
    before = versions(server, "deleted")
    report = server.run_sql("DELETE FROM deleted WHERE tags = 'y' OR bytes = 1")
    assert report["rowStats"]["totals"]["buildSegments"]["thrownAway"] == 2
    assert sources(server, "deleted") == "abc"
    after = versions(server, "deleted")
    assert after.keys() == {"2024-03-01", "2024-03-02"}
    assert after["2024-03-01"] > before["2024-03-01"]
    assert after["2024-03-02"] == before["2024-03-02"]
    server.run_sql("DELETE FROM deleted d WHERE d.src IN (SELECT src FROM flows WHERE bytes < 9)")
    assert sources(server, "deleted") == "c"


def test_delete_takes_rows_that_were_only_just_pushed(server):
    server.push("pushed", [{"__time": "2024-03-01", "src": src} for src in "abc"])
    assert "has not published" in failure(server, "DROP TABLE pushed")
    statement = {"query": "DELETE FROM pushed WHERE src = 'b'"}
    task_id = server.call("POST", "/druid/v2/sql/task", statement)["taskId"]
    wait_until(lambda: "Waiting" in server.request("GET", task_path(task_id) + "/log").text)
    server.flush("pushed")
    assert server.wait_for(task_id)["status"] == "SUCCESS"
    assert sources(server, "pushed") == "ac"


def test_a_dropped_table_is_gone_and_can_be_made_again(server):
    load(server, "dropped")
    assert server.cli("sql", "DROP TABLE dropped").stdout == 'Dropped "dropped".\n'
    with pytest.raises(ApiError, match="There is no table"):
        server.sql("SELECT * FROM dropped")
    server.run_sql("DROP TABLE IF EXISTS dropped")
    load(server, "dropped", FLOWS[:1])
    assert sources(server, "dropped") == "a"


def test_the_shell_runs_statements_as_tasks(server):
    select = f"SELECT src, SUM(bytes) AS total FROM {extern(FLOWS)} GROUP BY 1 ORDER BY 1"
    assert server.cli("sql", "--format", "csv", select).stdout == "src,total\na,31\nb,5\nc,\n"
    assert json.loads(server.cli("sql", "--format", "json", select).stdout)[2] == {
        "src": "c",
        "total": None,
    }
    script = f"INSERT INTO totals {select} PARTITIONED BY ALL; DELETE FROM totals WHERE total < 9;"
    assert server.cli("sql", stdin=script).stdout.splitlines() == [
        'Added 3 rows to "totals", in 1 segment.',
        'Deleted 1 row from "totals".',
    ]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("INSERT INTO t SELECT * FROM flows", "Expected PARTITIONED BY"),
        ("INSERT INTO t SELECT src FROM flows PARTITIONED BY DAY", "no output named __time"),
        ("INSERT INTO t SELECT src AS __time FROM flows PARTITIONED BY DAY", "is a VARCHAR"),
        ("INSERT INTO t SELECT UPPER(src) FROM flows PARTITIONED BY ALL", "has no name"),
        ("INSERT INTO t SELECT * FROM flows PARTITIONED BY ALL CLUSTERED BY x", "names or numbers"),
        ("INSERT INTO t SELECT TIME_PARSE(src) __time FROM flows PARTITIONED BY DAY", "is NULL"),
        (
            "REPLACE INTO t OVERWRITE WHERE __time < '2024-03-02' "
            "SELECT * FROM flows PARTITIONED BY DAY",
            "2024-03-02T09:00:00.000Z, outside OVERWRITE WHERE",
        ),
        (
            "REPLACE INTO t OVERWRITE WHERE __time < '2024-03-02' "
            "SELECT * FROM flows PARTITIONED BY YEAR",
            "within a chunk",
        ),
        (
            "REPLACE INTO t OVERWRITE WHERE EXTRACT(DAY FROM __time) = 1 "
            "SELECT * FROM flows PARTITIONED BY DAY",
            "comparing __time with constants",
        ),
        (f"INSERT INTO t SELECT * FROM {extern([{'bytes': 'x'}])} PARTITIONED BY ALL", "bad rows"),
        ("INSERT INTO t SELECT STRLEN(tags) n FROM flows PARTITIONED BY ALL", "several values"),
        ("DELETE FROM flows", "DROP TABLE to remove every row"),
        ("DROP TABLE t", 'There is no table "t"'),
    ],
)
def test_mistakes_are_named_and_write_nothing(server, statement, message):
    assert message in failure(server, statement)
    assert server.sql("SELECT COUNT(*) FROM sys.segments WHERE datasource = 't'") == [[0]]


def test_the_query_route_points_to_the_task_route(server):
    with pytest.raises(ApiError, match="/druid/v2/sql/task"):
        server.sql("DROP TABLE flows")
