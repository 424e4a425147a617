"""Write a system to try Yoke on: steady heat flow in a unit cube whose faces are held at zero.

Usage: heated_cube.py FOLDER [POINTS]

FOLDER gets the 7-point Laplacian on POINTS^3 inner points (default 48) as A.mtx, and a uniform
heat source as b.txt. The temperature at the centre is close to 0.0562.
"""

import argparse
import itertools
from pathlib import Path


def lower_triangle(points: int) -> list[str]:
    """The lines "row column value", counted from one."""
    lines = []
    for row, place in enumerate(itertools.product(range(points), repeat=3), start=1):
        for position, stride in zip(place, (points**2, points, 1), strict=True):
            if position > 0:
                lines.append(f"{row} {row - stride} -1\n")
        lines.append(f"{row} {row} 6\n")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description="Write A.mtx and b.txt for a heated cube.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("points", type=int, nargs="?", default=48, help="along each edge")
    arguments = parser.parse_args()
    if arguments.points < 1:
        parser.error("points must be 1 or more")

    rows = arguments.points**3
    spacing = 1 / (arguments.points + 1)
    entries = lower_triangle(arguments.points)
    header = f"%%MatrixMarket matrix coordinate real symmetric\n{rows} {rows} {len(entries)}\n"
    arguments.folder.mkdir(parents=True, exist_ok=True)
    (arguments.folder / "A.mtx").write_text(header + "".join(entries))
    (arguments.folder / "b.txt").write_text(f"{spacing**2}\n" * rows)


if __name__ == "__main__":
    main()
