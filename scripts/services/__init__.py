"""The real services that a cluster needs, on this machine, for tests, benchmarks and ./dev cluster.

with ZooKeeper(folder) as zookeeper:
    section = zookeeper.config("trial")  # The keys of [coordination].
"""

from scripts.services.hdfs import Hdfs
from scripts.services.kafka import Kafka
from scripts.services.memcached import Memcached
from scripts.services.minio import Minio
from scripts.services.mysql import MySql
from scripts.services.postgresql import PostgreSql
from scripts.services.service import Config, Service
from scripts.services.zookeeper import ZooKeeper

__all__ = [
    "Config",
    "Hdfs",
    "Kafka",
    "Memcached",
    "Minio",
    "MySql",
    "PostgreSql",
    "Service",
    "ZooKeeper",
]
