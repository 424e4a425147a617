"""Gives the library what else is known of a system: coordinates, modes, fields and edges."""

from collections.abc import Callable
from typing import Any

import numpy as np

from yoke._arrays import Array, Dense, as_columns, double_type, holds_complex, library_of
from yoke._core import COMPLEX, INDEX_64, Handle
from yoke._matrix import sparse_arrays
from yoke._settings import set_keys


def give_modes(handle: Handle, coords: Any, near_nullspace: Any, nullspace: Any) -> None:
    _give(handle.set_coordinates, coords, "coords")
    _give(handle.set_near_nullspace, near_nullspace, "near_nullspace")
    if isinstance(nullspace, str):
        set_keys(handle, {"nullspace": nullspace})
    else:
        _give(handle.set_nullspace, nullspace, "nullspace")


def give_fields(handle: Handle, given: Any) -> None:
    """Whole numbers of any type serve, as `numpy.zeros` and `numpy.loadtxt` make them."""
    if given is None:
        return
    array = as_columns(given, "fields")
    if holds_complex(array, "fields") or (array.ndim == 2 and array.shape[1] != 1):
        found = f"{array.dtype} of shape {tuple(array.shape)}"
        raise ValueError(f"fields must be one integer for each row, not {found}")
    numbers = _on_host(array, "float64").ravel()
    is_whole = (numbers == np.trunc(numbers)) & (abs(numbers) < 2**53)
    if not is_whole.all():
        row = is_whole.argmin()
        raise ValueError(f"fields has {numbers[row]} in row {row}, but must hold integers")
    integers = numbers.astype(np.int64)
    handle.set_fields(len(integers), integers.ctypes.data, INDEX_64)


def give_gradient(handle: Handle, given: Any) -> None:
    if given is None:
        return
    import scipy.sparse

    matrix = sparse_arrays(given, False, "discrete_gradient")
    is_complex = holds_complex(matrix.values, "discrete_gradient")
    values = _on_host(matrix.values, double_type(is_complex))
    rows, columns = _on_host(matrix.row_indices, "int64"), _on_host(matrix.column_of, "int64")
    if matrix.format == "coo":
        csr = scipy.sparse.csr_matrix((values, (rows, columns)), matrix.shape)
        give_gradient(handle, csr)
        return
    handle.set_discrete_gradient(
        matrix.shape[0],
        matrix.shape[1],
        matrix.entries,
        rows.ctypes.data,
        columns.ctypes.data,
        values.ctypes.data,
        INDEX_64 | COMPLEX * is_complex,
    )


def _on_host(array: Array, type_name: str) -> Array:
    library = library_of(array)
    return library.to_numpy(library.packed(array, type_name, "C"))


def _give(setter: Callable[[int, int, int, int], None], given: Any, name: str) -> None:
    if given is not None:
        array = as_columns(given, name)
        dense = Dense(array, holds_complex(array, name))
        setter(dense.rows, dense.columns, dense.address, dense.flags)
