"""Streams of uniquely numbered rows, and queries that check the set of ids all through a fault.

    rows = NumberedRows("events")
    with rows.watched_through(router):
        batch = rows.take(50)   # Dicts with "timestamp" and "id". Queries may now show them.
        ...                     # Send them.
        rows.confirm(batch)     # Queries that start from now on must show them.
    rows.wait_for_all(router)

An error is allowed at any time. A wrong answer never is.
"""

import itertools
import threading
from collections import Counter
from contextlib import contextmanager

from support.server import wait_until
from support.workload import FAILURES, Repeated

DAYS = 3
QUERIES = [
    ('SELECT id, 1 FROM "{}"', False),
    ('SELECT id, COUNT(*) FROM "{}" GROUP BY id', False),
    ('SELECT id, COUNT(*) FROM "{}" GROUP BY id', True),
]


def numbered_row(number):
    """Neighbours fall on different days, so that a batch spans several segments."""
    return {"timestamp": f"2024-01-0{1 + number % DAYS}T00:00:{number % 60:02}Z", "id": number}


class NumberedRows:
    """With `whole_batches`, an answer must have all of a batch or none. Thread-safe."""

    def __init__(self, datasource, *, whole_batches=True):
        self.datasource = datasource
        self.whole_batches = whole_batches
        self.taken = 0
        self.answers = 0
        self.errors = []
        self._batches = []
        self._confirmed = set()
        self._lock = threading.Lock()
        self._queries = itertools.cycle(QUERIES)
        self._watchers = []

    def take(self, count):
        with self._lock:
            ids = range(self.taken, self.taken + count)
            self.taken += count
            self._batches.append(ids)
        return [numbered_row(number) for number in ids]

    def confirm(self, rows):
        with self._lock:
            self._confirmed.update(row["id"] for row in rows)

    def check(self, node):
        """Runs one query and checks its answer. Returns the ids, or None if it failed."""
        with self._lock:
            query, cached = next(self._queries)
            owed = set(self._confirmed)
        try:
            answer = node.sql(query.format(self.datasource), context={"useCache": cached})
        except FAILURES as error:
            # A datasource that seems not to exist is an empty answer by another name.
            if owed and getattr(error, "status", None) == 400:
                raise
            self.errors.append(error)
            return None
        counts = Counter()
        for number, count in answer:
            counts[int(number)] += count
        ids = set(counts)
        assert not (twice := sorted(n for n in ids if counts[n] > 1)), f"doubled: {twice[:20]}"
        assert not (lost := sorted(owed - ids)), f"{len(lost)} missing: {lost[:20]}"
        assert all(0 <= number < self.taken for number in ids), "a row that was never sent"
        if self.whole_batches:
            for batch in list(self._batches):
                assert ids.issuperset(batch) or ids.isdisjoint(batch), f"a part of {batch}"
        self.answers += 1
        return ids

    @contextmanager
    def watched_through(self, *nodes):
        """Within `with`, queries each node again and again."""
        self._watchers = [Repeated(lambda node=node: self.check(node)) for node in nodes]
        try:
            yield self
        finally:
            for watcher in self._watchers:
                watcher.stopping = True
        for watcher in self._watchers:
            watcher.stop()

    def wait_until(self, condition):
        """Like support.server.wait_until, but a wrong answer meanwhile fails it at once."""

        def checked():
            for watcher in self._watchers:
                watcher.check()
            return condition()

        return wait_until(checked)

    def wait_for_answers(self, count=3):
        wanted = self.answers + count
        self.wait_until(lambda: self.answers >= wanted)

    def wait_for_all(self, node):
        """Waits until a query shows exactly the rows that have been taken."""
        self.wait_until(lambda: self.check(node) == set(range(self.taken)))
