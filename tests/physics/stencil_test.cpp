#include "yoke/physics/stencil/case.hpp"

#include <gtest/gtest.h>

#include "yoke/core/error.hpp"
#include "yoke/physics/case_file.hpp"
#include "yoke/stencil/compilers.hpp"
#include "yoke/stencil/sources.hpp"

namespace yoke {
namespace {

// Its solution is 2 + x y, at which the term with every function vanishes.
constexpr const char* every_function = R"toml(
grid.cells = [90, 70]
boundary = { all.value = "v", xmax.derivative = "y" }
output.exact = "v"
solver.rtol = 1e-11
[constants]
v = "2 + x*y"
s = "(1 + u^2)^-1"
a = "sin(s) + cos(s) + tan(s) + asin(s/2) + acos(s/2) + atan(s) + sinh(s) + cosh(s) + tanh(s)"
b = "asinh(s) + acosh(2 + s) + atanh(s/2) + log(s) + log2(s) + log10(s) + exp(s) + sqrt(s) + cbrt(s)"
c = "erf(s) + erfc(s) + floor(x) + ceil(s) + abs(s) + sign(s) + s^x + atan2(s, 2) + min(s, x)"
d = "max(s, y) + if(u < 2.5 and x != 0.3, s, -s) + (y <= s) + (y == s) + s^5"
[problem]
physics = "stencil"
operator = "(2*u - u[-1,0] - u[1,0])/hx^2 + (2*u - u[0,-1] - u[0,1])/hy^2 + (u - v)*(a + b + c + d)/9"
)toml";

TEST(Stencil, PrintsEveryFunctionForTheCpu) {
  const Outcome outcome = parse_case(every_function, "case")->run({.device = "debug"}, {});
  EXPECT_EQ(outcome.report.status, Status::converged);
  const auto error = std::ranges::find(outcome.findings, std::vector<std::string>{"errors", "max"},
                                       &Finding::keys);
  ASSERT_NE(error, outcome.findings.end());
  EXPECT_LT(error->values[0], 1e-8);
}

TEST(Stencil, NvrtcCompilesEveryKernel) {
#ifndef YOKE_WITH_CUDA
  GTEST_SKIP() << "this build has no CUDA";
#endif
  const std::string linear = "problem.operator=(a[1,0] + 9)*u - u[1,0] - u[0,-2]/hx";
  for (const CaseChanges& changes : {CaseChanges{}, {.assignments = {linear, "constants.s=x/2"}}}) {
    const auto read = parse_case(every_function, "case", changes);
    const auto& given = dynamic_cast<const StencilCase&>(*read);
    const stencil::Design design = stencil::design_for(given.model, given.analysis, given.settings);
    const std::string binary =
        stencil::compile_for_gpu(stencil::kernel_source(design, stencil::Target::cuda), 90);
    EXPECT_EQ(binary.substr(1, 3), "ELF");
    for (const std::string& name : stencil::kernel_names(design)) {
      EXPECT_NE(binary.find(name + '\0'), std::string::npos) << name;
    }
  }
  EXPECT_THROW(stencil::compile_for_gpu("no CUDA", 90), ResourceError);
}

}  // namespace
}  // namespace yoke
