"""The lint's checks of includes and of type names."""

from pathlib import PurePosixPath

import pytest

from scripts.cluster import ROOT
from scripts.layers import check_file, read_layers
from scripts.type_names import check_type_names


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


@pytest.mark.parametrize(
    ("other", "clashes"),
    [
        ("namespace ogham {\nclass Survey final : public Base {\n", True),
        ("namespace ogham {\nnamespace {\n}  // namespace\nstruct Survey {\n", True),
        ("namespace ogham {\nnamespace {\nstruct Survey {\n", False),
        ("namespace ogham::ast {\nstruct Survey {\n", False),
        ("namespace ogham {\nstruct Survey;\n", False),
    ],
)
def test_no_two_files_define_one_type(tmp_path, other, clashes):
    (tmp_path / "a.h").write_text("namespace ogham {\nstruct Survey {\n")
    (tmp_path / "b.cpp").write_text(other)
    assert len(check_type_names(tmp_path)) == clashes
