"""A query that runs for as long as a test wants, because its client does not read."""

import http.client
import json

from support.tasks import inline_task

NUMBERS = 500


def load_numbers(server):
    rows = [{"t": "2024-01-01", "n": f"{n:0200}"} for n in range(NUMBERS)]
    server.run_task(inline_task("numbers", rows))


class HeldQuery:
    """Its result is larger than sockets hold. Entering waits for the start of its reply."""

    ROWS = NUMBERS**2

    def __init__(self, server, **context):
        self.connection = server.connect()
        self.response = None
        query = "SELECT a.n FROM numbers a, numbers b"
        body = {"query": query, "resultFormat": "csv", "context": context}
        self.connection.request("POST", "/druid/v2/sql", json.dumps(body))

    def __enter__(self):
        assert self.status() == 200
        return self

    def __exit__(self, *_):
        self.leave()

    def status(self):
        self.response = self.response or self.connection.getresponse()
        return self.response.status

    def finish(self):
        """The number of rows, or None if the reply is cut short."""
        try:
            return len(self.response.read().split())
        except (http.client.IncompleteRead, ConnectionError):
            return None

    def leave(self):
        if self.response:
            self.response.close()
        self.connection.close()
