"""The console's files, and the routes that list queries, size columns and infer schemas."""

import gzip
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.kafka import Topic, numbered
from support.server import ApiError, ogham, wait_until
from support.tasks import inline_task, json_lines
from support.uploads import upload, uploaded
from support.web import WebServer, reply


def infer(server, source, **hints):
    source = {"type": "inline", "data": source} if isinstance(source, str) else source
    return server.call("POST", "/ogham/v1/infer", {"inputSource": source} | hints)


def types(inferred):
    return {each["name"]: each["type"] for each in inferred["dimensionsSpec"]["dimensions"]}


def test_the_console_is_served_compressed_and_guarded(server):
    page = server.request("GET", "/")
    assert page.body == server.request("GET", "/console/explore?datasource=a").body
    assert page.headers["Cache-Control"] == "no-cache"
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    policy = page.headers["Content-Security-Policy"]
    assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    lax = [directive for directive in policy.split("; ") if "unsafe" in directive]
    assert lax == ["style-src-attr 'unsafe-inline'"]

    script = re.search(r'src="(/console/assets/[^"]+\.js)"', page.text)[1]
    packed = server.request("GET", script, headers={"Accept-Encoding": "br, gzip"})
    assert packed.headers["Content-Encoding"] == "gzip"
    assert packed.headers["Content-Type"].startswith("text/javascript")
    assert gzip.decompress(packed.body) == server.request("GET", script).body
    assert "## react " in server.request("GET", "/console/assets/licences.md").text
    assert server.request("GET", "/console/assets/..%2Findex.html").status == 404


def test_running_queries_are_listed_by_their_start(server):
    server.run_task(inline_task("t", [{"t": 0, "n": n} for n in range(1000)]))
    endless = "SELECT SUM(a.n * b.n + c.n * d.n) FROM t a, t b, t c, t d -- " + "é" * 20_000
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.sql, endless, context={"sqlQueryId": "slow"})
        (listed,) = wait_until(lambda: server.call("GET", "/ogham/v1/queries"))
        server.request("DELETE", "/druid/v2/slow")
        assert "cancelled" in str(running.exception())
    assert (listed["id"], listed["server"]) == ("slow", f"127.0.0.1:{server.port}")
    assert listed["query"] == endless.encode()[:16_384].decode(errors="ignore")
    wait_until(lambda: server.call("GET", "/ogham/v1/queries") == [])


def test_column_sizes_make_up_the_files(server):
    rows = [{"t": n * 100_000, "n": n * n, "s": f"v{n}", "j": {"k": f"w{n}"}} for n in range(2000)]
    server.run_task(inline_task("d", rows))
    listed = server.call("GET", "/ogham/v1/datasources/d/column-sizes")
    sizes = {size["column"]: size for size in listed}
    assert sizes.keys() == {"__time", "n", "s", "j"}
    assert (sizes["n"]["dictionaryBytes"], sizes["s"]["dictionaryBytes"] > 2000) == (0, True)
    total = sum(
        size["valueBytes"] + size["dictionaryBytes"] + size["indexBytes"] for size in listed
    )
    ((files,),) = server.sql('SELECT SUM("size") FROM sys.segments')
    assert 0.9 * files < total < files
    assert server.call("GET", "/ogham/v1/datasources/none/column-sizes") == []


def test_inference_agrees_with_the_command_and_makes_a_task(server, tmp_path):
    text = "Title\nday;zip;price\n2024-03-01;007;1,5\n2024-03-02;008;2\n"
    source = uploaded(upload(server, text))
    inferred = infer(server, source)
    assert types(inferred) == {"zip": "string", "price": "double"}
    assert (inferred["rows"], inferred["complete"]) == (2, True)
    (tmp_path / "a.csv").write_text(text)
    printed = ogham("ingest", tmp_path / "a.csv", "--into", "d", "--dry-run").stdout
    assert inferred["description"] in printed

    schema = {part: inferred[part] for part in ("timestampSpec", "dimensionsSpec")}
    io = {"inputSource": source, "inputFormat": inferred["inputFormat"]}
    spec = {"dataSchema": schema | {"dataSource": "d"}, "ioConfig": io}
    server.run_task({"type": "index_parallel", "spec": spec})
    assert server.sql("SELECT zip, price FROM d") == [["007", 1.5], ["008", 2.0]]
    assert types(infer(server, "zip\n1\n", header=True, dataSource="d")) == {"zip": "string"}
    assert types(infer(server, "zip\n1\n", header=True, types={"zip": "float"})) == {"zip": "float"}


@pytest.mark.parametrize(
    ("source", "hints", "complaint"),
    [
        ("date,n\n03/04/2024,1\n", {}, "Pass timeFormat"),
        ("a,b\nx,1\n", {"timeColumn": "c"}, 'timeColumn names "c"'),
        ("a,b\nx,1\n", {"format": "xls"}, "format must be"),
        ("a,b\nx,1\n", {"types": {"a": "text"}}, "types.a must be"),
        ("\n", {}, "no rows"),
        ({"type": "http", "uris": ["http://127.0.0.1:1/a"]}, {}, "--allow-fetch"),
    ],
)
def test_inference_says_what_is_wrong(server, source, hints, complaint):
    with pytest.raises(ApiError, match=complaint):
        infer(server, source, **hints)


def test_a_long_remote_text_is_judged_by_its_start(start_server):
    quoted = "n,note\n" + "".join(f'{n},"{"line\n" * 20}"\n' for n in range(100_000))
    rows = [{"n": n, "note": "x" * 100} for n in range(100_000)]
    array = "[" + json_lines(rows).replace("}\n{", "},\n{") + "]"
    bodies = {"/csv": quoted, "/gz": gzip.compress(json_lines(rows).encode(), 1), "/array": array}
    with WebServer() as web:
        server = start_server("--allow-fetch", web.address)
        for path, body in bodies.items():
            inferred = infer(server, {"type": "http", "uris": [web.serve(path, reply(body))]})
            assert types(inferred) == {"n": "long", "note": "string"}
            assert inferred["complete"] == (inferred["rows"] == 100_000) == (path == "/array")


def test_a_topic_is_judged_by_its_latest_records(server, kafka):
    topic = Topic(kafka, "infer", partitions=2)
    request = {"topic": topic.name, "consumerProperties": {"bootstrap.servers": kafka.address}}
    with pytest.raises(ApiError, match="has no records"):
        server.call("POST", "/ogham/v1/infer", request)
    with pytest.raises(ApiError, match='no topic "absent"'):
        server.call("POST", "/ogham/v1/infer", request | {"topic": "absent"})
    topic.send(numbered(2000))
    inferred = server.call("POST", "/ogham/v1/infer", request)
    assert (inferred["inputFormat"], types(inferred)["id"]) == ({"type": "json"}, "long")
    assert inferred["rows"] == len(inferred["sample"].splitlines()) < 2000
    assert '"id": 1999' in inferred["sample"]
