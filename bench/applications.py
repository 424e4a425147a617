#!/usr/bin/env python3
"""Solves applications' systems with no settings, beside the solvers that an expert would pick."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from programs import ROOT, build, physical_cores, positive, repeated
from suite import catalogue, verdicts
from suite.catalogue import APPLICATIONS, DISGUISES, HARD, RECIPES, TWIN, Choice, Stored
from suite.solvers import Machine, Trial
from tables import Record

# The systems on which the iterations of a block preconditioner are counted.
GROWTH = {
    "stokes": "fieldsplit",
    "oseen": "fieldsplit",
    "darcy": "fieldsplit",
    "tied_solids": "fieldsplit",
    "two_phase": "cpr",
}
RANKS = 4


class Task(NamedTuple):
    group: str
    choices: list[Choice]  # The system; then its twin, or the one 8 times larger.


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def task_for(group: str, name: str, size: int | None, options: argparse.Namespace) -> Task:
    if group == "real":
        return Task(group, [Choice(name, None, options.seed)])
    recipe = RECIPES[name]
    if size is None:
        size = recipe.size(not options.on_cpu, options.scale / (8 if group == "growth" else 1))
    choices = [Choice(name, size, options.seed)]
    if group == "disguises":
        choices.append(Choice(name + TWIN, size, options.seed))
    if group == "growth":
        choices.append(Choice(name, size * round(8 ** (1 / recipe.power)), options.seed))
    return Task(group, [choice._replace(is_scaled=options.scaled) for choice in choices])


def tasks_of(options: argparse.Namespace) -> Iterator[Task]:
    groups = {
        "applications": list(APPLICATIONS),
        "real": catalogue.real_names(options.data),
        "disguises": DISGUISES,
        "hard": list(HARD),
        "growth": list(GROWTH),
    }
    for word in options.systems or ["applications", "real", "disguises", "growth"]:
        name, _, size = word.partition(":")
        group, _, name = (f"{name}/" if name in groups else name).rpartition("/")
        group = group or next((each for each in groups if name in groups[each]), "")
        if group not in groups or (name and name not in groups[group]):
            raise ValueError(f"no system or group is called {word}")
        if not groups[group]:
            say(f"skipped: the real matrices, since {options.data} has no applications/index.json")
        for each in [name] if name else groups[group]:
            if each == "spe10" and not (options.data / "spe10.npz").exists():
                say(f"skipped: spe10, since {options.data} has no spe10.npz")
            else:
                yield task_for(group, each, int(size) if size else options.size, options)


def build_mumps(prefix: Path, cache: Path) -> Path:
    folder = cache / "mumps"
    shutil.rmtree(folder, ignore_errors=True)  # It may have been for another prefix.
    source = ["-S", ROOT / "bench/mumps", "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}"]
    for arguments in (source, ["--build", folder]):
        subprocess.run(["cmake", *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)
    return folder


def peers_of(options: argparse.Namespace) -> dict[str, list[str]]:
    wanted = [name for name in options.solvers if name != "yoke" and not options.peers]
    if not options.on_cpu:
        return {}
    programs = {"hypre": options.programs / "yoke-bench-hypre-files"} if "hypre" in wanted else {}
    if "mumps" in wanted:
        folder = options.mumps and build_mumps(options.mumps.resolve(), options.cache)
        programs["MUMPS"] = (folder or options.programs) / "yoke-bench-mumps"
    for name, program in programs.items():
        if not program.exists():
            say(f"skipped: {name}, since {program} is not built")
    return {name: [str(program)] for name, program in programs.items() if program.exists()}


def machine_of(options: argparse.Namespace) -> Machine:
    if not options.programs:
        options.programs = build(["all"], options.cores)
    options.programs = options.programs.resolve()
    yoke = [str(options.yoke or options.programs / "yoke"), "solve", "--quiet", "--report", "-"]
    yoke += ["--device", options.device, "--repeat", "1" if options.on_cpu else "2"]
    yoke += repeated("--set", options.set)
    return Machine(yoke, peers_of(options), options.cores, options.limit, options.rounds)


def count_iterations(small: Trial, large: Trial, method: str) -> dict[str, Record]:
    settings, limit = [f"solver.preconditioner={method}"], small.machine.limit
    runs = {"Small": small.run(small.yoke(settings), limit)}
    runs["8 times larger"] = large.run(large.yoke(settings), limit)
    if shutil.which("mpirun"):
        runs[f"On {RANKS} ranks"] = small.run(small.yoke(settings, RANKS), limit)
    else:
        say(f"skipped: the run on {RANKS} ranks, since there is no mpirun")
    return runs


def runs_of(task: Task, trials: list[Trial], options: argparse.Namespace) -> dict[str, Record]:
    if task.group == "growth":
        return count_iterations(trials[0], trials[1], GROWTH[task.choices[0].name])
    if task.group not in verdicts.MOST_MEAN_RATIO:
        own = (trial.compare(with_yoke=True, with_peers=False)["Yoke"] for trial in trials)
        return dict(zip(("Yoke", "Twin"), own, strict=False))
    runs = trials[0].compare("yoke" in options.solvers, with_peers=True)
    for earlier in options.earlier:
        if Choice(*(earlier[key] for key in Choice._fields)) == task.choices[0]:
            runs |= {name: earlier["runs"][name] for name in verdicts.peers_in(earlier["runs"])}
    return runs


def result_of(
    task: Task, systems: list[Stored], machine: Machine, options: argparse.Namespace
) -> Record:
    choice = task.choices[0]
    result = {"group": task.group, **choice._asdict(), "rows": systems[0].rows}
    with tempfile.TemporaryDirectory() as scratch:
        trials = [Trial(system, machine, Path(scratch)) for system in systems]
        result["runs"] = runs_of(task, trials, options)
    is_on_gpu = task.group == "applications" and options.device.startswith("gpu")
    if is_on_gpu and choice.size == APPLICATIONS[choice.name].gpu_size:
        result["target_ms"] = verdicts.H100_TARGETS[choice.name]
        result["runs"] |= verdicts.peers_on_h100(choice.name)
    return result | verdicts.verdict_of(result, options.on_cpu)._asdict()


def by_group(results: list[Record]) -> dict[str, list[Record]]:
    groups = dict.fromkeys(result["group"] for result in results)
    return {group: [each for each in results if each["group"] == group] for group in groups}


def document_of(results: list[Record], options: argparse.Namespace) -> Record:
    runs = [named for result in results for named in result["runs"].items()]
    solvers = ("Yoke", "hypre", "MUMPS")
    return {
        "device": options.device,
        "cores": options.cores,
        "versions": {
            name: run["version"] for name, run in runs if name in solvers and "version" in run
        },
        "summaries": {
            group: verdicts.summary_of(group, own, options.on_cpu)
            for group, own in by_group(results).items()
        },
        "results": results,
    }


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "systems",
        nargs="*",
        metavar="NAME[:SIZE]",
        help="a system, or a group: applications, real, disguises, growth (these are the default) "
        "or hard; growth/NAME is one system of that group",
    )
    add("--device", default="cpu", help="any other than cpu takes the sizes for a GPU")
    add("--size", type=int, help="of each system that names none")
    add("--scale", type=float, default=1.0, help="about so many times the usual rows")
    add("--seed", type=int, default=0)
    add("--scaled", action="store_true", help="scale rows and columns at random, by up to 1%%")
    add("--cores", type=positive, default=physical_cores(), help="threads, and ranks of hypre")
    add("--rounds", type=positive, default=3, help="the best of this many counts")
    add("--limit", type=float, default=60.0, metavar="SECONDS", help="of each run's process")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting of Yoke")
    add("--solvers", default="yoke,hypre,mumps", help="those to run; none writes systems only")
    add("--peers", type=Path, metavar="FILE", help="take their times from an earlier --output")
    add("--mumps", type=Path, metavar="PREFIX", help="the MUMPS that is installed there")
    add("--programs", type=Path, metavar="DIR", help="use the programs there, and build nothing")
    add("--yoke", type=Path, metavar="PROGRAM", help="in place of the one among --programs")
    data = os.environ.get("YOKE_DATA_DIR", ROOT.parent / "shared/data")
    add("--data", type=Path, default=data, metavar="DIR", help="default: YOKE_DATA_DIR")
    add("--cache", type=Path, default=ROOT / "build-bench/systems", metavar="DIR")
    add("--jobs", type=positive, default=min(physical_cores(), 6), help="that write systems")
    add("-o", "--output", type=Path, metavar="FILE.json", help="rewritten after each system")
    options = parser.parse_intermixed_args()
    options.on_cpu = options.device == "cpu"
    options.solvers = options.solvers.lower().split(",")
    if unknown := set(options.solvers) - {"yoke", "hypre", "mumps", "none"}:
        parser.error(f"no solver is called {unknown.pop()}")
    options.earlier = json.loads(options.peers.read_text())["results"] if options.peers else []
    return options


def main() -> None:
    options = parse_options()
    tasks = list(tasks_of(options))
    choices = list(dict.fromkeys(choice for task in tasks for choice in task.choices))
    store = partial(catalogue.store, cache=options.cache, data=options.data)
    # All are written first, so that nothing else runs while a solver is timed.
    with ProcessPoolExecutor(options.jobs) as pool:
        stored = dict(zip(choices, pool.map(store, choices), strict=True))
    if "none" in options.solvers:
        return
    machine = machine_of(options)
    results: list[Record] = []
    for task in tasks:
        results.append(result_of(task, [stored[each] for each in task.choices], machine, options))
        say(verdicts.line_of(results[-1]))
        if options.output:
            options.output.write_text(json.dumps(document_of(results, options), indent=1) + "\n")
    document = document_of(results, options)
    versions = ", ".join(f"{name} {version}" for name, version in document["versions"].items())
    print(f"On {options.device}, with {options.cores} cores: {versions}.\n")
    for group, own in by_group(results).items():
        print(verdicts.table_of(group, own, document["summaries"][group]))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
