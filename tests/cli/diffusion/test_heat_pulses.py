"""Time steps that are chosen by their error, and loads that are short."""

import math

import pytest
from heat import extrema
from runs import CASES, ELEMENTS, places, run_case

PULSE = CASES / "pulse.toml"
# It is uniform in effect, so its value is the integral of its source over its area and time.
LUMP = """
mesh.box.cells = [2, 2]
material.all = { conductivity = 1e4, capacity = 1 }
time.end = 60
"""
ROOT_PI = math.sqrt(math.pi)


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_short_flux_gives_all_its_heat(tmp_path, place):
    report = run_case(place.program(tmp_path), PULSE)
    assert extrema(report) == pytest.approx((2.5, 2.5), rel=1e-5)
    assert report["warnings"] == []
    assert report["steps"] < 300


@pytest.mark.parametrize(
    ("source", "heat"),
    [
        ("if(t > 17.3 and t < 17.3 + 1e-6, 1e6, 0)", 1),
        ("if(x < 0.5 and abs(t - 41) <= 0.001, 1000, 0)", 1),
        ("exp(-((t - 31.234)/1e-3)^2)", 1e-3 * ROOT_PI),
        ("exp(-((t - 50)/2)^2)", 2 * ROOT_PI),
        ("exp(-((t - 10.2)^2 + 1e-12*x)/1e-6)", 1e-3 * ROOT_PI),
        ("t < 0.01 + 0.01*x", 0.015),
        ("max(0, 1 - abs(t - 7.77)/0.01)", 0.01),
        ("1/(1 + ((t - 20.1)/1e-4)^2)", 1e-4 * math.pi),
        ("tanh((t - 5.01)/1e-3) - tanh((t - 5.05)/1e-3)", 0.08),
        ("mod(t, 7) < 0.01", 0.09),
        ("1/sqrt(t)", 2 * math.sqrt(60)),
        ("1e12*(t < 1e-12) + exp(-((t - 50.3)/0.01)^2)/0.01", 1 + ROOT_PI),
        ("exp(-(x - 300*(t - 33.3))^2)", ROOT_PI / 300),
    ],
)
def test_a_pulse_of_any_form_is_found(cpu, source, heat):
    report = run_case(cpu, LUMP, f"material.all.source={source}")
    assert extrema(report) == pytest.approx((heat, heat), rel=3e-3)
    assert report["steps"] < 1000


# For a moment the body is tied to 1, by a conductance whose integral is its capacity.
@pytest.mark.parametrize(
    "changes",
    [
        ["boundary.xmin.convection={coefficient='10*(abs(t - 9.1) < 0.05)',ambient=1}"],
        [
            "material.all.reaction=10*(abs(t - 9.1) < 0.05)",
            "material.all.source=10*(abs(t-9.1)<0.05)",
        ],
    ],
)
def test_a_pulse_of_a_coefficient_is_found(cpu, changes):
    assert extrema(run_case(cpu, LUMP, *changes))[1] == pytest.approx(1 - math.exp(-1), rel=2e-3)


@pytest.mark.parametrize("element", ELEMENTS)
def test_a_pulse_of_a_value_leaves_its_slowest_mode(cpu, element):
    case = """
    mesh.box.cells = [40, 1]
    material.all = { conductivity = 1, capacity = 1 }
    boundary.xmin.value = "if(abs(t - 0.503) < 0.001, 1000, 0)"
    time.end = 1.503
    """
    rate = math.pi**2 / 4
    far_end = 4 / math.pi * rate * 2 * math.exp(-rate)
    report = run_case(cpu, case, f"problem.element={element}")
    assert extrema(report)[1] == pytest.approx(far_end, rel=3e-3)


def test_steps_follow_a_load_that_swings_fast(cpu):
    changes = ["material.all.reaction=1", "material.all.source=cos(10*t)", "time.end=10"]
    exact = (math.cos(100) + 10 * math.sin(100) - math.exp(-10)) / 101
    assert extrema(run_case(cpu, LUMP, *changes))[0] == pytest.approx(exact, abs=1e-4)


def test_a_field_at_rest_takes_the_longest_steps(cpu):
    changes = ["initial.value=300+x/3", "boundary.all.value=300+x/3", "mesh.refine=2"]
    assert run_case(cpu, LUMP, *changes)["steps"] == 100


def test_a_given_step_that_skips_a_load_is_warned_of(cpu):
    warning = run_case(cpu, PULSE, "time.step=1")["warnings"][0]
    assert "boundary.xmin.flux" in warning
    assert "between t = 0 and 1" in warning
    fitting = run_case(cpu, PULSE, "time={end=20,step=0.1}")
    assert (fitting["steps"], fitting["warnings"]) == (200, [])
    assert extrema(fitting) == pytest.approx((2.5, 2.5), rel=1e-6)
