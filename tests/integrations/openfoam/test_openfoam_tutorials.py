"""OpenFOAM's tutorials give the same fields with Yoke as with OpenFOAM's own solvers."""

import pytest
from foam_case import Case, assert_agreement, cavity, difference, needs_openfoam, on_ranks

pytestmark = needs_openfoam


def pitz_daily(folder):
    return Case(folder, "incompressible/simpleFoam/pitzDaily", "simpleFoam")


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


@on_ranks
def test_residual_control_ends_pitz_daily_at_the_same_flow(ranks, tmp_path):
    own = pitz_daily(tmp_path / "own").run(ranks)
    case = pitz_daily(tmp_path / "yoke").with_yoke().run(ranks)
    assert "SIMPLE solution converged" in case.log
    assert len(case.solves("p")) < 1.2 * len(own.solves("p"))
    for solve in case.solves():
        assert solve.solver == "Yoke"
        assert solve.final < max(0.1 * solve.initial, 1e-6 if solve.field == "p" else 1e-5)
    # The tutorial stops once the pressure's residual is under 1e-2.
    for field in ("U", "p", "k", "epsilon"):
        assert difference(case, own, field) < 1e-2, field
