"""Parquet, ORC and Arrow, as pyarrow writes them."""

import datetime as dt
import json
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import orc, parquet

from support.server import Server
from support.tasks import extern, file_task

NOON = dt.datetime(2025, 4, 13, 12, 0, 0, 123999, dt.UTC)
MILLIS = 1744545600123


def write_ipc(open_writer):
    def write(table, path):
        with open_writer(str(path), table.schema) as writer:
            writer.write_table(table, max_chunksize=7000)

    return write


WRITERS = {
    "parquet": lambda table, path: parquet.write_table(
        table, path, row_group_size=7000, write_page_checksum=True
    ),
    "orc": lambda table, path: orc.write_table(table, path, stripe_size=65536),
    "arrow": write_ipc(pa.ipc.new_file),
    "arrow-stream": write_ipc(pa.ipc.new_stream),
}
every_format = pytest.mark.parametrize("kind", WRITERS)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("columnar")) as server:
        yield server


@pytest.fixture
def name(request):
    return "".join(filter(str.isalnum, request.node.name))


@pytest.fixture
def write(server, name):
    """Writes the test's file, and returns its inputSource and inputFormat."""

    def run(kind, columns):
        WRITERS[kind](pa.table(columns), server.folder / name)
        return {"type": "local", "files": [name]}, {"type": kind.removesuffix("-stream")}

    return run


def ingest(server, name):
    result = server.cli("ingest", name, "--into", name)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def check_values(server, write, name, kind, cases):
    """Each column has one value and one NULL."""
    columns = {key: pa.array([value, None], of) for key, (value, of, _) in cases.items()}
    write(kind, {"seen": pa.array([NOON, NOON + dt.timedelta(1)])} | columns)
    ingest(server, name)
    rows = server.sql(f"SELECT * FROM {name} ORDER BY __time", resultFormat="object")
    stored = {key: expected for key, (_, _, expected) in cases.items()}
    assert rows[0] == {"__time": "2025-04-13T12:00:00.123Z"} | stored
    assert rows[1] == {"__time": "2025-04-14T12:00:00.123Z"} | dict.fromkeys(cases)


@every_format
def test_the_types_that_all_formats_have(server, write, name, kind):
    point = pa.struct({"x": pa.int32(), "tags": pa.list_(pa.string())})
    wide = "12345678901234567890.123456789"
    cases = {
        "flag": (True, pa.bool_(), "true"),
        "small": (-5, pa.int8(), -5),
        "big": (2**63 - 1, pa.int64(), 2**63 - 1),
        "single": (0.1, pa.float32(), 0.1),
        "a.b": (0.1, pa.float64(), 0.1),
        "code": ("007 北京", pa.string(), "007 北京"),
        "bytes": (b"\xff\x00", pa.binary(), "/wA="),
        "price": (Decimal("-19.99"), pa.decimal128(10, 2), -19.99),
        "padded": (Decimal("19.99"), pa.decimal128(38, 18), 19.99),
        "whole": (Decimal(2**60), pa.decimal128(38, 0), 2**60),
        "wide": (Decimal(wide), pa.decimal128(38, 9), wide),
        "born": (dt.date(1969, 12, 31), pa.date32(), -86_400_000),
        "list": ([1, None, 3], pa.list_(pa.int32()), "[1,null,3]"),
        "lists": ([[1], []], pa.list_(pa.list_(pa.int32())), "[[1],[]]"),
        "point": ({"x": 1, "tags": ["a"]}, point, '{"x":1,"tags":["a"]}'),
        "map": ([(1, "a"), (2, None)], pa.map_(pa.int32(), pa.string()), '{"1":"a","2":null}'),
    }
    check_values(server, write, name, kind, cases)


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_the_types_that_orc_lacks(server, write, name, kind):
    id_ = uuid.UUID(int=2**120 + 255)
    cases = {
        "huge": (2**64 - 1, pa.uint64(), str(2**64 - 1)),
        "half": (1.5, pa.float16(), 1.5),
        "word": ("a", pa.dictionary(pa.int8(), pa.string()), "a"),
        "view": ("longer than twelve bytes", pa.string_view(), "longer than twelve bytes"),
        "large": (["a"], pa.large_list(pa.large_string()), '["a"]'),
        "id": (id_.bytes, pa.uuid(), str(id_)),
        "vast": (Decimal("1.5"), pa.decimal256(60, 3), 1.5),
        "clock": (dt.time(0, 1, 2), pa.time64("us"), 62_000),
        "span": (dt.timedelta(seconds=3), pa.duration("s"), 3000),
        "zoned": (NOON, pa.timestamp("ns", "Asia/Tokyo"), MILLIS),
    }
    check_values(server, write, name, kind, cases)


def test_runs_unions_and_fixed_lists(server, write, name):
    kinds, places = pa.array([0, 1, 0], pa.int8()), pa.array([0, 0, 1], pa.int32())
    columns = {
        "n": [1, 2, 3],
        "run": pa.RunEndEncodedArray.from_arrays([2, 3], ["a", None]),
        "either": pa.UnionArray.from_dense(kinds, places, [pa.array([7, None]), pa.array(["x"])]),
        "pair": pa.array([[1, 2], None, [5, 6]], pa.list_(pa.int8(), 2)),
    }
    write("arrow", columns)
    ingest(server, name)
    assert server.sql(f"SELECT run, either, pair FROM {name} ORDER BY n") == [
        ["a", "7", "[1,2]"],
        ["a", "x", None],
        [None, None, "[5,6]"],
    ]


@every_format
def test_a_distant_time_is_never_wrapped_round(server, write, name, kind):
    write(kind, {"ts": pa.array([dt.datetime(9999, 12, 31, tzinfo=dt.UTC)], pa.timestamp("ms"))})
    if kind == "orc":  # Arrow reads its times as nanoseconds.
        assert "resolution" in server.cli("ingest", name, "--into", name).stderr
    else:
        ingest(server, name)
        assert server.sql(f"SELECT __time FROM {name}") == [["9999-12-31T00:00:00.000Z"]]


@every_format
def test_extern_reads_every_row_of_many_batches_once(server, write, name, kind):
    count = 20_000
    texts = [str(n) for n in range(count)]
    file = write(kind, {"unused": ["x"] * count, "n": range(count), "s": texts})
    table = extern(*file, "s VARCHAR, n BIGINT, absent DOUBLE")
    server.run_sql(f"INSERT INTO {name} SELECT * FROM {table} PARTITIONED BY ALL")
    query = f"SELECT COUNT(*), COUNT(DISTINCT n), COUNT(absent) FROM {name} WHERE s = '' || n"
    assert server.sql(query) == [[count, count, 0]]
    server.run_sql(f"INSERT INTO {name}_n SELECT COUNT(*) AS n FROM {table} PARTITIONED BY ALL")
    assert server.sql(f"SELECT n FROM {name}_n") == [[count]]


@every_format
def test_a_spec_flattens_and_reports_bad_rows_by_number(server, write, name, kind):
    user = {"name": b"ann", "orders": [{"price": 2}, {"price": 3}]}
    source, input_format = write(kind, {"t": [NOON, None, NOON], "user": [user, user, None]})
    fields = [
        {"type": "path", "name": "who", "expr": "$.user.name"},
        {"type": "path", "name": "prices", "expr": "$..price"},
        {"type": "jq", "name": "first", "expr": ".user.orders[0].price"},
    ]
    input_format["flattenSpec"] = {"useFieldDiscovery": False, "fields": fields}
    report = server.run_task(file_task(name, source, input_format | {"binaryAsString": True}))
    rows = [row[1:] for row in server.sql(f"SELECT * FROM {name} ORDER BY who")]
    assert rows == [[None, "[]", None], ["ann", "[2,3]", 2]]
    assert f"{name}, line 2: there is no time" in json.dumps(report)


@every_format
def test_a_file_that_is_cut_short_loads_nothing(server, write, name, kind):
    file = write(kind, {"t": range(10_000)})
    path = server.folder / name
    path.write_bytes(path.read_bytes()[:-8])
    assert f"Cannot read {name} as" in server.failure(file_task(name, *file))


def test_an_empty_file_has_no_rows(server, write, name):
    source, input_format = write("parquet", {"t": [1]})
    (server.folder / "_SUCCESS").touch()
    server.run_task(file_task(name, source | {"files": ["_SUCCESS", name]}, input_format))
    assert server.sql(f"SELECT COUNT(*) FROM {name}") == [[1]]


def test_parquet_columns_stay_in_step_across_row_groups(server, write, name):
    count = 30_000
    numbers = [None if n % 11 == 0 else n for n in range(count)]
    columns = {
        "row": range(count),
        "n": numbers,
        "coded": pa.array(n and str(n // 50) for n in numbers).dictionary_encode(),
        "list": [n and [n] * (n % 3) for n in numbers],
    }
    write("parquet", columns)
    ingest(server, name)
    stored = server.sql(f'SELECT n, coded, ARRAY_LENGTH(list) FROM {name} ORDER BY "row"')
    assert stored == [[n, n and str(n // 50), n and n % 3] for n in numbers]


def test_a_damaged_page_is_noticed(server, write, name):
    file = write("parquet", {"t": range(10_000)})
    damaged = bytearray((server.folder / name).read_bytes())
    damaged[1000] ^= 1
    (server.folder / name).write_bytes(damaged)
    assert "checksum" in server.failure(file_task(name, *file))


def test_what_cannot_be_read_is_named(server, write, name):
    interval = pa.array([(1, 2, 3)], pa.month_day_nano_interval())
    source, input_format = write("arrow", {"t": [1], "a": [2], "gap": interval})
    assert '"gap" has values of the type' in server.failure(file_task(name, source, input_format))
    assert "has the format Arrow" in server.failure(file_task(name, source))
    server.run_task(file_task(name, source, input_format, dimensions=["a"]))
