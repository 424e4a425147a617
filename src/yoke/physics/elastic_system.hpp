#pragma once

#include "yoke/fem/constraints.hpp"
#include "yoke/fem/sampling.hpp"
#include "yoke/physics/elastic_kernels.hpp"

namespace yoke {

/// What follows from a displacement at each node.
struct NodalResults {
  Vector<double> stress;  // The mean of the node's cells.
  Vector<double> von_mises;
  Vector<double> distance;
};

/// The equations of an elastic case on its devices. All of it is collective, and a formula with a
/// value that is not allowed throws InputError.
class ElasticSystem {
 public:
  /// The first two must outlive it. `temperature` is at the nodes, or empty.
  ElasticSystem(const ElasticModel& model, const Space& space, Vector<double> temperature);

  /// For the displacement less its fixed values.
  [[nodiscard]] const Matrix<double>& matrix() const { return matrix_; }
  [[nodiscard]] Vector<double> right_side() const {
    return constraints_.right_side(load_, fixed_values_);
  }
  [[nodiscard]] const Vector<double>& fixed_values() const { return fixed_values_; }
  [[nodiscard]] const Vector<double>& temperature() const { return temperature_; }

  /// Of each boundary.
  [[nodiscard]] std::vector<Position> reactions(const Vector<double>& displacement) const;
  [[nodiscard]] NodalResults at_nodes(const Vector<double>& displacement) const;
  /// The mean of the cells there.
  [[nodiscard]] Stress stress_at(const Vector<double>& displacement,
                                 std::span<const Location> locations, Device& cpu) const;

 private:
  void assemble_all();
  [[nodiscard]] ElasticMaterials materials(Device& device, const double* temperature) const {
    return {model_.formulas.on(device, 0), model_.is_plane_stress, temperature};
  }

  const ElasticModel& model_;
  const Space& space_;
  Vector<double> temperature_;
  Constraints constraints_;
  Matrix<double> matrix_;
  Vector<double> load_;
  Vector<double> fixed_values_;
};

}  // namespace yoke
