"""Bodies whose level no fixed value holds."""

import pytest
from heat import extrema, islands
from runs import CASES, ELEMENTS, SHAPES, box, places, refusal, run_case

ISLANDS = """
mesh = { file = "islands.msh", refine = 2 }
material.1.conductivity = 400
material.2.conductivity = 0.2
boundary.3.value = 300
"""


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_heated_body_that_nothing_cools_is_refused(tmp_path, place):
    yoke = place.program(tmp_path)
    yoke.save("islands.msh", islands(2))
    message = refusal(yoke, ISLANDS, "material.2.source=0.01")
    assert "the body of element 104 (in the group 2) has no steady state" in message
    assert "add up to 0.01," in message


@pytest.mark.parametrize(
    "changes",
    [
        ["material.2.source=if(x<3,1,-1)"],
        ["boundary.5.flux=1", "boundary.6.flux=-0.999"],
        ["material.2.source=1", "boundary.6.convection={coefficient='y>2',ambient=0}"],
        ["material.2.source=1", "material.1.capacity=1", "material.2.capacity=0", "time.end=1"],
    ],
)
def test_each_body_must_balance_by_itself(cpu, changes):
    cpu.save("islands.msh", islands(3))
    assert "the body of element 104" in refusal(cpu, ISLANDS, *changes)


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("place", places(), ids=str)
def test_many_bodies_that_balance_are_solved(tmp_path, place, element):
    yoke = place.program(tmp_path)
    yoke.save("islands.msh", islands(40))
    changes = ["boundary.5.flux=-x", "boundary.6.flux=x-1", f"problem.element={element}"]
    exact = "output.exact=if(x<1.5, 300, 10*floor(x/2)*(mod(x,2) - 0.5))"
    report = run_case(yoke, ISLANDS, *changes, exact)
    assert report["errors"]["l2"] < 1e-3
    assert "38 more" in report["warnings"][-1]


def test_loads_may_cancel_in_every_row(cpu):
    case = "material.all = { conductivity = 1, source = 0.4 }\nboundary.all.flux = -0.1"
    assert extrema(run_case(cpu, case, box("quad", 1))) == pytest.approx((0, 0), abs=1e-12)


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_speck_warms_by_its_balance(tmp_path, place):
    report = run_case(place.program(tmp_path), CASES / "speck.toml", "mesh.refine=1")
    assert [value - 300 for value in extrema(report)] == pytest.approx([1 / 34] * 2, rel=1e-8)
    assert (report["reason"], report["warnings"]) == ("tolerance", [])


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("shape", SHAPES)
def test_specks_of_any_size_and_element(cpu, shape, element):
    for scale in (1e-3, 1e-6, 1e-10):
        changes = [box(shape), "mesh.refine=1", f"mesh.scale={scale}", f"problem.element={element}"]
        changes += [f"material.all.source=2e5*x/{scale}", "time.step=0.25"]
        rises = [value - 300 for value in extrema(run_case(cpu, CASES / "speck.toml", *changes))]
        assert rises == pytest.approx([1 / 34] * 2, rel=1e-3 if scale == 1e-3 else 1e-8)


def test_a_steady_body_that_convection_barely_holds(cpu):
    case = """
    mesh = { box.cells = [4, 4], refine = 2 }
    problem.element = "quadratic"
    material.all = { conductivity = 1, source = 1 }
    boundary.xmin.flux = -1
    boundary.xmax = { convection = { coefficient = 1e-9, ambient = 20 } }
    output.exact = "20 - (1 - x)^2/2"
    """
    assert run_case(cpu, case)["errors"]["l2"] < 1e-5
