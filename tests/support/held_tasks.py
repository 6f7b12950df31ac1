"""Holds a task at a known point of its work, by locking what it needs next."""

from contextlib import ExitStack, closing, contextmanager
from copy import deepcopy
from urllib.parse import unquote

from support.server import task_path, wait_until
from support.upkeep import open_store, stored_files
from support.uploads import Gate, Lease, upload, uploaded


@contextmanager
def stored_but_unpublished(server, inline_task):
    """Gives the task's id and its files, while the metadata store lets nobody write."""
    task = deepcopy(inline_task)
    table, io = task["spec"]["dataSchema"]["dataSource"], task["spec"]["ioConfig"]
    before = set(stored_files(server, table))
    with open_store(server) as store:
        with closing(Gate(server, server.data_dir / "deep-storage")) as gate:
            io["inputSource"] = uploaded(gate.file, upload(server, io["inputSource"]["data"]))
            task_id = server.submit(task)
            gate.wait_for_reader()
            store.execute("BEGIN IMMEDIATE")
        wait_until(lambda: any("Rows: " in log.read_text() for log in logs_of(server, task_id)))
        yield task_id, sorted(set(stored_files(server, table)) - before)


@contextmanager
def published_but_unloaded(server, inline_task):
    """Gives the task's id, while a Historical waits to open the last of its files."""
    with ExitStack() as held:
        with stored_but_unpublished(server, inline_task) as (task_id, files):
            lease = held.enter_context(closing(Lease(files[-1])))
        lease.wait_for_reader()
        yield task_id


def logs_of(server, task_id):
    return [log for log in server.data_dir.rglob("*.log") if task_id in unquote(str(log))]


def shut_down(server, task_id):
    server.call("POST", f"{task_path(task_id)}/shutdown")
