"""Checks b, x0 and out, and lays them out for one call of the library."""

from typing import Any, Literal, TypeAlias

import numpy as np

from yoke import _core
from yoke._arrays import Array, Dense, as_columns, double_type, holds_complex, library_of
from yoke._matrix import System
from yoke._ranks import Ranks

Transposition: TypeAlias = bool | Literal["conjugate"]


class Vectors:
    """The right-hand sides of one call, and the array that it writes.

    An `out` that may share memory with b is written only by `result`.
    """

    def __init__(
        self,
        system: System,
        ranks: Ranks,
        b: Any,
        x0: Any = None,
        out: Any = None,
        transpose: Transposition = False,
    ) -> None:
        with ranks.failing_together():
            self._transposition = _flag_of(transpose)
            library_of(b).warn_of_lost_gradient(b, "b")
            b = as_columns(b, "b")
            if len(b) != system.rows:
                raise ValueError(f"b has {len(b)} rows, but A has {system.rows}")
            is_complex = holds_complex(b, "b") or system.is_complex
            if x0 is not None:
                x0 = _guess_like(b, x0)
                is_complex |= holds_complex(x0, "x0")

        facts = ranks.gather((1 if b.ndim == 1 else b.shape[1], is_complex, x0 is not None))
        all_columns, all_complex, all_guesses = zip(*facts, strict=True)
        if len(set(all_columns)) > 1:
            raise ValueError(f"the ranks' b differ in their columns: {sorted(set(all_columns))}")
        if len(set(all_guesses)) > 1:
            raise ValueError("x0 is given on some ranks, but not on all")

        self._has_guess = x0 is not None
        self._out = out
        with ranks.failing_together():
            self._b = Dense(b, any(all_complex))
            self._x = self._array_for_x(b, x0)

    def arguments(self) -> tuple[int, int, int, int, int]:
        """For the handle's `solve` or `precondition`."""
        b = self._b
        flags = b.flags | _core.GUESS * self._has_guess | self._transposition
        return b.rows, b.columns, b.address, b.library.address(self._x), flags

    def iterate(self) -> Array:
        """What the library wrote, where it wrote it."""
        if self._x is self._out:
            self._b.library.mark_changed(self._out)
        return self._x

    def result(self) -> Array:
        x = self.iterate()
        if self._out is None or x is self._out:
            return x
        self._b.library.assign(self._out, x)
        return self._out

    def _array_for_x(self, b: Array, x0: Array | None) -> Array:
        library = self._b.library
        if self._out is not None:
            self._check_out()
            # Any other guess would be copied into `out` before the call is known to succeed.
            takes_guess = x0 is None or self._is_out(x0)
            if takes_guess and self._can_write(self._out, b):
                return self._out
        x = library.empty_like(self._b.array)
        if x0 is not None:
            library.assign(x, x0)
        return x

    def _check_out(self) -> None:
        out, b, library = self._out, self._b, self._b.library
        if library_of(out) is not library or not library.is_writable_array(out):
            raise ValueError("out must be a writable array of the same kind as b")
        if out.shape != b.array.shape:
            raise ValueError(
                f"out has the shape {tuple(out.shape)}, but b has {tuple(b.array.shape)}"
            )
        if library.type_name(out) not in (double_type(b.is_complex), "complex128"):
            raise ValueError(
                f"out must hold {double_type(b.is_complex)}, not {library.type_name(out)}: "
                "a rounded x would not be the one that was verified"
            )

    def _is_like_b(self, array: Array) -> bool:
        b, library = self._b, self._b.library
        return (
            library_of(array) is library
            and library.type_name(array) == double_type(b.is_complex)
            and library.order(array) == library.order(b.array)
            and library.gpu_of(array) == library.gpu_of(b.array)
        )

    def _can_write(self, out: Array, b: Array) -> bool:
        """Whether `out` is laid out as the library writes x, and is surely apart from b."""
        distance = abs(self._b.library.address(out) - self._b.address)
        return self._is_like_b(out) and self._is_like_b(b) and distance >= out.nbytes

    def _is_out(self, x0: Array) -> bool:
        address = self._b.library.address
        return self._is_like_b(x0) and address(x0) == address(self._out)


def _flag_of(transpose: object) -> int:
    if isinstance(transpose, bool | np.bool_):
        return _core.TRANSPOSE * bool(transpose)
    if isinstance(transpose, str) and transpose == "conjugate":
        return _core.CONJUGATE_TRANSPOSE
    raise ValueError(f"transpose must be True, False or 'conjugate', not {transpose!r}")


def _guess_like(b: Array, given: Any) -> Array:
    """x0 with the shape of b, in an array that b's library can copy."""
    x0 = as_columns(given, "x0")
    shape, own_shape = tuple(b.shape), tuple(x0.shape)
    if own_shape != shape and {own_shape, shape} != {(len(b),), (len(b), 1)}:
        raise ValueError(f"x0 has the shape {own_shape}, but b has {shape}")
    library = library_of(x0)
    if library is not library_of(b):
        x0 = library.to_numpy(Dense(x0, holds_complex(x0, "x0")).array)
    return x0.reshape(shape)
