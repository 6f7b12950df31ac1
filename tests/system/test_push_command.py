"""ogham ingest - --follow"""

import json
import signal
import subprocess
from contextlib import contextmanager

import pytest

from scripts.cluster import OGHAM
from support.link import Link
from support.numbered_rows import NumberedRows
from support.server import PATIENCE_SECONDS, ogham
from support.tasks import json_lines

FOLLOW = ["-", "--into", "events", "--follow"]


@contextmanager
def following(url):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [OGHAM, "ingest", *FOLLOW, "--url", url]
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def send(process, text):
    process.stdin.write(text)
    process.stdin.flush()


def test_all_of_a_long_input_is_pushed_and_bad_lines_are_named(server):
    rows = NumberedRows("events")
    lines = [json.dumps(row | {"padding": "x" * 100}) for row in rows.take(40_000)]
    lines.insert(39_000, "{broken")
    result = server.cli("ingest", *FOLLOW, stdin="\ufeff" + "\r\n".join(lines))
    assert (result.returncode, result.stdout) == (
        0,
        "Pushed 40,000 rows into events. Rejected: 1.\n",
    )
    assert "Time: column timestamp" in result.stderr
    assert "Line 39001: " in result.stderr
    assert rows.check(server) == set(range(40_000))


def test_lines_go_as_they_come_through_a_crash_until_ctrl_c(server):
    rows = NumberedRows("events", whole_batches=False)
    with following(server.url) as process:
        send(process, json_lines(rows.take(1)))
        rows.wait_for_all(server)
        server.kill()
        send(process, json_lines(rows.take(2)) + '{"id": ')
        while not process.stderr.readline().startswith("Waiting"):
            assert process.poll() is None
        server.start(server.port)
        rows.wait_for_all(server)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 0
        assert process.stdout.read() == "Pushed 3 rows into events.\n"
        assert "The last line had not ended" in process.stderr.read()


def test_a_lost_reply_is_not_counted_twice(server):
    rows = NumberedRows("events", whole_batches=False)
    with Link(server.port) as link, following(f"http://127.0.0.1:{link.port}") as process:
        link.cut_after = b"Idempotency-Key"
        send(process, json_lines(rows.take(3)))
        process.stdin.close()
        assert process.wait(PATIENCE_SECONDS) == 0
        assert (link.cuts, process.stdout.read()) == (1, "Pushed 3 rows into events.\n")
    assert rows.check(server) == {0, 1, 2}


def test_input_of_another_kind_fails(server):
    result = server.cli("ingest", *FOLLOW, stdin="id,page\n1,home\n")
    assert result.returncode == 1
    assert "Every row was rejected" in result.stderr


def test_the_time_column_can_be_named(server):
    flags = ["--time-column", "d & t", "--time-format", "dd/MM/yyyy"]
    assert server.cli("ingest", *FOLLOW, *flags, stdin='{"d & t": "02/01/2024"}').returncode == 0
    assert server.sql("SELECT __time FROM events") == [["2024-01-02T00:00:00.000Z"]]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["-", "--into", "events"], "Add --follow"),
        (["rows.json", "--into", "events", "--follow"], "give - as the only file"),
        ([*FOLLOW, "--replace"], "--replace does not go with --follow"),
        ([*FOLLOW, "--format", "csv"], "--format does not go with --follow"),
    ],
)
def test_flags_that_make_no_sense_are_refused(server, arguments, complaint):
    result = ogham("ingest", *arguments, "--url", server.url, stdin="{}\n")
    assert result.returncode == 1
    assert complaint in result.stderr
