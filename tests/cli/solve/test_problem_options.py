"""Several right-hand sides, complex systems, and what the user knows about the matrix."""

import numpy as np
import pytest
import scipy.sparse as sp
from program import relative_error, relative_residual
from scipy.sparse.linalg import spsolve
from systems import SIDE, cantilever, laplacian, neumann_laplacian, random_vector, rigid_body_modes

ROWS = SIDE**2
COMPLEX_X = random_vector(ROWS, 2) @ [1, 1j]


def test_without_b_it_is_all_ones_and_the_output_says_so(yoke):
    solution = yoke.solve(laplacian(), None)
    assert relative_residual(laplacian(), solution.x, np.ones(ROWS)) <= 1e-8
    assert "all ones" in solution.stdout
    assert "all ones" not in yoke.solve(laplacian(), np.ones(ROWS)).stdout


def test_each_right_hand_side_meets_the_tolerance(each_way):
    a, b = laplacian(), random_vector(ROWS, 4) * [1, 1e-12, 1e12, 0]
    solution = each_way.solve(a, b)
    residuals = [relative_residual(a, solution.x[:, j], b[:, j]) for j in range(3)]
    assert max(residuals) <= 1e-8
    assert not solution.x[:, 3].any()
    assert solution.report["residual"] == pytest.approx(max(residuals), rel=0.01, abs=1e-13)


def hermitian():
    upper = sp.triu(laplacian(), 1) * np.exp(0.3j)
    return upper + upper.conj().T + 4 * sp.identity(ROWS)


@pytest.mark.parametrize(
    ("a", "exact"),
    [
        (hermitian(), COMPLEX_X),
        (laplacian() + 0.5j * sp.identity(ROWS), COMPLEX_X),
        (laplacian(), COMPLEX_X),
        (hermitian(), np.stack([COMPLEX_X, COMPLEX_X.conj()], axis=1)),
    ],
    ids=["hermitian", "complex_symmetric", "real_matrix", "two_columns"],
)
def test_complex(each_way, a, exact):
    assert each_way.solve_and_verify(a, exact).report["rows"] == ROWS


def test_complex_matrix_with_real_b(on_device):
    b = random_vector(ROWS)
    assert relative_residual(hermitian(), on_device.solve(hermitian(), b).x, b) <= 1e-8


def test_constant_nullspace_is_removed_from_b_and_x(each_way):
    a, b = neumann_laplacian(), 1 + random_vector(ROWS)
    x = each_way.solve(a, b, "--nullspace", "constant").x
    assert relative_residual(a, x, b - b.mean()) <= 1e-8
    assert abs(x.mean()) < 1e-12 * abs(x).max()


def test_nullspace_from_a_file_need_not_be_orthogonal(each_way):
    a = sp.block_diag([neumann_laplacian(32)] * 2)
    modes = np.kron([[1.0, 3.0], [0.0, 2.0]], np.ones((32**2, 1)))
    b = 1 + random_vector(2, 32**2)
    x = each_way.solve(a, b.ravel(), nullspace=modes).x
    assert relative_residual(a, x, (b - b.mean(axis=1, keepdims=True)).ravel()) <= 1e-8
    assert abs(x.reshape(2, -1).mean(axis=1)).max() < 1e-12 * abs(x).max()


@pytest.mark.parametrize("hint", ["coords", "near_nullspace", "block_size"])
def test_elasticity_with_each_hint(each_way, hint):
    a, b, nodes = cantilever(length=4, cells_along=80, cells_across=20)
    if hint == "coords":
        solution = each_way.solve(a, b, coords=nodes)
    elif hint == "near_nullspace":
        solution = each_way.solve(a, b, near_nullspace=rigid_body_modes(nodes))
    else:
        solution = each_way.solve(a, b, "--block-size", 2)
    assert relative_residual(a, solution.x, b) <= 1e-8
    assert relative_error(solution.x, spsolve(a.tocsc(), b)) < 1e-5


@pytest.mark.parametrize(
    ("option", "array", "cause"),
    [
        ("--coords", np.ones((5, 3)), "one position for each unknown"),
        ("--coords", np.ones((2, 6)), "--near-nullspace"),
        ("--coords", np.ones((24, 1)), "--near-nullspace"),
        ("--coords", np.full((6, 2), 1j), "real"),
        ("--near-nullspace", np.ones((11, 2)), "12"),
        ("--nullspace", np.ones(13), "12"),
        ("--nullspace", np.ones((12, 2)) * [1, 0], "column 2 is all zeros"),
        ("--x0", np.ones(11), "12"),
        ("--x0", np.ones((12, 2)), "shape of b"),
    ],
)
def test_a_shape_that_does_not_fit_is_refused(yoke, option, array, cause):
    message = yoke.refusal(yoke.save("A", sp.identity(12)), option, yoke.save("given", array))
    assert "given.npy" in message
    assert cause in message


def test_a_block_size_that_does_not_fit_is_refused(yoke):
    a, coords = yoke.save("A", sp.identity(12)), yoke.save("coords", np.ones((4, 3)))
    assert "does not divide the 12 rows" in yoke.refusal(a, "--block-size", 5)
    assert "--block-size is 2" in yoke.refusal(a, "--block-size", 2, "--coords", coords)
