"""The solvers of time_loop.py, each as its users would write a time loop."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import scipy.sparse
import scipy.sparse.linalg

import yoke

RTOL = 1e-8
# SciPy 1.12 renamed it.
TOLERANCE = "rtol" if "rtol" in inspect.signature(scipy.sparse.linalg.cg).parameters else "tol"

# Takes A, b and the last x, and returns the new x and its iterations.
Stepper = Callable[[Any, Any, Any], tuple[Any, int]]


def yoke_steps(device: str) -> Stepper:
    solver: yoke.Solver | None = None

    def step(matrix: Any, b: Any, x: Any) -> tuple[Any, int]:
        nonlocal solver
        if solver is None:
            solver = yoke.Solver(matrix, device=device, rtol=RTOL)
        else:
            solver.update(matrix)
        x, report = solver.solve(b, x, out=x)
        return x, report.iterations

    return step


def conjugate_gradients(matrix: Any, b: Any, x: Any, preconditioner: Any) -> tuple[Any, int]:
    calls: list[None] = []
    x, _ = scipy.sparse.linalg.cg(
        matrix,
        b,
        x,
        M=preconditioner,
        callback=lambda _: calls.append(None),
        **{TOLERANCE: RTOL, "atol": 0},
    )
    return x, len(calls)


def jacobi_step(matrix: Any, b: Any, x: Any) -> tuple[Any, int]:
    return conjugate_gradients(matrix, b, x, scipy.sparse.diags(1 / matrix.diagonal()))


def splu_step(matrix: Any, b: Any, x: Any) -> tuple[Any, int]:
    """With SuperLU's settings for a symmetric definite matrix."""
    factors = scipy.sparse.linalg.splu(
        matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    return factors.solve(b), 1


def pyamg_steps(keeps_hierarchy: bool) -> Stepper:
    import pyamg

    cycle = None

    def step(matrix: Any, b: Any, x: Any) -> tuple[Any, int]:
        nonlocal cycle
        if cycle is None or not keeps_hierarchy:
            cycle = pyamg.smoothed_aggregation_solver(matrix).aspreconditioner()
        return conjugate_gradients(matrix, b, x, cycle)

    return step


PEERS: dict[str, Callable[[], Stepper]] = {
    "SciPy `cg`, Jacobi": lambda: jacobi_step,
    "SciPy `splu`": lambda: splu_step,
    "PyAMG, set up each step": partial(pyamg_steps, keeps_hierarchy=False),
    "PyAMG, set up once": partial(pyamg_steps, keeps_hierarchy=True),
}
