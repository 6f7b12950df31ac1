"""Clients that push numbered rows all through a fault, and repeat each batch until it is taken."""

import time
from contextlib import contextmanager

from support.workload import FAILURES, Repeated

RETRIED_STATUSES = (429, 503)


def insist(rows, request):
    """Repeats a request while the server is down or busy, and returns its answer."""

    def attempt():
        try:
            return request()
        except FAILURES as error:
            if getattr(error, "status", 503) not in RETRIED_STATUSES:
                raise
            time.sleep(0.02)
            return None

    return rows.wait_until(attempt)


def push_batch(rows, node, size=6):
    batch = rows.take(size)
    receipt = insist(rows, lambda: node.push(rows.datasource, batch, key=f"from-{batch[0]['id']}"))
    assert receipt["processed"] == size, receipt
    rows.confirm(batch)
    return receipt


@contextmanager
def pushing(rows, node, clients=2):
    """Within `with`, pushes and queries. Gives a function that waits for both to make progress."""
    with rows.watched_through(node):
        threads = [Repeated(lambda: push_batch(rows, node)) for _ in range(clients)]

        def make_progress():
            first = rows.taken

            def pushed():
                for thread in threads:
                    thread.check()
                return rows.taken >= first + 12 * clients

            rows.wait_until(pushed)
            rows.wait_for_answers()

        try:
            yield make_progress
        finally:
            for thread in threads:
                thread.stopping = True
        for thread in threads:
            thread.stop()
    rows.wait_for_all(node)
