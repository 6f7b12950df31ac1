import pytest

from support.server import ApiError, Server

QUERY = r"""SELECT * FROM (VALUES ('a,"b"', 1.0), (U&'\000A\0001', NULL)) AS t("x y", n)"""


@pytest.fixture(scope="module")
def empty_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("formats")) as server:
        yield server


def reply_text(server, query, result_format, **fields):
    request = {"query": query, "resultFormat": result_format} | fields
    return server.request("POST", "/druid/v2/sql", request).text


@pytest.mark.parametrize(
    ("result_format", "text"),
    [
        ("object", '[{"x y":"a,\\"b\\"","n":1.0},{"x y":"\\n\\u0001","n":null}]\n'),
        ("array", '[["a,\\"b\\"",1.0],["\\n\\u0001",null]]\n'),
        ("objectLines", '{"x y":"a,\\"b\\"","n":1.0}\n{"x y":"\\n\\u0001","n":null}\n\n'),
        ("arrayLines", '["a,\\"b\\"",1.0]\n["\\n\\u0001",null]\n\n'),
        ("csv", '"a,""b""",1.0\n"\n\x01",\n\n'),
    ],
)
def test_bytes_of_each_format(empty_server, result_format, text):
    assert reply_text(empty_server, QUERY, result_format) == text


@pytest.mark.parametrize(
    ("result_format", "text"),
    [
        ("object", '[{"n":{"type":"LONG","sqlType":"BOOLEAN"}}]\n'),
        ("array", '[["n"],["LONG"],["BOOLEAN"]]\n'),
        ("csv", "n\nLONG\nBOOLEAN\n\n"),
    ],
)
def test_headers_come_even_without_rows(empty_server, result_format, text):
    headers = {"header": True, "typesHeader": True, "sqlTypesHeader": True}
    assert reply_text(empty_server, "SELECT TRUE AS n LIMIT 0", result_format, **headers) == text


def test_a_csv_row_is_never_a_blank_line(empty_server):
    assert reply_text(empty_server, "SELECT NULL", "csv") == '""\n\n'


def test_type_headers_need_the_header(empty_server):
    with pytest.raises(ApiError, match="need header"):
        empty_server.sql("SELECT 1", typesHeader=True)
