"""Stencil cases, checked against exact solutions and a plain reference."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from checks import assert_holds, name_of
from grids import (
    AWKWARD,
    CUBE,
    PERIODIC,
    QUASILINEAR,
    ROUGH,
    SQUARE,
    ZERO,
    Stencil,
    laplacian,
    read_image,
)
from runs import CASES, places, run_case

CHECKS = json.loads((CASES / "expected_stencil.json").read_text())
PLACES = {place.name: place for place in places()}
FREE = ("derivative", "0")
LINE = Stencil((1000,), laplacian(1), "cos(40*x)", (("value", "1"), ("derivative", "-2")))
WIDE = Stencil(
    (64, 50),
    "(30*u - 16*(u[-1,0] + u[1,0]) + u[-2,0] + u[2,0])/(12*hx^2)"
    " + (30*u - 16*(u[0,-1] + u[0,1]) + u[0,-2] + u[0,2])/(12*hy^2)",
    ROUGH,
    (("value", "y"), ("derivative", "1 + y"), ("derivative", "x"), ("value", "1")),
)
OFFSETS = [offsets for offsets in np.ndindex(3, 3, 3) if offsets != (1, 1, 1)]
AROUND = " + ".join(f"u[{i - 1},{j - 1},{k - 1}]" for i, j, k in OFFSETS)
BOX = replace(
    CUBE,
    operator=f"(26*u - ({AROUND}))/(9*hx^2)",
    sides=(PERIODIC, PERIODIC, ("derivative", "z"), ("derivative", "1"), ("value", "y"), FREE),
)
# Point smoothing cannot serve an anisotropy that turns.
TURNING = replace(
    SQUARE,
    operator="if(x < 0.51, 1000, 1)*(2*u - u[-1,0] - u[1,0])/hx^2"
    " + if(x < 0.51, 1, 1000)*(2*u - u[0,-1] - u[0,1])/hy^2",
)


def is_generated(report):
    return report["solver"]["method"] == "gmg" and not report["attempts"]


@pytest.fixture(scope="module")
def report_of(tmp_path_factory):
    @cache
    def run_once(place, case, *assignments):
        program = PLACES[place].program(tmp_path_factory.mktemp("run"))
        return run_case(program, CASES / case, *assignments)

    return run_once


@pytest.mark.parametrize("check", CHECKS, ids=name_of)
@pytest.mark.parametrize("place", PLACES)
def test_expected_figure(report_of, place, check):
    assert_holds(check, lambda assignments: report_of(place, check["case"], *assignments))


@pytest.mark.parametrize(
    ("case", "colours"),
    [(LINE, 2), (WIDE, 3), (BOX, 8), (AWKWARD, 4), (QUASILINEAR, 2)],
    ids=["line", "wide", "box", "awkward", "quasilinear"],
)
def test_the_field_solves_the_formula(on_device, case, colours):
    u, report = case.solve(on_device)
    case.assert_solved(u, report)
    assert is_generated(report)
    assert f"{colours} colours" in report["choice"]
    assert report["iterations"] <= 12
    assert report["history"][-1] == report["residual"]


@pytest.mark.parametrize("case", [LINE, WIDE, BOX, AWKWARD], ids=["line", "wide", "box", "awkward"])
def test_the_sparse_solvers_get_the_same_problem(cpu, case):
    u, report = case.solve(cpu, "solver.method=bicgstab")
    case.assert_solved(u, report)
    assert report["solver"]["method"] == "bicgstab"
    assert "sparse solvers" in report["choice"]


@pytest.mark.parametrize(
    ("case", "sizes"),
    [
        (SQUARE, [(32, 32), (1024, 1024), (1000, 1000), (257, 257), (251, 509), (1024, 24)]),
        (CUBE, [(16, 16, 16), (96, 96, 96), (67, 67, 67), (12, 100, 50)]),
    ],
    ids=["square", "cube"],
)
def test_cycles_do_not_grow_with_the_grid(yoke, case, sizes):
    for cells in sizes:
        u, report = case.with_cells(*cells).solve(yoke)
        case.with_cells(*cells).assert_solved(u, report)
        assert is_generated(report)
        assert report["iterations"] <= 8, cells
        assert report["levels"][-1]["rows"] <= 7 ** len(cells)


@pytest.mark.parametrize("case", [SQUARE, QUASILINEAR], ids=["linear", "nonlinear"])
def test_cycles_and_smoothers(cpu, case):
    def history_with(*assignments):
        u, report = case.solve(cpu, "solver.method=gmg", *(f"solver.{a}" for a in assignments))
        case.assert_solved(u, report)
        return report["history"]

    changes = ["cycle=v", "cycle=w", "cycle=f", "cycle=full", "pre=0", "post=0", "omega=0.9"]
    changes += ["smoother=jacobi", "smoother.sweep=symmetric", "coarse.iterations=3"]
    histories = {change: history_with(change) for change in changes}
    assert len({tuple(history) for history in histories.values()}) == len(changes)
    assert histories["cycle=full"][0] < histories["cycle=v"][0]
    assert (
        len(histories["cycle=w"]) <= len(histories["cycle=v"]) < len(histories["smoother=jacobi"])
    )


@pytest.mark.parametrize(
    "case", [SQUARE.with_cells(700, 600), CUBE.with_cells(56, 56, 112)], ids=["square", "cube"]
)
def test_threads_and_fusion_change_no_bit(yoke, case):
    # With 64 threads each has too few planes to fuse its sweeps.
    fields = [case.solve(replace(yoke, options=("--threads", count)))[0] for count in (1, 3, 64)]
    assert np.array_equal(fields[0], fields[1])
    assert np.array_equal(fields[0], fields[2])


def test_the_report_repeats_the_run(cpu):
    u, report = SQUARE.solve(
        cpu, "solver.precision=double", "solver.coarse=bicgstab", "solver.rtol=1e-11"
    )
    SQUARE.assert_solved(u, report, rtol=1e-11)
    assert report["solver"]["precision"] == "double"
    config = ("--config", cpu.save("report.json", json.dumps(report)))
    again, _ = SQUARE.solve(replace(cpu, options=config))
    assert np.array_equal(u, again)


@pytest.mark.parametrize("scale", [1e-200, 1e-30, 1e30, 1e200])
def test_any_size_of_source(cpu, scale):
    u, report = replace(SQUARE, source=f"{scale}*{ROUGH}").solve(cpu)
    SQUARE.assert_solved(u / scale, report)
    assert is_generated(report)


def test_constants_in_the_null_space(cpu):
    case = replace(
        SQUARE, source="cos(pi*x)*(1 + sin(2*pi*y))", sides=(FREE, FREE, PERIODIC, PERIODIC)
    )
    u, report = case.solve(cpu)
    case.assert_solved(u, report)
    assert is_generated(report)
    assert abs(u[:, :-1].mean()) < 1e-7
    for method in ("gmg", "auto"):
        _, report = replace(case, source="1 + x").solve(cpu, f"solver.method={method}", code=1)
        assert report["residual"] > 0.5


def test_a_stall_goes_to_the_sparse_solvers_unless_gmg_is_named(cpu):
    u, report = TURNING.solve(cpu)
    TURNING.assert_solved(u, report)
    assert report["attempts"][0]["solver"]["method"] == "gmg"
    assert "sparse solvers" in report["warnings"][0]

    u, report = TURNING.solve(cpu, "solver.method=gmg", "solver.max_iterations=20", code=1)
    assert TURNING.relative_residual(u) == pytest.approx(report["residual"], rel=1e-3)
    assert report["residual"] == min(1, *report["history"]) > 1e-8


@pytest.mark.parametrize(
    ("case", "words"), [(AWKWARD, "several ranks"), (QUASILINEAR, "first rank")]
)
def test_ranks_say_who_solved(cpu, case, words):
    u, report = case.solve(cpu.on_ranks(2))
    case.assert_solved(u, report)
    assert report["ranks"] == 2
    assert words in report["choice"] + "".join(report["warnings"])


def test_limits(cpu):
    def stop_with(*assignments, code=0, case=SQUARE):
        u, report = case.solve(cpu, *(f"solver.{a}" for a in assignments), code=code)
        assert case.relative_residual(u) == pytest.approx(report["residual"], rel=0.01, abs=1e-12)
        return report["status"], report["reason"], report["iterations"]

    assert stop_with("iterations=2") == ("unchecked", "fixed_iterations", 2)
    assert stop_with("max_iterations=2", code=1) == ("not_converged", "max_iterations", 2)
    assert stop_with("atol=1e9", "min_iterations=3") == ("converged", "tolerance", 3)
    assert stop_with("reduction=0.5") == ("converged", "tolerance", 1)
    assert stop_with("rtol=1e-18", code=1)[1] == "rounding_limit"
    _, report = replace(SQUARE, source="0").solve(cpu)
    assert (report["iterations"], report["residual"]) == (0, 0)


def test_the_rounding_limit_meets_only_the_default_tolerance(cpu):
    case = Stencil((200000,), laplacian(1), "pi^2*sin(pi*x)", (ZERO, ZERO))
    _, report = case.solve(cpu, "output.exact=sin(pi*x)")
    assert (report["reason"], len(report["warnings"])) == ("rounding_limit", 1)
    assert report["errors"]["max"] < 1e-7
    assert case.solve(cpu, "solver.rtol=1e-8", code=1)[1]["reason"] == "rounding_limit"


def test_huge_rows_do_not_hide_the_rest(cpu):
    scale = "if(x < 0.2, 1e9, 1)"
    case = replace(SQUARE, operator=f"{scale}*({laplacian(2)})", source=f"{scale}*{ROUGH}")
    u, _ = case.solve(cpu)
    assert SQUARE.relative_residual(u) <= 1e-6


def test_newton_takes_over_where_nonlinear_cycles_diverge(cpu):
    sides = (("value", "cos(2*pi*y)"), ("derivative", "3"), PERIODIC, PERIODIC)
    case = replace(SQUARE, operator=f"{laplacian(2)} + sinh(u)", source="1e6*(1 + x)", sides=sides)
    assert case.solve(cpu, "solver.method=gmg", code=1)[1]["reason"] == "divergence"
    u, report = case.solve(cpu)
    case.assert_solved(u, report)
    assert "Newton" in report["warnings"][0]
    assert report["attempts"][0]["reason"] == "divergence"


def test_an_operator_without_spacings_is_solved_and_pointed_out(cpu):
    case = replace(SQUARE, operator="4*u - u[1,0] - u[-1,0] - u[0,1] - u[0,-1]", source="1")
    u, report = case.solve(cpu)
    case.assert_solved(u, report)
    assert "has no hx" in report["warnings"][-1]


def test_bratu_beyond_its_fold_has_no_solution(cpu):
    changes = ("constants.strength=7.5", "problem.source=0", "grid.cells=[32,32]")
    report = run_case(cpu, CASES / "stencil_bratu.toml", *changes, code=1)
    assert report["reason"] in ("divergence", "stagnation")
    assert np.isfinite(report["extrema"]["value"]["max"])


def test_a_start_at_the_solution_needs_one_cycle(cpu):
    u, _ = QUASILINEAR.solve(cpu, "solver.rtol=1e-10")
    _, report = QUASILINEAR.solve(cpu, f"initial.value={{file='{cpu.save('start', u)}'}}")
    assert report["initial_residual"] <= 1e-10
    assert report["iterations"] == 1
    start = "initial.value={file='start.npy'}"
    assert QUASILINEAR.solve(cpu, start, "solver.min_iterations=0")[1]["iterations"] == 0


def test_outputs_of_a_moved_grid(cpu):
    text = f"""
    constants = {{ u0 = "1 + x*x - 3*y", half = "u0[0.5,0] - u0[-0.5,0]" }}
    grid = {{ lower = [-1, 2], upper = [3, 3], cells = [40, 12] }}
    problem = {{ physics = "stencil", operator = "{laplacian(2)}", source = -2 }}
    boundary = {{ all.value = "u0", xmax.derivative = "half/hx" }}
    solver.rtol = 1e-12
    [output]
    exact = "u0 + 0.5"
    file = "u.vti"
    matrix = "A.npz"
    rhs = "b.npy"
    probes.end = [3, 2.3]
    """
    report = run_case(cpu, cpu.folder / cpu.save("moved.toml", text))
    values, origin, spacing = read_image(cpu.folder / "u.vti")
    assert (values.shape, origin, spacing) == ((41, 13, 1), [-1, 2, 0], [0.1, 1 / 12, 1])
    assert report["errors"] == pytest.approx({"max": 0.5, "l2": 1})
    assert report["probes"]["end"]["value"] == pytest.approx(3.1)
    assert report["probes"]["end"]["gradient"] == pytest.approx([6, -3])
    extrema = {"min": -8, "min_at": [0, 3], "max": 4, "max_at": [3, 2]}
    assert report["extrema"]["value"] == {key: pytest.approx(x) for key, x in extrema.items()}
    a = scipy.sparse.load_npz(cpu.folder / "A.npz")
    x = scipy.sparse.linalg.spsolve(a, np.load(cpu.folder / "b.npy"))
    assert x == pytest.approx(values[1:, 1:-1].ravel(order="F"), abs=1e-9)
    assert (report["rows"], report["entries"], report["cells"]) == (440, a.nnz, 480)
