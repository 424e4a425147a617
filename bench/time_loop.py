#!/usr/bin/env python3
"""Times the Python package as a program would call it, and prints Markdown."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from loop_solvers import PEERS, RTOL, Stepper, yoke_steps
from loop_systems import DriftingDiffusion, poisson_arrays
from programs import DIRECTLY, measure, positive

import yoke

# One factorization of a larger 3D grid would outlast any time limit.
LARGEST_TO_FACTOR = 30_000
WARM_UP_SIDE = 10


class Timing(NamedTuple):
    seconds: list[float]  # Of each step that was done.
    iterations: list[int]
    residual: float  # The worst.

    def total(self, steps: int) -> float:
        """Steps that were not done count as the later ones did, since the first sets up."""
        typical = statistics.mean(self.seconds[1:] or self.seconds)
        return sum(self.seconds) + typical * (steps - len(self.seconds))


def time_steps(step: Stepper, system: DriftingDiffusion, steps: int, limit: float) -> Timing:
    x = np.zeros_like(system.b)
    seconds: list[float] = []
    iterations, residuals = [], []
    while len(seconds) < steps and (len(seconds) < 2 or sum(seconds) < limit):
        matrix = system.matrix(len(seconds))
        start = time.perf_counter()
        x, count = step(matrix, system.b, x)
        seconds.append(time.perf_counter() - start)
        iterations.append(count)
        residuals.append(np.sqrt(np.sum((system.b - matrix @ x) ** 2) / np.sum(system.b**2)))
    return Timing(seconds, iterations, float(np.max(residuals)))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def run_steps(options: argparse.Namespace) -> None:
    solvers: dict[str, Callable[[], Stepper]] = {
        f"Yoke, {device}": partial(yoke_steps, device) for device in options.device or ["auto"]
    }
    if not options.no_peers:
        solvers |= PEERS
    for make in solvers.values():
        time_steps(make(), DriftingDiffusion(WARM_UP_SIDE), 2, 0)

    columns = [f"{options.steps} steps, s", "First step, ms", "Later steps, ms", "Iterations a step"]
    print_row("Rows", "Solver", *columns, "Worst residual")
    print("|---:|---|---:|---:|---:|---:|---:|")
    for side in options.sides:
        system = DriftingDiffusion(side)
        for name, make in solvers.items():
            if "splu" in name and side**3 > LARGEST_TO_FACTOR:
                continue
            timing = time_steps(make(), system, options.steps, options.limit)
            done = len(timing.seconds)
            print_row(
                f"{side**3:,}",
                name,
                f"{timing.total(options.steps):.3g}"
                + (f" (scaled from {done} steps)" if done < options.steps else ""),
                f"{1e3 * timing.seconds[0]:.1f}",
                f"{1e3 * statistics.mean(timing.seconds[1:] or timing.seconds):.1f}",
                f"{statistics.mean(timing.iterations):.1f}",
                f"{timing.residual:.1e}" + ("" if timing.residual <= 1.01 * RTOL else " (missed)"),
            )


def time_from_cupy(side: int, rounds: int) -> tuple[list[tuple[float, yoke.Report]], float]:
    """The warm solves, and the true residual of the last."""
    import cupy
    import cupyx.scipy.sparse

    matrix: Any = cupyx.scipy.sparse.csr_matrix(poisson_arrays(cupy, side), shape=(side**3,) * 2)
    b = cupy.asarray(np.random.default_rng(0).random(side**3))
    runs = []
    for _ in range(1 + rounds):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        x, report = yoke.solve(matrix, b, device="gpu")
        cupy.cuda.Device().synchronize()
        runs.append((time.perf_counter() - start, report))
    return runs[1:], float(cupy.linalg.norm(b - matrix @ x) / cupy.linalg.norm(b))


def run_cupy(options: argparse.Namespace) -> None:
    arguments = ["--device", "gpu", "--no-baseline", "--rounds", str(options.rounds)]
    records = list(measure(DIRECTLY, [options.yoke_bench, *arguments, f"poisson:{options.side}"]))
    own = statistics.median(run["setup_seconds"] + run["solve_seconds"] for run in records)
    runs, residual = time_from_cupy(options.side, options.rounds)
    wall = statistics.median(seconds for seconds, _ in runs)
    inside = statistics.median(report.setup_seconds + report.solve_seconds for _, report in runs)

    print_row(f"`poisson:{options.side}`", "ms", "Ratio", "Iterations", "Residual")
    print("|---|---:|---:|---:|---:|")
    of_program = (records[-1]["iterations"], f"{records[-1]['residual']:.1e}")
    of_python = (runs[-1][1].iterations, f"{residual:.1e}")
    for name, seconds, outcome in [
        ("`yoke-bench`: set-up + solve", own, of_program),
        ("`yoke.solve` from CuPy: the whole call", wall, of_python),
        ("Its report: set-up + solve", inside, of_python),
    ]:
        print_row(name, f"{1e3 * seconds:.1f}", f"{seconds / own:.3f}", *outcome)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    steps = commands.add_parser(
        "steps",
        help="update and solve from host arrays, beside SciPy and PyAMG",
        description="Each step gets a new 3D diffusion matrix, and starts from the last answer. "
        "Times include the first set-up and all transfers, but not assembly or the check.",
    )
    steps.set_defaults(run=run_steps)
    steps.add_argument("--device", action="append", help="for Yoke; may be repeated")
    steps.add_argument("--sides", type=positive, nargs="+", default=[22, 46, 100], metavar="POINTS")
    steps.add_argument("--steps", type=positive, default=100)
    steps.add_argument(
        "--limit", type=float, default=10, help="seconds, after which an entry stops and is scaled"
    )
    steps.add_argument("--no-peers", action="store_true", help="time Yoke alone")

    cupy = commands.add_parser("cupy", help="a solve from CuPy's arrays, beside the program's own")
    cupy.set_defaults(run=run_cupy)
    cupy.add_argument("--yoke-bench", default="build-bench/bench/yoke-bench", metavar="PROGRAM")
    cupy.add_argument("--side", type=positive, default=256, metavar="POINTS")
    cupy.add_argument("--rounds", type=positive, default=5, help="whose median counts")

    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
