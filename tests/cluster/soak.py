"""A cluster under ingestion, queries, compaction and kill -9. See docs/operations.md."""

import itertools
import os
import random
import time
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path

from support.cluster import Cluster
from support.numbered_rows import NumberedRows
from support.server import wait_until
from support.workload import FAILURES, Repeated, Workload

SECONDS = float(os.environ.get("SOAK_MINUTES", "20")) * 60
SEED = int(os.environ.get("SOAK_SEED", random.randrange(10**9)))
# Each round's data is dropped after it. Queries read every id, so more data would take more memory.
ROUND_SECONDS = SECONDS / 12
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
    batch, key = rows.take(BATCH_ROWS), str(uuid.uuid4())

    def acknowledged():
        with suppress(*FAILURES):
            return router.push(rows.datasource, batch, key)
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


def drop(datasource, brokers):
    brokers[0].run_sql(f"DROP TABLE {datasource}")
    tables = f"SELECT 1 FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_NAME = '{datasource}'"
    wait_until(lambda: not any(broker.sql(tables) for broker in brokers))


def run_round(name, rows, brokers, kill_one):
    """Returns counts of what was done. The first of the Brokers is a Router that is spared."""
    router, compactions, kills = brokers[0], [], 0
    end = time.monotonic() + ROUND_SECONDS

    def publish():
        with suppress(*FAILURES):
            router.flush(rows.datasource)
        compact(router, [rows.datasource, workload.datasources["appended"]], compactions)

    with Workload(name, router, brokers[1:]) as workload, rows.watched_through(*brokers):
        chores = [Repeated(lambda: push_batch(router, rows)), Repeated(publish)]
        while time.monotonic() < end:
            kill_one()
            kills += 1
            rows.wait_for_answers()
            workload.make_progress()
        for chore in chores:
            chore.stop()
    push_batch(router, rows)  # Waits for the push host, so that the flush finds it.
    router.flush(rows.datasource)
    rows.wait_for_all(router)
    for datasource in (rows.datasource, *workload.datasources.values()):
        drop(datasource, brokers)
    return Counter(
        kills=kills,
        answers=rows.answers + sum(reader.answers for reader in workload.readers.values()),
        tasks=len(workload.succeeded),
        compactions=compactions.count("SUCCESS"),
        pushed_rows=rows.taken,
    )


def test_soak(tmp_path, zookeeper, postgresql):
    print(f"\nSOAK_SEED={SEED}")
    dice = random.Random(SEED)
    with Cluster(tmp_path, zookeeper, metadata=postgresql.config("soak"), **SETTINGS) as nodes:
        # Those that will be killed start first, so as to lead and to own the pushed datasource.
        victims = [nodes.add(f"{group}-killed", group) for group in GROUPS]
        nodes.start()
        rows = NumberedRows("pushed")
        push_batch(nodes["query-killed"], rows)
        spared = [nodes.add(f"{group}-spared", group) for group in GROUPS]
        nodes.start()
        brokers = [nodes["query-spared"], nodes["query-killed"]]

        peaks = {name: [0, 0, 0] for name in (*GROUPS, "together")}
        totals, start = Counter(), time.monotonic()

        def measure():
            third = int(3 * (time.monotonic() - start) / SECONDS)
            if third >= 3:
                return
            sizes = [anonymous_bytes(node) for node in spared]
            for thirds, size in zip(peaks.values(), [*sizes, sum(sizes)], strict=True):
                thirds[third] = max(thirds[third], size)

        def kill_one():
            time.sleep(dice.uniform(*SECONDS_BETWEEN_KILLS))
            victim = dice.choice(victims)
            victim.kill()
            time.sleep(dice.uniform(*SECONDS_DOWN))
            victim.start()

        measuring, numbers = Repeated(measure), itertools.count()
        while time.monotonic() - start < SECONDS:
            totals += run_round(f"round{next(numbers)}", rows, brokers, kill_one)
            rows = NumberedRows(rows.datasource)
            mebibytes = [round(anonymous_bytes(node) / 2**20, 1) for node in spared]
            print(f"So far {dict(totals)}; anonymous MiB now {mebibytes}")
        measuring.stop()

        for name, thirds in peaks.items():
            print(f"Peak anonymous MiB, {name}: {[round(peak / 2**20, 1) for peak in thirds]}")
        assert totals["compactions"] > 0
        assert peaks["together"][2] <= 1.1 * peaks["together"][1]
