"""Gives the library what else is known of a system: coordinates and null spaces."""

from collections.abc import Callable
from typing import Any

from yoke._arrays import Dense, as_columns, holds_complex
from yoke._core import Handle
from yoke._settings import set_keys


def give_modes(handle: Handle, coords: Any, near_nullspace: Any, nullspace: Any) -> None:
    _give(handle.set_coordinates, coords, "coords")
    _give(handle.set_near_nullspace, near_nullspace, "near_nullspace")
    if isinstance(nullspace, str):
        set_keys(handle, {"nullspace": nullspace})
    else:
        _give(handle.set_nullspace, nullspace, "nullspace")


def _give(setter: Callable[[int, int, int, int], None], given: Any, name: str) -> None:
    if given is not None:
        array = as_columns(given, name)
        dense = Dense(array, holds_complex(array, name))
        setter(dense.rows, dense.columns, dense.address, dense.flags)
