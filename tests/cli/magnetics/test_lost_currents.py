"""Currents that cannot flow as they are given, and those that only seem so on a mesh."""

import math

import pytest
from magnets import BODY, BOTTOM, MU0, TOP, bricks, magnetic_case, mirrored
from runs import places, refusal, run_case

BOX = """
constants = { r = "hypot(x, y)", wire = "1e6 * (hypot(x - 0.03, y) < 0.16)" }
mesh.box = { lower = [-0.5, -0.5, -0.5], upper = [0.5, 0.5, 0.5], cells = [7, 7, 8] }
"""
STATIONS = mirrored(1, 2, 3, 4)


def density(*formulas, group="all"):
    return f"material.{group}.current_density={list(formulas)}"


def on_bricks(yoke, is_body):
    return "mesh.file=" + yoke.save("a.msh", bricks(STATIONS, STATIONS, STATIONS, is_body))


@pytest.mark.parametrize("shape", ["hex", "tet"])
@pytest.mark.parametrize(
    "along", ["z < 0", "z < 0.375", "abs(z - 0.06) > 0.07", "1 - z", "1 - (z > 0) / 2"]
)
def test_a_wire_that_loses_current_is_refused(cpu, shape, along):
    changes = density(0, 0, f"wire * ({along})"), f"mesh.box.shape={shape}"
    assert "current starts or ends" in refusal(cpu, magnetic_case(cpu, BOX), *changes)


@pytest.mark.parametrize("place", places(), ids=str)
def test_only_the_cut_wire_is_refused_in_each_place(tmp_path, place):
    yoke = place.program(tmp_path)
    case = magnetic_case(yoke, BOX)
    assert "ends near" in refusal(yoke, case, density(0, 0, "wire * (z < 0)"))
    slanted = "1e6 * (hypot(x - z/3, y) < 0.16)"
    assert run_case(yoke, case, density(f"{slanted} / 3", 0, slanted))["magnetic_energy"] > 0


@pytest.mark.parametrize("shape", ["hex", "tet"])
def test_a_ring_that_the_cells_do_not_follow_is_solved(cpu, shape):
    ring = "if(hypot(r - 0.3, z) < 0.12, 1e6 / r, 0)"
    changes = density(f"-y * {ring}", f"x * {ring}", 0), f"mesh.box.shape={shape}"
    report = run_case(cpu, magnetic_case(cpu, BOX), *changes, "output.probes.a=[0,0,0]")
    in_free_space = MU0 * 1e6 * math.pi * 0.12**2 / 0.6
    assert report["probes"]["a"]["flux_density"][2] == pytest.approx(in_free_space, rel=0.25)


def test_one_cut_wire_among_whole_ones(cpu):
    def is_wire(x, y, z):
        return abs(x) == 2.5 and abs(y) == 2.5 and (z < 3 or x < 0 or y < 0)

    changes = on_bricks(cpu, is_wire), density(0, 0, 1, group=BODY)
    assert "current starts or ends" in refusal(cpu, magnetic_case(cpu, ""), *changes)


def beside_a_strong_wire(strength, along):
    weak = f"{strength} * (hypot(x - 0.27, y) < 0.1) * ({along})"
    return density(0, 0, f"(hypot(x + 0.25, y) < 0.15) + {weak}")


@pytest.mark.parametrize("shape", ["hex", "tet"])
@pytest.mark.parametrize("strength", [0.1, 0.02])
def test_a_weak_wire_beside_a_strong_one_must_be_whole(cpu, shape, strength):
    case = magnetic_case(cpu, BOX), f"mesh.box.shape={shape}", "mesh.box.cells=[10,10,4]"
    assert "ends near (0." in refusal(cpu, *case, beside_a_strong_wire(strength, "z < 0"))
    total = run_case(cpu, *case, beside_a_strong_wire(strength, 1))["loads"]["all"]
    exact = math.pi * (0.15**2 + strength * 0.1**2)
    assert total["current_density"] == pytest.approx([0, 0, exact], rel=3e-3)


@pytest.mark.parametrize("place", places(), ids=str)
def test_a_weak_cut_wire_is_refused_in_each_place(tmp_path, place):
    yoke = place.program(tmp_path)
    cut = beside_a_strong_wire(0.1, "z < 0")
    assert "ends near" in refusal(yoke, magnetic_case(yoke, BOX), cut, "mesh.box.cells=[10,10,4]")


@pytest.mark.parametrize("shape", ["hex", "tet"])
@pytest.mark.parametrize("middle", [0, 0.03, 0.0625])
def test_a_cut_of_half_a_cell_is_refused(cpu, shape, middle):
    changes = density(0, 0, f"wire * (abs(z - {middle}) > 1/32)"), f"mesh.box.shape={shape}"
    assert "current starts or ends" in refusal(cpu, magnetic_case(cpu, BOX), *changes)


def test_each_table_has_the_total_of_its_own_cells(cpu):
    mesh = on_bricks(cpu, lambda x, y, _: max(abs(x), abs(y)) < 1)
    changes = mesh, density(0, 0, -1), density(0, 0, 3, group=BODY)
    loads = run_case(cpu, magnetic_case(cpu, ""), *changes)["loads"]
    assert loads[str(BODY)]["current_density"] == pytest.approx([0, 0, 3 * 4 * 8])
    assert loads["all"]["current_density"] == pytest.approx([0, 0, -60 * 8])


def test_a_current_cannot_leave_through_a_free_face(cpu):
    changes = density(0, 0, "wire"), "boundary.zmax.free=true"
    assert "current starts or ends" in refusal(cpu, magnetic_case(cpu, BOX), *changes)


def test_separate_pieces_of_a_coil_do_not_share_its_ampere_turns(cpu):
    case = magnetic_case(cpu, f"coil.{BODY}.ampere_turns = 1")
    rings = on_bricks(cpu, lambda x, y, z: max(abs(x), abs(y)) == 2.5 and abs(z) == 1.5)
    assert "2 separate pieces" in refusal(cpu, case, rings, f"coil.{BODY}.axis=[0,0,1]")
    bars = on_bricks(cpu, lambda x, y, _: abs(x) == 2.5 and abs(y) == 2.5)
    ends = f"coil.{BODY}.inlet={BOTTOM}", f"coil.{BODY}.outlet={TOP}"
    assert "4 separate pieces" in refusal(cpu, case, bars, *ends)
