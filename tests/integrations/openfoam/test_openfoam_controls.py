"""The entries of a solver's dictionary, and what the log says."""

import json
import os
import re
from pathlib import Path

import pytest
from foam_case import cavity, difference, needs_openfoam, on_ranks, pitz_daily

pytestmark = needs_openfoam

ITERATIVE = "yoke { method cg; preconditioner jacobi; }"
PAGE = Path(__file__).parents[3] / "docs/openfoam.md"


def pressure_by_yoke(folder, controls, **sizes):
    """The last corrector of each step keeps OpenFOAM's solver."""
    case = cavity(folder / "case", **{"steps": 2, **sizes}).control("libs (yokeFoam);")
    return case.solver("p", f"solver Yoke; {controls}")


def solves_of_yoke(case):
    solves = [solve for solve in case.solves() if solve.solver == "Yoke"]
    assert solves
    return solves


def reports_of(case):
    return [json.loads(text) for text in re.findall(r"(?ms)^\{$.*?^\}$", case.log)]


@on_ranks
def test_the_initial_residual_is_normalised_as_openfoams(ranks, tmp_path):
    own = cavity(tmp_path / "own", steps=2).tightened().run(ranks)
    case = cavity(tmp_path / "yoke", steps=2).tightened().with_yoke().run(ranks)
    for solve, expected in zip(case.solves(), own.solves(), strict=True):
        assert solve.field == expected.field
        assert solve.initial == pytest.approx(expected.initial, rel=1e-6)


@on_ranks
def test_the_final_residual_is_the_true_one(ranks, tmp_path):
    """On this mesh a non-orthogonal corrector gives PCG the system that Yoke has just solved."""
    case = pressure_by_yoke(tmp_path, f"norm none; tolerance 0; {ITERATIVE}")
    case.solver("pFinal", "norm none;")
    case.append("system/fvSolution", "PISO { nCorrectors 1; nNonOrthogonalCorrectors 1; }")
    solves = case.run(ranks).solves("p")
    assert [solve.solver for solve in solves] == ["Yoke", "DICPCG"] * 2
    for solve, check in zip(solves[::2], solves[1::2], strict=True):
        assert solve.final == pytest.approx(check.initial, rel=1e-9)


@pytest.mark.parametrize(("tolerance", "relative"), [(1e-3, 0), (1e-9, 0), (0, 0.1), (1e-2, 1e-8)])
def test_a_solve_ends_soon_after_either_tolerance(tolerance, relative, tmp_path):
    case = pressure_by_yoke(tmp_path, f"tolerance {tolerance}; relTol {relative}; {ITERATIVE}")
    for solve in solves_of_yoke(case.run()):
        goal = max(tolerance, relative * solve.initial)
        assert goal / 30 < solve.final < goal


@pytest.mark.parametrize(
    ("controls", "iterations"),
    [
        ("tolerance 2;", 0),
        ("tolerance 2; minIter 40;", 40),
        ("tolerance 0; relTol 0; maxIter 30;", 30),
        ("tolerance 0; relTol 0; minIter 35; maxIter 30;", 35),
    ],
)
def test_the_limits_on_iterations_hold(controls, iterations, tmp_path):
    case = pressure_by_yoke(tmp_path, controls + ITERATIVE).run()
    assert {solve.iterations for solve in solves_of_yoke(case)} == {iterations}
    assert "FOAM Warning" not in case.log


def test_one_iteration_in_each_step_still_moves_the_field(tmp_path):
    """The first step of CG raises the residual here."""
    exact = pitz_daily(tmp_path / "exact").steps(1, 1).tightened().run()
    case = pitz_daily(tmp_path / "yoke").steps(1, 1).tightened().with_yoke()
    case.solver("p", "maxIter 1;").append(
        "system/fvSolution", "SIMPLE { nNonOrthogonalCorrectors 9; }"
    )
    assert {solve.iterations for solve in case.run().solves("p")} == {1}
    assert difference(case, exact, "p") < 0.2


def test_a_tolerance_of_zero_ends_at_rounding(tmp_path):
    case = pressure_by_yoke(tmp_path, "tolerance 0; relTol 0;").run()
    for solve in solves_of_yoke(case):
        assert solve.final < 1e-12
        assert solve.iterations < 100


def test_a_method_that_fails_is_reported_once(tmp_path):
    case = pressure_by_yoke(tmp_path, "yoke { method jacobi; omega 3; }").run()
    assert case.log.count("Yoke did not reach the tolerance for p") == 1
    assert all(solve.final <= solve.initial for solve in solves_of_yoke(case))


@on_ranks
def test_only_what_is_new_is_sent(ranks, tmp_path):
    case = cavity(tmp_path / "case", steps=3).with_yoke()
    for field in ("p", "pFinal", "U"):
        case.solver(field, "log 2; minIter 1;")
    sent = re.findall(r"Yoke has (.*) for (\w+)", case.run(ranks).log)
    new = ["a new pattern", "new values", "new values"]
    expected = [each for first in new for each in (first, "the same matrix")]
    assert [what for what, field in sent if field == "p"] == expected
    assert [what for what, field in sent if field == "Ux"] == new


def test_a_final_dictionary_keeps_a_set_up_of_its_own(tmp_path):
    case = pressure_by_yoke(tmp_path, f"log 2; {ITERATIVE}")
    case.solver("pFinal", "solver Yoke; log 2; yoke { method gmres; preconditioner amg; }").run()
    assert case.log.count("a new pattern") == 2
    assert {report["solver"]["method"] for report in reports_of(case)} == {"cg", "gmres"}
    assert all(solve.final < 1e-6 for solve in case.solves("p")[1::2])


def test_the_dictionaries_of_the_manual_are_heeded(tmp_path):
    control, plain, tuned = re.findall(r"(?ms)^```foam\n(.*?)^```", PAGE.read_text())
    for name, solvers in (("plain", plain), ("tuned", tuned)):
        case = cavity(tmp_path / name, steps=1).control(control)
        case.append("system/fvSolution", f"solvers {{\n{solvers}}}").solver("p", "log 2;").run()
        assert case.solves("p")[0].solver == "Yoke"
    assert reports_of(case)[0]["solver"]["preconditioner"]["cycle"] == "w"


def test_threads_and_another_device_survive_the_traps(tmp_path):
    own = cavity(tmp_path / "own", steps=1, cells=150).tightened().run()
    for name, settings in (("threads", "threads 2;"), ("device", "device debug;")):
        case = cavity(tmp_path / name, steps=1, cells=150).tightened().with_yoke()
        case.solver("p", f"log 2; yoke {{ {settings} }}")
        case.run(FOAM_SETNAN="true", OMP_WAIT_POLICY="passive")
        assert "trapping enabled" in case.log
        report = reports_of(case)[0]
        assert report["threads"] == 2 if name == "threads" else "debug" in str(report["device"])
        assert difference(case, own, "p") < 1e-6


def test_it_solves_the_coarsest_level_of_gamg(tmp_path):
    coarsest = "coarsestLevelCorr { solver Yoke; relTol 0.01; log 2; }"
    case = pressure_by_yoke(tmp_path, f"solver GAMG; smoother GaussSeidel; {coarsest}").run()
    assert "Yoke has the same matrix for coarsestLevelCorr" in case.log
    assert all(solve.final < 0.05 * solve.initial for solve in case.solves("p"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("metod cg;", "Yoke cannot solve for p: settings: unknown key"),
        ("rtol 1e-3;", "Use OpenFOAM's tolerance"),
        ("method cg amg;", "takes one word"),
        ("device gpu:99;", "Yoke cannot solve for p"),
    ],
)
def test_a_bad_setting_ends_the_run(settings, message, tmp_path):
    case = pressure_by_yoke(tmp_path, f"yoke {{ {settings} }}").run(fails=True)
    assert message in case.log


def test_a_yoke_with_another_mpi_runs_alone_but_not_on_ranks(tmp_path):
    other = Path(os.environ.get("YOKE_OTHER_LIBRARY", ""))
    if not other.is_file():
        pytest.skip("YOKE_OTHER_LIBRARY names no Yoke with another MPI; `make build` makes one")
    # The plug-in takes the Yoke that is loaded already.
    libraries = f'libs ("{other}" yokeFoam);'
    alone = cavity(tmp_path / "alone").with_yoke().control(libraries).run()
    assert alone.solves("p")[-1].final < 1e-6
    split = cavity(tmp_path / "split").with_yoke().control(libraries).run(2, fails=True)
    assert "Yoke and OpenFOAM must use the same MPI" in split.log
