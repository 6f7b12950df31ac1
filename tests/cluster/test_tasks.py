"""Tasks on real processes, through the death of each part that runs them."""

import os
import re
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from scripts.services.process import status_of
from support.cluster import Cluster
from support.server import wait_until
from support.tasks import batch_task, inline_task
from support.uploads import Gate, upload, uploaded

API = "/druid/indexer/v1"
WORKERS = ["worker-1", "worker-2"]
OVERLORDS = ["overlord-1", "overlord-2"]
HASHED = {"type": "hashed", "numShards": 3, "partitionDimensions": ["id"]}
RANGES = {"type": "range", "partitionDimensions": ["id"], "targetRowsPerSegment": 10}
HALVES = [range(100, 150), range(150, 200)]


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory, zookeeper):
    with Cluster(tmp_path_factory.mktemp("tasks"), zookeeper, session_timeout="2s") as cluster:
        cluster.add("front", "query,historical,coordinator")
        for name in OVERLORDS:
            cluster.add(name, "overlord", overlord={"lost_worker_grace": "1s"})
        for name in WORKERS:
            cluster.add(name, "middle-manager", middle_manager={"slots": 1})
        yield cluster


class Scene:
    """A cluster that is whole, and a datasource of the test's own."""

    def __init__(self, cluster, datasource):
        self.cluster = cluster
        self.datasource = datasource
        self.front = cluster["front"]
        self.storage = cluster.folder / "deep-storage"
        self.gates = []
        cluster.start()
        wait_until(lambda: len(self.get("workers")) == len(WORKERS))
        for name in WORKERS:
            self.front.call("POST", f"{API}/worker/{cluster[name].address}/enable")

    def get(self, path):
        """Waits for an Overlord to answer."""

        def answer():
            reply = self.front.request("GET", f"{API}/{path}")
            return reply.status != 503 and reply

        return wait_until(answer).json()

    def task(self, *halves, subtasks=2, held=False, **tuning):
        """With `held`, the reader of each half stops at a gate after it."""
        files = []
        for half in halves:
            rows = [{"t": f"2024-01-0{1 + id % 2}", "id": id} for id in half]
            files.append(upload(self.front, rows))
            if held:
                self.gates.append(Gate(self.front, self.storage))
                files.append(self.gates[-1].file)
        tuning["maxNumConcurrentSubTasks"] = subtasks
        dimensions = [{"name": "id", "type": "long"}]
        return batch_task(self.datasource, uploaded(*files), dimensions, tuning=tuning)

    def start_held(self, *halves, **options):
        task = self.front.submit(self.task(*halves, held=True, **options))
        for gate in self.gates:
            gate.wait_for_reader()
        return task

    def open_gates(self):
        for gate in self.gates:
            gate.open()

    def status(self, task):
        return self.get(f"task/{task}/status")["status"]

    def outcome(self, task):
        """None for success, or else the error."""
        wait_until(lambda: self.status(task)["status"] != "RUNNING")
        return self.status(task)["errorMsg"]

    def subtasks(self, task):
        return [t for t in self.get("tasks") if t["groupId"] == task != t["id"]]

    def worker_of(self, status):
        return next(n for n in self.cluster.nodes.values() if n.port == status["location"]["port"])

    def subtask_apart_from(self, task):
        """One on the worker that the task itself is not on."""
        return next(
            t for t in self.subtasks(task) if t["location"] != self.status(task)["location"]
        )

    def log(self, task):
        return self.front.request("GET", f"{API}/task/{task}/log").text

    def pid_of(self, task):
        return int(re.search(r"as process (\d+)", self.log(task))[1])

    def ids(self):
        return sorted(id for (id,) in self.front.sql(f'SELECT id FROM "{self.datasource}"'))

    def files(self, folder):
        return [file for file in (self.storage / folder).rglob("*") if file.is_file()]

    def expect_both_halves(self, task):
        assert self.outcome(task) is None
        assert self.ids() == [*HALVES[0], *HALVES[1]]
        assert self.front.report(task)["rowStats"]["buildSegments"]["processed"] == 100


@pytest.fixture
def scene(shared_cluster, request):
    scene = Scene(shared_cluster, re.sub(r"\W", "_", request.node.name))
    yield scene
    scene.open_gates()


@contextmanager
def paused_without_its_peons(worker):
    os.kill(worker.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(worker.process.pid, signal.SIGCONT)


def is_alive(pid):
    return status_of(pid)[0] not in "ZX"


@pytest.mark.parametrize("partitions", [None, HASHED, RANGES], ids=["dynamic", "hashed", "range"])
def test_subtasks_run_on_two_workers_and_publish_once(scene, partitions):
    task = scene.start_held(*HALVES, partitionsSpec=partitions)
    assert len({t["location"]["port"] for t in scene.subtasks(task)}) == 2
    scene.gates[0].open()
    wait_until(lambda: any(t["status"] == "SUCCESS" for t in scene.subtasks(task)))
    assert scene.get(f"task/{task}/segments") == []
    scene.open_gates()
    scene.expect_both_halves(task)
    wait_until(lambda: not scene.files("shuffle"))


def test_one_slot_is_enough_for_subtasks(scene):
    scene.cluster[WORKERS[0]].call("POST", "/druid/worker/v1/disable")
    wait_until(lambda: any(not w["worker"]["version"] for w in scene.get("workers")))
    task = scene.front.submit(scene.task(*HALVES, partitionsSpec=RANGES))
    scene.expect_both_halves(task)
    assert {t["location"]["port"] for t in scene.subtasks(task)} == {scene.cluster[WORKERS[1]].port}


def test_a_peon_inherits_only_its_socket_and_its_log(scene):
    task = scene.start_held(HALVES[0], subtasks=1)
    process = Path(f"/proc/{scene.pid_of(task)}")
    assert (process / "cmdline").read_text().split("\0") == ["ogham", "peon", "--", task, ""]
    others = [str(fd.readlink()) for fd in (process / "fd").iterdir() if int(fd.name) > 2]
    assert all("ogham-scratch" in target for target in others), others


def test_a_killed_peon_fails_its_task_alone(scene):
    task = scene.start_held(HALVES[0], subtasks=1)
    os.kill(scene.pid_of(task), signal.SIGKILL)
    assert "signal 9" in scene.outcome(task)
    assert "signal 9" in scene.log(task)
    scene.open_gates()
    scene.expect_both_halves(scene.front.submit(scene.task(*HALVES)))


def test_a_killed_subtask_is_retried(scene):
    task = scene.start_held(*HALVES)
    victim = scene.subtasks(task)[0]["id"]
    os.kill(scene.pid_of(victim), signal.SIGKILL)
    assert "signal 9" in scene.outcome(victim)
    scene.open_gates()
    scene.expect_both_halves(task)
    assert len(scene.subtasks(task)) == 3


def test_peons_die_with_their_middle_manager_and_its_subtasks_move(scene):
    task = scene.start_held(*HALVES)
    victim = scene.subtask_apart_from(task)
    peon = scene.pid_of(victim["id"])
    os.kill(scene.worker_of(victim).process.pid, signal.SIGKILL)
    wait_until(lambda: not is_alive(peon))
    scene.open_gates()
    scene.expect_both_halves(task)
    assert "server stopped" in scene.outcome(victim["id"])
    scene.cluster.start()
    wait_until(lambda: f"process {peon}" in scene.log(victim["id"]))


def test_a_restarted_middle_manager_does_not_run_its_task_again(scene):
    task = scene.start_held(HALVES[0], subtasks=1)
    worker = scene.worker_of(scene.status(task))
    worker.kill()
    scene.open_gates()
    worker.start()
    assert "server stopped" in scene.outcome(task)
    assert scene.get(f"task/{task}/segments") == []


def test_the_segments_of_a_killed_tasks_subtasks_are_removed(scene):
    task = scene.start_held(*HALVES)
    scene.gates[0].open()
    wait_until(lambda: any(t["status"] == "SUCCESS" for t in scene.subtasks(task)))
    assert len(scene.files(f"segments/{scene.datasource}")) == 2
    os.kill(scene.pid_of(task), signal.SIGKILL)
    assert "signal 9" in scene.outcome(task)
    scene.open_gates()
    wait_until(lambda: not scene.files(f"segments/{scene.datasource}"))


def test_a_subtask_that_runs_twice_counts_once(scene):
    task = scene.start_held(*HALVES, partitionsSpec=HASHED)
    zombie = scene.subtask_apart_from(task)
    with paused_without_its_peons(scene.worker_of(zombie)):
        scene.open_gates()
        wait_until(lambda: len(list(scene.storage.glob("shuffle/*.outcome"))) >= 2)
        assert "server stopped" in scene.outcome(zombie["id"])
    scene.expect_both_halves(task)
    wait_until(lambda: "Failed" in scene.log(zombie["id"]))


def test_a_task_that_has_been_failed_publishes_nothing(scene):
    task = scene.start_held(HALVES[0], subtasks=1)
    with paused_without_its_peons(scene.worker_of(scene.status(task))):
        assert "server stopped" in scene.outcome(task)
        scene.open_gates()
        scene.expect_both_halves(scene.front.submit(scene.task(*HALVES)))
    wait_until(lambda: "Failed" in scene.log(task))
    assert scene.ids() == [*HALVES[0], *HALVES[1]]


@pytest.mark.parametrize("fault", ["kill", "pause"])
def test_a_new_overlord_adopts_a_task_and_its_subtasks(scene, fault):
    task = scene.start_held(*HALVES, partitionsSpec=HASHED)
    readers = {t["id"] for t in scene.subtasks(task)}
    old = scene.cluster.leader("overlord", OVERLORDS)
    getattr(old, fault)()
    scene.gates[0].open()  # This subtask finishes while nobody leads.
    scene.cluster.leader("overlord", [n for n in OVERLORDS if scene.cluster[n] is not old])
    old.start()
    scene.open_gates()
    scene.expect_both_halves(task)
    subtasks = scene.subtasks(task)
    assert {t["id"] for t in subtasks if t["type"] == "partial_index_generate"} == readers
    assert scene.log(task).count("starts on") == 1


@pytest.mark.parametrize("subtasks", [1, 2])
def test_nothing_is_published_if_the_last_upload_fails(scene, subtasks):
    scene.front.run_task(inline_task(scene.datasource, [{"t": "2024-01-01", "id": 1}]))
    folder = scene.storage / "segments" / scene.datasource
    obstacle = folder / "2024-01-02T000000.000Z_2024-01-03T000000.000Z"
    obstacle.write_text("in the way")
    before = set(scene.files(folder))
    task = scene.front.submit(scene.task(*HALVES, subtasks=subtasks, maxRetry=1))
    assert obstacle.name in scene.outcome(task)
    assert scene.ids() == [1]
    wait_until(lambda: set(scene.files(folder)) == before)


def test_a_higher_priority_stops_a_task_and_its_subtasks(scene):
    low = scene.start_held(*HALVES)
    peons = [scene.pid_of(id) for id in [low, *(t["id"] for t in scene.subtasks(low))]]
    urgent = inline_task(scene.datasource, [{"t": "2024-01-01", "id": 1}])
    high = scene.front.submit(urgent | {"context": {"priority": 75}})
    assert "revoked" in scene.outcome(low)
    scene.open_gates()
    assert scene.outcome(high) is None
    wait_until(lambda: not any(map(is_alive, peons)))
    assert scene.ids() == [1]


def test_a_log_outlasts_its_worker(scene):
    task = scene.start_held(HALVES[0], subtasks=1)
    assert "Reading 2 file" in scene.log(task)
    worker = scene.worker_of(scene.status(task))
    scene.open_gates()
    assert scene.outcome(task) is None
    wait_until(lambda: not list(worker.data_dir.glob("task-logs/*")))
    worker.stop()
    assert "Published 2 segment" in scene.log(task)
