"""The program under a launcher: what it reports, prints and writes, and how it fails."""

import os
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from places import cpu_ranks, unlike_ranks
from program import NO_DIRECT, parse_report, relative_residual, settings
from systems import cantilever, convection, laplacian, random_vector, shuffled

DIAGONAL = sp.diags([2.0, 4.0, 8.0])


def messages(stderr):
    """Yoke's, without the launcher's remarks on an exit code."""
    assert stderr.count("yoke: ") == sum(line.startswith("yoke: ") for line in stderr.splitlines())
    return [line for line in stderr.splitlines() if line.startswith("yoke: ")]


def beam():
    a, _, nodes = cantilever(length=4, cells_along=128, cells_across=32)
    return a, {"coords": nodes}


@pytest.mark.parametrize(
    "system",
    [lambda: (laplacian(128), {}), lambda: (convection(128), {}), beam],
    ids=["symmetric", "not_symmetric", "blocks"],
)
def test_four_ranks_iterate_about_as_often_as_one(yoke, system):
    a, arrays = system()
    exact = random_vector(a.shape[0])
    one, four = (
        program.solve_and_verify(
            a, exact, "--device", "cpu", *NO_DIRECT, error=1e-2, **arrays
        ).report
        for program in (yoke, yoke.on_ranks(4))
    )
    assert one["attempts"] == four["attempts"] == []
    assert abs(four["iterations"] - one["iterations"]) <= 0.2 * one["iterations"]


def test_report_and_summary(tmp_path):
    a = laplacian(100)
    solution = cpu_ranks(3).program(tmp_path).solve(a, None)
    report, levels = solution.report, solution.report["levels"]
    assert (report["rows"], report["entries"], report["ranks"]) == (a.shape[0], a.nnz, 3)
    assert (levels[0]["rows"], levels[0]["entries"]) == (a.shape[0], a.nnz)
    assert all(level["placement"] == {"cpu": level["rows"], "gpu": 0} for level in levels)
    holders = [level["ranks"] for level in levels]
    assert holders == sorted(holders, reverse=True)
    assert (holders[0], holders[-1]) == (3, 1)
    traffic = report["traffic"]
    assert traffic["messages"] > traffic["reductions"] >= report["iterations"]
    assert traffic["bytes"] >= 8 * 100 * report["iterations"]

    assert solution.stdout.count("Result") == solution.stdout.count("3 ranks of 1 thread") == 1
    assert solution.stdout.count("Level") == len(levels)
    assert "on cpu, 3 ranks: set-up" in solution.stdout
    assert "on cpu, 1 rank: set-up" in solution.stdout
    assert solution.stderr == ""
    assert {path.name for path in tmp_path.iterdir()} == {"A.npz", "x.npy", "report.json"}


def test_one_process_sends_nothing(yoke):
    traffic = yoke.solve(laplacian(), None, *NO_DIRECT).report["traffic"]
    assert traffic == {"messages": 0, "bytes": 0, "reductions": 0}


def test_shuffled_rows_are_reordered_for_a_small_halo(tmp_path):
    yoke = cpu_ranks(4).program(tmp_path)
    options = settings(method="jacobi", iterations=20)
    traffic = yoke.solve(shuffled(laplacian(100)), None, *options).report["traffic"]
    # Unordered, a rank would send thousands of values in each iteration.
    assert 0 < traffic["bytes"] / 20 < 8 * 400


@pytest.mark.parametrize("devices", [("cpu", "debug"), ("debug", "cpu")], ids="_".join)
def test_a_faster_rank_gets_more_rows_and_the_report_names_both_devices(tmp_path, devices):
    yoke = unlike_ranks(*devices).program(tmp_path)
    yoke.solve(laplacian(), None)  # From here on, both ranks have one measurement.
    report = yoke.solve(laplacian(100), None).report
    rows = report["levels"][0]["placement"]
    assert rows["gpu"] > rows["cpu"] > 0
    assert report["device"] == "cpu+debug"


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (1, ["--device", "cpu"]),
        (3, ["--device", "cpu", *NO_DIRECT]),
        (2, ["--device", "debug", *settings(method="gmres", preconditioner="ilu")]),
        (3, ["--device", "debug:0+debug:1", *settings(method="sor")]),
    ],
)
def test_more_ranks_than_rows(yoke, rows, options):
    a = sp.diags([-1.0, 4.0, -1.0], [-1, 0, 1], (3, 3)).tocsr()[:rows, :rows]
    report = yoke.on_ranks(4).solve_and_verify(a, random_vector(rows), *options).report
    assert report["ranks"] == 4
    assert 1 <= report["levels"][0]["ranks"] <= rows


def test_a_report_on_standard_output_is_there_once(yoke):
    result = yoke.on_ranks(2).run("solve", yoke.save("A", DIAGONAL), "--report", "-")
    assert parse_report(result.stdout)["ranks"] == 2


@pytest.mark.parametrize("command", ["--version", "devices"])
def test_other_commands_print_once(yoke, command):
    launched = yoke.on_ranks(2).run(command).stdout
    assert len(launched.splitlines()) == len(yoke.run(command).stdout.splitlines())


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["bad.mtx"], 2, "bad.mtx"),
        (["A.npz", *settings(rtoll=0.1)], 2, "did you mean 'solver.rtol'?"),
        (["A.npz", "--device", "gpu:99"], 3, "gpu:99"),
    ],
    ids=["file", "setting", "device"],
)
def test_a_refusal_is_one_message(yoke, arguments, code, cause):
    yoke.save("A", DIAGONAL)
    yoke.save("bad.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 x 1\n")
    [message] = messages(yoke.on_ranks(3).refusal(*arguments, code=code))
    assert cause in message


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--device", "tpu"), "tpu"), (tuple(settings(method="cr")), "settings")],
    ids=["bad_device", "other_solver"],
)
def test_what_only_the_last_rank_is_told_is_refused_by_all(yoke, options, cause):
    launched = replace(yoke, ranks=((), (), options))
    [message] = messages(launched.refusal(yoke.save("A", laplacian())))
    assert cause in message


@pytest.mark.parametrize("method", ["jacobi", "ilu", "direct", "amg"])
def test_an_obstacle_on_one_rank_ends_as_without_ranks(yoke, method):
    a = laplacian(16).tolil()
    a[-1, :] = 0
    alone, launched = (
        program.solve(a, None, *settings(method=method), "--max-iterations", 20, code=1)
        for program in (yoke, yoke.on_ranks(3))
    )
    assert launched.report["reason"] == alone.report["reason"]
    assert messages(launched.stderr) == [f"yoke: {launched.report['message']}"]


def test_auto_falls_back_on_all_ranks_together(yoke):
    # Too few rows are shifted for it to look like a wave.
    a = laplacian(72) - 0.5 * sp.diags(1.0 * (np.arange(72**2) < 500))
    b = np.ones(a.shape[0])
    solution = yoke.on_ranks(2).solve(a, b, "--device", "cpu", *NO_DIRECT)
    assert solution.report["attempts"]
    assert relative_residual(a, solution.x, b) <= 1e-8


@pytest.mark.parametrize("variable", ["PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_tasks_that_mpi_does_not_see_are_exit_3(yoke, variable):
    matrix = yoke.save("A", DIAGONAL)
    [message] = messages(yoke.with_variables(**{variable: 4}).refusal(matrix, code=3))
    assert "4 tasks were launched" in message
    assert yoke.with_variables(**{variable: 1}).solve(DIAGONAL, None).report["ranks"] == 1


def test_a_batch_script_without_srun_is_one_rank(yoke):
    assert yoke.with_variables(SLURM_NTASKS=4).solve(DIAGONAL, None).report["ranks"] == 1


@pytest.mark.parametrize("ranks", [0, 2], ids=["alone", "two_ranks"])
def test_threads_are_the_option_or_the_variable_or_a_share_of_the_cores(yoke, ranks):
    def threads(variable, *options):
        program = yoke.on_ranks(ranks).with_variables(OMP_NUM_THREADS=variable)
        return program.solve(DIAGONAL, None, *options).report["threads"]

    assert threads(None) == max(1, len(os.sched_getaffinity(0)) // max(1, ranks))
    assert threads(3) == 3
    assert threads(3, "--threads", 2) == 2
