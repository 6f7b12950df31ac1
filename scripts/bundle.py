"""Completes an installation with what it needs of the toolchain. `cmake --install` runs it."""

import argparse
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from scripts.services.packages import run

TOOLCHAIN = Path(sys.prefix).resolve()
# MySQL's client loads these for the ways in which a server may ask for a password.
MYSQL_PLUGINS = ["caching_sha2_password.so", "client_ed25519.so", "sha256_password.so"]
# Their code is in the program, though no file of theirs is copied.
COMPILED_IN = {"cli11", "fast_float", "libboost-headers", "tomlplusplus"}
COMPILED_IN_FROM_ELSEWHERE = [
    "Apache DataSketches: Apache-2.0",
    "Apache ZooKeeper's C client: Apache-2.0",
]


def libraries_of(binaries: Iterable[Path]) -> set[Path]:
    """Under the names by which they are loaded. The C library is the machine's own."""
    found = re.findall(r"=> (/.*) \(0x", run(["ldd", *binaries]))
    paths = (Path(os.path.realpath(path.parent), path.name) for path in map(Path, found))
    return {path for path in paths if path.is_relative_to(TOOLCHAIN)}


def forget_toolchain(binary: Path) -> None:
    """Libraries would look in the toolchain's folder for settings and plug-ins, and on another
    machine anybody might own that path. The new one is as long, so that no offset moves."""
    folder = bytes(TOOLCHAIN)
    nowhere = b"/nonexistent".ljust(len(folder), b"/")[: len(folder)]
    content = binary.read_bytes()
    if folder in content:
        binary.write_bytes(content.replace(folder, nowhere))


def borrow(file: Path, folder: Path) -> Path:
    """Copies a file of the toolchain to the same place beneath `folder`."""
    copy = folder / file.relative_to(TOOLCHAIN)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)  # A running server may have mapped it.
    return shutil.copyfile(file, copy)


def write_licences(folder: Path, copied: Iterable[Path]) -> None:
    """Lists the packages that the files came from, each with its licence's text."""
    names = {str(file.resolve().relative_to(TOOLCHAIN)) for file in copied}
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for record in sorted(TOOLCHAIN.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in COMPILED_IN and names.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package['license']}")
        texts = Path(package["extracted_package_dir"]) / "info/licenses"
        if texts.is_dir():
            shutil.copytree(texts, folder / package["name"], dirs_exist_ok=True)
    (folder / "README").write_text("\n".join([*lines, *COMPILED_IN_FROM_ELSEWHERE, ""]))


def bundle(build: Path, prefix: Path) -> None:
    folder = prefix / "lib/ogham"
    own = [build / "ogham", *build.glob("libogham_*.so")]
    plugins = [TOOLCHAIN / "lib/mariadb/plugin" / name for name in MYSQL_PLUGINS]
    libraries = [*libraries_of([*own, *plugins]), *plugins]
    borrowed = [borrow(library, folder) for library in libraries]
    # Ogham's own keep their symbols, so that a crash or a profile can be read.
    run([TOOLCHAIN / "bin/llvm-strip", "--strip-unneeded", *borrowed])
    for binary in [*borrowed, *(folder / "bin").iterdir()]:
        forget_toolchain(binary)

    zones = TOOLCHAIN / "share/zoneinfo"
    shutil.copytree(zones, folder / "share/zoneinfo", dirs_exist_ok=True)
    write_licences(prefix / "share/ogham/licences", [*libraries, zones / "tzdata.zi"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that has the built program")
    parser.add_argument("prefix", type=Path, help="where it has been installed")
    arguments = parser.parse_args()
    bundle(arguments.build, arguments.prefix)


if __name__ == "__main__":
    main()
