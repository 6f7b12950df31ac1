"""Subtasks, priorities, workers, logs and the routes about them, in one process."""

from contextlib import closing

import pytest

from support.access import configured
from support.server import ApiError, wait_until
from support.tasks import batch_task, inline_task, json_lines
from support.uploads import Gate, upload, uploaded

API = "/druid/indexer/v1"
ID = [{"name": "id", "type": "long"}]


def rows(ids):
    return [{"t": f"2024-01-0{1 + id % 3}", "id": id} for id in ids]


def ids(server):
    return sorted(id for (id,) in server.sql("SELECT id FROM t"))


def parallel(*files, append=False, **tuning):
    tuning = {"maxNumConcurrentSubTasks": 2} | tuning
    return batch_task("t", uploaded(*files), ID, append=append, tuning=tuning)


def subtasks(server, task):
    return [t for t in server.call("GET", f"{API}/tasks") if t["groupId"] == task != t["id"]]


def stored(server, folder):
    return [f for f in (server.data_dir / "deep-storage" / folder).rglob("*") if f.is_file()]


@pytest.fixture
def gate(server):
    gate = Gate(server, server.data_dir / "deep-storage")
    yield gate
    gate.open()


@pytest.mark.parametrize("append", [False, True])
def test_subtasks_share_the_files_and_their_counts_add_up(server, append):
    server.run_task(inline_task("t", rows([-1]), segmentGranularity="month" if append else "day"))
    texts = [json_lines(rows(range(n, n + 10))) + "{bad\n" for n in range(0, 50, 10)]
    hint = {"type": "maxSize", "maxSplitSize": "1KiB", "maxNumFiles": 1}
    task = server.submit(
        parallel(*(upload(server, text) for text in texts), append=append, splitHintSpec=hint)
    )
    assert server.wait_for(task)["status"] == "SUCCESS"
    assert ids(server) == [-1] * append + list(range(50))
    assert [(t["type"], t["status"]) for t in subtasks(server, task)] == [
        ("single_phase_sub_task", "SUCCESS")
    ] * 5
    report = server.report(task)
    counts = report["rowStats"]["buildSegments"]
    assert (counts["processed"], counts["unparseable"], report["rowsWritten"]) == (50, 5, 50)
    assert len(report["unparseableEvents"]["buildSegments"]) == 5
    wait_until(lambda: not stored(server, "shuffle") and not stored(server, "uploads"))


@pytest.mark.parametrize("limit", [0, 1])
def test_bad_rows_are_limited_in_each_subtask_and_over_all(server, limit):
    files = [upload(server, json_lines(rows([id])) + "{bad\n") for id in (1, 2)]
    task = server.submit(parallel(*files, maxParseExceptions=limit))
    assert "maxParseExceptions" in server.wait_for(task)["errorMsg"]
    assert server.report(task)["rowStats"]["buildSegments"]["unparseable"] == limit + 1
    assert len(subtasks(server, task)) == 2
    assert server.call("GET", f"{API}/task/{task}/segments") == []
    wait_until(lambda: not stored(server, "segments"))


def test_a_subtask_is_retried_only_so_often(server):
    task = server.submit(parallel({"upload": "absent-1"}, maxRetry=2))
    error = server.wait_for(task)["errorMsg"]
    assert "2 retries" in error
    assert "no upload" in error
    assert [t["status"] for t in subtasks(server, task)] == ["FAILED"] * 3


def test_shutting_down_a_task_stops_its_subtasks(server, gate):
    task = server.submit(parallel(upload(server, rows([1])), gate.file))
    gate.wait_for_reader()
    waiting = server.submit(inline_task("t", rows([2])))
    assert server.call("POST", f"{API}/datasources/t/shutdownAllTasks") == {"dataSource": "t"}
    assert server.call("GET", f"{API}/runningTasks") == []
    statuses = server.call("POST", f"{API}/taskStatus", f'["{task}", "{waiting}", "absent"]')
    assert {id: status["status"] for id, status in statuses.items()} == dict.fromkeys(
        [task, waiting], "FAILED"
    )
    assert "supervised" in subtasks(server, task)[0]["errorMsg"]
    gate.open()
    wait_until(lambda: server.call("GET", "/druid/worker/v1/tasks") == [])
    with pytest.raises(ApiError, match="no active tasks"):
        server.call("POST", f"{API}/datasources/t/shutdownAllTasks")


def test_a_higher_priority_revokes_a_lock_and_passes_the_queue(server, gate):
    low = server.submit(batch_task("t", uploaded(upload(server, rows([1])), gate.file), ID))
    gate.wait_for_reader()
    equal = server.submit(inline_task("t", rows([3]), append=True))
    locks = server.call("GET", "/ogham/v1/locks")
    assert [(lock["task"], lock["priority"], lock["held"]) for lock in locks] == [
        (low, 50, True),
        (equal, 50, False),
    ]
    high = server.submit(inline_task("t", rows([6])) | {"context": {"priority": 51}})
    assert f"revoked for task {high}" in server.wait_for(low)["errorMsg"]
    gate.open()
    assert server.wait_for(equal)["status"] == "SUCCESS"
    assert ids(server) == [3, 6]


def test_one_task_revokes_several_locks_and_no_other(tmp_path):
    with configured(tmp_path, middle_manager={"slots": 4}) as server:
        gate = Gate(server, server.data_dir / "deep-storage")

        def held(datasource, day):
            interval = f"2024-01-0{day}/P1D"
            return server.submit(
                batch_task(datasource, uploaded(gate.file), ID, intervals=[interval])
            )

        with closing(gate):
            low, bystander = [held("t", day) for day in (1, 2, 3)], held("other", 1)
            wait_until(lambda: len(server.call("GET", f"{API}/runningTasks")) == 4)
            high = server.submit(inline_task("t", rows([6])) | {"context": {"priority": 51}})
            for task in low:
                assert f"revoked for task {high}" in server.wait_for(task)["errorMsg"]
            assert server.status(bystander)["status"] == "RUNNING"
        assert server.wait_for(high)["status"] == "SUCCESS"


def test_a_disabled_worker_finishes_its_tasks_and_takes_no_more(server, gate):
    running = server.submit(batch_task("t", uploaded(upload(server, rows([1])), gate.file), ID))
    gate.wait_for_reader()
    (worker,) = server.call("GET", f"{API}/workers")
    host = worker["worker"]["host"]
    assert (worker["runningTasks"], worker["currCapacityUsed"]) == ([running], 1)
    assert server.status(running)["location"]["port"] == server.port

    assert server.call("POST", f"{API}/worker/{host}/disable") == {host: "disabled"}
    assert server.call("GET", "/druid/worker/v1/enabled") == {host: False}
    held = server.submit(inline_task("t", rows([2])))
    assert server.status(held)["runnerStatusCode"] == "WAITING"
    gate.open()
    assert server.wait_for(running)["status"] == "SUCCESS"
    wait_until(lambda: [t["id"] for t in server.call("GET", f"{API}/pendingTasks")] == [held])
    server.call("POST", "/druid/worker/v1/enable")
    assert server.wait_for(held)["status"] == "SUCCESS"
    with pytest.raises(ApiError, match="no worker"):
        server.call("POST", f"{API}/worker/127.0.0.1:1/disable")


def test_a_log_is_live_and_then_kept(server, gate):
    source = uploaded(upload(server, json_lines(rows([1])) + "{bad\n"), gate.file)
    task = server.submit(batch_task("t", source, ID) | {"id": "a b:c"})
    path = f"{API}/task/a%20b%3Ac/log"
    gate.wait_for_reader()
    live = server.request("GET", path).text
    assert f"Task {task} starts" in live
    assert server.request("GET", "/druid/worker/v1/task/a%20b%3Ac/log").text == live
    gate.open()
    wait_until(lambda: stored(server, "task-logs"))
    server.restart()
    log = server.request("GET", path).text
    assert log.startswith(live)
    assert "line 2" in log
    assert "Published 1 segment" in log
    assert server.request("GET", f"{path}?offset=10").text == log[10:]
    assert server.request("GET", f"{path}?offset=-10").text == log[-10:]
    assert server.request("GET", f"{path}?offset=x").status == 400


def test_a_worker_can_shut_down_its_task(server, gate):
    task = server.submit(batch_task("t", uploaded(upload(server, rows([1])), gate.file), ID))
    gate.wait_for_reader()
    assert server.call("GET", "/druid/worker/v1/tasks") == [task]
    server.call("POST", f"/druid/worker/v1/task/{task}/shutdown")
    assert "shut down" in server.wait_for(task)["errorMsg"]


def test_a_task_waits_for_deep_storage_and_the_overlord_does_not(server, gate):
    task = server.submit(batch_task("t", uploaded(upload(server, rows([1])), gate.file), ID))
    gate.wait_for_reader()
    storage = server.data_dir / "deep-storage"
    away = storage.rename(server.folder / "away")
    gate.open()
    wait_until(lambda: "Waiting" in server.request("GET", f"{API}/task/{task}/log").text)
    doomed = server.submit(inline_task("u", [{"t": "never"}], tuning={"maxParseExceptions": 0}))
    assert "bad rows" in server.wait_for(doomed)["errorMsg"]
    away.rename(storage)
    assert server.wait_for(task)["status"] == "SUCCESS"
    assert ids(server) == [1]
