"""CuPy's matrices and arrays. PyTorch's are in test_tensors.py."""

import numpy as np
import pytest
from problems import (
    EXACT_BLOCKS,
    ITERATIVE,
    ROWS,
    assert_solves,
    convection,
    damped_waves,
    eddy_currents,
    floating_laplacian,
    laplacian,
    random_array,
    scrambled,
    truss,
    two_fields,
)

import yoke

cupy = pytest.importorskip("cupy")
sparse = pytest.importorskip("cupyx.scipy.sparse")
linalg = pytest.importorskip("cupyx.scipy.sparse.linalg")
pytestmark = pytest.mark.skipif(not cupy.is_available(), reason="CuPy finds no GPU")

A = convection()
B = random_array(ROWS)


def on_gpu(a):
    """With the very arrays of a SciPy CSR matrix."""
    arrays = tuple(map(cupy.asarray, (a.data, a.indices, a.indptr)))
    return sparse.csr_matrix(arrays, shape=a.shape)


@pytest.mark.parametrize("dtype", ["float64", "float32", "complex128"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dense"])
def test_formats_and_types(form, dtype):
    a = A.astype(dtype)
    a = cupy.asarray(a.toarray()) if form == "dense" else getattr(sparse, f"{form}_matrix")(a)
    x, _ = yoke.solve(a, cupy.asarray(B), **ITERATIVE)
    assert type(x) is cupy.ndarray
    assert_solves(A, x.get(), B)


@pytest.mark.parametrize("device", ["auto", "cpu", "gpu", "cpu+gpu"])
@pytest.mark.parametrize(("a_on_gpu", "b_on_gpu"), [(True, True), (True, False), (False, True)])
def test_data_and_work_may_be_anywhere(device, a_on_gpu, b_on_gpu):
    a = laplacian(200)
    b = random_array(a.shape[0])
    given_b = cupy.asarray(b) if b_on_gpu else b
    x, report = yoke.solve(on_gpu(a) if a_on_gpu else a, given_b, device=device)
    assert type(x) is type(given_b)
    assert_solves(a, cupy.asnumpy(x), b)
    assert device not in ("cpu", "gpu") or report.device.startswith(device)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_real_system_stays_off_the_host(form):
    a = on_gpu(scrambled(A)).asformat(form)
    x, report = yoke.solve(a, cupy.asarray(B), **ITERATIVE)
    assert_solves(A, x.get(), B)
    assert report.device.startswith("gpu")
    assert report.peak_bytes["cpu"] == 0


def test_inputs_stay_as_they_were():
    halves = scrambled(A)
    a, b, x0 = on_gpu(halves), cupy.asarray(B), cupy.ones(ROWS)
    x, _ = yoke.solve(a, b, x0, device="gpu", **ITERATIVE)
    assert_solves(A, x.get(), B)
    for name in ("data", "indices", "indptr"):
        assert np.array_equal(getattr(a, name).get(), getattr(halves, name))
    assert np.array_equal(b.get(), B)
    assert (x0 == 1).all()


@pytest.mark.parametrize("matrix", [A, damped_waves()], ids=["real", "complex"])
def test_right_hand_sides(matrix):
    real = cupy.asarray(random_array(ROWS, 4))
    waves = cupy.asarray(random_array(ROWS, 4, is_complex=True))
    with yoke.Solver(on_gpu(matrix), device="gpu", **ITERATIVE) as solver:
        for whole in (real, waves):
            for b in (whole, cupy.asfortranarray(whole), whole[:, ::2], whole[::-1, 1]):
                assert_solves(matrix, solver.solve(b)[0].get(), b.get())


def test_time_loop_in_place():
    a = laplacian(200)
    b = random_array(a.shape[0])
    matrix, x = on_gpu(a), cupy.zeros(len(b))
    with yoke.Solver(matrix, device="gpu") as solver:
        for step in range(1, 4):
            matrix.data *= 1.01
            solver.update(matrix)
            result, report = solver.solve(cupy.asarray(b), x, out=x)
            assert result is x
            assert_solves(a * 1.01**step, x.get(), b)
            assert report.initial_residual == pytest.approx(1 if step == 1 else 0.01, rel=1e-3)


def test_guess_and_out_of_other_kinds():
    exact, out = yoke.spsolve(A, B), cupy.zeros(2 * ROWS)[::2]
    assert yoke.solve(on_gpu(A), B, cupy.asarray(exact))[1].initial_residual < 1e-8
    assert yoke.solve(A, cupy.asarray(B), exact, out=out)[1].initial_residual < 1e-8
    assert_solves(A, out.get(), B)


def test_work_on_another_stream_is_awaited():
    a = laplacian(200)
    with yoke.Solver(on_gpu(a), device="gpu") as solver, cupy.cuda.Stream(non_blocking=True):
        b, ballast = cupy.zeros(a.shape[0]), cupy.zeros(10**8)
        for _ in range(50):
            ballast += 1
            b += 1
        x = solver.solve(b)[0].get()
    assert_solves(a, x, np.full(a.shape[0], 50.0))


def test_fields_and_a_discrete_gradient():
    a, fields = two_fields()
    b = random_array(a.shape[0])
    x, report = yoke.solve(on_gpu(a), cupy.asarray(b), fields=cupy.asarray(fields), **EXACT_BLOCKS)
    assert_solves(a, x.get(), b)
    assert report.iterations <= 2

    curl, mass, gradient, coords = eddy_currents()
    hints = {"discrete_gradient": on_gpu(gradient), "coords": cupy.asarray(coords)}
    for factor in (1, 1j):
        a = (curl.T @ curl + factor * mass).tocsr()
        b = a @ random_array(a.shape[0])
        x, report = yoke.solve(on_gpu(a), cupy.asarray(b), device="gpu", **hints, **ITERATIVE)
        assert_solves(a, x.get(), b)
        assert report.iterations <= 20


def test_coordinates_and_modes():
    a, coords = truss()
    b = random_array(a.shape[0])
    settings = {"device": "gpu", "rtol": 1e-6, **ITERATIVE}
    _, from_host = yoke.solve(a, b, coords=coords, **settings)
    _, report = yoke.solve(on_gpu(a), cupy.asarray(b), coords=cupy.asarray(coords), **settings)
    assert abs(report.iterations - from_host.iterations) <= 2

    a = floating_laplacian()
    x, _ = yoke.solve(on_gpu(a), cupy.asarray(B), nullspace=cupy.ones(ROWS), **settings)
    assert_solves(a, x.get(), B - B.mean(), 2e-6)


def test_preconditioner_for_cupy():
    a = on_gpu(laplacian())
    m = yoke.Solver(a, device="gpu", **ITERATIVE).aspreconditioner()
    x, info = linalg.cg(a, cupy.asarray(B), M=m, maxiter=20)
    assert info == 0
    assert_solves(laplacian(), x.get(), B, 1e-4)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("data", np.nan, "(?i)nan|finite"), ("indices", 9999, "column.*9999")],
)
def test_bad_matrix(name, value, cause):
    a = on_gpu(A)
    getattr(a, name)[-1] = value
    with pytest.raises(ValueError, match=cause):
        yoke.solve(a, cupy.asarray(B), device="gpu")


def test_bad_vectors():
    with yoke.Solver(on_gpu(A), device="gpu") as solver:
        with pytest.raises(ValueError, match=r"(?i)nan|finite"):
            solver.solve(cupy.full(ROWS, np.nan))
        with pytest.raises(ValueError, match="same kind as b"):
            solver.solve(cupy.asarray(B), out=np.empty(ROWS))


def test_rounds_do_not_grow_gpu_memory():
    a, b = on_gpu(laplacian(100)), cupy.ones(100**2)

    def free_bytes_after(rounds):
        for _ in range(rounds):
            yoke.solve(a, b, device="gpu")
        yoke.release_memory()
        return cupy.cuda.Device().mem_info[0]

    before = free_bytes_after(3)
    assert before - free_bytes_after(200) < 8 * 2**20
