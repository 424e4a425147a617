#!/usr/bin/env python3
"""Draws Yoke's times on a GPU beside the best peer's, from the records of a benchmark run."""

import argparse
import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from tables import (
    H100_PEERS,
    Record,
    converged,
    fastest,
    is_in_double,
    solve_ms,
    total_ms,
    workload_of,
)

# The background is the page's, so each colour has to stand out from both white and black.
TEXT, YOKE, PEER = "#777f88", "#2f81f7", "#9aa1a9"
STYLE = {
    "font.size": 10,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "text.color": TEXT,
    "text.parse_math": False,
    "ytick.labelcolor": TEXT,
    "ytick.left": False,
    "axes.edgecolor": TEXT,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "svg.fonttype": "none",
    "svg.hashsalt": "yoke",  # The same records give the same bytes.
}
BAR_HEIGHT = 0.38
TITLES = {
    "poisson": "Poisson",
    "q1": "Trilinear elements",
    "jumps": "Diffusion with jumps",
    "convection": "Convection",
    "elastic": "Elasticity",
    "tets": "Unstructured tetrahedra",
}


def read_records(path: Path) -> list[Record]:
    """Other lines, such as a run's warnings, may be among them."""
    return [json.loads(line) for line in path.read_text().splitlines() if line.startswith("{")]


def is_like_the_peers(run: Record) -> bool:
    """They solved the plain system, on one rank and one GPU."""
    on_gpu = re.fullmatch(r"gpu(:\d+)?", run.get("device", "")) is not None
    return on_gpu and not run["scaled"] and run["ranks"] == 1


def headline_runs(records: Sequence[Record]) -> list[Record]:
    """The best run of each system. With one left out, the chart would flatter."""
    defaults = (run for run in records if not is_in_double(run))
    runs = [run for run in defaults if is_like_the_peers(run) and converged(run)]
    by_system = {name: [run for run in runs if workload_of(run) == name] for name in H100_PEERS}
    if missing := [name for name, own in by_system.items() if not own]:
        raise ValueError(f"no run converged on one GPU for {', '.join(missing)}")
    return [fastest(own) for own in by_system.values()]


def draw_panel(axes: Any, title: str, yoke: Sequence[float], peer: Sequence[float]) -> None:
    for times, colour, side in ((yoke, YOKE, -1), (peer, PEER, 1)):
        places = [row + side * BAR_HEIGHT / 2 for row in range(len(times))]
        bars = axes.barh(places, times, 0.9 * BAR_HEIGHT, color=colour)
        labels = [f"{time:.0f}" if time >= 100 else f"{time:.1f}" for time in times]
        axes.bar_label(bars, labels, padding=3, fontsize=9)
    axes.set_title(title, loc="left")
    axes.set_xticks([])
    axes.margins(x=0.12, y=0.02)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw(runs: Sequence[Record]) -> Any:
    peers = [H100_PEERS[workload_of(run)] for run in runs]
    figure = Figure(figsize=(8, 4), layout="constrained")
    total, solve = figure.subplots(1, 2, sharex=True, sharey=True)
    draw_panel(total, "Set-up + solve, ms", [*map(total_ms, runs)], [peer.total for peer in peers])
    draw_panel(solve, "Solve alone, ms", [*map(solve_ms, runs)], [peer.solve for peer in peers])
    systems = [f"{TITLES[run['workload']]}\n{run['rows'] / 1e6:.1f} M rows" for run in runs]
    total.set_yticks(range(len(runs)), systems)
    total.invert_yaxis()

    gpu = next((run["gpu_name"] for run in runs if "gpu_name" in run), "one GPU")
    names = [f"Yoke, on {gpu}", "The best of hypre, AmgX and AMGCL, on an H100"]
    figure.legend(total.containers, names, loc="lower center", ncols=2, frameon=False)
    figure.get_layout_engine().set(rect=(0, 0.08, 1, 0.92))
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path, help="JSON lines, of run.py --records or yoke-bench")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.svg")
    options = parser.parse_args()
    runs = headline_runs(read_records(options.records))
    with matplotlib.style.context(["default", STYLE]):
        draw(runs).savefig(options.output, transparent=True, metadata={"Date": None})


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
