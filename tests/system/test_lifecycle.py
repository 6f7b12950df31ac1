"""Tasks and segments through appends, overwrites, crashes and restarts."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.server import ApiError, ogham, wait_until
from support.tasks import batch_task, inline_task, json_lines

ID = [{"name": "id", "type": "long"}]


def rows(days_by_id):
    return [{"t": f"2024-01-{day:02}T12:00:00Z", "id": id} for id, day in days_by_id.items()]


def spread(ids):
    return rows({id: 1 + id % 20 for id in ids})


def ids(server):
    return sorted(id for (id,) in server.sql("SELECT id FROM t"))


def cached_segments(server):
    return list(server.data_dir.glob("segment-cache/*/*.ogham"))


def slow_task(server):
    """Reads one file many times over."""
    (server.folder / "slow.json").write_text(json_lines(spread(range(50_000))))
    for copy in range(400):
        os.link(server.folder / "slow.json", server.folder / f"slow-{copy}.json")
    return batch_task("t", {"type": "local", "baseDir": ".", "filter": "slow-*.json"}, ID)


def wait_for_progress(server, task):
    wait_until(lambda: server.report(task)["rowStats"]["buildSegments"]["processed"] > 0)


def test_an_overwrite_replaces_only_its_chunks(server):
    server.run_task(inline_task("t", rows({1: 1, 2: 2})))
    server.run_task(inline_task("t", rows({3: 2, 4: 3}), append=True))
    assert ids(server) == [1, 2, 3, 4]
    server.run_task(inline_task("t", rows({5: 2})))
    assert ids(server) == [1, 4, 5]
    wait_until(lambda: len(cached_segments(server)) == 3)


def test_appends_fit_a_month_that_a_day_has_cut(server):
    server.run_task(inline_task("t", rows({1: 4, 2: 5, 3: 6}), segmentGranularity="month"))
    server.run_task(inline_task("t", rows({4: 5})))
    assert ids(server) == [1, 3, 4]
    for first, granularity in [(5, "year"), (8, "hour")]:
        appended = rows({first: 4, first + 1: 5, first + 2: 6})
        server.run_task(inline_task("t", appended, append=True, segmentGranularity=granularity))
    assert ids(server) == [1, *range(3, 11)]


def test_an_append_truncates_times_whatever_chunks_exist(server):
    server.run_task(inline_task("t", rows({1: 1}), segmentGranularity="hour"))
    appended = [{"t": "2024-01-01T12:30:00Z", "id": 2}, {"t": "2024-01-01T15:30:00Z", "id": 3}]
    server.run_task(inline_task("t", appended, append=True, queryGranularity="day"))
    assert server.sql("SELECT id, __time FROM t ORDER BY id") == [
        [1, "2024-01-01T12:00:00.000Z"],
        [2, "2024-01-01T00:00:00.000Z"],
        [3, "2024-01-01T00:00:00.000Z"],
    ]


def test_a_schema_is_the_union_of_its_segments(server):
    server.run_task(inline_task("t", [{"t": "2024-01-02", "a": 1}]))
    server.run_task(inline_task("t", [{"t": "2024-01-01", "b": "x", "a": 0.5}]))
    assert [row[1:] for row in server.sql("SELECT * FROM t", header=True)] == [
        ["a", "b"],
        [0.5, "x"],
        [1.0, None],
    ]


@pytest.mark.parametrize("transport", ["direct", "serialised"])
def test_queries_see_one_whole_overwrite(start_server, transport):
    server = start_server("--transport", transport)
    generations = [list(range(first, first + 100)) for first in range(0, 800, 100)]
    done = threading.Event()

    def watch():
        seen = []
        while not done.is_set():
            joined = server.sql("SELECT a.id FROM t a JOIN t b ON a.id = b.id ORDER BY 1")
            seen.append(generations.index([id for (id,) in joined]))
        return seen

    server.run_task(inline_task("t", spread(generations[0])))
    with ThreadPoolExecutor() as pool:
        watcher = pool.submit(watch)
        try:
            for generation in generations[1:]:
                server.run_task(
                    inline_task("t", spread(generation), tuning={"maxRowsPerSegment": 3})
                )
                assert ids(server) == generation
        finally:
            done.set()
        assert watcher.result() == sorted(watcher.result())


def test_tasks_on_one_chunk_take_effect_in_order(server):
    tasks = [server.submit(inline_task("t", rows({id: 1}), append=id != 3)) for id in range(8)]
    assert {server.wait_for(task)["status"] for task in tasks} == {"SUCCESS"}
    assert ids(server) == [3, 4, 5, 6, 7]


def test_a_task_that_is_shut_down_frees_its_lock_and_publishes_nothing(server):
    slow = server.submit(slow_task(server))
    next_up = server.submit(inline_task("t", rows({-1: 25})))
    wait_for_progress(server, slow)
    waiting = server.call("GET", "/druid/indexer/v1/tasks?state=waiting&datasource=t")
    assert [(task["id"], task["status"]) for task in waiting] == [(next_up, "RUNNING")]

    server.call("POST", f"/druid/indexer/v1/task/{slow}/shutdown")
    assert "shut down" in server.status(slow)["errorMsg"]
    assert server.wait_for(next_up)["status"] == "SUCCESS"
    assert ids(server) == [-1]


def test_task_ids_and_payloads(server):
    task = inline_task("t", rows({1: 1})) | {"id": "mine"}
    assert server.run_task(task)["segmentAvailabilityConfirmed"]
    assert server.call("GET", "/druid/indexer/v1/task/mine")["payload"] == task
    with pytest.raises(ApiError, match="already exists"):
        server.submit(task)
    with pytest.raises(ApiError, match="no task"):
        server.status("other")


def test_an_upload_serves_one_task(server):
    upload = server.call("POST", "/ogham/v1/uploads", json_lines(rows({1: 1})))["upload"]
    task = batch_task("t", {"type": "upload", "files": [{"upload": upload, "name": "a"}]}, ID)
    server.run_task(task)
    wait_until(lambda: not list(server.data_dir.glob("deep-storage/uploads/*")))
    assert "no upload" in server.wait_for(server.submit(task))["errorMsg"]
    assert ids(server) == [1]


def test_stale_uploads_are_swept(server):
    stale, fresh = (server.call("POST", "/ogham/v1/uploads", "x")["upload"] for _ in range(2))
    uploads = server.data_dir / "deep-storage/uploads"
    os.utime(uploads / stale, (0, 0))
    server.restart()
    wait_until(lambda: [file.name for file in uploads.iterdir()] == [fresh])


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_an_interrupted_task_fails_and_a_waiting_one_goes_on(server, ending):
    server.run_task(inline_task("t", rows({-1: 1})))
    slow = server.submit(slow_task(server))
    waiting = server.submit(inline_task("t", rows({-2: 1}), append=True))
    wait_for_progress(server, slow)
    getattr(server, ending)()
    server.start()
    assert "server stopped" in server.status(slow)["errorMsg"]
    assert server.wait_for(waiting)["status"] == "SUCCESS"
    assert ids(server) == [-2, -1]


def test_a_status_tells_the_truth_wherever_a_kill_lands(server):
    expected = list(range(20))
    server.run_task(inline_task("t", spread(expected)))
    for attempt in range(1, 13):
        new = list(range(attempt * 20, attempt * 20 + 20))
        task = server.submit(inline_task("t", spread(new)))
        for _ in range(attempt**2 // 2):  # A little further each time.
            server.status(task)
        server.kill()
        server.start()
        if server.wait_for(task)["status"] == "SUCCESS":
            expected = new
        assert ids(server) == expected


def test_the_cache_is_linked_and_can_be_lost(server):
    name = "数据 " * 30 + "t"
    server.run_task(inline_task(name, rows({1: 1})))
    assert [file.stat().st_nlink for file in cached_segments(server)] == [2]
    server.restart()
    assert server.sql(f'SELECT id FROM "{name}"') == [[1]]
    server.stop()
    shutil.rmtree(server.data_dir / "segment-cache")
    server.start()
    assert server.sql(f'SELECT id FROM "{name}"') == [[1]]


def test_a_damaged_segment_fails_its_queries_by_name_until_replaced(server):
    server.run_task(inline_task("t", rows({1: 1, 2: 2})))
    server.stop()
    (damaged,) = server.data_dir.glob("deep-storage/segments/t/2024-01-02*/*/*/*")
    damaged.write_bytes(damaged.read_bytes()[:-1])
    server.start()
    with pytest.raises(ApiError, match="segment t_2024-01-02T00.*is damaged"):
        ids(server)
    assert server.sql("SELECT id FROM t WHERE __time < TIMESTAMP '2024-01-02 00:00:00'") == [[1]]
    server.run_task(inline_task("t", rows({3: 2})))
    assert ids(server) == [1, 3]


def flip_a_bit_of_the_first_column(file):
    with file.open("r+b") as opened:
        byte = os.pread(opened.fileno(), 1, 16)[0]
        os.pwrite(opened.fileno(), bytes([byte ^ 1]), 16)


def test_a_damaged_copy_is_fetched_again(server):
    server.run_task(inline_task("t", rows({1: 1})))
    server.run_task(inline_task("u", rows({2: 1})))
    server.stop()
    (stored,) = server.data_dir.glob("deep-storage/segments/t/*/*/*/*")
    backup = shutil.copy(stored, server.folder / "backup")
    flip_a_bit_of_the_first_column(stored)
    os.replace(backup, stored)  # The cache still links to the damaged file.
    server.start()
    assert server.sql("SELECT __time, id FROM t") == [["2024-01-01T12:00:00.000Z", 1]]
    assert "segment-cache/t/" in server.log.read_text()
    assert server.sql("SELECT id FROM u") == [[2]]


def test_a_task_whose_segment_cannot_load_fails_and_frees_its_lock(server):
    server.run_task(inline_task("t", rows({1: 1})))
    cache = server.data_dir / "segment-cache/t"
    shutil.rmtree(cache)
    cache.write_text("in the way")
    status = server.wait_for(server.submit(inline_task("t", rows({2: 1, 3: 2}))))
    assert status["status"] == "FAILED"
    assert "cannot be loaded" in status["errorMsg"]
    assert ids(server) == [1]

    cache.unlink()
    server.run_task(inline_task("t", rows({4: 1, 5: 2}), append=True))
    server.restart()
    assert ids(server) == [1, 4, 5]


def test_a_second_server_is_refused(server):
    same_folder = ogham("serve", "--port", 0, "--data-dir", server.data_dir)
    assert (same_folder.returncode, "Another Ogham server" in same_folder.stderr) == (1, True)
    same_port = ogham("serve", "--port", server.port, "--data-dir", server.folder / "other")
    assert (same_port.returncode, "is in use" in same_port.stderr) == (1, True)


def test_the_demo_prints_a_query_that_works(start_server):
    server = start_server("--demo")
    suggestion = next(line for line in server.process.stdout if "SELECT" in line)
    assert sum(row[1] for row in server.sql(suggestion.split('"')[1])) == 200_000
