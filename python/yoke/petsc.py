"""Yoke in petsc4py, as a solver or as a preconditioner:

-ksp_type python -ksp_python_type yoke.petsc.KSP
-pc_type python -pc_python_type yoke.petsc.PC
"""

import atexit
import ctypes
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from petsc4py import PETSc

from yoke import _core
from yoke._hints import give_fields, give_modes
from yoke._matrix import System, give_system
from yoke._ranks import Ranks
from yoke._report import Report
from yoke._vectors import Vectors

__all__ = ["KSP", "PC"]

_WITHOUT_ENTRIES = ("shell", "python", "mffd", "schurcomplement")
# PETSc records only in a prefix that a solver is a part of one of its preconditioners.
_INNER_PREFIXES = ("_sub_", "_fieldsplit_", "_mg_", "_redundant_", "_telescope_")

_Reason = PETSc.KSP.ConvergedReason
_FAILURES = {
    "max_iterations": _Reason.DIVERGED_MAX_IT,
    "divergence": _Reason.DIVERGED_DTOL,
    "indefinite": _Reason.DIVERGED_INDEFINITE_MAT,
    "inconsistent": _Reason.DIVERGED_NULL,
    "setup_failed": _Reason.DIVERGED_PCSETUP_FAILED,
}

# PETSc's objects that use Yoke, oldest first, each with its class. A petsc4py object would keep
# them alive.
_addresses_in_use: dict[int, str] = {}


class _Context:
    """Keeps a solver in step with PETSc's matrix and options. PETSc calls the public methods."""

    def __init__(self) -> None:
        self._handle: _core.Handle | None = None
        self._system: System | None = None
        self._ranks = Ranks(None)
        self._wanted_options: dict[str, str] = {}
        self._options: dict[str, str] = {}
        self._block_size = 1
        # A copy of what the library has, since giving it again would end the reuse of a set-up.
        self._hints: tuple[Any, Any, Any] = (None, None, None)
        self._has_warned = False

    def create(self, owner: Any) -> None:
        _addresses_in_use[owner.handle] = owner.getClassName()

    def setFromOptions(self, owner: Any) -> None:
        """Read the options now, since FEniCSx removes them before the set-up."""
        self._wanted_options |= _options_of(owner)

    def view(self, owner: Any, viewer: PETSc.Viewer) -> None:
        """Describe the set-up, as for `-ksp_view`."""
        if viewer.getType() != PETSc.Viewer.Type.ASCII:
            return
        near, null = (0 if modes is None else modes.shape[1] for modes in self._hints[:2])
        viewer.printfASCII(f"  Yoke {_core.version()}\n")
        viewer.printfASCII(
            f"  block size {self._block_size}, near-null space {near}, null space {null}\n"
        )
        for key, value in self._options.items():
            viewer.printfASCII(f"  {key} = {value}\n")

    def reset(self, owner: Any) -> None:
        """Free the set-up."""
        if self._handle is not None:
            self._handle.close()
        self._handle = self._system = None

    def destroy(self, owner: Any) -> None:
        _addresses_in_use.pop(owner.handle, None)
        self.reset(owner)

    def _give(self, owner: Any, matrix: PETSc.Mat, near: Any, null: Any) -> _core.Handle:
        """Collective. When only the values change, this keeps what `-yoke_reuse` allows."""
        comm = matrix.getComm()
        ranks = Ranks(comm.tompi4py() if comm.getSize() > 1 else None)
        rows = _own_rows(matrix, ranks)
        with ranks.failing_together():
            self._wanted_options |= _options_of(owner)
            options = self._wanted_options.copy()
            count = rows.shape[0]
            hints = (_modes_of(near, count), _modes_of(null, count), _fields_of(matrix))
            block_size = matrix.getBlockSize()
            is_alike = (
                self._system is not None
                and (self._system.rows, self._block_size) == (count, block_size)
                and options == self._options
                and all(map(np.array_equal, hints, self._hints))
            )

        if self._handle is not None and all(ranks.gather(is_alike)):
            self._system = give_system(self._handle, ranks, rows, self._system)
        else:
            _Context.reset(self, owner)
            self._ranks, self._options = ranks, options
            self._block_size, self._hints = block_size, hints
            self._handle = self._create(rows)
        return self._handle

    def _create(self, rows: Any) -> _core.Handle:
        handle = _core.Handle()
        self._ranks.attach(handle)
        with self._ranks.failing_together():
            # One is also PETSc's default, which must not keep Yoke from finding blocks.
            if self._block_size > 1:
                handle.set("block_size", str(self._block_size))
            # Sorted, so that "preconditioner" does not undo "preconditioner.cycle".
            for key, value in sorted(self._options.items()):
                handle.set(key, value)
        self._system = give_system(handle, self._ranks, rows, previous=None)
        with self._ranks.failing_together():
            near, null, fields = self._hints
            give_modes(handle, None, near, null)
            give_fields(handle, fields)
        return handle

    def _set_up(self) -> tuple[_core.Handle, System]:
        if self._handle is None or self._system is None:
            raise RuntimeError("Yoke is not set up")
        return self._handle, self._system

    def _warn_once(self, ksp: PETSc.KSP, messages: list[str]) -> None:
        prefix = f"_{ksp.getOptionsPrefix() or ''}"
        if not messages or self._has_warned or any(part in prefix for part in _INNER_PREFIXES):
            return
        self._has_warned = True
        if ksp.getComm().getRank() == 0:
            warnings.warn(f"Yoke: {'; '.join(messages)}", stacklevel=3)


class PC(_Context):
    """The context of a PETSc preconditioner of the type "python".

    The communicator, block size, near-null space and null space are those of the preconditioning
    matrix. An option `-yoke_KEY VALUE`, after the solver's own prefix, sets any of Yoke's keys:
    `-yoke_device gpu -yoke_preconditioner.cycle w`.
    """

    def setUp(self, pc: PETSc.PC) -> None:
        """Set up for the matrix. When its values change, keep what `-yoke_reuse` allows."""
        operator, matrix = pc.getOperators()
        null = matrix.getNullSpace() or operator.getNullSpace()
        self._give(pc, matrix, matrix.getNearNullSpace(), null).setup()

    def preSolve(self, pc: PETSc.PC, ksp: PETSc.KSP, b: PETSc.Vec, x: PETSc.Vec) -> None:
        if ksp.getType() == PETSc.KSP.Type.PREONLY:
            message = (
                "-ksp_type preonly applies the preconditioner once, and one cycle is no solve, "
                "whatever PETSc reports. Use -ksp_type python -ksp_python_type yoke.petsc.KSP"
            )
            self._warn_once(ksp, [message])

    def apply(self, pc: PETSc.PC, b: PETSc.Vec, x: PETSc.Vec) -> None:
        """Set x to one application of the preconditioner to b."""
        self._apply(b, x, transpose=False)

    def applyTranspose(self, pc: PETSc.PC, b: PETSc.Vec, x: PETSc.Vec) -> None:
        self._apply(b, x, transpose=True)

    def _apply(self, b: PETSc.Vec, x: PETSc.Vec, transpose: bool) -> None:
        handle, system = self._set_up()
        # PETSc has matched the vectors to the matrix, so the ranks need not compare them.
        with x as values:
            given = b.getArray(readonly=True)
            vectors = Vectors(system, Ranks(None), given, out=values, transpose=transpose)
            handle.precondition(*vectors.arguments())
            vectors.result()


class KSP(_Context):
    """The context of a PETSc solver of the type "python": a whole solve, which Yoke verifies.

    It solves with the first matrix of `setOperators`, to PETSc's tolerances, and takes options as
    `PC` does. `report` is that of the last solve.
    """

    def __init__(self) -> None:
        super().__init__()
        self.report: Report | None = None
        self._probe: PETSc.Vec | None = None
        self._last_product: PETSc.Vec | None = None
        self._last_spaces: list[Any] = []

    def setUp(self, ksp: PETSc.KSP) -> None:
        """Yoke has its own preconditioner, so PETSc's would be set up for nothing."""
        ksp.getPC().setType(PETSc.PC.Type.NONE)

    def solve(self, ksp: PETSc.KSP, b: PETSc.Vec, x: PETSc.Vec) -> None:
        ksp.setConvergedReason(self._solve(ksp, b, x, transpose=False))

    def solveTranspose(self, ksp: PETSc.KSP, b: PETSc.Vec, x: PETSc.Vec) -> None:
        ksp.setConvergedReason(self._solve(ksp, b, x, transpose=True))

    def view(self, owner: Any, viewer: PETSc.Viewer) -> None:
        super().view(owner, viewer)
        if self.report is not None and viewer.getType() == PETSc.Viewer.Type.ASCII:
            viewer.printfASCII(f"  last solve: {self.report.message}\n")

    def reset(self, owner: Any) -> None:
        super().reset(owner)
        self._probe = self._last_product = None

    def _refresh(self, ksp: PETSc.KSP) -> bool:
        """Give the matrix if it has changed. Return whether it is finite."""
        operator, other = ksp.getOperators()
        if self._probe is None:
            self._probe = operator.createVecRight()
            self._probe.setRandom()
        # PETSc's count of changes misses those to the blocks of a nested matrix.
        product = operator.createVecLeft()
        operator.mult(self._probe, product)
        if not math.isfinite(product.norm()):
            return False
        spaces = [operator.getNearNullSpace() or other.getNearNullSpace(), operator.getNullSpace()]
        is_same = self._last_product is not None and product.equal(self._last_product)
        if not is_same or spaces != self._last_spaces or self._wanted_options != self._options:
            self._last_product = None
            self._give(ksp, operator, *spaces)
            self._last_product, self._last_spaces = product, spaces
        return True

    def _solve(self, ksp: PETSc.KSP, b: PETSc.Vec, x: PETSc.Vec, transpose: bool) -> Any:
        b_norm = b.norm()
        if b_norm == 0:
            x.zeroEntries()
        has_guess = ksp.getInitialGuessNonzero()
        norm = _residual_norm(ksp, b, x, transpose) if has_guess else b_norm
        if not math.isfinite(norm) or not self._refresh(ksp):
            return _Reason.DIVERGED_NANORINF

        monitors = _Monitors(ksp, norm, b_norm)
        # A test of convergence takes its reference from the first call.
        ksp.callConvergenceTest(0, norm)
        rtol, atol, _, most = ksp.getTolerances()
        limits = {"rtol": rtol, "atol": atol, "reduction": 0}
        has_last_word = ksp.getNormType() == PETSc.KSP.NormType.NONE or any(
            key in self._options for key in (*limits, "iterations")
        )
        last_norm = math.inf
        while ksp.its < most:
            limits["max_iterations"] = most - ksp.its
            report = self._iterate(b, x, has_guess, transpose, limits, monitors.note)
            monitors.finish(report)
            self._warn_once(ksp, report.warnings)
            if report.reason == "max_iterations":
                break
            if report.status == "not_converged":
                return _FAILURES.get(report.reason, _Reason.DIVERGED_BREAKDOWN)
            if report.status == "unchecked":
                return _Reason.CONVERGED_ITS
            if has_last_word:
                return _Reason.CONVERGED_ATOL if ksp.norm < atol else _Reason.CONVERGED_RTOL
            # The program's test may ask for more than its tolerances do.
            if reason := ksp.callConvergenceTest(ksp.its, ksp.norm):
                return reason
            if not ksp.norm < last_norm:
                return _Reason.DIVERGED_BREAKDOWN
            last_norm, has_guess = ksp.norm, True
            limits = {"rtol": 0, "atol": 0, "reduction": 0.01}
        # A smoother asks for a number of iterations, and for no accuracy.
        is_smoother = ksp.callConvergenceTest(ksp.its, ksp.norm) == _Reason.CONVERGED_ITS
        return _Reason.CONVERGED_ITS if is_smoother else _Reason.DIVERGED_MAX_IT

    def _iterate(
        self,
        b: PETSc.Vec,
        x: PETSc.Vec,
        has_guess: bool,
        transpose: bool,
        limits: dict[str, float],
        progress: Callable[[int, float], None],
    ) -> Report:
        handle, system = self._set_up()
        for key in limits.keys() - self._options.keys():
            handle.set(key, str(limits[key]))
        # Monitors may read x, so Yoke works on a copy.
        guess = x.getArray(readonly=True).copy() if has_guess else None
        given = b.getArray(readonly=True)
        vectors = Vectors(system, self._ranks, given, guess, transpose=transpose)
        handle.set_progress(progress)
        try:
            handle.solve(*vectors.arguments())
        finally:
            handle.set_progress(None)
        with x as values:
            values[:] = vectors.result()
        self.report = Report(handle.report())
        return self.report


class _Monitors:
    """Calls them one iteration behind, so that their last call has x and its true residual."""

    def __init__(self, ksp: PETSc.KSP, first_norm: float, b_norm: float) -> None:
        self._ksp, self._b_norm = ksp, b_norm
        self._called, self._finished = -1, 0
        ksp.its, ksp.norm = 0, first_norm
        self._call()

    def note(self, iterations: int, residual: float) -> None:
        if iterations > 0:
            self._call()
            self._ksp.its += 1
            self._ksp.norm = residual * self._b_norm

    def finish(self, report: Report) -> None:
        self._ksp.its = self._finished = max(self._ksp.its, self._finished + report.iterations)
        self._ksp.norm = report.residual * self._b_norm
        self._call()

    def _call(self) -> None:
        ksp = self._ksp
        if ksp.its > self._called:
            self._called = ksp.its
            ksp.logConvergenceHistory(ksp.norm)
            ksp.monitor(ksp.its, ksp.norm)


@atexit.register
def _leave_petsc() -> None:
    """petsc4py 3.18 crashes if it destroys a Python context after Python has ended.

    It does so with every solver that a script leaves in a global variable.
    """
    if not PETSc.Sys.isFinalized():
        library = ctypes.PyDLL(PETSc.__file__)
        for address, name in _addresses_in_use.copy().items():
            plain_type = b"none" if name == "PC" else b"preonly"
            library[f"{name}SetType"](ctypes.c_void_p(address), plain_type)


def _residual_norm(ksp: PETSc.KSP, b: PETSc.Vec, x: PETSc.Vec, transpose: bool) -> float:
    operator, _ = ksp.getOperators()
    residual = b.duplicate()
    (operator.multTranspose if transpose else operator.mult)(x, residual)
    residual.aypx(-1, b)
    return float(residual.norm())


def _own_rows(matrix: PETSc.Mat, ranks: Ranks) -> Any:
    """Collective. Asking PETSc for the rows of a type that stores none may crash."""
    kind = matrix.getType()
    if kind in _WITHOUT_ENTRIES:
        raise ValueError(
            f"the matrix has the type '{kind}', which has no entries; give an assembled one as "
            "the second matrix of setOperators, and use yoke.petsc.PC"
        )
    has_rows = kind.startswith(("seqaij", "mpiaij", "seqbaij", "mpibaij"))
    stored = matrix if has_rows else matrix.convert(PETSc.Mat.Type.AIJ, PETSc.Mat())
    try:
        with ranks.failing_together():
            row_starts, column_of, values = stored.getValuesCSR()
            shape = (stored.getLocalSize()[0], stored.getSize()[1])
            return scipy.sparse.csr_matrix((values, column_of, row_starts), shape=shape)
    finally:
        if not has_rows:
            stored.destroy()


def _options_of(owner: Any) -> dict[str, str]:
    options = PETSc.Options(f"{owner.getOptionsPrefix() or ''}yoke_")
    # Reading each by name marks it as used. One with no value is a switch.
    return {key: options.getString(key, "") or "true" for key in options.getAll()}


def _modes_of(space: PETSc.NullSpace, rows: int) -> Any:
    """Rows x k, or None."""
    if not space:
        return None
    modes = [vector.getArray(readonly=True) for vector in space.getVecs()]
    if space.hasConstant():
        modes.insert(0, np.ones(rows))
    return np.column_stack(modes) if modes else None


def _fields_of(matrix: PETSc.Mat) -> Any:
    """The block of each row of a nested matrix, or None."""
    if matrix.getType() != PETSc.Mat.Type.NEST or matrix.getNestSize()[0] < 2:
        return None
    first, end = matrix.getOwnershipRange()
    fields = np.zeros(end - first, np.int64)
    for field, rows in enumerate(matrix.getNestISs()[0]):
        fields[rows.getIndices() - first] = field
    return fields
