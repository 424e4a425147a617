#!/usr/bin/env python3
"""Prints the bandwidth of each GPU kernel that takes over 5% of iterations, by Nsight Compute."""

import argparse
import csv
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from programs import CPU_WORKLOADS, DIRECTLY, measure
from tables import print_markdown, workload_of

BYTES, NANOSECONDS = "dram__bytes.sum", "gpu__time_duration.sum"
LEAST_SHARE = 0.05
LAST_OF_ITERATION = "RecordIteration"
# The profiler takes 20 ms a launch, so it passes over those that only a set-up has.
KERNELS_OF_SOLVES = (
    f"Product|Combine|ApplyDiagonal|Rounded|Quads|Direction|Steps|Replace|{LAST_OF_ITERATION}"
)
# After the first, so many have one update in double, as is usual for the rounded CG.
ITERATIONS = 4
PROFILER = [
    *("ncu", "--csv", "--page", "raw", "--print-units", "base"),
    *("--clock-control", "none", "--cache-control", "none"),
    *("--metrics", f"{BYTES},{NANOSECONDS}"),
    *("--kernel-name-base", "demangled", "--kernel-name", f"regex:{KERNELS_OF_SOLVES}"),
]
Launch = dict[str, str]


def later_iterations(solve: list[str]) -> list[Launch]:
    limit = f"solver.max_iterations={1 + ITERATIONS}"
    command = [*PROFILER, *solve, "--no-baseline", "--repeat", "1", "--set", limit]
    # The solve does not converge, so its exit code is 1.
    printed = subprocess.run(command, check=False, stdout=subprocess.PIPE, text=True).stdout
    launches = list(csv.DictReader(line for line in printed.splitlines() if line.startswith('"')))
    ends = [k for k, launch in enumerate(launches) if LAST_OF_ITERATION in launch["Kernel Name"]]
    if len(ends) <= ITERATIONS:
        raise SystemExit(f"error: ncu saw no whole iterations:\n{printed[-500:]}")
    return launches[ends[0] + 1 : ends[ITERATIONS] + 1]


def total(launches: list[Launch], metric: str) -> float:
    return sum(float(launch[metric].replace(",", "")) for launch in launches)


def rows_of(programs: Path, workload: str) -> Iterator[list[str]]:
    """The launches of one kernel with one number of blocks count together."""
    solve = [str(programs / "yoke-bench"), "--device", "gpu", workload]
    (run,) = measure(DIRECTLY, solve)
    launches = later_iterations(solve)
    kernels: dict[tuple[str, str], list[Launch]] = defaultdict(list)
    for launch in launches:
        name = re.findall(rf"\w*(?:{KERNELS_OF_SOLVES})\w*", launch["Kernel Name"])[0]
        kernels[name, launch["Grid Size"].strip("(").split(",")[0]].append(launch)
    for (name, blocks), own in kernels.items():
        share = total(own, NANOSECONDS) / total(launches, NANOSECONDS)
        if share > LEAST_SHARE:
            rate = 1e9 * total(own, BYTES) / total(own, NANOSECONDS)
            figures = [f"{share:.0%}", f"{rate / run['copy_bytes_per_second']:.0%}"]
            yield [f"`{workload_of(run)}`", name, blocks, str(len(own)), *figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="NAME[:SIZE]", default=CPU_WORKLOADS)
    parser.add_argument("--programs", type=Path, default=Path("build"), help="the build folder")
    options = parser.parse_args()
    columns = ["Workload", "Kernel", "Blocks", "Launches", "Of the time", "Of the copy's rate"]
    rows = (row for name in options.workloads for row in rows_of(options.programs, name))
    print_markdown(columns, rows)


if __name__ == "__main__":
    main()
