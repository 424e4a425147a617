#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "yoke/sparse/distribution/transfer.hpp"
#include "yoke/sparse/operator.hpp"
#include "yoke/sparse/ordering/colouring.hpp"
#include "yoke/staging/solve.hpp"

// Tests open devices, cut rows into parts and call `solve` only through this file.
namespace yoke {

enum class Split { one_part, three_parts, with_empty_part };

/// Where a test runs.
struct Place {
  std::string device = "cpu";
  Split split = Split::one_part;
};

void PrintTo(const Place& place, std::ostream* out);

/// Each usable device, with one part.
std::vector<Place> every_device();
/// Each usable device with each split that `solve` can be asked for.
std::vector<Place> every_placement();
/// Each usable device with each split.
std::vector<Place> every_place();

std::unique_ptr<Device> open_test_device(const std::string& name, int threads = 2);

/// With the keys of the table `solver`, given as TOML.
Settings settings_at(const Place& place, const std::string& solver = "");
RunOptions options_at(const Place& place, int threads = 2);

Solution solve_at(const Place& place, const Problem& problem, const std::string& solver = "",
                  int threads = 2);
Solution solve_at(const Place& place, const Problem& problem, const SolverSettings& solver,
                  int threads = 2);

class PlacedTest : public testing::TestWithParam<Place> {
 protected:
  Device& device();
  /// Parts of unequal size, none of which cuts a block.
  LayoutPtr layout(Index rows, int block = 1);

  Vector<double> on_device(const std::vector<double>& values);
  Matrix<double> on_device(const HostMatrix& matrix, int block = 1);
  /// The matrix that `with_blocks` makes of `nodes`, kept in blocks.
  Matrix<double> blocks_on_device(const HostMatrix& nodes, int block_rows, int block_columns);
  System<double> system_of(const HostMatrix& matrix, bool symmetric, int block = 1);

  std::vector<double> applied(Operator<double>& op, const std::vector<double>& x);
  static std::vector<Index> colours_of(const Matrix<double>& matrix);

 private:
  std::unique_ptr<Device> device_;
  std::deque<HostMatrix> lent_;  // The CPU reads an uploaded matrix in place.
};

}  // namespace yoke

/// Declares a suite for TEST_P that runs at each of `places`.
#define YOKE_SUITE(suite, places)                                              \
  class suite : public PlacedTest {}; /* NOLINT(bugprone-macro-parentheses) */ \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(places), testing::PrintToStringParamName())
