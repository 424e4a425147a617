"""Turns the benchmark programs' records into Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

Record = dict[str, Any]

TOLERANCE = 1e-8
ABSENT = "n/a"
TIMES = "Milliseconds, set-up + solve / solve alone."
# The label of the variant whose multigrid hierarchy is in double precision.
IN_DOUBLE = "double"


class PeerFigures(NamedTuple):
    """Milliseconds on one H100 for the plain system; docs/performance.md has the method."""

    total: float
    solve: float
    product: float


H100_PEERS = {
    "poisson:256": PeerFigures(395, 148, 0.754),
    "poisson:100": PeerFigures(56.4, 14.9, 0.048),
    "q1:255": PeerFigures(520, 189, 1.896),
    "jumps:192": PeerFigures(197, 74.5, 0.333),
    "convection:192": PeerFigures(361, 197, 0.338),
    "elastic:80": PeerFigures(532, 321, 1.201),
    "tets:3": PeerFigures(123, 48.2, 0.264),
}


def converged(run: Record) -> bool:
    """Judged by the recomputed residual, whatever the solver says. A NaN is written as null."""
    return run["residual"] is not None and run["residual"] <= TOLERANCE


def solve_ms(run: Record) -> float:
    return 1e3 * float(run["solve_seconds"])


def total_ms(run: Record) -> float:
    return 1e3 * float(run["setup_seconds"]) + solve_ms(run)


def workload_of(run: Record) -> str:
    return f"{run['workload']}:{run['size']}"


def is_in_double(run: Record) -> bool:
    return run.get("variant") == IN_DOUBLE


def fastest(runs: Iterable[Record]) -> Record:
    return min(runs, key=lambda run: (not converged(run), total_ms(run)))


def best_run(records: Iterable[Record], solver: str, workload: str, scaled: bool) -> Record:
    wanted = (solver, workload, scaled)
    runs = (run for run in records if (run["solver"], workload_of(run), run["scaled"]) == wanted)
    return fastest(runs)


def times(run: Record) -> str:
    if not converged(run):
        residual = float("nan") if run["residual"] is None else run["residual"]
        return f"not converged ({residual:.1e})"
    return f"{total_ms(run):.1f} / {solve_ms(run):.1f}"


def total_ratio(run: Record, other: Record) -> str:
    if not (converged(run) and converged(other)):
        return ABSENT
    return f"{total_ms(run) / total_ms(other):.2f}"


YOKE_COLUMNS = ["Workload", "Rows", "Yoke", "Iterations", "Scaled ÷ plain", "Peak ÷ CSR"]


def yoke_rows(records: Sequence[Record]) -> Iterator[tuple[Record, list[str]]]:
    """Yoke's best run on each system, with its cells under YOKE_COLUMNS."""
    for workload, scaled in dict.fromkeys((workload_of(run), run["scaled"]) for run in records):
        run = best_run(records, "yoke", workload, scaled)
        cells = [
            f"`{workload}`" + (" scaled" if scaled else ""),
            f"{run['rows']:,}",
            times(run),
            str(run["iterations"]),
            total_ratio(run, best_run(records, "yoke", workload, scaled=False)) if scaled else "",
            f"{run['peak_ratio']:.2f}",
        ]
        yield run, cells


def markdown_lines(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    rule = ["---"] + ["---:"] * (len(columns) - 1)
    return (f"| {' | '.join(cells)} |\n" for cells in chain((columns, rule), rows))


def print_markdown(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints each row as it comes, so that a run that is cut short keeps what it has measured."""
    for line in markdown_lines(columns, rows):
        print(line, end="", flush=True)


def markdown(caption: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return f"{caption}. {TIMES}\n\n{''.join(markdown_lines(columns, rows))}"


def cpu_table(records: Sequence[Record]) -> str:
    rows = []
    for yoke, cells in yoke_rows(records):
        hypre = best_run(records, "hypre", workload_of(yoke), yoke["scaled"])
        choice = str(hypre["aggressive_levels"])
        rows.append(
            [*cells, times(hypre), str(hypre["iterations"]), choice, total_ratio(yoke, hypre)]
        )
    columns = [*YOKE_COLUMNS, "hypre", "Iterations", "Aggressive levels", "Yoke ÷ hypre"]
    return markdown(f"CPU, {hypre['ranks']} cores, hypre {hypre['version']}", columns, rows)


def peer_ratios(run: Record) -> str:
    peer = H100_PEERS.get(workload_of(run))
    if peer is None or not converged(run):
        return ABSENT
    return f"{total_ms(run) / peer.total:.2f} / {solve_ms(run) / peer.solve:.2f}"


def peer_cells(run: Record) -> list[str]:
    product = f"{1e3 * run['cusparse_seconds']:.3f}" if "cusparse_seconds" in run else ABSENT
    peer = H100_PEERS.get(workload_of(run))
    if peer is None:
        return [ABSENT, ABSENT, product, ABSENT]
    return [f"{peer.total} / {peer.solve}", peer_ratios(run), product, f"{peer.product:.3f}"]


def gpu_table(records: Sequence[Record]) -> str:
    caption = "GPU"
    if measured := next((run for run in records if "gpu_name" in run), None):
        caption = (
            f"{measured['gpu_name']}, copying {measured['copy_bytes_per_second'] / 1e9:.0f} GB/s"
        )
    peer_columns = ["Best peer, H100", "Yoke ÷ peer", "cuSPARSE product", "The same, peers' H100"]
    rows = []
    for run, cells in yoke_rows([run for run in records if not is_in_double(run)]):
        double = best_run(filter(is_in_double, records), "yoke", workload_of(run), run["scaled"])
        rows.append([*cells, times(double), peer_ratios(double), *peer_cells(run)])
    columns = [*YOKE_COLUMNS, "Yoke, all in double", "In double ÷ peer", *peer_columns]
    return markdown(caption, columns, rows)
