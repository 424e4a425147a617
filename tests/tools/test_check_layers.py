import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "tools" / "check_layers.py"


def check(root):
    return subprocess.run(
        [sys.executable, CHECK, root], capture_output=True, text=True, check=False
    )


def check_one_line(root, file, line):
    path = root / file
    path.parent.mkdir(parents=True)
    path.write_text(f"#pragma once\n{line}\n")
    return check(root)


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("sparse/a.cpp", '#include "yoke/core/b.hpp"'),
        ("sparse/deep/a.cu", '#include "yoke/sparse/b.hpp"'),
        ("multigrid/a.hpp", '#include "yoke/relax/b.hpp"'),
        ("parts/a.cpp", "#include <mpi.h>"),
        ("core/a.cpp", "#include <fmt/core.h>"),
        ("core/a.cpp", '// #include "yoke/io/b.hpp"'),
    ],
)
def test_allows(tmp_path, file, line):
    assert check_one_line(tmp_path, file, line).returncode == 0


@pytest.mark.parametrize(
    ("file", "line", "fault"),
    [
        ("core/a.cpp", '#include "yoke/io/b.hpp"', "a.cpp:2: core may not use io"),
        ("core/a.cuh", "#  include <yoke/device/b.hpp>", "core may not use device"),
        ("krylov/a.hpp", '#include "yoke/relax/b.hpp"', "krylov may not use relax"),
        ("core/a.cpp", '#include "../io/b.hpp"', "yoke/FOLDER/FILE"),
        ("core/a.cpp", '#include "yoke/core/../io/b.hpp"', "yoke/FOLDER/FILE"),
        ("solve/a.cpp", "#include <mpi.h>", "only parts may know MPI"),
        ("misc/a.cpp", "", "misc is in no layer"),
    ],
)
def test_refuses(tmp_path, file, line, fault):
    result = check_one_line(tmp_path, file, line)
    assert result.returncode == 1
    assert fault in result.stdout


def test_refuses_a_missing_folder(tmp_path):
    assert check(tmp_path / "absent").returncode == 1
