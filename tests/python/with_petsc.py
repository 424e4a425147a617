"""A petsc4py program that knows Yoke only through options. test_launched.py runs it."""

import sys
import warnings

import numpy as np
import petsc4py
import pytest
import scipy.sparse
from problems import floating_laplacian, laplacian, random_array, rigid_modes, truss

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

OPTIONS = PETSc.Options()
REASONS = PETSc.KSP.ConvergedReason


def distributed(a, block_size=1):
    matrix = PETSc.Mat().createAIJ(a.shape, bsize=block_size, nnz=20)
    own = a[slice(*matrix.getOwnershipRange())]
    matrix.setValuesCSR(own.indptr, own.indices, own.data)
    matrix.assemble()
    return matrix


def vector_for(matrix, values):
    vector = matrix.createVecLeft()
    vector.setArray(values[slice(*matrix.getOwnershipRange())])
    return vector


def krylov_for(matrix, prefix=None):
    ksp = PETSc.KSP().create()
    ksp.setOptionsPrefix(prefix)
    ksp.setOperators(matrix)
    ksp.setType("cg")
    ksp.setNormType(PETSc.KSP.NormType.UNPRECONDITIONED)
    ksp.setTolerances(rtol=1e-7)
    ksp.setFromOptions()
    return ksp


def iterations_to_solve(ksp):
    matrix, _ = ksp.getOperators()
    values = random_array(matrix.getSize()[0])
    b, x = vector_for(matrix, values - values.mean()), matrix.createVecRight()
    ksp.solve(b, x)
    assert ksp.getConvergedReason() > 0
    assert (b - matrix * x).norm() < 2e-7 * b.norm()
    return ksp.getIterationNumber()


def check_new_values_and_new_sizes():
    matrix = distributed(laplacian(80))
    ksp = krylov_for(matrix)
    assert iterations_to_solve(ksp) < 25
    matrix.shift(100.0)
    assert iterations_to_solve(ksp) < 8
    ksp.reset()
    ksp.setOperators(distributed(laplacian(30)))
    assert iterations_to_solve(ksp) < 25
    ksp.destroy()


def check_block_size_and_near_null_space():
    a, coords = truss()
    matrix = distributed(a, block_size=2)
    plain = iterations_to_solve(krylov_for(matrix))
    modes, _ = np.linalg.qr(rigid_modes(coords))
    vectors = [vector_for(matrix, mode) for mode in modes.T]
    matrix.setNearNullSpace(PETSc.NullSpace().create(vectors=vectors))
    ksp = krylov_for(matrix)
    assert iterations_to_solve(ksp) < 0.75 * plain
    ksp.view()


def check_null_space():
    matrix = distributed(floating_laplacian(40))
    matrix.setNullSpace(PETSc.NullSpace().create(constant=True))
    ksp = krylov_for(matrix)
    assert iterations_to_solve(ksp) < 25
    ksp.view()


def check_matrices_of_other_types():
    a = laplacian(40)
    coupling = distributed(0.001 * scipy.sparse.eye(a.shape[0], format="csr"))
    nest = PETSc.Mat().createNest([[distributed(a), coupling], [coupling, distributed(2 * a)]])
    nest.assemble()
    assert iterations_to_solve(krylov_for(nest)) < 25
    assert nest.getType() == "nest"
    whole = distributed(a)
    whole.setOption(PETSc.Mat.Option.SYMMETRIC, True)
    assert iterations_to_solve(krylov_for(whole.convert("sbaij", PETSc.Mat()))) < 25
    without_entries = PETSc.Mat().create()
    without_entries.setSizes(whole.getSizes())
    without_entries.setType("shell")
    without_entries.setUp()
    with pytest.raises((ValueError, PETSc.Error)) as caught:
        krylov_for(without_entries).setUp()
    assert "has no entries" in f"{caught.value} {caught.value.__cause__}"


def check_options_follow_the_prefix():
    for prefix in ("weak_", "wrong_"):
        OPTIONS[f"{prefix}pc_type"] = "python"
        OPTIONS[f"{prefix}pc_python_type"] = "yoke.petsc.PC"
    OPTIONS["weak_yoke_preconditioner.degree"] = 1
    OPTIONS["weak_yoke_preconditioner"] = "chebyshev"
    OPTIONS["wrong_yoke_metod"] = "cg"
    matrix = distributed(laplacian(40))
    ksp = krylov_for(matrix, "weak_")
    # As FEniCSx does.
    del OPTIONS["weak_yoke_preconditioner"], OPTIONS["weak_yoke_preconditioner.degree"]
    assert iterations_to_solve(ksp) > 60
    ksp.view()
    with pytest.raises((ValueError, PETSc.Error)) as caught:
        iterations_to_solve(krylov_for(matrix, "wrong_"))
    assert "did you mean" in f"{caught.value} {caught.value.__cause__}"


def whole_solver_for(matrix, **options):
    options |= {"ksp_type": "python", "ksp_python_type": "yoke.petsc.KSP", "ksp_rtol": 1e-11}
    for key, value in {"yoke_allow_direct": "false", **options}.items():
        OPTIONS[f"whole_{key}"] = value
    ksp = PETSc.KSP().create()
    ksp.setOptionsPrefix("whole_")
    ksp.setOperators(matrix)
    ksp.setFromOptions()
    for key in ("yoke_allow_direct", *options):
        del OPTIONS[f"whole_{key}"]
    return ksp


def error_of_solve(ksp, transpose=False, guess=0.0):
    matrix, _ = ksp.getOperators()
    values = random_array(matrix.getSize()[0])
    exact, b = vector_for(matrix, values - values.mean()), matrix.createVecLeft()
    (matrix.multTranspose if transpose else matrix.mult)(exact, b)
    x = guess * exact
    (ksp.solveTranspose if transpose else ksp.solve)(b, x)
    return (x - exact).norm() / exact.norm()


def check_whole_solves():
    matrix = distributed(laplacian(40))
    ksp = whole_solver_for(matrix)
    seen = []
    ksp.setMonitor(lambda _, iteration, norm: seen.append((iteration, norm)))
    assert error_of_solve(ksp) < 1e-8
    assert ksp.reason == REASONS.CONVERGED_RTOL
    assert ksp.getPC().getType() == "none"
    assert [iteration for iteration, _ in seen] == list(range(ksp.its + 1))
    assert seen[-1][1] == ksp.norm <= 1e-11 * seen[0][1]
    ksp.view()

    matrix.scale(1.1)
    assert error_of_solve(ksp) < 1e-8
    assert ksp.getPythonContext().report.kept == "coarse_levels"
    ksp.setInitialGuessNonzero(True)
    assert error_of_solve(ksp, guess=1.0) < 1e-8
    assert ksp.its <= 1
    assert ksp.getPythonContext().report.kept == "everything"


def check_reasons_of_whole_solves():
    ksp = whole_solver_for(distributed(laplacian(40)), ksp_max_it=2)
    assert error_of_solve(ksp) > 1e-8
    assert (ksp.reason, ksp.its) == (REASONS.DIVERGED_MAX_IT, 2)
    ksp = whole_solver_for(distributed(laplacian(40)), ksp_max_it=2, ksp_convergence_test="skip")
    assert error_of_solve(ksp) < 0.5
    assert (ksp.reason, ksp.its) == (REASONS.CONVERGED_ITS, 2)

    ksp = whole_solver_for(distributed(laplacian(40)))
    ksp.setTolerances(rtol=1e-2)
    ksp.setConvergenceTest(lambda _, iteration, norm: REASONS.CONVERGED_ATOL * (norm < 1e-9))
    assert error_of_solve(ksp) < 1e-8
    assert ksp.reason == REASONS.CONVERGED_ATOL

    matrix = distributed(floating_laplacian(20))
    ksp = whole_solver_for(matrix)
    x, b = matrix.createVecs()
    for value, reason in ((np.nan, REASONS.DIVERGED_NANORINF), (1, REASONS.DIVERGED_NULL)):
        b.set(value)
        ksp.solve(b, x)
        assert ksp.reason == reason


def check_whole_solves_see_changed_blocks():
    a = laplacian(20)
    block, coupling = distributed(a), distributed(0.001 * scipy.sparse.eye(400, format="csr"))
    nest = PETSc.Mat().createNest([[block, coupling], [coupling, distributed(2 * a)]])
    nest.assemble()
    ksp = whole_solver_for(nest)
    assert error_of_solve(ksp) < 1e-8
    block.shift(1.0)
    assert error_of_solve(ksp) < 1e-8


def check_transposes():
    a = laplacian(30)
    matrix = distributed((a + scipy.sparse.tril(a, -1) + 2 * scipy.sparse.eye(900)).tocsr())
    by_pc = krylov_for(matrix)
    by_pc.setType("gmres")
    by_pc.setTolerances(rtol=1e-11)
    for ksp in (whole_solver_for(matrix), by_pc):
        for transpose in (True, False):
            assert error_of_solve(ksp, transpose) < 1e-8
            assert ksp.its < 30


def check_one_cycle_is_no_solve():
    ksp = krylov_for(distributed(laplacian(40)))
    ksp.setType("preonly")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        error_of_solve(ksp)
        error_of_solve(ksp)
    count = sum("one cycle is no solve" in str(each.message) for each in caught)
    assert count == (ksp.getComm().getRank() == 0)


for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()

# As in most scripts, these are still there when Python ends.
LEFT_OPEN = krylov_for(distributed(laplacian()))
iterations_to_solve(LEFT_OPEN)
ALSO_LEFT_OPEN = whole_solver_for(distributed(laplacian()))
assert error_of_solve(ALSO_LEFT_OPEN) < 1e-8
