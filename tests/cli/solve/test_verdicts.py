"""Exit 0 means a small error, and a system with no solution is told as such."""

import resource

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import traps
from coupled import staggered
from places import Place, cpu_ranks
from program import NO_DIRECT, relative_error, settings, usable_gpus
from runs import CASES, CPU, ONE_THREAD, places, run_case
from systems import neumann_laplacian
from traps import Trap

# The last size of each but the first is past the rows up to which `auto` starts with factors.
SIZES = {
    traps.no_solution: (1, 5, 30),
    traps.no_solution_beside_a_grid: (4, 30, 72),
    traps.fed_island: (10, 300, 5100),
    traps.two_floating_bodies: (5, 30, 52),
    traps.stiff_island: (1, 2, 4),
    traps.stretched_neumann: (5, 20, 72),
    traps.false_null_space: (3, 30, 72),
    traps.complex_neumann: (4, 30, 52),
    traps.leaking_pipe: (6, 12, 18),
}
JACOBI = settings(method="cg", preconditioner="jacobi")
PLACES = [CPU, *(Place(gpu, ("--device", gpu, *ONE_THREAD)) for gpu in usable_gpus()), cpu_ranks(3)]


def assert_right(yoke, trap, *options, error=1e-5):
    if trap.code == 2:
        files = [yoke.save("A", trap.a), "-b", yoke.save("b", trap.b)]
        assert "does not annul" in yoke.refusal(*files, *trap.options, *yoke.options, *options)
        return None
    solution = yoke.solve(trap.a, trap.b, *trap.options, *options, code=trap.code)
    assert (solution.report["reason"] == "inconsistent") == (trap.code == 1)
    assert relative_error(solution.x, trap.least_squares()) < error
    return solution


def each_size():
    for make, sizes in SIZES.items():
        for size in sizes:
            for place in PLACES:
                is_quick = place is CPU or (size == sizes[-1] and make is not traps.stiff_island)
                marks = [] if is_quick else [pytest.mark.slow]
                yield pytest.param(
                    make, size, place, marks=marks, id=f"{make.__name__}-{size}-{place}"
                )


@pytest.mark.parametrize(("make", "size", "place"), list(each_size()))
def test_each_trap_gets_its_right_answer(tmp_path, make, size, place):
    assert_right(place.program(tmp_path), make(size))


def each_seed():
    quick = [(seed, 30) for seed in range(60)]
    return quick + [pytest.param(seed, 110, marks=pytest.mark.slow) for seed in range(60, 160)]


@pytest.mark.parametrize(("seed", "side"), each_seed())
def test_no_success_has_a_large_error(cpu, seed, side):
    trap = traps.any_trap(seed, side)
    # Half of them iterate, and half of those in parts.
    options = (*NO_DIRECT, "--max-iterations", 1000) * (seed % 2)
    options += ("--set", "placement.parts=3") * (seed % 4 == 1)
    solution = cpu.solve(trap.a, trap.b, *options, code=None)
    if solution.report["status"] == "converged":
        assert trap.code == 0
        assert relative_error(trap.without_null(solution.x), trap.least_squares()) < 1e-3
    elif trap.code == 0 and not options:
        # Only an extreme contrast excuses it.
        sizes = abs(trap.a.data[trap.a.data != 0])
        assert solution.report["reason"] == "inaccurate"
        assert sizes.max() > 1e9 * sizes.min()


@pytest.mark.parametrize("solver", [(), NO_DIRECT, settings(method="cg", preconditioner="none")])
def test_the_estimate_is_near_the_error(on_device, solver):
    a = traps.grounded(40, 40)
    exact = np.random.default_rng(1).normal(size=1600)
    solution = on_device.solve(a, a @ exact, *solver)
    error = max(relative_error(solution.x, exact), 1e-14)
    assert error / 30 < max(solution.report["error_estimate"], 1e-14) < 30 * error
    assert not solution.report["warnings"]


@pytest.mark.parametrize("keys", [{"iterations": 3}, {"error_tolerance": 1}])
def test_no_estimate_is_made_where_none_is_wanted(cpu, keys):
    solution = cpu.solve(traps.grounded(20, 20), np.ones(400), *settings(method="cg", **keys))
    assert solution.report["error_estimate"] is None


@pytest.mark.parametrize("tolerance", [1e-11, 0])
def test_an_error_tolerance_is_met(on_device, tolerance):
    a, exact = traps.grounded(40, 40), np.arange(1600.0)
    solution = on_device.solve(a, a @ exact, *NO_DIRECT, *settings(error_tolerance=tolerance))
    assert relative_error(solution.x, exact) < max(tolerance, 1e-15)


def test_with_a_given_tolerance_a_large_error_is_a_warning(on_device):
    trap = traps.stiff_island(6, 1e11, axes=2)
    solution = on_device.solve(trap.a, trap.b, "--rtol", 1e-6, *JACOBI)
    assert relative_error(solution.x, trap.least_squares()) > 0.1
    assert solution.report["error_estimate"] > 0.1
    assert "the error of x may be" in solution.stderr


def test_a_guess_with_a_small_residual_is_not_trusted(cpu):
    trap = traps.stiff_island(6, 1e11, axes=2)
    unmoved = cpu.solve(trap.a, trap.b, "--rtol", 1e-6, *JACOBI).x
    solution = cpu.solve(trap.a, trap.b, *NO_DIRECT, *settings(min_iterations=0), x0=unmoved)
    assert relative_error(unmoved, trap.least_squares()) > 0.1
    assert relative_error(solution.x, trap.least_squares()) < 1e-4


def test_each_column_gets_its_island_moved(cpu):
    trap = traps.stiff_island(6, 1e9, axes=2)
    factors = np.array([1, -2, 1e-9, 1e9])
    x = cpu.solve(trap.a, np.outer(trap.b, factors), *NO_DIRECT).x / factors
    assert max(relative_error(column, trap.least_squares()) for column in x.T) < 1e-4


def disguised(trap, kind):
    """The same system in other units, which hide its contrast from the sizes and sums of rows."""
    diagonal, noise = trap.a.diagonal(), np.random.default_rng(0).random(len(trap.b))
    left, right = {
        "rows": (1 / diagonal, 1 + 0 * noise),
        "unit_diagonal": (diagonal**-0.5,) * 2,
        "signs": (np.sign(noise - 0.5),) * 2,
        "factors": (1 + noise,) * 2,
    }[kind]
    return Trap((sp.diags(left) @ trap.a @ sp.diags(right)).tocsr(), left * trap.b)


@pytest.mark.parametrize("kind", ["rows", "unit_diagonal", "signs", "factors"])
@pytest.mark.parametrize("island", ["stiff", "weakly_linked"])
@pytest.mark.parametrize("contrast", [1e6, 1e10])
def test_other_units_do_not_hide_an_island(on_device, contrast, island, kind):
    y, x = np.indices((30, 30))
    inside = ((abs(x - 15) < 7) & (abs(y - 15) < 7)).ravel()
    jump = traps.differences((30, 30))
    ends = abs(jump) @ inside
    weights = contrast ** (ends == 2) if island == "stiff" else (1 / contrast) ** (ends == 1)
    a = jump.T @ sp.diags(weights) @ jump + sp.diags(1.0 * (y % 29 == 0).ravel())
    trap = disguised(Trap(a, 1.0 * (y == 0).ravel()), kind)
    assert_right(on_device, trap, *NO_DIRECT, "--set", "placement.parts=2", error=1e-4)


@pytest.mark.parametrize("viscosity", [1e-9, 1e13, 1e21])
@pytest.mark.parametrize("pinned", [0, 1])
def test_the_units_of_a_pressure_are_no_contrast(cpu, viscosity, pinned):
    gradient = traps.differences((12, 12))[:, pinned:]
    viscous = sp.block_diag([traps.grounded(11, 12), traps.grounded(12, 11)])
    force = np.random.default_rng(0).normal(size=264)
    compliance = np.linalg.inv(viscous.toarray())
    schur = gradient.T @ compliance @ gradient
    pressure = np.linalg.pinv(schur, 1e-12) @ gradient.T @ compliance @ force
    exact = np.r_[compliance @ (force - gradient @ pressure) / viscosity, pressure]
    a = sp.bmat([[viscosity * viscous, gradient], [gradient.T, None]])
    solution = cpu.solve(a, np.r_[force, 0 * pressure])
    assert relative_error(solution.x[:264], exact[:264]) < 1e-6
    assert relative_error(np.diff(solution.x[264:]), np.diff(pressure)) < 1e-6
    assert "ill-conditioned" not in solution.stderr


def hilbert(n):
    a = scipy.linalg.hilbert(n)
    return Trap(sp.csr_matrix(a), a @ np.arange(n))


@pytest.mark.parametrize(
    "trap",
    [
        traps.stiff_island(3, 1e16, axes=2),
        traps.stiff_island(2, 1e22, axes=2),
        *map(hilbert, (15, 200)),
    ],
    ids=["contrast_1e16", "contrast_1e22", "hilbert_15", "hilbert_200"],
)
def test_an_x_with_no_correct_digit_is_no_success(cpu, trap):
    solution = cpu.solve(trap.a, trap.b, code=1)
    assert solution.report["reason"] == "inaccurate"
    assert "ill-conditioned" in solution.stderr


@pytest.mark.parametrize("options", [(), NO_DIRECT])
@pytest.mark.parametrize("reaction", [1e-8, 1e-12])
def test_a_weak_reaction_is_not_called_singular(cpu, options, reaction):
    a = traps.insulated(30, 30) + reaction * sp.identity(900)
    field = 1 + np.random.default_rng(0).random(900)
    for b in (field, a @ field):
        assert_right(cpu, Trap(a.tocsr(), b), *options)


def test_a_few_rows_with_no_reaction_are_not_left_to_jacobi(cpu):
    rows = 200_000
    a = traps.grounded(rows) + sp.diags(1.0 * (np.arange(rows) >= 1900))
    cpu.solve_and_verify(a, 1 + np.random.default_rng(0).random(rows), error=1e-5)


def test_few_iterations_are_enough_for_a_short_time_step(cpu):
    a = traps.grounded(100, 100) + 0.5 * sp.identity(10_000)
    exact = np.random.default_rng(0).random(10_000)
    cpu.solve_and_verify(a, exact, "--max-iterations", "20", error=1e-6)


@pytest.mark.parametrize("side", [10, 100])
def test_a_chain_with_absorbing_states_is_not_taken_for_symmetric(cpu, side):
    a = sp.diags(1.0 * (np.arange(side**2) >= side)) @ traps.insulated(side, side)
    b = a @ np.random.default_rng(0).random(side**2)
    assert relative_error(a @ cpu.solve(a, b).x, b) <= 1.001e-8


@pytest.mark.parametrize("seed", range(3))
def test_a_random_medium_over_twelve_decades(on_device, seed):
    """Powers of two make the rows' sums, and so the truth, exact."""
    rng = np.random.default_rng(seed)
    side = 80
    steps = sp.diags([-1.0, 1.0], [0, 1], (side - 1, side))
    jumps = sp.vstack([sp.kron(steps, sp.identity(side)), sp.kron(sp.identity(side), steps)])
    weights = 2.0 ** np.clip(np.round(7 * rng.normal(size=jumps.shape[0])), -20, 20)
    a = jumps.T @ sp.diags(weights) @ jumps + sp.diags(1.0 * (np.arange(side**2) < side))
    exact = 1.0 * rng.integers(8, size=side**2)
    on_device.solve_and_verify(a, exact, *NO_DIRECT, error=1e-5)


def test_a_long_beam_is_not_called_singular(cpu):
    bending = traps.grounded(3000) @ traps.grounded(3000)
    # Two second differences of a quartic.
    s = np.arange(1.0, 3001)
    exact = s * (3001 - s) * (3001**2 + 3001 * s - s**2 + 1) / 24
    solution = cpu.solve(bending, np.ones(3000))
    assert solution.report["reason"] == "rounding_limit"
    assert relative_error(solution.x, exact) < 1e-4


def pores(closed, shape=(14, 14, 14)):
    a = traps.masked(np.random.default_rng(5).random(shape) < 0.35, closed)
    return Trap(a, a @ np.random.default_rng(0).normal(size=a.shape[0]), null=traps.bodies_of(a))


@pytest.mark.parametrize("place", PLACES, ids=str)
@pytest.mark.parametrize("closed", [0, 1], ids=["empty_rows", "identity_rows"])
def test_each_closed_pore_gets_zero_mean(tmp_path, place, closed):
    trap = pores(closed, (9, 9, 9))
    assert trap.null.shape[1] > 20
    assert_right(place.program(tmp_path), trap, *NO_DIRECT)


@pytest.mark.parametrize("options", [(), NO_DIRECT])
@pytest.mark.parametrize("imbalance", [0, 1e-4])
def test_complex_bodies(cpu, options, imbalance):
    grids = [(1 + 2j) * traps.insulated(12, 12), traps.grounded(9, 9), 1j * traps.insulated(20)]
    a = sp.block_diag(grids, "csr")
    b = a @ (np.random.default_rng(0).normal(size=(a.shape[0], 2)) @ [1, 1j]) + 1j * imbalance
    assert_right(cpu, Trap(a, b, code=int(imbalance > 0), null=traps.bodies_of(a)), *options)


@pytest.mark.parametrize("options", [(), NO_DIRECT])
def test_b_is_projected_along_the_left_null_vector(on_device, options):
    trap = traps.stretched_neumann(20, imbalance=3)
    assert_right(on_device, trap, *options)
    trap.options, trap.code = (), 1
    assert_right(on_device, trap, *options)


@pytest.mark.parametrize("options", [(), NO_DIRECT])
@pytest.mark.parametrize("load", ["force", "torque"])
def test_a_floating_solid_with_a_net_load_has_no_solution(cpu, options, load):
    a, points = traps.solid(np.ones((16, 8)))
    motions = traps.rigid_motions(points - points.mean(axis=0))
    b = a @ points.ravel() + 1e-3 * motions[:, 0 if load == "force" else 2]
    trap = Trap(a, b, code=1, null=motions)
    solution = cpu.solve(a, b, *options, code=1)
    assert solution.report["reason"] == "inconsistent"
    assert relative_error(trap.without_null(solution.x), trap.least_squares()) < 1e-5
    assert np.linalg.norm(solution.x) < 2 * np.linalg.norm(trap.least_squares())


@pytest.mark.parametrize("options", [(), pytest.param(NO_DIRECT, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ["blocks", "curl"])
def test_a_null_space_too_large_to_know_leaves_a_least_squares_x(cpu, options, kind):
    if kind == "blocks":
        block, b = np.arange(1, 10).reshape(3, 3) / 10, np.array([6.0, 15, 25])
        a, exact = sp.kron(sp.identity(1700), block), np.tile(np.linalg.pinv(block) @ b, 1700)
        b = np.tile(b, 1700)
    else:
        step, same = traps.differences((21,)), sp.identity(20)
        curl = sp.hstack([sp.kron(step, same), -sp.kron(same, step)])
        a, b = curl.T @ curl, np.random.default_rng(0).normal(size=840)
        exact = np.linalg.pinv(a.toarray(), 1e-10, hermitian=True) @ b
        assert cpu.solve(a, a @ b, *options).report["reason"] == "tolerance"
    solution = cpu.solve(a, b, *options, code=1)
    assert solution.report["reason"] == "inconsistent"
    assert relative_error(solution.x, exact) < 1e-6


def test_an_inconsistent_system_is_told_at_the_first_attempt(cpu):
    report = assert_right(cpu, traps.leaking_pipe(20)).report
    assert not report["attempts"]
    assert report["iterations"] < 25
    assert report["solver"]["method"] == "cg"


@pytest.mark.parametrize("change", ["pinned", "reaction", "wrong_vector"])
def test_a_null_space_that_is_none_is_refused(yoke, change):
    a, null = traps.insulated(40, 40), np.ones(1600)
    if change == "wrong_vector":
        null = np.linspace(1, 2, 1600)
    else:
        a = a + sp.diags(np.eye(1, 1600)[0] if change == "pinned" else np.full(1600, 1e-5))
    assert "does not annul" in yoke.refusal(yoke.save("A", a), "--nullspace", yoke.save("n", null))


def test_a_null_space_with_six_digits_is_taken(cpu):
    a, points = traps.solid(np.ones((10, 10)))
    motions = np.linalg.qr(traps.rigid_motions(points))[0]
    printed = np.vectorize(lambda value: float(f"{value:.6g}"))(motions)
    trap = Trap(a, a @ points.ravel(), null=motions)
    x = cpu.solve(a, trap.b, nullspace=printed).x
    assert relative_error(x, trap.least_squares()) < 1e-4


@pytest.mark.parametrize(
    ("keys", "unused"),
    [
        ({"method": "amg", "preconditioner": "ilu"}, ["preconditioner"]),
        (
            {"method": "cg", "preconditioner": "amg", "cycle": "w", "restart": 5},
            ["restart", "cycle"],
        ),
        ({"method": "cg", "preconditioner": "{method='ilu',omega=1.2}"}, ["preconditioner.omega"]),
        (
            {"method": "gmres", "preconditioner": "{method='cg',max_iterations=5}"},
            ["preconditioner.max_iterations"],
        ),
        ({"method": "amg", "smoother": "{method='jacobi',degree=3}"}, ["smoother.degree"]),
        ({"method": "cg", "iterations": 4, "rtol": 0.1}, ["rtol"]),
        ({"fill": 2}, ["fill"]),
        ({"allow_direct": "false", "cycle": "w"}, []),
        ({"method": "gmres", "restart": 5, "preconditioner": "{method='ilu',fill=1}"}, []),
    ],
)
def test_a_setting_acts_or_is_named_and_left_out(cpu, keys, unused):
    a, b = traps.grounded(20, 20), np.ones(400)
    solution = cpu.solve(a, b, *settings(**keys))
    named = ", ".join(f"solver.{key}" for key in unused)
    assert [text.split(" had no effect")[0] for text in solution.report["warnings"]] == [
        named
    ] * bool(unused)
    for key in unused:
        *tables, last = key.split(".")
        table = solution.report["solver"]
        for name in tables:
            table = table[name]
        assert last not in table

    cpu.save("first.json", (cpu.folder / "report.json").read_text())
    again = cpu.solve(a, b, "--config", "first.json")
    assert not again.report["warnings"]
    assert np.array_equal(again.x, solution.x)


@pytest.mark.parametrize("megabytes", [100, 150])
def test_factors_that_outgrow_the_memory_are_exit_3(cpu, megabytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)

    ends = np.random.default_rng(0).integers(40000, size=(2, 320000))
    a = sp.coo_matrix((np.ones(320000), ends), (40000, 40000)) + 10 * sp.identity(40000)
    arguments = [cpu.save("A", a), *cpu.options, *settings(method="direct")]
    assert "memory" in cpu.refusal(*arguments, code=3, preexec_fn=limit)


@pytest.mark.parametrize("contrast", [1e5, 9e7, 1e9, 1e11])
def test_a_stencil_moves_its_stiff_island(cpu, contrast):
    def conductivity(x):
        return f"if(abs({x} - 1.5) < 0.499 or abs({x} - 3.5) < 0.499, 1, {contrast})"

    along = (
        f"({conductivity('x - hx/2')}*(u - u[-1,0]) + {conductivity('x + hx/2')}*(u - u[1,0]))/hx^2"
    )
    case = f"""
        grid = {{ upper = [5, 1], cells = [80, 16] }}
        problem.physics = "stencil"
        problem.operator = "{along} + {conductivity("x")}*(2*u - u[0,-1] - u[0,1])/hy^2"
        boundary = {{ xmin.value = 1, xmax.value = 0, ymin.periodic = true, ymax.periodic = true }}
        output.probes.middle = [2.5, 0.5]
    """
    report = run_case(cpu, cpu.folder / cpu.save("island.toml", case))
    assert report["probes"]["middle"]["value"] == pytest.approx(0.5, abs=1e-4)


def test_a_stencil_names_a_setting_that_it_does_not_use(cpu):
    report = run_case(cpu, CASES / "stencil_poisson.toml", "grid.cells=[8,8,8]", "solver.fill=1")
    assert report["warnings"] == ["solver.fill had no effect on gmg"]
    assert "fill" not in report["solver"]


@pytest.mark.parametrize(
    "place",
    [pytest.param(p, marks=[] if p is CPU else pytest.mark.slow) for p in places()],
    ids=str,
)
def test_the_steel_between_two_gels_moves(tmp_path, place):
    report = run_case(place.program(tmp_path), CASES / "gel.toml")
    assert report["probes"]["middle"]["displacement"][0] == pytest.approx(0.5, rel=1e-4)


def test_an_index_may_start_anywhere(yoke):
    table = yoke.save("b.txt", "101 1.5\n102 2.5\n103 3.5\n")
    assert "could be an index" in yoke.refusal(yoke.save("A", sp.identity(3)), "-b", table)


@pytest.mark.parametrize("shift", [1e-5, 1e-7, 1e-9, 1e-11])
@pytest.mark.parametrize("signs", ["alternating", "random"])
def test_a_mode_that_no_row_sum_shows_is_not_left_out(cpu, signs, shift):
    """A Neumann problem with a weak reaction, some of whose unknowns have changed their sign."""
    side = 90
    rng = np.random.default_rng(3)
    alternating = np.add.outer(range(side), range(side)).ravel()
    turn = sp.diags((-1.0) ** (rng.integers(2, size=side**2) if signs == "random" else alternating))
    a = turn @ neumann_laplacian(side) @ turn + shift * sp.identity(side**2)
    cpu.solve_and_verify(a, rng.standard_normal(side**2), *NO_DIRECT, error=1e-5)


def test_minres_finds_the_level_of_a_pressure_that_one_cell_holds(cpu):
    a, _ = staggered(48, 48)
    exact = np.random.default_rng(4).standard_normal(a.shape[0])
    cpu.solve_and_verify(a, exact, *settings(method="minres", preconditioner="amg"), error=1e-5)
