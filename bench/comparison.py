"""The parts of the benchmark that set Ogham beside its peers, each saving its figures."""

from dataclasses import dataclass, replace

from bench import concurrency, loading, report
from bench.duckdb_engine import DuckDb
from bench.figures import Dataset, Run, run_name
from bench.ogham_engine import Ogham
from bench.query_timing import measure_start, time_queries
from bench.reference import expect


@dataclass(frozen=True)
class Comparison:
    engines: list[str]  # Ogham is the first.
    reload: list[str]
    cores: int
    threads: list[int]  # Peers take part with the first count.
    rounds: int  # With none, workloads are only loaded.
    match: str

    def run_workload(self, dataset: Dataset) -> None:
        print(f"### {dataset.workload.name}, {dataset.rows:,} rows\n", flush=True)
        loading.load(dataset, self.engines, self.cores, again=self.reload)
        print(report.describe_loads([dataset]), report.describe_sizes([dataset]), sep="\n")
        queries = [q for q in dataset.workload.queries(dataset.rows) if self.match in q.name]
        expected = expect(queries, dataset, self.cores)
        if not queries or self.rounds == 0:
            return
        dataset.save("start", measure_start(dataset, self.cores), of_ogham=True)
        for threads in self.threads:
            engines = self.engines if threads == self.threads[0] else [Ogham.name]
            run = time_queries(dataset, expected, engines, threads, self.rounds)
            if not self.match:
                dataset.save(run_name(threads, alone=len(engines) == 1), run, of_ogham=True)
            print(report.describe_setting(run))
            if len(engines) == 1 and (earlier := dataset.run_with_peers(threads)):
                print("The peers' figures are those of an earlier run.\n")
                run = beside(run, earlier)
            print(report.describe_queries(dataset, run), flush=True)

    def run_formats(self, events: Dataset) -> None:
        loading.load(events, [DuckDb.name], self.cores)
        engines = [name for name in (Ogham.name, DuckDb.name) if name in self.engines]
        for file_format in loading.OTHER_FORMATS:
            due = [e for e in engines if e in self.reload or not events.load(e, file_format)]
            if due:
                loading.load_format(events, file_format, due, self.cores)
        print(report.describe_loads([events]), flush=True)

    def run_clients(self, events: Dataset) -> None:
        loading.load(events, [Ogham.name], self.cores)
        if self.rounds == 0:
            return
        for name, traffic in concurrency.measure_clients(events, self.cores, self.rounds).items():
            events.save(name, traffic, of_ogham=True)
        print(report.describe_clients(events), flush=True)


def beside(alone: Run, earlier: Run) -> Run:
    return replace(alone, first=earlier.first | alone.first, rounds=earlier.rounds | alone.rounds)
