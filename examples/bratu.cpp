// Newton's method for Bratu's problem, -u'' = lambda exp(u) with u(0) = u(1) = 0. The Jacobian is
// matrix-free, and the preconditioner is built once, from the matrix of -u'' alone.
//
//   c++ -std=c++17 bratu.cpp $(pkg-config --cflags --libs yoke)
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>
#include <yoke/yoke.hpp>

namespace {

constexpr int rows = 999;
constexpr double h = 1.0 / (rows + 1);

// Each theta gives one lambda, and its solution in closed form.
constexpr double theta = 3;
const double lambda = std::pow(theta / std::cosh(theta / 4), 2) / 2;
double exact(double x) {
  return 2 * std::log(std::cosh(theta / 4) / std::cosh((x - 0.5) * theta / 2));
}

double second_difference(const double* u, int i) {
  return 2 * u[i] - (i > 0 ? u[i - 1] : 0) - (i < rows - 1 ? u[i + 1] : 0);
}

void give_second_differences(yoke::Solver& solver) {
  std::vector<int> row_starts{0};
  std::vector<int> column_of;
  std::vector<double> values;
  for (int i = 0; i < rows; ++i) {
    for (const int j : {i - 1, i, i + 1}) {
      if (j < 0 || j == rows) continue;
      column_of.push_back(j);
      values.push_back(j == i ? 2 : -1);
    }
    row_starts.push_back(static_cast<int>(values.size()));
  }
  solver.set_csr(row_starts, column_of, values);
}

std::vector<double> solve_by_newton() {
  std::vector<double> u(rows);
  std::vector<double> residual(rows);
  std::vector<double> step(rows);
  const auto source = [&](int i) { return h * h * lambda * std::exp(u[i]); };

  yoke::Solver solver;
  solver.set("method", "cg");
  solver.set("preconditioner", "amg");
  solver.set("rtol", 1e-6);
  give_second_differences(solver);
  solver.set_operator(rows, [&](const double* x, double* y) {
    for (int i = 0; i < rows; ++i) y[i] = second_difference(x, i) - source(i) * x[i];
  });

  for (int count = 1; count <= 20; ++count) {
    for (int i = 0; i < rows; ++i) residual[i] = source(i) - second_difference(u.data(), i);
    const yoke::Result result = solver.solve(residual, step);
    double length = 0;
    for (int i = 0; i < rows; ++i) {
      u[i] += step[i];
      length = std::hypot(length, step[i]);
    }
    std::printf("step %d: length %.1e, %d iterations\n", count, length, result.iterations);
    if (length < 1e-6) break;
  }
  return u;
}

}  // namespace

int main() try {
  const std::vector<double> u = solve_by_newton();
  double error = 0;
  for (int i = 0; i < rows; ++i) error = std::hypot(error, u[i] - exact((i + 1) * h));
  error *= std::sqrt(h);
  std::printf("L2 error %.1e\n", error);
  return error < h * h ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const yoke::Error& error) {
  std::fprintf(stderr, "yoke: %s\n", error.what());
  return error.code();
}
