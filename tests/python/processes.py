"""Runs Python in other processes, alone or under the launcher that YOKE_MPIEXEC names."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

import yoke

REPOSITORY = Path(__file__).resolve().parents[2]
HANG_SECONDS = 600
LAUNCHER = os.environ.get("YOKE_MPIEXEC")


def require(*packages):
    """Skips without importing, since that would start MPI in the process that starts launchers."""
    for package in packages:
        if importlib.util.find_spec(package) is None:
            pytest.skip(f"{package} is not installed")


def run_python(*arguments, ranks=None, code=0, folder=None):
    command = [sys.executable, *map(str, arguments)]
    search_path = [Path(yoke.__file__).parents[1], Path(__file__).parent]
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, search_path))}
    if ranks is not None:
        if not LAUNCHER:
            pytest.skip("YOKE_MPIEXEC names no launcher")
        require("mpi4py")
        lines = (REPOSITORY / "tests/ranks/launcher.env").read_text().splitlines()
        variables = dict(line.split("=") for line in lines if not line.startswith("#")) | variables
        # With this, an exception on one rank ends the others.
        command = [LAUNCHER, "-n", str(ranks), sys.executable, "-m", "mpi4py", *command[1:]]
    result = subprocess.run(
        command, env=variables, cwd=folder, capture_output=True, text=True, timeout=HANG_SECONDS
    )
    assert result.returncode == code, f"{result.stdout}\n{result.stderr}"
    return result
