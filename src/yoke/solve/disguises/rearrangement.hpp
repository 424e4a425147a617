#pragma once

#include <string>

#include "yoke/solve/device_problem.hpp"

namespace yoke {

/// Moves or negates equations by L, and moves unknowns by R. Each column of both has one entry, 1
/// or -1, so they change no norm. An empty row of them stands for an unknown that is fixed at zero.
struct Rearrangement {
  Matrix<double> equations;
  Matrix<double> unknowns = {};  // Empty for the identity.
  int block_size = 1;
  std::string description;  // What the system was found to have, for the report.
};

/// Collective: the matrix that has one entry in each row, in the given column of `columns`.
Matrix<double> one_entry_a_row(const Vector<double>& column_of, const Vector<double>& values,
                               const LayoutPtr& columns);

/// Collective: the user's number of each row.
Vector<double> given_numbers(const DeviceProblem& problem);

/// The system L A Rᵀ y = L b, whose solution gives x = Rᵀ y with the same residual and error.
class RearrangedProblem {
 public:
  /// `given` must outlive it.
  RearrangedProblem(const DeviceProblem& given, Rearrangement rearrangement);
  RearrangedProblem(const RearrangedProblem&) = delete;
  RearrangedProblem& operator=(const RearrangedProblem&) = delete;

  [[nodiscard]] const DeviceProblem& problem() const { return problem_; }
  [[nodiscard]] const std::string& description() const { return moves_.description; }
  /// Takes the present values of the given matrix.
  void renew();

  [[nodiscard]] Vector<double> bring_rhs(const Vector<double>& b) const;
  [[nodiscard]] Vector<double> bring_unknowns(const Vector<double>& x) const;
  [[nodiscard]] Vector<double> take_back(Vector<double> y) const;

 private:
  [[nodiscard]] Matrix<double> rearranged_matrix() const;
  void bring_hints();

  const DeviceProblem& given_;
  Rearrangement moves_;
  Matrix<double> back_;  // Rᵀ.
  DeviceProblem problem_;
};

}  // namespace yoke
