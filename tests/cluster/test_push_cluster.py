"""Pushes through a Router, while the roles that take and keep the rows are broken in turn."""

import gzip
import json
import random
import re
import time

import pytest

from support.cluster import Cluster
from support.numbered_rows import NumberedRows
from support.pusher import insist, push_batch, pushing
from support.server import ApiError, ogham, push_path, wait_until
from support.tasks import json_lines

WORKERS = ["middle-manager-1", "middle-manager-2"]
KILLS = {"middle-manager": 10, "overlord": 3, "historical": 7}


@pytest.fixture(scope="module")
def whole_cluster(tmp_path_factory, zookeeper, postgresql):
    with Cluster(
        tmp_path_factory.mktemp("push"),
        zookeeper,
        session_timeout="2s",
        metadata=postgresql.config("push") | {"tls": "off"},
    ) as cluster:
        for role in ("router", "broker", "coordinator", "overlord", "historical"):
            cluster.add(role, role)
        for name in WORKERS:
            cluster.add(name, "middle-manager", coordination={"session_timeout": "4s"})
        yield cluster


@pytest.fixture
def cluster(whole_cluster):
    whole_cluster.start()
    yield whole_cluster
    whole_cluster.print_logs()
    assert all(node.is_running() for node in whole_cluster.nodes.values())


@pytest.fixture
def router(cluster):
    return cluster["router"]


@pytest.fixture
def rows(request):
    return NumberedRows(re.sub(r"\W+", "_", request.node.name))


def host_of(router, rows):
    logs = insist(rows, lambda: router.call("GET", "/ogham/v1/ingest"))
    return next(log["host"] for log in logs if log["dataSource"] == rows.datasource)


def owner_and_other(cluster, rows):
    host = wait_until(lambda: host_of(cluster["router"], rows))
    return sorted((cluster[name] for name in WORKERS), key=lambda node: node.address != host)


def abandon(router, rows):
    return insist(rows, lambda: router.call("POST", push_path(rows.datasource, "abandon")))


def test_a_push_reaches_its_owner_from_any_door(cluster, router, rows):
    push_batch(rows, router)
    owner, other = owner_and_other(cluster, rows)
    batch, path = rows.take(3), push_path(rows.datasource)
    headers = {"Content-Encoding": "gzip", "Idempotency-Key": "k"}
    assert (
        router.call("POST", path, gzip.compress(json_lines(batch).encode()), headers)["processed"]
        == 3
    )
    assert rows.check(router) == set(range(9))
    assert owner.push(rows.datasource, batch, "k")["duplicate"]
    redirection = other.request("POST", path, "{}")
    assert (redirection.status, redirection.headers["Location"]) == (307, owner.url + path)
    assert cluster["broker"].request("POST", path, "{}").status == 404

    assert (
        router.push(rows.datasource, json_lines(rows.take(1)) + " " * (3 << 20))["processed"] == 1
    )
    assert router.push(rows.datasource, iter([json_lines(rows.take(1)).encode()]))["processed"] == 1
    router.push(rows.datasource, "{broken")
    query = f"SELECT \"input\" FROM sys.rejected_rows WHERE datasource = '{rows.datasource}'"
    assert wait_until(lambda: router.sql(query)) == [["{broken"]]

    # Once it is flushed, the log can move without loss.
    router.flush(rows.datasource)
    owner.call("POST", "/druid/worker/v1/disable")
    wait_until(
        lambda: any(
            not w["worker"]["version"] for w in router.call("GET", "/druid/indexer/v1/workers")
        )
    )
    assert abandon(router, rows)["lostSequences"] == 0
    assert insist(rows, lambda: router.push(rows.datasource, batch, "k"))["duplicate"]
    assert host_of(router, rows) == other.address
    owner.call("POST", "/druid/worker/v1/enable")
    push_batch(rows, router)
    rows.wait_for_all(router)


def test_no_row_is_lost_or_doubled_through_crashes(cluster, router, rows):
    chance = random.Random(2)
    roles = [role for role, kills in KILLS.items() for _ in range(kills)]
    chance.shuffle(roles)
    spec = {"tuningConfig": {"maxTotalRows": 40}}
    insist(rows, lambda: router.set_push_spec(rows.datasource, spec))
    owner, _ = owner_and_other(cluster, rows)
    with pushing(rows, router) as make_progress:
        for role in roles:
            make_progress()
            time.sleep(chance.random() / 10)
            victim = owner if role == "middle-manager" else cluster[role]
            victim.kill()
            victim.start()
        make_progress()
    status = insist(rows, lambda: router.flush(rows.datasource))
    assert status["rowStats"]["processed"] == rows.taken
    rows.wait_for_all(router)


def test_pushes_that_bring_nothing_new_need_no_overlord(cluster, router, rows):
    push_batch(rows, router)
    cluster["overlord"].stop()
    router.stop()
    router.start()
    push_batch(rows, router)
    assert rows.check(router) == set(range(12))

    widened = [row | {"new": 1} for row in rows.take(3)]
    reply = router.request("POST", push_path(rows.datasource), json_lines(widened))
    assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
    assert router.request("POST", push_path(rows.datasource, "flush")).status == 503
    push_batch(rows, router)
    cluster["overlord"].start()
    insist(rows, lambda: router.push(rows.datasource, widened, "k"))
    rows.wait_for_all(router)


def test_pushes_return_after_an_outage_of_zookeeper(router, rows, zookeeper):
    with pushing(rows, router) as make_progress:
        make_progress()
        zookeeper.pause()
        try:
            wait_until(lambda: router.request("POST", push_path(rows.datasource), "").status == 503)
        finally:
            zookeeper.resume()
        make_progress()


@pytest.mark.parametrize("fault", ["kill", "pause"])
def test_an_owner_that_returns_after_its_log_was_abandoned_is_fenced(cluster, router, rows, fault):
    push_batch(rows, router)
    router.flush(rows.datasource)
    lost = rows.take(6)
    router.push(rows.datasource, lost)
    owner, other = owner_and_other(cluster, rows)
    getattr(owner, fault)()
    wait_until(lambda: host_of(router, rows) is None)
    with pytest.raises(ApiError) as refusal:
        router.push(rows.datasource, "{}")
    assert refusal.value.status == 503
    with pytest.raises(ApiError):
        router.sql(f"SELECT id FROM {rows.datasource}", context={"timeout": 200})

    loss = abandon(router, rows)
    assert (loss["firstLostPosition"], loss["lostSequences"]) == (1, 1)
    push_batch(rows, router)
    assert host_of(router, rows) == other.address

    # This push is waiting when the paused owner wakes, before it can have heard anything.
    if fault == "pause":
        early = owner.connect()
        early.request("POST", push_path(rows.datasource), json_lines([lost[0] | {"id": -1}]))
    owner.start()
    if fault == "pause":
        assert early.getresponse().status in (307, 503)
        early.close()
    [kept] = wait_until(lambda: list(owner.folder.glob(f"**/push/abandoned/{rows.datasource}.*")))
    assert [json.loads(line) for line in ogham("log", "dump", kept).stdout.splitlines()] == lost
    push_batch(rows, router)
    router.flush(rows.datasource)
    assert rows.check(router) == set(range(rows.taken)) - {row["id"] for row in lost}
