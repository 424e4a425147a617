#!/usr/bin/env python3
"""Times `yoke.spsolve` beside SciPy's on small and banded systems, and prints Markdown."""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg
from programs import positive
from suite.grids import Array, Matrix, laplacian
from tables import print_markdown

import yoke


def band(rows: int, width: int, diagonal: complex) -> Matrix:
    """Random entries on `width` diagonals at each side of the main one."""
    rng = np.random.default_rng(1)
    offsets = range(-width, width + 1)
    entries = sp.diags([rng.normal(size=rows - abs(k)) for k in offsets], offsets)
    return entries + diagonal * sp.identity(rows)


def ring(rows: int) -> Matrix:
    return sp.diags([-1, -1, 2.01, -1, -1], [1 - rows, -1, 0, 1, rows - 1], (rows, rows))


def scattered(rows: int) -> Matrix:
    return sp.random(rows, rows, 5 / rows, random_state=1) + 2 * sp.identity(rows)


def systems(most_rows: int) -> Iterator[tuple[str, Matrix]]:
    for rows in (10, 100, 1000, 10**4, 10**6):
        if rows <= most_rows:
            yield "Poisson on a line", laplacian([rows])
    for side in (10, 30):
        yield "Poisson in a square", laplacian([side, side])
    yield "Poisson in a cube", laplacian([5, 5, 5])
    yield "Random, six entries a row", scattered(100)
    for rows in (100, min(most_rows, 10**5)):
        yield "Periodic tridiagonal", ring(rows)
        yield "Tridiagonal, indefinite", band(rows, 1, 0.5)
        yield "Tridiagonal, complex", band(rows, 1, 1 + 2j)
        yield "5 diagonals, dominant", band(rows, 2, 10)
        yield "21 diagonals, indefinite", band(rows, 10, 0)
    yield "201 diagonals, indefinite", band(min(most_rows, 10**4), 100, 0)


def timed(solve: Callable[[], Array], least_seconds: float) -> tuple[float, Array]:
    """The milliseconds of the quickest call, and its x."""
    seconds: list[float] = []
    while len(seconds) < 2 or sum(seconds) < least_seconds:
        start = time.perf_counter()
        x = solve()
        seconds.append(time.perf_counter() - start)
    return 1e3 * min(seconds), x


def compared(name: str, matrix: Matrix, device: str, seconds: float) -> list[str]:
    a = sp.csc_matrix(matrix)  # As SciPy likes it.
    exact = np.random.default_rng(2).normal(size=a.shape[0])
    b = a @ exact
    ours, x = timed(partial(yoke.spsolve, a, b, device=device), seconds)
    theirs, y = timed(partial(scipy.sparse.linalg.spsolve, a, b), seconds)
    errors = (f"{np.linalg.norm(z - exact) / np.linalg.norm(exact):.0e}" for z in (x, y))
    times = (f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}")
    return [name, f"{a.shape[0]:,}", *times, " / ".join(errors)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=positive, default=10**6, help="at most, and 200 or more")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seconds", type=float, default=0.2, help="to repeat each solve for")
    given = parser.parse_args()
    chosen = systems(max(given.rows, 200))
    rows = [compared(*system, given.device, given.seconds) for system in chosen]
    columns = ("System", "Rows", "Yoke", "SciPy", "Yoke ÷ SciPy", "Their errors")
    print(f"Milliseconds of `spsolve`, with SciPy {scipy.__version__}.\n")
    print_markdown(columns, rows)


if __name__ == "__main__":
    main()
