"""Checks that no two files define a type of one name, whose code the linker would silently mix."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

OPENS = re.compile(r"namespace ?([\w:]*) \{$")
CLOSES = re.compile(r"\}  // namespace")
DEFINES = re.compile(r"(?:struct|class|enum class) (\w+)(?: final)?(?: :[^;]*| \{.*)$")


def shared_type_names(text: str) -> Iterator[str]:
    """Those outside anonymous namespaces, in a file that clang-format has laid out."""
    namespaces: list[str] = []
    for line in text.splitlines():
        if opened := OPENS.match(line):
            namespaces.append(opened[1])
        elif CLOSES.match(line):
            namespaces.pop()
        elif (defined := DEFINES.match(line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


def check_type_names(sources: Path) -> list[str]:
    files: defaultdict[str, list[str]] = defaultdict(list)
    for file in sorted([*sources.rglob("*.h"), *sources.rglob("*.cpp")]):
        for name in set(shared_type_names(file.read_text())):
            files[name].append(str(file))
    return [
        f"{name} is defined in {' and '.join(places)}"
        for name, places in files.items()
        if len(places) > 1
    ]
