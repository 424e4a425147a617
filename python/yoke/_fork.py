"""Keeps a forked child, such as a worker of `multiprocessing`, from hanging in its first solve."""

import ctypes
import os
from functools import partial

from yoke import _core

OMP_PAUSE_SOFT = 1


def end_idle_threads_before_forks() -> None:
    """GNU's OpenMP would have the child wait for threads that only the parent has."""
    # Looking it up through the module finds the very runtime that the library uses.
    pause = getattr(ctypes.CDLL(_core.__file__), "omp_pause_resource_all", None)
    if pause is not None:
        os.register_at_fork(before=partial(pause, OMP_PAUSE_SOFT))
