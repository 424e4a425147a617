"""Systems on the unit cube that defeat plain multigrid. Each has about `rows` unknowns."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import sparse
from suite.grids import Matrix, laplacian

AXES = range(3)


def side(points: float) -> int:
    return round(float(np.cbrt(points)))


def product(factors: Sequence[Matrix]) -> Matrix:
    return reduce(partial(sparse.kron, format="csr"), factors)


def along(axis: int, own: Matrix, other: Matrix) -> Matrix:
    return product([own if k == axis else other for k in AXES])


def line_integrals(cells: int, test: tuple[int, int], trial: tuple[int, int]) -> Matrix:
    """Of products of Lagrange elements on [0, 1], each given as its degree and its derivative."""
    points, weights = np.polynomial.legendre.leggauss(3)

    def values(degree: int, derivative: int) -> Matrix:
        shapes = np.linalg.inv(np.vander(np.linspace(-1, 1, degree + 1))).T
        own = np.array([np.polyval(np.polyder(shape, derivative), points) for shape in shapes])
        cell, point, shape = np.indices((cells, 3, degree + 1)).reshape(3, -1)
        entries = own[shape, point] * (2 * cells) ** derivative
        return sparse.csr_matrix((entries, (3 * cell + point, degree * cell + shape)))

    return values(*test).T @ sparse.diags(np.tile(weights, cells) / (2 * cells)) @ values(*trial)


def integrals(cells: int, test: tuple[int, int | None], trial: tuple[int, int | None]) -> Matrix:
    """The same on the cube, with the axis of the derivative, or None."""
    return product(
        [
            line_integrals(cells, (test[0], int(test[1] == k)), (trial[0], int(trial[1] == k)))
            for k in AXES
        ]
    )


def stiffness(cells: int, degree: int) -> Matrix:
    return sum(integrals(cells, (degree, k), (degree, k)) for k in AXES)


def is_inside(points: int) -> Any:
    return np.pad(np.ones((points - 2,) * 3, bool), 1).ravel()


def saddle(velocities: Sequence[Matrix], divergences: Sequence[Matrix], c: Matrix = None) -> Matrix:
    b = sparse.hstack(divergences)
    return sparse.bmat([[sparse.block_diag(velocities), b.T], [b, c]], format="csr")


def staggered_stokes(rows: int) -> Matrix:
    """In a closed box, so that the pressure has a free constant."""
    n = side(rows / 4)
    difference = sparse.diags([1.0, -1.0], [0, -1], shape=(n, n - 1))
    velocities = [n * n * laplacian([n - (k == axis) for k in AXES]) for axis in AXES]
    return saddle(velocities, [n * along(axis, difference, sparse.eye(n)) for axis in AXES])


def stokes_elements(cells: int, degree: int, c: Matrix = None) -> Matrix:
    free = is_inside(degree * cells + 1)
    divergences = [integrals(cells, (1, None), (degree, axis))[:, free] for axis in AXES]
    return saddle([stiffness(cells, degree)[free][:, free]] * 3, divergences, c)


def taylor_hood(rows: int) -> Matrix:
    return stokes_elements(side(rows / 24), 2)


def stabilised_stokes(rows: int) -> Matrix:
    """Linear elements for both fields, with the signs that make it unsymmetric."""
    cells = side(rows / 4)
    a = stokes_elements(cells, 1, -stiffness(cells, 1) / (12 * cells**2))
    return sparse.diags(np.sign(a.diagonal())) @ a


def rubber(rows: int) -> Matrix:
    """Elasticity with a Poisson ratio of 0.49, clamped on one face."""
    cells = side(rows / 3) - 1
    lame = 2 * 0.49 / (1 - 2 * 0.49)
    a = sparse.kron(stiffness(cells, 1), np.eye(3), format="bsr")
    for i, j in np.ndindex(3, 3):
        block = np.zeros((3, 3))
        block[i, j] += lame
        block[j, i] += 1
        a += sparse.kron(integrals(cells, (1, i), (1, j)), block, format="bsr")
    clamped = 3 * (cells + 1) ** 2
    return a.tocsr()[clamped:, clamped:]


def helmholtz(rows: int, wavelengths: float = 2.9) -> Matrix:
    n = side(rows)
    return laplacian((n, n, n)) - (2 * np.pi * wavelengths / (n + 1)) ** 2 * sparse.eye(n**3)


def absorbing_helmholtz(rows: int) -> Matrix:
    """Complex symmetric: trilinear elements, three wavelengths, and waves that leave."""
    cells, k = side(rows) - 1, 6 * np.pi
    mass = line_integrals(cells, (1, 0), (1, 0))
    ends = sparse.diags(np.isin(np.arange(cells + 1), (0, cells)).astype(float))
    faces = sum(along(axis, ends, mass) for axis in AXES)
    return stiffness(cells, 1) - k**2 * product([mass] * 3) - 1j * k * faces


def eddy_currents(rows: int) -> Matrix:
    """Complex symmetric: a conducting ball in air, with a skin of about two cells."""
    n = side(rows)
    in_ball = np.linalg.norm(np.indices((n, n, n)) / n - 0.5, axis=0) < 0.3
    return laplacian((n, n, n)) + sparse.diags(0.5j * in_ball.ravel())


def hubs(rows: int) -> Matrix:
    """The Laplacian of a grid's graph, with five more nodes that each reach much of it."""
    n = side(rows)
    random = np.random.default_rng(1)
    grid = -sparse.triu(laplacian((n, n, n)), 1)
    grid.data = random.uniform(0.5, 2, grid.nnz)
    spokes = sparse.csr_matrix(random.random((n**3, 5)) < [0.9, 0.5, 0.2, 0.1, 0.02])
    edges = sparse.bmat([[grid, spokes], [None, sparse.csr_matrix((5, 5))]])
    return sparse.csgraph.laplacian(edges + edges.T)


def scaled(rows: int) -> Matrix:
    """Diffusion, with each row and each column times its own factor from 1e-3 to 1e3."""
    n = side(rows)
    left, right = map(sparse.diags, 10 ** np.random.default_rng(1).uniform(-3, 3, (2, n**3)))
    return left @ laplacian((n, n, n)) @ right


SYSTEMS: dict[str, Callable[[int], Matrix]] = {
    "stokes": staggered_stokes,
    "taylor-hood": taylor_hood,
    "stabilised": stabilised_stokes,
    "rubber": rubber,
    "helmholtz": helmholtz,
    "absorbing": absorbing_helmholtz,
    "eddy": eddy_currents,
    "hubs": hubs,
    "scaled": scaled,
}
