"""Runs each backend's contract, and its own faults, against the real service."""

import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from scripts.services import Hdfs, Memcached, Minio, MySql, PostgreSql, ZooKeeper
from support.server import OGHAM, PATIENCE_SECONDS
from support.stagehand import SharedFolder, Stagehand

PROGRAM = OGHAM.with_name("test_services")

DATABASE = ["Metadata*", "SqlContract", "MigrationContract", "DatabaseFaults"]
STORAGE = ["StorageContract", "StorageFaults"]
SUITES = {
    Hdfs: [*STORAGE, "StorageServerFaults", "HdfsFaults"],
    MySql: [*DATABASE, "MySqlFaults"],
    PostgreSql: DATABASE,
    Minio: [*STORAGE, "StorageServerFaults", "S3Faults"],
    ZooKeeper: ["CoordinationContract", "ZooKeeperFaults"],
    Memcached: ["CacheContract", "MemcachedFaults"],
    SharedFolder: STORAGE,
}


def run_suites(kind, folder):
    """Returns GoogleTest's exit status and output. GTEST_FILTER picks other tests."""
    ours, theirs = socket.socketpair()
    environment = {
        "GTEST_FILTER": ":".join(f"{suite}.*" for suite in SUITES[kind]),
        **os.environ,
        "OGHAM_STAGEHAND": str(theirs.fileno()),
        "TEST_TMPDIR": str(folder),
    }
    log = folder / "tests.log"
    service = kind(folder, syncs=False)
    with service, Stagehand(service) as stagehand, ours, log.open("w") as output:
        with theirs:
            program = subprocess.Popen(
                [PROGRAM], env=environment, pass_fds=[theirs.fileno()], stdout=output, stderr=output
            )
        try:
            ours.settimeout(PATIENCE_SECONDS)
            stagehand.serve(ours)
            program.wait()
        finally:
            program.kill()
    return program.wait(), log.read_text(errors="replace")


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """Most of their time goes in waiting for time-outs, so all the chosen ones run at once."""
    chosen = [
        item.callspec.params["kind"]
        for item in request.session.items
        if "runs" in item.fixturenames
    ]
    with ThreadPoolExecutor(len(chosen)) as pool:
        yield {
            kind: pool.submit(run_suites, kind, tmp_path_factory.mktemp(kind.__name__))
            for kind in chosen
        }


@pytest.mark.parametrize("kind", SUITES)
def test_service(kind, runs):
    status, output = runs[kind].result()
    print(output)
    assert status == 0
    assert "[       OK ]" in output


def test_every_suite_of_faults_has_a_service():
    listing = subprocess.run([PROGRAM, "--gtest_list_tests"], capture_output=True, text=True).stdout
    suites = {line[:-1] for line in listing.split() if line.endswith(("Faults.", "Contract."))}
    assert suites == set().union(*SUITES.values()) - {"Metadata*"}
