"""The lint's check of includes."""

from pathlib import PurePosixPath

import pytest

from scripts.cluster import ROOT
from scripts.layers import check_file, read_layers


@pytest.mark.parametrize(
    ("source", "included", "reason"),
    [
        ("exec/a.cpp", '"base/error.h"', None),
        ("base/a.cpp", "<sys/stat.h>", None),
        ("base/a.cpp", '"exec/execute.h"', "base is below exec"),
        ("base/a.cpp", "<exec/execute.h>", "base is below exec"),
        ("base/a.cpp", '"base/../exec/execute.h"', "write the path from src/"),
        ("roles/broker/a.cpp", '"roles/broker/view.h"', None),
        ("roles/broker/a.cpp", '"roles/duty.h"', None),
        ("roles/broker/a.cpp", '"roles/peon/peon.h"', "roles never include one another"),
        ("roles/duty.h", '"roles/peon/peon.h"', "roles never include one another"),
        ("cli/a.cpp", '"roles/peon/peon.h"', None),
    ],
)
def test_includes_follow_the_layers(source, included, reason):
    problems = check_file(PurePosixPath(source), f"#include {included}\n", read_layers(ROOT))
    assert [problem.rpartition(": ")[2] for problem in problems] == ([reason] if reason else [])
