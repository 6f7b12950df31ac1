"""The results, as Markdown."""

from collections.abc import Callable, Iterable, Sequence
from statistics import geometric_mean, median

from bench import concurrency
from bench.duckdb_engine import DuckDb
from bench.engines import ENGINES, PRODUCTS
from bench.figures import Dataset, Load, Run, Start, Traffic, best_of, speed_ups
from bench.loading import TightLoad
from bench.ogham_engine import Ogham
from bench.targets import FORMAT_TITLES, Target, targets

MEGABYTE = 1e6


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def millis(seconds: float) -> str:
    return f"{seconds * 1000:.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f}"


def times(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 2 else 1}f}"


def megabytes(size: int) -> str:
    return f"{size / MEGABYTE:,.0f}"


def describe_setting(run: Run) -> str:
    versions = [f"{name} {version}" for name, version in run.versions.items() if name in PRODUCTS]
    rounds = len(next(iter(run.rounds[Ogham.name].values())))
    return f"{'; '.join(versions)}. {run.machine}. Threads: {run.threads}. Rounds: {rounds}.\n"


def describe_queries(dataset: Dataset, run: Run, one_thread: Run | None = None) -> str:
    medians = run.medians()
    ratios = {peer: speed_ups(medians, peer) for peer in PRODUCTS if peer != Ogham.name}
    ratios = {peer: by_query for peer, by_query in ratios.items() if by_query}
    columns: list[tuple[str, dict[str, float], Callable[[float], str]]]
    columns = [(engine, medians[engine], millis) for engine in ENGINES if engine in medians]
    columns += [(f"× {peer}", by_query, times) for peer, by_query in ratios.items()]
    for product in Ogham.name, DuckDb.name:
        if first := best_of(product, run.first):
            columns.append((f"{product}, first", first, millis))
    if one_thread:
        columns.append(("Ogham, 1 thread", one_thread.medians()[Ogham.name], millis))

    rows = [
        [query, *(show(values[query]) if query in values else "" for _, values, show in columns)]
        for query in medians[Ogham.name]
    ]
    summary = [summarise(dataset, peer, by_query) for peer, by_query in ratios.items()]
    for product, forms in PRODUCTS.items():
        if loose := sorted(
            {query for form in forms for query in run.loose_estimates.get(form, {})}
        ):
            summary.append(f"{product}'s estimates in {', '.join(loose)} exceed the error bounds.")
    return "\n".join([table(["ms", *(title for title, _, _ in columns)], rows), *summary, ""])


def summarise(dataset: Dataset, peer: str, ratios: dict[str, float]) -> str:
    worst = min(ratios, key=ratios.__getitem__)
    parts = [f"geometric mean **{times(geometric_mean(ratios.values()))}**"]
    queries = [query for query in dataset.workload.queries() if query.name in ratios]
    for kind in sorted({query.kind for query in queries if query.kind}):
        mean = geometric_mean(ratios[query.name] for query in queries if query.kind == kind)
        parts.append(f"class {kind} {times(mean)}")
    return f"Speed-up over {peer}: {', '.join(parts)}, worst {times(ratios[worst])} ({worst})."


def describe_loads(datasets: list[Dataset]) -> str:
    def speed(load: Load | None, rows: int) -> str:
        if load is None or load.seconds is None:
            return ""
        per_second = f"{rows / load.seconds / 1e6:.2f}M rows/s"
        return (
            f"{load.seconds:.1f} s, {per_second}, {load.input_bytes / load.seconds / 1e6:.0f} MB/s"
        )

    products = [name for name in PRODUCTS if any(dataset.load(name) for dataset in datasets)]
    rows = [
        [
            f"{dataset.workload.name}, {title}",
            *(speed(dataset.load(name, file_format), dataset.rows) for name in products),
        ]
        for dataset in datasets
        for file_format, title in FORMAT_TITLES.items()
        if dataset.load(Ogham.name, file_format)
    ]
    return table(["Loading", *products], rows)


def describe_sizes(datasets: list[Dataset]) -> str:
    peers = [name for name in ENGINES if any(dataset.load(name) for dataset in datasets)]
    peers = [name for name in peers if name != Ogham.name]
    rows = []
    for dataset in datasets:
        if ours := dataset.load(Ogham.name):
            sizes = [megabytes(ours.disk_bytes), megabytes(ours.disk_bytes - ours.index_bytes)]
            sizes += [
                megabytes(load.disk_bytes) if load else "" for load in map(dataset.load, peers)
            ]
            rows.append([dataset.workload.name, *sizes])
    return table(["MB on disk", Ogham.name, "without indexes", *peers], rows)


def describe_start(start: Start) -> str:
    return (
        f"Start-up to first answer: {start.first_answer_seconds * 1000:.0f} ms. "
        f"Idle memory: {megabytes(start.idle_bytes)} MB.\n"
    )


def describe_clients(events: Dataset) -> str:
    rows = [
        [
            title,
            millis(median(traffic.median_seconds)),
            millis(median(traffic.p99_seconds)),
            f"{median(traffic.queries_per_second):,.1f}",
        ]
        for name, title in concurrency.TITLES.items()
        if (traffic := events.read(name, Traffic))
    ]
    return table(["", "median, ms", "p99, ms", "queries/s"], rows)


def describe_tight_load(load: TightLoad) -> str:
    return (
        f"A file of {megabytes(load.input_bytes)} MB under a `--memory` of "
        f"{megabytes(load.memory_bytes)} MB: anonymous memory peaked at "
        f"{megabytes(load.peak_bytes)} MB, {load.peak_bytes / load.memory_bytes:.2f} times that.\n"
    )


def describe_target(target: Target) -> list[str]:
    bound = f"{'≤' if target.is_upper_bound else '≥'} {target.bound:g}"
    if target.measured is None:
        return [target.measure, bound, "not measured", ""]
    measured = f"{target.measured:.2f}" + (f" ({target.remark})" if target.remark else "")
    return [target.measure, bound, measured, "yes" if target.is_met else "**no**"]


def describe_all(datasets: list[Dataset], threads: int) -> str:
    """Whatever figures the datasets hold, and last the targets."""
    sections: list[str] = []
    for dataset in datasets:
        if run := dataset.run_with_peers(threads):
            if (setting := describe_setting(run)) not in sections:
                sections.append(setting)
            sections.append(f"### {dataset.workload.name}, {dataset.rows:,} rows\n")
            one_thread = dataset.run_of_ogham(1) if threads > 1 else None
            sections.append(describe_queries(dataset, run, one_thread))
            if start := dataset.read("start", Start):
                sections.append(describe_start(start))
    for dataset in datasets:
        if dataset.read(concurrency.COUNT, Traffic):
            sections += ["### Many clients\n", describe_clients(dataset)]
    sections += ["### Loading and size\n", describe_loads(datasets), describe_sizes(datasets)]
    rows = map(describe_target, targets(datasets, threads))
    sections += ["### Targets\n", table(["Measure", "Target", "Measured", "Met"], rows)]
    return "\n".join(sections)
