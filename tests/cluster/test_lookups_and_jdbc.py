"""What Brokers keep for their clients and send to data servers."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.cluster import Cluster
from support.jdbc import Jdbc
from support.lookups import LOOKUPS, set_lookup
from support.server import wait_until
from support.tasks import inline_task

LABELS = "SELECT LOOKUP(k, 'labels'), COUNT(*) FROM t GROUP BY 1"
ROWS = [{"t": f"2024-01-0{1 + n % 4}", "k": f"k{n % 3}"} for n in range(600)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, zookeeper):
    with Cluster(tmp_path_factory.mktemp("brokers"), zookeeper, session_timeout="30s") as nodes:
        router = nodes.add("router", "router")
        nodes.add("broker-1", "broker")
        nodes.add("broker-2", "broker")
        nodes.add("master", "master")
        nodes.add("data", "data")
        nodes.start()
        nodes.leader("coordinator", ["master"])
        nodes.leader("overlord", ["master"])
        router.run_task(inline_task("t", ROWS))
        yield nodes


def relabel(router, version):
    label = f"v{version:03}"
    set_lookup(router, "labels", label, {f"k{n}": label for n in range(2000)})
    status = f"{LOOKUPS}/status/__default/labels"
    wait_until(lambda: router.call("GET", status)["loaded"])
    return [[label, len(ROWS)]]


def test_a_query_sees_one_version_of_a_lookup(cluster):
    router, brokers = cluster["router"], [cluster["broker-1"], cluster["broker-2"]]
    expected = relabel(router, 0)
    assert router.sql(LABELS) == router.sql(LABELS) == router.sql(LABELS) == expected
    assert re.search(r"cache: [1-9]\d* hits", str(router.sql(f"EXPLAIN ANALYZE {LABELS}")))
    done = threading.Event()

    def watch():
        while not done.is_set():
            twice = f"SELECT * FROM ({LABELS}) UNION ALL SELECT MAX(v), 600 FROM lookup.labels"
            first, second = router.sql(twice)
            assert first == second

    with ThreadPoolExecutor() as pool:
        watching = pool.submit(watch)
        try:
            for version in range(1, 8):
                expected = relabel(router, version)
                assert [broker.sql(LABELS) for broker in brokers] == [expected] * 2
        finally:
            done.set()
        watching.result()


def test_live_rows_meet_a_lookup(cluster):
    router = cluster["router"]
    set_lookup(router, "names", "v1", {"a": "Ailm"})
    router.push("pushed", [{"timestamp": "2024-01-01T00:00:00Z", "k": "a"}])
    wait_until(
        lambda: all(
            "pushed" in cluster[name].call("GET", "/druid/v2/datasources")
            for name in ["broker-1", "broker-2"]
        )
    )
    assert router.sql("SELECT LOOKUP(k, 'names') FROM pushed") == [["Ailm"]]


def test_the_router_keeps_a_jdbc_connection_with_its_broker(cluster):
    with Jdbc() as jdbc:
        for _ in range(6):
            connection = jdbc.open(cluster["router"])
            statement = connection.prepareStatement("SELECT k FROM t WHERE k <> ?")
            statement.setString(1, "k0")
            assert len(jdbc.rows(statement.executeQuery())) == 400
            connection.close()
