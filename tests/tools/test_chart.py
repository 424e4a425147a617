"""bench/chart.py, on records with invented times."""

import json
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytest.importorskip("matplotlib")

BENCH = Path(__file__).parents[2] / "bench"
H100_PEERS = runpy.run_path(BENCH / "tables.py")["H100_PEERS"]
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


def chart(folder, runs):
    lines = ["warning: not a record", *map(json.dumps, runs)]
    (folder / "runs.jsonl").write_text("\n".join(lines))
    command = [sys.executable, BENCH / "chart.py", "runs.jsonl", "-o", "chart.svg"]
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
