"""The configuration file, the environment and the flags."""

import pytest

from support.server import ogham


def complaint(tmp_path, text, *flags):
    (tmp_path / "ogham.toml").write_text(text)
    result = ogham("serve", "--port", 0, "--config", "ogham.toml", *flags, cwd=tmp_path)
    assert result.returncode == 1
    assert not (tmp_path / "ogham-data").exists()
    return result.stderr


CLUSTER = '[coordination]\ntype = "zookeeper"\nhosts = ["127.0.0.1:1"]\n'


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("[server]\nprot = 1", [], "server.prot (ogham.toml, line 2) is not a setting"),
        ("[sever]\nport = 1", [], "The sections are server, auth"),
        ("[server\n", [], "not valid TOML, at line 1"),
        ("[server]\nport = 70000", [], "from 0 to 65535"),
        ("[server]\nport = [1, 2]", [], "must be one value"),
        ('[server]\nmemory = "lots"', [], "a size like"),
        ("[coordinator]\nlast_copy_lifetime = 30", [], "a time like"),
        ('[metadata]\ntype = "oracle"', [], "one of sqlite, postgresql, mysql"),
        ('[deep_storage]\nbucket = "b"', [], "is for the type s3, but deep_storage.type is folder"),
        ('[deep_storage]\ntype = "s3"', [], "deep_storage.bucket must be set"),
        ('[server]\nhost = "0.0.0.0"', [], "server.allow_unauthenticated"),
        ('[auth]\nadmin_password = "long enough"', [], "until auth.enabled = true"),
        ('[auth]\nenabled = true\nadmin_password = "short"', [], "must have 8 to 1024 bytes"),
        (CLUSTER + "[auth]\nenabled = true", [], "auth.cluster_secret must have at least 32"),
        ('[tls]\ncert_file = "a.pem"', [], "tls.key_file must be set"),
        ("", ["--roles", "broker"], "finds the others through ZooKeeper"),
        ("", ["--roles", "query,brokr"], 'no role "brokr"'),
        (CLUSTER, ["--roles", "master"], "metadata.path"),
        (CLUSTER, ["--roles", "data"], "deep_storage.path"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, flags, expected):
    assert expected in complaint(tmp_path, text, *flags)


def test_an_unknown_variable_is_a_mistake_too(tmp_path, monkeypatch):
    monkeypatch.setenv("OGHAM_DEEP_STORAGE_BUCKT", "hunter2")
    message = complaint(tmp_path, "")
    assert "OGHAM_DEEP_STORAGE_BUCKT is not a setting" in message
    assert "hunter2" not in message


def test_flags_override_the_environment_and_that_the_file(tmp_path, start_server, monkeypatch):
    (tmp_path / "ogham.toml").write_text(
        '[server]\nmemory = "32M"\n[historical]\ntier = "file"\npriority = 3\nmax_size = "1G"'
    )
    monkeypatch.setenv("OGHAM_SERVER_MEMORY", "64M")
    monkeypatch.setenv("OGHAM_HISTORICAL_TIER", "environment")
    monkeypatch.setenv("OGHAM_SERVER_ALLOWED_HOSTS", "one.example,two.example")
    server = start_server("--config", "ogham.toml", "--memory", "128M")
    assert server.call("GET", "/status")["memory"]["maxMemory"] == 128 << 20
    (historical,) = server.call("GET", "/druid/coordinator/v1/servers?simple")
    assert [historical[key] for key in ("tier", "priority", "maxSize")] == [
        "environment",
        3,
        1 << 30,
    ]
    for host, status in [("two.example:80", 200), ("three.example", 403)]:
        assert server.request("GET", "/status", headers={"Host": host}).status == status
