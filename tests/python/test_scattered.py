"""Systems that are so large and so badly numbered that the CPU reorders them."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import ITERATIVE, assert_solves, laplacian, random_array

import yoke

SIDE = 370
ON_CPU = {"device": "cpu", **ITERATIVE}
ORDER = np.random.default_rng(1).permutation(SIDE**2)


@pytest.fixture(scope="module")
def a():
    return laplacian(SIDE).tocsr()[ORDER][:, ORDER]


def test_the_answer_is_in_the_given_order(a):
    b = random_array(SIDE**2, 2)
    x, report = yoke.solve(a, b, **ON_CPU)
    assert_solves(a, x, b)
    assert report.placement["reorder"]
    _, plain = yoke.solve(laplacian(SIDE), b, **ON_CPU)
    assert "reorder" not in plain.placement
    assert report.iterations <= 1.2 * plain.iterations


def test_the_setting_decides_for_any_method(a):
    b = random_array(SIDE**2)
    _, kept = yoke.solve(a, b, placement={"reorder": False}, **ON_CPU)
    assert kept.placement["reorder"] is False
    named = {"device": "cpu", "method": "cg", "preconditioner": {"method": "jacobi"}}
    shifted = a + sp.identity(SIDE**2)
    x, asked = yoke.solve(shifted, b, placement={"reorder": True}, **named)
    assert_solves(shifted, x, b)
    _, unasked = yoke.solve(shifted, b, **named)
    assert asked.peak_bytes["cpu"] > unasked.peak_bytes["cpu"] + 10 * a.nnz


def test_new_values_and_a_guess_keep_their_rows(a):
    b = random_array(SIDE**2)
    solver = yoke.Solver(a, **ON_CPU)
    solver.solve(b)
    changed = (a + sp.diags(abs(random_array(SIDE**2, seed=1)))).tocsr()
    solver.update(changed)
    x, _ = solver.solve(b)
    assert_solves(changed, x, b)
    assert solver.solve(b, x0=x)[1].iterations == 1


def test_complex_columns_keep_their_rows(a):
    damped = a + 0.5j * sp.identity(SIDE**2)
    b = random_array(SIDE**2, 2, is_complex=True)
    assert_solves(damped, yoke.solve(damped, b, **ON_CPU)[0], b)


def test_the_preconditioner_is_in_the_given_order(a):
    preconditioner = yoke.Solver(a, **ON_CPU).aspreconditioner()
    assert sla.cg(a, random_array(SIDE**2), M=preconditioner, atol=0, maxiter=30)[1] == 0


def test_a_named_method_sees_the_given_order(a):
    b = random_array(SIDE**2)
    ilu = {"method": "ilu", "ordering": "natural"}
    x = yoke.Solver(a, device="cpu", method="gmres", preconditioner=ilu).aspreconditioner() @ b
    # Nothing is eliminated from a row that has no earlier neighbour, so it holds exactly.
    first = sp.tril(a, -1).getnnz(axis=1) == 0
    assert (a @ x)[first] == pytest.approx(b[first], abs=1e-5)
