"""Small model systems, large enough that multigrid builds more than one level."""

import numpy as np
import scipy.sparse as sp

SIDE = 48


def random_vector(*shape):
    return np.random.default_rng(7).standard_normal(shape)


def on_square(line):
    return sp.kronsum(line, line, format="csr")


def second_difference(points):
    return sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (points, points))


def laplacian(side=SIDE):
    return on_square(second_difference(side))


def neumann_laplacian(side=SIDE):
    line = second_difference(side).tolil()
    line[0, 0] = line[-1, -1] = 1
    return on_square(line)


def convection(side=SIDE):
    return on_square(sp.diags([-1.5, 2.5, -1.0], [-1, 0, 1], (side, side)))


def shuffled(a):
    order = np.random.default_rng(7).permutation(a.shape[0])
    return a[order][:, order]


def small_world(side):
    """A grid with one-way links between far points, so that no order has narrow fronts."""
    rows = side**2
    ends = np.random.default_rng(7).integers(rows, size=(2, rows // 2))
    links = sp.csr_matrix((np.full(rows // 2, 0.1), tuple(ends)), (rows, rows))
    return laplacian(side) + sp.diags(links @ np.ones(rows)) - links


def is_boundary(side=SIDE):
    """1 on the edge of the square and 0 inside."""
    return np.pad(np.zeros((side - 2, side - 2)), 1, constant_values=1).ravel()


def with_identity_rows(a):
    return sp.diags(1 - is_boundary()) @ a + sp.diags(is_boundary())


def plane_stress_element(width, height, poisson=0.3):
    """The stiffness of a bilinear rectangle, with corners in the order 00, 01, 10, 11."""
    material = np.array([[1, poisson, 0], [poisson, 1, 0], [0, 0, (1 - poisson) / 2]])
    gauss = [(1 - 3**-0.5) / 2, (1 + 3**-0.5) / 2]
    stiffness = np.zeros((8, 8))
    for s in gauss:
        for t in gauss:
            strain = np.zeros((3, 8))
            strain[0, 0::2] = strain[2, 1::2] = np.kron([-1, 1], [1 - t, t]) / width
            strain[1, 1::2] = strain[2, 0::2] = np.kron([1 - s, s], [-1, 1]) / height
            stiffness += strain.T @ material @ strain * width * height / 4
    return (stiffness + stiffness.T) / (2 * (1 - poisson**2))


def cantilever(length, cells_along, cells_across):
    """Stiffness, tip load and node coordinates of a beam of thickness 1, clamped at x = 0."""
    x, y = np.linspace(0, length, cells_along + 1), np.linspace(0, 1, cells_across + 1)
    nodes = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(-1, 2)
    first_corners = np.arange(len(nodes)).reshape(len(x), len(y))[:-1, :-1].ravel()
    corners = first_corners[:, None] + [0, 1, len(y), len(y) + 1]
    unknowns = (2 * corners[:, :, None] + [0, 1]).reshape(-1, 8)
    values = np.tile(plane_stress_element(x[1], y[1]).ravel(), len(corners))
    places = (np.repeat(unknowns, 8, axis=1).ravel(), np.tile(unknowns, 8).ravel())
    clamped = 2 * len(y)
    stiffness = sp.csr_matrix((values, places))[clamped:, clamped:]
    load = np.zeros(stiffness.shape[0])
    load[-1] = -1
    return stiffness, load, nodes[len(y) :]


def rigid_body_modes(nodes):
    modes = np.zeros((len(nodes), 2, 3))
    modes[:, 0, 0] = modes[:, 1, 1] = 1
    modes[:, 0, 2], modes[:, 1, 2] = -nodes[:, 1], nodes[:, 0]
    return modes.reshape(-1, 3)
