"""Systems of several fields: flows, tied solids, bordered matrices and reservoirs.

Each saddle point comes as its matrix and the number of its primal rows, which are first.
"""

from functools import reduce

import numpy as np
import scipy.ndimage
import scipy.sparse as sp
import traps


def kron(*factors):
    return reduce(sp.kron, factors).tocsr()


def along(axis, operator, sizes):
    return kron(*(operator if a == axis else sp.identity(n) for a, n in enumerate(sizes)))


def difference(points):
    return sp.diags([-1.0, 1.0], [0, 1], (points - 1, points), format="csr")


def saddle(a, b, c=None):
    matrix = sp.bmat([[a, b.T], [b, None if c is None else -c]], "csr")
    matrix.eliminate_zeros()
    return matrix, a.shape[0]


def smooth_noise(shape, length, seed=1):
    noise = scipy.ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), length)
    return (noise / noise.std()).ravel()


def staggered(*cells, mass=0.0, reynolds=0.0, contrast=None, is_held=True):
    """Flow in a closed box. With a `contrast`, the viscosity varies and couples the components."""
    axes, n = range(len(cells)), min(cells)
    faces = [[s - (a == own) for a, s in enumerate(cells)] for own in axes]
    ends = np.cumsum([0, *map(np.prod, faces)])
    pick = [sp.eye(ends[c + 1] - ends[c], ends[-1], ends[c], format="csr") for c in axes]

    def places(sizes):
        lines = [
            (np.arange(s) + (whole + 1 - s) / 2) / n for s, whole in zip(sizes, cells, strict=True)
        ]
        return [x.ravel() for x in np.meshgrid(*lines, indexing="ij")]

    def viscous(strain, sizes):
        radius = np.sqrt(sum((x - 0.45) ** 2 for x in places(sizes)))
        return strain.T @ sp.diags(contrast ** ((1 - np.tanh(6 * (radius - 0.2))) / 2)) @ strain

    def slope(own, axis):
        """Of a component, with zeros beyond the walls."""
        return along(axis, difference(faces[own][axis] + 2)[:, 1:-1], faces[own]) @ pick[own]

    a = mass * sp.identity(ends[-1])
    for own in axes:
        if contrast is None:
            a = a + sum(slope(own, axis).T @ slope(own, axis) for axis in axes)
        else:
            a = a + 2 * viscous(slope(own, own), cells)
            for other in range(own):
                shear = sum(
                    along(axis, difference(cells[axis]), faces[c]) @ pick[c]
                    for c, axis in ((own, other), (other, own))
                )
                a = a + viscous(shear, [s - (k in (own, other)) for k, s in enumerate(cells)])
        x, y = (np.pi * line for line in places(faces[own])[:2])
        for axis, wind in enumerate([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)]):
            central = sp.diags([-0.5, 0.5], [-1, 1], (faces[own][axis],) * 2)
            carried = sp.diags(reynolds / n * wind) @ along(axis, central, faces[own])
            a = a + pick[own].T @ carried @ pick[own]
    divergence = sum(slope(own, own) for own in axes) / n
    return saddle(a, divergence[int(is_held) :])


def line_integrals(cells, test, trial):
    """Of products of Lagrange shapes, each given as (degree, derivative), on [0, 1]."""
    points, weights = np.polynomial.legendre.leggauss(3)

    def sampled(degree, derivative):
        shapes = np.linalg.inv(np.vander(np.linspace(-1, 1, degree + 1), increasing=True))
        shapes = np.polynomial.polynomial.polyder(shapes, derivative, 2 * cells)
        values = np.polynomial.polynomial.polyval(points, shapes).T
        columns = cells * degree + 1
        nodes = [sp.eye(degree + 1, columns, cell * degree) for cell in range(cells)]
        return sp.vstack([sp.csr_matrix(values) @ own for own in nodes], "csr")

    return (
        sampled(*test).T @ sp.diags(np.tile(weights, cells) / (2 * cells)) @ sampled(*trial)
    ).tocsr()


def elements(cells, degree, mass=0.0, viscosity=1.0):
    """Q2-Q1 or stabilised Q1-Q1 with the symmetric gradient, open at x = 1."""

    def form(test, trial):
        """Each is a degree and the axis of a derivative, if any."""
        lines = [
            line_integrals(cells, *((p, int(a == axis)) for p, a in (test, trial)))
            for axis in (0, 1)
        ]
        return kron(*lines)

    def slopes(p, a, b):
        return form((p, a), (p, b))

    laplacian = slopes(degree, 0, 0) + slopes(degree, 1, 1)
    a = sp.kron(viscosity * laplacian + mass * slopes(degree, None, None), np.eye(2))
    for i in (0, 1):
        for j in (0, 1):
            a = a + viscosity * sp.kron(slopes(degree, j, i), np.outer(np.eye(2)[i], np.eye(2)[j]))
    b = sum(sp.kron(form((1, None), (degree, axis)), np.eye(2)[[axis]]) for axis in (0, 1))
    is_free = np.zeros((degree * cells + 1,) * 2, bool)
    is_free[1:, 1:-1] = True
    is_free = np.repeat(is_free.ravel(), 2)
    c = 0.05 / cells**2 / viscosity * laplacian if degree == 1 else None
    return saddle(a.tocsr()[is_free][:, is_free], b.tocsr()[:, is_free], c)


def darcy(*cells):
    """Lowest-order Raviart-Thomas elements in rock whose permeability varies."""
    resistance = sp.diags(10 ** smooth_noise(cells, 2))
    masses, divergences = [], []
    for axis, n in enumerate(cells):
        low, high = (along(axis, sp.eye(n, n + 1, k), cells) for k in (0, 1))
        masses.append(
            (low.T @ resistance @ (2 * low + high) + high.T @ resistance @ (low + 2 * high)) / 6
        )
        divergences.append(high - low)
    return saddle(sp.block_diag(masses), sp.hstack(divergences))


def tied(cells, other_cells):
    """A clamped square and one that only its ties hold: node to node, or by mortar rows."""
    bodies = [traps.solid(np.ones((n, n))) for n in (cells, other_cells)]
    x = (np.arange(8 * cells * other_cells) + 0.5) / (8 * cells * other_cells)
    hats = [np.maximum(0, 1 - abs(x[:, None] * n - np.arange(n + 1))) for n in (cells, other_cells)]
    sides = []
    for (_, points), at, hat in zip(bodies, (cells, 0), hats, strict=True):
        weights = sp.identity(cells + 1) if cells == other_cells else hats[1].T @ hat / len(x)
        on_side = sp.identity(len(points), format="csr")[points[:, 0] == at]
        sides.append(sp.kron(sp.csr_matrix(weights) @ on_side, np.eye(2)))
    positions = np.vstack([bodies[0][1] / cells, bodies[1][1] / other_cells + [1, 0]])
    is_free = np.repeat(positions[:, 0] > 0, 2)
    a = sp.block_diag([body for body, _ in bodies], "csr")[is_free][:, is_free]
    return saddle(a, sp.hstack([-sides[0], sides[1]], "csr")[:, is_free])


def with_mean(matrix, first=0):
    """A multiplier holds the mean of the unknowns from `first` on."""
    return saddle(matrix, sp.csr_matrix((np.arange(matrix.shape[0]) >= first) / matrix.shape[0]))


def floating_solid(cells):
    """Three multipliers hold its rigid-body motions."""
    a, points = traps.solid(np.ones((cells, cells)))
    return saddle(a, sp.csr_matrix(traps.rigid_motions(points / cells).T))


def hubs(side, asymmetry=0.0):
    """A grid that three nodes with diagonals of their own connect to the ground."""
    links = sp.random(3, side**2, 0.3, format="csr", random_state=1)
    grid = traps.insulated(side, side) + sp.diags(links.T @ np.ones(3))
    own = sp.diags(links @ np.ones(side**2) + 1)
    return sp.bmat([[grid, -links.T], [-(1 - asymmetry) * links, own]], "csr"), side**2


def reservoir(*cells, phases=2, step=1.0, wells=0):
    """Upwinded flow from one corner, with the pressure and then the saturations of each cell.

    Each well adds a row for its own pressure.
    """
    count = np.prod(cells)
    jump = sp.vstack([along(axis, difference(n), cells) for axis, n in enumerate(cells)], "csr")
    permeability = 10 ** smooth_noise(cells, 2)
    conductance = 2 / (abs(jump) @ (1 / permeability))
    drop = jump @ np.log1p(np.linalg.norm(np.indices(cells).reshape(len(cells), -1), axis=0))
    upstream = -(sp.diags(np.sign(drop)) @ jump).minimum(0)
    saturations = np.exp([0.5 * smooth_noise(cells, 3, seed) for seed in range(2, 2 + phases)])
    is_drained = np.arange(count) >= count - cells[-1]
    blocks = []
    for phase, saturation in enumerate(saturations / saturations.sum(0)):
        mobility = (1 + phase) * saturation**2
        pressure = jump.T @ sp.diags(conductance * (upstream @ mobility)) @ jump
        pressure += sp.diags(1e-6 * saturation / step + mobility * is_drained)
        flux = sp.diags(-conductance * drop) @ upstream @ sp.diags(2 * mobility / saturation)
        transport = jump.T @ flux + 0.02 / step * sp.identity(count)
        is_last = phase == phases - 1
        others = [
            -transport if is_last else transport if c == phase else None for c in range(phases - 1)
        ]
        blocks.append([pressure, *others])
    order = np.arange(phases * count).reshape(phases, -1).T.ravel()
    matrix = sp.bmat(blocks, "csr")[order][:, order]
    if wells:
        perforated = phases * np.arange(wells * cells[-1]) * 7 % (phases * count)
        starts = cells[-1] * np.arange(wells + 1)
        links = sp.csr_matrix((np.ones(starts[-1]), perforated, starts), (wells, phases * count))
        drawn = sp.diags(links.T @ np.ones(wells))
        matrix = sp.bmat(
            [[matrix + drawn, -links.T], [-links, cells[-1] * sp.identity(wells)]], "csr"
        )
    return matrix
