"""Checks that includes follow the layers, which CMakeLists.txt lists from the lowest."""

import re
from pathlib import Path, PurePosixPath

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


def read_layers(root: Path) -> list[str]:
    listed = re.search(r"set\(OGHAM_LAYERS([^)]*)\)", (root / "CMakeLists.txt").read_text())
    if listed is None:
        raise ValueError("CMakeLists.txt does not set OGHAM_LAYERS")
    return listed[1].split()


def role_of(path: PurePosixPath) -> str | None:
    """Files directly in roles/ belong to no role, and any role may use them."""
    return path.parts[1] if path.parts[0] == "roles" and len(path.parts) > 2 else None


def objection(source: PurePosixPath, included: PurePosixPath, layers: list[str]) -> str | None:
    """Why `source` may not include `included`, if it may not. Both are relative to src/."""
    layer, other = source.parts[0], included.parts[0]
    if other not in layers or ".." in included.parts:
        return "write the path from src/"
    if layers.index(other) > layers.index(layer):
        return f"{layer} is below {other}"
    if layer == "roles" and role_of(included) not in (None, role_of(source)):
        return "roles never include one another"
    return None


def check_file(source: PurePosixPath, text: str, layers: list[str]) -> list[str]:
    if source.parts[0] not in layers:
        return [f"src/{source}: {source.parts[0]} is not in OGHAM_LAYERS"]
    problems = []
    for number, line in enumerate(text.splitlines(), start=1):
        if not (include := INCLUDE.match(line)):
            continue
        included = PurePosixPath(include[2])
        is_ours = include[1] == '"' or (len(included.parts) > 1 and included.parts[0] in layers)
        if is_ours and (reason := objection(source, included, layers)):
            problems.append(f"src/{source}:{number}: cannot include {included}: {reason}")
    return problems


def check_layers(root: Path, files: list[Path]) -> list[str]:
    """The problems in those of `files`, relative to `root`, that are under src/."""
    layers = read_layers(root)
    return [
        problem
        for file in files
        if file.is_relative_to("src")
        for problem in check_file(
            PurePosixPath(file.relative_to("src")), (root / file).read_text(), layers
        )
    ]
