"""Newton's method on -div grad u + u^3 = f: `update` reuses the set-up as the Jacobian changes.

f is made from a chosen u, so the answer is known.
"""

import numpy as np
import scipy.sparse as sp

import yoke

POINTS = 100
MOST_STEPS = 20

spacing = 1 / (POINTS + 1)
line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (POINTS, POINTS)) / spacing**2
laplacian = sp.kronsum(line, line, format="csr")

x = spacing * np.arange(1, POINTS + 1)
exact = 100 * np.outer(x * (1 - x), x * (1 - x)).ravel()
source = laplacian @ exact + exact**3

u = np.zeros(POINTS**2)
with yoke.Solver(laplacian) as solver:
    for step in range(MOST_STEPS):
        residual = source - laplacian @ u - u**3
        size = float(np.linalg.norm(residual) / np.linalg.norm(source))
        if size < 1e-10:
            break
        solver.update(laplacian + sp.diags(3 * u**2))
        # Far from the answer, a rough correction is as good as an exact one.
        correction, report = solver.solve(residual, rtol=min(0.1, max(size, 1e-6)))
        u += correction
        print(f"step {step}: residual {size:.1e}, {report.iterations} iterations")

error = np.abs(u - exact).max()
print(f"the largest error is {error:.1e}")
assert error < 1e-7
