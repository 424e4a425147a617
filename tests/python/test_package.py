"""The public names, the command, the examples and the manual."""

import re
from pathlib import Path

import pytest
from processes import REPOSITORY, require, run_python

import yoke


def test_public_names_are_stated_and_documented():
    names = {name for name in dir(yoke) if not name.startswith("_")} - {"petsc"}
    assert names | {"__version__"} == set(yoke.__all__)
    assert all(getattr(yoke, name).__doc__ for name in names)


def test_a_solve_imports_no_optional_package():
    program = "import sys, yoke; yoke.solve([[2]], [1]); print(*sys.modules)"
    modules = set(run_python("-c", program).stdout.split())
    assert not modules & {"cupy", "torch", "matplotlib", "mpi4py", "petsc4py"}


def test_the_module_runs_the_program():
    if not (Path(yoke.__file__).parent / "bin/yoke").exists():
        pytest.skip("the package was built apart from the program")
    assert yoke.__version__ in run_python("-m", "yoke", "--version").stdout
    assert "absent.mtx" in run_python("-m", "yoke", "solve", "absent.mtx", code=2).stderr


@pytest.mark.parametrize(
    ("name", "packages", "ranks"),
    [
        ("heat_steps", [], None),
        ("newton", [], None),
        ("skfem_elasticity", ["skfem"], None),
        ("distributed_rows", [], 3),
    ],
)
def test_example_checks_its_answer(name, packages, ranks):
    require(*packages)
    assert "error is" in run_python(REPOSITORY / f"examples/{name}.py", ranks=ranks).stdout


def test_the_manual_runs():
    """Blocks that need a GPU or a launcher start by importing for it, and are left out."""
    require("matplotlib")
    text = (REPOSITORY / "docs/python.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    runnable = [block for block in blocks if not re.match("import cupy|from mpi4py", block)]
    assert len(runnable) > 3
    run_python("-c", "\n".join(["import matplotlib; matplotlib.use('agg')", *runnable]))


def test_the_time_loop_benchmark_prints_its_table():
    require("pyamg")
    script = REPOSITORY / "bench/time_loop.py"
    table = run_python(script, "steps", "--sides", 8, "--steps", 3, "--device", "cpu").stdout
    rows = [line for line in table.splitlines() if line.startswith("| 512 ")]
    assert len(rows) == 5
    assert "missed" not in table
