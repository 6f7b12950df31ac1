"""Druid's supervisor API, what it refuses, and how it keeps secrets."""

import json
import shutil

import pytest

from scripts.services.kafka import PASSWORD, USER
from scripts.services.service import make_certificate
from support.kafka import SUPERVISORS, Supervisor, Topic, numbered, supervisor_spec
from support.server import ApiError, task_path, wait_until
from support.tasks import inline_task


@pytest.fixture(scope="module")
def topic(kafka):
    topic = Topic(kafka, "api", partitions=2)
    topic.send(numbered(10))
    return topic


@pytest.fixture
def start_configured(start_server, tmp_path):
    def start(toml):
        (tmp_path / "ogham.toml").write_text(toml)
        return start_server("--config", "ogham.toml")

    return start


def jaas(password):
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    return f"{module} required username='{USER}' password = \"{password}\";"


def secure_spec(topic, server, datasource="events", host="127.0.0.1", **properties):
    shutil.copy(topic.kafka.certificate, server.folder / "kafka.pem")
    properties = {
        "bootstrap.servers": f"{host}:{topic.kafka.secure_port}",
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": "PLAIN",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": str(server.folder / "kafka.pem"),
    } | {name.replace("_", "."): value for name, value in properties.items()}
    return supervisor_spec(topic, datasource=datasource, consumerProperties=properties)


def from_environment(variable):
    provider = {"type": "environment", "variables": {"sasl.jaas.config": variable}}
    return {"druid_dynamic_config_provider": provider}


def test_the_life_of_a_supervisor(server, topic):
    spec = supervisor_spec(topic, taskCount=2) | {"id": "my reader"}
    supervisor = Supervisor(server, spec)
    supervisor.wait_for_ids(range(10))
    assert server.call("GET", SUPERVISORS) == ["my reader"]
    shown = supervisor.get()
    assert (shown["spec"], shown["ioConfig"]) == (spec["spec"], spec["spec"]["ioConfig"])

    status = supervisor.wait_for_status(lambda s: s["currentOffsets"] == {"0": 5, "1": 5})
    assert (status["stream"], status["partitions"], status["aggregateLag"]) == (topic.name, 2, 0)
    assert sorted(list(task["lag"].items()) for task in status["activeTasks"]) == [
        [("0", 0)],
        [("1", 0)],
    ]

    def processed():
        return {
            group: [task["totals"]["buildSegments"]["processed"] for task in tasks.values()]
            for group, tasks in supervisor.get("/stats").items()
        }

    wait_until(lambda: processed() == {"0": [5], "1": [5]})
    [listed] = server.call("GET", f"{SUPERVISORS}?full")
    assert (listed["state"], listed["healthy"], listed["spec"]) == ("RUNNING", True, shown)
    query = "SELECT supervisor_id, datasource, detailed_state, healthy, source FROM sys.supervisors"
    wait_until(lambda: server.sql(query) == [["my reader", "events", "RUNNING", 1, topic.name]])

    server.call("POST", f"{SUPERVISORS}?skipRestartIfUnmodified=true", shown)
    assert len(supervisor.get("/history")) == 1
    handoff = server.request("POST", f"{supervisor.path}/taskGroups/handoff", {"taskGroupIds": [1]})
    assert handoff.status == 202
    wait_until(lambda: supervisor.status()["publishedOffsets"] == {"0": 0, "1": 5})

    with pytest.raises(ApiError, match="already running"):
        supervisor.post("resume")
    assert supervisor.post("suspend")["suspended"]
    [listed] = server.call("GET", f"{SUPERVISORS}?state=true")
    assert (listed["state"], listed["suspended"]) == ("SUSPENDED", True)
    assert server.call("POST", f"{SUPERVISORS}/resumeAll") == {"status": "success"}
    server.call("POST", f"{SUPERVISORS}/suspendAll")
    server.call("POST", f"{SUPERVISORS}/terminateAll")
    supervisor.wait_for_no_tasks()
    server.restart()

    assert server.call("GET", SUPERVISORS) == server.sql(query) == []
    for method, route in [
        ("GET", ""),
        ("GET", "/status"),
        ("POST", "/reset"),
        ("POST", "/shutdown"),
    ]:
        assert server.request(method, supervisor.path + route).status == 404
    history = supervisor.get("/history")
    assert history[0]["spec"]["type"] == "NoopSupervisorSpec"
    assert [entry["spec"]["suspended"] for entry in history[1:]] == [True, False, True, False]
    assert supervisor.get("/history?count=2") == history[:2]
    assert server.call("GET", f"{SUPERVISORS}/history") == {"my reader": history}

    # Its offsets outlive it.
    Supervisor(server, spec).wait_for_readers(2)
    supervisor.post("shutdown")
    supervisor.wait_for_no_tasks()
    supervisor.wait_for_ids(range(10))
    Supervisor(
        server, supervisor_spec(topic, datasource="other") | {"id": "my reader"}
    ).wait_for_ids(range(10))


def test_offsets_can_be_set_before_the_first_task_and_under_a_running_one(server, topic):
    supervisor = Supervisor(server, supervisor_spec(topic) | {"suspended": True})
    with pytest.raises(ApiError, match="does not read partition 2"):
        supervisor.reset_offsets(topic, {"2": 0})
    supervisor.reset_offsets(topic, {"0": 4})
    supervisor.post("resume")
    supervisor.wait_for_ids([1, 3, 5, 7, 8, 9])
    supervisor.reset_offsets(topic, {"1": 3})
    wait_until(lambda: supervisor.rows() == [[7], [8], [9]])


def test_what_cannot_work_is_refused_by_name(server, topic):
    def properties(**more):
        given = {name.replace("_", "."): value for name, value in more.items()}
        return {"consumerProperties": {"bootstrap.servers": topic.kafka.address} | given}

    for io, complaint in [
        ({"topic": None}, "either topic or topicPattern"),
        ({"topic": "a:b"}, "ioConfig.topic must be"),
        ({"topic": None, "topicPattern": "("}, "topicPattern: This is no regular expression"),
        ({"taskCount": 0}, "ioConfig.taskCount"),
        ({"taskDuration": "soon"}, "ioConfig.taskDuration"),
        ({"inputFormat": {"type": "avro_stream"}}, "avro_stream"),
        ({"autoScalerConfig": {"enableTaskAutoScaler": True}}, "enableTaskAutoScaler"),
        ({"consumerProperties": {}}, "bootstrap.servers is required"),
        (properties(plugin_library_paths="absent.so"), "not allow .* plugin.library.paths"),
        (properties(sasl_kerberos_kinit_cmd="true"), "not allow .* sasl.kerberos.kinit.cmd"),
        (properties(sasl_mechanism="GSSAPI"), "sasl.mechanism must be one of"),
        (properties(security_protocol="SASL_PLAINTEXT"), "needs sasl.mechanism"),
        (properties(ssl_endpoint_identification_algorithm=""), "must be one of: https"),
        (properties(ssl_ca_location=str(topic.kafka.certificate)), "allow.read"),
        (properties(fetch_min_bytes="many"), "fetch.min.bytes has a value that is not valid"),
        (properties(**from_environment("HOME")), "HOME. List it in server.allow_env"),
        (properties(sasl_password="[redacted]"), "Give the secrets again"),
    ]:
        with pytest.raises(ApiError, match=complaint):
            Supervisor(server, supervisor_spec(topic, **io))
    with pytest.raises(ApiError, match="kinesis"):
        Supervisor(server, supervisor_spec(topic) | {"type": "kinesis"})
    assert server.call("GET", f"{SUPERVISORS}/history") == {}

    Supervisor(server, supervisor_spec(topic))
    with pytest.raises(ApiError, match="writes to datasource events"):
        Supervisor(server, supervisor_spec(topic, datasource="other") | {"id": "events"})


def test_streams_have_slots_of_their_own_and_say_when_those_run_out(start_configured, topic):
    server = start_configured("[middle_manager]\nslots = 1\nstream_slots = 1\n")
    supervisor = Supervisor(server, supervisor_spec(topic, taskCount=2))
    wait_until(lambda: len(supervisor.rows() or []) == 5)
    server.run_task(inline_task("events", [{"t": "2024-01-01", "id": 100}], append=True))
    assert server.call("GET", "/ogham/v1/locks") == []
    assert supervisor.wait_for_problem("middle_manager.stream_slots")["state"] == "UNHEALTHY_TASKS"
    Supervisor(server, supervisor_spec(topic))
    supervisor.wait_for_ids([*range(10), 100])


def test_tasks_that_keep_failing_are_explained_and_publish_nothing(server, topic):
    bad_times = {"timestampSpec": {"column": "absent"}}
    spec = supervisor_spec(topic, schema=bad_times, tuning={"maxParseExceptions": 0})
    supervisor = Supervisor(server, spec)
    assert "maxParseExceptions" in supervisor.wait_for_problem("keep failing")["problem"]
    Supervisor(server, supervisor_spec(topic))
    supervisor.wait_for_ids(range(10))


def test_sasl_over_tls_shows_its_secret_nowhere(start_configured, topic, monkeypatch):
    monkeypatch.setenv("KAFKA_JAAS", jaas(PASSWORD))
    server = start_configured('[server]\nallow_env = ["KAFKA_JAAS"]\n')
    wrong_password = f"{PASSWORD}-wrong"
    inline, provided, wrong = supervisors = [
        Supervisor(server, secure_spec(topic, server, name, **properties))
        for name, properties in {
            "inline": {"sasl_jaas_config": jaas(PASSWORD)},
            "provided": from_environment("KAFKA_JAAS") | {"sasl_mechanism": "SCRAM-SHA-512"},
            "wrong": {"sasl_username": USER, "sasl_password": wrong_password},
        }.items()
    ]
    inline.wait_for_ids(range(10))
    provided.wait_for_ids(range(10))
    status = wrong.wait_for_problem("Kafka refused the credentials")
    assert status["detailedState"] == "UNABLE_TO_CONNECT_TO_STREAM"

    # What is shown can be sent back, but not to take the secret elsewhere.
    shown = inline.get()
    shown["spec"]["ioConfig"]["taskCount"] = 2
    Supervisor(server, shown).wait_for_readers(2)
    inline.wait_for_status(lambda status: status["healthy"] and status["latestOffsets"])
    shown["spec"]["ioConfig"]["consumerProperties"]["bootstrap.servers"] = topic.kafka.address
    with pytest.raises(ApiError, match="Give the secrets again"):
        Supervisor(server, shown)

    outputs = [json.dumps(inline.post("suspend"))]
    paths = [f"{SUPERVISORS}?full", f"{SUPERVISORS}/history", "/druid/indexer/v1/tasks"]
    for supervisor in supervisors:
        paths += [supervisor.path + route for route in ("", "/status", "/stats", "/history")]
        for task in supervisor.tasks():
            paths += [task_path(task) + route for route in ("", "/status", "/reports", "/log")]
    replies = [server.request("GET", path) for path in paths]
    assert {reply.status for reply in replies} == {200}
    outputs += [reply.text for reply in replies]
    outputs += [str(server.sql(f"SELECT * FROM sys.{table}")) for table in ("supervisors", "tasks")]
    everything = "\n".join([*outputs, server.log.read_text()])
    assert "[redacted]" in everything
    assert PASSWORD not in everything


def test_a_client_can_show_a_certificate(server, topic):
    key = (topic.kafka.folder / "server.key").read_text()
    spec = secure_spec(
        topic,
        server,
        bootstrap_servers=f"127.0.0.1:{topic.kafka.mutual_port}",
        security_protocol="SSL",
        ssl_keystore_certificate_chain=topic.kafka.certificate.read_text(),
        ssl_keystore_key=key,
    )
    supervisor = Supervisor(server, spec)
    supervisor.wait_for_ids(range(10))
    assert supervisor.get()["ioConfig"]["consumerProperties"]["ssl.keystore.key"] == "[redacted]"


def test_tls_checks_the_authority_and_the_host_name(server, topic):
    make_certificate(server.folder)
    credentials = {"sasl_jaas_config": jaas(PASSWORD)}
    stranger = {"ssl_truststore_location": str(server.folder / "server.crt")}
    for supervisor in [
        Supervisor(server, secure_spec(topic, server, "authority", **credentials, **stranger)),
        Supervisor(server, secure_spec(topic, server, "host", host="localhost", **credentials)),
    ]:
        supervisor.wait_for_problem("certificate verify failed")
        assert supervisor.tasks() == {}
