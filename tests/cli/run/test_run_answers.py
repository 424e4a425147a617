"""Cases with known answers."""

import json
import math
from functools import cache

import pytest
from checks import assert_holds, name_of
from runs import CASES, ELEMENTS, SHAPES, box, places, run_case

CHECKS = json.loads((CASES / "expected.json").read_text())
PLACES = {place.name: place for place in places()}


@pytest.fixture(scope="module")
def report_of(tmp_path_factory):
    """Checks share their runs."""

    @cache
    def run_once(place, case, assignments):
        program = PLACES[place].program(tmp_path_factory.mktemp("run"))
        return run_case(program, CASES / case, *assignments)

    return lambda place, case, assignments: run_once(place, case, tuple(assignments))


@pytest.mark.parametrize("check", CHECKS, ids=name_of)
@pytest.mark.parametrize("place", PLACES)
def test_expected_figure(report_of, place, check):
    assert_holds(check, lambda assignments: report_of(place, check["case"], assignments))


@pytest.mark.parametrize("place", PLACES)
def test_flows_and_extrema_of_the_layers(report_of, place):
    report = report_of(place, "layers.toml", [])
    flow = 50 * 0.5 * 0.3
    assert report["boundaries"]["heated"]["flow"] == pytest.approx(flow)
    assert report["boundaries"]["cold"]["flow"] == pytest.approx(-flow, rel=1e-5)
    extrema = report["extrema"]["value"]
    assert (extrema["min"], extrema["max"]) == pytest.approx((20, 120.15))
    assert (extrema["min_at"][0], extrema["max_at"][0]) == pytest.approx((0, 1), abs=1e-12)


# u = 1 + 2x - 3y, with each kind of coefficient and condition. The flux k grad u is (2 + 2y, -12).
PLANE_FIELD = """
constants.u = "1 + 2*x - 3*y"
mesh.refine = 1
solver.rtol = 1e-12
material.all = { conductivity = ["1 + y", 4], reaction = 5, source = "5*u" }
boundary.xmin.value = "u"
boundary.xmax.flux = "2 + 2*y"
boundary.ymin.convection = { coefficient = 6, ambient = "u + 2" }
boundary.ymax = { flux = -15, convection = { coefficient = 1, ambient = "u + 3" } }
output = { exact = "u", probes = { inside = [0.3, 0.8] } }
"""


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_condition_holds_a_plane_field(cpu, shape, element):
    is_solid = shape in ("tet", "hex")
    # A nonconforming element is exact only where the flux is constant on each face.
    changes = ["material.all.conductivity=[1,4]", "boundary.xmax.flux=2"] * (
        element == "nonconforming"
    )
    if is_solid:
        first = "1" if changes else "'1+y'"
        changes += [f"material.all.conductivity=[{first},4,7]", "output.probes.inside=[0.3,0.8,1]"]
    report = run_case(cpu, PLANE_FIELD, box(shape), f"problem.element={element}", *changes)
    assert max(report["errors"].values()) < 1e-8
    assert report["probes"]["inside"]["value"] == pytest.approx(-0.8)
    assert report["probes"]["inside"]["gradient"] == pytest.approx(
        [2, -3, 0][: 2 + is_solid], abs=1e-8
    )
    sideways = 2 if element == "nonconforming" else 3
    flows = {name: boundary["flow"] for name, boundary in report["boundaries"].items()}
    assert flows == pytest.approx({"xmin": -sideways, "xmax": sideways, "ymin": 12, "ymax": -12})


def test_errors_are_absolute_norms_of_the_scaled_body(cpu):
    case = "material.all.conductivity = 1\nboundary.all.value = 1\noutput.exact = '1 + 3*x'"
    report = run_case(cpu, case, box("quad"), "mesh.scale=2")
    assert report["errors"] == pytest.approx({"l2": math.sqrt(48), "h1": 6})


@pytest.mark.parametrize(("tables", "corner"), [(("xmin", "ymin"), 2), (("ymin", "xmin"), 1)])
def test_the_later_value_wins_at_a_corner(cpu, tables, corner):
    values = {"xmin": 1, "ymin": 2}
    case = "".join(f"boundary.{name}.value = {values[name]}\n" for name in tables)
    case += "material.all.conductivity = 1\noutput.probes.corner = [0, 0]"
    assert run_case(cpu, case, box("quad"))["probes"]["corner"]["value"] == pytest.approx(corner)


@pytest.mark.parametrize("element", ELEMENTS)
def test_iterations_do_not_grow_with_refinement(cpu, element):
    case = "material.all = { conductivity = '1 + x', source = 1 }\nboundary.all.value = 0"
    common = (box("triangle", 4), f"problem.element={element}", "solver.allow_direct=false")
    coarse, fine = (run_case(cpu, case, *common, f"mesh.refine={n}") for n in (3, 5))
    assert fine["cells"] == 16 * coarse["cells"] == 32 * 4**5
    assert fine["iterations"] <= coarse["iterations"] + 2
