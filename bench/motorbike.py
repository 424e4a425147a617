#!/usr/bin/env python3
"""Times the pressure solves of OpenFOAM's motorBike tutorial, with GAMG and with Yoke's plug-in.

Run it in OpenFOAM's environment, with the plug-in built. The times are OpenFOAM's own profile of
its calls to the solver, so they hold all conversion, set-up and transfers.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from programs import ROOT, positive
from tables import print_markdown

HEADER = "FoamFile { version 2.0; format ascii; class dictionary; object dictionary; }\n"
SOLVE = re.compile(r"Solving for p, Initial residual = (\S+),.* No Iterations (\d+)")
PROFILE = re.compile(r'description\s+"fvMatrix::solve\.p";[^}]*?totalTime\s+([^;]+);')


class Run(NamedTuple):
    seconds: float
    iterations: float  # Of a solve, on average.
    last_residual: float  # Before the last solve, which shows how far the flow has settled.


def execute(case: Path, *command: str) -> str:
    print(" ".join(command), file=sys.stderr)
    log = case / "log"
    with log.open("w") as file:
        environment = os.environ | {"PWD": str(case)}
        subprocess.run(command, cwd=case, env=environment, stdout=file, stderr=file, check=True)
    return log.read_text()


def append(file: Path, text: str) -> None:
    """OpenFOAM merges an entry into an earlier one of the same name."""
    file.write_text(f"{file.read_text()}\n{text}\n")


def make_start(start: Path) -> None:
    """The tutorial's mesh and its potential flow."""
    tutorials = Path(os.environ["WM_PROJECT_DIR"], "tutorials")
    case = start.with_name("unfinished")
    shutil.rmtree(case, ignore_errors=True)
    shutil.copytree(tutorials / "incompressible/simpleFoam/motorBike", case)
    (case / "constant/triSurface").mkdir(exist_ok=True)
    shutil.copy(tutorials / "resources/geometry/motorBike.obj.gz", case / "constant/triSurface")
    controls = case / "system/controlDict"
    controls.write_text(re.sub(r"(?ms)^functions\b.*", "", controls.read_text()))
    execute(case, "surfaceFeatureExtract")
    execute(case, "blockMesh")
    execute(case, "snappyHexMesh", "-overwrite")
    shutil.rmtree(case / "0", ignore_errors=True)
    (case / "0.orig").rename(case / "0")
    execute(case, "potentialFoam", "-writephi")
    case.rename(start)


def run(start: Path, solver: str, options: argparse.Namespace) -> Run:
    case = start.with_name(solver)
    shutil.rmtree(case, ignore_errors=True)
    shutil.copytree(start, case)
    steps = f"endTime {options.steps}; writeInterval {options.steps};"
    append(case / "system/controlDict", steps + "profiling { active true; }")
    if solver == "Yoke":
        append(case / "system/controlDict", "libs (yokeFoam);")
        settings = f'solver Yoke; yoke {{ device "{options.device}"; }}'
        append(case / "system/fvSolution", f"solvers {{ p {{ {settings} }} }}")
    if options.ranks == 1:
        log = execute(case, "simpleFoam")
    else:
        slabs = f"method hierarchical; coeffs {{ n ({options.ranks} 1 1); }}"
        (case / "system/decomposeParDict").write_text(
            f"{HEADER}numberOfSubdomains {options.ranks}; {slabs}\n"
        )
        execute(case, "decomposePar")
        log = execute(case, "mpirun", "-n", str(options.ranks), "simpleFoam", "-parallel")
    profiles = case.glob(f"**/{options.steps}/uniform/profiling")
    solves = SOLVE.findall(log)
    return Run(
        max(sum(map(float, PROFILE.findall(file.read_text()))) for file in profiles),
        sum(int(count) for _, count in solves) / len(solves),
        float(solves[-1][0]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ranks", type=positive, default=2)
    add("--steps", type=positive, default=500, help="of SIMPLE; the tutorial takes 500")
    add("--device", default="cpu", help="Yoke's")
    add("--folder", type=Path, default=ROOT / "build-bench/motorbike", help="it keeps the mesh")
    options = parser.parse_args()
    start = options.folder.resolve() / "start"
    if not start.exists():
        make_start(start)
    runs = {solver: run(start, solver, options) for solver in ("GAMG", "Yoke")}
    columns = ["Solver", "ms a pressure solve", "Iterations", "Last initial residual"]
    rows = [
        [name, f"{1e3 * seconds / options.steps:.1f}", f"{iterations:.1f}", f"{residual:.2e}"]
        for name, (seconds, iterations, residual) in runs.items()
    ]
    print_markdown(columns, rows)


if __name__ == "__main__":
    try:
        main()
    except KeyError as error:
        sys.exit(f"error: {error} is not set; run this in OpenFOAM's environment")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}; the case's folder has its log")
