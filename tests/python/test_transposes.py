"""Solves with the transpose of a solver's matrix."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import (
    ITERATIVE,
    ROWS,
    assert_near,
    convection,
    damped_waves,
    floating_laplacian,
    laplacian,
    random_array,
    truss,
)

import yoke

B = random_array(ROWS)


def transposed(a, how):
    return {False: a, True: a.T, "conjugate": a.conj().T}[how]


def with_another_pattern(seed):
    return (convection() + sp.random(ROWS, ROWS, 2e-3, random_state=seed) / 9).tocsr()


SKEW = sp.diags([1.0, -1.0], [-1, 1], (ROWS, ROWS))
MATRICES = {
    "symmetric": laplacian(),
    "convection": convection(),
    "unsymmetric pattern": with_another_pattern(0),
    "blocks": convection().tobsr((2, 2)),
    "complex": damped_waves(),
    "complex symmetric": (laplacian() + 0.5j * sp.identity(ROWS)).tocsr(),
    "hermitian": (laplacian() + sp.identity(ROWS) + 0.2j * SKEW).tocsr(),
}


@pytest.mark.parametrize("settings", [{}, ITERATIVE, {"device": "debug", **ITERATIVE}], ids=str)
@pytest.mark.parametrize("name", MATRICES)
def test_one_solver_serves_all_three_through_updates(name, settings):
    a = MATRICES[name]
    shifted = (a + sp.diags(1 + B**2)).asformat(a.format)
    with yoke.Solver(a, **settings) as solver:
        for matrix in (a, shifted, 2 * shifted):
            solver.update(matrix)
            for how in (True, False, "conjugate"):
                for b in (B, random_array(ROWS, 2, is_complex=True)):
                    assert_near(solver.solve(b, transpose=how)[0], transposed(matrix, how), b)


def test_values_may_become_and_cease_to_be_symmetric():
    with yoke.Solver(laplacian(), **ITERATIVE) as solver:
        for a in (laplacian(), convection(), laplacian(), convection().T, with_another_pattern(1)):
            solver.update(a)
            assert_near(solver.solve(B, transpose=True)[0], a.T, B)


@pytest.mark.parametrize(("departure", "is_shared"), [(2e-16, True), (1e-9, False)])
def test_a_matrix_that_is_symmetric_but_for_rounding_shares_its_setup(departure, is_shared):
    a, coords = truss()
    a.data *= 1 + departure * np.sign(random_array(a.nnz))
    b = random_array(a.shape[0])
    with yoke.Solver(a, coords=coords, **ITERATIVE) as solver:
        plain, _ = solver.solve(b)
        x, _ = solver.solve(b, transpose=True)
    assert np.array_equal(x, plain) == is_shared
    assert_near(x, a.T, b)


def test_the_null_space_of_a_is_not_taken_for_that_of_its_transpose():
    a = (sp.diags(1 + B**2) @ floating_laplacian()).tocsr()
    b = a.T @ B
    x, _ = yoke.solve(a, b, transpose=True, nullspace="constant")
    assert np.linalg.norm(a.T @ x - b) <= 1e-8 * np.linalg.norm(b)


def test_what_cannot_be_transposed():
    with pytest.raises(ValueError, match="True, False or 'conjugate'"):
        yoke.solve(laplacian(), B, transpose="T")
    with pytest.raises(ValueError, match="operator has no transpose"):
        yoke.solve(sla.aslinearoperator(convection()), B, transpose=True)


@pytest.mark.parametrize("name", ["symmetric", "convection", "complex"])
def test_the_preconditioner_serves_bicg(name):
    a = MATRICES[name]
    b, steps = B.astype(a.dtype), []
    with yoke.Solver(a, **ITERATIVE) as solver:
        x, info = sla.bicg(a, b, M=solver.aspreconditioner(), atol=0, callback=steps.append)
    assert info == 0
    assert len(steps) < 20
    assert_near(x, a, b, 1e-3)
