"""Fetches ZooKeeper's C client, which conda-forge lacks, and prints the prefix that holds it."""

import sys
from pathlib import Path

from scripts.services.packages import from_debian

if __name__ == "__main__":
    if Path("/usr/include/zookeeper/zookeeper.h").exists():
        print("/usr")
    else:
        try:
            print(from_debian("zookeeper-client", "libzookeeper-mt-dev") / "usr")
        except (OSError, RuntimeError) as error:
            print(f"Cannot fetch ZooKeeper's C client: {error}", file=sys.stderr)
