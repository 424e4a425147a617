import pytest
from program import NO_DIRECT, Yoke, usable_devices


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", usable_devices())


@pytest.fixture
def yoke(tmp_path):
    """The program with its defaults."""
    return Yoke(tmp_path)


@pytest.fixture
def on_device(tmp_path, device):
    """The program on each device."""
    return Yoke(tmp_path, ("--device", device))


@pytest.fixture(params=[(), NO_DIRECT], ids=["default", "no_direct"])
def each_way(request, tmp_path, device):
    """The same, and again without the direct solver, which would take every small system."""
    return Yoke(tmp_path, ("--device", device, *request.param))
