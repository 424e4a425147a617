#!/usr/bin/env python3
"""Draws Yoke's times beside the best peer's, from the records of benchmark runs."""

import argparse
import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from suite.verdicts import H100_TARGETS, better_peer, peers_in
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
    "figure.facecolor": "none",
    "svg.fonttype": "none",
    "svg.hashsalt": "yoke",  # The same records give the same bytes.
}
BAR_HEIGHT = 0.38
INCHES_OF_MODELS, INCHES_OF_APPLICATIONS = 4, 7.5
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


def label_panel(axes: Any, title: str) -> None:
    axes.set_title(title, loc="left")
    axes.set_xticks([])
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw_panel(axes: Any, title: str, yoke: Sequence[float], peer: Sequence[float]) -> None:
    for times, colour, side in ((yoke, YOKE, -1), (peer, PEER, 1)):
        places = [row + side * BAR_HEIGHT / 2 for row in range(len(times))]
        bars = axes.barh(places, times, 0.9 * BAR_HEIGHT, color=colour)
        labels = [f"{time:.0f}" if time >= 100 else f"{time:.1f}" for time in times]
        axes.bar_label(bars, labels, padding=3, fontsize=9)
    axes.margins(x=0.12, y=0.02)
    label_panel(axes, title)


def draw_models(figure: Any, runs: Sequence[Record]) -> None:
    peers = [H100_PEERS[workload_of(run)] for run in runs]
    panels, key = figure.subfigures(2, 1, height_ratios=[0.92, 0.08])
    total, solve = panels.subplots(1, 2, sharex=True, sharey=True)
    draw_panel(total, "Set-up + solve, ms", [*map(total_ms, runs)], [peer.total for peer in peers])
    draw_panel(solve, "Solve alone, ms", [*map(solve_ms, runs)], [peer.solve for peer in peers])
    systems = [f"{TITLES[run['workload']]}\n{run['rows'] / 1e6:.1f} M rows" for run in runs]
    total.set_yticks(range(len(runs)), systems)
    total.invert_yaxis()

    gpu = next((run["gpu_name"] for run in runs if "gpu_name" in run), "one GPU")
    names = [f"Yoke, on {gpu}", "The best of hypre, AmgX and AMGCL, on an H100"]
    key.legend(total.containers, names, loc="center", ncols=2, frameon=False)


def application_runs(document: Record) -> list[dict[str, Record]]:
    """Each solver's run on each system. Again, none may be left out."""
    results = (each for each in document["results"] if each["group"] == "applications")
    found = {each["name"]: each["runs"] for each in results if "Yoke" in each["runs"]}
    if missing := [name for name in H100_TARGETS if name not in found]:
        raise ValueError(f"Yoke was not run on {document['device']} for {', '.join(missing)}")
    return [found[name] for name in H100_TARGETS]


def bar_of(runs: dict[str, Record], solver: str) -> tuple[float, str]:
    """Its length and its label. A solver that gave no answer has a label alone."""
    if not solver:
        failures = [runs[peer]["failure"] for peer in peers_in(runs)]
        limits = [failure for failure in failures if failure.startswith("over")]
        if limits:
            return 1, f"the peers take {limits[0]}"
        return 1, "the peers fail" if failures else "no peer was run"
    if "failure" in runs[solver]:
        return 1, "fails"
    time = total_ms(runs[solver])
    return time, f"{time:,.0f}" + ("" if solver == "Yoke" else f" {solver}")


def draw_applications(axes: Any, document: Record) -> None:
    systems = application_runs(document)
    for colour, side in ((YOKE, -1), (PEER, 1)):
        bars = [bar_of(runs, "Yoke" if colour == YOKE else better_peer(runs)) for runs in systems]
        places = [row + side * BAR_HEIGHT / 2 for row in range(len(systems))]
        drawn = axes.barh(places, [time for time, _ in bars], 0.9 * BAR_HEIGHT, color=colour)
        axes.bar_label(drawn, [label for _, label in bars], padding=3, fontsize=8)
    axes.set_xscale("log")
    axes.set_xlim(1, 30 * axes.dataLim.xmax)
    axes.minorticks_off()
    place = f"{document['cores']} CPU cores" if document["device"] == "cpu" else "One GPU"
    label_panel(axes, f"{place}: set-up + solve, ms, log scale")
    axes.set_yticks(range(len(systems)), list(H100_TARGETS))
    axes.set_ylim(len(systems) - 0.5, -0.5)


def draw(runs: Sequence[Record], documents: Sequence[Record]) -> Any:
    heights = [INCHES_OF_MODELS] * bool(runs) + [INCHES_OF_APPLICATIONS] * bool(documents)
    figure = Figure(figsize=(8, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0]
    if runs:
        draw_models(parts[0], runs)
    if documents:
        panels, key = parts[-1].subfigures(2, 1, height_ratios=[0.96, 0.04])
        row = panels.subplots(1, len(documents), sharey=True, squeeze=False)[0]
        for axes, document in zip(row, documents, strict=True):
            draw_applications(axes, document)
        names = ["Yoke, with no settings", "The better peer"]
        key.legend(row[0].containers, names, loc="center", ncols=2, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("records", type=Path, nargs="?", help="JSON lines, of run.py --records or yoke-bench")
    add(
        "--applications",
        type=Path,
        action="append",
        default=[],
        metavar="FILE.json",
        help="the output of applications.py; each gets a panel",
    )
    add("-o", "--output", type=Path, required=True, metavar="FILE.svg")
    options = parser.parse_args()
    if not (options.records or options.applications):
        parser.error("there is nothing to draw")
    runs = headline_runs(read_records(options.records)) if options.records else []
    documents = [json.loads(path.read_text()) for path in options.applications]
    with matplotlib.style.context(["default", STYLE]):
        draw(runs, documents).savefig(options.output, transparent=True, metadata={"Date": None})


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
