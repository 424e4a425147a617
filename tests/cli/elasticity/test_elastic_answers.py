"""Elastic cases with known answers."""

import json
import math

import numpy as np
import pytest
import scipy.io
import scipy.sparse.linalg
from checks import assert_holds
from program import NO_DIRECT
from runs import CASES, HEX, LINE, PRISM, PYRAMID, SHAPES, TET, box, places, run_case
from solids import (
    ALONG_X,
    ALONG_Y,
    INNER,
    POINT,
    POISSON,
    YOUNG,
    elastic_case,
    mesh_file,
    quarter_ring,
    squares,
    stress_of,
    tensor_of,
)

meshio = pytest.importorskip("meshio")

ELEMENTS = ("linear", "quadratic")
SLOPES = np.array([[1, 2, -1], [4, -3, 2], [0.5, 1, 5]]) / 100
CUBE = [(x, y, z) for z in (0, 1) for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)]]
EXACT = "solver.rtol = 1e-12\noutput.file = 'u.vtu'\n"
ROLLERS = "boundary.xmin.displacement.x = 0\nboundary.ymin.displacement.y = 0\n"


def linear_field(slopes):
    return [
        " + ".join(f"{s}*{axis}" for s, axis in zip(row, "xyz", strict=False)) for row in slopes
    ]


def reactions_of(report):
    return {name: np.array(own["reaction"]) for name, own in report["boundaries"].items()}


def assert_uniform(program, slopes, stress, tolerance=1e-7):
    field = meshio.read(program.folder / "u.vtu")
    whole = np.pad(slopes, (0, 3 - len(slopes)))
    moved = field.points @ whole.T
    assert np.abs(field.point_data["displacement"] - moved).max() < tolerance * np.abs(moved).max()
    np.testing.assert_allclose(field.point_data["stress"] - stress, 0, atol=YOUNG * tolerance)
    deviator = tensor_of(stress) - np.mean(stress[:3]) * np.eye(3)
    von_mises = math.sqrt(1.5 * np.sum(deviator**2))
    np.testing.assert_allclose(field.point_data["von_mises"], von_mises, atol=YOUNG * tolerance)


@pytest.mark.parametrize("place", places(), ids=str)
def test_the_thick_plate_of_nafems(tmp_path, place):
    report = run_case(place.program(tmp_path), CASES / "le10.toml")
    for check in json.loads((CASES / "expected_elastic.json").read_text()):
        assert_holds(check, lambda _: report)
    load = math.pi / 4 * (3250 * 2750 - 2000 * 1000)
    assert sum(reactions_of(report).values()) == pytest.approx([0, 0, load], abs=1e-5 * load)
    assert report["attempts"] == []
    assert report["iterations"] <= 22


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize(
    ("shape", "plane"),
    [("triangle", "stress"), ("quad", "strain"), ("tet", None), ("hex", None)],
)
def test_every_condition_holds_a_uniform_stress(cpu, shape, plane, element):
    axes = 2 if plane else 3
    slopes = SLOPES[:axes, :axes]
    stress = stress_of(slopes, plane)
    tractions = tensor_of(stress)[:axes, :axes]
    u = linear_field(slopes)
    shear_on_ymax = [0 if axis == 1 else value for axis, value in enumerate(tractions[1].tolist())]
    text = f"""{EXACT}
    boundary.xmin.displacement = {u}
    boundary.xmax.traction = {tractions[0].tolist()}
    boundary.ymin.force = {(-tractions[1] * 2 ** (axes - 1)).tolist()}
    boundary.ymax = {{ pressure = {-tractions[1, 1]}, traction = {shear_on_ymax} }}
    output.exact = {u}
    output.probes.inside = {[0.3, 0.8, 1.5][:axes]}
    """
    changes = [box(shape), "mesh.scale=2", "mesh.refine=1", f"problem.element={element}"]
    if plane:
        changes += [f"problem.plane={plane}"]
    else:
        changes += [f"boundary.zmax.traction={tractions[2].tolist()}"]
        changes += [f"boundary.zmin.traction={(-tractions[2]).tolist()}"]
    report = run_case(cpu, elastic_case(cpu, text), *changes)
    assert_uniform(cpu, slopes, stress)
    assert max(report["errors"].values()) < 1e-9
    probe = report["probes"]["inside"]
    assert probe["displacement"] == pytest.approx(slopes @ [0.3, 0.8, 1.5][:axes])
    assert probe["stress"] == pytest.approx(stress, abs=1e-7)
    assert reactions_of(report)["xmin"] == pytest.approx(-tractions[0] * 2 ** (axes - 1), abs=1e-7)
    assert report["extrema"]["von_mises"]["max"] == pytest.approx(probe["von_mises"])


@pytest.mark.parametrize("element", ELEMENTS)
def test_distorted_cells_of_mixed_shapes_hold_a_uniform_stress(cpu, element):
    nodes = [*CUBE[:6], (1.1, 1.2, 0.9), CUBE[7], (2, 0.5, 0), (2.2, 0.5, 1), (1.4, 0.5, 1.7)]
    cells = [(HEX, 1, *range(1, 9)), (PRISM, 1, 2, 9, 3, 6, 10, 7), (TET, 1, 6, 10, 7, 11)]
    if element == "linear":
        nodes += [(-0.7, 0.5, 0.5)]
        cells += [(PYRAMID, 1, 1, 4, 8, 5, 12)]
    case = elastic_case(cpu, f"{EXACT}boundary.all.displacement = {linear_field(SLOPES)}")
    run_case(cpu, case, mesh_file(cpu, nodes, cells), "mesh.refine=2", f"problem.element={element}")
    assert_uniform(cpu, SLOPES, stress_of(SLOPES))


@pytest.mark.parametrize("element", ELEMENTS)
def test_pressure_all_around_curved_cells_is_uniform(cpu, element):
    text = f"""{EXACT}
    problem.plane = "stress"
    boundary.all.pressure = 3
    boundary.{ALONG_X}.displacement.y = 0
    boundary.{ALONG_Y}.displacement.x = 0
    """
    run_case(cpu, elastic_case(cpu, text), quarter_ring(cpu, 1, 2), f"problem.element={element}")
    assert_uniform(cpu, -3 * (1 - POISSON) / YOUNG * np.eye(2), np.array([-3, -3, 0, 0, 0, 0]))


@pytest.mark.parametrize("plane", ["stress", "strain"])
def test_the_cylinder_of_lame(cpu, plane):
    inner, outer, pressure, radius = 1, 2, 5, 1.3
    text = f"""
    boundary.{INNER}.pressure = {pressure}
    boundary.{ALONG_X}.displacement.y = 0
    boundary.{ALONG_Y}.displacement.x = 0
    output.probes.wall = [{radius}, 0]
    """
    mesh = quarter_ring(cpu, inner, outer)
    report = run_case(cpu, elastic_case(cpu, text), mesh, "mesh.refine=3", f"problem.plane={plane}")
    mean = pressure * inner**2 / (outer**2 - inner**2)
    radial, hoop = (mean * (1 + sign * outer**2 / radius**2) for sign in (-1, 1))
    axial = 2 * POISSON * mean * (plane == "strain")
    growth = radius * (hoop - POISSON * (radial + axial)) / YOUNG
    assert report["probes"]["wall"]["displacement"] == pytest.approx([growth, 0], rel=3e-4)
    assert report["probes"]["wall"]["stress"] == pytest.approx(
        [radial, hoop, axial, 0, 0, 0], abs=0.02
    )
    assert reactions_of(report)[str(ALONG_X)] == pytest.approx([0, -pressure * inner])
    assert math.hypot(*report["extrema"]["von_mises"]["max_at"]) == pytest.approx(inner, rel=1e-3)


@pytest.mark.parametrize(("element", "order"), [("linear", 2), ("quadratic", 3)])
@pytest.mark.parametrize("shape", SHAPES)
def test_errors_fall_with_the_order_of_the_element(cpu, shape, element, order):
    """For u = (sin(2x + y), 0, 0) and a modulus of exp(x), with lambda = mu = 0.4 of it."""
    is_solid = shape in ("tet", "hex")
    u = ["sin(2*x + y)", "0", "0"][: 2 + is_solid]
    force = ["m*(13*s - 6*c)", "m*(4*s - c)", "0"][: 2 + is_solid]
    text = f"""
    constants = {{ m = "0.4*exp(x)", s = "sin(2*x + y)", c = "cos(2*x + y)" }}
    material.all.body_force = {force}
    boundary.all.displacement = {u}
    output.exact = {u}
    """
    changes = [box(shape), "material.all.young=exp(x)", f"problem.element={element}"]
    changes += ["problem.plane=strain"] * (not is_solid)
    case = elastic_case(cpu, text)
    coarse, fine = (run_case(cpu, case, *changes, f"mesh.refine={n}")["errors"] for n in (1, 2))
    assert math.log2(coarse["l2"] / fine["l2"]) == pytest.approx(order, abs=0.2)
    assert math.log2(coarse["h1"] / fine["h1"]) == pytest.approx(order - 1, abs=0.2)


@pytest.mark.parametrize("plane", [None, "stress", "strain"])
def test_a_heated_bar_between_walls(cpu, plane):
    text = f"""{EXACT}{ROLLERS}
    problem.temperature = 70
    problem.reference_temperature = 20
    material.all.expansion = 2e-4
    boundary.xmax.displacement.x = 0
    """
    changes = [box("quad"), f"problem.plane={plane}"] if plane else [box("tet")]
    changes += ["boundary.zmin.displacement.z=0"] * (not plane)
    report = run_case(cpu, elastic_case(cpu, text), *changes)
    free_strain = 50 * 2e-4
    thrust = YOUNG * free_strain / (1 - POISSON if plane == "strain" else 1)
    stress = np.array([-thrust, 0, -thrust * (plane == "strain"), 0, 0, 0])
    sideways = free_strain - POISSON * sum(stress) / YOUNG
    assert_uniform(cpu, np.diag([0, sideways, sideways][: 2 if plane else 3]), stress)
    assert reactions_of(report)["xmin"][0] == pytest.approx(thrust)


HEAT = """
problem.physics = "diffusion"
mesh.box = { cells = [2, 2], shape = "triangle" }
material.all.conductivity = 1
boundary.ymin.value = 10
boundary.ymax.flux = 30
"""
BENT_BY_HEAT = f"""{EXACT}
problem.plane = "stress"
problem.temperature = {{ case = "heat.toml" }}
problem.reference_temperature = 10
mesh.box = {{ cells = [2, 2], shape = "triangle" }}
mesh.refine = 2
material.all.expansion = 1e-3
output.exact = ["0.03*x*y", "0.015*(y^2 - x^2)"]
boundary.xmin.displacement = [0, "0.015*y^2"]
output.probes.tip = [1, 0.3]
"""


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_linear_temperature_from_a_case_bends_without_stress(tmp_path, place):
    program = place.program(tmp_path)
    program.save("heat.toml", HEAT + "mesh.refine = 1\nsolver.rtol = 1e-12")
    report = run_case(program, elastic_case(program, BENT_BY_HEAT), "placement.parts=2")
    assert report["errors"]["l2"] < 1e-10
    assert report["extrema"]["von_mises"]["max"] < 1e-7
    assert report["probes"]["tip"]["von_mises"] < 1e-7
    field = meshio.read(tmp_path / "u.vtu")
    np.testing.assert_allclose(field.point_data["temperature"], 10 + 30 * field.points[:, 1])


def test_a_temperature_that_did_not_converge_fails_the_case(cpu):
    solver = "solver = { method = 'jacobi', max_iterations = 2 }"
    cpu.save("heat.toml", HEAT + solver)
    report = run_case(cpu, elastic_case(cpu, BENT_BY_HEAT), code=1)
    assert "heat.toml" in report["message"]


def test_each_side_of_a_jump_in_a_formula_has_its_own_stress(cpu):
    text = f"""{EXACT}{ROLLERS}
    problem.plane = "stress"
    boundary.xmax.displacement.x = 0.1
    output.probes = {{ soft = [0.5, 0.4], joint = [0.5, 0.5], stiff = [0.5, 0.6] }}
    """
    report = run_case(
        cpu, elastic_case(cpu, text), box("quad"), "material.all.young=if(y<0.5,10,30)"
    )
    assert [probe["stress"][0] for probe in report["probes"].values()] == pytest.approx([1, 3, 3])


@pytest.mark.parametrize("place", places(), ids=str)
def test_supports_on_points_balance_forces_on_a_curve_and_points(tmp_path, place):
    """The supports are just enough, so statics gives each reaction."""
    program = place.program(tmp_path)
    cells = [(HEX, 1, *range(1, 9)), (POINT, 11, 1), (POINT, 12, 2), (POINT, 13, 4)]
    cells += [(LINE, 14, 7, 8), (POINT, 15, 5), (POINT, 15, 6)]
    text = """
    mesh.refine = 2
    solver.rtol = 1e-11
    material.all.body_force = [0, 0, -3]
    boundary.11.displacement = { x = 0, y = 0, z = 0 }
    boundary.12.displacement = { y = 0, z = 0 }
    boundary.13.displacement = { z = 0 }
    boundary.14.force = [1, 2, -4]
    boundary.15.force = [-5, 0, 6]
    output = { matrix = "A.mtx", rhs = "b.mtx", coords = "nodes.npy" }
    """
    report = run_case(program, elastic_case(program, text), mesh_file(program, CUBE, cells))
    reactions = reactions_of(report)
    forces = [reactions["11"], reactions["12"], reactions["13"], (1, 2, -4), (-5, 0, 6), (0, 0, -3)]
    at = [CUBE[0], CUBE[1], CUBE[3], (0.5, 1, 1), (0.5, 0, 1), (0.5, 0.5, 0.5)]
    assert np.sum(forces, axis=0) == pytest.approx([0, 0, 0], abs=1e-7)
    assert np.cross(at, forces).sum(axis=0) == pytest.approx([0, 0, 0], abs=1e-7)
    assert [reactions["12"][0], *reactions["13"][:2], *reactions["14"]] == [0] * 6

    a, b = (scipy.io.mmread(tmp_path / name) for name in ("A.mtx", "b.mtx"))
    distances = np.linalg.norm(scipy.sparse.linalg.spsolve(a.tocsc(), b).reshape(-1, 3), axis=1)
    farthest = report["extrema"]["displacement"]
    assert farthest["max"] == pytest.approx(distances.max())
    assert farthest["max_at"] == pytest.approx(np.load(tmp_path / "nodes.npy")[distances.argmax()])


def test_an_arch_with_three_hinges_is_held(cpu):
    text = """
    problem.plane = "stress"
    boundary.11.displacement = [0, 0]
    boundary.12.displacement = [0, 0]
    boundary.13.force = [0, -6]
    """
    mesh = squares(cpu, [(0, 0), (1, 1)], [(0, 0), (2, 1), (1, 1)])
    reactions = reactions_of(run_case(cpu, elastic_case(cpu, text), mesh))
    # Each half carries its force along the line from its pin to the crown.
    assert [*reactions["11"], *reactions["12"]] == pytest.approx([6, 6, -6, 0], abs=1e-5)


def test_a_thin_cantilever_bends_as_a_beam_in_few_iterations(cpu):
    text = """
    mesh.box = { upper = [100, 2, 1], cells = [50, 1, 1], shape = "hex" }
    boundary.xmin.displacement = [0, 0, 0]
    boundary.xmax.force = [0, 0, 1e-4]
    output.probes.tip = [100, 1, 0.5]
    """
    report = run_case(cpu, elastic_case(cpu, text), "mesh.refine=1")
    deflection = 1e-4 * 100**3 / (3 * YOUNG * 2 / 12)
    assert report["probes"]["tip"]["displacement"][2] == pytest.approx(deflection, rel=0.01)
    assert report["attempts"] == []
    assert report["iterations"] < 80


def test_a_plate_of_flat_tetrahedra_needs_no_factors(cpu):
    """It bends as a beam that cannot narrow. Its first aggregates are mere pairs of nodes."""
    text = """
    mesh.box = { upper = [60, 30, 1], cells = [20, 10, 1], shape = "tet" }
    boundary.xmin.displacement = [0, 0, 0]
    boundary.ymin.displacement.y = 0
    boundary.ymax.displacement.y = 0
    boundary.xmax.force = [0, 0, 1e-3]
    output.probes.tip = [60, 15, 0.5]
    solver.allow_direct = false
    """
    report = run_case(cpu, elastic_case(cpu, text))
    deflection = 1e-3 * 60**3 * (1 - POISSON**2) / (3 * YOUNG * 30 / 12)
    assert report["probes"]["tip"]["displacement"][2] == pytest.approx(deflection, rel=0.02)
    assert report["attempts"] == []
    assert report["iterations"] < 200


@pytest.mark.parametrize("element", ELEMENTS)
def test_iterations_do_not_grow_with_refinement(cpu, element):
    text = "boundary.xmin.displacement = [0, 0]\nmaterial.all.body_force = [0, -1]"
    common = (box("triangle", 4), "problem.plane=strain", f"problem.element={element}")
    case = elastic_case(cpu, text)
    coarse, fine = (
        run_case(cpu, case, *common, f"mesh.refine={n}", options=NO_DIRECT) for n in (2, 4)
    )
    assert fine["solver"]["preconditioner"]["method"] == "gmg"
    assert fine["iterations"] <= coarse["iterations"] + 3
