#!/usr/bin/env python3
"""Measures `yoke run`, and prints Markdown tables row by row."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from programs import DIRECTLY, Launcher, loose_ranks, physical_cores, positive, repeated
from scaling import Row, print_table
from tables import Record

Runner = TypeVar("Runner")

WORKLOADS = Path(__file__).parent / "workloads"
SINE = "3*pi^2*sin(pi*x)*sin(pi*y)*sin(pi*z)"


class Cases:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def run(
        self,
        case: str,
        *settings: str,
        device: str | None = None,
        launcher: Launcher = DIRECTLY,
        repeat: int = 2,
    ) -> Record:
        """Raises unless it converges."""
        command = [
            *launcher.words,
            *(str(self.options.programs.resolve() / "yoke"), "run", str(WORKLOADS / case)),
            *("--quiet", "--report", "-", "--repeat", str(repeat)),
            *("--device", device or self.options.device),
            *repeated("--set", settings),
        ]
        # Kernels that load at their first use would count as solving.
        environment = os.environ | launcher.environment | {"CUDA_MODULE_LOADING": "EAGER"}
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
        report: Record = json.loads(done.stdout)
        return report

    def refined(self, times: int) -> str:
        return f"mesh.refine={max(0, times - self.options.coarser)}"


def ms(seconds: float) -> str:
    return f"{1e3 * seconds:.{1 if seconds < 0.1 else 0}f}"


def size_rows(cases: Cases) -> Iterator[Row]:
    tets, graded = "mesh.box.shape=tet", "material.all.conductivity=1+x*y*z"
    quadratic, nonconforming = "problem.element=quadratic", "problem.element=nonconforming"
    for label, case, refinements, settings in [
        ("Q1", "cube.toml", (5, 6), []),
        ("Q1, varying conductivity", "cube.toml", (5, 6), [graded]),
        ("Q1, `amg`", "cube.toml", (6,), ["solver.preconditioner=amg"]),
        ("Q2", "cube.toml", (4, 5), [quadratic]),
        ("Rotated Q1", "cube.toml", (4, 6), [nonconforming]),
        ("P1", "cube.toml", (5, 6), [tets]),
        ("P2", "cube.toml", (4, 5), [tets, quadratic]),
        ("Crouzeix-Raviart", "cube.toml", (3, 5), [tets, nonconforming]),
        ("Bracket, P1", "bracket.toml", (2, 3, 4), []),
    ]:
        for times in refinements:
            run = cases.run(case, cases.refined(times), *settings)
            stages = [run[f"{stage}_seconds"] for stage in ("assembly", "setup", "solve")]
            yield [
                *(label, f"{run['rows']:,}", str(run["iterations"])),
                *map(ms, [*stages, sum(stages)]),
                f"{1e9 * sum(stages) / run['rows']:.1f}",
                f"{max(run['peak_bytes'].values()) / run['rows']:.0f}",
            ]


def sizes(cases: Cases) -> None:
    columns = ["Case", "Unknowns", "Iterations", "Assembly", "Set-up", "Solve", "All"]
    print_table("In milliseconds.", [*columns, "ns each", "Bytes each"], size_rows(cases))


class Experiment(NamedTuple):
    """A row of Table 2 of Iyer and Ganesan."""

    smoother: str
    label: str
    element: str
    levels: int
    coarsest: int  # Cells along an edge.

    def settings(self, cases: Cases) -> list[str]:
        omega = 0.67 if self.smoother == "jacobi" else 1
        sweeps = f'method = "{self.smoother}", omega = {omega}, sweep = "forward"'
        return [
            f"mesh.box.cells={[self.coarsest] * 3}",
            cases.refined(self.levels - 1),
            f"problem.element={self.element}",
            f"material.all.source={SINE}",
            'solver={ method = "gmg", cycle = "v", pre = 5, post = 5, '
            f"smoother = {{ {sweeps} }}, coarse = {{ {sweeps}, iterations = 10 }} }}",
        ]


EXPERIMENTS = [
    Experiment("jacobi", "Q2", "quadratic", 4, 8),
    Experiment("jacobi", "Rotated Q1", "nonconforming", 5, 8),
    Experiment("jacobi", "Q1", "linear", 4, 16),
    Experiment("sor", "Q2", "quadratic", 4, 8),
    Experiment("sor", "Rotated Q1", "nonconforming", 5, 8),
    Experiment("sor", "Q1", "linear", 4, 8),
    Experiment("sor", "Q1", "linear", 5, 8),
    Experiment("sor", "Q1", "linear", 6, 8),
]
# A coarsest level of ten sweeps makes convergence a matter of its size, so the cycles are counted.
CYCLES = "solver.iterations=5"


def scheme_rows(cases: Cases) -> Iterator[Row]:
    gpu = cases.options.device
    for experiment in EXPERIMENTS:
        share = 0.8 if experiment.smoother == "jacobi" else 1
        schemes = [
            ("cpu", []),
            (gpu, []),
            (f"cpu+{gpu}", ["placement.strategy=levels"]),
            (f"cpu+{gpu}", ["placement.strategy=overlap", f"placement.gpu_share={share}"]),
        ]
        row = []
        for device, placement in schemes:
            settings = [*experiment.settings(cases), CYCLES, *placement]
            runs = [
                cases.run(
                    "cube.toml",
                    *settings,
                    device=device,
                    launcher=loose_ranks(ranks, max(1, physical_cores() // ranks)),
                    repeat=1,
                )
                for ranks in cases.options.ranks
            ]
            row.append(" / ".join(ms(run["solve_seconds"]) for run in runs))
        last = runs[-1]
        yield [*experiment[:2], f"{last['rows']:,}", f"{last['residual']:.0e}", *row]


def schemes(cases: Cases) -> None:
    print_table(
        f"Five cycles in milliseconds, on {' / '.join(map(str, cases.options.ranks))} ranks.",
        ["Smoother", "Element", "Unknowns", "Residual", "CPU", "GPU", "`levels`", "`overlap`"],
        scheme_rows(cases),
    )


def kernel_rows(cases: Cases) -> Iterator[Row]:
    for experiment in (EXPERIMENTS[k] for k in (6, 3, 4)):
        settings = [*experiment.settings(cases), CYCLES]
        scalar, vector = (
            cases.run("cube.toml", *settings, f"solver.format=csr-{kernel}")["solve_seconds"]
            for kernel in ("scalar", "vector")
        )
        yield [experiment.label, ms(scalar), ms(vector), f"{scalar / vector:.2f}"]


def kernels(cases: Cases) -> None:
    columns = ["Element", "`csr-scalar`", "`csr-vector`", "Ratio"]
    print_table("Five cycles with SOR, in milliseconds.", columns, kernel_rows(cases))


def levels(cases: Cases) -> None:
    settings = Experiment("sor", "Q1", "linear", 6, 4).settings(cases)
    runs = [
        cases.run("cube.toml", *settings, CYCLES, device=device)
        for device in ("cpu", cases.options.device)
    ]
    steps = list(runs[0]["levels"][0]["operation_seconds"])

    def row(pair: Sequence[Record]) -> Row:
        def cell(step: str) -> str:
            each = (level["operation_seconds"][step] / runs[0]["iterations"] for level in pair)
            return " / ".join(f"{1e3 * seconds:.2f}" for seconds in each)

        return [f"{pair[0]['rows']:,}", *map(cell, steps)]

    print_table(
        "One cycle in milliseconds, CPU / GPU.",
        ["Unknowns", *(step.replace("_", "-").capitalize() for step in steps)],
        map(row, zip(*(run["levels"] for run in runs), strict=True)),
    )


TABLES: dict[str, Callable[[Cases], None]] = {
    table.__name__: table for table in (sizes, schemes, kernels, levels)
}


def print_tables(tables: Sequence[Callable[[Runner], None]], runner: Runner) -> int:
    """Returns the exit code."""
    try:
        for table in tables:
            table(runner)
    except subprocess.CalledProcessError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=TABLES)
    parser.add_argument("--programs", type=Path, default=Path("build"), help="the folder of yoke")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--ranks", type=positive, nargs="+", default=[1, 2, 4, 8])
    parser.add_argument("--coarser", type=int, default=0, help="refine so many times less")
    options = parser.parse_args()
    return print_tables([TABLES[name] for name in options.tables], Cases(options))


if __name__ == "__main__":
    sys.exit(main())
