"""Which cases a checkpoint of elastodynamics resumes."""

import pytest
from runs import refusal, run_case

PUSHED = """
problem.physics = "elastodynamics"
mesh.box = { cells = [2, 1, 1], shape = "tet" }
material.all = { young = "if(x < 0.5, 1e-9, 100)", poisson = 0.25, density = 200 }
boundary.xmin.displacement = [0, 0, 0]
boundary.xmax.pressure = "sin(3*t)*y"
time = { end = 1, step = 0.0625 }
output.probes.corner = [1, 1, 1]
"""
SAVED = "checkpoint.file=saved"
LATER = "time.end=2"


@pytest.fixture
def case(cpu):
    """It has run until t = 1."""
    path = cpu.folder / cpu.save("case.toml", PUSHED)
    run_case(cpu, path, SAVED)
    return path


@pytest.mark.parametrize(
    "change",
    [
        "boundary.xmax.pressure=if(t < 1, sin(3*t)*y, 5)",
        "boundary.xmax.pressure=if(t > 1.2 and t < 1.6, 0, y*sin(t*3))",
        "boundary.xmax.pressure=sin(3*min(t, 1.5))*y + max(0, t - 1)^2",
        "boundary.xmax.pressure=sin(3*t)*y*(t <= 1)",
        "boundary.ymax.traction=[0, 'if(abs(t - 1.5) < 0.3, 1, 0)', 0]",
        "boundary.ymax.pressure=x < 2*(t - 1)",
        "boundary.xmin.displacement=['0.1*max(t - 1, 0)', 0, 0]",
        "problem.gravity=[0, 0, '-0.01*(t >= 1)']",
        "problem.element=quadratic",
    ],
)
def test_what_acts_later_may_change(cpu, case, change):
    resumed = run_case(cpu, case, SAVED, LATER, change)
    assert "resumed from saved at step 16" in resumed["warnings"][0]
    whole = run_case(cpu, case, LATER, change)
    for field, values in whole["probes"]["corner"].items():
        assert resumed["probes"]["corner"][field] == pytest.approx(values, rel=1e-9)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("boundary.xmax.pressure=sin(3*t)*y + (abs(t - 0.4) < 1e-3)", "xmax.pressure differs"),
        ("boundary.xmax.pressure=sin(3*t)*y + exp(-1e4*(t - 0.8)^2)", "xmax.pressure differs"),
        ("boundary.xmax.pressure=if(t < 0.99, sin(3*t)*y, 5)", "xmax.pressure differs"),
        ("boundary.xmax.pressure=0", "lacks its pressure"),
        ("boundary={xmin.displacement=[0,0,0],ymax.pressure='sin(3*t)*y'}", "ymax.pressure"),
        ("boundary.ymax.displacement.z=0", "ymax.displacement.z differs"),
        ("boundary.xmin.displacement={x=0,y=0}", "lacks its displacement along z"),
        ("material.all.young=if(x < 0.5, 2e-9, 100)", "young differs"),
        ("material.all.body_force=[0, 0, 't < 0.1']", "body_force"),
        ("problem.gravity=[0, 0, 1e-12]", "gravity"),
        ("initial.velocity=[0, 1e-20, 0]", "initial.velocity"),
        ("mesh.scale=1.000001", "the mesh's shape or scale differs"),
        ("problem.element=linear", "written with problem.element = 'quadratic'"),
    ],
)
def test_any_earlier_difference_is_refused(cpu, case, change, cause):
    before = (cpu.folder / "saved").read_bytes()
    assert cause in refusal(cpu, case, SAVED, LATER, change)
    assert (cpu.folder / "saved").read_bytes() == before


def test_a_changed_load_becomes_part_of_the_past(cpu, case):
    changed = "boundary.xmax.pressure=if(t < 1, sin(3*t)*y, 5)"
    run_case(cpu.on_ranks(2), case, SAVED, LATER, changed)
    assert "before t = 2" in refusal(cpu, case, SAVED, "time.end=3")
    again = "boundary.xmax.pressure=if(t < 1, sin(3*t)*y, if(t < 2, 5, 0))"
    assert run_case(cpu, case, SAVED, "time.end=3", again)["steps"] == 48
