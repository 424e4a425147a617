"""Loads with features that are smaller than a cell."""

import math

import pytest
from heat import extrema, odd_mesh
from runs import CASES, ELEMENTS, SHAPES, box, places, run_case

SPOT = CASES / "spot.toml"
COOLED = """
constants = { r2 = "hypot(x - 0.37, y - 0.29)", r3 = "hypot(x - 0.37, y - 0.29, z - 0.61)" }
material.all.conductivity = 1
boundary.all.value = 0
"""
# Each has an integral of one.
PLANE_SOURCES = ["(r2 < 1e-3)/(pi*1e-6)", "exp(-(r2/0.01)^2)/(pi*1e-4)"]
SOLID_SOURCES = ["(r3 < 1e-3)/(4/3*pi*1e-9)", "exp(-(r3/0.01)^2)/(pi^1.5*1e-6)"]


def assert_gives(report, power, rel=2e-3):
    assert report["sources"]["all"]["total"] == pytest.approx(power, rel=rel)
    assert report["boundaries"]["all"]["flow"] == pytest.approx(-report["sources"]["all"]["total"])
    assert "too fine" not in str(report["warnings"])


@pytest.mark.parametrize("refine", [0, 2])
@pytest.mark.parametrize("place", places(), ids=str)
def test_a_spot_gives_its_power(tmp_path, place, refine):
    assert_gives(run_case(place.program(tmp_path), SPOT, f"mesh.refine={refine}"), 40)


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("shape", SHAPES)
def test_spots_in_every_element(cpu, shape, element):
    for source in SOLID_SOURCES if shape in ("tet", "hex") else PLANE_SOURCES:
        changes = [box(shape), f"problem.element={element}", f"material.all.source={source}"]
        assert_gives(run_case(cpu, COOLED, *changes), 1)


@pytest.mark.parametrize("kind", ["prisms", "pyramids", "warped", "curved"])
def test_spots_in_odd_cells(cpu, kind):
    cpu.save("odd.msh", odd_mesh(kind))
    # The second is where the curved cell bulges beyond its corners' hull.
    plane = [PLANE_SOURCES[0], "(hypot(x - 0.5, y + 1.15) < 1e-3)/(pi*1e-6)"]
    for refine, source in enumerate(plane[::-1] if kind == "curved" else SOLID_SOURCES):
        changes = [f"mesh={{file='odd.msh',refine={refine}}}", f"material.all.source={source}"]
        assert_gives(run_case(cpu, COOLED, *changes), 1)


@pytest.mark.parametrize("shape", ["tet", "hex"])
@pytest.mark.parametrize(
    ("source", "power"),
    [
        ("exp(-x/1e-5)", 1e-5),
        ("abs(z - 0.123) < 0.01", 0.02),
        ("r2 < 0.02", math.pi * 4e-4),
        ("if(r3 < 0.01, 1/r3, 0)", 2 * math.pi * 1e-4),
    ],
)
def test_layers_wires_and_singular_sources(cpu, shape, source, power):
    assert_gives(run_case(cpu, COOLED, box(shape, 3), f"material.all.source={source}"), power, 5e-3)


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("shape", ["triangle", "quad"])
def test_a_spot_acts_at_its_place(cpu, shape, element):
    """A bar's two ends share a load by the lever rule."""
    case = "material.all.conductivity = 1\nboundary = { xmin.value = 0, xmax.value = 0 }"
    changes = [box(shape), f"problem.element={element}", "constants.r2=hypot(x - 0.37, y - 0.29)"]
    report = run_case(cpu, case, *changes, f"material.all.source={PLANE_SOURCES[0]}")
    assert report["boundaries"]["xmax"]["flow"] == pytest.approx(-0.37, rel=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_spot_of_flux(cpu, shape):
    spot = PLANE_SOURCES[0] if shape in ("tet", "hex") else "(abs(x - 0.37) < 1e-4)/2e-4"
    side = "zmax" if shape in ("tet", "hex") else "ymax"
    report = run_case(cpu, COOLED, box(shape), f"boundary.{side}.flux={spot}")
    assert report["fluxes"][side]["total"] == pytest.approx(1, rel=2e-3)
    assert report["boundaries"][side]["flow"] == pytest.approx(1, rel=2e-3)
    assert report["boundaries"]["all"]["flow"] == pytest.approx(-1, rel=2e-3)


@pytest.mark.parametrize(
    ("convection", "level"),
    [
        ("coefficient='500*on',ambient=20", 21),
        ("coefficient=1,ambient='500*on'", 2),
        ("coefficient='500*on',ambient='20*on'", 21),
    ],
)
def test_a_spot_of_convection(cpu, convection, level):
    case = (
        "constants.on = 'abs(x - 0.37) < 1e-3'\nmaterial.all = { conductivity = 1e5, source = 1 }"
    )
    report = run_case(cpu, case, box("quad"), f"boundary.ymax.convection={{{convection}}}")
    assert extrema(report) == pytest.approx((level, level), rel=1e-3)


def test_a_spot_that_moves(cpu):
    source = "material.all.source=(hypot(x - 0.2 - 0.06*t, y - 0.4) < 0.01)/(pi*1e-4)"
    case = "material.all = { conductivity = 1e4, capacity = 1 }\ntime = { end = 10, step = 1 }"
    assert extrema(run_case(cpu, case, box("quad"), source)) == pytest.approx((10, 10), rel=2e-3)
