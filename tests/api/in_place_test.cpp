#include <gtest/gtest.h>

#include <array>
#include <vector>
#include <yoke/yoke.hpp>

namespace api_test {
namespace {

using Values = std::vector<double>;

/// Solves with arrays in host memory, and with those that the debug device takes for its own.
class Chain : public testing::TestWithParam<yoke::Memory> {
 protected:
  Chain() {
    solver.set("device", GetParam() == yoke::Memory::host ? "cpu" : "debug");
    solver.set("threads", 1);
    solver.set("rtol", 1e-12);
    solver.set_csr(view(starts), view(columns), view(upper), yoke::Base::zero,
                   yoke::Storage::symmetric);
  }

  template <class Array>
  static yoke::View<typename Array::value_type> view(Array& array) {
    return {array.data(), static_cast<std::int64_t>(array.size()), GetParam()};
  }

  void expect_solution_in_place(Values b) {
    solver.solve(view(b), view(b));
    for (int k = 0; k < 3; ++k) EXPECT_NEAR(b[k], k + 1, 1e-10);
  }

  std::array<int, 4> starts{0, 2, 4, 5};
  std::array<int, 5> columns{0, 1, 1, 2, 2};
  Values upper{4, -1, 4, -2, 4};
  yoke::Solver solver;
};

TEST_P(Chain, IsGivenAndUpdatedByOneTriangle) {
  expect_solution_in_place({2, 1, 8});
  upper = {5, 1, 6, 2, 7};
  solver.update_values(view(upper));
  expect_solution_in_place({7, 19, 25});
  solver.set_csr(view(starts), view(columns), view(upper));
  expect_solution_in_place({7, 18, 21});
}

TEST_P(Chain, KeepsBIfASolveInPlaceFails) {
  solver.set("method", "jacobi");
  solver.set("max_iterations", 2);
  Values b{2, 1, 8};
  EXPECT_THROW(solver.solve(view(b), view(b)), yoke::ConvergenceError);
  EXPECT_EQ(b, (Values{2, 1, 8}));
}

INSTANTIATE_TEST_SUITE_P(Memories, Chain,
                         testing::Values(yoke::Memory::host, yoke::Memory::device));

}  // namespace
}  // namespace api_test
