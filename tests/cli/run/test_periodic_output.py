"""Files of periodic fields, and the physics that cannot have one."""

import math

import numpy as np
import pytest
from lattices import XMAX, XMIN, YMIN, Blocks, sector, shifted
from magnets import magnetic_case
from runs import ELEMENTS, refusal, run_case
from solids import POISSON, YOUNG, elastic_case

meshio = pytest.importorskip("meshio")


def picture_of(yoke, case, *assignments, widest):
    run_case(yoke, case, *assignments, "output.file=u.vtu")
    picture = meshio.read(yoke.folder / "u.vtu")
    assert np.ptp(picture.points[picture.cells[0].data], axis=1).max() < widest
    return picture


@pytest.mark.parametrize("element", ELEMENTS)
def test_each_side_of_a_sector_has_its_own_points_and_gradients(cpu, element):
    case = f"""
    constants.u = "x^4 - 6*x^2*y^2 + y^4 + 4*x*y*(x^2 - y^2)"
    material.all.conductivity = 1
    boundary = {{ {XMIN}.value = "u", {XMAX}.value = "u" }}
    """
    mesh = Blocks().add([3, 6], sector(1, 2, math.pi / 2), True).repeat(1).save(cpu)
    changes = mesh, "mesh.refine=3", f"problem.element={element}"
    picture = picture_of(cpu, case, *changes, widest=0.1)
    side = 16 if element == "quadratic" else 8
    assert len(picture.points) == (3 * side + 1) * (6 * side + 1)
    z = picture.points @ [1, 1j, 0]
    assert picture.point_data["value"] == pytest.approx(((1 - 1j) * z**4).real, abs=0.2)
    slopes = picture.point_data["gradient"] @ [1, -1j, 0]
    assert slopes == pytest.approx(4 * (1 - 1j) * z**3, rel=0.15)


def test_a_sheared_layer_and_a_magnet_are_drawn_whole(cpu):
    mesh = Blocks().add([2, 2, 2]).repeat(0, 2).save(cpu)
    held = f"boundary = {{ {YMIN}.displacement = [0, 0, 0], all.traction = [1, 0, 0] }}"
    picture = picture_of(cpu, elastic_case(cpu, held), mesh, widest=0.51)
    slid = picture.points[:, 1] * (2 + 2 * POISSON) / YOUNG
    assert picture.point_data["displacement"][:, 0] == pytest.approx(slid, abs=1e-9)
    applied = magnetic_case(cpu, "boundary.all.tangential = ['-y', 0, 0]")
    picture = picture_of(cpu, applied, mesh, widest=0.51)
    assert np.abs(picture.cell_data["flux_density"][0] - [0, 0, 1]).max() < 1e-6


def test_dynamics_refuses_periodic_sides_and_bodies_that_touch(cpu):
    text = """
    problem.physics = "elastodynamics"
    material.all = { young = 1, poisson = 0, density = 1 }
    time.end = 0.1
    """
    case = cpu.folder / cpu.save("case.toml", text)
    assert "$Periodic" in refusal(cpu, case, Blocks().add([2, 2, 2]).repeat(0).save(cpu))
    mesh = Blocks().add([1, 1, 1]).add([1, 1, 1], shifted(1, 0, 0), group=2).save(cpu)
    assert "share no nodes" in refusal(cpu, case, mesh)
    run_case(cpu, case, mesh, "mesh.touching=apart")
