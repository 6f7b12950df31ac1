"""pydruid's native client, unmodified."""

import urllib.request

import pytest
from pydruid.client import PyDruid
from pydruid.utils.aggregators import cardinality, count, filtered, longsum, thetasketch
from pydruid.utils.dimensions import DimensionSpec, RegexExtraction
from pydruid.utils.filters import Bound, Dimension, Filter
from pydruid.utils.having import Aggregation
from pydruid.utils.postaggregator import Const, Field, ThetaSketch, ThetaSketchEstimate

from support.native import load_sales
from support.server import Server

SALES = {"datasource": "sales", "intervals": "2024-01-01/p1w"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("pydruid")) as server:
        load_sales(server)
        yield PyDruid(server.url, "druid/v2/")


@pytest.fixture(autouse=True)
def urlopen_takes_cafile(monkeypatch):
    """pydruid passes cafile=None, which Python 3.13 no longer takes."""
    urlopen = urllib.request.urlopen
    monkeypatch.setattr(urllib.request, "urlopen", lambda url, cafile: urlopen(url))


def test_timeseries(client):
    query = client.timeseries(
        granularity="day",
        aggregations={"rows": count("n"), "units": longsum("n")},
        post_aggregations={"mean": Field("units") / Field("rows") * Const(10)},
        filter=(Dimension("item") == "apple") | ~Filter(type="in", dimension="n", values=[1, 3]),
        **SALES,
    )
    assert [row["result"]["mean"] for row in query.result] == [65.0, None, 20.0, 50.0]


def test_top_n(client):
    query = client.topn(
        granularity="all",
        dimension=DimensionSpec("item", "word", RegexExtraction("([a-z]+)")),
        aggregations={"items": cardinality(["item"])},
        metric="items",
        threshold=1,
        **SALES,
    )
    assert query.result[0]["result"] == [{"word": "item", "items": pytest.approx(2)}]


def test_group_by_over_a_subquery(client):
    inner = client.sub_query(
        granularity="all", dimensions=["shop"], aggregations={"units": longsum("n")}, **SALES
    )
    query = client.groupby(
        datasource=inner,
        intervals=SALES["intervals"],
        granularity="all",
        dimensions=["shop"],
        aggregations={"total": longsum("units")},
        filter=Bound("units", upper="5", ordering="numeric"),
        having=Aggregation("total") > 2,
    )
    events = [row["event"] for row in query.result]
    assert events == [{"shop": "cork", "total": 4}, {"shop": "galway", "total": 5}]


def test_sketches(client):
    def items_in(shop):
        return filtered(Dimension("shop") == shop, thetasketch("item"))

    query = client.timeseries(
        granularity="all",
        aggregations={"cork": items_in("cork"), "dublin": items_in("dublin")},
        post_aggregations={
            "both": ThetaSketchEstimate(ThetaSketch("cork") & ThetaSketch("dublin"))
        },
        **SALES,
    )
    assert query.result[0]["result"] == {"cork": 2.0, "dublin": 2.0, "both": 1.0}


def test_scan_and_metadata(client):
    rows = client.scan(granularity="all", columns=["item"], limit=2, **SALES).result[0]["events"]
    assert rows == [{"item": "apple"}, {"item": "pear"}]
    bounds = client.time_boundary(datasource="sales").result[0]["result"]
    assert bounds["maxTime"] == "2024-01-04T00:00:00.000Z"
    assert client.segment_metadata(merge=True, **SALES).result[0]["numRows"] == 6


def test_an_error_reaches_the_user(client):
    with pytest.raises(OSError, match="Unknown granularity"):
        client.timeseries(granularity="daily", aggregations={"rows": count("n")}, **SALES)
