"""The systems of time_loop.py, on cubes of side^3 points with walls held at zero."""

from typing import Any

import numpy as np
import scipy.sparse

DIAGONAL = 3  # Its place among a row's seven entries.
DRIFT = 0.01  # Radians a step.


def seven_point_pattern(side: int) -> tuple[Any, Any, Any]:
    """Columns, row starts, and which of each point's seven entries exist."""
    points = np.arange(side**3, dtype=np.int32)
    inside = np.ones((side**3, 7), dtype=bool)
    for place, stride in enumerate((side**2, side, 1)):
        position = points // stride % side
        inside[:, place] = position > 0
        inside[:, -1 - place] = position < side - 1
    offsets = np.asarray([-(side**2), -side, -1, 0, 1, side, side**2], dtype=np.int32)
    row_starts = np.zeros(side**3 + 1, dtype=np.int32)
    row_starts[1:] = np.cumsum(inside.sum(axis=1))
    return (points[:, None] + offsets)[inside], row_starts, inside


def poisson(side: int) -> tuple[Any, Any]:
    """A and b of the workload of that name."""
    columns, row_starts, inside = seven_point_pattern(side)
    values = np.full(len(columns), -1.0)
    values[row_starts[:-1] + inside[:, :DIAGONAL].sum(axis=1)] = 6
    matrix = scipy.sparse.csr_matrix((values, columns, row_starts), shape=(side**3,) * 2)
    return matrix, np.random.default_rng(0).random(side**3)


class DriftingDiffusion:
    """Each face's conductivity is 1 + 0.8 sin(phase + DRIFT step), with a random phase.

    That sine is a sum of two fixed fields, so a step's values are a sum of three fixed arrays.
    """

    def __init__(self, side: int) -> None:
        generator = np.random.default_rng(0)
        self.b = generator.random(side**3)
        self._columns, self._row_starts, inside = seven_point_pattern(side)
        phase = np.zeros((side, side, side, 7))
        for axis in range(3):
            faces = generator.uniform(0, 2 * np.pi, [side + (a == axis) for a in range(3)])
            phase[..., axis] = np.delete(faces, -1, axis)
            phase[..., -1 - axis] = np.delete(faces, 0, axis)
        phase_of_entry = phase.reshape(inside.shape)

        def values_for(conductivity: Any) -> Any:
            conductivity[:, DIAGONAL] = 0
            conductivity[:, DIAGONAL] = -conductivity.sum(axis=1)
            return -conductivity[inside]

        self._mean = values_for(np.ones(inside.shape))
        self._sine = values_for(0.8 * np.sin(phase_of_entry))
        self._cosine = values_for(0.8 * np.cos(phase_of_entry))

    def matrix(self, step: int) -> Any:
        values = np.cos(DRIFT * step) * self._sine
        values += np.sin(DRIFT * step) * self._cosine
        values += self._mean
        return scipy.sparse.csr_matrix(
            (values, self._columns, self._row_starts), shape=(len(self.b),) * 2
        )
