// A population spreads along a strip: Fisher's equation du/dt = div grad u + u (1 - u), with linear
// triangles and explicit steps. Compiled by nvcc, the same file runs on a GPU. Usage: front
// [DEVICE]
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <yoke/loops.hpp>

namespace loops = yoke::loops;
using Point = std::array<double, 3>;
using AtCorners = std::array<double, 3>;

/// Ablowitz and Zeppetella, "Explicit solutions of Fisher's equation for a special wave speed".
YOKE_BODY double wave(const Point& at, double time) {
  return std::pow(1 + std::exp(at[0] / std::sqrt(6.0) - 5 * time / 6), -2.0);
}

YOKE_BODY double area_of(const std::array<Point, 3>& x) {
  return ((x[1][0] - x[0][0]) * (x[2][1] - x[0][1]) - (x[2][0] - x[0][0]) * (x[1][1] - x[0][1])) /
         2;
}

struct Masses {
  YOKE_BODY void operator()(const std::array<Point, 3>& x, AtCorners& mass) const {
    for (double& share : mass) share = area_of(x) / 3;
  }
};

struct Inflow {
  YOKE_BODY void operator()(const std::array<Point, 3>& x, const AtCorners& u,
                            AtCorners& flow) const {
    for (int a = 0; a < 3; ++a) {
      const int b = (a + 1) % 3;
      const int c = (a + 2) % 3;
      const double cosine =
          (x[b][0] - x[a][0]) * (x[c][0] - x[a][0]) + (x[b][1] - x[a][1]) * (x[c][1] - x[a][1]);
      const double from_c_to_b = cosine / (4 * area_of(x)) * (u[c] - u[b]);
      flow[b] += from_c_to_b;
      flow[c] -= from_c_to_b;
    }
  }
};

struct Start {
  YOKE_BODY void operator()(const Point& x, double& u) const { u = wave(x, 0); }
};

struct Step {
  double step;
  YOKE_BODY void operator()(double flow, double mass, double& u) const {
    u += step * (flow / mass + u * (1 - u));
  }
};

struct Error {
  double time;
  YOKE_BODY void operator()(const Point& x, double u, double& error) const {
    error = std::fabs(u - wave(x, time));
  }
};

int main(int count, char** arguments) {
  constexpr int columns = 301;
  constexpr int rows = 9;
  std::vector<Point> points;
  std::vector<std::array<int, 3>> triangles;
  for (int node = 0; node < columns * rows; ++node) {
    const std::div_t place = std::div(node, columns);
    points.push_back({0.2 * place.rem - 25, 0.2 * place.quot, 0});
    if (place.rem == 0 || place.quot == 0) continue;
    triangles.push_back({node, node - 1, node - columns - 1});
    triangles.push_back({node, node - columns - 1, node - columns});
  }
  loops::Options options;
  if (count > 1) options.device = arguments[1];
  auto mesh = loops::make_mesh(points, triangles, options);

  const auto x = mesh.positions();
  const auto u = mesh.node_field<double>("population");
  const auto mass = mesh.node_field<double>("mass");
  const auto flow = mesh.node_field<double>("flow");
  mesh.for_elements(Masses{}, loops::read(x), loops::sum_into(mass));
  mesh.for_nodes(Start{}, loops::read(x), loops::write(u));
  constexpr int steps = 1000;
  constexpr double end = 4;
  for (int step = 0; step < steps; ++step) {
    mesh.for_elements(Inflow{}, loops::read(x), loops::read(u), loops::sum_into(flow));
    mesh.for_nodes(Step{end / steps}, loops::read(flow), loops::read(mass), loops::write(u));
    mesh.balance();
  }
  double error = 0;
  mesh.for_nodes(Error{end}, loops::read(x), loops::read(u), loops::max(error));
  std::printf("largest error at t = %g: %.2e\n", end, error);
  return error < 2e-3 ? 0 : 1;
}
