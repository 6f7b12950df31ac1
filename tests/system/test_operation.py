"""Metrics, logs, probes and stopping."""

import json
import re
import signal

import pytest

from support.access import configured
from support.server import PATIENCE_SECONDS, ApiError, ogham, wait_until
from support.slow_queries import HeldQuery, load_numbers
from support.tasks import inline_task

SAMPLE = re.compile(r'([a-z_]+(?:\{(?:[a-z_]+="(?:[^"\\\n]|\\["\\n])*",?)+\})?) ([\d.e+-]+)')


def metrics(server):
    """Each sample's value. Every line must be in Prometheus's format, after its family's type."""
    samples, family = {}, None
    for line in server.request("GET", "/metrics").text.splitlines():
        if line.startswith("# TYPE"):
            family = line.split()[2]
        elif not line.startswith("# HELP"):
            name, value = SAMPLE.fullmatch(line).groups()
            assert name.startswith(family)
            assert name not in samples
            samples[name] = float(value)
    return samples


def test_metrics_count_what_happened(server):
    server.run_task(inline_task("t", [{"t": f"2024-01-0{day}", "n": day} for day in (1, 2, 2)]))
    server.push('a"b', [{"timestamp": time} for time in ("2024-01-01", "2024-01-02", "never")])
    server.flush('a"b')
    for _ in range(2):
        server.sql("SELECT n, COUNT(*) FROM t GROUP BY 1")
    assert server.request("POST", "/druid/v2/sql", {"query": "SELECT nope"}).status == 400

    wait_until(lambda: metrics(server)["ogham_query_seconds_count"] == 3)
    found = metrics(server)
    expected = {
        'ogham_queries_total{outcome="success"}': 2,
        'ogham_queries_total{outcome="invalidInput"}': 1,
        'ogham_query_seconds_bucket{le="+Inf"}': 3,
        'ogham_cache_reads_total{result="hit"}': 2,
        'ogham_cache_reads_total{result="miss"}': 2,
        'ogham_tasks_ended_total{status="success"}': 1,
        'ogham_task_rows_total{datasource="t"}': 3,
        r'ogham_pushed_rows_total{datasource="a\"b"}': 2,
        'ogham_segments{datasource="t"}': 2,
        'ogham_segment_rows{datasource="t"}': 3,
        'ogham_segments_unavailable{datasource="t"}': 0,
    }
    assert {name: found.get(name) for name in expected} == expected
    assert [value for name, value in found.items() if 'fate="unparseable"' in name] == [1]
    assert 0 < found["ogham_memory_anonymous_bytes"] < found["process_resident_memory_bytes"]


def test_structured_logs(tmp_path):
    with configured(tmp_path, log={"format": "json", "queries": True}) as server:
        server.run_task(inline_task("t", [{"t": "2024-01-01"}]) | {"id": 'a"b'})
        server.sql("SELECT '\n\"'", context={"sqlQueryId": "good"})
        with pytest.raises(ApiError):
            server.sql("SELECT nope", context={"sqlQueryId": "bad"})
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert any(line["message"].startswith('Task a"b succeeded') for line in lines)
    logged = (server.data_dir / "logs/queries.jsonl").read_text().splitlines()
    queries = {query["id"]: query for query in map(json.loads, logged)}
    assert (queries["good"]["query"], queries["good"]["outcome"]) == ("SELECT '\n\"'", "success")
    assert queries["bad"]["outcome"] == "invalidInput"
    assert "nope" in queries["bad"]["error"]


def test_sigterm_lets_a_query_finish_and_takes_no_more(tmp_path):
    with configured(tmp_path, server={"drain_timeout": "10m"}) as server:
        load_numbers(server)
        with HeldQuery(server) as query:
            server.process.send_signal(signal.SIGTERM)
            wait_until(lambda: server.request("GET", "/status/health").status == 503)
            assert server.call("GET", "/ogham/v1/live") is True
            with pytest.raises(ApiError, match="stopping"):
                server.sql("SELECT 1")
            assert query.finish() == query.ROWS
        assert server.process.wait(PATIENCE_SECONDS) == 0


def test_draining_has_an_end(tmp_path):
    with configured(tmp_path, server={"drain_timeout": "100ms"}) as server:
        load_numbers(server)
        with HeldQuery(server) as query:
            server.stop()
            assert query.finish() is None


def test_a_second_server_on_the_folder_is_refused(server):
    second = ogham("serve", "--port", 0, cwd=server.folder)
    assert second.returncode == 1
    assert "Another Ogham server is using" in second.stderr
    assert server.sql("SELECT 1") == [[1]]
