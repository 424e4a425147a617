#include "yoke/expr/enclosure.hpp"

#include <gmock/gmock.h>

#include <random>
#include <string>

#include "yoke/core/error.hpp"
#include "yoke/expr/parser.hpp"
#include "yoke/expr/timeline.hpp"
#include "yoke/expr/vocabulary.hpp"

namespace yoke {
namespace {

constexpr Extent unit_cube{{{0, 1}, {0, 1}, {0, 1}}};

Enclosure along_x(const std::string& text, double low, double high) {
  return enclose(parse_formula(text).compile().data(), {{{low, high}, {0, 0}, {0, 0}}}, {0, 0});
}

Timeline timeline_of(const std::string& text, double end) {
  Timeline timeline(end);
  timeline.add(parse_formula(text), unit_cube, "load");
  return timeline;
}

std::vector<std::string> formulas_of_every_kind() {
  std::vector<std::string> texts{
      "x/y",
      "x*y - x",
      "x^2 + y^3",
      "x^-3 + y^-2",
      "x^40",
      "x^1.5",
      "(-2)^floor(x)",
      "(x <= y) + 2*(floor(x) == 1) + 4*(x != y)",
      "x < 1 and y > 0 or x > 2",
      "y*if(x < 0, if(y < 0, 1, x), if(x < 1, 5*y, -7)) + exp(x)*sin(y)"};
  for (const NamedFunction& function : named_functions()) {
    const std::array arguments{"(x)", "(x, y)", "(x > y, x, y)"};
    const auto& [name, count, make, takes_more] = function;
    texts.push_back(std::string(name) + arguments.at(count - 1));
  }
  return texts;
}

TEST(Enclosures, HoldEveryValueInTheirBox) {
  std::mt19937 random(1);
  const auto share = [&] { return std::uniform_real_distribution<>()(random); };
  for (const std::string& text : formulas_of_every_kind()) {
    const Formula formula = parse_formula(text);
    const std::vector<Instruction> program = formula.compile();
    for (int box = 0; box < 300; ++box) {
      Extent places{};
      for (Interval& axis : places) {
        axis.low = 8 * share() - 4;
        axis.high = axis.low + std::pow(10, 1 - 3 * share());
      }
      const Interval range = enclose(program.data(), places, {0, 0}).range;
      for (int sample = 0; sample < 20; ++sample) {
        const double value = formula(places[0].low + share() * places[0].width(),
                                     places[1].low + share() * places[1].width(), 0, 0);
        ASSERT_TRUE(std::isnan(value) || range.has(value)) << text << " = " << value;
      }
    }
  }
}

TEST(Enclosures, AreRoughOnlyWhereSamplesMayMissSomething) {
  for (const char* smooth : {"sin(3*x)*exp(x)", "1/(1 + x)", "if(x < 2, x^3, 0)", "abs(x - 2)"})
    EXPECT_EQ(along_x(smooth, 1, 1.1).rough, 0) << smooth;
  for (const char* pulse : {"abs(x - 1.03) < 1e-9", "exp(-((x - 1.03)/1e-6)^2)",
                            "max(0, 1 - 1e6*abs(x - 1.03))", "1/(1 + (1e6*(x - 1.03))^2)"}) {
    EXPECT_NEAR(along_x(pulse, 1, 1.1).rough, 1, 1e-6) << pulse;
    EXPECT_LT(along_x(pulse, 2, 3).rough, 1e-11) << pulse;
  }
}

TEST(Timelines, EndASpanAtEachJump) {
  const auto spans = timeline_of("x*if(mod(t, 0.3) < 0.1, 5, 0) + (t >= 1)", 1).spans();
  const std::array ends{0.1, 0.3, 0.4, 0.6, 0.7, 0.9, 1.0};
  ASSERT_EQ(spans.size(), ends.size());
  const Formula load = parse_formula("mod(t, 0.3) < 0.1");
  for (std::size_t k = 0; k < ends.size(); ++k) {
    EXPECT_NEAR(spans[k].to, ends.at(k), 1e-13);
    EXPECT_EQ(load(0, 0, 0, spans[k].from), k % 2 == 0);
    EXPECT_EQ(load(0, 0, 0, spans[k].to), k % 2 == 0);
  }
  EXPECT_EQ(timeline_of("abs(sin(40*t))", 1).spans().size(), 1);
  EXPECT_THROW(std::ignore = timeline_of("floor(1e9*t)", 1).spans(), InputError);
}

TEST(Timelines, WarnOfStepsThatSkipALoad) {
  for (const char* skipped :
       {"t < 0.1", "300 + exp(-((t - 7.3)/0.01)^2)", "if(t > 0.1, 0, x)", "sin(20*t)",
        "(t > 30.2) - (t > 30.3)", "t > 30.2 and x < 0.5 and t < 30.3", "abs(t - 9.5) > 0.1",
        "exp(-((x - 100*(t - 7.5))/0.1)^2)"}) {
    EXPECT_THAT(timeline_of(skipped, 60).warnings_for(60), testing::SizeIs(1)) << skipped;
    EXPECT_THAT(timeline_of(skipped, 60).warnings_for(600000), testing::IsEmpty()) << skipped;
  }
  for (const char* followed : {"t < 1", "t > 30.5", "t > 1.5", "if(t < 1.5, 0, x)", "x*cos(t/3)",
                               "min(t, 20.5)", "sin(x - t/9)"})
    EXPECT_THAT(timeline_of(followed, 60).warnings_for(60), testing::IsEmpty()) << followed;
}

}  // namespace
}  // namespace yoke
