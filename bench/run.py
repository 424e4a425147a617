#!/usr/bin/env python3
"""Times Yoke beside its peers on the benchmark systems, and prints Markdown tables."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tables import Record, cpu_table, gpu_table

ROOT = Path(__file__).resolve().parent.parent
CPU_WORKLOADS = ["poisson", "q1", "jumps", "convection", "elastic", "tets"]
GPU_WORKLOADS = ["poisson", "poisson:100", *CPU_WORKLOADS[1:]]


def physical_cores() -> int:
    """How many cores this process may use, counting a core's hardware threads once."""
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    try:
        return len({Path(siblings.format(cpu)).read_text() for cpu in os.sched_getaffinity(0)})
    except (AttributeError, OSError):
        return os.cpu_count() or 1


def build(devices: Sequence[str], jobs: int) -> Path:
    folder = ROOT / "build-bench"
    targets = ["yoke-bench", "yoke-bench-hypre"] if "cpu" in devices else ["yoke-bench"]
    for command in (
        ["cmake", "-S", str(ROOT), "-B", str(folder), "-DYOKE_BENCH=ON", "-DYOKE_TESTS=OFF"],
        ["cmake", "--build", str(folder), "--parallel", str(jobs), "--target", *targets],
    ):
        subprocess.run(command, stdout=sys.stderr, check=True)
    return folder


def measure(command: Sequence[str], environment: dict[str, str]) -> list[Record]:
    print(*command, file=sys.stderr)
    done = subprocess.run(
        command, env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=False
    )
    records = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    # Exit 1 is a run that did not converge, which the table shows.
    if done.returncode not in (0, 1) or not records:
        raise subprocess.CalledProcessError(done.returncode, command)
    return records


def yoke_command(options: argparse.Namespace, device: str) -> list[str]:
    settings = [word for setting in options.set for word in ("--set", setting)]
    return [str(options.programs / "yoke-bench"), "--device", device, "--both", *settings]


def run_on_cpu(options: argparse.Namespace) -> list[Record]:
    """Rounds interleave the solvers, so that a busy spell of the machine hits both."""
    cores = str(options.cores)
    yoke = [*yoke_command(options, "cpu"), "--threads", cores]
    pinned_threads = {"OMP_NUM_THREADS": cores, "OMP_PLACES": "cores", "OMP_PROC_BIND": "close"}
    launcher = ["mpirun", "-n", cores, "--bind-to", "core"]
    hypre = [*launcher, str(options.programs / "yoke-bench-hypre"), "--both"]
    # Open MPI refuses to start as root otherwise, and in a container that is the only user.
    plain_ranks = {
        "OMP_NUM_THREADS": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }
    records = []
    for _ in range(options.rounds):
        for workload in options.workloads or CPU_WORKLOADS:
            records += measure([*yoke, "--repeat", "1", workload], pinned_threads)
            records += measure([*hypre, "--repeat", "1", workload], plain_ranks)
    return records


def run_on_gpu(options: argparse.Namespace) -> list[Record]:
    return measure([*yoke_command(options, "gpu"), *(options.workloads or GPU_WORKLOADS)], {})


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="NAME[:SIZE]", help="default: all")
    add("--device", choices=["cpu", "gpu"], action="append", help="default: cpu; may be repeated")
    add("--cores", type=positive, default=physical_cores(), help="threads, and ranks of hypre")
    add("--rounds", type=positive, default=3, help="on the CPU, the best of this many counts")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting of Yoke")
    add("--programs", type=Path, metavar="DIR", help="use the programs there, and build nothing")
    add("--records", type=Path, metavar="FILE", help="also write every run there, as JSON lines")
    return parser.parse_intermixed_args()


def main() -> None:
    options = parse_options()
    devices = options.device or ["cpu"]
    options.programs = (options.programs or build(devices, options.cores)).resolve()
    lines: list[str] = []
    for device, run, table in (("cpu", run_on_cpu, cpu_table), ("gpu", run_on_gpu, gpu_table)):
        if device not in devices:
            continue
        records = run(options)
        print(table(records), flush=True)
        if options.records:
            lines += (json.dumps(record) + "\n" for record in records)
            options.records.write_text("".join(lines))


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
