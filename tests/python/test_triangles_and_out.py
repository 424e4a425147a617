"""`symmetric=True`, and what a failed solve leaves of b."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import ITERATIVE, ROWS, convection, laplacian, random_array, scrambled

import yoke

X = random_array(ROWS)
HOPELESS = {"method": "jacobi", "max_iterations": 3}
FORMS = {
    "lower": lambda a: sp.tril(a, format="csr"),
    "upper": lambda a: sp.triu(a, format="coo"),
    "scrambled": lambda a: scrambled(sp.triu(a, format="csr")),
    "blocks": lambda a: sp.tril(a).tobsr((3, 3)),
    "dense": lambda a: np.triu(a.toarray()),
    "whole": lambda a: a,
}


def symmetric_matrix(seed):
    scale = sp.diags(1 + np.random.default_rng(seed).random(ROWS))
    lower = sp.tril(scale @ laplacian() @ scale, -1)
    return (lower + lower.T + 17 * sp.identity(ROWS)).tocsr()


@pytest.mark.parametrize("device", ["cpu", "debug"])
@pytest.mark.parametrize("form", FORMS)
def test_a_triangle_stands_for_the_whole_in_updates_too(form, device):
    a, half = symmetric_matrix(0), FORMS[form]
    with yoke.Solver(half(a), symmetric=True, device=device, **ITERATIVE) as solver:
        for following in (symmetric_matrix(1), (a @ a + (a @ a).T).tocsr(), (1 + 1j) * a, a):
            x, report = solver.solve(a @ X, rtol=1e-11)
            np.testing.assert_allclose(x, X, atol=1e-8)
            assert report.warnings == []
            a = following
            solver.update(half(a))


def test_what_is_no_triangle_is_refused():
    a = laplacian()
    with yoke.Solver(sp.tril(a), symmetric=True) as solver:
        with pytest.raises(ValueError, match=r"both \(0, 1\) and \(1, 0\)"):
            solver.update(convection())
        np.testing.assert_allclose(solver.solve(a @ X)[0], X, atol=1e-5)
    with pytest.raises(ValueError, match="not for an operator"):
        yoke.Solver(sla.aslinearoperator(a), symmetric=True)
    assert "symmetric=True" in yoke.solve(sp.tril(a), X)[1].warnings[-1]


@pytest.mark.parametrize("step", [1, 2, -1])
@pytest.mark.parametrize("is_guess", [False, True])
def test_a_failed_solve_leaves_b(step, is_guess):
    a, b = laplacian(), random_array(2 * ROWS)[::step][:ROWS]
    guess, out = b if is_guess else None, b
    before = b.copy()
    best, _ = yoke.solve(a, b, guess, check=False, **HOPELESS)
    with pytest.raises(yoke.ConvergenceError) as failure:
        yoke.solve(a, b, guess, out=out, **HOPELESS)
    np.testing.assert_array_equal(b, before)
    np.testing.assert_allclose(failure.value.x, best)

    assert yoke.solve(a, b, guess, out=out, check=False, **HOPELESS)[0] is out
    np.testing.assert_allclose(out, best)
