"""The two ways in which the events reach Ogham as a stream."""

import http.client
import itertools
import mmap
import os
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from bench.measure import say, wait_until
from bench.ogham_engine import Client, data_schema
from bench.workloads import BUILD, EVENTS
from scripts.services import Kafka

BATCH_EVENTS = 1000
FLOOD_BATCHES_PER_BODY = 10
CONNECTIONS = 4
PACED_CONNECTIONS = 16  # Enough that a slow reply delays no later batch.
PARTITIONS = 2


class Batches:
    """A file of events, cut beforehand into batches of BATCH_EVENTS."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            os.fsync(file.fileno())  # Or its writing would compete with that of Ogham's log.
            self.starts = [0]
            while size := sum(map(len, itertools.islice(file, BATCH_EVENTS))):
                self.starts.append(self.starts[-1] + size)
            self.mapping = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)

    def text(self, batches: range) -> memoryview:
        return memoryview(self.mapping)[self.starts[batches.start] : self.starts[batches.stop]]

    def keep_from(self, batch: int) -> None:
        """Has just those in memory: the file and a topic of it together can be more than fits."""
        self.mapping.madvise(mmap.MADV_DONTNEED)
        with self.path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, self.starts[batch], os.POSIX_FADV_DONTNEED)
        bytes(memoryview(self.mapping)[self.starts[batch] :: mmap.PAGESIZE])


def in_groups(batches: range, size: int) -> Iterator[range]:
    return (batches[first : first + size] for first in range(0, len(batches), size))


class Feed(Protocol):
    name: str
    batches: Batches

    def prepare_flood(self, batches: range) -> None:
        """Whatever is not timed."""

    def start_flood(self, batches: range) -> None:
        """Has Ogham take these as fast as it can."""

    def send(self, batch: int) -> None:
        """Does not wait for Ogham."""

    def check(self) -> None:
        """Raises whatever went wrong in the background."""

    def hand_off(self) -> None:
        """Returns once the Historical has every row."""


class PushFeed:
    name = "push"
    PATH = f"/ogham/v1/ingest/{EVENTS.name}"

    def __init__(self, ogham: Client, batches: Batches, stack: ExitStack) -> None:
        self.ogham, self.batches = ogham, batches
        self.stack = stack
        self.flooders = self.start_threads(CONNECTIONS)
        self.pacers = self.start_threads(PACED_CONNECTIONS)
        self.own = threading.local()
        self.failure: BaseException | None = None

    def start_threads(self, count: int) -> ThreadPoolExecutor:
        threads = ThreadPoolExecutor(count)
        self.stack.callback(threads.shutdown, cancel_futures=True)
        return threads

    def post(self, batches: range) -> None:
        if not hasattr(self.own, "connection"):
            self.own.connection = http.client.HTTPConnection("127.0.0.1", self.ogham.port)
        while True:
            self.own.connection.request("POST", self.PATH, self.batches.text(batches))
            response = self.own.connection.getresponse()
            reply = response.read()
            if response.status == 200:
                return
            if response.status != 429:
                raise RuntimeError(f"A push was answered with {response.status}: {reply!r}")
            time.sleep(float(response.headers["Retry-After"]))

    def note(self, outcome: Future[None]) -> None:
        if not outcome.cancelled():
            self.failure = self.failure or outcome.exception()

    def prepare_flood(self, batches: range) -> None:
        self.ogham.call("PUT", f"{self.PATH}/spec", {"dataSchema": data_schema(EVENTS)})

    def start_flood(self, batches: range) -> None:
        for body in in_groups(batches, FLOOD_BATCHES_PER_BODY):
            self.flooders.submit(self.post, body).add_done_callback(self.note)

    def send(self, batch: int) -> None:
        self.pacers.submit(self.post, range(batch, batch + 1)).add_done_callback(self.note)

    def check(self) -> None:
        if self.failure:
            raise self.failure

    def hand_off(self) -> None:
        self.ogham.call("POST", f"{self.PATH}/flush")


class KafkaFeed:
    name = "Kafka"
    SUPERVISORS = "/druid/indexer/v1/supervisor"

    def __init__(self, ogham: Client, batches: Batches, stack: ExitStack, folder: Path) -> None:
        self.ogham, self.batches = ogham, batches
        self.kafka = stack.enter_context(Kafka(folder))
        admin = AdminClient({"bootstrap.servers": self.kafka.address})
        admin.create_topics([NewTopic(EVENTS.name, PARTITIONS)])[EVENTS.name].result()
        self.paced = stack.enter_context(self.producer())

    @contextmanager
    def producer(self) -> Iterator[subprocess.Popen[bytes]]:
        command = [str(BUILD / "bench_produce"), self.kafka.address, EVENTS.name]
        with subprocess.Popen(command, stdin=subprocess.PIPE, pipesize=1 << 20) as process:
            yield process
        if process.returncode != 0:
            raise RuntimeError("The events could not be written to Kafka")

    def write(self, producer: subprocess.Popen[bytes], batches: range) -> None:
        assert producer.stdin is not None
        producer.stdin.write(self.batches.text(batches))
        producer.stdin.flush()

    def prepare_flood(self, batches: range) -> None:
        say("streams: filling the topic")
        with self.producer() as producer:
            for group in in_groups(batches, FLOOD_BATCHES_PER_BODY):
                self.write(producer, group)
        os.sync()  # Or the topic would still be on its way to the disk while Ogham is timed.

    def start_flood(self, batches: range) -> None:
        io_config = {
            "topic": EVENTS.name,
            "inputFormat": {"type": "json"},
            "consumerProperties": {"bootstrap.servers": self.kafka.address},
            "useEarliestOffset": True,
        }
        spec = {"dataSchema": data_schema(EVENTS), "ioConfig": io_config}
        self.ogham.call("POST", self.SUPERVISORS, {"type": "kafka", "spec": spec})

    def send(self, batch: int) -> None:
        self.write(self.paced, range(batch, batch + 1))

    def check(self) -> None:
        if self.paced.poll() is not None:
            raise RuntimeError("The Kafka producer has stopped")

    def hand_off(self) -> None:
        self.ogham.call("POST", f"{self.SUPERVISORS}/{EVENTS.name}/suspend")
        live = "SELECT COUNT(*) FROM sys.segments WHERE is_realtime = 1"
        wait_until(lambda: self.ogham.query(live) == [[0]], 0.25)
