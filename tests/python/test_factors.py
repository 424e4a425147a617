"""The direct solver in a process that goes on: new values, threads, signals and other libraries."""

import contextlib
import ctypes
import ctypes.util
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from processes import run_python

import yoke

DIRECT = {"method": "direct", "device": "cpu"}


def random_graph(rows, seed=0):
    """Its factors are dense, and so take far longer than a solve with them."""
    rng = np.random.default_rng(seed)
    links = (rng.uniform(-1, 1, 5 * rows), rng.integers(rows, size=(2, 5 * rows)))
    return (sp.coo_matrix(links, (rows, rows)) + 5 * sp.identity(rows)).tocsr()


def with_values(a, values):
    return sp.csr_matrix((values, a.indices, a.indptr), a.shape)


def changed(a, share):
    return with_values(a, a.data * (1 + share * np.random.default_rng(1).uniform(-1, 1, a.nnz)))


def checked_report(solver, a, **limits):
    exact = np.random.default_rng(2).normal(size=a.shape[0])
    x, report = solver.solve(a @ exact, **limits)
    assert np.linalg.norm(x - exact) < 1e-6 * np.linalg.norm(exact)
    return report


def kept_after(solver, a, **limits):
    solver.update(a)
    return checked_report(solver, a, **limits).kept


def test_old_factors_serve_a_small_change_and_the_ordering_any():
    a = random_graph(3000)
    with yoke.Solver(a, **DIRECT) as solver:
        assert checked_report(solver, a).kept == "nothing"
        assert kept_after(solver, changed(a, 1e-5)) == "everything"
        assert kept_after(solver, changed(a, 0.5)) == "ordering"


def test_old_factors_never_give_an_unchecked_answer():
    a = random_graph(3000)
    with yoke.Solver(a, iterations=1, **DIRECT) as solver:
        checked_report(solver, a)
        assert kept_after(solver, changed(a, 1e-5)) == "ordering"


def test_new_values_may_need_other_pivots_or_another_form():
    pattern = sp.kron(random_graph(200), np.ones((2, 2)), "csr")
    pattern.sort_indices()
    entries = pattern.tocoo()
    rows, columns = entries.row % 2, entries.col % 2
    with yoke.Solver(
        with_values(pattern, pattern.data * (1 + 2 * (rows == columns))), **DIRECT
    ) as solver:
        for block in (
            [[2, -1], [1, 2]],
            [[3, 1], [-2, 1]],
            [[1e-9, 1], [2, 1e-9]],
            [[2, -1], [1, 2]],
        ):
            kept_after(solver, with_values(pattern, pattern.data * np.array(block)[rows, columns]))


def test_solvers_in_two_threads_give_the_bits_that_they_give_alone():
    def steps(a):
        x = np.ones(a.shape[0])
        for step in range(5):
            x, _ = yoke.solve(a * (1 + step), x, threads=1, **DIRECT)
        return x

    matrices = [random_graph(900), random_graph(700, seed=1) * (1 + 1j)]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(steps, matrices))
    for a, x in zip(matrices, together, strict=True):
        assert np.array_equal(x, steps(a))


def interrupt_a_factorisation():
    """The signal comes once the factors have begun to fill their memory."""

    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    def interrupt():
        while resident_bytes() < before + 80e6:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    def hear(*_):
        # That is refused if MUMPS runs on this thread, and otherwise waits its turn.
        with contextlib.suppress(ValueError):
            solve_beside()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, hear)
    a = random_graph(7000) * (1 + 1j)
    before = resident_bytes()
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        yoke.solve(a, np.ones(7000), threads=1, **DIRECT)
    solve_beside()


def test_ctrl_c_stops_a_factorisation_and_the_next_one_works():
    run_python("-c", "import test_factors; test_factors.interrupt_a_factorisation()")


def solve_beside(*libraries):
    for library in libraries:
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    a = random_graph(500)
    with yoke.Solver(a, **DIRECT) as solver:
        checked_report(solver, a)


@pytest.mark.parametrize("name", ["dmumps", "mpi_mpifh", "blas"])
def test_the_process_may_have_its_own_mumps_mpi_or_blas(name):
    """MPI is not started, so a call of the real one in place of MUMPS's stand-in would abort."""
    library = ctypes.util.find_library(name)
    if library is None:
        pytest.skip(f"there is no lib{name}")
    run_python("-c", f"import test_factors; test_factors.solve_beside({library!r})")


def test_the_process_may_have_its_own_malloc_too(monkeypatch):
    allocator, blas = map(ctypes.util.find_library, ("jemalloc", "blas"))
    if allocator is None or blas is None:
        pytest.skip("there is no jemalloc or no BLAS")
    monkeypatch.setenv("LD_PRELOAD", allocator)
    run_python("-c", f"import test_factors; test_factors.solve_beside({blas!r})")


@pytest.mark.parametrize("given", [None, "", "/elsewhere"])
def test_the_package_points_at_the_cudss_of_pip_unless_told_otherwise(tmp_path, monkeypatch, given):
    folder = tmp_path / "nvidia/cu13/lib"
    folder.mkdir(parents=True)
    (folder / "libcudss.so.1").touch()
    monkeypatch.delenv("YOKE_CUDSS_DIR", raising=False)
    if given is not None:
        monkeypatch.setenv("YOKE_CUDSS_DIR", given)
    program = "import os, yoke; print(os.environ['YOKE_CUDSS_DIR'], end='')"
    found = run_python("-c", program, folder=tmp_path).stdout
    assert found == (str(folder) if given is None else given)
