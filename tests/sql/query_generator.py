"""Seeded random tables, and queries over them that mean the same to Ogham and to DuckDB.

Every fraction is a multiple of 0.25, so sums are exact in any order, and no integer overflows.
"""

import random
from datetime import UTC, datetime

# Around the day on which Havana has no midnight and Los Angeles loses an hour.
START = int(datetime(2024, 2, 27, tzinfo=UTC).timestamp() * 1000)
DAY = 86_400_000
DAYS = 16
ZONES = ["UTC", "America/Los_Angeles", "America/Havana", "Asia/Kathmandu"]
COLOURS = ["red", "green", "blue", "", "Grün", "50%_off", None]

COLUMNS = {
    "id": "long",
    "colour": "string",
    "city": "string",
    "visitor": "string",
    "digits": "string",
    "small": "long",
    "wide": "long",
    "price": "double",
    "weight": "float",
}
# One row for each city, but several for some colours; both have keys that match nothing.
CITIES = [
    {"t": START, "name": f"c{n}", "region": f"r{n % 7}" if n % 11 else None, "size": n - 20}
    for n in range(5, 320)
]
PAINTS = [
    {"t": START, "shade": shade, "grade": grade}
    for grade, shade in enumerate(["red", "red", "", "Grün", "mauve", None, "Grün"])
]


def make_events(count):
    rng = random.Random(1)

    def sometimes(value):
        return None if rng.random() < 0.1 else value

    return [
        {
            "t": START + rng.randrange(DAYS * 24 * 60) * 60_000 + rng.choice([0, 0, 59_999]),
            "id": number,
            "colour": rng.choice(COLOURS),
            "city": sometimes(f"c{int(300 * rng.random() ** 3)}"),
            "visitor": sometimes(f"v{rng.randrange(count // 3)}"),
            "digits": sometimes(rng.choice(["7", "-12", "300", "x", "0"])),
            "small": sometimes(rng.randrange(-5, 20)),
            "wide": sometimes(rng.randrange(-(10**10), 10**10)),
            "price": sometimes(rng.randrange(-400, 40_000) / 4),
            "weight": sometimes(rng.randrange(40) / 4),
        }
        for number in range(count)
    ]


class QueryGenerator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.joined = {}  # The other table's columns, by the method that would make their type.

    def pick(self, *choices):
        return self.rng.choice(choices)

    def expand(self, depth, *templates):
        """One of the templates, with each {kind} in it replaced by what that method makes."""
        generator = self

        class Parts(dict):
            def __missing__(self, kind):
                return getattr(generator, kind)(depth - 1)

        return self.pick(*templates).format_map(Parts())

    def value(self, kind, depth, columns, templates):
        if depth <= 0 or self.rng.random() < 0.5:
            return self.pick(*columns, *self.joined.get(kind, []) * 2)
        choices = [
            f"CASE WHEN {{condition}} THEN {{{kind}}} ELSE {{{kind}}} END",
            f"CASE WHEN {{condition}} THEN {{{kind}}} END",
            f"COALESCE({{{kind}}}, {{{kind}}})",
            f"NULLIF({{{kind}}}, {{{kind}}})",
        ]
        return self.expand(depth, *templates, *choices)

    def integer(self, depth):
        templates = [
            "({integer} + {integer})",
            "({integer} - {whole})",
            "({integer} * small)",
            "({integer} / NULLIF(small, 0))",
            "MOD({integer}, 7)",
            "ABS({integer})",
            "LENGTH({text})",
            "CAST(digits AS BIGINT)",
            "CAST(FLOOR({real}) AS BIGINT)",
            "EXTRACT({field} FROM __time)",
            "GREATEST({integer}, {whole})",
        ]
        return self.value("integer", depth, ["small", "small", "wide", "id"], templates)

    def real(self, depth):
        templates = ["({real} + small)", "({real} * 2)", "({real} - price)", "CAST(id AS DOUBLE)"]
        return self.value("real", depth, ["price", "CAST(weight AS DOUBLE)"], templates)

    def text(self, depth):
        templates = [
            "UPPER({text})",
            "({text} || {word})",
            "LEFT({text}, 2)",
            "REPLACE({text}, '1', 'one')",
            "CAST({integer} AS VARCHAR)",
            "COALESCE({text}, {word})",
        ]
        return self.value("text", depth, ["colour", "city", "visitor", "digits"], templates)

    def time(self, depth):
        floor = "TIME_FLOOR(__time, {period}, NULL, {zone})"
        return self.expand(depth, "__time", floor, floor, "DATE_TRUNC('hour', __time)")

    def condition(self, depth):
        simple = [
            "{text} {comparison} {word}",
            "colour = {colour}",
            "city = {city}",
            "city {negation}IN ({city}, {city}, {city})",
            "small {comparison} {whole}",
            "{text} {negation}IN ({word}, {word}, {word})",
            "{text} {negation}LIKE {pattern}",
            "{text} IS {negation}NULL",
            "{text} IS {negation}DISTINCT FROM {text}",
            "{integer} {comparison} {whole}",
            "{integer} {comparison} {fraction}",
            "{integer} {comparison} {integer}",
            "{integer} {negation}BETWEEN {whole} AND {whole}",
            "{integer} {negation}IN ({whole}, {whole}, {whole_or_null})",
            "{real} {comparison} {fraction}",
            "weight {comparison} {fraction}",
            "{real} IS {negation}NULL",
            "{time} {comparison} {instant}",
            "__time {comparison} {instant}",
        ]
        compound = [
            "{condition} AND {condition}",
            "{condition} OR {condition}",
            "NOT {condition}",
            "{condition} IS {negation}TRUE",
        ]
        return f"({self.expand(depth, *simple, *(compound * 4 if depth > 0 else []))})"

    def comparison(self, _):
        return self.pick("=", "<>", "<", "<=", ">", ">=")

    def negation(self, _):
        return self.pick("", "", "NOT ")

    def colour(self, _):
        return f"'{self.pick(*COLOURS[:-1])}'"

    def city(self, _):
        return f"'c{self.pick(0, 1, self.rng.randrange(310))}'"

    def word(self, depth):
        visitor = f"'v{self.rng.randrange(300)}'"
        return self.pick(self.colour(depth), self.city(depth), visitor, "'7'", "'r3'")

    def pattern(self, _):
        return self.pick("'c1%'", "'%e_'", "'%1%2%'", "'Gr_n'", "'%!%!_%' ESCAPE '!'", "'%'", "'_'")

    def whole(self, _):
        return self.pick(self.rng.randrange(-6, 21), self.rng.randrange(100_000), 0)

    def whole_or_null(self, depth):
        return self.pick(self.whole(depth), self.whole(depth), "NULL")

    def fraction(self, depth):
        return f"{self.whole(depth) / 4}e0"

    def field(self, _):
        return self.pick("HOUR", "DAY", "MONTH", "ISODOW", "WEEK", "DOY")

    def period(self, _):
        return self.pick("'PT1H'", "'P1D'", "'P1W'", "'P1M'")

    def zone(self, _):
        return f"'{self.pick(*ZONES)}'"

    def instant(self, _):
        millis = START + self.rng.randrange(-1, DAYS + 1) * DAY + self.pick(0, 0, 8, 13) * DAY // 24
        return f"TIMESTAMP '{datetime.fromtimestamp(millis / 1000, UTC):%Y-%m-%d %H:%M:%S}'"

    def key(self, depth):
        return self.expand(
            depth, "{text}", "{text}", "{integer}", "{real}", "weight", "{time}", "{condition}"
        )

    def aggregate(self, depth):
        call = self.expand(
            depth,
            *["COUNT(*)", "COUNT({key})", "COUNT(DISTINCT {key})", "SUM({integer})", "SUM({real})"],
            *["SUM(DISTINCT small)", "AVG(price)", "MIN({integer})", "MAX({real})", "MIN({text})"],
            *["MAX({time})", "BIT_XOR({integer})", "BIT_OR(small)"],
            "LATEST_BY(small, MILLIS_TO_TIMESTAMP(id))",
        )
        return call + self.expand(depth, "", "", " FILTER (WHERE {condition})")

    def source(self):
        """A FROM clause and perhaps a WHERE clause, where EVENTS stands for the datasource."""
        self.joined = {}
        tables = self.expand(
            2, *["EVENTS"] * 4, "(SELECT * FROM EVENTS WHERE {condition}) AS filtered"
        )
        if self.rng.random() < 0.3:
            other, keys, self.joined = self.pick(
                ("cities", "city = name", {"text": ["region"], "integer": ["size"]}),
                ("cities", "small = size", {"text": ["name", "region"]}),
                ("paints", "shade = colour", {"text": ["shade"], "integer": ["grade"]}),
            )
            columns = "name, region, size" if other == "cities" else "shade, grade"
            pair = [tables, f"(SELECT {columns} FROM {other}) AS other"]
            self.rng.shuffle(pair)
            kind = self.pick("INNER", "INNER", "LEFT", "RIGHT", "FULL")
            # DuckDB runs an outer join with any other condition as a loop over all pairs.
            extra = self.expand(1, "", " AND {condition}") if kind == "INNER" else ""
            tables = f"{pair[0]} {kind} JOIN {pair[1]} ON {keys}{extra}"
        filters = [" WHERE {condition}"] * 4 + [" WHERE {searching}"]
        return tables + self.expand(3, "", *filters)

    def searching(self, depth):
        """A condition with a subquery, whose tables' names hide those of a join."""
        subquery = self.expand(
            depth,
            "city {negation}IN (SELECT name FROM cities WHERE size {comparison} {whole})",
            "colour {negation}IN (SELECT shade FROM paints WHERE grade {comparison} 4)",
            "small {negation}IN (SELECT size / 2 FROM cities WHERE region = {word})",
            "price {negation}IN (SELECT size FROM cities)",
            "small {negation}IN (SELECT NULLIF(grade, 3) FROM paints WHERE shade = colour)",
            "{negation}EXISTS (SELECT 1 FROM paints WHERE shade = colour AND grade > small)",
            "{negation}EXISTS (SELECT * FROM cities WHERE name = city OR colour IS NULL)",
            "{negation}EXISTS (SELECT 1 FROM cities WHERE size > {whole})",
            "small {comparison} (SELECT MIN(size) FROM cities WHERE region = {word})",
            "small {comparison} (SELECT COUNT(*) FROM paints WHERE shade = colour)",
            "2 < (SELECT grade FROM paints WHERE shade = colour ORDER BY grade DESC LIMIT 1)",
            "__time > (SELECT MAX(__time) - INTERVAL '3' DAY FROM EVENTS)",
        )
        other = self.condition(0)
        tests = [f"NOT ({subquery})", f"({subquery}) IS NULL"]
        return self.pick(
            subquery, subquery, *tests, f"{subquery} AND {other}", f"{subquery} OR {other}"
        )

    def select(self, outputs, rest, distinct=""):
        items = ", ".join(f"{output} AS c{place}" for place, output in enumerate(outputs))
        return f"SELECT {distinct}{items} FROM {rest}"

    def grouped(self):
        source = self.source()
        keys = [self.key(2) for _ in range(self.pick(0, 1, 1, 1, 2, 2, 3, 4))]
        outputs = keys + [self.aggregate(2) for _ in range(self.rng.randint(1, 3))]
        if keys:
            source += " GROUP BY " + ", ".join(str(place + 1) for place in range(len(keys)))
        source += self.expand(1, "", "", "", " HAVING COUNT(*) > 2", " HAVING SUM(id) > {whole}")
        return self.select(outputs, source), len(outputs)

    def regrouped(self):
        source = self.source()
        outputs = [self.integer(1), self.text(1), "COUNT(*)", "MAX(small)"]
        inner = self.select(outputs, f"{source} GROUP BY 1, 2")
        condition = self.expand(1, "c0 > {whole}", "c1 <> {word}", "c2 > 1")
        outputs = ["c3", "COUNT(*)", "SUM(c2)", "COUNT(DISTINCT c1)"]
        return self.select(outputs, f"({inner}) AS g WHERE {condition} GROUP BY 1"), 4

    def window(self, _):
        """Over the groups of windowed(), for which a, b is an order without ties."""
        partition = self.pick("", "PARTITION BY a", "PARTITION BY a, n > 3", "PARTITION BY s")
        ties = self.pick("ORDER BY b", "ORDER BY n DESC, s NULLS LAST")
        strict = self.pick("ORDER BY a, b", "ORDER BY b DESC, a")
        ends = ["3 PRECEDING", "1 PRECEDING", "CURRENT ROW", "2 FOLLOWING", "40 FOLLOWING"]
        first, last = sorted(self.rng.choices(range(len(ends)), k=2))
        rows = self.pick(ends[first], "UNBOUNDED PRECEDING")
        rows = f"ROWS BETWEEN {rows} AND {self.pick(ends[last], 'UNBOUNDED FOLLOWING')}"
        peers = self.pick("", "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING")
        aggregate = self.pick(
            *["SUM(n)", "COUNT(*)", "COUNT(s)", "MIN(a)", "MAX(s)", "COUNT(DISTINCT s)"],
            "SUM(s) FILTER (WHERE n > 2)",
        )
        call, order = self.pick(
            (self.pick("RANK()", "DENSE_RANK()", "PERCENT_RANK()", "CUME_DIST()"), ties),
            (self.pick("ROW_NUMBER()", "NTILE(7)", "LAG(a)", "LEAD(s, 3, n)"), strict),
            (self.pick("FIRST_VALUE(s)", "LAST_VALUE(a)"), f"{strict} {rows}"),
            (aggregate, f"{strict} {rows}"),
            (aggregate, self.pick("", f"{ties} {peers}")),
        )
        return f"{call} OVER ({partition} {order})"

    def windowed(self):
        groups = "SELECT city AS a, small AS b, COUNT(*) AS n, MIN(id) / 9000 AS s"
        groups += f" FROM {self.source()} GROUP BY 1, 2"
        outputs = ["a", "b", *(self.window(0) for _ in range(self.rng.randint(1, 3)))]
        return self.select(outputs, f"({groups}) AS g"), len(outputs)

    def subtotalled(self):
        source = self.source()
        sets = self.pick(
            "ROLLUP (colour, small)",
            "CUBE (colour, small)",
            "colour, ROLLUP (small)",
            "GROUPING SETS ((colour, small), small, ())",
        )
        outputs = ["colour", "small", "GROUPING(small, colour)", self.aggregate(2)]
        having = self.expand(1, "", " HAVING colour IS NULL", " HAVING small > {whole}")
        return self.select(outputs, f"{source} GROUP BY {sets}{having}"), len(outputs)

    def united(self):
        def part():
            source = self.source()
            return self.select([self.text(1), self.pick(self.integer, self.real)(1)], source)

        union = f"{part()} UNION {self.pick('ALL ', 'ALL ', '')}{part()}"
        condition = self.expand(1, "TRUE", "c0 > {word}", "c1 < {whole}")
        outputs = ["c0", "COUNT(*)", "MAX(c1)"]
        return self.select(outputs, f"({union}) AS u WHERE {condition} GROUP BY 1"), len(outputs)

    def plain(self):
        source = self.source()
        outputs = [self.key(3) for _ in range(self.rng.randint(1, 4))]
        return self.select(outputs, source, self.pick("", "", "DISTINCT ")), len(outputs)

    def query(self):
        """Ordered by every column, so that the answer is one list of rows."""
        rarer = [self.regrouped, self.subtotalled, self.united]
        query, width = self.pick(*[self.grouped] * 5, *[self.plain, self.windowed] * 2, *rarer)()
        order = ", ".join(
            f"c{place}{self.pick('', ' DESC')}{self.pick('', '', ' NULLS FIRST', ' NULLS LAST')}"
            for place in self.rng.sample(range(width), width)
        )
        limit = self.pick("1", "10", "100", "50 OFFSET 7", "500")
        return f"{query} ORDER BY {order} LIMIT {limit}"
