"""CuPy's arrays and matrices. Each is converted on the GPU that holds it."""

from typing import Any

import cupy
from cupyx.scipy.sparse import csr_matrix, issparse

from yoke._arrays import Array, ArrayLibrary, Map, Order, SparseArrays, double_type, holds_complex


class CupyArrays(ArrayLibrary):
    def is_sparse(self, given: Any) -> bool:
        return bool(issparse(given))

    def sparse(self, matrix: Any) -> SparseArrays:
        values = matrix.data if self.is_sparse(matrix) else matrix
        doubles = double_type(holds_complex(values, "A"))
        with values.device:
            if values.dtype != doubles:
                matrix = matrix.astype(doubles)
            csr = matrix.tocsr() if self.is_sparse(matrix) else csr_matrix(matrix)
            if not csr.has_canonical_format:
                csr = csr.copy()
                csr.sum_duplicates()
        return SparseArrays("csr", csr.shape, csr.nnz, csr.indptr, csr.indices, csr.data)

    def dense(self, given: Any) -> Array:
        if not self.is_sparse(given):
            return cupy.asarray(given) if not isinstance(given, cupy.ndarray) else given
        with given.data.device:
            return given.copy().toarray()  # It would add up the original's duplicates in place.

    def type_name(self, array: Array) -> str:
        return str(array.dtype)

    def kind(self, array: Array) -> str:
        return str(array.dtype.kind)

    def order(self, array: Array) -> Order | None:
        return "C" if array.flags.c_contiguous else "F" if array.flags.f_contiguous else None

    def packed(self, array: Array, type_name: str, order: Order) -> Array:
        with array.device:
            return array.astype(type_name, order=order, copy=False)

    def empty_like(self, array: Array) -> Array:
        with array.device:
            return cupy.empty_like(array)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def gpu_of(self, array: Array) -> int | None:
        return int(array.device.id)

    def to_numpy(self, array: Array) -> Array:
        return array.get()

    def is_writable_array(self, given: Any) -> bool:
        return isinstance(given, cupy.ndarray)

    def assign(self, target: Array, source: Array) -> None:
        with target.device:
            cupy.copyto(target, cupy.asarray(source))

    def linear_operator(self, rows: int, type_name: str, apply: Map, adjoint: Map) -> Any:
        from cupyx.scipy.sparse.linalg import LinearOperator

        products = {"matvec": apply, "matmat": apply, "rmatvec": adjoint, "rmatmat": adjoint}
        return LinearOperator((rows, rows), dtype=type_name, **products)


LIBRARY = CupyArrays()
