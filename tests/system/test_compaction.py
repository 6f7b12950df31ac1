"""Tasks that write a datasource's rows anew: compaction, loading again, and dropExisting."""

import threading

import pytest

from support.server import Server
from support.tasks import batch_task, inline_task

MARCH = "2024-03-01/2024-04-01"
VISITS = [
    {"t": f"2024-03-0{day}T0{hour}:00:00", "page": page, "tags": ["x", page], "seconds": hour}
    for day in (1, 2)
    for hour in (1, 2, 3)
    for page in "ab"
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("compaction"), "--transport", "serialised") as server:
        yield server


def load(server, table):
    server.run_task(inline_task(table, VISITS, tuning={"maxRowsPerSegment": 2}))


def compaction(table, interval=MARCH, **fields):
    io = {"type": "compact", "inputSpec": {"type": "interval", "interval": interval}}
    return {"type": "compact", "dataSource": table, "ioConfig": io} | fields


def rows_by_segment(server, table):
    shown = f"datasource = '{table}' AND is_active = 1 AND num_rows > 0"
    return [rows for (rows,) in server.sql(f"SELECT num_rows FROM sys.segments WHERE {shown}")]


def everything(server, table):
    return server.sql(f"SELECT * FROM {table} ORDER BY __time, page")


def test_compaction_keeps_the_rows_and_by_default_the_chunks(server):
    load(server, "kept")
    server.run_task(inline_task("kept", [{"t": "2024-03-02", "extra": 0.5}], append=True))
    rows = everything(server, "kept")
    server.run_task(compaction("kept"))
    assert sorted(rows_by_segment(server, "kept")) == [6, 7]
    assert everything(server, "kept") == rows
    server.run_task(compaction("kept", granularitySpec={"segmentGranularity": "year"}))
    assert rows_by_segment(server, "kept") == [13]
    assert everything(server, "kept") == rows


def test_compaction_rolls_up_filters_and_repartitions(server):
    load(server, "rolled")
    task = compaction(
        "rolled",
        dimensionsSpec={"dimensions": ["page"]},
        metricsSpec=[
            {"type": "count", "name": "visits"},
            {"type": "longSum", "name": "total", "fieldName": "seconds"},
        ],
        granularitySpec={"segmentGranularity": "month", "queryGranularity": "day", "rollup": True},
        transformSpec={
            "filter": {"type": "range", "column": "seconds", "matchValueType": "LONG", "lower": 2}
        },
        tuningConfig={
            "partitionsSpec": {
                "type": "range",
                "partitionDimensions": ["page"],
                "targetRowsPerSegment": 2,
            }
        },
    )
    server.run_task(task)
    assert [row[1:] for row in everything(server, "rolled")] == [["a", 2, 5], ["b", 2, 5]] * 2
    assert rows_by_segment(server, "rolled") == [2, 2]

    monthly = {"queryGranularity": "month", "rollup": True}
    refusal = server.wait_for(server.submit(compaction("rolled", granularitySpec=monthly)))
    assert "needs a metricsSpec" in refusal["errorMsg"]
    server.run_task(compaction("rolled", granularitySpec=monthly, metricsSpec=task["metricsSpec"]))
    assert [row[1:] for row in everything(server, "rolled")] == [["a", 4, 10], ["b", 4, 10]]


def test_compaction_changes_no_value_of_a_column_whose_type_varies(server):
    for day, value in [(1, 7), (1, 2**53 + 1), (1, 1.5), (2, "text")]:
        server.run_task(inline_task("varied", [{"t": f"2024-03-0{day}", "y": value}], append=True))
    server.run_task(compaction("varied"))
    assert sorted(rows_by_segment(server, "varied")) == [1, 1, 2]
    values = [y for (y,) in server.sql("SELECT y FROM varied ORDER BY y")]
    assert values == ["1.5", "7", "9007199254740993", "text"]


def test_a_new_type_is_made_from_each_segments_own(server):
    for value in 7, 2**53 + 1, 1.5:
        server.run_task(inline_task("retyped", [{"t": "2024-03-01", "y": value}], append=True))
    server.run_task(compaction("retyped", dimensionsSpec={"dimensions": ["y"]}))
    assert rows_by_segment(server, "retyped") == [3]
    assert server.sql("SELECT y FROM retyped ORDER BY y") == [["1.5"], ["7"], ["9007199254740993"]]


def test_a_misspelt_filter_is_refused(server):
    load(server, "filtered")
    page_a = {"type": "selector", "dimension": "pgae", "value": "a"}
    task = compaction("filtered", transformSpec={"filter": page_a})
    assert 'no column "pgae"' in server.failure(task)
    assert len(everything(server, "filtered")) == len(VISITS)


def test_a_new_metric_leaves_the_dimensions_and_needs_a_real_column(server):
    load(server, "measured")
    most = {"type": "longMax", "name": "most", "fieldName": "seconds"}
    misspelt = compaction("measured", metricsSpec=[most | {"fieldName": "secs"}])
    assert 'no column "secs"' in server.wait_for(server.submit(misspelt))["errorMsg"]
    server.run_task(compaction("measured", metricsSpec=[most]))
    assert server.sql("SELECT COUNT(*) FROM measured WHERE seconds = most") == [[12]]


def test_a_part_of_a_chunk_is_refused(server):
    load(server, "parted")
    status = server.wait_for(server.submit(compaction("parted", "2024-03-01/PT2H")))
    assert "only a part of the chunk" in status["errorMsg"]


def test_rows_that_stream_in_during_compactions_are_all_there_once(server):
    pushed = []
    stop = threading.Event()

    def push():
        server.push("late", [{"__time": "2024-03-01", "id": len(pushed)}])
        pushed.append(len(pushed))

    def keep_pushing():
        while not stop.is_set():
            push()
            if len(pushed) % 7 == 0:
                server.flush("late")

    push()
    server.flush("late")
    pusher = threading.Thread(target=keep_pushing)
    pusher.start()
    try:
        for _ in range(15):
            server.run_task(compaction("late"))
    finally:
        stop.set()
        pusher.join()
    assert len(pushed) > 1
    assert server.sql("SELECT id FROM late ORDER BY id") == [[number] for number in pushed]


def test_a_datasource_can_be_the_source_of_a_load(server):
    load(server, "source")
    page_a = {"type": "selector", "dimension": "page", "value": "a"}
    source = {
        "type": "druid",
        "dataSource": "source",
        "interval": "2024-03-02/P1D",
        "filter": page_a,
    }
    task = batch_task("copy", source, ["tags", {"name": "twice", "type": "long"}])
    twice = {"type": "expression", "name": "twice", "expression": "seconds * 2"}
    task["spec"]["dataSchema"] |= {
        "timestampSpec": {"column": "__time", "format": "millis"},
        "transformSpec": {"transforms": [twice]},
    }
    del task["spec"]["ioConfig"]["inputFormat"]
    server.run_task(task)
    assert server.sql("SELECT * FROM copy") == [
        [f"2024-03-02T0{hour}:00:00.000Z", '["a","x"]', 2 * hour] for hour in (1, 2, 3)
    ]


def test_drop_existing_empties_the_rest_of_the_intervals(server):
    load(server, "emptied")
    rows = [{"t": "2024-03-01T05:00:00", "page": "z"}]
    task = inline_task("emptied", rows, segmentGranularity="hour", intervals=["2024-03-01T02/P1D"])
    task["spec"]["ioConfig"]["dropExisting"] = True
    server.run_task(task)
    assert server.sql("SELECT page, seconds FROM emptied ORDER BY __time, page") == [
        ["a", 1],
        ["b", 1],
        ["z", None],
        ["a", 2],
        ["b", 2],
        ["a", 3],
        ["b", 3],
    ]
