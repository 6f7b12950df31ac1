"""A cluster under ingestion, queries, compaction and kill -9. See docs/operations.md."""

import os
import random
import time
from contextlib import suppress
from pathlib import Path

from support.cluster import Cluster
from support.numbered_rows import NumberedRows
from support.server import wait_until
from support.workload import FAILURES, Repeated, Workload

SECONDS = float(os.environ.get("SOAK_MINUTES", "20")) * 60
SEED = int(os.environ.get("SOAK_SEED", random.randrange(10**9)))
GROUPS = ("master", "query", "data")
SECONDS_BETWEEN_KILLS = (5, 15)
SECONDS_DOWN = (0, 6)  # Either side of the session timeout.
BATCH_ROWS = 20
# What grows up to a bound must reach it early, or it would pass for a leak.
SETTINGS = {"overlord": {"clean_up_period": "30s", "grace_period": "1m"}, "cache": {"size": "4M"}}


def anonymous_bytes(node):
    status = Path(f"/proc/{node.process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) * 1024


def push_batch(router, rows):
    batch = rows.take(BATCH_ROWS)

    def acknowledged():
        with suppress(*FAILURES):
            return router.push(rows.datasource, batch, key=f"from-{batch[0]['id']}")
        time.sleep(0.1)
        return None

    wait_until(acknowledged)
    rows.confirm(batch)
    time.sleep(0.5)


def compact(router, datasources, outcomes):
    """A compaction may lose its lock to another task, or its worker."""
    for datasource in datasources:
        task = {"type": "compact", "dataSource": datasource, "interval": "2024/2025"}
        with suppress(*FAILURES):
            outcomes.append(router.wait_for(router.submit(task))["status"])
    time.sleep(2)


def test_soak(tmp_path, zookeeper, postgresql):
    print(f"\nSOAK_SEED={SEED}")
    dice = random.Random(SEED)
    with Cluster(tmp_path, zookeeper, metadata=postgresql.config("soak"), **SETTINGS) as nodes:
        # Those that will be killed start first, so as to lead and to own the pushed datasource.
        victims = [nodes.add(f"{group}-killed", group) for group in GROUPS]
        nodes.start()
        rows, compactions = NumberedRows("pushed"), []
        push_batch(nodes["query-killed"], rows)
        spared = [nodes.add(f"{group}-spared", group) for group in GROUPS]
        nodes.start()
        router = nodes["query-spared"]

        peaks = {name: [0, 0, 0] for name in (*GROUPS, "together")}
        kills, start = 0, time.monotonic()

        def measure():
            third = int(3 * (time.monotonic() - start) / SECONDS)
            if third >= 3:
                return
            sizes = [anonymous_bytes(node) for node in spared]
            for thirds, size in zip(peaks.values(), [*sizes, sum(sizes)], strict=True):
                thirds[third] = max(thirds[third], size)

        def publish():
            with suppress(*FAILURES):
                router.flush(rows.datasource)
            compact(router, [rows.datasource, workload.datasources["appended"]], compactions)

        brokers = [router, nodes["query-killed"]]
        with Workload("soak", router, brokers[1:]) as workload, rows.watched_through(*brokers):
            chores = [Repeated(s) for s in (measure, lambda: push_batch(router, rows), publish)]
            while time.monotonic() - start < SECONDS:
                time.sleep(dice.uniform(*SECONDS_BETWEEN_KILLS))
                victim = dice.choice(victims)
                victim.kill()
                time.sleep(dice.uniform(*SECONDS_DOWN))
                victim.start()
                kills += 1
                rows.wait_for_answers()
                workload.make_progress()
            for chore in chores:
                chore.stop()
        rows.wait_for_all(router)

        answers = rows.answers + sum(reader.answers for reader in workload.readers.values())
        print(
            f"{kills} kills, {answers} answers checked, {len(workload.succeeded)} tasks and"
            f" {compactions.count('SUCCESS')} compactions succeeded, {rows.taken} rows pushed."
        )
        for name, thirds in peaks.items():
            print(f"Peak anonymous MiB, {name}: {[round(peak / 2**20, 1) for peak in thirds]}")
        assert "SUCCESS" in compactions
        assert peaks["together"][2] <= 1.1 * peaks["together"][1]
