"""Small magnetostatic cases, and meshes of bricks for them."""

import itertools
import math

import numpy as np
from runs import HEX, QUAD, gmsh_text

MU0 = 4e-7 * math.pi
AIR, BODY, BOTTOM, TOP = 1, 2, 11, 12
SQUARE = ((0, 0), (1, 0), (1, 1), (0, 1))


def magnetic_case(yoke, text, name="case.toml"):
    return yoke.folder / yoke.save(name, f'problem.physics = "magnetostatics"\n{text}')


def mirrored(*stations):
    return [*(-station for station in reversed(stations)), 0, *stations]


def bricks(xs, ys, zs, is_body, bend=lambda *place: place):
    """A mesh of AIR and BODY. The body's faces on the first and last of `zs` are BOTTOM and TOP."""
    tags = 1 + np.arange(len(xs) * len(ys) * len(zs)).reshape(len(xs), len(ys), len(zs))
    nodes = {tags[i, j, k]: bend(xs[i], ys[j], zs[k]) for i, j, k in np.ndindex(tags.shape)}
    cells = []
    for i, j, k in itertools.product(*(range(count - 1) for count in tags.shape)):
        lower, upper = ([tags[i + di, j + dj, level] for di, dj in SQUARE] for level in (k, k + 1))
        centre = [(axis[n] + axis[n + 1]) / 2 for axis, n in ((xs, i), (ys, j), (zs, k))]
        cells.append((HEX, BODY if is_body(*centre) else AIR, *lower, *upper))
        if is_body(*centre) and k == 0:
            cells.append((QUAD, BOTTOM, *lower))
        if is_body(*centre) and k == len(zs) - 2:
            cells.append((QUAD, TOP, *upper))
    return gmsh_text(nodes, cells)


def wire_case(yoke, text=""):
    """A bar of 0.2 by 0.2 along z, which carries 50 A through a box that is 3 high."""
    across = mirrored(0.1, 0.2, 0.5)
    mesh = bricks(across, across, [0, 1, 2, 3], lambda x, y, _: max(abs(x), abs(y)) < 0.1)
    coil = f"coil.{BODY} = {{ ampere_turns = 50, inlet = {BOTTOM}, outlet = {TOP} }}"
    return magnetic_case(yoke, f"mesh.file = '{yoke.save('wire.msh', mesh)}'\n{coil}\n{text}")
