#!/usr/bin/env bash
# Compiles every CUDA source with another nvcc. Releases differ in their front ends, so this leaves
# out optimisation and machine code, which take most of the time.
# Usage: check_cuda.sh NVCC
set -euo pipefail

nvcc=$(realpath -s "${1:?usage: check_cuda.sh NVCC}")
cd "$(dirname "$0")/../.."
object=$(mktemp)
trap 'rm -f "$object"' EXIT

# CUDA 12.0 to 12.3 take no later g++.
find src tests examples -name '*.cu' -print0 | xargs -0 -n 1 -P "${JOBS:-$(nproc)}" \
  "$nvcc" -ccbin g++-12 -std=c++20 -DYOKE_WITH_CUDA -Isrc -Iinclude -Itests \
  --expt-relaxed-constexpr --extended-lambda -Xcompiler=-fopenmp -DYOKE_CASES_DIR='""' \
  --generate-code=arch=compute_90,code=compute_90 -Xcicc=-O0 -o "$object" -c
