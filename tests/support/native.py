"""A small datasource for native queries, and their JSON."""

from support.lookups import set_lookup
from support.tasks import inline_task

NATIVE = "/druid/v2"
COLUMNS = ["t", "id", "shop", "item", "tags", "n", "price", "sizes", "extra"]
SALES = [
    ["2024-01-01T08:00", 1, "cork", "apple", ["fruit", "red"], 3, 0.5, (1, 2), {"a": {"b": 1}}],
    ["2024-01-01T12:00", 2, "cork", "pear", ["fruit"], 1, 1.0, (3,), {"a": {"b": 2}, "c d": [7]}],
    ["2024-01-01T23:30", 3, "dublin", "apple", ["fruit", "green"], 10, 0.25, None, None],
    ["2024-01-03T09:00", 4, "dublin", "item10", None, None, 8.0, (2, 3), None],
    ["2024-01-03T10:00", 5, None, "item9", ["red"], 2, 4.0, None, None],
    ["2024-01-04T00:00", 6, "galway", "apple", ["red"], 5, 0.5, None, None],
]
COUNT = {"type": "count", "name": "rows"}
UNITS = {"type": "longSum", "name": "units", "fieldName": "n"}


def load_sales(server):
    server.run_task(inline_task("sales", [dict(zip(COLUMNS, row, strict=True)) for row in SALES]))
    set_lookup(server, "provinces", "1", {"cork": "Munster", "dublin": "Leinster"})


def spec(query_type, **fields):
    """A query of January's sales, unless `fields` say otherwise."""
    return {"queryType": query_type, "dataSource": "sales", "intervals": "2024/P1M"} | fields


def ask(server, query_type, **fields):
    return server.call("POST", NATIVE, spec(query_type, **fields))


def scan(server, columns, **fields):
    """The rows, as lists."""
    batches = ask(server, "scan", columns=columns, resultFormat="compactedList", **fields)
    return [row for batch in batches for row in batch["events"]]


def group(server, dimensions, aggregations=(COUNT,), **fields):
    """The values of each event, as a list."""
    rows = ask(server, "groupBy", dimensions=dimensions, aggregations=aggregations, **fields)
    return [list(row["event"].values()) for row in rows]


def virtual(name, expression, **fields):
    return {"type": "expression", "name": name, "expression": expression} | fields


def endless_query(query_id):
    """Counts a trillion combinations of rows."""
    numbers = {"type": "inline", "columnNames": ["n"], "rows": [[n] for n in range(1000)]}
    source = numbers
    for prefix in "abc":
        source = {"type": "join", "left": source, "right": numbers, "rightPrefix": prefix}
        source |= {"condition": "1", "joinType": "INNER"}
    context = {"queryId": query_id}
    fields = {"dataSource": source, "intervals": "0000/3000", "context": context}
    return spec("timeseries", aggregations=[UNITS], **fields)
