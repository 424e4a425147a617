"""yoke.torch.solve, against finite differences and PyTorch's own dense solve."""

import numpy as np
import pytest
from problems import ITERATIVE, convection, damped_waves, random_array

import yoke

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:Sparse:UserWarning")


@pytest.fixture(params=["cpu", "cuda"])
def tensor(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    return lambda array, **options: torch.tensor(array, device=request.param, **options)


def matrix_of(values, a, layout, tensor):
    if layout == "csr":
        return torch.sparse_csr_tensor(tensor(a.indptr), tensor(a.indices), values, a.shape)
    places = tensor(np.array(a.nonzero())).long()
    if layout == "coo":
        return torch.sparse_coo_tensor(places, values, a.shape)
    return values.new_zeros(a.shape).index_put(tuple(places), values)


@pytest.mark.parametrize("layout", ["coo", "csr", "dense"])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        (convection(3), random_array(9)),
        (convection(3), random_array(9, 2, is_complex=True)),
        (damped_waves(3), random_array(9)),
    ],
    ids=["real", "complex b", "complex A"],
)
def test_gradients_agree_with_finite_differences(tensor, layout, a, b):
    if layout == "csr" and np.iscomplexobj(a):
        pytest.skip("PyTorch does not differentiate the making of a complex CSR tensor")

    def solve(values, b):
        return yoke.torch.solve(matrix_of(values, a, layout, tensor), b, rtol=1e-13)

    inputs = tensor(a.data, requires_grad=True), tensor(b, requires_grad=True)
    assert torch.autograd.gradcheck(solve, inputs, nondet_tol=1e-10)
    if layout == "dense":
        assert torch.autograd.gradgradcheck(solve, inputs, fast_mode=True, nondet_tol=1e-10)


@pytest.mark.parametrize("layout", ["coo", "csr"])
def test_a_sparse_leaf_gets_a_gradient_on_its_pattern(tensor, layout):
    a, b = convection(12), tensor(random_array(144))
    leaf = matrix_of(tensor(a.data), a, layout, tensor).requires_grad_()
    dense = tensor(a.toarray(), requires_grad=True)
    yoke.torch.solve(leaf, b, **ITERATIVE).square().sum().backward()
    torch.linalg.solve(dense, b).square().sum().backward()
    assert leaf.grad.layout == leaf.layout
    torch.testing.assert_close(leaf.grad.to_dense(), dense.grad * (dense != 0), rtol=0, atol=1e-5)


def test_steps_with_one_pattern_each_get_their_own_adjoint(tensor):
    a = convection(8)

    def gradient(solve):
        scales, x = tensor([1.0, 2.0, 3.0], requires_grad=True), tensor(random_array(64))
        for step, scale in enumerate(scales):
            values = tensor(a.data + step * (a.data > 0)) * scale
            x = solve(matrix_of(values, a, "coo", tensor), x.tanh())
        return torch.autograd.grad(x.sum(), scales)[0]

    expected = gradient(lambda matrix, b: torch.linalg.solve(matrix.to_dense(), b))
    torch.testing.assert_close(gradient(yoke.torch.solve), expected)


def test_values_that_change_in_place_are_noticed(tensor):
    a, b = tensor(convection(4).toarray(), dtype=torch.float32), tensor(np.ones(16, np.float32))
    for _ in range(2):
        torch.testing.assert_close(yoke.torch.solve(a, b), torch.linalg.solve(a, b))
        a[0, 5] += 1


def test_the_plain_solve_says_what_has_gradients(tensor):
    with pytest.warns(UserWarning, match=r"yoke\.torch\.solve"):
        yoke.solve(convection(3), tensor(np.ones(9), requires_grad=True))


def test_failures_are_raised(tensor):
    a = tensor(convection(6).toarray())
    with pytest.raises(ValueError, match="must be square"):
        yoke.torch.solve(a, tensor(np.ones(3)))
    with pytest.raises(yoke.ConvergenceError):
        yoke.torch.solve(a, tensor(np.ones(36)), method="jacobi", max_iterations=2)


def test_a_backward_pass_that_would_be_dense_is_announced(tensor):
    a = convection(70)
    matrix = matrix_of(tensor(a.data, requires_grad=True), a, "csr", tensor)
    with pytest.warns(UserWarning, match="sparse_coo_tensor"):
        yoke.torch.solve(matrix, tensor(np.ones(70**2)))
