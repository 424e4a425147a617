"""Systems whose residual misleads, and solutions of them that owe nothing to Yoke."""

import itertools
from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu


@dataclass
class Trap:
    a: sp.csr_matrix
    b: np.ndarray
    options: tuple = ()
    code: int = 0
    # Bases of the null spaces of a and of its transpose, as columns. The second may be the first.
    null: np.ndarray | None = None
    left_null: np.ndarray | None = None

    def least_squares(self):
        """The shortest x of least residual, by LU with residuals in extended precision."""
        a, b = self.a, self.b
        if self.null is not None:
            left = self.null if self.left_null is None else self.left_null
            b = b - left @ np.linalg.lstsq(left, b, rcond=None)[0]
            # Springs on a few rows make it regular, and carry no load if b is in the range.
            sizes = np.where(a.diagonal() != 0, a.diagonal(), a.diagonal().max())
            rows = scipy.linalg.qr(left.T * abs(sizes) ** 0.25, pivoting=True, mode="r")[1]
            a = a + sp.diags(sizes * np.isin(np.arange(len(b)), rows[: left.shape[1]]))
        kind = np.result_type(a.dtype, b.dtype)
        wide = np.clongdouble if kind.kind == "c" else np.longdouble
        factors, exact = splu(a.astype(kind).tocsc()), a.astype(wide)
        x = np.zeros(len(b), wide)
        for _ in range(8):
            x += factors.solve((b - exact @ x).astype(kind))
        return self.without_null(x.astype(kind))

    def without_null(self, x):
        if self.null is None:
            return x
        return x - self.null @ np.linalg.lstsq(self.null, x, rcond=None)[0]


def differences(shape):
    """The jump over each inner face of a grid of cells."""
    cells = np.arange(np.prod(shape)).reshape(shape)
    pick = sp.identity(cells.size, format="csr")
    lines = [np.moveaxis(cells, axis, 0) for axis in range(len(shape))]
    return sp.vstack([pick[line[1:].ravel()] - pick[line[:-1].ravel()] for line in lines], "csr")


def conduction(conductivity):
    """Finite volumes with insulated walls."""
    jump = differences(conductivity.shape)
    return (jump.T @ sp.diags(2 / (abs(jump) @ (1 / conductivity.ravel()))) @ jump).tocsr()


def insulated(*shape):
    return conduction(np.ones(shape))


def grounded(*shape):
    a = insulated(*shape)
    return (a + sp.diags(2 * len(shape) - a.diagonal())).tocsr()


def bodies_of(a):
    """A column for each connected body whose rows add up to zero."""
    count, body = connected_components(a != 0, directed=False)
    is_held = abs(a @ np.ones(a.shape[0])) > 1e-14 * (abs(a) @ np.ones(a.shape[0]))
    floating = np.setdiff1d(np.arange(count), body[is_held])
    return 1.0 * (body[:, None] == floating)


def solid(young):
    """Unit squares or cubes with these moduli and no support, and the places of their nodes."""
    axes = young.ndim
    corners = np.array(list(itertools.product((0, 1), repeat=axes)))
    element = 0
    for point in itertools.product(0.5 + np.array([-0.5, 0.5]) / np.sqrt(3), repeat=axes):
        factors = np.where(corners, point, 1 - np.array(point))
        slopes = (2 * corners - 1) * factors.prod(axis=1, keepdims=True) / factors
        outer = np.einsum("ai,bj->aibj", slopes, slopes)
        shear = outer.swapaxes(1, 3) + np.einsum("ak,bk,ij->aibj", slopes, slopes, np.eye(axes))
        element = element + (1.5 * outer + shear) / 2.6 / len(corners)
    shape = np.add(young.shape, 1)
    nodes = np.arange(shape.prod()).reshape(shape)
    cells = np.stack([nodes[tuple(map(slice, c, c + young.shape))].ravel() for c in corners], 1)
    unknowns = (axes * cells[:, :, None] + np.arange(axes)).reshape(len(cells), -1)
    width = unknowns.shape[1]
    places = (unknowns.repeat(width, axis=1).ravel(), np.tile(unknowns, width).ravel())
    a = sp.csr_matrix((np.outer(young, element).ravel(), places))
    return a, np.indices(shape).reshape(axes, -1).T.astype(float)


def rigid_motions(points):
    axes = np.eye(points.shape[1])
    shifts = [np.tile(axis, len(points)) for axis in axes]
    turns = [
        (np.outer(points @ u, v) - np.outer(points @ v, u)).ravel()
        for u, v in itertools.combinations(axes, 2)
    ]
    return np.column_stack(shifts + turns)


def with_fixed(a, is_fixed, values):
    """The rows that stay free, and what the fixed values put on their right side."""
    free = a[~is_fixed]
    return Trap(free[:, ~is_fixed], -free[:, is_fixed] @ values[is_fixed])


def no_solution(n):
    """Blocks of three rows, of which the middle one is the mean of the others."""
    a = sp.kron(sp.identity(n), np.arange(1, 10).reshape(3, 3) / 10, "csr")
    null = np.kron(np.eye(n), [[1.0], [-2], [1]])
    return Trap(a, np.tile([6.0, 15, 25], n), code=1, null=null)


def no_solution_beside_a_grid(n):
    small = no_solution(1)
    a = sp.block_diag([grounded(n, n), small.a], "csr")
    null = np.vstack([np.zeros((n * n, 1)), small.null])
    return Trap(a, np.r_[np.ones(n * n), small.b], code=1, null=null)


def fed_island(n):
    """A current flows into two nodes that nothing grounds."""
    a = sp.block_diag([grounded(n), [[0.1 + 0.2, -0.3], [-0.3, 0.3]]], "csr")
    return Trap(a, np.r_[np.ones(n + 1), 0], code=1, null=bodies_of(a))


def two_floating_bodies(n):
    a = sp.block_diag([0.1 * insulated(n, n), 0.3 * insulated(n, n)], "csr")
    b = a @ np.random.default_rng(0).normal(size=2 * n * n) + np.repeat([1e-6, -1e-6], n * n)
    return Trap(a, b, code=1, null=bodies_of(a))


def stiff_island(n, contrast=2e9, axes=3):
    """Steel, gel, steel, gel and steel, of which one end is held and the other moved."""
    layers = np.repeat([1, 1 / contrast, 1, 1 / contrast, 1], 2 * n)
    a, points = solid(np.multiply.outer(layers, np.ones((2 * n,) * (axes - 1))))
    along = np.repeat(points[:, 0], axes)
    moved = (along > 0) * np.tile(np.eye(axes)[0], len(points))
    return with_fixed(a, (along == 0) | (along == 10 * n), moved)


def stretched_neumann(n, imbalance=0.0):
    """Singular and not symmetric. The left null vector holds the volumes of the cells."""
    edges = np.tanh(1.5 * np.linspace(-1, 1, n + 1))
    centres, widths, jump = (edges[1:] + edges[:-1]) / 2, np.diff(edges), differences((n,))
    line = sp.diags(1 / widths) @ jump.T @ sp.diags(1 / np.diff(centres)) @ jump
    a, volumes = sp.kronsum(line, line, "csr"), np.kron(widths, widths)[:, None]
    b = a @ np.tile(centres**2, n) + imbalance
    return Trap(a, b, ("--nullspace", "constant"), null=np.ones((n * n, 1)), left_null=volumes)


def false_null_space(n):
    return Trap(grounded(n, n), np.ones(n * n), ("--nullspace", "constant"), 2)


def complex_neumann(n, factor=1):
    a = factor * insulated(n, n)
    x = np.random.default_rng(0).normal(size=(n * n, 2)) @ [1, 1j]
    return Trap(a, a @ x, null=np.ones((n * n, 1)))


def masked(is_open, closed=1.0):
    """Insulated cells where it is open, and `closed` on the diagonal elsewhere."""
    jump = differences(is_open.shape)
    jump = jump[abs(jump) @ is_open.ravel() == 2]
    return (jump.T @ jump + sp.diags(float(closed) * ~is_open.ravel())).tocsr()


def leaking_pipe(n):
    _, y, z = np.indices((n, n, n)) / n - 0.5
    pipe = np.hypot(y, z) < 0.4
    a = masked(pipe)
    return Trap(a, a @ (pipe * y).ravel() + 1e-6 * pipe.ravel(), code=1, null=bodies_of(a))


def any_conductivity(rng, shape, contrast):
    kind = rng.integers(4)
    if kind == 0:
        return contrast ** rng.random(shape)
    if kind == 1:
        coarse = rng.random([-(-side // 4) for side in shape]) < 0.3
        stiff = np.kron(coarse, np.ones((4,) * len(shape)))[tuple(map(slice, shape))]
        return contrast**stiff
    if kind == 2:
        layers = np.arange(shape[0]) * 5 // shape[0] % 2 == 0
        return np.multiply.outer(contrast ** (1.0 * layers), np.ones(shape[1:]))
    values = np.ones(shape)
    values[tuple(slice(side // 3, 2 * side // 3) for side in shape)] = contrast
    values[0] = contrast
    return values


def any_trap(seed, largest=40):
    """Conduction, a network or a solid, with a contrast of up to 1e12, held or floating."""
    rng = np.random.default_rng(seed)
    contrast = 10.0 ** rng.integers(13)
    axes = rng.choice([2, 2, 3])
    side = int(largest ** (2 / axes))
    shape = tuple(rng.integers(max(5, side // 3), side + 1, axes))
    kind = rng.choice(["conduction", "flow", "links", "pores", "solid"])
    if kind == "solid":
        shape = tuple(max(3, 2 * cells // 3) for cells in shape)
        a, points = solid(any_conductivity(rng, shape, contrast))
        along, null = np.repeat(points[:, 0], axes), rigid_motions(points)
    else:
        along, null = np.indices(shape)[0].ravel(), None
        if kind == "pores":
            a = masked(rng.random(shape) < 0.7, rng.choice([0, 1, contrast]))
        elif kind == "links":
            # Every row is as large as any other, but a few links are all that holds the middle.
            jump = differences(shape)
            is_cut = jump @ (3 * along // shape[0]) != 0
            a = jump.T @ sp.diags(rng.uniform(1, 2, len(is_cut)) / contrast**is_cut) @ jump
        else:
            a = conduction(any_conductivity(rng, shape, contrast))
    a = (a * 10.0 ** rng.integers(-9, 10)).tocsr()
    volumes = rng.uniform(1, 3, a.shape[0]) if kind == "flow" else np.ones(a.shape[0])
    a = (sp.diags(1 / volumes) @ a).tocsr()

    if kind != "pores" and rng.random() < 0.6:
        trap = with_fixed(a, (along == 0) | (along == along.max()), 1.0 * (along == 0))
        if rng.random() < 0.4:
            trap.b = trap.a @ (1 + rng.normal(size=len(trap.b)))
        return trap
    null = bodies_of(a) if null is None else null
    trap = Trap(a, a @ (along + rng.normal(size=len(along))), null=null)
    trap.left_null = volumes[:, None] * null
    if rng.random() < 0.4:
        excess = trap.left_null @ rng.normal(size=null.shape[1])
        trap.b += (
            10.0 ** rng.integers(-6, 1) * np.linalg.norm(trap.b) / np.linalg.norm(excess) * excess
        )
        trap.code = 1
    return trap
