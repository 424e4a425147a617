"""OpenFOAM's tutorials give the same fields with Yoke as with OpenFOAM's own solvers."""

import pytest
from foam_case import (
    Case,
    assert_agreement,
    cavity,
    difference,
    needs_openfoam,
    on_ranks,
    pitz_daily,
)

pytestmark = needs_openfoam


def dam_break(folder):
    case = Case(folder, "multiphase/interFoam/laminar/damBreak/damBreak", "interFoam", "setFields")
    return case.steps(10, 0.002)


TUTORIALS = {
    "cavity": (lambda folder: cavity(folder, steps=10), ["U", "p"]),
    "damBreak": (dam_break, ["U", "p_rgh", "alpha.water"]),
    "pitzDaily": (lambda folder: pitz_daily(folder).steps(3, 1), ["U", "p", "k", "epsilon"]),
}


@on_ranks
@pytest.mark.parametrize("name", TUTORIALS)
def test_with_tight_tolerances_the_fields_are_the_same(name, ranks, tmp_path):
    make, fields = TUTORIALS[name]
    assert_agreement(make, tmp_path, ranks, fields)


@on_ranks
@pytest.mark.parametrize("name", ["cavity", "damBreak"])
def test_with_its_own_tolerances_a_transient_is_as_accurate(name, ranks, tmp_path):
    make, fields = TUTORIALS[name]
    exact = make(tmp_path / "exact").tightened().run(ranks)
    own = make(tmp_path / "own").run(ranks)
    case = make(tmp_path / "yoke").with_yoke().run(ranks)
    assert "FOAM Warning" not in case.log
    for field in fields:
        assert difference(case, exact, field) < 3 * difference(own, exact, field), field


@pytest.fixture(scope="module")
def steady_flow(tmp_path_factory):
    """pitzDaily, well beyond where its residual control stops it."""
    case = pitz_daily(tmp_path_factory.mktemp("steady") / "case").steps(800, 1)
    return case.append("system/fvSolution", "SIMPLE { residualControl { p 0; } }").run()


@on_ranks
def test_residual_control_ends_pitz_daily_as_near_its_steady_flow(ranks, steady_flow, tmp_path):
    own = pitz_daily(tmp_path / "own").run(ranks).joined()
    case = pitz_daily(tmp_path / "yoke").with_yoke().run(ranks).joined()
    assert "SIMPLE solution converged" in case.log
    assert len(case.solves("p")) < 1.2 * len(own.solves("p"))
    for solve in case.solves():
        assert solve.solver == "Yoke"
        assert solve.final < max(0.1 * solve.initial, 1e-6 if solve.field == "p" else 1e-5)
    for field in ("U", "p", "k", "epsilon"):
        assert difference(case, steady_flow, field) < 2 * difference(own, steady_flow, field), field
