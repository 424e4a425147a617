"""Bodies that touch without sharing nodes, or overlap, and good meshes that look like them."""

import numpy as np
import pytest
from lattices import XMIN, Blocks, sector, shifted
from runs import TRIANGLE, gmsh_text, places, refusal, run_case

CASE = "material.all = { conductivity = 1, reaction = 1, source = 3 }"
APART = "mesh.touching=apart"


def two(other, axes=3, simplices=False, counts=(2, 3)):
    first = Blocks().add([counts[0]] * axes, simplices=simplices)
    return first.add([counts[1]] * axes, other, simplices, group=2)


def shaft(axes, around, radius=1, start=0.07):
    """A quarter of a hollow shaft in a hub that has six facets on its bore."""
    hub = Blocks().add([2, 6, 2][:axes], sector(1, 2, 1.5))
    return hub.add([2, around, 3][:axes], sector(0.5, radius, 1.5, start), True, group=2)


def on_a_plate(*others, axes=2, simplices=False):
    """Blocks of groups 2, 3 and so on, joined to the plate under y = 0 and nowhere else."""
    plate = shifted(*(0, -1, 0)[:axes], size=(4, 1, 1)[:axes])
    blocks = Blocks().add([4, 1, 1][:axes], plate, simplices)
    for group, (counts, place) in enumerate(others, start=2):
        blocks.add(counts[:axes], place, simplices, group)
    return welded(blocks, lambda place: abs(place[1]) < 1e-9)


def welded(blocks, is_joint):
    first, kept = {}, {}
    for tag, place in blocks.nodes.items():
        kept[tag] = first.setdefault(tuple(np.round(place, 9)), tag) if is_joint(place) else tag
    blocks.cells = [(*cell[:2], *(kept[tag] for tag in cell[2:])) for cell in blocks.cells]
    return blocks


def post(start, rows, lean=0.0, bow=0.0):
    return [1, rows, 1], lambda x, y, *z: (start + x + lean * y + bow * y * (1 - y), y, *z)


def laminate(axes, simplices):
    """Two curved layers that are far thinner than the sag of their facets."""
    blocks = Blocks().add([1, 5, 2][:axes], sector(1, 1.001, 3), simplices)
    blocks.add([1, 5, 2][:axes], sector(1.001, 1.002, 3), simplices, group=2)
    return welded(blocks, lambda _: True)


TOUCHING = {
    "on_one_plate": on_a_plate(post(0, 3), post(1, 4)),
    "matching_on_one_plate": on_a_plate(post(0, 2), post(1, 2), axes=3, simplices=True),
    "bowed_on_one_plate": on_a_plate(post(0, 5, bow=0.6), post(1, 7, bow=0.6), axes=3),
    "matching": two(shifted(1, 0), 2, counts=(2, 2)),
    "hexahedra": two(shifted(1, 0, 0)),
    "tetrahedra": two(shifted(1, 0.2, 0.3), simplices=True),
    "narrow_strip": two(shifted(1, 0.98, 0.1)),
    "crossed_bars": Blocks()
    .add([1, 1, 1], shifted(0, 3, 0, size=(9, 1, 1)))
    .add([1, 1, 1], shifted(2, 0, 1, size=(1, 9, 1)), group=2),
    "rounded_gap": two(shifted(1 + 1e-7, 0, 0)),
    "rounded_press": two(shifted(1 - 1e-4, 0, 0)),
    "round": shaft(2, 5),
    "round_and_finer": shaft(3, 11),
    "round_at_nodes_only": shaft(2, 3, start=0),
}
OVERLAPPING = {
    "on_one_plate": on_a_plate(post(0, 3), post(2, 2, lean=-1.5)),
    "tetrahedra_on_one_plate": on_a_plate(post(0, 1), post(1, 1, -0.5), axes=3, simplices=True),
    "plus_sign": Blocks()
    .add([1, 1], shifted(0, 0, size=(10, 0.1)))
    .add([1, 1], shifted(3, -2.2, size=(0.1, 10)), group=2),
    "plus_sign_of_bars": Blocks()
    .add([1, 1, 1], shifted(0, 0, 0, size=(10, 0.1, 0.1)))
    .add([1, 1, 1], shifted(3, -2.2, 0, size=(0.1, 10, 0.1)), True, group=2),
    "iron_in_air": two(shifted(0.4, 0.4, 0.4, size=0.05), simplices=True),
    "on_a_plane_of_symmetry": two(shifted(0, 0, size=0.4), 2),
    "twice": two(shifted(0, 0, 0), counts=(2, 2)),
    "by_a_corner": two(shifted(0.9, 0.9, 0.9)),
}
SEPARATE = {
    "notch_between_groups": on_a_plate(post(0, 3), post(1, 4, lean=0.01), axes=3),
    "laminate": laminate(2, simplices=False),
    "laminate_of_tetrahedra": laminate(3, simplices=True),
    "point": two(shifted(1, 1), 2),
    "edge": two(shifted(1, 1, 0.3), simplices=True),
    "slit": two(shifted(1.0002, 0, 0)),
    "clearance": shaft(3, 11, radius=0.98),
}


def is_solved(report):
    return list(report["extrema"]["value"].values())[::2] == pytest.approx([3, 3])


@pytest.mark.parametrize("name", TOUCHING)
def test_bodies_that_touch_are_refused_unless_meant_to_be_apart(cpu, name):
    mesh = TOUCHING[name].save(cpu)
    message = refusal(cpu, CASE, mesh)
    for words in ("share no nodes", "group 2", "BooleanFragments", 'mesh.touching = "apart"'):
        assert words in message
    report = run_case(cpu, CASE, mesh, APART)
    assert is_solved(report)
    assert report["warnings"] == []


@pytest.mark.parametrize("name", OVERLAPPING)
def test_bodies_that_overlap_are_always_refused(cpu, name):
    assert "overlap at" in refusal(cpu, CASE, OVERLAPPING[name].save(cpu), APART)


@pytest.mark.parametrize("name", SEPARATE)
def test_bodies_with_no_face_in_common_are_solved(cpu, name):
    assert is_solved(run_case(cpu, CASE, SEPARATE[name].save(cpu)))


def triangles(yoke, corners, *cells):
    text = gmsh_text(dict(enumerate(corners, start=1)), [(TRIANGLE, 1, *cell) for cell in cells])
    return "mesh.file=" + yoke.save("a.msh", text)


def test_a_crack_is_no_contact(cpu):
    corners = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 0)]
    mesh = triangles(cpu, corners, (1, 2, 3), (1, 3, 4), (1, 4, 5), (1, 5, 6))
    assert is_solved(run_case(cpu, CASE, mesh))


def test_cells_that_share_an_edge_from_the_same_side(cpu):
    mesh = triangles(cpu, [(0, 0), (1, 0), (0, 1), (0.3, 0.3)], (1, 2, 3), (2, 1, 4))
    assert "overlap at (0.5, 0, 0)" in refusal(cpu, CASE, mesh)


@pytest.mark.parametrize("place", places(), ids=str)
@pytest.mark.parametrize("physics", ["elasticity", "magnetostatics"])
def test_each_physics_refuses_them_once(tmp_path, place, physics):
    yoke = place.program(tmp_path)
    solid = f"material.all = {{ young = 1, poisson = 0 }}\nboundary.{XMIN}.displacement = [0, 0, 0]"
    text = f"problem.physics = '{physics}'\n" + solid * (physics == "elasticity")
    case = yoke.folder / yoke.save("case.toml", text)
    assert refusal(yoke, case, TOUCHING["hexahedra"].save(yoke)).count("share no nodes") == 1
