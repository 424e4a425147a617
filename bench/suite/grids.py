"""Finite differences and finite volumes on grids, from which most of the systems are made."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.ndimage
import scipy.sparse as sp

Array = Any  # One of NumPy's arrays.
Matrix = Any  # One of SciPy's sparse matrices.
Random = np.random.Generator
Shape = Sequence[int]


class System(NamedTuple):
    matrix: Matrix
    rhs: Array
    coordinates: Array = None
    settings: Sequence[str] = ()  # Of Yoke, as KEY=VALUE.


def with_random_solution(matrix: Matrix, rng: Random, *settings: str) -> System:
    return System(matrix, matrix @ rng.normal(size=matrix.shape[0]), settings=settings)


def along(axis: int, operator: Matrix, sizes: Shape) -> Matrix:
    """`operator` on one axis of a grid with `sizes` points, the last axis fastest."""
    before, after = math.prod(sizes[:axis]), math.prod(sizes[axis + 1 :])
    return sp.kron(sp.identity(before), sp.kron(operator, sp.identity(after)), "csr")


def difference(n: int) -> Matrix:
    return sp.diags([-1.0, 1.0], [0, 1], (n - 1, n))


def laplacian(sizes: Shape, walls: bool = True) -> Matrix:
    """With Dirichlet conditions on its `walls`, or else Neumann conditions."""

    def line(n: int) -> Matrix:
        if walls:
            return sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n))
        return difference(n).T @ difference(n)

    return sum(along(axis, line(n), sizes) for axis, n in enumerate(sizes))


def faces(permeability: Sequence[Array], widths: Sequence[Array]) -> tuple[Matrix, Array]:
    """The jump over each inner face, and the face's two-point transmissibility."""
    shape = permeability[0].shape
    width = np.meshgrid(*widths, indexing="ij")
    volume = np.prod(width, axis=0)
    jumps, weights = [], []
    for axis, n in enumerate(shape):
        jumps.append(along(axis, difference(n), shape))
        resistance = width[axis] ** 2 / (2 * permeability[axis] * volume)
        weights.append(1 / (abs(jumps[-1]) @ resistance.ravel()))
    return sp.vstack(jumps, "csr"), np.concatenate(weights)


def smooth_noise(rng: Random, shape: Shape, lengths: float | Sequence[float]) -> Array:
    noise = scipy.ndimage.gaussian_filter(rng.standard_normal(shape), lengths)
    return noise / noise.std()
