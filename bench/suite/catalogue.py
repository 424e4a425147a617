"""The systems by name and size, and the folder in which they are kept once written."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import hard_systems
import numpy as np
import scipy.sparse as sp

from . import application_systems as made
from . import disguises, solids
from .grids import Matrix, Random, System, with_random_solution

Maker = Callable[[int, Random], System]
TWIN = "_twin"


class Recipe(NamedTuple):
    make: Maker | None  # None for `spe10`, which needs the data folder.
    cpu_size: int
    gpu_size: int
    power: int  # The rows grow as this power of the size. With 0, each step is 8 times the last.

    def size(self, on_gpu: bool, scale: float) -> int:
        """That which gives about `scale` times the usual rows."""
        usual = self.gpu_size if on_gpu else self.cpu_size
        if self.power == 0:
            return max(0, usual + round(math.log(scale, 8)))
        size = max(4, round(usual * math.pow(scale, 1 / self.power)))
        return size if self.make else min(size, usual)


APPLICATIONS = {
    "plane": Recipe(made.plane, 1000, 3000, 2),
    "reservoir": Recipe(made.reservoir, 60, 130, 3),
    "spe10": Recipe(None, 85, 85, 1),
    "neighbours": Recipe(made.neighbours, 300_000, 2_000_000, 1),
    "cubic": Recipe(made.cubic, 20, 42, 3),
    "topology": Recipe(solids.topology, 32, 64, 3),
    "bracket": Recipe(solids.bracket, 0, 1, 0),
    "boundary_layer": Recipe(made.boundary_layer, 64, 150, 3),
    "sheet": Recipe(solids.sheet, 150, 500, 2),
    "plate": Recipe(made.plate, 500, 1000, 2),
    "darcy": Recipe(made.darcy, 36, 80, 3),
    "two_phase": Recipe(made.two_phase, 36, 80, 3),
    "phase_field": Recipe(made.phase_field, 48, 100, 3),
    "oseen": Recipe(made.oseen, 32, 56, 3),
    "control": Recipe(made.control, 300, 800, 2),
    "wave": Recipe(made.wave, 500, 1500, 2),
    "maxwell": Recipe(made.maxwell, 32, 56, 3),
    "circuit": Recipe(made.circuit, 500, 1500, 2),
}


def one_of(pair: Callable[[int, Random], disguises.Pair], which: int) -> Maker:
    return lambda size, rng: pair(size, rng)[which]


def without_factors(matrix: Callable[[int], Matrix]) -> Maker:
    return lambda rows, rng: with_random_solution(matrix(rows), rng, "solver.allow_direct=false")


PAIRS = [
    (disguises.stokes_sign, 24, 3),
    (disguises.by_component, 16, 3),
    (disguises.shuffled_rows, 40, 3),
    (disguises.mean_multiplier, 400, 2),
    (disguises.tied_solids, 18, 3),
    (disguises.closed_pores, 60, 3),
    (disguises.power_law_graph, 200_000, 1),
    (disguises.small_but_filling, 5000, 1),
]
DISGUISES = [pair.__name__ for pair, _, _ in PAIRS]
HARD = {
    name: Recipe(without_factors(matrix), 200_000, 2_000_000, 1)
    for name, matrix in hard_systems.SYSTEMS.items()
}
RECIPES = (
    APPLICATIONS
    | HARD
    | {
        pair.__name__ + suffix: Recipe(one_of(pair, which), size, size, power)
        for pair, size, power in PAIRS
        for which, suffix in enumerate(("", TWIN))
    }
)


class Choice(NamedTuple):
    name: str
    size: int | None  # None for a real matrix.
    seed: int
    is_scaled: bool = False  # Rows and columns alike, by random factors within 1% of one.


@dataclass(frozen=True)
class Stored:
    """A system's files, and what an expert would know of it."""

    matrix: Path
    rhs: Path
    coordinates: Path | None
    rows: int
    is_complex: bool
    is_symmetric: bool
    diagonal_sign: int  # 0 unless the diagonal is real and of one sign.
    settings: list[str]


def real_names(data: Path) -> list[str]:
    index = data / "applications/index.json"
    return [entry["name"] for entry in json.loads(index.read_text())] if index.exists() else []


def build(choice: Choice, data: Path) -> System:
    rng = np.random.default_rng(choice.seed)
    if choice.size is None:
        matrix = sp.load_npz(data / f"applications/{choice.name}.npz")
        rhs = data / f"applications/{choice.name}_b.npy"
        return System(matrix, np.load(rhs)) if rhs.exists() else with_random_solution(matrix, rng)
    make = RECIPES[choice.name].make
    system = make(choice.size, rng) if make else made.spe10(choice.size, data / "spe10.npz")
    matrix = sp.csr_matrix(system.matrix)
    if choice.name in APPLICATIONS and system.coordinates is None:
        matrix.eliminate_zeros()
    matrix.sum_duplicates()
    if not choice.is_scaled:
        return system._replace(matrix=matrix)
    factors = rng.uniform(0.99, 1.01, matrix.shape[0])
    matrix.data *= factors.repeat(np.diff(matrix.indptr)) * factors[matrix.indices]
    return system._replace(matrix=matrix, rhs=factors * system.rhs)


def facts_of(system: System) -> dict[str, Any]:
    matrix = system.matrix
    is_complex = np.iscomplexobj(matrix)
    signs = {0} if is_complex else set(np.unique(np.sign(matrix.diagonal())))
    # Products with one vector tell as much as the transpose, and take no second matrix.
    probe = np.random.default_rng(0).uniform(1, 2, matrix.shape[0])
    asymmetry = abs(matrix @ probe - matrix.T @ probe)
    return {
        "rows": matrix.shape[0],
        "is_complex": is_complex,
        "is_symmetric": bool(np.all(asymmetry <= 1e-13 * (abs(matrix) @ probe))),
        "diagonal_sign": int(signs.pop()) if len(signs) == 1 else 0,
        "settings": list(system.settings),
    }


def store(choice: Choice, cache: Path, data: Path) -> Stored:
    """Writes the system unless the cache has it. A real matrix stays in the data folder."""
    is_real = choice.size is None
    parts = [choice.name, choice.size, choice.seed, "scaled" if choice.is_scaled else None]
    folder = cache / "-".join(str(part) for part in parts if part is not None)
    matrix = data / f"applications/{choice.name}.npz" if is_real else folder / "A.npz"
    rhs, coordinates, facts = folder / "b.npy", folder / "coords.npy", folder / "facts.json"
    if not facts.exists():
        system = build(choice, data)
        folder.mkdir(parents=True, exist_ok=True)
        if not is_real:
            sp.save_npz(matrix, system.matrix, compressed=False)
        np.save(rhs, system.rhs)
        if system.coordinates is not None:
            np.save(coordinates, system.coordinates)
        facts.write_text(json.dumps(facts_of(system)))  # Last, so that it vouches for the others.
    known = json.loads(facts.read_text())
    return Stored(matrix, rhs, coordinates if coordinates.exists() else None, **known)
