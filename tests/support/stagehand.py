"""Does to a real service what the tests in tests/backends ask. Each method takes one text."""

import json
import re
import shutil
import socket
import struct
import threading
from contextlib import ExitStack

from scripts.services import Hdfs, MySql, Service
from scripts.services.service import HOST, make_certificate
from support.link import Link
from support.server import wait_until


class SharedFolder(Service):
    """Stands for a network file system, whose outage leaves an empty mount point."""

    def launch(self):
        if (self.folder / "unmounted").exists():
            (self.folder / "unmounted").replace(self.folder / "mount")  # Fails if written to.
        (self.folder / "mount").mkdir(exist_ok=True)

    def answers(self):
        return True

    def kill(self):
        (self.folder / "mount").rename(self.folder / "unmounted")
        (self.folder / "mount").mkdir()

    def config(self, name):
        return {"type": "folder", "path": str(self.folder / "mount" / self.fresh_name(name))}


class StandbyNameNode(Hdfs):
    """One of a pair for high availability, which nobody has made active."""

    def settings(self):
        settings = super().settings()
        return settings | {
            "fs.defaultFS": "hdfs://pair",
            "dfs.nameservices": "pair",
            "dfs.ha.namenodes.pair": "one,two",
            "dfs.ha.namenode.id": "one",
            "dfs.namenode.rpc-address.pair.one": f"{HOST}:{self.reserve_port()}",
            "dfs.namenode.rpc-address.pair.two": f"{HOST}:{self.reserve_port()}",
            "dfs.namenode.http-address.pair.one": f"{HOST}:{self.port}",
            "dfs.namenode.http-address.pair.two": f"{HOST}:{self.reserve_port()}",
            "dfs.namenode.shared.edits.dir": (self.folder / "edits").as_uri(),
        }

    def launch(self):
        self.launch_name_node()

    def answers(self):
        return b"StandbyException" in self.http("GET", "/webhdfs/v1/?op=GETFILESTATUS")[1]


class Stagehand(ExitStack):
    def __init__(self, service):
        super().__init__()
        self.service = service
        self.link = self.enter_context(Link(service.port))

    def serve(self, channel):
        """Answers each line, which is like ["kill", ""], until the other end closes."""
        with channel.makefile() as requests:
            for method, argument in map(json.loads, requests):
                arguments = [argument] if argument else []
                channel.sendall(json.dumps(getattr(self, method)(*arguments)).encode() + b"\n")

    # Any service.

    def config(self):
        return self.service.config("test")

    def kill(self, process=None):
        (self.service.processes[process] if process else self.service).kill()

    def pause(self):
        self.service.pause()

    def mend(self):
        self.link.mend()
        self.service.start()

    def dead_address(self):
        return f"http://{HOST}:{self.service.reserve_port()}"

    # The link.

    def through_link(self, section):
        return re.sub(rf"(?<=:){self.service.port}\b", str(self.link.port), section)

    def silence_link(self):
        self.link.is_silent = True

    def cut_link_after(self, text):
        self.link.cut_after = text.encode()

    def cut_link_amid(self, text):
        self.link.cut_amid = text.encode()

    def cuts(self):
        return self.link.cuts

    def bytes_received(self):
        return self.link.bytes_received

    def count_unanswered(self, text):
        return self.link.unanswered.count(text.encode())

    # ZooKeeper.

    def lose_data(self):
        self.service.kill()
        shutil.rmtree(self.service.folder / "data")
        self.service.start()

    def has_node(self, path):
        """Opens a session, and asks `exists`."""
        hello = struct.pack(">iqiqi16x", 0, 0, 1000, 0, 16)
        exists = struct.pack(">iii", 1, 3, len(path)) + path.encode() + b"\0"
        with socket.create_connection((HOST, self.service.port)) as connection:
            for request in (hello, exists):
                connection.sendall(struct.pack(">i", len(request)) + request)
                reply = connection.recv(1000)
        return struct.unpack_from(">iiqi", reply)[3] == 0

    # Databases.

    def certificate(self):
        return str(self.service.certificate)

    def strange_certificate(self):
        folder = self.service.folder / "stranger"
        folder.mkdir()
        make_certificate(folder)
        return str(folder / "server.crt")

    def lock_b_then_a(self, database):
        """Returns once another client holds the thing b and waits for a. It wins any deadlock."""
        if isinstance(self.service, MySql):  # The smaller transaction loses.
            advantage = "INSERT INTO things (name) VALUES ('c'), ('d'), ('e'), ('f')"
            waiting = "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'UPDATE%''a'''"
        else:  # The first to look loses.
            advantage = "SET deadlock_timeout = '1min'"
            waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
        locks = [f"UPDATE things SET data = 'x' WHERE name = '{name}'" for name in "ba"]
        script = "; ".join(["BEGIN", advantage, *locks, "ROLLBACK"])
        client = threading.Thread(target=self.service.sql, args=[script, database])
        client.start()
        self.callback(client.join)
        wait_until(lambda: self.service.sql(waiting))

    # HDFS.

    def standby_name_node(self):
        standby = self.enter_context(StandbyNameNode(self.service.folder / "standby"))
        return f"http://{HOST}:{standby.port}"

    # memcached.

    def damage_items(self, how):
        """Returns how many there were."""
        keys = self.service.keys()
        items = [self.service.get(key) for key in keys]
        damaged = {
            "flip": [item[:-1] + bytes([item[-1] ^ 1]) for item in items],
            "truncate": [item[:-1] for item in items],
            "empty": [b"" for _ in items],
            "swap": items[::-1],
        }
        for key, item in zip(keys, damaged[how], strict=True):
            self.service.set(key, item)
        return len(keys)
