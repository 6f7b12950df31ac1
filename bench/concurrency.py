"""Ogham under compiled clients: the fixed cost of a query, and short queries beside a long one."""

import json
import math
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median

from bench.engines import slug
from bench.figures import Dataset, Traffic
from bench.measure import say
from bench.ogham_engine import Ogham, sql_request
from bench.query_timing import warm_page_cache
from bench.reference import Expected, check, expect
from bench.workloads import BUILD, CAMPAIGNS, Query

CLIENTS = 32
SHORT_CLASS = "index"
LONG_QUERY = "e16_groupby_high"
SMALL_COUNT = Query("the small count", None, f"SELECT COUNT(*) FROM {CAMPAIGNS.name}")

# The names of the figures, and their titles.
COUNT = "clients-count"
SHORT_ALONE = "clients-short-alone"
SHORT_BESIDE = "clients-short-beside"
LONG_ALONE = "clients-long-alone"
LONG_BESIDE = "clients-long-beside"
TITLES = {
    COUNT: "A count over one small segment, 1 client",
    SHORT_ALONE: f"Short queries, {CLIENTS} clients",
    SHORT_BESIDE: "The same beside a long query",
    LONG_ALONE: "The long query alone",
    LONG_BESIDE: "The long query beside the short ones",
}


@dataclass(frozen=True)
class Clients:
    """Each sends the queries in turn, without a pause, for so many seconds."""

    count: int
    queries: list[Query]
    seconds: float

    def send(self, port: int) -> str:
        command = [str(BUILD / "bench_clients"), f"http://127.0.0.1:{port}", str(self.count)]
        command.append(str(round(self.seconds * 1000)))
        requests = "\n".join(json.dumps(sql_request(query.sql)) for query in self.queries)
        return subprocess.check_output(command, input=requests, text=True)

    def record(self, output: str, expected: Expected, traffic: Traffic) -> None:
        """Checks every reply in what send() gave, and adds a round to `traffic`."""
        seconds: list[float] = []
        for line in output.splitlines():
            request, nanoseconds, reply = line.split("\t", 2)
            check(Ogham.name, self.queries[int(request)], json.loads(reply), expected)
            seconds += [int(each) / 1e9 for each in nanoseconds.split()]
        traffic.median_seconds.append(median(seconds))
        traffic.p99_seconds.append(sorted(seconds)[math.ceil(0.99 * len(seconds)) - 1])
        # The last queries end after the time is up.
        elapsed = max(self.seconds, sum(seconds) / self.count)
        traffic.queries_per_second.append(len(seconds) / elapsed)


def measure_clients(events: Dataset, threads: int, rounds: int) -> dict[str, Traffic]:
    say(f"events: {CLIENTS} clients")
    queries = events.workload.queries(events.rows)
    short = Clients(CLIENTS, [query for query in queries if query.kind == SHORT_CLASS], seconds=4)
    long = Clients(1, [query for query in queries if query.name == LONG_QUERY], short.seconds)
    phases = [
        {COUNT: Clients(1, [SMALL_COUNT], seconds=1)},
        {LONG_ALONE: Clients(1, long.queries, seconds=1)},
        {SHORT_ALONE: short},
        {LONG_BESIDE: long, SHORT_BESIDE: short},
    ]
    expected = expect([SMALL_COUNT, *short.queries, *long.queries], events, threads)
    figures = {name: Traffic() for name in TITLES}
    warm_page_cache(events, Ogham.name)
    with Ogham(events.folder / slug(Ogham.name), threads) as ogham, ThreadPoolExecutor(2) as pool:
        for query in expected:
            check(Ogham.name, query, ogham.query(query.sql), expected)
        for phase in phases * rounds:
            outputs = list(pool.map(lambda clients: clients.send(ogham.port), phase.values()))
            for (name, clients), output in zip(phase.items(), outputs, strict=True):
                clients.record(output, expected, figures[name])
    return figures
