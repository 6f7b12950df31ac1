"""The input source http, and the sampler."""

import base64
import gzip
import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from support.server import ApiError, Server, task_path
from support.tasks import extern, file_task, json_lines
from support.web import WebServer, reply

SECRET = "marker-secret"


def rows(*numbers):
    return json_lines({"t": 0, "n": n} for n in numbers)


def http(*urls, **fields):
    return {"type": "http", "uris": urls} | fields


@pytest.fixture(scope="module")
def web():
    with WebServer() as web:
        yield web


@pytest.fixture(scope="module")
def mirror():
    with WebServer() as web:
        yield web


@pytest.fixture(scope="module")
def server(tmp_path_factory, web, mirror):
    flags = ["--allow-fetch", web.address, "--allow-fetch", mirror.address]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OGHAM_SERVER_ALLOW_ENV", "WEB_PASSWORD")
        patch.setenv("WEB_PASSWORD", SECRET)
        server = Server(tmp_path_factory.mktemp("http_source"), *flags)
    with server:
        yield server


def load(server, name, source, input_format=None):
    server.run_task(file_task(name, source, input_format))
    return [n for (n,) in server.sql(f"SELECT n FROM {name} ORDER BY n")]


def sample(server, task, **config):
    return server.call("POST", "/druid/indexer/v1/sampler", task | {"samplerConfig": config})


def test_subtasks_download_plain_chunked_and_redirected_files(server, web):
    chunks = f"{len(rows(2)):x}\r\n{rows(2)}\r\n0\r\n\r\n"
    web.serve("/moved/c", reply(gzip.compress(rows(3).encode())))
    source = http(
        web.serve("/a?x=1", reply(rows(1))),
        web.serve("/b", reply(chunks, content_length=None, transfer_encoding="chunked")),
        web.serve("/c", reply("Moved", 302, location="moved/c")),
    )
    task = file_task("three", source)
    task["spec"]["tuningConfig"]["maxNumConcurrentSubTasks"] = 2
    server.run_task(task)
    assert server.sql("SELECT n FROM three ORDER BY n") == [[1], [2], [3]]


def test_parquet_is_downloaded_too(server, web):
    file = pa.BufferOutputStream()
    parquet.write_table(pa.table({"t": [0], "n": [7]}), file)
    source = http(web.serve("/p", reply(file.getvalue().to_pybytes())))
    assert load(server, "columns", source, {"type": "parquet"}) == [7]


def test_a_broken_download_is_fetched_again_from_its_start(server, web):
    broken = reply(rows(1), content_length=len(rows(1, 2)))
    source = http(web.serve("/again", broken, reply(status=503), reply(rows(1, 2))))
    assert load(server, "again", source) == [1, 2]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (reply(rows(1), content_length=999), "partial file"),
        (reply("1\r\n\n\r\n", content_length=None, transfer_encoding="chunked"), "partial file"),
        (reply(rows(1), content_length=None), "would look whole"),
        (reply(rows(1), 206), "the status is 206"),
        (reply(rows(1), 404), "the status is 404"),
        (reply(status=302, location="/bad"), "more than 5 times"),
        (reply(status=302, location="file:///rows.json"), "other than http or https"),
    ],
    ids=["short", "unfinished", "unmarked", "partial", "absent", "loop", "file"],
)
def test_only_a_whole_file_is_loaded(server, web, answer, cause):
    assert cause in server.failure(file_task("never", http(web.serve("/bad", answer))))


def test_an_object_whose_size_s3_does_not_list_is_not_taken_for_empty(server, web):
    objects = "<Contents><Key>a</Key><Size>9</Size></Contents><Contents><Key>b</Key></Contents>"
    listing = f"<ListBucketResult><IsTruncated>false</IsTruncated>{objects}</ListBucketResult>"
    web.serve("/lake/?list-type=2&prefix=", reply(listing))
    source = {"type": "s3", "prefixes": ["s3://lake/"]}
    source["endpointConfig"] = {"url": f"http://{web.address}"}
    assert "is not one of S3's" in server.failure(file_task("unsized", source))


def test_a_private_address_is_never_dialled_unless_it_is_listed(server, web):
    with WebServer() as unlisted:
        url = unlisted.serve("/x", reply(rows(1)))
        by_name, as_number = (url.replace("127.0.0.1", host) for host in ("localhost", "0x7f.1"))
        for way in [url, by_name, as_number, web.serve("/out", reply(status=307, location=url))]:
            assert "--allow-fetch" in server.failure(file_task("never", http(way)))
        table = extern(http(url), {"type": "json"}, "n BIGINT")
        assert "--allow-fetch" in server.failure(f"SELECT * FROM {table}")
        with pytest.raises(ApiError, match="--allow-fetch"):
            sample(server, file_task("never", http(url)))
        assert unlisted.requests == []
    assert "must start with http" in server.failure(file_task("never", http("file:///rows.json")))


@pytest.mark.parametrize(
    "password",
    [
        SECRET,
        {"type": "default", "password": SECRET},
        {"type": "environment", "variable": "WEB_PASSWORD"},
    ],
)
def test_a_password_goes_only_to_its_own_server(server, web, mirror, password):
    url = web.serve("/in", reply(status=302, location=mirror.serve("/x", reply(rows(1)))))
    source = http(url, httpAuthenticationUsername="ann", httpAuthenticationPassword=password)
    statement = {"query": f"SELECT * FROM {extern(source, {'type': 'json'}, 'n BIGINT')}"}
    for task_id in (
        server.submit(file_task("secret", source)),
        server.call("POST", "/druid/v2/sql/task", statement)["taskId"],
    ):
        assert server.wait_for(task_id)["status"] == "SUCCESS"
        for part in ("", "/reports", "/log"):
            assert SECRET not in server.request("GET", task_path(task_id) + part).text
    basic = base64.b64encode(f"ann:{SECRET}".encode()).decode()
    assert web.requests[-1]["Authorization"] == f"Basic {basic}"
    assert "Authorization" not in mirror.requests[-1]
    assert SECRET not in server.log.read_text()


def test_only_listed_variables_are_read(server, web):
    password = {"type": "environment", "variable": "HOME"}
    source = http(web.serve("/v", reply(rows(1))), httpAuthenticationPassword=password)
    assert "server.allow_env" in server.failure(file_task("never", source))


def test_the_sampler_shows_what_becomes_of_each_record(server):
    data = '{"t": 3600001, "s": "a", "n": "x"}\n{oops\n{"t": "soon"}\n{"t": 0, "s": "drop"}\n'
    data += '{"t": 0, "s": "b", "n": 2, "more": [1.5]}\n{"t": 0}\n'
    dimensions = {"dimensions": [{"type": "long", "name": "n"}], "useSchemaDiscovery": True}
    task = file_task("sampled", {"type": "inline", "data": data}, **dimensions)
    schema = task["spec"]["dataSchema"]
    schema["granularitySpec"]["queryGranularity"] = "hour"
    schema["transformSpec"] = {"filter": {"type": "expression", "expression": "s != 'drop'"}}
    schema["metricsSpec"] = [{"type": "count", "name": "rows"}]

    answer = sample(server, task, numRows=5)
    assert (answer["numRowsRead"], answer["numRowsIndexed"]) == (5, 2)
    flawed, broken, untimed, good = answer["data"]
    assert flawed["parsed"] == {"__time": 3600000, "n": None, "rows": 1, "s": "a", "more": None}
    assert "is not a number" in flawed["error"]
    assert (broken["unparseable"], broken["input"]) == (True, {"record": "{oops"})
    assert (untimed["unparseable"], untimed["input"]["t"]) == (True, "soon")
    assert good == {
        "input": {"t": 0, "s": "b", "n": 2, "more": [1.5]},
        "parsed": {"__time": 0, "n": 2, "rows": 1, "s": "b", "more": [1.5]},
    }
    assert answer["logicalSegmentSchema"][-1] == {"name": "more", "type": "ARRAY<DOUBLE>"}
    assert "sampled" not in json.dumps(server.call("GET", "/druid/indexer/v1/tasks"))


def test_the_sampler_needs_no_schema_and_only_the_start_of_a_download(server, web):
    endless = reply(rows(1) * 600_000, content_length=2**40)
    task = file_task("", http(web.serve("/large", endless)))
    del task["spec"]["dataSchema"]
    answer = sample(server, task)
    assert answer["numRowsRead"] == len(answer["data"]) == 200
    assert answer["data"][0]["parsed"] == {"__time": 0, "t": "0", "n": "1"}


def test_the_sampler_reads_only_allowed_folders(server, tmp_path):
    (tmp_path / "rows").write_text(rows(1))
    with pytest.raises(ApiError, match="--allow-read"):
        sample(server, file_task("d", {"type": "local", "files": [str(tmp_path / "rows")]}))
