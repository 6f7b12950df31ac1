"""HDFS with WebHDFS: a NameNode and a DataNode, each in a process of its own."""

import json
import signal
from pathlib import Path
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

from scripts.services.packages import Command, from_maven, run
from scripts.services.service import HOST, Config, Service

VERSION = "3.4.2"
JARS = [f"org.apache.hadoop:hadoop-{part}:{VERSION}" for part in ("common", "hdfs", "hdfs-client")]
USER = "ogham"
AS_USER = {"HADOOP_USER_NAME": USER}  # Whoever runs the NameNode owns the file system.
FOR_WEBHDFS = "--add-opens=java.base/java.lang=ALL-UNNAMED"

SETTINGS = {
    "dfs.replication": "1",
    "dfs.blocksize": "16m",
    "dfs.ls.limit": "10",  # So that a few files make several pages.
    "dfs.heartbeat.interval": "1s",
    "dfs.namenode.safemode.extension": "0",
    "dfs.namenode.safemode.recheck.interval": "50",
    "dfs.namenode.datanode.registration.ip-hostname-check": "false",
    "dfs.datanode.hostname": HOST,
    "ipc.client.connect.retry.interval": "100",
    "ipc.client.connect.max.retries": "100",
}

LOGGING = """\
log4j.rootLogger=WARN,out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%d %p %c{1} %m%n
"""


class Hdfs(Service):
    stop_signal = signal.SIGKILL  # An orderly end takes seconds, and saves nothing more.

    def __init__(self, folder: Path | str, *, syncs: bool = True) -> None:
        super().__init__(folder, syncs=syncs)
        self._addresses = {
            "fs.defaultFS": f"hdfs://{HOST}:{self.reserve_port()}",
            "dfs.namenode.http-address": f"{HOST}:{self.port}",
            "dfs.datanode.address": f"{HOST}:{self.reserve_port()}",
            "dfs.datanode.http.address": f"{HOST}:{self.reserve_port()}",
            "dfs.datanode.ipc.address": f"{HOST}:{self.reserve_port()}",
        }

    def settings(self) -> dict[str, str]:
        return SETTINGS | self._addresses | {"hadoop.tmp.dir": str(self.folder)}

    def launch(self) -> None:
        self.launch_name_node()
        self.wait_until(self._name_node_answers)  # A DataNode that finds none sleeps for 5 s.
        self.spawn("data-node", self._server("datanode.DataNode"), AS_USER)

    def launch_name_node(self) -> None:
        self._write_settings()
        name_node = self._server("namenode.NameNode")
        if not (self.folder / "dfs/name/current/VERSION").exists():
            run([*name_node, "-format", "-force"], AS_USER)
        self.spawn("name-node", name_node, AS_USER)

    def answers(self) -> bool:
        """Writes a file, for the NameNode takes a killed DataNode to be alive for minutes."""
        create = f"/webhdfs/v1/ready?op=CREATE&overwrite=true&noredirect=true&user.name={USER}"
        status, body = self.http("PUT", create)
        if status != 200:
            return False
        target = urlsplit(json.loads(body)["Location"])
        return self.http("PUT", f"{target.path}?{target.query}", target.port, b"ready")[0] == 201

    def config(self, name: str) -> Config:
        return {
            "type": "hdfs",
            "name_nodes": [f"http://{HOST}:{self.port}"],
            "path": f"/{self.fresh_name(name)}",
            "user": USER,
        }

    def _name_node_answers(self) -> bool:
        return self.http("GET", "/webhdfs/v1/?op=GETFILESTATUS")[0] == 200

    def _server(self, main: str) -> Command:
        jars = from_maven("hdfs", *JARS)
        return self.java(jars, FOR_WEBHDFS, f"org.apache.hadoop.hdfs.server.{main}")

    def _write_settings(self) -> None:
        for pages in ("hdfs", "datanode", "static"):  # The jars lack the status pages.
            (self.folder / "webapps" / pages).mkdir(parents=True, exist_ok=True)
        properties = "".join(
            f"<property><name>{name}</name><value>{escape(value)}</value></property>\n"
            for name, value in self.settings().items()
        )
        (self.folder / "hdfs-site.xml").write_text(f"<configuration>\n{properties}</configuration>")
        (self.folder / "log4j.properties").write_text(LOGGING)
