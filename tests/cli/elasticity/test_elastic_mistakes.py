"""Elastic cases that must be refused, and bodies that are not held."""

import pytest
from places import cpu_ranks
from runs import HEX, LINE, QUAD, box, refusal, run_case
from solids import POINT, elastic_case, mesh_file, squares

BLOCK = """
mesh.box = { cells = [2, 2, 2] }
boundary.xmin.displacement = { x = 0, y = 0, z = 0 }
"""
PLANE = (box("quad"), "problem.plane=stress", "boundary.xmin.displacement=[0,0]")
PINNED = "problem.plane = 'stress'\nboundary.11.displacement = [0, 0]\n"
SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]


def assert_says(message, *words):
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize(
    ("assignments", "words"),
    [
        (["material.all={young=1}"], ["element ", "no poisson"]),
        (["material.all={poisson=0}"], ["element ", "no young"]),
        (["material.all.young=0.5-x"], ["material.all.young", "above 0", "in element"]),
        (["material.all.poisson=0.5"], ["material.all.poisson", "below 0.5"]),
        (["material.all.body_force=[0,1]"], ["body_force has 2 values", "3 axes"]),
        (["boundary.xmin.displacement.y=1/y"], ["displacement.y", "finite", "at (0, 0, "]),
        (["boundary.xmax.pressure=sqrt(y-2)"], ["boundary.xmax.pressure", "finite"]),
        (["boundary.xmax.traction=[1,0]"], ["traction has 2 values"]),
        (["output.exact=[0,0,'log(-x)']"], ["output.exact[2]", "finite"]),
        (["problem.element=nonconforming"], ["problem.element must be 'linear' or 'quadratic'"]),
        (["problem.plane=stress"], ["problem.plane is for a plane mesh"]),
        (["problem.temperature={case='case.toml'}"], ["must be a case with", "'diffusion'"]),
        (["problem.temperature={case='absent.toml'}"], ["temperature.case", "absent.toml"]),
        (["problem.temperature={case='heat.toml'}"], ["heat.toml has a finer mesh"]),
        (["problem.temperature={case='heat.toml'}", box("tet")], ["heat.toml has another mesh"]),
        ([box("quad")], ["problem.plane is missing"]),
        ([*PLANE, "boundary.ymin.displacement.z=0"], ["no displacement along z"]),
        (["boundary={}"], ["the body is not held", "in every direction"]),
        (["boundary={xmin={displacement={x=0}}}"], ["along y, and move along z", "axis along x"]),
        (["boundary={xmin={displacement={x=0,z=0}}}"], ["it can move along y. "]),
        ([*PLANE, "boundary={ymin={displacement={x=0}},xmax={displacement={y=0}}}"], ["(1, 0, 0)"]),
    ],
)
def test_a_mistake_is_exit_2(cpu, assignments, words):
    cpu.save(
        "heat.toml", "problem.physics = 'diffusion'\nmesh = { refine = 1, box.cells = [2,2,2] }"
    )
    assert_says(refusal(cpu, elastic_case(cpu, BLOCK), *assignments), *words)


def test_loads_that_their_group_cannot_bear(cpu):
    nodes = [*SQUARE, (2, 0), (2, 1)]
    cells = [(QUAD, 1, 1, 2, 3, 4), (QUAD, 1, 2, 5, 6, 3), (LINE, 11, 1, 4), (LINE, 12, 2, 3)]
    case, mesh = elastic_case(cpu, PINNED), mesh_file(cpu, nodes, [*cells, (POINT, 13, 6)])
    assert_says(refusal(cpu, case, mesh, "boundary.12.pressure=1"), "inside the body")
    assert_says(refusal(cpu, case, mesh, "boundary.13.traction=[1,0]"), "a group of curves")


def test_a_surface_in_space_is_no_solid(cpu):
    mesh = mesh_file(cpu, [(x, y, x) for x, y in SQUARE], [(QUAD, 1, 1, 2, 3, 4)])
    assert_says(refusal(cpu, elastic_case(cpu, ""), mesh), "a plane of constant z")


def test_the_second_of_two_bodies_is_named_on_every_rank(tmp_path):
    program = cpu_ranks(2).program(tmp_path)
    mesh = squares(program, [(0, 0), (3, 0)], [(0, 0), (1, 0)])
    message = refusal(program, elastic_case(program, PINNED), mesh, "boundary.12.displacement.y=0")
    assert_says(message, "the body of element 102, near (3.5, 0.5, 0), is not held")


def test_bodies_that_only_touch_get_a_hint(cpu):
    nodes = [(x + shift, y) for shift in (0, 1) for x, y in SQUARE]
    mesh = mesh_file(cpu, nodes, [(QUAD, 1, 1, 2, 3, 4), (QUAD, 1, 5, 6, 7, 8), (LINE, 11, 1, 4)])
    assert_says(refusal(cpu, elastic_case(cpu, PINNED), mesh), "element 102", "share no nodes")


@pytest.mark.parametrize(
    ("corners", "pins"),
    [
        pytest.param([(0, 0), (1, 1)], [(0, 0), (1, 0)], id="on_one_hinge"),
        pytest.param([(0, 0), (1, 1)], [(0, 0), (2, 2)], id="three_hinges_in_line"),
        pytest.param([(0, 0), (1, 1), (2, 0)], [(0, 0), (3, 0)], id="four_hinges"),
    ],
)
def test_a_mechanism_of_bodies_that_share_corners(cpu, corners, pins):
    case = elastic_case(cpu, PINNED + "boundary.12.displacement = [0, 0]")
    message = refusal(cpu, case, squares(cpu, corners, pins))
    assert_says(message, "is not held: it can rotate about (", "hinge")


def test_a_body_that_hangs_on_an_edge(cpu):
    bricks = [[(x + k, y, z + k) for z in (0, 1) for x, y in SQUARE] for k in (0, 1)]
    nodes = sorted({*bricks[0], *bricks[1]})
    first, second = ([1 + nodes.index(place) for place in brick] for brick in bricks)
    mesh = mesh_file(cpu, nodes, [(HEX, 1, *first), (HEX, 1, *second), (QUAD, 11, *first[:4])])
    message = refusal(cpu, elastic_case(cpu, "boundary.11.displacement = [0, 0, 0]"), mesh)
    assert_says(message, "element 102", "about an axis along y through (1, 0.5, 1)", "an edge")


@pytest.mark.parametrize("assignment", ["problem.temperature=80", "material.all.expansion=1e-5"])
def test_half_of_a_thermal_load_gets_a_warning(cpu, assignment):
    report = run_case(cpu, elastic_case(cpu, BLOCK), assignment)
    assert "nothing" in report["warnings"][0]
    assert report["extrema"]["displacement"]["max"] == 0
