"""Solids with default settings: known figures, gravity, and what a run says of a doubtful case."""

import json

import numpy as np
import pytest
from checks import assert_holds, name_of
from magnets import magnetic_case
from runs import CASES, box, places, refusal, run_case
from solids import YOUNG, elastic_case

CHECKS = json.loads((CASES / "expected_solids.json").read_text())


@pytest.mark.parametrize("check", CHECKS, ids=name_of)
@pytest.mark.parametrize("place", places(), ids=str)
def test_expected_figure(tmp_path, place, check):
    program = place.program(tmp_path)
    assert_holds(check, lambda changes: run_case(program, CASES / check["case"], *changes))


COLUMN = """
material.all.density = 2
boundary.ymin.displacement.y = 0
boundary.xmin.displacement.x = 0
"""


@pytest.mark.parametrize("shape", ["triangle", "hex"])
def test_a_column_bears_its_weight(cpu, shape):
    rest = [0] * (shape == "hex")
    changes = [box(shape), "material.all.poisson=0", f"problem.gravity={[0, -3, *rest]}"]
    changes += [f"material.all.body_force={[0, 1, *rest]}", f"output.probes.top={[1, 1, *rest]}"]
    changes += ["boundary.zmin.displacement.z=0" if rest else "problem.plane=stress"]
    report = run_case(cpu, elastic_case(cpu, COLUMN), *changes)
    assert report["boundaries"]["ymin"]["reaction"][1] == pytest.approx(5)
    assert report["probes"]["top"]["displacement"][1] == pytest.approx(-5 / YOUNG / 2)
    assert report["warnings"] == []


FALLING = """
problem = { physics = "elastodynamics", gravity = [0, 0, -3] }
material.all = { young = 100, poisson = 0.3, density = "1 + 5*x" }
time.end = 0.5
output.probes.corner = [1, 1, 1]
"""


@pytest.mark.parametrize("element", ["linear", "quadratic"])
@pytest.mark.parametrize("shape", ["tet", "hex"])
def test_a_free_body_falls_without_strain(cpu, shape, element):
    case = cpu.folder / cpu.save("case.toml", FALLING)
    changes = [box(shape), f"problem.element={element}", "problem.gravity=['t', 0, -3]"]
    report = run_case(cpu, case, *changes)
    corner = report["probes"]["corner"]
    assert corner["velocity"] == pytest.approx([0.5**2 / 2, 0, -1.5], abs=1e-9)
    assert corner["displacement"][2] == pytest.approx(-3 * 0.5**2 / 2)
    assert np.abs(report["energy"]["history"]["strain"]).max() < 1e-12
    assert report["warnings"] == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("material.all={young=1,poisson=0}", "has no density"),
        ("material.all.density=x - 0.5", "density must not be negative"),
        ("problem.gravity=[0,0,1]", "problem.gravity has 3 values, but the mesh has 2 axes"),
        ("problem.gravity=9.81", "problem.gravity must be a list"),
    ],
)
def test_mistake_with_gravity(cpu, change, cause):
    changes = [box("quad"), "problem.plane=stress", "problem.gravity=[0,-1]", change]
    assert cause in refusal(cpu, elastic_case(cpu, COLUMN), *changes)


def test_each_physics_says_when_nothing_loads_it(cpu):
    def warning(case, *changes):
        (only,) = run_case(cpu, case, box("hex"), *changes)["warnings"]
        assert "nothing loads this case" in only
        return only

    assert "problem.gravity" in warning(elastic_case(cpu, COLUMN), "boundary.zmin.displacement.z=0")
    falling = cpu.folder / cpu.save("falling.toml", FALLING)
    assert "time.end" in warning(falling, "problem.gravity=[0, 0, 't > 1']")
    assert "source" in warning("material.all.conductivity = 1\nboundary.xmin.value = 0")
    assert "coil" in warning(magnetic_case(cpu, ""))


@pytest.mark.parametrize(("force", "is_large"), [(500, False), (20000, True)])
def test_a_large_deflection_is_named(cpu, force, is_large):
    """The tip turns by 5.7e-5 times the force, and twice as far in its swing."""
    changes = ["mesh.box.cells=[5,1,1]", f"boundary.xmax.force=[0,0,{force}]"]
    text = (CASES / "sway.toml").read_text()
    at_rest = text.replace("elastodynamics", "elasticity").replace("time.end", "# time.end")
    static = run_case(cpu, cpu.folder / cpu.save("static.toml", at_rest), *changes)
    # After a whole period, the beam is straight again.
    swinging = run_case(cpu, CASES / "sway.toml", *changes, "time.end=4.7e-3")
    for report in static, swinging:
        assert ["too large for a linear theory" in own for own in report["warnings"]] == [
            True
        ] * is_large
