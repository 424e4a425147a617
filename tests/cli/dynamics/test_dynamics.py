"""Explicit elastodynamics: its answers."""

import itertools
import json
from functools import cache

import meshio
import numpy as np
import pytest
import scipy.linalg
from checks import assert_holds, name_of
from places import Place
from program import placement, relative_error, usable_gpus
from runs import CASES, CPU, HEX, ONE_THREAD, QUAD, TET, TRIANGLE, gmsh_text, places, run_case

CHECKS = json.loads((CASES / "expected_dynamic.json").read_text())
PLACES = {place.name: place for place in places()}
CUBE = np.array(
    [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]
)
SIX_TETS = [[0, 1, 2, 6], [0, 2, 3, 6], [0, 3, 7, 6], [0, 7, 4, 6], [0, 4, 5, 6], [0, 5, 1, 6]]


def dynamics(yoke, text):
    return yoke.folder / yoke.save("case.toml", f'problem.physics = "elastodynamics"\n{text}')


@pytest.fixture(scope="module")
def report_of(tmp_path_factory):
    @cache
    def run_once(place, assignments):
        program = PLACES[place].program(tmp_path_factory.mktemp("run"))
        return run_case(program, CASES / "graded_bar.toml", *assignments)

    return lambda place, assignments: run_once(place, tuple(assignments))


@pytest.mark.parametrize("check", CHECKS, ids=name_of)
@pytest.mark.parametrize("place", PLACES)
def test_expected_figure(report_of, place, check):
    assert_holds(check, lambda assignments: report_of(place, assignments))


def crooked_block(shape):
    """Gmsh's text of 4 x 3 x 2 uneven cells, with x = 0 in group 2 and z = 2 in group 3."""
    grid = list(itertools.product(range(5), range(4), range(3)))
    tags = {place: tag for tag, place in enumerate(grid, start=1)}
    points = np.array(grid) + np.random.default_rng(1).uniform(-0.15, 0.15, (len(grid), 3))
    cells = []
    for low in itertools.product(range(4), range(3), range(2)):
        cube = np.array([tags[tuple(corner)] for corner in CUBE + low])
        cells += [(HEX, 1, *cube)] if shape == "hex" else [(TET, 1, *cube[t]) for t in SIX_TETS]
        for group, face, is_outer in (2, [0, 3, 7, 4], low[0] == 0), (3, [4, 5, 6, 7], low[2] == 1):
            halves = [(TRIANGLE, group, *cube[face][t]) for t in ([0, 1, 2], [0, 2, 3])]
            cells += is_outer * ([(QUAD, group, *cube[face])] if shape == "hex" else halves)
    return points, cells, gmsh_text(dict(enumerate(points, start=1)), cells)


def shape_functions(corners):
    """Their values, their slopes and the weight, at each point of a rule."""
    if corners in ("triangle", "tet"):
        size = 2 if corners == "triangle" else 3
        slopes = np.vstack([-np.ones(size), np.eye(size)])
        for values in (1 - np.eye(3)) / 2 if size == 2 else [np.full(4, 1 / 4)]:
            yield values, slopes, 1 / 6
        return
    ends = CUBE if corners == "hex" else CUBE[:4, :2]
    for point in 0.5 + (ends - 0.5) / np.sqrt(3):
        factors = np.where(ends, point, 1 - point)
        values = factors.prod(axis=1)
        yield values, values[:, None] / factors * (2 * ends - 1), 1 / len(ends)


class PlainBlock:
    """The assembled matrices of the case below."""

    def __init__(self, shape):
        self.points, cells, self.mesh = crooked_block(shape)
        count = len(self.points)
        self.stiffness = np.zeros((count, 3, count, 3))
        self.mass, self.volume = np.zeros((2, count))
        self.push = np.zeros((count, 3))
        self.is_held = np.zeros(count, bool)
        for kind, group, *tags in cells:
            nodes = np.array(tags) - 1
            if group == 1:
                self.add_solid(shape, nodes)
            elif group == 2:
                self.is_held[nodes] = True
            else:
                for values, slopes, weight in shape_functions(
                    "quad" if kind == QUAD else "triangle"
                ):
                    normal = np.cross(*(slopes.T @ self.points[nodes]))
                    y = values @ self.points[nodes, 1]
                    self.push[nodes] += weight * y * np.outer(values, normal)
        self.stiffness = self.stiffness.reshape(3 * count, -1)

    def add_solid(self, shape, nodes):
        x, y, z = self.points[nodes].mean(axis=0)
        young, poisson, density = 5 + x * y, 0.1 + z / 8, 2 + np.sin(x)
        mu = young / (2 + 2 * poisson)
        lame = 2 * mu * poisson / (1 - 2 * poisson)
        for values, slopes, weight in shape_functions(shape):
            tangents = self.points[nodes].T @ slopes
            g = slopes @ np.linalg.inv(tangents)
            volume = weight * abs(np.linalg.det(tangents))
            block = lame * np.einsum("ai,bj->aibj", g, g) + mu * np.einsum("aj,bi->aibj", g, g)
            block += mu * np.einsum("ak,bk,ij->aibj", g, g, np.eye(3))
            self.stiffness[np.ix_(nodes, range(3), nodes, range(3))] += volume * block
            self.mass[nodes] += density * volume * values
            self.volume[nodes] += volume * values

    def stable_step(self):
        is_free = np.ones((len(self.mass), 3), bool)
        is_free[self.is_held, :2] = False
        free = is_free.ravel()
        mass = np.diag(np.repeat(self.mass, 3)[free])
        return 2 / np.sqrt(scipy.linalg.eigvalsh(self.stiffness[np.ix_(free, free)], mass)[-1])

    def motion(self, step, steps):
        x, y, _ = self.points.T

        def acceleration(u, t):
            force = -(self.stiffness @ u.ravel()).reshape(-1, 3) - t * self.push
            force += np.outer(self.volume, [np.cos(t), 0, -1])
            return force / self.mass[:, None]

        u = np.outer(x, [0.01, 0, 0.02])
        v = np.outer(y, [0, 0.1, 0])
        for k in range(steps + 1):
            u[self.is_held, 0] = 0.25
            u[self.is_held, 1] = y[self.is_held] * np.sin(k * step)
            v += acceleration(u, k * step) * (step / 2 if k in (0, steps) else step)
            u += step * v * (k < steps)
        v[self.is_held, 0] = 0
        v[self.is_held, 1] = y[self.is_held] * np.cos(steps * step)
        return u, v


BLOCK = """
mesh.file = "block.msh"
problem.element = "linear"
material.all.young = "5 + x*y"
material.all.poisson = "0.1 + z/8"
material.all.density = "2 + sin(x)"
material.all.body_force = ["cos(t)", 0, -1]
boundary.2.displacement = { x = 0.25, y = "y*sin(t)" }
boundary.3.pressure = "t*y"
initial = { displacement = ["0.01*x", 0, "0.02*x"], velocity = [0, "0.1*y", 0] }
time = { end = 15, step = 0.05 }
output.file = "block.vtu"
"""


def on_gpu_alone():
    return [
        Place(gpu, ("--device", gpu, *ONE_THREAD, *placement(parts=5))) for gpu in usable_gpus()
    ]


def split_evenly():
    options = (*ONE_THREAD, *placement(parts=4, gpu_share=0.5))
    return [
        Place(f"half_{gpu}", ("--device", f"cpu+{gpu}", *options), ((),) * 2)
        for gpu in usable_gpus()
    ]


@pytest.mark.parametrize("shape", ["tet", "hex"])
@pytest.mark.parametrize("place", [CPU, *on_gpu_alone(), *split_evenly()], ids=str)
def test_steps_are_those_of_the_assembled_matrices(tmp_path, place, shape):
    yoke = place.program(tmp_path)
    plain = PlainBlock(shape)
    yoke.save("block.msh", plain.mesh)
    report = run_case(yoke, dynamics(yoke, BLOCK))
    assert report["stable_step"] / plain.stable_step() == pytest.approx(0.995, abs=1e-3)

    written = meshio.read(tmp_path / "block.vtu")
    order = [np.linalg.norm(written.points - point, axis=1).argmin() for point in plain.points]
    u, v = plain.motion(0.05, 300)
    assert relative_error(written.point_data["displacement"][order], u) < 1e-11
    assert relative_error(written.point_data["velocity"][order], v) < 1e-11
    history = report["energy"]["history"]
    assert history["time"][-1] == 15
    assert history["kinetic"][-1] == pytest.approx(plain.mass @ (v**2).sum(axis=1) / 2)
    assert history["strain"][-1] == pytest.approx(u.ravel() @ plain.stiffness @ u.ravel() / 2)
    assert report["extrema"]["velocity"]["max"] == pytest.approx(np.linalg.norm(v, axis=1).max())


# A wave of speed 2 runs into a bar at rest, whose end is pulled by a stress of 3 sin(5 t)^2.
WAVE = """
mesh.box = { upper = [4, 0.1, 0.2], cells = [50, 1, 1] }
material.all = { young = 8, poisson = 0, density = 2 }
time.end = 1
output.probes.here = [0.81, 0.03, 0.11]
"""
PULLS = {
    "traction": 'boundary.xmin.traction=["-3*sin(5*t)^2", 0, 0]',
    "force": 'boundary.xmin.force=["-0.06*sin(5*t)^2", 0, 0]',
    "pressure": "boundary.xmin.pressure=-3*sin(5*t)^2",
    "displacement": "boundary.xmin.displacement.x=-0.75*(t/2 - sin(10*t)/20)",
}


@pytest.mark.parametrize("shape", ["tet", "hex"])
@pytest.mark.parametrize("pull", PULLS)
@pytest.mark.parametrize(("element", "refine"), [("linear", 2), ("quadratic", 1)])
def test_a_wave_in_a_bar(cpu, element, refine, pull, shape):
    changes = [f"mesh.box.shape={shape}", f"problem.element={element}", f"mesh.refine={refine}"]
    report = run_case(cpu, dynamics(cpu, WAVE), PULLS[pull], *changes)
    since = 1 - 0.81 / 2
    here = report["probes"]["here"]
    assert here["displacement"][0] == pytest.approx(
        -0.75 * (since / 2 - np.sin(10 * since) / 20), rel=2e-3
    )
    assert here["velocity"][0] == pytest.approx(-0.75 * np.sin(5 * since) ** 2, abs=0.01)
    assert 0.85 < report["step"] / report["stable_step"] <= 0.9
    assert report["steps"] * report["step"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("element", "masses"), [("linear", [1, 2, 1]), ("quadratic", [1, 4, 2, 4, 1])]
)
def test_forces_on_a_curve_and_a_point_move_the_centre_of_mass(cpu, element, masses):
    cells = [(HEX, 1, *range(1, 9)), (1, 2, 1, 2), (15, 3, 7)]
    cpu.save("cube.msh", gmsh_text(dict(enumerate(CUBE, start=1)), cells))
    case = """
    mesh = { file = "cube.msh", refine = 1 }
    material.all = { young = 1, poisson = 0.3, density = 4 }
    boundary = { 2.force = [1, 0, 0], 3.force = [0, 2, 0] }
    time.end = 3
    """
    run_case(cpu, dynamics(cpu, case), "output.file=cube.vtu", f"problem.element={element}")
    written = meshio.read(cpu.folder / "cube.vtu")
    stations = np.rint(written.points * (len(masses) - 1)).astype(int)
    shares = (np.array(masses) / sum(masses))[stations].prod(axis=1)
    assert shares @ written.point_data["displacement"] == pytest.approx([9 / 8, 9 / 4, 0])


@pytest.mark.parametrize("size", [1e-9, 1e6])
def test_single_precision_at_any_size_and_far_from_the_origin(cpu, size):
    case = f"""
    mesh.box = {{ lower = [1e6, 0, 0], upper = [1000001, 1, 1], cells = [5, 5, 5], shape = "tet" }}
    mesh.scale = {size}
    material.all = {{ young = 2e11, poisson = 0.3, density = 8000 }}
    boundary.ymin.displacement = {{ x = 0, y = 0, z = 0 }}
    initial.velocity = [1, 0, 0]
    time.end = {size / 1000}
    """
    double, single = (
        run_case(cpu, dynamics(cpu, case), f"time.precision={word}")
        for word in ("double", "single")
    )
    assert single["stable_step"] == pytest.approx(double["stable_step"], rel=1e-4)
    peaks = [report["extrema"]["displacement"]["max"] / size for report in (double, single)]
    assert peaks[1] == pytest.approx(peaks[0], rel=1e-4)


def test_parts_and_their_moves_change_nothing(tmp_path):
    def probes(*options, ranks=()):
        yoke = Place("", (*ONE_THREAD, *options), ranks).program(tmp_path)
        report = run_case(yoke, CASES / "graded_bar.toml", "time.end=6e-4", "mesh.refine=1")
        return report["probes"], report["parts"]

    expected, _ = probes("--device", "cpu", *placement(parts=1))
    assert probes("--device", "cpu", *placement(parts=48))[0] == expected
    assert probes("--device", "cpu", ranks=((),) * 3)[0] == expected
    # The debug device starts with most parts, as a GPU would, and turns out to be the slower.
    found, parts = probes("--device", "cpu+debug")
    assert found == expected
    assert parts["moves"] > 0
    found, parts = probes("--device", "debug", *placement(gpu_memory='"2MiB"'))
    assert found == expected
    assert min(parts["cpu"], parts["gpu"]) > 0
