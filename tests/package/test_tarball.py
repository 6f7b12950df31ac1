"""The tarball works wherever it is unpacked, with nothing of the checkout or the toolchain."""

import re
import shlex
import ssl
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import orc

import support.server
from scripts.cluster import OGHAM, ROOT, to_toml
from scripts.services.packages import CACHE, OPENSSL, run
from support.kafka import Topic
from support.server import Server
from support.tasks import file_task, json_lines
from support.web import WebServer, reply

NAMESPACE = ["unshare", "--map-root-user", "--mount"]
# The C library, and libnuma, which the AWS SDK uses where the machine happens to have it.
MACHINES_OWN = re.compile(r"ld-linux.*|lib(c|m|dl|pthread|resolv|rt|util|nss_\w+|numa)\.so.*")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("some place")
    run(["cpack", "--config", OGHAM.with_name("CPackConfig.cmake"), "-B", folder / "package"])
    (tarball,) = folder.glob("package/*.tar.gz")
    (root := folder / "an unpacked tarball").mkdir()
    run(["tar", "-xzf", tarball, "-C", root, "--strip-components=1"])
    return root


@pytest.fixture(autouse=True)
def use_the_tarball(unpacked, tmp_path, monkeypatch):
    """Through a link, with a bare environment and, where the system lets a user have a mount
    namespace, with empty folders in the place of the checkout and the toolchain."""
    (link := tmp_path / "ogham").symlink_to(unpacked / "bin/ogham")
    bare = 'env -i PATH=/usr/bin:/bin AWS_EC2_METADATA_DISABLED=true SSL_CERT_FILE="$SSL_CERT_FILE"'
    script = f'exec {bare} {shlex.quote(str(link))} "$@"'
    if subprocess.run([*NAMESPACE, "true"]).returncode == 0:
        hiding = [shlex.join(["mount", "-t", "tmpfs", "none", str(each)]) for each in (ROOT, CACHE)]
        inner = " && ".join([*hiding, script])
        script = f'exec {shlex.join([*NAMESPACE, "sh", "-c", inner, "sh"])} "$@"'
    (wrapper := tmp_path / "isolated").write_text(f"#!/bin/sh\n{script}\n")
    wrapper.chmod(0o755)
    monkeypatch.setattr(support.server, "OGHAM", wrapper)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)


def foreign_libraries(server, unpacked):
    maps = Path(f"/proc/{server.process.pid}/maps").read_text()
    mapped = set(map(Path, re.findall(r" (/.*\.so[.\d]*)$", maps, re.MULTILINE)))
    own = {library for library in mapped if library.is_relative_to(unpacked)}
    assert own
    return {library for library in mapped - own if not MACHINES_OWN.fullmatch(library.name)}


def test_no_file_names_the_checkout_or_the_toolchain(unpacked):
    for file in filter(Path.is_file, unpacked.glob("lib/**/*")):
        content = file.read_bytes()
        assert bytes(CACHE / "env") not in content, file
        assert bytes(ROOT) + b"/" not in content, file
    assert "libcurl " in (unpacked / "share/ogham/licences/README").read_text()


def test_it_loads_and_queries_files(unpacked, tmp_path):
    (tmp_path / "a.csv").write_text("time,n\n2024-07-01T12:00:00Z,1\n")
    noon = pa.array([1_719_835_200_000], pa.timestamp("ms"))
    orc.write_table(pa.table({"time": noon, "n": [2]}), tmp_path / "b.orc")
    # The service's own settings, but for the folder.
    flags = ["--config", unpacked / "share/ogham/deploy/ogham.toml", "--data-dir", "data"]
    with Server(tmp_path, *flags) as server:
        for name in ("a.csv", "b.orc"):
            loading = server.cli("ingest", name, "--into", "t")
            assert loading.returncode == 0, loading.stderr
        query = "SELECT TIME_EXTRACT(__time, 'HOUR', 'Europe/Dublin') AS h, SUM(n) AS n FROM t"
        assert server.cli("sql", "--format", "csv", f"{query} GROUP BY 1").stdout == "h,n\n13,3\n"
        assert "<title>Ogham</title>" in server.request("GET", "/").text
        assert foreign_libraries(server, unpacked) == set()


def test_it_reaches_mysql_s3_and_kafka(unpacked, tmp_path, mysql, minio, kafka):
    sections = {"metadata": mysql.config("package"), "deep_storage": minio.config("package")}
    (tmp_path / "ogham.toml").write_text(to_toml(sections))
    topic = Topic(kafka, "package", partitions=1)
    topic.send([{"timestamp": "2024-03-01T00:00:00Z", "id": 1}])
    with Server(tmp_path, "--config", "ogham.toml", "--allow-fetch", "127.0.0.1") as server:
        server.run_task(file_task("t", {"type": "inline", "data": '{"t": 0, "n": 7}'}))
        assert server.sql("SELECT n FROM t") == [[7]]
        source = {"topic": topic.name, "consumerProperties": {"bootstrap.servers": kafka.address}}
        assert server.call("POST", "/ogham/v1/infer", source)["rows"] == 1
        assert foreign_libraries(server, unpacked) == set()


def test_it_trusts_the_authorities_that_it_is_told_to(tmp_path, monkeypatch):
    certificate, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    run([OPENSSL, "req", "-x509", "-noenc", *subject, "-keyout", key, "-out", certificate])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with WebServer(tls) as web:
        url = web.serve("/rows.json", reply(json_lines([{"t": 0, "n": 7}])))
        task = file_task("t", {"type": "http", "uris": [url]})
        with Server(tmp_path, "--allow-fetch", "127.0.0.1") as server:
            assert "self-signed certificate" in server.failure(task)
            monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
            server.restart()
            server.run_task(task)
            assert server.sql("SELECT n FROM t") == [[7]]
