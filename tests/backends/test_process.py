"""Services must never be left running."""

import subprocess
import sys

from scripts.cluster import ROOT
from scripts.services.process import children_of, status_of
from support.server import wait_until

PARENT = """
import sys, time
from pathlib import Path
from scripts.services.process import Process, children_of

process = Process(["sh", "-c", "setsid sleep 600 & wait"], Path(sys.argv[1]))
while not children_of(process.pid):
    time.sleep(0.01)
process.pause()
print(process.pid, flush=True)
time.sleep(600)
"""


def test_a_paused_process_and_its_children_end_with_a_killed_parent(tmp_path):
    command = [sys.executable, "-c", PARENT, tmp_path / "log"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as parent:
        try:
            child = int(parent.stdout.readline())
            family = [child, *children_of(child)]
            assert [status_of(pid)[0] for pid in family] == ["T", "T"]
        finally:
            parent.kill()
    wait_until(lambda: all(status_of(pid)[0] in "ZX" for pid in family))
