#!/usr/bin/env python3
"""Solves the hard systems with no settings and no factoring, and prints a Markdown table."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from hard_systems import SYSTEMS
from programs import positive
from scipy import sparse
from tables import markdown_lines

COLUMNS = ["System", "Rows", "Solver", "Given up first", "Iterations", "Seconds", "Residual"]


def row_for(name: str, rows: int, command: list[str]) -> list[str]:
    a = sparse.csr_matrix(SYSTEMS[name](rows))
    b = a @ np.random.default_rng(2).standard_normal(a.shape[0])
    with tempfile.TemporaryDirectory() as folder:
        sparse.save_npz(Path(folder, "A"), a, compressed=False)
        np.save(Path(folder, "b"), b)
        files = ["A.npz", "-b", "b.npy", "-o", "x.npy", "--report", "-"]
        run = subprocess.run([*command, *files], cwd=folder, stdout=subprocess.PIPE, check=False)
        if run.returncode not in (0, 1):
            return [f"`{name}`", f"{a.shape[0]:,}", f"exit {run.returncode}", "", "", "", ""]
        x = np.load(Path(folder, "x.npy"))
    report = json.loads(run.stdout)
    solver = f"`{report['solver']['method']}` + `{report['solver']['preconditioner']['method']}`"
    return [
        f"`{name}`",
        f"{a.shape[0]:,}",
        solver + (f": {report['reason']}" if run.returncode else ""),
        str(len(report["attempts"])),
        str(report["iterations"]),
        f"{report['setup_seconds'] + report['solve_seconds']:.1f}",
        f"{np.linalg.norm(b - a @ x) / np.linalg.norm(b):.0e}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="*", default=SYSTEMS, help=", ".join(SYSTEMS))
    parser.add_argument("--rows", type=positive, default=200_000)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--programs", type=Path, default=Path("build"))
    options = parser.parse_args()
    if unknown := [name for name in options.systems if name not in SYSTEMS]:
        parser.error(f"no system is called {unknown[0]}")
    command = [str(options.programs.resolve() / "yoke"), "solve", "--quiet"]
    command += ["--device", options.device, "--set", "solver.allow_direct=false"]
    rows = (row_for(name, options.rows, command) for name in options.systems)
    for line in markdown_lines(COLUMNS, rows):
        sys.stdout.write(line)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
