"""Check that each folder of the library includes only the folders before it.

Usage: check_layers.py [FOLDER], where FOLDER defaults to src/yoke.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may use the rows above it and the folders to its left.
LAYERS = (
    ("core", "expr"),
    ("device",),
    ("parts",),
    ("sparse",),
    ("placement", "mesh"),
    ("methods",),
    ("solve", "staging"),
    ("fem", "stencil"),
    ("io",),
    ("loops",),
    ("physics",),
    ("api",),
)
ORDER = [folder for row in LAYERS for folder in row]
SOURCE_SUFFIXES = {".cpp", ".hpp", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*(?P<bracket>["<])(?P<header>[^">]+)')


def fault_of_include(folder: str, header: str, *, quoted: bool) -> str | None:
    """Say why a file in `folder` may not include `header`, if it may not."""
    steps = header.split("/")
    if header == "mpi.h" and folder != "parts":
        return "only parts may know MPI"
    if steps[0] != "yoke" and not quoted:
        return None
    if header == "yoke/yoke.h":
        return None if folder == "api" else "only api may know the public header"
    if steps[0] != "yoke" or ".." in steps:
        return f'write "{header}" as "yoke/FOLDER/FILE", or in <> if it is not ours'
    if steps[1] not in ORDER[: ORDER.index(folder) + 1]:
        return f"{folder} may not use {steps[1]}"
    return None


def faults_under(root: Path) -> Iterator[str]:
    """Yield a line for each file or include under `root` that breaks the layers."""
    for path in sorted(root.rglob("*")):
        if path.suffix not in SOURCE_SUFFIXES:
            continue
        folder = path.relative_to(root).parts[0]
        if folder not in ORDER:
            yield f"{path}: {folder} is in no layer"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), start=1):
            if include := INCLUDE.match(line):
                quoted = include["bracket"] == '"'
                if fault := fault_of_include(folder, include["header"], quoted=quoted):
                    yield f"{path}:{number}: {fault}"


def main(arguments: list[str]) -> int:
    root = Path(arguments[0]) if arguments else Path(__file__).parent.parent / "src" / "yoke"
    faults = list(faults_under(root)) if root.is_dir() else [f"{root}: no such folder"]
    print("\n".join(faults) or "The layers hold.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
