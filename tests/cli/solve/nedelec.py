"""Edge elements of the lowest order on a cube of distorted tetrahedra, with a conducting ball."""

import itertools
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import splu

PAIRS = np.array(list(itertools.combinations(range(4), 2)))


@dataclass
class EdgeSystem:
    stiffness: sp.csr_matrix
    mass: sp.csr_matrix
    ball_mass: sp.csr_matrix
    gradient: sp.csr_matrix
    points: np.ndarray
    is_inner_node: np.ndarray
    is_inner_edge: np.ndarray

    def inner(self, matrix):
        return matrix[self.is_inner_edge][:, self.is_inner_edge]

    def eddy_currents(self, omega_sigma):
        """Without the walls' edges. It is singular in the air, and the source has no divergence."""
        stiffness = self.inner(self.stiffness)
        middles = (abs(self.gradient) @ self.points / 2)[self.is_inner_edge]
        swirl = np.cross(middles - 0.5, [0.3, 0.2, 1]) * np.sin(np.pi * middles).prod(1)[:, None]
        along = (swirl * (self.gradient @ self.points)[self.is_inner_edge]).sum(1)
        return stiffness + 1j * omega_sigma * self.inner(self.ball_mass), stiffness @ along + 0j

    def errors(self, a, b, x):
        """Relative, of the curl and of the field in the ball, against SciPy's factors."""
        # A gauge for the gradients in the air, and for the potential of the ball as a whole.
        gradient = self.gradient[self.is_inner_edge]
        is_air = abs(gradient).T @ self.inner(self.ball_mass).diagonal() == 0
        is_leaving = gradient @ ~(is_air | ~self.is_inner_node) != 0
        link = sp.identity(len(b), format="csc")[:, is_leaving.argmax()]
        gauge = sp.hstack([gradient[:, is_air & self.is_inner_node], link])
        exact = splu((a + gauge @ gauge.T).astype(complex).tocsc()).solve(b)
        norms = (self.inner(self.stiffness), self.inner(self.ball_mass))
        error = x - exact
        return [abs(np.vdot(error, m @ error) / np.vdot(exact, m @ exact)) ** 0.5 for m in norms]


@cache
def cube(n):
    rng = np.random.default_rng(n)
    lattice = np.indices((n + 1,) * 3).reshape(3, -1).T
    on_wall = np.hstack([lattice == 0, lattice == n])
    is_inner = ~on_wall.any(1)
    points = (lattice + is_inner[:, None] * rng.uniform(-0.15, 0.15, lattice.shape)) / n
    first = np.flatnonzero((lattice < n).all(1))
    paths = [np.cumsum([0, *steps]) for steps in itertools.permutations([1, n + 1, (n + 1) ** 2])]
    cells = (first[:, None, None] + np.array(paths)).reshape(-1, 4)
    keys, edges = np.unique(cells[:, PAIRS] @ [len(points), 1], return_inverse=True)
    ends, edges = np.column_stack(np.divmod(keys, len(points))), edges.reshape(-1, 6)

    frame = np.concatenate([np.ones((len(cells), 4, 1)), points[cells]], axis=2)
    slopes, volume = np.linalg.inv(frame)[:, 1:].swapaxes(1, 2), abs(np.linalg.det(frame)) / 6
    curls = 2 * np.cross(slopes[:, PAIRS[:, 0]], slopes[:, PAIRS[:, 1]])
    at_corners = np.zeros((len(cells), 6, 4, 3))
    for e, (i, j) in enumerate(PAIRS):
        at_corners[:, e, i], at_corners[:, e, j] = slopes[:, j], -slopes[:, i]
    weights = (1 + np.eye(4)) / 20
    masses = np.einsum("ceid,ij,cfjd->cef", at_corners, weights, at_corners, optimize=True)

    def assembled(local, factor=1):
        places = (edges.repeat(6, 1).ravel(), np.tile(edges, 6).ravel())
        return sp.csr_matrix(((local * (factor * volume)[:, None, None]).ravel(), places))

    in_ball = np.linalg.norm(points[cells].mean(1) - 0.5, axis=1) < 0.3
    signs = np.tile([-1.0, 1], len(ends))
    return EdgeSystem(
        assembled(curls @ curls.swapaxes(1, 2)),
        assembled(masses),
        assembled(masses, in_ball),
        sp.csr_matrix((signs, ends.ravel(), 2 * np.arange(len(ends) + 1))),
        points,
        is_inner,
        ~on_wall[ends].all(1).any(1),
    )
