#include "jacobians.hpp"

#include <fmt/format.h>

#include <charconv>

#include "../../examples/euler/flow.hpp"
#include "random_stream.hpp"
#include "workloads.hpp"
#include "yoke/core/error.hpp"
#include "yoke/device/kernel.hpp"

namespace yoke::bench {
namespace {

constexpr double euler_cfl = 50;

Problem euler_problem(std::string_view size) {
  int side = 0;
  const auto [stop, error] = std::from_chars(size.data(), size.data() + size.size(), side);
  if (error != std::errc{} || stop != size.data() + size.size() || side < 4 || side > 500) {
    throw InputError(
        fmt::format("the size of euler is a whole number from 4 to 500, not '{}'", size));
  }
  const euler::Dual dual(euler::ramp_channel(side));
  Problem problem;
  HostMatrix& matrix = problem.matrix;
  matrix.rows = matrix.columns = dual.nodes();
  matrix.block_size = euler::unknowns;
  matrix.row_starts.assign(dual.row_starts.begin(), dual.row_starts.end());
  matrix.column_of = dual.column_of;
  problem.rhs = {matrix.rows * euler::unknowns, 1};
  euler::linearise(dual, euler::uniform_flow(dual), euler_cfl, matrix.values, problem.rhs.values);
  return problem;
}

void fill_with_random_blocks(HostMatrix& matrix, int size) {
  matrix.block_size = size;
  const int each = matrix.block_values();
  matrix.values.resize(matrix.entries() * each);
#pragma omp parallel for
  for (Index row = 0; row < matrix.rows; ++row) {
    const GlobalIndex first = matrix.row_starts[row];
    const GlobalIndex end = matrix.row_starts[row + 1];
    for (GlobalIndex k = first; k < end; ++k) {
      const double diagonal = matrix.column_of[k] == row ? 1.1 * (end - first) : -1;
      for (int v = 0; v < each; ++v) {
        matrix.values[k * each + v] =
            noise_of(k * each + v) / size + (v % (size + 1) == 0 ? diagonal : 0);
      }
    }
  }
}

}  // namespace

Problem make_block_problem(std::string_view workload, int block_size) {
  constexpr std::string_view flow = "euler:";
  if (workload.starts_with(flow)) return euler_problem(workload.substr(flow.size()));
  Problem problem;
  problem.matrix = make_problem(parse_workload(workload, DefaultSize::gpu)).matrix;
  fill_with_random_blocks(problem.matrix, block_size);
  const Index rows = problem.matrix.rows * block_size;
  problem.rhs = {rows, 1, uniform_numbers(0, 0, 1, rows)};
  return problem;
}

}  // namespace yoke::bench
