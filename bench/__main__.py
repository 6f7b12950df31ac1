"""./dev bench"""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import cluster_changes, cluster_queries, measure, report, streams
from bench.workloads import BUILD, STANDARD_ROWS, WORKLOADS, Workload

QUICK_ROWS = 3_000_000
CORES = os.process_cpu_count() or 1


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description="Ogham beside DuckDB.")
    parser.add_argument(
        "workloads",
        nargs="*",
        choices=[*WORKLOADS, "memory", "streams", "cluster"],
        help="default: all but cluster",
    )
    parser.add_argument("--rows", type=int, default=STANDARD_ROWS)
    parser.add_argument(
        "--quick", dest="rows", action="store_const", const=QUICK_ROWS, help="3M rows, not 30M"
    )
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, CORES}, reverse=True))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--match", default="", help="only the queries or feeds whose name has this text"
    )
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep the loaded data here, and use what is here already",
    )
    return parser.parse_args()


def load_once(folder: Path, load: Callable[[], None]) -> None:
    loaded = folder / "loaded"
    if loaded.exists():
        print("Loaded by an earlier run.\n")
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    load()
    loaded.touch()


def run_workload(workload: Workload, arguments: argparse.Namespace, root: Path) -> None:
    print(f"### {workload.name}, {arguments.rows:,} rows\n", flush=True)
    folder = root / f"{workload.name}-{arguments.rows}"

    def load() -> None:
        figures = measure.load(workload, arguments.rows, folder, CORES)
        print(report.describe_load(figures, arguments.rows), flush=True)

    load_once(folder, load)
    print(report.describe_start(measure.measure_start(workload, folder, CORES)), flush=True)

    queries = [query for query in workload.queries(arguments.rows) if arguments.match in query.name]
    for threads in arguments.threads if queries else []:
        measure.say(f"{workload.name}: timing queries with {threads} of {CORES} cores")
        timings = measure.time_queries(queries, folder, threads, arguments.rounds)
        print(report.describe_timings(timings, threads), flush=True)


def run_cluster(arguments: argparse.Namespace, root: Path, scratch: Path) -> None:
    rows, rounds = arguments.rows, arguments.rounds
    print(f"### A cluster, {rows:,} events\n", flush=True)
    folder = root / f"cluster-{rows}"
    load_once(folder, lambda: cluster_queries.load(rows, folder, CORES))
    queries = [
        query
        for query in WORKLOADS["events"].queries(rows)
        if arguments.match in query.name and not query.is_approximate
    ]
    if queries:
        with cluster_queries.start_engines(folder, scratch / "queries", CORES) as engines:
            timings = cluster_queries.time_queries(queries, engines, rounds)
            print(cluster_queries.describe_timings(timings), flush=True)
            print(cluster_queries.describe_cache(queries, engines, rounds), flush=True)
    if arguments.match in "timeline":
        print(subprocess.check_output([BUILD / "bench_broker"], text=True), flush=True)
    if arguments.match in "coordinator":
        simulation = [str(BUILD / "simulate_coordinator"), str(rows // 30)]
        print(subprocess.check_output(simulation, text=True), flush=True)
    if arguments.match in "changes":
        print(cluster_changes.describe_changes(rows // 30, scratch / "changes", rounds))


def run_streams(arguments: argparse.Namespace, scratch: Path) -> None:
    print(f"### Streams, {arguments.rows:,} events\n", flush=True)
    feeds = [feed for feed in streams.FEEDS if arguments.match in feed]
    if feeds:
        figures = streams.run(arguments.rows, feeds, scratch / "streams", CORES, arguments.rounds)
        print(streams.describe(figures), flush=True)


def main() -> None:
    arguments = parse_arguments()
    print(report.describe_machine())
    # Beside the build, because the system's temporary folder may be in memory.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD.parent) as scratch:
        root = (arguments.keep or Path(scratch)).resolve()
        for name in arguments.workloads or [*WORKLOADS, "memory", "streams"]:
            if name in WORKLOADS:
                run_workload(WORKLOADS[name], arguments, root)
            elif name == "cluster":
                run_cluster(arguments, root, Path(scratch))
            elif name == "streams":
                run_streams(arguments, Path(scratch))
            else:
                load = measure.measure_tight_load(arguments.rows // 3, Path(scratch) / name, CORES)
                print(f"### Loading with little memory\n\n{report.describe_tight_load(load)}")


main()
