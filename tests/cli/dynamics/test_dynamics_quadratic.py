"""The default element of elastodynamics."""

import itertools

import meshio
import numpy as np
import pytest
import scipy.linalg
from program import relative_error
from runs import CASES, places, refusal, run_case
from test_dynamics import crooked_block, dynamics, on_gpu_alone


def gauss_rule(corners):
    """Places and weights in a brick or a tetrahedron, which are exact for its matrices."""
    at, weights = np.polynomial.legendre.leggauss(4)
    a, b, c = np.array(list(itertools.product((at + 1) / 2, repeat=3))).T
    weights = np.prod(list(itertools.product(weights / 2, repeat=3)), axis=1)
    if len(corners) == 8:
        axes, points = corners[[1, 3, 4]] - corners[0], [a, b, c]
    else:
        axes, points = corners[1:] - corners[0], [a, b * (1 - a), c * (1 - a) * (1 - b)]
        weights = weights * (1 - a) ** 2 * (1 - b)
    return corners[0] + np.transpose(points) @ axes, weights * abs(np.linalg.det(axes))


def matrices(points, cells, lame, mu, density):
    """The stiffness and the lumped masses, from polynomials through each cell's nodes."""
    is_brick = cells.shape[1] == 27
    powers = np.array([p for p in np.ndindex(3, 3, 3) if is_brick or sum(p) <= 2])
    stiffness, mass = np.zeros((len(points), 3, len(points), 3)), np.zeros(len(points))
    pointwise = min(lame, 24 * mu)

    def terms(at, own=powers):
        return np.prod(at[:, None] ** np.maximum(own, 0), axis=2)

    for nodes in cells:
        at, w = gauss_rule(points[nodes[: 8 if is_brick else 4]])
        inverse = np.linalg.inv(terms(points[nodes]))
        slopes = [(terms(at, powers - d) * (powers @ d)) @ inverse for d in np.eye(3, dtype=int)]
        g = np.stack(slopes, axis=2)
        pairs = np.einsum("q,qai,qbj->aibj", w, g, g)
        mean = np.einsum("q,qai->ai", w, g)
        block = pointwise * pairs + mu * pairs.transpose(0, 3, 2, 1)
        block += mu * np.einsum("akbk,ij->aibj", pairs, np.eye(3))
        block += (lame - pointwise) * np.multiply.outer(mean, mean) / w.sum()
        stiffness[np.ix_(nodes, range(3), nodes, range(3))] += block
        diagonal = w @ (terms(at) @ inverse) ** 2
        mass[nodes] += density * w.sum() * diagonal / diagonal.sum()
    return stiffness.reshape(3 * len(points), -1), np.repeat(mass, 3)


BLOCK = """
mesh.box = { upper = [2, 1, 1.5], cells = [2, 2, 1] }
material.all = { young = 5, density = 2 }
initial.velocity = ["sin(3*y + z)", "x*z", "cos(2*x)"]
time.end = 0.5
output.file = "block.vtu"
"""


@pytest.mark.parametrize(("shape", "ratio"), itertools.product(["tet", "hex"], [0.3, 0.495]))
@pytest.mark.parametrize("place", [places()[0], *on_gpu_alone()], ids=str)
def test_steps_are_those_of_the_assembled_matrices(tmp_path, place, shape, ratio):
    yoke = place.program(tmp_path)
    changes = [f"mesh.box.shape={shape}", f"material.all.poisson={ratio}"]
    report = run_case(yoke, dynamics(yoke, BLOCK), *changes)
    written = meshio.read(tmp_path / "block.vtu")
    mu = 5 / (2 + 2 * ratio)
    lame = 2 * mu * ratio / (1 - 2 * ratio)
    stiffness, mass = matrices(written.points, written.cells[0].data, lame, mu, 2)
    limit = 2 / np.sqrt(scipy.linalg.eigvalsh(stiffness, np.diag(mass))[-1])
    assert report["stable_step"] / limit == pytest.approx(0.995, abs=1e-3)

    x, y, z = written.points.T
    v = np.transpose([np.sin(3 * y + z), x * z, np.cos(2 * x)]).ravel()
    u = np.zeros_like(v)
    for _ in range(report["steps"]):
        v -= report["step"] * (stiffness @ u) / mass
        u += report["step"] * v
    assert relative_error(written.point_data["displacement"].ravel(), u) < 1e-9

    single = run_case(yoke, dynamics(yoke, BLOCK), *changes, "time.precision=single")
    assert single["energy"]["final"] == pytest.approx(report["energy"]["final"], rel=1e-4)


@pytest.mark.parametrize("shape", ["tet", "hex"])
def test_a_pressure_all_around_crooked_cells_balances_their_strain(cpu, shape):
    cpu.save("block.msh", crooked_block(shape)[2])
    case = """
    mesh = { file = "block.msh", refine = 1 }
    material.all = { young = 6, poisson = 0.25, density = 1 }
    boundary = { all.pressure = 0.12, 2.pressure = 0.12, 3.pressure = 0.12 }
    initial.displacement = ["-0.01*x", "-0.01*y", "-0.01*z"]
    time.end = 0.2
    """
    assert run_case(cpu, dynamics(cpu, case))["extrema"]["velocity"]["max"] < 1e-12


def test_a_pressure_follows_curved_faces(cpu):
    """Raised slowly, it gives the displacement of Lame's tube."""
    case = f"""
    mesh.file = '{CASES / "rubber_tube.msh.gz"}'
    material.all = {{ young = 1000, poisson = 0.3, density = 1 }}
    boundary.x0.displacement.x = 0
    boundary.y0.displacement.y = 0
    boundary.ends.displacement.z = 0
    boundary.bore.pressure = "t/20 - sin(pi*t/10)/(2*pi)"
    time.end = 20
    output.probes.bore = [10, 0, 2.5]
    """
    moved = run_case(cpu, dynamics(cpu, case))["probes"]["bore"]["displacement"]
    assert moved[0] == pytest.approx(1.3e-3 * (0.4 * 10 + 40) / 3, rel=0.005)


@pytest.mark.parametrize("shape", ["tet", "hex"])
def test_rubber_bends(cpu, shape):
    """A beam in plane strain starts in its first mode, and has swung out after a quarter period."""
    k, ratio = 1.8751 / 10, 0.499
    omega = k**2 * np.sqrt(1 / (1 - ratio**2) / 12)
    case = f"""
    constants.s = "{k}*x"
    mesh.box = {{ upper = [10, 1, 1], cells = [10, 1, 2], shape = "{shape}" }}
    material.all = {{ young = 1, poisson = {ratio}, density = 1 }}
    boundary.all.displacement.y = 0
    boundary.xmin.displacement = [0, 0, 0]
    initial.velocity = [0, 0, "1e-4*(cosh(s) - cos(s) - 0.7341*(sinh(s) - sin(s)))"]
    time.end = {np.pi / 2 / omega}
    output.probes.tip = [10, 0.5, 0.5]
    """
    tip = run_case(cpu, dynamics(cpu, case))["probes"]["tip"]["displacement"]
    assert tip[2] == pytest.approx(2e-4 / omega, rel=0.04)


def test_the_linear_element_is_named_for_a_long_step_and_warns_of_rubber(cpu):
    changes = ["time={end=1e-5,step=4e-7}"]
    assert 'problem.element = "linear"' in refusal(cpu, CASES / "sway.toml", *changes)
    changes += ["problem.element=linear"]
    assert run_case(cpu, CASES / "sway.toml", *changes)["warnings"] == []
    assert "element" not in refusal(cpu, CASES / "sway.toml", *changes, "time.step=5e-6")
    changes += ["time={end=1e-7}", "material.all.poisson=0.49"]
    assert "locks" in run_case(cpu, CASES / "sway.toml", *changes)["warnings"][0]
