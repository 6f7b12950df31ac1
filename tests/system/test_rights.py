"""No data or action without permission: every route, and every way of naming a datasource."""

import json
import re
from types import SimpleNamespace

import pytest

from support.access import AUTH, MARKER, Client, admin_of, configured, password_of
from support.jdbc import Jdbc, JdbcError
from support.server import ApiError, task_path
from support.tasks import batch_task, extern, inline_task
from support.uploads import upload

HIDDEN = "classified"  # The only value in `theirs`, and so in no reply to the users.
JSON = {"type": "json"}
TIME = "2024-01-01/2024-01-02"

# What each caller may reach, written apart from the server's own table. `mine` stands for a
# datasource that it has the right on. All other routes must refuse it.
NOBODY = r"""
    GET /(console(/.*)?|status/health|druid/\w+/v1/(readiness|isLeader))?
    \w+ /ogham/v1/session
    POST /druid/v2/sql/avatica(-protobuf)?
"""
READER = r"""
    POST /druid/v2(/sql)?
    DELETE /druid/v2(/sql)?/\w+
    GET /(status|ogham/v1/(queries|ingest)|druid/\w+/v1/leader|druid/v1/lookups/introspect/.*)
    GET /druid/(v2|coordinator/v1(/metadata)?)/datasources(/mine(/.*)?)?
    GET /ogham/v1/(ingest|datasources)/mine/.*
    GET /druid/coordinator/v1/(rules|config/compaction)/mine(/history)?
    GET /druid/indexer/v1/compaction/\w+/datasources/mine
    GET /druid/indexer/v1/(\w*[tT]asks|task/.*|supervisor(/(mine|theirs)(/(status|stats|health))?)?)
    POST /druid/indexer/v1/taskStatus
"""
WRITER = r"""
    POST /(druid/v2/sql/task|ogham/v1/(infer|uploads)|druid/coordinator/v1/config/compaction)
    POST /druid/indexer/v1/(sampler|task|task/\w+/shutdown|supervisor/(mine|theirs)/.*)
    \w+ /(ogham/v1/(ingest|datasources|rules)|druid/\w+/v1/(datasources|rules))/mine(/.*)?
    \w+ /druid/(coordinator/v1/config/compaction|indexer/v1/compaction/config/datasources)/mine
"""


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rights")
    files = {"allow_read": [str(folder)], "allow_write": [str(folder)]}
    with configured(folder, auth=AUTH, server=files, log={"queries": True}) as server:
        admin = admin_of(server)
        for name, value in [("mine", "plain"), ("theirs", HIDDEN)]:
            task = inline_task(name, [{"t": "2024-01-01", "v": value}])
            admin.run_task(task | {"id": f"load_{name}"})
        admin.push("theirs_live", [{"timestamp": "2024-01-01", "v": HIDDEN}, {"timestamp": HIDDEN}])
        admin.flush("theirs_live")
        users = SimpleNamespace(
            server=server,
            admin=admin,
            nobody=Client(server),
            reader=admin.add_user("reader", read=["mine"]),
            writer=admin.add_user("writer", write=["mine", "copy_*"]),
        )
        yield users
        for user in (users.nobody, users.reader, users.writer):
            assert not any(HIDDEN in reply.body.decode(errors="replace") for reply in user.replies)


def refused(call, *arguments, **fields):
    with pytest.raises(ApiError) as error:
        call(*arguments, **fields)
    assert error.value.status == 403, error.value
    return str(error.value)


def test_every_route_as_nobody_a_reader_and_a_writer(tmp_path):
    with configured(tmp_path, auth=AUTH) as server:
        admin = admin_of(server)
        callers = [
            (Client(server), NOBODY, 401),
            (admin.add_user("reader", read=["mine"]), NOBODY + READER, 403),
            (admin.add_user("writer", write=["mine"]), NOBODY + READER + WRITER, 403),
        ]
        routes = admin.call("GET", "/ogham/v1/routes")
        assert len(routes) > 150
        requests = {
            (route["method"], route["path"].replace("*", name))
            for route in routes
            for name in ("mine", "theirs")
        }
        wrong = []
        for caller, allowed, refusal in callers:
            patterns = "|".join(line.strip() for line in allowed.splitlines() if line.strip())
            for method, path in sorted(requests):
                status = caller.request(method, path, "" if method == "GET" else "{}").status
                is_allowed = re.fullmatch(patterns, f"{method} {path}")
                if (status in (401, 403)) if is_allowed else (status != refusal):
                    wrong.append((caller.headers, method, path, status))
        assert wrong == []
        assert admin.request("POST", "/ogham/internal/v1/overlord", "").status == 403


@pytest.mark.parametrize(
    "query",
    [
        "SELECT v, COUNT(*) FROM theirs GROUP BY 1",
        "SELECT * FROM druid.theirs_live",
        "SELECT * FROM mine JOIN theirs USING (v)",
        "SELECT * FROM mine WHERE v IN (SELECT v FROM theirs)",
        "SELECT (SELECT MAX(v) FROM theirs) FROM mine",
        "SELECT v FROM mine UNION ALL SELECT v FROM theirs",
        "WITH mine AS (SELECT * FROM theirs) SELECT * FROM mine",
        "EXPLAIN PLAN FOR SELECT * FROM theirs",
        "SELECT * FROM sys.servers",
    ],
)
def test_sql_is_refused_even_once_its_result_is_cached(db, query):
    db.admin.sql(query)
    for user in (db.reader, db.writer):
        refused(user.sql, query)


def test_a_refusal_does_not_tell_what_exists(db):
    assert db.reader.sql("SELECT v FROM mine") == [["plain"]]
    absent, present = (refused(db.reader.sql, f"SELECT * FROM {t}") for t in ("theirz", "theirs"))
    assert absent.replace("theirz", "theirs") == present


SCAN = {"queryType": "scan", "dataSource": "theirs", "intervals": TIME}
JOIN = {"type": "join", "left": "mine", "rightPrefix": "r.", "joinType": "LEFT"}


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"queryType": "segmentMetadata"},
        {"queryType": "timeBoundary"},
        {"queryType": "dataSourceMetadata"},
        {"dataSource": {"type": "union", "dataSources": ["mine", "theirs"]}},
        {"dataSource": {"type": "query", "query": SCAN}},
        {"dataSource": JOIN | {"right": {"type": "query", "query": SCAN}, "condition": "1"}},
    ],
)
def test_native_queries_are_refused(db, fields):
    db.admin.call("POST", "/druid/v2", SCAN | fields)
    refused(db.reader.call, "POST", "/druid/v2", SCAN | fields)


@pytest.mark.parametrize(
    "listing",
    [
        "SELECT * FROM INFORMATION_SCHEMA.TABLES",
        "SELECT * FROM INFORMATION_SCHEMA.COLUMNS",
        "SELECT * FROM sys.segments",
        "SELECT * FROM sys.server_segments",
        "SELECT * FROM sys.tasks",
        "SELECT * FROM sys.rejected_rows",
        "/druid/v2/datasources",
        "/druid/coordinator/v1/datasources?full",
        "/druid/coordinator/v1/metadata/datasources",
        "/druid/indexer/v1/tasks",
        "/ogham/v1/ingest",
    ],
)
def test_lists_leave_out_other_datasources(db, listing):
    def shown(user):
        return str(user.call("GET", listing) if listing.startswith("/") else user.sql(listing))

    assert "theirs" in shown(db.admin)
    assert "theirs" not in shown(db.reader)
    assert ("'mine" in shown(db.reader)) == ("'mine" in shown(db.admin))


def test_a_task_belongs_to_its_datasource(db):
    for detail in ("", "/status", "/reports", "/log", "/segments"):
        assert db.reader.request("GET", task_path("load_mine") + detail).status == 200
        assert db.writer.request("GET", task_path("load_theirs") + detail).status == 403
    refused(db.writer.call, "POST", task_path("load_theirs") + "/shutdown")
    statuses = db.reader.call("POST", "/druid/indexer/v1/taskStatus", ["load_mine", "load_theirs"])
    assert list(statuses) == ["load_mine"]


THEIR_ROWS = {"type": "druid", "dataSource": "theirs", "interval": TIME}
FILE = {"type": "local", "files": ["ogham.toml"]}


@pytest.mark.parametrize(
    "task",
    [
        inline_task("theirs", [{"t": "2024-01-01"}]),
        batch_task("mine", THEIR_ROWS, ["v"]),
        batch_task("mine", FILE, ["v"]),
        {"type": "kill", "dataSource": "theirs", "interval": TIME},
        {"type": "undo", "dataSource": "theirs"},
        {"type": "compact", "dataSource": "theirs", "interval": TIME},
    ],
)
def test_a_task_needs_rights_on_all_that_it_touches(db, task):
    refused(db.writer.submit, task)


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO mine SELECT * FROM theirs PARTITIONED BY DAY",
        "INSERT INTO theirs SELECT * FROM mine PARTITIONED BY DAY",
        "DELETE FROM mine WHERE v IN (SELECT v FROM theirs)",
        "DROP TABLE theirs",
        "SELECT * FROM theirs",
        f"INSERT INTO mine SELECT v FROM {extern(THEIR_ROWS, JSON, 'v CHAR')} PARTITIONED BY ALL",
        f"INSERT INTO mine SELECT * FROM {extern(FILE, JSON, 'v VARCHAR')} PARTITIONED BY ALL",
    ],
)
def test_so_does_a_statement_by_either_route(db, statement):
    refused(db.writer.run_sql, statement)
    refused(db.writer.submit, {"type": "query_controller", "query": statement})


def test_a_statement_that_cannot_be_planned_yet_is_refused(db):
    db.writer.push("copy_live", [{"v": "x"}])
    statement = "DELETE FROM copy_live WHERE v IN (SELECT v FROM theirs)"
    assert "Flush" in refused(db.writer.run_sql, statement)


def test_a_writer_does_its_own_work(db):
    db.writer.run_sql("INSERT INTO copy_a SELECT * FROM mine PARTITIONED BY DAY")
    sent = upload(db.writer, '{"t": "2024-01-01", "v": "sent"}')
    db.writer.run_task(batch_task("copy_b", {"type": "upload", "files": [sent]}, ["v"]))
    assert db.writer.sql("SELECT a.v, b.v FROM copy_a a, copy_b b") == [["plain", "sent"]]


def test_looking_at_outside_sources_needs_the_right(db):
    looks = [
        ("/druid/indexer/v1/sampler", batch_task("mine", FILE, ["v"])),
        ("/ogham/v1/infer", {"inputSource": FILE}),
        ("/ogham/v1/infer", {"topic": "t", "consumerProperties": {}}),
        ("/druid/indexer/v1/supervisor", {}),
    ]
    for path, body in looks:
        assert "external" in refused(db.writer.call, "POST", path, body)
    (db.server.folder / "rows.json").write_text('{"t": "2024-01-01", "v": "filed"}')
    loader = db.admin.add_user("loader", write=["filed"], external=True)
    loader.run_task(batch_task("filed", {"type": "local", "files": ["rows.json"]}, ["v"]))
    assert loader.sql("SELECT v FROM filed") == [["filed"]]
    refused(db.writer.call, "POST", "/druid/coordinator/v1/config/compaction", THEIR_ROWS)


def test_default_rules_are_not_a_datasource_s(db):
    anywhere = db.admin.add_user("anywhere", write=["*"])
    refused(anywhere.call, "POST", "/druid/coordinator/v1/rules/_default", [])


def test_jdbc_signs_in_either_way(db):
    password = password_of("reader")
    with Jdbc() as jdbc:
        for properties in ({}, {"user": "reader", "password": "not the one"}):
            with pytest.raises(JdbcError, match=r"401|is wrong"):
                jdbc.open(db.server, **properties)
        over_http = {"authentication": "BASIC", "avatica_user": "reader"}
        for properties in (
            {"user": "reader", "password": password},
            over_http | {"avatica_password": password},
        ):
            connection = jdbc.open(db.server, **properties)
            assert jdbc.query(connection, "SELECT v FROM mine") == [["plain"]]
            with pytest.raises(JdbcError, match="may not read"):
                jdbc.query(connection, "SELECT v FROM theirs")


def test_a_jdbc_connection_ends_with_its_token(db):
    tokens = "/ogham/v1/users/reader/tokens"
    token = db.admin.call("POST", tokens, {"name": "tool"})["token"]
    with Jdbc() as jdbc:
        connection = jdbc.open(db.server, user="reader", password=token)
        assert jdbc.query(connection, "SELECT v FROM mine") == [["plain"]]
        assert db.admin.request("DELETE", f"{tokens}/tool").status < 300
        with pytest.raises(JdbcError, match="is wrong"):
            jdbc.query(connection, "SELECT v FROM mine")


def test_a_jdbc_connection_and_its_query_are_their_owner_s(db):
    def avatica(user, request, **fields):
        body = {"request": request, "connectionId": "shared"} | fields
        return user.request("POST", "/druid/v2/sql/avatica", body).json()

    avatica(db.admin, "openConnection", info={"sqlQueryId": "held"})
    statement = avatica(db.admin, "createStatement")["statementId"]
    many = "SELECT a.x FROM {0} a(x), {0} b(x)".format(f"UNNEST(ARRAY{list(range(100))})")
    avatica(db.admin, "prepareAndExecute", statementId=statement, sql=many)
    for other in (db.nobody, db.reader):
        assert "errorMessage" in avatica(other, "fetch", statementId=statement, offset=0)
        avatica(other, "closeConnection")
    assert avatica(db.reader, "openConnection", info={})["response"] == "error"
    assert db.reader.call("GET", "/ogham/v1/queries") == []
    assert db.reader.request("DELETE", "/druid/v2/sql/held").status == 404
    assert [query["user"] for query in db.admin.call("GET", "/ogham/v1/queries")] == ["admin"]
    avatica(db.admin, "closeConnection")


def test_a_planted_secret_appears_in_no_output(db):
    source = {
        "type": "http",
        "uris": [f"{db.server.url}/status"],
        "httpAuthenticationUsername": "someone",
        "httpAuthenticationPassword": f"{MARKER} source",
    }
    statement = f"INSERT INTO leak SELECT * FROM {extern(source, JSON, 'v VARCHAR')}"
    for work in (batch_task("leak", source, ["v"]), statement + " PARTITIONED BY ALL"):
        db.admin.failure(work)
    db.admin.request("POST", "/druid/v2/sql", {"query": statement})
    for body in (f"{MARKER} text", {"password": [f"{MARKER} list"]}, {"password": MARKER}):
        assert db.admin.request("PUT", "/ogham/v1/users/new", json.dumps(body)).status == 400
    wrong = {"user": f"{MARKER} in the wrong box", "password": f"{MARKER} wrong"}
    assert db.nobody.request("POST", "/ogham/v1/session", wrong).status == 401

    tasks = [task["id"] for task in db.admin.call("GET", "/druid/indexer/v1/tasks?datasource=leak")]
    assert len(tasks) == 2
    for route in db.admin.call("GET", "/ogham/v1/routes"):
        for name in [*tasks, "leak", "reader"] if route["method"] == "GET" else []:
            db.admin.request("GET", route["path"].replace("*", name))
    db.admin.sql("SELECT * FROM sys.tasks")

    logs = [db.server.log, *db.server.data_dir.rglob("*.jsonl"), *db.server.data_dir.rglob("*.log")]
    outputs = [log.read_bytes() for log in logs]
    outputs += [reply.body + bytes(reply.headers) for reply in db.admin.replies + db.nobody.replies]
    assert sum(b"[redacted]" in output for output in outputs) >= 3
    assert [output for output in outputs if MARKER.encode() in output] == []
    stored = b"".join(file.read_bytes() for file in db.server.data_dir.glob("metadata.sqlite*"))
    assert password_of("reader").encode() not in stored
