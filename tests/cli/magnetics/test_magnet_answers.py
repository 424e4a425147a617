"""Magnetostatic cases with known answers, on every kind of place."""

import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from checks import assert_holds, name_of
from program import HANG_SECONDS, environment
from runs import CASES, places, run_case

CHECKS = json.loads((CASES / "expected_magnetic.json").read_text())
PLACES = {place.name: place for place in places()}
REPOSITORY = Path(__file__).parents[3]
TEAM20 = REPOSITORY / "examples/team20"
STEEL = Path(os.environ.get("YOKE_DATA_DIR", "")).resolve() / "team20/bh_curve.csv"
# Saturation takes long, so away from the CPU only the deepest is tried.
DEEPEST = ["coil.winding.ampere_turns=5000"]
TRIALS = [
    pytest.param(place, check, id=f"{place}-{name_of(check)}")
    for place in PLACES
    for check in CHECKS
    if place == "cpu" or check["case"] != "team20.toml" or check["set"] == DEEPEST
]


@pytest.fixture(scope="module")
def report_of(tmp_path_factory):
    """Checks share their runs."""

    @cache
    def run_once(place, case, assignments):
        if case == "team20.toml":
            if not STEEL.exists():
                pytest.skip("YOKE_DATA_DIR names no folder with team20/bh_curve.csv")
            assignments += tuple(f"material.{body}.bh_curve='{STEEL}'" for body in ("yoke", "pole"))
        program = PLACES[place].program(tmp_path_factory.mktemp("run"))
        folder = TEAM20 if case.startswith("team20") else CASES
        return run_case(program, folder / case, *assignments)

    def report(place, case, assignments=()):
        # The cube is refined twice as it stands.
        return run_once(place, case, tuple(a for a in assignments if a != "mesh.refine=2"))

    return report


@pytest.mark.parametrize(("place", "check"), TRIALS)
def test_expected_figure(report_of, place, check):
    assert_holds(check, lambda assignments: report_of(place, check["case"], assignments))


@pytest.mark.parametrize("place", PLACES)
def test_the_auxiliary_space_needs_few_iterations(report_of, place):
    report = report_of(place, "team20_linear.toml")
    assert report["solver"]["preconditioner"]["method"] == "auxiliary-space"
    assert report["iterations"] <= 40


@pytest.mark.parametrize("place", PLACES)
def test_a_linear_coil_stores_half_its_current_times_its_flux(report_of, place):
    report = report_of(place, "team20_linear.toml")
    flux = report["coils"]["winding"]["flux_linkage"]
    assert 1000 * flux / 2 == pytest.approx(report["magnetic_energy"], rel=1e-6)


@pytest.mark.parametrize("place", list(PLACES)[1:])
def test_the_place_does_not_change_the_answer(report_of, place):
    here, there = (report_of(where, "team20_linear.toml") for where in ("cpu", place))
    assert there["rows"] == here["rows"]
    assert there["magnetic_energy"] == pytest.approx(here["magnetic_energy"], rel=1e-6)
    assert there["forces"]["pole"] == pytest.approx(here["forces"]["pole"], rel=1e-5)


def test_the_tutorial_shows_the_case_and_its_figures(report_of):
    page = (REPOSITORY / "docs/team20.md").read_text()
    (case,) = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert (TEAM20 / "team20.toml").read_text().endswith(case)
    rows = re.findall(r"^\| (\d+) \| ([\d.]+) \| [\d.]+ \| ([\d.]+) ", page, re.MULTILINE)
    assert len(rows) == 4
    for current, pull, in_gap in rows:
        report = report_of("cpu", "team20.toml", [f"coil.winding.ampere_turns={current}"])
        assert -4 * report["forces"]["pole"][2] == pytest.approx(float(pull), abs=0.1)
        assert report["probes"]["gap"]["flux_density"][2] == pytest.approx(float(in_gap), abs=0.01)


def test_the_tutorial_draws_its_picture(cpu):
    pytest.importorskip("matplotlib")
    pytest.importorskip("meshio")
    outputs = ("-o", "b.vtu", "--report", "1000.json")
    cpu.run("run", TEAM20 / "team20_linear.toml", *cpu.options, *outputs)
    subprocess.run(
        [sys.executable, TEAM20 / "draw_pole.py", "b.vtu", "b.png"],
        cwd=cpu.folder,
        env=environment(MPLBACKEND="agg"),
        timeout=HANG_SECONDS,
        check=True,
    )
    assert (cpu.folder / "b.png").read_bytes().startswith(b"\x89PNG")
