"""Marking segments, killing them, and taking changes back."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.held_tasks import published_but_unloaded, shut_down
from support.server import ApiError, Server, wait_until
from support.upkeep import (
    ALL_TIME,
    DATASOURCES,
    history,
    ids,
    kill_task,
    load,
    load_task,
    mark,
    segment_ids,
    stored_files,
    undo,
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("undo"), "--transport", "serialised") as server:
        yield server


def refusal(server, table, *flags):
    refused = server.cli("undo", table, *flags)
    assert refused.returncode == 1
    return refused.stderr


def test_a_replace_a_delete_and_a_drop_are_undone_in_turn(server):
    load(server, "turns", {1: [1, 2], 2: [3]})
    load(server, "turns", {2: [4], 3: [5]})
    server.run_sql("DELETE FROM turns WHERE id = 1")
    server.run_sql("DROP TABLE turns")
    actions = [entry["action"] for entry in history(server, "turns")]
    assert actions == ["drop", "delete", "replace", "replace"]
    assert "--yes" in refusal(server, "turns")
    assert ids(server, "turns") == []

    files = stored_files(server, "turns")
    for expected in [2, 4, 5], [1, 2, 4, 5], [1, 2, 3]:
        undo(server, "turns")
        assert ids(server, "turns") == expected
    assert stored_files(server, "turns") == files
    assert "drop (undone)" in server.cli("history", "turns").stdout

    undo(server, "turns", "--change", history(server, "turns")[0]["change"])
    assert ids(server, "turns") == [1, 2, 4, 5]


def test_undo_restores_every_earlier_state_whatever_the_chunks(server):
    chance = random.Random(6)
    states = []
    for step in range(10):
        states.append(ids(server, "layers"))
        days = {day: [step * 100 + day] for day in chance.sample(range(1, 15), 3)}
        chunks = chance.choice(["day", "day", "week"]) if step else "month"
        load(server, "layers", days, segmentGranularity=chunks)
    for expected in reversed(states):
        undo(server, "layers")
        assert ids(server, "layers") == expected
    assert "no replace, delete or drop" in refusal(server, "layers", "--yes")


def test_undo_refuses_to_lose_rows_that_came_since(server):
    load(server, "since", {1: [1], 2: [2]})
    load(server, "since", {1: [3]})
    load(server, "since", {1: [4]}, append=True)
    assert "(append) has touched 2024-03-01" in refusal(server, "since", "--yes")

    load(server, "since", {2: [5]})
    server.push("since", [{"__time": "2024-03-09", "id": 6}])
    undo(server, "since")
    assert ids(server, "since") == [2, 3, 4, 6]

    load(server, "since", {2: [7]})
    server.push("since", [{"__time": "2024-03-02", "id": 8}])
    assert "a stream has added rows to 2024-03-02" in refusal(server, "since", "--yes")
    server.flush("since")
    assert "a stream has added rows to 2024-03-02" in refusal(server, "since", "--yes")
    assert ids(server, "since") == [3, 4, 6, 7, 8]


def test_a_kill_spares_the_files_that_an_undo_shares(server):
    load(server, "shared", {1: [1]})
    first = stored_files(server, "shared")
    load(server, "shared", {1: [2]})
    undo(server, "shared")
    mark(server, "shared", "Unused", interval="2000/2001")  # Retires what is overshadowed.
    server.run_task(kill_task("shared"))
    assert stored_files(server, "shared") == first
    assert ids(server, "shared") == [1]
    change = next(entry for entry in history(server, "shared") if entry["undoes"])["change"]
    assert "are gone" in refusal(server, "shared", "--yes", "--change", change)


def test_one_partition_can_be_marked_without_the_others(server):
    load(server, "parts", {1: [1, 2, 3]}, tuning={"maxRowsPerSegment": 1})
    path = f"{DATASOURCES}/parts/segments/{segment_ids(server, 'parts')[0]}"
    assert server.call("DELETE", path) == {"segmentStateChanged": True, "numChangedSegments": 1}
    assert ids(server, "parts") == [2, 3]
    assert server.call("DELETE", "/druid/coordinator/v1/datasources/parts") == {
        "numChangedSegments": 2
    }
    assert server.call("POST", path)["segmentStateChanged"]
    assert ids(server, "parts") == [1]
    assert mark(server, "parts", "Used", interval=ALL_TIME, versions=["2001-01-01"]) == 0
    assert mark(server, "parts", "Used", interval=ALL_TIME) == 2
    assert ids(server, "parts") == [1, 2, 3]
    with pytest.raises(ApiError, match="no segment nonsense"):
        mark(server, "parts", "Unused", segmentIds=[*segment_ids(server, "parts"), "nonsense"])
    with pytest.raises(ApiError, match="interval"):
        mark(server, "parts", "Unused")
    assert ids(server, "parts") == [1, 2, 3]


def test_marking_used_neither_lifts_an_old_version_nor_hides_newer_rows(server):
    load(server, "older", {1: [1]})
    load(server, "older", {1: [2]})
    assert mark(server, "older", "Unused", segmentIds=segment_ids(server, "older")) == 1
    assert ids(server, "older") == []
    assert mark(server, "older", "Used", interval=ALL_TIME) == 1
    assert ids(server, "older") == [2]

    mark(server, "older", "Unused", interval=ALL_TIME)
    server.push("older", [{"__time": "2024-03-01", "id": 3}])
    with pytest.raises(ApiError, match="would hide the rows"):
        mark(server, "older", "Used", interval=ALL_TIME)
    assert ids(server, "older") == [3]


def test_a_kill_keeps_to_its_interval_its_time_and_its_limit(server):
    load(server, "choosy", {day: [day] for day in range(1, 6)})
    mark(server, "choosy", "Unused", interval=ALL_TIME)
    server.run_task(kill_task("choosy", maxUsedStatusLastUpdatedTime="2001-01-01"))
    server.run_task(kill_task("choosy", interval="2024-03-02T12/2024-04", limit=2))
    path = "/druid/coordinator/v1/datasources/choosy/intervals/2024-03-01_2024-03-02"
    server.wait_for(server.call("DELETE", path)["task"])
    assert mark(server, "choosy", "Used", interval=ALL_TIME) == 2
    assert ids(server, "choosy") == [2, 5]


def test_a_kill_spares_a_tombstone_while_the_rows_beneath_it_can_come_back(server):
    load(server, "buried", {1: [1], 2: [2]}, segmentGranularity="month")
    day = "__time >= TIMESTAMP '2024-03-02' AND __time < TIMESTAMP '2024-03-03'"
    nothing = "SELECT * FROM buried WHERE id < 0"
    server.run_sql(f"REPLACE INTO buried OVERWRITE WHERE {day} {nothing} PARTITIONED BY DAY")
    mark(server, "buried", "Unused", interval=ALL_TIME)
    server.run_task(kill_task("buried", interval="2024-03-02/P1D"))
    assert mark(server, "buried", "Used", interval=ALL_TIME) == 2
    assert ids(server, "buried") == [1]

    mark(server, "buried", "Unused", interval=ALL_TIME)
    server.run_task(kill_task("buried"))
    assert history(server, "buried")[0]["segments"] == 2


def test_undo_leaves_out_what_a_failed_task_had_published(server):
    load(server, "failed", {1: [1], 9: [9]}, segmentGranularity="month")
    doomed = load_task("failed", {9: [90]}, intervals=["2024-03-09/P1D"])
    with published_but_unloaded(server, doomed) as task:
        replace = server.submit(load_task("failed", {1: [10]}, intervals=["2024-03-01/P1D"]))
        wait_until(lambda: history(server, "failed")[0]["task"] == replace)
        shut_down(server, task)
    assert [server.wait_for(id)["status"] for id in (task, replace)] == ["FAILED", "SUCCESS"]
    undo(server, "failed")
    assert ids(server, "failed") == [1, 9]


def test_exactly_one_of_a_kill_and_a_marking_wins(server):
    for attempt in range(8):
        table = f"race{attempt}"
        load(server, table, {1: [1]})
        mark(server, table, "Unused", interval=ALL_TIME)
        with ThreadPoolExecutor() as pool:
            killing = pool.submit(server.run_task, kill_task(table))
            for _ in range(attempt):
                server.request("GET", "/status")
            revived = mark(server, table, "Used", interval=ALL_TIME)
            killing.result()
        killed = [entry for entry in history(server, table) if entry["action"] == "kill"]
        assert revived + len(killed) == 1
        assert len(stored_files(server, table)) == revived
        assert ids(server, table) == [1] * revived
