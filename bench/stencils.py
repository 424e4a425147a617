#!/usr/bin/env python3
"""Times the generated multigrid on the 7-point Laplacian, and prints a Markdown table.

solvers   OpenMP, SYCL and hypre's PFMG on this CPU, in turns
kernels   One sweep and one norm: a single thread, OpenMP and SYCL
gpu       CUDA through `yoke run`, checked against the CPU
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from programs import (
    DIRECTLY,
    Launcher,
    measure,
    physical_cores,
    pinned_ranks,
    pinned_threads,
    positive,
)
from tables import Record

CASE = """
grid.cells = [{cells}, {cells}, {cells}]
boundary.all.value = 0
solver = {{ method = "gmg", rtol = 1e-8 }}

[problem]
physics = "stencil"
source = {{ file = "source.npy" }}
operator = '''(2*u - u[-1,0,0] - u[1,0,0])/hx^2 + (2*u - u[0,-1,0] - u[0,1,0])/hy^2
            + (2*u - u[0,0,-1] - u[0,0,1])/hz^2'''
"""
TOLERANCE = 1e-8


def write_case(folder: Path, cells: int) -> Path:
    source = np.random.default_rng(1).standard_normal((cells + 1,) * 3, dtype=np.float32)
    np.save(folder / "source.npy", source.T)
    (folder / "case.toml").write_text(CASE.format(cells=cells))
    return folder / "case.toml"


def output_of(launcher: Launcher, *words: Any) -> str:
    settings = [f"{name}={value}" for name, value in launcher.environment.items()]
    command = ["env", *settings, *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def record_of(launcher: Launcher, *words: Any) -> Record:
    record: Record = json.loads(output_of(launcher, *words))
    return record


def build_solver(options: argparse.Namespace, case: Path, target: str) -> Path:
    print(f"building for {target}", file=sys.stderr)
    project = case.parent / target
    compiler = [f"-DCMAKE_CXX_COMPILER={options.sycl}"] * (target == "sycl")
    output_of(
        DIRECTLY, options.programs / "yoke", "generate", case, "--target", target, "-o", project
    )
    output_of(DIRECTLY, "cmake", "-S", project, "-B", project / "build", *compiler)
    output_of(DIRECTLY, "cmake", "--build", project / "build", "-j", physical_cores())
    return project / "build/solver"


def print_row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")


def total_of(record: Record) -> float:
    return float(record["setup_seconds"] + record["solve_seconds"])


def in_ms(seconds: float) -> str:
    return f"{1e3 * seconds:.0f}" if seconds > 0.1 else f"{1e3 * seconds:.3g}"


def times_of(record: Record) -> str:
    return f"{in_ms(total_of(record))} / {in_ms(record['solve_seconds'])} ({record['iterations']})"


def best_of(records: Sequence[Record]) -> Record:
    return min((record for record in records if record["residual"] <= TOLERANCE), key=total_of)


def compare_solvers(options: argparse.Namespace, folder: Path) -> None:
    cores = physical_cores()
    print("Milliseconds, set-up + solve / solve alone (iterations)\n")
    print_head("Unknowns", "PFMG", "OpenMP", "SYCL", "PFMG ÷ OpenMP", "SYCL ÷ OpenMP")
    for cells in options.cells or (128, 256):
        case = write_case(folder, cells)
        peer = [str(options.programs / "yoke-bench-pfmg"), str(cells), str(folder / "source.npy")]
        solvers = {target: build_solver(options, case, target) for target in options.targets}
        runs: dict[str, list[Record]] = {name: [] for name in ("pfmg", *solvers)}
        for _ in range(options.rounds):
            runs["pfmg"] += measure(pinned_ranks(cores), peer)
            for target, solver in solvers.items():
                threads = pinned_threads(cores) if target == "openmp" else DIRECTLY
                runs[target].append(record_of(threads, solver, "--repeat", 3))
        pfmg, openmp, *sycl = map(best_of, runs.values())
        print(f"PFMG was fastest {pfmg['choice']}", file=sys.stderr)
        print_row(
            f"{cells - 1}³",
            times_of(pfmg),
            times_of(openmp),
            times_of(sycl[0]) if sycl else "",
            f"{total_of(pfmg) / total_of(openmp):.1f}",
            f"{total_of(sycl[0]) / total_of(openmp):.2f}" if sycl else "",
        )


def compare_kernels(options: argparse.Namespace, folder: Path) -> None:
    print("Milliseconds (speed-up over one thread)\n")
    print_head("Points", "Kernel", "One thread", "OpenMP", "SYCL")
    for cells in options.cells or (47, 101, 216):
        case = write_case(folder, cells)
        openmp, *sycl = (build_solver(options, case, target) for target in options.targets)
        ways = [(pinned_threads(1), openmp), (pinned_threads(physical_cores()), openmp)]
        ways += [(DIRECTLY, solver) for solver in sycl]
        rounds = [
            [record_of(*way, "--time-kernels") for way in ways] for _ in range(options.rounds)
        ]
        for kernel in ("sweep", "norm"):
            one, *others = np.min(
                [[run[f"{kernel}_seconds"] for run in runs] for runs in rounds], 0
            )
            figures = [f"{in_ms(time)} ({one / time:.1f})" for time in others]
            print_row(f"{(cells - 1) ** 3:.1e}", kernel, in_ms(one), *figures)


def time_gpu(options: argparse.Namespace, folder: Path) -> None:
    print("Milliseconds, set-up + solve / solve alone (iterations)\n")
    print_head("Unknowns", "Device", "Time", "Residual", "Compilation", "Differs from the CPU by")
    for cells in options.cells or (256, 512):
        run = [options.programs / "yoke", "run", write_case(folder, cells), "-q", "--report", "-"]
        run += ["--set", "output.probes={a=[0.3,0.5,0.9],b=[0.8,0.1,0.4],c=[0.5,0.5,0.5]}"]
        cpu = record_of(DIRECTLY, *run, "--device", "cpu")
        on_gpu = [*run, "--device", options.gpu, "--repeat", 3]
        runs = [record_of(DIRECTLY, *on_gpu) for _ in range(options.rounds)]
        gpu = best_of(runs)
        ours, theirs = ([probe["value"] for probe in one["probes"].values()] for one in (gpu, cpu))
        difference = np.abs(np.subtract(ours, theirs)).max() / cpu["extrema"]["value"]["max"]
        print_row(
            f"{cells - 1}³",
            gpu["device"],
            times_of(gpu),
            f"{gpu['residual']:.1e}",
            in_ms(runs[0]["compile_seconds"]),
            f"{difference:.0e}",
        )


COMMANDS: dict[str, Callable[[argparse.Namespace, Path], None]] = {
    "solvers": compare_solvers,
    "kernels": compare_kernels,
    "gpu": time_gpu,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("cells", nargs="*", type=positive, help="cells a side")
    parser.add_argument("--programs", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--sycl", help="a SYCL compiler; without one, SYCL is left out")
    parser.add_argument("--gpu", default="gpu", help="the device of `gpu`")
    parser.add_argument("--rounds", type=positive, default=3)
    options = parser.parse_intermixed_args()
    options.targets = ["openmp", "sycl"] if options.sycl else ["openmp"]
    with tempfile.TemporaryDirectory() as folder:
        COMMANDS[options.command](options, Path(folder))


if __name__ == "__main__":
    main()
