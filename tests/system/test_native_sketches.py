"""Native aggregators and post-aggregators of sketches and other rolled-up states."""

import base64

import datasketches
import pytest

from support.native import ask, group, load_sales, spec
from support.server import ApiError, Server
from support.tasks import inline_task

VISITS = 60
METRICS = [
    {"type": "HLLSketchBuild", "name": "hll", "fieldName": "user"},
    {"type": "hyperUnique", "name": "unique", "fieldName": "user"},
    {"type": "thetaSketch", "name": "theta", "fieldName": "user"},
    {"type": "quantilesDoublesSketch", "name": "waits", "fieldName": "wait"},
    {"type": "variance", "name": "spread", "fieldName": "wait"},
    {"type": "longLast", "name": "last", "fieldName": "wait"},
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Visit i is by user i % 20, waits i seconds, and is on one of two days."""
    rows = [
        {"t": f"2024-01-0{1 + i // 30}T00:{i:02}", "user": f"u{i % 20}", "wait": i}
        for i in range(VISITS)
    ]
    task = inline_task("visits", rows, rollup=True, queryGranularity="day")
    task["spec"]["dataSchema"] |= {"metricsSpec": METRICS, "dimensionsSpec": {"dimensions": ["x"]}}
    with Server(tmp_path_factory.mktemp("sketches")) as server:
        load_sales(server)
        server.run_task(task)
        yield server


def over(column, kind, **fields):
    return {"type": kind, "name": column, "fieldName": column} | fields


def field(name):
    return {"type": "fieldAccess", "fieldName": name}


STORED = [
    over("hll", "HLLSketchMerge", round=True),
    over("unique", "hyperUnique"),
    over("theta", "thetaSketch"),
    over("waits", "quantilesDoublesSketch"),
    over("spread", "varianceFold", estimator="population"),
    over("last", "longLast"),
]


def test_stored_states_are_merged_and_finalised(server):
    [row] = group(server, [], STORED, dataSource="visits")
    assert row == pytest.approx([20, 20, 20, VISITS, (VISITS**2 - 1) / 12, VISITS - 1], rel=1e-3)
    assert isinstance(row[0], int)


WAITS = {"field": field("waits")}
QUANTILES = "quantilesDoublesSketchTo"


@pytest.mark.parametrize(
    ("post", "value"),
    [
        ({"type": "hyperUniqueCardinality", "fieldName": "unique"}, 20),
        ({"type": "expression", "expression": "theta / 2"}, 10),
        ({"type": "HLLSketchEstimateWithBounds", "field": field("hll")}, [20, 20, 20]),
        (
            {
                "type": "HLLSketchEstimate",
                "field": {"type": "HLLSketchUnion", "fields": [field("hll"), field("hll")]},
            },
            20,
        ),
        (
            {
                "type": "thetaSketchEstimate",
                "field": {
                    "type": "thetaSketchSetOp",
                    "func": "NOT",
                    "fields": [field("theta")] * 2,
                },
            },
            0,
        ),
        ({"type": QUANTILES + "Quantile", "fraction": 1} | WAITS, 59),
        ({"type": QUANTILES + "Quantiles", "fractions": [0, 1]} | WAITS, [0, 59]),
        ({"type": QUANTILES + "Rank", "value": 14.5} | WAITS, 0.25),
        ({"type": QUANTILES + "CDF", "splitPoints": [29.5]} | WAITS, [0.5, 1]),
        ({"type": QUANTILES + "Histogram", "splitPoints": [9.5]} | WAITS, [10, 50]),
        ({"type": QUANTILES + "Histogram", "numBins": 2} | WAITS, [30, 30]),
        ({"type": "stddev", "fieldName": "spread"}, (VISITS * (VISITS + 1) / 12) ** 0.5),
    ],
)
def test_post_aggregator(server, post, value):
    posts = [post | {"name": "x"}]
    [row] = group(server, [], STORED, dataSource="visits", postAggregations=posts)
    assert row[-1] == pytest.approx(value, rel=1e-3)


def test_unfinalised_sketches_can_be_read_and_sent_back(server):
    [row] = group(server, [], STORED, dataSource="visits", context={"finalize": False})
    hll = datasketches.hll_sketch.deserialize(base64.b64decode(row[0]))
    assert round(hll.get_estimate()) == 20
    constant = {"type": "thetaSketchConstant", "value": row[2]}
    posts = [{"type": "thetaSketchEstimate", "name": "x", "field": constant}]
    assert group(server, [], [], postAggregations=posts) == [[20.0]]


def test_a_group_by_merges_the_sketches_of_another(server):
    inner = spec("groupBy", dataSource="visits", granularity="day", aggregations=STORED)
    source = {"type": "query", "query": inner}
    assert group(server, [], [over("theta", "thetaSketch")], dataSource=source) == [[20.0]]
    inner["context"] = {"finalize": True}
    assert group(server, [], [over("theta", "doubleSum")], dataSource=source) == [[40.0]]


def test_cardinality_by_value_and_by_row(server):
    def count(*fields, **more):
        counting = {"type": "cardinality", "name": "x", "fields": fields, "round": True} | more
        return group(server, [], [counting])[0][0]

    assert count("tags") == 3
    assert count("item", "tags") == 7
    assert count("item", "price", byRow=True) == 5
    assert count("nothing") == 0


def test_empty_buckets_hold_empty_sketches(server):
    days = ask(server, "timeseries", granularity="day", aggregations=[over("item", "thetaSketch")])
    assert [day["result"]["item"] for day in days] == [2, 0, 2, 1]


def test_segment_metadata_names_sketches(server):
    fields = {"dataSource": "visits", "merge": True, "analysisTypes": ["aggregators"]}
    [merged] = ask(server, "segmentMetadata", **fields)
    names = [merged["columns"][name]["type"] for name in ["hll", "unique", "theta", "waits"]]
    assert names == ["HLLSketch", "hyperUnique", "thetaSketch", "quantilesDoublesSketch"]
    assert merged["aggregators"]["hll"] == over("hll", "HLLSketchMerge")


def test_a_sketch_is_not_a_number(server):
    with pytest.raises(ApiError, match="thetaSketch"):
        group(server, [], [over("theta", "longSum")], dataSource="visits")
