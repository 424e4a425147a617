"""Public meshes, from the folder that YOKE_DATA_DIR names, against meshio's reading of them."""

import gzip
import json
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

meshio = pytest.importorskip("meshio")

DATA = Path(os.environ.get("YOKE_DATA_DIR", "")).resolve()
INDEX_FILE = DATA / "meshes/index.json"
if not INDEX_FILE.is_file():
    pytest.skip("YOKE_DATA_DIR names no folder with meshes/index.json", allow_module_level=True)

INDEX = json.loads(INDEX_FILE.read_text())
MESHES = sorted([*DATA.rglob("*.msh"), *DATA.rglob("*.msh.gz")])

# meshio leaves this cell in Gmsh's order when it reads a mesh.
WEDGE18_IN_VTK = [0, 1, 2, 3, 4, 5, 6, 9, 7, 12, 14, 13, 8, 10, 11, 15, 17, 16]


def converted(yoke, path):
    yoke.run("convert", path, "mesh.vtu")
    return meshio.read(yoke.folder / "mesh.vtu")


def read_with_meshio(path, folder):
    if path.suffix == ".gz":
        (folder / "plain.msh").write_bytes(gzip.decompress(path.read_bytes()))
        path = folder / "plain.msh"
    return meshio.read(path, "gmsh")


def groups_by_cell(mesh, numbers_of_block):
    """Maps each cell, as its type and nodes, to the numbers of its groups."""
    groups = defaultdict(set)
    for k, block in enumerate(mesh.cells):
        for nodes, *numbers in zip(block.data.tolist(), *numbers_of_block(k), strict=True):
            groups[block.type, *nodes].update(filter(None, numbers))
    return groups


def groups_in_vtu(mesh):
    arrays = [blocks for name, blocks in mesh.cell_data.items() if name.startswith("group")]
    return groups_by_cell(mesh, lambda k: [blocks[k] for blocks in arrays])


def groups_in_gmsh(mesh):
    # meshio has one group a cell in an array, and for version 4.1 all named groups as sets.
    def numbers_of_block(k):
        if "gmsh:physical" in mesh.cell_data:
            yield mesh.cell_data["gmsh:physical"][k]
        for name in mesh.cell_sets.keys() & mesh.field_data.keys():
            members = np.isin(np.arange(len(mesh.cells[k])), mesh.cell_sets[name][k])
            yield members * mesh.field_data[name][0]

    return groups_by_cell(mesh, numbers_of_block)


@pytest.mark.parametrize("path", MESHES, ids=lambda path: path.name)
def test_meshio_finds_the_same_mesh_in_both_files(yoke, path):
    ours = converted(yoke, path)
    theirs = read_with_meshio(path, yoke.folder)
    for block in theirs.cells:
        if block.type == "wedge18":
            block.data[:] = block.data[:, WEDGE18_IN_VTK]
    np.testing.assert_array_equal(ours.points, theirs.points)
    np.testing.assert_equal(ours.field_data, theirs.field_data)
    assert groups_in_vtu(ours) == groups_in_gmsh(theirs)


@pytest.mark.parametrize("entry", INDEX, ids=lambda entry: entry["file"])
def test_counts_and_volumes_are_those_of_the_index(yoke, entry):
    mesh = converted(yoke, INDEX_FILE.parent / entry["file"])
    assert len(mesh.points) == entry["nodes"]
    assert {block.type: len(block) for block in mesh.cells} == entry["cells"]
    if "tetra" in entry["cells"]:
        corners = mesh.points[mesh.cells_dict["tetra"]]
        volumes = np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6
        assert volumes.min() > 0
        assert volumes.sum() == pytest.approx(entry["measure"])
