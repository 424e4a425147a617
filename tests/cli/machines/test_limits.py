"""Limits on memory and CPU time: control groups, which are faked, and `ulimit`, which is not."""

import contextlib
import os
import resource
import subprocess

import pytest
import scipy.sparse as sp
from program import PROGRAM, environment
from runs import CASES, refusal, run_case, sets
from systems import laplacian, random_vector

MIB = 1 << 20
ON_CPU = ("--device", "cpu", "--threads", "1")
STENCIL = CASES / "stencil_poisson.toml"


def in_group(yoke, memory="max", cpu="max"):
    """The program in a task of a job that has these limits."""
    preloaded = PROGRAM.with_name("libfake_control_group.so")
    if not preloaded.exists():
        pytest.skip("the fake control group was not built")
    top = yoke.folder / "groups"
    (top / "job/task").mkdir(parents=True, exist_ok=True)
    (top / "cgroup").write_text("0::/job/task\n")
    (top / "mountinfo").write_text(f"1 0 0:1 / {top} rw - cgroup2 cgroup2 rw\n")
    (top / "job/memory.max").write_text(f"{memory}\n")
    (top / "job/cpu.max").write_text(f"{cpu} 100000\n")
    return yoke.with_variables(LD_PRELOAD=preloaded, FAKE_PROCESS=top, OMP_NUM_THREADS=None)


def under_ulimit(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


def outcome_of(yoke, *arguments):
    """The exit code, the messages, and the most memory that the kernel could not have dropped."""
    command = [PROGRAM, *arguments, *ON_CPU, "-q"]
    process = {"cwd": yoke.folder, "env": environment(**yoke.variables), "text": True}
    peak = 0
    with subprocess.Popen(command, stderr=subprocess.PIPE, **process) as running:
        while running.poll() is None:
            with open(f"/proc/{running.pid}/statm") as sizes:
                _, resident, of_files, *_ = map(int, sizes.read().split())
            peak = max(peak, (resident - of_files) * resource.getpagesize())
            with contextlib.suppress(subprocess.TimeoutExpired):
                running.wait(0.002)
        return running.returncode, running.stderr.read(), peak


@pytest.mark.parametrize(("mebibytes", "code"), [(40, 3), (70, 3), (100, 3), (130, 3), (500, 0)])
def test_a_solve_stays_within_its_group(yoke, mebibytes, code):
    matrix = yoke.save("A", laplacian(700))
    ended, message, peak = outcome_of(in_group(yoke, mebibytes * MIB), "solve", matrix)
    assert ended == code, message
    assert ("memory" in message) == (code == 3)
    assert peak < mebibytes * MIB


def test_a_case_is_refused_in_advance(yoke):
    message = refusal(in_group(yoke, 200 * MIB), CASES / "cube.toml", "mesh.refine=5", code=3)
    assert "and there are 0.2" in message


@pytest.mark.parametrize("method", ["auto", "cg"])
def test_a_stencil_is_refused_in_advance(yoke, method):
    sizes = ("grid.cells=[256,256,256]", f"solver.method={method}")
    message = in_group(yoke, 200 * MIB).run("run", STENCIL, *sets(*sizes), code=3).stderr
    assert "unknowns need about" in message
    assert "0.20 GiB that the job's or container's control group allows" in message


@pytest.mark.slow
def test_the_forecast_for_a_stencil_is_what_it_takes(cpu):
    cells = "grid.cells=[96,96,96]"
    taken = run_case(cpu, STENCIL, cells)["peak_bytes"]["cpu"]
    refused = in_group(cpu, int(0.9 * taken)).run("run", STENCIL, *sets(cells), code=3)
    assert "unknowns need about" in refused.stderr
    assert run_case(in_group(cpu, taken + 48 * MIB), STENCIL, cells)["status"] == "converged"


@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["-v", "-d"])
def test_ulimit_ends_a_solve_with_exit_3(yoke, kind):
    size = (200 if kind == resource.RLIMIT_AS else 100) * MIB
    matrix = yoke.save("A", laplacian(900))
    assert "memory" in yoke.refusal(matrix, *ON_CPU, code=3, **under_ulimit(kind, size))
    arguments = ["run", STENCIL, "--set", "grid.cells=[256,256,256]"]
    assert "`ulimit -" in yoke.run(*arguments, code=3, **under_ulimit(kind, size)).stderr


def test_threads_that_find_no_room_are_exit_3(yoke):
    arguments = [yoke.save("A", laplacian(200)), "--device", "cpu", "--threads", 4096]
    limited = under_ulimit(resource.RLIMIT_AS, 200 * MIB)
    assert "fewer threads" in yoke.refusal(*arguments, code=3, **limited)


@pytest.mark.parametrize(("name", "side"), [("cpu", 400), ("debug", 80)])
def test_what_fits_under_ulimit_is_solved(yoke, name, side):
    arguments = ["solve", yoke.save("A", laplacian(side))]
    limited = under_ulimit(resource.RLIMIT_AS, 300 * MIB)
    result = yoke.with_variables(OMP_NUM_THREADS=None).run(
        *arguments, "--device", name, "--report", "-", **limited
    )
    assert '"threads": 1' in result.stdout


def test_threads_keep_to_the_quota(yoke):
    def threads(quota, *options, ranks=0):
        limited = in_group(yoke.on_ranks(ranks), cpu=quota)
        return limited.solve(sp.eye(3), random_vector(3), *options).report["threads"]

    assert threads(50000) == threads(150000) == 1
    assert threads(200000) == min(2, len(os.sched_getaffinity(0)))
    assert threads(100000, "--threads", 3) == 3
    assert threads(200000, ranks=2) == 1


@pytest.mark.parametrize(("mebibytes", "code"), [(60, 3), (400, 0)])
def test_factors_stay_within_their_group(yoke, mebibytes, code):
    arguments = ["solve", yoke.save("A", laplacian(300)), "--set", "solver.method=direct"]
    ended, message, peak = outcome_of(in_group(yoke, mebibytes * MIB), *arguments)
    assert ended == code, message
    assert ("the direct solver needs about" in message) == (code == 3)
    assert peak < mebibytes * MIB


@pytest.mark.parametrize("mebibytes", [250, 400, 450, 500, 900])
def test_factoring_under_ulimit_never_hangs(yoke, mebibytes):
    """OpenBLAS would retry for ever to get its buffers."""
    arguments = ["solve", yoke.save("A", laplacian(100)), "--set", "solver.method=direct"]
    command = [PROGRAM, *arguments, "--device", "cpu", "--threads", "2"]
    limited = under_ulimit(resource.RLIMIT_AS, mebibytes * MIB)
    result = subprocess.run(command, cwd=yoke.folder, capture_output=True, timeout=120, **limited)
    assert result.returncode == 0 or (result.returncode == 3 and b"memory" in result.stderr)
    assert result.returncode == 0 or mebibytes < 900
