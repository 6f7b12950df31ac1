"""Python packages that only the benchmark needs, each group in a folder of its own."""

import importlib
import sys
from pathlib import Path
from typing import Any

from scripts.services.packages import installed, run


def import_on_demand(module: str, *requirements: str) -> Any:
    """Installs the requirements on first use. The toolchain's own packages come before them."""

    def install(folder: Path) -> None:
        run([sys.executable, "-m", "pip", "install", "--target", folder, *requirements])

    group = f"{module.partition('.')[0]}-{sys.implementation.cache_tag}"
    folder = str(installed(group, requirements, install))
    if folder not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(module)
