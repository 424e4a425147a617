#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <bit>
#include <cmath>
#include <map>
#include <sstream>

#include <fmt/format.h>

#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

using Property = Scratch;

template <class Testable>
void expect_holds(const Testable& testable) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  rc::detail::TestListenerAdapter silent;
  const auto result =
      rc::detail::checkTestable(testable, rc::detail::TestMetadata{}, parameters, silent);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

int below(int end) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, end)); }

/// Finite doubles of every magnitude, and small whole numbers.
Values any_values(std::size_t count) {
  Values values;
  while (values.size() < count) {
    const auto bits = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
    const double value = below(4) == 0 ? below(3) : std::bit_cast<double>(bits);
    values.push_back(std::isfinite(value) ? value : -0.0);
  }
  return values;
}

HostArray any_array() {
  HostArray array{1 + below(5), 1 + below(4), {}, {}};
  array.values = any_values(array.rows * array.columns);
  if (below(2) == 0) array.imaginary = any_values(array.values.size());
  return array;
}

HostMatrix any_matrix() {
  HostMatrix matrix{1 + below(6), 1 + below(6), {0}, {}, {}, {}};
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index column = 0; column < matrix.columns; ++column) {
      if (below(3) == 0) matrix.column_of.push_back(column);
    }
    matrix.row_starts.push_back(std::ssize(matrix.column_of));
  }
  matrix.values = any_values(matrix.entries());
  if (below(2) == 0) matrix.imaginary = any_values(matrix.entries());
  return matrix;
}

TEST_F(Property, AMatrixKeepsItsBitsInEachSparseFormat) {
  expect_holds([&] {
    const HostMatrix matrix = any_matrix();
    for (const auto* name : {"A.mtx", "A.mtx.gz", "A.npz"}) {
      write_matrix(path(name), matrix);
      RC_ASSERT(same_bits(read_matrix(path(name)), matrix));
    }
  });
}

TEST_F(Property, AnArrayKeepsItsBitsInEachDenseFormat) {
  expect_holds([&] {
    const HostArray array = any_array();
    for (const auto* name : {"x.mtx", "x.npy", "x.npy.gz", "x.txt", "x.csv"}) {
      write_array(path(name), array);
      RC_ASSERT(same_bits(read_array(path(name)), array));
    }
  });
}

TEST_F(Property, ValuesSurviveConversionBetweenDenseAndSparse) {
  expect_holds([&] {
    const HostArray array = any_array();
    write_array(path("x.npz"), array);
    convert(path("x.npz"), path("x.npy"));
    RC_ASSERT(read_array(path("x.npy")).values == array.values);
  });
}

TEST_F(Property, EntriesInAnyOrderAreSortedAndSummed) {
  expect_holds([&] {
    const int entries = below(40);
    std::string text =
        fmt::format("%%MatrixMarket matrix coordinate real general\n4 5 {}\n", entries);
    std::map<std::pair<Index, Index>, double> sums;
    for (int k = 0; k < entries; ++k) {
      const std::pair place{below(4), below(5)};
      const double value = 1.0 / (1 + below(99));
      text += fmt::format("{} {} {}\n", place.first + 1, place.second + 1, value);
      sums[place] += value;
    }
    HostMatrix wanted{4, 5, std::vector<GlobalIndex>(5), {}, {}, {}};
    for (const auto& [place, sum] : sums) {
      for (Index row = place.first; row < wanted.rows; ++row) ++wanted.row_starts[row + 1];
      wanted.column_of.push_back(place.second);
      wanted.values.push_back(sum);
    }
    RC_ASSERT(same_bits(read_matrix(file("A.mtx", text)), wanted));
  });
}

TEST_F(Property, AFileCutBeforeItsLastLineIsRefused) {
  expect_holds([&] {
    const HostMatrix matrix = any_matrix();
    for (const std::string name : {"A.mtx", "A.mtx.gz", "A.npz", "A.npy"}) {
      write_matrix(path(name), matrix);
      std::string bytes = bytes_in(path(name));
      if (name == "A.mtx") bytes.resize(bytes.rfind('\n', bytes.size() - 2));
      bytes.resize(below(static_cast<int>(bytes.size())));
      RC_ASSERT_THROWS_AS(read_matrix(file(name, bytes)), InputError);
    }
  });
}

}  // namespace
}  // namespace yoke::io_test
