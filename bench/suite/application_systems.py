"""Systems as applications produce them. README.md describes each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import scipy.spatial

from .grids import (
    Array,
    Matrix,
    Random,
    Shape,
    System,
    along,
    difference,
    faces,
    laplacian,
    smooth_noise,
)

# The sides of a reservoir's cells, the vertical one first.
CELL = (2.0, 10.0, 20.0)


def cell_widths(shape: Shape) -> list[Array]:
    return [np.full(n, h) for n, h in zip(shape, CELL, strict=True)]


def rock(rng: Random, shape: Shape) -> tuple[Matrix, Array]:
    """Thin layers of channels in shale, over some eight decades, in flat cells."""
    channels = np.abs(smooth_noise(rng, shape, (0.5, 12, 3))) < 0.35
    flat = 10 ** (np.where(channels, 2.5, -1.0) + 0.7 * smooth_noise(rng, shape, (0.5, 4, 2)))
    return faces([flat * np.where(channels, 0.3, 1e-3), flat, flat], cell_widths(shape))


def wells(shape: Shape) -> Array:
    """One injector in the middle and a producer in each corner, through all layers."""
    rate = np.zeros(shape)
    rate[:, [0, 0, -1, -1], [0, -1, 0, -1]] = -1
    rate[:, shape[1] // 2, shape[2] // 2] = 4
    return rate.ravel()


def plane(n: int, rng: Random) -> System:
    return System(laplacian((n, n)), rng.random(n * n))


def boundary_layer(n: int, rng: Random) -> System:
    wall = np.geomspace(1e-4, 1, n // 2) / n
    widths = [np.geomspace(1, 8, 2 * n) / n, np.r_[wall, wall[::-1]], np.full(n, 1 / n)]
    shape = tuple(map(len, widths))
    jump, weight = faces([np.ones(shape)] * 3, widths)
    outlet = np.zeros(shape)
    outlet[-1] = 2 * np.outer(widths[1], widths[2]) / widths[0][-1]
    volume = np.einsum("i,j,k->ijk", *widths).ravel()
    return System(
        jump.T @ sp.diags(weight) @ jump + sp.diags(outlet.ravel()),
        volume * rng.normal(size=volume.size),
    )


def pressure(shape: Shape, jump: Matrix, weight: Array) -> System:
    return System(
        jump.T @ sp.diags(weight) @ jump + sp.diags(100.0 * (wells(shape) < 0)),
        wells(shape).clip(0),
    )


def reservoir(n: int, rng: Random) -> System:
    return pressure((n, 3 * n, n), *rock(rng, (n, 3 * n, n)))


def spe10(layers: int, file: Path) -> System:
    field = np.load(file)
    flat, vertical = (field[key][-layers:].astype(float) for key in ("horizontal", "vertical"))
    return pressure(flat.shape, *faces([vertical, flat, flat], cell_widths(flat.shape)))


def neighbours(n: int, rng: Random) -> System:
    centres = rng.normal(size=(30, 5))
    points = centres[rng.integers(30, size=n)] + 0.4 * rng.normal(size=(n, 5))
    distance, nearest = scipy.spatial.cKDTree(points).query(points, 9, workers=-1)
    weight = np.exp(-((distance[:, 1:] / np.median(distance[:, 4])) ** 2)) + 1e-6
    graph = sp.csr_matrix((weight.ravel(), nearest[:, 1:].ravel(), 8 * np.arange(n + 1)), (n, n))
    graph = graph.maximum(graph.T)
    labelled = rng.random(n) < 1e-3
    return System(
        sp.diags(graph @ np.ones(n) + labelled + 1e-8) - graph, labelled * rng.normal(size=n)
    )


def cubic(n: int, rng: Random) -> System:
    knots = np.array([-1, -(0.2**0.5), 0.2**0.5, 1])
    x, weight = np.polynomial.legendre.leggauss(4)
    inverse = np.linalg.inv(np.vander(knots, increasing=True))
    value = np.vander(x, 4, increasing=True) @ inverse
    slope = (np.vander(x, 3, increasing=True) * [1, 2, 3]) @ inverse[1:]
    ids = 3 * np.arange(n)[:, None] + np.arange(4)

    def line(basis: Array) -> Matrix:
        entries = np.tile((basis.T * weight @ basis).ravel(), n)
        places = (ids.repeat(4, 1).ravel(), np.tile(ids, 4).ravel())
        return sp.csr_matrix((entries, places))[1:, 1:]

    k, m = line(slope), line(value)
    matrix = sp.kron(k, sp.kron(m, m), "csr") + sp.kron(m, sp.kron(k, m) + sp.kron(m, k), "csr")
    return System(matrix, rng.random(matrix.shape[0]))


def plate(n: int, rng: Random) -> System:
    edge = np.zeros(n)
    edge[[0, -1]] = 2
    line = laplacian((n, n))
    matrix = line @ line + sp.diags(np.add.outer(edge, edge).ravel())
    return System(matrix, matrix @ rng.random(n * n))


def oseen(n: int, rng: Random, reynolds: float = 200) -> System:
    def wind(axis: int, at: Sequence[Array]) -> Array:
        x, y, _ = (np.pi * a for a in at)
        return [np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y), 0 * x][axis].ravel()

    momentum, divergence = [], []
    for own in range(3):
        sizes = [n - (axis == own) for axis in range(3)]
        at = np.meshgrid(*[(np.arange(s) + 0.5 + 0.5 * (s < n)) / n for s in sizes], indexing="ij")
        slope = [
            along(a, sp.diags([-0.5, 0.5], [-1, 1], (s, s)), sizes) for a, s in enumerate(sizes)
        ]
        carried = sum(sp.diags(wind(a, at)) @ slope[a] for a in range(3))
        momentum.append(n * laplacian(sizes) / reynolds + carried)
        divergence.append(along(own, difference(n), (n, n, n)).T)
    b = sp.hstack(divergence, "csr")[1:]  # One pressure is held.
    matrix = sp.bmat([[sp.block_diag(momentum), b.T], [b, None]])
    return System(matrix, np.r_[rng.normal(size=b.shape[1]), np.zeros(b.shape[0])])


def darcy(n: int, rng: Random) -> System:
    shape, mass, divergence = (n, n, n), [], []
    resistance = sp.diags(10 ** smooth_noise(rng, shape, 2).ravel())
    for axis in range(3):
        low, high = (along(axis, sp.eye(n, n + 1, k), shape) for k in (0, 1))
        mass.append(
            (low.T @ resistance @ (2 * low + high) + high.T @ resistance @ (low + 2 * high)) / 6
        )
        divergence.append(high - low)
    b = sp.hstack(divergence)
    return System(
        sp.bmat([[sp.block_diag(mass), b.T], [b, None]]), np.r_[np.zeros(b.shape[1]), wells(shape)]
    )


def two_phase(n: int, rng: Random) -> System:
    shape = (n, 3 * n, n)
    jump, weight = rock(rng, shape)
    rate = wells(shape)
    at = np.indices(shape).reshape(3, -1).T * CELL
    distance = np.linalg.norm((at - at[rate > 0][0])[:, 1:], axis=1)
    water = 0.1 + 0.8 * np.exp(-((distance / (6 * n)) ** 2))
    drop = jump @ (
        np.log1p(distance) + 0.01 * at[:, 0] + 0.02 * smooth_noise(rng, shape, 2).ravel()
    )
    upstream = (sp.diags(np.sign(drop + 1e-30)) @ jump).minimum(0) * -1
    blocks = []
    for sign, saturation, viscosity in ((1, water, 0.3), (-1, 1 - water, 3.0)):
        mobility, slope = saturation**2 / viscosity, 2 * sign * saturation / viscosity
        pressure = jump.T @ sp.diags(weight * (upstream @ mobility)) @ jump
        pressure += sp.diags(1e-5 * saturation + 100 * mobility * (rate < 0))
        transport = jump.T @ sp.diags(-weight * drop) @ upstream @ sp.diags(slope)
        blocks.append([pressure, transport + 8 * sign * sp.identity(len(rate))])
    order = np.arange(2 * len(rate)).reshape(2, -1).T.ravel()
    return System(sp.bmat(blocks, "csr")[order][:, order], np.c_[rate.clip(0), 0 * rate].ravel())


def phase_field(n: int, rng: Random) -> System:
    size, phase = n**3, np.tanh(3 * smooth_noise(rng, (n, n, n), 4)).ravel()
    flow, eye = laplacian((n, n, n), walls=False), sp.identity(size)
    matrix = sp.bmat([[eye, 2 * flow], [-sp.diags(3 * phase**2 - 1) - 2 * flow, eye]])
    return System(matrix, np.r_[np.zeros(size), phase**3 - phase + 2 * flow @ phase])


def control(n: int, rng: Random) -> System:
    size, state = n * n, n * n * laplacian((n, n))
    active = smooth_noise(rng, (n, n), n / 20).ravel() > 0.5
    barrier = sp.diags(1e-6 + 10 ** (np.where(active, 4, -8) + rng.uniform(-1, 1, size)))
    eye = sp.identity(size)
    matrix = sp.bmat([[eye, None, state], [None, barrier, -eye], [state, -eye, None]])
    return System(matrix, matrix @ rng.random(3 * size))


def wave(n: int, rng: Random) -> System:
    speed = 1 + 0.5 * np.linspace(0, 1, n)[:, None] + 0.1 * smooth_noise(rng, (n, n), n / 30)
    depth = np.clip(1 - np.minimum(np.arange(n), np.arange(n)[::-1]) / 30, 0, 1) ** 2
    number = (2 * np.pi / 15 / speed) ** 2 * (1 + 1j * np.add.outer(depth, depth))
    source = np.zeros((n, n), complex)
    source[min(40, n // 2), n // 2] = 1
    return System(laplacian((n, n)) - sp.diags(number.ravel()), source.ravel())


def maxwell(n: int, rng: Random) -> System:
    def edges(axis: int) -> Shape:
        return [n - (a != axis) for a in range(3)]

    step = sp.diags([1.0, -1.0], [0, -1], (n, n - 1))
    curl = sp.bmat(
        [
            [
                None if i == j else (-1) ** ((j - i) % 3) * along(3 - i - j, step, edges(j))
                for j in range(3)
            ]
            for i in range(3)
        ]
    )
    permittivity = np.concatenate(
        [np.where(np.indices(edges(a))[0] < n / 4, 4 + 0.1j, 1).ravel() for a in range(3)]
    )
    source = np.zeros(len(permittivity), complex)
    source[rng.integers(len(source), size=5)] = 1
    return System(curl.T @ curl - (2 * np.pi * 1.3 / n) ** 2 * sp.diags(permittivity), source)


def circuit(n: int, rng: Random) -> System:
    size = n * n
    jump, weight = faces([10 ** rng.uniform(-1, 1, (n, n))] * 2, [np.ones(n)] * 2)
    pads = sp.identity(size, format="csr")[rng.choice(size, size // 400, replace=False)]
    at = rng.integers(n + 3, size - n - 3, size // 10)
    gate = at + rng.choice([-n - 2, -2, 3, n + 2], len(at))
    gain = sp.coo_matrix((10 ** rng.uniform(-2, 0.5, len(at)), (at, gate)), (size, size))
    conductance = jump.T @ sp.diags(weight) @ jump + gain + 1e-4 * sp.identity(size)
    return System(
        sp.bmat([[conductance, pads.T], [pads, None]]),
        np.r_[-1e-3 * rng.random(size), np.ones(pads.shape[0])],
    )
