"""PyTorch's tensors, on the CPU and on a GPU."""

import numpy as np
import pytest
from problems import ITERATIVE, ROWS, assert_solves, convection, damped_waves, random_array

import yoke

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:Sparse:UserWarning")

A = convection()
B = random_array(ROWS)


@pytest.fixture(params=["cpu", "cuda"])
def tensor(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    return lambda array, **options: torch.tensor(array, device=request.param, **options)


def host(x):
    return x.numpy(force=True)


LAYOUTS = {
    "dense": lambda a: a,
    "csr": lambda a: a.to_sparse_csr(),
    "csc": lambda a: a.to_sparse_csc(),
    "coo": lambda a: a.to_sparse_coo(),
    "bsr": lambda a: a.to_sparse_bsr((2, 2)),
}


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32], ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tensor, layout, dtype):
    b = tensor(B, dtype=dtype)
    x, report = yoke.solve(LAYOUTS[layout](tensor(A.toarray(), dtype=dtype)), b, **ITERATIVE)
    assert (report.peak_bytes["cpu"] == 0) == b.is_cuda
    assert (type(x), x.device, x.dtype) == (torch.Tensor, b.device, torch.float64)
    assert_solves(A, host(x), host(b).astype(float))


def test_repeated_entries_are_added_and_left_alone(tensor):
    coo = A.tocoo()
    indices, values = np.tile([coo.row, coo.col], 2), np.tile(coo.data / 2, 2)
    a = torch.sparse_coo_tensor(tensor(indices), tensor(values), A.shape)
    assert_solves(A, host(yoke.solve(a, tensor(B))[0]), B)
    assert not a.is_coalesced()
    assert np.array_equal(host(a._values()), values)


@pytest.mark.parametrize("matrix", [A, damped_waves()], ids=["real", "complex"])
def test_views_of_b(tensor, matrix):
    whole = tensor(random_array(ROWS, 4, is_complex=True))
    with yoke.Solver(tensor(matrix.toarray()).to_sparse_csr()) as solver:
        for b in (whole, whole.t().contiguous().t(), whole[:, 1], whole.conj(), whole.conj().imag):
            assert_solves(matrix, host(solver.solve(b)[0]), host(b))


@pytest.mark.filterwarnings("ignore:b requires a gradient")
def test_kinds_mix(tensor):
    exact = yoke.spsolve(A, B)
    x, report = yoke.solve(A, tensor(B, requires_grad=True), exact[::-1].copy()[::-1])
    assert not x.requires_grad
    assert report.initial_residual < 1e-8
    assert_solves(A, host(x), B)

    x, report = yoke.solve(tensor(A.toarray()).to_sparse_csr(), B, tensor(exact))
    assert type(x) is np.ndarray
    assert report.initial_residual < 1e-8


def test_out(tensor):
    x, strided = tensor(np.zeros(ROWS)), tensor(np.zeros(2 * ROWS))[::2]
    for out in (x, strided):
        assert yoke.solve(A, tensor(B), out, out=out)[0] is out
        assert_solves(A, host(out), B)


def test_autograd_notices_that_out_was_overwritten(tensor):
    weights, x = tensor(B, requires_grad=True), tensor(B)
    loss = (weights * x).sum()
    yoke.solve(A, tensor(B), out=x)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_bad_tensors(tensor):
    with pytest.raises(ValueError, match="not on 'meta'"):
        yoke.solve(A, torch.empty(ROWS, device="meta"))
    with pytest.raises(ValueError, match="writable"):
        yoke.solve(A, tensor(B), out=tensor(B, requires_grad=True))
    with pytest.raises(ValueError, match="two dimensions"):
        yoke.solve(tensor(np.ones((2, 3, 3))).to_sparse_csr(), tensor(B[:3]))
