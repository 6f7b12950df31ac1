"""Breaks each role and each service in turn, while tasks and queries run.

Workload holds the invariants throughout: a task publishes all or nothing and its status says which,
a replacement is atomic, no answer is partial, and the cache changes none.
"""

import json
import re

import pytest

from support.cluster import COORDINATOR, Cluster, wait_until_settled
from support.link import Link
from support.server import task_path, wait_until
from support.tasks import inline_task
from support.workload import Workload, batch_rows

PAIRED_ROLES = ["broker", "coordinator", "overlord", "middle-manager", "historical"]


def pair(role):
    return [f"{role}-1", f"{role}-2"]


@pytest.fixture(scope="module")
def database_link(postgresql):
    with Link(postgresql.port) as link:
        yield link


@pytest.fixture(scope="module")
def whole_cluster(tmp_path_factory, zookeeper, postgresql, minio, memcached, database_link):
    with Cluster(
        tmp_path_factory.mktemp("faults"),
        zookeeper,
        metadata=postgresql.config("faults") | {"tls": "off"},
        deep_storage=minio.config("faults"),
        cache=memcached.config("faults"),
    ) as cluster:
        cluster.add("router", "router")
        for role in PAIRED_ROLES:
            linked = {"metadata": {"port": database_link.port}} if role == "overlord" else {}
            for name in pair(role):
                cluster.add(name, role, **linked)
        yield cluster


@pytest.fixture
def cluster(whole_cluster):
    whole_cluster.start()
    wait_until_settled(whole_cluster["router"], historicals=2)
    yield whole_cluster
    crashed = [name for name, node in whole_cluster.nodes.items() if not node.is_running()]
    whole_cluster.print_logs()
    assert not crashed


@pytest.fixture
def router(cluster):
    return cluster["router"]


@pytest.fixture
def workload(request, cluster, router):
    name = re.sub(r"\W+", "_", request.node.name)
    with Workload(name, router, [cluster[name] for name in pair("broker")]) as running:
        yield running


def wait_until_unlisted(router, node):
    """Waits until the node's ZooKeeper session has expired."""

    def unlisted():
        reply = router.request("GET", f"{COORDINATOR}/cluster")
        return reply.status == 200 and f":{node.port}}}" not in reply.text

    wait_until(unlisted)


@pytest.mark.parametrize("fault", ["kill", "pause"])
def test_losing_one_of_two_replicas_fails_no_query(cluster, router, workload, fault):
    for name in pair("historical"):
        getattr(cluster[name], fault)()
        wait_until_unlisted(router, cluster[name])
        workload.make_progress()
        cluster[name].start()
        wait_until_settled(router, historicals=2)
    assert workload.errors(router) == []


@pytest.mark.parametrize("fault", ["kill", "pause"])
def test_the_router_hides_the_loss_of_a_broker(cluster, router, workload, fault):
    getattr(cluster["broker-1"], fault)()
    wait_until_unlisted(router, cluster["broker-1"])
    workload.make_progress()
    cluster["broker-1"].start()
    workload.wait_for_answers(cluster["broker-1"])
    assert workload.errors(router) == []


@pytest.mark.parametrize("role", ["router", "middle-manager", "historical"])
def test_a_role_whose_every_process_is_killed_comes_back(cluster, workload, role):
    names = ["router"] if role == "router" else pair(role)
    for _ in range(3):
        for name in names:
            cluster[name].kill()
        cluster.start(names)
        workload.make_progress()
    if role != "historical":
        assert workload.errors(cluster["broker-1"]) == []


@pytest.mark.parametrize("office", ["coordinator", "overlord"])
def test_a_killed_leader_is_succeeded(cluster, router, workload, office):
    leader = cluster.leader(office, pair(office))
    leader.kill()
    workload.make_progress()
    leader.start()
    assert not leader.leads(office)
    assert workload.errors(router) == []


def test_queries_go_on_without_any_leader(cluster, router, workload):
    masters = pair("coordinator") + pair("overlord")
    for name in masters:
        cluster[name].kill()
    wait_until(lambda: router.request("GET", f"{COORDINATOR}/leader").status == 503)
    cluster["broker-1"].stop()
    cluster["broker-1"].start()
    workload.wait_for_answers(cluster["broker-1"])
    cluster.start(masters)
    assert workload.errors(router) == []


@pytest.mark.parametrize("office", ["coordinator", "overlord"])
def test_a_paused_leader_changes_nothing_when_it_resumes(cluster, router, workload, office):
    stale_task = inline_task("stale", batch_rows(0)) | {"id": "stale"}
    path, body = {
        "coordinator": (f"{COORDINATOR}/rules/_default", [{"type": "dropForever"}]),
        "overlord": ("/druid/indexer/v1/task", stale_task),
    }[office]
    body = json.dumps(body).encode()

    # The request reaches the role while it leads, and its body only after it has been succeeded.
    leader = cluster.leader(office, pair(office))
    connection = leader.connect()
    connection.putrequest("POST", path)
    connection.putheader("Content-Length", len(body))
    connection.putheader("Expect", "100-continue")
    connection.endheaders()
    assert connection.sock.recv(1024).startswith(b"HTTP/1.1 100")
    leader.pause()
    cluster.leader(office, [name for name in pair(office) if cluster[name] is not leader])
    workload.make_progress()
    connection.send(body)
    leader.resume()

    assert connection.getresponse().status in (409, 503)
    connection.close()
    wait_until(lambda: not leader.leads(office))
    workload.make_progress()
    assert router.call("GET", f"{COORDINATOR}/rules/_default")[0]["type"] == "loadForever"
    assert router.request("GET", f"{task_path('stale')}/status").status == 404
    assert workload.errors(router) == []


@pytest.mark.parametrize("fault", ["kill", "pause"])
def test_queries_go_on_without_zookeeper(cluster, router, workload, zookeeper, fault):
    leader = cluster.leader("coordinator", pair("coordinator"))
    getattr(zookeeper, fault)()
    try:
        wait_until(lambda: not leader.leads("coordinator"))
        workload.wait_for_answers(router, 100)
    finally:
        zookeeper.start()
    workload.make_progress()
    assert workload.errors(router) == []


@pytest.mark.parametrize(
    ("service", "fault"),
    [
        ("postgresql", "kill"),
        ("postgresql", "pause"),
        ("minio", "kill"),
        ("minio", "pause"),
        ("memcached", "kill"),
        ("memcached", "pause"),
    ],
)
def test_an_outage_fails_no_query_and_no_task(request, router, workload, service, fault):
    service = request.getfixturevalue(service)
    getattr(service, fault)()
    try:
        workload.wait_for_answers(router, 60)
    finally:
        service.start()
    workload.make_progress()
    assert workload.errors(router) == []
    assert workload.failed == set()


def test_a_commit_whose_reply_is_lost_counts_once(router, workload, database_link):
    for cuts in range(1, 16):
        database_link.cut_after = b"COMMIT"
        wait_until(lambda cuts=cuts: database_link.cuts == cuts)
        workload.wait_for_answers(router, cuts % 4)
    workload.make_progress()
    assert workload.errors(router) == []
    assert workload.failed == set()
