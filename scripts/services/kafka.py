"""A Kafka cluster of one process, which is both its broker and its controller."""

import signal
import struct
from pathlib import Path

from scripts.services.packages import from_maven, run
from scripts.services.service import HOST, Config, Service, make_certificate

JARS = ["org.apache.kafka:kafka_2.13:4.1.1", "org.slf4j:slf4j-simple:1.7.36"]
CLUSTER_ID = "b2doYW0ta2Fma2EtdGVzdA"
USER = "ogham"
PASSWORD = "kafka-password-8c1f03"

SETTINGS = """\
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{host}:{controller_port}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{host}:{port},SASL_SSL://{host}:{secure_port},\
SSL://{host}:{mutual_port},CONTROLLER://{host}:{controller_port}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT
log.dirs={folder}/data

sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=\
org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
ssl.keystore.type=PEM
ssl.keystore.location={folder}/server.pem
ssl.truststore.type=PEM
ssl.truststore.location={folder}/server.crt
listener.name.ssl.ssl.client.auth=required

auto.create.topics.enable=false
log.retention.ms=-1
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
log.cleaner.dedupe.buffer.size=4194304
log.cleaner.backoff.ms=200
broker.heartbeat.interval.ms=200
broker.session.timeout.ms=3000
"""

# Version 1 of a Metadata request for no topics.
METADATA_REQUEST = struct.pack(">ihhihi", 14, 3, 1, 0, 0, 0)


class Kafka(Service):
    """`port` is open to all. `secure_port` takes TLS, with USER and PASSWORD by PLAIN or SCRAM.

    `mutual_port` takes TLS from a client that has the server's own certificate and key.
    """

    stop_signal = signal.SIGKILL  # It recovers its logs sooner than it shuts down.

    def __init__(self, folder: Path | str, *, syncs: bool = True) -> None:
        super().__init__(folder, syncs=syncs)
        self.secure_port = self.reserve_port()
        self.mutual_port = self.reserve_port()
        self.address = f"{HOST}:{self.port}"
        self.certificate = self.folder / "server.crt"
        self._controller_port = self.reserve_port()

    def launch(self) -> None:
        settings = self.folder / "server.properties"
        settings.write_text(
            SETTINGS.format(
                host=HOST,
                port=self.port,
                secure_port=self.secure_port,
                mutual_port=self.mutual_port,
                controller_port=self._controller_port,
                folder=self.folder,
                user=USER,
                password=PASSWORD,
            )
        )
        jars = from_maven("kafka", *JARS)
        if not (self.folder / "data/meta.properties").exists():
            make_certificate(self.folder)
            key = (self.folder / "server.key").read_text()
            (self.folder / "server.pem").write_text(key + self.certificate.read_text())
            storage = self.java(jars, "kafka.tools.StorageTool", "format")
            scram = ["--add-scram", f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"]
            run([*storage, "--cluster-id", CLUSTER_ID, "--config", settings, *scram])
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        self.spawn("kafka", self.java(jars, quiet, "kafka.Kafka", str(settings)))

    def answers(self) -> bool:
        """Whether it lists itself as a broker."""
        return HOST.encode() in self.ask(METADATA_REQUEST)

    def config(self, name: str) -> Config:
        """Kafka has no section. These are the address, and a name for a topic."""
        return {"bootstrap.servers": self.address, "topic": self.fresh_name(name)}
