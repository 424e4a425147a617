"""Pairs of a system as some users have it, and its twin, which is the same problem undisguised."""

import numpy as np
import scipy.sparse as sp

from .grids import Matrix, Random, System, along, difference, laplacian, smooth_noise
from .solids import hexahedra

Pair = tuple[System, System]


def with_one_solution(disguised: Matrix, twin: Matrix, rng: Random, *twins_settings: str) -> Pair:
    x = rng.normal(size=twin.shape[0])
    return System(disguised, disguised @ x), System(twin, twin @ x, settings=twins_settings)


def stokes_sign(n: int, rng: Random) -> Pair:
    """Stokes flow whose continuity equation has the sign that makes it unsymmetric."""
    sizes = [[n - (axis == own) for axis in range(3)] for own in range(3)]
    viscous = sp.block_diag([laplacian(own) for own in sizes])
    b = sp.hstack([along(own, difference(n), (n, n, n)).T for own in range(3)], "csr")[1:] / n
    disguised, twin = (sp.bmat([[viscous, b.T], [sign * b, None]]) for sign in (-1, 1))
    return with_one_solution(disguised, twin, rng)


def by_component(n: int, rng: Random) -> Pair:
    """Elasticity with all x first, then all y, then all z."""
    matrix, b, _, _ = hexahedra(np.ones((6 * n, n, n)))
    order = np.arange(len(b)).reshape(-1, 3).T.ravel()
    return System(matrix[order][:, order], b[order]), System(matrix, b)


def shuffled_rows(n: int, rng: Random) -> Pair:
    matrix = laplacian((n, n, n))
    return with_one_solution(matrix[rng.permutation(n**3)], matrix, rng)


def mean_multiplier(n: int, rng: Random) -> Pair:
    """Pure Neumann, with one Lagrange multiplier for the mean."""
    matrix = laplacian((n, n), walls=False)
    border = sp.csr_matrix(np.full((1, n * n), 1 / n**2))
    bordered = sp.bmat([[matrix, border.T], [border, None]], "csr")
    x = np.cos(np.pi * (np.arange(n * n) % n + 0.5) / n)
    return System(bordered, bordered @ np.r_[x, 1]), System(matrix, matrix @ x)


def tied_solids(n: int, rng: Random) -> Pair:
    """Two solids joined node to node by Lagrange multipliers."""
    matrix, b, points, _ = hexahedra(np.ones((n, n, n)))
    both = sp.block_diag([matrix, matrix])
    far = sp.identity(len(b), format="csr")[np.repeat(points[:, 0] == n, 3)]
    ties = sp.hstack([far, -far])
    tied = sp.bmat([[both, ties.T], [ties, None]])
    return System(tied, np.r_[b, 0 * b, np.zeros(far.shape[0])]), System(both, np.r_[b, b])


def closed_pores(n: int, rng: Random) -> Pair:
    """A Neumann Laplacian on the open cells, and identity rows for the others."""
    shape = (n, n, n)
    is_open = smooth_noise(rng, shape, 1.2).ravel() > 0.35
    jump = sp.vstack([along(axis, difference(n), shape) for axis in range(3)], "csr")
    jump = jump[abs(jump) @ is_open == 2]
    return with_one_solution(jump.T @ jump + sp.diags(1.0 * ~is_open), laplacian(shape), rng)


def power_law_graph(n: int, rng: Random) -> Pair:
    """Its coarse levels fill up, and it needs none."""
    new = np.arange(1, n).repeat(4)
    weights = rng.lognormal(size=len(new))
    graph = sp.csr_matrix((weights, (new, (new * rng.random(len(new)) ** 2).astype(int))), (n, n))
    matrix = (sp.diags((graph + graph.T) @ np.ones(n)) - graph - graph.T).tocsr()[1:, 1:]
    plain = ("solver.method=cg", "solver.preconditioner=jacobi")
    return with_one_solution(matrix, matrix, rng, *plain)


def small_but_filling(n: int, rng: Random) -> Pair:
    ends = rng.integers(n, size=(2, 8 * n))
    matrix = sp.coo_matrix((np.ones(8 * n), tuple(ends)), (n, n)) + 10 * sp.identity(n)
    return with_one_solution(matrix, matrix, rng, "solver.allow_direct=false")
