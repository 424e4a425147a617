"""Magnets, coils, conditions and saturation, against closed formulas."""

import math

import numpy as np
import pytest
import scipy.sparse
from magnets import BODY, MU0, bricks, magnetic_case, mirrored, wire_case
from program import relative_residual
from runs import CASES, CPU, box, places, run_case

meshio = pytest.importorskip("meshio")

SOLIDS = ("tet", "hex")
EVERYWHERE = pytest.mark.parametrize("place", places(), ids=str)


def flux_density(report, probe):
    return report["probes"][probe]["flux_density"]


@pytest.mark.parametrize("shape", SOLIDS)
def test_a_uniform_field_is_exact_in_the_report_and_the_file(cpu, shape):
    text = """
    material.all.relative_permeability = 40
    boundary.all.tangential = ["2*z - 3*y", "3*x - z", "y - 2*x"]
    solver.rtol = 1e-12
    output = { file = "b.vtu", probes.inside = [0.3, 0.6, 0.8] }
    """
    report = run_case(cpu, magnetic_case(cpu, text), box(shape, 3))
    b = np.array([2, 4, 6])
    assert flux_density(report, "inside") == pytest.approx(b)
    assert report["magnetic_energy"] == pytest.approx(b @ b / (80 * MU0))
    assert report["extrema"]["flux_density"]["max"] == pytest.approx(np.linalg.norm(b))
    fields = meshio.read(cpu.folder / "b.vtu").cell_data
    assert len(fields["group"][0]) == report["cells"]
    np.testing.assert_allclose(fields["flux_density"][0] / b, 1, rtol=1e-6)
    np.testing.assert_allclose(fields["field_strength"][0] * 40 * MU0 / b, 1, rtol=1e-6)


def test_flux_crosses_a_free_face_at_right_angles(cpu):
    text = """
    mesh.box.cells = [20, 2, 2]
    material.all.current_density = [0, 1e6, 0]
    boundary = { xmax.free = true, zmin.free = true, zmax.free = true }
    output.probes.inside = [0.275, 0.3, 0.9]
    """
    report = run_case(cpu, magnetic_case(cpu, text))
    assert flux_density(report, "inside") == pytest.approx([0, 0, MU0 * 1e6 * 0.725], abs=1e-6)
    assert report["magnetic_energy"] == pytest.approx(MU0 * 1e12 / 6, rel=1e-3)
    assert report["extrema"]["flux_density"]["max_at"][0] < 0.05


def test_a_cubic_magnet(cpu):
    stations = mirrored(0.25, 0.5, 0.75, 1, 1.25, 1.6, 2.4, 4, 8)
    mesh = bricks(*[stations] * 3, lambda *centre: max(map(abs, centre)) < 1)
    text = f"""
    mesh = {{ file = "{cpu.save("magnet.msh", mesh)}", scale = 0.01 }}
    material.{BODY}.remanence = [0, 0, 1.2]
    output.probes = {{ centre = [0, 0, 0], above = [0, 0, 0.016] }}
    """
    report = run_case(cpu, magnetic_case(cpu, text))

    def on_axis(z):
        """From the solid angles of the two pole faces."""
        near, far = (math.atan2(1, d * math.sqrt(2 + d * d)) for d in (z - 1, z + 1))
        return 1.2 / math.pi * (near - far)

    assert on_axis(0) == pytest.approx(2 / 3 * 1.2)
    assert flux_density(report, "centre")[2] == pytest.approx(on_axis(0), rel=0.02)
    assert flux_density(report, "above")[2] == pytest.approx(on_axis(1.6), rel=0.05)


def onto_circles(x, y, z):
    """Squares about the z axis become circles from 0.02 outwards. The innermost stay squares."""
    side = max(abs(x), abs(y))
    share = np.interp(side, [0.007, 0.02], [0, 1])
    factor = 1 - share + share * side / (math.hypot(x, y) or 1)
    return factor * x, factor * y, z


@pytest.mark.parametrize("place", [CPU, places()[-1]], ids=str)
def test_a_closed_coil_is_the_solenoid(tmp_path, place):
    yoke = place.program(tmp_path)
    across = mirrored(0.007, 0.014, 0.02, 0.026, 0.033, 0.04, 0.06, 0.11, 0.3)
    along = mirrored(0.015, 0.03, 0.042, 0.05, 0.06, 0.08, 0.13, 0.3)

    def is_winding(x, y, z):
        return 0.02 < max(abs(x), abs(y)) < 0.04 and abs(z) < 0.05

    mesh = bricks(across, across, along, is_winding, onto_circles)
    text = f"""
    mesh.file = "{yoke.save("ring.msh", mesh)}"
    coil.{BODY} = {{ ampere_turns = 1000, turns = 250, axis = [0, 0, -3] }}
    output.probes.centre = [0, 0, 0]
    """
    report = run_case(yoke, magnetic_case(yoke, text))
    # The figures are those of cases/solenoid.toml, which is a quarter.
    assert flux_density(report, "centre") == pytest.approx([0, 0, -0.01076413], abs=2e-4)
    assert report["magnetic_energy"] == pytest.approx(4 * 0.002710143, rel=0.06)
    flux = report["coils"][str(BODY)]["flux_linkage"]
    assert flux * (1000 / 250) / 2 == pytest.approx(report["magnetic_energy"], rel=1e-5)


@EVERYWHERE
def test_the_force_on_a_wire_is_current_times_length_times_field(tmp_path, place):
    yoke = place.program(tmp_path)
    text = f"boundary.all.tangential = [0, 0, '1e-3*y']\noutput.forces = [{BODY}]"
    report = run_case(yoke, wire_case(yoke, text))
    assert report["forces"][str(BODY)] == pytest.approx([0, 50 * 3 * 1e-3, 0], abs=1e-4)


@EVERYWHERE
def test_steel_beside_air_saturates_as_its_table_says(tmp_path, place):
    """The flux runs along both layers, so they share H. The boundary fixes how much there is."""
    yoke = place.program(tmp_path)
    yoke.save("steel.csv", "\ufeffH (kA/m);B (T)\r\n0,2;0,5\r\n1;1,3\r\n20;1,8\r\n90;2,1\r\n")
    stations = [0, 0.25, 0.5, 0.75, 1]
    mesh = bricks(*[stations] * 3, lambda x, *_: x < 0.5)
    text = f"""
    mesh.file = "{yoke.save("layers.msh", mesh)}"
    material.{BODY}.bh_curve = "steel.csv"
    boundary.all.tangential = [0, "1.8*min(x, 0.5) + {20e3 * MU0}*max(x - 0.5, 0)", 0]
    nonlinear.rtol = 1e-10
    output.probes = {{ steel = [0.4, 0.4, 0.6], air = [0.6, 0.4, 0.6] }}
    """
    report = run_case(yoke, magnetic_case(yoke, text))
    assert flux_density(report, "steel") == pytest.approx([0, 0, 1.8], abs=1e-6)
    assert flux_density(report, "air") == pytest.approx([0, 0, 20e3 * MU0], abs=1e-6)
    assert 1 < report["nonlinear"]["iterations"] < 25


def test_beyond_its_table_steel_has_the_slope_of_the_vacuum(cpu):
    cpu.save("line.csv", "B,H\n1,1000\n2,2000\n")
    text = 'material.all.bh_curve = "line.csv"\nboundary.all.tangential = [0, "2.1*x", 0]'
    report = run_case(cpu, magnetic_case(cpu, text), box("tet"))
    assert report["magnetic_energy"] == pytest.approx(2000 + 0.1 * 2000 + 0.1**2 / (2 * MU0))


def test_the_written_system_is_consistent_and_solve_takes_it(cpu):
    files = {"matrix": "A.npz", "rhs": "b.npy", "gradient": "G.npz", "coords": "nodes.npy"}
    outputs = [f"output.{key}={name}" for key, name in files.items()]
    report = run_case(cpu, CASES / "curl_cube.toml", "mesh.refine=1", *outputs)
    a, gradient = (scipy.sparse.load_npz(cpu.folder / name) for name in ("A.npz", "G.npz"))
    b, nodes = np.load(cpu.folder / "b.npy").ravel(), np.load(cpu.folder / "nodes.npy")
    assert gradient.shape == (report["rows"], 9**3)
    lengths = np.linalg.norm(gradient @ nodes, axis=1)
    assert np.unique(np.round((8 * lengths) ** 2, 9)).tolist() == [1, 2, 3]
    inner = gradient.tocsc()[:, np.all((nodes > 0) & (nodes < 1), axis=1)]
    assert abs(a @ inner).max() < 1e-12 * abs(a).max()
    assert abs(inner.T @ b).max() < 1e-12 * abs(b).max()

    hints = ("--discrete-gradient", "G.npz", "--coords", "nodes.npy")
    solution = cpu.solve(cpu.folder / "A.npz", b, *hints, "--set", "solver.allow_direct=false")
    assert solution.report["solver"]["preconditioner"]["method"] == "auxiliary-space"
    assert relative_residual(a, solution.x, b) <= 1.001e-8


@pytest.mark.parametrize("inner", ["cg", "cr"])
@EVERYWHERE
def test_variable_preconditioning_finds_the_same_field(tmp_path, place, inner):
    """Ikuno and others, "High performance iterative solver for linear system using multi GPU"."""
    yoke = place.program(tmp_path)
    solver = f"solver={{method='cg',rtol=1e-10,preconditioner={{method='{inner}',rtol=1e-3}}}}"
    text = "material.all.relative_permeability = 200\nboundary.all.tangential = ['-y', 'x', 0]"
    report = run_case(yoke, magnetic_case(yoke, text), box("tet", 6), solver)
    assert report["iterations"] <= 5
    assert report["magnetic_energy"] == pytest.approx(4 / (400 * MU0), rel=1e-8)
