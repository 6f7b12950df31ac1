"""The benchmark's check of answers must pass every right answer and no wrong one."""

import duckdb
import pytest

from bench.answers import ExpectedAnswer, ExpectedEstimates

QUERY = """SELECT name, score
FROM (VALUES ('a', 9.0::DOUBLE), ('b', 9), ('c', 5), ('d', 5), ('e', 1)) AS t (name, score)
ORDER BY 2 DESC
LIMIT 3"""


@pytest.fixture(scope="module")
def expected():
    return ExpectedAnswer(QUERY, lambda sql: duckdb.sql(sql).fetchall())


@pytest.mark.parametrize(
    "answer",
    [
        [["a", 9.0], ["b", 9.0], ["c", 5.0]],
        [["b", 9.0], ["a", 9.0000000000001], ["d", 5.0]],
    ],
)
def test_ties_may_come_in_any_order_and_be_cut_anywhere(expected, answer):
    assert expected.difference(answer) is None


@pytest.mark.parametrize(
    "answer",
    [
        [["a", 9.0], ["b", 9.0]],
        [["a", 9.0], ["a", 9.0], ["c", 5.0]],
        [["a", 9.0], ["c", 5.0], ["b", 9.0]],
        [["a", 9.0], ["b", 9.0], ["e", 5.0]],
        [["a", 9.0], ["b", 9.0001], ["c", 5.0]],
    ],
)
def test_a_wrong_answer_is_reported(expected, answer):
    assert "instead of" in expected.difference(answer)


@pytest.mark.parametrize(
    ("call", "near", "far"),
    [("APPROX_COUNT_DISTINCT_DS_HLL(n)", 1040, 1100), ("APPROX_QUANTILE_DS(n, 0.9)", 885.0, 870.0)],
)
def test_an_estimate_must_be_near(call, near, far):
    query = f"SELECT 'k', {call} FROM range(1000) AS numbers(n)"
    expected = ExpectedEstimates(query, lambda sql: duckdb.sql(sql).fetchall())
    assert expected.difference([("k", near)]) is None
    assert "instead of" in expected.difference([("k", far)])
    assert "instead of" in expected.difference([("j", near)])


def test_times_and_whole_doubles_may_be_written_briefly():
    query = "SELECT TIMESTAMP '2025-01-01 03:00:00', 7.0000000000001::DOUBLE, 10000000000000"
    expected = ExpectedAnswer(query, lambda sql: duckdb.sql(sql).fetchall())
    assert expected.difference([["2025-01-01T03:00:00Z", 7, 10**13]]) is None
    assert "instead of" in expected.difference([["2025-01-01T03:00:01Z", 7, 10**13]])
    assert "instead of" in expected.difference([["2025-01-01T03:00:00Z", 7, 10**13 + 1]])
