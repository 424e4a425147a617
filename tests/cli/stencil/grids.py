"""Stencil cases, with a plain reference in NumPy for what they mean."""

import json
import re
import struct
import zlib
from dataclasses import dataclass, field, replace
from xml.etree import ElementTree

import numpy as np
from runs import run_case

FUNCTIONS = {
    name: getattr(np, name) for name in ("sin", "cos", "exp", "sqrt", "log", "sinh", "tanh", "pi")
}
FUNCTIONS |= {"abs": np.abs, "max": np.maximum, "where": np.where}
GHOSTS = 2


def laplacian(axes):
    def along(axis):
        low, high = (",".join(str(step * (n == axis)) for n in range(axes)) for step in (-1, 1))
        return f"(2*u - u[{low}] - u[{high}])/h{'xyz'[axis]}^2"

    return " + ".join(map(along, range(axes)))


def read_image(path):
    """The values of a .vti file by x, y and z, with its origin and its spacings."""
    head, data = path.read_bytes().split(b'<AppendedData encoding="raw">\n_')
    image = ElementTree.fromstring(head + b"</VTKFile>").find("ImageData")
    array = image.find("Piece/PointData/DataArray")
    assert (array.get("Name"), array.get("type"), array.get("offset")) == ("value", "Float64", "0")
    (blocks,) = struct.unpack_from("Q", data)
    ends = np.cumsum([24 + 8 * blocks, *struct.unpack_from(f"{blocks}Q", data, 24)])
    raw = b"".join(zlib.decompress(data[ends[n] : ends[n + 1]]) for n in range(blocks))
    shape = [int(last) + 1 for last in image.get("WholeExtent").split()[1::2]]
    origin, spacing = (list(map(float, image.get(key).split())) for key in ("Origin", "Spacing"))
    return np.frombuffer(raw).reshape(shape, order="F"), origin, spacing


class Neighbours:
    def __init__(self, padded):
        self.padded = padded

    def __getitem__(self, offsets):
        steps = zip(np.atleast_1d(offsets), self.padded.shape, strict=True)
        return self.padded[tuple(slice(GHOSTS + step, n - GHOSTS + step) for step, n in steps)]


@dataclass
class Stencil:
    """`sides` has a kind and a formula for each of xmin, xmax, ymin and so on."""

    cells: tuple
    operator: str
    source: str
    sides: tuple
    files: dict = field(default_factory=dict)

    def with_cells(self, *cells):
        return replace(self, cells=cells)

    def write(self, yoke):
        lines = [f"grid.cells = {list(self.cells)}", "problem.physics = 'stencil'"]
        lines += [
            f"problem.{key} = {json.dumps(getattr(self, key))}" for key in ("operator", "source")
        ]
        for number, (kind, formula) in enumerate(self.sides):
            name = "xyz"[number // 2] + ("min", "max")[number % 2]
            lines.append(f"boundary.{name}.{kind} = {json.dumps(formula)}")
        for name, formula in self.files.items():
            lines.append(f"constants.{name}.file = '{yoke.save(name, self.sampled(formula))}'")
        return yoke.folder / yoke.save("case.toml", "\n".join(lines))

    def solve(self, yoke, *assignments, code=0):
        """Return the field and the report."""
        report = run_case(yoke, self.write(yoke), *assignments, options=("-o", "u.vti"), code=code)
        values, _, _ = read_image(yoke.folder / "u.vti")
        return values.reshape(np.add(self.cells, 1)), report

    def sampled(self, formula, **fields):
        text = formula.replace("^", "**").replace("if(", "where(")
        for name in fields:
            text = re.sub(rf"\b{name}\b(?!\[)", f"{name}[{','.join('0' * len(self.cells))}]", text)
        places = np.meshgrid(*(np.linspace(0, 1, n + 1) for n in self.cells), indexing="ij")
        names = dict(zip("xyz", places, strict=False))
        names |= {f"h{axis}": 1 / n for axis, n in zip("xyz", self.cells, strict=False)}
        return eval(text, FUNCTIONS | names | fields) + 0 * places[0]

    def padded(self, values, rises=None):
        """Ghosts as the manual defines them. With no `rises`, those of a coefficient."""
        for axis, n in enumerate(self.cells):
            rows = np.moveaxis(values, axis, 0)
            ends = []
            for end, inward in enumerate((rows, rows[::-1])):
                kind, _ = self.sides[2 * axis + end]
                layers = range(1, GHOSTS + 1)
                if kind == "periodic":
                    ends.append([inward[n - m] for m in layers])
                elif rises is None:
                    ends.append([inward[m] for m in layers])
                elif kind == "value":
                    ends.append([2 * inward[0] - inward[m] for m in layers])
                else:
                    within = [
                        slice(None) if a < axis else slice(GHOSTS, -GHOSTS)
                        for a in range(rows.ndim)
                    ]
                    within[axis] = GHOSTS + end * n
                    ends.append(
                        [inward[m] + m * rises[2 * axis + end][tuple(within)] for m in layers]
                    )
            values = np.moveaxis(np.array([*ends[0][::-1], *rows, *ends[1]]), 0, axis)
        return values

    def relative_residual(self, u):
        """Also asserts that u has the values of the sides."""
        start = np.zeros_like(u)
        is_unknown = np.ones(u.shape, bool)
        rises = {}
        for number, (kind, formula) in enumerate(self.sides):
            axis, end = divmod(number, 2)
            side = (slice(None),) * axis + (-end,)
            if kind == "value":
                start[side], is_unknown[side] = self.sampled(formula)[side], False
            elif kind == "derivative":
                rises[number] = self.padded(2 / self.cells[axis] * self.sampled(formula))
        np.testing.assert_allclose(u[~is_unknown], start[~is_unknown], rtol=0, atol=1e-13)
        for axis in range(u.ndim):
            if self.sides[2 * axis][0] == "periodic":
                assert np.array_equal(u.take(0, axis), u.take(-1, axis))
                is_unknown[(slice(None),) * axis + (-1,)] = False
        files = {
            name: Neighbours(self.padded(self.sampled(text))) for name, text in self.files.items()
        }

        def norm_for(values):
            applied = self.sampled(self.operator, u=Neighbours(self.padded(values, rises)), **files)
            return np.linalg.norm((self.sampled(self.source, **files) - applied)[is_unknown])

        return norm_for(u) / norm_for(start)

    def assert_solved(self, u, report, rtol=1e-8):
        residual = self.relative_residual(u)
        assert residual <= 1.01 * rtol
        assert abs(residual - report["residual"]) <= 0.01 * residual + 1e-12


ZERO = ("value", "0")
PERIODIC = ("periodic", True)
ROUGH = "sin(3000*x*x + 7000*y*y*y)"
SQUARE = Stencil((64, 64), laplacian(2), ROUGH, (ZERO,) * 4)
CUBE = Stencil((32, 32, 32), laplacian(3), "sin(900*x*x + 700*y*y*y + 500*z*z)", (ZERO,) * 6)

# Files, a stored coefficient, cross terms, each kind of side, and counts that do not halve.
AWKWARD = Stencil(
    (28, 23, 26),
    "((k + k[-1,0,0])*(u - u[-1,0,0]) + (k + k[1,0,0])*(u - u[1,0,0]))/(2*hx^2)"
    " + exp(x*z/2)*(2*u - u[0,-1,0] - u[0,1,0])/hy^2 + (2*u - u[0,0,-1] - u[0,0,1])/hz^2"
    " + (u[1,0,1] - u[1,0,-1] - u[-1,0,1] + u[-1,0,-1])/(20*hx*hz)"
    " + 3*(u[0,1,0] - u[0,-1,0])/hy - z",
    "f*(1 + k)",
    (
        ("value", "z + sin(2*pi*y)"),
        ("derivative", "z*z"),
        PERIODIC,
        PERIODIC,
        ("derivative", "x"),
        ("value", "1 + x"),
    ),
    {"k": "1 + x*z + cos(2*pi*y)/4", "f": "30*sin(9*x + 4*pi*y)"},
)
# Nonlinear in the neighbours too.
QUASILINEAR = Stencil(
    (80, 76),
    "((2 + u^2 + u[-1,0]^2)*(u - u[-1,0]) + (2 + u^2 + u[1,0]^2)*(u - u[1,0]))/(2*hx^2)"
    " + (1 + u^2)*(2*u - u[0,-1] - u[0,1])/hy^2 + tanh(u) + max(u, 0.2)",
    "5*cos(3*x + y)",
    (("value", "y/2"), ("derivative", "y - 1"), ("derivative", "0.3"), ("value", "0.5")),
)
