"""Encodings, decimal marks and headers as people save them, through `ogham ingest`."""

import gzip
import itertools
import json

import pytest

from support.server import Server
from support.tasks import json_lines

names = (f"d{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("saved_files")) as server:
        yield server


class Table:
    def __init__(self, server):
        self.server, self.name = server, next(names)

    def ingest(self, contents, *flags):
        files = [f"file{number}" for number in range(len(contents))]
        for file, content in zip(files, contents, strict=True):
            data = content.encode() if isinstance(content, str) else content
            (self.server.folder / file).write_bytes(data)
        return self.server.cli("ingest", *files, "--into", self.name, *flags)

    def load(self, content, *flags):
        """All the rows so far, without their times."""
        result = self.ingest(content if isinstance(content, list) else [content], *flags)
        assert (result.returncode, result.stderr) == (0, "")
        return [row[1:] for row in self.server.sql(f"SELECT * FROM {self.name} ORDER BY n")]

    def refusal(self, content, *flags):
        result = self.ingest([content], *flags)
        assert result.returncode == 1
        return result.stderr


@pytest.fixture
def table(server):
    return Table(server)


@pytest.mark.parametrize("encoding", ["GBK", "UTF-16", "UTF-16BE"])
def test_an_encoding_is_named_and_never_guessed(table, encoding):
    # Enough that characters straddle the decoder's buffers.
    rows = [[n, "北京" * (n % 7) + "x"] for n in range(9000)]
    data = ("n,city\r\n" + "".join(f"{n},{city}\r\n" for n, city in rows)).encode(encoding)
    assert "--encoding" in table.refusal(data)
    assert table.load(gzip.compress(data), "--encoding", encoding) == rows


def test_json_has_encodings_too(table):
    data = '[{"n": 1, "名": "é"}]'.encode("utf-16")
    assert "is JSON" in table.refusal(data, "--encoding", "utf-16", "--decimal-mark", ",")
    assert table.load(data, "--encoding", "utf-16") == [[1, "é"]]


def test_bytes_that_the_encoding_lacks_load_nothing(table):
    cut = "n,a\n1,北\n2,京".encode("gbk")[:-1]
    assert "file0, line 3: the text is not GBK" in table.refusal(cut, "--encoding", "GBK")
    assert "no encoding named" in table.refusal("n\n1\n", "--encoding", "GBK//IGNORE")


@pytest.mark.parametrize(
    "text",
    [
        "n;a;b\n1;1234,5;1200\n2;-0,25;3\n",
        "n;a;b\n1;1.234,5;1.200\n   \n2;-0,25;3\n",
        "n\ta\tb\n1\t1\u202f234,5\t1\xa0200\n2\t-2,5E-1\t3\n",
        'n,a,b\n1,"1,234.5","1,200"\n2,-0.25,3\n',
        'n, a, b\n1, "1,234.5", "1,200"\n2, -0.25, 3\n',
    ],
)
def test_numbers_are_read_with_the_mark_that_the_file_shows(table, text):
    assert table.load(text) == [[1, 1234.5, 1200], [2, -0.25, 3]]


def test_text_and_codes_keep_their_marks(table):
    row = ["a,b", "007", "1.10", "555 123 456", "192.168.100.101", "12345678901234567890"]
    text = f"n;x;a;b;c;d;e;f\n1;2,5;{';'.join(row)}\n"
    assert table.load(text, "--type", "c=string") == [[1, 2.5, *row]]


@pytest.mark.parametrize(
    ("text", "doubt", "with_comma", "with_point"),
    [
        ("n;a\n1;1,200\n", "could mark thousands", [1.2], [1200]),
        ("n;a\n1;1.200\n", "could mark thousands", [1200], [1.2]),
        ('n,a\n1,"1,2"\n', "a number or a list", [1.2], ["1,2"]),
        ("n;a;b\n1;1,5;2.5\n", 'column "b" has decimal points', [1.5, "2.5"], ["1,5", 2.5]),
    ],
)
def test_a_doubtful_mark_is_never_guessed(server, text, doubt, with_comma, with_point):
    message = Table(server).refusal(text)
    assert doubt in message
    assert "--decimal-mark" in message
    assert Table(server).load(text, "--decimal-mark", ",") == [[1, *with_comma]]
    assert Table(server).load(text, "--decimal-mark", ".") == [[1, *with_point]]


def test_the_space_after_a_comma_may_be_missing_before_a_quotation_mark(table):
    text = 'n, city, note\n1, Berlin,"gift, wrapped"\n2, Paris, late\n'
    assert table.load(text) == [[1, "Berlin", "gift, wrapped"], [2, "Paris", "late"]]


def test_a_header_of_two_rows_is_not_guessed_at(table):
    text = "Order,,Price\nn,city,total\n1,Berlin,2.5\n2,Paris,3.5\n"
    assert "--skip-lines 1 to take the second" in table.refusal(text)
    assert table.load(text, "--skip-lines", 1) == [[1, "Berlin", 2.5], [2, "Paris", 3.5]]


def test_a_column_with_too_few_times_is_pointed_out(table):
    result = table.ingest(["created_at,n\n2024-03-14,1\n2024-03-15,2\nTotal,3\n"], "--dry-run")
    assert '"created_at" has a time in only 2 of 3 rows' in result.stdout + result.stderr


def test_json_integers_of_any_length_keep_their_digits(table):
    ids = [2**63, 2**64 - 1, 2**64, 10**20 - 1, -(10**19) - 7, 10**30]
    flat = [{"n": n, "id": id} for n, id in enumerate(ids)]
    assert table.load(json_lines(flat)) == [[n, str(id)] for n, id in enumerate(ids)]
    nested = {"n": 9, "id": 2**64, "more": {"ids": [2**64], "text": f'"{2**64} '}}
    *_, (_, id, more) = table.load(json.dumps(nested, indent=2))
    assert (id, json.loads(more)) == (str(2**64), {"ids": [str(2**64)], "text": f'"{2**64} '})


def test_a_late_word_keeps_decimal_commas_as_text(table):
    result = table.ingest(["n;a\n1;1,5\n2;n/a\n"], "--dry-run")
    assert 'a  string (not numbers because of "n/a")' in result.stdout


def test_a_number_with_the_wrong_mark_is_reported(table):
    result = table.ingest(["n;a\n1;2.5\n"], "--decimal-mark", ",", "--type", "a=double")
    assert '"2.5" in column "a" is not a number' in result.stderr


def test_a_header_in_another_case_names_the_same_columns(table):
    first = ["ts,n,city\n2025-04-13,1,Oslo\n", " TS , N ,City\n2025-04-13,2,Rome\n"]
    assert table.load(first) == [[1, "Oslo"], [2, "Rome"]]
    assert table.load("TS,N,CITY\n2025-04-13,3,Lima\n")[2] == [3, "Lima"]
    assert table.load("ts,n,city,CITY\n2025-04-13,4,a,b\n")[3] == [4, "a", "b"]
