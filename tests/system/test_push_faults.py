"""What a pushed row survives on one server: crashes, lost replies, damaged logs and a full disk."""

import json
import random
import resource
import time

import pytest

from support.numbered_rows import NumberedRows
from support.pusher import insist, push_batch, pushing
from support.server import ApiError, ogham, push_path, wait_until
from support.tasks import json_lines

HEADER_BYTES = 40
KILLS = 20


@pytest.fixture
def rows():
    return NumberedRows("events")


def log_file(server):
    [file] = server.data_dir.glob("push/logs/events.*/*.log")
    return file


def crash_and_restart(server):
    server.kill()
    server.start()


def test_no_row_is_lost_or_doubled_through_crashes(server, rows):
    chance = random.Random(1)
    server.set_push_spec("events", {"tuningConfig": {"maxTotalRows": 30}})
    with pushing(rows, server, clients=3) as make_progress:
        for _ in range(KILLS):
            # Now and then it dies again before it has recovered.
            if chance.random() < 0.8:
                make_progress()
            time.sleep(chance.random() / 10)
            crash_and_restart(server)
        make_progress()
    assert server.push_status("events")["publishedPosition"] > KILLS
    assert server.flush("events")["rowStats"]["processed"] == rows.taken
    rows.wait_for_all(server)


@pytest.mark.parametrize("stop", ["stop", "kill"])
def test_a_restart_brings_back_the_same_rows_without_a_push(server, stop):
    server.push("events", [{"id": 1}])
    schema = {"timestampSpec": {"column": "t"}, "dimensionsSpec": {"dimensions": ["id"]}}
    server.set_push_spec("events", {"dataSchema": schema})
    server.push("events", [{"t": "2024-01-01", "id": 2}, {"t": "never"}])
    server.push("timeless", [{"id": 3}])
    queries = ["SELECT * FROM events ORDER BY __time", "SELECT * FROM timeless"]
    before = [server.sql(query) for query in queries]
    getattr(server, stop)()
    server.start()
    assert [server.sql(query) for query in queries] == before
    assert server.call("GET", push_path("events", "spec")) == {"dataSchema": schema}
    assert server.flush("events")["rowStats"]["unparseable"] == 1
    assert server.sql("SELECT COUNT(*) FROM sys.rejected_rows") == [[1]]


def test_a_batch_whose_reply_was_lost_counts_once(server, rows):
    batch = rows.take(6)
    connection = server.connect()
    connection.request("POST", push_path("events"), json_lines(batch), {"Idempotency-Key": "k"})
    rows.wait_for_all(server)
    connection.close()

    for step in (crash_and_restart, lambda _: server.flush("events"), crash_and_restart):
        step(server)
        receipt = server.push("events", batch, "k")
        assert (receipt["duplicate"], receipt["processed"]) == (True, 6)
        rows.wait_for_all(server)


def test_a_file_that_was_published_but_not_removed_is_not_replayed(server, rows):
    push_batch(rows, server)
    file = log_file(server)
    contents = file.read_bytes()
    server.flush("events")
    server.kill()
    file.write_bytes(contents)
    server.start()
    push_batch(rows, server)
    assert not file.exists()
    rows.wait_for_all(server)


@pytest.mark.parametrize("tear", [lambda tail: tail[:-7], lambda tail: bytes(len(tail))])
def test_a_batch_that_a_power_cut_tore_is_cut_off(server, rows, tear):
    push_batch(rows, server)
    synced = log_file(server).read_bytes()
    torn = rows.take(6)
    server.push("events", torn, "torn")
    server.kill()
    # As the disk would be, had the power failed before that batch was synced and acknowledged.
    log_file(server).write_bytes(synced + tear(log_file(server).read_bytes()[len(synced) :]))
    server.start()
    assert rows.check(server) == set(range(6))
    assert not server.push("events", torn, "torn")["duplicate"]
    crash_and_restart(server)
    rows.wait_for_all(server)


def flip_last_batch(file):
    contents = bytearray(file.read_bytes())
    contents[-5] ^= 1
    file.write_bytes(contents)


@pytest.mark.parametrize(
    ("harm", "complaint"),
    [
        (flip_last_batch, "position 1 does not match its checksum"),
        (
            lambda file: file.write_bytes(file.read_bytes()[:HEADER_BYTES]),
            "position 0 is cut short",
        ),
        (lambda file: file.unlink(), "is missing"),
    ],
)
def test_a_damaged_log_halts_its_datasource_until_it_is_restored(server, rows, harm, complaint):
    push_batch(rows, server)
    push_batch(rows, server)
    server.push("sound", [{"id": 1}])
    server.kill()
    file = log_file(server)
    sound = file.read_bytes()
    harm(file)
    server.start()

    with pytest.raises(ApiError, match=complaint) as refusal:
        server.push("events", [{"id": -1}])
    assert refusal.value.status == 503
    status = server.push_status("events")
    assert status["state"] == "RECOVERING"
    assert complaint in status["trouble"]
    with pytest.raises(ApiError):
        server.sql("SELECT id FROM events", context={"timeout": 200})
    assert server.sql("SELECT id FROM sound") == [[1]]

    file.write_bytes(sound)
    push_batch(rows, server)
    rows.wait_for_all(server)


def test_a_damaged_log_can_be_abandoned_and_salvaged(server, rows):
    published, salvaged, lost = rows.take(3), rows.take(3), rows.take(3)
    server.push("events", published, "published")
    server.flush("events")
    server.push("events", salvaged)
    server.push("events", lost, "lost")
    with pytest.raises(ApiError, match="Flush it first"):
        server.call("POST", push_path("events", "abandon"))
    server.kill()
    flip_last_batch(log_file(server))
    server.start()

    loss = server.call("POST", push_path("events", "abandon"))
    assert (loss["firstLostPosition"], loss["lostSequences"]) == (1, 1)
    rows.wait_until(lambda: rows.check(server) == {0, 1, 2})
    assert server.push("events", published, "published")["duplicate"]
    assert not server.push("events", lost, "lost")["duplicate"]

    [kept] = server.data_dir.glob("push/abandoned/events.*")
    dump = ogham("log", "dump", kept)
    assert dump.returncode == 1
    assert "position 2 does not match" in dump.stderr
    assert [json.loads(line) for line in dump.stdout.splitlines()] == salvaged
    server.push("events", dump.stdout)
    crash_and_restart(server)
    rows.wait_for_all(server)


def test_a_full_disk_refuses_batches_whole_and_then_recovers(server, rows):
    def limit_files(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    push_batch(rows, server)
    limit_files(log_file(server).stat().st_size + 1000)
    refused = rows.take(100)
    reply = server.request(
        "POST", push_path("events"), json_lines(refused), {"Idempotency-Key": "k"}
    )
    assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
    assert "File too large" in reply.text
    assert "File too large" in server.push_status("events")["trouble"]
    push_batch(rows, server)  # This one fits.
    assert rows.check(server) == {*range(6), *range(106, 112)}

    # Publication needs room too, and waits for it.
    limit_files(HEADER_BYTES)
    assert server.request("POST", push_path("events", "flush") + "?timeout=300").status >= 500
    assert rows.check(server) == {*range(6), *range(106, 112)}
    limit_files(resource.RLIM_INFINITY)
    assert not insist(rows, lambda: server.push("events", refused, "k"))["duplicate"]
    wait_until(lambda: server.push_status("events")["trouble"] is None)
    crash_and_restart(server)
    rows.wait_for_all(server)


def test_without_deep_storage_rows_stay_queryable_and_pushes_are_held_back(server, rows):
    obstacle = server.data_dir / "deep-storage" / "segments"
    obstacle.touch()
    server.set_push_spec("events", {"tuningConfig": {"maxTotalRows": 1}})

    def refused_batch():
        batch = rows.take(3)
        reply = server.request("POST", push_path("events"), json_lines(batch))
        assert reply.status in (200, 429)
        return batch if reply.status == 429 else rows.confirm(batch)

    refused = wait_until(refused_batch)
    assert "deep-storage" in server.push_status("events")["trouble"]
    crash_and_restart(server)
    assert rows.check(server) == set(range(rows.taken - len(refused)))
    obstacle.unlink()
    insist(rows, lambda: server.push("events", refused))
    server.flush("events")
    rows.wait_for_all(server)
