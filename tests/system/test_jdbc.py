"""The Avatica endpoint, through the real JDBC driver."""

import pytest

from support.jdbc import Jdbc, JdbcError
from support.server import Server, wait_until
from support.tasks import inline_task

ROWS = 12_000
RECONNECTING = ";transparent_reconnection=true"
VISITS = [
    {"t": "2024-03-01T23:30:00.250Z", "page": "é", "n": 2**53 + 1, "x": 0.5},
    {"t": "2024-03-02T01:00:00Z", "page": None, "n": 7, "x": None},
]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jdbc")) as server:
        server.run_task(inline_task("visits", VISITS))
        numbers = [{"t": f"2024-01-0{1 + n // 5000}", "n": n} for n in range(ROWS)]
        server.run_task(inline_task("long_list", numbers))
        yield server


@pytest.fixture(scope="module")
def jdbc():
    with Jdbc() as driver:
        yield driver


@pytest.fixture
def connection(db, jdbc):
    opened = jdbc.open(db, user="ada", password="secret")
    yield opened
    opened.close()


def test_values_and_their_types(jdbc, connection):
    results = connection.createStatement().executeQuery(
        'SELECT *, n = 7 AS seven, CAST(__time AS DATE) AS "day", ARRAY[n, NULL] AS pair,'
        " JSON_OBJECT('a': x) AS nested FROM visits"
    )
    columns = results.getMetaData()
    assert [(columns.getColumnLabel(i), columns.getColumnTypeName(i)) for i in range(1, 9)] == [
        ("__time", "TIMESTAMP"),
        ("page", "VARCHAR"),
        ("n", "BIGINT"),
        ("x", "DOUBLE"),
        ("seven", "BOOLEAN"),
        ("day", "DATE"),
        ("pair", "ARRAY"),
        ("nested", "COMPLEX<json>"),
    ]
    big = 2**53 + 1
    assert jdbc.rows(results) == [
        ["2024-03-01 23:30:00.25", "é", big, 0.5, False, "2024-03-01", [big, None], '{"a":0.5}'],
        ["2024-03-02 01:00:00.0", None, 7, None, True, "2024-03-02", [7, None], '{"a":null}'],
    ]


def test_properties_are_the_context(db, jdbc):
    tokyo = jdbc.open(db, sqlTimeZone="Asia/Tokyo")
    statement = tokyo.prepareStatement("SELECT __time FROM visits WHERE __time < ?")
    statement.setTimestamp(1, "2024-03-02 09:00:00")
    assert jdbc.rows(statement.executeQuery()) == [["2024-03-02 08:30:00.25"]]
    with pytest.raises(JdbcError, match="Atlantis"):
        jdbc.open(db, sqlTimeZone="Atlantis")


@pytest.mark.parametrize(
    ("condition", "setter", "value", "count"),
    [
        ("page = ?", "setString", "é", 1),
        ("page = ?", "setString", "' OR ''='", 0),
        ("n = ?", "setLong", 2**53 + 1, 1),
        ("n >= ?", "setInt", 7, 2),
        ("x = ?", "setDouble", 0.5, 1),
        ("x = ?", "setBigDecimal", 0.5, 1),
        ("? AND page <> '?'", "setBoolean", True, 1),
        ("n = COALESCE(?, 7)", "setNull", 4, 1),
        ("__time >= ?", "setDate", "2024-03-02", 1),
        ("__time >= ?", "setString", "2024-03-01 23:45:00", 1),
        ("SCALAR_IN_ARRAY(n, ?)", "setArray", [0, 7], 1),
        ("TIME_FLOOR(__time, ?) = __time", "setString", "PT1H", 1),
    ],
)
def test_parameters(jdbc, connection, condition, setter, value, count):
    statement = connection.prepareStatement(f"SELECT COUNT(*) FROM visits WHERE {condition}")
    getattr(statement, setter)(1, value)
    assert jdbc.rows(statement.executeQuery()) == [[count]]
    assert jdbc.rows(statement.executeQuery()) == [[count]]


def test_a_result_comes_in_frames(jdbc, connection):
    query = "SELECT n FROM long_list"
    assert connection.prepareStatement(query).getMetaData().getColumnLabel(1) == "n"
    first, second = connection.createStatement(), connection.createStatement()
    first.setFetchSize(3000)
    second.setMaxRows(250)
    interleaved = first.executeQuery(query), second.executeQuery(query)
    assert jdbc.rows(interleaved[1]) == [[n] for n in range(250)]
    assert jdbc.rows(interleaved[0]) == [[n] for n in range(ROWS)]
    assert jdbc.query(connection, f"{query} WHERE n < 0") == []


def test_a_result_that_is_left_open_is_let_go(db, jdbc):
    connection = jdbc.open(db, timeout="3000", sqlQueryId="forgotten")
    forgotten = connection.createStatement().executeQuery("SELECT n FROM long_list")
    wait_until(lambda: "forgotten" not in db.request("GET", "/ogham/v1/queries").text)
    with pytest.raises(JdbcError, match="result is lost"):
        jdbc.rows(forgotten)
    assert jdbc.query(connection, "SELECT 1") == [[1]]


def test_metadata(jdbc, connection):
    metadata = connection.getMetaData()
    assert metadata.getDefaultTransactionIsolation() == 0
    assert jdbc.rows(metadata.getCatalogs()) == [["druid"]]
    assert jdbc.rows(metadata.getSchemas("druid", "d%")) == [["druid", "druid"]]
    assert ["TABLE"] in jdbc.rows(metadata.getTableTypes())
    assert ["VARCHAR", 12] in [row[:2] for row in jdbc.rows(metadata.getTypeInfo())]
    tables = jdbc.rows(metadata.getTables(None, None, "%", ["TABLE"]))
    assert [row[2] for row in tables] == ["long_list", "visits"]
    assert len(jdbc.rows(metadata.getTables(None, "druid", "%\\_%", None))) == 1
    columns = jdbc.rows(metadata.getColumns("druid", "druid", "visits", None))
    assert {len(row) for row in columns} == {24}
    assert [row[3:6] for row in columns] == [
        ["__time", 93, "TIMESTAMP"],
        ["page", 12, "VARCHAR"],
        ["n", -5, "BIGINT"],
        ["x", 8, "DOUBLE"],
    ]


def test_errors_leave_the_connection_usable(db, jdbc, connection):
    with pytest.raises(JdbcError, match='no table "nowhere"'):
        jdbc.query(connection, "SELECT * FROM nowhere")
    with pytest.raises(JdbcError, match='no table "nowhere"'):
        connection.prepareStatement("SELECT * FROM nowhere")
    with pytest.raises(JdbcError, match="zero"):
        jdbc.query(connection, f"SELECT 1 / ({ROWS - 1} - n) FROM long_list")
    batch = connection.createStatement()
    batch.addBatch("SELECT 1")
    with pytest.raises(JdbcError, match="prepareAndExecuteBatch is not supported"):
        batch.executeBatch()
    connection.setAutoCommit(False)
    connection.commit()
    assert connection.getAutoCommit() is False
    assert jdbc.query(connection, "SELECT 1") == [[1]]

    reply = db.request("POST", "/druid/v2/sql/avatica-protobuf/", b"")
    assert (reply.status, "protobuf" in reply.text) == (501, True)


def test_a_restart_never_cuts_a_result_short(db, jdbc):
    patient, plain = jdbc.open(db, RECONNECTING), jdbc.open(db)
    old = patient.createStatement()
    unfinished = patient.createStatement().executeQuery("SELECT n FROM long_list")
    db.stop()
    db.start(db.port)
    with pytest.raises(JdbcError, match="result is lost"):
        jdbc.rows(unfinished)
    assert jdbc.rows(old.executeQuery("SELECT COUNT(*) FROM visits")) == [[2]]
    with pytest.raises(JdbcError, match="has no connection"):
        jdbc.query(plain, "SELECT 1")
