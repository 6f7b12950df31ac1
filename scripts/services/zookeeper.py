"""A ZooKeeper ensemble of one server."""

from scripts.services.packages import from_maven
from scripts.services.service import HOST, Config, Service

JARS = [
    "org.apache.zookeeper:zookeeper:3.9.4",
    "io.dropwizard.metrics:metrics-core:4.1.12.1",
    "org.xerial.snappy:snappy-java:1.1.10.5",
]

# Sessions expire on a tick, and by default may last only 20 of them.
SETTINGS = """\
clientPortAddress={host}
clientPort={port}
dataDir=data
tickTime=100
maxSessionTimeout=120000
maxClientCnxns=0
preAllocSize=1024
admin.enableServer=false
4lw.commands.whitelist=*
"""

LOGGING = """\
<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d %p %m%n</pattern></encoder>
  </appender>
  <root level="INFO"><appender-ref ref="out"/></root>
</configuration>
"""


class ZooKeeper(Service):
    def launch(self) -> None:
        (self.folder / "zoo.cfg").write_text(SETTINGS.format(host=HOST, port=self.port))
        (self.folder / "logback.xml").write_text(LOGGING)
        flags = ["-Dzookeeper.jmx.log4j.disable=true", "-Dznode.container.checkIntervalMs=500"]
        flags += [] if self.syncs else ["-Dzookeeper.forceSync=no"]
        main = "org.apache.zookeeper.server.ZooKeeperServerMain"
        jars = from_maven("zookeeper", *JARS)
        self.spawn("zookeeper", self.java(jars, *flags, main, "./zoo.cfg"))

    def answers(self) -> bool:
        return self.ask(b"srvr").startswith(b"Zookeeper version")

    def config(self, name: str) -> Config:
        return {
            "type": "zookeeper",
            "hosts": [f"{HOST}:{self.port}"],
            "root": f"/{self.fresh_name(name)}",
        }
