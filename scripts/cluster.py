"""A cluster of real `ogham` processes on this machine, for tests, benchmarks and ./dev cluster."""

import argparse
import http.client
import json
import os
import signal
import socket
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

from scripts.services import Config, Memcached, Minio, PostgreSql, Service, ZooKeeper
from scripts.services.process import PATIENCE_SECONDS, Process
from scripts.services.service import HOST

ROOT = Path(__file__).resolve().parents[1]
OGHAM = Path(os.environ.get("OGHAM_BINARY", ROOT / "build/release/ogham"))

Sections = Mapping[str, Config]


def to_toml(sections: Sections) -> str:
    """JSON's strings, numbers, booleans and lists are also TOML's."""
    lines = []
    for name, keys in sections.items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items()), ""]
    return "\n".join(lines)


def merged(*layers: Sections) -> Sections:
    sections: dict[str, Config] = {}
    for layer in layers:
        for name, keys in layer.items():
            sections[name] = sections.get(name, {}) | keys
    return sections


class Node:
    """One `ogham serve`, which keeps its port and its folder through restarts."""

    def __init__(self, folder: Path, roles: str, sections: Sections, port: int = 0) -> None:
        self.folder = folder
        self.roles = roles
        self.sections = sections
        self.log = folder / "server.log"
        self.data_dir = folder / "ogham-data"
        self._process: Process | None = None
        # Bound without listening, it keeps the port while the node is down.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind((HOST, port))
        self.port: int = self._reservation.getsockname()[1]
        self.address = f"{HOST}:{self.port}"
        self.url = f"http://{self.address}"

    @property
    def process(self) -> Process:
        assert self._process, "the node has never been started"
        return self._process

    def is_running(self) -> bool:
        return self._process is not None and self._process.is_running()

    def launch(self) -> None:
        """Starts it unless it is running, and does not wait."""
        if self.is_running():
            self.resume()
            return
        self.kill()
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "ogham.toml").write_text(to_toml(self.sections))
        flags = ["--config", "ogham.toml", "--roles", self.roles, "--port", str(self.port)]
        quiet_sdk = {"AWS_EC2_METADATA_DISABLED": "true"}
        self._process = Process([OGHAM, "serve", *flags], self.log, quiet_sdk)

    def is_ready(self) -> bool:
        with (
            suppress(OSError, http.client.HTTPException),
            closing(http.client.HTTPConnection(HOST, self.port, timeout=5)) as connection,
        ):
            connection.request("GET", "/status/health")
            return connection.getresponse().read() == b"true"
        return False

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.is_ready():
            if not self.is_running() or time.monotonic() > deadline:
                raise RuntimeError(f"{self.folder.name} did not start:\n{self.log.read_text()}")
            time.sleep(0.02)

    def start(self) -> None:
        self.launch()
        self.wait_until_ready()

    def stop(self) -> None:
        if self._process:
            self._process.stop()

    def kill(self) -> None:
        """kill -9, its Peons too."""
        if self._process:
            self._process.kill()

    def pause(self) -> None:
        self.process.pause()

    def resume(self) -> None:
        self.process.resume()

    def close(self) -> None:
        self.stop()
        self._reservation.close()


class Cluster[N: Node]:
    """Nodes that share the given sections of configuration. They run until `with` ends."""

    def __init__(self, folder: Path, sections: Sections, node_type: type[N]) -> None:
        self.folder = folder.resolve()
        self.sections = sections
        self.nodes: dict[str, N] = {}
        self._node_type = node_type

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for node in reversed(self.nodes.values()):
            node.close()

    def __getitem__(self, name: str) -> N:
        return self.nodes[name]

    def add(self, name: str, roles: str, port: int = 0, **sections: Config) -> N:
        """A node that is yet to be started, with `sections` laid over the cluster's."""
        node = self._node_type(self.folder / name, roles, merged(self.sections, sections), port)
        self.nodes[name] = node
        return node

    def start(self, names: Iterable[str] | None = None) -> None:
        """Brings nodes up together, by default all, from whatever state they are in."""
        nodes = [self.nodes[name] for name in names or self.nodes]
        for node in nodes:
            node.launch()
        for node in nodes:
            node.wait_until_ready()


def run(folder: Path, port: int) -> None:
    """The ports after the Router's are the other roles', so that they last from run to run."""
    with ExitStack() as running:
        kinds: dict[str, type[Service]] = {
            "coordination": ZooKeeper,
            "metadata": PostgreSql,
            "deep_storage": Minio,
            "cache": Memcached,
        }
        sections: dict[str, Config] = {"server": {"allow_read": [os.getcwd()]}}
        for section, kind in kinds.items():
            service = running.enter_context(kind(folder / kind.__name__.lower()))
            sections[section] = service.config("ogham")
            print(f"{kind.__name__:<15} {HOST}:{service.port}", flush=True)

        cluster = running.enter_context(Cluster(folder, sections, Node))
        roles = ["router", "broker", "coordinator", "overlord", "middle-manager"]
        names = {role: role for role in roles} | {f"historical-{n}": "historical" for n in (1, 2)}
        for offset, (name, role) in enumerate(names.items()):
            cluster.add(name, role, port + offset if port else 0)
        cluster.start()
        for name, node in cluster.nodes.items():
            print(f"{name:<15} {node.address}  process {node.process.pid}")
        print(
            f"\nThe cluster is ready at {cluster['router'].url}. Its data, logs and configuration"
            f" are in {folder}.\nCtrl-C stops it all.",
            flush=True,
        )
        signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev cluster",
        description="Runs each role as a process, on ZooKeeper, PostgreSQL, MinIO and memcached.",
    )
    parser.add_argument("--data-dir", type=Path, default=Path("ogham-cluster"))
    parser.add_argument("--port", type=int, default=8888, help="the Router's; six more follow it")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run(arguments.data_dir, arguments.port)
    except KeyboardInterrupt:
        print("\nStopped.")
    except (OSError, RuntimeError) as error:
        raise SystemExit(f"Cannot start the cluster: {error}") from None


if __name__ == "__main__":
    main()
