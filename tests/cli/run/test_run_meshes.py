"""Public meshes, from the folder that YOKE_DATA_DIR names, and awkward ones of our own."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from runs import HEX, LINE, PRISM, PYRAMID, QUAD, TET, TRIANGLE, gmsh_text, refusal, run_case

meshio = pytest.importorskip("meshio")

INDEX_FILE = Path(os.environ.get("YOKE_DATA_DIR", "")).resolve() / "meshes/index.json"
NO_DATA = pytest.mark.skip(reason="YOKE_DATA_DIR names no folder with meshes/index.json")
INDEX = (
    [pytest.param(entry, id=entry["file"]) for entry in json.loads(INDEX_FILE.read_text())]
    if INDEX_FILE.is_file()
    else [pytest.param(None, marks=NO_DATA)]
)

PLANE_FIELD = """
constants.u = "1 + 2*x - 3*y + z"
mesh = { file = "a.msh", refine = 1 }
solver.rtol = 1e-12
material.all.conductivity = 1
boundary.all.value = "u"
output = { exact = "u", file = "u.vtu" }
"""
SQUARE = {40: (0, 0), 7: (1, 0), 900: (1, 1), 3: (0, 1), 12: (0.4, 0.6), 5: (8, 8)}
FAN = [(40, 7, 12), (12, 900, 7), (900, 3, 12), (12, 40, 3)]  # The second is reversed.


def assert_holds_plane_field(program, tolerance=1e-9):
    field = meshio.read(program.folder / "u.vtu")
    exact = 1 + field.points @ [2, -3, 1]
    assert np.abs(field.point_data["value"] - exact).max() <= tolerance * np.ptp(exact)
    return field


@pytest.mark.parametrize("entry", INDEX)
def test_a_public_mesh_holds_a_plane_field(cpu, entry):
    is_curved = any(name[-1].isdigit() for name in entry["cells"])
    changes = [f"mesh.file={INDEX_FILE.parent / entry['file']}", "output.exact=u+1"]
    report = run_case(cpu, PLANE_FIELD, *changes, *["problem.element=quadratic"] * is_curved)
    assert_holds_plane_field(cpu, 1e-4 if is_curved else 1e-8)
    assert report["warnings"] == []
    if entry["measure"]:
        assert report["errors"]["l2"] ** 2 == pytest.approx(entry["measure"])


@pytest.mark.parametrize("element", ["linear", "quadratic", "nonconforming"])
def test_tags_with_gaps_unused_nodes_reversed_cells_and_no_groups(cpu, element):
    cpu.save("a.msh", gmsh_text(SQUARE, [(TRIANGLE, 0, *nodes) for nodes in FAN]))
    report = run_case(cpu, PLANE_FIELD, f"problem.element={element}")
    assert report["cells"] == 16
    assert assert_holds_plane_field(cpu).points.max() == 1


def mixed_solids():
    """A cube with a pyramid on top, a tetrahedron on that, and a prism at its side."""
    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    places = [(x, y, z) for z in (0, 1) for x, y in square]
    places += [(0.5, 0.5, 1.7), (0.5, -0.6, 1.6), (2, 0.5, 0), (2, 0.5, 1)]
    cells = [
        (HEX, 1, 1, 2, 3, 4, 5, 6, 7, 8),
        (PYRAMID, 2, 5, 6, 7, 8, 9),
        (TET, 2, 5, 6, 9, 10),
        (PRISM, 3, 2, 11, 3, 6, 12, 7),
    ]
    return gmsh_text(dict(enumerate(places, start=1)), cells)


def test_all_solids_in_one_mesh(cpu):
    cpu.save("a.msh", mixed_solids())
    report = run_case(cpu, PLANE_FIELD, "mesh.refine=2")
    assert report["errors"]["h1"] < 1e-8
    field = assert_holds_plane_field(cpu)
    assert {block.type for block in field.cells} == {"hexahedron", "pyramid", "tetra", "wedge"}
    assert sum(map(len, field.cells)) == report["cells"]
    assert set(np.concatenate(field.cell_data["group"])) == {1, 2, 3}


@pytest.mark.parametrize(
    ("element", "shape"), [("quadratic", "pyramid"), ("nonconforming", "prism")]
)
def test_an_element_that_a_shape_lacks(cpu, element, shape):
    cpu.save("a.msh", mixed_solids())
    message = refusal(cpu, PLANE_FIELD, f"problem.element={element}")
    assert f"no {element} element on a {shape}" in message


def test_a_degenerate_cell_is_named(cpu):
    cpu.save("a.msh", gmsh_text(SQUARE | {12: (1, 0.5)}, [(TRIANGLE, 0, *own) for own in FAN]))
    message = refusal(cpu, PLANE_FIELD)
    assert "element 102" in message
    assert "degenerate" in message


def test_groups_by_number_and_bodies_that_only_touch(cpu):
    corners = [(x + shift, y) for shift in (0, 1) for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)]]
    cells = [(QUAD, 1, 1, 2, 3, 4), (QUAD, 2, 5, 6, 7, 8), (LINE, 1, 1, 4), (LINE, 2, 6, 7)]
    cpu.save("a.msh", gmsh_text(dict(enumerate(corners, start=1)), cells))
    tables = ("boundary={1={value=10},2={value=20}}", "output.probes={a=[0.9,0.5],b=[1.1,0.5]}")
    report = run_case(cpu, PLANE_FIELD, *tables, "mesh.touching=apart")
    assert [probe["value"] for probe in report["probes"].values()] == pytest.approx([10, 20])
