"""Stresses and gradients where the material jumps."""

import meshio
import numpy as np
import pytest
from magnets import BODY, bricks, magnetic_case
from runs import CASES, ELEMENTS, SHAPES, box, places, run_case
from solids import elastic_case


def cells_of(path):
    """The file, and each cell's points."""
    written = meshio.read(path)
    return written, np.concatenate([block.data for block in written.cells])


@pytest.mark.parametrize("place", places(), ids=str)
def test_each_side_of_a_bond_has_its_points(tmp_path, place):
    program = place.program(tmp_path)
    changes = ["output.file=u.vtu", "solver.rtol=1e-12", "mesh.refine=1"]
    run_case(program, CASES / "bond.toml", *changes)
    written, cells = cells_of(tmp_path / "u.vtu")
    x, y, _ = written.points[cells].transpose(2, 0, 1)
    young = np.where(y.mean(axis=1, keepdims=True) > 0, 200, 2)
    fields = written.point_data
    assert fields["stress"][cells, 0] == pytest.approx(young * (1 - 2 * y), abs=1e-5)
    assert fields["von_mises"][cells] == pytest.approx(young * (1 - 2 * y), abs=1e-5)
    assert fields["displacement"][cells, 0] == pytest.approx(x * (1 - 2 * y) / 1000, abs=1e-9)
    spots, counts = np.unique(written.points, axis=0, return_counts=True)
    assert np.array_equal(counts, 1 + (np.abs(spots[:, 1]) < 1e-12))


def test_groups_of_one_material_have_no_bond(cpu):
    run_case(cpu, CASES / "bond.toml", "output.file=u.vtu", "material.bottom.young=200e3")
    points = meshio.read(cpu.folder / "u.vtu").points
    assert len(np.unique(points, axis=0)) == len(points)


STRETCHED = """
boundary.xmin.displacement.x = 0
boundary.xmax.displacement.x = 0.01
boundary.ymin.displacement.y = 0
solver.rtol = 1e-12
output.file = "u.vtu"
"""


@pytest.mark.parametrize("element", ["linear", "quadratic"])
@pytest.mark.parametrize("shape", SHAPES)
def test_graded_layers_by_formula(cpu, shape, element):
    """The formula's bond misses the cells' faces by its rounding."""
    is_solid = shape in ("tet", "hex")
    changes = [box(shape, 3), f"problem.element={element}", "material.all.poisson=0"]
    changes += ["material.all.young=if(y < 0.33333, 900, 100)*(1 + y)"]
    changes += ["boundary.zmin.displacement.z=0" if is_solid else "problem.plane=strain"]
    changes += [f"output.probes.bond={[0.4, 1 / 3, 0.5][: 2 + is_solid]}"]
    report = run_case(cpu, elastic_case(cpu, STRETCHED), *changes)
    assert report["probes"]["bond"]["stress"][0] == pytest.approx(12, rel=1e-4)
    extrema = report["extrema"]["von_mises"]
    assert [extrema["min"], extrema["max"]] == pytest.approx([4 / 3, 12], rel=1e-4)
    spots, counts = np.unique(meshio.read(cpu.folder / "u.vtu").points, axis=0, return_counts=True)
    assert np.array_equal(counts, 1 + np.isclose(spots[:, 1], 1 / 3))


def test_a_jump_in_expansion_is_a_bond(cpu):
    changes = [box("quad"), "problem.plane=stress", "material.all.poisson=0"]
    changes += ["material.all.expansion=if(y < 0.5, 0.003, 0)", "problem.temperature=-10"]
    changes += ["output.probes.bond=[0.3, 0.5]"]
    report = run_case(cpu, elastic_case(cpu, STRETCHED), *changes)
    assert report["probes"]["bond"]["stress"][0] == pytest.approx(200 * 0.04)


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("shape", ["triangle", "hex"])
def test_a_gradient_jumps_with_the_conductivity(cpu, shape, element):
    case = f"""
    material.all.conductivity = "if(x < 0.5, 10, 2)"
    boundary = {{ xmin.value = 0, xmax.flux = 20 }}
    solver.rtol = 1e-12
    output = {{ file = "u.vtu", probes.bond = {[0.5, 0.5, 0.2][: 2 + (shape == "hex")]} }}
    """
    bond = run_case(cpu, case, box(shape, 4), f"problem.element={element}")["probes"]["bond"]
    assert [bond["value"], bond["gradient"][0]] == pytest.approx([1, 10])
    written, cells = cells_of(cpu.folder / "u.vtu")
    x = written.points[cells, 0]
    slope = np.where(x.mean(axis=1, keepdims=True) < 0.5, 2, 10) * np.ones_like(x)
    assert written.point_data["gradient"][cells, 0] == pytest.approx(slope)
    assert written.point_data["value"][cells] == pytest.approx(1 + slope * (x - 0.5))


def test_a_probe_on_iron_has_the_flux_density_of_the_iron(cpu):
    """Two layers carry a flux of 1 along z, side by side, with one field strength."""
    stations = [0, 0.25, 0.5, 0.75, 1]
    cpu.save("layers.msh", bricks(stations, stations, [0, 1], lambda x, *_: x < 0.5))
    case = f"""
    mesh.file = "layers.msh"
    material.{BODY}.relative_permeability = 9
    boundary.all.tangential = [0, "if(x < 0.5, 1.8*x, 0.8 + 0.2*x)", 0]
    boundary.11.tangential = [0, "1.8*x", 0]
    boundary.12.tangential = [0, "1.8*x", 0]
    output.probes.bond = [0.5, 0.4, 0.5]
    """
    report = run_case(cpu, magnetic_case(cpu, case))
    assert report["probes"]["bond"]["flux_density"] == pytest.approx([0, 0, 1.8], abs=1e-6)
