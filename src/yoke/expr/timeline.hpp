#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "yoke/expr/enclosure.hpp"
#include "yoke/expr/formula.hpp"

namespace yoke {

/// What some formulas do between the times at which a time stepper samples them.
class Timeline {
 public:
  /// For times from zero to this.
  explicit Timeline(double end) : end_(end) {}

  /// A formula that is used within these places. `where` starts a message about it.
  void add(const Formula& formula, const Extent& places, const std::string& where);

  /// Times between which no formula jumps everywhere at once.
  struct Span {
    double from;
    double to;
  };
  /// All of them, ascending. Throws InputError if there are too many to step through.
  [[nodiscard]] std::vector<Span> spans() const;
  [[nodiscard]] bool may_jump(const Span& times) const;
  /// Whether a few samples show all that the formulas do in a step within a span.
  [[nodiscard]] bool is_resolved(const Span& step) const;

  /// A warning for each formula of which so many equal steps may miss much.
  [[nodiscard]] std::vector<std::string> warnings_for(std::int64_t steps) const;

 private:
  /// A formula, or a term or a factor of it. Those are judged by themselves too, so that a large
  /// one hides no other.
  struct Signal {
    std::vector<Instruction> program;
    Extent places;
    std::string where;
    bool is_whole;
    bool travels;          // It depends on place too, as a spot that moves does.
    double amplitude = 0;  // The width of its range over the run.
    double impulse = 0;    // The integral of its departure from its usual level.
    double dose = 0;       // The same, from its level that is nearest to zero.

    [[nodiscard]] Enclosure over(const Span& times) const {
      return enclose(program.data(), places, {times.from, times.to});
    }
    /// How much of it a few samples in these times may miss.
    [[nodiscard]] double rough(const Span& times) const;
    /// If it travels, its greatest size.
    [[nodiscard]] double at(double time) const;
  };
  struct Miss {
    double share = 0;
    double worst = 0;
    Span worst_step = {};
  };

  void measure(Signal& signal) const;
  static void add_misses(const Signal& signal, double step, std::int64_t first, std::int64_t end,
                         Miss& miss);

  double end_;
  std::vector<Signal> signals_;
};

}  // namespace yoke
