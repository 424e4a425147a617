"""The user's functions, as a system or as a preconditioner."""

import weakref
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yoke import _core
from yoke._arrays import Map, double_type, holds_complex, library_of
from yoke._ranks import Ranks

Product = Callable[[bytearray], NDArray[np.float64]]


def checked_operator(operator: Any) -> Any:
    if library_of(operator) is not library_of(None):
        raise ValueError("an operator must work on NumPy's arrays; give GPU data as a matrix")
    if operator.shape[0] != operator.shape[1]:
        raise ValueError(f"A must be square, but it has the shape {operator.shape}")
    return operator


def is_complex_operator(operator: Any) -> bool:
    return bool(np.dtype(getattr(operator, "dtype", None)).kind == "c")


def product_of(apply: Map, is_complex: bool, name: str) -> Product:
    type_name = double_type(is_complex)

    def product(x: bytearray) -> NDArray[np.float64]:
        y = np.asarray(apply(np.frombuffer(x, type_name)))
        if holds_complex(y, name) and not is_complex:
            raise ValueError(f"{name} is complex, but the operator's dtype is real")
        return y.astype(type_name, copy=False).ravel().view(np.float64)

    return product


def is_own_preconditioner(given: Any) -> bool:
    """As opposed to the name or the settings of one of Yoke's."""
    return given is not None and not isinstance(given, str | Mapping | int | float)


def give_preconditioner(
    handle: _core.Handle, ranks: Ranks, given: Any, rows: int, has_complex_system: bool
) -> tuple[Product, bool]:
    """Return what must be kept alive, and whether it is complex."""
    with ranks.failing_together():
        if hasattr(given, "aspreconditioner"):
            given = given.aspreconditioner()
        if not callable(given) or library_of(given) is not library_of(None):
            raise ValueError(
                "preconditioner must be a name, a dict, a function, SciPy's LinearOperator or a "
                f"Solver, not {type(given).__name__}. A matrix like A is a preconditioner_matrix"
            )
        if (shape := tuple(getattr(given, "shape", (rows, rows)))) != (rows, rows):
            raise ValueError(f"the preconditioner has the shape {shape}, but A has {rows} rows")
    # A plain function gets the vectors of the system.
    own = is_complex_operator(given) if hasattr(given, "dtype") else has_complex_system
    is_complex = any(ranks.gather(own))
    product = product_of(given, is_complex, "the preconditioner's result")
    # It may refer to its solver, and the collector cannot see into the handle.
    handle.set_preconditioner(rows, weakref.proxy(product), _core.COMPLEX * is_complex)
    return product, is_complex
