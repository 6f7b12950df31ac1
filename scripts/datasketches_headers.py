"""Fetches Apache DataSketches' C++ headers, which conda-forge lacks, and prints their folder."""

import sys
import tarfile
from pathlib import Path

from scripts.services.packages import installed, run

# The last of its makers' source packages for Python that holds the C++ library.
SOURCE = (
    "datasketches==4.1.0"
    " --hash=sha256:6a57e4d1e93ccf1035604e3d9181dbe490281673833ce5be477c197b1195c840"
)
PARTS = ("common", "hll", "quantiles", "theta")


def install(folder: Path) -> None:
    headers, requirements = folder / "include", folder / "requirements.txt"
    headers.mkdir(parents=True)
    requirements.write_text(SOURCE)
    only_source = ["--no-deps", "--no-binary", "datasketches", "--require-hashes"]
    download = [sys.executable, "-m", "pip", "download", *only_source]
    run([*download, "--requirement", str(requirements), "--dest", str(folder)])
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        for member in archive:
            path = Path(member.name)
            wanted = path.parts[1:-1] in [(part, "include") for part in PARTS]
            if wanted and (file := archive.extractfile(member)):
                (headers / path.name).write_bytes(file.read())


if __name__ == "__main__":
    print(installed("datasketches", [SOURCE, *PARTS], install) / "include")
