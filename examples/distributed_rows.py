"""Poisson's equation on a unit square, with each rank building only its own rows.

    mpirun -n 4 python distributed_rows.py

The five-point stencil is exact for u = x (1 - x) y (1 - y), so the answer is known.
"""

import numpy as np
import scipy.sparse as sp
from mpi4py import MPI

import yoke

POINTS = 100

comm = MPI.COMM_WORLD
own = np.arange(POINTS**2 * comm.rank // comm.size, POINTS**2 * (comm.rank + 1) // comm.size)
i, j = np.divmod(own, POINTS)

# Row indices are local to the rank, and column indices are global.
stencil = [(0, 0, 4.0), (-1, 0, -1.0), (1, 0, -1.0), (0, -1, -1.0), (0, 1, -1.0)]
A = sp.csr_matrix((len(own), POINTS**2))
for di, dj, weight in stencil:
    rows = np.flatnonzero((i + di >= 0) & (i + di < POINTS) & (j + dj >= 0) & (j + dj < POINTS))
    columns = own[rows] + di * POINTS + dj
    A += sp.csr_matrix((np.full(len(rows), weight), (rows, columns)), shape=A.shape)

spacing = 1 / (POINTS + 1)
x, y = spacing * (i + 1), spacing * (j + 1)
b = 2 * spacing**2 * (x * (1 - x) + y * (1 - y))

u, report = yoke.solve(A, b, comm=comm)

error = comm.allreduce(np.abs(u - x * (1 - x) * y * (1 - y)).max(), op=MPI.MAX)
if comm.rank == 0:
    print(f"{report.ranks} ranks took {report.iterations} iterations; the error is {error:.1e}")
assert error < 1e-8
