#include "run_record.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>

namespace yoke::bench {
namespace {

/// FNV-1a over whole words, with a rotation that lets high bits reach the low ones.
std::uint64_t hash_of_bits(std::span<const double> x) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const double value : x) {
    hash = (std::rotl(hash, 23) ^ std::bit_cast<std::uint64_t>(value)) * 0x100000001b3;
  }
  return hash;
}

}  // namespace

double relative_residual(const HostMatrix& matrix, const double* b, const double* x) {
  double residual_squares = 0;
  double rhs_squares = 0;
#pragma omp parallel for reduction(+ : residual_squares, rhs_squares)
  for (Index row = 0; row < matrix.rows; ++row) {
    const double rhs = b[row];
    double residual = rhs;
    for (GlobalIndex entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
      residual -= matrix.values[entry] * x[matrix.column_of[entry]];
    }
    residual_squares += residual * residual;
    rhs_squares += rhs * rhs;
  }
  return std::sqrt(residual_squares / rhs_squares);
}

Record start_record(std::string_view solver, const Workload& workload, bool scaled,
                    const Problem& problem, std::span<const double> x) {
  return {{"solver", solver},
          {"workload", workload.name},
          {"size", workload.size},
          {"scaled", scaled},
          {"rows", problem.matrix.rows},
          {"entries", problem.matrix.entries()},
          {"residual", relative_residual(problem.matrix, problem.rhs.values.data(), x.data())},
          {"x_hash", fmt::format("{:016x}", hash_of_bits(x))}};
}

Record levels_record(std::span<const LevelReport> levels) {
  Record list = Record::array();
  for (const LevelReport& level : levels) {
    list.push_back({{"rows", level.rows}, {"entries", level.entries}});
  }
  return list;
}

void print_record(const Record& record) {
  fmt::print("{}\n", record.dump());
  std::fflush(stdout);
}

}  // namespace yoke::bench
