"""Druid's API for lookups, and what queries make of them."""

import pytest

from support.lookups import LOOKUPS, lookup_spec, set_lookup
from support.server import ApiError, Server
from support.tasks import inline_task

CONFIG = f"{LOOKUPS}/config"
PORTS = {"ork": "Cork", "dub": "Dublin", "": "nowhere", "7": "seven", "snn": None}
TRIPS = [
    {"t": "2024-01-01", "port": "ork", "n": 1, "via": ["dub", "lhr"]},
    {"t": "2024-01-02", "port": "dub", "n": 7, "via": "ork"},
    {"t": "2024-01-03", "port": "lhr", "n": 3, "via": None},
    {"t": "2024-01-04", "port": None, "n": 4, "via": None},
    {"t": "2024-01-05", "port": "", "n": 5, "via": None},
    {"t": "2024-01-06", "port": "snn", "n": 6, "via": None},
]


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("lookups")) as server:
        server.run_task(inline_task("trips", TRIPS))
        set_lookup(server, "ports", "v1", PORTS)
        set_lookup(server, "blank", "v1", {})
        yield server


@pytest.mark.parametrize(
    ("expression", "column"),
    [
        ("LOOKUP(port, 'ports')", ["Cork", "Dublin", None, None, "nowhere", None]),
        ("LOOKUP(port, 'ports', '?')", ["Cork", "Dublin", "?", "?", "nowhere", "?"]),
        ("LOOKUP(port, 'ports', port)", ["Cork", "Dublin", "lhr", None, "nowhere", "snn"]),
        ("LOOKUP(n, 'ports')", [None, "seven", None, None, None, None]),
        ("LOOKUP(via, 'ports', '?')", ['["Dublin","?"]', "Cork", "?", "?", "?", "?"]),
        ("LOOKUP('ork', 'ports')", ["Cork"] * 6),
        ("LOOKUP(port, 'blank')", [None] * 6),
    ],
)
def test_the_function(loaded, expression, column):
    assert loaded.sql(f"SELECT {expression} FROM trips") == [[value] for value in column]


def test_a_lookup_is_a_table(loaded):
    assert loaded.sql("SELECT k, v FROM lookup.ports") == sorted(map(list, PORTS.items()))
    assert loaded.sql("SELECT COUNT(*) FROM lookup.blank") == [[0]]
    joined = "SELECT v, n FROM trips JOIN lookup.ports ON port = k WHERE v < 'E' ORDER BY 1"
    assert loaded.sql(joined) == [["Cork", 1], ["Dublin", 7]]
    assert loaded.sql(
        "SELECT TABLE_NAME, COLUMN_NAME FROM INFORMATION_SCHEMA.COLUMNS"
        " WHERE TABLE_SCHEMA = 'lookup'"
    ) == [["blank", "k"], ["blank", "v"], ["ports", "k"], ["ports", "v"]]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT LOOKUP(port, 'towns') FROM trips", 'no lookup "towns"'),
        ("SELECT * FROM lookup.towns", 'no lookup "towns"'),
        ("SELECT LOOKUP(port, via) FROM trips", "name of LOOKUP must be a constant"),
        ("SELECT LOOKUP(port) FROM trips", "takes 2 to 3 arguments"),
    ],
)
def test_a_bad_query(loaded, query, message):
    with pytest.raises(ApiError, match=message):
        loaded.sql(query)


def test_what_servers_have(loaded):
    introspect = "/druid/v1/lookups/introspect/ports"
    assert loaded.call("GET", introspect) == PORTS
    assert loaded.call("GET", f"{introspect}/keys") == sorted(PORTS)
    assert loaded.call("GET", f"{introspect}/values") == [PORTS[key] for key in sorted(PORTS)]
    assert loaded.call("GET", "/druid/listen/v1/lookups")["ports"] == lookup_spec("v1", PORTS)
    assert loaded.call("GET", f"{LOOKUPS}/status/__default/ports?detailed") == {
        "loaded": True,
        "pendingNodes": [],
    }
    node = f"{LOOKUPS}/nodeStatus/__default/127.0.0.1:{loaded.port}?detailed=false"
    assert loaded.call("GET", node)["current"] == {"blank": "v1", "ports": "v1"}


def test_the_life_of_a_lookup(server):
    first, second = lookup_spec("v1", {"a": "1"}), lookup_spec("v2", {"a": "2"})
    everything = {"__default": {"x": first, "y": first}, "spare": {"z": first}}
    assert server.request("POST", CONFIG, {}).status == 202
    assert server.call("GET", CONFIG) == []
    assert server.call("GET", f"{CONFIG}?discover=true") == ["__default"]
    server.call("POST", CONFIG, everything)
    server.call("POST", CONFIG, everything)
    assert server.call("GET", f"{CONFIG}/all") == everything
    assert server.call("GET", f"{CONFIG}/__default") == ["x", "y"]

    with pytest.raises(ApiError, match=r'"y" has the version "v1".*sorts later'):
        server.call("POST", CONFIG, {"__default": {"x": second, "y": lookup_spec("v1", {})}})
    factory = {"lookupExtractorFactory": {"type": "cachedNamespace"}}
    with pytest.raises(ApiError, match="cachedNamespace"):
        server.call("POST", f"{CONFIG}/__default/w", factory)
    assert server.call("GET", f"{CONFIG}/all") == everything

    server.call("POST", f"{CONFIG}/__default/x", second)
    server.restart()
    assert server.call("GET", f"{CONFIG}/__default/x") == second
    assert server.sql("SELECT LOOKUP('a', 'x'), LOOKUP('a', 'y')") == [["2", "1"]]

    server.call("DELETE", f"{CONFIG}/spare")
    server.call("DELETE", f"{CONFIG}/__default/x")
    assert server.call("GET", f"{LOOKUPS}/status") == {"__default": {"y": {"loaded": True}}}
    for method in ["GET", "DELETE"]:
        for gone in ["spare", "__default/x"]:
            assert server.request(method, f"{CONFIG}/{gone}").status == 404
    with pytest.raises(ApiError, match='no lookup "x"'):
        server.sql("SELECT LOOKUP('a', 'x')")
