import os
from contextlib import ExitStack

import pytest

from scripts.services import Hdfs, Kafka, Memcached, Minio, MySql, PostgreSql, ZooKeeper
from support.server import Server

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def service_fixture(name, kind):
    """A real service that all tests share. One that breaks it must start() it again."""

    @pytest.fixture(scope="session", name=name)
    def fixture(tmp_path_factory):
        with kind(tmp_path_factory.mktemp(name), syncs=False) as service:
            yield service

    return fixture


zookeeper = service_fixture("zookeeper", ZooKeeper)
postgresql = service_fixture("postgresql", PostgreSql)
mysql = service_fixture("mysql", MySql)
minio = service_fixture("minio", Minio)
hdfs = service_fixture("hdfs", Hdfs)
memcached = service_fixture("memcached", Memcached)
kafka = service_fixture("kafka", Kafka)


@pytest.fixture
def start_server(tmp_path):
    """Starts a server with the given flags, working in tmp_path, and stops it after the test."""
    with ExitStack() as servers:
        yield lambda *flags: servers.enter_context(Server(tmp_path, *flags))


@pytest.fixture
def server(start_server):
    """A new, empty server for one test."""
    return start_server()
