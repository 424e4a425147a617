"""Launchers, as their environment variables announce them."""

import subprocess

import pytest
import scipy.sparse as sp
from program import HANG_SECONDS, LAUNCHER, PROGRAM, environment, parse_report

STEP = {"SLURM_STEP_NUM_TASKS": 4, "SLURM_NTASKS": 4, "SLURM_PROCID": 0}
SHELL = {**STEP, "SLURM_PTY_PORT": 40000}
HYDRA = {"PMI_PORT": "127.0.0.1:0", "PMI_ID": 0, "MPI_LOCALNRANKS": 4}
PALS = {"PALS_RANKID": 0, "PALS_LOCAL_SIZE": 4}


def is_hydra():
    return b"HYDRA" in subprocess.run([LAUNCHER, "--version"], capture_output=True).stdout


def as_slurm_task(script, variables, leads_session):
    """Runs `yoke devices` from a shell that stands for the task that Slurm started."""
    return subprocess.run(
        ["bash", "-c", f'export SLURM_TASK_PID=$$; {script} "$0" devices; exit $?', PROGRAM],
        env=environment(**variables),
        start_new_session=leads_session,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        check=False,
    )


@pytest.mark.parametrize("more", [{}, {"PMI_SIZE": 4}, {"PMIX_RANK": 0}, {"PALS_RANKID": 0}])
def test_a_command_typed_into_the_shell_of_srun_is_alone(yoke, more):
    assert as_slurm_task("set -m;", {**SHELL, **more}, leads_session=True).returncode == 0
    assert yoke.with_variables(**SHELL, **more).solve(sp.eye(3), None).report["ranks"] == 1


@pytest.mark.parametrize(
    ("script", "variables", "has_terminal"),
    [
        ("exec", SHELL, True),
        ("", SHELL, True),
        ("timeout 600", SHELL, False),
        ("set -m;", {**SHELL, "SLURM_PROCID": 2}, True),
    ],
    ids=["srun --pty yoke", "srun --pty script", "a step from the shell", "another task"],
)
def test_what_every_task_runs_is_not_alone(script, variables, has_terminal):
    result = as_slurm_task(script, variables, leads_session=has_terminal)
    assert result.returncode == 3
    assert "4 tasks were launched" in result.stderr


def test_mpirun_works_from_the_shell_of_srun(yoke):
    launched = yoke.on_ranks(2).with_variables(**SHELL)
    assert launched.solve(sp.eye(3), None).report["ranks"] == 2


@pytest.mark.parametrize(
    "variables",
    [HYDRA, {**HYDRA, "SLURM_STEP_NUM_TASKS": 1}, PALS, {"PALS_RANKID": 3}],
    ids=["hydra", "hydra under slurm", "pals", "pals with a task a machine"],
)
def test_tasks_that_mpi_does_not_see_do_not_run_as_copies(yoke, variables):
    if "PMI_PORT" in variables and (not LAUNCHER or is_hydra()):
        pytest.skip("MPICH would look for the launcher")
    message = yoke.with_variables(**variables).refusal(yoke.save("A", sp.eye(3)), code=3)
    assert "at least 4 tasks were launched" in message


def test_hydra_through_a_port(yoke):
    if not LAUNCHER or not is_hydra():
        pytest.skip("the launcher is not Hydra")
    launcher, *words = yoke.on_ranks(3).command(["solve", yoke.save("A", sp.eye(3))])
    command = [launcher, "-pmi-port", *map(str, words), "--report", "-"]
    report = subprocess.check_output(command, cwd=yoke.folder, timeout=HANG_SECONDS, text=True)
    assert parse_report(report)["ranks"] == 3


@pytest.mark.parametrize("variables", [STEP, SHELL, HYDRA, PALS, {"PMI_SIZE": 4}])
def test_version_and_help_always_answer(yoke, variables):
    launched = yoke.with_variables(**variables)
    assert launched.run("--version").stdout.startswith("yoke ")
    assert "--rtol" in launched.run("solve", "--help").stdout


def test_one_task_answers_for_all(yoke):
    assert yoke.on_ranks(2).run("--version").stdout.count("yoke") == 1
