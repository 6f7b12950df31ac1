"""Native queries through a Router, across two Brokers and two data servers."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.cluster import Cluster, set_rules, wait_until_settled
from support.native import COUNT, NATIVE, ask, endless_query, group, load_sales, scan, virtual
from support.server import wait_until

BROKERS = ["query-1", "query-2"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, zookeeper):
    with Cluster(tmp_path_factory.mktemp("native"), zookeeper) as cluster:
        cluster.add("router", "router")
        cluster.add("master", "master")
        for name in BROKERS:
            cluster.add(name, "query")
        for name in ["data-1", "data-2"]:
            cluster.add(name, "data")
        cluster.start()
        set_rules(cluster["router"], "sales", 1)
        load_sales(cluster["router"])
        wait_until_settled(cluster["router"], 2)
        for name in BROKERS:
            lookup = {"query": "SELECT LOOKUP('cork', 'provinces')"}
            wait_until(
                lambda n=name, q=lookup: (
                    cluster[n].request("POST", NATIVE + "/sql", q).status == 200
                )
            )
        yield cluster


def test_lambdas_folds_and_lookups_travel_to_the_data(cluster):
    places = virtual("place", "map(tag -> concat(tag, '@', lookup(shop, 'provinces')), tags)")
    squares = {"type": "expression", "name": "squares", "fields": ["id"], "initialValue": "0"}
    squares |= {"fold": "__acc + id ^ 2", "combine": "__acc + squares"}
    assert group(cluster["router"], ["place"], [squares], virtualColumns=[places]) == [
        [None, 77],
        ["fruit@Leinster", 9],
        ["fruit@Munster", 5],
        ["green@Leinster", 9],
        ["red@Munster", 1],
    ]


def test_published_and_live_rows_are_one_datasource(cluster):
    router = cluster["router"]
    router.push("sales", [{"timestamp": "2024-02-02T00:00:00Z", "id": 7}])
    year = {"intervals": "2024/2025"}
    months = ask(router, "timeseries", granularity="month", aggregations=[COUNT], **year)
    assert [row["result"]["rows"] for row in months] == [6, 1]
    assert scan(router, ["id"], order="descending", limit=2, **year) == [[7], [6]]
    boundary = ask(router, "timeBoundary", intervals=None, bound="maxTime")
    assert boundary[0]["timestamp"] == "2024-02-02T00:00:00.000Z"
    assert ask(router, "segmentMetadata", merge=True, **year)[0]["numRows"] == 7


@pytest.mark.parametrize("asked", ["router", "query-1"])
@pytest.mark.parametrize("broker", BROKERS)
def test_cancelling_reaches_every_broker(cluster, broker, asked):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(cluster[broker].call, "POST", NATIVE, endless_query("mine"))

        def cancelled():
            assert cluster[asked].request("DELETE", NATIVE + "/mine").status == 202
            return running.done()

        wait_until(cancelled)
        assert running.exception().error["error"] == "Query cancelled"
