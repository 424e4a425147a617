"""A bar in tension, assembled by scikit-fem. Its coordinates give Yoke the rigid-body modes.

The stress is uniform, so the answer is known.
"""

from typing import Any

import numpy as np
import skfem
from skfem.models.elasticity import lame_parameters, linear_elasticity

import yoke

YOUNG = 200e9
POISSON = 0.3
TENSION = 100e6


def pull(v: Any, _: Any) -> Any:
    return TENSION * v[0]


mesh = skfem.MeshTet.init_tensor(np.linspace(0, 4, 33), np.linspace(0, 1, 9), np.linspace(0, 1, 9))
element = skfem.ElementVector(skfem.ElementTetP1())
basis = skfem.Basis(mesh, element)
free_end = skfem.FacetBasis(mesh, element, facets=mesh.facets_satisfying(lambda x: x[0] == 4))
stiffness = linear_elasticity(*lame_parameters(YOUNG, POISSON)).assemble(basis)
load = skfem.LinearForm(pull).assemble(free_end)

# The faces x = 0, y = 0 and z = 0 slide in their planes. Unlike `condense`, `enforce` keeps the
# fixed unknowns, so that every node still has three adjacent rows. Clearing their columns too
# keeps the matrix symmetric.
fixed = basis.nodal_dofs[mesh.p == 0]
stiffness, load = skfem.enforce(stiffness, load, D=fixed, diag=YOUNG)
stiffness = skfem.enforce(stiffness.T.tocsr(), D=fixed, diag=YOUNG)

displacement, report = yoke.solve(stiffness, load, coords=mesh.p.T)

strain = TENSION / YOUNG * np.array([1, -POISSON, -POISSON])
exact = (mesh.p.T * strain).ravel()
error = np.abs(displacement - exact).max() / np.abs(exact).max()
print(f"{report.rows} unknowns took {report.iterations} iterations; the error is {error:.1e}")
assert error < 1e-6
