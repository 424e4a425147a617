import pytest
from program import NO_DIRECT, Yoke, usable_devices, usable_gpus
from runs import CPU


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", usable_devices())
    if "gpu" in metafunc.fixturenames:
        metafunc.parametrize("gpu", usable_gpus())


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("YOKE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def yoke(tmp_path):
    """The program with its defaults."""
    return Yoke(tmp_path)


@pytest.fixture
def cpu(tmp_path):
    """The program on one thread of the CPU."""
    return CPU.program(tmp_path)


@pytest.fixture
def on_device(tmp_path, device):
    """The program on each device."""
    return Yoke(tmp_path, ("--device", device))


@pytest.fixture(params=[(), NO_DIRECT], ids=["default", "no_direct"])
def each_way(request, tmp_path, device):
    """The same, and again without the direct solver, which would take every small system."""
    return Yoke(tmp_path, ("--device", device, *request.param))
