"""A real matrix with complex vectors or modes."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import (
    ITERATIVE,
    assert_solves,
    floating_laplacian,
    laplacian,
    random_array,
    rigid_modes,
    truss,
)

import yoke

A = laplacian()
ROWS = A.shape[0]
B = random_array(ROWS, is_complex=True)


@pytest.mark.parametrize("settings", [{}, ITERATIVE], ids=["auto", "iterative"])
@pytest.mark.parametrize("turn", [1, 1j])
def test_noise_in_one_part_of_b_does_not_make_it_inconsistent(turn, settings):
    a = floating_laplacian()
    exact = B.real - B.real.mean()
    b = turn * (a @ exact + 1e-16j * (1 + B.imag))
    x, report = yoke.solve(a, b, **settings)
    assert (report.rows, report.entries) == (ROWS, a.nnz)
    assert np.linalg.norm(x - turn * exact) < 1e-5 * np.linalg.norm(exact)
    with yoke.Solver(a, **settings) as solver:
        assert solver.solve(b)[0] == pytest.approx(x)
        assert solver.solve(b + 1e-3j, check=False)[1].reason == "inconsistent"


@pytest.mark.parametrize("device", ["cpu", "debug"])
@pytest.mark.parametrize("hint", ["none", "blocks", "coords", "near_nullspace"])
def test_complex_b_gains_from_nodes_as_a_real_one_does(hint, device):
    a, coords = truss()
    b = random_array(a.shape[0], 2, is_complex=True)
    exact = sla.spsolve(a.tocsc().astype(complex), b)
    hints = {
        "coords": {"coords": coords},
        "near_nullspace": {"near_nullspace": rigid_modes(coords), "block_size": 2},
    }
    settings = {"method": "cg", "preconditioner": "amg", "device": device, **hints.get(hint, {})}
    with yoke.Solver(a.tobsr((2, 2)) if hint == "blocks" else a, **settings) as solver:
        real = solver.solve(b.real)[1].iterations
        for given in (b, np.asfortranarray(b)):
            x, report = solver.solve(given)
            assert np.linalg.norm(x - exact) < 1e-5 * np.linalg.norm(exact)
            assert report.iterations <= (1.2 if hint in hints else 1.6) * real


def test_real_and_complex_solves_both_follow_updates_and_limits():
    with yoke.Solver(A, **ITERATIVE) as solver:
        for step in range(1, 4):
            a = A + sp.diags(np.linspace(0, 0.01 * step, ROWS))
            solver.update(a)
            for b in (B, B.real):
                x, report = solver.solve(b, rtol=1e-11)
                assert_solves(a, x, b, 1e-11)
                assert solver.solve(b, rtol=1e-2)[1].iterations < report.iterations / 2
                assert step == 1 or report.kept == "coarse_levels"


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_real_preconditioner_takes_each_part_by_itself(order):
    m = yoke.Solver(A, **ITERATIVE).aspreconditioner()
    b = np.array(random_array(ROWS, 3, is_complex=True), order=order)
    assert np.array_equal(m @ b, m @ b.real + 1j * (m @ b.imag))


def test_complex_modes_need_a_complex_b():
    a, modes = floating_laplacian(), np.full(ROWS, 1 + 2j)
    x, _ = yoke.solve(a, B + 1j, nullspace=modes)
    assert_solves(a, x, B - B.mean(), 2e-8)
    with pytest.raises(ValueError, match="modes are complex"):
        yoke.solve(a, B.real, nullspace=modes)


def test_a_value_that_is_not_finite_is_named_by_its_row():
    a, coords = truss()
    b = np.ones(a.shape[0], complex)
    b.imag[37] = np.inf
    with pytest.raises(ValueError, match="row 37, column 0"):
        yoke.solve(a, b, coords=coords)


@pytest.mark.parametrize("device", ["cpu", "debug"])
def test_each_part_of_a_floating_solid_may_turn(device):
    held, coords = truss(100, 40)
    a = (held - sp.diags(np.repeat(coords[:, 0] == 0, 2) * 10.0)).tocsr()
    rigid = np.linalg.qr(rigid_modes(coords))[0]
    exact = random_array(a.shape[0], is_complex=True)
    exact -= rigid @ (rigid.T @ exact)
    x, _ = yoke.solve(a, a @ exact, coords=coords, device=device, **ITERATIVE)
    assert np.linalg.norm(x - exact) < 1e-5 * np.linalg.norm(exact)
