"""POST /ogham/v1/ingest/DATASOURCE and its neighbours, on a server that nothing goes wrong with."""

import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.server import ApiError, Server, push_path, wait_until
from support.tasks import inline_task, json_lines

DAY = "2024-01-01T00:00:00.000Z"
DAY_MILLIS = 1_704_067_200_000
ROLLUP = {
    "timestampSpec": {"column": "at", "format": "iso"},
    "dimensionsSpec": {"dimensions": ["page"]},
    "metricsSpec": [
        {"type": "count", "name": "views"},
        {"type": "longSum", "name": "bytes", "fieldName": "size"},
    ],
    "granularitySpec": {"queryGranularity": "hour", "rollup": True},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("push")) as shared:
        yield shared


@pytest.fixture
def name(request):
    """A datasource for this test alone."""
    return "".join(c if c.isalnum() else "_" for c in request.node.name)[:100]


def rows(*ids):
    return [{"timestamp": DAY, "id": number} for number in ids]


def ids(server, name):
    return [row[0] for row in server.sql(f'SELECT id FROM "{name}" ORDER BY id')]


def test_a_push_creates_the_datasource_and_is_visible_at_once(server, name):
    body = json_lines([{"timestamp": DAY, "page": "home", "size": 3, "share": 0.5}])
    assert server.push(name, body) == {
        "processed": 1,
        "processedWithError": 0,
        "thrownAway": 0,
        "unparseable": 0,
        "processedBytes": len(body),
        "position": 0,
        "duplicate": False,
        "timeColumn": "timestamp",
        "timeFormat": "auto",
        "rejectedRows": [],
    }
    assert server.sql(f"SELECT __time, page, size, share FROM {name}") == [[DAY, "home", 3, 0.5]]

    server.push(name, [{"timestamp": "2023-06-01", "page": "old", "user": "ann"}])
    query = f'SELECT page, size, "user" FROM {name} ORDER BY __time'
    expected = [["old", None, "ann"], ["home", 3, None]]
    assert server.sql(query) == expected
    status = server.flush(name)
    assert server.sql(query) == expected
    assert (status["position"], status["publishedPosition"]) == (2, 2)
    assert status["sequences"] == {"open": 0, "publishing": 0, "handingOff": 0}
    assert status["rowStats"]["processed"] == 2
    assert not list(server.data_dir.glob(f"push/logs/{name}.*/*"))


@pytest.mark.parametrize(
    ("fields", "column", "time_format"),
    [
        ({"__time": DAY, "timestamp": 5}, "__time", "auto"),
        ({"time": 5, "timestamp": DAY_MILLIS}, "timestamp", "auto"),
        ({"time": DAY_MILLIS // 1000}, "time", "posix"),
        ({"time": str(DAY_MILLIS * 1000)}, "time", "micro"),
        ({"time": DAY_MILLIS * 1_000_000}, "time", "nano"),
    ],
)
def test_the_time_column_and_its_unit_are_found(server, name, fields, column, time_format):
    receipt = server.push(name, [fields])
    assert (receipt["timeColumn"], receipt["timeFormat"]) == (column, time_format)
    assert server.sql(f"SELECT __time FROM {name}") == [[DAY]]


def test_rows_get_the_time_of_arrival_only_if_none_has_a_time(server, name):
    before = time.time() * 1000
    assert server.push(name, [{"id": 1, "note": "no time"}])["timeColumn"] is None
    [[arrived]] = server.sql(f"SELECT TIMESTAMP_TO_MILLIS(__time) FROM {name}")
    assert before - 1 <= arrived <= time.time() * 1000

    receipt = server.push(name, [{"id": 2, "note": "long" * 9999}, *rows(3)])
    assert [row["line"] for row in receipt["rejectedRows"]] == [1]
    assert 'no time in column "timestamp"' in receipt["rejectedRows"][0]["cause"]
    assert ids(server, name) == [1, 3]


def test_one_odd_row_does_not_decide_the_unit(server, name):
    times = ["soon", DAY_MILLIS // 1000, DAY_MILLIS / 1000]
    assert server.push(name, [{"time": value} for value in times])["unparseable"] == 1
    assert server.sql(f"SELECT __time FROM {name}") == [[DAY], [DAY]]


def test_objects_may_come_in_an_array_unless_the_batch_is_declared_as_lines(server, name):
    for text in (
        json.dumps(rows(1, 2)),
        json.dumps(rows(3), indent=2),
        json.dumps(rows(4)[0], indent=2),
    ):
        receipt = server.push(name, text)
        assert (receipt["timeColumn"], receipt["unparseable"]) == ("timestamp", 0)
    lines = {"Content-Type": "application/x-ndjson"}
    assert (
        server.call("POST", push_path(name), "{\n" + json_lines(rows(5)), lines)["unparseable"] == 1
    )
    assert ids(server, name) == [1, 2, 3, 4, 5]


def test_a_request_can_name_its_time_column(server, name):
    path = push_path(name) + "?timeColumn=day&timeFormat=dd%2FMM%2Fyyyy"
    server.call("POST", path, '{"day": "01/01/2024", "time": "noon"}')
    assert server.sql(f'SELECT __time, "time" FROM {name}') == [[DAY, "noon"]]


def test_text_as_editors_and_compressors_write_it(server, name):
    one, two = (json.dumps(row) for row in rows(1, 2))
    assert server.push(name, f"\ufeff{one}\r\n\r\n{two}")["processed"] == 2
    packed = gzip.compress(json_lines(rows(3)).encode())
    server.call("POST", push_path(name), packed, {"Content-Encoding": "gzip"})
    server.push(name, gzip.compress(json_lines(rows(4)).encode()))
    assert server.push(name, "")["thrownAway"] == 0
    assert ids(server, name) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("body", "headers", "status", "complaint"),
    [
        (gzip.compress(json_lines(rows(*range(99))).encode())[:-9], {}, 400, "cut short"),
        (b'{"id": 2}', {"Content-Encoding": "gzip"}, 400, "but it is not"),
        (b'{"id": 2}', {"Content-Encoding": "br"}, 501, "only gzip or zstd"),
        (b'{"id": 2}', {"Idempotency-Key": "k" * 256}, 400, "up to 255"),
        (gzip.compress(b" " * (1 << 20)) * 129, {}, 400, "at most 128"),
    ],
    ids=["truncated", "plain", "brotli", "key", "vast"],
)
def test_a_bad_request_stores_nothing(server, name, body, headers, status, complaint):
    server.push(name, rows(1))
    with pytest.raises(ApiError, match=complaint) as refusal:
        server.call("POST", push_path(name), body, headers)
    assert refusal.value.status == status
    assert ids(server, name) == [1]


def test_names_stay_names(server):
    for name in ("a b?c#d%", "é" * 127, "flush"):
        server.push(name, rows(1))
        server.flush(name)
        assert ids(server, name) == [1]
        assert name in [log["dataSource"] for log in server.call("GET", "/ogham/v1/ingest")]
    for name in ("../up", ".hidden", "x" * 256):
        with pytest.raises(ApiError, match="cannot name a datasource"):
            server.push(name, rows(1))
    with pytest.raises(ApiError, match="has no push log"):
        server.push_status("never_pushed")


def test_bad_rows_are_counted_listed_and_kept(server, name):
    server.push(name, rows(1))
    lines = [json.dumps(rows(2)[0]), "{broken", '{"timestamp": "soon"}', json.dumps(rows(3)[0])]
    receipt = server.push(name, "\n".join(lines))
    assert (receipt["processed"], receipt["unparseable"]) == (2, 2)
    listed = [[row["line"], row["cause"], row["input"]] for row in receipt["rejectedRows"]]
    assert [[line, text] for line, _, text in listed] == [[2, lines[1]], [3, lines[2]]]
    assert '"soon"' in listed[1][1]
    assert ids(server, name) == [1, 2, 3]

    query = f"""SELECT "position", line, cause, "input" FROM sys.rejected_rows
                WHERE datasource = '{name}' ORDER BY line"""
    assert wait_until(lambda: server.sql(query)) == [[1, *row] for row in listed]
    assert server.flush(name)["rowStats"]["unparseable"] == 2
    server.push(name, "only a bad row")
    assert server.flush(name)["rowStats"]["unparseable"] == 3


def test_a_key_makes_a_batch_count_once(server, name):
    with ThreadPoolExecutor(8) as clients:
        receipts = list(
            clients.map(lambda n: server.push(name, rows(n // 8), f"k{n // 8}"), range(80))
        )
    assert sum(not receipt["duplicate"] for receipt in receipts) == 10
    assert len({receipt["position"] for receipt in receipts}) == 10
    assert all(receipt["processed"] == 1 for receipt in receipts)
    server.flush(name)
    assert server.push(name, gzip.compress(json_lines(rows(0)).encode()), "k0")["duplicate"]
    with pytest.raises(ApiError, match="used before with another body"):
        server.push(name, rows(99), "k0")
    assert ids(server, name) == list(range(10))


def test_only_the_latest_keys_are_remembered(server, name):
    server.set_push_spec(name, {"tuningConfig": {"maxIdempotencyKeys": 2}})
    repeats = [
        server.push(name, rows(number), f"k{number}")["duplicate"] for number in (1, 2, 3, 2, 1)
    ]
    assert repeats == [False, False, False, True, False]


def test_a_stored_schema_rolls_up_and_can_be_changed(server, name):
    spec = {"dataSchema": ROLLUP}
    assert server.set_push_spec(name, spec) == spec == server.call("GET", push_path(name, "spec"))
    for minute in range(3):
        row = {"at": f"2024-01-01T00:0{minute}", "page": "home", "size": 10, "other": 1}
        assert server.push(name, [row])["timeColumn"] == "at"
    assert server.sql(f"SELECT SUM(views), SUM(bytes) FROM {name}") == [[3, 30]]
    assert server.push(name, [{"page": "timeless"}])["unparseable"] == 1
    with pytest.raises(ApiError, match="has a timestampSpec"):
        server.call("POST", push_path(name) + "?timeColumn=t", "{}")

    assert server.call("DELETE", push_path(name, "spec")) == {}
    server.push(name, [{"timestamp": "2024-01-02", "page": "new", "other": 7}])
    server.flush(name)
    assert server.sql(f'SELECT page, views, bytes, "other" FROM {name} ORDER BY __time') == [
        ["home", 3, 30, None],
        ["new", None, None, 7],
    ]


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        (ROLLUP, "timestampSpec is not a part of the spec"),
        ({"dataSchema": {"dataSource": "another"}}, "dataSchema.dataSource must be"),
        ({"dataSchema": {"metricsSpec": [{"type": "median"}]}}, "median"),
        ({"dataSchema": []}, "dataSchema must be an object"),
        ({"tuningConfig": {"intermediateHandoffPeriod": "soon"}}, "intermediateHandoffPeriod"),
        ({"tuningConfig": {"maxTotalRows": 0}}, "maxTotalRows"),
        ({"tuningConfig": {"maxParseExceptions": 0}}, "maxParseExceptions"),
    ],
)
def test_a_bad_spec_is_refused_by_name(server, name, spec, complaint):
    with pytest.raises(ApiError, match=complaint):
        server.set_push_spec(name, spec)
    assert server.call("GET", push_path(name, "spec")) == {}


@pytest.mark.parametrize("tuning", [{"intermediateHandoffPeriod": "PT0.1S"}, {"maxTotalRows": 2}])
def test_rows_are_published_by_age_or_number(server, name, tuning):
    server.set_push_spec(name, {"tuningConfig": tuning})
    position = server.push(name, rows(1, 2))["position"]
    wait_until(lambda: server.push_status(name)["publishedPosition"] > position)
    assert ids(server, name) == [1, 2]


def test_a_hundred_datasources_leave_a_small_server_free_for_tasks(start_server):
    server = start_server("--memory", "256M", "--threads", "2")

    def threads():
        return len(list(Path(f"/proc/{server.process.pid}/task").iterdir()))

    server.push("d0", rows(0))
    before = threads()
    for number in range(1, 100):
        server.push(f"d{number}", rows(number))
    wait_until(lambda: threads() < before + 10)
    server.run_task(inline_task("batch", [{"t": DAY, "id": 1}]))
    server.run_task(inline_task("d0", [{"t": DAY, "id": 100}], append=True))
    server.restart()
    assert ids(server, "d0") == [0, 100]
    assert all(ids(server, f"d{number}") == [number] for number in range(1, 100))


def test_overload_gets_429_and_passes(start_server):
    server = start_server("--memory", "64M")
    body = json_lines(rows(0)).encode() + b" " * (12 << 20)
    slow = server.connect()
    slow.putrequest("POST", push_path("busy"))
    slow.putheader("Content-Length", len(body))
    slow.endheaders(body[:-1])

    def refusal():
        reply = server.request(
            "POST", push_path("busy"), json_lines(rows(1)), {"Idempotency-Key": "k"}
        )
        return reply.status != 200 and reply

    reply = wait_until(refusal)
    assert (reply.status, reply.headers["Retry-After"]) == (429, "1")
    slow.send(body[-1:])
    assert slow.getresponse().status == 200
    slow.close()
    server.push("busy", rows(1), "k")
    assert ids(server, "busy") == [0, 1]
