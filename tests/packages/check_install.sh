#!/usr/bin/env bash
# Installs a build, moves the installed tree, and uses it from outside the checkout.
# Usage: check_install.sh BUILD_FOLDER EXAMPLE_FOLDER
set -euo pipefail

build=$(realpath "$1")
example=$(realpath "$2")
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export YOKE_CACHE_DIR=$work/cache

cmake --install "$build" --prefix "$work/first_place"
mv first_place prefix
cp -r "$here/../../examples" examples

echo "-- The program"
prefix/bin/yoke solve "$example/A.mtx" -b "$example/b.txt" -o x.txt
awk -f "$here/check_cube.awk" x.txt
rm x.txt
prefix/bin/yoke solve "$example/A.mtx" -b "$example/b.txt" -o x.txt --set solver.method=direct
awk -f "$here/check_cube.awk" x.txt

echo "-- find_package"
cmake -S examples -B build --log-level=NOTICE -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build build
ctest --test-dir build --output-on-failure --no-tests=error

echo "-- pkg-config"
PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name yoke.pc)")
export PKG_CONFIG_PATH
libdir=$(pkg-config --variable=libdir yoke)
read -ra flags <<<"$(pkg-config --cflags --libs yoke) -Wl,-rpath,$libdir"
"${CC:-cc}" examples/poisson.c "${flags[@]}" -lm -o poisson
./poisson
"${CXX:-c++}" -std=c++17 examples/bratu.cpp "${flags[@]}" -o bratu
./bratu
"${CXX:-c++}" -std=c++17 -O2 examples/front.cpp "${flags[@]}" -o front
./front
"${FC:-gfortran}" "$(pkg-config --variable=fortran_source yoke)" examples/cooling_rod.f90 \
  "${flags[@]}" -o cooling_rod
./cooling_rod

echo "-- The library exports what its headers declare, and nothing else"
diff <(nm --dynamic --defined-only --just-symbols "$libdir/libyoke.so" | sort) \
  <(grep -rh -e ^YOKE_API -e '^extern "C" _' prefix/include/yoke | grep -oP 'yoke_\w+(?=\()' | sort)
