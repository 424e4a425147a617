#include "FieldSolver.H"

#include <algorithm>
#include <cfenv>

#include "Communicator.H"

namespace Foam::yoke_foam {
namespace {

/// Yoke computes with infinities and NaNs on purpose, which FOAM_SIGFPE would trap. The threads
/// that it starts meanwhile inherit this state.
class WithoutTraps {
 public:
  WithoutTraps() { std::feholdexcept(&before_); }
  WithoutTraps(const WithoutTraps&) = delete;
  WithoutTraps& operator=(const WithoutTraps&) = delete;
  ~WithoutTraps() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace

FieldSolver::FieldSolver(word field, Settings settings, label communicator)
    : field_(std::move(field)), settings_(std::move(settings)), communicator_(communicator) {
  const WithoutTraps guard;
  yoke_solver* created = nullptr;
  const int code = yoke_create(&created);
  yoke_.reset(created);
  check(code);
  if (UPstream::is_parallel(communicator)) {
    check(yoke_set_communicator(created, handle_of_communicator(communicator)));
  }
  for (const auto& [key, value] : settings_) check(yoke_set(created, key.c_str(), value.c_str()));
}

Entries::Change FieldSolver::take(const System& system) {
  system_ = &system;
  const Entries::Change change = entries_.renew(system);
  const double* values = entries_.values().data();
  const auto count = static_cast<std::int64_t>(entries_.values().size());
  const WithoutTraps guard;
  if (change == Entries::new_values) check(yoke_update_values(yoke_.get(), count, values, 0));
  if (change == Entries::new_pattern) {
    const Entries::Pattern pattern = Entries::pattern_of(system);
    check(yoke_set_coo(yoke_.get(), system.rows(), count, pattern.row_of.data(),
                       pattern.column_of.data(), values, YOKE_INDEX_64));
    // With patches that have no entries, the matrix only builds the preconditioner.
    const yoke_operator product = Entries::are_all_of(system) ? nullptr : multiply;
    check(yoke_set_operator(yoke_.get(), system.rows(), product, this, 0));
  }
  return change;
}

// Yoke drops a correction that raises the residual, as CG's first steps may while they lower the
// error. A small maxIter would then freeze the field, so it becomes a fixed number of iterations.
label FieldSolver::solve(const scalarField& b, scalarField& x, const Limits& limits) {
  const WithoutTraps guard;
  if (limits.most_iterations == too_few_iterations_) {
    run(b, x, limits, true);
    if (yoke_residual(yoke_.get()) <= limits.reduction) too_few_iterations_ = 0;
  } else if (run(b, x, limits, false) == YOKE_NOT_CONVERGED &&
             yoke_iterations(yoke_.get()) >= limits.most_iterations) {
    too_few_iterations_ = limits.most_iterations;
    if (yoke_residual(yoke_.get()) >= 1) run(b, x, limits, true);
  }
  return yoke_iterations(yoke_.get());
}

int FieldSolver::run(const scalarField& b, scalarField& x, const Limits& limits, bool does_all) {
  set("rtol", limits.reduction);
  set("min_iterations", limits.least_iterations);
  set("max_iterations", limits.most_iterations);
  if (does_all) {
    set("iterations", limits.most_iterations);
  } else {
    check(yoke_set(yoke_.get(), "iterations", nullptr));
  }
  const int code = yoke_solve(yoke_.get(), b.size(), 1, b.cdata(), x.data(), 0);
  if (code != YOKE_NOT_CONVERGED) check(code);
  failure_ = yoke_message(yoke_.get());
  return code;
}

void FieldSolver::set(const char* key, double value) {
  check(yoke_set_number(yoke_.get(), key, value));
}

const char* FieldSolver::report() const {
  const WithoutTraps guard;
  return yoke_report(yoke_.get());
}

void FieldSolver::warn_of_failure() {
  if (failure_.empty() || std::exchange(has_warned_, true)) return;
  WarningInFunction << "Yoke did not reach the tolerance for " << field_ << ": " << failure_.c_str()
                    << nl << "    This is said only once." << endl;
}

int FieldSolver::multiply(void* self, const double* x, double* y) {
  auto& solver = *static_cast<FieldSolver*>(self);
  const label rows = solver.system_->rows();
  solver.operand_.resize_nocopy(rows);
  solver.product_.resize_nocopy(rows);
  std::copy_n(x, rows, solver.operand_.data());
  solver.system_->multiply(solver.operand_, solver.product_);
  std::copy_n(solver.product_.cdata(), rows, y);
  return 0;
}

void FieldSolver::check(int code) const {
  if (code == YOKE_OK) return;
  FatalErrorInFunction << "Yoke cannot solve for " << field_ << ": " << yoke_message(yoke_.get())
                       << exit(FatalError);
}

}  // namespace Foam::yoke_foam
