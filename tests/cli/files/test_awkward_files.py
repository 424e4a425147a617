"""Files as people write them: each is read as if clean, or refused with its line."""

import os
import re
import resource

import numpy as np
import pytest

HEADER = "%%MatrixMarket matrix coordinate real general\n"
CLEAN = HEADER + "3 3 5\n1 1 1.5\n1 2 0.0015\n2 1 -1\n2 2 4\n3 3 2\n"
DENSE = np.array([[1.5, 0.0015, 0], [-1, 4, 0], [0, 0, 2]])
B = np.array([1.0, 2.0, 3.0])

AS_IF_CLEAN = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "byte_order_mark": "\ufeff" + CLEAN,
    "leading_spaces": "  " + CLEAN.replace("\n", "\n   "),
    "tabs": CLEAN.replace(" ", "\t"),
    "blank_lines": CLEAN.replace("\n", "\n\n"),
    "no_last_newline": CLEAN.rstrip(),
    "upper_case": CLEAN.upper(),
    "lower_case": CLEAN.lower(),
    "plus_sign": CLEAN.replace("1.5", "+1.5"),
    "fortran_exponent": CLEAN.replace("0.0015", "1.5D-3"),
    "22_digits": CLEAN.replace("1.5", "1.500000000000000000001"),
    "unsorted_and_repeated": HEADER + "3 3 6\n3 3 2\n2 2 1\n1 2 0.0015\n2 1 -1\n1 1 1.5\n2 2 3\n",
}

# The file, the line at fault, and a word of the cause.
REFUSED = {
    "truncated": (CLEAN.replace("3 3 2\n", "% " + "-" * 40 + "\n"), "[27]", "entries"),
    "truncated_line": (CLEAN.replace("3 3 2\n", "3 3"), 7, "value"),
    "index_too_large": (CLEAN.replace("2 1 -1", "4 1 -1"), 5, "4"),
    "index_zero": (CLEAN.replace("2 1 -1", "2 0 -1"), 5, "0"),
    "nan": (CLEAN.replace("-1", "NaN"), 5, "finite"),
    "infinity": (CLEAN.replace("-1", "-inf"), 5, "finite"),
    "not_square": (CLEAN.replace("3 3 5", "3 4 5"), 2, "square"),
}


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


@pytest.mark.parametrize("name", AS_IF_CLEAN)
def test_is_read_as_if_clean(yoke, name):
    clean = yoke.solve(yoke.save("clean.mtx", CLEAN), B)
    awkward = yoke.solve(yoke.save("awkward.mtx", AS_IF_CLEAN[name]), B)
    np.testing.assert_allclose(clean.x, np.linalg.solve(DENSE, B), rtol=1e-7)
    assert awkward.x.tobytes() == clean.x.tobytes()
    assert awkward.report["warnings"] == []


@pytest.mark.parametrize("name", REFUSED)
def test_is_refused_with_its_line(yoke, name):
    text, line, cause = REFUSED[name]
    message = yoke.refusal(yoke.save("A.mtx", text))
    assert re.search(f"A.mtx: line {line}: .*{cause}", message), message


def test_b_of_another_length_is_refused(yoke):
    b = yoke.save("b.mtx", "%%MatrixMarket matrix array real general\n2 1\n1\n2\n")
    message = yoke.refusal(yoke.save("A.mtx", CLEAN), "-b", b)
    assert re.search("b.mtx: line 2: .*2.*3", message), message


def test_nan_in_b_is_refused(yoke):
    b = yoke.save("b.txt", "1\nnan\n3\n")
    assert "b.txt: line 2:" in yoke.refusal(yoke.save("A.mtx", CLEAN), "-b", b)


def test_a_header_that_claims_too_much_is_refused_without_allocating(yoke):
    liar = yoke.save("A.mtx", HEADER + "2000000000 2000000000 900000000000\n1 1 1\n")
    assert "A.mtx: line 2:" in yoke.refusal(liar, preexec_fn=limit_memory)


def test_a_matrix_beyond_memory_is_exit_3(yoke):
    huge = yoke.save("A.mtx", HEADER + "2000000000 2000000000 1\n1 1 1\n")
    assert "memory" in yoke.refusal(huge, code=3, preexec_fn=limit_memory)


@pytest.mark.parametrize(("entry", "side"), [("2 1 -1", "lower"), ("1 2 -1", "upper")])
def test_one_triangle_is_solved_as_written_with_a_warning(each_way, entry, side):
    body = f"2 2 3\n1 1 2\n{entry}\n2 2 2\n"
    solution = each_way.solve(each_way.save("A.mtx", HEADER + body), np.array([2.0, 2.0]))
    np.testing.assert_allclose(solution.x, [1, 1.5] if side == "lower" else [1.5, 1], rtol=1e-7)
    assert f"only the {side} triangle" in solution.report["warnings"][-1]
    assert f"only the {side} triangle" in solution.stderr


def test_a_symmetric_file_gets_no_such_warning(yoke):
    text = HEADER.replace("general", "symmetric") + "2 2 3\n1 1 2\n2 1 -1\n2 2 2\n"
    solution = yoke.solve(yoke.save("A.mtx", text), np.array([2.0, 2.0]))
    np.testing.assert_allclose(solution.x, [2, 2], rtol=1e-7)
    assert solution.report["warnings"] == []


def test_a_name_that_is_not_utf8_leaves_the_report_valid(yoke):
    name = yoke.save(os.fsdecode(b'caf\xe9 "1".mtx'), HEADER + "2 2 3\n1 1 2\n2 1 1\n2 2 2\n")
    assert 'caf\ufffd "1".mtx' in yoke.solve(name, None).report["warnings"][-1]
