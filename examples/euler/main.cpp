// Mach 2 flow over a ramp, by implicit steps to the steady state. Each step builds a new Jacobian
// of 5x5 blocks on the same pattern, and asks Yoke for a fixed number of point-implicit sweeps.
// Usage: euler [NODES_A_SIDE]
#include <cstdio>
#include <cstdlib>
#include <yoke/yoke.hpp>

#include "flow.hpp"

namespace {

using euler::unknowns;

/// Returns whether the residual fell by six orders.
bool march(const euler::Dual& dual, std::vector<double>& states) {
  yoke::Solver solver;
  solver.set("method", "point-implicit");
  solver.set("iterations", 15);
  solver.set("precision", "single");

  std::vector<double> blocks;
  std::vector<double> rhs;
  std::vector<double> change(states.size());
  double first = 0;
  for (int step = 0; step < 1000; ++step) {
    euler::linearise(dual, states, std::min(10.0 * (step + 1), 200.0), blocks, rhs);
    double residual = 0;
    for (const double value : rhs) residual += value * value;
    residual = std::sqrt(residual);
    if (step == 0) first = residual;
    if (residual < 1e-6 * first) return true;

    if (step == 0) {
      solver.set_bsr(unknowns, dual.row_starts, dual.column_of, blocks, yoke::Order::row_major);
    } else {
      solver.update_values(blocks);  // Keeps the order and the colours.
    }
    const yoke::Result result = solver.solve(rhs, change);
    for (std::size_t k = 0; k < states.size(); ++k) states[k] += change[k];
    std::printf("step %d: residual %.1e; the sweeps left %.1e of it\n", step + 1, residual / first,
                result.residual);
  }
  return false;
}

/// The rise of pressure through the weak oblique shock that turns the flow along the ramp.
double exact_pressure_ratio() {
  using euler::heat_ratio, euler::mach;
  const auto normal_squared = [](double angle) { return std::pow(mach * std::sin(angle), 2); };
  double low = std::asin(1 / mach);
  double high = euler::pi / 3;
  while (high - low > 1e-12) {
    const double angle = (low + high) / 2;
    const double turn = 2 / std::tan(angle) * (normal_squared(angle) - 1) /
                        (mach * mach * (heat_ratio + std::cos(2 * angle)) + 2);
    (turn < std::tan(euler::ramp_degrees * euler::pi / 180) ? low : high) = angle;
  }
  return 1 + 2 * heat_ratio / (heat_ratio + 1) * (normal_squared(low) - 1);
}

/// The mean over the far half of the ramp.
double pressure_ratio(const euler::Mesh& mesh, const std::vector<double>& states) {
  double sum = 0;
  int count = 0;
  for (std::size_t i = 0; i < mesh.nodes.size(); ++i) {
    const euler::Point& at = mesh.nodes[i];
    if (at[0] < 0.6 || at[1] > euler::floor_at(at[0]) + 1e-9) continue;
    sum += euler::Gas(&states[i * unknowns]).pressure();
    ++count;
  }
  return sum / count / euler::Gas(euler::free_stream.data()).pressure();
}

}  // namespace

int main(int argc, char** argv) try {
  const long side = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 16;
  if (side < 4 || side > 500) {
    std::fprintf(stderr, "usage: euler [NODES_A_SIDE], from 4 to 500\n");
    return YOKE_BAD_INPUT;
  }
  const euler::Mesh mesh = euler::ramp_channel(side);
  const euler::Dual dual(mesh);
  std::vector<double> states = euler::uniform_flow(dual);
  const bool is_steady = march(dual, states);

  const double found = pressure_ratio(mesh, states);
  const double exact = exact_pressure_ratio();
  std::printf("pressure on the ramp: %.4f of the free stream's; exact %.4f\n", found, exact);
  return is_steady && std::abs(found / exact - 1) < 0.5 / side ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const yoke::Error& error) {
  std::fprintf(stderr, "yoke: %s\n", error.what());
  return error.code();
}
