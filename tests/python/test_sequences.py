"""What a solver makes of a run of matrices."""

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import ITERATIVE, assert_solves, convection, laplacian, random_array

import yoke

SIDE = 60
B = random_array(SIDE**2)


def anisotropic(ratio):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (SIDE, SIDE))
    return sp.kronsum(line, ratio * line, format="csr")


def applications_in_cg(a, preconditioner):
    calls = []
    _, failed = sla.cg(a, B, M=preconditioner, atol=0, callback=calls.append)
    assert not failed
    return len(calls)


def test_one_hard_matrix_does_not_leave_it_on_a_fallback():
    easy = laplacian(SIDE)
    solver = yoke.Solver(easy - 0.3 * sp.identity(SIDE**2), **ITERATIVE)
    assert solver.solve(B)[1].solver["method"] == "minres"
    solver.update(easy)
    x, report = solver.solve(B)
    assert_solves(easy, x, B)
    assert report.iterations == yoke.solve(easy, B, **ITERATIVE)[1].iterations


def test_an_update_that_negates_other_rows_is_undisguised_anew():
    a = laplacian(SIDE)
    rows = np.arange(SIDE**2)
    first, second = (sp.diags(np.where(rows % k == 0, -1.0, 1)) @ a for k in (7, 3))
    first.sort_indices()
    second.sort_indices()
    solver = yoke.Solver(first, **ITERATIVE)
    solver.solve(B)
    solver.update(second)
    x, report = solver.solve(B)
    assert_solves(second, x, B)
    assert (report.solver["method"], report.attempts) == ("cg", [])


def test_a_preconditioner_is_rebuilt_when_it_is_needed_more_often():
    solver = yoke.Solver(anisotropic(1), **ITERATIVE)
    preconditioner = solver.aspreconditioner()
    counts = []
    for ratio in np.geomspace(1, 1e-3, 12):
        solver.update(anisotropic(ratio))
        counts.append(applications_in_cg(anisotropic(ratio), preconditioner))
    assert max(counts) <= 2.5 * counts[0]


def test_an_operator_may_stop_being_symmetric():
    matrices = [laplacian()]
    shape = matrices[0].shape
    solver = yoke.Solver(sla.LinearOperator(shape, lambda x: matrices[-1] @ x, dtype=float))
    b = random_array(shape[0])
    assert_solves(matrices[-1], solver.solve(b)[0], b)
    matrices.append(convection())
    assert_solves(matrices[-1], solver.solve(b)[0], b)


def test_keeping_all_with_few_iterations_never_sets_up_again():
    solver = yoke.Solver(laplacian(SIDE), max_iterations=3, **ITERATIVE)
    solver.solve(B, check=False)
    solver.update(anisotropic(1.1), reuse="all")
    report = solver.solve(B, check=False)[1]
    assert (report.kept, report.iterations) == ("everything", 3)


def test_half_of_a_symmetric_matrix_is_solved_with_a_warning():
    lower = sp.tril(laplacian(), format="csr")
    b = random_array(lower.shape[0])
    x, report = yoke.solve(lower, b)
    assert_solves(lower, x, b)
    assert "only the lower triangle" in report.warnings[0]


def test_a_loop_does_not_repeat_the_attempts_that_failed():
    chains = sp.kron(sp.identity(500), sp.diags([3.0, 1, 3], [-1, 0, 1], (20, 20)), "csr")
    b = random_array(chains.shape[0])
    solver = yoke.Solver(chains, **ITERATIVE)
    assert solver.solve(b)[1].attempts
    for step in range(1, 6):
        a = chains + 1e-3 * step * sp.identity(len(b))
        solver.update(a)
        x, report = solver.solve(b)
        assert_solves(a, x, b)
        assert report.attempts == []


def test_a_rearranged_matrix_takes_new_values_and_serves_as_a_preconditioner():
    order = np.random.default_rng(0).permutation(SIDE**2)
    solver = yoke.Solver(anisotropic(1)[order], **ITERATIVE)
    assert "another order" in solver.solve(B)[1].choice
    a = anisotropic(1.1)[order]
    solver.update(a)
    x, report = solver.solve(B)
    assert_solves(a, x, B)
    assert report.kept == "coarse_levels"
    exact = random_array(SIDE**2, seed=1)
    assert (
        np.linalg.norm(solver.aspreconditioner() @ (a @ exact) - exact) < np.linalg.norm(exact) / 2
    )
