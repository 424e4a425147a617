"""`convert` from a Gmsh mesh to VTU, with meshio as the reader."""

import gzip
import resource
import signal

import pytest
import scipy.sparse as sp

meshio = pytest.importorskip("meshio")

NAME = '<Öl> & "Gas"'
TRIANGLE = f"""$MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
1
2 4 "{NAME}"
$EndPhysicalNames
$Nodes
3
30 0 0 0
10 0 1 0
20 0.1 0 0
$EndNodes
$Elements
2
7 2 2 9 1 30 20 10
8 2 2 4 1 30 20 10
$EndElements
"""


def refusal(yoke, source, output, code=2, **process):
    """The message of a conversion that must fail, and must leave every file as it was."""
    yoke.save(output, "old")
    before = sorted(yoke.folder.iterdir())
    result = yoke.run("convert", source, output, code=code, **process)
    assert sorted(yoke.folder.iterdir()) == before
    assert (yoke.folder / output).read_text() == "old"
    return result.stderr


def test_meshio_reads_cells_tags_and_groups(yoke):
    (yoke.folder / "a.msh.gz").write_bytes(gzip.compress(TRIANGLE.encode()))
    yoke.run("convert", "a.msh.gz", "a.VTU")
    mesh = meshio.read(yoke.folder / "a.VTU", "vtu")
    assert mesh.points[mesh.cells_dict["triangle"]].tolist() == [
        [[0, 0, 0], [0.1, 0, 0], [0, 1, 0]]
    ]
    assert mesh.point_data["node"].tolist() == [30, 10, 20]
    on_cells = {name: blocks[0].tolist() for name, blocks in mesh.cell_data.items()}
    assert on_cells == {"element": [7], "dimension": [2], "group": [4], "group_2": [9]}
    assert {name: values.tolist() for name, values in mesh.field_data.items()} == {NAME: [4, 2]}


def test_a_mesh_may_come_from_a_pipe(yoke):
    yoke.run("convert", yoke.save("a.msh", TRIANGLE), "file.vtu")
    yoke.run("convert", "/dev/stdin", "pipe.vtu", input=TRIANGLE)
    assert (yoke.folder / "pipe.vtu").read_bytes() == (yoke.folder / "file.vtu").read_bytes()


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("a.msh", "a.mtx", "a.msh: this is a Gmsh mesh, not a matrix or vectors"),
        ("a.msh", "a.vtk", "or convert a mesh to .vtu"),
        ("A.npz", "a.vtu", "A.npz: line 1: this is not a Gmsh mesh"),
        ("absent.msh", "a.vtu", "absent.msh: cannot open it"),
        ("bad.msh", "a.vtu", "bad.msh: line 16: element 7 has the node 20"),
    ],
)
def test_a_wrong_input_or_output_is_exit_2(yoke, source, output, message):
    yoke.save("a.msh", TRIANGLE)
    yoke.save("bad.msh", TRIANGLE.replace("20 0.1", "21 0.1"))
    yoke.save("A", sp.identity(3))
    assert message in refusal(yoke, source, output)


def test_a_mesh_is_no_matrix_to_solve(yoke):
    assert "this is a Gmsh mesh" in yoke.refusal(yoke.save("a.msh", TRIANGLE))


def test_a_full_disk_is_exit_3(yoke):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    source = yoke.save("a.msh", TRIANGLE)
    assert "a.vtu: cannot write it" in refusal(yoke, source, "a.vtu", 3, preexec_fn=limit_file_size)
