"""Small systems, and the check of an answer."""

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as sla

SIDE = 24
ROWS = SIDE**2
# Without it, the direct solver takes every small system.
ITERATIVE = {"allow_direct": False}


def random_array(*shape, seed=0, is_complex=False):
    generator = np.random.default_rng(seed)
    real = generator.standard_normal(shape)
    return real + 1j * generator.standard_normal(shape) if is_complex else real


def on_square(weights, side):
    line = sp.diags(weights, [-1, 0, 1], (side, side))
    return sp.kronsum(line, line, format="csr")


def laplacian(side=SIDE):
    return on_square([-1.0, 2.0, -1.0], side)


def convection(side=SIDE):
    """Not symmetric, so that a transpose shows, and of whole numbers, so that any type holds it."""
    return on_square([-2.0, 3.0, -1.0], side)


def damped_waves(side=SIDE):
    return (convection(side) + 0.5j * sp.identity(side**2)).tocsr()


def floating_laplacian(side=SIDE):
    """Its null space is the constants."""
    a = laplacian(side)
    return (a - sp.diags(a @ np.ones(side**2))).tocsr()


def truss(length=60, height=8):
    """A cantilever of braced squares with two unknowns a node, and its coordinates."""
    coords = np.array([(x, y) for x in range(length) for y in range(height)], dtype=float)
    a = sp.diags(np.repeat(coords[:, 0] == 0, 2) * 10.0)
    nodes = np.arange(length * height).reshape(length, height)
    for first, second in [
        (nodes[:-1], nodes[1:]),
        (nodes[:, :-1], nodes[:, 1:]),
        (nodes[:-1, :-1], nodes[1:, 1:]),
        (nodes[:-1, 1:], nodes[1:, :-1]),
    ]:
        pick = sp.identity(nodes.size, format="csr")
        direction = coords[second.flat[0]] - coords[first.flat[0]]
        stretch = sp.kron(pick[second.ravel()] - pick[first.ravel()], [direction], format="csr")
        a = a + stretch.T @ stretch
    return a.tocsr(), coords


EXACT_BLOCKS = {
    "method": "gmres",
    "preconditioner": {"method": "fieldsplit", "primal": "direct", "schur": "direct"},
}


def two_fields():
    """Block triangular, so that EXACT_BLOCKS is its inverse if the fields are the right ones."""
    a = laplacian()
    whole = sp.bmat([[a, 3 * sp.identity(ROWS)], [None, a @ a]], "csr")
    order = np.random.default_rng(0).permutation(2 * ROWS)
    return whole[order][:, order], 1 * (order >= ROWS)


def eddy_currents(side=SIDE):
    """The curl on a square's edges, the mass of its conducting half, the gradient and the nodes."""
    step = sp.diags([-1.0, 1.0], [0, 1], (side, side + 1))
    nodes, cells = sp.identity(side + 1), sp.identity(side)
    gradient = sp.vstack([sp.kron(step, nodes), sp.kron(nodes, step)], "csr")
    curl = sp.hstack([-sp.kron(cells, step), sp.kron(step, cells)], "csr")
    coords = np.indices((side + 1, side + 1)).reshape(2, -1).T / side
    return curl, sp.diags(0.1 * (abs(gradient) @ coords[:, 0] < 1)), gradient, coords


def rigid_modes(coords):
    rotation = np.column_stack([-coords[:, 1], coords[:, 0]]).ravel()
    return np.column_stack([np.tile(np.eye(2), (len(coords), 1)), rotation])


def scrambled(a):
    """The same matrix, with each row backwards and each entry as two halves."""
    row_of = np.repeat(np.arange(a.shape[0]), np.diff(a.indptr))
    order = np.lexsort((-a.indices, row_of)).repeat(2)
    return sp.csr_matrix((a.data[order] / 2, a.indices[order], 2 * a.indptr), shape=a.shape)


def relative_residual(a, x, b):
    return np.max(np.linalg.norm(b - a @ x, axis=0) / np.linalg.norm(b, axis=0))


def assert_near(x, a, b, tolerance=1e-6):
    exact = sla.spsolve(sp.csc_matrix(a, dtype=np.result_type(a.dtype, b.dtype)), b)
    assert np.linalg.norm(x - exact) <= tolerance * np.linalg.norm(exact)


def assert_solves(a, x, b, rtol=1e-8):
    assert x.shape == np.shape(b)
    residual = relative_residual(a, x, np.asarray(b))
    assert residual <= 1.001 * rtol, residual
