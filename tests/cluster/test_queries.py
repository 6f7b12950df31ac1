"""A Broker and two Historicals, whose calls pass through relays that can cut them."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from support.cluster import Cluster, replicas, set_rules, wait_until_settled
from support.relay import RELAY_HOST, Relay
from support.server import ApiError, wait_until
from support.tasks import inline_task

SQL = "/druid/v2/sql"
DAY = 86_400_000
FIRST_DAY = 1_704_067_200_000  # 2024-01-01
DAYS = 6
ROWS = 60_000

QUERIES = {
    "rows": ("SELECT n FROM twice", [[n] for n in range(ROWS)]),
    "page": ("SELECT n FROM twice LIMIT 30000 OFFSET 5", [[n] for n in range(5, 30_005)]),
    "top": (
        "SELECT n FROM twice ORDER BY n DESC LIMIT 50000",
        [[ROWS - 1 - n] for n in range(50_000)],
    ),
    "groups": (
        "SELECT c, COUNT(*) FROM (SELECT s, COUNT(*) AS c FROM twice GROUP BY 1) GROUP BY 1",
        [[1, ROWS]],
    ),
}
# Takes one thread of the first Historical a minute or so.
LONG_TEXT = "REPEAT(CAST(n AS VARCHAR) || 'é', 200)"
SLOW = f"SELECT MAX(LENGTH({'UPPER(LOWER(' * 20}{LONG_TEXT}{'))' * 20})) FROM slow"


def numbers(count, days):
    return [{"t": FIRST_DAY + n * days * DAY // count, "n": n, "s": f"s{n}"} for n in range(count)]


@pytest.fixture(scope="module")
def running_cluster(tmp_path_factory, zookeeper):
    """`twice` is on both Historicals, of which the Broker prefers the first. `once` has its first
    two days on the first and its third on the second."""
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("queries")
        cluster = stack.enter_context(
            Cluster(folder, zookeeper, session_timeout="30s", cache={"type": "none"})
        )
        router = cluster.add("query", "query")
        cluster.add("master", "master,middle-manager")
        for name, priority in ("first", 1), ("second", 0):
            node = cluster.add(
                name,
                "historical",
                server={"advertised_host": RELAY_HOST},
                historical={"tier": name, "priority": priority},
            )
            node.relay = stack.enter_context(Relay(node.port))
        cluster.start()
        cluster.leader("coordinator", ["master"])
        cluster.leader("overlord", ["master"])

        early = {"type": "loadByInterval", "interval": "2024-01-01/2024-01-03"}
        set_rules(router, "once", replicas(first=1) | early, replicas(second=1))
        set_rules(router, "slow", replicas(first=1))
        set_rules(router, "_default", replicas(first=1, second=1))
        router.run_task(inline_task("once", numbers(3, 3)))
        router.run_task(inline_task("twice", numbers(ROWS, DAYS)))
        router.run_task(inline_task("slow", numbers(130_000, 1)))
        wait_until_settled(router, 2)
        yield cluster


def restart(cluster, name):
    """A Broker avoids a server that has failed until it has restarted."""
    cluster[name].kill()
    cluster[name].relay.reset()
    cluster[name].start()

    def is_asked():
        cluster["query"].sql(f"SELECT COUNT(*) FROM {'twice' if name == 'first' else 'once'}")
        return cluster[name].relay.requests

    wait_until(is_asked)


@pytest.fixture
def cluster(running_cluster):
    for name in "first", "second":
        restart(running_cluster, name)
    for name in "first", "second":
        running_cluster[name].relay.reset()
    return running_cluster


def details(router, query, **context):
    """EXPLAIN ANALYZE's detail for each operator."""
    rows = router.sql(f"EXPLAIN ANALYZE {query}", context=context)
    return {operator.strip(): detail for operator, _, _, detail in rows}


def test_rows_come_in_order_of_time_from_several_servers(cluster):
    assert cluster["query"].sql("SELECT n FROM once") == [[0], [1], [2]]
    assert details(cluster["query"], "SELECT n FROM once")["Gather"] == "from 2 servers"


def test_connections_are_kept_and_a_stale_one_costs_no_retry(cluster):
    router, first = cluster["query"], cluster["first"]
    assert router.sql("SELECT COUNT(*) FROM twice") == [[ROWS]]
    first.relay.reset(cut_after=0)  # As if the server had closed it while the call was on its way.
    assert details(router, "SELECT COUNT(*) FROM twice")["Gather"] == "from 1 server"
    assert (first.relay.requests, cluster["second"].relay.requests) == (2, 0)


@pytest.mark.parametrize("kind", QUERIES)
def test_a_cut_reply_is_made_up_by_another_replica(cluster, kind):
    router, relay = cluster["query"], cluster["first"].relay
    query, expected = QUERIES[kind]
    assert router.sql(query) == expected
    size = len(relay.replies)
    for cut in 20, size // 2, size - 40:
        relay.reset(cut_after=cut)
        cluster["second"].relay.reset()
        assert router.sql(query) == expected
        assert relay.reached.is_set()
        # A reader that has reached its limit has no need of the reply's end.
        assert cluster["second"].relay.requests == 1 or (kind, cut) == ("page", size - 40)
        restart(cluster, "first")


@pytest.mark.parametrize("kind", ["rows", "groups"])
def test_killing_a_server_in_mid_reply_fails_no_query(cluster, kind):
    first = cluster["first"]
    query, expected = QUERIES[kind]
    first.relay.reset(hold_after=10_000)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(cluster["query"].sql, query)
        wait_until(first.relay.reached.is_set)
        first.kill()
        first.relay.cut()
        assert answer.result() == expected
    assert cluster["query"].sql(query) == expected


def test_a_paused_server_is_given_up_and_then_avoided(cluster):
    cluster["first"].pause()
    query = "SELECT SUM(n) FROM twice"
    assert details(cluster["query"], query)["Gather"] == "from 1 server; 1 retry"
    assert details(cluster["query"], query)["Gather"] == "from 1 server"


def test_a_long_fragment_runs_until_its_timeout(cluster):
    with pytest.raises(ApiError, match="within 4000 ms"):
        cluster["query"].sql(SLOW, context={"timeout": 4000})
    relay = cluster["first"].relay
    assert relay.requests == 1
    wait_until(lambda: b"did not finish" in relay.replies or b"cancelled" in relay.replies)


@pytest.mark.parametrize("ending", ["delete", "disconnect"])
def test_cancelling_reaches_the_historical(cluster, ending):
    router, relay = cluster["query"], cluster["first"].relay
    with closing(router.connect()) as connection:
        connection.request("POST", SQL, json.dumps({"query": SLOW, "context": {"sqlQueryId": "q"}}))
        wait_until(lambda: relay.replies)  # A heartbeat.
        if ending == "delete":
            assert router.request("DELETE", f"{SQL}/q").status == 202
            assert json.load(connection.getresponse())["error"] == "Query cancelled"
    wait_until(lambda: b"The work was cancelled" in relay.replies)
    assert relay.requests == 1


def test_historicals_and_the_broker_spill_what_outgrows_the_limit(cluster):
    query = "SELECT s, MAX(n) FROM twice GROUP BY 1 ORDER BY 2"
    rows = cluster["query"].sql(query, context={"maxMemoryBytes": 1 << 20})
    assert rows == [[f"s{n}", n] for n in range(ROWS)]


def test_the_memory_limit_and_errors_reach_across(cluster):
    router = cluster["query"]
    with pytest.raises(ApiError, match="raise maxMemoryBytes") as raised:
        router.sql("SELECT s, COUNT(*) FROM twice GROUP BY 1", context={"maxMemoryBytes": 10_000})
    assert raised.value.status == 400
    assert b"raise maxMemoryBytes" in cluster["first"].relay.replies
    with pytest.raises(ApiError, match="zero") as raised:
        router.sql("SELECT SUM(1 / n) FROM twice")
    assert raised.value.status == 400
    assert cluster["second"].relay.requests == 0


def test_a_join_input_travels_once_however_often_it_is_used(cluster):
    sums = ", ".join(f"SUM(LENGTH(padding) + {n})" for n in range(40))
    padded = "SELECT n, RPAD(s, 4000) AS padding FROM twice WHERE n < 1000 GROUP BY 1, 2"
    query = f"SELECT {sums} FROM twice JOIN ({padded}) USING (n)"  # 40 copies would be refused.
    assert cluster["query"].sql(query) == [[1000 * (4000 + n) for n in range(40)]]


def missing_from(reply):
    return json.loads(reply.headers.get("X-Druid-Response-Context", "{}")).get("missingSegments")


def test_a_missing_segment_fails_the_query_unless_the_reply_may_name_it(cluster):
    router = cluster["query"]
    ids = [
        id for (id,) in router.sql("SELECT segment_id FROM sys.segments WHERE datasource = 'once'")
    ]
    partial = {"context": {"allowPartialResults": True}}
    whole = router.request("POST", SQL, {"query": "SELECT n FROM once"} | partial)
    assert (len(whole.json()), missing_from(whole)) == (3, None)

    cluster["first"].kill()
    bodies = {
        "object": '[{"n":2}]',
        "array": "[[2]]",
        "objectLines": '{"n":2}',
        "arrayLines": "[2]",
        "csv": "2",
    }
    with ThreadPoolExecutor(len(bodies)) as pool:
        requests = [{"query": "SELECT n FROM once", "resultFormat": name} for name in bodies]
        for reply in pool.map(lambda request: router.request("POST", SQL, request), requests):
            assert reply.status == 503
            assert f"segments {ids[0]}, {ids[1]}, which" in reply.json()["errorMessage"]
        replies = pool.map(lambda request: router.request("POST", SQL, request | partial), requests)
        for reply, body in zip(replies, bodies.values(), strict=True):
            assert (reply.text.strip(), missing_from(reply)) == (body, ids[:2])

    join = "SELECT COUNT(*) AS c FROM twice JOIN once USING (n)"
    reply = router.request("POST", SQL, {"query": join} | partial)
    assert (reply.json(), missing_from(reply)) == ([{"c": 1}], ids[:2])
    assert router.sql("SELECT n FROM once WHERE __time >= TIMESTAMP '2024-01-03 00:00:00'") == [[2]]


def test_a_query_waits_for_a_server_to_come_back(cluster):
    cluster["first"].relay.reset(cut_after=20)
    assert details(cluster["query"], "SELECT n FROM once")["Gather"] == "from 2 servers; 1 retry"


def test_a_segment_lost_after_the_reply_has_begun_cuts_it(cluster):
    first = cluster["first"]
    first.relay.reset(hold_after=500_000)
    request = {"query": "SELECT n FROM slow", "context": {"allowPartialResults": True}}
    with closing(cluster["query"].connect()) as connection:
        connection.request("POST", SQL, json.dumps(request))
        response = connection.getresponse()
        assert (response.status, missing_from(response)) == (200, None)
        first.kill()
        first.relay.cut()
        with pytest.raises(http.client.IncompleteRead):
            response.read()


@pytest.mark.parametrize(
    "spec",
    [
        {"type": "hashed", "numShards": 4, "partitionDimensions": ["s"]},
        {"type": "range", "targetRowsPerSegment": 50, "partitionDimensions": ["s"]},
    ],
    ids=lambda spec: spec["type"],
)
def test_pruning_by_time_and_by_partition(cluster, spec):
    router, table = cluster["query"], f"by_{spec['type']}"
    tuning = {"partitionsSpec": spec, "forceGuaranteedRollup": True}
    router.run_task(inline_task(table, numbers(400, 2), tuning=tuning))
    counts = f"SELECT COUNT(*) FROM sys.segments WHERE datasource = '{table}' GROUP BY \"start\""
    (first_day,), (second_day,) = router.sql(f'{counts} ORDER BY "start"')
    assert first_day > 2
    query = f"SELECT n FROM {table} WHERE __time < TIMESTAMP '2024-01-02 00:00:00' AND s = 's77'"
    assert router.sql(query) == [[77]]
    pruned = f"1 read, {second_day} pruned by time, {first_day - 1} pruned by partition"
    assert pruned in details(router, query)["Scan"]


def test_sys_tables_show_the_cluster(cluster):
    router = cluster["query"]
    first, second = (cluster[name].relay.address for name in ("first", "second"))
    assert router.sql(
        "SELECT server_type, server, tier, is_leader FROM sys.servers ORDER BY 1, 3"
    ) == [
        ["broker", router.address, None, None],
        ["coordinator", cluster["master"].address, None, 1],
        ["historical", first, "first", None],
        ["historical", second, "second", None],
        ["middle_manager", cluster["master"].address, None, None],
        ["overlord", cluster["master"].address, None, 1],
        ["router", router.address, None, None],
    ]
    assert router.sql(
        """SELECT datasource, tier, COUNT(*), MIN(num_replicas), MIN(replication_factor)
           FROM sys.segments JOIN sys.server_segments USING (segment_id)
           JOIN sys.servers USING (server)
           WHERE datasource IN ('once', 'twice') GROUP BY 1, 2 ORDER BY 1, 2"""
    ) == [
        ["once", "first", 2, 1, 1],
        ["once", "second", 1, 1, 1],
        ["twice", "first", DAYS, 2, 2],
        ["twice", "second", DAYS, 2, 2],
    ]


def test_a_query_starts_again_if_its_segments_went_while_its_broker_was_paused(tmp_path, zookeeper):
    with Cluster(tmp_path, zookeeper, session_timeout="30s", cache={"type": "none"}) as cluster:
        paused = cluster.add("paused", "broker", coordination={"session_timeout": "2s"})
        rest = cluster.add("rest", "query,master,middle-manager")
        data = cluster.add("data", "historical", server={"advertised_host": RELAY_HOST})
        with Relay(data.port) as relay, ThreadPoolExecutor() as pool:
            cluster.start()
            cluster.leader("overlord", ["rest"])
            rest.run_task(inline_task("t", [{"t": FIRST_DAY, "n": 1}]))
            wait_until(lambda: paused.call("GET", "/druid/v2/datasources"))
            relay.reset(hold_after=20)
            answer = pool.submit(paused.sql, "SELECT SUM(n) FROM t")
            wait_until(relay.reached.is_set)
            paused.pause()
            rest.run_task(inline_task("t", [{"t": FIRST_DAY, "n": 2}]))
            wait_until(lambda: rest.sql("SELECT COUNT(*) FROM sys.segments") == [[1]])
            relay.cut()
            paused.resume()
            assert answer.result() == [[2]]
