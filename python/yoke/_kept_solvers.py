"""The set-ups of the differentiable solves, whose callers have no object to keep them in."""

import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from yoke import _core
from yoke._arrays import Array, library_of
from yoke._solver import Solver
from yoke._vectors import Transposition

# A model may solve a few different systems in each pass.
MOST_KEPT = 4


def check_settings(settings: Mapping[str, Any]) -> None:
    if settings.get("symmetric") or settings.get("comm") is not None:
        raise ValueError("a differentiable solve takes all of A: neither symmetric nor comm")


@dataclass
class _Kept:
    solver: Solver
    settings: dict[str, Any]
    pattern: list[Array]
    values: Array


class KeptSolvers:
    """Each solve names its matrix, so a backward pass is right whatever was solved in between."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._kept: list[_Kept] = []  # The one that was used last comes first.
        self._of_parents: list[_Kept] = []

    def solve(
        self,
        pattern: Sequence[Array],
        values: Array,
        make_matrix: Callable[[], Any],
        b: Array,
        transpose: Transposition,
        settings: Mapping[str, Any],
    ) -> Array:
        """`pattern` holds the index arrays of the matrix that `make_matrix` returns."""
        with self._lock:
            kept = self._take(len(b), pattern, values, settings)
            if kept is None:
                self._close_beyond(MOST_KEPT - 1)
                solver = Solver(make_matrix(), **settings)
                kept = _Kept(solver, _copy(settings), list(map(_copy, pattern)), _copy(values))
            elif not _are_equal(kept.values, values):
                kept.solver.update(make_matrix())
                kept.values = _copy(values)
            self._kept.insert(0, kept)
            x, report = kept.solver.solve(b, transpose=transpose)
        for sentence in report.warnings:
            warnings.warn(sentence, RuntimeWarning, stacklevel=2)
        return x

    def close(self) -> None:
        with self._lock:
            self._close_beyond(0)

    def forget(self) -> None:
        """For a forked child, which has neither the thread that held the lock nor the GPU."""
        self._lock = threading.RLock()
        self._of_parents += self._kept  # Closing them would wait for their threads.
        self._kept = []

    def _take(
        self, rows: int, pattern: Sequence[Array], values: Array, settings: Mapping[str, Any]
    ) -> _Kept | None:
        """It leaves the list, so that one whose update fails is not used again."""
        for place, kept in enumerate(self._kept):
            if (
                kept.solver.shape[0] == rows
                and _are_equal(kept.pattern, list(pattern))
                and kept.values.dtype == values.dtype
                and _are_equal(kept.settings, settings)
            ):
                return self._kept.pop(place)
        return None

    def _close_beyond(self, count: int) -> None:
        while len(self._kept) > count:
            self._kept.pop().solver.close()


def _is_dense_array(given: Any) -> bool:
    is_array = hasattr(given, "__len__") and bool(getattr(given, "shape", ()))
    return is_array and not library_of(given).is_sparse(given)


def _copy(given: Any) -> Any:
    """Of what the caller may change later. A sparse matrix is known by its identity."""
    if isinstance(given, Mapping):
        return {key: _copy(value) for key, value in given.items()}
    if isinstance(given, list):
        return list(map(_copy, given))
    if not _is_dense_array(given):
        return given
    library = library_of(given)
    array = library.dense(given)
    copy = library.empty_like(array)
    library.assign(copy, array)
    return copy


def _are_equal(kept: Any, given: Any) -> bool:
    if isinstance(kept, dict):
        return (
            isinstance(given, Mapping)
            and kept.keys() == given.keys()
            and all(_are_equal(kept[key], given[key]) for key in kept)
        )
    if isinstance(kept, list):
        return (
            isinstance(given, list)
            and len(kept) == len(given)
            and all(map(_are_equal, kept, given))
        )
    if not (_is_dense_array(kept) and _is_dense_array(given)):
        are_plain = all(isinstance(one, str | int | float) for one in (kept, given))
        return bool(kept == given) if are_plain else kept is given
    library = library_of(given)
    return (
        library is library_of(kept)
        and library.gpu_of(given) == library.gpu_of(kept)
        and given.shape == kept.shape
        and bool((library.dense(given) == kept).all())
    )


KEPT_SOLVERS = KeptSolvers()
os.register_at_fork(after_in_child=KEPT_SOLVERS.forget)


def release_memory() -> None:
    """Free the set-ups of `yoke.torch` and `yoke.jax`, and the GPU memory of closed solvers."""
    KEPT_SOLVERS.close()
    _core.release_memory()
