"""The user's own preconditioners and preconditioning matrices, and complex operators."""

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
    laplacian,
    random_array,
)

import yoke

B = random_array(ROWS)
COMPLEX_B = random_array(ROWS, is_complex=True)


def incomplete_factors(a):
    return sla.spilu(a.tocsc(), drop_tol=1e-2).solve


FORMS = {
    "function": incomplete_factors,
    "operator": lambda a: sla.LinearOperator(a.shape, incomplete_factors(a), dtype=a.dtype),
    "solver": lambda a: yoke.Solver(a, **ITERATIVE),
    "factors": lambda a: yoke.Solver(a, method="direct"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", [sp.csr_matrix, sla.aslinearoperator])
@pytest.mark.parametrize("make", [laplacian, convection, damped_waves])
def test_each_form_of_a_preconditioner(make, kind, form):
    a = make()
    with yoke.Solver(kind(a), preconditioner=FORMS[form](a)) as solver:
        for b in (B, COMPLEX_B):
            x, report = solver.solve(b, rtol=1e-10)
            assert_near(x, a, b, 1e-8)
            assert report.solver["preconditioner"]["method"] == "user"
            assert report.iterations < 60


@pytest.mark.parametrize("device", ["cpu", "debug"])
def test_a_real_preconditioner_serves_new_values_that_are_complex(device):
    a = laplacian()
    with yoke.Solver(a, preconditioner=FORMS["operator"](a), device=device) as solver:
        for matrix in (a, 2 * a, a + 0.01j * sp.identity(ROWS)):
            solver.update(matrix)
            assert_near(solver.solve(B)[0], matrix, B)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_the_scale_of_a_preconditioner_hides_no_error(scale):
    """A stiff stretch of a chain, whose motion a diagonal preconditioner does not see."""
    links = np.where(abs(np.arange(101) - 50) < 10, 1e9, 1.0)
    a = sp.diags([-links[1:-1], links[:-1] + links[1:], -links[1:-1]], [-1, 0, 1], format="csr")
    exact = 1 + random_array(100) / 9
    x, _ = yoke.solve(a, a @ exact, preconditioner=lambda r: scale * r / a.diagonal())
    assert abs(x - exact).max() < 1e-4


def test_bad_preconditioners():
    a = convection()
    for bad, cause in [
        (a, "preconditioner_matrix"),
        (sla.aslinearoperator(laplacian(5)), r"shape \(25, 25\)"),
        (lambda r: r[1:], "wrong size"),
        (lambda r: 1j * r, "is complex"),
        ("user", "function that a program gives"),
    ]:
        with pytest.raises(ValueError, match=cause):
            yoke.solve(a, B, preconditioner=bad)
    with pytest.raises(ZeroDivisionError):
        yoke.solve(a, B, preconditioner=lambda r: 1 / 0)
    for useless in (np.zeros_like, lambda r: r * np.nan):
        with pytest.raises(yoke.ConvergenceError):
            yoke.solve(a, B, preconditioner=useless)
    with pytest.raises(ValueError, match="no transpose"):
        yoke.solve(a, B, preconditioner=np.copy, transpose=True)


@pytest.mark.parametrize("p", [None, convection(), damped_waves()], ids=["none", "real", "complex"])
def test_a_complex_operator(p):
    a = damped_waves()
    x, _ = yoke.solve(sla.aslinearoperator(a), B, preconditioner_matrix=p)
    assert_near(x, a, B)


@pytest.mark.parametrize("kind", [sp.csr_matrix, sla.aslinearoperator])
def test_a_preconditioner_from_another_matrix(kind):
    p = laplacian()
    a = p + 0.05 * p @ p
    with yoke.Solver(kind(a), preconditioner_matrix=p, **ITERATIVE) as solver:
        assert solver.shape == (ROWS, ROWS)
        for factor, new_p in [(1, None), (2, None), (30, 30 * p)]:
            solver.update(kind(factor * a), preconditioner_matrix=new_p)
            x, report = solver.solve(B, rtol=1e-9)
            assert_near(x, factor * a, B)
            assert report.iterations < 30
        with pytest.raises(ValueError, match="preconditioner_matrix has 25 rows"):
            solver.update(kind(a), preconditioner_matrix=laplacian(5))
        assert_near(solver.solve(B)[0], 30 * a, B)
