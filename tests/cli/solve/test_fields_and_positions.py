"""`--fields`, and which unknown `--coords` puts where."""

import numpy as np
import pytest
import scipy.sparse as sp
from places import Place, cpu_ranks
from program import NO_DIRECT, relative_error, settings
from scipy.sparse.linalg import spsolve
from systems import cantilever, laplacian, random_vector

ON_CPU = Place("cpu", ("--device", "cpu", "--threads", 1))
PLACES = pytest.mark.parametrize(
    "place", [ON_CPU, Place("parts", ("--device", "debug:0+debug:1")), cpu_ranks(3)], ids=str
)
BEAM, LOAD, NODES = cantilever(length=8, cells_along=96, cells_across=12)


def beam_report(yoke, coords, *options, order=slice(None), factor=1):
    a, b = BEAM[order][:, order], factor * LOAD[order]
    solution = yoke.solve(a, b, *NO_DIRECT, "--rtol", 1e-7, *options, coords=coords)
    assert relative_error(solution.x, spsolve(a.tocsc(), b)) < 1e-6
    return solution.report


@PLACES
def test_a_position_for_each_unknown_serves_as_one_for_each_node(tmp_path, place):
    yoke = place.program(tmp_path)
    of_nodes, of_unknowns = (beam_report(yoke, NODES.repeat(k, 0)) for k in (1, 2))
    assert of_unknowns["history"] == of_nodes["history"]
    assert of_nodes["iterations"] < 0.7 * beam_report(yoke, None)["iterations"]


@PLACES
def test_positions_of_nodes_for_unknowns_by_component(tmp_path, place):
    yoke, order = place.program(tmp_path), np.arange(len(LOAD)).reshape(-1, 2).T.ravel()
    of_nodes, of_unknowns = (beam_report(yoke, np.tile(NODES, (k, 1)), order=order) for k in (1, 2))
    assert of_nodes["history"] == of_unknowns["history"]
    assert of_nodes["iterations"] <= beam_report(yoke, NODES)["iterations"] + 4
    assert of_nodes["warnings"] == []


def test_unknowns_by_component_with_a_block_size_or_a_complex_load(cpu):
    order = np.arange(len(LOAD)).reshape(-1, 2).T.ravel()
    (warning,) = beam_report(cpu, NODES, "--block-size", 2, order=order)["warnings"]
    assert "one component after the other" in warning
    (warning,) = beam_report(cpu, NODES, order=order, factor=1 + 1j)["warnings"]
    assert "the coordinates were not used" in warning


@pytest.mark.parametrize("each", [1, 2])
def test_positions_in_another_order_are_dropped_aloud(cpu, each):
    report = beam_report(cpu, np.random.default_rng(0).permutation(NODES).repeat(each, 0))
    assert "the coordinates were not used" in report["warnings"][0]
    assert report["history"] == beam_report(cpu, None)["history"]


def two_fields():
    """Block triangular, so that exact solves in the right order of fields are its inverse."""
    a = laplacian(20)
    whole = sp.bmat([[a, 3 * sp.identity(400)], [None, a @ a]], "csr")
    order = np.random.default_rng(0).permutation(800)
    return whole[order][:, order], order >= 400


EXACT_BLOCKS = settings(
    method="gmres",
    preconditioner="fieldsplit",
    **{"preconditioner.primal": "direct", "preconditioner.schur": "direct"},
)


@PLACES
@pytest.mark.parametrize("factor", [1, 1 + 2j])
def test_fields_follow_their_rows_in_the_order_of_their_integers(tmp_path, place, factor):
    yoke, (a, is_second) = place.program(tmp_path), two_fields()
    exact = random_vector(800)

    def iterations(first, second):
        fields = np.where(is_second, second, first)
        solution = yoke.solve_and_verify(factor * a, exact, *EXACT_BLOCKS, fields=fields)
        return solution.report["history"]

    assert iterations(-7, 1000) == iterations(0, 1)
    assert len(iterations(0, 1)) <= 3


@pytest.mark.parametrize("text", ["{}", "field\n{}", "\ufeff{}\r\n"])
def test_fields_as_text(cpu, text):
    a, is_second = two_fields()
    file = cpu.save("fields.csv", text.format("\n".join(map(str, 1 + is_second))))
    report = cpu.solve_and_verify(a, random_vector(800), *EXACT_BLOCKS, "--fields", file).report
    assert report["iterations"] <= 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (np.zeros(299), "300"),
        (np.zeros((300, 2)), "must be one column"),
        (np.r_[np.zeros(299), 0.5], "has 0.5 in row 300"),
        (np.full(300, 1j), "must hold integers"),
        (np.arange(300), "kind of unknown"),
    ],
)
def test_fields_that_do_not_fit_are_refused(yoke, fields, cause):
    message = yoke.refusal(yoke.save("A", sp.identity(300)), "--fields", yoke.save("given", fields))
    assert "given.npy" in message
    assert cause in message
