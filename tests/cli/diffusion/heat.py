"""Small meshes and figures for the tests of diffusion."""

import itertools

import numpy as np
from runs import HEX, LINE, PRISM, PYRAMID, QUAD, TET, TRIANGLE, gmsh_text

CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
CUBE_FACES = ["1234", "5678", "1265", "2376", "3487", "4158"]
CURVED_TRIANGLE = 9


def extrema(report):
    return report["extrema"]["value"]["min"], report["extrema"]["value"]["max"]


def odd_mesh(kind):
    """One or a few cells that hold the unit square or cube."""
    nodes = dict(enumerate(CORNERS, start=1))
    if kind == "prisms":
        cells = [(PRISM, 1, 1, 2, 3, 5, 6, 7), (PRISM, 1, 1, 3, 4, 5, 7, 8)]
    elif kind == "pyramids":
        nodes[9] = (0.4, 0.5, 0.6)
        cells = [(PYRAMID, 1, *face, 9) for face in CUBE_FACES]
    elif kind == "warped":
        nodes |= {7: (1.6, 1.4, 1.5), 2: (1.3, -0.3, -0.2)}
        cells = [(HEX, 1, *range(1, 9))]
    else:
        places = [(-1, -1), (2, -1), (-1, 2), (0.5, -1.2), (1.1, 1.1), (-1, 0.5)]
        nodes = dict(enumerate(places, start=1))
        cells = [(CURVED_TRIANGLE, 1, *range(1, 7))]
    return gmsh_text(nodes, cells)


def islands(count):
    """Unit squares that are 2 apart along x. The first is group 1 and the others are group 2; their
    left sides are groups 3 and 5, and their right sides 4 and 6."""
    nodes, cells = {}, []
    for k in range(count):
        a, b, c, d = range(4 * k + 1, 4 * k + 5)
        nodes |= {a + n: (2 * k + x, y) for n, (x, y, _) in enumerate(CORNERS[:4])}
        later = k > 0
        cells += [(QUAD, 1 + later, a, b, c, d), (LINE, 3 + 2 * later, a, d)]
        cells.append((LINE, 4 + 2 * later, b, c))
    return gmsh_text(nodes, cells)


def skewed_simplices(axes, side, seed):
    """The unit square or cube, whose inner nodes are moved so that many angles are obtuse."""
    random = np.random.default_rng(seed)
    tags = {point: n for n, point in enumerate(np.ndindex((side + 1,) * axes), start=1)}
    nodes = {}
    for point, tag in tags.items():
        is_inner = np.isin(point, (0, side), invert=True)
        nodes[tag] = tuple((point + is_inner * random.uniform(-0.25, 0.25, axes)) / side)
    cells = []
    for low in np.ndindex((side,) * axes):
        for order in itertools.permutations(np.eye(axes, dtype=int)):
            path = np.cumsum([low, *order], axis=0)
            cells.append((TET if axes == 3 else TRIANGLE, 1, *(tags[tuple(p)] for p in path)))
    return gmsh_text(nodes, cells)
