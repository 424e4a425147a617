#include "yoke/staging/staged_system.hpp"

#include <fmt/format.h>

#include <array>

#include "yoke/core/error.hpp"
#include "yoke/sparse/distribution/transfer.hpp"
#include "yoke/staging/device_staging.hpp"
#include "yoke/staging/host_staging.hpp"
#include "yoke/staging/resolved_hints.hpp"

namespace yoke {
namespace {

/// A real preconditioner is linear, so it takes real and imaginary parts as separate columns.
void precondition_parts(PersistentSolver& solver, CallerArray b, CallerArray x) {
  const Index rows = b.rows / 2;
  const Index columns = 2 * b.columns;
  if (b.is_by_rows || b.columns == 1 || rows == 0) {
    return solver.precondition({b.values, rows, columns, b.device, true},
                               {x.values, rows, columns, x.device, true});
  }
  b.node_rows = x.node_rows = rows;
  HostArray parts = copy_of(b);
  const CallerArray as_columns{parts.values.data(), rows, columns};
  solver.precondition(as_columns, as_columns);
  copy_into(x, parts);
}

}  // namespace

bool has_complex_modes(const Hints& hints) {
  return (hints.nullspace && hints.nullspace->is_complex()) ||
         (hints.near_nullspace && hints.near_nullspace->is_complex());
}

StagedSystem::StagedSystem(const HostSystem& system, Matrix<double> resident, Settings settings,
                           RunOptions run, PersistentOptions options, bool is_reused)
    : system_(system),
      resident_(std::move(resident)),
      settings_(std::move(settings)),
      run_(std::move(run)),
      options_(std::move(options)),
      is_reused_(is_reused) {
  if (!resident_.empty()) run_.device = resident_.device(0).name();
}

void StagedSystem::set_limits(const SolverSettings& wanted) {
  copy_limits(wanted, settings_.solver);
  real_.has_new_limits = complex_.has_new_limits = true;
}

void StagedSystem::note_new_values(Reuse reuse) {
  for (SetUp* each : {&real_, &complex_}) {
    if (each->new_values != Reuse::none) each->new_values = reuse;
  }
}

void StagedSystem::set_up() {
  const State state = agree(was_complex_);
  solver_for(state.has_complex_system() || state.has_complex_vectors, state).set_up();
}

Report StagedSystem::solve(CallerArray b, std::optional<CallerArray> guess, CallerArray x) {
  const State state = agree_on_vectors(b);
  was_complex_ = state.has_complex_system() || state.has_complex_vectors;
  PersistentSolver& solver = solver_for(was_complex_, state);
  if (was_complex_) {
    b = in_real_form(b);
    x = in_real_form(x);
    if (guess) guess = in_real_form(*guess);
  }
  Report report = solver.solve(b, guess, x);
  if (was_complex_) {
    report.rows = real_form_->given_shape().rows;
    report.entries = real_form_->given_shape().entries;
  }
  report.warnings.insert(report.warnings.end(), warnings_.begin(), warnings_.end());
  return report;
}

void StagedSystem::precondition(const CallerArray& b, const CallerArray& x) {
  const State state = agree_on_vectors(b);
  PersistentSolver& solver = solver_for(state.has_complex_system(), state);
  if (state.has_complex_system()) return solver.precondition(in_real_form(b), in_real_form(x));
  if (state.has_complex_vectors) return precondition_parts(solver, b, x);
  solver.precondition(b, x);
}

/// Settings and hints change on one rank at a time, and a failure breaks ranks off at different
/// places, so all act on what any of them knows. One reduction serves for all of it.
StagedSystem::State StagedSystem::agree(bool has_complex_vectors) const {
  const auto flag = [](bool value) { return value ? 1.0 : 0.0; };
  // The later a rule is in `Reuse`, the more it overrules.
  const auto rule = [](std::optional<Reuse> reuse) {
    return reuse ? static_cast<double>(*reuse) : -1.0;
  };
  std::array most{flag(system_.matrix.is_complex() || options_.function.is_complex ||
                       options_.preconditioner.is_complex),
                  flag(has_complex_modes(system_)),
                  flag(has_complex_vectors),
                  flag(!real_.solver),
                  flag(real_.has_new_limits),
                  rule(real_.new_values),
                  flag(!complex_.solver),
                  flag(complex_.has_new_limits),
                  rule(complex_.new_values)};
  run_.ranks->reduce(most, 0);
  const auto needs = [&](int first) {
    State::Needs found{most[first] > 0, most[first + 1] > 0, {}};
    if (most[first + 2] >= 0) found.new_values = static_cast<Reuse>(most[first + 2]);
    return found;
  };
  return {most[0] > 0, most[1] > 0, most[2] > 0, needs(3), needs(6)};
}

StagedSystem::State StagedSystem::agree_on_vectors(const CallerArray& b) const {
  const State state = agree(b.rows > 0 && b.is_complex);
  if (b.rows > 0 && !b.is_complex && (state.has_complex_system() || state.has_complex_vectors)) {
    throw InputError(fmt::format("{} complex, so b and x must be complex",
                                 state.has_complex_matrix  ? "the matrix is"
                                 : state.has_complex_modes ? "the modes are"
                                                           : "another rank's b is"));
  }
  return state;
}

PersistentSolver& StagedSystem::solver_for(bool is_complex, const State& state) {
  SetUp& own = is_complex ? complex_ : real_;
  const State::Needs& needs = is_complex ? state.complex : state.real;
  try {
    if (needs.is_missing) {
      own.solver.reset();
      is_complex ? stage_real_form(state) : stage_as_given();
    } else {
      if (needs.has_new_limits) own.solver->set_limits(settings_.solver);
      if (needs.new_values && is_complex)
        with_host_matrix([&](const HostMatrix& matrix) { real_form_->renew(matrix); });
      if (needs.new_values) own.solver->follow(*needs.new_values);
    }
  } catch (...) {
    own.solver.reset();
    throw;
  }
  own.has_new_limits = false;
  own.new_values.reset();
  return *own.solver;
}

Hints StagedSystem::resolve_hints() {
  warnings_.clear();
  return resolved_hints(system_, resident_, run_.ranks, warnings_);
}

void StagedSystem::stage_as_given() {
  std::unique_ptr<Staging> staging;
  if (resident_.empty()) {
    staging =
        std::make_unique<HostStaging>(system_.matrix, resolve_hints(), settings_, run_, is_reused_);
  } else {
    staging = std::make_unique<DeviceStaging>(resident_, resolve_hints());
  }
  real_.solver.emplace(std::move(staging), settings_.solver, options_);
}

void StagedSystem::stage_real_form(const State& state) {
  if (options_.function.apply && !options_.function.is_complex &&
      run_.ranks->any(system_.matrix.is_complex())) {
    throw InputError("the operator is real, so the matrix beside it cannot be complex");
  }
  with_host_matrix(
      [&](const HostMatrix& matrix) { real_form_.emplace(matrix, resolve_hints(), run_.ranks); });
  PersistentOptions options = options_;
  options.node_rows = real_form_->node_rows();
  options.has_twin_parts = !state.has_complex_matrix;
  complex_.solver.emplace(
      std::make_unique<HostStaging>(real_form_->system(), settings_, run_, is_reused_),
      settings_.solver, std::move(options));
}

void StagedSystem::with_host_matrix(const std::function<void(const HostMatrix&)>& use) const {
  resident_.empty() ? use(system_.matrix) : use(download(resident_));
}

CallerArray StagedSystem::in_real_form(CallerArray array) const {
  array.node_rows = real_form_->node_rows();
  return array;
}

}  // namespace yoke
