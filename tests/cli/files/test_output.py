"""The report, the summary, the progress line and the files written."""

import contextlib
import os
import pty

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from program import NO_DIRECT, parse_report, relative_residual
from systems import convection, laplacian, random_vector

DIAGONAL = sp.diags([2.0, 4.0, 8.0])


def test_report(on_device, device):
    a = laplacian(100)
    b = random_vector(a.shape[0])
    solution = on_device.solve(a, b, *NO_DIRECT, "--threads", 1, x0=b)
    report = solution.report

    assert on_device.run("--version").stdout == f"yoke {report['version']}\n"
    assert (report["status"], report["reason"]) == ("converged", "tolerance")
    assert report["message"]
    assert report["warnings"] == report["attempts"] == []
    assert report["device"].startswith(device)
    assert (report["rows"], report["entries"]) == (a.shape[0], a.nnz)
    assert report["ranks"] == report["threads"] == 1
    assert len(report["history"]) == report["iterations"] > 1
    assert report["history"][-1] < report["history"][0]
    assert report["initial_residual"] == pytest.approx(relative_residual(a, b, b))
    assert report["residual"] == pytest.approx(relative_residual(a, solution.x, b), rel=1e-3)
    assert report["solver"]["preconditioner"]["method"] == "amg"
    assert isinstance(report["placement"], dict)
    assert all(report[f"{step}_seconds"] > 0 for step in ("read", "upload", "setup", "solve"))

    kind = "cpu" if device == "cpu" else "gpu"
    levels = report["levels"]
    assert (levels[0]["rows"], levels[0]["entries"]) == (a.shape[0], a.nnz)
    assert levels[0]["placement"] == {"cpu": 0, "gpu": 0, kind: a.shape[0]}
    assert levels[1]["rows"] < levels[0]["rows"]
    assert set(report["peak_bytes"]) == {"cpu", "gpu"}
    assert report["peak_bytes"][kind] > 8 * a.nnz


def test_a_report_on_standard_output_is_alone_there(yoke):
    result = yoke.run("solve", yoke.save("A", DIAGONAL), "--report", "-", "--verbose")
    assert parse_report(result.stdout)["rows"] == 3
    assert "all ones" in result.stderr
    assert not (yoke.folder / "-").exists()


def test_summary_has_three_lengths(yoke):
    def solve(*options):
        return yoke.solve(laplacian(100), None, *NO_DIRECT, *options)

    quiet, usual, verbose = solve("--quiet"), solve(), solve("--verbose")
    assert quiet.stdout == quiet.stderr == usual.stderr == ""
    assert "converged" in usual.stdout
    assert usual.report["choice"]
    assert usual.report["choice"] in usual.stdout
    assert usual.stdout.count("Level") == len(usual.report["levels"])
    assert "Memory" not in usual.stdout
    assert "Memory" in verbose.stdout


@pytest.mark.parametrize("options", [(), ("--quiet",)], ids=["usual", "quiet"])
def test_progress_shows_on_a_terminal_and_is_erased(yoke, options):
    screen, terminal = pty.openpty()
    yoke.run("solve", yoke.save("A", laplacian()), *NO_DIRECT, *options, stderr=terminal)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # How a closed terminal ends.
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    if options:
        assert shown == b""
    else:
        assert b"iteration" in shown
        assert shown.endswith(b" \r")


@pytest.mark.parametrize(
    ("name", "read"),
    [("x.mtx", scipy.io.mmread), ("x.mtx.gz", scipy.io.mmread), ("x.txt", np.loadtxt)],
)
def test_x_keeps_every_digit_in_each_format(yoke, name, read):
    binary = yoke.solve(convection(5), None).x
    yoke.run("solve", "A.npz", "-o", name)
    assert read(str(yoke.folder / name)).ravel().tolist() == binary.tolist()


def test_x_may_replace_the_guess(yoke):
    guess = yoke.save("x.txt", "1\n1\n1\n")
    yoke.run("solve", yoke.save("A", DIAGONAL), "--x0", guess, "-o", guess)
    np.testing.assert_allclose(np.loadtxt(yoke.folder / guess), [0.5, 0.25, 0.125], rtol=1e-7)


@pytest.mark.parametrize(
    ("outputs", "named"),
    [
        (["-o", "absent/x.mtx", "--report", "r.json"], "absent"),
        (["-o", "x.mtx", "--report", "absent/r.json"], "absent"),
        (["-o", "x.xlsx"], "x.xlsx"),
        (["-o", "./A.npz"], "overwrite the matrix"),
        (["--report", "A.npz"], "overwrite the matrix"),
        (["-o", "x.txt", "--report", "x.txt"], "overwrite the solution"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(yoke, outputs, named):
    matrix = yoke.save("A.npz", "not read")
    assert named in yoke.run("solve", matrix, *outputs, code=2).stderr
    assert [path.read_text() for path in yoke.folder.iterdir()] == ["not read"]


def test_a_full_disk_is_exit_3(yoke):
    with open("/dev/full", "w") as full:
        result = yoke.run("solve", yoke.save("A", DIAGONAL), "--report", "-", stdout=full, code=3)
    assert "space" in result.stderr
