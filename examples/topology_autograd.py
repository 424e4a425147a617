"""Topology optimisation of a heat conductor, with gradients from JAX.

A square plate is heated evenly, and cooled through the middle of one side. A good conductor may
fill 40% of it. The optimality criteria method moves it so that the plate stays as cool as it can.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import sparse

import yoke.jax

jax.config.update("jax_enable_x64", True)

SIDE = 32
VOLUME = 0.4
CELLS = np.arange(SIDE**2).reshape(SIDE, SIDE)
SINK = CELLS[0, 7 * SIDE // 16 : 9 * SIDE // 16]
# The two cells of each face.
LEFT = np.concatenate([CELLS[:-1].ravel(), CELLS[:, :-1].ravel()])
RIGHT = np.concatenate([CELLS[1:].ravel(), CELLS[:, 1:].ravel()])
PLACES = np.column_stack(
    [
        np.concatenate([LEFT, RIGHT, LEFT, RIGHT, SINK]),
        np.concatenate([LEFT, RIGHT, RIGHT, LEFT, SINK]),
    ]
)


def mean_temperature(density: Any) -> Any:
    conductivity = 1e-3 + density**3  # The power makes half-filled cells a poor bargain.
    faces = 2 / (1 / conductivity[LEFT] + 1 / conductivity[RIGHT])
    values = jnp.concatenate([faces, faces, -faces, -faces, 2 * conductivity[SINK]])
    matrix = sparse.BCOO((values, PLACES), shape=(SIDE**2, SIDE**2))
    return yoke.jax.solve(matrix, jnp.full(SIDE**2, 1 / SIDE**2)).mean()


def improved(density: Any, gradient: Any) -> Any:
    """Bisects for the price of material at which the volume stays."""
    low, high = 1e-12, 1e6
    while high > 1.0001 * low:
        price = np.sqrt(low * high)
        wanted = density * np.sqrt(np.maximum(-gradient, 0) / price)
        moved = np.clip(np.clip(wanted, density - 0.1, density + 0.1), 0.01, 1)
        low, high = (price, high) if moved.mean() > VOLUME else (low, price)
    return moved


density = np.full(SIDE**2, VOLUME)
gradient_of = jax.jit(jax.grad(mean_temperature))
start = float(mean_temperature(density))
# Scaling all conductivities by s divides the temperature by s, which fixes the gradient's sum.
slope = float(gradient_of(density).sum())
error = abs(slope / (-start * 3 * VOLUME**2 / (1e-3 + VOLUME**3)) - 1)
print(f"The gradient's relative error is {error:.1e}")
assert error < 1e-6

for _ in range(30):
    density = improved(density, np.asarray(gradient_of(density)))
end = float(mean_temperature(density))
print(*("".join(" .+#"[int(3.99 * d)] for d in row) for row in density[CELLS]), sep="\n")
print(f"The mean temperature fell from {start:.2f} to {end:.2f}")
assert end < start / 3
