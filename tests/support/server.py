"""Runs the real `ogham` program for tests, and talks to it as a user would."""

import http.client
import json
import re
import select
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from scripts.cluster import OGHAM
from support.tasks import json_lines

PATIENCE_SECONDS = 120  # Only ends a test that hangs.


def ogham(*arguments, stdin=None, cwd=None, env=None):
    """Runs a command to its end, whatever its exit status."""
    return subprocess.run(
        [OGHAM, *map(str, arguments)],
        input=stdin or "",
        cwd=cwd,
        env=env,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
    )


def wait_until(condition):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
    return result


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


class ApiError(Exception):
    """A reply other than success. Its text is the server's errorMessage."""

    def __init__(self, reply):
        self.status = reply.status
        self.error = reply.json()
        super().__init__(self.error["errorMessage"])


def task_path(task_id):
    return f"/druid/indexer/v1/task/{quote(task_id, safe='')}"


def push_path(datasource, action=""):
    return f"/ogham/v1/ingest/{quote(datasource, safe='')}{action and '/' + action}"


class Api:
    """The calls of a user, to whatever has a `port`, a `url` and a `folder`."""

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)

    def request(self, method, path, body=None, headers=None):
        """Sends a dict or a list as JSON, and anything else as it is. Any status is returned."""
        if isinstance(body, dict | list):
            body = json.dumps(body)
            headers = {"Content-Type": "application/json"} | (headers or {})
        connection = self.connect()
        try:
            encoded = body.encode() if isinstance(body, str) else body
            connection.request(method, path, encoded, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def call(self, method, path, body=None, headers=None):
        """The reply's JSON. Raises ApiError unless the request succeeded."""
        reply = self.request(method, path, body, headers)
        if reply.status >= 300:
            raise ApiError(reply)
        return reply.json()

    def sql(self, query, **fields):
        """The rows, as lists. `fields` join the request: context, parameters, header and so on."""
        request = {"query": query, "resultFormat": "array"} | fields
        return self.call("POST", "/druid/v2/sql", request)

    def submit(self, task):
        """Submits a task and returns its id."""
        return self.call("POST", "/druid/indexer/v1/task", task)["task"]

    def status(self, task_id):
        """Druid's status object, with `status` and `errorMsg`."""
        return self.call("GET", f"{task_path(task_id)}/status")["status"]

    def report(self, task_id):
        """The payload of the task's ingestionStatsAndErrors report."""
        reports = self.call("GET", f"{task_path(task_id)}/reports")
        return reports["ingestionStatsAndErrors"]["payload"]

    def wait_for(self, task_id):
        """The status once the task has ended, either way."""
        wait_until(lambda: self.status(task_id)["status"] != "RUNNING")
        return self.status(task_id)

    def run_task(self, task):
        """Runs a task that must succeed, and returns its report."""
        status = self.wait_for(self.submit(task))
        assert status["status"] == "SUCCESS", status["errorMsg"]
        return self.report(status["id"])

    def run_sql(self, statement, **fields):
        """Runs a statement as a task that must succeed, and returns its report."""
        task_id = self.call("POST", "/druid/v2/sql/task", {"query": statement} | fields)["taskId"]
        status = self.wait_for(task_id)
        assert status["status"] == "SUCCESS", status["errorMsg"]
        return self.report(task_id)

    def failure(self, work):
        """Why a task, or a statement's, is refused or fails."""
        try:
            if isinstance(work, str):
                task_id = self.call("POST", "/druid/v2/sql/task", {"query": work})["taskId"]
            else:
                task_id = self.submit(work)
        except ApiError as error:
            return str(error)
        status = self.wait_for(task_id)
        assert status["status"] == "FAILED"
        return status["errorMsg"]

    def push(self, datasource, rows, key=None):
        """Pushes a list of dicts as JSON lines, or else text or bytes, and returns the receipt."""
        body = json_lines(rows) if isinstance(rows, list) else rows
        return self.call("POST", push_path(datasource), body, key and {"Idempotency-Key": key})

    def flush(self, datasource):
        """Publishes what has been pushed, waits for the hand-off, and returns the status."""
        return self.call("POST", push_path(datasource, "flush"))

    def push_status(self, datasource):
        return self.call("GET", push_path(datasource, "status"))

    def set_push_spec(self, datasource, spec):
        return self.call("PUT", push_path(datasource, "spec"), spec)

    def cli(self, command, *arguments, stdin=None):
        """Runs `ogham sql` or `ogham ingest` against this server, from its folder."""
        return ogham(command, "--url", self.url, *arguments, stdin=stdin, cwd=self.folder)


class Server(Api):
    """`ogham serve` on a free loopback port. It works in `folder`, so it may read files there."""

    def __init__(self, folder, *flags):
        self.folder = Path(folder)
        self.data_dir = self.folder / "ogham-data"
        self.log = self.folder / "server.log"
        self.flags = [str(flag) for flag in flags]
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self, port=0):
        """Starts the server, on the same data if it has run before, on a new port unless told."""
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [OGHAM, "serve", "--port", str(port), *self.flags],
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )
        ready, _, _ = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)
        address = ready and re.search(
            r"https?://127\.0\.0\.1:(\d+)", self.process.stdout.readline()
        )
        if not address:
            self.kill()
            raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")
        self.url, self.port = address[0], int(address[1])

    def stop(self):
        """Sends SIGTERM. Fails if the server does not exit cleanly, or had crashed."""
        if self.process.stdout.closed:
            return
        try:
            self.process.send_signal(signal.SIGTERM)
            status = self.process.wait(PATIENCE_SECONDS)
        finally:
            self.kill()
        assert status == 0, f"The server exited with {status}:\n{self.log.read_text()}"

    def kill(self):
        """kill -9."""
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def restart(self):
        self.stop()
        self.start()
