"""Holds the results of applications.py against Yoke's targets, and prints them as tables."""

import math
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tables import ABSENT, Record, markdown_lines, total_ms

# On a CPU, against the better peer.
MOST_RATIO, ALLOWANCE_SECONDS = 1.5, 0.05
MOST_MEAN_RATIO = {"applications": 0.6, "real": 0.8}
MOST_RATIO_TO_TWIN = 3
MOST_GROWTH = 1.25  # Of the iterations.
# Milliseconds on an H100, at the sizes for a GPU.
H100_TARGETS = {
    "plane": 64,
    "reservoir": 102,
    "spe10": 28,
    "neighbours": 87,
    "cubic": 170,
    "topology": 301,
    "bracket": 123,
    "boundary_layer": 300,
    "sheet": 800,
    "plate": 600,
    "darcy": 400,
    "two_phase": 600,
    "phase_field": 300,
    "oseen": 3000,
    "control": 5500,
    "wave": 5400,
    "maxwell": 4200,
    "circuit": 6000,
}
# The better of hypre and cuDSS 0.7.1 on another H100, in milliseconds. None stands for no answer.
H100_BETTER_PEERS = {
    "plane": ("hypre", 207),
    "reservoir": ("hypre", 209),
    "spe10": ("hypre", 71),
    "neighbours": ("hypre", 186),
    "cubic": ("hypre", 190),
    "topology": ("hypre", 752),
    "bracket": ("hypre", 474),
    "boundary_layer": ("hypre", 720),
    "sheet": ("cuDSS", 6024),
    "plate": ("hypre", 612),
    "darcy": ("cuDSS", None),
    "two_phase": ("cuDSS", 18366),
    "phase_field": ("cuDSS", 16204),
    "oseen": ("cuDSS", 8397),
    "control": ("cuDSS", 4586),
    "wave": ("cuDSS", 4471),
    "maxwell": ("cuDSS", 3512),
    "circuit": ("cuDSS", 5044),
}


def peers_on_h100(system: str) -> dict[str, Record]:
    peer, milliseconds = H100_BETTER_PEERS[system]
    if milliseconds is None:
        return {peer: {"failure": "no answer"}}
    return {peer: {"setup_seconds": milliseconds / 1e3, "solve_seconds": 0}}


def seconds_of(run: Record) -> float:
    """Infinite for a run that gave no answer."""
    return math.inf if "failure" in run else total_ms(run) / 1e3


def peers_in(runs: dict[str, Record]) -> list[str]:
    return [name for name in runs if name != "Yoke"]


def better_peer(runs: dict[str, Record]) -> str:
    """Its name, which is empty if none gave an answer."""
    answered = [name for name in peers_in(runs) if "failure" not in runs[name]]
    return min(answered, key=lambda name: seconds_of(runs[name]), default="")


class Verdict(NamedTuple):
    ratio: float | None
    miss: str  # Empty if the target is met.


def beside_peers(result: Record, on_cpu: bool) -> Verdict:
    runs = result["runs"]
    if "Yoke" not in runs:
        return Verdict(None, "")
    if "failure" in runs["Yoke"]:
        return Verdict(None, "no answer")
    own, peer = seconds_of(runs["Yoke"]), better_peer(runs)
    ratio = own / seconds_of(runs[peer]) if peer else None
    if 1e3 * own > result.get("target_ms", math.inf):
        return Verdict(ratio, f"over {result['target_ms']} ms")
    if on_cpu and peer and own > MOST_RATIO * seconds_of(runs[peer]) + ALLOWANCE_SECONDS:
        return Verdict(ratio, f"over {MOST_RATIO} times {peer}")
    return Verdict(ratio, "")


def within(most: float, figure: Callable[[Record], float], base: Record, *runs: Record) -> Verdict:
    if any("failure" in run for run in (base, *runs)):
        return Verdict(None, "no answer")
    ratio = max(map(figure, runs)) / figure(base)
    return Verdict(ratio, f"over {most} times" if ratio > most else "")


def verdict_of(result: Record, on_cpu: bool) -> Verdict:
    runs = result["runs"]
    if result["group"] == "disguises":
        return within(MOST_RATIO_TO_TWIN, seconds_of, runs["Twin"], runs["Yoke"])
    if result["group"] == "growth":
        return within(MOST_GROWTH, lambda run: max(1, run["iterations"]), *runs.values())
    return beside_peers(result, on_cpu)


def cell_of(run: Record | None, counts_iterations: bool) -> str:
    if run is None or "failure" in run:
        return f"fails ({run['failure']})" if run else ABSENT
    return str(run["iterations"]) if counts_iterations else f"{total_ms(run):,.1f}"


def label_of(result: Record) -> str:
    return (
        f"`{result['name']}`" if result["size"] is None else f"`{result['name']}:{result['size']}`"
    )


def summary_of(group: str, results: Sequence[Record], on_cpu: bool) -> Record:
    misses = {label_of(each).strip("`"): each["miss"] for each in results if each["miss"]}
    summary: Record = {"misses": misses}
    ratios = [each["ratio"] for each in results if each["ratio"] is not None]
    if group in MOST_MEAN_RATIO and ratios:
        summary |= {"geometric_mean": statistics.geometric_mean(ratios), "of": len(ratios)}
        if on_cpu and summary["geometric_mean"] > MOST_MEAN_RATIO[group]:
            misses["the mean"] = f"over {MOST_MEAN_RATIO[group]}"
    return summary


CAPTIONS = {
    "applications": "Application systems: ms for set-up + solve, and Yoke ÷ the better peer",
    "real": "Real matrices: ms for set-up + solve, and Yoke ÷ the better peer",
    "disguises": "Disguises: ms for set-up + solve, and the disguised system ÷ its twin",
    "growth": "Block preconditioners: iterations, and the most ÷ the first",
    "hard": "Hard systems, without factors: ms for set-up + solve",
}


def row_of(result: Record, names: Sequence[str]) -> list[str]:
    runs = result["runs"]
    own: Record = runs.get("Yoke") or next(iter(runs.values()), {})
    return [
        label_of(result),
        f"{result['rows']:,}",
        own.get("method", ""),
        str(own.get("iterations", "")),
        str(own.get("abandoned", "")),
        *(cell_of(runs.get(name), result["group"] == "growth") for name in names),
        ABSENT if result["ratio"] is None else f"{result['ratio']:.2f}",
        result["miss"],
    ]


def line_of(result: Record) -> str:
    """For the terminal, as soon as a system is done."""
    counts = result["group"] == "growth"
    cells = [f"{name} {cell_of(run, counts)}" for name, run in result["runs"].items()]
    return f"{label_of(result)}: {'; '.join(filter(None, [*cells, result['miss']]))}"


def table_of(group: str, results: Sequence[Record], summary: Record) -> str:
    present = dict.fromkeys(name for result in results for name in result["runs"])
    names = sorted(present, key=lambda name: name != "Yoke")
    columns = ["System", "Rows", "Method", "Iterations", "Abandoned", *names, "Ratio", "Miss"]
    lines = "".join(markdown_lines(columns, (row_of(result, names) for result in results)))
    notes = [f"Misses: {', '.join(summary['misses']) or 'none'}."]
    if "geometric_mean" in summary:
        mean = f"{summary['geometric_mean']:.2f} over {summary['of']} of {len(results)} systems"
        notes.insert(0, f"The geometric mean of the ratios is {mean}.")
    return f"{CAPTIONS[group]}.\n\n{lines}\n{' '.join(notes)}\n"
