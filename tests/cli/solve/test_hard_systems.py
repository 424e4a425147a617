"""The benchmark's hard systems, small, with no settings and no factoring."""

import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from places import Place, cpu_ranks
from program import NO_DIRECT, relative_residual, settings, usable_gpus
from systems import laplacian, random_vector, shuffled

sys.path.append(str(Path(__file__).parents[3] / "bench"))
import hard_systems

PLACES = [
    Place("cpu", ("--device", "cpu")),
    *(Place(gpu, ("--device", gpu, "--set", "placement.parts=3")) for gpu in usable_gpus()),
    cpu_ranks(3),
]


def solved(yoke, a, *options):
    b = a @ random_vector(a.shape[0])
    solution = yoke.solve(a, b, *NO_DIRECT, *options)
    assert relative_residual(a, solution.x, b) <= 1.001e-8
    return solution.report


def steps(report):
    return report["solver"]["method"], report["solver"]["preconditioner"]["method"]


@pytest.mark.parametrize("name", hard_systems.SYSTEMS)
def test_each_is_solved(cpu, name):
    solved(cpu, hard_systems.SYSTEMS[name](6000))


@pytest.mark.parametrize("place", PLACES, ids=str)
@pytest.mark.parametrize("name", ["stokes", "absorbing"])
def test_a_stand_in_is_built_across_parts(tmp_path, place, name):
    a = hard_systems.SYSTEMS[name](1000)
    solved(place.program(tmp_path), a, *settings(method="minres", preconditioner="amg"))


@pytest.mark.parametrize("sign", [1, -1])
def test_stokes_takes_no_longer_on_a_finer_grid_in_any_order(cpu, sign):
    coarse, fine = (
        solved(cpu, sign * shuffled(hard_systems.staggered_stokes(rows))) for rows in (8000, 64000)
    )
    assert steps(fine) == ("bicgstab", "fieldsplit")
    assert fine["attempts"] == []
    assert fine["iterations"] <= 1.25 * coarse["iterations"] <= 125


def test_a_stabilised_pressure_with_no_level_needs_no_second_attempt(cpu):
    report = solved(cpu, hard_systems.stabilised_stokes(20000))
    assert (steps(report), report["attempts"]) == (("bicgstab", "fieldsplit"), [])
    assert report["iterations"] <= 40


def test_stokes_with_a_row_for_the_mean_pressure(cpu):
    a = hard_systems.staggered_stokes(8000)
    mean = sp.csr_matrix((a.diagonal() == 0).astype(float))
    report = solved(cpu, sp.bmat([[a, mean.T], [mean, None]]))
    assert steps(report) == ("bicgstab", "fieldsplit")
    assert report["iterations"] <= 125


@pytest.mark.parametrize("place", PLACES, ids=str)
def test_elasticity_keeps_its_blocks_when_its_zeros_are_dropped(tmp_path, place):
    whole = hard_systems.rubber(10000)
    pruned = whole.multiply(abs(whole) > 1e-12).tocsr()
    assert pruned.nnz < 0.7 * whole.nnz
    yoke = place.program(tmp_path)
    told = solved(yoke, whole, "--block-size", "3")
    assert solved(yoke, pruned)["iterations"] <= 1.1 * told["iterations"]


@pytest.mark.parametrize("fields", [2, 3])
def test_fields_that_are_not_coupled_are_not_padded_into_blocks(cpu, fields):
    a = sp.kron(laplacian(64), sp.eye(fields), format="csr")
    assert solved(cpu, a)["levels"][0]["entries"] == a.nnz


@pytest.mark.parametrize("factor", [1, -1, 1j, -1j])
def test_eddy_currents_in_any_phase(cpu, factor):
    a = factor * hard_systems.eddy_currents(8000)
    report = solved(cpu, a, *settings(method="minres", preconditioner="amg"))
    assert report["iterations"] <= 80


@pytest.mark.parametrize("place", PLACES, ids=str)
@pytest.mark.parametrize("sides", ["rows", "columns", "each", "alike"])
def test_units_six_decades_apart(tmp_path, place, sides):
    a = laplacian(64)
    first, second = map(sp.diags, 10 ** np.random.default_rng(1).uniform(-3, 3, (2, a.shape[0])))
    scaled = {
        "rows": first @ a,
        "columns": a @ first,
        "each": first @ a @ second,
        "alike": first @ a @ first,
    }
    report = solved(place.program(tmp_path), scaled[sides])
    assert report["attempts"] == []
    assert report["iterations"] <= 50
