"""`yoke.solve` keeps nothing for updates, so it works as the program does."""

import json
import os
import subprocess

import numpy as np
import pytest
import scipy.sparse as sp
from problems import ITERATIVE, laplacian, random_array, truss

import yoke

SYSTEMS = {
    "scalar": lambda: (laplacian(100), False, None),
    "complex_b": lambda: (laplacian(60), True, None),
    "complex": lambda: (laplacian(60) + 0.1j * sp.identity(3600), True, None),
    "nodes": lambda: (truss()[0], False, truss()[1]),
}


def solved_by_program(folder, device, a, b, coords):
    sp.save_npz(folder / "A.npz", sp.csr_matrix(a))
    np.save(folder / "b.npy", b)
    words = f"solve A.npz -b b.npy -o x.npy --report r.json --threads 1 --device {device}".split()
    words += ["--set", "solver.allow_direct=false"]
    if coords is not None:
        np.save(folder / "coords.npy", coords)
        words += ["--coords", "coords.npy"]
    subprocess.run([os.environ["YOKE_PROGRAM"], *words], cwd=folder, check=True, timeout=60)
    return np.load(folder / "x.npy"), json.loads((folder / "r.json").read_text())


@pytest.mark.skipif("YOKE_PROGRAM" not in os.environ, reason="the program is not named")
@pytest.mark.parametrize("device", ["cpu", "debug"])
@pytest.mark.parametrize("name", SYSTEMS)
def test_it_has_the_bits_of_the_program_and_takes_no_more_memory(tmp_path, name, device):
    a, is_complex, coords = SYSTEMS[name]()
    b = random_array(a.shape[0], is_complex=is_complex)
    expected, of_program = solved_by_program(tmp_path, device, a, b, coords)
    x, report = yoke.solve(a, b, coords=coords, device=device, threads=1, **ITERATIVE)
    assert np.array_equal(x, expected)
    for memory in ("cpu", "gpu"):
        assert report.peak_bytes[memory] <= of_program["peak_bytes"][memory]


def test_it_has_the_bits_of_a_solver_and_takes_less_memory():
    a, b = laplacian(100), random_array(100**2)
    settings = {"device": "cpu", **ITERATIVE}
    x, report = yoke.solve(a, b, **settings)
    expected, of_solver = yoke.Solver(a, **settings).solve(b)
    assert np.array_equal(x, expected)
    assert report.peak_bytes["cpu"] < of_solver.peak_bytes["cpu"]


@pytest.mark.parametrize(("rows", "shape"), [(0, (0,)), (0, (0, 3)), (4, (4, 0))])
def test_spsolve_takes_empty_shapes(rows, shape):
    assert yoke.spsolve(sp.csr_matrix(np.eye(rows)), np.zeros(shape)).shape == shape
