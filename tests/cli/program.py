"""Runs the program under test, which the environment variable YOKE_PROGRAM names."""

import json
import os
import subprocess
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse

PROGRAM = Path(os.environ.get("YOKE_PROGRAM", Path(__file__).parents[2] / "build/yoke")).resolve()
NO_DIRECT = ("--set", "solver.allow_direct=false")
HANG_SECONDS = 600
LAUNCHER = os.environ.get("YOKE_MPIEXEC")
LAUNCHER_LINES = (Path(__file__).parents[1] / "ranks/launcher.env").read_text().splitlines()
LAUNCHER_VARIABLES = dict(line.split("=") for line in LAUNCHER_LINES if not line.startswith("#"))


def environment(**changes):
    """This process's, for the launcher. A variable given as None is left out."""
    variables = {**LAUNCHER_VARIABLES, **os.environ, **changes}
    return {name: str(value) for name, value in variables.items() if value is not None}


def ask(*arguments, **variables):
    process = {"env": environment(**variables), "timeout": HANG_SECONDS, "text": True}
    return subprocess.run([PROGRAM, *arguments], capture_output=True, check=False, **process)


@cache
def has_mpi():
    return "this build has no MPI" not in ask("devices", PMI_SIZE=2).stderr


@cache
def usable_devices():
    table = ask("devices")
    table.check_returncode()
    rows = [line.split() for line in table.stdout.splitlines()]
    has_gpu = any(row[0].startswith("gpu") and row[1] != "unavailable" for row in rows)
    return ["cpu", "debug"] + (["gpu"] if has_gpu else [])


def usable_gpus():
    return usable_devices()[1:]


@cache
def own_cores(ranks):
    """Words that keep a launcher to the cores of this worker of pytest-xdist, where that helps.

    Ranks of Open MPI give way while they wait. If another test shares their core, each message then
    costs a whole time slice.
    """
    cores = sorted(os.sched_getaffinity(0))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    if not 1 < workers <= len(cores) <= ranks:
        return []
    if b"open-mpi" not in subprocess.run([LAUNCHER, "--version"], capture_output=True).stdout:
        return []
    worker = int(os.environ["PYTEST_XDIST_WORKER"].removeprefix("gw"))
    return ["taskset", "--cpu-list", ",".join(map(str, cores[worker % workers :: workers]))]


def keys_of(table, keys):
    return [word for key, value in keys.items() for word in ("--set", f"{table}.{key}={value}")]


def settings(**keys):
    return keys_of("solver", keys)


def placement(**keys):
    return keys_of("placement", keys)


def parse_report(text):
    def refuse(constant):
        raise AssertionError(f"the report holds {constant}")

    return json.loads(text, parse_constant=refuse)


def relative_error(x, exact):
    # SciPy's norm of a vector neither overflows nor underflows.
    return scipy.linalg.norm(np.ravel(x - exact)) / scipy.linalg.norm(np.ravel(exact))


def relative_residual(a, x, b):
    return relative_error(a @ x, b)


@dataclass
class Solution:
    x: np.ndarray
    report: dict
    stdout: str
    stderr: str


@dataclass
class Yoke:
    """The program in a scratch folder, with options that every solve gets."""

    folder: Path
    options: tuple = ()
    ranks: tuple = ()  # For each rank, options of its own. With none, there is no launcher.
    variables: dict = field(default_factory=dict)

    def on_ranks(self, count):
        return replace(self, ranks=((),) * count)

    def with_variables(self, **variables):
        return replace(self, variables=variables)

    def command(self, arguments):
        if not self.ranks:
            return [PROGRAM, *arguments]
        if not has_mpi():
            pytest.skip("the program was built without MPI")
        if not LAUNCHER:
            pytest.skip("YOKE_MPIEXEC names no launcher")
        words = []
        for own, alike in groupby(self.ranks):
            words += [":", "-n", len(list(alike)), PROGRAM, *arguments, *own]
        return [LAUNCHER, *words[1:]]

    def run(self, *arguments, code=0, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **process):
        command = self.command(arguments)
        result = subprocess.run(
            list(map(str, [*own_cores(len(self.ranks)), *command])),
            cwd=self.folder,
            env=environment(**self.variables),
            stdout=stdout,
            stderr=stderr,
            encoding="utf-8",
            errors="replace",
            timeout=HANG_SECONDS,
            check=False,
            **process,
        )
        assert result.returncode in ((0, 1) if code is None else (code,)), (
            f"{result.stdout}\n{result.stderr}"
        )
        return result

    def save(self, name, contents):
        """Write text, an array or a matrix; return the name with any suffix that it gained."""
        if isinstance(contents, str):
            (self.folder / name).write_bytes(contents.encode())
            return name
        if scipy.sparse.issparse(contents):
            scipy.sparse.save_npz(self.folder / name, contents.tocsr(), compressed=False)
            return f"{name}.npz"
        np.save(self.folder / name, contents)
        return f"{name}.npy"

    def solve(self, a, b, *options, code=0, **arrays):
        """Solve with `a`, a matrix or a path. A keyword such as x0=array becomes --x0 FILE.

        With code=None it may converge or not.
        """
        arguments = [self.save("A", a) if scipy.sparse.issparse(a) else a]
        for name, array in {"rhs": b, **arrays}.items():
            if array is not None:
                arguments += ["--" + name.replace("_", "-"), self.save(name, array)]
        outputs = [self.folder / "x.npy", self.folder / "report.json"]
        for output in outputs:
            output.unlink(missing_ok=True)
        arguments += ["-o", outputs[0], "--report", outputs[1], *self.options, *options]
        result = self.run("solve", *arguments, code=code)

        x = np.load(outputs[0]).reshape(-1 if b is None else np.shape(b))
        report = parse_report(outputs[1].read_text(encoding="utf-8"))
        assert np.isfinite(x).all()
        assert (report["status"] == "not_converged") == (result.returncode == 1)
        return Solution(x, report, result.stdout, result.stderr)

    def solve_and_verify(self, a, exact, *options, error=1e-4, **arrays):
        """Solve a x = a exact, and check both the residual and the error."""
        b = a @ exact
        solution = self.solve(a, b, *options, **arrays)
        assert solution.report["status"] == "converged"
        assert relative_residual(a, solution.x, b) <= 1.001e-8
        assert relative_error(solution.x, exact) <= error
        return solution

    def refusal(self, *arguments, code=2, **process):
        """The message of a solve that must be refused, and must leave every file as it was."""
        outputs = ["-o", self.save("old.txt", "old"), "--report", "new.json"]
        before = sorted(self.folder.iterdir())
        result = self.run("solve", *arguments, *outputs, code=code, **process)
        assert sorted(self.folder.iterdir()) == before
        assert (self.folder / "old.txt").read_text() == "old"
        assert result.stdout == ""
        return result.stderr
