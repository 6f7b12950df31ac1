"""./dev bench"""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import cluster_changes, cluster_queries, loading, report, scaling, streams
from bench.chart import write_chart
from bench.comparison import Comparison
from bench.engines import PRODUCTS
from bench.figures import Dataset, describe_machine
from bench.measure import say
from bench.workloads import BUILD, STANDARD_ROWS, WORKLOADS

QUICK_ROWS = 3_000_000
CORES = os.process_cpu_count() or 1
DEFAULT_PARTS = [*WORKLOADS, "formats", "clients", "report"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description="Ogham beside its peers.")
    products = [name.lower() for name in PRODUCTS]
    parser.add_argument(
        "parts",
        nargs="*",
        choices=[*DEFAULT_PARTS, "memory", "scaling", "streams", "cluster"],
        help=f"default: {' '.join(DEFAULT_PARTS)}",
    )
    parser.add_argument("--rows", type=int, default=STANDARD_ROWS)
    parser.add_argument(
        "--quick", dest="rows", action="store_const", const=QUICK_ROWS, help="3M rows, not 30M"
    )
    parser.add_argument(
        "--engines",
        nargs="+",
        choices=products,
        default=["duckdb", "clickhouse"],
        help="which to time; Ogham always is (default: all)",
    )
    parser.add_argument(
        "--threads",
        type=int,
        nargs="+",
        default=sorted({1, min(2, CORES), CORES}, reverse=True),
        help="peers are timed with the first count, and Ogham alone with the others",
    )
    parser.add_argument("--rounds", type=int, default=5, help="0 only loads")
    parser.add_argument(
        "--match", default="", help="only the queries or feeds whose name has this text"
    )
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep the data, answers and figures here, and use what is here already",
    )
    parser.add_argument(
        "--reload", nargs="+", choices=products, default=[], help="load these again all the same"
    )
    parser.add_argument("--chart", type=Path, metavar="SVG", help="where the report draws a chart")
    return parser.parse_args()


def engines_of(products: list[str]) -> list[str]:
    return [
        name for product in PRODUCTS if product.lower() in products for name in PRODUCTS[product]
    ]


def load_once(folder: Path, load: Callable[[], None]) -> None:
    loaded = folder / "loaded"
    if loaded.exists():
        print("Loaded by an earlier run.\n")
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    load()
    loaded.touch()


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


def run_report(arguments: argparse.Namespace, datasets: list[Dataset]) -> None:
    for dataset in datasets:
        if names := dataset.from_other_builds():
            say(f"{dataset.workload.name}: from another build of Ogham: {', '.join(names)}")
    print(
        f"## Current figures\n\n{report.describe_all(datasets, arguments.threads[0])}", flush=True
    )
    if arguments.chart:
        write_chart(datasets, arguments.threads[0], arguments.chart)


def main() -> None:
    arguments = parse_arguments()
    comparison = Comparison(
        engines=engines_of(["ogham", *arguments.engines]),
        reload=engines_of(arguments.reload),
        cores=CORES,
        threads=arguments.threads,
        rounds=arguments.rounds,
        match=arguments.match,
    )
    say(describe_machine())
    # Beside the build, because the system's temporary folder may be in memory.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD.parent) as scratch:
        root = (arguments.keep or Path(scratch)).resolve()
        datasets = {name: Dataset(each, arguments.rows, root) for name, each in WORKLOADS.items()}
        for part in arguments.parts or DEFAULT_PARTS:
            if part in datasets:
                comparison.run_workload(datasets[part])
            elif part == "formats":
                comparison.run_formats(datasets["events"])
            elif part == "clients":
                comparison.run_clients(datasets["events"])
            elif part == "report":
                run_report(arguments, list(datasets.values()))
            elif part == "cluster":
                run_cluster(arguments, root, Path(scratch))
            elif part == "scaling":
                print(scaling.describe(arguments.rows // 3, Path(scratch) / part, CORES))
            elif part == "streams":
                run_streams(arguments, Path(scratch))
            else:
                load = loading.measure_tight_load(arguments.rows // 3, Path(scratch) / part, CORES)
                print(f"### Loading with little memory\n\n{report.describe_tight_load(load)}")


main()
