"""What the tests of a datasource's later life share."""

import shutil
import sqlite3
from contextlib import closing

from support.server import Server
from support.tasks import inline_task
from support.uploads import Lease

DATASOURCES = "/druid/indexer/v1/datasources"
ALL_TIME = "1000/3000"


def server_with(folder, **overlord):
    """A server with these keys of [overlord]."""
    configure(folder, **overlord)
    return Server(folder, "--config", "ogham.toml")


def configure(folder, **overlord):
    keys = "".join(f'{key} = "{value}"\n' for key, value in overlord.items())
    (folder / "ogham.toml").write_text("[overlord]\n" + keys)


def load(server, table, days, **options):
    """`days` gives the ids for each day of March 2024."""
    server.run_task(load_task(table, days, **options))


def load_task(table, days, **options):
    rows = [{"t": f"2024-03-{day:02}", "id": id} for day, ids in days.items() for id in ids]
    return inline_task(table, rows, **options)


def ids(server, table):
    """Empty if there is no such table."""
    if [table] not in server.sql("SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES"):
        return []
    return [id for (id,) in server.sql(f"SELECT id FROM {table} ORDER BY id")]


def segment_ids(server, table):
    shown = f"datasource = '{table}' AND is_active = 1 AND num_rows > 0"
    return sorted(id for (id,) in server.sql(f"SELECT segment_id FROM sys.segments WHERE {shown}"))


def stored_files(server, table):
    return sorted((server.data_dir / "deep-storage/segments" / table).rglob("*.ogham"))


def hold_readers(stored_file):
    """A lease on a copy that takes the file's place, since a Historical has the file open."""
    shutil.copy(stored_file, stored_file.with_suffix(".copy")).replace(stored_file)
    return Lease(stored_file)


def open_store(server):
    return closing(sqlite3.connect(server.data_dir / "metadata.sqlite", timeout=60))


def in_store(server, statement):
    with open_store(server) as store, store:
        return store.execute(statement).fetchall()


def count(server, table):
    return in_store(server, f"SELECT COUNT(*) FROM ogham_{table}")[0][0]


def mark(server, table, state, **choice):
    """`state` is Used or Unused. Returns how many segments changed."""
    return server.call("POST", f"{DATASOURCES}/{table}/mark{state}", choice)["numChangedSegments"]


def kill_task(table, **fields):
    return {"type": "kill", "dataSource": table, "interval": ALL_TIME} | fields


def history(server, table):
    return server.call("GET", f"/ogham/v1/datasources/{table}/history")


def undo(server, table, *flags):
    done = server.cli("undo", table, "--yes", *flags)
    assert done.returncode == 0, done.stderr
