"""A PostgreSQL server that asks for a password and offers TLS."""

import os
import shutil
import signal
import subprocess
from functools import cached_property
from pathlib import Path

from scripts.services.packages import from_conda, run
from scripts.services.service import HOST, Config, Service, make_certificate

ADMINISTRATOR, USER, PASSWORD = "postgres", "ogham", "only-for-tests"

# PostgreSQL does not run as root. Its programs and data may lie in root's private folders, so the
# user who stands in keeps the right to reach files.
AS_NOBODY = [
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"),
    *("--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"),
]
AS_ORDINARY_USER = AS_NOBODY if os.geteuid() == 0 else []


class PostgreSql(Service):
    stop_signal = signal.SIGINT  # SIGTERM would wait for clients to leave.

    @cached_property
    def programs(self) -> Path:
        return from_conda("postgresql", "postgresql=18")

    @property
    def certificate(self) -> Path:
        return self.folder / "data/server.crt"

    def launch(self) -> None:
        if not self.certificate.exists():
            self._initialise()
        settings = [f"--listen_addresses={HOST}", f"--port={self.port}", "--ssl=on"]
        settings += ["--unix_socket_directories=", "--shared_buffers=32MB", "--jit=off"]
        settings += ["--dynamic_shared_memory_type=mmap", "--io_method=sync"]
        settings += [f"--fsync={self.syncs}"]
        server = [str(self.programs / "postgres"), "-D", str(self.folder / "data")]
        self.spawn("postgresql", [*AS_ORDINARY_USER, *server, *settings])

    def answers(self) -> bool:
        ask = [str(self.programs / "pg_isready"), "--quiet", *self._address("postgres")]
        return subprocess.run(ask).returncode == 0

    def config(self, name: str) -> Config:
        database = self.fresh_name(name)
        if not self.sql(f"SELECT 1 FROM pg_database WHERE datname = '{database}'"):
            if not self.sql(f"SELECT 1 FROM pg_roles WHERE rolname = '{USER}'"):
                self.sql(f"CREATE USER {USER} PASSWORD '{PASSWORD}'")
            self.sql(f'CREATE DATABASE "{database}" OWNER {USER}')
        return {
            "type": "postgresql",
            "host": HOST,
            "port": self.port,
            "database": database,
            "user": USER,
            "password": PASSWORD,
        }

    def sql(self, statement: str, database: str = "postgres") -> str:
        """Runs a statement as the administrator, and returns a line for each row."""
        psql = [str(self.programs / "psql"), "--no-psqlrc", "--no-align", "--tuples-only"]
        command = [*psql, *self._address(database), "--command", statement]
        return run(command, {"PGPASSWORD": PASSWORD}).strip()

    def _address(self, database: str) -> list[str]:
        server = [f"--host={HOST}", f"--port={self.port}"]
        return [*server, f"--user={ADMINISTRATOR}", f"--dbname={database}"]

    def _initialise(self) -> None:
        data, password_file = self.folder / "data", self.folder / "password"
        shutil.rmtree(data, ignore_errors=True)
        password_file.write_text(PASSWORD)
        options = [f"--username={ADMINISTRATOR}", f"--pwfile={password_file}"]
        options += ["--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"]
        run([*AS_ORDINARY_USER, self.programs / "initdb", *options, data])
        make_certificate(data)
