"""Help, usage errors, `devices` and `convert`."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from systems import convection, random_vector


@pytest.mark.parametrize("command", [(), ("solve",), ("convert",)])
def test_help_has_examples(yoke, command):
    assert f"Examples:\n  yoke {' '.join(command)}" in yoke.run(*command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "yoke --help"),
        (["slove", "A.mtx"], "did you mean 'solve'?"),
        (["solve"], "A is required"),
        (["solve", "A.mtx", "b.mtx"], "unexpected argument 'b.mtx'"),
        (["solve", "A.mtx", "--maxiter", "5"], "did you mean '--max-iterations'?"),
        (["solve", "A.mtx", "--rtol", "small"], "--rtol"),
        (["solve", "A.mtx", "--rtol", ""], "--rtol"),
        (["solve", "A.mtx", "--threads", "0"], "--threads"),
        (["solve", "A.mtx", "--repeat", "0"], "--repeat"),
        (["solve", "A.mtx", "--block-size", "0"], "--block-size"),
        (["solve", "absent.mtx"], "absent.mtx"),
        (["convert", "A.mtx"], "OUT is required"),
    ],
)
def test_bad_usage_is_exit_2(yoke, arguments, message):
    result = yoke.run(*arguments, code=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_set_does_not_swallow_the_matrix(yoke):
    matrix = yoke.save("A", sp.identity(3))
    assert "direct" in yoke.run("solve", "--set", "solver.method=direct", matrix).stdout


def test_devices_are_listed_usable_or_not(yoke):
    names = {line.split()[0].split(":")[0] for line in yoke.run("devices").stdout.splitlines()}
    assert names == {"cpu", "gpu", "debug"}


def test_an_unknown_device_is_exit_2_and_a_missing_one_exit_3(yoke):
    matrix = yoke.save("A", sp.identity(3))
    assert "tpu" in yoke.refusal(matrix, "--device", "tpu")
    assert "gpu:99" in yoke.refusal(matrix, "--device", "gpu:99", code=3)


@pytest.mark.parametrize("factor", [np.pi, np.pi + 1j / 3], ids=["real", "complex"])
def test_convert_keeps_a_matrix(yoke, factor):
    a = factor * convection(6)
    yoke.run("convert", yoke.save("A", a), "B.mtx.gz")
    yoke.run("convert", "B.mtx.gz", "C.npz")
    assert (scipy.io.mmread(str(yoke.folder / "B.mtx.gz")) != a).nnz == 0
    assert (sp.load_npz(yoke.folder / "C.npz") != a).nnz == 0


def test_convert_keeps_vectors(yoke):
    vectors = random_vector(5, 2)
    yoke.run("convert", yoke.save("v", vectors), "v.mtx")
    yoke.run("convert", "v.mtx", "v.txt")
    yoke.run("convert", "v.txt", "w.npy")
    assert np.load(yoke.folder / "w.npy").tolist() == vectors.tolist()
