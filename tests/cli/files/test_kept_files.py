"""No output overwrites an input or another output, by whatever path or link."""

import os

import numpy as np
import pytest
from runs import CASES

FILES = {
    "A.mtx": "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 2\n2 2 4\n",
    "in.txt": "1\n2\n",
    "nodes.txt": "0 0\n1 0\n",
}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def assert_kept(cpu, role, *arguments):
    before = snapshot(cpu.folder)
    assert f"would overwrite {role}" in cpu.run(*arguments, code=2).stderr
    assert snapshot(cpu.folder) == before


@pytest.fixture(autouse=True)
def _files(cpu):
    for name, text in FILES.items():
        cpu.save(name, text)
    (cpu.folder / "here").symlink_to(".")
    (cpu.folder / "soft.txt").symlink_to("in.txt")
    os.link(cpu.folder / "in.txt", cpu.folder / "hard.txt")


@pytest.mark.parametrize("output", ["-o", "--report"])
@pytest.mark.parametrize(
    "option",
    ["-b", "--coords", "--nullspace", "--near-nullspace", "--discrete-gradient", "--fields"],
)
def test_solve_keeps_each_input(cpu, option, output):
    more = ["--coords", "nodes.txt"] * (option == "--discrete-gradient")
    assert_kept(
        cpu, f"the file of {option}", "solve", "A.mtx", option, "in.txt", *more, output, "in.txt"
    )


@pytest.mark.parametrize("path", ["./in.txt", "here/here/in.txt", "soft.txt", "hard.txt"])
def test_by_whatever_path(cpu, path):
    assert_kept(cpu, "the file of -b", "solve", "A.mtx", "-b", "in.txt", "-o", path)
    assert_kept(cpu, "the file of --x0", "solve", "A.mtx", "--x0", path, "--report", "in.txt")
    assert_kept(cpu, "the input", "convert", "in.txt", path)


def test_outputs_that_do_not_exist_yet(cpu):
    (cpu.folder / "dangling.json").symlink_to("here/x.txt")
    assert_kept(cpu, "the solution", "solve", "A.mtx", "-o", "x.txt", "--report", "dangling.json")


def test_only_the_solution_may_replace_a_guess_that_is_nothing_else(cpu):
    again = ["solve", "A.mtx", "--x0", "in.txt", "-o", "in.txt"]
    assert_kept(cpu, "the file of -b", *again, "-b", "in.txt")
    cpu.run(*again)
    np.testing.assert_allclose(np.loadtxt(cpu.folder / "in.txt"), [0.5, 0.25])


@pytest.mark.parametrize("command", [["solve", "A.mtx"], ["run", CASES / "cube.toml"]])
def test_the_settings_are_kept(cpu, command):
    config = cpu.save("run.json", '{"solver": {"rtol": 1e-9}}')
    assert_kept(cpu, "the file of --config", *command, "--config", config, "--report", config)


WAVE = """
mesh.box = { lower = [0, 0, 0], upper = [1, 1, 1], cells = [1, 1, 1] }
problem.physics = "elastodynamics"
material.all = { young = 1, poisson = 0.3, density = 1 }
time.end = 0.1
output = { file = "wave.vtu", every = 1 }
"""


def test_the_frames_of_a_series_are_outputs_too(cpu):
    case = cpu.save("wave.toml", WAVE)
    assert_kept(cpu, "the report", "run", case, "--report", "wave_0001.vtu")
    (cpu.folder / "wave_0000.vtu").symlink_to(case)
    assert_kept(cpu, "the case", "run", case)


@pytest.mark.parametrize("name", ["CMakeLists.txt", ".yoke-generated"])
def test_generate_keeps_its_case(cpu, name):
    text = (CASES / "stencil_poisson.toml").read_text()
    cpu.save("case.toml", text)
    (cpu.folder / name).symlink_to("case.toml")
    cpu.run("generate", "case.toml", "--target", "openmp", "-o", ".", code=2)
    assert (cpu.folder / "case.toml").read_text() == text
