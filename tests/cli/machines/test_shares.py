"""Each rank reads its own rows of the files, and writes its own rows of x."""

import gzip
import os
import threading

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from places import cpu_ranks, unlike_ranks
from program import NO_DIRECT, parse_report, relative_error
from systems import cantilever, convection, laplacian, random_vector, shuffled

# Three ranks take shares from 10,080 rows on.
SIDE = 110
ROWS = SIDE**2


@pytest.fixture
def ranks(tmp_path):
    return cpu_ranks(3).program(tmp_path)


def petsc_bytes(a=None, b=None, integer=">i4"):
    parts = []
    if a is not None:
        head = [1211216, *a.shape, a.nnz]
        parts += [np.concatenate([head, np.diff(a.indptr), a.indices]).astype(integer)]
        parts += [a.data.astype(a.dtype.newbyteorder(">"))]
    if b is not None:
        parts += [np.array([1211214, len(b)], integer), b.astype(b.dtype.newbyteorder(">"))]
    return b"".join(part.tobytes() for part in parts)


def solved(yoke, *arguments, output="x.npy"):
    result = yoke.run("solve", *arguments, "-o", output, "--report", "-", *yoke.options)
    return parse_report(result.stdout)


def uneven_rows():
    """Not symmetric, with no two rows alike, so that a row in the wrong place shows."""
    return (sp.diags(2 + random_vector(ROWS) ** 2) @ convection(SIDE)).tocsr()


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_each_sparse_format(ranks, form, compressed):
    a, exact = uneven_rows(), random_vector(ROWS)
    stored = a.tobsr((2, 4)) if form == "bsr" else a.asformat(form)
    sp.save_npz(ranks.folder / "A.npz", stored, compressed=compressed)
    ranks.save("b", a @ exact)
    solved(ranks, "A.npz", "-b", "b.npy")
    assert relative_error(np.load(ranks.folder / "x.npy"), exact) < 1e-5


def test_entries_in_any_order_and_repeated(ranks):
    a, exact = uneven_rows().tocoo(), random_vector(ROWS)
    order = np.random.default_rng(1).permutation(2 * a.nnz) % a.nnz
    halves = sp.coo_matrix((a.data[order] / 2, (a.row[order], a.col[order])), a.shape)
    sp.save_npz(ranks.folder / "A.npz", halves)
    ranks.save("b", a @ exact)
    assert solved(ranks, "A.npz", "-b", "b.npy")["entries"] == a.nnz
    assert relative_error(np.load(ranks.folder / "x.npy"), exact) < 1e-5


@pytest.mark.parametrize("integer", [">i4", ">i8"])
@pytest.mark.parametrize("factor", [1.0, 1 + 0.5j])
def test_petsc_files(ranks, integer, factor):
    a, exact = factor * uneven_rows(), factor * random_vector(ROWS)
    (ranks.folder / "system").write_bytes(petsc_bytes(a, a @ exact, integer))
    (ranks.folder / "twice").write_bytes(petsc_bytes(None, 2 * a @ exact, integer))
    for rhs, wanted in [((), exact), (("-b", "system"), exact), (("-b", "twice"), 2 * exact)]:
        solved(ranks, "system", *rhs)
        assert relative_error(np.load(ranks.folder / "x.npy"), wanted) < 1e-5


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("factor", [1.0, 1 - 2j])
def test_several_columns_and_a_guess(ranks, order, factor):
    a, exact = shuffled(laplacian(SIDE)), factor * random_vector(ROWS, 3)
    b = np.array(a @ exact, order=order)
    guess = np.array(0.99 * exact, order=order)
    solution = ranks.solve(a, b, *NO_DIRECT, x0=guess)
    assert solution.report["initial_residual"] == pytest.approx(0.01)
    assert relative_error(solution.x, exact) < 1e-5


@pytest.mark.parametrize("output", ["x.txt", "x.mtx"])
def test_text_beside_a_matrix_in_shares(ranks, output):
    a, exact = uneven_rows(), random_vector(ROWS)
    np.savetxt(ranks.folder / "b.txt", a @ exact)
    solved(ranks, ranks.save("A", a), "-b", "b.txt", output=output)
    x = (np.loadtxt if output == "x.txt" else scipy.io.mmread)(ranks.folder / output)
    assert relative_error(x.ravel(), exact) < 1e-5


def test_files_that_cannot_be_shared_are_read_by_the_first_rank(ranks):
    a, exact = uneven_rows(), random_vector(ROWS)
    (ranks.folder / "system.gz").write_bytes(gzip.compress(petsc_bytes(a, a @ exact), 1))
    solved(ranks, "system.gz")
    assert relative_error(np.load(ranks.folder / "x.npy"), exact) < 1e-5

    pipe = ranks.folder / "pipe"
    os.mkfifo(pipe)
    text = "\n".join(map(str, 2 * a @ exact)) + "\n"
    threading.Thread(target=pipe.write_text, args=[text], daemon=True).start()
    solved(ranks, ranks.save("A", a), "-b", "pipe")
    assert relative_error(np.load(ranks.folder / "x.npy"), 2 * exact) < 1e-5


@pytest.mark.parametrize("missing", ["A.npz", "out"])
def test_ranks_that_see_other_folders(ranks, missing):
    """The second rank runs in a folder of its own, as it would on a host with its own disk."""
    a, exact = uneven_rows(), random_vector(ROWS)
    elsewhere = ranks.folder / "elsewhere"
    elsewhere.mkdir()
    (ranks.folder / "out").mkdir()
    for name in {ranks.save("A", a), ranks.save("b", a @ exact), "out"} - {missing}:
        (elsewhere / name).symlink_to(ranks.folder / name)
    launcher, _, _, *program = ranks.command(["solve", "A.npz", "-b", "b.npy", "-o", "out/x.npy"])
    ranks.command = lambda _: [
        launcher,
        "-n",
        1,
        *program,
        ":",
        "-n",
        1,
        "-wdir",
        elsewhere,
        *program,
    ]
    ranks.run()
    assert relative_error(np.load(ranks.folder / "out/x.npy"), exact) < 1e-5
    assert [path.name for path in (ranks.folder / "out").iterdir()] == ["x.npy"]


@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_shuffled_matrix_is_partitioned_anew(tmp_path, count):
    yoke = cpu_ranks(count).program(tmp_path)
    a = laplacian(200)
    exact = random_vector(a.shape[0])
    natural, mixed = (
        yoke.solve_and_verify(own, exact, *NO_DIRECT).report for own in (a, shuffled(a))
    )
    assert mixed["iterations"] <= 1.25 * natural["iterations"]
    # As it is numbered, nearly all of a rank's rows would be sent each time.
    assert mixed["traffic"]["bytes"] <= 4 * natural["traffic"]["bytes"]


def test_rows_of_unequal_length_are_balanced(ranks):
    band = sp.diags([-1.0] * 30 + [61.0] + [-1.0] * 30, range(-30, 31), (6000, 6000))
    a = sp.block_diag([band, laplacian(SIDE)])
    ranks.solve_and_verify(a, random_vector(a.shape[0]), *NO_DIRECT)


def test_ranks_on_unlike_devices(tmp_path):
    yoke = unlike_ranks("cpu", "debug").program(tmp_path)
    for a in (laplacian(SIDE), shuffled(laplacian(SIDE))):
        yoke.solve_and_verify(a, random_vector(ROWS), *NO_DIRECT)


@pytest.mark.parametrize("order", ["by_node", "shuffled_nodes", "by_component"])
def test_coordinates_follow_their_rows(ranks, cpu, order):
    a, _, nodes = cantilever(length=4, cells_along=160, cells_across=40)
    moves = np.random.default_rng(2).permutation(len(nodes))
    unknowns = np.arange(a.shape[0]).reshape(-1, 2)
    if order == "shuffled_nodes":
        unknowns, nodes = unknowns[moves], nodes[moves]
    rows = unknowns.ravel("F" if order == "by_component" else "C")
    a = a.tocsr()[rows][:, rows]
    exact = random_vector(a.shape[0])
    one, three = (
        yoke.solve_and_verify(a, exact, *NO_DIRECT, coords=nodes).report for yoke in (cpu, ranks)
    )
    assert three["warnings"] == []
    assert three["iterations"] <= 1.3 * one["iterations"]


def test_one_triangle(ranks):
    a, exact = shuffled(laplacian(SIDE)), random_vector(ROWS)
    assert relative_error(ranks.solve(sp.tril(a), a @ exact, "--symmetric").x, exact) < 1e-5
    assert "only the lower triangle" in ranks.solve(sp.tril(a), a @ exact).stderr


def test_a_mode_may_be_zero_in_some_shares_but_not_in_all(ranks):
    a = ranks.save("A", laplacian(SIDE))
    mode = np.zeros(ROWS)
    assert "all zeros" in ranks.refusal(a, "--near-nullspace", ranks.save("modes", mode))
    mode[-1] = 1
    ranks.run("solve", a, "--near-nullspace", ranks.save("modes", mode))


def damage_value(a, _):
    a.data[-5] = np.nan


def damage_column(a, _):
    a.indices[a.nnz // 2] = ROWS


def damage_starts(a, _):
    a.indptr[ROWS // 2] = 1


def damage_rhs(_, b):
    b[ROWS - 7] = np.inf


@pytest.mark.parametrize("damage", [damage_value, damage_column, damage_starts, damage_rhs])
def test_a_fault_in_any_share_gets_the_message_of_one_rank(ranks, cpu, damage):
    a, b = uneven_rows(), random_vector(ROWS)
    damage(a, b)
    files = [ranks.save("A", a), "-b", ranks.save("b", b)]
    assert cpu.refusal(*files) in ranks.refusal(*files)


@pytest.mark.parametrize("option", ["-b", "--x0", "--coords", "--fields"])
def test_an_array_of_another_length_gets_that_message_too(ranks, cpu, option):
    files = [ranks.save("A", uneven_rows()), option, ranks.save("short", np.ones(ROWS - 1))]
    assert cpu.refusal(*files) in ranks.refusal(*files)


def test_a_changed_byte_in_an_archive_is_found(ranks):
    a = uneven_rows()
    path = ranks.folder / ranks.save("A", a)
    data = bytearray(path.read_bytes())
    data[data.index(a.data[100:104].tobytes())] ^= 1
    path.write_bytes(data)
    assert "CRC" in ranks.refusal(path)


def test_the_tail_of_a_gaussian_is_not_taken_for_single_precision(tmp_path):
    yoke, a = cpu_ranks(2).program(tmp_path), laplacian(90).tocsr()
    x, y = np.divmod(np.arange(90**2), 90)
    for width in (1.3, 1.36, 1.5):
        for b in (np.exp(-((p - 45) ** 2 + q**2) / width**2) for p, q in [(x, y), (y, x)]):
            (tmp_path / "system").write_bytes(petsc_bytes(a, b))
            solved(yoke, "system")
            assert relative_error(a @ np.load(tmp_path / "x.npy"), b) < 1e-7


def test_the_fields_of_all_ranks_count_towards_their_limit(ranks):
    sp.save_npz(ranks.folder / "A.npz", uneven_rows())
    ranks.save("fields", np.arange(ROWS) // 30)
    result = ranks.run("solve", "A.npz", "--fields", "fields.npy", code=2)
    assert "257 or more different integers" in result.stderr


@pytest.mark.parametrize("option", ["--transpose", "--transpose=conjugate"])
def test_transposes(ranks, option):
    a = (uneven_rows() + 0.3j * sp.eye(ROWS, k=-ROWS // 2)).tocsr()
    exact = random_vector(ROWS)
    sp.save_npz(ranks.folder / "A.npz", a)
    ranks.save("b", (a.conj() if "=" in option else a).T @ exact)
    solved(ranks, option, "A.npz", "-b", "b.npy")
    assert relative_error(np.load(ranks.folder / "x.npy"), exact) < 1e-5
