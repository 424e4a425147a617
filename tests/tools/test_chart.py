"""bench/chart.py, on records with invented times."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytest.importorskip("matplotlib")

BENCH = Path(__file__).parents[2] / "bench"
sys.path.append(str(BENCH))
from suite.verdicts import H100_TARGETS  # noqa: E402
from tables import H100_PEERS  # noqa: E402

GPU_NAME = "A <GPU> & $1 or $2"


def records(**changes):
    """The times of system k are 700 + k and 600 + k milliseconds."""
    for k, system in enumerate(H100_PEERS):
        workload, size = system.split(":")
        yield {
            **{"workload": workload, "size": int(size), "scaled": False, "rows": 10**6},
            **{"device": "gpu:0", "gpu_name": GPU_NAME, "ranks": 1, "residual": 1e-9},
            **{"setup_seconds": 0.1, "solve_seconds": 0.6 + k / 1000, **changes},
        }


def chart(folder, runs, *options):
    lines = ["warning: not a record", *map(json.dumps, runs)]
    (folder / "runs.jsonl").write_text("\n".join(lines))
    command = [sys.executable, BENCH / "chart.py", "runs.jsonl", "-o", "chart.svg", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_it_shows_the_best_comparable_run_beside_the_peers(tmp_path):
    unlike = [{"scaled": True}, {"device": "cpu+gpu:0"}, {"ranks": 2}, {"residual": 1e-3}]
    unlike.append({"variant": "double"})
    faster = [run for change in unlike for run in records(setup_seconds=0, **change)]
    result = chart(tmp_path, [*faster, *records(setup_seconds=1), *records()])
    assert result.returncode == 0, result.stderr

    texts = [text.text for text in ElementTree.parse(tmp_path / "chart.svg").iterfind(".//{*}text")]
    peers = H100_PEERS.values()
    assert [float(text) for text in texts if text.replace(".", "").isdigit()] == [
        *range(700, 700 + len(peers)),
        *(peer.total for peer in peers),
        *range(600, 600 + len(peers)),
        *(peer.solve for peer in peers),
    ]
    assert f"Yoke, on {GPU_NAME}" in texts


def test_no_system_is_left_out(tmp_path):
    first, *others = records()
    result = chart(tmp_path, [first | {"residual": None}, *others])
    assert result.returncode == 1
    assert result.stderr.endswith(f"no run converged on one GPU for {next(iter(H100_PEERS))}\n")
    assert not (tmp_path / "chart.svg").exists()


def applications(**changes):
    """On each system Yoke takes 100 ms, hypre 300 and MUMPS 200."""
    times = {"Yoke": 0.1, "hypre": 0.3, "MUMPS": 0.2}
    runs = {name: {"setup_seconds": time, "solve_seconds": 0} for name, time in times.items()}
    results = [
        {"group": "applications", "name": name, "runs": runs | changes.get(name, {})}
        for name in H100_TARGETS
    ]
    return {"device": "cpu", "cores": 2, "results": results}


def test_it_shows_the_application_systems_with_their_losses(tmp_path):
    failed, slow = {"failure": "stalled"}, {"setup_seconds": 4, "solve_seconds": 0.5}
    document = applications(wave={"Yoke": failed}, plate={"Yoke": slow}, darcy={"MUMPS": failed})
    (tmp_path / "cpu.json").write_text(json.dumps(document))
    result = chart(tmp_path, records(), "--applications", "cpu.json")
    assert result.returncode == 0, result.stderr

    texts = [text.text for text in ElementTree.parse(tmp_path / "chart.svg").iterfind(".//{*}text")]
    assert set(H100_TARGETS) <= set(texts)
    labels = ("100", "4,500", "fails", "200 MUMPS", "300 hypre")
    assert [texts.count(label) for label in labels] == [16, 1, 1, 17, 1]

    document["results"].pop()
    (tmp_path / "cpu.json").write_text(json.dumps(document))
    assert chart(tmp_path, records(), "--applications", "cpu.json").stderr.endswith("for circuit\n")
