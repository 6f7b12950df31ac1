"""Each type of native query, and the route that answers them."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.native import (
    COUNT,
    NATIVE,
    UNITS,
    ask,
    endless_query,
    group,
    load_sales,
    scan,
    spec,
    virtual,
)
from support.server import ApiError, Server, wait_until
from support.tasks import inline_task


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("native")) as server:
        load_sales(server)
        yield server


def day(number, time="00:00"):
    return f"2024-01-{number:02}T{time}:00.000Z"


def selector(dimension, value):
    return {"type": "selector", "dimension": dimension, "value": value}


def series(server, **fields):
    rows = ask(server, "timeseries", **{"aggregations": [COUNT, UNITS]} | fields)
    return [[row["timestamp"], *row["result"].values()] for row in rows]


def inline(**columns):
    rows = list(zip(*columns.values(), strict=True))
    source = {"type": "inline", "columnNames": list(columns), "rows": rows}
    return {"dataSource": source, "intervals": "0000/3000"}


def test_timeseries_fills_only_the_gaps_within_the_data(server):
    days = [[day(1), 3, 14], [day(2), 0, None], [day(3), 2, 2], [day(4), 1, 5]]
    assert series(server, granularity="day") == days
    assert series(server, granularity="DAY", descending="true", limit=3) == days[:0:-1]
    skipping = {"skipEmptyBuckets": "true"}
    assert series(server, granularity="day", context=skipping) == [days[0], *days[2:]]
    apart = {"type": "intervals", "intervals": ["2024-01-04/5000", "-5000/2024-01-02"]}
    assert series(server, granularity="day", intervals=apart) == [days[0], days[3]]
    filtered = series(server, granularity="day", filter=selector("item", "item9"))
    assert [row[1] for row in filtered] == [0, 0, 1, 0]
    assert series(server, granularity="day", intervals="2023/2024") == []


def test_timeseries_of_all_time(server):
    assert series(server) == [[day(1, "08:00"), 6, 21]]
    assert series(server, intervals="2024-01-03T09:30/pt1h") == [[day(3, "09:30"), 1, 2]]
    assert series(server, dataSource="nothing") == [[day(1), 0, None]]
    assert series(server, filter={"type": "false"}, context={"skipEmptyBuckets": True}) == []


def test_grand_total(server):
    rows = series(server, granularity="week", context={"grandTotal": True})
    assert rows == [[day(1), 6, 21], [None, 6, 21]]


def test_granularities_with_zones_and_origins(server):
    def counts(granularity, **context):
        rows = series(server, granularity=granularity, context={"skipEmptyBuckets": True} | context)
        return {row[0]: row[1] for row in rows}

    assert counts({"type": "period", "period": "P2D", "timeZone": "Asia/Tokyo"}) == {
        "2023-12-31T00:00:00.000+09:00": 2,
        "2024-01-02T00:00:00.000+09:00": 3,
        "2024-01-04T00:00:00.000+09:00": 1,
    }
    duration = {"type": "duration", "duration": 2 * 86_400_000, "origin": day(1, "09:30")}
    assert list(counts(duration).items())[1:] == [(day(1, "09:30"), 3), (day(3, "09:30"), 2)]
    assert len(counts("none")) == 6
    assert counts({"type": "year"}, serializeDateTimeAsLong=True) == {1704067200000: 6}
    with pytest.raises(ApiError, match="coarser granularity"):
        series(server, granularity="none")


def top(server, metric, dimension="item", threshold=2, **fields):
    fields |= {"metric": metric, "dimension": dimension, "threshold": threshold}
    lists = ask(server, "topN", aggregations=[UNITS], **fields)
    return {each["timestamp"]: [row[dimension] for row in each["result"]] for each in lists}


def test_top_n(server):
    first = day(1, "08:00")
    assert top(server, "units") == {first: ["apple", "item9"]}
    assert top(server, {"type": "inverted", "metric": "units"}) == {first: ["pear", "item9"]}
    after = {"type": "dimension", "ordering": "alphanumeric", "previousStop": "apple"}
    assert top(server, after) == {first: ["item9", "item10"]}
    assert top(server, "units", "tags", 1, granularity="day") == {
        day(1): ["fruit"],
        day(2): [],
        day(3): ["red"],
        day(4): ["red"],
    }


def test_top_n_leaves_out_rows_whose_values_are_all_filtered_away(server):
    def counts(**filtered):
        dimension = {"type": "listFiltered", "delegate": "tags"} | filtered
        fields = {"dimension": dimension, "metric": "rows", "threshold": 9, "aggregations": [COUNT]}
        return {row["tags"]: row["rows"] for row in ask(server, "topN", **fields)[0]["result"]}

    assert counts(values=["green"]) == {"green": 1}
    assert counts(values=["fruit", "green"], isWhitelist=False) == {"red": 3, None: 1}


def test_group_by_is_in_order_of_time_and_dimensions(server):
    rows = ask(server, "groupBy", dimensions=["shop"], granularity="day", aggregations=[UNITS])
    assert rows[0] == {"version": "v1", "timestamp": day(1), "event": {"shop": "cork", "units": 4}}
    assert [row["event"]["shop"] for row in rows] == ["cork", "dublin", None, "dublin", "galway"]
    by_shop = group(server, ["shop"], granularity="day", context={"sortByDimsFirst": True})
    assert [row[0] for row in by_shop] == [None, "cork", "dublin", "dublin", "galway"]
    arrays = ask(server, "groupBy", aggregations=[UNITS], context={"resultAsArray": True})
    assert arrays == [[21]]


def test_having_and_limit_spec(server):
    def items(**fields):
        return [row[0] for row in group(server, ["item"], [UNITS], **fields)]

    many = {"type": "greaterThan", "aggregation": "units", "value": 1.5}
    assert items(having=many) == ["apple", "item9"]
    assert items(having={"type": "not", "havingSpec": many}) == ["item10", "pear"]
    assert items(having={"type": "filter", "filter": selector("units", None)}) == ["item10"]
    assert items(having={"type": "dimSelector", "dimension": "item", "value": "pear"}) == ["pear"]
    by_units = [{"dimension": "units", "direction": "DESC"}]
    assert items(limitSpec={"columns": by_units, "offset": 1, "limit": 2}) == ["item9", "pear"]


@pytest.mark.parametrize(
    ("ordering", "values"),
    [
        ("lexicographic", [None, "", "10", "9", "Z", "a"]),
        ("numeric", [None, "x", "-1e3", "-2", "0.5", "9", "9007199254740993", "10000000000000000"]),
        ("numeric", ["-9007199254740993", "-9007199254740992"]),
        ("alphanumeric", ["", "2", "02", "10", "a", "A2b", "a10", "b"]),
        ("strlen", ["b", "é", "aa"]),
        ("version", ["1-alpha", "1.0-rc2", "1.0.0-SNAPSHOT", "1.0.0", "1.0.1", "1.9", "1.10", "9"]),
    ],
)
def test_orders_of_text(server, ordering, values):
    limit = {"columns": [{"dimension": "x", "dimensionOrder": ordering}]}
    rows = group(server, ["x"], [], limitSpec=limit, **inline(x=values[::-1]))
    assert [row[0] for row in rows] == values


def test_subtotals(server):
    which = {"type": "grouping", "name": "which", "groupings": ["shop", "item"]}
    fields = {"subtotalsSpec": [["item"], [], ["shop", "item"]], "filter": selector("shop", "cork")}
    assert group(server, ["shop", "item"], [which, UNITS], **fields) == [
        [None, "apple", 2, 3],
        [None, "pear", 2, 1],
        [None, None, 3, 4],
        ["cork", "apple", 0, 3],
        ["cork", "pear", 0, 1],
    ]


@pytest.mark.parametrize(
    ("dimension", "rows"),
    [
        ("tags", [[None, 1], ["fruit", 3], ["green", 1], ["red", 3]]),
        ({"type": "listFiltered", "delegate": "tags", "values": ["red"]}, [[None, 3], ["red", 3]]),
        ({"type": "prefixFiltered", "delegate": "tags", "prefix": "g"}, [[None, 5], ["green", 1]]),
        ({"type": "regexFiltered", "delegate": "tags", "pattern": "re."}, [[None, 3], ["red", 3]]),
        ({"dimension": "price", "outputType": "LONG"}, [[0, 3], [1, 1], [4, 1], [8, 1]]),
        (
            {"type": "lookup", "dimension": "shop", "name": "provinces"},
            [[None, 2], ["Leinster", 2], ["Munster", 2]],
        ),
        (
            {"dimension": "sizes", "outputType": "ARRAY<LONG>"},
            [[None, 3], [[1, 2], 1], [[2, 3], 1], [[3], 1]],
        ),
    ],
)
def test_dimension(server, dimension, rows):
    assert group(server, [dimension]) == rows


def folding(fields, start, fold, **more):
    return {"type": "expression", "fields": fields, "initialValue": start, "fold": fold} | more


@pytest.mark.parametrize(
    ("aggregator", "value"),
    [
        ({"type": "longSum", "fieldName": "price"}, 13),
        ({"type": "doubleSum", "expression": "n * price"}, 15.5),
        ({"type": "floatMin", "fieldName": "price"}, 0.25),
        ({"type": "longMax", "fieldName": "__time"}, 1704326400000),
        ({"type": "doubleMax", "fieldName": "nothing"}, None),
        ({"type": "doubleMean", "fieldName": "n"}, 4.2),
        ({"type": "stringLast", "fieldName": "shop"}, "galway"),
        ({"type": "longFirst", "fieldName": "id", "timeColumn": "n"}, 2),
        ({"type": "variance", "fieldName": "id"}, pytest.approx(3.5)),
        ({"type": "filtered", "filter": selector("tags", "red"), "aggregator": UNITS}, 10),
        (folding([], "0", "__acc + 1", combine="__acc + x"), 6),
        (folding(["n"], "0", "__acc + n"), None),
        (folding(["n"], "0", "__acc + n", shouldAggregateNullInputs=False, finalize="o * 2"), 42),
        (folding(["price"], "0", "max(__acc, price)"), 8.0),
        (
            folding(["tags"], "[]", "array_set_add(__acc, tags)", shouldAggregateNullInputs=False)
            | {"combine": "array_set_add_all(__acc, x)", "finalize": "array_length(o)"},
            3,
        ),
    ],
)
def test_aggregator(server, aggregator, value):
    assert group(server, [], [aggregator | {"name": "x"}]) == [[value]]


def test_post_aggregators(server):
    units, zero = {"type": "fieldAccess", "fieldName": "units"}, {"type": "constant", "value": 0}
    posts = [
        {"type": "arithmetic", "name": "safe", "fn": "/", "fields": [units, zero]},
        {"type": "arithmetic", "name": "plain", "fn": "quotient", "fields": [units, zero]},
        {"type": "arithmetic", "name": "less", "fn": "-", "fields": [zero, units, units]},
        {"type": "longGreatest", "name": "most", "fields": [units, zero]},
        {"type": "expression", "name": "text", "expression": "concat(shop, less)"},
    ]
    rows = group(server, ["shop"], [UNITS], postAggregations=posts, filter=selector("shop", "cork"))
    assert rows == [["cork", 4, 0.0, "Infinity", -8.0, 4, "cork-8.0"]]


def test_scan(server):
    columns = ["__time", "tags", "sizes", "extra", "nothing"]
    batches = ask(server, "scan", columns=columns, batchSize=4)
    assert [len(batch["events"]) for batch in batches] == [4, 2]
    assert batches[1]["columns"] == columns
    assert batches[0]["rowSignature"][2] == {"name": "sizes", "type": "ARRAY<LONG>"}
    values = [1704096000000, ["fruit", "red"], [1, 2], {"a": {"b": 1}}, None]
    assert batches[0]["events"][0] == dict(zip(columns, values, strict=True))
    assert scan(server, ["id"], order="descending", offset=1, limit=2) == [[5], [4]]
    assert scan(server, ["id"], orderBy=[{"columnName": "price"}], limit=1) == [[3]]
    whole = ask(server, "scan", virtualColumns=[virtual("v", "1")], limit=1)
    assert whole[0]["columns"][::9] == ["__time", "v"]
    assert ask(server, "scan", dataSource="nothing") == []


def test_search(server):
    hits = ask(server, "search", query={"type": "insensitive_contains", "value": "RE"})
    assert hits == [
        {
            "timestamp": day(1, "08:00"),
            "result": [
                {"dimension": "tags", "value": "green", "count": 1},
                {"dimension": "tags", "value": "red", "count": 3},
            ],
        }
    ]
    fields = {"searchDimensions": ["shop", "item"], "sort": {"type": "strlen"}, "limit": 1}
    days = ask(server, "search", query="l", granularity="day", **fields)
    shortest = [[hit["value"] for hit in each["result"]] for each in days]
    assert shortest == [["apple"], [], ["dublin"], ["apple"]]


def test_time_boundary(server):
    def bounds(query_type="timeBoundary", **fields):
        return ask(server, query_type, **{"intervals": None} | fields)

    first, last = day(1, "08:00"), day(4)
    assert bounds() == [{"timestamp": first, "result": {"minTime": first, "maxTime": last}}]
    noon = day(1, "12:00")
    in_cork = bounds(bound="maxTime", filter=selector("shop", "cork"))
    assert in_cork == [{"timestamp": noon, "result": {"maxTime": noon}}]
    assert bounds(dataSource="nothing") == []
    assert bounds("dataSourceMetadata")[0]["result"] == {"maxIngestedEventTime": last}


def test_time_boundary_of_a_month_with_one_day_replaced(server):
    month = [{"t": day(number), "n": 1} for number in (2, 5, 30)]
    server.run_task(inline_task("patched", month, segmentGranularity="month"))
    server.run_task(inline_task("patched", [{"t": day(5), "n": 2}]))
    bounds = ask(server, "timeBoundary", dataSource="patched", intervals=None)
    assert bounds[0]["result"] == {"minTime": day(2), "maxTime": day(30)}


def test_segment_metadata(server):
    segments = ask(server, "segmentMetadata", toInclude={"type": "list", "columns": ["tags"]})
    assert [segment["numRows"] for segment in segments] == [3, 2, 1]
    assert segments[0]["id"].startswith(f"sales_{day(1)}_{day(2)}_")
    assert [each["columns"]["tags"]["hasMultipleValues"] for each in segments] == [1, 0, 0]

    [merged] = ask(server, "segmentMetadata", merge=True, intervals=None)
    assert merged["intervals"] == [f"{day(1)}/{day(2)}", f"{day(3)}/{day(5)}"]
    assert merged["columns"]["shop"] == {
        "typeSignature": "STRING",
        "type": "STRING",
        "hasMultipleValues": False,
        "hasNulls": True,
        "size": 0,
        "cardinality": 2,
        "minValue": "cork",
        "maxValue": "galway",
        "errorMessage": None,
    }
    [brief] = ask(server, "segmentMetadata", merge=True, analysisTypes=["aggregators"])
    types = {name: column["type"] for name, column in brief["columns"].items()}
    assert (types["__time"], types["price"], types["extra"]) == ("LONG", "DOUBLE", "json")
    assert (brief["numRows"], brief["aggregators"], brief["intervals"]) == (6, {}, None)
    assert brief["columns"]["tags"]["hasMultipleValues"]
    assert ask(server, "segmentMetadata", dataSource="nothing", intervals=None) == []


def test_subqueries_keep_their_times(server):
    inner = spec("groupBy", dimensions=["shop"], granularity="day", aggregations=[UNITS])
    source = {"type": "query", "query": inner}
    assert series(server, dataSource=source, aggregations=[COUNT], granularity="day") == [
        [day(1), 2],
        [day(2), 0],
        [day(3), 2],
        [day(4), 1],
    ]
    assert scan(server, ["shop", "units"], dataSource=source, intervals="2024-01-04/P1D") == [
        ["galway", 5]
    ]


def test_join_unnest_and_union(server):
    lookup = {"type": "lookup", "lookup": "provinces"}
    join = {"type": "join", "left": "sales", "right": lookup, "rightPrefix": "p."}
    join |= {"condition": 'shop == "p.k"', "joinType": "LEFT"}
    assert group(server, ["p.v"], dataSource=join) == [[None, 2], ["Leinster", 2], ["Munster", 2]]

    unnest = {"type": "unnest", "base": join, "virtualColumn": virtual("size", "sizes")}
    unnest["unnestFilter"] = {"type": "not", "field": selector("size", "1")}
    rows = scan(server, ["p.v", "size"], dataSource=unnest, intervals="2024-01-01/P1D")
    assert sorted(rows) == [["Munster", 2], ["Munster", 3]]

    server.run_task(inline_task("refunds", [{"t": "2024-01-05", "n": -1.5, "why": "bruised"}]))
    union = {"type": "union", "dataSources": ["sales", "refunds", "nothing"]}
    total = {"type": "doubleSum", "name": "total", "fieldName": "n"}
    assert group(server, ["why"], [total], dataSource=union) == [[None, 21.0], ["bruised", -1.5]]
    assert series(server, dataSource=union, granularity="day")[-1] == [day(5), 1, -1]


JAVASCRIPT = {"type": "javascript", "name": "x"}
SCRIPTED = {"type": "extraction", "dimension": "shop", "extractionFn": JAVASCRIPT}


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"queryType": "select"}, 501, 'queryType is "select"'),
        ({"intervals": None}, 400, "intervals is required"),
        ({"intervals": ["2025/2024"]}, 400, r"intervals\[0\].*ends before it starts"),
        ({"granularity": "fortnight"}, 400, "Unknown granularity"),
        ({"aggregations": [COUNT, COUNT]}, 400, 'second output the name "rows"'),
        ({"aggregations": [{"type": "longSum", "name": "x"}]}, 400, "fieldName or an expression"),
        ({"aggregations": [{"type": "stringSum", "name": "x"}]}, 501, "stringSum"),
        ({"postAggregations": [virtual("x", "unit")]}, 400, '"unit" is not a dimension'),
        ({"limitSpec": {"columns": ["n"]}}, 400, r"limitSpec.columns\[0\] must be a dimension"),
        ({"filter": {"type": "spatial"}}, 501, 'filter.type is "spatial"'),
        ({"filter": JAVASCRIPT}, 501, "no JavaScript"),
        ({"aggregations": [JAVASCRIPT]}, 501, "no JavaScript"),
        ({"postAggregations": [JAVASCRIPT]}, 501, "no JavaScript"),
        ({"dimensions": [SCRIPTED]}, 501, "no JavaScript"),
        ({"context": {"bySegment": "true"}}, 501, "bySegment"),
    ],
)
def test_mistake(server, fields, status, message):
    with pytest.raises(ApiError, match=message) as failure:
        ask(server, "groupBy", **fields)
    assert failure.value.status == status


def test_deep_nesting_is_refused(server):
    source = "sales"
    for _ in range(150):
        source = {"type": "query", "query": spec("scan", dataSource=source)}
    with pytest.raises(ApiError, match="nest at most"):
        ask(server, "scan", dataSource=source)


def test_deep_filters_are_answered_or_refused(server):
    for depth, status in [(900, 200), (100_000, 400)]:
        deep = '{"type":"not","field":' * depth + '{"type":"null","column":"n"}' + "}" * depth
        body = json.dumps(spec("scan", filter="DEEP")).replace('"DEEP"', deep)
        assert server.request("POST", NATIVE, body).status == status


def test_large_results_stream(server):
    reply = server.request("POST", NATIVE + "/?pretty", spec("scan", **inline(x=["x" * 99] * 5000)))
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert reply.headers["X-Druid-Query-Id"]
    assert len(reply.json()[0]["events"]) == 5000


def test_cancelling_and_timing_out(server):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.call, "POST", NATIVE, endless_query("a/b"))
        wait_until(lambda: server.request("DELETE", NATIVE + "/a%2Fb") and running.done())
        assert running.exception().error["error"] == "Query cancelled"
    assert server.request("DELETE", NATIVE + "/a%2Fb").status == 202
    reply = server.request("POST", NATIVE, endless_query("slow") | {"context": {"timeout": "20"}})
    assert (reply.status, reply.json()["error"]) == (504, "Query timeout")
