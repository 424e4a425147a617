#pragma once

#include "yoke/fem/constraints.hpp"
#include "yoke/physics/elasticity/pressure.hpp"

namespace yoke {

/// What follows from a displacement at each node.
struct NodalResults {
  int most_sides;
  Vector<double> stress;  // With room for so many sides, each the mean of its cells.
  Vector<double> least_von_mises;
  Vector<double> greatest_von_mises;
  Vector<double> distance;
  double slope = 0;  // The greatest change of displacement over a distance.
};

/// The equations of an elastic case on its devices. All of it is collective, and a formula with a
/// value that is not allowed throws InputError.
class ElasticSystem {
 public:
  /// The first two must outlive it. `temperature` is at the nodes, or empty.
  ElasticSystem(const ElasticModel& model, const Space& space, Vector<double> temperature);

  /// For the displacement less its fixed values. A pressure, as it stands, is among the loads.
  [[nodiscard]] const Matrix<double>& matrix() const { return matrix_; }
  [[nodiscard]] Vector<double> right_side() const {
    return constraints_.right_side(load(), fixed_values_);
  }
  /// Null unless a material is nearly incompressible.
  [[nodiscard]] ElasticPressure* pressure() { return pressure_ ? &*pressure_ : nullptr; }
  void clear_fixed(Vector<double>& x) const { constraints_.clear_fixed(x); }
  [[nodiscard]] Materials materials() const { return {model_.formulas, elastic_slot::of_stress}; }
  [[nodiscard]] const Vector<double>& fixed_values() const { return fixed_values_; }
  [[nodiscard]] const Vector<double>& temperature() const { return temperature_; }

  /// Of each of the model's loads.
  [[nodiscard]] const std::vector<Position>& total_loads() const { return total_loads_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// Of each boundary.
  [[nodiscard]] std::vector<Position> reactions(const Vector<double>& displacement) const;
  [[nodiscard]] NodalResults at_nodes(const Vector<double>& displacement) const;
  /// The mean of the cells there; on a bond, of the side with the greatest von Mises stress.
  [[nodiscard]] Stress stress_at(const Vector<double>& displacement,
                                 std::span<const Location> locations, Device& cpu) const;

 private:
  void assemble_all();
  void sum_loads(const Tabulation& tables, const std::function<ElasticLoads(int part)>& loads);
  [[nodiscard]] bool would_lock(const Tabulation& tables) const;
  [[nodiscard]] Vector<double> load() const;
  [[nodiscard]] ElasticMaterials materials_on(Device& device, const double* temperature,
                                              const PressureView& pressure = {}) const {
    return {model_.formulas.on(device, 0), model_.is_plane_stress, has_pressure_, temperature,
            pressure};
  }

  const ElasticModel& model_;
  const Space& space_;
  Vector<double> temperature_;
  Constraints constraints_;
  Matrix<double> matrix_;
  Vector<double> load_;
  Vector<double> fixed_values_;
  std::vector<Position> total_loads_;
  std::vector<std::string> warnings_;
  bool has_pressure_ = false;
  std::optional<ElasticPressure> pressure_;
};

}  // namespace yoke
