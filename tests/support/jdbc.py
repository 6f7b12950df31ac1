"""Drives Apache Calcite's unmodified Avatica JDBC driver, in a Java process."""

import json
import subprocess
from pathlib import Path

from scripts.services.packages import from_maven, java_program

JARS = ["org.apache.calcite.avatica:avatica-core:1.26.0"]


class JdbcError(Exception):
    pass


class JavaObject:
    """Has the methods of its JDBC interface."""

    def __init__(self, process, number):
        self.process, self.number = process, number

    def __getattr__(self, method):
        def call(*arguments):
            line = json.dumps([self.number, method, arguments], default=JavaObject.reference)
            print(line, file=self.process.stdin, flush=True)
            reply = json.loads(self.process.stdout.readline())
            if "error" in reply:
                raise JdbcError(reply["error"])
            value = reply["value"]
            return JavaObject(self.process, value["object"]) if isinstance(value, dict) else value

        return call

    def reference(self):
        return {"object": self.number}


class Jdbc(JavaObject):
    """Also has the methods of JdbcShell.java."""

    def __init__(self):
        flags = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=UTC"]
        flags += ["-cp", from_maven("avatica", *JARS) / "*"]
        command = [java_program("java"), *flags, Path(__file__).with_name("JdbcShell.java")]
        pipe = subprocess.PIPE
        super().__init__(subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8"), 0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def open(self, server, options="", path="avatica", **properties):
        url = f"jdbc:avatica:remote:url={server.url}/druid/v2/sql/{path}/{options}"
        return self.connect(url, properties)

    def query(self, connection, sql):
        statement = connection.createStatement()
        try:
            return self.rows(statement.executeQuery(sql))
        finally:
            statement.close()
