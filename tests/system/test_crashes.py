"""kill -9 in the middle of a replace, a compaction and a kill, each held there from outside."""

from contextlib import closing

import pytest

from support.held_tasks import published_but_unloaded, stored_but_unpublished
from support.server import wait_until
from support.upkeep import (
    ALL_TIME,
    configure,
    count,
    hold_readers,
    ids,
    kill_task,
    load,
    load_task,
    mark,
    segment_ids,
    server_with,
    stored_files,
)

SMALL = {"tuning": {"maxRowsPerSegment": 1}}
OLD = {1: [1, 2], 2: [3, 4], 3: [5, 6]}
NEW = {1: [11, 12], 2: [13, 14], 3: [15, 16]}
OLD_IDS, NEW_IDS = list(range(1, 7)), list(range(11, 17))
COMPACTION = {"type": "compact", "dataSource": "t", "interval": "2024-03/P1M"}


@pytest.fixture
def server(tmp_path):
    with server_with(tmp_path, clean_up_period="0s") as server:
        load(server, "t", OLD, **SMALL)
        yield server


def check_clean_up_leaves_just(server, expected):
    configure(server.folder, clean_up_period="50ms", grace_period="0s")
    server.restart()
    wait_until(lambda: len(stored_files(server, "t")) == len(segment_ids(server, "t")))
    server.restart()
    assert ids(server, "t") == expected


def test_a_replace_that_dies_before_publishing_leaves_the_old_rows(server):
    with stored_but_unpublished(server, load_task("t", NEW, **SMALL)) as (task, files):
        assert len(files) == 6
        assert count(server, "segments") == 6
        server.kill()
    server.start()
    assert server.wait_for(task)["status"] == "FAILED"
    assert ids(server, "t") == OLD_IDS
    check_clean_up_leaves_just(server, OLD_IDS)


def test_a_replace_that_dies_while_it_is_loaded_shows_the_old_rows_and_then_the_new(server):
    with published_but_unloaded(server, load_task("t", NEW, **SMALL)) as task:
        assert count(server, "segments WHERE used = 1 AND due = 0") == 6
        assert ids(server, "t") == OLD_IDS
        server.kill()
    server.start()
    assert ids(server, "t") in (OLD_IDS, NEW_IDS)
    assert server.wait_for(task)["status"] == "SUCCESS"
    assert ids(server, "t") == NEW_IDS
    check_clean_up_leaves_just(server, NEW_IDS)


@pytest.mark.parametrize("dies", [True, False])
def test_a_compaction_keeps_every_row_and_those_that_stream_in(server, dies):
    expected = [*OLD_IDS, 21, 22, 23]
    with closing(hold_readers(stored_files(server, "t")[-1])) as lease:
        task = server.submit(COMPACTION)
        lease.wait_for_reader()
        assert len(stored_files(server, "t")) == 6 + 2  # It has written the first two days.
        server.push("t", [{"__time": "2024-03-01", "id": 21}, {"__time": "2024-03-03", "id": 22}])
        server.flush("t")
        server.push("t", [{"__time": "2024-03-02", "id": 23}])
        assert server.status(task)["status"] == "RUNNING"
        if dies:
            server.kill()
    if dies:
        server.start()
    assert server.wait_for(task)["status"] == ("FAILED" if dies else "SUCCESS")
    assert ids(server, "t") == expected
    server.flush("t")
    check_clean_up_leaves_just(server, expected)


def test_a_kill_that_dies_among_its_files_leaves_the_rest_to_the_clean_up(server):
    files = stored_files(server, "t")
    assert mark(server, "t", "Unused", interval="2024-03-01/P2D") == 4
    # Without these two, deep storage seems to be unmounted once the task comes to the third file.
    hidden = [files[2], server.data_dir / "deep-storage/.incoming"]
    for number, path in enumerate(hidden):
        path.rename(server.folder / f"hidden-{number}")
    task = server.submit(kill_task("t"))
    wait_until(lambda: not files[1].exists())
    assert server.status(task)["status"] == "RUNNING"
    server.kill()
    for number, path in enumerate(hidden):
        (server.folder / f"hidden-{number}").rename(path)
    assert stored_files(server, "t") == files[2:]
    assert count(server, "segments WHERE killed = 1") == 4

    server.start()
    assert mark(server, "t", "Used", interval=ALL_TIME) == 0
    assert ids(server, "t") == [5, 6]
    check_clean_up_leaves_just(server, [5, 6])
