"""Nearly incompressible solids."""

import math

import meshio
import numpy as np
import pytest
import scipy.io
import scipy.sparse.linalg
from program import NO_DIRECT
from runs import CASES, HEX, PRISM, PYRAMID, SHAPES, TET, box, places, run_case
from solids import ALONG_X, ALONG_Y, INNER, YOUNG, elastic_case, mesh_file, quarter_ring

POISSON = 0.4999
RUBBER = f"material.all.poisson={POISSON}"
MU = YOUNG / (2 + 2 * POISSON)


def test_the_tube_takes_few_iterations_whatever_the_ratio(cpu):
    reports = [
        run_case(
            cpu, CASES / "rubber_tube.toml", f"material.all.poisson={ratio}", options=NO_DIRECT
        )
        for ratio in (0.49, 0.4999999)
    ]
    for report, ratio in zip(reports, (0.49, 0.5), strict=True):
        stress = report["probes"]["bore"]["stress"]
        assert stress[:3] == pytest.approx([-1, 5 / 3, 2 * ratio / 3], abs=0.04)
        assert report["boundaries"]["y0"]["reaction"][1] == pytest.approx(-50)
        assert report["attempts"] == []
        assert report["iterations"] < 300


@pytest.mark.parametrize(("element", "order"), [("linear", 2), ("quadratic", 3)])
@pytest.mark.parametrize("shape", SHAPES)
def test_errors_are_those_of_a_compressible_solid(cpu, shape, element, order):
    """u = (s, -2s, 0) with s = sin(2x + y) keeps the volume, so it suits any ratio."""
    axes = 3 if shape in ("tet", "hex") else 2
    u = ["sin(2*x + y)", "-2*sin(2*x + y)", "0"][:axes]
    text = f"""
    material.all.body_force = {[f"5*mu*({own})" for own in u]}
    boundary.all.displacement = {u}
    boundary.xmax.traction = {["4*mu*cos(2 + y)", "-3*mu*cos(2 + y)", "0"][:axes]}
    output.exact = {u}
    """
    changes = [box(shape), f"problem.element={element}", *["problem.plane=strain"] * (axes == 2)]

    def errors(ratio, refine):
        material = [f"material.all.poisson={ratio}", f"constants.mu={YOUNG / (2 + 2 * ratio)}"]
        case = elastic_case(cpu, text)
        return run_case(cpu, case, *changes, *material, f"mesh.refine={refine}")["errors"]

    finest = 1 if (axes, element) == (3, "quadratic") else 2
    coarse, fine = errors(POISSON, finest - 1), errors(POISSON, finest)
    assert math.log2(coarse["l2"] / fine["l2"]) > order - 0.3
    assert fine["h1"] < 1.3 * errors(0.3, finest)["h1"]


@pytest.mark.parametrize(("element", "tolerance"), [("linear", 0.25), ("quadratic", 0.01)])
def test_a_ring_in_plane_strain(cpu, element, tolerance):
    text = f"""
    problem.plane = "strain"
    boundary.{INNER}.pressure = 1
    boundary.{ALONG_X}.displacement.y = 0
    boundary.{ALONG_Y}.displacement.x = 0
    output.probes.bore = [1, 0]
    """
    changes = [quarter_ring(cpu, 1, 2), "mesh.refine=3", RUBBER, f"problem.element={element}"]
    bore = run_case(cpu, elastic_case(cpu, text), *changes)["probes"]["bore"]
    assert bore["displacement"][0] == pytest.approx(2 / 3 / MU, rel=tolerance / 50)
    assert bore["stress"][:3] == pytest.approx([-1, 5 / 3, 1 / 3], abs=tolerance)


IN_A_POT = """
material.all.density = 3
problem.gravity = [0, 0, -1]
boundary.all.displacement = { x = 0, y = 0 }
boundary.zmin.displacement.z = 0
output.file = "u.vtu"
"""


@pytest.mark.parametrize("place", places(), ids=str)
def test_layers_in_a_pot_bear_their_weight_exactly(tmp_path, place):
    """Two rubbers on steel. The mean stress jumps between them, and the displacement is tiny."""
    program = place.program(tmp_path)
    changes = [box("tet", 3), "material.all.young=if(z < 1/3, 2e5, if(z < 2/3, 10, 3))"]
    changes += ["material.all.poisson=if(z < 1/3, 0.3, if(z < 2/3, 0.47, 0.4999))"]
    changes += ["output.probes.inside=[0.2, 0.7, 0.8]", "solver.rtol=1e-10"]
    report = run_case(program, elastic_case(program, IN_A_POT), *changes)
    assert report["boundaries"]["zmin"]["reaction"][2] == pytest.approx(3)
    across = 0.6 * POISSON / (1 - POISSON)
    assert report["probes"]["inside"]["stress"][:3] == pytest.approx([-across, -across, -0.6])
    written = meshio.read(tmp_path / "u.vtu")
    cells = written.cells[0].data
    z = written.points[cells, 2]
    ratio = np.array([0.3, 0.47, POISSON])[(3 * z.mean(axis=1, keepdims=True)).astype(int)]
    stress = written.point_data["stress"][cells]
    assert stress[..., 2] == pytest.approx(3 * (z - 1), abs=1e-5)
    assert stress[..., 0] == pytest.approx(3 * (z - 1) * ratio / (1 - ratio), abs=1e-5)


@pytest.mark.parametrize("element", ["linear", "quadratic"])
def test_heated_cells_of_mixed_shapes_that_cannot_grow(cpu, element):
    nodes = [(x, y, z) for z in (0, 1) for x, y in [(0, 0), (1, 0), (1.1, 1.2), (0, 1)]]
    nodes += [(2, 0.5, 0), (2.2, 0.5, 1), (1.4, 0.5, 1.7), (-0.7, 0.5, 0.5)]
    cells = [(HEX, 1, *range(1, 9)), (PRISM, 1, 2, 9, 3, 6, 10, 7), (TET, 1, 6, 10, 7, 11)]
    cells += [(PYRAMID, 1, 1, 4, 8, 5, 12)] * (element == "linear")
    text = """
    mesh.refine = 1
    problem.temperature = 2
    material.all.expansion = 1e-6
    boundary.all.displacement = ["0.01*y", 0, 0]
    output.file = "u.vtu"
    """
    changes = [mesh_file(cpu, nodes, cells), RUBBER, f"problem.element={element}"]
    run_case(cpu, elastic_case(cpu, text), *changes)
    normal = -2e-6 * YOUNG / (1 - 2 * POISSON)
    stress = meshio.read(cpu.folder / "u.vtu").point_data["stress"]
    np.testing.assert_allclose(stress - [normal, normal, normal, 0.01 * MU, 0, 0], 0, atol=1e-5)


BEAM = """
mesh.box = { upper = [20, 1], cells = [40, 2], shape = "triangle" }
problem.plane = "strain"
boundary.xmin.displacement = [0, 0]
boundary.xmax.force = [0, 1e-3]
output = { probes.tip = [20, 0.5], matrix = "A.mtx", rhs = "b.mtx" }
"""


@pytest.mark.parametrize(("element", "refine"), [("linear", 3), ("quadratic", 0)])
def test_a_beam_bends_and_its_system_is_written(cpu, element, refine):
    changes = [RUBBER, f"problem.element={element}", f"mesh.refine={refine}"]
    report = run_case(cpu, elastic_case(cpu, BEAM), *changes)
    deflection = 1e-3 * 20**3 * (1 - POISSON**2) / (3 * YOUNG / 12)
    assert report["probes"]["tip"]["displacement"][1] == pytest.approx(deflection, rel=0.03)
    a, b = (scipy.io.mmread(cpu.folder / name) for name in ("A.mtx", "b.mtx"))
    distances = np.linalg.norm(scipy.sparse.linalg.spsolve(a.tocsc(), b).reshape(-1, 2), axis=1)
    assert report["extrema"]["displacement"]["max"] == pytest.approx(distances.max())


def test_soft_layers_between_stiff_ones(cpu):
    """One end moves by 1, and so by symmetry the middle by half of that."""
    text = """
    mesh.box = { upper = [5, 1, 1], cells = [5, 1, 1] }
    boundary.xmin.displacement = [1, 0, 0]
    boundary.xmax.displacement = [0, 0, 0]
    output.probes.middle = [2.5, 0.5, 0.5]
    """
    changes = [RUBBER, "material.all.young=if(mod(x, 2) > 1, 0.2, 2e5)"]
    report = run_case(cpu, elastic_case(cpu, text), *changes)
    assert report["probes"]["middle"]["displacement"][0] == pytest.approx(0.5, rel=1e-3)


def test_too_few_iterations_are_no_success(cpu):
    solver = "solver={method='jacobi',max_iterations=3}"
    assert run_case(cpu, elastic_case(cpu, BEAM), RUBBER, solver, code=1)["residual"] > 1e-3
