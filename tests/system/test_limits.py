"""Input one past each limit is refused, by name, while a small query keeps answering."""

import gzip
import json
import resource
import socket
from contextlib import ExitStack, closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pytest

from support.access import configured
from support.server import PATIENCE_SECONDS, ApiError, ogham, push_path, wait_until
from support.slow_queries import HeldQuery, load_numbers
from support.tasks import batch_task, file_task, inline_task
from support.uploads import upload
from support.web import WebServer, reply
from support.workload import FAILURES, Repeated

KIB, MIB = 1 << 10, 1 << 20
DAY = "2024-01-01"
SMALL = "SELECT COUNT(*) FROM small"
# The others have their defaults. These would take minutes to reach.
LOWERED = {"columns": 200, "task_chunks": 20, "decompression_ratio": 100, "header_timeout": "1s"}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    settings = {"memory": "2G", "allow_fetch": ["127.0.0.1"]}
    with configured(folder, server=settings, limits=LOWERED) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_CPU, (300, 300))
        server.run_task(inline_task("small", [{"t": DAY, "v": "a"}, {"t": "2024-03-01", "v": "b"}]))
        yield server
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        assert int(status.split("VmHWM:")[1].split()[0]) * KIB < 2048 * MIB


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE_SECONDS)


def raw_reply(server, request):
    with connect(server) as connection, connection.makefile("rb") as replies:
        connection.sendall(request)
        return replies.read().decode()


def sql_reply(server, query):
    return server.request("POST", "/druid/v2/sql", {"query": query}).text


def native_reply(server, **fields):
    query = {"queryType": "timeseries", "dataSource": "small", "intervals": "2024/2025"}
    return server.request("POST", "/druid/v2", query | {"granularity": "all"} | fields).text


def task_reply(server, task):
    """All that its submitter is told."""
    try:
        status = server.wait_for(server.submit(task))
    except ApiError as error:
        return str(error)
    return json.dumps(server.report(status["id"]))


def file_reply(server, content, input_format=None):
    source = {"type": "upload", "files": [upload(server, content)]}
    task = file_task("wide", source, input_format, dimensions=["v"])
    task["spec"]["tuningConfig"]["maxSavedParseExceptions"] = 1
    return task_reply(server, task)


def header_size(db, size):
    head = b"GET /status HTTP/1.1\r\nConnection: close\r\nPadding: "
    return raw_reply(db, head.ljust(size - 4, b"x") + b"\r\n\r\n")


def body_size(db, size):
    return db.request("POST", "/druid/v2/sql", b'{"query": "SELECT 1"}'.ljust(size)).text


def json_depth(db, depth):
    nested = "[" * (depth - 1) + "]" * (depth - 1)
    return db.request("POST", "/druid/v2/sql", f'{{"query": "SELECT 1", "x": {nested}}}').text


def expression_depth(db, depth):
    return sql_reply(db, "SELECT " + "ABS(" * depth + "1" + ")" * depth)


def sql_size(db, size):
    return sql_reply(db, "SELECT 1".ljust(size))


def in_list_items(db, count):
    return sql_reply(db, f"{SMALL} WHERE v IN ({','.join(["'a'"] * count)})")


def native_in_list_items(db, count):
    return native_reply(db, filter={"type": "in", "dimension": "v", "values": ["a"] * count})


def regex_size(db, size):
    return sql_reply(db, f"{SMALL} WHERE REGEXP_LIKE(v, '[{'a' * (size - 2)}]')")


def time_buckets(db, count):
    last = datetime.fromisoformat(DAY) + timedelta(seconds=count - 1)
    db.run_task(inline_task("ends", [{"t": DAY}, {"t": last.isoformat()}]))
    return native_reply(db, dataSource="ends", granularity="second", limit=1)


def record_size(db, size):
    line = f"{DAY},a,".ljust(size, "x")
    return file_reply(db, f"{line}\n{DAY},b,\n", {"type": "csv", "columns": ["t", "v", "rest"]})


def columns(db, count):
    return task_reply(db, inline_task("wide", [{"t": DAY} | {f"c{n}": 1 for n in range(count)}]))


def name_size(db, size):
    return task_reply(db, inline_task("wide", [{"t": DAY, "n" * size: 1}]))


def cell_values(db, count):
    return file_reply(db, json.dumps({"t": DAY, "v": ["a"] * count}))


def decompression_window(db, size):
    row = json.dumps({"t": DAY}).encode()
    # A zstd frame of one stored block, whose header asks for the next power of two.
    header = b"\x28\xb5\x2f\xfd\x00" + bytes([((size - 1).bit_length() - 10) << 3])
    return file_reply(db, header + (len(row) << 3 | 1).to_bytes(3, "little") + row)


def task_chunks(db, count):
    return task_reply(db, inline_task("long", [{"t": f"{2000 + n}-01-01"} for n in range(count)]))


def redirects(db, count):
    with WebServer() as web:
        url = web.serve("/0", reply(json.dumps({"t": DAY})))
        for hop in range(1, count + 1):
            url = web.serve(f"/{hop}", reply(status=302, location=url))
        return task_reply(db, batch_task("fetched", {"type": "http", "uris": [url]}, ["v"]))


@pytest.mark.parametrize(
    ("send", "limit"),
    [
        (header_size, 64 * KIB),
        (body_size, 128 * MIB),
        (json_depth, 1000),
        (expression_depth, 498),  # The statement and its column are the other two.
        (sql_size, 16 * MIB),
        (in_list_items, 1_000_000),
        (native_in_list_items, 1_000_000),
        (regex_size, 64 * KIB),
        (time_buckets, 2_000_000),
        (record_size, 64 * MIB),
        (columns, LOWERED["columns"] - 1),  # Beside the time.
        (name_size, 1024),
        (cell_values, 1_000_000),
        (decompression_window, 128 * MIB),
        (task_chunks, LOWERED["task_chunks"]),
        (redirects, 5),
    ],
)
def test_one_past_a_limit(db, send, limit):
    def small_query():
        assert db.sql(SMALL) == [[2]]

    beside = Repeated(small_query)
    try:
        within, past = send(db, limit), send(db, limit + 1)
    finally:
        beside.stop()
    assert "errorMessage" not in within
    assert '"errorMsg": "' not in within
    assert "limits." not in within
    assert f"limits.{send.__name__.removeprefix('native_')}" in past
    small_query()


def test_a_file_that_expands_too_far(db):
    blank_lines = pa.compress((b" " * (MIB - 1) + b"\n") * 64, "zstd", asbytes=True)
    assert "limits.decompression_ratio" in file_reply(db, blank_lines * 17)


def test_a_push_that_expands_past_the_body_s_limit(db):
    body = gzip.compress(b"\n" * MIB) * 129
    refusal = db.request("POST", push_path("pushed"), body, {"Content-Encoding": "gzip"})
    assert "limits.body_size" in refusal.text


def test_a_client_that_falls_silent(db, tmp_path):
    assert "limits.header_timeout" in raw_reply(db, b"GET /status HTTP/1.1\r\n")
    with configured(tmp_path, limits={"silence_timeout": "1s"}) as server:
        request = b"POST /druid/v2/sql HTTP/1.1\r\nContent-Length: 9\r\n\r\nabc"
        assert "limits.silence_timeout" in raw_reply(server, request)


def test_one_connection_too_many(tmp_path):
    with configured(tmp_path, limits={"connections": 2}) as server:
        with connect(server), connect(server):
            assert "limits.connections" in raw_reply(server, b"")
        wait_until(lambda: answers(server))


def answers(server):
    with suppress(*FAILURES):
        return server.sql("SELECT 1") == [[1]]
    return False


def test_a_limit_cannot_be_set_beyond_what_is_safe(tmp_path):
    (tmp_path / "ogham.toml").write_text("[limits]\nexpression_depth = 501")
    result = ogham("serve", "--port", 0, "--config", "ogham.toml", cwd=tmp_path)
    assert "limits.expression_depth is 501, and must be from 32 to 500" in result.stderr


def wait_for_load(server, running, waiting):
    wanted = {f"ogham_queries_running {running}", f"ogham_queries_waiting {waiting}"}
    wait_until(lambda: wanted <= set(server.request("GET", "/metrics").text.splitlines()))


def test_queries_wait_their_turn_by_priority(tmp_path):
    with configured(tmp_path, query={"max_running": 1, "max_waiting": 2, "max_wait": "1h"}) as db:
        load_numbers(db)
        with HeldQuery(db) as first:
            early = HeldQuery(db)
            wait_for_load(db, running=1, waiting=1)
            late = HeldQuery(db)
            wait_for_load(db, running=1, waiting=2)
            with pytest.raises(ApiError, match=r"query\.max_waiting") as refusal:
                db.sql("SELECT 1")
            assert refusal.value.status == 429
            urgent = HeldQuery(db, priority=1)
            assert late.status() == 429
            first.leave()
        with urgent:
            wait_for_load(db, running=1, waiting=1)
            early.leave()
            wait_for_load(db, running=1, waiting=0)
        wait_for_load(db, running=0, waiting=0)


def test_low_priorities_leave_room_for_others(tmp_path):
    with configured(tmp_path, query={"max_running": 2, "max_wait": "100ms"}) as server:
        load_numbers(server)
        with HeldQuery(server, priority=-1):
            with pytest.raises(ApiError, match=r"query\.max_wait\b"):
                server.sql("SELECT 1", context={"priority": -1})
            assert server.sql("SELECT 1") == [[1]]


def test_a_client_that_leaves_cancels_its_query(server):
    load_numbers(server)
    tables = ", ".join(f"numbers {name}" for name in "abcde")
    query = f"SELECT COUNT(*) FROM {tables} WHERE a.n || b.n > c.n || d.n || e.n"
    with closing(server.connect()) as connection:
        body = {"query": query, "context": {"timeout": 0}}
        connection.request("POST", "/druid/v2/sql", json.dumps(body))
        wait_for_load(server, running=1, waiting=0)
    wait_until(lambda: '{outcome="cancelled"} 1' in server.request("GET", "/metrics").text)


@pytest.mark.parametrize("scarce", [resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE])
def test_running_out_of_disk_or_descriptors_fails_only_the_work(server, scarce):
    def post(path, body):
        connection.request("POST", path, json.dumps(body))
        response = connection.getresponse()
        return response.status, response.read()

    row = {"t": DAY, "v": "a"}
    server.run_task(inline_task("small", [row]))
    with closing(server.connect()) as connection:
        answer = post("/druid/v2/sql", {"query": SMALL})
        with ExitStack() as shortage:
            usual = resource.prlimit(server.process.pid, scarce)
            resource.prlimit(server.process.pid, scarce, (1, usual[1]))
            shortage.callback(resource.prlimit, server.process.pid, scarce, usual)
            waiting = shortage.enter_context(connect(server))
            waiting.sendall(b"GET /status HTTP/1.1\r\n\r\n")
            post("/druid/indexer/v1/task", inline_task("during", [row]))
            assert post("/druid/v2/sql", {"query": SMALL}) == answer
            assert post(push_path("pushed"), row)[0] >= 500
    wait_until(lambda: server.request("POST", push_path("pushed"), row).status == 200)
    server.run_task(inline_task("after", [row]))
    assert server.sql("SELECT COUNT(*) FROM pushed, after") == [[1]]
