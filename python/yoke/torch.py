"""A solve that PyTorch differentiates, in the values of A and in b."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from yoke._arrays import Array
from yoke._kept_solvers import KEPT_SOLVERS, check_settings

__all__ = ["solve"]

MOST_DENSE_ROWS = 4096


def solve(A: Array, b: Array, **settings: Any) -> Array:
    """Return the x of A x = b. The backward pass is one solve with the adjoint of A.

    A is a sparse tensor, or a dense one, and b is a vector or rows x k. The gradient of a sparse A
    has its pattern. x has the type of A @ b, and `settings` are those of `yoke.Solver`. The set-up
    is kept for the backward pass, and for later matrices with the same pattern.

    Raises
    ------
    ValueError
        For bad input or an unknown setting.
    yoke.ConvergenceError
        If a solve does not converge, in either pass.
    """
    if not (torch.is_tensor(A) and torch.is_tensor(b) and b.layout == torch.strided):
        raise ValueError("A must be a tensor, and b a dense one")
    if A.ndim != 2 or A.shape[0] != A.shape[1] or b.ndim not in (1, 2) or len(b) != A.shape[0]:
        raise ValueError(
            f"A must be square, and b have its rows, not {tuple(A.shape)} and {tuple(b.shape)}"
        )
    if A.device != b.device:
        raise ValueError(f"A is on {A.device}, but b is on {b.device}")
    check_settings(settings)
    row_of, column_of, values = _entries_of(A)
    dtype = torch.promote_types(values.dtype, b.dtype)
    if not (dtype.is_floating_point or dtype.is_complex):
        dtype = torch.float64
    return _Solve.apply(values, b.to(dtype), _System(row_of, column_of, settings), False)


def _entries_of(A: Array) -> tuple[Array, Array, Array]:
    """In the order of compressed rows, by steps that keep the gradient."""
    if A.layout == torch.strided:
        # Its zeros have gradients too.
        places = torch.arange(A.numel(), device=A.device)
        return places // len(A), places % len(A), A.reshape(-1)
    if A.layout == torch.sparse_csr:
        if type(A.grad_fn).__name__.startswith("SparseCompressed") and len(A) > MOST_DENSE_ROWS:
            warnings.warn(
                "the backward pass of torch.sparse_csr_tensor makes a dense matrix of "
                f"{A.numel() * A.element_size() / 2**30:.3g} GiB. Use torch.sparse_coo_tensor",
                stacklevel=3,
            )
        return torch.repeat_interleave(A.crow_indices().diff().long()), A.col_indices(), A.values()
    if A.layout != torch.sparse_coo and A.requires_grad:
        raise ValueError(f"A needs a gradient, so it must be COO, CSR or dense, not {A.layout}")
    A = A.to_sparse_coo().coalesce()
    if A.sparse_dim() != 2:
        raise ValueError("both dimensions of a sparse A must be sparse")
    return A.indices()[0], A.indices()[1], A.values()


@dataclass(frozen=True)
class _System:
    row_of: Array
    column_of: Array
    settings: Mapping[str, Any]

    def solve(self, values: Array, b: Array, is_adjoint: bool) -> Array:
        def make_matrix() -> Array:
            rows = torch.arange(len(b) + 1, device=b.device)
            starts = torch.searchsorted(self.row_of.contiguous(), rows)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # CSR is "beta".
                return torch.sparse_csr_tensor(
                    starts, self.column_of.long(), values, (len(b), len(b))
                )

        pattern = (self.row_of, self.column_of)
        x = KEPT_SOLVERS.solve(
            pattern, values, make_matrix, b, "conjugate" if is_adjoint else False, self.settings
        )
        return x.to(b.dtype)


class _Solve(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, values: Array, b: Array, system: _System, is_adjoint: bool) -> Array:
        x = system.solve(values.detach().resolve_conj(), b.detach(), is_adjoint)
        context.save_for_backward(values, x)
        context.system, context.is_adjoint = system, is_adjoint
        return x

    @staticmethod
    def backward(context: Any, of_x: Array) -> tuple[Array, Array, None, None]:
        """It is made of differentiable steps, so there are higher derivatives too."""
        (values, x), system = context.saved_tensors, context.system
        of_b = _Solve.apply(values, of_x, system, not context.is_adjoint)
        if not context.needs_input_grad[0]:
            return None, of_b, None, None
        left, right = (x, of_b) if context.is_adjoint else (of_b, x)
        of_values = -left[system.row_of] * right[system.column_of].conj()
        if x.ndim == 2:
            of_values = of_values.sum(1)
        return of_values if values.is_complex() else of_values.real, of_b, None, None
