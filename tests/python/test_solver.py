"""Settings, guesses, updates, the preconditioner and the report."""

import json
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import (
    ITERATIVE,
    ROWS,
    assert_solves,
    convection,
    damped_waves,
    laplacian,
    random_array,
    relative_residual,
)

import yoke

A = laplacian()
B = random_array(ROWS)


@pytest.fixture
def solver():
    with yoke.Solver(A, **ITERATIVE) as solver:
        yield solver


def test_settings_nest_and_keywords_win():
    x, report = yoke.solve(
        A,
        B,
        solver={"method": "cg", "rtol": 1e-2},
        method="gmres",
        rtol=np.float64(1e-11),
        restart=np.int32(12),
        atol=None,
        preconditioner={"method": "amg", "cycle": "w", "smoother": "sor", "pre": None},
        device="cpu",
        threads=1,
    )
    assert_solves(A, x, B, 1e-11)
    assert (report.solver["method"], report.solver["restart"]) == ("gmres", 12)
    assert report.solver["preconditioner"]["cycle"] == "w"
    assert (report.device, report.threads) == ("cpu", 1)


def test_a_reports_settings_give_the_same_bits():
    a = laplacian(80)
    b = random_array(a.shape[0])
    x, report = yoke.solve(a, b, device="cpu+debug", placement={"gpu_share": 0.5})
    assert min(report.levels[0]["placement"].values()) > 0
    for settings in ({"solver": report.solver}, report.solver):
        again, _ = yoke.solve(a, b, device="cpu+debug", placement=report.placement, **settings)
        assert np.array_equal(again, x)


@pytest.mark.parametrize("own", [{}, {"rtol": 1e-5, "max_iterations": 50}])
def test_limits_hold_for_one_call(own):
    with yoke.Solver(A, **own, **ITERATIVE) as solver:
        first, before = solver.solve(B)
        assert 1e-5 < relative_residual(A, solver.solve(B, rtol=1e-2)[0], B) <= 1e-2
        assert solver.solve(B, max_iterations=2, check=False)[1].iterations == 2
        solver.solve(1j * B, atol=1e-3)
        last, after = solver.solve(B)
    assert after.solver == before.solver
    assert np.array_equal(last, first)


def test_a_guess_is_used(solver):
    x, cold = solver.solve(B)
    for guess in (x, x[:, None], x.tolist(), x.repeat(2)[::2], x + 0j):
        again, warm = solver.solve(B, guess)
        assert warm.initial_residual == pytest.approx(cold.residual, rel=1e-3)
        assert_solves(A, again, B)


@pytest.mark.parametrize(
    "make_out",
    [
        lambda b, x0, whole: np.empty_like(b),
        lambda b, x0, whole: np.empty_like(b, order="F"),
        lambda b, x0, whole: np.empty_like(b, dtype=complex),
        lambda b, x0, whole: np.empty((ROWS, 4))[:, ::2],
        lambda b, x0, whole: b,
        lambda b, x0, whole: x0,
        lambda b, x0, whole: whole[1:],
    ],
    ids=["alike", "other_order", "complex", "strided", "b", "x0", "overlaps_b"],
)
@pytest.mark.parametrize("has_guess", [False, True])
def test_out(solver, make_out, has_guess):
    whole, x0 = random_array(ROWS + 1, 2), random_array(ROWS, 2, seed=1)
    b, original_b = whole[:-1], whole[:-1].copy()
    start = relative_residual(A, x0, b) if has_guess else 1
    out = make_out(b, x0, whole)
    x, report = solver.solve(b, x0 if has_guess else None, out=out)
    assert x is out
    assert_solves(A, out, original_b)
    assert report.initial_residual == pytest.approx(start)


def test_the_solver_keeps_its_own_matrix():
    a = A.copy()
    with yoke.Solver(a, **ITERATIVE) as solver:
        a.data[:] = np.nan
        assert_solves(A, solver.solve(B)[0], B)


@pytest.mark.parametrize("reuse", ["auto", "all", "none"])
def test_update_takes_any_matrix_of_the_size(solver, reuse):
    scale = sp.diags(np.random.default_rng(1).uniform(0.8, 1.2, ROWS))
    for a in (scale @ A @ scale, A @ A + A, convection().tocoo(), damped_waves(), A.toarray()):
        solver.update(a, reuse=reuse)
        x, _ = solver.solve(B)
        assert x.dtype == a.dtype
        assert_solves(a, x, B)


def test_reuse_decides_what_an_update_keeps(solver):
    a = A + sp.diags(np.linspace(0, 1, ROWS))
    fresh = yoke.Solver(a, **ITERATIVE).aspreconditioner() @ B
    solver.solve(B)
    solver.update(a, reuse="all")
    assert not np.allclose(solver.aspreconditioner() @ B, fresh, rtol=1e-2)
    assert solver.solve(B)[1].kept == "everything"
    solver.update(a, reuse="none")
    assert solver.solve(B)[1].kept == "nothing"
    assert np.array_equal(solver.aspreconditioner() @ B, fresh)


def test_preconditioner_is_linear_and_symmetric(solver):
    m = solver.aspreconditioner()
    u, v = random_array(2, ROWS)
    assert (m.shape, m.dtype) == (A.shape, np.float64)
    assert u @ (m @ v) == pytest.approx(v @ (m @ u), rel=1e-5)
    assert m @ (u + 2j * v) == pytest.approx(m @ u + 2j * (m @ v), abs=1e-5)
    assert m @ np.column_stack([u, v]) == pytest.approx(np.column_stack([m @ u, m @ v]), abs=1e-5)


@pytest.mark.parametrize(
    ("a", "method"), [(A, sla.cg), (convection(), sla.bicgstab), (damped_waves(), sla.bicgstab)]
)
def test_preconditioner_speeds_up_scipy(a, method):
    def iterations(m):
        iterates = []
        x, info = method(a, B.astype(a.dtype), M=m, atol=0, callback=iterates.append)
        assert info == 0
        assert_solves(a, x, B, 1e-4)
        return len(iterates)

    assert iterations(yoke.Solver(a, **ITERATIVE).aspreconditioner()) < iterations(None) / 2


def test_report(solver):
    x, report = solver.solve(B)
    solver.solve(2 * B, rtol=0.1)
    assert (report.status, report.reason) == ("converged", "tolerance")
    assert (report.rows, report.entries, report.ranks) == (ROWS, A.nnz, 1)
    assert report.version == yoke.__version__
    assert report.residual == pytest.approx(relative_residual(A, x, B), rel=1e-4)
    assert len(report.history) == report.iterations
    assert report.levels[0]["rows"] == ROWS
    assert f"iterations={report.iterations}" in repr(report)
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()
    assert yoke.Report(json.dumps(report.to_dict())).history == report.history
    with pytest.raises(AttributeError, match="iteration"):
        _ = report.iteration


def test_report_declares_all_its_keys(solver):
    _, report = solver.solve(B)
    assert set(report.to_dict()) == set(yoke.Report.__annotations__) <= set(dir(report))


def test_plot_draws_the_history(solver):
    pytest.importorskip("matplotlib").use("agg")
    _, report = solver.solve(B)
    axes = report.plot()
    assert report.plot(axes, label="again") is axes
    assert axes.get_yscale() == "log"
    assert list(axes.lines[0].get_ydata()) == [1, *report.history]
    assert axes.lines[1].get_label() == "again"
