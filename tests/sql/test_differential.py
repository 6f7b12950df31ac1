"""Compares generated queries with DuckDB, whatever the segments' layout and the use of indexes.

OGHAM_SEEDS=1000:3000 tries other queries than the usual ones.
"""

import os
from datetime import UTC, datetime

import duckdb
import pytest

from sql import query_generator as generated
from support.server import ApiError, Server
from support.tasks import batch_task, inline_task, json_lines

ROWS = 140_000  # More than a few morsels.
SEEDS = range(*map(int, os.environ.get("OGHAM_SEEDS", "0:150").split(":")))
NO_CACHE = {"useCache": False, "populateCache": False}
CONTEXTS = [
    {"indexUse": "auto"} | NO_CACHE,
    {"indexUse": "always"} | NO_CACHE,
    {"indexUse": "never", "useCache": False},  # Fills the cache for the next.
    {},
]
LAYOUTS = {
    "one_segment": {"segmentGranularity": "year"},
    "small_segments": {"tuning": {"maxRowsPerSegment": 3000}},
    "appended": {"segmentGranularity": "week", "append": True},
    "no_indexes": {"segmentGranularity": "month"},
}
SQL_TYPES = {"long": "BIGINT", "double": "DOUBLE", "float": "FLOAT", "string": "VARCHAR"}
DRUID_DIALECT = """
    SET integer_division = true;
    SET default_null_order = 'nulls_first_on_asc_last_on_desc';
    CREATE MACRO MILLIS_TO_TIMESTAMP(millis) AS epoch_ms(millis);
    CREATE MACRO unit_of(period) AS
        CASE period WHEN 'PT1H' THEN 'hour' WHEN 'P1D' THEN 'day' WHEN 'P1W' THEN 'week'
        WHEN 'P1M' THEN 'month' END;
    CREATE MACRO rezone(t, source, target) AS timezone(target, timezone(source, t::TIMESTAMP));
    CREATE MACRO TIME_FLOOR(t, period, origin, place) AS
        rezone(date_trunc(unit_of(period), rezone(t, 'UTC', place)), place, 'UTC');
"""


@pytest.fixture(scope="module")
def event_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("events")
    events = generated.make_events(ROWS)
    for part in range(3):
        (folder / f"events{part}.json").write_text(json_lines(events[part::3]))
    return sorted(folder.iterdir())


def as_ogham_prints(value):
    if isinstance(value, datetime):
        return value.replace(tzinfo=UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return value


@pytest.fixture(scope="module")
def answers(event_files):
    """Each query with DuckDB's rows for it."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute(DRUID_DIALECT)
    types = {"t": "BIGINT"} | {name: SQL_TYPES[kind] for name, kind in generated.COLUMNS.items()}
    database.execute(
        f"CREATE TABLE EVENTS AS SELECT epoch_ms(t) AS __time, * EXCLUDE t "
        f"FROM read_json(?, columns = {types})",
        [[str(file) for file in event_files]],
    )
    for name, rows in (("cities", generated.CITIES), ("paints", generated.PAINTS)):
        database.execute(f"CREATE TABLE {name} AS SELECT unnest(?, recursive := true)", [rows])

    def answer(query):
        query = query.replace("CAST(", "TRY_CAST(").replace("LATEST_BY(", "arg_max_null(")
        rows = database.execute(query).fetchall()
        return [[as_ogham_prints(value) for value in row] for row in rows]

    queries = [generated.QueryGenerator(seed).query() for seed in SEEDS]
    return [(query, answer(query)) for query in queries]


def load(server, layout, event_files):
    dimensions = [
        {"name": name, "type": kind}
        | ({"createBitmapIndex": layout != "no_indexes"} if kind == "string" else {})
        for name, kind in generated.COLUMNS.items()
    ]
    for files in [[file] for file in event_files] if layout == "appended" else [event_files]:
        source = {"type": "local", "files": [str(file) for file in files]}
        server.run_task(batch_task("EVENTS", source, dimensions, **LAYOUTS[layout]))
    server.run_task(inline_task("cities", generated.CITIES))
    server.run_task(inline_task("paints", generated.PAINTS))


def difference(server, query, expected, context):
    try:
        actual = server.sql(query, context=context)
    except ApiError as error:
        return str(error)
    for place, (ours, theirs) in enumerate(zip(actual, expected, strict=False)):
        if ours != theirs:
            return f"row {place} is {ours}, but DuckDB has {theirs}"
    return len(actual) != len(expected) and f"{len(actual)} rows, but DuckDB has {len(expected)}"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_agrees_with_duckdb(layout, event_files, answers, tmp_path):
    assert sum(bool(rows) for _, rows in answers) > len(answers) / 2
    transport = "serialised" if layout == "appended" else "direct"
    flags = ["--allow-read", event_files[0].parent, "--threads", 3, "--transport", transport]
    problems = []
    with Server(tmp_path, *flags) as server:
        load(server, layout, event_files)
        for seed, (query, expected) in zip(SEEDS, answers, strict=True):
            for context in CONTEXTS:
                if problem := difference(server, query, expected, context):
                    problems.append(f"seed {seed}, {context}: {problem}\n{query}")
                    break
    if problems:
        pytest.fail("\n\n".join(problems), pytrace=False)
