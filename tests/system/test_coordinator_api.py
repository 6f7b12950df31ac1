"""Druid's routes for datasources, segments, servers, rules and load status."""

import pytest

from support.server import ApiError, Server
from support.tasks import inline_task

DAY_1 = "2024-01-01T00:00:00.000Z/2024-01-02T00:00:00.000Z"
DAY_2 = "2024-01-02T00:00:00.000Z/2024-01-03T00:00:00.000Z"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("api")) as server:
        for name in "tu":
            server.run_task(inline_task(name, [{"t": f"2024-01-0{n}", "id": n} for n in (1, 2)]))
        server.request("POST", "/druid/coordinator/v1/config", {})  # Returns after a round.
        yield server


@pytest.fixture
def get(server):
    return lambda path: server.call("GET", f"/druid/coordinator/v1/{path}")


def test_datasources_and_their_segments(server, get):
    assert get("datasources") == get("metadata/datasources") == ["t", "u"]
    first, second = get("metadata/datasources/t/segments?full")
    assert (first["interval"], first["dimensions"], first["totalRows"]) == (DAY_1, "id", 1)
    size = sum(file.stat().st_size for file in server.data_dir.glob("segment-cache/t/*.ogham"))
    assert get("datasources/t")["segments"] == {
        "count": 2,
        "size": size,
        "replicatedSize": size,
        "minTime": DAY_1.split("/")[0],
        "maxTime": DAY_2.split("/")[1],
    }
    assert get("datasources?simple")[0] == {"name": "t", "properties": get("datasources/t")}
    assert get("datasources/t/intervals") == [DAY_2, DAY_1]
    assert get("datasources/t/intervals?simple")[DAY_2] == {"size": second["size"], "count": 1}
    assert get("datasources/t/intervals/2024-01-02_2025") == [second["identifier"]]
    placed = {"metadata": first, "servers": [f"127.0.0.1:{server.port}"]}
    assert get(f"datasources/t/segments/{first['identifier']}") == placed
    assert get("metadata/segments?datasources=t&datasources=none") == [first, second]
    assert not get("metadata/segments?includeOvershadowedStatus")[3]["overshadowed"]
    with pytest.raises(ApiError, match="no datasource v"):
        get("datasources/v/segments")


def test_servers_and_their_loading(server, get):
    (address,) = get("servers")
    assert len(get(f"servers/{address}/segments")) == 4
    assert get("tiers") == ["_default_tier"]
    assert get("cluster")["middleManager"][0]["plaintextPort"] == server.port
    assert get("loadqueue") == {address: {"segmentsToLoad": [], "segmentsToDrop": []}}
    assert get("loadstatus") == {"t": 100, "u": 100}
    assert get("loadstatus?simple") == {"t": 0, "u": 0}
    assert get("loadstatus?full") == {"_default_tier": {"t": 2, "u": 2}}
    assert get("loadstatus?full&computeUsingClusterView") == {"_default_tier": {"t": 0, "u": 0}}
    status = "datasources/t/loadstatus?forceMetadataRefresh=true"
    assert get(f"{status}&interval=2024/2025") == {"t": 100}
    assert server.request("GET", f"/druid/coordinator/v1/{status}").status == 204


def test_rules_and_configuration_outlast_a_restart(server, get):
    rule = {"type": "dropByInterval", "interval": DAY_1}
    server.request("POST", "/druid/coordinator/v1/rules/later", [rule])
    server.request("POST", "/druid/coordinator/v1/config", {"maxSegmentsToMove": 7})
    server.request("POST", "/druid/coordinator/v1/config", {"decommissioningNodes": ["a:1"]})
    with pytest.raises(ApiError, match=r"rules\[0\].interval"):
        server.call("POST", "/druid/coordinator/v1/rules/later", [rule | {"interval": "soon"}])
    server.restart()
    assert get("rules")["later"] == get("rules/later") == [rule]
    assert get("rules/later?full") == [rule, *get("rules/_default")]
    assert get("config")["maxSegmentsToMove"] == 7

    server.run_task(inline_task("later", [{"t": f"2024-01-0{n}", "id": n} for n in (1, 2)]))
    assert server.sql("SELECT id FROM later") == [[2]]
