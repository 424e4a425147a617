"""The files, report and summary of `run`, and the manual's examples."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse.linalg
from program import HANG_SECONDS, PROGRAM, parse_report
from runs import CASES, ELEMENTS, SHAPES, box, places, refusal, run_case, sets

meshio = pytest.importorskip("meshio")

REPOSITORY = Path(__file__).parents[3]
T4 = CASES / "t4.toml"
SYSTEM = ("output.matrix=A.mtx", "output.rhs=b.mtx")
PLANE_FIELD = """
mesh.refine = 1
solver.rtol = 1e-12
material.all.conductivity = 1
boundary.all.value = "2*x - 3*y"
output.file = "u.vtu"
"""


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("shape", SHAPES)
def test_meshio_reads_the_field(cpu, shape, element):
    report = run_case(cpu, PLANE_FIELD, box(shape), f"problem.element={element}")
    field = meshio.read(cpu.folder / "u.vtu")
    assert sum(map(len, field.cells)) == report["cells"]
    np.testing.assert_allclose(field.point_data["value"], field.points @ [2, -3, 0], atol=1e-9)
    np.testing.assert_allclose(field.point_data["gradient"] - [2, -3, 0], 0, atol=1e-8)


@pytest.mark.parametrize("place", places(), ids=str)
def test_the_system_that_is_written_has_the_field_as_its_solution(tmp_path, place):
    options = ("-o", "u.vtu", "--rtol", 1e-12)
    report = run_case(place.program(tmp_path), T4, "mesh.refine=2", *SYSTEM, options=options)
    assert {path.name for path in tmp_path.iterdir()} == {"u.vtu", "A.mtx", "b.mtx"}
    a = scipy.io.mmread(tmp_path / "A.mtx").tocsc()
    x = scipy.sparse.linalg.spsolve(a, scipy.io.mmread(tmp_path / "b.mtx"))
    assert len(x) == report["rows"]
    field = meshio.read(tmp_path / "u.vtu")
    assert sum(map(len, field.cells)) == report["cells"]
    _, distinct = np.unique(field.points.round(9), axis=0, return_index=True)
    np.testing.assert_allclose(np.sort(field.point_data["value"][distinct]), np.sort(x), atol=1e-7)


def test_the_report_adds_to_that_of_a_solve(cpu):
    report = run_case(cpu, PLANE_FIELD, box("quad"), *SYSTEM, options=("--repeat", 2))
    of_solve = cpu.solve("A.mtx", None).report
    added = {"assembly_seconds", "cells", "probes", "extrema", "boundaries"}
    assert report.keys() == of_solve.keys() | added
    assert report["probes"] == {}
    assert report["rows"] == of_solve["rows"] == 25
    assert min(report["assembly_seconds"], report["read_seconds"], report["solve_seconds"]) > 0


def test_a_probe_may_have_any_name(cpu):
    name = '<a.b> "Öl"/\\'
    report = run_case(cpu, PLANE_FIELD, box("quad"), f"output.probes.'{name}'=[1,0]")
    assert report["probes"][name]["value"] == pytest.approx(2)


def test_a_report_repeats_the_run(cpu):
    cpu.run("run", T4, *cpu.options, "-o", "a.vtu", "--report", "a.json", "--rtol", 1e-3)
    cpu.run("run", T4, *cpu.options, "-o", "b.vtu", "--config", "a.json")
    assert (cpu.folder / "a.vtu").read_bytes() == (cpu.folder / "b.vtu").read_bytes()


def test_without_convergence_all_is_still_written(cpu):
    slow = sets("solver.method=jacobi", "solver.max_iterations=3", "mesh.refine=1")
    result = cpu.run("run", T4, *slow, "-o", "u.vtu", "--report", "r.json", code=1)
    report = parse_report((cpu.folder / "r.json").read_text())
    assert report["reason"] == "max_iterations"
    assert report["message"] in result.stderr
    assert meshio.read(cpu.folder / "u.vtu").point_data["value"].max() == 100


def test_the_summary_has_the_findings_unless_it_is_quiet(cpu):
    text = cpu.run("run", T4).stdout
    assert re.search(r"Probe +edge: value 18\.25\d*, gradient \(\S+, \S+\)", text)
    assert re.search(r"Boundary +cooled: flow -\d+", text)
    assert "not saved" in text
    assert cpu.run("run", T4, "--quiet").stdout == ""


def blocks_of(page, language):
    text = (REPOSITORY / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_case_in_the_manual_is_the_benchmark_plate(cpu):
    plate, constants, magnet = blocks_of("cases.md", "toml")
    report = run_case(cpu, cpu.folder / cpu.save("plate.toml", plate))
    assert report["probes"]["edge"]["value"] == pytest.approx(18.25, rel=0.005)
    rest = (box("quad", 100), "material.all.conductivity=1", "boundary.all.value=0")
    flow = run_case(cpu, constants, *rest)["boundaries"]["all"]["flow"]
    assert flow == pytest.approx(-40, rel=0.02)
    centre = run_case(cpu, cpu.folder / cpu.save("magnet.toml", magnet))["probes"]["centre"]
    assert centre["flux_density"] == pytest.approx([0, 0, 2 / 3 * 1.2], abs=0.04)


def test_the_stencil_in_the_manual_has_its_sine(cpu):
    case = cpu.folder / cpu.save("poisson.toml", blocks_of("stencils.md", "toml")[0])
    assert run_case(cpu, case)["extrema"]["value"]["max"] == pytest.approx(1, rel=1e-4)


def test_the_bar_in_the_manual_keeps_the_energy_of_its_blow(cpu):
    (bar,) = blocks_of("dynamics.md", "toml")
    energy = run_case(cpu, cpu.folder / cpu.save("bar.toml", bar))["energy"]
    impedance = np.sqrt(200e9 * np.e * 7800)
    work = 0.02**2 * 1e12 * 2e-5 * np.sqrt(np.pi / 2) / impedance
    assert energy["final"] == pytest.approx(work, rel=0.1)
    assert (cpu.folder / "bar.pvd").exists()


def test_the_cantilever_in_the_manual_bends_as_a_beam(cpu):
    (beam,) = blocks_of("elasticity.md", "toml")
    case = cpu.folder / cpu.save("beam.toml", beam)
    probes = run_case(cpu, case)["probes"]
    inertia = 20 * 10**3 / 12
    deflection = 100 * 200**3 / (3 * 210000 * inertia)
    assert probes["tip"]["displacement"][2] == pytest.approx(-deflection, rel=0.02)
    assert probes["top"]["stress"][0] == pytest.approx(100 * 100 * 5 / inertia, rel=0.01)
    message = refusal(cpu, case, "boundary.xmin.displacement={x=0}")
    assert blocks_of("elasticity.md", "text")[0].split(": ", 1)[1] in message


@pytest.mark.skipif(shutil.which("gmsh") is None, reason="gmsh is not installed")
def test_the_tutorial_runs(tmp_path):
    pytest.importorskip("matplotlib")
    example = shutil.copytree(REPOSITORY / "examples/heat_sink", tmp_path / "examples/heat_sink")
    assert blocks_of("tutorial.md", "geo") == [(example / "heat_sink.geo").read_text()]
    assert blocks_of("tutorial.md", "toml") == [(example / "heat_sink.toml").read_text()]
    folders = [PROGRAM.parent, Path(sys.executable).parent, os.environ["PATH"]]
    printed = subprocess.check_output(
        ["bash", "-ec", "\n".join(blocks_of("tutorial.md", "sh"))],
        cwd=tmp_path,
        env={**os.environ, "PATH": os.pathsep.join(map(str, folders)), "MPLBACKEND": "agg"},
        text=True,
        timeout=HANG_SECONDS,
    )
    assert (example / "heat_sink.png").read_bytes().startswith(b"\x89PNG")
    flows = [float(flow) for flow in re.findall(r"all: flow (\S+)", printed)]
    assert flows[:2] == pytest.approx([-600, -600], rel=1e-4)
    junction = r"junction: value ([\d.]+)"
    shown = re.findall(junction, blocks_of("tutorial.md", "text")[0])[0]
    assert float(re.findall(junction, printed)[0]) == pytest.approx(float(shown), rel=1e-3)
