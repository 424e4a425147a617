"""A system in another order, or with other signs, takes about the iterations of its plain twin."""

import numpy as np
import pytest
import scipy.sparse as sp
import traps
from program import NO_DIRECT, settings
from runs import places
from systems import random_vector

PLACES = pytest.mark.parametrize("place", places(), ids=str)


def beam(*cells):
    """Clamped at x = 0. Gives the matrix, and the position of each node."""
    a, points = traps.solid(np.ones(cells))
    is_free = np.repeat(points[:, 0] > 0, len(cells))
    return a[is_free][:, is_free], points[points[:, 0] > 0]


def by_component(rows, components):
    return np.arange(rows).reshape(-1, components).T.ravel()


def report_of(yoke, a, **arrays):
    return yoke.solve_and_verify(a, random_vector(a.shape[0]), *NO_DIRECT, **arrays).report


def assert_like_twin(report, twin, words):
    assert words in report["choice"]
    assert report["attempts"] == []
    assert report["solver"]["method"] == twin["solver"]["method"]
    assert report["iterations"] <= 1.3 * twin["iterations"] + 3


@PLACES
@pytest.mark.parametrize("kind", ["diffusion", "contrast", "solid"])
def test_shuffled_equations(tmp_path, place, kind):
    rng = np.random.default_rng(1)
    if kind == "diffusion":
        a = traps.grounded(17, 18, 19)
    elif kind == "contrast":
        a = traps.conduction(10 ** rng.uniform(-2, 2, (70, 60))) + 1e-3 * sp.identity(4200)
    else:
        whole, points = traps.solid(10 ** rng.uniform(-1, 1, (40, 30)))
        is_free = np.repeat(points[:, 0] > 0, 2)
        a = whole[is_free][:, is_free]
    yoke = place.program(tmp_path)
    report = report_of(yoke, a[rng.permutation(a.shape[0])])
    assert_like_twin(report, report_of(yoke, a), "another order")


@PLACES
def test_a_negative_laplacian_beside_identity_rows(tmp_path, place):
    a = sp.block_diag([traps.grounded(60, 60), sp.identity(240)], "csr")
    signs = sp.diags(np.where(np.arange(3840) < 3600, -1.0, 1))
    yoke = place.program(tmp_path)
    assert_like_twin(report_of(yoke, signs @ a), report_of(yoke, a), "negated")


@PLACES
@pytest.mark.parametrize("cells", [(50, 20), (14, 7, 6)])
@pytest.mark.parametrize("has_coords", [False, True])
def test_displacements_by_component(tmp_path, place, cells, has_coords):
    a, points = beam(*cells)
    order = by_component(a.shape[0], len(cells))
    apart = a[order][:, order]
    apart.data[abs(apart.data) < 1e-14] = 0
    apart.eliminate_zeros()
    yoke, coords = place.program(tmp_path), points if has_coords else None
    report = report_of(yoke, apart, coords=coords)
    assert_like_twin(report, report_of(yoke, a, coords=coords), f"{len(cells)} fields")


@PLACES
@pytest.mark.parametrize("is_by_component", [False, True])
@pytest.mark.parametrize("has_coords", [False, True])
def test_planes_of_symmetry_that_eliminate_some_displacements(
    tmp_path, place, is_by_component, has_coords
):
    a, points = beam(16, 8, 8)
    is_kept = np.column_stack([points[:, 2] < 8, points[:, 1] > 0, points[:, 2] > 0]).ravel()
    order = by_component(a.shape[0], 3) if is_by_component else np.arange(a.shape[0])
    order = order[is_kept[order]]
    yoke = place.program(tmp_path)
    report = report_of(yoke, a[order][:, order], coords=points[order // 3] if has_coords else None)
    twin = report_of(yoke, a, coords=points if has_coords else None)
    assert_like_twin(report, twin, "lacked unknowns")


def test_positions_group_unknowns_that_no_entry_couples(on_device):
    a, points = beam(50, 20)
    order = by_component(a.shape[0], 2)
    order = order[np.column_stack([points[:, 0] > 0, points[:, 1] > 0]).ravel()[order]]
    apart = a[order][:, order]
    apart = apart.multiply(abs(apart) > 1e-14).tocsr()
    report = report_of(on_device, apart, coords=points[order // 2])
    assert_like_twin(report, report_of(on_device, a, coords=points), "lacked unknowns")


def test_two_fields_whose_blocks_have_unlike_patterns(cpu):
    flow, eye = traps.insulated(16, 16, 16), sp.identity(4096)
    a = sp.bmat([[eye, 2 * flow], [-0.5 * eye - 2 * flow, eye]], "csr")
    order = np.argsort(by_component(8192, 2))
    assert_like_twin(report_of(cpu, a), report_of(cpu, a[order][:, order]), "2 fields")


@pytest.mark.parametrize("layers", [2, 3, 4])
def test_the_layers_of_a_thin_solid_are_no_fields(cpu, layers):
    a, points = traps.solid(np.ones((layers - 1, 14, 14)))
    is_free = np.repeat(points[:, 1] > 0, 3)
    choice = report_of(cpu, a[is_free][:, is_free])["choice"]
    assert "fields" not in choice
    assert "lacked" not in choice


def test_guesses_several_columns_and_a_named_solver(cpu):
    a, _ = beam(40, 20)
    order = by_component(a.shape[0], 2)
    a = a[order][:, order][np.random.default_rng(2).permutation(len(order))]
    exact = random_vector(a.shape[0], 4)
    chosen = cpu.solve_and_verify(a, exact, *NO_DIRECT)
    named = cpu.solve_and_verify(a, exact, *settings(method="cg", preconditioner="amg"))
    assert np.array_equal(chosen.x, named.x)
    near = cpu.solve_and_verify(a, exact, *NO_DIRECT, x0=exact * (1 + 1e-6))
    assert near.report["iterations"] < chosen.report["iterations"] / 2
