"""What a solve says about itself."""

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np


class Report:
    """What a solve did. Its attributes are the keys of the `yoke` command's JSON report.

    The main ones are `status`, `reason`, `message`, `warnings`, `iterations`, `history`, and
    `residual`, which is the true relative residual of the worst column. `solver` and `placement`
    hold the settings used, and can be passed back in under those names.
    """

    version: str
    status: str
    reason: str
    message: str
    warnings: list[str]
    choice: str
    device: str
    rows: int
    entries: int
    ranks: int
    threads: int
    iterations: int
    history: list[float]
    initial_residual: float
    residual: float
    solver: dict[str, Any]
    placement: dict[str, Any]
    kept: str
    attempts: list[dict[str, Any]]
    levels: list[dict[str, Any]]
    read_seconds: float
    upload_seconds: float
    setup_seconds: float
    solve_seconds: float
    peak_bytes: dict[str, int]
    traffic: dict[str, int]

    def __init__(self, text: str) -> None:
        """Take a report in JSON, such as the one that `yoke solve --report` writes."""
        self._text = text

    def to_dict(self) -> dict[str, Any]:
        """Return all keys, ready for `json.dump`."""
        return dict(json.loads(self._text))

    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the residual history on matplotlib axes, new ones by default, and return them.

        Keywords such as `label` and `color` go to `semilogy`.
        """
        if ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots()
        residuals = np.array([self.initial_residual, *self.history], dtype=float)
        ax.semilogy(residuals, **{"marker": ".", **style})
        ax.set(xlabel="iteration", ylabel="relative residual")
        ax.xaxis.get_major_locator().set_params(integer=True)
        return ax

    # Time loops seldom read their reports, so parsing waits until one does.
    @cached_property
    def _fields(self) -> dict[str, Any]:
        return self.to_dict()

    # A type checker that saw this would take any misspelt attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or name not in self._fields:
                raise AttributeError(f"a report has no '{name}'", name=name, obj=self)
            return self._fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        shown = ("status", "reason", "iterations", "residual", "device")
        return f"Report({', '.join(f'{key}={self._fields[key]!r}' for key in shown)})"


class ConvergenceError(RuntimeError):
    """A solve did not converge. `x` is the best finite iterate, and `report` says why."""

    def __init__(self, x: Any, report: Report) -> None:
        super().__init__(report.message)
        self.x = x
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.x, self.report)
