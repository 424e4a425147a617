"""Fields stay within the range of their data."""

import math

import pytest
from heat import extrema, odd_mesh, skewed_simplices
from runs import CASES, SHAPES, box, places, run_case

SHOCK = CASES / "shock.toml"
WALL = """
material.all = { conductivity = 1, capacity = 1 }
initial.value = 20
"""


def assert_within(report, low=20, high=1000):
    least, greatest = extrema(report)
    assert low - 1e-9 <= least
    assert greatest <= high + 1e-9


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_wall_is_nowhere_colder_than_it_was(tmp_path, place):
    report = run_case(place.program(tmp_path), SHOCK, "output.probes.deep=[0.02,0]")
    assert extrema(report) == pytest.approx((20, 1000))
    assert report["probes"]["deep"]["value"] < 25


@pytest.mark.parametrize("step", [None, 1, 0.1])
def test_a_front_that_the_mesh_resolves_is_right(cpu, step):
    changes = ["mesh.box.cells=[400,1]", "output.probes.near=[0.004,0]"]
    report = run_case(cpu, SHOCK, *changes, *[f"time.step={step}"] * bool(step))
    exact = 20 + 980 * math.erfc(0.004 / (2 * math.sqrt(7e-6)))
    assert report["probes"]["near"]["value"] == pytest.approx(exact, abs=1)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("time", ["end=1e-3", "end=1e-3,step=1e-4", "end=3,step=3"])
def test_every_shape_step_and_condition(cpu, shape, time):
    for condition in ("value='if(y<0.5,1000,20)'", "convection={coefficient=1e4,ambient=1000}"):
        changes = [box(shape, 4), f"boundary.xmin={{{condition}}}", f"time={{{time}}}"]
        assert_within(run_case(cpu, WALL, *changes))


def test_one_long_step_does_not_overshoot(cpu):
    report = run_case(cpu, WALL, box("quad", 8), "boundary.xmin.value=1000", "time={end=3,step=3}")
    assert 975 < extrema(report)[0] < 1000


@pytest.mark.parametrize("mesh", [2, 3, "prisms", "pyramids"])
@pytest.mark.parametrize("place", places(), ids=str)
def test_bad_cells_keep_the_range_and_the_heat(tmp_path, place, mesh):
    yoke = place.program(tmp_path)
    yoke.save("bad.msh", skewed_simplices(mesh, 4, 1) if mesh in (2, 3) else odd_mesh(mesh))
    changes = ["mesh={file='bad.msh',refine=1}", "material.all.conductivity=[1,30,1]"]
    changes += ["material.all.source=1e8*(x + y < 0.5)", "time={end=2e-4,step=5e-5}"]
    # With u above 20, the squares of its distances from 20 and from 19 differ by 2 heat + 1.
    near, far = (run_case(yoke, WALL, *changes, f"output.exact={level}") for level in (20, 19))
    assert_within(near, high=math.inf)
    heat = (far["errors"]["l2"] ** 2 - near["errors"]["l2"] ** 2 - 1) / 2
    assert heat == pytest.approx(2e-4 * near["sources"]["all"]["total"], rel=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_steady_layer_that_is_thinner_than_a_cell(cpu, shape):
    case = "material.all = { conductivity = 1e-5, reaction = 1, source = 20 }"
    inside = [0.5] * (3 if shape in ("tet", "hex") else 2)
    changes = [box(shape, 4), "boundary.xmin.value=1000", f"output.probes.inside={inside}"]
    report = run_case(cpu, case, *changes)
    assert_within(report)
    assert report["probes"]["inside"]["value"] == pytest.approx(20, abs=0.01)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_smooth_field_keeps_its_order(cpu, shape):
    mode = "sin(pi*x)*cos(pi*y)"
    changes = [box(shape), f"initial.value={mode}", f"output.exact=exp(-2*pi^2*t)*{mode}"]
    changes += ["boundary.xmin.value=0", "boundary.xmax.value=0", "time={end=0.05,step=0.0025}"]
    coarse, fine = (run_case(cpu, WALL, *changes, f"mesh.refine={n}") for n in (2, 3))
    assert math.log2(coarse["errors"]["l2"] / fine["errors"]["l2"]) == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize(
    "load",
    [
        "boundary.xmax.flux=-1e-3",
        "material.all.source=-1",
        "material.all.source=if(t<0.001,-1,0)",
        "material.all.source=100*(x*x-0.1*x+0.0026)",
        "material.all={conductivity=1.4,capacity=2e6,source=-1,reaction=1e-9}",
        "material.all.reaction=-1e-3",
    ],
)
def test_a_negligible_load_does_not_lift_the_bounds(cpu, load):
    assert extrema(run_case(cpu, SHOCK, load)) == pytest.approx((20, 1000), abs=0.01)


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_load_moves_the_bounds_by_what_it_gives(tmp_path, place):
    """Far from the shock, the wall changes by source * time / capacity."""
    yoke = place.program(tmp_path)
    cooled = run_case(yoke, SHOCK, "material.all.source=-1e6")
    assert extrema(cooled) == pytest.approx((15, 1000), abs=1e-3)
    changes = ["material.all.source=1e6", "initial.value=1000", "boundary.xmin.value=20"]
    assert extrema(run_case(yoke, SHOCK, *changes)) == pytest.approx((20, 1005), abs=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shock_by_flux_with_a_slight_loss(cpu, shape):
    changes = [box(shape, 4), "boundary.xmin.flux=1e5", "boundary.xmax.flux=-1e-3", "time.end=1e-3"]
    least, greatest = extrema(run_case(cpu, WALL, *changes))
    assert least == pytest.approx(20, abs=1e-3 * greatest)


def test_a_surface_cools_as_far_as_its_flux_takes_it(cpu):
    changes = ["mesh.box.cells=[400,1]", "boundary.xmax.flux=-1e4"]
    drop = 2e4 * math.sqrt(10 / (math.pi * 1.4 * 2e6))
    assert 20 - extrema(run_case(cpu, SHOCK, *changes))[0] == pytest.approx(drop, rel=2e-3)


def test_a_steady_layer_with_a_slight_loss(cpu):
    case = "material.all = { conductivity = 1e-5, reaction = 1, source = 20 }"
    changes = [box("quad", 4), "boundary.xmin.value=1000", "boundary.xmax.flux=-1e-6"]
    assert extrema(run_case(cpu, case, *changes)) == pytest.approx((20, 1000), abs=1e-3)
