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
        ("staging/a.hpp", '#include "yoke/solve/b.hpp"'),
        ("nonlinear/a.hpp", '#include "yoke/staging/b.hpp"'),
        ("stencil/a.hpp", '#include "yoke/nonlinear/b.hpp"'),
        ("physics/dynamics/a.cpp", '#include "yoke/physics/solids/b.hpp"'),
        ("physics/new/a.cpp", '#include "yoke/physics/magnetics/b.hpp"'),
        ("physics/new/a.cpp", '#include "yoke/physics/new/b.hpp"'),
        ("physics/table.cpp", '#include "yoke/physics/new/b.hpp"'),
        ("api/a.cpp", '#include "yoke/physics/run.hpp"'),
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
        ("solve/a.hpp", '#include "yoke/staging/b.hpp"', "solve may not use staging"),
        ("staging/a.hpp", '#include "yoke/nonlinear/b.hpp"', "staging may not use nonlinear"),
        ("physics/case/a.hpp", '#include "yoke/physics/solids/b.hpp"', "not use physics/solids"),
        ("physics/case/a.hpp", '#include "yoke/physics/table.hpp"', "not use physics/table.hpp"),
        ("physics/stencil/a.hpp", '#include "yoke/physics/new/b.hpp"', "not use physics/new"),
        ("physics/new/a.hpp", '#include "yoke/physics/newer/b.hpp"', "not use physics/newer"),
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


def test_limits_the_files_of_each_folder(tmp_path):
    folder = tmp_path / "io" / "vtk"
    (folder / "deeper").mkdir(parents=True)
    for number in range(45):
        (folder / f"{number}.hpp").touch()
        (folder / "deeper" / f"{number}.hpp").touch()
    assert check(tmp_path).returncode == 0
    (folder / "one_more.txt").touch()
    result = check(tmp_path)
    assert result.returncode == 1
    assert f"{folder}: 46 files" in result.stdout


def test_refuses_a_missing_folder(tmp_path):
    assert check(tmp_path / "absent").returncode == 1
