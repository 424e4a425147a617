"""`solve --discrete-gradient`, on edge elements of a grid that are assembled here."""

import numpy as np
import pytest
import scipy.sparse as sp
from places import cpu_ranks, in_one_process
from program import relative_error, relative_residual, settings
from systems import random_vector

CELLS = 12


def grid():
    """The gradient, the curl and the nodes of a cube."""
    nodes, cells = sp.identity(CELLS + 1), sp.identity(CELLS)
    step = sp.diags([-1.0, 1.0], [0, 1], (CELLS, CELLS + 1))

    def derivative(axis, between):
        x, y, z = (step if d == axis else cells if d in between else nodes for d in range(3))
        return sp.kron(x, sp.kron(y, z))

    gradient = sp.vstack([derivative(d, ()) for d in range(3)]).tocsr()
    gradient.eliminate_zeros()
    blocks = [[None] * 3 for _ in range(3)]
    for d in range(3):
        a, b = (d + 1) % 3, (d + 2) % 3
        blocks[d][b], blocks[d][a] = derivative(a, (b,)), -derivative(b, (a,))
    places = np.indices([CELLS + 1] * 3).reshape(3, -1).T / CELLS
    return gradient, sp.bmat(blocks).tocsr(), places


def system(yoke, mass):
    gradient, curl, places = grid()
    middles = abs(gradient) @ places / 2
    a = (curl.T @ curl + sp.diags(mass(middles[:, 0]))).tocsr()
    files = ["--discrete-gradient", yoke.save("G", gradient), "--coords", yoke.save("X", places)]
    return a, a @ random_vector(a.shape[0]), files


MASSES = {
    "none": lambda x: 0 * x,
    "small": lambda x: 1e-4 + 0 * x,
    "half": lambda x: 1e-2 * (x < 0.5),
}


@pytest.mark.parametrize("mass", MASSES)
@pytest.mark.parametrize("place", [*in_one_process(), cpu_ranks(3)], ids=str)
def test_auto_uses_the_gradient(tmp_path, place, mass):
    yoke = place.program(tmp_path)
    a, b, files = system(yoke, MASSES[mass])
    solution = yoke.solve(a, b, *files)
    assert relative_residual(a, solution.x, b) <= 1.001e-8
    assert solution.report["solver"]["preconditioner"]["method"] == "auxiliary-space"
    assert solution.report["iterations"] <= 25
    assert solution.report["attempts"] == []


@pytest.mark.parametrize("place", [*in_one_process(), cpu_ranks(3)], ids=str)
def test_a_cavity_without_its_gradient_is_factored_at_once(tmp_path, place):
    curl = grid()[1]
    curl.eliminate_zeros()
    inner = curl[:, curl.getnnz(0) == 4]
    a = (inner.T @ inner - (0.002 + 0.0002j) * sp.identity(inner.shape[1])).tocsr()
    exact = random_vector(a.shape[0]) * (1 + 1j)
    solution = place.program(tmp_path).solve(a, a @ exact)
    assert relative_error(solution.x, exact) < 1e-8
    assert "wave equation" in solution.report["choice"]
    assert solution.report["solver"]["method"] == "direct"
    assert solution.report["attempts"] == []


def test_what_does_not_fit_is_refused(yoke):
    a, _, files = system(yoke, MASSES["small"])
    solve = [yoke.save("A", a)]
    assert "--discrete-gradient" in yoke.refusal(*solve, *settings(method="auxiliary-space"))
    assert "--coords" in yoke.refusal(*solve, *files[:2])
    yoke.save("G", 2 * grid()[0])
    assert "--discrete-gradient: row 1" in yoke.refusal(*solve, *files)
    yoke.save("G", grid()[0][1:])
    assert f"must be {a.shape[0]} x nodes" in yoke.refusal(*solve, *files)
