"""Fuzzes each parser, from small valid inputs. Usage: run.py FOLDER SECONDS [PARSER ...]"""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import meshio
import numpy as np
import scipy.io
import scipy.sparse as sp

ROWS = 6  # As the fuzzer expects.
MATRIX = sp.diags([-1.5, 2, 3], [-1, 0, 2], (ROWS, ROWS)).tocsr()
FORMULAS = (
    "1.5e-3*sin(pi*x)^2 - k/(1 + y**2)",
    "if(x < 0.5 && !(t >= 1) || z != 2, min(x, 1, y), atan2(y, -z))",
    "(2*u - u[1,0] - u[-1,0])*k[0.5,0] + exp(u)",
    "abs(floor(x)) + sqrt(log10(cosh(erf(y))))",
)


def seed_text(folder):
    variants = (MATRIX, MATRIX + MATRIX.T, MATRIX - MATRIX.T, 1j * MATRIX - 1j * MATRIX.T)
    for number, a in enumerate(variants):
        scipy.io.mmwrite(str(folder / f"sparse{number}"), a)
        scipy.io.mmwrite(str(folder / f"dense{number}"), a.toarray())
        np.savetxt(folder / f"columns{number}", a.toarray(), "%g", " ,;\t"[number])
    scipy.io.mmwrite(str(folder / "pattern"), MATRIX, field="pattern")
    banner = "%%MatrixMarket matrix coordinate real general\n%%AMGX 2 2 diagonal rhs base0\n"
    octave = "# name: b\n# type: {}matrix\n{}# rows: 6\n# columns: 1\n"
    texts = {
        "amgx": banner + "6 6 1\n0 5 -1\n" + 3 * "4 1 2 4\n" + "6\n" + ROWS * "1.5\n",
        "octave_sparse": octave.format("sparse complex ", "# nnz: 1\n") + "2 1 (1,2)\n",
        "octave_full": octave.format("", "") + ROWS * " 1.5\n",
        "pandas": ",0,1\n" + "".join(f"{k},1.5,(1+2j)\n" for k in range(ROWS)),
        "r": '"x"\n' + "".join(f'"{k + 1}" 1 + 2i\n' for k in range(ROWS)),
        "spreadsheet": "Loads\r\n;b;c\r\n" + ROWS * ';"1.234,5";1\u00a0000;\r\n',
    }
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())


def seed_petsc(folder):
    sparse = [1211216, ROWS, ROWS, MATRIX.nnz, *np.diff(MATRIX.indptr), *MATRIX.indices]
    matrices = ((sparse, MATRIX.data), ([1211216, ROWS, ROWS, -1], MATRIX.toarray()))
    forms = itertools.product(matrices, (">i4", ">i8"), (">f8", ">c16"))
    for number, (matrix, index, scalar) in enumerate(forms):
        objects = (matrix, ([1211218, 1, 0], []), ([1211214, ROWS], MATRIX.diagonal()))
        parts = [np.array(i, index).tobytes() + np.array(v, scalar).tobytes() for i, v in objects]
        (folder / str(number)).write_bytes(b"".join(parts))


def seed_numpy(folder):
    for number, dtype in enumerate(("<f8", ">f4", "<f2", "<c16", ">i2", "|u1", "?", np.longdouble)):
        np.save(folder / str(number), MATRIX.toarray("CF"[number % 2]).astype(dtype))
    np.save(folder / "column", MATRIX.diagonal())
    for form in ("csr", "csc", "coo", "bsr", "dia"):
        sp.save_npz(folder / form, MATRIX.asformat(form), compressed=False)


def seed_gmsh(folder):
    points = np.random.default_rng(1).integers(9, size=(10, 3)).astype(float)
    shapes = (("triangle", 3), ("tetra10", 10), ("hexahedron", 8))
    forms = itertools.product(shapes, ("2.2", "4.1"), (False, True))
    for number, ((shape, nodes), version, binary) in enumerate(forms):
        tags = {"gmsh:physical": [[1, 2]], "gmsh:geometrical": [[1, 1]]}
        cells = [(shape, [np.arange(nodes), np.arange(nodes)[::-1]])]
        where = {"gmsh:dim_tags": np.tile([2 if nodes == 3 else 3, 1], (len(points), 1))}
        mesh = meshio.Mesh(points, cells, where, tags, {"wall": np.array([1, 2])})
        meshio.gmsh.write(folder / str(number), mesh, version, binary, float_fmt=".2g")


def seed_formulas(folder):
    for number, text in enumerate(FORMULAS):
        (folder / str(number)).write_text(text)


PARSERS = {
    "text": ("files_fuzzer", seed_text),
    "numpy": ("files_fuzzer", seed_numpy),
    "petsc": ("files_fuzzer", seed_petsc),
    "gmsh": ("files_fuzzer", seed_gmsh),
    "formulas": ("formula_fuzzer", seed_formulas),
}


def main(folder, seconds, *names):
    for name in names or PARSERS:
        program, seed = PARSERS[name]
        inputs = Path(folder, name)
        inputs.mkdir(exist_ok=True)
        seed(inputs)
        limits = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=5", "-verbosity=0"]
        command = [Path(folder, program), inputs, f"-artifact_prefix={inputs}-", *limits]
        print(f"== {name}", flush=True)
        variables = os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run([*command, "-print_final_stats=1"], env=variables, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
