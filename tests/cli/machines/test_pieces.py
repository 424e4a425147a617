"""Fields that go out as .pvtu, with a piece from each rank."""

from xml.etree import ElementTree

import meshio
import numpy as np
import pytest
from places import cpu_ranks
from runs import CASES, box, run_case, sets

SMALL_CUBE = (CASES / "cube.toml", box("tet", 3), "mesh.refine=1")
EXAMPLES = {
    "tets": SMALL_CUBE,
    "one_coarse_cell": (CASES / "cube.toml", box("hex", 1), "mesh.refine=3"),
    "fewer_cells_than_ranks": (
        CASES / "cube.toml",
        box("hex", 1),
        "mesh.refine=0",
        "problem.element=quadratic",
    ),
    "nonconforming": (*SMALL_CUBE, "problem.element=nonconforming"),
    "two_materials": (CASES / "layers.toml",),
    "solid_with_a_bond": (CASES / "bond.toml",),
    "edges": (CASES / "curl_cube.toml", "mesh.refine=0"),
}


def pieces_of(index):
    grid = ElementTree.parse(index).getroot().find("PUnstructuredGrid")
    return grid, [meshio.read(index.parent / own.get("Source")) for own in grid.iter("Piece")]


def by_corner(meshes):
    """The places and values at each corner of each cell, sorted by the cell's centre."""
    cells = {}
    for mesh in meshes:
        for number, block in enumerate(mesh.cells):
            count = len(block.data)
            arrays = {"place": mesh.points, **mesh.point_data}
            own = {name: values[block.data].reshape(count, -1) for name, values in arrays.items()}
            own |= {
                name: values[number].reshape(count, -1) for name, values in mesh.cell_data.items()
            }
            own["centre"] = mesh.points[block.data].mean(axis=1)
            cells.setdefault(block.type, []).append(own)
    result = {}
    for kind, parts in cells.items():
        joined = {name: np.vstack([own[name] for own in parts]) for name in parts[0]}
        order = np.lexsort((joined["centre"] @ [1, np.pi, np.e])[None])
        result |= {(kind, name): values[order] for name, values in joined.items()}
    return result


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_pieces_are_the_whole(tmp_path, example):
    yoke = cpu_ranks(3).program(tmp_path)
    for name in ("whole.vtu", "field.pvtu"):
        run_case(yoke, *EXAMPLES[example], options=("-o", name))
    whole = meshio.read(tmp_path / "whole.vtu")
    grid, pieces = pieces_of(tmp_path / "field.pvtu")
    assert len(pieces) > 1 or example == "fewer_cells_than_ranks"
    assert [own.get("Name") for own in grid.find("PPointData")] == list(whole.point_data)
    assert [own.get("Name") for own in grid.find("PCellData")] == list(whole.cell_data)
    for piece in pieces:
        used = np.unique(np.concatenate([block.data.ravel() for block in piece.cells]))
        assert len(used) == len(piece.points)
    found, wanted = by_corner(pieces), by_corner([whole])
    assert found.keys() == wanted.keys()
    for key, values in wanted.items():
        assert found[key] == pytest.approx(values, abs=1e-12 * abs(values).max()), key


def test_a_new_run_replaces_the_pieces_and_nothing_else(tmp_path, cpu):
    name = 'a <&"> b.pvtu'
    run_case(cpu_ranks(3).program(tmp_path), *SMALL_CUBE, options=("-o", name))
    folder = tmp_path / 'a <&"> b_pieces'
    old = set(folder.iterdir())
    (folder / "run1_notes.vtu").write_text("mine")
    run_case(cpu, *SMALL_CUBE, options=("-o", name))
    assert len(pieces_of(tmp_path / name)[1]) == 1
    assert len(set(folder.iterdir())) == 2
    assert not old & set(folder.iterdir())
    assert (folder / "run1_notes.vtu").read_text() == "mine"


def test_a_file_in_the_place_of_the_folder_is_refused_before_the_solve(cpu):
    cpu.save("field_pieces", "mine")
    result = cpu.run("run", SMALL_CUBE[0], *sets(*SMALL_CUBE[1:]), "-o", "field.pvtu", code=2)
    assert "field_pieces: this is a file" in result.stderr
    assert [path.name for path in cpu.folder.iterdir()] == ["field_pieces"]


def test_a_copy_of_an_index_never_shows_a_later_run(cpu):
    seen = set()
    for _ in range(3):
        run_case(cpu, *SMALL_CUBE, options=("-o", "field.pvtu"))
        seen.add((cpu.folder / "field.pvtu").read_text())
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("link", "is a link"),
        ("lost", "need a folder"),
        ("n" * 249, "too long"),
        ("\udce9", "UTF-8"),
    ],
    ids=["link", "dangling folder", "long", "latin-1"],
)
def test_an_index_that_could_not_find_its_pieces_is_refused_before_the_solve(cpu, name, cause):
    (cpu.folder / "link.pvtu").symlink_to("elsewhere.pvtu")
    (cpu.folder / "lost_pieces").symlink_to("nowhere")
    result = cpu.run("run", SMALL_CUBE[0], *sets(*SMALL_CUBE[1:]), "-o", f"{name}.pvtu", code=2)
    assert cause in result.stderr
    assert "output.file" in result.stderr
