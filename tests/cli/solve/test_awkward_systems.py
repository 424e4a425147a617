"""Systems that trip other solvers: each is solved, or ends with exit 1 and its cause."""

import numpy as np
import pytest
import scipy.sparse as sp
from program import relative_error, relative_residual
from scipy.sparse.linalg import spsolve
from systems import (
    SIDE,
    cantilever,
    convection,
    is_boundary,
    laplacian,
    neumann_laplacian,
    random_vector,
    with_identity_rows,
)

ROWS = SIDE**2
# A smooth field, since a random one hides the error in the modes that converge last.
SMOOTH = 1 + np.outer(np.sin(np.linspace(0, 3, SIDE)), np.linspace(1, 2, SIDE)).ravel()


def saddle_point():
    constraints = sp.kron(sp.identity(12), np.ones((1, 12)))
    return sp.bmat([[laplacian(12), constraints.T], [constraints, None]])


SOLVABLE = {
    "one_by_one": lambda: sp.csr_matrix([[-2.5]]),
    "identity": lambda: sp.identity(5000),
    "zero_diagonal_block": saddle_point,
    "zero_diagonal": lambda: sp.kron(sp.identity(1000), [[0.0, 1.0], [2.0, 0.0]]),
    "negative_definite": lambda: -laplacian(),
    "disconnected": lambda: sp.block_diag([laplacian(), [[3.0]], 100 * laplacian(20)]),
    "identity_boundary_rows": lambda: with_identity_rows(laplacian()),
    "not_symmetric": convection,
}


@pytest.mark.parametrize("name", SOLVABLE)
def test_is_solved(each_way, name):
    a = SOLVABLE[name]()
    each_way.solve_and_verify(a, random_vector(a.shape[0]))


@pytest.mark.parametrize("x0", [None, SMOOTH], ids=["no_guess", "guess"])
def test_zero_right_hand_side(each_way, x0):
    solution = each_way.solve(laplacian(), np.zeros(ROWS), x0=x0)
    assert not solution.x.any()
    assert solution.report["residual"] == 0


def test_exact_guess_is_kept(each_way):
    exact = np.arange(ROWS, dtype=float)
    solution = each_way.solve_and_verify(laplacian(), exact, x0=exact, error=0)
    assert solution.report["iterations"] == 0


@pytest.mark.parametrize("scale", [1e-150, 1e150])
@pytest.mark.parametrize("power_in_x", [0, -1], ids=["x_near_one", "b_near_one"])
def test_extreme_values(each_way, scale, power_in_x):
    each_way.solve_and_verify(scale * laplacian(), scale**power_in_x * SMOOTH)


def test_singular_but_consistent_gives_zero_mean(each_way):
    solution = each_way.solve_and_verify(neumann_laplacian(), SMOOTH - SMOOTH.mean())
    assert abs(solution.x.mean()) < 1e-12


# With rows scaled, the residual may be 1e-6, and the condition number is about 1000.
@pytest.mark.parametrize(
    "a",
    [laplacian() + sp.diags(1e30 * is_boundary()), with_identity_rows(1e-12 * laplacian())],
    ids=["penalty_rows", "identity_beside_tiny_rows"],
)
def test_huge_rows_do_not_hide_the_rest(each_way, a):
    each_way.solve_and_verify(a, SMOOTH, error=1e-3)


def test_warm_started_time_loop_does_not_freeze(each_way):
    step = (sp.identity(ROWS) + 1e-9 * laplacian()).tocsc()
    computed = exact = SMOOTH
    for _ in range(3):
        assert relative_residual(step, computed, computed) < 1e-8
        computed = each_way.solve(step, computed, x0=computed).x
        exact = spsolve(step, exact)
    assert relative_error(computed - SMOOTH, exact - SMOOTH) < 0.1


def test_thin_elastic_part_ends_at_the_rounding_limit(each_way):
    a, b, nodes = cantilever(length=300, cells_along=400, cells_across=2)
    reference = spsolve(a.tocsc(), b)
    assert relative_residual(a, reference, b) > 1e-7

    solution = each_way.solve(a, b, coords=nodes)
    assert solution.report["reason"] == "rounding_limit"
    assert any("rounding" in warning for warning in solution.report["warnings"])
    assert "warning" in solution.stderr
    assert relative_residual(a, solution.x, b) < 1e-4
    assert relative_error(solution.x, reference) < 1e-3

    demanded = each_way.solve(a, b, "--rtol", 1e-8, coords=nodes, code=1)
    assert demanded.report["reason"] == "rounding_limit"


@pytest.mark.parametrize(
    "a", [neumann_laplacian(), sp.block_diag([laplacian(), [[0.0]]])], ids=["neumann", "empty_row"]
)
def test_singular_and_inconsistent_says_so(each_way, a):
    b = 1 + random_vector(a.shape[0])
    solution = each_way.solve(a, b, code=1)
    assert solution.report["reason"] == "inconsistent"
    assert "singular" in solution.stderr
    assert relative_residual(a, solution.x, b) <= 1


def test_tolerance_below_rounding_says_so(each_way):
    a, b = laplacian(), random_vector(ROWS)
    solution = each_way.solve(a, b, "--rtol", 1e-20, code=1)
    assert solution.report["reason"] == "rounding_limit"
    assert "rounding" in solution.stderr
    assert relative_residual(a, solution.x, b) < 1e-11
