#include "yoke/physics/dynamics/signal.hpp"

#include <queue>

#include "yoke/expr/enclosure.hpp"

namespace yoke {
namespace {

constexpr int most_halvings = 2000;
// Doubts, as shares of the integral of the signal's size over a step.
constexpr double wanted_doubt = 1e-9;
constexpr double tolerable_doubt = 0.05;

/// A step, seen from the end that is `near`.
class StepOfSignal {
 public:
  /// It stops a hair short of the ends, since the signal may jump right there.
  StepOfSignal(const Instruction* program, double near, double length)
      : program_(program),
        near_(near),
        length_(length),
        hair_(length == 0 ? 0 : 1e-12 + 1e-15 * std::fabs(near / length)) {}

  [[nodiscard]] bool is_smooth() const { return over(hair_, 1 - hair_).rough == 0; }
  [[nodiscard]] bool jumps_at_near_end() const { return over(0, hair_).may_jump; }

  /// The near end's part of the impulse. It halves the pieces that are most in doubt.
  double impulse(bool& is_in_doubt) const {
    if (length_ == 0) return 0;
    std::priority_queue<Piece> pieces;
    pieces.push(piece(hair_, 1 - hair_));
    double size = pieces.top().size;
    for (int k = 0; k < most_halvings && pieces.top().doubt > wanted_doubt * size; ++k) {
      const Piece whole = pieces.top();
      pieces.pop();
      const double middle = (whole.from + whole.to) / 2;
      for (const Piece& half : {piece(whole.from, middle), piece(middle, whole.to)}) {
        size += half.size - whole.size / 2;
        pieces.push(half);
      }
    }
    double moment = 0;
    double doubt = 0;
    for (; !pieces.empty(); pieces.pop())
      moment += pieces.top().moment, doubt += pieces.top().doubt;
    // Below that, rounding alone makes a signal rough.
    is_in_doubt = is_in_doubt || doubt > tolerable_doubt * size + 1e-290;
    // A sample is the weighted mean less a twelfth of the second difference. So this much passes
    // between the ends of a smooth step, lest impulse be lost where means give way to samples.
    if (is_smooth()) moment -= (at(1 - hair_) - at(hair_)) / 12;
    return moment * std::fabs(length_);
  }

 private:
  struct Piece {
    double doubt;
    double from;  // In shares of the step, as is the next.
    double to;
    double moment = 0;
    double size = 0;

    bool operator<(const Piece& other) const { return doubt < other.doubt; }
  };

  [[nodiscard]] double at(double share) const {
    return evaluate(program_, 0, 0, 0, near_ + share * length_);
  }
  [[nodiscard]] Enclosure over(double from, double to) const {
    return enclose(program_, {}, enclosures::between(near_ + from * length_, near_ + to * length_));
  }
  /// By Gauss's rule of three points.
  [[nodiscard]] Piece piece(double from, double to) const {
    const double width = to - from;
    Piece made{width > hair_ ? over(from, to).rough * width : 0, from, to};
    for (int q = -1; q <= 1; ++q) {
      const double share = from + (0.5 + q * 0.38729833462074168852) * width;
      const double part = (q == 0 ? 8.0 / 18 : 5.0 / 18) * width * at(share);
      made.moment += (1 - share) * part;
      made.size += std::fabs(part);
    }
    return made;
  }

  const Instruction* program_;
  double near_;
  double length_;  // Negative if it lies before its near end.
  double hair_;
};

}  // namespace

LoadSignal::Value LoadSignal::at(double time, double before, double after) const {
  const StepOfSignal last(program.data(), time, -before);
  const StepOfSignal next(program.data(), time, after);
  const auto is_plain = [](const StepOfSignal& step) {
    return step.is_smooth() && !step.jumps_at_near_end();
  };
  Value result{evaluate(program.data(), 0, 0, 0, time)};
  if (before + after == 0 || !std::isfinite(result.value) || (is_plain(last) && is_plain(next)))
    return result;
  result.is_sample = false;
  result.value =
      (last.impulse(result.is_in_doubt) + next.impulse(result.is_in_doubt)) * 2 / (before + after);
  return result;
}

}  // namespace yoke
