#include "yoke/sparse/formats/runs.hpp"

#include "support/places.hpp"

namespace yoke {
namespace {

/// Five diagonals, whose values change after runs of every length up to 30, and one of 600.
HostMatrix banded(bool repeats) {
  HostMatrix a;
  a.rows = a.columns = 465 + 600;
  for (Index i = 0, length = 1, left = 1; i < a.rows; ++i) {
    for (const Index j : {i - 40, i - 1, i, i + 1, i + 40}) {
      if (j < 0 || j >= a.rows) continue;
      a.column_of.push_back(j);
      a.values.push_back(std::sin((repeats ? length : i) + 0.1 * (j - i)));
    }
    a.row_starts.push_back(std::ssize(a.values));
    if (--left == 0 && length <= 30) left = ++length;
  }
  return a;
}

YOKE_SUITE(Runs, every_place());

TEST_P(Runs, MultiplyAsTheirRowsDoAlsoInPlace) {
  const HostMatrix a = banded(true);
  std::vector<double> x(a.rows);
  for (Index i = 0; i < a.rows; ++i) x[i] = std::cos(1.0 * i * i);
  const MatrixOperatorPtr<double> runs = make_runs(on_device(a));
  ASSERT_NE(runs, nullptr);
  Vector<double> y = on_device(x);
  runs->multiply(on_device(x), y, {.product = 2, .first = {3, &y}});
  const std::vector<double> found = y.to_host();
  for (Index i = 0; i < a.rows; ++i) {
    double sum = 0;
    for (GlobalIndex k = a.row_starts[i]; k < a.row_starts[i + 1]; ++k)
      sum += a.values[k] * x[a.column_of[k]];
    ASSERT_NEAR(found[i], 2 * sum + 3 * x[i], 1e-13) << i;
  }
}

TEST_P(Runs, AreNotUsedForRowsThatDiffer) {
  EXPECT_EQ(make_runs(on_device(banded(false))), nullptr);
}

}  // namespace
}  // namespace yoke
