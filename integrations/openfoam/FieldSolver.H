#pragma once

#include <yoke/yoke.h>

#include <memory>

#include "Entries.H"
#include "Settings.H"

namespace Foam::yoke_foam {

/// Yoke's solver for one field, which lives from one time step to the next. All that talks to Yoke
/// is collective, and ends the run if Yoke refuses.
class FieldSolver {
 public:
  struct Limits {
    double reduction;  // Of the residual's 2-norm.
    label least_iterations;
    label most_iterations;
  };

  FieldSolver(word field, Settings settings, label communicator);

  [[nodiscard]] bool serves(const Settings& settings, label communicator) const {
    return settings == settings_ && communicator == communicator_;
  }

  /// Gives Yoke what is new. The system must outlive the solves that follow.
  Entries::Change take(const System& system);
  /// Returns the iterations. x is what Yoke found, even if it fell short.
  label solve(const scalarField& b, scalarField& x, const Limits& limits);

  [[nodiscard]] const char* report() const;
  /// Tells why the last solve fell short, but only once in a run.
  void warn_of_failure();

  /// The 1-norm over the 2-norm of the residual that the last solve left; zero before one.
  double spread = 0;

 private:
  static int multiply(void* self, const double* x, double* y);
  int run(const scalarField& b, scalarField& x, const Limits& limits, bool does_all);
  void set(const char* key, double value);
  void check(int code) const;

  word field_;
  Settings settings_;
  label communicator_;
  std::unique_ptr<yoke_solver, decltype(&yoke_destroy)> yoke_{nullptr, yoke_destroy};
  Entries entries_;
  const System* system_ = nullptr;
  scalarField operand_, product_;
  label too_few_iterations_ = 0;  // A limit that the last solve under it ran into.
  std::string failure_;
  bool has_warned_ = false;
};

}  // namespace Foam::yoke_foam
