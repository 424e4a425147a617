"""Vectors and coordinates as spreadsheets and programs save them."""

import numpy as np
import pytest
import scipy.sparse as sp

B = [1234.5, -0.25, 7]
PAIR = [[1.5, 20], [-2.25, 0.5], [3, 4.75]]
WAVES = [1 + 2j, -0.5j, 3e-3 - 4e2j]
OCTAVE = "# Created by Octave 8.4.0\n# name: b\n# type: "

CLEAN = {
    "heading": ("Load (N)\n1234.5\n-0.25\n7\n", B),
    "title_and_units": ("Load case 3\n\nload\nN\n1234.5\n-0.25\n7\n", B),
    "quotes": ('"b"\r\n"1234.5"\r\n"-0.25"\r\n"7"\r\n', B),
    "trailing_commas": ("b,,\n1234.5,,\n-0.25,,\n7,,\n,,\n", B),
    "one_trailing_comma": ("1234.5,\n-0.25,\n7,\n", B),
    "margin": (";b\n;1234,5\n;-0,25\n;7\n", B),
    "thousands": ("1,234.5\n-0.25\n7\n", B),
    "thousands_everywhere": ("1,234.5\n2,000.25\n-3,456\n", [1234.5, 2000.25, -3456]),
    "thousands_below_heading": ("b\n1,234.5\n7,345.5\n3,456.5\n", [1234.5, 7345.5, 3456.5]),
    "quoted_thousands": ('"1,234.5"\n"2,345.5"\n"3,456"\n', [1234.5, 2345.5, 3456]),
    "french": ("1\u202f234,5\n\u22120,25\n7\n", B),
    "thousands_by_blanks": ("b\n1 234,5\n7 345,5\n3 456\n", [1234.5, 7345.5, 3456]),
    "german": ("b\n1.234,5\n-0,25\n7\n", B),
    "macintosh": ("b\r1234.5\r-0.25\r7\r", B),
    "three_decimals": (
        "1.500\t2.250\n3.125\t4.000\n5.5e0\t6\n",
        [[1.5, 2.25], [3.125, 4], [5.5, 6]],
    ),
    "aligned_by_tabs": ("1.5\t\t20\n-2.25\t0.5\n3\t\t4.75\n", PAIR),
    "semicolons": ("sep=;\n1,5;20\n-2,25;0,5\n3;4,75\n", PAIR),
    "title_over_two": ("Loads\n1.5,20\n-2.25,0.5\n3,4.75\n", PAIR),
    "pandas": (",0\n0,1234.5\n1,-0.25\n2,7.0\n", B),
    "pandas_of_integers": (",0\n0,5\n1,25\n2,7\n", [5, 25, 7]),
    "pandas_of_two": (",0,1\n0,1.5,20.0\n1,-2.25,0.5\n2,3.0,4.75\n", PAIR),
    "pandas_with_tabs": ("\tb\n0\t1234.5\n1\t-0.25\n2\t7.0\n", B),
    "pandas_with_labels": (",b\nleft,1234.5\nmiddle,-0.25\nright,7.0\n", B),
    "pandas_saved_twice": (",Unnamed: 0,b\n0,0,1234.5\n1,1,-0.25\n2,2,7.0\n", B),
    "pandas_without_index": ("0,1\n1.5,20.0\n-2.25,0.5\n3.0,4.75\n", PAIR),
    "pandas_complex": (",0\n0,(1+2j)\n1,-0.5j\n2,(0.003-400j)\n", WAVES),
    "r_csv": ('"","x"\n"1",1234.5\n"2",-0.25\n"3",7\n', B),
    "r_csv2": ('"";"V1";"V2"\n"1";1,5;20\n"2";-2,25;0,5\n"3";3;4,75\n', PAIR),
    "r_table": ('"x"\n"1" 1234.5\n"2" -0.25\n"3" 7\n', B),
    "named_index": ("Node ID;load\n10;1234,5\n20;-0,25\n40;7\n", B),
    "index_last": ("load,node\n1234.5,1\n-0.25,2\n7,3\n", B),
    "like_an_index": ("row sum,node force\n3,5\n2,6\n1,7\n", [[3, 5], [2, 6], [1, 7]]),
    "notes": ('b,note\n1234.5,"so, so"\n-0.25,\n7,checked\n', B),
    "index_in_comment": ("# i b\n1 1234.5\n2 -0.25\n3 7\n", B),
    "index_as_number_sign": ("#,b\n1,1234.5\n2,-0.25\n3,7\n", B),
    "empty_comment": ("# Loads\n#\n1234.5\n-0.25\n7\n", B),
    "comment_over_two": ("# loads\n1.5 20\n-2.25 0.5\n3 4.75\n", PAIR),
    "data_that_counts": ("b1,b2\n1,5.5\n2,6\n3,7\n", [[1, 5.5], [2, 6], [3, 7]]),
    "matlab": ("1+2i\n0-0.5i\n3e-03-4e+02i\n", WAVES),
    "matlab_on_screen": ("b =\n\n   1.0 + 2.0i\n   0.0 - 0.5i\n   0.003 -400.0i\n", WAVES),
    "matlab_row": ("1+2i,0-0.5i,0.003-400i\n", WAVES),
    "real_and_imaginary": ("re,im\n1,2\n0,-0.5\n0.003,-400\n", WAVES),
    "parts_of_b": ("Re(b),Im(b)\n1,2\n0,-0.5\n0.003,-400\n", WAVES),
    "parts_as_suffixes": ("b_real,b_imag\n1,2\n0,-0.5\n0.003,-400\n", WAVES),
    "octave": (OCTAVE + "matrix\n# rows: 3\n# columns: 1\n 1234.5\n -0.25\n 7\n\n\n", B),
    "octave_counting": (
        OCTAVE + "matrix\n# rows: 3\n# columns: 2\n 1 5\n 2 6\n 3 7\n",
        [[1, 5], [2, 6], [3, 7]],
    ),
    "octave_complex": (
        OCTAVE + "complex matrix\n# rows: 1\n# columns: 3\n (1,2) (0,-0.5) (0.003,-400)\n",
        WAVES,
    ),
    "octave_sparse": (
        OCTAVE + "sparse matrix\n# nnz: 3\n# rows: 3\n# columns: 1\n1 1 1234.5\n2 1 -0.25\n3 1 7\n",
        B,
    ),
    "octave_sparse_complex": (
        OCTAVE + "sparse complex matrix\n# nnz: 1\n# rows: 3\n# columns: 1\n2 1 (1,2)\n",
        [0, 1 + 2j, 0],
    ),
}

# The file, and words of the message.
REFUSED = {
    "bare_index": ("1 0.5\n2 0.25\n3 7\n", "line 1: the first column counts the rows"),
    "index_from_numpy": ("0.0e+00,0.5\n1.0e+00,0.25\n2.0e+00,7\n", "could be an index or data"),
    "unknown_name": ("day,b\n1,0.5\n2,0.25\n3,7\n", "line 2: the first column counts the rows"),
    "shuffled_index": (",b\n2,0.5\n0,0.25\n1,7\n", "goes from 2 to 0; sort the rows"),
    "thousands_or_two": ("4,234.5\n2,345.5\n3,456.5\n", "line 1: a comma could be"),
    "index_or_decimals": ("Loads\n1,5\n2,5\n3,7\n", "line 2: a comma could be"),
    "millions_or_three": ("4,234,567\n2,345,678\n3,456,789\n", "set thousands apart"),
    "decimals_or_thousands": ("1,234\n56\n7\n", "line 1: the mark in '1,234' could be for"),
    "points_and_commas": ("0.5;1\n2,5;2\n3;4\n", "line 2: '2,5' is not a number with '.'"),
    "missing_first": ("NA\n1\n2\n3\n", "line 1: 'NA' is not a number"),
    "missing_in_pandas": (",b\n0,1.5\n1,\n2,3.5\n", "line 3: this row has length 1"),
    "missing_in_one_column": ('b\n""\n1.5\n2\n3\n', "line 2: a value is missing"),
    "all_missing": (",b\n0,\n1,\n2,\n", "an index, but no values"),
    "units_in_rows": ("b,unit\n1.5,kN\n2,N\n3,N\n", "line 2: 'kN' is not a number"),
    "wide_digits": ("\uff11\n1\n2\n3\n", "line 1: "),
    "word_inside": ("b\n1\nb\n2\n3\n", "line 3: 'b' is not a number"),
    "percentage": ("1 %\n2 %\n3 %\n", "line "),
    "matlab_factor": ("b =\n\n   1.0e+03 *\n\n  1.2345\n  0.5\n  0.25\n", "line 3: "),
    "octave_range": (OCTAVE + "double_range\n# base, limit, increment\n1 3 1\n", "'double_range'"),
    "octave_of_two": (
        CLEAN["octave"][0] + "# name: c\n# type: scalar\n1\n",
        "line 11: this is a second variable",
    ),
}


def as_b(cpu, text, rows=3):
    """With the identity for A, x is b as it was read."""
    a, b = cpu.save("A", sp.identity(rows)), cpu.save("b.csv", text)
    result = cpu.run("solve", a, "-b", b, "-o", "x.npy", "-q")
    return np.load(cpu.folder / "x.npy"), result.stderr


@pytest.mark.parametrize("name", CLEAN)
def test_is_read_as_if_clean(cpu, name):
    text, b = CLEAN[name]
    x, stderr = as_b(cpu, text)
    assert (x.shape, stderr) == (np.shape(b), "")
    np.testing.assert_allclose(x, b, rtol=1e-12)


@pytest.mark.parametrize("name", REFUSED)
def test_is_refused_with_its_cause(cpu, name):
    text, cause = REFUSED[name]
    message = cpu.refusal(cpu.save("A", sp.identity(3)), "-b", cpu.save("b.csv", text))
    assert "b.csv: line " in message
    assert cause in message


def test_a_lone_zero_above_one_row_too_many_is_the_heading_of_pandas(cpu):
    x, stderr = as_b(cpu, "0\n1234.5\n-0.25\n7.0\n")
    np.testing.assert_allclose(x, B, rtol=1e-12)
    assert "b.csv: line 1: there is one row too many" in stderr
    np.testing.assert_allclose(as_b(cpu, "0\n1.5\n2.5\n")[0], [0, 1.5, 2.5], rtol=1e-12)


@pytest.mark.parametrize(
    ("heading", "form"),
    [
        (",0\n", lambda k, v: f"{k},{v!r}\n"),
        ('"";"x"\n', lambda k, v: f'"{k + 1}";{v!r}\n'.replace(".", ",")),
        ("", lambda k, v: f"{v:,}\n"),
    ],
    ids=["pandas", "r_csv2", "thousands"],
)
def test_a_long_table_is_read_to_its_end(cpu, heading, form):
    b = (1e3 * np.random.default_rng(1).standard_normal(60_000)).tolist()
    lines = [form(k, v) for k, v in enumerate(b)]
    cpu.run("convert", cpu.save("b.csv", heading + "".join(lines)), "b.npy")
    assert np.load(cpu.folder / "b.npy").tolist() == b
    cpu.save("b.csv", heading + "".join(lines[:50_000]) + "oops\n")
    line = 50_001 + heading.count("\n")
    assert f"line {line}: " in cpu.run("convert", "b.csv", "c.npy", code=2).stderr


@pytest.mark.parametrize("name", ["x.txt", "x.csv"])
@pytest.mark.parametrize(
    "x", [[[1, 5], [2, 6], [3, 7]], [[0, 1], [0.5, 1.5]], [[4, 234], [5, 678]]]
)
def test_what_yoke_writes_is_read_back(cpu, name, x):
    cpu.run("convert", cpu.save("x", np.array(x)), name)
    cpu.run("convert", name, "y.npy")
    assert np.load(cpu.folder / "y.npy").tolist() == x


@pytest.mark.parametrize("heading", ["", ",x,y,z\n", "node,x (m),y (m),z (m)\n"])
def test_coordinates_may_have_an_index(cpu, heading):
    rows = [f"{k + 1},{k % 2}.0,{k // 2}.0,{k % 3}.5\n" for k in range(4)]
    coords = cpu.save("nodes.csv", heading + "".join(rows))
    solution = cpu.solve(2 * sp.identity(12), np.ones(12), "--coords", coords)
    np.testing.assert_allclose(solution.x, 0.5)


def test_named_axes_are_put_in_order(cpu):
    cpu.run("convert", cpu.save("nodes.csv", "Z (m),id,X (m),Y (m)\n3,7,1,2\n6,9,4,5\n"), "x.npy")
    assert np.load(cpu.folder / "x.npy").tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_sparse_matrix_of_octave_is_solved(cpu):
    text = OCTAVE + "sparse matrix\n# nnz: 3\n# rows: 2\n# columns: 2\n1 1 2\n1 2 1\n2 2 4\n\n"
    np.testing.assert_allclose(cpu.solve(cpu.save("A.mat", text), np.array([4.0, 8])).x, [1, 2])
