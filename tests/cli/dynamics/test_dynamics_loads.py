"""Loads of elastodynamics that are smaller than an element, or shorter than a step."""

import meshio
import numpy as np
import pytest
from runs import places, refusal, run_case

# It is free, has a mass of one, and is so stiff that it moves as a whole.
CUBE = """
problem.physics = "elastodynamics"
mesh.box.cells = [2, 2, 2]
material.all = { young = 1000, poisson = 0.3, density = 1 }
time.end = 2
output.probes.middle = [0.5, 0.5, 0.5]
"""
SOFT = ("material.all.young=1", "time.end=5")
DISC = "hypot(x - 0.41, y - 0.57) < 0.02"
ON_DISC = "0.01/(pi*0.02^2)"
BELL = "exp(-((x - 0.3)^2 + (y - 0.6)^2 + (z - 0.7)^2)/0.02^2)/(pi^1.5*0.02^3)"


def run(yoke, *assignments):
    return run_case(yoke, yoke.folder / yoke.save("cube.toml", CUBE), *assignments)


def middle(report, field="displacement"):
    return report["probes"]["middle"][field]


@pytest.mark.parametrize("shape", ["tet", "hex"])
@pytest.mark.parametrize("element", ["linear", "quadratic"])
@pytest.mark.parametrize(
    "pressure",
    [
        f"if({DISC}, {ON_DISC}, 0)",
        f"if(hypot(x - 0.5, y - 0.5) < 0.02, {ON_DISC}, 0)",
        "if(x < 0.5 and y <= 0.5, 0.04, 0)",
        "0.03*x^2",
    ],
)
def test_a_pressure_has_its_true_total(cpu, pressure, element, shape):
    changes = [f"problem.element={element}", f"mesh.box.shape={shape}"]
    report = run(cpu, f"boundary.zmax.pressure={pressure}", *changes)
    assert report["loads"]["zmax"]["surface"] == pytest.approx([0, 0, -0.01], abs=2e-5)
    assert middle(report)[2] == pytest.approx(-0.02, rel=3e-3)
    assert report["warnings"] == []


@pytest.mark.parametrize("place", places(), ids=str)
def test_spots_and_blows_together(tmp_path, place):
    report = run(
        place.program(tmp_path),
        "mesh.box={cells=[1,1,1],shape='tet'}",
        "mesh.refine=1",
        "material.all.young=4000",
        "material.all.density=4",
        f"boundary.zmin.pressure=if({DISC} and t < 1, 4*{ON_DISC}, 0)",
        f"material.all.body_force=[0, 0, '0.012*t*{BELL}']",
        "problem.gravity=[0, 0, 'if(abs(t - 1.5) < 1e-4, 40*x, 0)']",
    )
    assert middle(report)[2] == pytest.approx(0.015 + 0.004 + 0.002, rel=3e-3)
    assert report["loads"]["all"]["body"] == pytest.approx([0, 0, 0.024], rel=1e-3)
    assert report["loads"]["zmin"]["surface"] == [0, 0, 0]
    assert report["warnings"] == []


@pytest.mark.parametrize(
    ("traction", "shift"),
    [
        (f"if({DISC}, t*{ON_DISC}, 0)", 0.04 / 3),
        (f"if(t > 1 or ({DISC}) == 0, 0, {ON_DISC})", 0.015),
        (f"({DISC})*{ON_DISC}*(1 + t) - 0.01*t*2*y", 0.02),
        (f"({DISC})*{ON_DISC}/(1 + t)", 0.01 * (3 * np.log(3) - 2)),
        ("1e4*exp(-((x - 0.4)^2 + (y - 0.6)^2)/1e-4 - (t - 1)^2/1e-6)", np.pi**1.5 * 1e-3),
    ],
)
def test_place_and_time_are_told_apart(cpu, traction, shift):
    report = run(cpu, f"boundary.zmax.traction=[0, 0, '{traction}']", "material.all.young=3e4")
    assert middle(report)[2] == pytest.approx(shift, rel=5e-3)
    assert report["warnings"] == []


@pytest.mark.parametrize("shape", ["tet", "hex"])
@pytest.mark.parametrize("element", ["linear", "quadratic"])
def test_a_body_floats_under_the_pressure_of_its_depth(cpu, element, shape):
    sides = [axis + end for axis in "xyz" for end in ("min", "max")]
    changes = [f"problem.element={element}", f"mesh.box.shape={shape}", "mesh.refine=1"]
    changes += ["mesh.box.cells=[1,2,1]", "time.end=0.5", "problem.gravity=[0, 0, '-z']"]
    changes += [f"boundary.{side}.pressure=3 - z" for side in sides]
    report = run(cpu, *changes, "material.all.density=2", "material.all.young=1e5")
    loads = report["loads"]
    assert loads["all"]["body"] == pytest.approx([0, 0, -1])
    assert np.sum([loads[side]["surface"] for side in sides], axis=0) == pytest.approx([0, 0, 1])
    assert middle(report) == pytest.approx([0, 0, 0], abs=5e-5)


def test_a_wave_of_pressure(cpu):
    report = run(cpu, "boundary.zmax.pressure=0.01*sin(pi*x - t) + 0.01*cos(pi*x + t)")
    # The total is 0.02/pi*(cos(t) - sin(t)).
    assert middle(report)[2] == pytest.approx(
        -0.02 / np.pi * (1 - np.cos(2) - 2 + np.sin(2)), rel=1e-2
    )


def test_a_force_that_is_nearly_even_bends_nothing(cpu):
    changes = ["mesh.box.shape=tet", "material.all.young=1", "output.file=cube.vtu"]
    run(cpu, "material.all.body_force=['1 + 1e-12*y', 0, 0]", *changes)
    moved = meshio.read(cpu.folder / "cube.vtu").point_data["displacement"]
    assert np.abs(moved - [2, 0, 0]).max() < 1e-9


@pytest.mark.parametrize(
    ("force", "impulse", "time"),
    [
        ("abs(t - 1.03) < 0.001", 0.002, 1.03),
        ("t < 0.001", 0.001, 0.0005),
        ("t > 0 and t <= 1", 1, 0.5),
        ("t > 4.999", 0.001, 4.9995),
        ("max(0, 1 - abs(t - 2)/1e-6)", 1e-6, 2),
        *[(f"exp(-((t - 2.01)/{w})^2)", w * np.pi**0.5, 2.01) for w in (1e-4, 0.03, 0.06, 0.12)],
    ],
)
@pytest.mark.parametrize("step", [(), ("time.step=0.0625", "problem.element=linear")])
def test_a_blow_gives_its_impulse(cpu, force, impulse, time, step):
    report = run(cpu, f"material.all.body_force=['{force}', 0, 0]", *SOFT, *step)
    assert middle(report, "velocity")[0] == pytest.approx(impulse, rel=1e-3)
    assert middle(report)[0] == pytest.approx(impulse * (5 - time), rel=1e-3)
    assert report["warnings"] == []


def test_a_blow_across_a_checkpoint_acts_once(cpu):
    blow = ["material.all.body_force=['abs(t - 2) < 0.001', 0, 0]", "checkpoint.file=saved"]
    run(cpu, *blow, "material.all.young=1")
    report = run(cpu, *blow, *SOFT)
    assert "resumed" in report["warnings"][0]
    assert middle(report, "velocity")[0] == pytest.approx(0.002)
    assert middle(report)[0] == pytest.approx(0.006)


def test_a_spot_that_moves_must_be_resolved(cpu):
    def spot(radius):
        return f"boundary.zmax.pressure=0.01*exp(-((x - 0.3 - t/5)^2 + (y - 0.4)^2)/{radius}^2)"

    case = cpu.folder / cpu.save("cube.toml", CUBE)
    assert "zmax.pressure moves or changes its shape" in refusal(cpu, case, spot(0.02))
    assert "moves or changes" in refusal(cpu, case, spot(0.02) + "*(abs(t - 0.3) < 1e-6)")
    assert "sampled at the nodes" in run(cpu, spot(0.15))["warnings"][0]
    wide = run(cpu, spot(0.6))
    with_disc = run(cpu, f"{spot(0.6)} + if({DISC}, {ON_DISC}, 0)")
    assert middle(with_disc)[2] - middle(wide)[2] == pytest.approx(-0.02, rel=3e-3)
    assert wide["warnings"] == with_disc["warnings"] == []


def test_a_skipped_displacement_is_not_called_no_load(cpu):
    report = run(cpu, "boundary.xmin.displacement.x=abs(t - 1.03) < 1e-4", *SOFT)
    (warning,) = report["warnings"]
    assert "changes faster than steps" in warning
