"""Tells the library, and the program that the package starts, where pip has put cuDSS."""

import os
import sys
from pathlib import Path


def point_at_cudss() -> None:
    for packages in sys.path:
        for cuda in ("cu13", "cu12"):
            folder = Path(packages, "nvidia", cuda, "lib").absolute()
            if os.path.isfile(folder / "libcudss.so.1"):
                os.environ.setdefault("YOKE_CUDSS_DIR", str(folder))
                return
