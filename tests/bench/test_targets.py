"""Targets must be judged against the peers at their best, and never without figures."""

import pytest

from bench.figures import Dataset, Load, Run, load_name, run_name
from bench.targets import targets
from bench.workloads import WORKLOADS


@pytest.fixture
def ssb(tmp_path):
    return Dataset(WORKLOADS["ssb"], 1000, tmp_path)


def save_run(dataset, threads, seconds):
    rounds = {
        engine: {query: [time, time * 9, time / 9] for query, time in queries.items()}
        for engine, queries in seconds.items()
    }
    run = Run(threads, "a machine", first=seconds, rounds=rounds)
    dataset.save(run_name(threads, alone=len(seconds) == 1), run, of_ogham=False)


def judged(dataset, measure):
    (target,) = [target for target in targets([dataset], 2) if target.measure.startswith(measure)]
    return target.measured, target.is_met


def test_nothing_is_met_without_figures(ssb):
    assert {(target.measured, target.is_met) for target in targets([ssb], 2)} == {(None, False)}


def test_each_query_meets_the_fastest_form_of_a_peer(ssb):
    seconds = {
        "Ogham": {"a": 1, "b": 1},
        "DuckDB": {"a": 3, "b": 90},
        "DuckDB ENUM": {"a": 50, "b": 27},
        "ClickHouse": {"a": 8, "b": 0.5},
    }
    save_run(ssb, 2, seconds)
    assert judged(ssb, "ssb: speed-up over DuckDB") == (pytest.approx(9), True)
    assert judged(ssb, "ssb: speed-up over ClickHouse") == (pytest.approx(2), False)
    assert judged(ssb, "ssb: worst query") == (0.5, False)


def test_the_worst_query_needs_every_peer(ssb):
    save_run(ssb, 2, {"Ogham": {"a": 1}, "DuckDB": {"a": 3}})
    assert judged(ssb, "ssb: worst query") == (None, False)


def test_short_queries_do_not_count_in_the_gain_from_threads(ssb):
    save_run(ssb, 2, {"Ogham": {"long": 0.5, "short": 0.01}})
    save_run(ssb, 1, {"Ogham": {"long": 0.9, "short": 0.01}})
    assert judged(ssb, "ssb: two threads") == (pytest.approx(1.8), True)


def test_size_meets_the_smaller_form_of_duckdb(ssb):
    loads = {"Ogham": Load(150, index_bytes=40), "DuckDB": Load(200), "DuckDB ENUM": Load(100)}
    for engine, load in loads.items():
        ssb.save(load_name(engine), load, of_ogham=False)
    assert judged(ssb, "ssb: bytes,") == (1.5, True)
    assert judged(ssb, "ssb: bytes without") == (1.1, False)
