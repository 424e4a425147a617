"""The error of an answer, where its residual misleads."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as la
from problems import ITERATIVE, ROWS, SIDE, convection, floating_laplacian, laplacian, random_array

import yoke


def relative_error(x, exact):
    return np.linalg.norm(x - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize("penalty", [1e8, 1e12, 1e20])
@pytest.mark.parametrize("inside", [floating_laplacian, convection])
def test_an_operator_with_penalty_rows_is_solved_inside_too(penalty, inside):
    is_wall = np.arange(ROWS) < SIDE
    a = (inside() + sp.diags(penalty * is_wall)).tocsc()
    b = penalty * is_wall * (1 + random_array(ROWS) ** 2) + 0.01
    x, report = yoke.solve(la.aslinearoperator(a), b)
    assert relative_error(x, la.spsolve(a, b)) < 1e-5
    assert report.error_estimate < 1e-5


@pytest.mark.parametrize("link", [1e-8, 1e-11])
def test_an_operator_with_a_weak_link(link):
    ends = sp.csr_matrix(([1.0, -1.0], ([0, 0], [ROWS - 1, ROWS])), (1, 2 * ROWS))
    a = sp.block_diag([laplacian(), floating_laplacian()]) + 1e3 * link * ends.T @ ends
    b = np.r_[np.ones(ROWS), np.zeros(ROWS)]
    x, _ = yoke.solve(la.aslinearoperator(a), b)
    # No current crosses the link, so the second body takes the value at its first end.
    held = la.spsolve(laplacian().tocsc(), b[:ROWS])
    assert relative_error(x, np.r_[held, np.full(ROWS, held[-1])]) < 1e-5


@pytest.mark.parametrize("bodies", [1, 2])
def test_an_operator_with_no_solution(bodies):
    a = sp.block_diag([floating_laplacian(8)] * bodies)
    b = random_array(64 * bodies)
    x, report = yoke.solve(la.aslinearoperator(a), b, check=False)
    assert report.reason == "inconsistent"
    assert relative_error(x, np.linalg.pinv(a.toarray(), 1e-10) @ b) < 1e-6


def test_an_operator_whose_null_space_is_none_is_refused():
    with pytest.raises(ValueError, match="does not annul"):
        yoke.solve(la.aslinearoperator(laplacian()), np.ones(ROWS), nullspace="constant")


@pytest.mark.parametrize("side", [12, 80])
def test_spsolve_keeps_the_flow_through_a_pore_network(side):
    pores = np.arange(side**2).reshape(side, side)
    pick = sp.identity(side**2, format="csr")
    ends = [(pores[1:], pores[:-1]), (pores[:, 1:], pores[:, :-1])]
    drops = sp.vstack([pick[u.ravel()] - pick[v.ravel()] for u, v in ends])
    whole = (drops.T @ sp.diags(1e-12 * np.exp(2 * random_array(drops.shape[0]))) @ drops).tocsr()
    inner = pores[1:-1].ravel()
    pressure = np.zeros(side**2)
    pressure[pores[0]], pressure[pores[-1]] = 101425, 101325
    a, b = whole[inner][:, inner], -whole[inner] @ pressure

    exact = pressure.copy()
    exact[inner], pressure[inner] = la.spsolve(a.tocsc(), b), yoke.spsolve(a, b)
    inflow, outflow = (whole[pores[end]] @ pressure for end in (0, -1))
    assert inflow.sum() == pytest.approx((whole[pores[0]] @ exact).sum(), rel=1e-8)
    assert outflow.sum() == pytest.approx(-inflow.sum(), rel=1e-8)


def test_spsolve_stops_at_a_tolerance_that_is_given():
    a, exact = laplacian(), random_array(ROWS)
    assert relative_error(yoke.spsolve(a, a @ exact, **ITERATIVE), exact) < 1e-14
    assert relative_error(yoke.spsolve(a, a @ exact, rtol=1e-4, **ITERATIVE), exact) > 1e-8


def test_an_update_may_cut_a_body_loose():
    a = sp.block_diag([laplacian(), laplacian()], "csr")
    loose = sp.block_diag([laplacian(), floating_laplacian()], "csr")
    b = np.ones(2 * ROWS)
    with yoke.Solver(a, **ITERATIVE) as solver:
        first, _ = solver.solve(b)
        solver.update(loose)
        x, report = solver.solve(b, check=False)
        assert report.reason == "inconsistent"
        assert relative_error(x, np.r_[first[:ROWS], np.zeros(ROWS)]) < 1e-6
        solver.update(a)
        assert relative_error(solver.solve(b)[0], first) < 1e-6
