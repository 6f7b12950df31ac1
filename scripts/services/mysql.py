"""A MySQL server that asks for a password and offers TLS."""

import getpass
import shutil
from functools import cached_property
from pathlib import Path

from scripts.services.packages import from_conda, run
from scripts.services.service import HOST, Config, Service, make_certificate

ADMINISTRATOR, USER, PASSWORD = "administrator", "ogham", "only-for-tests"
PRIVILEGES = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, REFERENCES"

ACCOUNTS = f"""\
DROP USER IF EXISTS root@localhost;
CREATE USER IF NOT EXISTS {USER} IDENTIFIED BY '{PASSWORD}';
CREATE USER IF NOT EXISTS {ADMINISTRATOR} IDENTIFIED BY '{PASSWORD}';
GRANT ALL ON *.* TO {ADMINISTRATOR} WITH GRANT OPTION;
"""

FRUGAL = [
    *("--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF", "--skip-name-resolve"),
    *("--innodb-buffer-pool-size=64M", "--innodb-redo-log-capacity=16M"),
    *("--innodb-doublewrite=OFF", "--innodb-use-native-aio=OFF"),
]


class MySql(Service):
    @cached_property
    def programs(self) -> Path:
        return from_conda("mysql", "mysql-server=8.4", "mysql-client=8.4")

    @property
    def certificate(self) -> Path:
        return self.folder / "server.crt"

    def launch(self) -> None:
        data, accounts = self.folder / "data", self.folder / "accounts.sql"
        server = [str(self.programs / "mysqld"), "--no-defaults", f"--user={getpass.getuser()}"]
        server += [f"--datadir={data}", "--auto-generate-certs=OFF", *FRUGAL]
        server += [] if self.syncs else ["--innodb-flush-method=nosync"]
        if not self.certificate.exists():
            shutil.rmtree(data, ignore_errors=True)
            accounts.write_text(ACCOUNTS)
            run([*server, "--initialize-insecure", f"--init-file={accounts}"])
            make_certificate(self.folder)
        address = [f"--bind-address={HOST}", f"--port={self.port}", "--socket="]
        tls = [f"--ssl-cert={self.certificate}", f"--ssl-key={self.folder / 'server.key'}"]
        self.spawn("mysql", [*server, *address, *tls])

    def answers(self) -> bool:
        return bool(self.ask(b""))  # The server speaks first.

    def config(self, name: str) -> Config:
        database = self.fresh_name(name)
        grant = f"GRANT {PRIVILEGES} ON `{database}`.* TO {USER}"
        self.sql(f"CREATE DATABASE IF NOT EXISTS `{database}`; {grant}")
        return {
            "type": "mysql",
            "host": HOST,
            "port": self.port,
            "database": database,
            "user": USER,
            "password": PASSWORD,
        }

    def sql(self, statement: str, database: str = "mysql") -> str:
        """Runs a statement as the administrator, and returns a line for each row."""
        client = [str(self.programs / "mysql"), "--no-defaults", "--batch", "--skip-column-names"]
        client += [f"--host={HOST}", f"--port={self.port}", f"--user={ADMINISTRATOR}", database]
        return run([*client, "--execute", statement], {"MYSQL_PWD": PASSWORD}).strip()
