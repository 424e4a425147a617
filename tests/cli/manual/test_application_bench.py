"""bench/applications.py, on systems so small that its times mean nothing."""

import json
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from manual import REPOSITORY, built, is_sanitized, output_of
from program import PROGRAM
from scipy.sparse.linalg import spsolve

sys.path.append(str(REPOSITORY / "bench"))
from suite import catalogue, verdicts
from suite.solvers import Machine, Trial

pytestmark = pytest.mark.skipif(is_sanitized(), reason="the program was built with sanitizers")


def bench(folder, *words):
    script = [sys.executable, REPOSITORY / "bench/applications.py", "--programs", PROGRAM.parent]
    small = ["--cores", "1", "--rounds", "1", "--cache", "cache", "--data", "data"]
    printed = output_of([*script, *small, "-o", "out.json", *words], folder)
    return printed, json.loads((folder / "out.json").read_text())


def test_the_peers_answer_and_a_later_run_takes_their_times(tmp_path):
    for peer in ("yoke-bench-hypre-files", "yoke-bench-mumps"):
        built(peer)
    real = tmp_path / "data/applications"
    real.mkdir(parents=True)
    (real / "index.json").write_text('[{"name": "negative"}]')
    sp.save_npz(real / "negative.npz", sp.diags([1.0, -3, 1], [-1, 0, 1], (50, 50), "csr"))
    systems = ("real", "wave:10", "spe10")

    printed, first = bench(tmp_path, *systems)
    negative, wave = (result["runs"] for result in first["results"])
    assert (set(negative), set(wave)) == ({"Yoke", "hypre", "MUMPS"}, {"Yoke", "MUMPS"})
    assert (negative["MUMPS"]["method"], wave["MUMPS"]["method"]) == ("SYM=1", "SYM=2")
    assert all(run["residual"] <= 1e-8 for run in (*negative.values(), *wave.values()))
    assert f"MUMPS {first['versions']['MUMPS']}" in printed

    _, second = bench(tmp_path, *systems, "--peers", (tmp_path / "out.json").rename(tmp_path / "1"))
    assert second["results"][1]["runs"]["MUMPS"] == wave["MUMPS"]
    assert second["results"][1]["runs"]["Yoke"] != wave["Yoke"]


def test_a_disguise_stands_beside_its_twin_and_a_time_limit_is_a_miss(tmp_path):
    _, document = bench(tmp_path, "shuffled_rows:5", "--device", "debug")
    (result,) = document["results"]
    disguised, twin = (verdicts.seconds_of(result["runs"][name]) for name in ("Yoke", "Twin"))
    assert result["ratio"] == disguised / twin

    _, document = bench(tmp_path, "plane:300", "--solvers", "yoke", "--limit", "0.001")
    assert document["summaries"]["applications"] == {"misses": {"plane:300": "no answer"}}


@pytest.mark.slow
def test_growth_counts_iterations(tmp_path):
    _, document = bench(tmp_path, "growth/darcy:6", "growth/two_phase:6")
    for result in document["results"]:
        counts = [run["iterations"] for run in result["runs"].values()]
        assert result["ratio"] == max(counts[1:]) / counts[0]


@pytest.mark.parametrize("name", sorted(catalogue.RECIPES.keys() - {"spe10", "bracket"}))
def test_each_system_can_be_made_small(name, tmp_path):
    size = catalogue.RECIPES[name].size(on_gpu=False, scale=0.003)
    system = catalogue.build(catalogue.Choice(name, size, 1), tmp_path)
    assert system.matrix.shape == (len(system.rhs),) * 2
    assert np.isfinite(system.matrix @ system.rhs).all()


def test_an_answer_is_judged_by_its_residual(tmp_path):
    stored = catalogue.store(catalogue.Choice("plane", 8, 0), tmp_path, tmp_path)
    trial = Trial(stored, Machine([], {}, 1, 1, 1), tmp_path)
    x = spsolve(trial.a, trial.b)
    assert "failure" not in trial.judge(x)
    assert trial.judge(x * (1 + 1e-7))["failure"] == "residual 1e-07"
    assert trial.judge(x * np.nan)["failure"] == "not finite"


@pytest.mark.parametrize(
    ("seconds", "miss"), [(1.54, ""), (1.56, "over 1.5 times MUMPS"), (None, "no answer")]
)
def test_a_miss_is_against_the_better_peer_that_answered(seconds, miss):
    def run(time):
        return {"setup_seconds": 0, "solve_seconds": time} if time else {"failure": "stalled"}

    runs = {"Yoke": run(seconds), "hypre": run(0.1) | run(None), "MUMPS": run(1)}
    assert verdicts.beside_peers({"runs": runs}, on_cpu=True) == (seconds, miss)
