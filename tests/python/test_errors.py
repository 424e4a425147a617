"""Bad input raises an error that names its cause."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from problems import ROWS, assert_solves, laplacian, random_array, relative_residual

import yoke

A = laplacian()
B = random_array(ROWS)


def with_value(array, value, place=7):
    array = array.copy()
    array[place] = value
    return array


def damaged(form, **arrays):
    a = A.asformat(form, copy=True)
    for name, change in arrays.items():
        setattr(a, name, change(getattr(a, name)))
    return a


NOT_FINITE = "(?i)nan|finite"
BAD_MATRICES = {
    "not_square": (A[:, :-1], "square.*576 rows and 575 columns"),
    "vector": (B, r"two dimensions.*\(576,\)"),
    "none": (None, "NoneType"),
    "file_name": ("A.mtx", "str"),
    "ragged": ([[1, 2], [3]], "A is not a valid matrix"),
    "texts": ([["a", "b"], ["c", "d"]], "must hold numbers"),
    "nan": (damaged("csr", data=lambda v: with_value(v, np.nan)), NOT_FINITE),
    "infinity": (damaged("coo", data=lambda v: with_value(v, np.inf)), NOT_FINITE),
    "column_too_large": (damaged("csr", indices=lambda v: with_value(v, 9999)), "column.*9999"),
    "column_negative": (damaged("csr", indices=lambda v: with_value(v, -3)), "column.*-3"),
    "coo_row": (damaged("coo", row=lambda v: with_value(v, 9999)), "row.*9999"),
    "csc_row": (damaged("csc", indices=lambda v: with_value(v, 9999)), "ind.* < 576"),
    "falling_starts": (damaged("csr", indptr=lambda v: with_value(v, 0)), "start"),
    "few_starts": (damaged("csr", indptr=lambda v: v[:-1]), "577 row indices, not 576"),
    "few_values": (damaged("csr", data=lambda v: v[:-1]), "entries, but values"),
    "few_columns": (damaged("csr", indices=lambda v: v[:-1]), "entries, but column indices"),
    "float_columns": (damaged("csr", indices=lambda v: v + 0.5), "must be integers"),
    "oblong_operator": (sla.aslinearoperator(A[:-1]), "square"),
}


@pytest.mark.parametrize("name", BAD_MATRICES)
def test_bad_matrix(name):
    a, cause = BAD_MATRICES[name]
    with pytest.raises(ValueError, match=cause):
        yoke.solve(a, B)


BAD_ARGUMENTS = [
    ({"b": B[:-1]}, "b has 575 rows, but A has 576"),
    ({"b": 1.0}, "b must be an array of one or two dimensions"),
    ({"b": B.reshape(-1, 1, 1)}, r"\(576, 1, 1\)"),
    ({"b": B.astype(str)}, "b must hold numbers"),
    ({"b": with_value(B, np.nan)}, NOT_FINITE),
    ({"x0": B[:-1]}, r"x0 has the shape \(575,\)"),
    ({"x0": with_value(B, np.inf)}, NOT_FINITE),
    ({"out": np.empty(ROWS + 1)}, r"out has the shape \(577,\)"),
    ({"out": np.empty(ROWS, np.float32)}, "out must hold float64, not float32"),
    ({"b": 1j * B, "out": np.empty(ROWS)}, "out must hold complex128"),
    ({"out": np.broadcast_to(0.0, ROWS)}, "writable"),
    ({"out": [0.0] * ROWS}, "writable array"),
    ({"coords": np.ones((ROWS - 1, 2))}, "575"),
    ({"coords": with_value(np.ones((ROWS, 2)), np.nan)}, NOT_FINITE),
    ({"near_nullspace": np.ones((ROWS - 1, 2))}, "575"),
    ({"nullspace": "constants"}, "constant"),
    ({"block_size": 5}, "576.* 5"),
    ({"progress": True}, "progress must be a function"),
    ({"comm": 0}, "mpi4py communicator"),
    ({"rtoll": 1e-3}, "did you mean '.*rtol'"),
    ({"cords": np.ones((ROWS, 2))}, "did you mean 'coords'"),
    ({"reuse": "all"}, "belongs to Solver.update"),
    ({"callback": print}, "use progress="),
    ({"devise": "cpu"}, "did you mean 'device'"),
    ({"method": "gc"}, "unknown value 'gc'"),
    ({"method": "cg' # \"\n"}, "unknown value 'cg' # \""),
    ({"preconditioner": {"cylce": "w"}}, "did you mean '.*preconditioner.cycle'"),
    ({"placement": {"gpu_memory": "lots"}}, "gpu_memory must be a size"),
    ({"rtol": "1e-3"}, "rtol must be"),
    ({"rtol": -1}, "rtol must be"),
    ({"rtol": np.nan}, "rtol must be finite"),
    ({"preconditioner": A}, "preconditioner must be a name, a dict, a function"),
    ({"device": "abacus"}, "abacus"),
    ({"threads": 0}, "threads"),
]


@pytest.mark.parametrize(("arguments", "cause"), BAD_ARGUMENTS, ids=[c for _, c in BAD_ARGUMENTS])
def test_bad_argument(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        yoke.solve(A, **{"b": B, **arguments})


def test_missing_device():
    with pytest.raises(yoke.ResourceError, match=r"(?i)gpu"):
        yoke.solve(A, B, device="gpu:99")


def test_no_convergence_carries_the_best_iterate():
    settings = {"method": "cg", "preconditioner": "none", "max_iterations": 20}
    with pytest.raises(yoke.ConvergenceError) as caught:
        yoke.solve(A, B, **settings)
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error) == error.report.message
    assert (error.report.status, error.report.reason) == ("not_converged", "max_iterations")
    assert error.report.residual == pytest.approx(relative_residual(A, error.x, B))

    x, report = yoke.solve(A, B, check=False, **settings)
    assert report.status == "not_converged"
    assert np.array_equal(x, error.x)


def test_a_failed_set_up_is_a_convergence_error():
    swap = sp.csr_matrix([[0.0, 1.0], [1.0, 0.0]])
    with pytest.raises(yoke.ConvergenceError) as caught:
        yoke.solve(swap, [1.0, 2.0], method="jacobi")
    assert caught.value.report.reason == "setup_failed"


def test_spsolve_refuses_a_singular_system():
    with pytest.raises(yoke.ConvergenceError):
        yoke.spsolve([[1.0, 1.0], [1.0, 1.0]], [1.0, 2.0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda solver: solver.update(laplacian(5)), "25 rows, but the solver has 576"),
        (lambda solver: solver.update(BAD_MATRICES["nan"][0] * 1j), NOT_FINITE),
        (lambda solver: solver.update(2 * A, reuse="some"), "some"),
        (lambda solver: solver.update(sla.aslinearoperator(A)), "operator"),
        (lambda solver: solver.solve(B, method="cg"), "'method' cannot be set for one solve"),
        (lambda solver: solver.solve(B, max_iterations=1, atol=-1), "atol"),
    ],
)
def test_a_refused_call_changes_nothing(call, cause):
    with yoke.Solver(A, allow_direct=False) as solver:
        with pytest.raises(ValueError, match=cause):
            call(solver)
        assert_solves(A, solver.solve(B)[0], B)


def test_a_refused_solve_leaves_out_alone():
    out = np.zeros(ROWS)
    with pytest.raises(ValueError, match=NOT_FINITE):
        yoke.solve(A, with_value(B, np.nan), B, out=out)
    assert not out.any()


def test_closed_solver():
    with yoke.Solver(A) as solver:
        preconditioner = solver.aspreconditioner()
    solver.close()
    for call in (solver.solve, solver.update, preconditioner.matvec):
        with pytest.raises(ValueError, match="closed"):
            call(B)
