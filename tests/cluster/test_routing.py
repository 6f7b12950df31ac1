"""Which process answers a request."""

import pytest

from support.cluster import COORDINATOR, Cluster
from support.link import Link
from support.relay import RELAY_HOST, Relay
from support.server import wait_until
from support.tasks import inline_task


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, zookeeper):
    with Cluster(tmp_path_factory.mktemp("routing"), zookeeper) as cluster:
        for name in ["router", "broker", "data"]:
            cluster.add(name, name)
        for name in ["master-1", "master-2"]:
            cluster.add(name, "master")
        cluster.start()
        yield cluster


def test_a_standby_redirects_to_the_leader(cluster):
    leader = cluster.leader("coordinator", ["master-1", "master-2"])
    standby = cluster["master-2" if leader is cluster["master-1"] else "master-1"]
    wait_until(lambda: standby.request("GET", f"{COORDINATOR}/leader").text == leader.url)
    reply = standby.request("GET", f"{COORDINATOR}/servers?simple")
    assert reply.status == 307
    assert reply.headers["Location"] == f"{leader.url}{COORDINATOR}/servers?simple"
    assert standby.request("GET", f"{COORDINATOR}/isLeader").json() == {"leader": False}


def test_a_process_says_which_role_it_lacks(cluster):
    reply = cluster["data"].request("POST", "/druid/v2/sql", {"query": "SELECT 1"})
    assert (reply.status, "no Broker" in reply.text) == (404, True)
    assert cluster["data"].call("GET", "/druid/historical/v1/loadstatus")["cacheInitialized"]


def test_the_router_serves_the_console_and_gathers_lists_for_it(cluster):
    router = cluster["router"]
    assert [node.request("GET", "/").status for node in (router, cluster["data"])] == [200, 404]
    router.run_task(inline_task("sized", [{"t": 0, "n": 1}]))
    sizes = router.call("GET", "/ogham/v1/datasources/sized/column-sizes")
    historical = f"127.0.0.1:{cluster['data'].port}"
    assert [(size["column"], size["server"]) for size in sizes] == [
        ("__time", historical),
        ("n", historical),
    ]
    wait_until(lambda: router.call("GET", "/ogham/v1/queries") == [])
    source = {"type": "inline", "data": '{"n": 1}'}
    assert router.call("POST", "/ogham/v1/infer", {"inputSource": source})["rows"] == 1


def test_the_router_passes_on_errors_headers_and_large_replies(cluster):
    router = cluster["router"]
    rows = [{"t": row, "text": f"{row:0100}"} for row in range(20_000)]
    router.run_task(inline_task("a b%é", rows))
    query = {"query": 'SELECT text FROM "a b%é"', "context": {"sqlQueryId": "mine"}}
    reply = router.request("POST", "/druid/v2/sql", query)
    assert reply.headers["X-Druid-SQL-Query-Id"] == "mine"
    assert reply.json() == [{"text": row["text"]} for row in rows]
    assert router.call("GET", f"{COORDINATOR}/datasources/a%20b%25%C3%A9")["segments"]["count"] == 1

    mistake = {"query": "SELECT nothing", "context": {"sqlQueryId": "wrong"}}
    direct, routed = (
        cluster[name].request("POST", "/druid/v2/sql", mistake) for name in ["broker", "router"]
    )
    assert (routed.status, routed.body) == (400, direct.body)


def test_a_file_is_ingested_through_the_router(cluster):
    router = cluster["router"]
    lines = "".join(f"2024-01-01T00:00:00Z,{row}\n" for row in range(100_000))
    (router.folder / "rows.csv").write_text("time,id\n" + lines)
    result = router.cli("ingest", "rows.csv", "--into", "uploaded")
    assert result.returncode == 0, result.stderr
    assert router.sql("SELECT COUNT(DISTINCT id) FROM uploaded") == [[100_000]]


def test_a_broker_is_not_ready_until_it_has_the_metadata(tmp_path, zookeeper, postgresql):
    with Cluster(tmp_path, zookeeper, metadata=postgresql.config("waiting")) as cluster:
        broker = cluster.add("broker", "broker")
        postgresql.kill()
        try:
            broker.launch()
            wait_until(lambda: "Waiting to start" in broker.log.read_text())
            assert broker.request("GET", "/status/health").json() is False
            assert broker.request("POST", "/druid/v2/sql", {"query": "SELECT 1"}).status == 503
        finally:
            postgresql.start()
        broker.wait_until_ready()


def test_the_router_never_submits_a_task_twice(tmp_path, zookeeper):
    with Cluster(tmp_path, zookeeper) as cluster:
        router = cluster.add("router", "router")
        overlord = cluster.add("overlord", "overlord", server={"advertised_host": RELAY_HOST})
        with Relay(overlord.port) as relay:
            router.launch()
            overlord.start()
            wait_until(lambda: router.request("GET", "/druid/indexer/v1/tasks").status == 200)
            relay.reset(cut_after=0)
            reply = router.request("POST", "/druid/indexer/v1/task", inline_task("t", [{"t": 0}]))
            assert reply.status == 503
            assert len(router.call("GET", "/druid/indexer/v1/tasks")) == 1


def test_the_router_gives_up_on_its_only_broker_when_that_is_paused(cluster):
    cluster["broker"].pause()
    try:
        reply = cluster["router"].request("POST", "/druid/v2/sql", {"query": "SELECT 1"})
        assert reply.status == 503
    finally:
        cluster.start()


def test_processes_cut_off_from_the_database_hold_nobody_up(tmp_path, zookeeper, postgresql):
    with (
        Link(postgresql.port) as link,
        Cluster(tmp_path, zookeeper, metadata=postgresql.config("cut_off")) as cluster,
    ):
        cut_off = cluster.add("cut-off", "master,broker", metadata={"port": link.port})
        cut_off.start()
        cluster.leader("overlord", ["cut-off"])
        cluster.leader("coordinator", ["cut-off"])
        healthy = cluster.add("healthy", "query,master,data")
        healthy.start()
        link.is_silent = True
        cluster.leader("overlord", ["healthy"])
        healthy.run_task(inline_task("t", [{"t": 0, "id": 1}]))
        assert healthy.sql("SELECT id FROM t") == [[1]]
        link.mend()
        wait_until(lambda: cut_off.call("GET", "/druid/v2/datasources") == ["t"])
