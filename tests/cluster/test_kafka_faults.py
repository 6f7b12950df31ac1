"""Kafka in a cluster: each row is counted once, whatever is killed or paused."""

import os
import random
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from scripts.services.process import children_of
from support.cluster import Cluster
from support.kafka import Supervisor, Topic, numbered, supervisor_spec
from support.numbered_rows import NumberedRows
from support.server import wait_until
from support.workload import FAILURES, Repeated

WORKERS = "/druid/indexer/v1/workers"
PARTITIONS = 3


def pair(role):
    return [f"{role}-1", f"{role}-2"]


@pytest.fixture(scope="module")
def whole_cluster(tmp_path_factory, zookeeper, postgresql, kafka):
    with (
        pytest.MonkeyPatch.context() as environment,
        Cluster(
            tmp_path_factory.mktemp("kafka-faults"),
            zookeeper,
            server={"allow_env": ["OGHAM_BROKERS"]},
            metadata=postgresql.config("kafka"),
        ) as cluster,
    ):
        environment.setenv("OGHAM_BROKERS", kafka.address)
        cluster.add("query", "router,broker,coordinator")
        for role in ("overlord", "middle-manager", "historical"):
            for name in pair(role):
                cluster.add(name, role)
        yield cluster


@pytest.fixture
def cluster(whole_cluster):
    whole_cluster.start()
    wait_until(lambda: len(patiently(whole_cluster["query"].call, "GET", WORKERS)) == 2)
    yield whole_cluster
    whole_cluster.print_logs()


def patiently(call, *arguments):
    """Its result, once it does not fail."""

    def attempt():
        with suppress(*FAILURES):
            return [call(*arguments)]

    return wait_until(attempt)[0]


def peons(cluster):
    """The process of each task that the cluster's MiddleManagers run, by the task's id."""
    found = {}
    for name in pair("middle-manager"):
        for pid in children_of(cluster[name].process.pid):
            with suppress(OSError, IndexError):
                found[Path(f"/proc/{pid}/cmdline").read_text().split("\0")[3]] = pid
    return found


class Stream:
    """A supervisor whose topic gets a steady flow of rows, which are queried all the while."""

    def __init__(self, name, cluster, kafka, **options):
        self.router = cluster["query"]
        self.topic = Topic(kafka, name, PARTITIONS)
        self.rows = NumberedRows(name, whole_batches=False)
        spec = supervisor_spec(self.topic, datasource=name, **options)
        self.supervisor = patiently(Supervisor, self.router, spec)
        self._watching = self.rows.watched_through(self.router)

    def __enter__(self):
        self._watching.__enter__()
        self._flow = Repeated(self._send)
        return self

    def __exit__(self, failure, *details):
        try:
            self._flow.stop()
            if not failure:
                self._finish()
        finally:
            self._watching.__exit__(failure, *details)

    def _send(self):
        self.topic.send(self.rows.take(PARTITIONS * 2))
        time.sleep(0.02)

    def _finish(self):
        self.rows.wait_for_all(self.router)
        self.wait_for_publication(self.rows.taken)
        patiently(self.supervisor.post, "terminate")
        patiently(self.supervisor.wait_for_no_tasks)
        self.rows.wait_for_answers()
        assert self.supervisor.published_rows() == self.rows.taken

    def wait_for_publication(self, count=None):
        """By default, of some of the rows that are yet to be sent. Queries then owe them."""
        count = count or self.rows.taken + 1
        self.rows.wait_until(lambda: patiently(self._confirm_published) >= count)

    def _confirm_published(self):
        ends = self.supervisor.status()["publishedOffsets"]
        total = sum(ends.values())
        if self.supervisor.published_rows() < total:
            return 0  # The Broker has yet to hear of it.
        for partition, end in ends.items():
            self.rows.confirm(numbered(int(partition), end * PARTITIONS, PARTITIONS))
        return total


@pytest.fixture
def stream(request, cluster, kafka):
    name = re.sub(r"\W+", "_", request.node.name)[:30]
    return lambda **options: Stream(name, cluster, kafka, **options)


@pytest.mark.parametrize(("replicas", "seed"), [(1, 11), (2, 12)])
def test_kills(cluster, stream, replicas, seed):
    chance = random.Random(seed)
    victims = ["peon", "middle-manager", "overlord", "historical"] * 3
    chance.shuffle(victims)
    tuning = {"intermediateHandoffPeriod": "PT0.2S"}
    with stream(taskCount=2, replicas=replicas, taskDuration="PT3S", tuning=tuning) as running:
        for victim in victims:
            running.wait_for_publication()
            time.sleep(chance.uniform(0, 0.3))
            if victim == "peon":
                with suppress(ProcessLookupError):
                    pids = sorted(wait_until(lambda: peons(cluster)).values())
                    os.kill(pids[int(chance.random() * len(pids))], signal.SIGKILL)
                continue
            node = cluster[chance.choice(pair(victim))]
            if victim == "overlord":
                node = cluster.leader("overlord", pair("overlord"))
            node.kill()
            node.start()
        running.wait_for_publication()


def test_replicas_are_apart_and_one_covers_for_the_other(cluster, kafka):
    router = cluster["query"]
    topic = Topic(kafka, "cover", PARTITIONS)
    provider = {"type": "environment", "variables": {"bootstrap.servers": "OGHAM_BROKERS"}}
    properties = {"druid.dynamic.config.provider": provider}
    spec = supervisor_spec(topic, datasource="cover", replicas=2, consumerProperties=properties)
    supervisor = patiently(Supervisor, router, spec)
    first, second = supervisor.wait_for_readers(2)
    assert router.status(first)["location"] != router.status(second)["location"]
    rows = NumberedRows("cover", whole_batches=False)
    batch = rows.take(300)
    topic.send(batch)

    def both_have_all(status):
        return [sum(task["currentOffsets"].values()) for task in status["activeTasks"]] == [300] * 2

    def both_serve():
        query = "SELECT MIN(num_replicas) FROM sys.segments WHERE datasource = 'cover'"
        return router.sql(query) == [[2]]

    def counted(task):
        return router.report(task)["rowStats"]["buildSegments"]["processed"] == 300

    wait_until(lambda: counted(first) and counted(second) and both_serve())
    rows.wait_for_all(router)
    rows.confirm(batch)
    with rows.watched_through(router):
        for task in (first, second):
            os.kill(peons(cluster)[task], signal.SIGKILL)
            rows.wait_until(lambda task=task: router.status(task)["status"] == "FAILED")
            rows.wait_until(lambda: both_have_all(supervisor.status()) and both_serve())
        assert supervisor.published_rows() == 0
        supervisor.post("terminate")
        supervisor.wait_for_no_tasks()
        rows.wait_for_answers()
    assert supervisor.published_rows() == 300


def test_a_new_overlord_adopts_the_tasks_and_the_old_one_changes_nothing(cluster, stream):
    with stream(replicas=2, tuning={"intermediateHandoffPeriod": "PT0.2S"}) as running:
        tasks = running.supervisor.wait_for_readers(2)
        running.wait_for_publication()
        old = cluster.leader("overlord", pair("overlord"))
        [other] = [name for name in pair("overlord") if cluster[name] is not old]
        old.pause()
        cluster.leader("overlord", [other])
        old.resume()
        running.wait_for_publication()
        assert sorted(running.supervisor.tasks()) == sorted(tasks)


def test_a_replica_that_hangs_is_replaced_and_changes_nothing_when_it_wakes(cluster, stream):
    with stream(replicas=2, tuning={"intermediateHandoffPeriod": "PT0.2S"}) as running:
        task, _ = running.supervisor.wait_for_readers(2)
        running.wait_for_publication()
        pid = peons(cluster)[task]
        os.kill(pid, signal.SIGSTOP)
        running.rows.wait_until(lambda: running.router.status(task)["status"] == "FAILED")
        assert "stopped answering" in running.router.status(task)["errorMsg"]
        running.wait_for_publication()
        if peons(cluster).get(task) == pid:
            os.kill(pid, signal.SIGCONT)
        running.wait_for_publication()
