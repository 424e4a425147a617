"""The heat equation on a unit square, stepped in time: one set-up serves every step.

The walls are held at zero. The first temperature is the slowest mode, which decays as
exp(-2 pi^2 t), so the answer is known.
"""

import numpy as np
import scipy.sparse as sp

import yoke

POINTS = 100
STEPS = 50
END = 0.05

spacing = 1 / (POINTS + 1)
step = END / STEPS
line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (POINTS, POINTS)) / spacing**2
laplacian = sp.kronsum(line, line, format="csr")
identity = sp.identity(POINTS**2, format="csr")

wave = np.sin(np.pi * spacing * np.arange(1, POINTS + 1))
first = np.outer(wave, wave).ravel()
temperature = first.copy()

# Crank-Nicolson. Each step starts from the last temperature, and overwrites it.
explicit_half = identity - step / 2 * laplacian
iterations = 0
with yoke.Solver(identity + step / 2 * laplacian) as solver:
    for _ in range(STEPS):
        _, report = solver.solve(explicit_half @ temperature, x0=temperature, out=temperature)
        iterations += report.iterations

error = np.abs(temperature - np.exp(-2 * np.pi**2 * END) * first).max()
print(f"{STEPS} steps took {iterations} iterations; the largest error is {error:.1e}")
assert error < 1e-4
