"""The cache of measured speeds saves time, and never fails a run."""

import pytest
from program import NO_DIRECT, placement
from systems import SIDE, laplacian, random_vector


def measured_solve(yoke, **variables):
    options = ["--device", "cpu+debug", "--threads", 1, *placement(strategy="parts"), *NO_DIRECT]
    program = yoke.with_variables(**variables)
    solution = program.solve_and_verify(laplacian(), random_vector(SIDE**2), *options)
    assert solution.stderr == ""
    assert 0 < solution.report["placement"]["gpu_share"] < 1


def test_a_missing_cache_is_made_and_then_only_read(yoke):
    folder = yoke.folder / "new" / "cache"
    measured_solve(yoke, YOKE_CACHE_DIR=folder)
    [entry] = folder.iterdir()
    before = entry.read_text()
    measured_solve(yoke, YOKE_CACHE_DIR=folder)
    assert [path.read_text() for path in folder.iterdir()] == [before]


def test_the_default_is_the_users_cache(yoke):
    home, caches = yoke.folder / "home", yoke.folder / "caches"
    measured_solve(yoke, YOKE_CACHE_DIR=None, XDG_CACHE_HOME=caches, HOME=home)
    assert len(list((caches / "yoke").iterdir())) == 1
    assert not (home / ".cache/yoke").exists()
    measured_solve(yoke, YOKE_CACHE_DIR=None, XDG_CACHE_HOME=None, HOME=home)
    assert len(list((home / ".cache/yoke").iterdir())) == 1
    measured_solve(yoke, YOKE_CACHE_DIR=None, XDG_CACHE_HOME=None, HOME=None)


def test_an_unwritable_cache_is_done_without(yoke):
    # Permissions would not stop root.
    obstacle = yoke.folder / yoke.save("file", "no folder")
    measured_solve(yoke, YOKE_CACHE_DIR=obstacle / "cache")
    assert obstacle.read_text() == "no folder"


@pytest.mark.parametrize(
    "damage", [b"", b"\xff\x00\x01", b"1e10 1e10 1e-6 1", b"0 0 0 0 end", b"nan inf -1 1e999 end"]
)
def test_a_damaged_entry_is_measured_again(yoke, damage):
    folder = yoke.folder / "cache"
    measured_solve(yoke, YOKE_CACHE_DIR=folder)
    [entry] = folder.iterdir()
    entry.write_bytes(damage)
    measured_solve(yoke, YOKE_CACHE_DIR=folder)
    assert entry.read_bytes() != damage


def test_ranks_that_measure_at_once_leave_one_whole_entry(yoke):
    folder = yoke.folder / "cache"
    measured_solve(yoke.on_ranks(3), YOKE_CACHE_DIR=folder)
    [entry] = folder.iterdir()
    before = entry.read_text()
    measured_solve(yoke, YOKE_CACHE_DIR=folder)
    assert entry.read_text() == before
