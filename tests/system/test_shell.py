"""`ogham sql`: arguments, piped input and the interactive shell."""

import json
import os
import pty
import select
import subprocess
from contextlib import contextmanager

from scripts.cluster import ROOT
from support.server import OGHAM, PATIENCE_SECONDS, ogham
from support.tasks import inline_task


def test_tables_align_by_width_and_escape_control_characters(server):
    cities = ["北京", "Zürich", "\x1b[2J", None]
    rows = [{"t": "2024-01-01", "city": city, "n": 10**n} for n, city in enumerate(cities)]
    server.run_task(inline_task("t", rows))
    *table, summary = server.cli("sql", "SELECT city, n FROM t ORDER BY n").stdout.splitlines()
    assert table == [
        " city    │    n",
        "─────────┼──────",
        " 北京    │    1",
        " Zürich  │   10",
        " \\x1B[2J │  100",
        " NULL    │ 1000",
    ]
    assert summary.startswith("(4 rows, ")


def test_csv_and_json(server):
    query = "SELECT 'a;\n\nb' AS s, 1.5 AS x"
    assert server.cli("sql", "--format", "csv", query).stdout == 's,x\n"a;\n\nb",1.5\n'
    printed = server.cli("sql", "--format", "json", query).stdout
    assert json.loads(printed) == [{"s": "a;\n\nb", "x": 1.5}]


def test_a_script_stops_at_its_first_error_and_points_at_it(server):
    script = "SELECT 1 AS a; -- it's; fine\n/* ; */ ;\nSELECT\n '北京', nope;\nSELECT 3"
    result = server.cli("sql", "--format", "csv", stdin=script)
    assert (result.returncode, result.stdout) == (1, "a\n1\n")
    assert result.stderr.splitlines()[1:] == ["   '北京', nope", "           ^"]


def test_a_missing_server_is_explained(server):
    server.stop()
    assert "ogham serve" in server.cli("sql", "SELECT 1").stderr


@contextmanager
def shell(server):
    """Yields a function that types keys, and waits for some text and then a prompt."""
    terminal, device = pty.openpty()
    process = subprocess.Popen(
        [OGHAM, "sql", "--url", server.url],
        stdin=device,
        stdout=device,
        stderr=device,
        env=os.environ | {"HOME": str(server.folder), "TERM": "xterm"},
    )

    def type_keys(keys, expected):
        os.write(terminal, keys.encode())
        shown = b""
        while b"> " not in shown.partition(expected.encode())[2]:
            assert select.select([terminal], [], [], PATIENCE_SECONDS)[0], shown
            shown += os.read(terminal, 4096)

    try:
        type_keys("", "Connected")
        yield type_keys
        os.write(terminal, b"quit\n")
        assert process.wait(PATIENCE_SECONDS) == 0
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(device)


def test_the_shell_survives_errors_and_remembers(server):
    with shell(server) as type_keys:
        type_keys("SELECT nope;\n", "^")
        type_keys("SELECT '北' ||\n", "...")
        type_keys("'京';\n", "北京")
    with shell(server) as type_keys:
        type_keys("\x1b[A\n", "北京")


def test_the_manual_lists_the_functions_that_the_program_does():
    manual = (ROOT / "docs/functions.md").read_text(encoding="utf-8")
    assert manual.partition("prints. -->\n")[2] == ogham("functions").stdout, "Run ./dev docs."
