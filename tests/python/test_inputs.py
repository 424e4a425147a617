"""Each kind of matrix and vector gives the right answer, and stays as it was."""

import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import (
    ITERATIVE,
    ROWS,
    assert_solves,
    convection,
    damped_waves,
    floating_laplacian,
    laplacian,
    random_array,
    relative_residual,
    rigid_modes,
    scrambled,
    truss,
)

import yoke

A = convection()
B = random_array(ROWS)


@pytest.mark.parametrize("kind", ["matrix", "array"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_every_sparse_format(form, kind):
    x, report = yoke.solve(getattr(sp, f"{form}_{kind}")(A), B)
    assert type(x) is np.ndarray
    assert_solves(A, x, B)
    assert report.rows == ROWS


@pytest.mark.parametrize("blocksize", [(4, 4), (2, 4)], ids=str)
@pytest.mark.parametrize("factor", [1, 1 + 1j])
def test_blocks(blocksize, factor):
    a = (factor * A).tobsr(blocksize)
    x, _ = yoke.solve(a, B, **ITERATIVE)
    assert_solves(a, x, B)


def test_square_blocks_are_swept_as_they_are():
    random = np.random.default_rng(1)
    # Their diagonals are zero, and their size is beyond those that are found.
    blocks = random.uniform(1, 2, (5, 12, 12)) * (1 - np.eye(12))
    a = sp.bsr_matrix((blocks, np.arange(5), np.arange(6)))
    b = random_array(60)
    solver = yoke.Solver(a, method="point-implicit", iterations=1)
    assert_solves(a, solver.solve(b)[0], b)
    solver.update(3 * a)
    x, report = solver.solve(b)
    assert_solves(3 * a, x, b)
    assert report.kept == "ordering"


@pytest.mark.parametrize(
    "convert",
    [np.asarray, np.asfortranarray, np.ndarray.tolist, lambda a: a.astype(np.float16)],
    ids=["array", "fortran", "list", "half"],
)
def test_dense_matrix(convert):
    a = convection(5)
    assert_solves(a, yoke.solve(convert(a.toarray()), B[:25])[0], B[:25])


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
@pytest.mark.parametrize("dtype", ["float32", "int8", "int64", "longdouble", "complex64"])
def test_types_of_values(form, dtype):
    x, _ = yoke.solve(A.astype(dtype).asformat(form), B)
    assert x.dtype == (np.complex128 if dtype == "complex64" else np.float64)
    assert_solves(A, x, B)


@pytest.mark.parametrize("starts", ["int32", "int64"])
@pytest.mark.parametrize("columns", ["int32", "int64", "uint16"])
def test_types_of_indices(starts, columns):
    a = A.copy()
    a.indptr, a.indices = a.indptr.astype(starts), a.indices.astype(columns)
    assert_solves(A, yoke.solve(a, B)[0], B)


def test_matrix_with_strides_and_spare_room():
    a = A.copy()
    a.data, a.indices = np.append(a.data, np.nan).repeat(2)[::2], a.indices.repeat(3)[::3]
    assert_solves(A, yoke.solve(a, B)[0], B)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1)


COLUMNS = random_array(2 * ROWS, 6)
RIGHT_HAND_SIDES = {
    "list": B.tolist(),
    "float32": B.astype(np.float32),
    "integers": np.arange(ROWS),
    "booleans": B > 0,
    "other_byte_order": B.astype(B.dtype.newbyteorder()),
    "unaligned": unaligned(B),
    "backwards": B[::-1],
    "broadcast": np.broadcast_to(1.0, ROWS),
    "one_column": B[:, None],
    "c_order": COLUMNS[:ROWS],
    "fortran_order": np.asfortranarray(COLUMNS[:ROWS]),
    "strided": COLUMNS[::2, ::2],
    "complex": random_array(ROWS, is_complex=True),
    "imaginary": 1j * B,
    "complex_c_order": random_array(ROWS, 3, is_complex=True),
    "complex_fortran_order": random_array(3, ROWS, is_complex=True).T,
}


@pytest.mark.parametrize("a", [A, damped_waves()], ids=["real", "complex"])
@pytest.mark.parametrize("name", RIGHT_HAND_SIDES)
def test_right_hand_sides(a, name):
    b = RIGHT_HAND_SIDES[name]
    x, _ = yoke.solve(a, b)
    assert x.dtype == np.result_type(a.dtype, np.asarray(b).dtype, np.float64)
    assert_solves(a, x, np.asarray(b, dtype=x.dtype))


@pytest.mark.parametrize("tolerances", [{"atol": 1e-3}, {"atol": 1e-3, "rtol": 3e-5}])
def test_complex_b_of_a_real_matrix_meets_the_tolerance_as_a_whole(tolerances):
    # Jacobi's method stops just under its tolerance, so two parts, each at atol, would exceed it.
    a, b = A + sp.identity(ROWS), (1 + 1j) * B
    x, _ = yoke.solve(a, b, method="jacobi", **tolerances)
    allowed = max(tolerances["atol"], tolerances.get("rtol", 0) * np.linalg.norm(b))
    assert np.linalg.norm(b - a @ x) <= allowed


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr"])
def test_inputs_stay_as_they_were(form, dtype):
    halves = scrambled(A)
    halves.data = halves.data.astype(dtype)
    a = halves.asformat(form)
    inputs = (a, B.copy(), random_array(ROWS, seed=1), np.ones((ROWS, 1)))
    before = pickle.dumps(inputs)
    x, _ = yoke.solve(*inputs[:3], near_nullspace=inputs[3], **ITERATIVE)
    assert pickle.dumps(inputs) == before
    assert_solves(A, x, B)


@pytest.mark.parametrize("index_type", ["int32", "int64"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_python_copies_no_array_of_doubles(index_type, order):
    a = laplacian(150)
    a.indptr, a.indices = a.indptr.astype(index_type), a.indices.astype(index_type)
    b = np.asarray(random_array(a.shape[0], 2), order=order)
    x = np.zeros_like(b)
    yoke.solve(A, B)
    tracemalloc.start()
    yoke.solve(a, b, x, out=x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < a.indptr.nbytes / 2
    assert_solves(a, x, b)


def test_linear_operator():
    x, _ = yoke.solve(sla.aslinearoperator(A), B, method="gmres")
    assert_solves(A, x, B)
    b = random_array(ROWS, 2, is_complex=True)
    with yoke.Solver(sla.aslinearoperator(A)) as solver:
        solver.update(sla.aslinearoperator(2 * A))
        assert_solves(2 * A, solver.solve(b)[0], b)


def test_coordinates_and_modes_reach_multigrid():
    a, coords = truss()
    b = random_array(a.shape[0])
    settings = {"method": "cg", "preconditioner": "amg", "rtol": 1e-6}
    plain = yoke.solve(a, b, **settings)[1].iterations
    for hint in [
        {"coords": coords},
        {"coords": np.asfortranarray(coords, dtype=np.int32)},
        {"near_nullspace": rigid_modes(coords), "block_size": 2},
    ]:
        x, report = yoke.solve(a, b, **settings, **hint)
        assert_solves(a, x, b, 1e-6)
        assert report.iterations < 0.75 * plain


@pytest.mark.parametrize("nullspace", ["constant", np.ones(ROWS), np.ones((ROWS, 1), int)])
def test_nullspace_is_removed(nullspace):
    a = floating_laplacian()
    x, _ = yoke.solve(a, B + 1, nullspace=nullspace)
    assert_solves(a, x, B - B.mean(), 2e-8)
    assert abs(x.mean()) < 1e-12


@pytest.mark.parametrize(
    "b",
    [B, B[:, None], COLUMNS[:ROWS], sp.csc_matrix(B[:, None]), sp.eye(ROWS, 40, format="csr")],
    ids=["vector", "column", "columns", "sparse_column", "sparse_columns"],
)
@pytest.mark.parametrize("kind", [sp.csr_matrix, sp.csc_array])
@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_spsolve_returns_what_scipy_does(kind, b):
    x, expected = yoke.spsolve(kind(A), b, "COLAMD", use_umfpack=False), sla.spsolve(kind(A), b)
    assert (type(x), x.shape, x.dtype) == (type(expected), expected.shape, expected.dtype)
    assert abs(x - expected).max() < 1e-8


def test_spsolve_passes_on_warnings():
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (ROWS, ROWS))
    beam, load = line @ line, 1 + B / 10
    with pytest.warns(RuntimeWarning, match="rounding|precision"):
        x = yoke.spsolve(beam, load)
    assert 1e-8 < relative_residual(beam, x, load) < 1e-4
