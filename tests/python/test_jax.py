"""yoke.jax.solve, against finite differences and JAX's own dense solve."""

import numpy as np
import pytest
from problems import ITERATIVE, convection, damped_waves, random_array

import yoke

jax = pytest.importorskip("jax")
sparse = pytest.importorskip("jax.experimental.sparse")
jax.config.update("jax_enable_x64", True)
jnp = jax.numpy

SIDE = 6
ROWS = SIDE**2
TIGHT = {"rtol": 1e-13}


def matrix_maker(a, kind):
    """Its values, and what makes the matrix of others."""
    if kind == "BCSR":
        return a.data, lambda values: sparse.BCSR((values, a.indices, a.indptr), shape=a.shape)
    places = np.column_stack(a.nonzero())
    return a.data, lambda values: sparse.BCOO((values, places), shape=a.shape)


@pytest.mark.parametrize("kind", ["BCOO", "BCSR"])
@pytest.mark.parametrize("shape", [(ROWS,), (ROWS, 2)])
def test_gradients_agree_with_finite_differences(kind, shape):
    values, make = matrix_maker(convection(SIDE), kind)
    b = random_array(*shape)

    @jax.jit
    def loss(values, b):
        return jnp.sin(yoke.jax.solve(make(values), b, **TIGHT, **ITERATIVE)).sum()

    of_values, of_b = jax.grad(loss, (0, 1))(values, b)
    for seed in range(3):
        dv, db = 1e-5 * random_array(len(values), seed=seed), 1e-5 * random_array(*shape, seed=seed)
        change = (loss(values + dv, b + db) - loss(values - dv, b - db)) / 2
        assert np.vdot(of_values, dv) + np.vdot(of_b, db) == pytest.approx(change, rel=1e-6)


@pytest.mark.parametrize("derivative", ["jacfwd", "jacrev", "hessian"])
@pytest.mark.parametrize("a", [convection(3), damped_waves(3)], ids=["real", "complex"])
def test_derivatives_agree_with_those_of_a_dense_solve(a, derivative):
    values, make = matrix_maker(a, "BCOO")
    b = random_array(9, is_complex=True)

    def derived(solve):
        def sizes(scales):
            return jnp.abs(solve(values * scales, b * scales[:9])[:2])

        return getattr(jax, derivative)(sizes)(1 + 0.1 * random_array(len(values)))

    dense = jnp.zeros(a.shape, a.dtype).at[a.nonzero()].set
    expected = derived(lambda values, b: jnp.linalg.solve(dense(values), b))
    found = derived(lambda values, b: yoke.jax.solve(make(values), b))
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_vmap_over_values_and_over_b():
    a = convection(SIDE)
    values, make = matrix_maker(a, "BCOO")
    scales, b = np.array([1.0, 2.0, 5.0]), random_array(4, ROWS)
    over_b = jax.vmap(lambda scale, b: yoke.jax.solve(make(scale * values), b), (None, 0))
    x = jax.jit(jax.vmap(over_b, (0, None)))(scales, b)
    expected = np.linalg.solve(a.toarray(), b.T).T / scales[:, None, None]
    np.testing.assert_allclose(x, expected, atol=1e-7)


def test_padding_and_repeated_entries_in_single_precision():
    dense = convection(SIDE).toarray().astype(np.float32)
    padded = sparse.BCOO.fromdense(dense, nse=np.count_nonzero(dense) + 5)
    for a, factor in [(padded, 1), (sparse.BCSR.from_bcoo(padded), 1), (padded + padded, 2)]:
        x = yoke.jax.solve(a, jnp.ones(ROWS, np.float32))
        assert x.dtype == np.float32
        np.testing.assert_allclose(factor * x, np.linalg.solve(dense, np.ones(ROWS)), rtol=1e-5)


def test_one_setup_serves_both_passes_and_new_values(monkeypatch):
    yoke.release_memory()
    calls = []
    for original in (yoke.Solver.__init__, yoke.Solver.update):

        def counted(*arguments, method=original, **keywords):
            calls.append(method.__name__)
            method(*arguments, **keywords)

        monkeypatch.setattr(yoke.Solver, original.__name__, counted)
    values, make = matrix_maker(convection(SIDE), "BCSR")
    gradient = jax.grad(lambda values: yoke.jax.solve(make(values), jnp.ones(ROWS)).sum())
    first, second = np.asarray(gradient(values)), np.asarray(gradient(2 * values))
    assert calls == ["__init__", "update"]
    np.testing.assert_allclose(first, 4 * second, rtol=1e-6)


def test_failures_are_raised():
    values, make = matrix_maker(convection(SIDE), "BCOO")
    with pytest.raises(ValueError, match="BCOO or BCSR"):
        yoke.jax.solve(jnp.eye(3), jnp.ones(3))
    with pytest.raises(ValueError, match="must be square"):
        yoke.jax.solve(make(values), jnp.ones(3))
    with pytest.raises(Exception, match="ConvergenceError"):
        np.asarray(yoke.jax.solve(make(values), jnp.ones(ROWS), method="jacobi", max_iterations=2))
