"""What a Kafka supervisor reads, and what it does when Kafka has lost records."""

import json
import os
import time

from support.kafka import SUPERVISORS, Supervisor, Topic, numbered, supervisor_spec
from support.server import task_path, wait_until
from support.tasks import inline_task


def rejected_rows(server, count):
    query = 'SELECT "part", "position", fate, cause FROM sys.rejected_rows ORDER BY 2'
    return wait_until(lambda: len(rows := server.sql(query)) >= count and rows)


def test_rows_are_live_at_once_and_published_by_suspending(server, kafka):
    topic = Topic(kafka, "live", partitions=3)
    topic.send(numbered(30))
    supervisor = Supervisor(server, supervisor_spec(topic, taskCount=2))
    supervisor.wait_for_ids(range(30))
    topic.send(numbered(30, 60))
    supervisor.wait_for_ids(range(60))
    assert supervisor.published_rows() == 0

    supervisor.post("suspend")
    supervisor.wait_for_no_tasks()
    assert supervisor.published_rows() == 60
    tasks = supervisor.tasks()
    assert list(tasks.values()) == [["SUCCESS", None]] * 2
    counts = [server.report(task)["rowStats"]["buildSegments"]["processed"] for task in tasks]
    assert sorted(counts) == [20, 40]

    topic.send(numbered(60, 69))
    status = supervisor.wait_for_status(lambda status: status["aggregateLag"] == 9)
    assert status["publishedOffsets"] == {"0": 20, "1": 20, "2": 20}
    assert status["minimumLag"] == {"0": 3, "1": 3, "2": 3}
    supervisor.wait_for_ids(range(60))
    supervisor.post("resume")
    supervisor.wait_for_ids(range(69))


def test_records_are_flattened_transformed_filtered_and_typed(server, kafka):
    topic = Topic(kafka, "shapes")
    topic.send([row | {"body": {"n": row["id"], "list": [row["id"], 0.5]}} for row in numbered(4)])
    schema = {
        "dimensionsSpec": {
            "dimensions": [{"name": "id", "type": "auto"}],
            "useSchemaDiscovery": True,
        },
        "transformSpec": {
            "transforms": [{"type": "expression", "name": "n", "expression": "n * 10"}],
            "filter": {"type": "expression", "expression": "n >= 20"},
        },
    }
    fields = [{"type": "jq", "name": name, "expr": f".body.{name}"} for name in ("n", "list")]
    flat = {"type": "json", "flattenSpec": {"fields": fields}}
    supervisor = Supervisor(server, supervisor_spec(topic, schema=schema, inputFormat=flat))
    supervisor.wait_for_ids([2, 3])
    query = "SELECT n, ARRAY_OFFSET(list, 0), JSON_VALUE(body, '$.n') FROM events ORDER BY 1"
    live = server.sql(query)
    supervisor.post("suspend")
    supervisor.wait_for_no_tasks()
    assert supervisor.published_rows() == 2
    assert server.sql(query) == live == [[20, 2.0, "2"], [30, 3.0, "3"]]


def test_a_restart_reads_again_what_was_not_published(server, kafka):
    topic = Topic(kafka, "restart", partitions=2)
    supervisor = Supervisor(server, supervisor_spec(topic, tuning={"maxTotalRows": 50}))
    topic.send(numbered(80))
    wait_until(lambda: supervisor.published_rows() >= 50)
    topic.send(numbered(80, 90))
    supervisor.wait_for_ids(range(90))
    server.kill()
    server.start()
    supervisor.wait_for_ids(range(90))
    server.restart()
    topic.send(numbered(90, 95))
    supervisor.wait_for_ids(range(95))
    failures = [error for status, error in supervisor.tasks().values() if status == "FAILED"]
    assert failures
    assert all(error.endswith("What it had not published is read again.") for error in failures)


def test_tasks_take_turns_as_their_time_runs_out(server, kafka):
    topic = Topic(kafka, "turns", partitions=2)
    supervisor = Supervisor(server, supervisor_spec(topic, taskDuration="PT1S", replicas=2))
    sent = 0
    while sum(status == "SUCCESS" for status, _ in supervisor.tasks().values()) < 4:
        topic.send(numbered(sent, sent + 7))
        sent += 7
        supervisor.wait_for_ids(range(sent))
    supervisor.post("terminate")
    supervisor.wait_for_no_tasks()
    assert supervisor.published_rows() == sent
    supervisor.wait_for_ids(range(sent))


def test_rows_that_follow_lost_ones_are_read_again_with_them(server, kafka):
    blocker = server.data_dir / "deep-storage/segments/events"
    blocker.parent.mkdir(parents=True, exist_ok=True)
    blocker.touch()
    topic = Topic(kafka, "follows")
    topic.send(numbered(10))
    supervisor = Supervisor(server, supervisor_spec(topic))
    supervisor.wait_for_ids(range(10))
    [first] = supervisor.wait_for_readers(1)
    server.request("POST", f"{supervisor.path}/taskGroups/handoff", {"taskGroupIds": [0]})
    supervisor.wait_for_status(lambda s: any(task["trouble"] for task in s["publishingTasks"]))
    [second] = supervisor.wait_for_readers(1)
    topic.send(numbered(10, 20))
    supervisor.wait_for_ids(range(20))

    server.call("POST", f"{task_path(first)}/shutdown")
    assert "lost with another task" in server.wait_for(second)["errorMsg"]
    blocker.unlink()
    supervisor.wait_for_ids(range(20))
    supervisor.post("suspend")
    supervisor.wait_for_no_tasks()
    assert supervisor.published_rows() == 20


def test_an_update_publishes_and_goes_on_with_the_new_schema(server, kafka):
    topic = Topic(kafka, "update", partitions=2)
    topic.send([row | {"page": "old"} for row in numbered(4)])
    supervisor = Supervisor(server, supervisor_spec(topic))
    supervisor.wait_for_ids(range(4))
    dimensions = {"dimensions": [{"name": "id", "type": "long"}, "page"]}
    Supervisor(server, supervisor_spec(topic, taskCount=2, schema={"dimensionsSpec": dimensions}))
    supervisor.wait_for_readers(2)
    topic.send([row | {"page": "new"} for row in numbered(4, 6)])
    supervisor.wait_for_ids(range(6))
    assert supervisor.rows("page") == [[None]] * 4 + [["new"]] * 2
    wait_until(lambda: supervisor.published_rows() == 4)


def test_an_added_partition_is_read_from_its_start(server, kafka):
    topic = Topic(kafka, "grows")
    topic.send(numbered(10))
    supervisor = Supervisor(server, supervisor_spec(topic, useEarliestOffset=False))
    supervisor.wait_for_readers(1)
    supervisor.post("suspend")
    topic.grow(2)
    topic.send(numbered(10, 20))
    supervisor.post("resume")
    supervisor.wait_for_ids(range(10, 20))
    topic.grow(3)
    topic.send(numbered(20, 30))
    supervisor.wait_for_ids(range(10, 30))


def test_a_pattern_takes_in_topics_as_they_appear(server, kafka):
    first, other = Topic(kafka, "metrics"), Topic(kafka, "my_metrics")
    other.send(numbered(100, 110))
    first.send(numbered(5))
    spec = supervisor_spec(first, topic=None, topicPattern="metrics_.*", taskCount=2)
    supervisor = Supervisor(server, spec)
    supervisor.wait_for_ids(range(5))
    second = Topic(kafka, "metrics", partitions=2)
    second.send(numbered(5, 11))
    supervisor.wait_for_ids(range(11))
    offsets = {f"{first.name}:0": 5, f"{second.name}:0": 3, f"{second.name}:1": 3}
    supervisor.wait_for_status(lambda status: status["currentOffsets"] == offsets)


def test_bad_late_and_early_rows_are_counted_and_stop_nothing(server, kafka):
    topic = Topic(kafka, "bad")
    now = int(time.time() * 1000)
    day = 86_400_000
    for value in [
        f"{now},0",
        "yesterday,1",
        f"{now - 2 * day},2",
        f"{now + 2 * day},3",
        None,
        f"{now},4\n{now},5",
    ]:
        topic.send_record(value)
    spec = supervisor_spec(
        topic,
        inputFormat={"type": "csv", "columns": ["timestamp", "id"]},
        lateMessageRejectionPeriod="P1D",
        earlyMessageRejectionPeriod="PT1H",
    )
    supervisor = Supervisor(server, spec)
    supervisor.wait_for_ids([0, 4, 5])
    supervisor.post("suspend")
    supervisor.wait_for_no_tasks()
    [task] = supervisor.tasks()
    report = server.report(task)
    counts = report["rowStats"]["buildSegments"]
    assert [counts[name] for name in ("processed", "unparseable", "thrownAway")] == [3, 1, 3]
    [event] = report["unparseableEvents"]["buildSegments"]
    assert (event["input"], event["file"]) == ("yesterday,1", f"{topic.name}:0, offset 1")
    assert [row[:3] for row in rejected_rows(server, 3)[:3]] == [
        [f"{topic.name}:0", 1, "unparseable"],
        [f"{topic.name}:0", 2, "thrownAway"],
        [f"{topic.name}:0", 3, "thrownAway"],
    ]
    assert supervisor.status()["publishedOffsets"] == {"0": 6}


def test_the_kafka_format_adds_key_headers_timestamp_and_topic(server, kafka):
    topic = Topic(kafka, "envelope")
    headers = [("env", b"first"), ("env", "prod-é".encode()), ("zone", b"\xff")]
    topic.send_record('{"id": 1}', key='{"k": "one"}', headers=headers, timestamp=1000)
    topic.send_record('{"id": 2, "kafka.key": "own"}', key='{"k": "two"}', timestamp=2000)
    topic.send_record('{"id": 3}', key="{broken", timestamp=3000)
    topic.send_record(None, key='{"k": "gone"}', timestamp=4000)
    columns = ["kafka.key", "kafka.header.env", "kafka.header.zone", "kafka.topic"]
    spec = supervisor_spec(
        topic,
        inputFormat={
            "type": "kafka",
            "valueFormat": {"type": "json"},
            "keyFormat": {"type": "json"},
            "headerFormat": {"type": "string"},
        },
        schema={
            "timestampSpec": {"column": "kafka.timestamp", "format": "millis"},
            "dimensionsSpec": {"dimensions": [{"name": "id", "type": "long"}, *columns]},
        },
    )
    supervisor = Supervisor(server, spec)
    wait_until(lambda: len(supervisor.rows() or []) == 3)
    selected = ", ".join(["TIMESTAMP_TO_MILLIS(__time)", *map(json.dumps, columns)])
    assert sorted(supervisor.rows(selected)) == [
        [1000, "one", "prod-é", "\\xFF", topic.name],
        [2000, "own", None, None, topic.name],
        [4000, "gone", None, None, topic.name],
    ]
    [[_, position, fate, cause]] = rejected_rows(server, 1)
    assert (position, fate) == (2, "unparseable")
    assert "its key cannot be read" in cause


def test_only_committed_transactions_are_read_and_replicas_agree_on_the_gaps(server, kafka):
    topic = Topic(kafka, "transactions", partitions=2)
    spec = supervisor_spec(topic, replicas=2, tuning={"maxTotalRows": 10})
    supervisor = Supervisor(server, spec)
    producer = topic.transactional_producer()
    committed = []
    for first in range(0, 80, 10):
        producer.begin_transaction()
        topic.send(numbered(first, first + 10), producer)
        if first % 20 == 0:
            producer.commit_transaction()
            committed += range(first, first + 10)
        else:
            producer.abort_transaction()
    producer.begin_transaction()
    topic.send(numbered(80, 90), producer)
    supervisor.wait_for_ids(committed)

    # Each transaction took five offsets and a marker, and the last that ended was aborted.
    ends = {"0": 48, "1": 48}
    supervisor.wait_for_status(lambda s: s["currentOffsets"] == s["latestOffsets"] == ends)
    supervisor.post("suspend")
    supervisor.wait_for_no_tasks()
    assert supervisor.status()["publishedOffsets"] == ends
    assert {status for status, _ in supervisor.tasks().values()} == {"SUCCESS"}
    producer.commit_transaction()
    supervisor.post("resume")
    supervisor.wait_for_ids([*committed, *range(80, 90)])


def suspended_with_expired_records(server, topic, **options):
    """It has published 0 to 9, and Kafka has only 15 to 19."""
    topic.send(numbered(10))
    supervisor = Supervisor(server, supervisor_spec(topic, **options))
    supervisor.wait_for_ids(range(10))
    supervisor.post("suspend")
    supervisor.wait_for_no_tasks()
    topic.send(numbered(10, 20))
    topic.expire(before=15)
    return supervisor


def test_an_offset_out_of_range_halts_until_an_operator_decides(server, kafka):
    topic = Topic(kafka, "expired")
    supervisor = suspended_with_expired_records(server, topic)
    supervisor.post("resume")
    status = supervisor.wait_for_problem("out of range: Kafka has 15 to 20")
    assert "Offset 10 of partition 0" in status["problem"]
    assert "resetOffsets" in status["problem"]
    assert (status["state"], status["activeTasks"]) == ("UNHEALTHY_SUPERVISOR", [])
    assert server.request("GET", f"{supervisor.path}/health").status == 503
    supervisor.wait_for_ids(range(10))

    supervisor.reset_offsets(topic, {"0": 17})
    supervisor.wait_for_ids([*range(10), *range(17, 20)])
    assert supervisor.get("/health") == {"healthy": True}


def test_an_automatic_reset_is_reported(server, kafka):
    topic = Topic(kafka, "skipped")
    tuning = {"resetOffsetAutomatically": True}
    supervisor = suspended_with_expired_records(server, topic, tuning=tuning)
    supervisor.post("resume")
    supervisor.wait_for_ids([*range(10), *range(15, 20)])
    [[_, position, _, cause]] = rejected_rows(server, 1)
    assert position == 10
    assert cause.endswith("resetOffsetAutomatically has moved it to 15.")
    assert cause in [error["message"] for error in supervisor.status()["recentErrors"]]


def test_a_topic_that_is_made_again_halts_after_publishing_what_was_read(server, kafka):
    topic = Topic(kafka, "reborn")
    topic.send(numbered(10))
    spec = supervisor_spec(topic, tuning={"resetOffsetAutomatically": True})
    supervisor = Supervisor(server, spec)
    supervisor.wait_for_ids(range(10))
    topic.delete()
    supervisor.wait_for_problem(f"no topic named {topic.name}")
    topic.create()
    topic.send(numbered(10, 40))
    supervisor.wait_for_problem("was deleted and made again")
    supervisor.wait_for_no_tasks()
    assert supervisor.published_rows() == 10
    supervisor.post("reset")
    supervisor.wait_for_ids(range(40))


def test_a_damaged_record_is_never_passed_over(server, kafka):
    topic = Topic(kafka, "damaged")
    topic.send(numbered(15))
    topic.send_record('{"timestamp": "2024-01-01", "id": 15, "mark": "intact"}')
    topic.send(numbered(16, 20))
    [log] = (kafka.folder / "data" / f"{topic.name}-0").glob("*.log")
    intact = log.read_bytes()
    with log.open("r+b", buffering=0) as file:
        file.write(intact.replace(b"intact", b"broken"))
        supervisor = Supervisor(server, supervisor_spec(topic))
        assert "CRC" in supervisor.wait_for_problem("cannot be read from offset 15")["problem"]
        supervisor.wait_for_ids(range(15))
        os.pwrite(file.fileno(), intact, 0)
    supervisor.wait_for_ids(range(20))


def test_it_waits_out_a_restart_of_kafka(server, kafka):
    topic = Topic(kafka, "outage", partitions=2)
    topic.send(numbered(10))
    supervisor = Supervisor(server, supervisor_spec(topic))
    supervisor.wait_for_ids(range(10))
    tasks = supervisor.wait_for_readers(1)
    kafka.kill()
    try:
        status = supervisor.wait_for_problem("Check bootstrap.servers")
        assert status["detailedState"] == "LOST_CONTACT_WITH_STREAM"
        server.run_task(inline_task("batch", [{"t": "2024-01-01", "n": 1}]))
        assert server.call("GET", SUPERVISORS) == ["events"]
    finally:
        kafka.start()
    topic.send(numbered(10, 20))
    supervisor.wait_for_ids(range(20))
    supervisor.wait_for_status(lambda status: status["healthy"])
    assert supervisor.wait_for_readers(1) == tasks
