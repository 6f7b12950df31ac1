"""Topics in the real Kafka broker, and the supervisors that read them."""

import json
import logging
from urllib.parse import quote

from confluent_kafka import KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic, OffsetSpec

from support.numbered_rows import numbered_row
from support.server import PATIENCE_SECONDS, wait_until

SUPERVISORS = "/druid/indexer/v1/supervisor"


def numbered(*bounds):
    return [numbered_row(number) for number in range(*bounds)]


class Topic:
    """A new topic, whose name starts with `name`."""

    def __init__(self, kafka, name, partitions=1, **config):
        self.kafka = kafka
        self.name = kafka.fresh_name(name)
        self.partitions = partitions
        self._config = config
        self._client = {
            "bootstrap.servers": kafka.address,
            "reconnect.backoff.max.ms": 200,
            "logger": logging.getLogger("kafka"),
        }
        self._admin = AdminClient(self._client)
        self.create()

    def create(self):
        wanted = NewTopic(self.name, self.partitions, config=self._config)
        self._admin.create_topics([wanted])[self.name].result(PATIENCE_SECONDS)
        self._connect()

    def delete(self):
        self._admin.delete_topics([self.name])[self.name].result(PATIENCE_SECONDS)

    def grow(self, partitions):
        self.partitions = partitions
        wanted = NewPartitions(self.name, partitions)
        self._admin.create_partitions([wanted])[self.name].result(PATIENCE_SECONDS)
        self._connect()

    def expire(self, before, partition=0):
        """Deletes old records, as retention would."""
        for deletion in self._admin.delete_records(
            [TopicPartition(self.name, partition, before)]
        ).values():
            deletion.result(PATIENCE_SECONDS)

    def send(self, rows, producer=None):
        """Row n goes to partition n % partitions, as JSON."""
        producer = producer or self._producer
        for row in rows:
            producer.produce(self.name, json.dumps(row), partition=row["id"] % self.partitions)
        assert producer.flush(PATIENCE_SECONDS) == 0

    def send_record(self, value, **fields):
        self._producer.produce(self.name, value, **{"partition": 0} | fields)
        assert self._producer.flush(PATIENCE_SECONDS) == 0

    def transactional_producer(self):
        producer = Producer(self._client | {"transactional.id": self.name})
        producer.init_transactions(PATIENCE_SECONDS)
        return producer

    def _connect(self):
        def is_served():
            """A broker is named as a partition's leader a little before it answers for it."""
            try:
                found = self._admin.list_topics(self.name, timeout=5).topics[self.name].partitions
                if len(found) != self.partitions or any(p.leader < 0 for p in found.values()):
                    return False
                ends = {TopicPartition(self.name, number): OffsetSpec.latest() for number in found}
                for end in self._admin.list_offsets(ends, request_timeout=5).values():
                    end.result()
            except KafkaException:
                return False
            return True

        wait_until(is_served)
        self._producer = Producer(self._client | {"enable.idempotence": True, "linger.ms": 1})


def supervisor_spec(topic, /, *, datasource="events", schema=None, tuning=None, **io):
    """Reads numbered rows from the start. A field of `io` that is None is left out."""
    io = {
        "topic": topic.name,
        "consumerProperties": {"bootstrap.servers": topic.kafka.address},
        "inputFormat": {"type": "json"},
        "useEarliestOffset": True,
        "period": "PT0.2S",
    } | io
    data_schema = {
        "dataSource": datasource,
        "timestampSpec": {"column": "timestamp", "format": "auto"},
        "dimensionsSpec": {"dimensions": [{"name": "id", "type": "long"}]},
        "granularitySpec": {"segmentGranularity": "day", "rollup": False},
    }
    return {
        "type": "kafka",
        "spec": {
            "dataSchema": data_schema | (schema or {}),
            "ioConfig": {name: value for name, value in io.items() if value is not None},
            "tuningConfig": {"type": "kafka"} | (tuning or {}),
        },
    }


class Supervisor:
    """Submits a spec through `api`, a server or a Router."""

    def __init__(self, api, spec):
        self.api = api
        self.id = api.call("POST", SUPERVISORS, spec)["id"]
        self.datasource = spec["spec"]["dataSchema"]["dataSource"]
        self.path = f"{SUPERVISORS}/{quote(self.id, safe='')}"

    def get(self, route=""):
        return self.api.call("GET", self.path + route)

    def post(self, action, body=None):
        return self.api.call("POST", f"{self.path}/{action}", body)

    def status(self):
        return self.get("/status")["payload"]

    def reset_offsets(self, topic, offsets):
        partitions = {"type": "end", "stream": topic.name, "partitionOffsetMap": offsets}
        return self.post("resetOffsets", {"type": "kafka", "partitions": partitions})

    def wait_for_status(self, condition):
        return wait_until(lambda: condition(status := self.status()) and status)

    def wait_for_problem(self, words):
        return self.wait_for_status(lambda status: words in (status["problem"] or ""))

    def wait_for_readers(self, count):
        """The ids of its tasks, once that many have joined their lanes."""
        status = self.wait_for_status(
            lambda status: sum(bool(t["currentOffsets"]) for t in status["activeTasks"]) == count
        )
        return [task["id"] for task in status["activeTasks"]]

    def tasks(self):
        """The status and the error of each task that the datasource has had, by id."""
        query = "SELECT task_id, status, error_msg FROM sys.tasks WHERE datasource = ?"
        parameters = [{"type": "VARCHAR", "value": self.datasource}]
        return {row[0]: row[1:] for row in self.api.sql(query, parameters=parameters)}

    def wait_for_no_tasks(self):
        wait_until(lambda: all(status != "RUNNING" for status, _ in self.tasks().values()))

    def published_rows(self):
        query = "SELECT SUM(num_rows) FROM sys.segments WHERE datasource = ? AND is_published = 1"
        parameters = [{"type": "VARCHAR", "value": self.datasource}]
        return self.api.sql(query, parameters=parameters)[0][0] or 0

    def rows(self, columns="id"):
        """In order of id. None while the datasource is unknown."""
        reply = self.api.request(
            "POST",
            "/druid/v2/sql",
            {
                "query": f'SELECT {columns} FROM "{self.datasource}" ORDER BY id',
                "resultFormat": "array",
            },
        )
        assert reply.status in (200, 400), reply.text
        return reply.json() if reply.status == 200 else None

    def wait_for_ids(self, wanted):
        """Waits until it has all of them, and checks that it has no others, and none twice."""
        wanted = sorted(wanted)
        found = wait_until(lambda: len(rows := self.rows() or []) >= len(wanted) and rows)
        assert [number for [number] in found] == wanted
