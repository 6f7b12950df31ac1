"""Batch tasks and rules that meet a stream in the same chunks."""

from support.cluster import set_rules
from support.numbered_rows import NumberedRows
from support.server import wait_until
from support.tasks import inline_task


def task_of(rows, **options):
    renamed = [{"t": row["timestamp"], "id": row["id"]} for row in rows]
    return inline_task("events", renamed, **options)


def test_replacements_keep_the_rows_that_stream_in_meanwhile(server):
    rows = NumberedRows("events")
    sent = []

    def push():
        batch = rows.take(10)
        server.push("events", batch)
        rows.confirm(batch)
        sent.extend(batch)

    push()
    with rows.watched_through(server):
        for turn in range(8):
            # The task has the very rows that it replaces, so every answer must have them all.
            server.flush("events")
            task = task_of(sent)
            push()
            task_id = server.submit(task)
            while (status := server.status(task_id))["status"] == "RUNNING":
                push()
                if turn % 2 and status["runnerStatusCode"] == "RUNNING":
                    server.flush("events")
            assert status["status"] == "SUCCESS", status
            rows.wait_for_answers()
    server.restart()
    rows.wait_for_all(server)


def test_an_append_and_a_stream_share_their_chunks(server):
    rows = NumberedRows("events")
    for _ in range(2):
        task_id = server.submit(task_of(rows.take(30), append=True))
        server.push("events", rows.take(30))
        assert server.wait_for(task_id)["status"] == "SUCCESS"
        assert rows.check(server) == set(range(rows.taken))
    server.flush("events")
    assert rows.check(server) == set(range(rows.taken))


def test_a_replacement_with_finer_chunks_is_refused_until_a_flush(server):
    rows = NumberedRows("events", whole_batches=False)
    batch = rows.take(9)
    server.push("events", batch)
    task = task_of(batch[:3], segmentGranularity="hour")

    status = server.wait_for(server.submit(task))
    assert "Use the stream's segmentGranularity" in status["errorMsg"]
    assert rows.check(server) == set(range(9))
    server.flush("events")
    server.run_task(task)
    assert rows.check(server) == set(range(3))


def test_sys_segments_follows_a_hand_off(server):
    def segments():
        columns = "segment_id, is_published, is_available, is_realtime, num_replicas"
        return server.sql(f"SELECT {columns} FROM sys.segments")

    server.push("events", NumberedRows("events").take(1))
    [[segment_id, *state]] = segments()
    assert state == [0, 1, 1, 1]
    server.flush("events")
    wait_until(lambda: segments() == [[segment_id, 1, 1, 0, 1]])


def test_rows_that_no_rule_loads_are_handed_off_all_the_same(server):
    rows = NumberedRows("events", whole_batches=False)
    server.push("events", rows.take(3))
    kept = {"type": "loadByInterval", "interval": "2024-01-01/2024-01-02"}
    set_rules(server, "events", kept, {"type": "dropForever"})
    server.flush("events")
    assert rows.check(server) == {0}
