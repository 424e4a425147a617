"""What `yoke generate` writes is built and run, and agrees with `yoke run`."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from grids import AWKWARD, QUASILINEAR, SQUARE
from program import environment, parse_report, usable_devices
from runs import CASES, sets

SYCL_COMPILER = os.environ.get("YOKE_SYCL_COMPILER") or shutil.which("icpx")
NVCC = shutil.which("nvcc")
PROBE = 'a"); abort(); // \\ \u00e9'
PROBES = {2: [0.3, 0.7], 3: [0.3, 0.7, 1]}
EACH_CASE = pytest.mark.parametrize("case", [AWKWARD, QUASILINEAR], ids=["awkward", "quasilinear"])


def execute(*words, code=0, **variables):
    process = {"env": environment(**variables), "capture_output": True, "text": True}
    result = subprocess.run(list(map(str, words)), check=False, timeout=600, **process)
    assert result.returncode == code, result.stdout + result.stderr
    return result


def changes_for(case):
    probes = f"output.probes={{'{PROBE}'={PROBES[len(case.cells)]}}}"
    return ("solver.rtol=1e-10", "output.exact=x*y", probes)


def generate(yoke, case, target):
    changes = sets(*changes_for(case))
    yoke.run("generate", case.write(yoke), "--target", target, "-o", "new/project", *changes)
    # It may be moved, and needs none of the case's files.
    return (yoke.folder / "new/project").rename(yoke.folder / "moved project")


def build(project, *options):
    quickly = ["-DCMAKE_BUILD_TYPE=None", "-DCMAKE_UNITY_BUILD=ON"]
    execute("cmake", "-S", project, "-B", project / "build", *quickly, *options)
    execute("cmake", "--build", project / "build", "-j", 2)
    return project / "build/solver"


def assert_agrees(yoke, case, solver, **variables):
    report = parse_report(execute(solver, "-o", yoke.folder / "u.npy", **variables).stdout)
    u = np.load(yoke.folder / "u.npy")
    case.assert_solved(u, report, rtol=1e-10)
    expected_u, expected = case.solve(yoke, *changes_for(case))
    assert abs(u - expected_u).max() < 1e-11
    assert report["history"] == pytest.approx(expected["history"], rel=0.01)
    assert report.keys() <= expected.keys()
    for key in ("version", "status", "reason", "rows", "entries"):
        assert report[key] == expected[key]
    assert report["errors"] == pytest.approx(expected["errors"])
    assert report["probes"][PROBE]["value"] == pytest.approx(expected["probes"][PROBE]["value"])


def test_openmp(cpu):
    project = generate(cpu, AWKWARD, "openmp")
    assert not any(
        b"abort" in path.read_bytes().replace(b"0020abort", b"") for path in project.rglob("*.?pp")
    )
    solver = build(project, "-DCMAKE_CXX_FLAGS=-Wall -Werror")
    assert_agrees(cpu, AWKWARD, solver)
    assert "usage" in execute(solver, "--what", code=2).stderr
    assert "cannot write" in execute(solver, "-o", cpu.folder / "absent/u.npy", code=3).stderr
    # A conductivity of either sign.
    np.random.default_rng(1).normal(size=np.add(AWKWARD.cells, 1)).tofile(project / "file_1.f64")
    assert parse_report(execute(solver, code=1).stdout)["status"] == "not_converged"
    os.truncate(project / "file_1.f64", 80)
    assert "file_1.f64" in execute(solver, code=2).stderr


@pytest.mark.skipif(not NVCC, reason="there is no nvcc")
def test_cuda_compiles_and_runs_if_there_is_a_gpu(cpu):
    has_gpu = "gpu" in usable_devices()
    one_pass = ["-DCMAKE_CUDA_ARCHITECTURES=90-real"] * (not has_gpu)
    solver = build(
        generate(cpu, AWKWARD, "cuda"), "-DCMAKE_CUDA_FLAGS=-Werror all-warnings", *one_pass
    )
    if has_gpu:
        assert_agrees(cpu, AWKWARD, solver)
    else:
        assert execute(solver, code=3).stdout == ""


@EACH_CASE
def test_the_logic_of_cuda_kernels_on_the_cpu(cpu, case):
    project = generate(cpu, case, "cuda")
    # One translation unit, to spare the compiler's time.
    names = ["main.cpp", "printed/launch.cu", *map(str, project.glob("runtime/*.cpp"))]
    source = cpu.folder / cpu.save("all.cpp", "".join(f'#include "{name}"\n' for name in names))
    flags = [
        "-std=c++17",
        "-Og",
        "-U_FORTIFY_SOURCE",
        f'-DSTENCIL_DATA_FOLDER="{project}"',
        "-I",
        project,
    ]
    execute(
        "c++", *flags, "-I", Path(__file__).parent / "cuda_on_cpu", source, "-o", project / "solver"
    )
    assert_agrees(cpu, case, project / "solver")


@pytest.mark.skipif(
    not SYCL_COMPILER, reason="there is no SYCL compiler; `make test-sycl` gets one"
)
@EACH_CASE
def test_sycl(cpu, case):
    solver = build(
        generate(cpu, case, "sycl"),
        f"-DCMAKE_CXX_COMPILER={SYCL_COMPILER}",
        "-DCMAKE_CXX_FLAGS=-O1",
    )
    assert_agrees(cpu, case, solver)
    assert_agrees(cpu, case, solver, STENCIL_AS_GPU=1)


def test_only_unchanged_files_of_its_own_are_replaced(cpu):
    def generate_here(*assignments, code=0):
        arguments = [SQUARE.write(cpu), "--target", "openmp", "-o", ".", *sets(*assignments)]
        return cpu.run("generate", *arguments, code=code).stderr

    def contents():
        return {path: path.read_bytes() for path in cpu.folder.rglob("*") if path.is_file()}

    SQUARE.write(cpu)
    cpu.save("main.cpp", "mine")
    before = contents()
    assert "main.cpp: this is not as Yoke generated it" in generate_here(code=2)
    assert contents() == before

    (cpu.folder / "main.cpp").unlink()
    generate_here()
    generate_here("grid.cells=[20,30]")
    assert "{20, 30, 0}" in (cpu.folder / "printed/case.hpp").read_text()
    cpu.save("printed/stencil.hpp", "edited")
    before = contents()
    assert "stencil.hpp: this is not as" in generate_here(code=2)
    assert contents() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stencil_mixed.toml", "--target", "opencl"], "opencl"),
        (["cube.toml", "--target", "sycl"], "only a case with problem.physics = 'stencil'"),
        (
            ["stencil_mixed.toml", "--target", "cuda", *sets("solver.method=amg")],
            "'amg' is asked for",
        ),
        (["stencil_mixed.toml", "--target", "cuda", *sets("problem.operator=u[1]")], "column 1"),
    ],
)
def test_a_refusal_makes_no_folder(cpu, arguments, message):
    result = cpu.run("generate", CASES / arguments[0], *arguments[1:], "-o", "out", code=2)
    assert message in result.stderr
    assert not list(cpu.folder.iterdir())
