#include "yoke/solve/planning/iteration_cost.hpp"

#include <cmath>

#include "yoke/methods/method.hpp"
#include "yoke/methods/multigrid/build.hpp"

namespace yoke {
namespace {

// Every kernel of an iteration is bound by memory. The figures are those of an H100, and of two
// cores: a forecast that counted threads would let their number change the method, and so the bits.
constexpr double gpu_bytes_a_second = 2e12;
constexpr double cpu_bytes_a_second = 2e10;
constexpr double gpu_latency_of_a_pass = 4e-5;  // A cycle has some ten launches for each.

/// In products with the matrix.
struct Passes {
  double setup;
  double application;
};

Passes passes_of(const Method& preconditioner, bool is_small) {
  if (preconditioner.name == "fieldsplit") return {130, 4};
  if (preconditioner.name == "cpr") return {150, 6};
  if (preconditioner.name == "auxiliary-space") return {200, 6};
  if (preconditioner.is_multigrid)
    return {80, is_small ? 4 : 1.5};  // A large one is in reduced precision.
  if (preconditioner.works_on_blocks) return {50, 2};
  return {2, 0.3};
}

}  // namespace

IterationCost cost_of(const SolverSettings& solver, const Matrix<double>& a) {
  const Layout& rows = *a.scalar_rows();
  const bool is_on_gpu = rows.ranks().any(rows.device(0).kind() == DeviceKind::cuda);
  const double speed =
      is_on_gpu ? gpu_bytes_a_second : cpu_bytes_a_second * std::pow(rows.ranks().size(), 0.8);
  const double vector = 8.0 * rows.total() / speed;
  const double pass =
      12.0 * a.scalar_entries() / speed + 2 * vector + (is_on_gpu ? gpu_latency_of_a_pass : 0);

  const Passes passes = passes_of(method_of(preconditioner_or_self(solver)),
                                  a.scalar_entries() < least_reduced_entries);
  const double products = solver.method == "bicgstab" ? 2 : 1;
  const double vectors = method_of(solver).reads("restart") ? 2 * solver.restart.value_or(30) : 10;
  return {passes.setup * pass, products * ((1 + passes.application) * pass + vectors * vector)};
}

}  // namespace yoke
