"""The native expression language, filters and extraction functions."""

import json
import math

import pytest

from support.native import load_sales, scan, virtual
from support.server import ApiError, Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("expressions")) as server:
        load_sales(server)
        yield server


def values_of(server, expression):
    return [row[0] for row in scan(server, ["v"], virtualColumns=[virtual("v", expression)])]


# Of the first sale.
VALUES = {
    "1 + 2 * 3 - 8 / 3 % 2": 7,
    "2 ^ 3 ^ 2": 512,
    "-n ^ 2": 9,
    "n ^ 0.5": math.sqrt(3),
    "-9223372036854775808": -(2**63),
    "1e3 + n": 1003.0,
    "n / 2": 1,
    "n / 2.": 1.5,
    "shop + '/' + item": "cork/apple",
    "'1' + n": 4.0,
    "shop + nothing": None,
    "n > 2 == 1": 1,
    "'10' < '9'": 1,
    "'10' < 9": 0,
    "1 || 0 && 0": 0,
    "!n": 0,
    "-1 || null": None,
    "null && 0": 0,
    "'TRUE' && 0.1": 1,
    r"'it\'s \u00e9\uD83D\uDE00\n'": "it's é😀\n",
    '"shop"': "cork",
    "concat(n > 1, __time)": "11704096000000",
    "cast(price * 5, 'LONG')": 2,
    "cast('x', 'DOUBLE')": None,
    "cast(n, 'ARRAY<STRING>')": ["3"],
    "if(n - 3, 'yes', 'no')": "no",
    "case_searched(n > 5, 1, n > 2, 2.5)": 2.5,
    "case_simple(shop, 'dublin', 1, 'cork', 2, 3)": 2,
    "nvl(nothing, shop)": "cork",
    "isnull(nothing) + notnull(n) + notdistinctfrom(null, nothing)": 3,
    "greatest(1, null, 2.5)": 2.5,
    "least()": None,
    "max(n, null)": None,
    "min(n, 7)": 3,
    "substring(item, 1, 3)": "ppl",
    "substring(item, 3, -1)": "le",
    "substring(item, 5, 1)": None,
    "strpos(item, 'p') * 10 + strpos(item, 'p', 2)": 12,
    "strpos(item, 'z')": -1,
    "format('%s has %03d', shop, n)": "cork has 003",
    "like(item, 'a_p%')": 1,
    "regexp_extract(item, 'p(l.)', 1)": "le",
    "trim('xxaxx', 'x') + UPPER(shop)": "aCORK",
    "lookup(shop, 'provinces') + lookup(item, 'provinces', '?')": "Munster?",
    "timestamp('2024-01-01T08:00') == __time": 1,
    "unix_timestamp('02/1970', 'dd/yyyy')": 86400,
    "timestamp_format(timestamp_floor(__time, 'P1D', '', '+09:00'))": "2023-12-31T15:00:00.000Z",
    "timestamp_ceil(__time, 'P1D') - timestamp_shift(__time, 'PT1H', 15)": 3_600_000,
    "timestamp_extract(__time, 'HOUR', 'America/New_York')": 3,
    "floor(n)": 3.0,
    "round(price + 1.125, 2)": 1.63,
    "div(7.5, 2)": 3,
    "rint(2.5) + signum(-n) + cbrt(8) + hypot(n, 4)": 8.0,
    "remainder(5, n) + scalb(n, 2) + copySign(1, -1)": 10.0,
    "getExponent(price) + getExponent(0)": -1024,
    "ulp(1) == nextUp(1) - 1": 1,
    "toDegrees(pi())": 180.0,
    "bitwiseXor(bitwiseShiftLeft(n, 2), 5)": 9,
    "ipv4_stringify(ipv4_parse('10.0.0.1') + n)": "10.0.0.4",
    "[1, null, 2.5]": [1.0, None, 2.5],
    "<LONG>['1' 2]": [1, 2],
    "ARRAY<STRING>[]": [],
    "sizes == [1, 2]": 1,
    "array_append(sizes, n)": [1, 2, 3],
    "array_length(tags)": 2,
    "filter(x -> array_contains([1, null], x), array(n, null, 1))": [None, 1],
    "upper(tags)": ["FRUIT", "RED"],
    "json_value(extra, '$.a.b', 'LONG') + 1": 2,
    "json_object('k', sizes)": {"k": [1, 2]},
    "map((n) -> n * price, sizes)": [0.5, 1.0],
    "map(x -> map(y -> x * y + n, sizes), sizes)": [[4, 5], [5, 7]],
    "cartesian_map((x, y) -> concat(x, y), tags, sizes)": ["fruit1", "fruit2", "red1", "red2"],
    "filter(x -> strlen(x) > n, tags)": ["fruit"],
    "fold((x, sum) -> sum + x * price, sizes, 0)": 1.5,
    "cartesian_fold((x, y, sum) -> sum + x * y, sizes, [10, 100], n)": 333,
    "any(x -> x > 1, sizes) * 10 + all(x -> x > 1, sizes)": 10,
}


@pytest.mark.parametrize(("expression", "expected"), VALUES.items())
def test_value(server, expression, expected):
    # As text, since 1 equals 1.0.
    assert json.dumps(values_of(server, expression)[0]) == json.dumps(expected)


def test_lambdas_keep_rows_apart(server):
    source = {"type": "inline", "columnNames": ["a", "k"], "columnTypes": ["ARRAY<LONG>", "LONG"]}
    source["rows"] = [[[1, 2, 3], 1], [[], 2], [None, 3], [[4], 4], [[5, 6], 5]]
    expressions = {
        "fold": "fold((x, digits) -> digits * 10 + x, a, k)",
        "map": "map(x -> x + k, a)",
        "all": "all(x -> x > k, a)",
    }
    columns = [virtual(name, text) for name, text in expressions.items()]
    rows = scan(
        server, list(expressions), dataSource=source, intervals="0000/3000", virtualColumns=columns
    )
    assert rows == [
        [1123, [2, 3, 4], 0],
        [2, [], 1],
        [None, None, None],
        [44, [8], 0],
        [556, [10, 11], 0],
    ]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("n +", "At character 4 .* expected a value"),
        ("n n", "expected an operator"),
        ("'open", "closing quotation mark"),
        (r"'\q'", "an escape"),
        ("[n]", "only constants"),
        ("strlen()", "strlen takes 1 argument but was given 0"),
        ("nothing(1)", "no function named nothing"),
        ("cast(n, 'INT')", '"INT" is not a type'),
        ("x -> x", "A lambda can only be"),
        ("map((x, y) -> x, sizes)", "a parameter for each"),
        ("lookup(shop, 'counties')", "counties"),
        ("bloom_filter_test(n, '')", "no Bloom filters"),
        ("n ^ 64", "Integer overflow"),
        ("v + 1", "depends on itself"),
        pytest.param("(" * 100_000, "nest at most", id="brackets"),
        pytest.param("1" + "+n" * 100_000, "nest at most", id="chain"),
        pytest.param("case_simple(" * 30 + "n" + ",1,n,2,n)" * 30, "terms", id="doubling"),
    ],
)
def test_mistake(server, expression, message):
    with pytest.raises(ApiError, match=message):
        values_of(server, expression)


def test_virtual_columns_name_one_another_in_any_order_within_a_limit(server):
    def doubling(count):
        chain = [virtual(f"v{i}", f"v{i + 1} + v{i + 1}") for i in range(count)]
        return scan(server, ["v0"], virtualColumns=[*chain, virtual(f"v{count}", "n")], limit=1)

    assert doubling(4) == [[48]]
    with pytest.raises(ApiError, match="terms once they are written out"):
        doubling(5000)


@pytest.mark.parametrize(
    "path",
    [
        {"path": "$['c d'][0]"},
        {"path": '."c d"[0]', "useJqSyntax": True},
        {"pathParts": [{"type": "field", "field": "c d"}, {"type": "arrayElement", "index": 0}]},
    ],
)
def test_nested_field(server, path):
    column = {"type": "nested-field", "columnName": "extra", "outputName": "v"} | path
    rows = scan(server, ["v"], virtualColumns=[column | {"expectedType": "LONG"}], limit=2)
    assert rows == [[None], [7]]


def on(dimension, kind, **fields):
    return {"type": kind, "dimension": dimension} | fields


def typed(column, kind, value_type, **fields):
    return {"type": kind, "column": column, "matchValueType": value_type} | fields


def opposite(condition):
    return {"type": "not", "field": condition}


FILTERS = [
    (on("shop", "selector", value="cork"), [1, 2]),
    (on("shop", "selector"), [5]),
    (opposite(on("shop", "selector", value="cork")), [3, 4, 6]),
    (on("nothing", "selector"), [1, 2, 3, 4, 5, 6]),
    (opposite(on("nothing", "selector", value="a")), []),
    (on("n", "selector", value="10.0"), [3]),
    (opposite(on("n", "selector", value="ten")), [1, 2, 3, 5, 6]),
    (on("tags", "selector", value="red"), [1, 5, 6]),
    (opposite(on("tags", "selector", value="red")), [2, 3]),
    (on("shop", "in", values=["galway", None]), [5, 6]),
    (on("price", "in", values=[0.5, "8", "x"]), [1, 4, 6]),
    (on("shop", "in", values=[]), []),
    (on("n", "bound", lower="10", upper="3"), [1, 3, 5]),
    (on("n", "bound", lower=2, lowerStrict=True, upper=9.5, ordering="numeric"), [1, 6]),
    (on("shop", "bound", upper="d"), [1, 2, 5]),
    (on("item", "bound", lower="ITEM9", upper="item11", ordering="alphanumeric"), [4, 5]),
    (on("tags", "bound", lower="g", upper="h"), [3]),
    (opposite(typed("tags", "range", "STRING", lower="g", upper="h")), [1, 2, 5, 6]),
    (on("tags", "search", query={"type": "fragment", "values": ["r", "e", "f"]}), []),
    (on("item", "bound", lower="zzzz", ordering="strlen"), [1, 3, 4, 5, 6]),
    (typed("shop", "range", "STRING", upper="d"), [1, 2]),
    (typed("n", "range", "DOUBLE", lower=2.5, upper=10, upperOpen=True), [1, 6]),
    (typed("sizes", "range", "ARRAY<LONG>", lower=[2]), [2, 4]),
    (typed("n", "equals", "DOUBLE", matchValue=1.5), []),
    (typed("sizes", "equals", "ARRAY<DOUBLE>", matchValue=[2, 3]), [4]),
    (typed("n", "inType", "LONG", sortedValues=[None, 1]), [2, 4]),
    ({"type": "null", "column": "sizes"}, [3, 5, 6]),
    ({"type": "arrayContainsElement", "column": "sizes", "elementMatchValue": 2}, [1, 4]),
    (on("item", "like", pattern="item_"), [5]),
    (on("price", "regex", pattern=r"^0\.5"), [1, 6]),
    (on("item", "search", query={"type": "fragment", "values": ["P", "e"]}), [1, 2, 3, 6]),
    (on("item", "search", query={"type": "contains", "value": "P", "caseSensitive": True}), []),
    (on("__time", "interval", intervals=["2024-01-01T12/PT1H", "2024-01-04/P1D"]), [2, 6]),
    (on("item", "selector", value="4", extractionFn={"type": "strlen"}), [2]),
    ({"type": "columnComparison", "dimensions": ["nothing", "n"]}, [4]),
    ({"type": "expression", "expression": "n * price > 2"}, [3, 5, 6]),
    ({"type": "or", "fields": [{"type": "false"}, on("id", "selector", value=4)]}, [4]),
]


@pytest.mark.parametrize(("condition", "ids"), FILTERS)
def test_filter(server, condition, ids):
    assert [row[0] for row in scan(server, ["id"], filter=condition)] == ids


PAIRS = {"type": "map", "map": {"a": "x"}}
EXTRACTIONS = [
    ({"type": "regex", "expr": "(b+)"}, ["abbc", "a", None], ["bb", "a", None]),
    ({"type": "regex", "expr": "b", "index": 0, "replaceMissingValue": True}, ["a"], [None]),
    ({"type": "partial", "expr": "b"}, ["abc", "a"], ["abc", None]),
    ({"type": "searchQuery", "query": {"type": "regex", "pattern": "^a"}}, ["ba"], [None]),
    ({"type": "substring", "index": 1, "length": 2}, ["abcd", "a"], ["bc", None]),
    ({"type": "time", "timeFormat": "dd/MM", "resultFormat": "MMM"}, ["01/02", "x"], ["Feb", "x"]),
    ({"type": "timeFormat", "format": "EEEE", "timeZone": "-01:00"}, ["2024"], ["Sunday"]),
    ({"type": "timeFormat", "format": "yyyy'T'HH'Z", "locale": "en-US"}, ["2024"], ["2024T00Z"]),
    ({"type": "timeFormat", "granularity": "second", "asMillis": True}, ["1999"], ["1000"]),
    ({"type": "lookup", "lookup": PAIRS, "retainMissingValue": True}, ["a", "b"], ["x", "b"]),
    ({"type": "lookup", "lookup": PAIRS, "replaceMissingValueWith": "?"}, [None], ["?"]),
    ({"type": "registeredLookup", "lookup": "provinces"}, ["cork", "a"], ["Munster", None]),
    ({"type": "stringFormat", "format": "[%s]"}, ["a", None], ["[a]", "[null]"]),
    ({"type": "stringFormat", "format": "[%s]", "nullHandling": "returnNull"}, [None], [None]),
    ({"type": "bucket", "size": 5, "offset": 2}, ["7", "1.5", "x"], ["7", "-3", None]),
    ({"type": "bucket", "size": 1e7}, ["25000000"], ["20000000"]),
    ({"type": "bucket", "size": 0.5}, ["1.7"], ["1.5"]),
    ({"type": "cascade", "extractionFns": [{"type": "upper"}, {"type": "strlen"}]}, ["é"], ["1"]),
]


@pytest.mark.parametrize(("function", "given", "expected"), EXTRACTIONS)
def test_extraction(server, function, given, expected):
    source = {"type": "inline", "columnNames": ["x"], "rows": [[value] for value in given]}
    delegate = on("x", "extraction", extractionFn=function)
    column = {"type": "mv-filtered", "name": "v", "delegate": delegate}
    column |= {"values": [], "isAllowList": False}
    rows = scan(server, ["v"], dataSource=source, intervals="0000/3000", virtualColumns=[column])
    assert [row[0] for row in rows] == expected
