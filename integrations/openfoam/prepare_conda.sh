#!/usr/bin/env bash
# Adds the two links that conda-forge's OpenFOAM 2412 lacks. Without the first, wmake finds no
# headers. Without the second, the programs load the Pstream that cannot run in parallel.
# Usage: prepare_conda.sh PREFIX
set -euo pipefail
cd "${1:?give the folder of the conda environment}"

link() {
  [[ -e $(dirname "$2")/$1 ]] || { echo "$PWD does not hold conda-forge's OpenFOAM 2412" >&2; exit 1; }
  [[ -e $2 ]] || ln -s "$1" "$2"
}

link include/OpenFOAM-2412/src src
link mpich-3.3 lib/sys-mpich
