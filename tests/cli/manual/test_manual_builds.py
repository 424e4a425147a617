"""The manual's ways to build Yoke, typed into a shell in a fresh clone of the last commit.

Each compiles Yoke once more, so only `make test-builds` runs them.
"""

import os
import re
import shutil
import subprocess

import pytest
from manual import REPOSITORY
from program import environment

pytestmark = pytest.mark.builds

MAKE = ["make run", "make build"]
INSTALL = 'cmake --install build --prefix "$HOME/.local"'
MAKE_WITHOUT_CUDA = ["make build CMAKE_FLAGS=-DYOKE_CUDA=OFF"]
CMAKE = [
    'cmake -S . -B build -DCMAKE_PREFIX_PATH="$HOME/libs" -DYOKE_TESTS=OFF',
    "cmake --build build -j 8",
]
CONDA = ["conda env create -f environment.yml", "conda activate yoke", "make run INSTALL=no"]
PIP_WITH_MPICH = ["MPICC=/opt/mpich/bin/mpicc pip install ."]
PIP_WITHOUT_CUDA = ["CMAKE_ARGS=-DYOKE_CUDA=OFF pip install ."]
FUZZ = ["make fuzz"]
COMMANDS = [*MAKE, *MAKE_WITHOUT_CUDA, *CMAKE, *CONDA, *PIP_WITH_MPICH, *PIP_WITHOUT_CUDA, *FUZZ]

# With CMake's own compiler and a build folder within the sources, ccache finds earlier builds.
NEW_VENV = [
    "python3 -m venv ../venv",
    ". ../venv/bin/activate",
    "export CXX=c++ SKBUILD_BUILD_DIR=build",
]
OUTER_MAKE = ("MAKEFLAGS", "MAKELEVEL", "BUILD", "CMAKE_FLAGS", "CMAKE_GENERATOR", "PYTHONPATH")
CUBE = "solve build/example/A.mtx -b build/example/b.txt -o build/example/x.txt"


@pytest.fixture
def clone(tmp_path):
    subprocess.run(["git", "clone", "--quiet", REPOSITORY, tmp_path / "yoke"], check=True)
    yield tmp_path / "yoke"
    shutil.rmtree(tmp_path)


def typed(clone, *commands, **variables):
    """What they print, once all have succeeded."""
    result = subprocess.run(
        ["bash", "-ec", "\n".join(commands)],
        cwd=clone,
        env=environment(**dict.fromkeys(OUTER_MAKE), **variables),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def assert_cube_is_solved(clone):
    typed(clone, "awk -f tests/packages/check_cube.awk build/example/x.txt")


def assert_solves(clone, program, options=""):
    printed = typed(clone, "make example", f"{program} {CUBE} {options}")
    assert_cube_is_solved(clone)
    return printed


def assert_has_no_cuda(clone, program):
    assert "no CUDA" in typed(clone, f"! {program} {CUBE} --device gpu")


def test_make(clone):
    typed(clone, *MAKE)
    assert_cube_is_solved(clone)
    typed(clone, INSTALL, HOME=clone.parent)
    assert list(clone.parent.glob(".local/lib*/libyoke.so"))


def test_make_without_cuda(clone):
    typed(clone, *MAKE_WITHOUT_CUDA)
    assert_solves(clone, "build/yoke")
    assert_has_no_cuda(clone, "build/yoke")


def test_plain_cmake(clone):
    typed(clone, *CMAKE)
    assert_solves(clone, "build/yoke")


def test_pip_without_cuda(clone):
    typed(clone, *NEW_VENV, *PIP_WITHOUT_CUDA)
    assert_solves(clone, "../venv/bin/yoke")
    assert_has_no_cuda(clone, "../venv/bin/yoke")


def test_pip_with_another_mpi(clone):
    mpicc, launcher = os.environ["MPICH_MPICC"], os.environ["MPICH_EXEC"]
    typed(clone, *NEW_VENV, PIP_WITH_MPICH[0].replace("/opt/mpich/bin/mpicc", mpicc))
    assert '"ranks": 2' in assert_solves(clone, f"{launcher} -n 2 ../venv/bin/yoke", "--report -")


def test_conda(clone):
    hook = f'eval "$({os.environ["CONDA_PROGRAM"]} shell.bash hook)"'
    own = {"CONDA_ENVS_PATH": clone.parent / "envs", "CONDA_REGISTER_ENVS": "false"}
    typed(clone, hook, *CONDA, **own)
    assert_cube_is_solved(clone)
    assert f"{clone.parent}/envs/yoke/lib/libzip" in typed(clone, "ldd build/yoke")


def test_fuzz(clone):
    printed = typed(clone, *FUZZ, FUZZ_SECONDS=3)
    runs = re.findall(r"number_of_executed_units: (\d+)", printed)
    assert len(runs) == len(re.findall(r"^== ", printed, re.MULTILINE)) > 0
    assert min(map(int, runs)) > 100
