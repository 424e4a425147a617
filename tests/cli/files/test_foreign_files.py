"""Systems as PETSc, AmgX, MATLAB and old releases of SciPy write them, and files cut short."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from program import HANG_SECONDS, environment

ROWS = 6
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def system(is_complex=False):
    """A that is not symmetric, x and b."""
    generator = np.random.default_rng(3)
    a = generator.standard_normal((ROWS, ROWS)) * (generator.random((ROWS, ROWS)) < 0.6)
    a = sp.csr_matrix(a * (1 + 2j if is_complex else 1) + 9 * np.eye(ROWS))
    x = generator.standard_normal(ROWS)
    return a, x, a @ x


def petsc(array, index=">i4", scalar=None):
    scalar = scalar or (">c16" if array.dtype.kind == "c" else ">f8")
    if sp.issparse(array):
        integers = [1211216, *array.shape, array.nnz, *np.diff(array.indptr), *array.indices]
        values = array.data
    else:
        integers = [1211214, len(array)] if array.ndim == 1 else [1211216, *array.shape, -1]
        values = array
    return np.array(integers, index).tobytes() + values.astype(scalar).tobytes()


def save_bytes(cpu, name, contents):
    (cpu.folder / name).write_bytes(contents)
    return name


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("index", [">i4", ">i8"])
def test_petsc_matrices_and_vectors(cpu, index, is_complex):
    a, x, b = system(is_complex)
    both = save_bytes(cpu, "system.gz", gzip.compress(petsc(a, index) + petsc(b, index)))
    solution = cpu.solve(both, None)
    np.testing.assert_allclose(solution.x, x, atol=1e-7)
    assert solution.report["warnings"] == []
    assert "all ones" not in solution.stdout

    dense = save_bytes(cpu, "A.mat", petsc(a.toarray(), index))
    vector = save_bytes(cpu, "b.dat", petsc(2 * b, index))
    np.testing.assert_allclose(cpu.solve(dense, None, "-b", vector).x, 2 * x, atol=1e-7)
    np.testing.assert_allclose(cpu.solve(both, None, "-b", vector).x, 2 * x, atol=1e-7)
    np.testing.assert_allclose(cpu.solve(dense, None, "-b", both).x, x, atol=1e-7)


WRITER = """
import numpy as np, scipy.sparse as sp
from petsc4py import PETSc
a, b = sp.load_npz("A.npz"), PETSc.Vec().createWithArray(np.load("b.npy"))
def write(name, *objects, format=None):
    viewer = PETSc.Viewer().createBinary(name, "w")
    if format:
        viewer.pushFormat(format)
    for each in objects:
        each.view(viewer)
    viewer.destroy()
def aij(a):
    matrix = PETSc.Mat().createAIJ(a.shape, bsize=2, csr=(a.indptr, a.indices, a.data))
    matrix.assemble()
    return matrix
write("aij", aij(a), b)
write("blocks", PETSc.IS().createGeneral([1, 0]), b, aij(a).convert("baij"))
write("dense", aij(a).convert("dense"), b, format=PETSc.Viewer.Format.NATIVE)
both = aij((a + a.T).tocsr())
both.setOption(PETSc.Mat.Option.SYMMETRIC, True)
write("sbaij", both.convert("sbaij"), b)
"""


def test_what_petsc_itself_writes(cpu):
    a, x, b = system()
    cpu.save("A", a)
    cpu.save("b", b)
    process = {"cwd": cpu.folder, "env": environment(), "timeout": HANG_SECONDS, "text": True}
    writer = subprocess.run(
        [sys.executable, "-c", WRITER], capture_output=True, check=False, **process
    )
    if "ModuleNotFoundError" in writer.stderr:
        pytest.skip("petsc4py is missing")
    assert writer.returncode == 0, writer.stderr
    for name in ("aij", "blocks", "dense"):
        np.testing.assert_allclose(cpu.solve(name, None).x, x, atol=1e-7)
    exact = np.linalg.solve((a + a.T).toarray(), b)
    np.testing.assert_allclose(cpu.solve("sbaij", None, "--symmetric").x, exact, atol=1e-7)


def test_petsc_objects_that_are_not_read_are_told_of(cpu):
    a, x, b = system()
    name = save_bytes(cpu, "steps", petsc(a) + petsc(b) + petsc(2 * a) + petsc(b))
    solution = cpu.solve(name, None)
    np.testing.assert_allclose(solution.x, x, atol=1e-7)
    assert "steps: of its 4 matrices and vectors" in solution.report["warnings"][0]
    assert "only the matrix was converted" in cpu.run("convert", name, "A.npz").stderr


def test_a_damaged_petsc_file_is_refused(cpu):
    a, _, b = system()
    whole, columns = petsc(a), 4 * (4 + ROWS)
    for contents, cause in [
        (whole[:-3], "truncated"),
        (whole[: -4 * a.nnz], "not in double precision"),
        (whole + petsc(b[:-1]), "wrong length"),
        (whole[:columns] + b"\0\0\0\7" + whole[columns + 4 :], "row 0 has the column 7"),
        (whole[:16] + b"\0\1\0\0" + whole[20:], "row 0 has the length 65536"),
        (petsc(a * np.inf), "every value must be finite"),
    ]:
        assert cause in cpu.refusal(save_bytes(cpu, "A.bin", contents))


def line(diagonal, rows=30):
    return sp.diags([-1, diagonal, -1], [-1, 0, 1], (rows, rows), format="csr")


@pytest.mark.parametrize("index", [">i4", ">i8"])
def test_petsc_files_in_single_complex_precision_are_refused(cpu, index):
    noise = np.random.default_rng(1).standard_normal(20)
    for array in [
        system(is_complex=True)[0],
        system()[0],
        line(2.0),
        line(2 - 0.3j) / 0.013**2,
        line(3 + 0.5j),
        1j * line(3.0),
        noise + 1j * noise[::-1],
    ]:
        name = save_bytes(cpu, "single", petsc(array, index, ">c8"))
        result = cpu.run("convert", name, "out.mtx", code=2)
        assert "single: the values" in result.stderr
        assert "complex numbers in single precision" in result.stderr


def test_doubles_are_not_taken_for_single_complex_numbers(cpu):
    generator = np.random.default_rng(2)
    for values in [
        generator.standard_normal(9),
        generator.standard_normal(5000).astype(np.float32).astype(float),
        generator.integers(0, 2**21, 5000).astype(float),
        generator.integers(0, 2**34, 5000).astype(float),
        np.exp(-(np.linspace(0, 30, 5000) ** 2)),
        1 + 2.4e-7 + 1e-8 * generator.standard_normal(500),
        0.1 * np.arange(100),
    ]:
        cpu.run("convert", save_bytes(cpu, "doubles", petsc(values)), "out.npy")
        assert np.array_equal(np.load(cpu.folder / "out.npy"), values)


def amgx(a, vectors, words, block=1, *, lengths=True):
    """As AmgX writes it: the entries, then any diagonal blocks by rows, then the vectors."""

    def spelt(value):
        return f"{value.real:.17e} {value.imag:.17e}" if a.dtype.kind == "c" else f"{value:.17e}"

    base, has_diagonal = (0 if "base0" in words else 1), "diagonal" in words
    blocks = a.tobsr((block, block)).tocoo()
    entries = [
        f"{i + base} {j + base} {spelt(value)}"
        for i, j, value in zip(blocks.row, blocks.col, blocks.data, strict=True)
        if not (has_diagonal and i // block == j // block)
    ]
    lines = [words, f"{ROWS} {ROWS} {len(entries)}", *entries]
    for k in range(0, ROWS if has_diagonal else 0, block):
        lines.append(" ".join(map(spelt, a.toarray()[k : k + block, k : k + block].ravel())))
    for vector in vectors:
        lines += [str(ROWS)] * lengths + list(map(spelt, vector))
    return BANNER.replace("real", "complex" if a.dtype.kind == "c" else "real") + "\n".join(
        [*lines, ""]
    )


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize(
    ("words", "block", "lengths"),
    [
        ("%%AMGX rhs", 1, True),
        ("%%AMGX rhs", 1, False),
        ("%%AMGX 1 1 sorted base0 diagonal rhs", 1, True),
        ("%%NVAMG 3 3 diagonal rhs solution", 3, True),
        ("%%AMGX 2 rhs solution", 2, False),
    ],
)
def test_amgx_systems(cpu, words, block, lengths, is_complex):
    a, x, b = system(is_complex)
    vectors = [b, x] if "solution" in words else [b]
    solution = cpu.solve(cpu.save("A.mtx", amgx(a, vectors, words, block, lengths=lengths)), None)
    np.testing.assert_allclose(solution.x, x, atol=1e-7)
    assert (solution.report["initial_residual"] < 1e-12) == ("solution" in words)


def test_a_damaged_amgx_file_is_refused(cpu):
    a, _, b = system()
    whole = amgx(a, [b], "%%AMGX rhs")
    for text, cause in [
        ("".join(whole.splitlines(keepends=True)[:-1]), "calls for 7; the file is truncated"),
        (whole.replace("rhs", "rhs solution"), "calls for 14"),
        (whole.replace("rhs", "2 3 rhs"), "line 2: the blocks must be square"),
        (whole.replace("rhs", "4 4 rhs"), "in whole blocks of 4"),
    ]:
        assert cause in cpu.refusal(cpu.save("A.mtx", text))


@pytest.mark.parametrize("form", ["4", "5"])
def test_a_mat_file_is_named_with_the_way_to_convert_it(cpu, form):
    scipy.io.savemat(cpu.folder / "A.mat", {"A": system()[0]}, format=form)
    message = cpu.refusal("A.mat")
    assert "A.mat: this is a .mat file" in message
    assert "scipy.io.loadmat" in message


def test_a_dense_skew_file_may_hold_its_diagonal(cpu):
    head = "%%MatrixMarket matrix array real skew-symmetric\n3 3\n"
    cpu.run("convert", cpu.save("A.mtx", head + "0\n1\n2\n0\n3\n0\n"), "A.npy")
    assert np.load(cpu.folder / "A.npy").tolist() == [[0, -1, -2], [1, 0, -3], [2, 3, 0]]
    assert "(2, 2) is not" in cpu.refusal(cpu.save("A.mtx", head + "0\n1\n2\n5\n3\n0\n"))
    assert "line 6: more entries" in cpu.refusal(cpu.save("A.mtx", head + "1\n2\n3\n4\n"))


@pytest.mark.parametrize(("last", "warns"), [("2.5", True), ("2.5\n", False), ("2 % end", False)])
def test_a_last_line_with_no_end_may_be_cut_short(cpu, last, warns):
    a = cpu.save("A.mtx", BANNER + f"2 2 2\n1 1 1.250000e+00\n2 2 {last}")
    b = cpu.save("b.txt", f"1.250000e+00\n{last}")
    warnings = cpu.solve(a, None, "-b", b).report["warnings"]
    assert [w.split(": the last line")[0] for w in warnings] == warns * [
        "A.mtx: line 4",
        "b.txt: line 2",
    ]
    assert ("cut short" in cpu.run("convert", b, "b.npy").stderr) == warns


@pytest.mark.parametrize("ranks", [0, 3])
@pytest.mark.parametrize("half", [sp.tril, sp.triu, lambda a: a], ids=["lower", "upper", "whole"])
def test_symmetric_mirrors_a_triangle(cpu, half, ranks):
    a, x, _ = system(is_complex=ranks == 0)
    a = a + a.T
    solution = cpu.on_ranks(ranks).solve(half(a), a @ x, "--symmetric")
    np.testing.assert_allclose(solution.x, x, atol=1e-7)
    assert solution.report["warnings"] == []


def test_symmetric_is_named_for_a_triangle_and_refused_for_halves_that_differ(cpu):
    assert "add --symmetric" in cpu.solve(sp.tril(system()[0]), None).stderr
    a = cpu.save("A", sp.csr_matrix([[2, 1], [3, 4.0]]))
    assert "both (1, 2) and (2, 1)" in cpu.refusal(a, "--symmetric")
