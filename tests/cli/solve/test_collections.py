"""Public matrices and format samples, from the folder that YOKE_DATA_DIR names."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from program import NO_DIRECT, relative_residual
from systems import random_vector

DATA = Path(os.environ.get("YOKE_DATA_DIR", "")).resolve()
MATRICES = DATA / "matrices"
SAMPLES = DATA / "mm-format"
if not (MATRICES / "index.json").is_file():
    pytest.skip("YOKE_DATA_DIR names no folder with matrices/index.json", allow_module_level=True)

INDEX = {entry["name"]: entry for entry in json.loads((MATRICES / "index.json").read_text())}
DEFINITE = [name for name, entry in INDEX.items() if entry["kind"].startswith("SPD")]
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def read_dense(path):
    contents = scipy.io.mmread(str(path))
    return contents.toarray() if sp.issparse(contents) else contents


def solve_and_verify(yoke, name, *options):
    path = MATRICES / f"{name}.mtx.gz"
    a = scipy.io.mmread(str(path)).tocsr()
    own_rhs = INDEX[name]["rhs"]
    b = read_dense(MATRICES / own_rhs).ravel() if own_rhs else a @ random_vector(a.shape[0])
    solution = yoke.solve(path, b, *options)
    assert solution.report["reason"] == "tolerance"
    assert relative_residual(a, solution.x, b) <= 1.001e-8
    return solution.report


@pytest.mark.parametrize("name", INDEX)
def test_is_solved_with_no_settings(on_device, name):
    assert solve_and_verify(on_device, name)["rows"] == INDEX[name]["rows"]


@pytest.mark.parametrize("name", DEFINITE)
def test_positive_definite_is_solved_without_factoring(on_device, name):
    assert solve_and_verify(on_device, name, *NO_DIRECT)["solver"]["method"] != "direct"


def test_a_singular_matrix_with_no_diagonal_is_solved_without_factoring(cpu):
    solve_and_verify(cpu, "zenios", *NO_DIRECT, "--rtol", 1e-8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("options", [(), NO_DIRECT], ids=["auto", "no direct"])
def test_eigenvalues_that_fade_into_the_null_space_hide_no_error(cpu, options, seed):
    """Besides its null space, it has eigenvalues from 7e-12 up."""
    path = MATRICES / "zenios.mtx.gz"
    a = scipy.io.mmread(str(path)).tocsr()
    exact = np.random.default_rng(seed).standard_normal(a.shape[0])
    solution = cpu.solve(path, a @ exact, *options, code=None)
    used = np.flatnonzero(abs(a).sum(axis=1))
    values, vectors = np.linalg.eigh(a[used][:, used].toarray())
    error = (vectors.T @ (solution.x - exact)[used])[abs(values) > 1e-13]
    is_accurate = np.linalg.norm(error) <= 2e-4 * np.linalg.norm(solution.x)
    assert is_accurate or solution.report["status"] != "converged"


@pytest.mark.parametrize("folder", ["valid", "lenient"])
def test_convert_reads(yoke, folder):
    samples = sorted((SAMPLES / folder).iterdir())
    assert samples
    for sample in samples:
        yoke.run("convert", sample, "out.mtx")
        matrix = sp.csr_matrix(scipy.io.mmread(str(yoke.folder / "out.mtx")))
        if np.iscomplexobj(matrix):  # The collection gives no figures for these.
            assert "complex" in sample.read_text().lower(), sample
            continue
        expected = EXPECTED[f"{folder}/{sample.name}"]
        assert list(matrix.shape) == expected["shape"], sample
        assert np.abs(matrix.data).sum() == pytest.approx(expected["abs_sum"]), sample


def test_convert_refuses_invalid(yoke):
    samples = sorted((SAMPLES / "invalid").iterdir())
    assert samples
    for sample in samples:
        assert sample.name in yoke.run("convert", sample, "out.mtx", code=2).stderr
        assert not (yoke.folder / "out.mtx").exists()
