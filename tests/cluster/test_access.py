"""A cluster with TLS and authentication on every port."""

import re
from contextlib import suppress
from types import SimpleNamespace

import pytest

from scripts.cluster import Cluster
from support import cluster as support
from support.access import AUTH, MARKER, Client, admin_of, make_certificate
from support.kafka import SUPERVISORS, Topic, numbered, supervisor_spec
from support.server import ApiError, task_path, wait_until
from support.tasks import inline_task
from support.workload import FAILURES

SECRET = f"{MARKER} cluster ".ljust(32, "s")


class TlsNode(support.Node):
    def is_ready(self):
        with suppress(*FAILURES):
            client = Client(self, ca_file=self.sections["tls"]["cert_file"])
            return client.request("GET", "/status/health").body == b"true"
        return False


@pytest.fixture(scope="module")
def secured(tmp_path_factory, zookeeper):
    folder = tmp_path_factory.mktemp("access")
    tls = make_certificate(folder)
    shared = support.Cluster(folder, zookeeper, auth=AUTH | {"cluster_secret": SECRET}, tls=tls)
    with Cluster(folder, shared.sections, TlsNode) as cluster:
        for role in ("router", "broker", "master", "data"):
            cluster.add(role, role)
        cluster.start()
        admin = admin_of(cluster["router"], tls["ca_file"])
        wait_until(lambda: admin.request("GET", "/druid/indexer/v1/workers").text.count("worker"))
        yield cluster, admin
    for log in [*folder.rglob("*.log"), *folder.rglob("*.jsonl")]:
        assert MARKER.encode() not in log.read_bytes(), log


def test_rights_hold_through_the_router_and_on_every_port(secured):
    cluster, admin = secured
    writer = admin.add_user("writer", write=["mine"])
    admin.run_task(inline_task("theirs", [{"t": "2024-01-01", "id": 0}]))
    writer.run_task(inline_task("mine", [{"t": "2024-01-01", "id": 1}]))
    writer.push("mine", [{"t": "2024-01-02", "id": 2}])
    assert writer.sql("SELECT id FROM mine ORDER BY 1") == [[1], [2]]
    with pytest.raises(ApiError, match="may not read"):
        writer.sql("SELECT * FROM theirs")
    anonymous_jdbc = {"request": "openConnection", "connectionId": "c", "info": {}}
    nobody = Client(cluster["router"], ca_file=admin.ca_file)
    assert "Sign in" in nobody.request("POST", "/druid/v2/sql/avatica", anonymous_jdbc).text

    def statuses(headers, method, path):
        clients = (Client(node, headers, admin.ca_file) for node in cluster.nodes.values())
        return {client.request(method, path).status for client in clients}

    assert statuses({}, "POST", "/ogham/internal/v1/fragment") == {401}
    assert statuses(admin.headers, "GET", "/ogham/internal/v1/accounts") == {403}
    assert statuses(writer.headers, "GET", "/status") == {200}
    admin.call("DELETE", "/ogham/v1/users/writer")
    assert statuses(writer.headers, "GET", "/status") == {401}


def test_a_supervisor_and_its_peon(secured, kafka):
    _, admin = secured
    topic = Topic(kafka, "access")
    topic.send(numbered(10))
    spec = supervisor_spec(topic)
    spec["spec"]["ioConfig"]["consumerProperties"]["sasl.password"] = f"{MARKER} kafka"
    owner = admin.add_user("owner", write=["events"], external=True)
    reader = admin.add_user("reader", read=["events"], write=["other"])
    stranger = admin.add_user("stranger", write=["other"], external=True)
    owner.call("POST", SUPERVISORS, spec)
    count = {"query": "SELECT COUNT(*) AS n FROM events"}
    wait_until(lambda: reader.request("POST", "/druid/v2/sql", count).text == '[{"n":10}]\n')

    assert reader.sql("SELECT supervisor_id FROM sys.supervisors") == [["events"]]
    assert stranger.sql("SELECT * FROM sys.supervisors") == stranger.call("GET", SUPERVISORS) == []
    for detail in ("", "/status", "/stats", "/health"):
        assert reader.request("GET", f"{SUPERVISORS}/events{detail}").status in (200, 503)
        assert stranger.request("GET", f"{SUPERVISORS}/events{detail}").status == 403
    for order in ("suspend", "resume", "terminate", "reset", "resetOffsets", "taskGroups/handoff"):
        body = {"taskGroupIds": [0]}
        assert reader.request("POST", f"{SUPERVISORS}/events/{order}", body).status == 403
    takeover = supervisor_spec(topic, datasource="other") | {"id": "events"}
    assert stranger.request("POST", SUPERVISORS, takeover).status == 403
    admin.call("GET", f"{SUPERVISORS}/history")
    admin.sql("SELECT * FROM sys.supervisors")
    assert not any(MARKER in reply.text for reply in admin.replies + reader.replies)

    (task,) = owner.call("GET", "/druid/indexer/v1/runningTasks")
    log = owner.request("GET", f"{task_path(task['id'])}/log").text
    peon = SimpleNamespace(port=int(re.search(r"Answering queries at [\d.]+:(\d+)", log)[1]))
    reply = Client(peon, ca_file=admin.ca_file).request("POST", "/ogham/internal/v1/fragment")
    assert reply.status == 401
    master = admin_of(secured[0]["master"], admin.ca_file)
    assert 'ogham_kafka_lag_records{supervisor="events"}' in master.request("GET", "/metrics").text


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [("secret", "same auth.cluster_secret"), ("authority", "TLS failed")],
)
def test_a_broker_that_is_not_one_of_them_gets_no_rows(secured, tmp_path, mistake, complaint):
    cluster, admin = secured
    admin.run_task(inline_task(mistake, [{"t": "2024-01-01", "id": 0}]))
    other = {"auth": {"cluster_secret": "x" * 32}}
    if mistake == "authority":
        other = {"tls": {"ca_file": make_certificate(tmp_path)["ca_file"]}}
    outsider = cluster.add(mistake, "broker", **other)
    outsider.start()
    with pytest.raises(ApiError, match=complaint):
        admin_of(outsider, admin.ca_file).sql(f"SELECT SUM(id) FROM {mistake}")
    cluster.nodes.pop(mistake).close()
