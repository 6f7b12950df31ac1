"""What the Overlord does unasked: cleaning up and compacting."""

import os
from contextlib import closing

import pytest

from support.server import ApiError, Server, wait_until
from support.tasks import batch_task
from support.upkeep import (
    ALL_TIME,
    configure,
    count,
    history,
    hold_readers,
    ids,
    in_store,
    load,
    load_task,
    mark,
    segment_ids,
    server_with,
    stored_files,
    undo,
)
from support.uploads import Gate, uploaded

EAGER = {"compaction_period": "50ms", "compaction_delay": "0s"}
CONFIGS = "/druid/indexer/v1/compaction/config/datasources"
SMALL = {"tuning": {"maxRowsPerSegment": 1}}


def let_days_pass(server, days):
    server.stop()
    millis = days * 86_400_000
    in_store(server, f"UPDATE ogham_changes SET made_at = made_at - {millis}")
    in_store(server, f"UPDATE ogham_tasks SET ended_at = ended_at - {millis}")
    server.start()


def plant(server, key, *, old=True):
    file = server.data_dir / "deep-storage" / key
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("left over")
    if old:
        os.utime(file, (0, 0))
    return file


def await_clean_up(server):
    """Until a whole pass has run since this call."""
    for _ in range(2):
        log = plant(server, "task-logs/old.log")
        wait_until(lambda log=log: not log.exists())


def test_what_is_unused_goes_after_the_grace_period_and_at_last_leaves_no_trace(tmp_path):
    with server_with(tmp_path, clean_up_period="50ms") as server:
        load(server, "kept", {1: [1]})
        load(server, "gone", {1: [1], 2: [2]})
        server.push("gone", [{"__time": "2024-03-01", "id": 3}])
        server.flush("gone")
        server.run_sql("DROP TABLE gone")
        wait_until(lambda: count(server, "segments WHERE used = 0") == 3)
        let_days_pass(server, 6)
        await_clean_up(server)
        assert len(stored_files(server, "gone")) == 3

        let_days_pass(server, 2)
        await_clean_up(server)
        assert stored_files(server, "gone") == []
        assert count(server, "segments WHERE used = 1") == 1  # No tombstone is left.
        assert "are gone" in server.cli("undo", "gone", "--yes").stderr

        let_days_pass(server, 100)
        await_clean_up(server)
        for table in "tasks", "task_specs", "sequences", "slots", "history":
            assert count(server, table) == 0, table
        assert (count(server, "segments"), count(server, "files")) == (1, 1)
        assert ids(server, "kept") == [1]
        server.push("gone", [{"__time": "2024-03-01", "id": 4}])
        server.flush("gone")
        assert ids(server, "gone") == [4]


def test_only_old_files_that_nobody_can_publish_are_orphans(tmp_path):
    with server_with(tmp_path, clean_up_period="50ms") as server:
        load(server, "t", {1: [1]})
        server.push("t", [{"__time": "2024-03-01", "id": 2}])
        (published,) = stored_files(server, "t")
        os.utime(published, (0, 0))
        spared = [
            published,
            plant(server, "segments/t/day/version/0/new.ogham", old=False),
            plant(server, "segments/t/day/sequence-1/0/unpublished.ogham"),
            plant(server, "segments/notes.txt"),
        ]
        orphan = plant(server, "segments/t/day/version/0/old.ogham")
        await_clean_up(server)
        assert not orphan.exists()
        assert all(file.exists() for file in spared)

        server.stop()
        for file in server.data_dir.glob("metadata.sqlite*"):
            file.unlink()
        configure(tmp_path, clean_up_period="50ms", grace_period="0s")
        server.start()
        load(server, "other", {1: [1]})
        warnings = server.log.read_text().count("Another metadata store")
        wait_until(lambda: server.log.read_text().count("Another metadata store") > warnings + 2)
        assert published.exists()


def test_small_segments_are_compacted_unasked_and_undo_sees_through_it(tmp_path):
    with server_with(tmp_path, **EAGER) as server:
        load(server, "t", {1: [0], 2: [1, 2]}, **SMALL)
        load(server, "t", {1: range(10, 20)}, **SMALL)
        wait_until(lambda: len(segment_ids(server, "t")) == 3)
        assert ids(server, "t") == [1, 2, *range(10, 20)]
        assert history(server, "t")[0]["action"] == "auto-compact"
        undo(server, "t")
        assert ids(server, "t") == [0, 1, 2]


def test_undo_reaches_the_rows_that_an_automatic_compaction_has_moved(tmp_path):
    with server_with(tmp_path, **EAGER) as server:
        load(server, "t", {2: [2], 5: [5]})
        load(server, "t", {5: [50]})
        monthly = {"segmentGranularity": "month", "queryGranularity": "month"}
        config = {"dataSource": "t", "skipOffsetFromLatest": "PT0S", "granularitySpec": monthly}
        server.call("POST", CONFIGS + "/t", config)
        days = "SELECT DISTINCT EXTRACT(DAY FROM __time) FROM t"
        wait_until(lambda: server.sql(days) == [[1]])
        server.call("POST", CONFIGS + "/t", config | {"suspended": True})
        undo(server, "t")
        assert ids(server, "t") == [2, 5]


def test_a_config_must_keep_the_columns_that_it_filters_by(server):
    only_paid = {"filter": {"type": "selector", "dimension": "plan", "value": "paid"}}
    config = {"dataSource": "t", "transformSpec": only_paid}
    for dropping in {"dimensions": ["id"]}, {"dimensionExclusions": ["plan"]}:
        with pytest.raises(ApiError, match='filter reads "plan"'):
            server.call("POST", CONFIGS + "/t", config | {"dimensionsSpec": dropping})
    server.call("POST", CONFIGS + "/t", config)


def test_a_chunk_is_left_alone_while_a_stream_writes_it(tmp_path):
    with server_with(tmp_path, **EAGER) as server:
        load(server, "t", {1: [0]})
        server.push("t", [{"__time": "2024-03-01", "id": 1}])
        load(server, "t", {1: range(2, 12)}, append=True, **SMALL)
        (status,) = server.call("GET", "/druid/coordinator/v1/compaction/status")["latestStatus"]
        assert (status["intervalCountSkipped"], status["intervalCountAwaitingCompaction"]) == (1, 0)
        server.flush("t")
        wait_until(lambda: len(segment_ids(server, "t")) == 1)
        assert ids(server, "t") == list(range(12))


def test_a_compaction_that_fails_is_not_repeated_at_once(tmp_path):
    with server_with(tmp_path, **EAGER) as server:
        load(server, "t", {1: [1]})
        sketch = {"type": "thetaSketch", "name": "ids", "fieldName": "id"}
        config = {"dataSource": "t", "skipOffsetFromLatest": "PT0S", "metricsSpec": [sketch]}
        server.call("POST", CONFIGS + "/t", config)
        path = "/druid/indexer/v1/compaction/status/datasources/t"
        assert "new metric" in wait_until(lambda: server.call("GET", path).get("message"))
        load(server, "u", {1: range(10)}, **SMALL)
        wait_until(lambda: len(segment_ids(server, "u")) == 1)
        tasks = "SELECT COUNT(*) FROM sys.tasks WHERE datasource = 't' AND type = 'compact'"
        assert server.sql(tasks) == [[1]]


def test_a_running_task_keeps_its_files_and_its_chunks(tmp_path):
    with server_with(tmp_path, clean_up_period="50ms") as server:
        load(server, "t", {1: [1]})
        with closing(Gate(server, server.data_dir / "deep-storage")) as gate:
            task = server.submit(batch_task("t", uploaded(gate.file), ["id"], append=True))
            gate.wait_for_reader()
            unpublished = plant(server, "segments/t/day/version/0/slow.ogham")
            await_clean_up(server)
            assert unpublished.exists()
            with pytest.raises(ApiError, match="is writing 2024-03-01"):
                mark(server, "t", "Unused", interval=ALL_TIME)
        server.wait_for(task)
        wait_until(lambda: not unpublished.exists())


@pytest.mark.parametrize("rival", ["slot", "marking"])
def test_an_automatic_compaction_makes_way(tmp_path, rival):
    configure(tmp_path, **EAGER)
    with (tmp_path / "ogham.toml").open("a") as config:
        config.write("[middle_manager]\nslots = 1\n")
    with Server(tmp_path, "--config", "ogham.toml") as server:
        load(server, "t", {1: [1]})
        (stored,) = stored_files(server, "t")
        with closing(hold_readers(stored)) as lease:
            config = {"dataSource": "t", "skipOffsetFromLatest": "PT0S"}
            server.call("POST", "/druid/coordinator/v1/config/compaction", config)
            lease.wait_for_reader()
            if rival == "slot":
                server.submit(load_task("u", {1: [2]}))
            else:
                assert mark(server, "t", "Unused", interval=ALL_TIME) == 1
            failure = "SELECT error_msg FROM sys.tasks WHERE type = 'compact' AND status = 'FAILED'"
            assert "made way" in wait_until(lambda: server.sql(failure))[0][0]
        wait_until(lambda: server.call("GET", "/ogham/v1/locks") == [])
        expected = ([1], [2]) if rival == "slot" else ([], [])
        assert (ids(server, "t"), ids(server, "u")) == expected
