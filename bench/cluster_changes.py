"""How soon a cluster shows a new segment, and replaces a leader."""

import statistics
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.measure import say, wait_until
from bench.ogham_engine import Client
from bench.report import table
from bench.workloads import EVENTS
from scripts.cluster import Cluster, Node
from scripts.services import Config, Minio, PostgreSql, ZooKeeper

SESSION_TIMEOUT_SECONDS = 4
MASTERS = ["master-1", "master-2"]
OFFICES = {"Coordinator": "/druid/coordinator/v1", "Overlord": "/druid/indexer/v1"}


def leads(node: Node, office: str) -> bool:
    with Client(node.port) as client:
        return client.request("GET", f"{OFFICES[office]}/isLeader")[0] == 200


def find_leader(cluster: Cluster[Node], office: str) -> Node:
    wait_until(lambda: any(leads(cluster[name], office) for name in MASTERS))
    return next(cluster[name] for name in MASTERS if leads(cluster[name], office))


def time_publication(cluster: Cluster[Node], rows: int, attempt: int) -> float:
    """A task ends once every Broker can query its rows, and reports how long it waited."""
    path = cluster.folder / f"{rows}.json"
    if not path.exists():
        EVENTS.generate(rows, path)
    target = replace(EVENTS, name=f"events_{rows}_{attempt}", segment_granularity="all")
    with Client(cluster["query"].port) as router:
        task = router.run_task(target, path)
        if router.query(f"SELECT COUNT(*) FROM {target.name}") != [[rows]]:
            raise SystemExit("A task succeeded before its rows could be queried")
        report = router.call("GET", f"/druid/indexer/v1/task/{task}/reports")
    waited: int = report["ingestionStatsAndErrors"]["payload"]["segmentAvailabilityWaitTimeMs"]
    return waited / 1000


def time_takeover(cluster: Cluster[Node], office: str) -> float:
    """From kill -9 until the other candidate says that it leads."""
    leader = find_leader(cluster, office)
    (successor,) = (cluster[name] for name in MASTERS if cluster[name] is not leader)
    start = time.perf_counter()
    leader.kill()
    wait_until(partial(leads, successor, office))
    seconds = time.perf_counter() - start
    leader.start()
    return seconds


def describe_changes(segment_rows: int, folder: Path, rounds: int) -> str:
    say("cluster: timing publications and takeovers")
    folder.mkdir()
    seconds: dict[str, list[float]] = {}
    with ExitStack() as stack:
        services = {
            "coordination": ZooKeeper(folder / "zookeeper"),
            "metadata": PostgreSql(folder / "postgresql"),
            "deep_storage": Minio(folder / "minio"),
        }
        sections: dict[str, Config] = {"server": {"allow_read": [str(folder)]}}
        for section, service in services.items():
            sections[section] = stack.enter_context(service).config("bench")
        sections["coordination"]["session_timeout"] = f"{SESSION_TIMEOUT_SECONDS}s"
        cluster = stack.enter_context(Cluster(folder, sections, Node))
        for name in ["query", *MASTERS, "data-1", "data-2"]:
            cluster.add(name, name.partition("-")[0])
        cluster.start()
        for office in OFFICES:
            find_leader(cluster, office)

        for rows in 1000, segment_rows:
            seconds[f"From publication to queryable, a segment of {rows:,} rows"] = [
                time_publication(cluster, rows, attempt) for attempt in range(rounds)
            ]
        for office in OFFICES:
            seconds[f"From kill -9 to a new {office}, beyond the session timeout"] = [
                time_takeover(cluster, office) - SESSION_TIMEOUT_SECONDS for _ in range(rounds)
            ]
    return table(
        ["seconds", "median", "worst"],
        (
            [name, f"{statistics.median(times):.3f}", f"{max(times):.3f}"]
            for name, times in seconds.items()
        ),
    )
