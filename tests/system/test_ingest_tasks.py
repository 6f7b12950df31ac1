"""Druid's batch tasks: what each field of a spec does, and what becomes of bad input."""

import gzip
import random
import struct

import pytest

from support.server import ApiError
from support.tasks import batch_task, json_lines

DAY = "2025-04-01T00:00:00.000Z"
CSV = {"type": "csv", "findColumnsFromHeader": True}


def task(source, dimensions=(), *, input_format=None, schema=None, **options):
    """A task for datasource `d`. A text as `source` is inline data; `schema` joins dataSchema."""
    if isinstance(source, str):
        source = {"type": "inline", "data": source}
    built = batch_task("d", source, list(dimensions), **options)
    built["spec"]["dataSchema"] |= schema or {}
    if input_format:
        built["spec"]["ioConfig"]["inputFormat"] = input_format
    return built


def local(*files):
    return {"type": "local", "files": [str(file) for file in files]}


def long(name):
    return {"type": "long", "name": name}


def counts(report):
    stats = report["rowStats"]["buildSegments"]
    return [
        stats[name] for name in ("processed", "processedWithError", "thrownAway", "unparseable")
    ]


def failure(server, spec):
    status = server.wait_for(server.submit(spec))
    assert status["status"] == "FAILED"
    return status["errorMsg"]


def zstd(data):
    """A Zstandard frame of one uncompressed block."""
    block_header = struct.pack("<I", len(data) << 3 | 1)[:3]
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)) + block_header + data


def test_rollup_is_the_default_and_joins_equal_truncated_rows(server):
    data = "t,city,n\n2025-04-01T00:10,a,1\n2025-04-01T00:50,a,4\n2025-04-01T00:20,b,\n"
    data += "2025-04-01T01:00,a,8\n2025-04-01T00:30,a,\n"
    metrics = [{"type": "count", "name": "c"}] + [
        {"type": kind, "name": kind, "fieldName": "n"}
        for kind in ("longSum", "doubleMin", "floatMax")
    ]
    schema = {"metricsSpec": metrics, "granularitySpec": {"queryGranularity": "HOUR"}}
    report = server.run_task(task(data, input_format=CSV, schema=schema))
    assert counts(report) == [5, 0, 0, 0]
    assert server.sql("SELECT * FROM d ORDER BY __time, city") == [
        [DAY, "a", 3, 5, 1.0, 4.0],
        [DAY, "b", 1, None, None, None],
        ["2025-04-01T01:00:00.000Z", "a", 1, 8, 8.0, 8.0],
    ]


def test_without_dimensions_every_other_field_becomes_a_string(server):
    rows = [{"t": DAY, "a": 1, "secret": "x"}, {"t": DAY, "b": True, "a": 2.5}]
    schema = {"dimensionsSpec": {"dimensionExclusions": ["secret"]}}
    server.run_task(task(json_lines(rows), schema=schema))
    assert server.sql("SELECT * FROM d ORDER BY a", header=True) == [
        ["__time", "a", "b"],
        [DAY, "1", None],
        [DAY, "2.5", "true"],
    ]


def test_multi_value_handling(server):
    handlings = ["array", "sorted_array", "sorted_set"]
    dimensions = [{"name": name, "multiValueHandling": name} for name in handlings]
    tsv = {"type": "tsv", "columns": ["t", *handlings], "listDelimiter": "|", "skipHeaderRows": 1}
    server.run_task(task(f"a title\n{DAY}" + "\tb|a|b" * 3, dimensions, input_format=tsv))
    assert server.sql("SELECT * FROM d") == [[DAY, '["b","a","b"]', '["a","b","b"]', '["a","b"]']]


def test_csv_keeps_quoted_text_and_tells_empty_from_null(server):
    data = f'\ufefft,note\r\n{DAY},"a\n""b"",c"\r\n{DAY},""\r\n{DAY},\r\n'
    server.run_task(task(data, ["note"], input_format=CSV))
    assert server.sql("SELECT note FROM d ORDER BY 1") == [[None], [""], ['a\n"b",c']]


def test_every_row_is_accounted_for(server):
    lines = [
        '{"t": "2025-04-01", "n": 9007199254740993}',
        '{"t": "2025-04-01", "n": "many"}',
        "{oops",
        "",
        '{"t": "yesterday", "n": 3}',
        '{"t": "2025-04-02", "n": "4 "}',
        '{"n": "5"}',
    ]
    schema = {"timestampSpec": {"column": "t", "missingValue": "2025-04-01T23"}}
    intervals = ["2025-04-01T06/2025-04-01T07"]  # Widened to the whole chunk.
    report = server.run_task(
        task("\n".join(lines), [long("n")], schema=schema, intervals=intervals)
    )
    assert counts(report) == [2, 1, 1, 2]
    assert server.sql("SELECT n FROM d ORDER BY n") == [[None], [5], [9007199254740993]]
    events = report["unparseableEvents"]["buildSegments"]
    assert [event["line"] for event in events] == [2, 3, 5]
    assert events[0]["details"][0].startswith('inline data, line 2: "many" in column "n" is not')


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_compressed_files_are_read_whole_or_not_at_all(server, tmp_path, compress):
    members = b"".join(compress(json_lines([{"t": DAY, "n": n}]).encode()) for n in (1, 2))
    (tmp_path / "whole").write_bytes(members)
    (tmp_path / "cut").write_bytes(members[:-3])
    server.run_task(task(local("whole"), [long("n")]))
    assert "Cannot decompress cut" in failure(server, task(local("whole", "cut"), append=True))
    assert server.sql("SELECT n FROM d ORDER BY n") == [[1], [2]]


def test_a_failed_overwrite_leaves_the_old_rows(server):
    server.run_task(task(json_lines([{"t": DAY, "v": "old"}])))
    data = json_lines([{"t": DAY, "v": "new"}]) + "bad\nworse\n"
    assert "line 2" in failure(server, task(data, tuning={"maxParseExceptions": 1}))
    assert server.sql("SELECT v FROM d") == [["old"]]
    server.run_task(task(data, tuning={"maxParseExceptions": 2}))
    assert server.sql("SELECT v FROM d") == [["new"]]


def test_chunks_are_split_by_rows(server):
    rows = [{"t": f"2025-04-0{1 + n % 2}", "n": n} for n in range(10)]
    tuning = {"partitionsSpec": {"type": "dynamic", "maxRowsPerSegment": 2}}
    report = server.run_task(task(json_lines(rows), [long("n")], tuning=tuning))
    assert report["segmentsWritten"] == 6
    assert server.sql("SELECT n FROM d ORDER BY n") == [[n] for n in range(10)]


@pytest.mark.parametrize("rollup", [False, True])
def test_spilling_changes_no_row(start_server, tmp_path, rollup):
    draw = random.Random(1).randrange
    rows = [(f"2025-04-0{1 + draw(2)}", f"{draw(40_000):0100}", draw(9)) for _ in range(200_000)]
    (tmp_path / "big.csv").write_text("t,id,n\n" + "".join(f"{t},{i},{n}\n" for t, i, n in rows))
    metrics = {"metricsSpec": [{"type": "longSum", "name": "n", "fieldName": "n"}]}
    spec = task(local("big.csv"), ["id"], input_format=CSV, schema=metrics, rollup=rollup)

    with start_server("--memory", "16M") as small:
        assert small.run_task(spec)["segmentsWritten"] > 2  # Memory bounds each segment.
    stored = [(t[:10], i, n) for t, i, n in start_server().sql("SELECT * FROM d")]
    if rollup:
        totals = {}
        for t, i, n in rows:
            totals[t, i] = totals.get((t, i), 0) + n
        rows = [(t, i, n) for (t, i), n in totals.items()]
    assert sorted(stored) == sorted(rows)


def test_a_folder_is_searched_to_any_depth_and_each_file_read_once(server, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    for name in ["in/a[1].json", "in/deep/b[1].json", "in/c1.json"]:
        (tmp_path / name).write_text(json_lines([{"t": DAY, "v": name}]))
    (tmp_path / "in/empty[1].json").touch()
    (tmp_path / "in/deep/loop").symlink_to(tmp_path / "in")
    source = local("in/deep/../a[1].json") | {"baseDir": "in", "filter": "*[1].json"}
    server.run_task(task(source))
    assert server.sql("SELECT v FROM d ORDER BY v") == [["in/a[1].json"], ["in/deep/b[1].json"]]
    assert "No file" in failure(server, task({"type": "local", "baseDir": "in", "filter": "*.x"}))


def test_local_files_are_confined_to_the_allowed_folders(start_server, tmp_path):
    for folder in ["open", "open-not"]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "f.json").write_text(json_lines([{"t": DAY, "v": folder}]))
    (tmp_path / "open/link.json").symlink_to("../open-not/f.json")
    (tmp_path / "open/way").symlink_to("../open-not")
    (tmp_path / "open/alias.json").symlink_to("f.json")
    server = start_server("--allow-read", tmp_path / "open")

    outside = ["open-not/f.json", "open-not/absent", "open/../open-not/f.json", "open/link.json"]
    for path in [*outside, "open/way/f.json", "open/absent/../way/f.json", "open/f.json\0"]:
        assert "--allow-read" in failure(server, task(local(path))), path
    search = {"type": "local", "baseDir": "open", "filter": "f.json"}
    assert "--allow-read" in failure(server, task(search))
    server.run_task(task(local("open/alias.json")))
    assert server.sql("SELECT v FROM d") == [["open"]]


def test_what_is_wrong_or_not_supported_is_refused_by_name(server):
    refusals = {
        "projections": task("", schema={"projections": [{"name": "p"}]}),
        "flattenSpec": task("", input_format={"type": "json", "flattenSpec": {"fields": [{}]}}),
        "avro_ocf": task("", input_format={"type": "avro_ocf"}),
        "findColumnsFromHeader": task("", input_format={"type": "csv"}),
        "linear": task("", tuning={"partitionsSpec": {"type": "linear"}}),
        "maxRowsPerSegment": task("", tuning={"maxRowsPerSegment": 0}),
        "spatial": task("", [{"type": "spatial", "name": "a"}]),
        r"dimensions\[1\].*another column": task("", ["a", "a"]),
        "bloom": task("", schema={"metricsSpec": [{"type": "bloom", "name": "u"}]}),
        "segmentGranularity": task("", segmentGranularity="fortnight"),
        "cannot name a datasource": task("", schema={"dataSource": "../d"}),
        "azure": task({"type": "azure"}),
    }
    for name, spec in refusals.items():
        with pytest.raises(ApiError, match=name):
            server.submit(spec)


def test_fields_that_ask_for_nothing_are_accepted(server):
    schema = {"transformSpec": {"filter": None, "transforms": []}}
    tuning = {"maxRowsInMemory": 5, "indexSpec": {"bitmap": {"type": "roaring"}}, "numShards": None}
    report = server.run_task(task(json_lines([{"t": DAY}]), schema=schema, tuning=tuning))
    assert counts(report) == [1, 0, 0, 0]
