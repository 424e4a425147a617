"""Updates of hierarchies that are set up in double precision and cycle in single."""

import numpy as np
import pytest
import scipy.sparse as sp
from problems import random_array

import yoke

AMG = {"method": "cg", "preconditioner": {"method": "amg"}}


def line(points):
    return sp.diags([-1.0, 2, -1], [-1, 0, 1], (points, points))


def plate(stiffness):
    laplacian = sp.kronsum(line(130), line(130))
    return laplacian @ sp.diags(np.linspace(1, stiffness, 130**2)) @ laplacian


def flat_cells(stiffness):
    """Only the weak couplings lead to a fixed value."""
    jump = sp.diags([-1.0, 1], [0, 1], (59, 60))
    return sp.kronsum(1e7 * jump.T @ sp.diags(np.linspace(1, stiffness, 59)) @ jump, line(700))


@pytest.mark.parametrize("matrix", [plate, flat_cells])
def test_an_update_keeps_the_transfers_and_the_iterations(matrix):
    with yoke.Solver(matrix(1.1).tocsr(), **AMG) as solver:
        reports = []
        for stiffness in (1.1, 1.2, 1.3):
            a = matrix(stiffness).tocsr()
            if reports:
                solver.update(a)
            exact = 1 + random_array(a.shape[0])
            x, report = solver.solve(a @ exact)
            assert np.linalg.norm(x - exact) < 1e-4 * np.linalg.norm(exact)
            reports.append(report)
    assert [report.kept for report in reports] == ["nothing", "coarse_levels", "coarse_levels"]
    assert max(report.iterations for report in reports) <= min(60, reports[0].iterations + 8)
