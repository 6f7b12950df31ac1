"""`ogham ingest` and `ogham segment inspect`, as a user runs them."""

import gzip

import pytest

from support.server import ogham
from support.tasks import batch_task, json_lines

DAY = "2025-04-13T00:00:00.000Z"


@pytest.fixture
def ingest(server, tmp_path):
    """Writes a file and loads it into `d`."""

    def run(content, *flags, status=0):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        result = server.cli("ingest", "file", "--into", "d", *flags)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture
def dry_run(tmp_path):
    def run(content, *flags):
        (tmp_path / "file").write_text(content)
        result = ogham("ingest", tmp_path / "file", "--into", "d", "--dry-run", *flags)
        return result.stdout + result.stderr

    return run


def test_it_says_what_it_chose_and_what_it_loaded(server, ingest):
    text = "city;when;n;price\nOslo;2025-04-13;1;2.5\nRome;2025-04-13;;3\n"
    output = ingest(gzip.compress(text.encode())).stdout
    assert output.splitlines()[:7] == [
        'Format   CSV with a header, fields separated by ";", compressed with gzip',
        'Time     column "when", format iso, stored as __time',
        "Chunks   day",
        "Columns  city   string",
        "         n      long",
        "         price  double",
        "Read 2 rows: 2 stored, 0 rejected.",
    ]
    assert server.sql("SELECT * FROM d") == [[DAY, "Oslo", 1, 2.5], [DAY, "Rome", None, 3.0]]


@pytest.mark.parametrize(
    "text",
    [
        'ts,name,n\n2025-04-13,"a,b",1\n2025-04-13,c,2',
        '\ufeffSales for April\r\n\r\nts,name,n\r\n2025-04-13,"a,b",1\r\n,,\r\n2025-04-13,c,2\r\n',
        'ts, name, n\r13/04/2025, "a,b", 1\r13/04/2025,c, 2\r',
        "ts\tname\tn\n1744502400\ta,b\t1\n1744502400\tc\t2\n",
        'ts\tname\tn\n13 Apr 2025\t"a,b"\t1\n13 Apr 2025\tc\t2\n',
        "ts; name; n\n2025/4/13; a,b; 1\n2025/4/13; c; 2\n",
        "ts;name;n;\n20250413;a,b;1;\n20250413;c;2;\n",
        '#\n{"ts": 20250413, "name": "a,b", "n": 1}\n{"ts": 20250413, "name": "c", "n": 2}',
        "ts|name|n\n4/13/2025 12:00 AM|a,b|1\n4/13/2025 12:00 AM|c|2\n",
        '[{"ts": 1744502400000, "name": "a,b", "n": 1},\n'
        ' {"n": 2,\n"name": "c", "ts": "2025-04-13"}]',
    ],
)
def test_one_table_in_many_spellings(server, ingest, text):
    ingest(text)
    assert server.sql("SELECT * FROM d") == [[DAY, "a,b", 1], [DAY, "c", 2]]


def test_a_comma_without_its_space_still_ends_a_field(server, ingest):
    ingest('n, price, note\n1, 1.5,"a, b"\n')
    assert server.sql("SELECT n, price, note FROM d") == [[1, 1.5, "a, b"]]


def test_nan_in_json_is_named(ingest):
    assert "line 2: invalid JSON, perhaps because of NaN" in ingest('{"a": 1}\n{"a": NaN}').stderr


def test_an_append_keeps_the_text_of_a_string_column(server, ingest):
    ingest("n,version\n1,beta\n")
    result = ingest("n,version\n2,1.10\n")
    assert "version  string (as in the datasource)" in result.stdout
    assert result.stderr == ""
    assert server.sql("SELECT version FROM d ORDER BY n") == [["beta"], ["1.10"]]
    ingest("n,version\n2,1.10\n", "--replace")
    assert server.sql("SELECT version FROM d") == [[1.1]]


def test_an_append_that_widens_a_column_says_so(ingest):
    ingest("n,price\n1,9\n")
    assert ingest("n,price\n2,n/a\n").stderr == (
        'Warning: Column "price" is a long in the datasource, and this load makes it a string in '
        "all rows. --type 'price=long' would keep it a long.\n"
    )


def test_a_late_value_decides_the_type(server, ingest):
    output = ingest("a,b\n" + "1,1\n" * 300_000 + "n/a,0.5\n").stdout
    assert 'not numbers because of "n/a"' in output
    assert server.sql("SELECT a, SUM(b) FROM d GROUP BY a ORDER BY a") == [["1", 3e5], ["n/a", 0.5]]


def test_codes_stay_text(server, ingest):
    rows = [["007", "12345678901234567890", "+4420", "9007199254740993"], ["1", "1", "1", "0.5"]]
    ingest("zip,id,phone,mixed\n" + "".join(",".join(row) + "\n" for row in rows))
    assert server.sql("SELECT zip, id, phone, mixed FROM d ORDER BY zip") == rows


def test_json_loses_no_field(server, ingest):
    ingest(
        json_lines([{"t": DAY, "user": {"id": 1}, "tags": ["b", "a"], "ok": True, "code": "12"}])
    )
    assert server.sql("SELECT * FROM d") == [[DAY, '{"id":1}', '["b","a"]', "true", "12"]]


def test_day_and_month_are_never_guessed(server, ingest):
    text = "date,n\n03/04/2025,1\n05/04/2025,2\n"
    assert "--time-format 'd/M/yyyy' or --time-format 'M/d/yyyy'" in ingest(text, status=1).stderr
    ingest(text + "04/13/2025,3\n13/04/2025,4\n", status=1)
    ingest(text, "--time-format", "d/M/yyyy")
    assert server.sql("SELECT MIN(__time), COUNT(*) FROM d") == [["2025-04-03T00:00:00.000Z", 2]]


def test_a_point_that_may_mark_thousands_is_never_guessed(dry_run):
    assert "could mark thousands" in dry_run("a;n\nx;1.200\ny;3\n")
    assert "n  double" in dry_run("a;n\nx;1.200\ny;3\n", "--type", "n=double")
    assert "n  double" in dry_run("a;n\nx;1.200\ny;3.5\n")


def test_a_file_without_a_time_loads_and_says_so(server, ingest):
    text = "id,deleted_at\n1744502400,\n1744502401,2025-04-13\n1744502402,\n"
    assert "Time     no column" in ingest(text).stdout
    assert server.sql("SELECT MAX(__time), COUNT(*) FROM d") == [["1970-01-01T00:00:00.000Z", 3]]


def test_a_header_is_told_from_data(dry_run):
    assert "without a header" in dry_run("2025-04-13,a,1\n2025-04-14,b,2\n")
    assert "with a header" in dry_run("country,2023,2024\nPeru,1.5,2\n")
    assert "with a header" in dry_run("size,10,20\n1,2,3\n")
    assert "with a header" in dry_run("name,10,20\na,2,3\n", "--header")
    assert "Columns  name" in dry_run("name\nSmith, J\nJones\nLee\nKim\n", "--delimiter", "tab")


def test_sparse_rows_get_longer_chunks_unless_they_replace(dry_run):
    text = "day,n\n2020-01-01,1\n2022-01-01,2\n"
    assert "Chunks   month" in dry_run(text)
    assert "Chunks   day" in dry_run(text, "--replace")


def test_flags_override_each_choice(server, ingest):
    flags = ["--delimiter", ":", "--skip-lines", 1, "--columns", "a,b,c", "--type", "a=string"]
    ingest("x:y\n1:2020-01-01:1744502400\n", *flags, "--time-column", "c", "--time-format", "posix")
    assert server.sql("SELECT * FROM d") == [[DAY, "1", "2020-01-01"]]
    assert "the columns are: a, b" in ingest("a,b\n1,2\n", "--type", "z=long", status=1).stderr


def test_it_appends_unless_told_to_replace(server, ingest):
    ingest("day,v\n2025-04-13,a\n2025-04-14,b\n")
    ingest("day,v\n2025-04-14,c\n")
    assert server.sql("SELECT v FROM d ORDER BY v") == [["a"], ["b"], ["c"]]
    ingest("day,v\n2025-04-14,d\n", "--replace")
    assert server.sql("SELECT v FROM d ORDER BY v") == [["a"], ["d"]]


def test_bad_rows_are_reported_with_file_line_and_cause(server, ingest):
    data = b"ts,v\n2025-04-13,a\n2025-04-13,caf\xe9\n\x1b[2J,c\n2025-04-13,d\n"
    flags = ["--encoding", "UTF-8"]
    assert "maxParseExceptions" in ingest(data, *flags, "--max-bad-rows", 1, status=1).stderr
    result = ingest(data, *flags)
    assert "Read 4 rows: 2 stored, 2 rejected." in result.stdout
    assert "file, line 3: the text is not UTF-8" in result.stderr
    assert r'file, line 4: "\x1B[2J" in column "ts" is not a time' in result.stderr
    assert server.sql("SELECT v FROM d") == [["a"], ["d"]]


def test_unreadable_files_get_a_clear_message(ingest):
    assert "UTF-8" in ingest("ts,v\n2025-04-13,a\n".encode("utf-16"), status=1).stderr
    assert "spreadsheet" in ingest(b"PK\x03\x04 and so on", status=1).stderr
    assert "no rows" in ingest("ts,v\n", status=1).stderr
    assert "line 2: a quotation mark" in ingest('ts,v\n1,"a\n2,b\n', status=1).stderr


def test_inspect_shows_the_bitmaps_that_a_filter_combines(server, tmp_path):
    places = ["北京", "北京", "上海", "上海", "上海", "北京"]
    items = ["手机", "电脑", "电脑", "手机", "手机", "手机"]
    rows = [
        {"t": row, "loc": places[row], "item": items[row], "note": "x", "amount": 10**row}
        for row in range(6)
    ]
    dimensions = ["loc", "item", {"name": "note", "createBitmapIndex": False}]
    source = {"type": "inline", "data": json_lines(rows)}
    server.run_task(batch_task("d", source, [*dimensions, {"name": "amount", "type": "long"}]))
    files = (path for path in server.data_dir.rglob("*") if path.is_file())
    segment = next(path for path in files if path.read_bytes().startswith(b"OGHAMSEG"))

    def inspect(*flags):
        return [line.split() for line in ogham("segment", "inspect", *flags).stdout.splitlines()]

    assert ["1", '"北京"', "3", "110001"] in inspect(segment, "--column", "loc")
    assert ["1", '"电脑"', "2", "011000"] in inspect(segment, "--column", "item")
    assert inspect(segment, "--column", "note") == [["id", "value"], ["0", '"x"']]
    assert inspect(segment)[-1][:4] == ["amount", "LONG", "packed", "integers"]
    query = "SELECT SUM(amount) FROM d WHERE loc = '北京' AND item = '电脑'"
    assert server.sql(query) == [[10]]

    damaged = bytearray(segment.read_bytes())
    damaged[20] ^= 1
    (tmp_path / "damaged").write_bytes(damaged)
    result = ogham("segment", "inspect", tmp_path / "damaged")
    assert result.returncode == 1
    assert 'column "__time"' in result.stderr
