"""Rules, tiers, balancing and lost Historicals, on real processes."""

import os
import shutil

import pytest

from support.cluster import (
    COORDINATOR,
    Cluster,
    placement,
    replicas,
    set_rules,
    wait_until_settled,
)
from support.server import ApiError, task_path, wait_until
from support.tasks import inline_task
from support.workload import Repeated

DAYS = 12


def days_task(first_id=0, days=DAYS):
    rows = [{"t": f"2024-01-{day + 1:02}", "id": first_id + day} for day in range(days)]
    return inline_task("t", rows)


def ids(router):
    return sorted(row for (row,) in router.sql("SELECT id FROM t", context={"useCache": False}))


def counts(router):
    return {server: len(segments) for server, segments in placement(router).items()}


def configure(router, **config):
    assert router.request("POST", f"{COORDINATOR}/config", config).status == 200


@pytest.fixture
def cluster(tmp_path, zookeeper):
    with Cluster(tmp_path, zookeeper) as cluster:
        cluster.add("front", "query,overlord,middle-manager")
        cluster.add("coordinator", "coordinator")
        for name in "ab":
            cluster.add(name, "historical")
        yield cluster


@pytest.fixture
def router(cluster):
    return cluster["front"]


def load(cluster, copies, historicals=2):
    router = cluster["front"]
    cluster.start()
    set_rules(router, "_default", copies)
    wait_until_settled(router, historicals)
    router.run_task(days_task())
    wait_until_settled(router, historicals)


def querying(router):
    def query():
        assert ids(router) == list(range(DAYS))

    return Repeated(query)


def test_a_single_replica_is_moved_without_a_gap_though_the_coordinator_changes(cluster, router):
    load(cluster, copies=1)
    assert sorted(counts(router).values()) == [6, 6]
    queries = querying(router)
    configure(router, maxSegmentsToMove=1)
    cluster.add("c", "historical").start()
    wait_until(lambda: counts(router).get(cluster["c"].address))
    cluster["coordinator"].stop()
    cluster["coordinator"].start()
    wait_until(lambda: sorted(counts(router).values()) == [4, 4, 4])

    configure(router, decommissioningNodes=[cluster["a"].address])
    wait_until(lambda: counts(router)[cluster["a"].address] == 0)
    assert not list(cluster["a"].data_dir.rglob("*.ogham"))
    cluster["a"].stop()
    queries.stop()
    assert ids(router) == list(range(DAYS))


def test_a_move_whose_target_dies_drops_nothing(cluster, router):
    load(cluster, copies=1)
    before = placement(router)
    queries = querying(router)
    configure(router, pauseCoordination=True)
    target = cluster.add("c", "historical")
    target.start()
    wait_until(lambda: target.address in placement(router))
    target.pause()
    configure(router, pauseCoordination=False)
    assert router.call("GET", f"{COORDINATOR}/loadqueue")[target.address]["segmentsToLoad"]
    target.kill()
    wait_until_settled(router, historicals=2)
    queries.stop()
    assert placement(router) == before


def test_a_failed_read_of_the_metadata_store_drops_nothing(tmp_path, zookeeper, postgresql):
    with Cluster(tmp_path, zookeeper, metadata=postgresql.config("poll")) as cluster:
        router = cluster.add("front", "query,master,middle-manager")
        for name in "ab":
            cluster.add(name, "historical")
        load(cluster, copies=2)
        before = placement(router)
        postgresql.kill()
        try:
            cluster["a"].stop()  # Its return makes the Coordinator read the store.
            cluster["a"].start()
            wait_until(lambda: "The Coordinator will try again" in router.log.read_text())
            assert ids(router) == list(range(DAYS))
        finally:
            postgresql.start()
        wait_until(lambda: "The Coordinator is working again" in router.log.read_text())
        assert placement(router) == before


def test_a_historical_that_is_back_in_time_serves_from_its_cache(cluster, router):
    cluster.add("c", "historical")
    load(cluster, copies=2, historicals=3)
    before = placement(router)
    cluster["a"].kill()
    wait_until(lambda: len(placement(router)) == 2)
    cluster["coordinator"].stop()
    cluster["coordinator"].start()
    configure(router)  # Returns after a round.
    assert placement(router).items() < before.items()

    shutil.rmtree(cluster.folder / "deep-storage/segments")
    cluster["a"].start()
    wait_until_settled(router, historicals=3)
    assert placement(router) == before


def test_a_lost_historical_is_replaced_its_last_copies_first(cluster, router):
    cluster["coordinator"].sections["coordinator"] = {"last_copy_lifetime": "0s"}
    cluster.add("c", "historical")
    cluster.add("d", "historical")
    load(cluster, copies=2, historicals=4)
    lost = set.intersection(*(placement(router)[cluster[name].address] for name in "ab"))
    cluster["a"].stop()
    cluster["b"].stop()
    wait_until(lambda: len(set.union(*placement(router).values())) == DAYS == len(ids(router)))
    wait_until(lambda: len(placement(router)) == 2)
    configure(router)
    assert not lost & set.intersection(*placement(router).values())
    assert sum(counts(router).values()) < 2 * DAYS

    cluster["coordinator"].stop()
    cluster["coordinator"].sections["coordinator"] = {"lost_server_lifetime": "1s"}
    cluster["coordinator"].start()
    wait_until(lambda: list(counts(router).values()) == [DAYS, DAYS])


def test_rules_place_by_tier_broadcast_park_and_drop(cluster, router):
    hot = cluster.add("hot", "historical", historical={"tier": "hot"})
    load(cluster, copies=1, historicals=3)
    assert counts(router)[hot.address] == 0

    def rule(kind, first, last, **fields):
        interval = f"2024-01-{first:02}/2024-01-{last + 1:02}"
        return {"type": f"{kind}ByInterval", "interval": interval} | fields

    set_rules(
        router,
        "t",
        rule("load", 11, 12, tieredReplicants={"hot": 1}),
        rule("broadcast", 10, 10),
        rule("load", 3, 4, tieredReplicants={}),
        rule("drop", 1, 2),
    )
    wait_until(lambda: sum(counts(router).values()) == 2 + 3 + 5)
    assert counts(router)[hot.address] == 3
    assert ids(router) == list(range(4, DAYS))
    assert router.call("GET", f"{COORDINATOR}/datasources/t/tiers") == ["_default_tier", "hot"]

    set_rules(router, "t")
    wait_until(lambda: ids(router) == list(range(2, DAYS)))


def test_a_replacement_waits_for_its_last_partition_and_is_never_undone(cluster, router):
    load(cluster, copies=2)
    late_day = replicas(late=1) | {"type": "loadByInterval", "interval": "2024-01-05/P1D"}
    set_rules(router, "t", late_day)
    task = router.submit(days_task(first_id=100))
    wait_until(lambda: sum(counts(router).values()) == 2 * DAYS + 2 * (DAYS - 1))
    assert ids(router) == list(range(DAYS))
    assert router.status(task)["status"] == "RUNNING"

    late = cluster.add("late", "historical", historical={"tier": "late"})
    late.start()
    assert router.wait_for(task)["status"] == "SUCCESS"
    assert ids(router) == list(range(100, 100 + DAYS))
    late.kill()
    with pytest.raises(ApiError, match="t_2024-01-05T00"):
        ids(router)


def test_a_historical_keeps_to_its_size(cluster, router):
    load(cluster, copies=2)
    size = router.call("GET", f"{COORDINATOR}/servers/{cluster['a'].address}?simple")["currSize"]
    for name in "ab":
        cluster[name].stop()
        cluster[name].sections["historical"] = {"max_size": size * 3 // 4}
        cluster[name].start()
    wait_until(lambda: max(counts(router).values()) < DAYS)
    wait_until(lambda: router.call("GET", f"{COORDINATOR}/loadstatus") == {"t": 100})
    assert ids(router) == list(range(DAYS))
    for name in "ab":
        files = cluster[name].data_dir.rglob("*.ogham")
        assert sum(file.stat().st_size for file in files) <= size * 3 // 4

    status = router.wait_for(router.submit(days_task(first_id=100)))
    assert "historical.max_size" in status["errorMsg"]
    assert ids(router) == list(range(DAYS))


@pytest.mark.parametrize("damage", ["flipped", "truncated"])
def test_damaged_copies_are_fetched_again_and_fail_no_query(cluster, router, damage):
    cluster["a"].sections["historical"] = {"priority": 1}
    load(cluster, copies=2)
    files = {file: file.read_bytes() for file in cluster["a"].data_dir.rglob("*.ogham")}
    cluster["a"].stop()
    for file, contents in files.items():
        if damage == "flipped":
            file.write_bytes(contents[:16] + bytes([contents[16] ^ 1]) + contents[17:])
        else:
            os.truncate(file, len(contents) // 2)
    cluster["a"].start()

    def restored():
        rows = router.sql("SELECT id, __time FROM t", context={"useCache": False})
        assert [(row, int(time[8:10])) for row, time in rows] == [(n, n + 1) for n in range(DAYS)]
        return all(file.exists() and file.read_bytes() == files[file] for file in files)

    wait_until(restored)
    assert cluster["a"].is_running()


def test_nothing_is_written_where_the_shared_folder_is_not_mounted(cluster, router):
    load(cluster, copies=2)
    shared = cluster.folder / "deep-storage"
    away = shared.rename(cluster.folder / "away")
    task = router.submit(days_task(first_id=100))
    wait_until(lambda: "mounted" in router.request("GET", f"{task_path(task)}/log").text)
    assert not shared.exists()
    away.rename(shared)
    assert router.wait_for(task)["status"] == "SUCCESS"


def test_a_cluster_runs_on_mysql_and_hdfs(tmp_path, zookeeper, mysql, hdfs):
    services = {"metadata": mysql.config("cluster"), "deep_storage": hdfs.config("cluster")}
    with Cluster(tmp_path, zookeeper, **services) as cluster:
        router = cluster.add("front", "query")
        cluster.add("master", "master")
        for name in "ab":
            cluster.add(name, "data")
        load(cluster, copies=2)
        router.run_task(days_task(first_id=100, days=2))
        assert ids(router) == [*range(2, DAYS), 100, 101]
