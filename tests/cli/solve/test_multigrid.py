"""Systems that the usual hierarchy would fail on, with `amg` named and no other settings."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import traps
from program import relative_error, settings
from runs import places
from scipy.sparse.linalg import spsolve
from systems import random_vector

sys.path.append(str(Path(__file__).parents[3] / "bench"))
from suite import application_systems, disguises, grids

PLACES = pytest.mark.parametrize("place", places(), ids=str)
AMG = settings(method="cg", preconditioner="amg")


def rng():
    return np.random.default_rng(0)


def iterations_on(yoke, a, options=AMG, **arrays):
    """The solution has smooth parts, which only the coarse levels can find."""
    exact = 1 + random_vector(a.shape[0])
    return yoke.solve_and_verify(a, exact, *options, **arrays).report["iterations"]


def in_uneven_units(a):
    units = sp.diags(rng().uniform(0.99, 1.01, a.shape[0]))
    return units @ a @ units


def complexity_of(report):
    return sum(level["entries"] for level in report["levels"]) / report["levels"][0]["entries"]


def wall_layer(length):
    """Cells that are flattened 10,000 times at one wall, and an outlet at one end."""
    widths = [np.geomspace(1, 8, length), np.geomspace(1e-4, 1, 20), np.ones(6)]
    shape = tuple(map(len, widths))
    jump, weight = grids.faces([np.ones(shape)] * 3, widths)
    outlet = np.zeros(shape)
    outlet[-1] = np.outer(*widths[1:])
    return jump.T @ sp.diags(weight) @ jump + sp.diags(outlet.ravel())


@PLACES
def test_a_boundary_layer(tmp_path, place):
    assert iterations_on(place.program(tmp_path), wall_layer(300)) <= 45


def test_a_boundary_layer_in_uneven_units(cpu):
    assert iterations_on(cpu, in_uneven_units(wall_layer(300))) <= 50


def test_needles(cpu):
    """Two axes are strong, and only the third leads to the outlet."""
    shape = (400, 9, 9)
    jump, weight = grids.faces([np.ones(shape)] * 3, [np.full(400, 1e3), np.ones(9), np.ones(9)])
    outlet = 1e-3 * (np.indices(shape)[0] == 0)
    assert iterations_on(cpu, jump.T @ sp.diags(weight) @ jump + sp.diags(outlet.ravel())) <= 50


def plate(side):
    return application_systems.plate(side, rng()).matrix


@PLACES
def test_a_plate_needs_no_coordinates(tmp_path, place):
    assert iterations_on(place.program(tmp_path), plate(130)) <= 35


@pytest.mark.parametrize("kind", ["small", "negative", "uneven", "volume"])
def test_other_plates(cpu, kind):
    if kind == "volume":
        a = traps.grounded(24, 24, 24) ** 2
    else:
        a = {"small": plate(40), "negative": -plate(130), "uneven": in_uneven_units(plate(130))}[
            kind
        ]
    assert iterations_on(cpu, a) <= 40


def test_a_free_plate(cpu):
    a = traps.insulated(130, 130) ** 2
    exact = random_vector(a.shape[0])
    solution = cpu.solve(a, a @ exact, *AMG)
    assert relative_error(solution.x, exact - exact.mean()) < 1e-4
    assert solution.report["iterations"] <= 40


def test_cubic_elements_are_not_taken_for_a_plate(cpu):
    a = application_systems.cubic(5, rng()).matrix
    report = cpu.solve_and_verify(a, random_vector(a.shape[0]), *AMG).report
    # The four modes of a plate would couple each coarse row to four times as many.
    assert report["levels"][1]["entries"] < 100 * report["levels"][1]["rows"]


def assert_bends(yoke, cells, most_iterations, change=lambda a: a):
    a, points = traps.solid(np.ones(cells))
    is_free = np.repeat(points[:, 0] > 0, len(cells))
    a, points = change(a[is_free][:, is_free]), points[points[:, 0] > 0]
    b = np.outer(points[:, 0] == cells[0], np.eye(len(cells))[-1]).ravel()
    solution = yoke.solve(a, b, *AMG, coords=points)
    assert relative_error(solution.x, spsolve(a.tocsc(), b)) < 1e-4
    assert solution.report["iterations"] <= most_iterations


@PLACES
def test_a_thin_solid(tmp_path, place):
    assert_bends(place.program(tmp_path), (200, 6, 1), 60)


def test_a_thin_solid_in_uneven_units(cpu):
    assert_bends(cpu, (200, 6, 1), 70, in_uneven_units)


def test_a_thin_plane_solid(cpu):
    assert_bends(cpu, (1500, 5), 80)


def flat_shell(cells, thickness):
    """Squares of Mindlin's plate with one point for shear, and a membrane; clamped at x = 0."""
    mean = sp.diags([0.5, 0.5], [0, 1], (cells, cells + 1))
    slope = grids.difference(cells + 1)
    twist = sp.kron(slope, slope) / 10  # Holds the hourglass modes of the one point.
    at, by_x, by_y = sp.kron(mean, mean), sp.kron(slope, mean), sp.kron(mean, slope)
    u, v, w, about_x, about_y, about_z = np.eye(6)
    bend = thickness / 12**0.5
    strains = [
        [(by_x, u)],
        [(by_y, v)],
        [(by_y, u), (by_x, v)],
        [(by_x, w), (at, about_y)],
        [(by_y, w), (at, -about_x)],
        [(by_x, bend * about_y)],
        [(by_y, bend * about_x)],
        [(by_y, bend * about_y), (by_x, -bend * about_x)],
        [(at, 2 * bend * about_z), (by_x, -bend * v), (by_y, bend * u)],
        [(by_x, bend * about_z)],
        [(by_y, bend * about_z)],
        *([(twist, 3 * unknown)] for unknown in np.eye(6)),
    ]
    strain = sp.vstack([sum(sp.kron(*term) for term in terms) for terms in strains], "csc")
    points = np.indices((cells + 1, cells + 1, 1)).reshape(3, -1).T.astype(float)
    strain = strain[:, np.repeat(points[:, 0] > 0, 6)]
    return (strain.T @ strain).tocsr(), points[points[:, 0] > 0]


def test_a_shell(cpu):
    a, points = flat_shell(50, 0.5)
    assert iterations_on(cpu, a, [*AMG, "--block-size", 6], coords=points) <= 60


def with_links(a, ends, weight):
    links = sp.csr_matrix((np.full(len(ends[0]), weight), tuple(ends)), a.shape)
    return a + sp.csgraph.laplacian(links + links.T)


@PLACES
@pytest.mark.parametrize("weight", [1e-3, 1])
def test_dense_rows_stay_off_the_levels(tmp_path, place, weight):
    plain = traps.grounded(20, 20, 20)
    others = np.arange(1, 8000, 2)
    a = with_links(plain, [np.repeat([0, 4210], 4000), np.r_[others, others[::-1]]], weight)
    report = place.program(tmp_path).solve_and_verify(a, random_vector(8000), *AMG).report
    assert report["levels"][0]["entries"] <= plain.nnz
    assert complexity_of(report) < 1.7
    assert report["iterations"] <= 25


@PLACES
def test_a_graph_with_hubs_costs_about_what_jacobi_does(tmp_path, place):
    a = disguises.power_law_graph(20000, rng())[0].matrix
    yoke, exact = place.program(tmp_path), random_vector(a.shape[0])
    report = yoke.solve_and_verify(a, exact, *AMG).report
    assert complexity_of(report) < 3
    jacobi = settings(method="cg", preconditioner="jacobi")
    assert (
        report["iterations"] <= 1.3 * yoke.solve_and_verify(a, exact, *jacobi).report["iterations"]
    )


def test_levels_that_would_fill_up_are_not_smoothed(cpu):
    plain = traps.insulated(36, 36, 36)
    rows = plain.shape[0]
    a = with_links(plain, rng().integers(rows, size=(2, rows)), 1) + 1e-3 * sp.identity(rows)
    report = cpu.solve_and_verify(a, random_vector(rows), *AMG).report
    assert len(report["levels"]) > 1
    assert complexity_of(report) < 2
    assert report["iterations"] <= 35


@PLACES
def test_closed_pores(tmp_path, place):
    """Many small bodies float, and those of one cell have empty rows."""
    a = traps.masked(grids.smooth_noise(rng(), (28, 28, 28), 1.2) > 0.5)
    null = traps.bodies_of(a)
    exact = random_vector(a.shape[0])
    exact -= null @ (null.T @ exact / null.sum(axis=0))
    options = [*AMG, *settings(precision="single")]
    assert place.program(tmp_path).solve_and_verify(a, exact, *options).report["iterations"] <= 25


def test_charges_that_drift(cpu):
    """In a semiconductor the columns add up to zero, and constants are no mode at a junction."""
    file = Path(os.environ.get("YOKE_DATA_DIR", "")) / "applications/wang4.npz"
    if not file.exists():
        pytest.skip("YOKE_DATA_DIR names no folder with applications/wang4.npz")
    options = settings(method="bicgstab", preconditioner="amg")
    assert iterations_on(cpu, sp.load_npz(file), options) <= 12
