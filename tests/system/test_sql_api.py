"""POST /druid/v2/sql as Druid's clients use it."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.server import ApiError, Server, wait_until
from support.tasks import inline_task

SQL = "/druid/v2/sql"
CITIES = "SELECT city, n FROM visits ORDER BY n"
ENDLESS = "SELECT SUM(a.n * b.n + c.n) FROM numbers a CROSS JOIN numbers b CROSS JOIN numbers c"
NUMBERS = 100_000


@pytest.fixture(scope="module", params=["direct", "serialised"])
def server(request, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("sql"), "--transport", request.param) as server:
        visits = [
            {"t": "2024-01-01T00:00:00Z", "city": "北京", "n": 1},
            {"t": "2024-01-02T00:00:00Z", "city": 'a,"b"', "n": 2},
        ]
        server.run_task(inline_task("visits", visits))
        numbers = [{"t": 1_700_000_000_000 + n, "n": n, "s": f"s{n}"} for n in range(NUMBERS)]
        server.run_task(inline_task("numbers", numbers))
        yield server


@pytest.mark.parametrize(
    ("result_format", "content_type", "body"),
    [
        ("object", "application/json", '[{"city":"北京","n":1},{"city":"a,\\"b\\"","n":2}]\n'),
        ("array", "application/json", '[["北京",1],["a,\\"b\\"",2]]\n'),
        ("objectLines", "text/plain", '{"city":"北京","n":1}\n{"city":"a,\\"b\\"","n":2}\n\n'),
        ("arrayLines", "text/plain", '["北京",1]\n["a,\\"b\\"",2]\n\n'),
        ("csv", "text/csv", '北京,1\n"a,""b""",2\n\n'),
    ],
)
def test_result_formats(server, result_format, content_type, body):
    reply = server.request("POST", SQL, {"query": CITIES, "resultFormat": result_format})
    assert (reply.status, reply.headers.get_content_type(), reply.text) == (200, content_type, body)


def test_header_rows_and_response_headers(server):
    headers = {"header": True, "typesHeader": "true", "sqlTypesHeader": True}
    request = {"query": CITIES, "resultFormat": "array", "context": {"sqlQueryId": "mine"}}
    reply = server.request("POST", SQL + "/", request | headers)
    assert reply.json()[:3] == [["city", "n"], ["STRING", "LONG"], ["VARCHAR", "BIGINT"]]
    assert reply.headers["X-Druid-SQL-Header-Included"] == "yes"
    assert reply.headers["X-Druid-SQL-Query-Id"] == "mine"
    assert reply.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/plain; charset=utf-8", "SELECT 1 + 1 AS x"),
        ("application/x-www-form-urlencoded", "SELECT+1%20%2B+1+AS+x"),
    ],
)
def test_text_bodies(server, content_type, body):
    assert server.request("POST", SQL, body, {"Content-Type": content_type}).json() == [{"x": 2}]


def test_parameters(server):
    values = [
        ("VARCHAR", "it's; --"),
        ("BIGINT", "9007199254740993"),
        ("DOUBLE", 0.1),
        ("BOOLEAN", True),
        ("TIMESTAMP", "2024-01-02 03:04:05"),
        ("VARCHAR", None),
    ]
    parameters = [{"type": kind, "value": value} for kind, value in values]
    assert server.sql("SELECT ?, ?, ?, ?, ?, ?", parameters=parameters) == [
        ["it's; --", 9007199254740993, 0.1, True, "2024-01-02T03:04:05.000Z", None]
    ]


def test_context(server):
    context = {"sqlTimeZone": "+08:00", "sqlCurrentTimestamp": "2024-01-01T00:00:00Z", "lane": "x"}
    assert server.sql("SELECT CURRENT_TIMESTAMP", context=context) == [
        ["2024-01-01T08:00:00.000+08:00"]
    ]
    assert server.sql(CITIES, context={"sqlOuterLimit": "1"}) == [["北京", 1]]


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"query": None}, 400, "query must be"),
        ({"resultFormat": "xml"}, 400, "xml"),
        ({"context": {"timeout": "soon"}}, 400, "context.timeout must be a whole number"),
        ({"context": {"indexUse": "maybe"}}, 400, "auto, always or never"),
        ({"context": {"sqlQueryId": "a\r\nX: y"}}, 400, "control character"),
        ({"context": {"realtimeSegmentsOnly": True}}, 501, "realtimeSegmentsOnly"),
        ({"parameters": [{"type": "BIGINT", "value": 1.5}]}, 400, r"parameters\[0\].value"),
        ({"query": ENDLESS, "context": {"timeout": "20"}}, 504, "within 20 ms"),
        (
            {"query": "SELECT * FROM numbers ORDER BY s", "context": {"maxMemoryBytes": 10_000}},
            400,
            "raise maxMemoryBytes",
        ),
    ],
)
def test_errors_name_their_cause(server, fields, status, message):
    with pytest.raises(ApiError, match=message) as raised:
        server.call("POST", SQL, {"query": "SELECT 1"} | fields)
    assert raised.value.status == status


def test_skip_empty_buckets_drops_a_total_of_nothing(server):
    total = "SELECT COUNT(*) FROM visits"
    nothing = total + " WHERE __time < TIMESTAMP '1980-01-01'"
    assert server.sql(total, context={"skipEmptyBuckets": "true"}) == [[2]]
    assert server.sql(nothing, context={"skipEmptyBuckets": "true"}) == []
    assert server.sql(nothing, context={"skipEmptyBuckets": False}) == [[0]]


def test_filling_empty_buckets_is_refused(server):
    query = "SELECT COUNT(*) FROM visits GROUP BY FLOOR(__time TO MONTH)"
    assert server.sql(query, context={"skipEmptyBuckets": True}) == [[2]]
    with pytest.raises(ApiError, match="skipEmptyBuckets"):
        server.sql(query, context={"skipEmptyBuckets": "false"})


def test_a_mistake_in_sql_has_its_place(server):
    with pytest.raises(ApiError, match="city") as raised:
        server.sql("SELECT\n  ctiy FROM visits")
    error = raised.value.error
    assert (error["error"], error["category"]) == ("druidException", "INVALID_INPUT")
    assert (error["context"]["line"], error["context"]["column"]) == ("2", "3")


def test_cancelling(server):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.sql, ENDLESS, context={"sqlQueryId": "a/b c"})
        wait_until(lambda: server.request("DELETE", SQL + "/a%2Fb%20c").status == 202)
        assert running.exception().error["error"] == "Query cancelled"
    assert server.request("DELETE", SQL + "/a%2Fb%20c").status == 404


def test_large_results_stream(server):
    reply = server.request("POST", SQL, {"query": "SELECT n FROM numbers"})
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert [row["n"] for row in reply.json()] == list(range(NUMBERS))


def test_a_late_error_cuts_the_connection(server):
    query = "SELECT a.s, b.s FROM numbers a CROSS JOIN numbers b"
    connection = server.connect()
    connection.request("POST", SQL, json.dumps({"query": query, "context": {"sqlQueryId": "cut"}}))
    response = connection.getresponse()
    assert response.status == 200
    server.request("DELETE", SQL + "/cut")
    with pytest.raises(http.client.IncompleteRead):
        response.read()
    connection.close()


def test_status_routes(server):
    assert server.call("GET", "/status")["version"] == "37.0.0"
    assert server.call("GET", "/status/health") is True
    assert server.call("GET", "/druid/v2/datasources") == ["numbers", "visits"]
    assert server.call("GET", "/druid/broker/v1/loadstatus") == {"inventoryInitialized": True}


def test_explain_shows_a_subquery_that_is_correlated_on_an_array(server):
    server.run_task(inline_task("listed", [{"t": 0, "a": (1, 2)}]))
    query = "SELECT 1 FROM listed x WHERE EXISTS (SELECT 1 FROM listed y WHERE y.a = x.a)"
    assert "Join" in server.sql(f"EXPLAIN PLAN FOR {query}")[0][0]
