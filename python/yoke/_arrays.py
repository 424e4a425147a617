"""What Yoke needs of an array library, and which one an object belongs to."""

import importlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeAlias

from yoke import _core

# Of NumPy, CuPy or PyTorch, which share no type.
Array: TypeAlias = Any
Map: TypeAlias = Callable[[Array], Array]
Order: TypeAlias = Literal["C", "F"]

ADAPTERS = {"cupy": "_cupy_arrays", "cupyx": "_cupy_arrays", "torch": "_torch_arrays"}


@dataclass(frozen=True)
class SparseArrays:
    """A matrix as the user's library stores it, in any types and strides."""

    format: Literal["csr", "coo"]
    shape: tuple[int, ...]
    entries: int
    row_indices: Array  # Row starts, or each entry's row.
    column_of: Array
    values: Array
    block_size: int = 1  # Above one, CSR whose entries and indices are of blocks, stored by rows.


class ArrayLibrary(ABC):
    """No method but `assign` changes its arguments, and none copies without need."""

    @abstractmethod
    def is_sparse(self, given: Any) -> bool: ...

    @abstractmethod
    def sparse(self, matrix: Any) -> SparseArrays:
        """Of a sparse or dense matrix with two dimensions."""

    def blocks(self, matrix: Any) -> SparseArrays | None:
        """Of a sparse or dense matrix with two dimensions, if it is stored in square blocks."""
        return None

    @abstractmethod
    def dense(self, given: Any) -> Array: ...

    @abstractmethod
    def type_name(self, array: Array) -> str:
        """Such as "float64"; it differs from that for a foreign byte order."""

    @abstractmethod
    def kind(self, array: Array) -> str:
        """NumPy's letter for the kind of the type."""

    @abstractmethod
    def order(self, array: Array) -> Order | None:
        """None unless the memory holds just the values, with no gaps."""

    @abstractmethod
    def packed(self, array: Array, type_name: str, order: Order) -> Array: ...

    @abstractmethod
    def empty_like(self, array: Array) -> Array: ...

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def gpu_of(self, array: Array) -> int | None: ...

    @abstractmethod
    def to_numpy(self, array: Array) -> Array: ...

    @abstractmethod
    def is_writable_array(self, given: Any) -> bool: ...

    @abstractmethod
    def assign(self, target: Array, source: Array) -> None:
        """The source is this library's, or a packed NumPy array."""

    def mark_changed(self, array: Array) -> None:
        """Tell the library that the array was written through its address."""
        return

    def warn_of_lost_gradient(self, given: Any, name: str) -> None:
        """If the library would differentiate through what is done with the array."""
        return

    def linear_operator(self, rows: int, type_name: str, apply: Map, adjoint: Map) -> Any:
        from scipy.sparse.linalg import LinearOperator

        products = {"matvec": apply, "matmat": apply, "rmatvec": adjoint, "rmatmat": adjoint}
        return LinearOperator((rows, rows), dtype=type_name, **products)


@cache
def _library_of_type(kind: type) -> ArrayLibrary:
    packages = (str(base.__module__).partition(".")[0] for base in kind.__mro__)
    adapter = next((ADAPTERS[name] for name in packages if name in ADAPTERS), "_numpy_arrays")
    library: ArrayLibrary = importlib.import_module(f"yoke.{adapter}").LIBRARY
    return library


def library_of(given: object) -> ArrayLibrary:
    """This imports CuPy or PyTorch only for one of their objects."""
    kind: type = type(given)
    return _library_of_type(kind)


def double_type(is_complex: bool) -> str:
    return "complex128" if is_complex else "float64"


def holds_complex(array: Array, name: str) -> bool:
    """Refuses an array that holds no numbers."""
    kind = library_of(array).kind(array)
    if kind not in "biufc":
        raise ValueError(f"{name} must hold numbers, not values of type {array.dtype}")
    return kind == "c"


def as_columns(given: Any, name: str) -> Array:
    """A dense array of one or two dimensions."""
    try:
        array = library_of(given).dense(given)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not an array: {error}") from error
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{name} must be an array of one or two dimensions, "
            f"not {type(given).__name__} of shape {tuple(array.shape)}"
        )
    return array


class Dense:
    """Columns of doubles, laid out as the C interface takes them."""

    def __init__(self, array: Array, is_complex: bool) -> None:
        self.library = library_of(array)
        self.is_complex = is_complex
        self.order: Order = self.library.order(array) or "F"
        self.array = self.library.packed(array, double_type(is_complex), self.order)
        self.address = self.library.address(self.array)
        self.rows: int = array.shape[0]
        self.columns: int = math.prod(array.shape[1:])

    @property
    def flags(self) -> int:
        return (
            _core.COMPLEX * self.is_complex
            | _core.ROW_MAJOR * (self.order == "C" and self.columns > 1)
            | _core.ON_DEVICE * (self.library.gpu_of(self.array) is not None)
        )
