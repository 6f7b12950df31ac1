"""Runs the .slt files here over the datasources of tables.py, in each layout and deployment.

A file is a list of records between blank lines. Lines that start with # are comments.

    query [more fields of the request, as a JSON object]
    SELECT 1, 'a'
    ----
    1, "a"

    statement error part of the message
    SELECT nothing

A row is JSON values between commas; 1 and 1.0 differ. Rows are in order if the query has ORDER BY
outside parentheses.
"""

import itertools
import json
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from sql.tables import TABLES
from support.cluster import Cluster, placement, set_rules, wait_until_settled
from support.server import ApiError, Server, push_path, wait_until
from support.tasks import inline_task

FOLDER = Path(__file__).parent
LAYOUTS = {
    "one_segment": {"segmentGranularity": "all"},
    "many_segments": {"segmentGranularity": "day", "tuning": {"maxRowsPerSegment": 1}},
}
# Of the rows that are pushed, the share that is then handed off to Historicals.
PUSHED_LAYOUTS = {"live": 0, "mixed": 0.5, "handed_off": 1}
SETUPS = [
    *itertools.product(["direct", "serialised", "cluster"], LAYOUTS),
    *itertools.product(["direct"], PUSHED_LAYOUTS),
    ("serialised", "live"),
    ("cluster", "mixed"),
]
CACHE_USES = {
    "Without the cache": {"useCache": False, "populateCache": False},
    "Filling the cache": {"useCache": False},
    "Reading the cache": {},
}


@contextmanager
def start_cluster(folder, zookeeper):
    """Each segment is on just one of two Historicals."""
    with Cluster(folder, zookeeper, session_timeout="30s") as cluster:
        router = cluster.add("query", "query")
        cluster.add("master", "master")
        cluster.add("data-1", "data")
        cluster.add("data-2", "data")
        cluster.start()
        cluster.leader("coordinator", ["master"])
        cluster.leader("overlord", ["master"])
        set_rules(router, "_default", 1)
        wait_until_settled(router, 2)
        yield router
        assert all(placement(router).values())


def push_rows(server, name, rows, handed_off_share):
    """Each row is a piece of its own at first, and all but multi-value strings are discovered."""
    lists = {column for row in rows for column, value in row.items() if isinstance(value, list)}
    schema = {
        "dataSource": name,
        "timestampSpec": {"column": "t"},
        "dimensionsSpec": {"dimensions": sorted(lists), "useSchemaDiscovery": True},
        "granularitySpec": {"rollup": False},
    }
    # In a new cluster the answer is 503 until the data servers have heard from the Overlord.
    spec = {"dataSchema": schema}
    wait_until(lambda: server.request("PUT", push_path(name, "spec"), spec).status != 503)
    handed_off = int(len(rows) * handed_off_share)
    for number, row in enumerate(rows, 1):
        server.push(name, [row])
        if number == handed_off:
            server.flush(name)
    segments = f"SELECT DISTINCT is_realtime FROM sys.segments WHERE datasource = '{name}'"
    kinds = [[0]] * (handed_off > 0) + [[1]] * (handed_off < len(rows))
    wait_until(lambda: sorted(server.sql(segments)) == kinds)


@pytest.fixture(scope="module", params=SETUPS, ids="-".join)
def loaded_server(request, tmp_path_factory):
    deployment, layout = request.param
    folder = tmp_path_factory.mktemp("slt")
    with (
        start_cluster(folder, request.getfixturevalue("zookeeper"))
        if deployment == "cluster"
        else Server(folder, "--transport", deployment)
    ) as server:
        for name, loads in TABLES.items():
            if layout in PUSHED_LAYOUTS:
                push_rows(server, name, [*itertools.chain(*loads)], PUSHED_LAYOUTS[layout])
                continue
            for rows in loads:
                server.run_task(inline_task(name, rows, append=True, **LAYOUTS[layout]))
        yield server


def records(path):
    """Yields each record's line number and lines."""
    record = []
    for number, line in enumerate([*path.read_text(encoding="utf-8").splitlines(), ""], 1):
        if line and not line.startswith("#"):
            record.append(line)
        elif not line and record:
            yield number - len(record), record
            record = []


def is_ordered(query):
    """The order of a window or a subquery is not that of the answer."""
    while (outer := re.sub(r"\([^()]*\)", "", query)) != query:
        query = outer
    return "ORDER BY" in query


def check_query(server, fields, lines, cache):
    divider = lines.index("----")
    query = "\n".join(lines[:divider])
    expected = [json.loads(f"[{line}]") for line in lines[divider + 1 :]]
    fields = json.loads(fields or "{}")
    fields["context"] = fields.get("context", {}) | cache
    try:
        actual = server.sql(query, **fields)
    except ApiError as error:
        return f"failed: {error}"
    expected, actual = ([json.dumps(row)[1:-1] for row in rows] for rows in (expected, actual))
    same = actual == expected if is_ordered(query) else sorted(actual) == sorted(expected)
    return None if same else "gave\n" + "\n".join(actual)


def check_error(server, message, lines):
    try:
        return f"gave {server.sql('\n'.join(lines))}"
    except ApiError as error:
        return None if message in str(error) else f"failed otherwise: {error}"


def check(server, heading, lines):
    """What is wrong with a record, or None."""
    if heading.startswith("statement error "):
        return check_error(server, heading.removeprefix("statement error "), lines)
    assert heading.startswith("query"), f"unknown kind of record: {heading}"
    for name, cache in CACHE_USES.items():
        if problem := check_query(server, heading.removeprefix("query"), lines, cache):
            return f"{name}, it {problem}"
    return None


@pytest.mark.parametrize("path", sorted(FOLDER.rglob("*.slt")), ids=lambda path: path.stem)
def test_file(loaded_server, path):
    problems = [
        f"{path.name}:{number}: {lines[0]}\n{problem}"
        for number, (heading, *lines) in records(path)
        if (problem := check(loaded_server, heading, lines))
    ]
    if problems:
        pytest.fail("\n\n".join(problems), pytrace=False)
