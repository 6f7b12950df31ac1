"""The HTTP server's manners and limits."""

import socket

import pytest

from support.server import PATIENCE_SECONDS


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE_SECONDS)


def exchange(server, request):
    with connect(server) as connection, connection.makefile("rb") as replies:
        connection.sendall(request)
        return replies.read()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1234"}, 200),
        ({"Host": "[::1]:1234", "Origin": "http://[::1]:1234"}, 200),
        ({"Host": "localhost.invalid"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Padding": "x" * 70_000}, 400),
    ],
)
def test_headers_are_checked(server, headers, status):
    assert server.request("GET", "/status", headers=headers).status == status


def test_unknown_routes_and_methods(server):
    assert server.request("GET", "/nowhere").status == 404
    assert server.request("GET", "/druid/v2/sql").headers["Allow"] == "POST, DELETE"
    assert b"not valid HTTP" in exchange(server, b"hello\r\n\r\n")


def test_a_huge_body_is_refused_unread(server):
    reply = exchange(server, b"POST /druid/v2/sql HTTP/1.1\r\nContent-Length: 200000000\r\n\r\n")
    assert reply.startswith(b"HTTP/1.1 400")
    assert b"over the limit of 128" in reply


def test_one_connection_takes_many_requests(server):
    head = b"POST /druid/v2/sql HTTP/1.1\r\nContent-Type: text/plain\r\n"
    chunks = b"Transfer-Encoding: chunked\r\n\r\n7\r\nSELECT \r\n6\r\n1 AS a\r\n0\r\n\r\n"
    waiting = b"Content-Length: 13\r\nExpect: 100-continue\r\nConnection: close\r\n\r\n"
    with connect(server) as connection, connection.makefile("rb") as replies:
        connection.sendall(head + chunks + head + waiting)
        assert b'[{"a":1}]\n' in iter(replies.readline, b"")
        assert replies.readline() == b"HTTP/1.1 100 Continue\r\n"
        connection.sendall(b"SELECT 2 AS b")
        assert replies.read().endswith(b'[{"b":2}]\n')


def test_an_upload_that_is_cut_short_is_not_kept(server):
    with connect(server) as connection, connection.makefile("rb") as replies:
        connection.sendall(b"POST /ogham/v1/uploads HTTP/1.1\r\nContent-Length: 9\r\n\r\nabc")
        connection.shutdown(socket.SHUT_WR)
        assert b"cut short" in replies.read()
    assert not list(server.data_dir.rglob("upload*"))
