import importlib.util

import pytest


class WithoutPackage(pytest.File):
    def collect(self):
        pytest.skip("PYTHONPATH does not lead to the package: build it with YOKE_PYTHON=ON")


def pytest_pycollect_makemodule(module_path, parent):
    package = importlib.util.find_spec("yoke")
    if package is None or package.origin is None:
        return WithoutPackage.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("YOKE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
