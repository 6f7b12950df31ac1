"""Sketches, checked both ways against Apache DataSketches' own Python package."""

import base64
import json
import random

import datasketches as ds
import pytest

from support.server import ApiError, Server
from support.tasks import inline_task

SIZES = [1, 7, 8, 384, 385, 6000]  # Around where an HLL sketch changes its form.
WIDTHS = {"HLL_4": ds.HLL_4, "HLL_6": ds.HLL_6, "HLL_8": ds.HLL_8}
ROWS = [
    {"t": f"2024-01-0{1 + n % 3}", "n": n, "x": n / 4, "s": f"né{n}😀" if n % 9 else f"user{n}"}
    for n in range(max(SIZES))
]
SPARSE = [
    {"t": "2024-01-01", "tags": ["a", "b"], "keep": 1},
    {"t": "2024-01-01", "tags": ["b", "c", ""], "keep": 1},
    {"t": "2024-01-02", "tags": None, "keep": 1},
    {"t": "2024-01-02", "tags": "d", "keep": 0},
]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("sketches")) as server:
        server.run_task(inline_task("t", ROWS))
        server.run_task(inline_task("sparse", SPARSE))
        rolled = inline_task("rolled", ROWS, rollup=True)
        rolled["spec"]["dataSchema"] |= {
            "dimensionsSpec": {"dimensions": [], "dimensionExclusions": ["n", "x", "s"]},
            "metricsSpec": [
                {"type": "HLLSketchBuild", "name": "hll", "fieldName": "s"},
                {"type": "hyperUnique", "name": "hyper", "fieldName": "s"},
                {"type": "thetaSketch", "name": "theta", "fieldName": "s", "size": 1024},
                {"type": "quantilesDoublesSketch", "name": "spread", "fieldName": "x"},
            ],
        }
        server.run_task(rolled)
        yield server


def one(db, expression, source="t"):
    [[value]] = db.sql(f"SELECT {expression}" + (source and f" FROM {source}"))
    return value


def decoded(text):
    return base64.b64decode(text.strip('"'))


def literal(family, sketch_bytes):
    return f"DECODE_BASE64_COMPLEX('{family}', '{base64.b64encode(sketch_bytes).decode()}')"


def filled(sketch, values):
    for value in values:
        sketch.update(value)
    return sketch


def column(name, size=None):
    return [row[name] for row in ROWS[:size]]


def contents(sketch):
    """An HLL sketch's coupons or registers, whatever their order and width."""
    union = ds.hll_union(sketch.lg_config_k)
    union.update(sketch)
    image = union.get_result(ds.HLL_8).serialize_compact()
    start = 4 * image[0]
    if image[7] & 3 == 2:
        return image[start:]
    return sorted(image[place : place + 4] for place in range(start, len(image), 4))


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("name", "width"), [("n", "HLL_4"), ("x", "HLL_6"), ("s", "HLL_8")])
def test_an_hll_sketch_is_the_librarys(db, size, name, width):
    call, source = f"DS_HLL({name}, 12, '{width}', 'utf8')", f"t WHERE n < {size}"
    ours = ds.hll_sketch.deserialize(decoded(one(db, call, source)))
    assert ours.tgt_type == WIDTHS[width]
    assert contents(ours) == contents(filled(ds.hll_sketch(12), column(name, size)))
    estimate = one(db, f"HLL_SKETCH_ESTIMATE({call})", source)
    assert estimate == pytest.approx(ours.get_estimate()) == pytest.approx(size, rel=0.05)


def test_hll_hashes_text_as_utf16_like_druid(db):
    """Four UTF-16 units are the eight bytes of a long."""
    for text in ["abcd", "é€😀"]:
        as_long = int.from_bytes(text.encode("utf-16-le"), "little", signed=True)
        ours = ds.hll_sketch.deserialize(decoded(one(db, f"DS_HLL('{text}')")))
        assert contents(ours) == contents(filled(ds.hll_sketch(12), [as_long]))


@pytest.mark.parametrize("width", WIDTHS.values())
@pytest.mark.parametrize(("lg_k", "size"), [(12, 0), (12, 5), (12, 300), (5, 9), (13, 200_000)])
def test_reading_the_librarys_hll_sketches(db, width, lg_k, size):
    theirs = filled(ds.hll_sketch(lg_k, width), range(size))
    other = filled(ds.hll_sketch(14), range(-3000, 2))
    # The package's own union loses a first sketch that is finer than itself.
    union = filled(ds.hll_sketch(min(lg_k, 12)), range(-3000, max(size, 2)))
    for image in [theirs.serialize_compact(), theirs.serialize_updatable()]:
        given = literal("HLLSketch", image)
        bounds = one(db, f"HLL_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS({given}, 2)", "")
        assert json.loads(bounds) == pytest.approx(
            [theirs.get_estimate(), theirs.get_lower_bound(2), theirs.get_upper_bound(2)]
        )
        both = f"HLL_SKETCH_UNION({given}, {literal('HLLSketch', other.serialize_compact())})"
        assert contents(ds.hll_sketch.deserialize(decoded(one(db, both, "")))) == contents(union)


def test_registers_that_four_bits_cannot_hold(db):
    head = filled(ds.hll_sketch(4, ds.HLL_8), range(100)).serialize_compact()[:40]
    registers = bytes([40, 2, 17, 3] * 4)
    packed = one(db, f"HLL_SKETCH_UNION({literal('HLLSketch', head + registers)})", "")
    theirs = ds.hll_sketch.deserialize(decoded(packed))
    assert (theirs.tgt_type, contents(theirs)) == (ds.HLL_4, registers)
    for image in [theirs.serialize_compact(), theirs.serialize_updatable()]:
        wide = one(db, f"HLL_SKETCH_UNION(4, 'HLL_8', {literal('HLLSketch', image)})", "")
        assert decoded(wide)[40:] == registers


def theta(values, lg_k=10):
    sketch = filled(ds.update_theta_sketch(lg_k), values)
    sketch.trim()
    return sketch.compact()


@pytest.mark.parametrize("size", [0, 1, 1024, 1025, 6000])
@pytest.mark.parametrize("name", ["n", "x", "s"])
def test_a_theta_sketch_has_the_librarys_bytes(db, size, name):
    ours = one(db, f"DS_THETA({name}, 1024)", f"t WHERE n < {size}")
    assert decoded(ours) == theta(column(name, size)).serialize()


def test_sets_of_the_librarys_theta_sketches(db):
    a, b = theta(range(5000)), theta(range(3000, 9000), 12)
    given = ", ".join(
        literal("thetaSketch", image) for image in [a.serialize(compress=True), b.serialize()]
    )
    expected = {
        "UNION(1024, ": filled(ds.theta_union(10), [a, b]).get_result(),
        "INTERSECT(": filled(ds.theta_intersection(), [a, b]).get_result(),
        "NOT(": ds.theta_a_not_b().compute(a, b),
    }
    for start, theirs in expected.items():
        call = f"THETA_SKETCH_{start}{given})"
        assert decoded(one(db, call, "")) == theirs.serialize()
        assert json.loads(one(db, f"THETA_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS({call}, 2)", "")) == {
            "estimate": pytest.approx(theirs.get_estimate()),
            "highBound": pytest.approx(theirs.get_upper_bound(2)),
            "lowBound": pytest.approx(theirs.get_lower_bound(2)),
            "numStdDev": 2,
        }


def test_the_library_reads_a_quantiles_sketch(db):
    few = one(db, "DS_QUANTILES_SKETCH(x)", "t WHERE n < 200")
    assert decoded(few) == filled(ds.quantiles_doubles_sketch(128), column("x", 200)).serialize()
    for call, source in [
        ("DS_QUANTILES_SKETCH(x)", "t"),
        ("DS_QUANTILES_SKETCH(spread)", "rolled"),
    ]:
        ours = ds.quantiles_doubles_sketch.deserialize(decoded(one(db, call, source)))
        assert (ours.n, ours.get_min_value(), ours.get_max_value()) == (6000, 0, 1499.75)
        assert ours.get_quantile(0.5) == pytest.approx(750, abs=75)


def test_reading_the_librarys_quantiles_sketch(db):
    theirs = filled(ds.quantiles_doubles_sketch(32), column("x"))
    given = literal("quantilesDoublesSketch", theirs.serialize())
    assert one(db, f"DS_GET_QUANTILE({given}, 0.3)", "") == theirs.get_quantile(0.3, inclusive=True)
    assert one(db, f"DS_RANK({given}, 400)", "") == theirs.get_rank(400, inclusive=False)
    assert json.loads(one(db, f"DS_CDF({given}, 10, 900)", "")) == theirs.get_cdf([10, 900])
    counts = json.loads(one(db, f"DS_HISTOGRAM({given}, 10, 900)", ""))
    assert counts == pytest.approx([6000 * share for share in theirs.get_pmf([10, 900])])


@pytest.mark.parametrize(
    ("stored", "raw"),
    [
        ("DS_HLL(hll)", "DS_HLL(s)"),
        ("DS_THETA(theta, 1024)", "DS_THETA(s, 1024)"),
        ("COUNT(DISTINCT hyper)", "APPROX_COUNT_DISTINCT(s)"),
        ("APPROX_COUNT_DISTINCT_DS_HLL(hyper)", "APPROX_COUNT_DISTINCT_BUILTIN(s)"),
        ("APPROX_COUNT_DISTINCT_DS_THETA(theta, 512)", "APPROX_COUNT_DISTINCT_DS_THETA(s, 512)"),
    ],
)
def test_rollup_changes_no_sketch_of_distinct_values(db, stored, raw):
    assert one(db, stored, "rolled") == one(db, raw)


@pytest.mark.parametrize(
    ("expression", "source", "expected"),
    [
        ("APPROX_COUNT_DISTINCT(tags)", "sparse", 5),
        ("APPROX_COUNT_DISTINCT_DS_HLL(tags)", "sparse", 4),
        ("APPROX_COUNT_DISTINCT_DS_THETA(DISTINCT tags) FILTER (WHERE keep = 1)", "sparse", 3),
        ("APPROX_COUNT_DISTINCT(ARRAY[keep, 1])", "sparse", 2),
        ("APPROX_COUNT_DISTINCT(NULL)", "sparse", 0),
        ("APPROX_COUNT_DISTINCT(s)", "t WHERE n < 0", 0),
        ("APPROX_QUANTILE_DS(x, 0.5)", "t WHERE n < 0", "NaN"),
        ("APPROX_QUANTILE(n, 0.5)", "t WHERE n < 101", 50),
        ("APPROX_QUANTILE_FIXED_BUCKETS(n, 0.25, 10, 0, 100)", "t", 25),
        ("APPROX_QUANTILE_FIXED_BUCKETS(n, 0.5, 2, 0, 4, 'clip')", "t WHERE n < 8", 2 + 2 / 3),
        ("DS_GET_QUANTILES(DS_QUANTILES_SKETCH(n, 2), 0, 1)", "t", "[0.0,5999.0]"),
        ("DS_HISTOGRAM(DS_QUANTILES_SKETCH(n), 2, 5)", "t WHERE n < 10", "[2.0,3.0,5.0]"),
        ("HLL_SKETCH_ESTIMATE(DS_HLL(n), TRUE)", "t WHERE n < 100", 100),
        ("THETA_SKETCH_ESTIMATE(NULL)", "", 0),
        ("HLL_SKETCH_TO_STRING(DS_HLL(n, 9)) LIKE '%Log Config K   : 9%'", "t", True),
        ("DS_QUANTILE_SUMMARY(DS_QUANTILES_SKETCH(n)) LIKE '%: 6000%'", "t", True),
    ],
)
def test_answers(db, expression, source, expected):
    assert one(db, expression, source) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("DS_HLL(hll, 22)", "lgK must be a whole number from 4 to 21"),
        ("DS_HLL(hll, 12, 'HLL_5')", "tgtHllType must be one of"),
        ("DS_THETA(theta, 1000)", "size must be a power of 2"),
        ("DS_THETA(hll)", "was given a COMPLEX<HLLSketch>"),
        ("APPROX_QUANTILE_DS(spread, 1.5)", "from 0 to 1"),
        ("DS_CDF(spread, 2, 1)", "ascending"),
        ("THETA_SKETCH_ESTIMATE(spread)", "takes a COMPLEX<thetaSketch>"),
        ("DECODE_BASE64_COMPLEX('thetaSketch', '*')", "not Base64"),
        ("DECODE_BASE64_COMPLEX('hyperUnique', 'AQAAAQAAAAFBAQ==')", "Druid's own hyperUnique"),
    ],
)
def test_refusals(db, expression, message):
    with pytest.raises(ApiError, match=message):
        one(db, expression, "rolled")


def test_sketches_in_many_groups_spill(db):
    query = (
        "SELECT n / 2, DS_HLL(s), DS_THETA(s), APPROX_QUANTILE_DS(x, 1) FROM t"
        " GROUP BY ROLLUP(n / 2) ORDER BY 1"
    )
    whole = db.sql(query)
    assert [row[3] for row in whole] == [1499.75] + [(n + 1) / 4 for n in range(0, 6000, 2)]
    assert db.sql(query, context={"maxMemoryBytes": 1_500_000, "useCache": False}) == whole


def test_a_running_count_of_distinct_values(db):
    running = "SELECT APPROX_COUNT_DISTINCT_DS_THETA(n / 2) OVER (ORDER BY n) FROM t WHERE n < 6"
    assert db.sql(f"{running} ORDER BY n") == [[1], [1], [2], [2], [3], [3]]


def test_damaged_sketches_are_refused_or_read(db):
    draw = random.Random(5)
    hll = "HLL_SKETCH_TO_STRING(HLL_SKETCH_UNION({}))"
    sets = "THETA_SKETCH_UNION(THETA_SKETCH_INTERSECT({0}, {0}), THETA_SKETCH_NOT({0}, {0}))"
    quantile = "DS_GET_QUANTILE({}, 0.5)"
    spread = filled(ds.quantiles_doubles_sketch(4), column("x", 50))
    samples = [
        (hll, "HLLSketch", filled(ds.hll_sketch(9), range(20)).serialize_updatable()),
        (hll, "HLLSketch", filled(ds.hll_sketch(5), range(900)).serialize_compact()),
        (sets, "thetaSketch", theta(range(100), 5).serialize()),
        (sets, "thetaSketch", theta(range(100), 5).serialize(compress=True)),
        (quantile, "quantilesDoublesSketch", spread.serialize()),
    ]
    statuses = set()
    for call, family, image in samples * 60:
        damaged = bytearray(image[: draw.choice([len(image), draw.randrange(1, len(image))])])
        damaged[draw.randrange(min(len(damaged), 44))] = draw.choice([0, 1, 2, 3, 4, 64, 255])
        query = {"query": f"SELECT {call.format(literal(family, damaged))}"}
        statuses.add(db.request("POST", "/druid/v2/sql", query).status)
    assert statuses == {200, 400}
