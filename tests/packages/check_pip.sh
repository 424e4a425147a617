#!/usr/bin/env bash
# Installs the wheel, and then the last commit from source, each in a new virtual environment
# outside the checkout, and solves a system from Python and with the command.
# Usage: check_pip.sh DIST_FOLDER EXAMPLE_FOLDER
set -euo pipefail

dist=$(realpath "$1")
example=$(realpath "$2")
here=$(realpath "$(dirname "$0")")
repository=$(realpath "$here/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export YOKE_CACHE_DIR=$work/cache
cp "$repository/examples/heat_steps.py" .

solve_with() {
  rm -f x.txt
  "$@" solve "$example/A.mtx" -b "$example/b.txt" -o x.txt --report report.json
  awk -f "$here/check_cube.awk" x.txt
}

install_and_solve() {
  echo "-- $2"
  "${PYTHON:-python3}" -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "$2"
  "$1/bin/python" heat_steps.py
  solve_with "$1/bin/yoke"
  "$1/bin/yoke" solve "$example/A.mtx" --set solver.method=direct --quiet
  "$1/bin/python" -c 'import yoke; yoke.solve([[2j]], [1], method="direct")'
}

install_and_solve wheel "$dist"/yoke_solver-*.whl
package=$(echo "$work"/wheel/lib/python*/site-packages/yoke)
# What every Linux with Python has is all that may come from outside the wheel.
ldd "$package"/{bin/yoke,lib/libyoke.so.0,lib/libyoke_mumps.so,_core*.so} >libraries
if grep '=>' libraries | grep -vP "=> $work/|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so" ||
  grep libmpi libraries; then
  echo "The wheel must not need the libraries above." >&2
  exit 1
fi
ls "$package"_solver-*.dist-info/licenses/third-party/{libgomp1,libmumps*,libopenblas*,libzip*,nanobind}

# With CMake's own compiler and a build folder within the sources, ccache finds earlier builds.
CXX=${CXX:-c++} SKBUILD_BUILD_DIR=build install_and_solve source "git+file://$repository"
echo "-- The source build has the MPI of mpicc"
mapfile -t launcher_variables < <(grep '^[A-Z]' "$repository/tests/ranks/launcher.env")
solve_with env "${launcher_variables[@]}" mpiexec -n 2 source/bin/yoke
grep '"ranks": 2' report.json >/dev/null
