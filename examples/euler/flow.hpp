// The compressible Euler equations in first-order finite volumes, with Rusanov's flux.
#pragma once

#include "mesh.hpp"

namespace euler {

constexpr int unknowns = 5;
constexpr double heat_ratio = 1.4;
constexpr double mach = 2;

/// Density, momentum and total energy.
using State = std::array<double, unknowns>;

/// Its density and speed of sound are one.
constexpr State free_stream{1, mach, 0, 0, 1 / (heat_ratio * (heat_ratio - 1)) + mach* mach / 2};

class Gas {
 public:
  explicit Gas(const double* state)
      : state_(state),
        velocity_{state[1] / state[0], state[2] / state[0], state[3] / state[0]},
        pressure_((heat_ratio - 1) * (state[4] - state[0] * dot(velocity_, velocity_) / 2)) {}

  double pressure() const { return pressure_; }
  double operator[](int k) const { return state_[k]; }

  /// The fastest wave through a face, times its area.
  double wave(const Point& face) const {
    const double sound_squared = heat_ratio * pressure_ / state_[0];
    return std::abs(dot(velocity_, face)) + std::sqrt(sound_squared * dot(face, face));
  }

  /// Adds `share` of the force of pressure on a face to `flux`, and its derivatives by the state to
  /// `block`, which is stored by rows.
  void add_force(const Point& face, double share, double* flux, double* block) const {
    const State slopes = pressure_slopes();
    for (int d = 0; d < 3; ++d) {
      flux[1 + d] += share * pressure_ * face[d];
      for (int c = 0; c < unknowns; ++c)
        block[(1 + d) * unknowns + c] += share * face[d] * slopes[c];
    }
  }

  /// The same for the whole flux through a face.
  void add_flux(const Point& face, double share, double* flux, double* block) const {
    add_force(face, share, flux, block);
    const double speed = share * dot(velocity_, face);
    const State speed_slopes{-speed, share * face[0], share * face[1], share * face[2], 0};
    const State slopes = pressure_slopes();
    for (int r = 0; r < unknowns; ++r) {
      const double carried = state_[r] + (r == 4 ? pressure_ : 0);
      flux[r] += speed * carried;
      block[r * unknowns + r] += speed;
      for (int c = 0; c < unknowns; ++c) {
        block[r * unknowns + c] +=
            carried * speed_slopes[c] / state_[0] + (r == 4 ? speed * slopes[c] : 0);
      }
    }
  }

 private:
  State pressure_slopes() const {
    constexpr double factor = heat_ratio - 1;
    return {factor * dot(velocity_, velocity_) / 2, -factor * velocity_[0], -factor * velocity_[1],
            -factor * velocity_[2], factor};
  }

  const double* state_;
  Point velocity_;
  double pressure_;
};

/// Adds Rusanov's flux out of a cell and its derivatives by both states. Returns the wave.
inline double add_rusanov(const Gas& inside, const Gas& outside, const Point& face, double* flux,
                          double* by_inside, double* by_outside) {
  inside.add_flux(face, 0.5, flux, by_inside);
  outside.add_flux(face, 0.5, flux, by_outside);
  const double wave = std::max(inside.wave(face), outside.wave(face));
  for (int r = 0; r < unknowns; ++r) {
    flux[r] += wave / 2 * (inside[r] - outside[r]);
    by_inside[r * unknowns + r] += wave / 2;
    by_outside[r * unknowns + r] -= wave / 2;
  }
  return wave;
}

inline std::vector<double> uniform_flow(const Dual& dual) {
  std::vector<double> states;
  for (int i = 0; i < dual.nodes(); ++i) {
    states.insert(states.end(), free_stream.begin(), free_stream.end());
  }
  return states;
}

/// A backward Euler step, with a time step for each cell, solves `blocks` * change = `rhs`.
/// The blocks are stored by rows, on the pattern of the dual mesh.
inline void linearise(const Dual& dual, const std::vector<double>& states, double cfl,
                      std::vector<double>& blocks, std::vector<double>& rhs) {
  constexpr std::size_t each = unknowns * unknowns;
  blocks.assign(dual.column_of.size() * each, 0);
  rhs.resize(states.size());
  for (int i = 0; i < dual.nodes(); ++i) {
    const Gas gas(&states[i * unknowns]);
    double* diagonal = &blocks[dual.entry(i, i) * each];
    State flux{};
    std::array<double, each> unused{};
    double waves = add_rusanov(gas, Gas(free_stream.data()), dual.inlet[i], flux.data(), diagonal,
                               unused.data());
    gas.add_flux(dual.outlet[i], 1, flux.data(), diagonal);
    gas.add_force(dual.wall[i], 1, flux.data(), diagonal);
    for (int k = dual.row_starts[i]; k < dual.row_starts[i + 1]; ++k) {
      const int j = dual.column_of[k];
      if (j == i) continue;
      waves += add_rusanov(gas, Gas(&states[j * unknowns]), dual.between[k], flux.data(), diagonal,
                           &blocks[k * each]);
    }
    for (int r = 0; r < unknowns; ++r) {
      diagonal[r * unknowns + r] += waves / cfl;
      rhs[i * unknowns + r] = -flux[r];
    }
  }
}

}  // namespace euler
