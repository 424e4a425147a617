"""Cases from Python."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from processes import REPOSITORY, run_python

import yoke

T4 = REPOSITORY / "tests/cli/cases/t4.toml"
VTK_TRIANGLE = 5


def plate(**tables):
    """Its field is 2x - 3y."""
    return {
        "mesh": {"box": {"upper": (2, 1), "cells": np.array([4, 2]), "shape": "triangle"}},
        "problem": {"physics": "diffusion", "element": None},
        "material": {"all": {"conductivity": np.float32(1.5)}},
        "boundary": {"all": {"value": "2*x - 3*y"}},
        **tables,
    }


@pytest.mark.parametrize("device", ["cpu", "debug"])
def test_a_dict_gives_fields_as_arrays(device):
    report = yoke.run(
        plate(), set={"mesh.refine": 1, "solver.rtol": 1e-12}, device=device, threads=1
    )
    fields = pickle.loads(pickle.dumps(report)).fields
    np.testing.assert_allclose(fields["value"], fields["points"] @ [2, -3, 0], atol=1e-9)
    np.testing.assert_allclose(fields["gradient"] - [2, -3, 0], 0, atol=1e-8)
    assert fields["cells"].shape == (report.cells, 3) == (64, 3)
    assert fields["cell_types"].tolist() == [VTK_TRIANGLE] * 64
    corners = fields["points"][fields["cells"], :2]
    np.testing.assert_allclose(np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])), 1 / 16)
    assert (report.device, report.threads) == (device, 1)


def test_a_file_gives_the_fields_that_it_writes(tmp_path):
    meshio = pytest.importorskip("meshio")
    changes = {"output.file": tmp_path / "Öl.vtu", "problem.element": "quadratic", "mesh.refine": 2}
    report = yoke.run(T4, set=changes)
    assert report.probes["edge"]["value"] == pytest.approx(18.25, rel=0.002)
    written = meshio.read(tmp_path / "Öl.vtu")
    np.testing.assert_array_equal(report.fields["points"], written.points)
    np.testing.assert_array_equal(report.fields["cells"], written.cells[0].data)
    np.testing.assert_array_equal(report.fields["value"], written.point_data["value"])


def test_shorter_cells_are_filled_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.msh").write_text(
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n5\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n"
        "5 2 0 0\n$EndNodes\n$Elements\n2\n1 3 2 7 1 1 2 3 4\n2 2 2 8 1 2 5 3\n$EndElements\n"
    )
    fields = yoke.run(plate(mesh={"file": "a.msh"})).fields
    nodes = (fields["cells"] >= 0).sum(axis=1)
    assert dict(zip(fields["group"], nodes, strict=True)) == {7: 4, 8: 3}


def test_dicts_keep_their_order_and_may_be_overrides():
    case = plate(output={"probes": {"corner": [0, 0]}})
    for first, last in [("xmin", "ymin"), ("ymin", "xmin")]:
        tables = {first: {"value": 1}, last: {"value": 2}}
        for report in (
            yoke.run(case | {"boundary": tables}),
            yoke.run(case, set={"boundary": tables}),
        ):
            assert report.probes["corner"]["value"] == pytest.approx(2)


def test_the_report_declares_all_its_keys():
    in_time = {"time": {"end": 1, "step": 0.5}, "material.all.capacity": 1, "output.exact": 0}
    declared = {*yoke.Report.__annotations__, *yoke.CaseReport.__annotations__}
    assert set(yoke.run(plate(), set=in_time).to_dict()) == declared


def test_without_convergence_the_error_carries_the_fields():
    slow = {"solver": {"method": "jacobi", "max_iterations": 2}, "mesh.refine": 2}
    with pytest.raises(yoke.ConvergenceError) as caught:
        yoke.run(plate(), set=slow)
    unchecked = yoke.run(plate(), set=slow, check=False)
    assert unchecked.reason == caught.value.report.reason == "max_iterations"
    np.testing.assert_array_equal(caught.value.x, unchecked.fields["value"])


def test_progress_may_stop_a_run():
    def stop(iterations, residual):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        yoke.run(T4, set={"solver.allow_direct": False}, progress=stop)


@pytest.mark.parametrize(
    ("case", "changes", "message"),
    [
        ("absent.toml", {}, "absent.toml: cannot read"),
        (5, {}, "a path or a dict"),
        (plate(outputs={}), {}, "did you mean 'output'"),
        (plate(constants={"k": np.sin}), {}, "case.constants.k must be a number"),
        (plate(), {"material.all.source": "2x"}, "set: material.all.source = '2x': column 2"),
        (plate(), {"mesh.scale": np.inf}, "mesh.scale must be finite"),
        (plate(), ["mesh.refine=1"], "set must be a dict"),
        (plate(), {"boundary.left.value": 1}, "no group 'left'"),
    ],
)
def test_a_mistake_is_a_value_error(case, changes, message):
    with pytest.raises(ValueError, match=message):
        yoke.run(case, set=changes)


def test_a_mesh_too_large_is_a_resource_error():
    with pytest.raises(yoke.ResourceError, match="memory"):
        yoke.run(plate(), set={"mesh.refine": 25})


def test_ranks_share_a_case():
    program = f"""
from mpi4py import MPI
import yoke
report = yoke.run({str(T4)!r}, comm=MPI.COMM_WORLD, threads=1)
assert report.ranks == 2 and abs(report.probes["edge"]["value"] - 18.25) < 0.04
assert bool(report.fields) == (MPI.COMM_WORLD.rank == 0)
print("passed")
"""
    assert run_python("-c", program, ranks=2).stdout.count("passed") == 2


def test_a_stencil_gives_its_corners(tmp_path):
    x, y = np.meshgrid(np.linspace(0, 2, 21), np.linspace(0, 1, 13), indexing="ij")
    np.save(tmp_path / "source.npy", -6 * x)
    case = {
        "grid": {"upper": (2, 1), "cells": (20, 12)},
        "problem": {
            "physics": "stencil",
            "operator": "(2*u - u[-1,0] - u[1,0])/hx^2 + (2*u - u[0,-1] - u[0,1])/hy^2",
            "source": {"file": tmp_path / "source.npy"},
        },
        "boundary": {"all": {"value": "x^3 + y"}},
    }
    fields = yoke.run(case, set={"solver.rtol": 1e-12}).fields
    assert fields.keys() == {"points", "value"}
    assert fields["points"][:, 1].reshape(y.shape, order="F") == pytest.approx(y)
    assert fields["value"].reshape(x.shape, order="F") == pytest.approx(x**3 + y, abs=1e-9)
