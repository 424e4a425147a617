#!/usr/bin/env python3
"""Measures Yoke across ranks and devices, and prints Markdown tables row by row."""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import scaling_tables as layout
from programs import (
    CPU_WORKLOADS,
    DIRECTLY,
    Launcher,
    loose_ranks,
    measure,
    pinned_ranks,
    pinned_threads,
    positive,
    repeated,
)
from tables import TIMES, Record, fastest, print_markdown, times, workload_of

Row = list[str]

MOST_ROWS_FOR_CPU_ROUNDS = 2_000_000


class Bench:
    """Runs the programs. A failure costs only its own runs, and the exit code at the end."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.failed = False
        if options.records:
            options.records.write_text("")

    def runs(self, launcher: Launcher, program: str, *words: str) -> Iterator[Record]:
        path = str(self.options.programs.resolve() / program)
        try:
            for run in measure(launcher, [path, "--repeat", str(self.options.repeat), *words]):
                if self.options.records:
                    with self.options.records.open("a") as file:
                        print(json.dumps(run), file=file)
                if self.options.verbose:
                    label = run.get("variant", run["solver"])
                    print(" ", workload_of(run), label, times(run), file=sys.stderr)
                yield run
        except subprocess.CalledProcessError as error:
            print(f"error: {error}", file=sys.stderr)
            self.failed = True

    def yoke(self, launcher: Launcher, *words: str) -> Iterator[Record]:
        settings = repeated("--set", self.options.set)
        return self.runs(launcher, "yoke-bench", "--no-baseline", *settings, *words)

    def systems(
        self, launcher: Launcher, variants: Sequence[str], workloads: Sequence[str]
    ) -> Iterator[list[Record]]:
        """Each system's runs. One process solves them all, so that the GPU starts once."""
        words = ["--rounds", str(self.options.rounds), *repeated("--variant", variants), *workloads]
        return (list(runs) for _, runs in groupby(self.yoke(launcher, *words), workload_of))


def print_table(caption: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    print(caption, end="\n\n")
    print_markdown(columns, rows)
    print()


def two_ranks_rows(bench: Bench) -> Iterator[Row]:
    """Rounds interleave the contenders, so that a busy spell of the machine hits all."""
    for workload in bench.options.workloads:
        on_cpu = ["--device", "cpu", workload]
        contenders: list[list[Record]] = [[], [], [], []]
        threads, ranks, whole, hypre = contenders
        for _ in range(bench.options.rounds):
            threads += bench.yoke(pinned_threads(2), *on_cpu)
            ranks += bench.yoke(pinned_ranks(2), *on_cpu)
            whole += bench.yoke(pinned_ranks(2), "--whole", *on_cpu)
            hypre += bench.runs(pinned_ranks(2), "yoke-bench-hypre", workload)
        if all(contenders):
            yield layout.two_ranks_row(*(fastest(runs) for runs in contenders))


def four_ranks_rows(bench: Bench) -> Iterator[Row]:
    for workload in bench.options.workloads:
        runs = [
            run
            for launcher in (DIRECTLY, loose_ranks(4, threads=1))
            for run in bench.yoke(launcher, "--device", "cpu", workload)
        ]
        if len(runs) == 2:
            yield layout.four_ranks_row(*runs)


def ranks(bench: Bench) -> None:
    """Two ranks against two threads and hypre; iterations and memory on four ranks."""
    caption = f"Two cores, best of {bench.options.rounds}. {TIMES}"
    print_table(caption, layout.TWO_RANKS_COLUMNS, two_ranks_rows(bench))
    caption = "Four ranks with distributed input, against one."
    print_table(caption, layout.FOUR_RANKS_COLUMNS, four_ranks_rows(bench))


def placement_rows(bench: Bench) -> Iterator[Row]:
    gpu = bench.options.gpu
    others = [
        f"gpu {gpu}",
        *(f"{name} cpu+{gpu} placement.strategy={name}" for name in ("levels", "overlap", "parts")),
        f"strategy-auto cpu+{gpu} placement.strategy=auto",
        "device-auto auto",
    ]
    for large, sizes in groupby(bench.options.sizes, lambda n: n**3 > MOST_ROWS_FOR_CPU_ROUNDS):
        variants = ["cpu cpu rounds=1" if large else "cpu cpu", *others]
        workloads = [f"poisson:{size}" for size in sizes]
        yield from map(layout.placement_row, bench.systems(DIRECTLY, variants, workloads))


def placement(bench: Bench) -> None:
    """Each device and strategy against auto, over sizes."""
    caption = (
        f"Median of {bench.options.rounds}; above {MOST_ROWS_FOR_CPU_ROUNDS:,} rows, "
        f"cpu runs once. {TIMES}"
    )
    print_table(caption, layout.PLACEMENT_COLUMNS, placement_rows(bench))


def parts(bench: Bench) -> None:
    """One device in several parts, and a GPU with a few rows on the CPU, against one part."""
    device, share = bench.options.device, bench.options.cpu_share
    variants = [f"parts={count} {device} placement.parts={count}" for count in bench.options.parts]
    if device != "cpu":
        split = f"placement.strategy=parts placement.gpu_share={1 - share}"
        variants.append(f"cpu={share:.0%} cpu+{device} {split}")
    systems = bench.systems(DIRECTLY, variants, bench.options.workloads)
    rows = (row for runs in systems for row in layout.parts_rows(runs))
    print_table(f"Median of {bench.options.rounds}. {TIMES}", layout.PARTS_COLUMNS, rows)


def memory(bench: Bench) -> None:
    """A GPU with too little memory, against the CPU alone."""
    gpu = bench.options.gpu
    capped = [f"capped-{share:.0%} {gpu} cap={share}*gpu" for share in bench.options.fraction]
    variants = [f"gpu {gpu}", *capped, "cpu cpu"]
    systems = bench.systems(DIRECTLY, variants, bench.options.workloads)
    rows = (row for runs in systems for row in layout.memory_rows(runs))
    print_table(f"A cap is a share of gpu's peak. {TIMES}", layout.MEMORY_COLUMNS, rows)


def huge(bench: Bench) -> None:
    """A matrix of more than 2^31 entries on the GPU."""
    systems = bench.systems(DIRECTLY, [f"gpu {bench.options.gpu}"], bench.options.workloads)
    rows = (layout.footprint_row(layout.median_run(runs)) for runs in systems)
    print_table(TIMES, layout.FOOTPRINT_COLUMNS, rows)


def sharing_rows(bench: Bench) -> Iterator[Row]:
    alone: dict[str, Record] = {}
    for launcher in (DIRECTLY, loose_ranks(bench.options.ranks)):
        for runs in bench.systems(launcher, [f"gpu {bench.options.gpu}"], bench.options.workloads):
            run = layout.median_run(runs)
            if launcher is DIRECTLY:
                alone[workload_of(run)] = run
            if workload_of(run) in alone:
                yield layout.sharing_row(run, alone[workload_of(run)])


def sharing(bench: Bench) -> None:
    """Several ranks on one GPU, against one rank."""
    print_table(f"Ranks on one GPU. {TIMES}", layout.SHARING_COLUMNS, sharing_rows(bench))


def traffic_rows(bench: Bench) -> Iterator[Row]:
    for count in bench.options.ranks:
        workload = f"poisson:{round(bench.options.side * count ** (1 / 3))}"
        runs = bench.yoke(loose_ranks(count, threads=1), "--device", "cpu", workload)
        yield from map(layout.traffic_row, runs)


def traffic(bench: Bench) -> None:
    """Messages, bytes and reductions an iteration, in weak scaling."""
    caption = "Weak scaling: what the busiest rank sends in the solve, divided by the iterations."
    print_table(caption, layout.TRAFFIC_COLUMNS, traffic_rows(bench))


def add_shared_options(parser: argparse.ArgumentParser, repeat: int) -> None:
    add = parser.add_argument
    add("--programs", type=Path, required=True, metavar="DIR", help="where yoke-bench is")
    add("--records", type=Path, metavar="FILE", help="also write every run there, as JSON lines")
    add("--verbose", action="store_true", help="show each run as it ends, on standard error")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting of Yoke")
    add("--repeat", type=positive, default=repeat, help="solves a run, of which the last counts")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        action: Callable[[Bench], None],
        workloads: Sequence[str] = (),
        *,
        repeat: int,
        rounds: int | None = None,
        uses_gpu: bool = False,
    ) -> Callable[..., argparse.Action]:
        with_defaults = argparse.ArgumentDefaultsHelpFormatter
        own = commands.add_parser(
            action.__name__, help=action.__doc__, formatter_class=with_defaults
        )
        own.set_defaults(action=action)
        add_shared_options(own, repeat)
        add = own.add_argument
        if workloads:
            add("workloads", nargs="*", default=workloads, metavar="NAME[:SIZE]", help="systems")
        if rounds:
            add("--rounds", type=positive, default=rounds, help="runs of each contender")
        if uses_gpu:
            add("--gpu", default="gpu", metavar="DEVICE", help="gpu, gpu:N or debug")
        return add

    command(ranks, CPU_WORKLOADS, repeat=1, rounds=3)
    add = command(placement, repeat=2, rounds=5, uses_gpu=True)
    add("--sizes", type=positive, nargs="+", default=[22, 47, 100, 160, 256], help="points a side")
    add = command(parts, CPU_WORKLOADS, repeat=2, rounds=3)
    add("--device", default="cpu", help="cpu, gpu, gpu:N or debug")
    add("--parts", type=positive, nargs="+", default=[1, 2, 8], help="the first is the yardstick")
    add("--cpu-share", type=float, default=0.02, help="of the work, beside a GPU")
    add = command(memory, ["poisson:256"], repeat=2, rounds=1, uses_gpu=True)
    add("--fraction", type=float, nargs="+", default=[0.8, 0.5], help="of the GPU's peak")
    command(huge, ["q1:470"], repeat=1, rounds=1, uses_gpu=True)
    add = command(sharing, ["poisson:256", "q1:255"], repeat=2, rounds=1, uses_gpu=True)
    add("--ranks", type=positive, default=8, help="that share the GPU")
    add = command(traffic, repeat=1)
    add("--ranks", type=positive, nargs="+", default=[1, 2, 8, 27, 64], help="a row each")
    add("--side", type=positive, default=32, help="of the cube of rows that each rank gets")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    bench = Bench(options)
    options.action(bench)
    return 1 if bench.failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"error: {error}")
