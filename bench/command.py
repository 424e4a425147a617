#!/usr/bin/env python3
"""Times the whole of `yoke solve`: reading Matrix Market, and a system of 1,000 rows."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.io
from programs import positive
from scipy import sparse
from suite.grids import laplacian

ROUNDS = 7


def solve(program: Path, matrix: Path, *options: str) -> tuple[float, float]:
    """The seconds of the whole command, and those of reading."""
    command = [str(program), "solve", str(matrix), "--quiet", "--report", "-", *options]
    start = time.perf_counter()
    report = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return time.perf_counter() - start, json.loads(report)["read_seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=Path("build"))
    parser.add_argument("--side", type=positive, default=64, help="of the grid that is read")
    given = parser.parse_args()
    program, side = given.programs / "yoke", given.side
    with tempfile.TemporaryDirectory() as folder:
        matrix = Path(folder, "A.mtx")
        scipy.io.mmwrite(str(matrix), laplacian([10, 10, 10]))
        seconds = [solve(program, matrix, "-o", f"{folder}/x.mtx")[0] for _ in range(ROUNDS)]
        print(f"1,000 rows, from start to exit: {1e3 * np.median(seconds):.0f} ms")

        scales = sparse.diags(np.random.default_rng(1).uniform(1, 2, side**3))
        large = (scales @ laplacian([side, side, side]) @ scales).tocsr()
        for order, a in (("rows", large), ("columns", large.tocsc())):
            scipy.io.mmwrite(str(matrix), a, symmetry="general")
            megabytes = matrix.stat().st_size / 1e6
            options = ["--threads", "1", "--set", "solver={ method = 'jacobi', iterations = 1 }"]
            seconds = [solve(program, matrix, *options)[1] for _ in range(ROUNDS)]
            speed = megabytes / np.median(seconds)
            print(f"{megabytes:.0f} MB in the order of {order}, on one core: {speed:.0f} MB/s")


if __name__ == "__main__":
    main()
