"""The events workload as a stream: throughput, memory, freshness, and queries meanwhile."""

import itertools
import shutil
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.answers import ExpectedAnswer
from bench.measure import PATIENCE_SECONDS, say, timed, wait_until
from bench.ogham_engine import Ogham
from bench.report import MEGABYTE, millis, table
from bench.stream_feeds import BATCH_EVENTS, Batches, Feed, KafkaFeed, PushFeed
from bench.workloads import CAMPAIGNS, EVENTS, WORKLOADS, Query

FEEDS = ["push", "kafka"]
EVENTS_PER_SECOND = 100_000
BATCH_SECONDS = BATCH_EVENTS / EVENTS_PER_SECOND
PACED_BATCHES_MIN = 300
PROBE_PAUSE_SECONDS = 0.004
SAMPLE_SECONDS = 0.02
SETTLING_SECONDS = 3  # Longer than a realtime node waits before it tidies a quiet slot.

Seconds = dict[Query, float]


@dataclass
class Flood:
    events_per_second: float
    cpu_seconds_per_event: float
    peak_bytes: list[int]  # In each third of the events.


@dataclass
class Figures:
    flood: Flood
    freshness_seconds: list[float]
    streaming: Seconds
    idle: Seconds


def count_rows(ogham: Ogham) -> int:
    count: int = ogham.query(f"SELECT COUNT(*) FROM {EVENTS.name}")[0][0]
    return count


def has_rows(ogham: Ogham) -> bool:
    return [EVENTS.name] in ogham.query("SELECT DISTINCT datasource FROM sys.segments")


def watch(ogham: Ogham, feed: Feed, end: int, pause: float) -> Iterator[tuple[float, int]]:
    """The time of each answer and the rows that it counted, until there are `end`."""
    rows, last_progress = 0, time.monotonic()
    while rows < end:
        time.sleep(pause)
        feed.check()
        before, rows = rows, count_rows(ogham) if rows > 0 or has_rows(ogham) else 0
        now = time.monotonic()
        if rows != before:
            last_progress = now
        if now - last_progress > PATIENCE_SECONDS:
            raise SystemExit(f"Only {rows:,} of {end:,} events arrived by {feed.name}")
        yield now, rows


def flood(ogham: Ogham, feed: Feed, batches: range) -> Flood:
    events = len(batches) * BATCH_EVENTS
    feed.prepare_flood(batches)
    say(f"streams: taking {events:,} events by {feed.name}")
    peaks = [0, 0, 0]
    start, start_cpu = time.monotonic(), ogham.cpu_seconds()
    feed.start_flood(batches)
    for _, rows in watch(ogham, feed, events, 0):
        third = min(3 * rows // events, 2)
        for _ in range(5 if rows < events else 1):
            peaks[third] = max(peaks[third], ogham.memory_bytes("RssAnon"))
            time.sleep(SAMPLE_SECONDS)
    seconds = time.monotonic() - start
    settle(ogham)
    return Flood(events / seconds, (ogham.cpu_seconds() - start_cpu) / events, peaks)


def settle(ogham: Ogham) -> None:
    """Waits for the work in the background to end."""

    def is_idle() -> bool:
        before = ogham.cpu_seconds()
        time.sleep(0.5)
        return ogham.cpu_seconds() - before < 0.025

    time.sleep(SETTLING_SECONDS)
    wait_until(is_idle)


@contextmanager
def paced(feed: Feed, batches: range) -> Iterator[tuple[list[float], Future[None]]]:
    """Sends on a fixed schedule, whatever Ogham does, and gives the time at which each is due."""
    start = time.monotonic() + BATCH_SECONDS
    schedule = [start + number * BATCH_SECONDS for number in range(len(batches))]

    def send_all() -> None:
        for batch, due in zip(batches, schedule, strict=True):
            time.sleep(max(due - time.monotonic(), 0))
            feed.send(batch)

    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(send_all)
        yield schedule, sending
        sending.result()


def measure_freshness(ogham: Ogham, feed: Feed, batches: range) -> list[float]:
    seconds: list[float] = []
    with paced(feed, batches) as (schedule, _):
        for now, rows in watch(ogham, feed, batches.stop * BATCH_EVENTS, PROBE_PAUSE_SECONDS):
            arrived = rows // BATCH_EVENTS - batches.start
            seconds += [now - due for due in schedule[len(seconds) : arrived]]
    return seconds


def time_idle(ogham: Ogham, queries: list[Query], rounds: int) -> Seconds:
    """The first round is not counted."""
    settle(ogham)
    times = [[timed(partial(ogham.query, q.sql))[0] for q in queries] for _ in range(rounds + 1)]
    return {q: statistics.median(each[i] for each in times[1:]) for i, q in enumerate(queries)}


def time_streaming(ogham: Ogham, feed: Feed, batches: range, queries: list[Query]) -> Seconds:
    times: dict[Query, list[float]] = {query: [] for query in queries}
    with paced(feed, batches) as (_, sending):
        for query in itertools.cycle(queries):
            if sending.done() and times[query]:
                break
            times[query].append(timed(partial(ogham.query, query.sql))[0])
    behind = batches.stop * BATCH_EVENTS - count_rows(ogham)
    if behind > EVENTS_PER_SECOND:
        print(f"While queries ran, {feed.name} fell {behind:,} events behind.\n")
    list(watch(ogham, feed, batches.stop * BATCH_EVENTS, SAMPLE_SECONDS))
    return {query: statistics.median(seconds) for query, seconds in times.items()}


def check_rows(ogham: Ogham, feed: Feed, events: int) -> None:
    """Each event has a request_id of its own, and a copy would be in the same day."""
    days = ogham.query(f"SELECT DISTINCT TIME_FLOOR(__time, 'P1D') FROM {EVENTS.name}")
    distinct = sum(
        ogham.query(
            f"SELECT COUNT(DISTINCT request_id) FROM {EVENTS.name} "
            f"WHERE TIME_IN_INTERVAL(__time, '{day}/P1D')"
        )[0][0]
        for (day,) in days
    )
    if (counts := (count_rows(ogham), distinct)) != (events, events):
        raise SystemExit(f"Of {events} events by {feed.name}, (rows, different rows) = {counts}")


def measure(ogham: Ogham, feed: Feed, phases: list[range], rounds: int) -> Figures:
    queries = [query for query in WORKLOADS["events"].queries() if not query.is_approximate]
    flooded = flood(ogham, feed, phases[0])
    feed.batches.keep_from(phases[1].start)
    say(f"streams: {EVENTS_PER_SECOND:,} events a second by {feed.name}")
    freshness = measure_freshness(ogham, feed, phases[1])
    before = time_idle(ogham, queries, rounds)
    streaming = time_streaming(ogham, feed, phases[2], queries)
    after = time_idle(ogham, queries, rounds)

    live = {query: ExpectedAnswer(query.sql, ogham.query) for query in queries}
    feed.hand_off()
    check_rows(ogham, feed, phases[2].stop * BATCH_EVENTS)
    for query, expected in live.items():
        if difference := expected.difference(ogham.query(query.sql)):
            raise SystemExit(f"Hand-off changed the answer to {query.name}: {difference}")
    idle = {query: (before[query] + after[query]) / 2 for query in queries}
    return Figures(flooded, freshness, streaming, idle)


def run(rows: int, feeds: list[str], folder: Path, threads: int, rounds: int) -> dict[str, Figures]:
    """`rows` events come as fast as they can, and then a sixth as many again at a steady pace."""
    flooded = rows // BATCH_EVENTS
    sizes = [flooded, *(max(flooded // part, PACED_BATCHES_MIN) for part in (15, 10))]
    phases = [range(*ends) for ends in itertools.pairwise(itertools.accumulate(sizes, initial=0))]
    folder.mkdir()
    say(f"streams: generating {sum(sizes) * BATCH_EVENTS:,} events")
    EVENTS.generate(sum(sizes) * BATCH_EVENTS, folder / "events.json")
    CAMPAIGNS.generate(rows, folder / "campaigns.json")
    batches = Batches(folder / "events.json")

    figures = {}
    for name in feeds:
        with ExitStack() as stack:
            ogham = stack.enter_context(Ogham(folder / "ogham", threads))
            ogham.load(CAMPAIGNS, folder / "campaigns.json")
            feed: Feed = (
                PushFeed(ogham, batches, stack)
                if name == "push"
                else KafkaFeed(ogham, batches, stack, folder / "ogham/kafka")
            )
            figures[feed.name] = measure(ogham, feed, phases, rounds)
        shutil.rmtree(folder / "ogham")
    shutil.rmtree(folder)
    return figures


def summarise(figures: Figures) -> dict[str, str]:
    _, middle, last = figures.flood.peak_bytes
    percentiles = statistics.quantiles(figures.freshness_seconds, n=100, method="inclusive")
    ratios = [seconds / figures.idle[query] for query, seconds in figures.streaming.items()]
    return {
        "Events/s, as fast as they are taken": f"{figures.flood.events_per_second:,.0f}",
        "The server's CPU time for each, µs": f"{figures.flood.cpu_seconds_per_event * 1e6:.2f}",
        "Peak anonymous memory in each third, MB": ", ".join(
            f"{peak / MEGABYTE:,.0f}" for peak in figures.flood.peak_bytes
        ),
        "The last third against the middle": f"{last / middle - 1:+.0%}" if middle else "",
        "Arrival to queryable, median, ms": millis(percentiles[49]),
        "Arrival to queryable, 99th percentile, ms": millis(percentiles[98]),
        "Queries against idle, geometric mean": f"{statistics.geometric_mean(ratios):.2f}",
        "Queries against idle, worst": f"{max(ratios):.2f}",
    }


def describe(figures: dict[str, Figures]) -> str:
    summaries = [summarise(each) for each in figures.values()]
    overview = table(
        ["", *figures], ([label, *(each[label] for each in summaries)] for label in summaries[0])
    )
    header = ["ms"]
    rows: dict[str, list[str]] = {}
    for name, each in figures.items():
        header += [f"{name}, idle", f"{name}, streaming", "ratio"]
        for query, seconds in each.streaming.items():
            idle = each.idle[query]
            cells = [millis(idle), millis(seconds), f"{seconds / idle:.2f}"]
            rows.setdefault(query.name, [query.name]).extend(cells)
    return f"{overview}\n{table(header, rows.values())}"
