"""Starts the benchmark programs, alone or on several ranks, and reads their records."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tables import Record

ROOT = Path(__file__).resolve().parent.parent
CPU_WORKLOADS = ["poisson", "q1", "jumps", "convection", "elastic", "tets"]


class Launcher(NamedTuple):
    words: list[str]
    environment: dict[str, str]


DIRECTLY = Launcher([], {})

# Open MPI refuses to start as root otherwise, and in a container that is the only user.
EVEN_AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def pinned_threads(count: int) -> Launcher:
    return Launcher(
        [], {"OMP_NUM_THREADS": str(count), "OMP_PLACES": "cores", "OMP_PROC_BIND": "close"}
    )


def pinned_ranks(count: int) -> Launcher:
    """One thread each, on a core of its own."""
    words = ["mpirun", "-n", str(count), "--bind-to", "core"]
    return Launcher(words, EVEN_AS_ROOT | {"OMP_NUM_THREADS": "1"})


def loose_ranks(count: int, threads: int | None = None) -> Launcher:
    """Not bound to cores, and free to outnumber them."""
    environment = EVEN_AS_ROOT | {
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    if threads:
        environment["OMP_NUM_THREADS"] = str(threads)
    return Launcher(["mpirun", "-n", str(count), "--bind-to", "none"], environment)


def physical_cores() -> int:
    """How many cores this process may use, counting a core's hardware threads once."""
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    try:
        return len({Path(siblings.format(cpu)).read_text() for cpu in os.sched_getaffinity(0)})
    except (AttributeError, OSError):
        return os.cpu_count() or 1


def build(targets: Sequence[str], jobs: int) -> Path:
    folder = ROOT / "build-bench"
    for command in (
        ["cmake", "-S", str(ROOT), "-B", str(folder), "-DYOKE_BENCH=ON", "-DYOKE_TESTS=OFF"],
        ["cmake", "--build", str(folder), "--parallel", str(jobs), "--target", *targets],
    ):
        subprocess.run(command, stdout=sys.stderr, check=True)
    return folder


def repeated(option: str, values: Sequence[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


def measure(launcher: Launcher, program: Sequence[str]) -> Iterator[Record]:
    """Yields each record as it is printed, and only then raises if the program failed."""
    command = [*launcher.words, *program]
    print(shlex.join(command), file=sys.stderr)
    environment = os.environ | launcher.environment
    has_records = False
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            if line.startswith("{"):
                has_records = True
                yield json.loads(line)
    # Exit 1 is a run that did not converge, which the tables show.
    if process.returncode not in (0, 1) or not has_records:
        raise subprocess.CalledProcessError(process.returncode, shlex.join(command))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)
