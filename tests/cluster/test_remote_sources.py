"""The input sources s3 and hdfs, against real services. Every endpoint is on loopback."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlsplit

import pytest
from pyarrow.fs import S3FileSystem

from scripts.cluster import to_toml
from scripts.services.minio import ACCESS_KEY_ID, BUCKET, SECRET_ACCESS_KEY
from support.cluster import Cluster
from support.server import Server, task_path
from support.tasks import file_task, json_lines
from support.web import WebServer, reply

KEYS = {"accessKeyId": ACCESS_KEY_ID, "secretAccessKey": SECRET_ACCESS_KEY}
ODD_NAME = "a b+ü&=%.json"


def row(n):
    return json_lines([{"t": 0, "n": n}]).encode()


def load(server, source, subtasks=1):
    task = file_task("d", source)
    task["spec"]["tuningConfig"]["maxNumConcurrentSubTasks"] = subtasks
    server.run_task(task)
    return [n for (n,) in server.sql("SELECT n FROM d ORDER BY n")]


def failure(server, source):
    return server.failure(file_task("d", source))


def s3(**paths):
    """Takes keys, as `uris` or `prefixes`."""
    uris = {field: [f"s3://{BUCKET}/{quote(key)}" for key in keys] for field, keys in paths.items()}
    return {"type": "s3"} | uris


@pytest.fixture(scope="module")
def endpoint(minio):
    """That of MinIO, which then holds the objects of these tests."""
    url = minio.config("sources")["endpoint"]
    files = S3FileSystem(
        access_key=ACCESS_KEY_ID,
        secret_key=SECRET_ACCESS_KEY,
        region="us-east-1",
        endpoint_override=url,
        allow_delayed_open=True,
    )
    objects = {"open/1.json": row(1), f"open/sub/{ODD_NAME}": row(2), "open/empty.json": b""}
    objects |= {"open-not/3.json": row(3), "many/z.json": row(4)}
    objects |= {f"many/{number}.txt": b"x" for number in range(1000)}  # Fills a page.

    def put(key):
        with files.open_output_stream(f"{BUCKET}/{key}") as stream:
            stream.write(objects[key])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(put, objects))
    return url


def test_s3_with_the_keys_and_the_endpoint_of_a_spec(start_server, endpoint):
    server = start_server("--allow-fetch", urlsplit(endpoint).netloc)
    there = {"endpointConfig": {"url": endpoint}, "properties": KEYS}
    assert load(server, s3(prefixes=["open/", "open/sub"]) | there) == [1, 2]
    assert load(server, s3(uris=[f"open/sub/{ODD_NAME}"]) | there) == [2]
    objects = [{"bucket": BUCKET, "path": "open-not/3.json"}]
    assert load(server, {"type": "s3", "objects": objects} | there) == [3]
    globbed = s3(prefixes=["many/", "open/"]) | {"objectGlob": "{many,open}/*.json"}
    assert load(server, globbed | there) == [1, 4]

    assert "NoSuchKey" in failure(server, s3(uris=["absent"]) | there)
    assert "No object" in failure(server, s3(prefixes=["absent"]) | there)
    wrong = there | {"properties": KEYS | {"secretAccessKey": "wrong"}}
    assert "SignatureDoesNotMatch" in failure(server, s3(uris=["open/1.json"]) | wrong)
    for task in server.call("GET", "/druid/indexer/v1/tasks"):
        assert SECRET_ACCESS_KEY not in server.request("GET", task_path(task["id"])).text


def test_s3_with_the_servers_own_keys(tmp_path, zookeeper, minio, endpoint):
    with WebServer() as web:
        allowed = {"allow_s3": [f"s3://{BUCKET}/open"], "allow_fetch": [web.address]}
        with Cluster(tmp_path, zookeeper, deep_storage=minio.config("own"), server=allowed) as all_:
            server = all_.add("all", "master,query,data")
            all_.start()
            assert load(server, s3(prefixes=["open/"]), subtasks=2) == [1, 2]
            assert "server.allow_s3" in failure(server, s3(uris=["open-not/3.json"]))
            assert "server.allow_s3" in failure(server, s3(prefixes=["open"]))
            assert "its key has . or .." in failure(server, s3(uris=["open/../open-not/3.json"]))

            allowed_object = s3(uris=["open/1.json"])
            named = {"endpointConfig": {"url": endpoint}}
            assert "--allow-fetch" in failure(server, allowed_object | named)
            web.serve(f"/{BUCKET}/open/1.json", reply(row(9)))
            named = {"endpointConfig": {"url": f"http://{web.address}"}}
            assert load(server, allowed_object | named) == [9]
            assert "Authorization" not in web.requests[0]
            region = {"endpointConfig": {"signingRegion": "a.b/"}}
            assert "a bucket or a region" in failure(server, allowed_object | region)


def put_in_hdfs(hdfs, path, data):
    create = f"/webhdfs/v1{quote(path)}?op=CREATE&noredirect=true&user.name=ogham"
    target = urlsplit(json.loads(hdfs.http("PUT", create)[1])["Location"])
    assert hdfs.http("PUT", f"{target.path}?{target.query}", target.port, data)[0] == 201


def test_hdfs(tmp_path, start_server, hdfs):
    files = {"a/1.json": row(1), "a/_SUCCESS": b"x", "a/empty": b"", "b/sub/x y.json": row(2)}
    for path, data in files.items():
        put_in_hdfs(hdfs, f"/sources/open/{path}", data)
    put_in_hdfs(hdfs, "/sources/closed/3.json", row(3))

    def paths(given):
        return {"type": "hdfs", "paths": given}

    sections = {"deep_storage": hdfs.config("sources"), "server": {"allow_hdfs": ["/sources/open"]}}
    (tmp_path / "ogham.toml").write_text(to_toml(sections))
    own = start_server("--config", "ogham.toml")
    assert load(own, paths("/sources/open")) == [1, 2]
    assert load(own, paths(["hdfs:///sources/open/{a,c}/*.json"])) == [1]
    assert "server.allow_hdfs" in failure(own, paths("/sources/closed"))
    assert "server.allow_hdfs" in failure(own, paths("/sources/open/../closed"))
    assert "does not exist" in failure(own, paths("/sources/open/absent"))
    root = f"webhdfs://127.0.0.1:{hdfs.port}/sources"
    assert "--allow-fetch" in failure(own, paths(f"{root}/closed"))

    (tmp_path / "other").mkdir()
    with Server(tmp_path / "other", "--allow-fetch", "127.0.0.1") as other:
        assert load(other, paths(f"{root}/closed/3.json, {root}/*/*/sub")) == [2, 3]
        assert "name a NameNode" in failure(other, paths("/sources/open"))
