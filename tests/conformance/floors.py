"""Holds the pass rates on a corpus of Druid's answers, which is not part of the repository.

`./dev test conformance FOLDER` runs this. The folder has the programs conformance/run and
field-cases/run.
"""

import os
import subprocess
from pathlib import Path

import pytest

from support.cluster import Cluster, set_rules, wait_until_settled
from support.server import Server

CORPUS = Path(os.environ["OGHAM_CORPUS"]).resolve()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("inputs")


@pytest.fixture(scope="module", params=["one_process", "cluster"])
def url(request, tmp_path_factory, scratch):
    folder = tmp_path_factory.mktemp("conformance")
    if request.param == "one_process":
        with Server(folder, "--allow-read", CORPUS, "--allow-read", scratch) as server:
            yield server.url
        return
    zookeeper = request.getfixturevalue("zookeeper")
    server = {"allow_read": [str(CORPUS), str(scratch)]}
    with Cluster(folder, zookeeper, session_timeout="30s", server=server) as cluster:
        router = cluster.add("query", "query")
        cluster.add("master", "master")
        for name in ["data-1", "data-2"]:
            cluster.add(name, "data")
        cluster.start()
        cluster.leader("coordinator", ["master"])
        cluster.leader("overlord", ["master"])
        set_rules(router, "_default", 1)
        wait_until_settled(router, 2)
        yield router.url


def check(program, *arguments):
    result = subprocess.run([CORPUS / program, *arguments], capture_output=True, text=True)
    print(result.stdout[-300:])
    assert result.returncode == 0, result.stdout + result.stderr


def test_conformance(url):
    check("conformance/run", "--url", url, "--min-pass", "0.95")
    check("conformance/run", "--url", url, "--no-load", "--tag", "core", "--min-pass", "0.98")


def test_field_cases(url, scratch):
    check("field-cases/run", "--url", url, "--dir", scratch)
