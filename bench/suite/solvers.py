"""Runs Yoke and its peers on a stored system, each in a process of its own with a time limit."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from programs import DIRECTLY, Launcher, loose_ranks, pinned_ranks, repeated
from tables import TOLERANCE, Record

from .catalogue import Stored
from .grids import Array
from .verdicts import better_peer, seconds_of

# No residual above this counts as an answer, however large the rounding errors of A x are.
LARGEST_ROUNDED_RESIDUAL = 1e-5
# A run of more seconds than this has too little noise to be worth repeating.
LONGEST_REPEATED = 5


@dataclass(frozen=True)
class Machine:
    yoke: list[str]  # The program and its options.
    peers: dict[str, list[str]]  # The program of each.
    cores: int
    limit: float  # In seconds, for a whole process.
    rounds: int


@dataclass(frozen=True)
class Way:
    """One way to call a solver. Its process prints a record, and writes x to the scratch folder."""

    label: str
    launcher: Launcher
    words: Sequence[object]


def output_of(way: Way, limit: float) -> Record:
    command = [*way.launcher.words, *map(str, way.words)]
    environment = os.environ | way.launcher.environment
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            output, errors = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            process.terminate()  # Unlike a kill, it lets mpirun end its ranks.
            process.communicate()
            return {"failure": f"over {limit:.0f} s"}
    if process.returncode not in (0, 1) or "{" not in output:
        return {"failure": f"exit {process.returncode}", "message": errors.strip()[-400:]}
    record: Record = json.JSONDecoder().raw_decode(output, output.index("{"))[0]
    return record


def in_brief(report: Record) -> Record:
    """What is kept of Yoke's report."""
    solver = report["solver"]
    methods = [solver["method"], solver.get("preconditioner", {}).get("method", "none")]
    kept = ("iterations", "setup_seconds", "solve_seconds", "version", "choice", "peak_bytes")
    brief = {key: report[key] for key in kept}
    brief["method"] = " + ".join(method for method in methods if method != "none")
    brief["abandoned"] = len(report["attempts"])
    if report["status"] == "not_converged":
        brief |= {"failure": report["reason"], "message": report["message"]}
    return brief


class Trial:
    """The runs on one system. Each answer is judged here, by its residual."""

    def __init__(self, system: Stored, machine: Machine, scratch: Path) -> None:
        self.system, self.machine, self.scratch = system, machine, scratch
        self.a, self.b = sp.load_npz(system.matrix), np.load(system.rhs)
        self.x_file = scratch / "x.npy"

    def judge(self, x: Array) -> Record:
        """An x passes if its residual meets the tolerance, or is no more than rounding leaves."""
        size = np.linalg.norm(self.b)
        residual = float(np.linalg.norm(self.b - self.a @ x) / size)
        if not np.isfinite(residual):
            return {"failure": "not finite"}
        if residual > TOLERANCE:
            rounding = float(4 * np.finfo(float).eps * np.linalg.norm(abs(self.a) @ abs(x)) / size)
            if residual > min(rounding, LARGEST_ROUNDED_RESIDUAL):
                return {"residual": residual, "failure": f"residual {residual:.0e}"}
        return {"residual": residual}

    def run(self, way: Way, limit: float) -> Record:
        raw_x = self.scratch / "x"
        for file in (self.x_file, raw_x):
            file.unlink(missing_ok=True)
        record = output_of(way, limit)
        if "attempts" in record:
            record = in_brief(record)
        if "failure" not in record:
            kind = complex if self.system.is_complex else float
            x = np.fromfile(raw_x, kind) if raw_x.exists() else np.load(self.x_file)
            record |= self.judge(x.ravel())
        return {"method": way.label} | record

    def yoke(self, settings: Sequence[str] = (), ranks: int = 1) -> Way:
        system = self.system
        words = [*self.machine.yoke, system.matrix, "-b", system.rhs, "-o", self.x_file]
        words += ["--coords", system.coordinates] if system.coordinates else []
        words += repeated("--set", [*system.settings, *settings])
        words += ["--threads", str(max(1, self.machine.cores // ranks))]
        return Way("", loose_ranks(ranks) if ranks > 1 else DIRECTLY, words)

    def hypre(self, program: list[str]) -> Iterator[Way]:
        system = self.system
        if system.is_complex:
            return
        words = [*program, system.matrix, system.rhs, self.x_file]
        words += ["--symmetric"] * system.is_symmetric + ["--negate"] * (system.diagonal_sign < 0)
        words += ["--block-size", "3"] if system.coordinates else []
        for levels in ("1", "0"):
            label = f"{'CG' if system.is_symmetric else 'BiCGStab'}, {levels} aggressive"
            yield Way(label, pinned_ranks(self.machine.cores), [*words, "--aggressive", levels])

    def kinds_of_factors(self) -> list[int]:
        """As MUMPS numbers them: 0 is LU, 1 is Cholesky, and 2 is pivoted LDL^T."""
        if not self.system.is_symmetric:
            return [0]
        return [1, 2] if self.system.diagonal_sign else [2]

    def mumps(self, program: list[str]) -> Iterator[Way]:
        entries = sp.tril(self.a, format="coo") if self.system.is_symmetric else self.a.tocoo()
        kind, sign = complex if self.system.is_complex else float, self.system.diagonal_sign or 1
        (entries.row + 1).astype(np.int32).tofile(self.scratch / "rows")
        (entries.col + 1).astype(np.int32).tofile(self.scratch / "columns")
        (sign * entries.data).astype(kind).tofile(self.scratch / "values")
        (sign * self.b).astype(kind).tofile(self.scratch / "b")
        threads = dict.fromkeys(
            ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(self.machine.cores)
        )
        words = [*program, self.scratch, kind.__name__]
        for sym in self.kinds_of_factors():
            yield Way(f"SYM={sym}", Launcher([], threads), [*words, str(sym), "plain"])
        yield Way(f"SYM={sym}, refined", Launcher([], threads), [*words, str(sym), "refined"])

    def first_round_of_peers(self) -> Iterator[tuple[str, Way, Record]]:
        """hypre runs in each of its ways, and MUMPS until one gives an answer."""
        names = sorted(self.machine.peers, key=lambda name: name == "hypre")
        if self.system.is_symmetric and self.system.diagonal_sign:
            names.reverse()
        limit = self.machine.limit
        for name in names:
            ways = {"hypre": self.hypre, "MUMPS": self.mumps}[name]
            for way in ways(self.machine.peers[name]):
                run = self.run(way, limit)
                yield name, way, run
                # What is far slower than the better peer has no bearing on the verdict.
                limit = min(limit, 10 + 3 * seconds_of(run))
                is_final = "failure" not in run or run["failure"].startswith("over")
                if is_final and name != "hypre":
                    break

    def compare(self, with_yoke: bool, with_peers: bool) -> dict[str, Record]:
        """Each solver's best run. Yoke and the better peer take turns for the later rounds."""
        best: dict[str, Record] = {}
        ways: dict[str, Way] = {}

        def keep(name: str, way: Way, run: Record) -> None:
            if name not in best or seconds_of(run) < seconds_of(best[name]):
                best[name], ways[name] = run, way

        for name, way, run in self.first_round_of_peers() if with_peers else ():
            keep(name, way, run)
        if with_yoke:
            keep("Yoke", self.yoke(), self.run(self.yoke(), self.machine.limit))
        for name in [better_peer(best), "Yoke"] * (self.machine.rounds - 1):
            if name in best and seconds_of(best[name]) < LONGEST_REPEATED:
                keep(name, ways[name], self.run(ways[name], self.machine.limit))
        return best
