"""Nested and self-typing columns, flattening, transforms and metrics, in tasks and in streams."""

import json
import random
import statistics

import pytest

from support.server import ApiError, Server
from support.tasks import batch_task, json_lines

DAY = "2025-04-01T00:00:00.000Z"
DISCOVERY = {"dimensionsSpec": {"useSchemaDiscovery": True}}
ROLLUP = {"granularitySpec": {"queryGranularity": "day", "rollup": True}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """So small that a few megabytes of rows are spilled."""
    folder = tmp_path_factory.mktemp("shapes")
    with Server(folder, "--memory", "24M", "--allow-read", str(folder)) as started:
        yield started


class Table:
    """A datasource of one test's own."""

    def __init__(self, server, name):
        self.server = server
        self.name = name

    def task(self, source, schema, *, flatten=None, tuning=None):
        if isinstance(source, list):
            source = {"type": "inline", "data": json_lines({"t": DAY} | row for row in source)}
        task = batch_task(self.name, source, [], tuning=tuning)
        task["spec"]["dataSchema"] |= schema
        task["spec"]["ioConfig"]["inputFormat"]["flattenSpec"] = flatten
        return task

    def load(self, *arguments, **options):
        """Returns the counts of rows, and what was wrong with the bad ones."""
        report = self.server.run_task(self.task(*arguments, **options))
        causes = [event["details"][0] for event in report["unparseableEvents"]["buildSegments"]]
        return counts(report["rowStats"]["buildSegments"]), causes

    def push(self, rows, schema):
        """Pushes each row by itself, so that pieces have to be merged."""
        spec = {"timestampSpec": {"column": "t"}, "granularitySpec": {"rollup": False}} | schema
        self.server.set_push_spec(self.name, {"dataSchema": spec})
        receipts = [counts(self.server.push(self.name, [{"t": DAY} | row])) for row in rows]
        return [sum(column) for column in zip(*receipts, strict=True)]

    def files(self, *parts):
        paths = [self.server.folder / f"{self.name}-{number}.json" for number in range(len(parts))]
        for path, rows in zip(paths, parts, strict=True):
            path.write_text(json_lines(rows))
        return {"type": "local", "files": [str(path) for path in paths]}

    def select(self, columns, rest=""):
        query = f'SELECT {columns} FROM "{self.name}" {rest}'
        return self.server.sql(query, context={"sqlStringifyArrays": False})

    def types(self):
        query = f'SELECT * FROM "{self.name}" LIMIT 0'
        names, types = self.server.sql(query, header=True, typesHeader=True)
        return dict(zip(names[1:], types[1:], strict=True))


@pytest.fixture
def table(server, request):
    return Table(server, request.node.name.replace("[", "_").rstrip("]"))


def counts(stats):
    names = ("processed", "processedWithError", "thrownAway", "unparseable")
    return [stats[name] for name in names]


def dimensions(*listed, **more):
    return {"dimensionsSpec": {"dimensions": list(listed)} | more}


def transforms(row_filter=None, **expressions):
    listed = [
        {"type": "expression", "name": name, "expression": text}
        for name, text in expressions.items()
    ]
    return {"transformSpec": {"transforms": listed, "filter": row_filter}}


def metric(kind, field=None, **more):
    return {"type": kind, "name": kind, "fieldName": field} | more


def arrivals(table, way, rows, schema):
    """Takes the rows in, and yields their counts at each stage at which queries see them."""
    if way == "task":
        yield table.load(rows, schema)[0]
        return
    pushed = table.push(rows, schema)
    yield pushed
    table.server.flush(table.name)
    yield pushed


either_way = pytest.mark.parametrize("way", ["task", "push"])

# For each field: two values, the type that holds both, and what they read back as.
PLAINEST = {
    "whole": ([1, None], "LONG", [1, None]),
    "flag": ([True, False], "LONG", [1, 0]),
    "number": ([1, 2.5], "DOUBLE", [1.0, 2.5]),
    "text": ([7, "x"], "STRING", ["7", "x"]),
    "empty": ([[], [None]], "ARRAY<LONG>", [[], [None]]),
    "numbers": ([[3, 1], [0.5, None]], "ARRAY<DOUBLE>", [[3.0, 1.0], [0.5, None]]),
    "texts": (["b", ["b", "a", 1]], "ARRAY<STRING>", [["b"], ["b", "a", "1"]]),
    "object": ([{"k": [1, True]}, "x"], "COMPLEX<json>", ['{"k":[1,true]}', '"x"']),
    "matrix": ([[1], [[2]]], "COMPLEX<json>", ["[1]", "[[2]]"]),
}


@either_way
def test_discovery_gives_each_field_the_plainest_type(table, way):
    rows = [
        {"id": row, "secret": 1} | {name: given[row] for name, (given, _, _) in PLAINEST.items()}
        for row in range(2)
    ]
    schema = dimensions(useSchemaDiscovery=True, dimensionExclusions=["secret"])
    for taken in arrivals(table, way, rows, schema):
        assert taken == [2, 0, 0, 0]
        assert table.types() == {"id": "LONG"} | {name: case[1] for name, case in PLAINEST.items()}
        for name, (_, _, expected) in PLAINEST.items():
            assert [row[1] for row in table.select(f'id, "{name}"', "ORDER BY id")] == expected


@either_way
def test_a_declared_type_is_kept_and_what_it_cannot_hold_is_counted(table, way):
    schema = dimensions(
        {"name": "id", "type": "auto"},
        {"name": "longs", "type": "auto", "castToType": "ARRAY<LONG>"},
        {"name": "one", "type": "auto", "castToType": "STRING"},
        {"name": "any", "type": "json"},
        {"name": "never", "type": "auto"},
        "text",
    )
    rows = [
        {"id": 1, "longs": ["1", 2], "one": [5], "any": 3, "text": {"a": [1]}},
        {"id": 2, "longs": 4, "one": ["a", "b"], "any": {"n": 4}},
        {"id": 3, "longs": ["x"]},
        {"id": 4, "longs": {"a": 1}},
    ]
    for taken in arrivals(table, way, rows, schema):
        assert taken == [1, 3, 0, 0]
        assert table.select('id, longs, "one", "any", never, "text"', "ORDER BY id") == [
            [1, [1, 2], "5", "3", None, '{"a":[1]}'],
            [2, [4], None, '{"n":4}', None, None],
            [3, [None], None, None, None, None],
            [4, None, None, None, None, None],
        ]


def test_a_string_dimension_has_a_value_for_each_element_of_any_array(table):
    table.load([{"v": [1, ["a", [None]], {"k": "x"}, None]}], dimensions("v"))
    assert table.select("MV_TO_ARRAY(v)") == [[[None, "1", "[a, [null]]", '{"k":"x"}']]]


def test_odd_json_loses_nothing_unannounced(table):
    deep = "[" * 300 + "]" * 300
    lines = [
        f'{{"t": "{DAY}", "id": 1, "v": {{"a": 1, "b": 2, "a": 3, "big": {10**25}}}}}',
        f'{{"t": "{DAY}", "id": 2, "v": {deep}}}',
    ]
    taken, causes = table.load({"type": "inline", "data": "\n".join(lines)}, DISCOVERY)
    assert taken == [1, 1, 0, 0]
    assert "line 2: a value is nested more than 200 deep" in causes[0]
    values = [json.loads(row[1]) for row in table.select("id, v", "ORDER BY id")]
    assert values == [{"a": 3, "b": 2, "big": str(10**25)}, deep]


HASHED = {"partitionsSpec": {"type": "hashed", "numShards": 2, "partitionDimensions": ["pad"]}}


@pytest.mark.parametrize("tuning", [{}, HASHED | {"maxNumConcurrentSubTasks": 2}])
def test_rows_roll_up_though_a_column_widens_after_some_were_spilled(table, tuning):
    keys = range(30_000)
    moment = 1_743_465_600_000
    numbers = [{"t": moment, "pad": f"{key % 3:0150}", "key": key, "n": 1} for key in keys]
    texts = [row | {"key": str(row["key"]), "n": 3} for row in reversed(numbers)]
    metrics = [metric("longSum", "n"), metric("longLast", "n"), metric("variance", "n")]
    metrics.append(metric("thetaSketch", "n"))
    schema = dimensions("pad", useSchemaDiscovery=True) | ROLLUP | {"metricsSpec": metrics}
    table.load(table.files(numbers, texts), schema, tuning=tuning)
    assert table.types()["key"] == "STRING"
    totals = 'COUNT(*), MIN(longSum), MAX(longSum), LATEST(longLast), VAR_POP("variance")'
    totals += ", MIN(THETA_SKETCH_ESTIMATE(thetaSketch))"
    assert table.select(totals) == [[len(keys), 4, 4, 3, pytest.approx(1), 2]]


ORDER = {
    "at": {"when": "2025-04-02"},
    "buyer": {"name": "Ann", "home town": "Cork"},
    "lines": [{"sku": "b", "price": 3, "gift": True}, {"sku": "a", "price": 1.5}, {"price": 9}],
}
SELECTIONS = [
    ({"type": "tree", "nodes": ["buyer", "name"]}, "Ann"),
    ({"type": "tree", "nodes": ["buyer", "name", "first"]}, None),
    ({"type": "jq", "expr": ".lines[1].sku"}, "a"),
    ({"type": "jq", "expr": '.buyer["home town"]?'}, "Cork"),
    ({"type": "path", "expr": "$['buyer']"}, '{"name":"Ann","home town":"Cork"}'),
    ({"type": "path", "expr": "$.lines[-1].price"}, 9),
    ({"type": "path", "expr": "$.lines[7]"}, None),
    ({"type": "path", "expr": "$.lines[*].sku"}, ["b", "a"]),
    ({"type": "path", "expr": "$.lines[1:].price"}, [1.5, 9.0]),
    ({"type": "path", "expr": "$..name"}, ["Ann"]),
    ({"type": "path", "expr": "$.lines[?(@.sku == 'a')].price"}, [1.5]),
    ({"type": "path", "expr": "$.lines[?(@.price<=3)].sku"}, ["b", "a"]),
    ({"type": "path", "expr": "$.lines[?(@.gift)].sku"}, ["b"]),
    ({"type": "path", "expr": "$.lines.length()"}, 3),
    ({"type": "path", "expr": "$.lines[*].price.sum()"}, 13.5),
    ({"type": "path", "expr": "$.lines[*].price.avg()"}, 4.5),
]


def test_a_flatten_spec_picks_values_out_of_records(table):
    picked = {f"f{number}": case for number, case in enumerate(SELECTIONS)}
    fields = [field | {"name": name} for name, (field, _) in picked.items()]
    fields += [{"type": "path", "name": "t", "expr": "$.at.when"}, "kept"]
    flatten = {"useFieldDiscovery": False, "fields": fields}
    table.load([ORDER | {"kept": 1}], DISCOVERY, flatten=flatten)
    assert list(table.types()) == [*picked, "kept"]
    values = [value for _, value in picked.values()]
    assert table.select("*") == [["2025-04-02T00:00:00.000Z", *values, 1]]


@either_way
def test_transforms_see_each_row_in_its_own_types(table, way):
    schema = dimensions({"name": "id", "type": "long"}, "half", "name", "city", "parts")
    schema |= transforms(
        {"type": "not", "field": {"type": "selector", "dimension": "name", "value": "BOB"}},
        __time="timestamp_shift(__time, 'P1D', id)",
        half="n / 2",
        name="upper(name)",
        city="concat(name, '@', json_value(parse_json(home), '$.city'))",
        parts="string_to_array(name, 'n')",
    )
    rows = [
        {"id": 1, "n": 7, "name": "ana", "home": '{"city": "Cork"}'},
        {"id": 2, "n": 7.5, "name": "eve"},
        {"id": 3, "name": "bob"},
        {"id": 4, "name": "cy", "home": "{"},
        {"name": "no time"},
    ]
    for taken in arrivals(table, way, rows, schema):
        assert taken == [2, 0, 1, 2]
        assert table.select("*", "ORDER BY id") == [
            ["2025-04-02T00:00:00.000Z", 1, "3", "ANA", "ana@Cork", '["a","a"]'],
            ["2025-04-03T00:00:00.000Z", 2, "3.75", "EVE", None, "eve"],
        ]


@either_way
def test_a_transform_is_discovered_whatever_fields_its_neighbours_have(table, way):
    rows = [{"cc": "ie"}, {"cc": "pe", "country": "old"}]
    for _ in arrivals(table, way, rows, DISCOVERY | transforms(country="upper(cc)")):
        assert table.select("country", "ORDER BY cc") == [["IE"], ["PE"]]


def test_a_transform_s_result_has_no_decimal_comma(table):
    schema = dimensions({"name": "price", "type": "double"})
    schema |= transforms(price="replace(price, ',', '.')")
    task = table.task({"type": "inline", "data": f"t;price\n{DAY};1,500\n"}, schema)
    task["spec"]["ioConfig"]["inputFormat"] = {
        "type": "tsv",
        "delimiter": ";",
        "findColumnsFromHeader": True,
        "decimalMark": ",",
    }
    table.server.run_task(task)
    assert table.select("price") == [[1.5]]


def test_a_task_applies_lookups_and_a_stream_refuses_them(table):
    lookup = {"version": "1", "lookupExtractorFactory": {"type": "map", "map": {"ie": "Ireland"}}}
    config = {"__default": {"lands": lookup}}
    assert table.server.request("POST", "/druid/coordinator/v1/lookups/config", config).status < 300
    schema = transforms(land="lookup(land, 'lands')")
    table.load([{"land": "ie"}, {"land": "xx"}], schema)
    assert table.select("land", "ORDER BY 1") == [[None], ["Ireland"]]
    with pytest.raises(ApiError, match=r"(?i)lookup"):
        table.push([], schema)
    unknown = table.task([{}], transforms(land="lookup(land, 'seas')"))
    assert "seas" in table.server.wait_for(table.server.submit(unknown))["errorMsg"]


def test_a_filter_takes_a_list_as_its_dimension_does(table):
    rows = [{"tags": ["a", "b"]}, {"tags": "b"}, {"tags": ["c"]}, {}]
    keep = {"type": "selector", "dimension": "tags", "value": "b"}
    assert table.load(rows, transforms(keep, extra="1"))[0] == [2, 0, 2, 0]
    assert table.types() == {"tags": "STRING", "extra": "STRING"}


@either_way
def test_metrics_roll_up_to_what_the_rows_would_give(table, way):
    generator = random.Random(5)
    rows = [
        {"t": f"2025-04-01T{hour:02}", "k": hour % 2, "n": generator.randrange(99), "s": f"u{hour}"}
        for hour in generator.sample(range(24), 24)
    ]
    large = {"type": "range", "column": "n", "matchValueType": "LONG", "lower": 50}
    metrics = [
        metric("longFirst", "n"),
        metric("doubleLast", "n"),
        metric("floatFirst", "absent"),
        metric("stringLast", "s"),
        metric("stringFirst", "s", timeColumn="n"),
        metric("variance", "n"),
        metric("longSum", expression="n * n"),
        {"type": "filtered", "filter": large, "aggregator": {"type": "count", "name": "large"}},
        {"type": "filtered", "filter": large, "aggregator": metric("longMin", "n"), "name": "low"},
    ]
    numbers = [row["n"] for row in sorted(rows, key=lambda row: row["t"])]
    expected = {
        "COUNT(DISTINCT k)": 2,
        "EARLIEST(longFirst)": numbers[0],
        "LATEST(doubleLast)": numbers[-1],
        "EARLIEST(floatFirst)": None,
        "LATEST(stringLast, 100)": "u23",
        "EARLIEST(stringFirst)": max(row["s"] for row in rows if row["n"] == min(numbers)),
        'STDDEV("variance")': pytest.approx(statistics.stdev(numbers)),
        "SUM(longSum)": sum(number**2 for number in numbers),
        'SUM("large")': sum(number >= 50 for number in numbers),
        "MIN(low)": min(number for number in numbers if number >= 50),
    }
    for taken in arrivals(table, way, rows, ROLLUP | {"metricsSpec": metrics}):
        assert taken == [24, 0, 0, 0]
        assert table.select(", ".join(expected)) == [list(expected.values())]
    assert table.select("COUNT(*)") == [[2]]


@either_way
def test_sketches_roll_up_and_can_be_loaded_again(table, way):
    rows = [{"k": n % 2, "user": f"u{n % 10}", "n": n, "tags": [n, n + 1]} for n in range(21)]
    metrics = [
        metric("HLLSketchBuild", "user", lgK=10),
        metric("hyperUnique", "tags"),
        metric("thetaSketch", "n"),
        metric("quantilesDoublesSketch", "n", k=64),
    ]
    estimates = """APPROX_COUNT_DISTINCT_DS_HLL(HLLSketchBuild),
        APPROX_COUNT_DISTINCT_BUILTIN(hyperUnique), APPROX_COUNT_DISTINCT_DS_THETA(thetaSketch),
        APPROX_QUANTILE_DS(quantilesDoublesSketch, 0.5)"""
    for taken in arrivals(table, way, rows, ROLLUP | {"metricsSpec": metrics}):
        assert taken == [21, 0, 0, 0]
        assert table.select(estimates) == [[10, 22, 21, 10]]

    stored = table.select("HLLSketchBuild, thetaSketch")
    assert len(stored) == 2
    rows = [{"h": hll.strip('"'), "s": theta.strip('"')} for hll, theta in stored]
    metrics = [metric("HLLSketchMerge", "h"), metric("thetaSketch", "s", isInputThetaSketch=True)]
    again = Table(table.server, f"{table.name}_again")
    estimates = "APPROX_COUNT_DISTINCT_DS_HLL(HLLSketchMerge), "
    estimates += "APPROX_COUNT_DISTINCT_DS_THETA(thetaSketch)"
    rows += [{"h": "AAAA"}, {"s": "no sketch"}, {}]
    for taken in arrivals(again, way, rows, ROLLUP | {"metricsSpec": metrics}):
        assert taken == [3, 2, 0, 0]
        assert again.select(estimates) == [[10, 21]]


def test_a_stored_sketch_is_not_taken_for_a_value(table):
    table.load([{"n": 1}, {"n": 2}], ROLLUP | {"metricsSpec": [metric("HLLSketchBuild", "n")]})
    source = {"type": "druid", "dataSource": table.name, "interval": "2025/2026"}

    def again(kind):
        schema = ROLLUP | {"timestampSpec": {"column": "__time", "format": "millis"}}
        return table.task(source, schema | {"metricsSpec": [metric(kind, "HLLSketchBuild")]})

    for kind in ("HLLSketchBuild", "hyperUnique", "stringLast", "variance"):
        assert "takes plain values" in table.server.failure(again(kind))
    table.server.run_task(again("HLLSketchMerge"))
    assert table.select("APPROX_COUNT_DISTINCT_DS_HLL(HLLSketchMerge)") == [[2]]


def flattening(**field):
    return {"flatten": {"fields": [{"name": "f"} | field]}}


@pytest.mark.parametrize(
    ("schema", "options", "complaint"),
    [
        (dimensions({"name": "a", "type": "auto", "castToType": "MAP"}), {}, "castToType"),
        (DISCOVERY, {"tuning": HASHED}, "must then be listed in dimensionsSpec"),
        (transforms(a="1 +"), {}, r"transforms\[0\].expression"),
        (transforms({"type": "javascript"}), {}, "(?i)javascript"),
        ({"metricsSpec": [metric("longSum", "n", expression="1")]}, {}, "must not have both"),
        ({"metricsSpec": [metric("doubleMean", "n")]}, {}, r"metricsSpec\[0\].type"),
        ({}, flattening(type="jq", expr=".a | length"), "Of jq, Ogham supports only paths"),
        ({}, flattening(type="path", expr="$.a[?(@.b =~ /x/)]"), "cannot follow the path"),
        ({}, flattening(type="path", expr="$..a..b"), "cannot follow the path"),
        ({}, flattening(type="path", expr="$" + "[?(@" * 100_000), "cannot follow the path"),
        ({}, flattening(type="path", expr="$.a['b"), "cannot follow the path"),
    ],
)
def test_a_spec_that_cannot_be_followed_is_refused(table, schema, options, complaint):
    with pytest.raises(ApiError, match=complaint):
        table.server.submit(table.task([{}], schema, **options))


def test_the_ingest_command_loads_arrays_and_objects_as_such(table):
    rows = [{"time": DAY, "tags": ["b", "a"], "user": {"id": 7}}, {"time": DAY, "tags": "c"}]
    done = table.server.cli("ingest", *table.files(rows)["files"], "--into", table.name)
    assert done.returncode == 0, done.stderr
    assert table.types() == {"tags": "ARRAY<STRING>", "user": "COMPLEX<json>"}
    assert table.select("tags, JSON_VALUE(\"user\", '$.id')", "ORDER BY 1") == [
        [["b", "a"], "7"],
        [["c"], None],
    ]
