"""Point-implicit sweeps and block ILU, on every placement and on Jacobians of real flows."""

import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from places import cpu_ranks, in_one_process, sharing
from program import NO_DIRECT, relative_error, relative_residual, settings
from systems import random_vector

MATRICES = Path(os.environ.get("YOKE_DATA_DIR", "")).resolve() / "matrices"
SIDE = 66
SIZE = 3
SPREAD = [*in_one_process(), cpu_ranks(2), cpu_ranks(4), sharing("debug", "parts", ranks=2)]


def shuffled_jacobian():
    """Its nodes are so many and so scattered that they are reordered before they are cut."""
    random = np.random.default_rng(1)
    line = sp.diags([1.0, 1.0, 1.0], [-1, 0, 1], (SIDE, SIDE))
    order = random.permutation(SIDE**2)
    nodes = sp.kronsum(line, line).tocsr()[order][:, order]
    blocks = random.uniform(-1, 1, (nodes.nnz, SIZE, SIZE))
    a = sp.bsr_matrix((blocks, nodes.indices, nodes.indptr))
    return (a + 6 * sp.identity(a.shape[0])).tocsr()


def flow_system(name):
    if not (MATRICES / f"{name}.mtx.gz").is_file():
        pytest.skip(f"YOKE_DATA_DIR names no folder with matrices/{name}.mtx.gz")
    b = scipy.io.mmread(str(MATRICES / f"{name}_b.mtx.gz"))
    a = scipy.io.mmread(str(MATRICES / f"{name}.mtx.gz")).tocsr()
    return a, (b.toarray() if sp.issparse(b) else b).ravel()


@pytest.mark.parametrize("place", SPREAD, ids=str)
def test_sweeps_do_not_depend_on_the_placement(yoke, tmp_path, place):
    a, b = shuffled_jacobian(), random_vector(SIZE * SIDE**2)
    sweeps = settings(method="point-implicit", iterations=2)
    alone = yoke.solve(a, b, "--device", "cpu", *sweeps).x
    assert 1e-3 < relative_residual(a, alone, b) < 0.5
    assert relative_error(place.program(tmp_path).solve(a, b, *sweeps).x, alone) < 1e-14


@pytest.mark.parametrize("precision", ["double", "single"])
def test_sweeps_alone_solve_a_mild_flow(on_device, precision):
    a, b = flow_system("2dcyl1")
    options = settings(method="point-implicit", precision=precision, rtol=1e-12)
    solution = on_device.solve(a, b, "--block-size", 4, *options)
    assert relative_residual(a, solution.x, b) <= 1.001e-12


@pytest.mark.parametrize("name", ["DK01R", "GT01R"])
def test_sweeps_that_diverge_say_where(yoke, name):
    report = yoke.solve(*flow_system(name), *settings(method="point-implicit"), code=1).report
    assert "diverged, most in row" in report["message"]


@pytest.mark.parametrize("ranks", [0, 2])
@pytest.mark.parametrize(("name", "size"), [("2dcyl1", 4), ("DK01R", 7), ("GT01R", 5)])
def test_auto_solves_flows_without_factoring(yoke, name, size, ranks):
    a, b = flow_system(name)
    solution = yoke.on_ranks(ranks).solve(a, b, "--threads", 1, *NO_DIRECT)
    assert relative_residual(a, solution.x, b) <= 1.001e-8
    assert f"{size}x{size} blocks" in solution.stdout
    assert solution.report["solver"]["preconditioner"]["method"] != "direct"
