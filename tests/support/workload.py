"""Tasks and queries that run all through a fault, and check every answer.

Each task writes one batch: rows with ids of its own, over several days. Tasks take turns to replace
all of the datasource `replaced` and to append to `appended`.
"""

import http.client
import itertools
import threading
import time
from collections import Counter
from contextlib import suppress

from support.server import ApiError, task_path, wait_until
from support.tasks import inline_task

DAYS = 4
BATCH_ROWS = 12
FAILURES = (ApiError, OSError, http.client.HTTPException)
QUERIES = [
    ("SELECT id, 1 FROM {}", False),
    ("SELECT id, COUNT(*) FROM {} GROUP BY id", False),
    ("SELECT id, COUNT(*) FROM {} GROUP BY id", True),
]


def batch_ids(batch):
    return range(batch * BATCH_ROWS, (batch + 1) * BATCH_ROWS)


def batch_rows(batch):
    return [{"t": f"2024-01-0{1 + row % DAYS}", "id": row} for row in batch_ids(batch)]


def batches_in(rows):
    """The batches of an answer, which must hold each of their rows once."""
    counts = Counter()
    for row, count in rows:
        counts[row] += count
    batches = {row // BATCH_ROWS for row in counts}
    assert counts == Counter(row for batch in batches for row in batch_ids(batch))
    return batches


class Repeated:
    """Calls a function on a thread until stopped, and then raises whatever it raised."""

    def __init__(self, step):
        self.stopping = False
        self.failure = None
        self.thread = threading.Thread(target=self._run, args=[step], daemon=True)
        self.thread.start()

    def _run(self, step):
        try:
            while not self.stopping:
                step()
                time.sleep(0.02)
        except BaseException as failure:
            self.failure = failure

    def check(self):
        if self.failure:
            raise self.failure

    def stop(self):
        self.stopping = True
        self.thread.join()
        self.check()


class Reader:
    """Queries one server. An error is noted; a wrong answer fails the test."""

    def __init__(self, node, datasources):
        self.node = node
        self.datasources = datasources
        self.errors = []
        self.answers = 0
        self.seen = set()
        self.latest = {kind: set() for kind in datasources}
        self.turns = itertools.cycle(itertools.product(datasources, QUERIES))

    def step(self):
        kind, (query, cached) = next(self.turns)
        try:
            rows = self.node.sql(query.format(self.datasources[kind]), context={"useCache": cached})
        except FAILURES as error:
            self.errors.append(error)
            return
        batches, before = batches_in(rows), self.latest[kind]
        if kind == "replaced":
            assert len(batches) == 1, f"a mixture of versions: {batches}"
        if "broker" in self.node.roles:  # Another Broker may be further behind.
            assert max(batches) >= max(before, default=0), f"back from {before} to {batches}"
            assert kind == "replaced" or batches >= before, f"{before - batches} vanished"
        self.latest[kind] = batches
        self.seen |= batches
        self.answers += 1


class Workload:
    """Within `with`, runs tasks through `router`, and queries it and each of `brokers`."""

    def __init__(self, name, router, brokers):
        self.router = router
        self.name = name
        self.datasources = {kind: f"{kind}_{name}" for kind in ("replaced", "appended")}
        self.submitted = 0
        self.succeeded = set()
        self.failed = set()
        self.readers = {node: Reader(node, self.datasources) for node in [router, *brokers]}

    def __enter__(self):
        self._write()
        self._write()
        assert self.succeeded == {0, 1}
        self.threads = [Repeated(reader.step) for reader in self.readers.values()]
        self.threads.append(Repeated(self._write))
        self.make_progress()
        return self

    def __exit__(self, failure, *_):
        if not failure:
            self.make_progress()
        for thread in self.threads:
            thread.stopping = True
        if not failure:
            for thread in self.threads:
                thread.stop()
            self._check_outcome()

    def errors(self, node):
        return self.readers[node].errors

    def wait_for_answers(self, node, count=12):
        reader = self.readers[node]
        wanted = reader.answers + count
        self._wait_until(lambda: reader.answers >= wanted)

    def make_progress(self):
        """Waits until tasks that are yet to be submitted have succeeded, and queries answered."""
        first = self.submitted
        self._wait_until(lambda: len(self.succeeded - set(range(first))) >= 2)
        self.wait_for_answers(self.router)

    def _wait_until(self, condition):
        def checked():
            for thread in self.threads:
                thread.check()
            return condition()

        wait_until(checked)

    def _write(self):
        """Runs the next task until its outcome is known, through any fault."""
        batch = self.submitted
        self.submitted += 1
        append = batch % 2 == 1
        datasource = self.datasources["appended" if append else "replaced"]
        task_id = f"{self.name}_{batch}"
        task = inline_task(datasource, batch_rows(batch), append=append) | {"id": task_id}

        def outcome():
            with suppress(*FAILURES):
                reply = self.router.request("GET", f"{task_path(task_id)}/status")
                if reply.status == 404:
                    self.router.submit(task)
                elif reply.status == 200 and reply.json()["status"]["status"] != "RUNNING":
                    return reply.json()["status"]["status"]
            time.sleep(0.02)
            return None

        if wait_until(outcome) == "SUCCESS":
            self.succeeded.add(batch)
        else:
            self.failed.add(batch)

    def _check_outcome(self):
        """Each task's status tells whether its rows are there."""
        expected = {
            "replaced": {max(batch for batch in self.succeeded if batch % 2 == 0)},
            "appended": {batch for batch in self.succeeded if batch % 2 == 1},
        }
        for reader in self.readers.values():
            assert reader.seen <= self.succeeded, "a query saw the rows of a task that failed"
            wait_until(lambda reader=reader: reader.step() or reader.latest == expected)
