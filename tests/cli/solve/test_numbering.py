"""Multigrid must not depend on the order in which a mesh was numbered."""

import pytest
import scipy.sparse as sp
from program import NO_DIRECT
from systems import laplacian, random_vector, second_difference, shuffled

SYSTEMS = {
    "square": lambda: laplacian(180),
    "cube": lambda: sp.kronsum(laplacian(32), second_difference(32), format="csr"),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_random_numbering_costs_at_most_a_fifth_more_iterations(cpu, name):
    a = SYSTEMS[name]()
    ordered, random = (
        cpu.solve_and_verify(each, random_vector(a.shape[0]), *NO_DIRECT).report
        for each in (a, shuffled(a))
    )
    assert random["solver"]["preconditioner"]["method"] == "amg"
    assert random["iterations"] <= 1.2 * ordered["iterations"]
