"""Runs clang-tidy, except on sources that have passed before with the very same inputs."""

import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

BUILD = Path("build/release")


@dataclass
class Source:
    path: Path
    command: str
    inputs: list[Path]  # Itself, and all that it includes.


def find_sources() -> list[Source]:
    database = BUILD / "compile_commands.json"
    commands = {entry["file"]: entry["command"] for entry in json.loads(database.read_text())}
    scan = subprocess.run(
        ["clang-scan-deps", f"-compilation-database={database}", "-format=experimental-full"],
        stdout=subprocess.PIPE,
        check=True,
    )
    sources = []
    for unit in json.loads(scan.stdout)["translation-units"]:
        file, inputs = unit["commands"][0]["input-file"], unit["commands"][0]["file-deps"]
        sources.append(Source(Path(file), commands[file], [Path(name) for name in inputs]))
    return sorted(sources, key=lambda source: source.path)


def sources_covering(files: list[Path], sources: list[Source]) -> list[Source]:
    """The sources among `files`, and one more for each header that none of those includes."""
    wanted = {file.resolve() for file in files}
    chosen = [source for source in sources if source.path in wanted]
    wanted.difference_update(*(source.inputs for source in chosen))
    for source in sources:
        if not wanted.isdisjoint(source.inputs):
            chosen.append(source)
            wanted.difference_update(source.inputs)
    return chosen


@cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@cache
def tidy_version() -> bytes:
    return subprocess.run(["clang-tidy", "--version"], stdout=subprocess.PIPE, check=True).stdout


def cache_key(source: Source) -> str:
    """Leaves out where the checkout is, so that checkouts share their results."""
    key = hashlib.sha256(source.command.replace(str(Path.cwd()), "").encode())
    key.update(tidy_version())
    configs = [file for folder in source.path.parents if (file := folder / ".clang-tidy").exists()]
    for path in [*configs, *source.inputs]:
        key.update(digest(path))
    return key.hexdigest()


def tidy(source: Source, marker: Path) -> bool:
    if marker.exists():  # Another checkout may have passed it meanwhile.
        return True
    result = subprocess.run(
        ["clang-tidy", "--quiet", "-p", BUILD, source.path], capture_output=True, text=True
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return False
    marker.touch()
    return True


def run_tidy(files: list[Path]) -> bool:
    passed = Path(os.environ["OGHAM_CACHE"]) / "tidy"
    passed.mkdir(exist_ok=True)
    sources = sources_covering(files, find_sources())
    markers = [passed / cache_key(source) for source in sources]
    left = sum(not marker.exists() for marker in markers)
    print(f"clang-tidy: checking {left} of {len(sources)} sources", flush=True)
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return all(list(pool.map(tidy, sources, markers)))
