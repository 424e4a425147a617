"""Small features of loads that change in time, of reactions and of initial values."""

import math

import pytest
from heat import extrema
from runs import SHAPES, box, places, run_case

# It conducts so well that it has one temperature, which is then its heat.
LUMP = """
constants = { a = "hypot(x - 0.37, y - 0.29) < 0.01", b = "hypot(x - 0.8, y - 0.6) < 0.02" }
material.all = { conductivity = 1e9, capacity = 1 }
time = { end = 1, step = 0.125 }
"""
AREA = math.pi * 1e-4  # Of the spot a, and a quarter of that of b.


@pytest.mark.parametrize(
    ("source", "heat", "last_power"),
    [
        ("if(a, 1 + 2*t, 0)", 2, 3),
        ("a*t - b*(1 - t)/2", -0.5, 1),
        ("if(a and t < 0.5 or t > 0.75 and b, 2, 0)", 3, 8),
        ("if(a, 2*t, 1e-4*pi*x) + b", 5.5, 6.5),
        ("if(t < 0.5, a, b) + 1e-4*pi*(x + t)^2", 2.5 + 7 / 6, 4 + 7 / 3),
    ],
)
@pytest.mark.parametrize("place", places(), ids=str)
def test_spots_that_stay_follow_their_histories(tmp_path, place, source, heat, last_power):
    report = run_case(place.program(tmp_path), LUMP, box("quad"), f"material.all.source={source}")
    assert extrema(report) == pytest.approx((heat * AREA, heat * AREA), rel=5e-3)
    assert report["sources"]["all"]["total"] == pytest.approx(last_power * AREA, rel=5e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_spot_that_moves_keeps_its_power(cpu, shape):
    solid = shape in ("tet", "hex")
    source = f"hypot(x - 0.2 - 0.6*t, y - 0.53, {'z - 0.41' if solid else 0}) < 0.02"
    power = 4 / 3 * math.pi * 0.02**3 if solid else 4 * AREA
    report = run_case(cpu, LUMP, box(shape), f"material.all.source={source}")
    assert extrema(report) == pytest.approx((power, power), rel=0.01)
    assert report["sources"]["all"]["total"] == pytest.approx(power, rel=0.02)


def test_a_load_that_steps_skip_is_not_called_missing(cpu):
    report = run_case(cpu, LUMP, box("quad"), "material.all.source=if(t<0.01,10,0)")
    assert "may skip" in str(report["warnings"])
    assert "nothing loads" not in str(report["warnings"])
    assert "nothing loads" in str(run_case(cpu, LUMP, box("quad"))["warnings"])


@pytest.mark.parametrize("shape", ["triangle", "quad"])
def test_a_small_reaction_holds_a_body(cpu, shape):
    case = "[material.all]\nconductivity = 1e3\nsource = 1\nreaction = 'hypot(x-0.3,y-0.3) < 0.01'"
    assert extrema(run_case(cpu, case, box(shape))) == pytest.approx((1 / AREA, 1 / AREA), rel=3e-3)


@pytest.mark.parametrize("shape", ["triangle", "quad"])
@pytest.mark.parametrize("place", places(), ids=str)
def test_an_initial_spot_carries_its_heat(tmp_path, place, shape):
    # The first two lie between nodes, and the last on one.
    initial = "initial.value=a + exp(-((x - 0.8)^2 + (y - 0.6)^2)/1e-4) + (hypot(x, y) < 0.02)"
    report = run_case(place.program(tmp_path), LUMP, box(shape, 4), initial)
    assert extrema(report) == pytest.approx((3 * AREA, 3 * AREA), rel=5e-3)
