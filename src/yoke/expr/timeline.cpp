#include "yoke/expr/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <queue>

#include "yoke/core/error.hpp"

namespace yoke {
namespace {

using Span = Timeline::Span;

// The shares of a signal's impulse that may be in doubt: in one step that is chosen, and in all
// steps that are given.
constexpr double most_doubt_in_a_step = 1e-5;
constexpr double most_doubt_in_a_run = 0.05;
// Times that differ by less than this share differ by rounding.
constexpr double time_rounding = 1e-14;

double middle_of(const Span& times) { return times.from + (times.to - times.from) / 2; }

bool is_instant(const Span& times, double end) {
  return times.to - times.from <= time_rounding * std::max(times.to, time_rounding * end);
}

/// The terms and factors that depend on time. A product of time alone stays whole, since one factor
/// may switch the other off.
std::vector<Formula> signals_in(const Formula& formula) {
  using enum Operation;
  if (!formula.depends_on(Variable::t)) return {};
  const std::span<const Formula> parts = formula.arguments();
  const Operation operation = formula.operation();
  const bool is_sum = operation == add || operation == subtract || operation == negate;
  const bool is_product = operation == multiply || operation == divide;
  const bool is_scaled =
      is_product && (parts[1].constant() || (operation == multiply && parts[0].constant()));
  if (!is_sum && !is_scaled && !depends_on_place(formula)) return {formula};

  std::vector<Formula> signals;
  const bool is_switch = operation == choose && !depends_on_place(parts[0]);
  for (std::size_t k = 0; k < parts.size(); ++k) {
    for (const Formula& signal : signals_in(parts[k])) {
      const bool is_branch = is_switch && k > 0;
      signals.push_back(
          is_branch ? Formula::of(choose, {parts[0], k == 1 ? signal : 0, k == 2 ? signal : 0})
                    : signal);
    }
  }
  if (is_sum || operation == multiply || operation == choose) return signals;
  if (operation == divide && !parts[1].depends_on(Variable::t)) return signals;
  std::erase_if(signals, [](const Formula& signal) { return depends_on_place(signal); });
  signals.push_back(formula);
  return signals;
}

}  // namespace

void Timeline::add(const Formula& formula, const Extent& places, const std::string& where) {
  if (!formula.depends_on(Variable::t)) return;
  const auto add_signal = [&](const Formula& part, bool is_whole) {
    measure(signals_.emplace_back(
        Signal{part.compile(), places, where, is_whole, depends_on_place(part)}));
  };
  add_signal(formula, true);
  for (const Formula& part : signals_in(formula)) add_signal(part, false);
}

/// It halves the pieces of the run that are most in doubt, and so comes upon the pulses.
void Timeline::measure(Signal& signal) const {
  constexpr int first_pieces = 64;
  constexpr int most_halvings = 2000;
  struct Piece {
    double doubt;
    Span times;
    bool operator<(const Piece& other) const { return doubt < other.doubt; }
  };
  std::priority_queue<Piece> pieces;
  const auto add_piece = [&](const Span& times) {
    const double rough = is_instant(times, end_) ? 0 : signal.rough(times);
    pieces.push({rough * (times.to - times.from), times});
  };
  const auto first_piece = [&](int k) {
    return Span{end_ * k / first_pieces, end_ * (k + 1) / first_pieces};
  };
  Interval range = empty_interval();
  for (int k = 0; k < first_pieces; ++k) {
    const Interval own = signal.over(first_piece(k)).range;
    if (std::isfinite(own.greatest_size())) range = range.with(own);
  }
  signal.amplitude = range.width();
  for (int k = 0; k < first_pieces; ++k) add_piece(first_piece(k));

  for (int k = 0; k < most_halvings && pieces.top().doubt > 0; ++k) {
    const Span times = pieces.top().times;
    pieces.pop();
    add_piece({times.from, middle_of(times)});
    add_piece({middle_of(times), times.to});
  }
  std::vector<std::pair<double, double>> samples;  // A value, and how long it lasts.
  Interval seen = empty_interval();
  for (; !pieces.empty(); pieces.pop()) {
    const Span times = pieces.top().times;
    const double value = signal.at(middle_of(times));
    if (!std::isfinite(value)) continue;
    samples.emplace_back(value, times.to - times.from);
    seen = seen.with(value);
  }
  double above_least = 0;
  double below_greatest = 0;
  for (const auto& [value, length] : samples) {
    above_least += (value - seen.low) * length;
    below_greatest += (seen.high - value) * length;
    signal.dose += (std::fabs(value) - seen.least_size()) * length;
  }
  signal.impulse = std::min(above_least, below_greatest);
  // Intervals may overstate a range by far.
  if (seen.width() > 0 && !signal.travels)
    signal.amplitude = std::min(signal.amplitude, seen.width());
}

bool Timeline::may_jump(const Span& times) const {
  return std::ranges::any_of(signals_, [&](const Signal& signal) {
    return !signal.travels && signal.over(times).may_jump;
  });
}

std::vector<Span> Timeline::spans() const {
  constexpr std::size_t most_jumps = 100000;
  constexpr std::size_t most_looks = 200 * most_jumps;
  std::vector<Span> jumps;
  for (const Signal& signal : signals_) {
    std::vector<Span> open{{0, end_}};
    for (std::size_t looks = 0; !signal.is_whole && !signal.travels && !open.empty(); ++looks) {
      if (jumps.size() > most_jumps || looks > most_looks) {
        throw InputError(
            fmt::format("{} jumps too often for a step to end at each jump; give "
                        "time.step, or the formula's mean over its period",
                        signal.where));
      }
      const Span times = open.back();
      open.pop_back();
      if (!signal.over(times).may_jump) continue;
      if (is_instant(times, end_)) {
        jumps.push_back(times);
      } else {
        open.push_back({middle_of(times), times.to});
        open.push_back({times.from, middle_of(times)});
      }
    }
  }
  std::ranges::sort(jumps, {}, &Span::from);
  jumps.push_back({end_, end_});
  std::vector<Span> spans;
  double from = 0;
  for (const Span& jump : jumps) {
    if (!is_instant({from, jump.from}, end_)) spans.push_back({from, jump.from});
    from = std::max(from, jump.to);
  }
  return spans;
}

double Timeline::Signal::at(double time) const {
  return travels ? over({time, time}).range.greatest_size()
                 : evaluate(program.data(), 0, 0, 0, time);
}

/// One that travels is rough in space at any time, so only the ends of its range are followed: how
/// far they bend, and how far they go between samples. A spot that moves within the body shows in
/// every sample, and is left to the stepper's estimate of its error.
double Timeline::Signal::rough(const Span& times) const {
  const Enclosure all = over(times);
  if (!travels || all.rough == 0) return all.rough;
  const auto range_at = [&](double time) { return over({time, time}).range; };
  const Interval first = range_at(times.from);
  const Interval middle = range_at(middle_of(times));
  const Interval last = range_at(times.to);
  const Interval seen = first.with(middle).with(last);
  if (!std::isfinite(seen.greatest_size())) return 0;
  const double unseen = std::max({all.range.high - seen.high, seen.low - all.range.low,
                                  std::fabs(first.high + last.high - 2 * middle.high),
                                  std::fabs(first.low + last.low - 2 * middle.low)});
  // Intervals overstate a smooth range a little.
  return unseen > 0.05 * amplitude ? std::min(unseen, all.rough) : 0;
}

bool Timeline::is_resolved(const Span& step) const {
  return std::ranges::none_of(signals_, [&](const Signal& signal) {
    const double rough = signal.rough(step);
    return rough > 1e-9 * signal.amplitude &&
           rough * (step.to - step.from) > most_doubt_in_a_step * signal.impulse;
  });
}

/// For the steps from `first` to before `end`.
void Timeline::add_misses(const Signal& signal, double step, std::int64_t first, std::int64_t end,
                          Miss& miss) {
  const Span whole{step * static_cast<double>(first), step * static_cast<double>(end)};
  // A jump from one step to the next is missed by neither.
  const double margin = 1e-9 * step + time_rounding * whole.to;
  const Span inside{whole.from + margin, whole.to - margin};
  if (signal.over(inside).rough == 0) return;
  if (end - first > 1) {
    add_misses(signal, step, first, (first + end) / 2, miss);
    add_misses(signal, step, (first + end) / 2, end, miss);
    return;
  }
  const double rough = signal.rough(inside);
  // A change from one level to another only comes early or late, which matters by what the whole
  // formula gives.
  const bool is_switch = std::fabs(signal.at(inside.to) - signal.at(inside.from)) > rough / 2;
  if (rough == 0 || (is_switch && !signal.is_whole)) return;
  miss.share += rough * step / (is_switch ? signal.dose : signal.impulse);
  if (rough > miss.worst) miss.worst = rough, miss.worst_step = whole;
}

std::vector<std::string> Timeline::warnings_for(std::int64_t steps) const {
  const double step = end_ / static_cast<double>(steps);
  std::vector<std::string> warnings;
  std::string_view named;
  for (const Signal& signal : signals_) {
    if (signal.where == named) continue;
    Miss miss;
    add_misses(signal, step, 0, steps, miss);
    if (miss.share <= most_doubt_in_a_run) continue;
    named = signal.where;
    warnings.push_back(fmt::format(
        "{} changes faster than steps of {:g} can follow, as between t = {:g} and {:g}, "
        "so they may skip or overstate it. Give a shorter time.step",
        signal.where, step, miss.worst_step.from, miss.worst_step.to));
  }
  return warnings;
}

}  // namespace yoke
