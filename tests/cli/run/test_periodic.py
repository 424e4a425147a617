"""Meshes with periodic sides. The C++ tests have the formats of the $Periodic section."""

import math

import numpy as np
import pytest
from lattices import ORIGIN, XMAX, XMIN, YMAX, YMIN, ZMAX, ZMIN, Blocks, sector
from magnets import MU0, magnetic_case
from runs import ELEMENTS, places, refusal, run_case
from solids import POISSON, YOUNG, elastic_case

# It has neither a zero nor a zero slope on any side.
WAVE = """
constants.u = "sin(2*pi*x + 1) * sin(2*pi*y + 2)"
material.all = { conductivity = 1, reaction = 1, source = "(1 + 8*pi^2) * u" }
output.exact = "u"
"""


def wavy(x, y, *z):
    """Keeps the periods, but not the sides flat."""
    return (x + 0.05 * math.sin(2 * math.pi * y), y + 0.05 * math.sin(2 * math.pi * x), *z)


def order_of(yoke, case, *assignments, norm="l2", refine=1):
    coarse, fine = (
        run_case(yoke, case, *assignments, f"mesh.refine={level}")["errors"][norm]
        for level in (refine, refine + 1)
    )
    return math.log2(coarse / fine)


@pytest.mark.parametrize("simplices", [False, True])
@pytest.mark.parametrize("element", ELEMENTS)
def test_a_doubly_periodic_field_converges(cpu, element, simplices):
    mesh = Blocks().add([4, 4], wavy, simplices).repeat(0, 1).save(cpu)
    order = order_of(cpu, WAVE, mesh, f"problem.element={element}", refine=2)
    assert order == pytest.approx(3 if element == "quadratic" else 2, abs=0.2)


@pytest.mark.parametrize("place", places(), ids=str)
@pytest.mark.parametrize(("simplices", "layers"), [(False, 1), (True, 2)])
def test_a_triply_periodic_field(tmp_path, place, simplices, layers):
    yoke = place.program(tmp_path)
    mesh = Blocks().add([3, 3, layers], wavy, simplices).repeat(0, 1, 2).save(yoke)
    report = run_case(yoke, WAVE, mesh, "problem.element=quadratic", "mesh.refine=1")
    assert report["rows"] == 12 * 12 * 4 * layers
    assert report["errors"]["l2"] < 0.03


def test_a_periodic_wave_decays_in_time(cpu):
    case = """
    material.all = { conductivity = 1, capacity = 1 }
    initial.value = "5 + sin(2*pi*x + 1)"
    time.end = 0.02
    output.exact = "5 + sin(2*pi*x + 1) * exp(-4*pi^2*t)"
    """
    mesh = Blocks().add([8, 2]).repeat(0, 1).save(cpu)
    assert run_case(cpu, case, mesh, "mesh.refine=2")["errors"]["l2"] < 5e-3


def test_a_scalar_may_repeat_by_rotation(cpu):
    case = f"""
    constants.u = "x^4 - 6*x^2*y^2 + y^4 + 4*x*y*(x^2 - y^2)"
    material.all.conductivity = 1
    boundary = {{ {XMIN}.value = "u", {XMAX}.value = "u" }}
    output.exact = "u"
    """
    mesh = Blocks().add([3, 6], sector(1, 2, math.pi / 2), True).repeat(1).save(cpu)
    assert order_of(cpu, case, mesh) == pytest.approx(2, abs=0.1)


def test_all_leaves_out_periodic_sides_and_a_value_holds_on_both(cpu):
    mesh = Blocks().add([4, 2]).repeat(0).save(cpu)
    case = "material.all = { conductivity = 1, source = 8 }\noutput.probes.a = [1, 0.5]"
    report = run_case(cpu, case, mesh, "boundary.all.value=0")
    assert report["probes"]["a"]["value"] == pytest.approx(1)
    report = run_case(cpu, case, mesh, f"boundary.{XMIN}.value=2")
    assert report["probes"]["a"]["value"] == pytest.approx(2)
    assert report["extrema"]["value"]["max"] == pytest.approx(3)


SHEAR = f"""
constants.u = "sin(2*pi*x + 1) - sin(1)"
material.all.body_force = [0, "{2 * YOUNG / (1 + POISSON)} * pi^2 * sin(2*pi*x + 1)", 0]
boundary.{ORIGIN}.displacement = [0, 0, 0]
output.exact = [0, "u", 0]
"""


@pytest.mark.parametrize("place", places(), ids=str)
def test_periodic_sides_keep_a_solid_from_turning(tmp_path, place):
    yoke = place.program(tmp_path)
    mesh = Blocks().add([6, 2, 2], simplices=True).repeat(0, 1, 2).save(yoke)
    report = run_case(yoke, elastic_case(yoke, SHEAR), mesh, "mesh.refine=1")
    assert report["errors"]["l2"] < 3e-3


def test_one_period_leaves_a_solid_free_to_turn_about_it(cpu):
    mesh = Blocks().add([2, 2, 2]).repeat(0).save(cpu)
    message = refusal(cpu, elastic_case(cpu, SHEAR), mesh)
    assert "it can rotate about an axis along x through" in message
    assert "hinge" not in message


def test_a_periodic_layer_expands_only_across_itself(cpu):
    heat = "material.all.conductivity = 1\nboundary.all.value = 10"
    cpu.save("heat.toml", f"problem.physics = 'diffusion'\nmesh.file = 'a.msh'\n{heat}")
    case = f"""
    problem.temperature.case = "heat.toml"
    material.all.expansion = 1e-3
    boundary.{ZMIN}.displacement = [0, 0, 0]
    output.probes.a = [1, 0, 1]
    """
    report = run_case(cpu, elastic_case(cpu, case), Blocks().add([2, 2, 2]).repeat(0, 1).save(cpu))
    rise = 0.01 * (1 + POISSON) / (1 - POISSON)
    assert report["probes"]["a"]["displacement"] == pytest.approx([0, 0, rise], abs=1e-8)


SHEET = f"""
constants.a = "sin(2*pi*x + 1) * sin(pi*z)"
material.all.current_density = [0, "5 * pi^2 * a / {MU0}", 0]
output.exact = [0, "a", 0]
"""


@pytest.mark.parametrize("simplices", [False, True])
def test_edge_elements_converge(cpu, simplices):
    mesh = Blocks().add([3, 1, 2], simplices=simplices).repeat(0, 1).save(cpu)
    order = order_of(cpu, magnetic_case(cpu, SHEET), mesh, norm="curl")
    assert order == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_triply_periodic_magnetic_field(tmp_path, place):
    yoke = place.program(tmp_path)

    def graded(x, y, z):
        return x + 0.2 * x * (1 - x), y, z

    mesh = Blocks().add([8, 2, 2], graded, simplices=True).repeat(0, 1, 2).save(yoke)
    case = magnetic_case(yoke, "material.all.current_density = [0, 'sin(2*pi*x + 1)', 0]")
    report = run_case(yoke, case, mesh, "mesh.refine=1")
    assert report["magnetic_energy"] == pytest.approx(MU0 / (4 * np.pi) ** 2, rel=0.03)


def test_a_net_current_cannot_pass_through_a_periodic_cell(cpu):
    mesh = Blocks().add([2, 2, 2]).repeat(0, 1).save(cpu)
    case = magnetic_case(cpu, "material.all.current_density = [0, 0, 1]")
    assert "a net current" in refusal(cpu, case, mesh)


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (f"{XMIN}.value=0,{XMAX}.value=1", "fix different values"),
        (f"{YMIN}.value='x'", "differs between"),
        (f"{XMAX}.value='x*y'", "differs between"),
        (f"{XMAX}.flux=1", "no boundary"),
        (f"{YMAX}.value=1,{XMAX}={{}}", "no boundary"),
    ],
)
def test_a_condition_that_contradicts_the_period(cpu, tables, words):
    mesh = Blocks().add([2, 2]).repeat(0).save(cpu)
    message = refusal(cpu, WAVE, mesh, f"boundary={{{tables}}}")
    assert words in message
    assert "$Periodic" in message


def test_a_vector_cannot_repeat_by_rotation(cpu):
    mesh = Blocks().add([2, 2, 2], sector(1, 2, 1)).repeat(1).save(cpu)
    held = f"boundary = {{ {ZMIN}.displacement = [0, 0, 0], {ZMAX}.pressure = 1 }}"
    assert "only by translation" in refusal(cpu, elastic_case(cpu, held), mesh)
    assert "only by translation" in refusal(cpu, magnetic_case(cpu, ""), mesh)


def test_sides_that_cannot_be_joined(cpu):
    assert "mesh.refine = 1" in refusal(cpu, WAVE, Blocks().add([1, 3]).repeat(0).save(cpu))
    tapered = Blocks().add([2, 2], lambda x, y: (x, y * (1 + x))).repeat(0)
    assert "different shapes" in refusal(cpu, WAVE, tapered.save(cpu))
    inner = Blocks().add([3, 2])
    inner.links = [list(zip(inner.tags[2], inner.tags[0], strict=True))]
    assert "not on matching outer faces" in refusal(cpu, WAVE, inner.save(cpu))
    inner.links = [[]]
    assert "lists no nodes" in refusal(cpu, WAVE, inner.save(cpu))
