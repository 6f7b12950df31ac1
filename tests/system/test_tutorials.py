"""The steps of Druid's tutorials, with the specs in examples/data-management."""

import json
import shutil
from pathlib import Path

import pytest

from support.server import wait_until
from support.upkeep import DATASOURCES, mark, segment_ids, server_with, stored_files

EXAMPLES = Path(__file__).parents[2] / "examples/data-management"
MINUTES = [12, 8, 30, 45, 5, 21, 17, 60]


def example(name):
    text = (EXAMPLES / name).read_text()
    return json.loads(text) if name.endswith(".json") else text


@pytest.fixture
def server(tmp_path):
    shutil.copy(EXAMPLES / "hires.jsonl", tmp_path)
    with server_with(tmp_path, compaction_period="50ms", compaction_delay="0s") as server:
        server.run_task(example("load.json"))
        assert minutes(server) == MINUTES
        yield server


def minutes(server):
    return [value for (value,) in server.sql("SELECT minutes FROM hires ORDER BY __time")]


def test_rollup(server):
    server.run_sql(example("rollup.sql"))
    assert server.sql("SELECT * FROM by_minute WHERE __time < '2024-05-01 12:00:00'") == [
        ["2024-05-01T08:01:00.000Z", "quay", 2, 20],
        ["2024-05-01T08:02:00.000Z", "quay", 1, 30],
        ["2024-05-01T09:15:00.000Z", "park", 2, 50],
    ]
    assert server.sql("SELECT COUNT(*), SUM(hires) FROM by_minute") == [[6, 8]]


def test_transforms(server):
    server.run_task(example("transform.json"))
    assert server.sql("SELECT * FROM fares") == [
        ["2024-05-01T09:15:00.000Z", "park dock", 2, 450],
        ["2024-05-02T18:30:00.000Z", "quay dock", 1, 400],
    ]


def test_updating(server):
    server.run_sql(example("overwrite-all.sql"))
    assert minutes(server) == [12, 30, 45, 21, 17, 60]
    server.run_sql(example("overwrite-day.sql"))
    assert minutes(server) == [12, 30, 45, 21, 17, 59]
    assert len(segment_ids(server, "hires")) == 2  # The day hides a part of the month.


def test_appending(server):
    server.run_sql(example("append.sql"))
    assert minutes(server) == [12, 8, 30, 3, 45, 5, 21, 17, 60, 9]


def test_compaction(server):
    assert len(segment_ids(server, "hires")) == 6
    for spec, segments in ("compact.json", 5), ("compact-to-days.json", 2):
        server.run_task(example(spec))
        assert len(segment_ids(server, "hires")) == segments
        assert minutes(server) == MINUTES


def test_automatic_compaction_follows_a_config(server):
    path = "/druid/coordinator/v1/config/compaction"
    server.call("POST", path, example("compaction-config.json"))
    assert server.call("GET", path + "/hires") == example("compaction-config.json")

    def status():
        return server.call("GET", "/druid/indexer/v1/compaction/status/datasources/hires")

    wait_until(lambda: status()["intervalCountCompacted"] == 1)
    assert (status()["intervalCountSkipped"], status()["segmentCountSkipped"]) == (1, 2)
    wait_until(lambda: len(segment_ids(server, "hires")) == 3)
    assert minutes(server) == MINUTES
    server.call("DELETE", path + "/hires")
    assert server.call("GET", path)["compactionConfigs"] == []


def test_retention(server):
    rules = example("retention-rules.json")
    (effect,) = server.call("POST", "/ogham/v1/rules/hires/dry-run", rules)
    assert (effect["dropped"]["segments"], effect["dropped"]["rows"]) == (3, 5)
    assert effect["dropped"]["intervals"] == ["2024-05-01T08:00:00.000Z/2024-05-01T10:00:00.000Z"]
    assert minutes(server) == MINUTES
    assert server.request("POST", "/druid/coordinator/v1/rules/hires", rules).status == 200
    wait_until(lambda: minutes(server) == [21, 17, 60])

    assert server.request("POST", "/druid/coordinator/v1/rules/hires", []).status == 200
    assert server.call("POST", f"{DATASOURCES}/hires") == {"numChangedSegments": 3}
    assert minutes(server) == MINUTES


def test_deletion(server):
    assert mark(server, "hires", "Unused", interval="2024-05-01T08:30/2024-05-01T18:00") == 2
    assert minutes(server) == [12, 8, 30, 17, 60]
    assert mark(server, "hires", "Unused", segmentIds=segment_ids(server, "hires")[-2:]) == 2
    assert minutes(server) == [12, 8, 30]
    assert len(stored_files(server, "hires")) == 6
    server.run_task(example("kill.json"))
    assert len(stored_files(server, "hires")) == 2
    assert server.call("POST", f"{DATASOURCES}/hires") == {"numChangedSegments": 0}
    assert minutes(server) == [12, 8, 30]
