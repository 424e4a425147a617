#!/usr/bin/env python3
"""Times the whole of `yoke solve`, from its start to its exit."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.io
from programs import positive
from scipy import sparse
from suite.grids import laplacian
from tables import Record, print_markdown

ROUNDS = 7


def solve(program: Path, matrix: Path, *options: str) -> Record:
    """The report, with the `seconds` of the whole command."""
    command = [str(program), "solve", str(matrix), "--quiet", "--report", "-", *options]
    start = time.perf_counter()
    report = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return {"seconds": time.perf_counter() - start, **json.loads(report)}


def median(reports: Sequence[Record], key: str) -> float:
    return statistics.median(float(report[key]) for report in reports)


def time_text(program: Path, folder: Path, side: int) -> None:
    matrix = folder / "A.mtx"
    scipy.io.mmwrite(str(matrix), laplacian([10, 10, 10]))
    reports = [solve(program, matrix, "-o", f"{folder}/x.mtx") for _ in range(ROUNDS)]
    print(f"1,000 rows, from start to exit: {1e3 * median(reports, 'seconds'):.0f} ms")

    scales = sparse.diags(np.random.default_rng(1).uniform(1, 2, side**3))
    large = (scales @ laplacian([side, side, side]) @ scales).tocsr()
    for order, a in (("rows", large), ("columns", large.tocsc())):
        scipy.io.mmwrite(str(matrix), a, symmetry="general")
        megabytes = matrix.stat().st_size / 1e6
        options = ["--threads", "1", "--set", "solver={ method = 'jacobi', iterations = 1 }"]
        reports = [solve(program, matrix, *options) for _ in range(ROUNDS)]
        speed = megabytes / median(reports, "read_seconds")
        print(f"{megabytes:.0f} MB in the order of {order}, on one core: {speed:.0f} MB/s")


def time_numpy(program: Path, folder: Path, side: int) -> None:
    """Poisson's equation from A.npz and b.npy, which are in the page cache, to a new x.npy."""
    a = laplacian([side, side, side])
    b = np.random.default_rng(1).normal(size=a.shape[0])
    matrix, rhs, x = (folder / name for name in ("A.npz", "b.npy", "x.npy"))
    sparse.save_npz(matrix, a, compressed=False)
    np.save(rhs, b)
    os.sync()
    reports = []
    for _ in range(ROUNDS):
        x.unlink(missing_ok=True)
        reports.append(solve(program, matrix, "-b", str(rhs), "-o", str(x)))
    residual = np.linalg.norm(b - a @ np.load(x)) / np.linalg.norm(b)
    phases = {
        "Whole command": "seconds",
        "Reading": "read_seconds",
        "Upload": "upload_seconds",
        "Set-up": "setup_seconds",
        "Solve": "solve_seconds",
    }
    row = [f"{matrix.stat().st_size / 1e6:.0f} MB", reports[-1]["device"], f"{residual:.2e}"]
    row += [f"{median(reports, key):.3f}" for key in phases.values()]
    print(f"Median seconds of {ROUNDS} runs, on a grid of {side}³.\n")
    print_markdown(["File", "Device", "Residual", *phases], [row])


def main() -> None:
    formats = {"mtx": (time_text, 64), "npz": (time_numpy, 256)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", nargs="?", choices=formats, default="mtx")
    parser.add_argument("--programs", type=Path, default=Path("build"))
    parser.add_argument("--side", type=positive, help="of the grid that is read")
    given = parser.parse_args()
    measure, side = formats[given.format]
    with tempfile.TemporaryDirectory() as folder:
        measure(given.programs / "yoke", Path(folder), given.side or side)


if __name__ == "__main__":
    main()
