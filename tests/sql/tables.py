"""The datasources that the .slt files query. Each is a list of loads, appended in turn."""


def rows(columns, *values):
    return [dict(zip(columns.split(), row, strict=True)) for row in values]


TABLES = {
    "sales": [
        rows(
            "t id city item qty price",
            ("2024-01-01T00:00:00Z", 1, "Oslo", "tea", 2, 1.5),
            ("2024-01-01T10:30:00Z", 2, "Oslo", "jam", 1, 4.0),
            ("2024-01-02T23:59:59.999Z", 3, "Lima", "tea", None, 1.5),
            ("2024-01-03T00:00:00Z", 4, None, "rye", 5, None),
            ("2024-02-29T12:00:00Z", 5, "", "tea", 0, 2.25),
            ("2024-03-10T05:30:00Z", 6, "北京", None, -3, 8.0),
        )
    ],
    "cities": [
        rows(
            "t city country",
            ("2024-01-01", "Oslo", "NO"),
            ("2024-01-01", "Lima", "PE"),
            ("2024-01-02", "Pune", "IN"),
            ("2024-01-02", None, "??"),
        )
    ],
    "posts": [
        rows(
            "t id tags",
            ("2024-01-01", 1, ["a", "b"]),
            ("2024-01-01", 2, ["b", "c"]),
            ("2024-01-02", 3, "a"),
            ("2024-01-02", 4, []),
            ("2024-01-03", 5, "c"),
        )
    ],
    "orders": [
        rows(
            "t id sizes colours info",
            ("2024-01-01", 1, (1, 2), ("red", "blue"), {"n": 1, "who": {"name": "Ann"}, "v": 1}),
            ("2024-01-01", 2, (2, None), ("blue",), {"n": 20, "who": {"name": "Bo"}, "v": "x"}),
            ("2024-01-02", 3, (1, 2), ("red", None), {"n": 3, "ok": True, "v": 2.5, "l": [1, 2]}),
            ("2024-01-03", 4, (-7,), ("",), {"who": "nobody", "items": [{"k": 1}, {"k": 2}]}),
            ("2024-01-03", 5, None, None, None),
        )
    ],
    "serials": [
        rows(
            "t serial",
            ("2024-01-01", 2**53),
            ("2024-01-02", 2**53 + 1),
            ("2024-01-03", 2**63 - 1),
            ("2024-01-04", None),
        )
    ],
    # amount goes from LONG to DOUBLE and code from LONG to STRING; each load lacks a column.
    "drift": [
        rows("t amount code old", ("2024-01-01", 1, 7, "x"), ("2024-01-02", 2, 10, "y")),
        rows("t amount code new", ("2024-01-02", 0.5, "7", 1), ("2024-01-03", 2.0, "z", 2)),
    ],
}
