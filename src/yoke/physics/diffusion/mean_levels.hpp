#pragma once

#include "yoke/physics/case/case.hpp"
#include "yoke/physics/diffusion/body_rows.hpp"
#include "yoke/physics/diffusion/system.hpp"

namespace yoke {

/// The mean level of each body that conduction dwarfs: one with no fixed value, whose capacity,
/// reaction and convection are lost in the rounding of its matrix, or that floats, with none at
/// all. That level follows from the body's balance, so it is taken out of a system before the solve
/// and put back after it. The rest is solved with one node of the body tied to zero, by doubling
/// its diagonal, and the formula of Sherman and Morrison undoes the tie. All of it is collective.
class MeanLevels {
 public:
  /// All must outlive it.
  MeanLevels(const Case& given, const DiffusionModel& model, const Space& space,
             DiffusionSystem& system);

  /// Finds such bodies in a matrix with new values, and ties them. Returns a right-hand side whose
  /// solution must go to `set_response`, or an empty one if none is needed.
  [[nodiscard]] Vector<double> tie();
  void set_response(Vector<double> response) { response_ = std::move(response); }

  /// Throws InputError if the sources of a floating body do not balance.
  void check_balance(const Vector<double>& b);
  /// Returns each body's level.
  [[nodiscard]] std::vector<double> take_out(Vector<double>& b) const;
  void put_back(std::vector<double> levels, Vector<double>& x) const;

  [[nodiscard]] bool has_floating_body() const;
  void add_warnings(std::vector<std::string>& warnings) const;

 private:
  enum class Hold { firm, weak, none };

  void find_holds();
  [[nodiscard]] std::vector<double> ones_where(Hold hold) const;
  [[nodiscard]] std::string name_of(std::size_t body) const;

  const Case& given_;
  const DiffusionModel& model_;
  const Space& space_;
  DiffusionSystem& system_;
  std::optional<BodyRows> rows_;  // Unless each body has a fixed value.
  std::vector<Hold> holds_;
  // Those of a mean: the sums of the matrix's rows, or ones in a floating body. Empty if all are
  // firm.
  Vector<double> weights_;
  std::vector<BodySum> total_weights_;
  Vector<double> response_;
  double imbalance_ = 0;
};

}  // namespace yoke
