"""First-order meshes of round shapes, and second-order cells that fold."""

import math

import pytest
from lattices import XMIN, Blocks, sector
from runs import gmsh_text, refusal, run_case
from solids import elastic_case, quarter_ring

PLANE_FIELD = "material.all.conductivity = 1\nboundary.all.value = 'x + 2*y'"
CURVED_TRIANGLE = 9


@pytest.mark.parametrize("simplices", [False, True])
@pytest.mark.parametrize("axes", [2, 3])
def test_a_probe_on_the_true_surface_is_taken_on_its_facet(cpu, axes, simplices):
    mesh = Blocks().add([2, 5, 2][:axes], sector(1, 2, 1.5), simplices).save(cpu)

    def probe(radius, angle, height=1):
        return (
            f"output.probes.a={[radius * math.cos(angle), radius * math.sin(angle), height][:axes]}"
        )

    for angle in (0.15, 0.75):
        report = run_case(cpu, PLANE_FIELD, mesh, "mesh.refine=2", probe(2, angle))
        on_facet = 2 * math.cos(0.15) * (math.cos(angle) + 2 * math.sin(angle))
        assert report["probes"]["a"]["value"] == pytest.approx(on_facet, rel=1e-6)
    for outside in (probe(2.05, 0.75), probe(0.97, 0.75), probe(1.5, -0.01)):
        assert "outside the mesh" in refusal(cpu, PLANE_FIELD, mesh, outside)


def facet_warnings(yoke, *assignments):
    case = elastic_case(yoke, "material.all.body_force = [0.001, 0]\nproblem.plane = 'stress'")
    report = run_case(yoke, case, f"boundary.{XMIN}.displacement=[0,0]", *assignments)
    return [warning for warning in report["warnings"] if "Mesh.ElementOrder = 2" in warning]


def test_refining_facets_gets_a_warning(cpu):
    ring = Blocks().add([2, 3], sector(1, 2, 1.5)).save(cpu)
    assert len(facet_warnings(cpu, ring, "mesh.refine=1")) == 1
    assert facet_warnings(cpu, ring) == []
    assert facet_warnings(cpu, quarter_ring(cpu, 1, 2), "mesh.refine=1") == []
    for heights in ([1, 1, 1.2, 1.4], [1, 1, 1.2, 1.2]):
        kinked = Blocks().add([3, 1], lambda x, y, top=heights: (x, y * top[round(3 * x)]))
        assert facet_warnings(cpu, kinked.save(cpu), "mesh.refine=1") == []


def test_a_folded_curved_cell_names_the_remedy(cpu):
    nodes = [(0, 0), (1, 0), (0, 1), (0.5, 0.6), (0.5, 0.5), (0, 0.5)]
    text = gmsh_text(dict(enumerate(nodes, start=1)), [(CURVED_TRIANGLE, 1, *range(1, 7))])
    message = refusal(cpu, PLANE_FIELD, "mesh.file=" + cpu.save("a.msh", text))
    assert "Mesh.HighOrderOptimize" in message
