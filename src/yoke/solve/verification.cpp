#include "yoke/solve/verification.hpp"

#include <algorithm>
#include <deque>

#include "yoke/solve/solve_kernels.hpp"

namespace yoke {
namespace {

// A batch takes about twice as long as one column.
constexpr std::size_t least_batched_columns = 3;
// The vectors of a method, its cycle and a verifier, for each column.
constexpr std::int64_t bytes_per_batched_value = 13 * sizeof(double);

void correct(Krylov<double>& method, Verifier& column, const IterationControl& control) {
  const Limits limits = column.limits(control.stall_window);
  const auto listener = [&](double residual) {
    const double relative = column.record(residual);
    if (control.on_iteration) control.on_iteration(column.recorded(), relative);
  };
  Vector<double>& r = column.unit_residual();
  column.take_correction(method.solve(r, column.correction(), limits, listener));
}

void finish(Krylov<double>& method, Verifier& column, const SolverSettings& settings,
            const IterationControl& control) {
  method.set_review(control.review);
  while (column.wants_correction()) correct(method, column, control);
  // Iterations that only measure the error have a budget of their own.
  if (settings.has_tolerance() && !settings.error_tolerance) method.set_review({});
  column.check_error(method, control);
  method.set_review({});
}

/// The columns are scaled so that all have the same target, which then serves the whole batch.
void correct_together(Krylov<double>& method, const std::vector<Verifier*>& columns,
                      const IterationControl& control) {
  Limits limits = columns[0]->limits(control.stall_window);
  std::vector<double> needs;
  for (const Verifier* column : columns) {
    const Limits own = column->limits(control.stall_window);
    needs.push_back(own.reduction);
    limits.stall_window = std::max(limits.stall_window, own.stall_window);
  }
  limits.absolute = *std::min_element(needs.begin(), needs.end());
  limits.reduction = 0;

  const Layout& rows = *method.rows();
  std::vector<Vector<double>*> vectors;
  const auto part_of = [&](int p) {
    BatchColumns part;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      part.of[c] = (*vectors[c])[p];
      part.factors[c] = limits.absolute / needs[c];
    }
    return part;
  };
  double first_square = 0;
  for (const double need : needs) first_square += std::pow(limits.absolute / need, 2);
  const auto listener = [&](double residual) {
    double worst = 0;
    for (Verifier* column : columns) {
      worst = std::max(worst, column->record(residual / std::sqrt(first_square)));
    }
    if (control.on_iteration) control.on_iteration(columns[0]->recorded(), worst);
  };

  Vector<double> r(rows.widened(batch_columns));
  Vector<double> x(r.layout());
  for (Verifier* column : columns) vectors.push_back(&column->unit_residual());
  for_each_row(rows, [&](int p) { return JoinColumns{part_of(p), r[p]}; });
  method.set_review(control.review);
  const MonitorState state = method.solve(r, x, limits, listener);
  for (std::size_t c = 0; c < columns.size(); ++c) vectors[c] = &columns[c]->correction();
  for_each_row(rows, [&](int p) { return SplitColumns{x[p], part_of(p)}; });
  for (Verifier* column : columns) column->take_correction(state, true);
}

/// Collective.
bool has_room_for_batches(const Matrix<double>& a, std::size_t columns) {
  bool fits = true;
  for (int p = 0; p < a.parts(); ++p) {
    GlobalIndex rows = 0;
    for (int q = 0; q < a.parts(); ++q)
      rows += &a.device(q) == &a.device(p) ? a[q].columns * a.block_columns() : 0;
    const std::int64_t bytes = rows * (batch_columns * bytes_per_batched_value + 8 * columns);
    fits = fits && bytes < a.device(p).available_bytes() &&
           a[p].columns < std::numeric_limits<Index>::max() / (batch_columns * a.block_columns());
  }
  return !a.rows()->ranks().any(!fits);
}

}  // namespace

std::vector<Verdict> solve_and_verify(Krylov<double>* method, const SolverSettings& settings,
                                      const SystemProfile& profile, const RightHandSides& given,
                                      const IterationControl& control) {
  const std::size_t count = given.rhs.size();
  // A fixed number of iterations must give what it gives for each column alone.
  const bool batches = count >= least_batched_columns && method != nullptr &&
                       method->takes_batches() && !settings.iterations &&
                       has_room_for_batches(profile.problem.matrix, count);
  std::vector<Verdict> verdicts;
  while (verdicts.size() < count) {
    std::deque<Verifier> group;
    std::vector<Verifier*> open;
    const std::size_t end = std::min(count, verdicts.size() + (batches ? batch_columns : 1));
    for (std::size_t c = verdicts.size(); c < end; ++c) {
      group.emplace_back(settings, profile, given.rhs[c],
                         given.guess.empty() ? nullptr : &given.guess[c]);
      if (group.back().wants_correction()) open.push_back(&group.back());
    }
    if (batches && open.size() >= least_batched_columns) correct_together(*method, open, control);
    for (Verifier& column : group) {
      if (method != nullptr) finish(*method, column, settings, control);
      verdicts.push_back(std::move(column).conclude());
    }
  }
  return verdicts;
}

}  // namespace yoke
