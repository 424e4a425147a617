#pragma once

#include "yoke/io/errors.hpp"
#include "yoke/physics/case/formula_table.hpp"

namespace yoke {

/// A formula on the host, whose values at t = 0 must lie strictly between two bounds. Any other
/// value is an InputError.
class CheckedFormula {
 public:
  explicit CheckedFormula(const GivenFormula& given, double low = -HUGE_VAL, double high = HUGE_VAL)
      : given_(given),
        low_(low),
        high_(high),
        program_(io::at_place(given.where, [&] { return given.formula.compile(); })) {}

  [[nodiscard]] const GivenFormula& given() const { return given_; }

  double operator()(const Position& at) const {
    const double value = evaluate(program_.data(), at[0], at[1], at[2], 0);
    if (value > low_ && value < high_) return value;
    io::refuse("{} must be a finite number{}{}, and is {:g} near {}", given_.where,
               low_ > -HUGE_VAL ? fmt::format(" above {}", low_) : "",
               high_ < HUGE_VAL ? fmt::format(" and below {}", high_) : "", value, in_words(at));
  }

 private:
  GivenFormula given_;
  double low_;
  double high_;
  std::vector<Instruction> program_;
};

}  // namespace yoke
