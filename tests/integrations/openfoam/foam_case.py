"""Copies one of the installed OpenFOAM's tutorials, edits it, runs it and reads its results."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

HANG_SECONDS = 900
HEADER = "FoamFile { version 2.0; format ascii; class dictionary; object dictionary; }\n"
SOLVE = re.compile(
    r"^(\w+):  Solving for (\S+), Initial residual = (\S+), Final residual = (\S+), "
    r"No Iterations (\d+)$",
    re.MULTILINE,
)

needs_openfoam = pytest.mark.skipif(
    "YOKE_TEST_OPENFOAM" not in os.environ, reason="`make test-openfoam` runs these in OpenFOAM"
)
on_ranks = pytest.mark.parametrize("ranks", [1, 2], ids=["alone", "two_ranks"])


class Solve(NamedTuple):
    solver: str
    field: str
    initial: float
    final: float
    iterations: int


class Case:
    def __init__(self, folder, tutorial, application, *preparations):
        """Each preparation is a command, which runs before the application."""
        self.folder, self.application, self.preparations = folder, application, preparations
        self.log = ""
        shutil.copytree(Path(os.environ["WM_PROJECT_DIR"], "tutorials", tutorial), folder)
        if (folder / "0.orig").exists():
            (folder / "0.orig").rename(folder / "0")
        self.replace("system/controlDict", r"(?s)^functions\b.*|\Z", "")
        self.control("writePrecision 17; runTimeModifiable no;")

    def write(self, file, text):
        (self.folder / file).write_text(HEADER + text)
        return self

    def append(self, file, text):
        """OpenFOAM merges an entry into an earlier one of the same name."""
        with (self.folder / file).open("a") as stream:
            stream.write(f"\n{text}\n")
        return self

    def replace(self, files, pattern, text):
        count = 0
        for path in self.folder.glob(files):
            edited, more = re.subn(pattern, text, path.read_text(), flags=re.MULTILINE)
            path.write_text(edited)
            count += more
        assert count > 0, f"{files} has no {pattern}"
        return self

    def control(self, text):
        return self.append("system/controlDict", text)

    def steps(self, count, size):
        return self.control(
            f"startFrom startTime; startTime 0; endTime {count * size}; deltaT {size};"
            f"adjustTimeStep no; writeControl timeStep; writeInterval {count};"
        )

    def solver(self, field, text):
        return self.append("system/fvSolution", f"solvers {{ {field} {{ {text} }} }}")

    def with_yoke(self):
        """All that a user changes."""
        self.replace("system/**/fvSolution", r"\bsolver\s+\w+;", "solver Yoke;")
        return self.control("libs (yokeFoam);")

    def tightened(self):
        self.replace("system/**/fvSolution", r"\btolerance\s[^;]+;", "tolerance 1e-12;")
        return self.replace("system/**/fvSolution", r"\brelTol\s[^;]+;", "relTol 0;")

    def execute(self, command, fails=False, **variables):
        usual = {"OMP_NUM_THREADS": "1", "FOAM_SIGFPE": "true", "PWD": str(self.folder)}
        result = subprocess.run(
            command.split(),
            cwd=self.folder,
            env={**os.environ, **usual, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=HANG_SECONDS,
            check=False,
        )
        assert (result.returncode != 0) == fails, f"{command}\n{result.stdout[-4000:]}"
        return result.stdout

    def run(self, ranks=1, fails=False, **variables):
        for command in ("blockMesh", *self.preparations):
            self.execute(command)
        command = self.application
        if ranks > 1:
            cuts = f"numberOfSubdomains {ranks}; method simple; coeffs {{ n ({ranks} 1 1); }}"
            for schemes in self.folder.glob("system/**/fvSchemes"):
                self.write(schemes.with_name("decomposeParDict"), cuts)
            has_regions = (self.folder / "constant/regionProperties").exists()
            self.execute("decomposePar -allRegions" if has_regions else "decomposePar")
            command = f"mpirun -n {ranks} {command} -parallel"
        self.log = self.execute(command, fails, **variables)
        return self

    def joined(self):
        """Puts the ranks' fields back in the order of the whole mesh."""
        if parts := [*self.folder.glob("processor*")]:
            self.execute("reconstructPar -latestTime")
        for part in parts:
            shutil.rmtree(part)
        return self

    def solves(self, field=None):
        found = [
            Solve(solver, name, float(initial), float(final), int(iterations))
            for solver, name, initial, final, iterations in SOLVE.findall(self.log)
            if field in (None, name) and solver != "diagonal"
        ]
        assert found, self.log[-4000:]
        return found

    def field(self, name):
        """Its values in the cells at the last time, one rank after another."""
        values = []
        for part in sorted(self.folder.glob("processor*")) or [self.folder]:
            last = max(part.glob("[0-9]*/"), key=lambda time: float(time.name))
            assert float(last.name) > 0
            text = (last / name).read_text()
            cells = re.search(r"internalField\s+nonuniform\s+\S+\s+\d+\s*([^;]*);", text)[1]
            values += re.findall(r"[^\s()]+", cells)
        return np.array(values, dtype=float)


def difference(case, reference, name):
    """Relative to how much the reference varies."""
    expected = reference.field(name)
    return np.linalg.norm(case.field(name) - expected) / np.linalg.norm(expected - expected.mean())


def assert_agreement(make, folder, ranks, fields):
    """With tight tolerances the solver makes no difference. Returns the case that Yoke ran."""
    own = make(folder / "own").tightened().run(ranks)
    case = make(folder / "yoke").tightened().with_yoke().run(ranks)
    assert {solve.solver for solve in case.solves()} == {"Yoke"}
    # Where a field varies little beside its level, rounding stops every solver early.
    rounding = 10 * max(solve.final for solve in own.solves())
    assert max(solve.final for solve in case.solves()) < rounding
    for name in fields:
        assert difference(case, own, name) < 1e-6, name
    return case


def pitz_daily(folder):
    return Case(folder, "incompressible/simpleFoam/pitzDaily", "simpleFoam")


def cavity(folder, steps=5, cells=20):
    case = Case(folder, "incompressible/icoFoam/cavity/cavity", "icoFoam")
    case.replace("system/blockMeshDict", r"\(20 20 1\)", f"({cells} {cells} 1)")
    return case.steps(steps, 0.1 / cells)
