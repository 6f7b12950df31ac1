"""The schema sys and the Broker's routes for datasources, in one process."""

import json

import pytest

from support.server import ApiError, Server, wait_until
from support.tasks import inline_task

DATASOURCE = "/druid/v2/datasources/visits"
FIRST_DAY = "2024-01-01T00:00:00.000Z/2024-01-02T00:00:00.000Z"
SECOND_DAY = "2024-01-02T00:00:00.000Z/2024-01-03T00:00:00.000Z"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("sys")) as server:
        visits = [{"t": "2024-01-01", "city": city} for city in ("Oslo", "Lima")]
        counted = inline_task("visits", visits, rollup=True) | {"id": "counted"}
        counted["spec"]["dataSchema"]["metricsSpec"] = [{"type": "count", "name": "n"}]
        server.run_task(counted)
        server.run_task(inline_task("visits", [{"t": "2024-01-02", "page": "/"}]) | {"id": "plain"})
        broken = inline_task("visits", [{"t": "never"}], tuning={"maxParseExceptions": 0})
        server.wait_for(server.submit(broken | {"id": "broken"}))
        yield server


def test_segments(server):
    first, second = server.sql('SELECT * FROM sys.segments ORDER BY "start"', resultFormat="object")
    files = server.data_dir.glob("deep-storage/segments/visits/2024-01-01*/*/*/*")
    assert first == {
        "segment_id": f"visits_{FIRST_DAY.replace('/', '_')}_{first['version']}",
        "datasource": "visits",
        "start": "2024-01-01T00:00:00.000Z",
        "end": "2024-01-02T00:00:00.000Z",
        "size": sum(file.stat().st_size for file in files),
        "version": first["version"],
        "partition_num": 0,
        "num_replicas": 1,
        "num_rows": 2,
        "is_active": 1,
        "is_published": 1,
        "is_available": 1,
        "is_realtime": 0,
        "is_overshadowed": 0,
        "shard_spec": first["shard_spec"],
        "dimensions": '["city"]',
        "metrics": '["n"]',
        "last_compaction_state": None,
        "replication_factor": first["replication_factor"],
    }
    assert json.loads(first["shard_spec"])["type"] == "numbered"
    assert (second["dimensions"], second["metrics"]) == ('["page"]', "[]")


def test_a_rule_shows_in_the_replication_factor(server):
    rules = [{"type": "loadForever", "tieredReplicants": {"_default_tier": 3}}]
    assert server.request("POST", "/druid/coordinator/v1/rules/visits", rules).status == 200
    wait_until(lambda: server.sql("SELECT DISTINCT replication_factor FROM sys.segments") == [[3]])


def test_joins_with_one_another_and_with_datasources(server):
    assert server.sql(
        """SELECT plaintext_port, SUM("size") = MAX(curr_size), COUNT(*) FROM sys.segments
           JOIN sys.server_segments USING (segment_id) JOIN sys.servers USING (server)
           WHERE server_type = 'historical' AND current_size = curr_size GROUP BY 1"""
    ) == [[server.port, True, 2]]
    assert server.sql(
        """SELECT city, num_rows FROM visits JOIN sys.segments ON __time = TIME_PARSE("start")
           WHERE city IS NOT NULL ORDER BY 1"""
    ) == [["Lima", 2], ["Oslo", 2]]


def test_tasks(server):
    assert server.sql(
        """SELECT task_id, datasource, status, runner_status, duration >= 0, error_msg IS NULL
           FROM sys.tasks WHERE task_id = group_id ORDER BY 1"""
    ) == [
        ["broken", "visits", "FAILED", "NONE", True, False],
        ["counted", "visits", "SUCCESS", "NONE", True, True],
        ["plain", "visits", "SUCCESS", "NONE", True, True],
    ]


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [("segmnts", 400, 'Did you mean "segments"'), ("queries", 501, "sys.queries")],
)
def test_other_tables_are_refused_by_name(server, table, status, message):
    with pytest.raises(ApiError, match=message) as raised:
        server.sql(f"SELECT * FROM sys.{table}")
    assert raised.value.status == status


def test_datasource_routes(server):
    assert server.call("GET", DATASOURCE) == {"dimensions": ["city", "page"], "metrics": ["n"]}
    assert server.call("GET", f"{DATASOURCE}?full") == {
        FIRST_DAY: {"dimensions": ["city"], "metrics": ["n"]},
        SECOND_DAY: {"dimensions": ["page"], "metrics": []},
    }
    assert server.call("GET", f"{DATASOURCE}/dimensions?interval={SECOND_DAY}") == ["page"]
    assert server.call("GET", f"{DATASOURCE}x/metrics") == []
    (found,) = server.call("GET", f"{DATASOURCE}/candidates?intervals=2024-01-02/2025-01-01")
    assert found["interval"] == SECOND_DAY
    assert [place["host"] for place in found["locations"]] == [f"127.0.0.1:{server.port}"]
    assert server.request("GET", f"{DATASOURCE}/candidates").status == 400
    assert server.request("GET", "/druid/broker/v1/readiness").status == 200
