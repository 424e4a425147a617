#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/core/error.hpp"

namespace yoke {
namespace {

/// Every part asks for every seventh row, twice and out of order, and for a row that is none.
Exchange every_seventh(const LayoutPtr& rows) {
  std::vector<GlobalIndex> wanted{-1};
  for (GlobalIndex row = 0; row < rows->total(); row += 7) wanted.insert(wanted.begin(), 2, row);
  return {rows, Exchange::Wanted(rows->parts(), wanted)};
}

/// Each part's ghosts hold the `width` values of their rows.
void expect_ghosts(const Exchange& exchange, const Vector<double>& x,
                   const std::vector<double>& values, int width) {
  const Layout& rows = *exchange.layout();
  for (int p = 0; p < rows.parts(); ++p) {
    std::vector<double> wanted;
    for (GlobalIndex row = 0; row < rows.total(); row += 7) {
      for (int k = 0; k < width && !rows.owns(p, row); ++k)
        wanted.push_back(values[row * width + k]);
    }
    EXPECT_EQ(read_values(rows.device(p), x[p] + rows.rows(p) * width, wanted.size()), wanted);
  }
  EXPECT_EQ(x.to_host(), values);
}

YOKE_SUITE(Parts, every_place());

TEST_P(Parts, OwnEachRowOnce) {
  const LayoutPtr rows = layout(30, 3);
  for (GlobalIndex row = 0; row < 30; ++row) {
    for (int p = 0; p < rows->parts(); ++p) EXPECT_EQ(rows->owns(p, row), rows->owner(row) == p);
  }
  EXPECT_TRUE(rows->divides_into(3));
  EXPECT_FALSE(rows->divides_into(4));
  EXPECT_EQ(rows->narrowed(3)->total(), 10);
  EXPECT_EQ(rows->widened(2)->total(), 60);
  EXPECT_THROW(static_cast<void>(rows->widened(1 << 30)), ResourceError);
}

TEST_P(Parts, NumberOwnRowsAndThenGhosts) {
  const LayoutPtr rows = layout(100);
  const Exchange exchange = every_seventh(rows);
  for (int p = 0; p < rows->parts(); ++p) {
    const LocalNumbering numbering = exchange.host_numbering(p);
    Index next_own = 0;
    Index next_ghost = rows->rows(p);
    for (GlobalIndex row = 0; row < 100; ++row) {
      const Index local = rows->owns(p, row) ? next_own++ : row % 7 == 0 ? next_ghost++ : -1;
      EXPECT_EQ(numbering.local(row), local);
      EXPECT_TRUE(local < 0 || numbering.global(local) == row);
    }
    EXPECT_EQ(exchange.seen(p), next_ghost);
  }
}

TEST_P(Parts, ExchangeFreshValuesOfAnyWidth) {
  const Exchange exchange = every_seventh(layout(100));
  for (const int width : {1, 3}) {
    Vector<double> x(exchange.layout()->widened(width));
    for (const unsigned seed : {1, 2}) {
      const std::vector<double> values = random_values(100 * width, seed);
      x.from_host(values.data());
      seed == 1 ? exchange.update(x) : exchange.widened(width)->update(x);
      expect_ghosts(exchange, x, values, width);
    }
  }
}

TEST_P(Parts, ExchangeWithoutTheHost) {
  const Exchange exchange = every_seventh(layout(100));
  const Vector<double> x = on_device(random_values(100, 1));
  const DeviceCounters before = device().counters();
  exchange.update(x);
  EXPECT_EQ(device().counters().waits, before.waits);
  EXPECT_EQ(device().counters().bytes_to_device, before.bytes_to_device);
}

TEST_P(Parts, CombineVectorsAndTakeTheirDots) {
  const std::vector<double> x = random_values(9000, 1);
  const std::vector<double> y = random_values(9000, 2);
  const std::vector<double> z = random_values(9000, 3);
  const Vector<double> device_y = on_device(y);
  const Vector<double> device_z = on_device(z);
  Vector<double> out = on_device(x);
  const Dots first(out.layout());
  const Dots second(out.layout());
  dot(device_y, device_z, first);
  combine(out, {2 * out, -first.cross / first.square * device_y, device_z}, second, &device_z);

  const auto wanted = plus(plus(z, 2, x), -inner_product(y, z) / inner_product(y, y), y);
  EXPECT_LT(relative_error(out.to_host(), wanted), 1e-14);
  EXPECT_NEAR(second.cross.to_host(), inner_product(wanted, z), 1e-9);
  EXPECT_NEAR(second.square.to_host(), inner_product(wanted, wanted), 1e-9);
  EXPECT_NEAR(dot_to_host(device_y, device_z), inner_product(y, z), 1e-9);
}

TEST_P(Parts, TakeACoefficientThatDividesByZeroAsZero) {
  const std::vector<double> zeros(10);
  Vector<double> x = on_device(random_values(10, 1));
  const Dots dots(x.layout());
  dot(x, on_device(zeros), dots);
  combine(x, {dots.square / dots.cross * x});
  EXPECT_EQ(x.to_host(), zeros);
}

TEST_P(Parts, TakeNormsAtAnyMagnitude) {
  for (const double size : {0.0, 1e-300, 1e-170, 1.0, 1e170, 1e300}) {
    const Vector<double> x = on_device({3 * size, 0, 0, 0, 0, -4 * size});
    EXPECT_DOUBLE_EQ(norm(x), 5 * size);
    EXPECT_DOUBLE_EQ(norm(x, on_device({4, 1, 1, 1, 1, 4})), 20 * size);
    EXPECT_EQ(largest_size(x), 4 * size);
  }
}

TEST_P(Parts, FillWithNoiseByGlobalRow) {
  Vector<double> x(layout(100));
  fill_with_noise(x);
  const std::vector<double> values = x.to_host();
  for (Index i = 0; i < 100; ++i) EXPECT_EQ(values[i], noise_of(i));
}

TEST_P(Parts, ApplyABlockDiagonal) {
  const std::vector<double> x = random_values(30, 1);
  for (const int size : {1, 3}) {
    const LayoutPtr rows = layout(30, size);
    const std::vector<double> blocks = random_values(30 * size, 2);
    std::vector<double> wanted(30);
    for (Index i = 0; i < 30; ++i) {
      for (int k = 0; k < size; ++k) wanted[i] += 2 * blocks[i * size + k] * x[i / size * size + k];
    }
    Vector<double> out(rows);
    apply_diagonal(Vector<double>(rows->widened(size), blocks.data()), 2,
                   Vector<double>(rows, x.data()), out);
    EXPECT_LT(relative_error(out.to_host(), wanted), 1e-15);
  }
}

}  // namespace
}  // namespace yoke
