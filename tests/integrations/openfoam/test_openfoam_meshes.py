"""Coupled patches, regions, changing meshes and singular matrices."""

from functools import partial

import numpy as np
import pytest
from foam_case import Case, assert_agreement, cavity, difference, needs_openfoam, on_ranks

pytestmark = needs_openfoam

# A sixth of a ring, which the cut between two ranks crosses, so that each has one end.
SECTOR = """
vertices ((.05 .0866025403784439 0) (-.05 .0866025403784439 0)
          (-.1 .1732050807568877 0) (.1 .1732050807568877 0)
          (.05 .0866025403784439 .1) (-.05 .0866025403784439 .1)
          (-.1 .1732050807568877 .1) (.1 .1732050807568877 .1));
blocks (hex (1 0 3 2 5 4 7 6) (16 12 1) simpleGrading (1 2 1));
ends { type KIND; transform rotational; rotationAxis (0 0 1); rotationCentre (0 0 0); }
boundary (
  movingWall { type wall; faces ((2 3 7 6)); }
  fixedWalls { type wall; faces ((0 1 5 4)); }
  left { $ends; neighbourPatch right; faces ((1 2 6 5)); }
  right { $ends; neighbourPatch left; faces ((0 3 7 4)); }
  frontAndBack { type empty; faces ((0 1 2 3) (4 5 6 7)); });
"""
JUMP = "type fixedJump; patchType cyclic; jump uniform 0.5; value uniform 0;"


def sector(folder, kind, pressure=None):
    case = cavity(folder, steps=3).write("system/blockMeshDict", SECTOR.replace("KIND", kind))
    plain = f"type {kind};"
    for field, condition in (("U", plain), ("p", pressure or plain)):
        case.append(f"0/{field}", f'boundaryField {{ "left|right" {{ {condition} }} }}')
    return case


@on_ranks
def test_a_rotated_cyclic_patch_is_part_of_the_matrix(ranks, tmp_path):
    def make(folder):
        return sector(folder, "cyclic").solver("U", "yoke { method direct; }")

    case = assert_agreement(make, tmp_path, ranks, ["U", "p"])
    # Factors of a matrix with a wrong entry would need further corrections.
    assert max(solve.iterations for solve in case.solves("Ux") + case.solves("Uy")) == 1


def test_a_jump_across_a_cyclic_patch_counts_once(tmp_path):
    assert_agreement(partial(sector, kind="cyclic", pressure=JUMP), tmp_path, 1, ["U", "p"])


@on_ranks
def test_an_interpolating_patch_goes_through_the_operator(ranks, tmp_path):
    assert_agreement(partial(sector, kind="cyclicAMI"), tmp_path, ranks, ["U", "p"])


@on_ranks
def test_an_overset_mesh_changes_its_addressing_in_each_step(ranks, tmp_path):
    def make(folder):
        return Case(
            folder,
            "basic/overLaplacianDyMFoam/heatTransfer",
            "overLaplacianDyMFoam",
            "topoSet",
            "subsetMesh box -patch hole -overwrite",
            "topoSet",
            "setFields",
        ).steps(3, 1)

    own = make(tmp_path / "own").tightened().run(ranks)
    # The motion keeps its solver, since its rounding decides between equally near donors.
    case = make(tmp_path / "yoke").tightened().solver("T", "solver Yoke;")
    case.control("libs (overset fvMotionSolvers yokeFoam);").run(ranks)
    assert {solve.solver for solve in case.solves("T")} == {"Yoke"}
    assert difference(case, own, "T") < 1e-6


@on_ranks
def test_a_refined_mesh_is_noticed(ranks, tmp_path):
    def make(folder):
        case = Case(folder, "multiphase/interFoam/laminar/damBreakWithObstacle", "interFoam")
        case.preparations = ["setFields"]
        case.replace("system/blockMeshDict", r"\(32 32 32\)", "(6 6 6)")
        return case.solver("p_rgh", "log 2;").steps(3, 0.005)

    case = assert_agreement(make, tmp_path, ranks, ["U", "p_rgh", "alpha.water"])
    assert case.log.count("Yoke has a new pattern for p_rgh") > 1


@on_ranks
def test_each_region_has_its_own_solvers(ranks, tmp_path):
    regions = ["bottomWater", "topAir", "heater", "leftSolid", "rightSolid"]

    def make(folder):
        case = Case(
            folder,
            "heatTransfer/chtMultiRegionFoam/multiRegionHeater",
            "chtMultiRegionFoam",
            "topoSet",
            "splitMeshRegions -cellZones -overwrite",
            *(f"changeDictionary -region {region}" for region in regions),
        )
        case.replace("system/*/fvSolution", r"\bsolver\s", "log 2; minIter 1; solver ")
        return case.steps(2, 0.01)

    own = make(tmp_path / "own").run(ranks)
    case = make(tmp_path / "yoke").with_yoke().run(ranks)
    assert case.log.count("Yoke has a new pattern for h\n") == len(regions)
    for region in regions:
        np.testing.assert_allclose(case.field(f"{region}/T"), own.field(f"{region}/T"), rtol=1e-6)


def test_implicitly_coupled_regions_are_one_system(tmp_path):
    def make(folder):
        return Case(
            folder,
            "basic/chtMultiRegionFoam/2DImplicitCyclic",
            "chtMultiRegionFoam",
            "topoSet",
            "topoSet -dict system/topoSetDict.f1",
            "splitMeshRegions -cellZones -overwrite",
            "changeDictionary -region leftSolid",
            "changeDictionary -region rightFluid",
            "createBaffles -region rightFluid -overwrite",
        ).steps(3, 0.01)

    assert_agreement(make, tmp_path, 1, ["leftSolid/T", "rightFluid/T"])


@on_ranks
@pytest.mark.parametrize("method", ["auto", "cg"])
def test_a_singular_matrix_keeps_the_level_of_its_field(method, ranks, tmp_path):
    case = cavity(tmp_path / "case", steps=1)
    case.application, case.preparations = "laplacianFoam", ["setFields"]
    (case.folder / "0/p").rename(case.folder / "0/T")
    case.write(
        "system/setFieldsDict",
        "regions (boxToCell { box (0 0 0) (0.025 1 1); fieldValues (volScalarFieldValue T 8); });",
    )
    case.append("constant/transportProperties", "DT 1;")
    case.append("system/fvSchemes", "ddtSchemes { default steadyState; }")
    case.append("system/fvSolution", "SIMPLE {}")
    case.solver("T", f"solver Yoke; tolerance 1e-10; yoke {{ method {method}; }}")
    case.with_yoke().run(ranks)
    assert case.solves("T")[0].final < 1e-10
    np.testing.assert_allclose(case.field("T"), 2, rtol=1e-7)
