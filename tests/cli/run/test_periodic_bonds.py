"""Bonds between materials that lie on the seam of a periodic mesh."""

import pytest
from lattices import ZMAX, ZMIN, Blocks
from runs import places, run_case
from solids import elastic_case

PULLED = f"""
boundary.{ZMIN}.displacement = [0, 0, 0]
boundary.{ZMAX}.displacement.z = 0.001
output.probes = {{ face = [1, 0.4, 0.3], edge = [1, 1, 0.5], within = [0.9, 0.9, 0.5] }}
"""


@pytest.mark.parametrize("place", places(), ids=str)
@pytest.mark.parametrize("simplices", [False, True])
def test_a_probe_on_the_seam_takes_the_greater_side(tmp_path, place, simplices):
    yoke = place.program(tmp_path)
    mesh = Blocks().add([4, 4, 2], simplices=simplices).repeat(0, 1).save(yoke)
    material = "material.all={young='if(x < 0.5 and y < 0.5, 3000, 300)',poisson=0}"
    probes = run_case(yoke, elastic_case(yoke, PULLED), mesh, material)["probes"]
    stresses = {name: probe["von_mises"] for name, probe in probes.items()}
    assert stresses == pytest.approx({"face": 3, "edge": 3, "within": 0.3}, rel=1e-5)
