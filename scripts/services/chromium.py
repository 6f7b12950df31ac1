"""A browser for the console's tests."""

import shlex
import shutil
from pathlib import Path

from scripts.services.packages import from_debian

NAMES = ["chromium", "chromium-browser", "google-chrome"]


def find_chromium(folder: Path) -> Path:
    """The one on PATH, or else a script in `folder` that starts Debian's headless build."""
    if found := next(filter(None, map(shutil.which, NAMES)), None):
        return Path(found)
    root = from_debian("chromium", "chromium-headless-shell", "fonts-dejavu-core")
    patterns = ["usr/lib/*-linux-*", "usr/lib/*-linux-*/pulseaudio"]
    libraries = ":".join(str(path) for pattern in patterns for path in root.glob(pattern))
    program = root / "usr/lib/chromium/chromium-headless-shell"
    script = folder / "chromium"
    command = shlex.join(["env", f"LD_LIBRARY_PATH={libraries}", str(program)])
    script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    script.chmod(0o755)
    return script
