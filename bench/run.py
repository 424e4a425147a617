#!/usr/bin/env python3
"""Times Yoke beside its peers on the benchmark systems, and prints Markdown tables."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from programs import (
    CPU_WORKLOADS,
    DIRECTLY,
    build,
    measure,
    physical_cores,
    pinned_ranks,
    pinned_threads,
    positive,
    repeated,
)
from tables import IN_DOUBLE, Record, cpu_table, gpu_table

GPU_WORKLOADS = ["poisson", "poisson:100", *CPU_WORKLOADS[1:]]
UNTUNED_WORKLOADS = ["stretched", "rotated", "graded", "shuffled-poisson", "shuffled-tets"]


def yoke_command(options: argparse.Namespace) -> list[str]:
    return [str(options.programs / "yoke-bench"), "--both", *repeated("--set", options.set)]


def run_on_cpu(options: argparse.Namespace) -> Iterator[Record]:
    """Rounds interleave the solvers, so that a busy spell of the machine hits both."""
    yoke = [*yoke_command(options), "--device", "cpu", "--threads", str(options.cores)]
    hypre = [str(options.programs / "yoke-bench-hypre"), "--both"]
    for _ in range(options.rounds):
        for workload in options.workloads or CPU_WORKLOADS:
            yield from measure(pinned_threads(options.cores), [*yoke, "--repeat", "1", workload])
            yield from measure(pinned_ranks(options.cores), [*hypre, "--repeat", "1", workload])


def run_on_gpu(options: argparse.Namespace) -> Iterator[Record]:
    workloads = options.workloads or GPU_WORKLOADS
    variants = [f"default {options.gpu}", f"{IN_DOUBLE} {options.gpu} solver.precision=double"]
    command = [*yoke_command(options), *repeated("--variant", variants), *workloads]
    return measure(DIRECTLY, command)


def spelt_out(workloads: Sequence[str]) -> list[str]:
    groups = {"untuned": UNTUNED_WORKLOADS}
    return [name for word in workloads for name in groups.get(word, [word])]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="NAME[:SIZE]", help="or `untuned`; default: the main six")
    add("--device", choices=["cpu", "gpu"], action="append", help="default: cpu; may be repeated")
    add("--gpu", default="gpu", metavar="DEVICE", help="what `--device gpu` uses: gpu:N or debug")
    add("--cores", type=positive, default=physical_cores(), help="threads, and ranks of hypre")
    add("--rounds", type=positive, default=3, help="on the CPU, the best of this many counts")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting of Yoke")
    add("--programs", type=Path, metavar="DIR", help="use the programs there, and build nothing")
    add("--records", type=Path, metavar="FILE", help="also write each run there as it ends")
    return parser.parse_intermixed_args()


def main() -> None:
    options = parse_options()
    options.workloads = spelt_out(options.workloads)
    devices = options.device or ["cpu"]
    targets = ["yoke-bench", "yoke-bench-hypre"] if "cpu" in devices else ["yoke-bench"]
    options.programs = (options.programs or build(targets, options.cores)).resolve()
    lines: list[str] = []
    for device, run, table in (("cpu", run_on_cpu, cpu_table), ("gpu", run_on_gpu, gpu_table)):
        if device not in devices:
            continue
        records = []
        for record in run(options):
            records.append(record)
            lines.append(json.dumps(record) + "\n")
            if options.records:
                options.records.write_text("".join(lines))
        print(table(records), flush=True)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
