"""`fields=`, `discrete_gradient=`, and `coords=` in any order of the unknowns."""

import numpy as np
import pytest
import scipy.sparse as sp
from problems import (
    EXACT_BLOCKS,
    ITERATIVE,
    assert_solves,
    eddy_currents,
    random_array,
    truss,
    two_fields,
)

import yoke

DEVICES = pytest.mark.parametrize("device", ["cpu", "debug"])


@DEVICES
@pytest.mark.parametrize("kind", [bool, np.int8, np.float32, list])
def test_fields_of_any_type_outlast_an_update(device, kind):
    a, fields = two_fields()
    b, given = random_array(a.shape[0]), list(fields) if kind is list else fields.astype(kind)
    with yoke.Solver(a, fields=given, device=device, **EXACT_BLOCKS) as solver:
        for matrix in (a, 2 * a + sp.identity(len(b))):
            solver.update(matrix, reuse="none")
            x, report = solver.solve(b)
            assert_solves(matrix, x, b)
            assert report.iterations <= 2


@DEVICES
@pytest.mark.parametrize(
    "form", [sp.csr_matrix, sp.coo_matrix, sp.csc_matrix, sp.csr_matrix.toarray]
)
def test_eddy_currents_with_a_gradient_in_any_format(device, form):
    curl, mass, gradient, coords = eddy_currents()
    exact = random_array(curl.shape[1], is_complex=True)
    hints = {"discrete_gradient": form(gradient.astype(np.int8)), "coords": coords}
    with yoke.Solver(curl.T @ curl + 1j * mass, device=device, **hints, **ITERATIVE) as solver:
        for omega in (1, 1e-4):
            a = curl.T @ curl + 1j * omega * mass
            solver.update(a)
            x, report = solver.solve(a @ exact)
            assert np.linalg.norm(curl @ (x - exact)) < 1e-6 * np.linalg.norm(curl @ exact)
            assert report.solver["preconditioner"]["method"] == "auxiliary-space"
            assert report.iterations <= 20


def test_coordinates_of_nodes_for_unknowns_by_component():
    a, coords = truss()
    b, order = random_array(a.shape[0]), np.arange(a.shape[0]).reshape(-1, 2).T.ravel()
    settings = {"rtol": 1e-6, **ITERATIVE}
    _, twin = yoke.solve(a, b, coords=coords, **settings)
    x, report = yoke.solve(a[order][:, order], b[order], coords=coords, **settings)
    assert_solves(a[order][:, order], x, b[order], 1e-6)
    assert report.iterations <= twin.iterations + 2


STEP = sp.diags([-1.0, 1.0], [0, 1], (4, 5), "csr")
POINTS = np.arange(10).reshape(5, 2)


@pytest.mark.parametrize(
    ("hints", "cause"),
    [
        ({"fields": [0, 1, 0]}, "has 3 integers, but must have one for each of the 4 rows"),
        ({"fields": [0, 1, 0.5, 1]}, "0.5 in row 2"),
        ({"fields": [0, 1, np.nan, 1]}, "nan in row 2"),
        ({"fields": list("uupp")}, "must hold numbers"),
        ({"fields": np.zeros((2, 2))}, "one integer for each row"),
        ({"field": [0, 0, 1, 1]}, "did you mean 'fields'"),
        ({"coords": np.ones((3, 2))}, "one position for each unknown"),
        ({"discrete_gradient": STEP}, "needs the coordinates"),
        ({"discrete_gradient": STEP, "coords": POINTS[:4]}, "has 5 nodes"),
        ({"discrete_gradient": STEP[:3], "coords": POINTS}, "must be 4 x nodes"),
        ({"discrete_gradient": STEP / 2, "coords": POINTS}, "row 0 must have one -1 and one 1"),
        ({"discrete_gradient": STEP * np.nan, "coords": POINTS}, "gradient.*not finite"),
        ({"discrete_gradient": [1, -1], "coords": POINTS}, "discrete_gradient is not a valid"),
    ],
)
def test_what_does_not_fit_is_refused(hints, cause):
    with pytest.raises(ValueError, match=cause):
        yoke.solve(sp.identity(4), np.ones(4), **hints)
