import gc
import resource
import weakref
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse.linalg as sla
from problems import laplacian

import yoke


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def test_ten_thousand_rounds_do_not_grow_memory():
    a, b = laplacian(4), np.ones(16)

    def rounds(count):
        for number in range(count):
            # Nothing closes it, so this also shows that dropping a solver frees it.
            solver = yoke.Solver(a, device="cpu", threads=1, allow_direct=number % 2 == 0)
            assert solver.solve(b)[1].status == "converged"
            if number % 10 == 0:
                with pytest.raises(ValueError, match="atol"):
                    solver.solve(b, atol=-1)
        gc.collect()
        return resident_bytes()

    before = rounds(1000)
    assert rounds(10_000) - before < 500_000  # 50 bytes a round.


def test_a_solver_whose_operator_refers_to_it_is_collected():
    class Model:
        def __init__(self):
            self.solver = yoke.Solver(sla.LinearOperator((3, 3), self.double, dtype=float))

        def double(self, x):
            return 2 * x

    model = Model()
    gc.collect()
    assert model.solver.solve([2, 4, 6])[0] == pytest.approx([1, 2, 3])
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


def test_release_memory_leaves_open_solvers_working():
    a = laplacian()
    b = a @ np.ones(a.shape[0])
    with yoke.Solver(a, device="debug", allow_direct=False) as solver:
        yoke.release_memory()
        assert solver.solve(b)[0] == pytest.approx(1)
