"""Adds the licence texts of the libraries in an unpacked wheel that auditwheel has repaired.

Usage: add_licences.py DIST_INFO_FOLDER
"""

import json
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

# Debian's packages whose headers are compiled in, so that auditwheel does not see them.
HEADER_ONLY = ["libcli11-dev", "libtomlplusplus-dev", "nlohmann-json3-dev"]


def add_licences(dist_info: Path) -> None:
    bill = json.loads((dist_info / "sboms/auditwheel.cdx.json").read_text())
    wheel = bill["metadata"]["component"]
    copied = [library["name"] for library in bill["components"] if library != wheel]
    folder = dist_info / "licenses/third-party"
    # Debian's notices refer to these for the full texts.
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    for package in copied + HEADER_ONLY:
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / package)
    nanobind = distribution("nanobind")
    (licence,) = (file for file in nanobind.files or [] if file.match("licenses/LICENSE"))
    (folder / "nanobind").write_bytes(licence.read_binary())


if __name__ == "__main__":
    add_licences(Path(sys.argv[1]))
