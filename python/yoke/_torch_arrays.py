"""PyTorch's tensors, on the CPU or a CUDA GPU."""

import warnings
from typing import Any

import numpy as np
import torch

from yoke._arrays import Array, ArrayLibrary, Order, SparseArrays, double_type


class TorchArrays(ArrayLibrary):
    def is_sparse(self, given: Any) -> bool:
        return bool(given.layout != torch.strided)

    def sparse(self, matrix: Any) -> SparseArrays:
        matrix = _readable(matrix)
        if matrix.layout != torch.sparse_csr:
            matrix = matrix.to(getattr(torch, double_type(matrix.is_complex())))
            # Every layout converts to COO, but not every one straight to CSR.
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # CSR is "beta".
                matrix = matrix.to_sparse_coo().coalesce().to_sparse_csr()
        values = matrix.values()
        shape = tuple(matrix.shape)
        return SparseArrays(
            "csr", shape, len(values), matrix.crow_indices(), matrix.col_indices(), values
        )

    def dense(self, given: Any) -> Array:
        return _readable(given).to_dense()

    def type_name(self, array: Array) -> str:
        return str(array.dtype).removeprefix("torch.")

    def kind(self, array: Array) -> str:
        return "c" if array.is_complex() else "f" if array.is_floating_point() else "i"

    def order(self, array: Array) -> Order | None:
        if array.is_conj() or array.is_neg():
            return None
        return "C" if array.is_contiguous() else "F" if array.t().is_contiguous() else None

    def packed(self, array: Array, type_name: str, order: Order) -> Array:
        array = array.to(getattr(torch, type_name)).resolve_conj().resolve_neg()
        return array.contiguous() if order == "C" else array.t().contiguous().t()

    def empty_like(self, array: Array) -> Array:
        return torch.empty_like(array)

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def gpu_of(self, array: Array) -> int | None:
        return int(array.device.index) if array.is_cuda else None

    def to_numpy(self, array: Array) -> Array:
        return array.numpy(force=True)

    def is_writable_array(self, given: Any) -> bool:
        return _is_addressable(given) and not self.is_sparse(given) and not given.requires_grad

    def assign(self, target: Array, source: Array) -> None:
        # PyTorch warns of an array that is read-only.
        target.copy_(source if torch.is_tensor(source) else torch.from_numpy(np.array(source)))

    def mark_changed(self, array: Array) -> None:
        torch.autograd.graph.increment_version(array)

    def warn_of_lost_gradient(self, given: Any, name: str) -> None:
        if given.requires_grad and torch.is_grad_enabled():
            warnings.warn(
                f"{name} requires a gradient, but none flows through this solve. "
                f"Use yoke.torch.solve, or pass {name}.detach()",
                stacklevel=2,
            )


def _is_addressable(tensor: Any) -> bool:
    return tensor.device.type in ("cpu", "cuda")


def _readable(tensor: Any) -> Any:
    if not _is_addressable(tensor):
        raise ValueError(f"a tensor must be on the CPU or a CUDA GPU, not on '{tensor.device}'")
    return tensor.detach()


LIBRARY = TorchArrays()
