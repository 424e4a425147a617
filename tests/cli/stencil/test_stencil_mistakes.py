"""What is wrong with a stencil case or its surroundings is said, and nothing is lost."""

import os
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from grids import SQUARE, laplacian
from program import environment, usable_devices
from runs import CASES, sets

MISTAKES = {
    "problem.operator=4*u - v[1,0]": "column 7: unknown name 'v'",
    "problem.operator=4*u - u[1]": "column 7: u takes 2 offsets, one for each axis of the grid",
    "problem.operator=4*u - u[1,0,0]": "column 7: u takes 2 offsets",
    "problem.operator=4*u - u[0.5,0]": "column 7: u and files have values only at corners",
    "problem.operator=4*u - u[x,0]": "column 9: an offset must be a number",
    "problem.operator=4*u - u[16,0]": "column 7: an offset may be 15 at most",
    "problem.operator='4*u - u[1,0'": "column 8: this '[' is never closed",
    "problem.operator=u/hz": "column 3: unknown name 'hz'",
    "problem.operator=(u[1,0] - u[-1,0])/hx": "column 2: the coefficient of u itself is zero",
    "problem.operator=1 + x*u - u*x + u[1,0]": "column 7: the coefficient of u itself is zero",
    "problem.operator='u; system(1)'": "column 2: ';' is not part of a formula",
    "problem.operator=t*u": "depends on t",
    "problem.source=u[1,0]": "problem.source depends on u",
    "problem.source=1/(x - 0.5)": "problem.source is not finite at x = 0.5, y = 0.015625",
    "boundary.ymax.value=log(x)": "boundary.ymax.value is not finite at x = 0, y = 1",
    "boundary.ymax={periodic=true}": "boundary.ymax is periodic, so boundary.ymin must be too",
    "boundary.ymax.derivative=0": "only one of value, derivative and periodic",
    "boundary.zmin.value=0": "unknown key 'boundary.zmin'",
    "constants={a='b',b='a[1,0]'}": "constants.a is defined by itself: a uses b uses a",
    "constants.hx=1": "'hx' cannot name a constant",
    "grid.cells=[1,8]": "a whole number from 2",
    "grid.cells=[100000,100000]": "a grid may have 2^31 at most",
    "grid.upper=[1]": "a list of 2",
    "grid.upper=[1,0]": "y goes from 0 to 0",
    "mesh.refine=1": "unknown key 'mesh'",
    "output.file=u.vtu": "a name that ends in .vti",
    "output.probes.far=[0,2]": "outside the grid",
    "problem.source={file='absent.npy'}": "absent.npy",
    "problem.source={file='case.toml'}": "this is not a .npy file",
    "problem.source={file='cells.npy'}": "the shape (64, 64), but the grid has (65, 65) corners",
    "problem.source={file='nan.npy'}": "element [0, 0] is NaN",
}


def refusal(yoke, case, *assignments, code=2):
    arguments = [case, *sets(*assignments), *yoke.options, "-o", yoke.save("old.vti", "old")]
    before = sorted(yoke.folder.iterdir())
    result = yoke.run("run", *arguments, "--report", "new.json", code=code)
    assert sorted(yoke.folder.iterdir()) == before
    assert (yoke.folder / "old.vti").read_text() == "old"
    return result.stderr


@pytest.mark.parametrize("assignment", MISTAKES)
def test_mistake(cpu, assignment):
    cpu.save("cells", np.ones((64, 64)))
    cpu.save("nan", np.full((65, 65), np.nan))
    assert MISTAKES[assignment] in refusal(cpu, SQUARE.write(cpu), assignment)


def test_settings_that_cannot_be_met(cpu):
    assert "is nonlinear" in refusal(cpu, CASES / "stencil_bratu.toml", "solver.method=cg")
    assert "symmetric" in refusal(cpu, CASES / "stencil_mixed.toml", "solver.coarse=cg")
    assert ".vti" in cpu.run("run", SQUARE.write(cpu), "-o", "u.vtu", code=2).stderr


def test_no_output_overwrites_an_input(cpu):
    source = f"problem.source={{file='{cpu.save('f', np.ones((65, 65)))}'}}"
    assert "overwrite an input" in refusal(cpu, SQUARE.write(cpu), source, "output.rhs=f.npy")


def test_a_nonlinear_start_must_be_finite(cpu):
    case = replace(SQUARE, operator=f"{laplacian(2)} + log(u)", sides=(("value", "1"),) * 4)
    assert "initial.value" in refusal(cpu, case.write(cpu))
    u, _ = case.solve(cpu, "initial.value=1")
    assert abs(u - 1).max() < 0.01


def test_a_missing_gpu(yoke):
    if "gpu" in usable_devices():
        pytest.skip("there is a GPU")
    assert "cannot use gpu" in refusal(
        replace(yoke, options=("--device", "gpu")), SQUARE.write(yoke), code=3
    )


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_without_a_compiler_only_a_linear_case_is_solved(cpu, compiler):
    lacking = cpu.with_variables(CXX=compiler)
    u, report = SQUARE.solve(lacking)
    SQUARE.assert_solved(u, report)
    assert f"'{compiler}'" in report["warnings"][0]
    assert f"'{compiler}'" in refusal(lacking, CASES / "stencil_bratu.toml", code=3)


def test_the_cache_survives_races_and_damage(cpu):
    script = cpu.folder / cpu.save("counting", '#!/bin/sh\necho >> "$0.log"\nexec c++ "$@" -O0\n')
    script.chmod(0o755)
    yoke = cpu.with_variables(CXX=script, YOKE_CACHE_DIR=cpu.folder / "cache")

    def compilations():
        return len((cpu.folder / "counting.log").read_text())

    command = yoke.command(["run", SQUARE.write(yoke), "-q"])
    racers = [subprocess.Popen(command, env=environment(**yoke.variables)) for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    (entry,) = (cpu.folder / "cache/kernels").iterdir()
    before = compilations()
    other = replace(SQUARE, cells=(50, 70), source="x")
    other.assert_solved(*other.solve(yoke))
    assert compilations() == before

    os.truncate(entry, entry.stat().st_size // 3)
    SQUARE.assert_solved(*SQUARE.solve(yoke))
    assert compilations() == before + 1

    _, report = SQUARE.solve(cpu.with_variables(CXX=script, YOKE_CACHE_DIR=script))
    assert (report["solver"]["method"], report["warnings"]) == ("gmg", [])
