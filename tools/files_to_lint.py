#!/usr/bin/env python3
"""Prints the C and C++ sources that clang-tidy must read, each followed by a NUL.

With a commit, they are the sources that have changed since then, and enough others to reach each
changed header. Without one, or if git does not know it, they are all.
"""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

SOURCES = (".c", ".cpp")
HEADERS = (".h", ".hpp")
INCLUDE_FOLDERS = ("src", "include", "tests", "bench")


def git(*arguments: str) -> set[Path]:
    output = subprocess.run(["git", *arguments], capture_output=True, check=True, text=True).stdout
    return {Path(name) for name in output.split("\0") if name and Path(name).exists()}


@cache
def included_by(file: Path) -> set[Path]:
    names = re.findall(r'^#include [<"](.+?)[">]', file.read_text(encoding="utf-8"), re.MULTILINE)
    places = (Path(folder, name) for name in names for folder in (file.parent, *INCLUDE_FOLDERS))
    direct = {place for place in places if place.is_file()}
    return direct.union(*map(included_by, direct))


def files_to_lint(commit: str | None) -> list[Path]:
    untracked = git("ls-files", "-z", "--others", "--exclude-standard")
    sources = sorted(file for file in git("ls-files", "-z") | untracked if file.suffix in SOURCES)
    if commit is None:
        return sources
    try:
        changed = git("diff", "-z", "--name-only", commit, "--") | untracked
    except subprocess.CalledProcessError:
        return sources
    if Path(".clang-tidy") in changed:
        return sources
    chosen = [file for file in sources if file in changed]
    for header in sorted(file for file in changed if file.suffix in HEADERS):
        users = [file for file in sources if header in included_by(file)]
        if users and not set(users) & set(chosen):
            # The nearest one is the likeliest to instantiate the header's templates.
            chosen.append(
                max(users, key=lambda f: (f.parent == header.parent, f.stem == header.stem))
            )
    return chosen


if __name__ == "__main__":
    for path in files_to_lint(sys.argv[1] if len(sys.argv) > 1 else None):
        print(path, end="\0")
