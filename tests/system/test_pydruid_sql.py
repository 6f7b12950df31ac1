"""pydruid's DB-API and its SQLAlchemy dialect, unmodified."""

import pytest
import sqlalchemy as sa
from pydruid.db import connect
from pydruid.db.exceptions import ProgrammingError

from support.lookups import set_lookup
from support.server import Server
from support.tasks import inline_task

pytestmark = pytest.mark.filterwarnings("ignore:Dialect druid.rest will not make use")

EDITS = [
    {"t": "2024-03-01T10:00:00Z", "page": "O'Neill {é}", "added": 5, "score": 0.5},
    {"t": "2024-03-01T11:00:00Z", "page": "Cork", "added": 7, "score": 1.5},
    {"t": "2024-03-02T10:00:00Z", "page": "Cork", "added": 1, "score": None},
]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("pydruid")) as server:
        task = inline_task("edits", EDITS, rollup=True)
        pages = {"type": "thetaSketch", "name": "pages", "fieldName": "page"}
        task["spec"]["dataSchema"]["metricsSpec"] = [pages]
        server.run_task(task)
        server.run_task(inline_task("many", [{"t": "2024-01-01", "n": n} for n in range(30_000)]))
        set_lookup(server, "counties", "v1", {"Cork": "Munster"})
        yield server


@pytest.fixture
def engine(db):
    made = sa.create_engine(f"druid://127.0.0.1:{db.port}/druid/v2/sql/", pool_pre_ping=True)
    yield made
    made.dispose()


@pytest.mark.parametrize("header", [False, True])
def test_the_db_api(db, header):
    cursor = connect("127.0.0.1", db.port, header=header).cursor()
    cursor.execute(
        "SELECT __time, page, added, added > 6 AS large, ARRAY[added] AS list FROM edits"
        " WHERE page IN (%(pages)s) AND score > %(least)s",
        {"pages": ["O'Neill {é}", "Cork"], "least": 0.1},
    )
    assert [tuple(row) for row in cursor.fetchall()] == [
        ("2024-03-01T10:00:00.000Z", "O'Neill {é}", 5, False, "[5]"),
        ("2024-03-01T11:00:00.000Z", "Cork", 7, True, "[7]"),
    ]
    assert [column[0] for column in cursor.description][:2] == ["__time", "page"]
    assert [row.n for row in cursor.execute("SELECT n FROM many")] == list(range(30_000))
    assert cursor.execute("SELECT n FROM many WHERE n < 0").fetchall() == []
    with pytest.raises(ProgrammingError, match='INVALID_INPUT.*no table "nowhere"'):
        cursor.execute("SELECT * FROM nowhere")


def test_the_db_api_passes_its_context(db):
    cursor = connect("127.0.0.1", db.port, context={"sqlTimeZone": "Asia/Tokyo"}).cursor()
    assert cursor.execute("SELECT MIN(__time) AS t FROM edits").fetchone().t.endswith("+09:00")


def test_reflection(engine):
    inspector = sa.inspect(engine)
    assert {"druid", "lookup"} <= set(inspector.get_schema_names())
    assert inspector.get_table_names("druid") == ["edits", "many"]
    assert inspector.get_table_names("lookup") == ["counties"]
    assert inspector.has_table("edits")
    assert not inspector.has_table("nowhere")
    columns = inspector.get_columns("edits", "druid")
    assert [(c["name"], type(c["type"]), c["nullable"]) for c in columns] == [
        ("__time", sa.TIMESTAMP, False),
        ("page", sa.String, True),
        ("added", sa.BigInteger, True),
        ("score", sa.Float, True),
        ("pages", sa.BLOB, True),
    ]


def test_a_query_of_a_reflected_table(engine):
    edits = sa.Table("edits", sa.MetaData(), schema="druid", autoload_with=engine)
    total = sa.func.sum(sa.cast(edits.c.added, sa.BigInteger)).label("total")
    province = sa.func.lookup(edits.c.page, "counties", "?").label("province")
    query = sa.select(province, total).where(edits.c.page.like("%o%") | (edits.c.score < 1))
    with engine.connect() as connection:
        rows = connection.execute(query.group_by(province).order_by(total.desc()).limit(5)).all()
    assert rows == [("Munster", 8), ("?", 5)]
