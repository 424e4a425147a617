"""Callbacks, Ctrl-C, threads and forks."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse.linalg as sla
from problems import ITERATIVE, ROWS, assert_solves, convection, laplacian, random_array
from processes import HANG_SECONDS, run_python

import yoke

A = laplacian()
B = random_array(ROWS)


class EnoughError(Exception):
    pass


def give_up(*arguments):
    raise EnoughError


def test_progress_follows_the_iterations():
    calls = []
    with yoke.Solver(A, **ITERATIVE) as solver:
        _, report = solver.solve(B, progress=lambda *call: calls.append(call))
        solver.solve(B)
    assert [iterations for iterations, _ in calls] == list(range(1, report.iterations + 1))
    assert [residual for _, residual in calls] == pytest.approx(report.history)


def test_an_exception_in_progress_stops_only_that_solve():
    out = np.zeros(ROWS)
    with yoke.Solver(A, **ITERATIVE) as solver:
        with pytest.raises(EnoughError):
            solver.solve(B, out=out, progress=give_up, rtol=0.1)
        assert not out.any()
        assert_solves(A, solver.solve(B)[0], B)


def test_an_exception_in_an_operator_stops_the_solve():
    with pytest.raises(EnoughError):
        yoke.solve(sla.LinearOperator(A.shape, matvec=give_up, dtype=float), B)


@pytest.mark.parametrize("call", [lambda solver: solver.solve(B), yoke.Solver.close])
def test_a_callback_cannot_use_its_own_solver(call):
    with yoke.Solver(A, **ITERATIVE) as solver:
        with pytest.raises(RuntimeError, match="own callback"):
            solver.solve(B, progress=lambda *_: call(solver))
        assert_solves(A, solver.solve(B)[0], B)


def test_a_callback_can_use_another_solver():
    answers = []
    x, _ = yoke.solve(A, B, progress=lambda *_: answers.append(yoke.spsolve(A, B)), **ITERATIVE)
    assert_solves(A, x, B)
    assert_solves(A, answers[-1], B)


def interrupt_an_endless_solve():
    """The signal comes from a thread that runs only if the solve releases the GIL."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    solver = yoke.Solver(laplacian(100), method="jacobi", iterations=2**31 - 1, device="cpu")
    b = np.ones(100**2)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    solver.solve(b)


def test_ctrl_c_stops_a_solve():
    program = "import test_threads; test_threads.interrupt_an_endless_solve()"
    result = run_python("-c", program, code=-signal.SIGINT)
    assert "handle.solve" in result.stderr
    assert "KeyboardInterrupt" in result.stderr


def test_solvers_in_two_threads_give_the_bits_that_they_give_alone():
    def steps(a):
        with yoke.Solver(a, threads=1, **ITERATIVE) as solver:
            x = np.ones(a.shape[0])
            for step in range(10):
                solver.update(a * (1 + step))
                x, _ = solver.solve(x)
        return x

    matrices = [laplacian(50), convection(60)]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(steps, matrices))
    for a, x in zip(matrices, together, strict=True):
        assert np.array_equal(x, steps(a))


def test_threads_take_turns_on_one_solver():
    with yoke.Solver(A, threads=1, **ITERATIVE) as solver, ThreadPoolExecutor(4) as pool:
        tolerances = [1e-2, 1e-10] * 20
        results = list(pool.map(lambda rtol: solver.solve(B, rtol=rtol), tolerances))
    for rtol, (x, report) in zip(tolerances, results, strict=True):
        assert_solves(A, x, B, rtol)
        assert report.solver["rtol"] == rtol


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_solve_after_its_parent():
    a, b, settings = laplacian(300), np.ones(300**2), {"device": "cpu", "threads": 2}
    x = yoke.spsolve(a, b, **settings)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        from_child = pool.apply_async(yoke.spsolve, (a, b), settings).get(HANG_SECONDS)
    assert_solves(a, from_child, b)
    assert np.array_equal(from_child, x)
    assert np.array_equal(yoke.spsolve(a, b, **settings), x)
