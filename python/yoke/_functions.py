"""Solves in one call."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from yoke._arrays import Array, double_type, library_of
from yoke._report import Report
from yoke._settings import TOLERANCES
from yoke._solver import OneShotSolver, Progress, Solver
from yoke._vectors import Transposition

# Of a sparse b, so many columns are made dense at a time.
COLUMNS_AT_ONCE = 32


def solve(
    A: Any,
    b: Array,
    x0: Array | None = None,
    *,
    transpose: Transposition = False,
    out: Array | None = None,
    check: bool = True,
    progress: Progress | None = None,
    **settings: Any,
) -> tuple[Array, Report]:
    """Solve A x = b, and return x and a report. x is the same kind of array as b.

    `A` and `settings` are the arguments of `Solver`, such as `rtol=1e-10` or `device="gpu"`, and
    the others are those of `Solver.solve`.

    Raises
    ------
    ValueError
        For bad input or an unknown setting.
    ResourceError
        If the device, memory or MPI is missing.
    ConvergenceError
        If the solve does not converge, unless `check` is false. It carries `x` and `report`.
    """
    with OneShotSolver(A, **settings) as solver:
        return solver.solve(b, x0, transpose=transpose, out=out, check=check, progress=progress)


def spsolve(
    A: Any, b: Array, permc_spec: str | None = None, use_umfpack: bool = True, **settings: Any
) -> Array:
    """Return the x of A x = b, in place of `scipy.sparse.linalg.spsolve`.

    As there, a b of one column gives a vector, and a SciPy sparse b of several gives a sparse x.
    `permc_spec` and `use_umfpack` have no effect, and `settings` are those of `Solver`.

    Unless you give a tolerance, x is refined until rounding stops it, as `error_tolerance=0` asks.
    Unlike there, x is never float32, and is never filled with NaN: `ConvergenceError` is raised
    instead. The report's warnings are issued as `RuntimeWarning`.
    """
    import scipy.sparse

    if (empty := _empty_solution(A, b)) is not None:
        return empty
    table = settings.get("solver")
    given = {**(table if isinstance(table, Mapping) else {}), **settings}
    if all(given.get(key) is None for key in (*TOLERANCES, "error_tolerance", "iterations")):
        settings["error_tolerance"] = 0
    with OneShotSolver(A, **settings) as solver:
        if scipy.sparse.issparse(b) and b.ndim == 2 and b.shape[1] > 1:
            x, sentences = _solve_sparse(solver, b)
            keeps_class = scipy.sparse.issparse(A) and A.format in ("csr", "csc")
            x = type(A if keeps_class else b.tocsc())(x)
        else:
            x, report = solver.solve(b)
            sentences = report.warnings
            if x.ndim == 2 and x.shape[1] == 1:
                x = x.reshape(-1)
    for sentence in dict.fromkeys(sentences):
        warnings.warn(sentence, RuntimeWarning, stacklevel=2)
    return x


def _empty_solution(A: Any, b: Any) -> Any:
    """SciPy solves a system that has no rows, and a b that has no columns."""
    import scipy.sparse

    if not (scipy.sparse.issparse(A) and library_of(b) is library_of(None)):
        return None
    shape = np.shape(b)
    if 0 not in shape or len(shape) > 2 or A.shape != (shape[0], shape[0]):
        return None
    type_name = double_type(np.iscomplexobj(A) or np.iscomplexobj(b))
    if shape[1:] in ((), (1,)):
        return np.zeros(0, type_name)
    make = scipy.sparse.csc_matrix if scipy.sparse.issparse(b) else np.zeros
    return make(shape, dtype=type_name)


def _solve_sparse(solver: Solver, b: Any) -> tuple[Any, list[str]]:
    import scipy.sparse

    b = b.tocsc()
    blocks, sentences = [], []
    for first in range(0, b.shape[1], COLUMNS_AT_ONCE):
        x, report = solver.solve(b[:, first : first + COLUMNS_AT_ONCE])
        blocks.append(scipy.sparse.csc_matrix(x))
        sentences += report.warnings
    return scipy.sparse.hstack(blocks, format="csc"), sentences
