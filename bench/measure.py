"""What all measurements share."""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bench.workloads import Query

PATIENCE_SECONDS = 120


@dataclass
class Timing:
    query: Query
    rounds: dict[str, list[float]] = field(default_factory=dict)  # Seconds, by engine.

    def medians(self) -> dict[str, float]:
        return {engine: statistics.median(times) for engine, times in self.rounds.items()}


def say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def timed[T](action: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def wait_until(condition: Callable[[], bool], pause_seconds: float = 0.01) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"Gave up waiting for {condition}")
        time.sleep(pause_seconds)


def read_through(path: Path) -> None:
    """Puts as much of a file in the page cache as fits, for each engine alike."""
    with path.open("rb", buffering=0) as file:
        while file.read(1 << 24):
            pass
