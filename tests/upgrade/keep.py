"""Keeps a data folder that this release has written, with its answers, for later ones to open."""

import json
import tarfile
import tempfile
from pathlib import Path

from support.lookups import LOOKUPS, set_lookup
from support.server import Server, ogham, push_path
from support.tasks import inline_task
from support.upkeep import configure, load

KEPT = Path(__file__).with_name("kept")

# A column of each type and encoding, with rare and middling values for the index.
ROWS = [
    {
        "t": f"2024-03-0{1 + n % 2}T00:{n % 60:02}:00Z",
        "id": n,
        "wide": (-3) ** (n % 40),
        "price": None if n % 7 == 0 else n / 4,
        "ratio": 1 / (n + 3),
        "city": ["Cork", "北京", "", None][n % 4] if n % 50 else f"rare {n}",
        "tags": [f"tag {n % 3}", f"tag {n % 5}"],
        "sizes": (n % 4, 9),
        "details": {"colour": "red" if n % 3 else "green", "parts": [n % 2]},
    }
    for n in range(600)
]
METRICS = [
    {"type": kind, "name": kind, "fieldName": field}
    for field, kinds in {
        "id": ["longSum", "longFirst", "HLLSketchBuild", "hyperUnique", "thetaSketch"],
        "price": ["floatMax", "doubleLast", "floatFirst", "variance", "quantilesDoublesSketch"],
        "city": ["stringLast"],
    }.items()
    for kind in kinds
]
KEYED_BATCHES = {
    "published": [{"timestamp": "2024-03-01T09:00:00Z", "page": "home"}],
    "only in the log": [{"timestamp": "2024-03-02T09:00:00Z", "page": "cart", "bytes": 12}],
}

QUERIES = [
    "SELECT * FROM typed WHERE MOD(id, 37) = 0 ORDER BY id",
    "SELECT city, COUNT(*), SUM(price), MAX(wide), MIN(ratio) FROM typed GROUP BY 1 ORDER BY 1",
    "SELECT id FROM typed WHERE city = 'rare 150'",
    "SELECT COUNT(*) FROM typed WHERE city = '北京' AND tags = 'tag 4'",
    "SELECT COUNT(*) FROM typed WHERE JSON_VALUE(details, '$.colour') = 'green'",
    """SELECT __time, SUM(longSum), MAX(floatMax), EARLIEST(longFirst), EARLIEST(floatFirst),
         LATEST(doubleLast), LATEST(stringLast), ROUND(VAR_POP("variance"), 3),
         APPROX_COUNT_DISTINCT_DS_HLL(HLLSketchBuild), APPROX_COUNT_DISTINCT_BUILTIN(hyperUnique),
         APPROX_COUNT_DISTINCT_DS_THETA(thetaSketch), APPROX_QUANTILE_DS(quantilesDoublesSketch, 0)
       FROM rolled GROUP BY 1 ORDER BY 1""",
    "SELECT __time, id FROM changed ORDER BY id",
    "SELECT * FROM pushed ORDER BY __time",
    "SELECT LOOKUP('IE', 'countries')",
]
PATHS = [
    "/druid/coordinator/v1/rules/typed",
    f"{LOOKUPS}/config/all",
    push_path("pushed", "spec"),
]


def server_in(folder):
    """It leaves what it finds alone, however old that has become."""
    configure(folder, clean_up_period="0s", compaction_period="0s")
    return Server(folder, "--config", "ogham.toml")


def fill(server):
    ranges = {"type": "range", "partitionDimensions": ["city"], "targetRowsPerSegment": 200}
    server.run_task(inline_task("typed", ROWS, tuning={"partitionsSpec": ranges}))
    rules = [{"type": "loadForever", "tieredReplicants": {"_default_tier": 1}}]
    assert server.request("POST", "/druid/coordinator/v1/rules/typed", rules).status == 200

    rolled = inline_task("rolled", ROWS, rollup=True, queryGranularity="day")
    rolled["spec"]["dataSchema"] |= {
        "dimensionsSpec": {"dimensions": [], "dimensionExclusions": list(ROWS[0])},
        "metricsSpec": METRICS,
    }
    server.run_task(rolled)

    # An append, an overwrite, and then a tombstone that can be undone.
    load(server, "changed", {1: [1], 2: [2], 3: [3]})
    load(server, "changed", {1: [4]}, append=True)
    load(server, "changed", {2: [5]})
    server.run_sql("DELETE FROM changed WHERE id = 3")

    set_lookup(server, "countries", "v1", {"IE": "Ireland"})
    server.set_push_spec("pushed", {"tuningConfig": {"maxIdempotencyKeys": 100}})
    server.push("pushed", KEYED_BATCHES["published"], "published")
    server.flush("pushed")
    server.push("pushed", KEYED_BATCHES["only in the log"], "only in the log")


def keep(destination):
    """The server is killed, so the folder is as a crash leaves it."""
    with tempfile.TemporaryDirectory() as name, server_in(Path(name)) as server:
        fill(server)
        answers = {
            "queries": {query: server.sql(query) for query in QUERIES},
            "paths": {path: server.call("GET", path) for path in PATHS},
        }
        server.kill()
        (server.folder / "answers.json").write_text(json.dumps(answers, indent=1))
        with tarfile.open(destination, "w:xz") as archive:
            for path in (server.data_dir, server.folder / "answers.json"):
                archive.add(path, path.name)


if __name__ == "__main__":
    release = ogham("--version").stdout.split()[-1]
    keep(KEPT / f"{release}.tar.xz")
