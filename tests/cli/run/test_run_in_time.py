"""Time steps against exact solutions."""

import math

import pytest
from runs import ELEMENTS, places, run_case

DECAY = """
mesh = { box.cells = [4, 4], refine = 2 }
problem.element = "quadratic"
material.all = { conductivity = 1, capacity = 2 }
boundary.all.value = 0
initial.value = "sin(pi*x)*sin(pi*y)"
time = { end = 0.1, step = 0.005 }
output = { exact = "exp(-pi^2*t)*sin(pi*x)*sin(pi*y)", probes.middle = [0.5, 0.5] }
"""

# The field is linear in x, so that only the steps err. Every coefficient changes in time.
DRIVEN = """
constants.u = "(1 + x)*cos(2*t)"
constants.rate = "-2*(1 + x)*sin(2*t)"
constants.k = "1 + t"
constants.f = "(2 + t)*rate + t*u"
mesh.box.cells = [3, 2]
solver.rtol = 1e-12
material.all = { conductivity = "k", capacity = "2 + t", reaction = "t", source = "f" }
boundary.xmin.convection = { coefficient = "k", ambient = "u - cos(2*t)" }
boundary.xmax.flux = "k*cos(2*t)"
initial.value = "u"
time.end = 1
output.exact = "u"
"""


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_mode_decays_at_its_rate(tmp_path, place):
    report = run_case(place.program(tmp_path), DECAY)
    amplitude = math.exp(-0.1 * math.pi**2)
    assert report["steps"] == 20
    assert report["probes"]["middle"]["value"] == pytest.approx(amplitude, rel=3e-4)
    assert report["boundaries"]["all"]["flow"] == pytest.approx(-8 * amplitude, rel=3e-3)
    assert report["errors"]["l2"] < 1e-4


@pytest.mark.parametrize("element", ELEMENTS)
def test_steps_are_of_second_order(cpu, element):
    coarse, fine = (
        run_case(cpu, DRIVEN, f"problem.element={element}", f"time.step={step}")["errors"]["l2"]
        for step in (0.02, 0.01)
    )
    assert math.log2(coarse / fine) == pytest.approx(2, abs=0.2)


def test_a_run_lands_on_its_end_with_moving_values(cpu):
    changes = ("constants.u=(1+x)*t", "constants.rate=1+x", "boundary.xmax.flux=k*t")
    report = run_case(cpu, DRIVEN, *changes, "boundary.xmin={value='u'}", "time.step=0.3")
    assert report["steps"] == 4
    assert report["extrema"]["value"]["max"] == pytest.approx(2)
    assert report["errors"]["h1"] < 1e-9


def test_one_long_step_comes_to_rest_without_ringing(cpu):
    report = run_case(cpu, DECAY, "time={end=1e6,step=1e6}", "initial.value=1")
    extrema = report["extrema"]["value"]
    assert max(extrema["max"], -extrema["min"]) < 1e-5


def test_an_insulated_body_keeps_what_it_is_given(cpu):
    case = "mesh.box.cells = [2, 2]\nmaterial.all = { conductivity = 1, capacity = 4, source = 6 }"
    report = run_case(cpu, case, "time.end=2")
    assert report["warnings"] == []
    assert report["extrema"]["value"]["min"] == pytest.approx(3)
    assert report["extrema"]["value"]["max"] == pytest.approx(3)
