"""`fieldsplit` and `cpr` find a known solution, in as many iterations at any size and place."""

import os
from pathlib import Path

import coupled
import numpy as np
import pytest
import scipy.sparse as sp
import traps
from places import Place, cpu_ranks
from program import NO_DIRECT, placement, relative_error, settings, usable_gpus
from runs import CPU
from systems import random_vector

# Each makes a system for a number of cells along a side, and has a bound on its iterations.
SADDLE_POINTS = {
    "staggered": (lambda n: coupled.staggered(n, n), 40),
    "channel": (lambda n: coupled.staggered(8 * n, n // 4), 45),
    "time_step": (lambda n: coupled.staggered(n, n, mass=0.1), 40),
    "variable_viscosity": (lambda n: coupled.staggered(n, n, contrast=100.0), 65),
    "navier_stokes": (lambda n: coupled.staggered(n, n, reynolds=60), 45),
    "taylor_hood": (lambda n: coupled.elements(n // 2, 2), 60),
    "taylor_hood_time_step": (lambda n: coupled.elements(n // 2, 2, mass=4.0 * n**2), 30),
    "stabilised": (lambda n: coupled.elements(n, 1), 45),
    "darcy": (lambda n: coupled.darcy(n, n), 45),
    "ties": (lambda n: coupled.tied(n, n), 40),
    "mortar": (lambda n: coupled.tied(n, 3 * n // 4), 45),
    "mean": (lambda n: coupled.with_mean(traps.insulated(2 * n, 2 * n)), 25),
    "rigid_motions": (coupled.floating_solid, 30),
    "hubs": (lambda n: coupled.hubs(2 * n), 25),
    "one_way_hubs": (lambda n: coupled.hubs(2 * n, 0.5), 25),
    "mean_pressure": (lambda n: coupled.with_mean(*coupled.staggered(n, n, is_held=False)), 40),
}
SIDE = 28
ON_DEVICES = [
    Place(f"{gpu}_{parts}_parts", ("--device", gpu, *placement(parts=parts)))
    for gpu in usable_gpus()
    for parts in (1, 3)
]


def iterations(yoke, a, preconditioner, *options, method="gmres", error=1e-4, **arrays):
    """To a residual of 1e-10, from which the error is checked."""
    exact = random_vector(a.shape[0])
    keys = settings(method=method, preconditioner=preconditioner, rtol=1e-10, max_iterations=400)
    restart = settings(restart=100) if method == "gmres" else []
    solution = yoke.solve_and_verify(a, exact, *keys, *restart, *options, error=error, **arrays)
    assert solution.report["warnings"] == []
    return solution.report["iterations"]


def split(yoke, a, *options, **keys):
    return iterations(yoke, a, "fieldsplit", *options, **keys)


def with_keys(**keys):
    return settings(**{f"preconditioner.{key}": value for key, value in keys.items()})


def on_constraints(a, primal, value, otherwise=1.0):
    return sp.diags(np.where(np.arange(a.shape[0]) < primal, otherwise, value))


@pytest.mark.parametrize("kind", SADDLE_POINTS)
def test_a_saddle_point_takes_few_iterations_at_any_size(cpu, kind):
    make, most = SADDLE_POINTS[kind]
    # With a contrast, GMRES finds the last slow mode only at a residual of about 1e-10.
    keys = settings(rtol=2e-11) if kind == "variable_viscosity" else []
    small, large = (split(cpu, make(side)[0], *keys, error=1e-3) for side in (SIDE, 2 * SIDE))
    assert small <= most
    assert large <= 1.25 * small + 1


@pytest.mark.parametrize("place", [*ON_DEVICES, cpu_ranks(4)], ids=str)
@pytest.mark.parametrize(
    "kind",
    [
        "variable_viscosity",
        "navier_stokes",
        "taylor_hood",
        "darcy",
        "mortar",
        "one_way_hubs",
        "mean_pressure",
    ],
)
def test_a_saddle_point_takes_as_many_iterations_anywhere(tmp_path, cpu, place, kind):
    a, _ = SADDLE_POINTS[kind][0](SIDE)
    assert split(place.program(tmp_path), a) <= 1.25 * split(cpu, a)


@pytest.mark.parametrize("side", [32, 48, 64, 80])
def test_central_differences_in_a_vortex(cpu, side):
    """The cells' Péclet numbers are from 6 to 2.5."""
    assert split(cpu, coupled.staggered(side, side, reynolds=200)[0], method="bicgstab") <= 90


@pytest.mark.parametrize("kind", ["staggered", "stabilised", "darcy", "ties"])
@pytest.mark.parametrize("method", ["gmres", "minres"])
def test_signs_do_not_matter(cpu, kind, method):
    a, primal = SADDLE_POINTS[kind][0](SIDE)
    plain = split(cpu, a, method=method)
    assert plain <= 3 * SADDLE_POINTS[kind][1]
    flipped = on_constraints(a, primal, -1) @ a
    for disguised in (-a, flipped, -flipped):
        assert split(cpu, disguised, method=method) <= plain + 3


@pytest.mark.parametrize("kind", ["staggered", "darcy", "ties"])
def test_a_regularisation_of_either_sign_does_not_matter(cpu, kind):
    a, primal = SADDLE_POINTS[kind][0](SIDE)
    plain = split(cpu, a)
    for diagonal in (-1e-4, -1e-12, 1e-12):
        regularised = a + on_constraints(a, primal, diagonal, 0)
        assert split(cpu, regularised) <= plain + 3
        assert split(cpu, on_constraints(a, primal, -1) @ regularised) <= plain + 3


@pytest.mark.parametrize(("storage", "sign"), [(0, 1), (1e-3, 1), (1e-3, -1)])
def test_a_tiny_primal_diagonal_is_no_constraint(cpu, storage, sign):
    """The rock is far more permeable in one corner."""
    a, primal = coupled.darcy(SIDE, SIDE)
    roots = sp.diags(np.where(np.arange(primal) < 3, 1e-4, 1))
    stored = storage * sp.identity(SIDE**2)
    porous, _ = coupled.saddle(roots @ a[:primal, :primal] @ roots, a[primal:, :primal], stored)
    assert split(cpu, on_constraints(a, primal, sign) @ porous) <= 2.5 * split(cpu, a)


def test_the_order_of_rows_and_the_units_do_not_matter(cpu):
    a, primal = coupled.staggered(SIDE, SIDE)
    order = np.random.default_rng(1).permutation(a.shape[0])
    units = on_constraints(a, primal, 1e3, 30.0)
    assert max(split(cpu, a[order][:, order]), split(cpu, units @ a @ units)) <= split(cpu, a) + 4


def test_components_may_be_stored_one_after_the_other(cpu):
    a, primal = coupled.elements(SIDE // 2, 2)
    order = np.r_[np.arange(primal).reshape(-1, 2).T.ravel(), primal : a.shape[0]]
    assert split(cpu, a[order][:, order]) <= split(cpu, a) + 4


def test_given_fields_tell_the_components_in_any_order(cpu):
    a, primal = coupled.elements(SIDE // 2, 2)
    fields = np.r_[1 + np.arange(primal) % 2, np.zeros(a.shape[0] - primal, int)]
    order = np.random.default_rng(1).permutation(a.shape[0])
    assert split(cpu, a[order][:, order], fields=fields[order]) <= split(cpu, a) + 4


def test_the_last_given_field_is_eliminated_where_the_diagonal_tells_nothing(cpu):
    a, primal = coupled.elements(SIDE, 1)
    scaled = on_constraints(a, primal, -3) @ a
    assert split(cpu, scaled, fields=1 * (np.arange(a.shape[0]) >= primal)) <= split(cpu, a) + 4


@pytest.mark.parametrize("method", ["gmres", "bicgstab", "minres"])
def test_a_closed_flow_has_a_free_pressure(cpu, method):
    a, primal = coupled.staggered(SIDE, SIDE, is_held=False)
    exact = random_vector(a.shape[0])
    exact[primal:] -= exact[primal:].mean()
    solution = cpu.solve(a, a @ exact, *settings(method=method, preconditioner="fieldsplit"))
    solution.x[primal:] -= solution.x[primal:].mean()
    assert relative_error(solution.x, exact) <= 1e-5
    assert solution.report["iterations"] <= (70 if method == "minres" else 40)


@pytest.mark.parametrize("place", [CPU, *ON_DEVICES], ids=str)
@pytest.mark.parametrize("kind", ["taylor_hood", "ties"])
def test_dirichlet_rows_may_keep_their_columns(tmp_path, cpu, place, kind):
    """One component is fixed at some nodes, and for the flow, one pressure too."""
    a, primal = SADDLE_POINTS[kind][0](SIDE)
    is_fixed = np.zeros(a.shape[0])
    is_fixed[1 : 2 * SIDE : 2] = 1
    is_fixed[primal] = kind == "taylor_hood"
    fixed = sp.diags(1 - is_fixed) @ a + sp.diags(is_fixed)
    assert split(place.program(tmp_path), fixed) <= 1.25 * split(cpu, a)


def test_modes_reach_the_primal_block(cpu):
    body, points = traps.solid(np.ones((120, 6)))
    clamps = sp.identity(body.shape[0], format="csr")[np.repeat(points[:, 0] == 0, 2)]
    a, _ = coupled.saddle(body, clamps)
    modes = np.vstack([traps.rigid_motions(points), np.zeros((clamps.shape[0], 3))])
    assert split(cpu, a, near_nullspace=modes) < 0.7 * split(cpu, a)


@pytest.mark.parametrize("complement", ["assembled", "diagonal", "commutator", "augmented"])
def test_any_complement_may_be_named(cpu, complement):
    a, _ = coupled.staggered(16, 16, mass=0.3)
    assert split(cpu, a, *with_keys(complement=complement)) <= 150


def test_exact_blocks_need_two_iterations(cpu):
    """With a diagonal primal block, the assembled complement is the true one."""
    a, primal = coupled.darcy(20, 20)
    lumped, _ = coupled.saddle(sp.diags(a.diagonal()[:primal]), a[primal:, :primal])
    assert split(cpu, lumped, *with_keys(primal="direct", schur="direct")) == 2


def test_an_exact_complement_takes_a_few_constraints(cpu):
    grid = traps.grounded(30, 30)
    picks = sp.identity(900, format="csr")
    keys = with_keys(complement="exact", primal="direct")
    assert split(cpu, coupled.saddle(grid, picks[::40])[0], *keys) == 1
    many = cpu.save("A", coupled.saddle(grid, picks[::10])[0])
    message = cpu.refusal(many, *settings(method="gmres", preconditioner="fieldsplit"), *keys)
    assert "at most 32 constraints, but the matrix has 90" in message


def test_hubs_keep_a_matrix_definite_for_cg(cpu):
    assert split(cpu, coupled.hubs(60)[0], method="cg") <= 30
    assert split(cpu, coupled.with_mean(traps.insulated(60, 60))[0], method="minres") <= 70


def test_fields_that_leave_zeros_in_the_primal_block_are_refused(cpu):
    a, _ = coupled.staggered(12, 12)
    keys = settings(method="gmres", preconditioner="fieldsplit")
    report = cpu.solve(
        a, np.ones(a.shape[0]), *keys, fields=np.arange(a.shape[0]) % 2, code=1
    ).report
    assert "the diagonal is zero in 72 rows of the given primal fields" in report["message"]


def test_a_key_that_a_block_does_not_read_is_reported(cpu):
    a, _ = coupled.darcy(12, 12)
    keys = with_keys(schur="{ method = 'amg', fill = 1 }", pressure="amg")
    report = cpu.solve(
        a, np.ones(a.shape[0]), *settings(method="gmres", preconditioner="fieldsplit"), *keys
    ).report
    assert (
        "solver.preconditioner.schur.fill, solver.preconditioner.pressure had no"
        in report["warnings"][0]
    )


def cpr(yoke, a, *options):
    return iterations(yoke, a, "cpr", *options)


@pytest.mark.parametrize(("phases", "step"), [(2, 1), (2, 1e-3), (3, 1)])
def test_a_reservoir_takes_few_iterations_at_any_size(cpu, phases, step):
    small, large = (
        cpr(cpu, coupled.reservoir(n, n, n, phases=phases, step=step)) for n in (14, 28)
    )
    assert small <= 16
    assert large <= 1.25 * small + 1


@pytest.mark.parametrize("place", [*ON_DEVICES, cpu_ranks(4)], ids=str)
@pytest.mark.parametrize("phases", [2, 4])
def test_a_reservoir_takes_as_many_iterations_anywhere(tmp_path, cpu, place, phases):
    a = coupled.reservoir(16, 10, 10, phases=phases)
    assert cpr(place.program(tmp_path), a) <= 1.25 * cpr(cpu, a)


@pytest.mark.parametrize("place", [*ON_DEVICES, cpu_ranks(3)], ids=str)
@pytest.mark.parametrize(("phases", "step", "wells"), [(2, 1, 0), (3, 30, 0), (3, 1, 2)])
def test_the_adjoint_of_a_reservoir_gets_cpr_too(tmp_path, cpu, place, phases, step, wells):
    a = coupled.reservoir(14, 14, 14, phases=phases, step=step, wells=wells)
    x = random_vector(a.shape[0])
    solution = place.program(tmp_path).solve(a, a.T @ x, "--transpose", *NO_DIRECT)
    assert "cpr" in solution.report["choice"]
    assert relative_error(solution.x, x) < 1e-5
    assert solution.report["iterations"] <= 2 * cpr(cpu, a)


def test_the_pressure_is_found_in_any_place_and_any_units(cpu):
    a = coupled.reservoir(10, 10, 10, phases=3)
    cells = a.shape[0] // 3
    in_units = sp.diags(np.tile([1, 30, 0.1], cells)) @ a @ sp.diags(np.tile([0.01, 1, 1], cells))
    for turn in (1, 2):
        order = np.roll(np.arange(a.shape[0]).reshape(-1, 3), turn, axis=1).ravel()
        assert cpr(cpu, in_units.tocsr()[:, order]) <= cpr(cpu, a) + 2
    assert cpr(cpu, sp.diags(np.repeat(10 ** (0.3 * random_vector(cells)), 3)) @ a) <= 40


def test_slight_factors_on_rows_and_columns_cost_cpr_little(cpu):
    a = coupled.reservoir(16, 16, 16, step=30)
    factors = sp.diags(np.random.default_rng(1).uniform(0.99, 1.01, a.shape[0]))
    assert cpr(cpu, factors @ a @ factors) <= 1.75 * cpr(cpu, a)


@pytest.mark.parametrize("wells", [1, 3, 5])
def test_wells_may_add_rows(cpu, wells):
    assert cpr(cpu, coupled.reservoir(10, 10, 10, phases=3, wells=wells)) <= 20


@pytest.mark.parametrize("place", [*ON_DEVICES, cpu_ranks(3)], ids=str)
def test_cells_in_any_order_stay_whole_before_a_well(tmp_path, place):
    a = coupled.reservoir(10, 10, 10, phases=3, wells=1)
    cells = np.random.default_rng(0).permutation(1000)
    order = np.r_[(3 * cells[:, None] + [0, 1, 2]).ravel(), 3000]
    assert cpr(place.program(tmp_path), a[order][:, order]) <= 25


@pytest.mark.parametrize("sign", [1, -1])
def test_a_closed_flow_gets_a_pressure_of_zero_mean(cpu, sign):
    a, velocities = coupled.staggered(48, 48, is_held=False)
    is_pressure = np.arange(a.shape[0]) >= velocities
    exact = random_vector(a.shape[0])
    exact[is_pressure] -= exact[is_pressure].mean()
    signed = sp.diags(np.where(is_pressure, sign, 1.0)) @ a
    assert cpu.solve_and_verify(signed, exact, *NO_DIRECT, error=1e-5).report["attempts"] == []


def test_fields_that_do_not_suit_are_named_and_left_out(cpu):
    a, _ = coupled.staggered(SIDE, SIDE)
    fields = ["--fields", cpu.save("fields", np.zeros(a.shape[0]))]
    solution = cpu.solve_and_verify(a, random_vector(a.shape[0]), *NO_DIRECT, *fields, error=1e-4)
    assert solution.report["solver"]["preconditioner"]["method"] == "fieldsplit"
    assert "the fields were not used" in solution.stderr


def test_the_stages_of_cpr_may_be_named(cpu):
    a = coupled.reservoir(10, 10, 10)
    assert cpr(cpu, a, *with_keys(smoother="direct")) == 1
    assert cpr(cpu, a, *with_keys(pressure="direct", smoother="point-implicit")) <= 30
    assert cpr(cpu, a, *with_keys(pressure="jacobi")) > 2 * cpr(cpu, a)


@pytest.mark.parametrize("name", ["opm_spe9", "geos_compflow6k"])
def test_the_jacobians_of_real_simulators(cpu, name):
    path = Path(os.environ.get("YOKE_DATA_DIR", "")).resolve() / f"applications/{name}.npz"
    if not path.is_file():
        pytest.skip(f"YOKE_DATA_DIR names no folder with applications/{name}.npz")
    a = sp.load_npz(path)
    b = a @ (random_vector(a.shape[0]) / abs(a).max(0).toarray().ravel())
    solution = cpu.solve(path, b, *settings(method="gmres", preconditioner="cpr", rtol=1e-8))
    assert relative_error(a @ solution.x, b) <= 1.001e-8
    assert solution.report["iterations"] <= 14
