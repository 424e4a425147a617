"""Linear elasticity on hexahedra and on quadratic tetrahedra."""

import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.ndimage
import scipy.sparse as sp

from .grids import Array, Matrix, Random, System

CORNERS = list(itertools.product((0, 1), repeat=3))
EDGES = list(itertools.combinations(range(4), 2))  # Of a tetrahedron.


def hex_stiffness(poisson_ratio: float) -> Array:
    """Trilinear unit-cube stiffness for E = 1, indexed [node, node, component, component]."""
    lam = poisson_ratio / ((1 + poisson_ratio) * (1 - 2 * poisson_ratio))
    mu = 1 / (2 * (1 + poisson_ratio))
    corners = np.array(CORNERS)
    stiffness = np.zeros((8, 8, 3, 3))
    for point in itertools.product(0.5 + np.array([-0.5, 0.5]) / np.sqrt(3), repeat=3):
        factors = np.where(corners, point, 1 - np.array(point))
        grad = (2 * corners - 1) * factors.prod(axis=1, keepdims=True) / factors
        outer = np.einsum("ai,bj->abij", grad, grad)
        shear = outer.swapaxes(2, 3) + np.einsum("ak,bk,ij->abij", grad, grad, np.eye(3))
        stiffness += (lam * outer + mu * shear) / 8
    return stiffness


def assemble_solid(cells: Array, local: Callable[[int], Array], held: Array) -> Matrix:
    """`local(a)` gives the 3x3 blocks of each cell's node a with all its nodes."""
    nodes, width = cells.max() + 1, cells.shape[1]
    keys = (cells[:, :, None].astype(np.int64) * nodes + cells[:, None, :]).ravel()
    keys, slot = np.unique(keys, return_inverse=True)
    slot, blocks = slot.reshape(len(cells), width, width), np.zeros((len(keys), 9))
    for a in range(width):
        part = local(a).reshape(-1, 9)
        for k in range(9):
            blocks[:, k] += np.bincount(slot[:, a].ravel(), part[:, k], len(keys))
    rows, columns = np.divmod(keys, nodes)
    kept, number = ~held[rows] & ~held[columns], np.cumsum(~held) - 1
    starts = np.r_[0, np.bincount(number[rows[kept]]).cumsum()]
    return sp.bsr_matrix((blocks[kept].reshape(-1, 3, 3), number[columns[kept]], starts)).tocsr()


def hexahedra(young: Array) -> System:
    """Unit cubes with these moduli, clamped at x = 0 and pulled down at the far end."""
    shape = np.add(young.shape, 1)
    ids = np.arange(shape.prod()).reshape(shape)
    corners = [ids[tuple(map(slice, c, np.add(c, young.shape)))].ravel() for c in CORNERS]
    cells = np.stack(corners, 1)
    points, element = np.indices(shape).reshape(3, -1).T.astype(float), hex_stiffness(0.3)
    held = points[:, 0] == 0
    matrix = assemble_solid(cells, lambda a: young.reshape(-1, 1, 1, 1) * element[a], held)
    loaded = np.zeros(len(points), bool)
    loaded[cells[young.ravel() > 0.5]] = True
    load = np.outer(loaded & (points[:, 0] == young.shape[0]), [0, 0, -1.0])
    return System(matrix, load[~held].ravel(), points[~held])


def topology(n: int, rng: Random) -> System:
    x, y, z = (np.indices((2 * n, n, n)) + 0.5) / n
    zigzag = np.abs((x + rng.uniform(0, 0.2)) % 1 - 0.5) * 2
    flanges = (np.abs(z - 0.5) > 0.42) & (np.abs(y - 0.5) < 0.45 - 0.15 * x)
    struts = (np.abs(z - zigzag) < 0.09) & (np.abs(np.abs(y - 0.5) - 0.12) < 0.06)
    return hexahedra(
        1e-9 + scipy.ndimage.gaussian_filter(1.0 * (flanges | struts), 0.7).clip(0, 1) ** 3
    )


def sheet(n: int, rng: Random) -> System:
    return hexahedra(np.ones((n, n, 2)))


def read_bracket() -> tuple[Array, Array]:
    text = (Path(__file__).parents[1] / "workloads/bracket.msh").read_text()

    def section(name: str) -> list[list[str]]:
        body = text.split(f"${name}\n")[1].split("$End")[0]
        return [line.split() for line in body.splitlines()[1:]]

    points = np.array([row[1:] for row in section("Nodes")], float)
    return points, np.array([row[-4:] for row in section("Elements") if row[1] == "4"], int) - 1


def with_midpoints(points: Array, cells: Array) -> tuple[Array, Array]:
    """Adds a node in the middle of each edge."""
    ends = np.sort(cells[:, EDGES], axis=2)
    keys, edge = np.unique(ends[..., 0] * len(points) + ends[..., 1], return_inverse=True)
    middles = (points[keys // len(points)] + points[keys % len(points)]) / 2
    return np.vstack([points, middles]), np.hstack([cells, len(points) + edge.reshape(-1, 6)])


def refine(points: Array, cells: Array) -> tuple[Array, Array]:
    """Splits each tetrahedron in eight, along the shortest diagonal of its inner octahedron."""
    points, nodes = with_midpoints(points, cells)
    children = [nodes[:, c] for c in ([0, 4, 5, 6], [4, 1, 7, 8], [5, 7, 2, 9], [6, 8, 9, 3])]
    rings = {(4, 9): (5, 6, 8, 7), (5, 8): (4, 6, 9, 7), (6, 7): (4, 5, 9, 8)}
    lengths = [np.linalg.norm(points[nodes[:, p]] - points[nodes[:, q]], axis=1) for p, q in rings]
    shortest = np.argmin(lengths, axis=0)
    for choice, (diagonal, ring) in enumerate(rings.items()):
        chosen = nodes[shortest == choice]
        children += [chosen[:, [*diagonal, ring[i], ring[i - 1]]] for i in range(4)]
    return points, np.vstack(children)


def bracket(refinements: int, rng: Random) -> System:
    points, cells = read_bracket()
    for _ in range(refinements):
        points, cells = refine(points, cells)
    frame = np.linalg.inv(np.concatenate([np.ones((len(cells), 4, 1)), points[cells]], axis=2))
    slopes, volume = frame[:, 1:].swapaxes(1, 2), 1 / (6 * np.abs(np.linalg.det(frame)))
    points, cells = with_midpoints(points, cells)
    # The four points of the quadrature rule, in barycentric coordinates.
    place, mix = 0.138196601125 + 0.4472135955 * np.eye(4), np.zeros((4, 10, 4))
    mix[:, range(4), range(4)] = 4 * place - 1
    for e, (i, j) in enumerate(EDGES):
        mix[:, 4 + e, i], mix[:, 4 + e, j] = 4 * place[:, j], 4 * place[:, i]
    gradient = np.einsum("qav,cvi->cqai", mix, slopes) * np.sqrt(volume / 4)[:, None, None, None]

    def local(a: int, lam: float = 121e3, mu: float = 81e3) -> Array:
        outer = np.einsum("cqi,cqbj->cbij", gradient[:, :, a], gradient, optimize=True)
        return lam * outer + mu * (
            outer.swapaxes(2, 3) + np.einsum("cbkk,ij->cbij", outer, np.eye(3))
        )

    held = points[:, 0] < 1e-9
    load = np.outer(points[~held, 0] > 0.9 * points[:, 0].max(), [0, 0, -1.0])
    return System(assemble_solid(cells, local, held), load.ravel(), points[~held])
