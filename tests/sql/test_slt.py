"""Runs the .slt files here over the datasources of tables.py, in each layout and transport.

A file is a list of records between blank lines. Lines that start with # are comments.

    query [more fields of the request, as a JSON object]
    SELECT 1, 'a'
    ----
    1, "a"

    statement error part of the message
    SELECT nothing

A row is JSON values between commas; 1 and 1.0 differ. Rows are in order if the query has ORDER BY.
"""

import json
from pathlib import Path

import pytest

from sql.tables import TABLES
from support.server import ApiError, Server
from support.tasks import inline_task

FOLDER = Path(__file__).parent
LAYOUTS = {
    "one_segment": {"segmentGranularity": "all"},
    "many_segments": {"segmentGranularity": "day", "tuning": {"maxRowsPerSegment": 1}},
}


@pytest.fixture(scope="module", params=["direct", "serialised"])
def transport(request):
    return request.param


@pytest.fixture(scope="module", params=LAYOUTS)
def loaded_server(request, transport, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("slt"), "--transport", transport) as server:
        for name, loads in TABLES.items():
            for rows in loads:
                server.run_task(inline_task(name, rows, append=True, **LAYOUTS[request.param]))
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


def check_query(server, fields, lines):
    divider = lines.index("----")
    query = "\n".join(lines[:divider])
    expected = [json.loads(f"[{line}]") for line in lines[divider + 1 :]]
    try:
        actual = server.sql(query, **json.loads(fields or "{}"))
    except ApiError as error:
        return f"failed: {error}"
    expected, actual = ([json.dumps(row)[1:-1] for row in rows] for rows in (expected, actual))
    same = actual == expected if "ORDER BY" in query else sorted(actual) == sorted(expected)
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
    return check_query(server, heading.removeprefix("query"), lines)


@pytest.mark.parametrize("path", sorted(FOLDER.rglob("*.slt")), ids=lambda path: path.stem)
def test_file(loaded_server, path):
    problems = [
        f"{path.name}:{number}: {lines[0]}\n{problem}"
        for number, (heading, *lines) in records(path)
        if (problem := check(loaded_server, heading, lines))
    ]
    if problems:
        pytest.fail("\n\n".join(problems), pytrace=False)
