"""Every solver gives SciPy's answer, however the rows are spread over ranks and devices."""

import numpy as np
import pytest
import scipy.sparse as sp
from places import cpu_ranks, in_one_process, under_launcher
from program import NO_DIRECT, relative_error, relative_residual, settings
from scipy.sparse.linalg import spsolve
from systems import (
    SIDE,
    cantilever,
    convection,
    laplacian,
    neumann_laplacian,
    random_vector,
    shuffled,
    small_world,
)

everywhere = pytest.mark.parametrize("place", in_one_process() + under_launcher(), ids=str)


def with_places(cases):
    """Launches are slow, so each case gets every third launched place, and the next case others."""
    launched = [cpu_ranks(1), *under_launcher()]
    pairs = [
        (case, place)
        for turn, case in enumerate(cases)
        for place in in_one_process() + launched[turn % 3 :: 3]
    ]
    return pytest.mark.parametrize(("case", "place"), pairs, ids=str)


def solve_like_scipy(yoke, a, b, *options, **arrays):
    solution = yoke.solve(a, b, *options, **arrays)
    assert solution.report["attempts"] == []
    assert solution.report["ranks"] == max(1, len(yoke.ranks))
    assert relative_residual(a, solution.x, b) <= 1.001e-8
    assert relative_error(solution.x, spsolve(a.tocsc(), b)) <= 1e-5
    return solution.report


def assert_multigrid_worked(report, most_iterations=40):
    assert len(report["levels"]) > 1
    assert report["iterations"] <= most_iterations


@with_places(["cg", "cr", "minres", "gcr", "gmres", "bicgstab"])
def test_krylov_method(tmp_path, place, case):
    yoke, b = place.program(tmp_path), random_vector(SIDE**2)
    report = solve_like_scipy(yoke, laplacian(), b, *settings(method=case), *NO_DIRECT)
    assert report["solver"]["method"] == case
    assert_multigrid_worked(report)


@with_places(["jacobi", "sor", "chebyshev", "ilu", "direct", "amg"])
def test_method_on_its_own(tmp_path, place, case):
    a = laplacian() + sp.identity(SIDE**2)
    b = random_vector(SIDE**2)
    report = solve_like_scipy(place.program(tmp_path), a, b, *settings(method=case))
    assert report["solver"]["method"] == case


@everywhere
def test_not_symmetric_with_several_columns_and_a_guess(tmp_path, place):
    a, b = convection(), random_vector(SIDE**2, 2)
    guess = 0.999 * spsolve(a.tocsc(), b)
    report = solve_like_scipy(place.program(tmp_path), a, b, *NO_DIRECT, x0=guess)
    assert report["initial_residual"] == pytest.approx(1e-3)
    assert_multigrid_worked(report)


@everywhere
def test_elasticity_with_shuffled_nodes(tmp_path, place):
    a, b, nodes = cantilever(length=3, cells_along=112, cells_across=36)
    order = np.random.default_rng(7).permutation(len(nodes))
    rows = (2 * order[:, None] + [0, 1]).ravel()
    yoke = place.program(tmp_path)
    report = solve_like_scipy(yoke, a[rows][:, rows], b[rows], *NO_DIRECT, coords=nodes[order])
    assert_multigrid_worked(report)


@everywhere
def test_pure_neumann(tmp_path, place):
    a, exact = neumann_laplacian(), random_vector(SIDE**2)
    yoke = place.program(tmp_path)
    assert_multigrid_worked(yoke.solve_and_verify(a, exact - exact.mean(), *NO_DIRECT).report)


SYSTEMS = {
    "complex": lambda: laplacian(47) + 0.5j * sp.identity(47**2),
    "shuffled": lambda: shuffled(laplacian(72)),
    "no_narrow_fronts": lambda: small_world(64),
}


@with_places(SYSTEMS)
def test_system(tmp_path, place, case):
    a = SYSTEMS[case]()
    b = a @ random_vector(a.shape[0])
    assert_multigrid_worked(solve_like_scipy(place.program(tmp_path), a, b, *NO_DIRECT))


@pytest.mark.parametrize("place", [*in_one_process(), cpu_ranks(4)], ids=str)
def test_a_block_size_among_the_settings(tmp_path, place):
    a, b = laplacian(45), random_vector(45**2)
    options = settings(method="cg", preconditioner="{method='amg',block_size=3}")
    solve_like_scipy(place.program(tmp_path), a, b, *options)
