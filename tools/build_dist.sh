#!/usr/bin/env bash
# Builds the sdist, and from it a wheel that links no MPI and carries the libraries it needs.
# Usage: build_dist.sh FOLDER
set -euo pipefail

dist=$(realpath -m "${1:?usage: build_dist.sh FOLDER}")
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m venv "$work/venv"
export PATH=$work/venv/bin:$PATH
pip install --quiet --disable-pip-version-check -r tools/requirements-dist.txt

# With CMake's own compiler and a build folder within the sources, ccache finds earlier builds.
export CXX=${CXX:-c++}
python -m build --outdir "$work" -C build-dir=build -C cmake.define.YOKE_MPI=OFF \
  -C cmake.define.YOKE_COMMON_GPUS=ON

auditwheel repair --wheel-dir "$work/repaired" "$work"/*.whl
wheel unpack --dest "$work/unpacked" "$work"/repaired/*.whl
python tools/add_licences.py "$work"/unpacked/*/*.dist-info

mkdir -p "$dist"
rm -f "$dist"/yoke_solver-*
wheel pack --dest-dir "$dist" "$work"/unpacked/*
cp "$work"/*.tar.gz "$dist"
