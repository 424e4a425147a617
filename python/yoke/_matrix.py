"""Checks the user's matrix or operator, and gives it to the library."""

import weakref
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from yoke import _core
from yoke._arrays import ArrayLibrary, SparseArrays, double_type, holds_complex, library_of
from yoke._operators import Product, checked_operator, is_complex_operator, product_of
from yoke._ranks import Ranks


@dataclass(frozen=True)
class System:
    """What a solver remembers of the matrix that the library copied."""

    rows: int  # Of this rank.
    columns: int
    is_complex: bool
    library: ArrayLibrary
    product: Product | None = None  # Of an operator.
    preconditioning: "System | None" = None  # The matrix beside it.


def give_system(
    handle: _core.Handle,
    ranks: Ranks,
    given: Any,
    previous: System | None,
    symmetric: bool = False,
    may_be_updated: bool = True,
) -> System:
    is_operator = hasattr(given, "matvec")
    with ranks.failing_together():
        if not isinstance(symmetric, bool | np.bool_):
            raise ValueError(f"symmetric must be True or False, not {symmetric!r}")
        if symmetric and is_operator:
            raise ValueError("symmetric=True is for one triangle of a matrix, not for an operator")
        matrix = checked_operator(given) if is_operator else sparse_arrays(given, True)
        rows, columns = matrix.shape
        is_complex = (
            is_complex_operator(given) if is_operator else holds_complex(matrix.values, "A")
        )
        if previous is not None and rows != previous.rows:
            raise ValueError(f"the new A has {rows} rows, but the solver has {previous.rows}")
        if previous is not None and is_operator != (previous.product is not None):
            raise ValueError("an update cannot change between a matrix and an operator")

    block_size = 1 if is_operator else matrix.block_size
    facts = ranks.gather((rows, columns, is_complex, is_operator, block_size))
    all_rows, all_columns, all_complex, all_operators, all_block_sizes = zip(*facts, strict=True)
    if len(set(all_operators)) > 1:
        raise ValueError("A is an operator on some ranks and a matrix on others")
    if is_operator:
        product = product_of(given.matvec, any(all_complex), "A x")
        # The operator may refer to its solver, and the collector cannot see into the handle.
        handle.set_operator(rows, weakref.proxy(product), _core.COMPLEX * any(all_complex))
        return System(rows, columns, any(all_complex), library_of(given), product)

    if set(all_columns) != {sum(all_rows)}:
        raise ValueError(
            f"the ranks have {sum(all_rows)} rows in all, so A must have as many columns on each, "
            f"not {next(count for count in all_columns if count != sum(all_rows))}"
            if ranks.are_several
            else f"A must be square, but it has {rows} rows and {columns} columns"
        )
    # The library takes blocks if they are real, and of one size on all ranks.
    if max(all_block_sizes) > 1 and (any(all_complex) or len(set(all_block_sizes)) > 1):
        with ranks.failing_together():
            matrix = sparse_arrays(given, False)
    flags = _core.SYMMETRIC * bool(symmetric) | _core.NO_UPDATES * (not may_be_updated)
    _give_arrays(handle, ranks, matrix, any(all_complex), flags)
    return System(rows, columns, any(all_complex), library_of(given))


def give_with_preconditioner(
    handle: _core.Handle, ranks: Ranks, A: Any, P: Any, previous: System | None, symmetric: bool
) -> System:
    """The library takes A as an operator, and P as the matrix beside it. None keeps the last P."""
    with ranks.failing_together():
        if previous is not None and previous.preconditioning is None:
            raise ValueError("only a solver that was made with a preconditioner_matrix takes one")
        if symmetric:
            raise ValueError("with a preconditioner_matrix, give both triangles")
        operator = checked_operator(A if hasattr(A, "matvec") else _as_operator(A, ranks))
        rows = operator.shape[0]
        if previous is not None and rows != previous.rows:
            raise ValueError(f"the new A has {rows} rows, but the solver has {previous.rows}")
        if P is not None:
            matrix = sparse_arrays(P, True, "preconditioner_matrix")
            is_complex = holds_complex(matrix.values, "preconditioner_matrix")
            if is_complex and not is_complex_operator(operator):
                raise ValueError("A is real, so preconditioner_matrix must be real")
            if matrix.shape[0] != rows:
                raise ValueError(f"preconditioner_matrix has {matrix.shape[0]} rows, but A {rows}")
    beside = previous.preconditioning if previous is not None else None
    if P is not None:
        beside = give_system(handle, ranks, P, beside)
    return replace(give_system(handle, ranks, operator, previous), preconditioning=beside)


def _as_operator(given: Any, ranks: Ranks) -> Any:
    """A copy of the matrix, since a solver does not see later changes of what it was given."""
    import scipy.sparse.linalg

    if ranks.are_several or library_of(given) is not library_of(None):
        raise ValueError(
            "with a preconditioner_matrix, A must be an operator, or SciPy's matrix on one rank"
        )
    type_name = double_type(holds_complex(sparse_arrays(given, False).values, "A"))
    matrix = scipy.sparse.csr_matrix(given, dtype=type_name, copy=True)
    matrix.check_format(full_check=True)
    if not np.isfinite(matrix.data).all():
        raise ValueError("A has a value that is not finite")
    return scipy.sparse.linalg.aslinearoperator(matrix)


def sparse_arrays(given: Any, keeps_blocks: bool, name: str = "A") -> SparseArrays:
    library = library_of(given)
    library.warn_of_lost_gradient(given, name)
    try:
        matrix = given if library.is_sparse(given) else library.dense(given)
        shape = tuple(matrix.shape)
        if len(shape) != 2:
            raise ValueError(f"it is {type(given).__name__} of shape {shape}")
        arrays = (library.blocks(matrix) if keeps_blocks else None) or library.sparse(matrix)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not a valid matrix of two dimensions: {error}") from error

    # The library gets addresses, so it cannot see where an array ends.
    size = arrays.block_size
    row_indices = shape[0] // size + 1 if arrays.format == "csr" else arrays.entries
    if tuple(arrays.row_indices.shape) != (row_indices,):
        raise ValueError(f"{name} needs {row_indices} row indices, not {len(arrays.row_indices)}")
    for part, array, each in (
        ("column indices", arrays.column_of, 1),
        ("values", arrays.values, size * size),
    ):
        if array.ndim != 1 or len(array) < arrays.entries * each:
            raise ValueError(
                f"{name} has {arrays.entries} entries, but {part} of shape {tuple(array.shape)}"
            )
    for indices in (arrays.row_indices, arrays.column_of):
        if library.kind(indices) not in "iu":
            raise ValueError(f"the indices of {name} must be integers, not {indices.dtype}")
    return arrays


def _give_arrays(
    handle: _core.Handle, ranks: Ranks, matrix: SparseArrays, is_complex: bool, flags: int
) -> None:
    library = library_of(matrix.values)
    indices = (matrix.row_indices, matrix.column_of)
    are_wide = any(library.type_name(array) != "int32" for array in indices)
    with ranks.failing_together():
        arrays = [library.packed(array, "int64" if are_wide else "int32", "C") for array in indices]
        arrays.append(library.packed(matrix.values, double_type(is_complex), "C"))
    row_indices, column_of, values = map(library.address, arrays)
    flags |= (
        _core.INDEX_64 * are_wide
        | _core.COMPLEX * is_complex
        | _core.ON_DEVICE * (library.gpu_of(matrix.values) is not None)
    )
    if (size := matrix.block_size) > 1:
        rows, flags = matrix.shape[0] // size, flags | _core.ROW_MAJOR
        handle.set_bsr(rows, matrix.entries, size, row_indices, column_of, values, flags)
        return
    give = handle.set_csr if matrix.format == "csr" else handle.set_coo
    give(matrix.shape[0], matrix.entries, row_indices, column_of, values, flags)
