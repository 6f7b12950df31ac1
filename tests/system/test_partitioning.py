"""Hashed and range partitions, alone and with subtasks, in one process."""

import random
from collections import Counter

import pytest

from support.server import ApiError, wait_until
from support.tasks import batch_task, inline_task, json_lines

ID = {"name": "id", "type": "long"}
DIMENSIONS = ["city", {"name": "shop", "type": "long"}, {"name": "ratio", "type": "float"}]
FILES = {"type": "local", "baseDir": ".", "filter": "part-*.json"}
SPECS = {
    "shards": {"type": "hashed", "numShards": 5, "partitionDimensions": ["city", "shop"]},
    "all": {"type": "hashed", "targetRowsPerSegment": 60},
    "single": {"type": "single_dim", "partitionDimension": "city", "maxRowsPerSegment": 90},
    "range": {
        "type": "range",
        "partitionDimensions": ["ratio", "city", "shop"],
        "targetRowsPerSegment": 60,
    },
}


def write_parts(server, rows, count=4):
    for part in range(count):
        (server.folder / f"part-{part}.json").write_text(json_lines(rows[part::count]))


def tuning(spec, subtasks=1):
    return {"partitionsSpec": spec, "maxNumConcurrentSubTasks": subtasks}


def run(server, task):
    """The segments that the task published."""
    status = server.wait_for(server.submit(task))
    assert status["status"] == "SUCCESS", status["errorMsg"]
    return server.call("GET", f"/druid/indexer/v1/task/{status['id']}/segments")


def sales(count):
    pick = random.Random(1).choice
    return [
        {
            "t": pick(["2024-01-01T01:00:00Z", "2024-01-01T02:00:00Z", "2024-01-02"]),
            "city": pick([None, "", *"abcdefgé"]),
            "shop": pick([None, -1, 0, 1, 2, 10]),
            "ratio": pick([None, -0.5, 0.25, 8.0]),
        }
        for _ in range(count)
    ]


@pytest.mark.parametrize("subtasks", [1, 3])
@pytest.mark.parametrize("name", SPECS)
def test_rollup_is_perfect_and_filters_lose_nothing(server, name, subtasks):
    rows = sales(3000)
    write_parts(server, rows)
    options = {"rollup": True, "queryGranularity": "day"}
    task = batch_task("t", FILES, DIMENSIONS, tuning=tuning(SPECS[name], subtasks), **options)
    task["spec"]["dataSchema"]["metricsSpec"] = [{"type": "count", "name": "n"}]
    segments = run(server, task)

    expected = Counter((int(r["t"][8:10]), r["city"], r["shop"], r["ratio"]) for r in rows)
    filters = {
        "TRUE": lambda *_: True,
        "city = 'c' AND shop IN (0, 10)": lambda c, s, _: c == "c" and s in (0, 10),
        "city IS NULL AND shop = 1": lambda c, s, _: c is None and s == 1,
        "city > 'f' OR ratio < 0": lambda c, _, r: (c or "") > "f" or r == -0.5,
        "ratio = 0.25 AND city <= 'a'": lambda c, _, r: r == 0.25 and c in ("", "a"),
    }
    for condition, passes in filters.items():
        columns = "EXTRACT(DAY FROM __time), city, shop, ratio, n"
        stored = Counter(map(tuple, server.sql(f"SELECT {columns} FROM t WHERE {condition}")))
        assert stored == Counter((*key, n) for key, n in expected.items() if passes(*key[1:]))

    first_day = [s for s in segments if s["interval"].startswith("2024-01-01")]
    assert [s["shardSpec"]["partitionNum"] for s in first_day] == list(range(len(first_day)))
    assert len(first_day) == (5 if name == "shards" else 4)
    assert max(s["totalRows"] for s in segments) <= 90


def test_ranges_meet_and_a_common_key_is_cut_by_rows(server):
    rows = [{"t": "2024-01-01", "id": id, "k": max(id, 249)} for id in range(450)]
    spec = {"type": "single_dim", "partitionDimension": "k", "targetRowsPerSegment": 90}
    segments = run(server, inline_task("t", rows, tuning=tuning(spec)))
    assert [(s["shardSpec"]["start"], s["shardSpec"]["end"], s["totalRows"]) for s in segments] == [
        (None, ["270"], 135),
        (None, ["270"], 135),
        (["270"], ["360"], 90),
        (["360"], None, 90),
    ]
    assert server.sql("SELECT COUNT(*) FROM t WHERE k = 249") == [[250]]


def test_empty_buckets_leave_a_complete_set_that_can_be_appended_to(server):
    server.run_task(inline_task("t", [{"t": "2024-01-01", "id": 0}]))
    spec = {"type": "hashed", "numShards": 1000, "partitionDimensions": ["id"]}
    rows = [{"t": "2024-01-01", "id": id} for id in (1, 2, 3)]
    segments = run(server, inline_task("t", rows, tuning=tuning(spec)))
    assert [(s["shardSpec"]["partitions"], s["shardSpec"]["numBuckets"]) for s in segments] == [
        (3, 1000)
    ] * 3
    (appended,) = run(server, inline_task("t", [{"t": "2024-01-01", "id": 4}], append=True))
    assert appended["shardSpec"] == {"type": "numbered", "partitionNum": 3, "partitions": 3}
    server.restart()
    assert server.sql("SELECT id FROM t WHERE id IN (0, 2, 4) ORDER BY 1") == [[2], [4]]


def test_multi_value_rows_are_hashed_and_found_but_have_no_range(server):
    rows = [
        {"t": "2024-01-01", "id": id, "tag": [f"a{id % 7}", f"b{id}"][: 1 + id % 2]}
        for id in range(60)
    ]
    spec = {"type": "hashed", "numShards": 20, "partitionDimensions": ["tag"]}
    run(server, inline_task("t", rows, tuning=tuning(spec)))
    assert server.sql("SELECT id FROM t WHERE tag = 'a3' ORDER BY 1") == [
        [i] for i in range(3, 60, 7)
    ]
    spec = {"type": "single_dim", "partitionDimension": "tag", "targetRowsPerSegment": 1000}
    status = server.wait_for(server.submit(inline_task("t", rows, tuning=tuning(spec))))
    assert "several values" in status["errorMsg"]


def test_a_partition_dimension_that_is_widened_is_still_found(server):
    spec = {"type": "range", "partitionDimensions": ["k"], "targetRowsPerSegment": 5}
    rows = [{"t": "2024-01-01", "k": k} for k in range(30)]
    run(server, inline_task("t", rows, tuning=tuning(spec)))
    server.run_task(inline_task("t", [{"t": "2024-01-02", "k": "x"}]))
    assert server.sql("SELECT k FROM t WHERE k > '28' AND k < '4' ORDER BY 1") == [["29"], ["3"]]


def test_discovered_dimensions_roll_up_across_files_that_differ(server):
    parts = [
        [{"t": "2024-01-01", "a": "1", "b": "2"}, {"t": "2024-01-01", "a": "1"}],
        [{"t": "2024-01-01", "c": "3"}, {"t": "2024-01-01", "b": "2", "a": "1"}],
        [{"t": "2024-01-01", "a": "1"}],
    ]
    for number, rows in enumerate(parts):
        (server.folder / f"part-{number}.json").write_text(json_lines(rows))
    settings = {"forceGuaranteedRollup": True, "numShards": 9, "maxNumConcurrentSubTasks": 3}
    task = batch_task("t", FILES, [], tuning=settings, rollup=True)
    task["spec"]["dataSchema"]["metricsSpec"] = [{"type": "count", "name": "n"}]
    run(server, task)
    assert server.sql("SELECT a, b, c, n FROM t ORDER BY 1, 2") == [
        [None, None, "3", 1],
        ["1", None, None, 2],
        ["1", "2", None, 2],
    ]
    wait_until(lambda: not list(server.data_dir.glob("deep-storage/shuffle/*")))


def test_partitions_larger_than_memory_still_roll_up(start_server):
    server = start_server("--memory", "16M")
    count = 150_000
    order = random.Random(2).sample(range(2 * count), 2 * count)
    write_parts(server, [{"t": 0, "id": n % count, "text": f"{n % count:040}"} for n in order])
    spec = {"type": "hashed", "numShards": 2, "partitionDimensions": ["id"]}
    segments = run(server, batch_task("t", FILES, [ID, "text"], tuning=tuning(spec), rollup=True))
    assert len(segments) > 2
    assert server.sql("SELECT COUNT(*), SUM(id) FROM t") == [[count, sum(range(count))]]
    assert server.sql("SELECT id FROM t WHERE id IN (7, 99999) ORDER BY 1") == [[7], [99999]]


def test_a_partitions_spec_that_makes_no_sense_is_refused_by_name(server):
    hashed = {"type": "hashed", "numShards": 2}
    refusals = {
        "both numShards": tuning(hashed | {"targetRowsPerSegment": 5}),
        "numShards must be": tuning(hashed | {"numShards": 0}),
        "not a dimension": tuning(hashed | {"partitionDimensions": ["absent"]}),
        "repeats": tuning(hashed | {"partitionDimensions": ["id", "id"]}),
        "partitionFunction": tuning(hashed | {"partitionFunction": "md5"}),
        "either targetRowsPerSegment": tuning({"type": "range", "partitionDimensions": ["id"]}),
        "at least one": tuning({"type": "range", "maxRowsPerSegment": 5}),
        "forceGuaranteedRollup": tuning({"type": "dynamic"}) | {"forceGuaranteedRollup": True},
        "maxSplitSize": {"splitHintSpec": {"type": "maxSize", "maxSplitSize": "1 lot"}},
    }
    for cause, settings in refusals.items():
        with pytest.raises(ApiError, match=cause):
            server.submit(batch_task("t", FILES, [ID], tuning=settings))
    with pytest.raises(ApiError, match="appendToExisting"):
        server.submit(batch_task("t", FILES, [ID], tuning=tuning(hashed), append=True))


@pytest.mark.parametrize("flag", ["--range-by", "--hash-by"])
def test_the_ingest_command_asks_for_partitions_and_subtasks(server, flag):
    write_parts(server, [{"t": "2024-01-01", "id": id} for id in range(200)], 2)
    command = ["ingest", "part-0.json", "part-1.json", "--into", "t", flag, "id"]
    assert "--replace" in server.cli(*command).stderr
    result = server.cli(*command, "--replace", "--segment-rows", 50, "--subtasks", 2)
    assert "200 stored" in result.stdout, result.stderr
    assert "4 segments" in result.stdout
    assert len(server.call("GET", "/druid/indexer/v1/tasks?type=partial_index_generic_merge")) == 2
    assert server.sql("SELECT id FROM t ORDER BY 1") == [[id] for id in range(200)]
