"""Settings reach the solver, and the same settings give the same bits."""

import json

import numpy as np
import pytest
import scipy.sparse as sp
from program import NO_DIRECT, relative_residual, settings
from systems import SIDE, cantilever, convection, laplacian, neumann_laplacian, random_vector

ROWS = SIDE**2
B = random_vector(ROWS)


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(inner)}" for key, inner in value.items()) + "}"
    return json.dumps(value)


@pytest.mark.parametrize(
    "method", ["cg", "cr", "minres", "gcr", "gmres", "bicgstab", "amg", "direct"]
)
def test_the_named_method_is_the_one_that_runs(on_device, method):
    report = on_device.solve_and_verify(laplacian(), B, *settings(method=method)).report
    assert report["solver"]["method"] == method
    assert report["attempts"] == []


@pytest.mark.parametrize("name", ["none", "jacobi", "gauss-seidel", "chebyshev", "ilu", "amg"])
def test_each_preconditioner(on_device, name):
    options = settings(method="gmres", preconditioner=name)
    report = on_device.solve_and_verify(laplacian(24), B[: 24**2], *options).report
    assert report["solver"]["preconditioner"]["method"] == name.replace("gauss-seidel", "sor")


def test_a_krylov_method_inside_another_from_a_file(on_device):
    text = '[solver]\nmethod = "cg"\nrtol = 1e-10\npreconditioner = { method = "cr", rtol = 1e-3 }'
    solution = on_device.solve(laplacian(), B, "--config", on_device.save("nested.toml", text))
    assert relative_residual(laplacian(), solution.x, B) <= 1e-10
    assert solution.report["iterations"] <= 10


def test_options_override_set_which_overrides_the_file(yoke):
    config = yoke.save("f.toml", "[solver]\nmethod = 'cr'\nrtol = 0.1\natol = 1e-30")
    options = ["--rtol", "1e-4", *settings(method="cg", rtol=0.01), "--config", config]
    solver = yoke.solve(laplacian(), B, *options).report["solver"]
    assert (solver["method"], solver["rtol"], solver["atol"]) == ("cg", 1e-4, 1e-30)


def test_an_absolute_tolerance_stops_early(on_device):
    options = ["--rtol", 0, "--atol", 0.01, *settings(method="cg", preconditioner="none")]
    x = on_device.solve(laplacian(), B, *options).x
    assert 1e-3 < np.linalg.norm(B - laplacian() @ x) <= 0.01


def test_fixed_iterations_are_unchecked(on_device):
    options = settings(method="jacobi", omega=0.5, iterations=2, precision="double")
    solution = on_device.solve(laplacian(), B, *options)
    first = B / 8
    np.testing.assert_allclose(solution.x, first + (B - laplacian() @ first) / 8, atol=1e-14)
    assert (solution.report["status"], solution.report["iterations"]) == ("unchecked", 2)


def test_out_of_iterations_still_writes_the_iterate_and_the_report(on_device):
    options = ["--max-iterations", 5, *settings(method="cg", preconditioner="none")]
    solution = on_device.solve(laplacian(), B, *options, code=1)
    report = solution.report
    assert (report["reason"], report["iterations"], report["attempts"]) == ("max_iterations", 5, [])
    assert report["residual"] == pytest.approx(relative_residual(laplacian(), solution.x, B))
    assert report["residual"] < 1
    assert report["message"] in solution.stderr


def test_a_named_method_that_diverges_is_not_replaced(on_device):
    solution = on_device.solve(laplacian(), B, *settings(method="jacobi", omega=5), code=1)
    assert solution.report["reason"] == "divergence"
    assert relative_residual(laplacian(), solution.x, B) <= 1


def test_a_named_method_that_cannot_be_set_up_is_exit_1(on_device):
    swap = sp.csr_matrix([[0.0, 1.0], [1.0, 0.0]])
    solution = on_device.solve(swap, None, *settings(method="jacobi"), code=1)
    assert "diagonal" in solution.stderr


def test_same_bits_twice(each_way):
    first, second = (each_way.solve(convection(), B, "--threads", 2) for _ in range(2))
    repeated = each_way.solve(convection(), B, "--threads", 2, "--repeat", 2)
    assert first.x.tobytes() == second.x.tobytes() == repeated.x.tobytes()
    assert first.report["history"] == second.report["history"] == repeated.report["history"]


REPEATED = {
    "symmetric": laplacian,
    "not_symmetric": convection,
    "negative": lambda: -laplacian(),
    "singular": neumann_laplacian,
    "blocks": lambda: cantilever(length=4, cells_along=64, cells_across=16)[0],
    "complex": lambda: laplacian() + 0.5j * sp.identity(ROWS),
}


@pytest.mark.parametrize("name", REPEATED)
@pytest.mark.parametrize("options", [(), NO_DIRECT], ids=["default", "no_direct"])
def test_the_reported_settings_give_the_same_bits(on_device, name, options):
    a = REPEATED[name]()
    b = a @ random_vector(a.shape[0])
    first = on_device.solve(a, b, *options)
    assert first.report["solver"]["method"] != "auto"
    toml = "".join(f"{key} = {as_toml(first.report[key])}\n" for key in ("solver", "placement"))
    for file, text in {"again.toml": toml, "again.json": json.dumps(first.report)}.items():
        again = on_device.solve(a, b, "--config", on_device.save(file, text))
        assert again.x.tobytes() == first.x.tobytes()
        assert again.report["solver"] == first.report["solver"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (settings(rtoll=0.1), "did you mean 'solver.rtol'?"),
        (settings(method="gmers"), "did you mean 'gmres'?"),
        (["--set", "method"], "KEY=VALUE"),
        (["--rtol", "-1"], "--rtol: solver.rtol must be"),
        (["--rtol", "nan"], "--rtol: solver.rtol must be"),
        (["--max-iterations", "2.5"], "whole number"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--config", "bad.toml"], "bad.toml: line 3: unknown key 'solver.restrat'"),
    ],
)
def test_a_bad_setting_is_refused(yoke, options, message):
    yoke.save("bad.toml", "\ufeff[solver]\r\n\r\nrestrat = 5\r\n")
    assert message in yoke.refusal(yoke.save("A", sp.identity(3)), *options)


@pytest.mark.parametrize("text", ["", " \n", "# [solver]\n# rtol = 1e-3\n", "{}"])
def test_a_config_file_with_no_settings_gets_a_warning(cpu, text):
    a, config = cpu.save("A", sp.identity(3)), cpu.save("empty.toml", text)
    assert "warning: empty.toml" in cpu.run("solve", a, "--config", config, "-q").stderr
    config = cpu.save("full.toml", "solver.rtol = 1e-3")
    assert cpu.run("solve", a, "--config", config, "-q").stderr == ""
