"""INSERT INTO EXTERN, and the specs in examples/ingestion."""

import csv
import datetime as dt
import json

import pytest
from pyarrow import parquet

from scripts.cluster import ROOT
from support.server import Server
from support.tasks import extern, inline_task

ROWS = [
    {"t": 0, "n": 1, "x": 0.5, "s": 'a,"b"\n北', "tags": ["p", "q"], "a": (1, None), "j": {"k": 1}},
    {"t": 1000, "n": 2, "x": None, "s": "", "tags": ["p"], "a": None, "j": None},
    {"t": 2000, "n": 3, "x": -1e300, "s": None, "tags": None, "a": (), "j": None},
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    (folder / "exports").mkdir()
    (folder / "examples").symlink_to(ROOT / "examples")
    flags = ["--allow-write", "exports", "--allow-read", "exports", "--allow-read", "examples"]
    with Server(folder, *flags) as server:
        server.run_task(inline_task("d", ROWS))
        yield server


@pytest.fixture
def exports(server):
    return server.folder / "exports"


def export(path, kind="CSV", query="SELECT * FROM d ORDER BY n"):
    return f"INSERT INTO EXTERN(local(exportPath => '{path}')) AS {kind} {query}"


def test_parquet_keeps_the_types(server, exports):
    query = "SELECT *, n = 1 AS one, CAST(n AS FLOAT) AS f FROM d ORDER BY n"
    server.run_sql(export(exports / "a/b", "PARQUET", query))
    table = parquet.read_table(exports / "a/b/part-000000.parquet")
    assert table.to_pydict() == {
        "__time": [dt.datetime.fromtimestamp(second, dt.UTC) for second in range(3)],
        "n": [1, 2, 3],
        "x": [0.5, None, -1e300],
        "s": [row["s"] for row in ROWS],
        "tags": ['["p","q"]', "p", None],
        "a": [[1, None], None, []],
        "j": ['{"k":1}', None, None],
        "one": [True, False, False],
        "f": [1, 2, 3],
    }


def test_csv_is_paged_in_order_and_reads_back(server, exports):
    (exports / "pages").mkdir()
    query = "SELECT n, x, s FROM d ORDER BY n"
    server.run_sql(export("pages", query=query), context={"rowsPerPage": 2})
    files = sorted((exports / "pages").glob("*.csv"))
    pages = [list(csv.reader(file.read_text().splitlines(keepends=True))) for file in files]
    assert [[row[0] for row in page] for page in pages] == [["n", "1", "2"], ["n", "3"]]
    manifest = exports / "pages/_symlink_format_manifest/manifest"
    assert manifest.read_text().split() == [f"file:{file}" for file in files]

    source = {"type": "local", "baseDir": "exports/pages", "filter": "*.csv"}
    text = {"type": "csv", "findColumnsFromHeader": True}
    table = extern(source, text, "n BIGINT, x DOUBLE, s VARCHAR")
    server.run_sql(f"INSERT INTO back SELECT * FROM {table} PARTITIONED BY ALL")
    assert server.sql("SELECT n, x, s FROM back ORDER BY n") == server.sql(query)


def test_no_rows_still_have_their_columns(server, exports):
    server.run_sql(export("none", query="SELECT n FROM d WHERE n > 9"))
    assert (exports / "none/part-000000.csv").read_text() == "n\n"


def test_a_failure_leaves_nothing(server, exports):
    before = set(exports.iterdir())
    table = extern({"type": "inline", "data": "1\nx\n"}, {"type": "csv"}, "n BIGINT")
    assert "not a number" in server.failure(export("failed", query=f"SELECT n FROM {table}"))
    assert set(exports.iterdir()) == before


def test_parquet_refuses_several_numbers_in_a_row(server, exports):
    query = "SELECT STRLEN(tags) AS size FROM d"
    assert "several values in a row" in server.failure(export("sizes", "PARQUET", query))
    server.run_sql(export("sizes", "PARQUET", f"{query} WHERE n = 2"))
    assert parquet.read_table(exports / "sizes/part-000000.parquet").to_pydict() == {"size": [1]}


def test_a_folder_with_files_is_left_alone(server, exports):
    (exports / "full").mkdir()
    (exports / "full/mine").write_text("mine")
    assert "must be an empty folder" in server.failure(export("full"))
    assert [file.name for file in (exports / "full").iterdir()] == ["mine"]


def test_it_writes_only_beneath_the_allowed_folders(server, exports):
    (server.folder / "outside").mkdir()
    (exports / "link").symlink_to(server.folder / "outside")
    for path in ["../outside", server.folder / "outside/x", "link/x", "link", "."]:
        assert "--allow-write" in server.failure(export(path))
    assert not list((server.folder / "outside").iterdir())


def test_nothing_is_allowed_by_default(start_server):
    assert "--allow-write" in start_server().failure(export("x", query="SELECT 1 AS n"))


def test_other_destinations_are_refused_by_name(server):
    to_s3 = "INSERT INTO EXTERN(s3(bucket => 'b', prefix => 'p')) AS CSV SELECT 1"
    assert "exports to s3()" in server.failure(to_s3)
    assert "not as avro" in server.failure(export("x", "AVRO"))


def test_the_examples(server):
    def run(name):
        task = json.loads((ROOT / f"examples/ingestion/{name}.json").read_text())
        server.run_task(task)
        rows = server.sql(f"SELECT * FROM {task['spec']['dataSchema']['dataSource']}")
        return sorted([time[5:16], *values] for time, *values in rows)

    assert run("readings") == [
        ["04-13T10:05", "Köln", 1204.5],
        ["04-13T10:35", "Köln", 0.25],
        ["04-14T09:00", "Zürich", -3],
    ]
    assert run("orders") == [["04-13T10:00", "OSLO", 2, 7.5], ["04-14T09:00", "ROME", 1, 3]]
    server.run_sql(export("orders", "PARQUET", "SELECT * FROM orders"))
    by_day = [["04-13T00:00", "OSLO", 2, 7.5], ["04-14T00:00", "ROME", 1, 3]]
    assert run("exported-orders") == by_day
