"""Loads that are smaller than a cell, and forces that are shorter than a step."""

import math

import numpy as np
import pytest
from magnets import MU0, magnetic_case
from runs import CASES, SHAPES, box, places, refusal, run_case
from solids import elastic_case

BAR = """
constants.disc = "(hypot(y - 0.37, z - 0.29) < 1e-3)/(pi*1e-6)"
constants.ball = "(hypot(x - 0.3, y - 0.37, z - 0.29) < 1e-3)/(4/3*pi*1e-9)"
boundary.xmin.displacement = [0, 0, 0]
"""
WIRE = """
mesh.box.cells = [16, 16, 2]
constants.wire = "50*(hypot(x - 0.37, y - 0.41) < 2e-3)/(pi*4e-6)"
material.all.current_density = [0, 0, "wire"]
output.probes.far = [0.78125, 0.40625, 0.3]
"""


@pytest.mark.parametrize("element", ["linear", "quadratic"])
@pytest.mark.parametrize("shape", SHAPES)
def test_spots_of_force_reach_the_support(cpu, shape, element):
    changes = [box(shape), f"problem.element={element}"]
    rest = ",0" * (shape in ("tet", "hex"))
    if not rest:
        changes += ["problem.plane=stress", "boundary.xmin.displacement=[0,0]"]
        changes += ["constants.disc=(abs(y - 0.37) < 1e-3)/2e-3"]
        changes += ["constants.ball=(hypot(x - 0.3, y - 0.37) < 1e-3)/(pi*1e-6)"]
    changes += [f"material.all.body_force=[0,'3*ball'{rest}]"]
    changes += [f"boundary.xmax={{pressure='2*disc',traction=[0,'disc'{rest}]}}"]
    report = run_case(cpu, elastic_case(cpu, BAR), *changes)
    assert report["loads"]["all"]["body"][:2] == pytest.approx([0, 3], rel=2e-3)
    assert report["loads"]["xmax"]["surface"][:2] == pytest.approx([-2, 1], rel=2e-3)
    assert report["boundaries"]["xmin"]["reaction"][:2] == pytest.approx([2, -4], rel=2e-3)


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_spot_of_force_acts_at_its_place(tmp_path, place):
    """With no Poisson's ratio, a bar's two ends share a force along it by the lever rule."""
    yoke = place.program(tmp_path)
    changes = ["material.all.poisson=0", "boundary.xmax.displacement=[0,0,0]", box("tet")]
    changes += ["material.all.body_force=['ball',0,0]"]
    report = run_case(yoke, elastic_case(yoke, BAR), *changes)
    assert report["boundaries"]["xmax"]["reaction"][0] == pytest.approx(-0.3, rel=2e-3)


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_wire_that_is_thinner_than_a_cell_has_its_field(tmp_path, place):
    yoke = place.program(tmp_path)
    report = run_case(yoke, magnetic_case(yoke, WIRE))
    k = math.pi * np.arange(1, 40)
    modes = np.sin(0.41 * k) * np.sin(0.40625 * k) * np.sinh(0.37 * k) / np.sinh(k)
    exact = 2 * MU0 * 50 * np.sum(modes * np.cosh(k * (1 - 0.78125)))
    assert report["probes"]["far"]["flux_density"][1] == pytest.approx(exact, rel=0.02)
    assert report["loads"]["all"]["current_density"] == pytest.approx([0, 0, 50], rel=3e-3)
    assert report["warnings"] == []


@pytest.mark.parametrize("shape", ["tet", "hex"])
def test_a_thin_wire_must_be_whole(cpu, shape):
    case = magnetic_case(cpu, WIRE)
    assert run_case(cpu, case, box(shape, 4))["magnetic_energy"] > 1e-4
    cut = "material.all.current_density=[0,0,'wire*(z<0.6)']"
    assert "starts or ends" in refusal(cpu, case, box(shape, 4), cut)


@pytest.mark.parametrize("place", places(), ids=str)
@pytest.mark.parametrize("shape", ["tet", "hex"])
def test_a_magnet_that_is_smaller_than_a_cell_has_its_moment(tmp_path, place, shape):
    """In a given uniform field B, the energy falls by B times the moment, on any mesh."""
    yoke = place.program(tmp_path)
    case = magnetic_case(yoke, "boundary.all.tangential = [0, '2*x', 0]")
    ball = "(hypot(x - 0.3, y - 0.37, z - 0.29) < 0.02)"
    along, against = (
        run_case(yoke, case, box(shape, 3), f"material.all.remanence=[0,0,'{size}*{ball}']")
        for size in (1.2, -1.2)
    )
    moment = 1.2 / MU0 * 4 / 3 * math.pi * 0.02**3
    change = against["magnetic_energy"] - along["magnetic_energy"]
    assert change == pytest.approx(2 * 2 * moment, rel=3e-3)


@pytest.mark.parametrize("place", places(), ids=str)
@pytest.mark.parametrize(
    ("poisson", "expansion", "temperature"),
    [(0, "1e-5", "20 + 100*layer"), (0.499, "1e-5", "20 + 100*layer"), (0.3, "1e-5*layer", 120)],
)
def test_a_hot_layer_lengthens_a_confined_bar(tmp_path, place, poisson, expansion, temperature):
    yoke = place.program(tmp_path)
    text = f"""
    constants.layer = "abs(x - 0.33) < 0.01"
    problem.temperature = "{temperature}"
    problem.reference_temperature = 20
    problem.plane = "strain"
    material.all.expansion = "{expansion}"
    mesh.box.cells = [4, 2]
    boundary.xmin.displacement.x = 0
    boundary.ymin.displacement.y = 0
    boundary.ymax.displacement.y = 0
    output.probes.end = [1, 0.5]
    """
    report = run_case(yoke, elastic_case(yoke, text), f"material.all.poisson={poisson}")
    exact = 0.02 * 100 * 1e-5 * (1 + poisson) / (1 - poisson)
    assert report["probes"]["end"]["displacement"][0] == pytest.approx(exact, rel=3e-3)


def test_dynamics_warns_of_a_displacement_between_two_steps(cpu):
    def warnings_of(length):
        blow = f"boundary.xmax={{displacement.z='1e-6*(t > 2.5e-8 and t < 2.5e-8 + {length})'}}"
        changes = ["mesh.box.cells=[4,1,1]", "time={end=1e-6,step=1e-8}", blow]
        report = run_case(cpu, CASES / "sway.toml", *changes)
        return [warning for warning in report["warnings"] if "shorter time.step" in warning]

    assert "boundary.xmax.displacement" in warnings_of(1e-9)[0]
    assert warnings_of(1) == []
