"""Yoke as a petsc4py preconditioner: -pc_type python -pc_python_type yoke.petsc.PC"""

import atexit
import ctypes
from typing import Any

import numpy as np
import scipy.sparse
from petsc4py import PETSc

from yoke import _core
from yoke._hints import give_modes
from yoke._matrix import System, give_system
from yoke._ranks import Ranks
from yoke._vectors import Vectors

__all__ = ["PC"]

_WITHOUT_ENTRIES = ("shell", "python", "mffd", "schurcomplement")

# PETSc's preconditioners that use Yoke, oldest first. A petsc4py object would keep them alive.
_addresses_in_use: list[int] = []


class PC:
    """The context of a PETSc preconditioner of the type "python". PETSc calls its methods.

    The communicator, block size, near-null space and null space are those of the preconditioning
    matrix. An option `-yoke_KEY VALUE`, after the solver's own prefix, sets any of Yoke's keys:
    `-yoke_device gpu -yoke_preconditioner.cycle w`.
    """

    def __init__(self) -> None:
        self._handle: _core.Handle | None = None
        self._system: System | None = None
        self._ranks = Ranks(None)
        self._wanted_options: dict[str, str] = {}
        self._options: dict[str, str] = {}
        self._block_size = 1
        # A copy of what the library has, since giving it again would end the reuse of a set-up.
        self._modes: tuple[Any, Any] = (None, None)

    def create(self, pc: PETSc.PC) -> None:
        _addresses_in_use.append(pc.handle)

    def setFromOptions(self, pc: PETSc.PC) -> None:
        """Read the options now, since FEniCSx removes them before the set-up."""
        self._wanted_options |= _options_of(pc)

    def setUp(self, pc: PETSc.PC) -> None:
        """Set up for the matrix. When its values change, keep what `-yoke_reuse` allows."""
        operator, matrix = pc.getOperators()
        comm = matrix.getComm()
        ranks = Ranks(comm.tompi4py() if comm.getSize() > 1 else None)
        rows = _own_rows(matrix, ranks)
        with ranks.failing_together():
            self.setFromOptions(pc)
            options = self._wanted_options.copy()
            nullspace = _modes_of(matrix.getNullSpace(), rows.shape[0])
            if nullspace is None:
                nullspace = _modes_of(operator.getNullSpace(), rows.shape[0])
            modes = (_modes_of(matrix.getNearNullSpace(), rows.shape[0]), nullspace)
            block_size = matrix.getBlockSize()
            is_alike = (
                self._system is not None
                and (self._system.rows, self._block_size) == (rows.shape[0], block_size)
                and options == self._options
                and all(map(np.array_equal, modes, self._modes))
            )

        if self._handle is not None and all(ranks.gather(is_alike)):
            self._system = give_system(self._handle, ranks, rows, self._system)
        else:
            self.reset(pc)
            self._ranks, self._options = ranks, options
            self._block_size, self._modes = block_size, modes
            self._handle = self._create(rows)
        self._handle.setup()

    def apply(self, pc: PETSc.PC, b: PETSc.Vec, x: PETSc.Vec) -> None:
        """Set x to one application of the preconditioner to b."""
        if self._handle is None or self._system is None:
            raise RuntimeError("the preconditioner is not set up")
        # PETSc has matched the vectors to the matrix, so the ranks need not compare them.
        with x as values:
            vectors = Vectors(self._system, Ranks(None), b.getArray(readonly=True), out=values)
            self._handle.precondition(*vectors.arguments())
            vectors.result()

    def view(self, pc: PETSc.PC, viewer: PETSc.Viewer) -> None:
        """Describe the preconditioner, as for `-ksp_view`."""
        if viewer.getType() != PETSc.Viewer.Type.ASCII:
            return
        near, null = (0 if modes is None else modes.shape[1] for modes in self._modes)
        viewer.printfASCII(f"  Yoke {_core.version()}\n")
        viewer.printfASCII(
            f"  block size {self._block_size}, near-null space {near}, null space {null}\n"
        )
        for key, value in self._options.items():
            viewer.printfASCII(f"  {key} = {value}\n")

    def reset(self, pc: PETSc.PC) -> None:
        """Free the set-up."""
        if self._handle is not None:
            self._handle.close()
        self._handle = self._system = None

    def destroy(self, pc: PETSc.PC) -> None:
        if pc.handle in _addresses_in_use:
            _addresses_in_use.remove(pc.handle)
        self.reset(pc)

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
            give_modes(handle, None, *self._modes)
        return handle


@atexit.register
def _leave_petsc() -> None:
    """petsc4py 3.18 crashes if it destroys a Python preconditioner after Python has ended.

    It does so with every solver that a script leaves in a global variable.
    """
    if not PETSc.Sys.isFinalized():
        for address in _addresses_in_use.copy():
            ctypes.PyDLL(PETSc.__file__).PCSetType(ctypes.c_void_p(address), b"none")


def _own_rows(matrix: PETSc.Mat, ranks: Ranks) -> Any:
    """Collective. Asking PETSc for the rows of a type that stores none may crash."""
    kind = matrix.getType()
    if kind in _WITHOUT_ENTRIES:
        raise ValueError(
            f"the preconditioning matrix has the type '{kind}', which has no entries; "
            "give an assembled one as the second matrix of setOperators"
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


def _options_of(pc: PETSc.PC) -> dict[str, str]:
    options = PETSc.Options(f"{pc.getOptionsPrefix() or ''}yoke_")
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
