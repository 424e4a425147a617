import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "tools/files_to_lint.py"
FILES = {
    "src/a/deep.hpp": "",
    "src/a/a.hpp": '#include "a/deep.hpp"\n',
    "src/a/a.cpp": '#include "a.hpp"\n',
    "src/b/b.cpp": "#include <a/a.hpp>\n",
    "src/b/c.cpp": "",
    ".clang-tidy": "",
}
ALL = ["src/a/a.cpp", "src/b/b.cpp", "src/b/c.cpp"]


@pytest.mark.parametrize(
    ("changed", "commit", "expected"),
    [
        ([], "HEAD", []),
        (["src/b/c.cpp", "src/b/new.cpp"], "HEAD", ["src/b/c.cpp", "src/b/new.cpp"]),
        (["src/a/deep.hpp"], "HEAD", ["src/a/a.cpp"]),
        (["src/a/deep.hpp", "src/b/b.cpp"], "HEAD", ["src/b/b.cpp"]),
        ([".clang-tidy"], "HEAD", ALL),
        ([], "0" * 40, ALL),
    ],
)
def test_each_change_is_reached(tmp_path, changed, commit, expected):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, text=True)

    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    run("git", "init")
    run("git", "add", ".")
    run("git", "-c", "user.name=test", "-c", "user.email=test", "commit", "-m", "first")
    for name in changed:
        (tmp_path / name).write_text(FILES.get(name, "") + "\n")
    assert run(sys.executable, SCRIPT, commit).stdout.split("\0")[:-1] == expected
