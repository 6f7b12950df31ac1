"""A single server becomes a cluster, whose segments then live out their lives on its backends."""

import pytest

from scripts.cluster import to_toml
from support.cluster import Cluster, wait_until_settled
from support.kafka import Supervisor, Topic, numbered, supervisor_spec
from support.server import ogham, wait_until
from support.upkeep import ALL_TIME, history, ids, kill_task, load, mark, segment_ids, undo


@pytest.mark.parametrize("database", ["postgresql", "mysql"])
def test_a_backup_fills_a_cluster(request, server, tmp_path, zookeeper, minio, kafka, database):
    topic = Topic(kafka, "restored")
    topic.send(numbered(10))
    supervisor = Supervisor(server, supervisor_spec(topic))
    supervisor.wait_for_ids(range(10))
    supervisor.post("suspend")
    wait_until(lambda: supervisor.published_rows() == 10)
    load(server, "t", {1: [1], 2: [2]})
    assert server.cli("backup", "backup").returncode == 0
    topic.send(numbered(10, 20))

    with Cluster(
        tmp_path / "cluster",
        zookeeper,
        metadata=request.getfixturevalue(database).config("restored"),
        deep_storage=minio.config("restored"),
        overlord={"clean_up_period": "200ms", "compaction_period": "200ms"},
    ) as cluster:
        router = cluster.add("front", "query,master")
        cluster.add("data", "data")
        config = tmp_path / "cluster.toml"
        config.write_text(to_toml(router.sections))
        restored = ogham("restore", tmp_path / "backup", "--config", config, cwd=cluster.folder)
        assert restored.returncode == 0, restored.stderr
        cluster.start()
        wait_until_settled(router, 1)
        assert ids(router, "t") == [1, 2]
        Supervisor(router, supervisor_spec(topic)).wait_for_ids(range(20))

        router.run_sql("DELETE FROM t WHERE id = 1")
        undo(router, "t")
        assert ids(router, "t") == [1, 2]
        assert mark(router, "t", "Unused", interval=ALL_TIME) == 2
        assert mark(router, "t", "Used", interval="2024-03-01/P1D") == 1
        router.run_task(kill_task("t"))
        assert history(router, "t")[0]["action"] == "kill"
        assert (ids(router, "t"), len(segment_ids(router, "t"))) == ([1], 1)
        assert "2 datasources" in router.cli("backup", tmp_path / "again").stdout
        assert "clean-up has stopped" not in router.log.read_text()
        assert "compactor will try again" not in router.log.read_text()
