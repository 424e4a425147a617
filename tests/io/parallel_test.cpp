#include <random>

#include <fmt/format.h>

#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

// Files of several chunks.
class LargeFile : public Scratch {
 protected:
  static constexpr int rows = 20000;
  static constexpr int entries = 150000;

  /// Unsorted entries of the lower triangle, most of them repeated, with blank lines among them.
  LargeFile() {
    std::mt19937 random(1);
    for (int k = 0; k < entries; ++k) {
      if (k % 1000 == 0) lines.emplace_back();
      const auto row = 3 + random() % (rows - 2);
      const auto column = row - random() % 3;
      lines.push_back(
          fmt::format("{} {} {}", row, column, 1e9 / static_cast<double>(1 + random())));
    }
  }

  [[nodiscard]] std::string text(int promised = entries) const {
    std::string text = fmt::format(
        "%%MatrixMarket matrix coordinate real symmetric\r\n{0} {0} {1}\r\n", rows, promised);
    for (const std::string& line : lines) text += line + "\r\n";
    return text;
  }

  std::vector<std::string> lines;  // From line 3 on.
};

TEST_F(LargeFile, GivesTheSameBitsWithAnyNumberOfThreads) {
  const auto input = file("A.mtx", text());
  const Threads one(1);
  const HostMatrix serial = read_matrix(input);
  for (const int count : {2, 5}) {
    const Threads several(count);
    EXPECT_TRUE(same_bits(read_matrix(input), serial)) << count;
  }
}

TEST_F(LargeFile, SurvivesBeingWrittenAndReadByManyThreads) {
  const Threads threads(3);
  HostMatrix a{rows, rows, {0}, {}, {}, {}};
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < row % 17; ++column) {
      a.column_of.push_back(column);
      a.values.push_back(row / (column + 3.0));
    }
    a.row_starts.push_back(std::ssize(a.values));
  }
  const HostArray x{static_cast<Index>(a.entries()), 1, a.values, a.values};
  for (const auto* name : {"A.mtx.gz", "A.npz"}) {
    write_matrix(path(name), a);
    EXPECT_TRUE(same_bits(read_matrix(path(name)), a)) << name;
  }
  for (const auto* name : {"x.mtx", "x.txt", "x.npy"}) {
    write_array(path(name), x);
    EXPECT_TRUE(same_bits(read_array(path(name)), x)) << name;
  }
}

TEST_F(LargeFile, ReportsItsFirstErrorAtTheRightLine) {
  const Threads threads(4);
  const auto last = std::to_string(lines.size() + 2);
  EXPECT_THAT(refusal("A.mtx", text(entries - 1)), HasSubstr("line " + last + ": more entries"));
  EXPECT_THAT(refusal("A.mtx", text(entries + 1)), HasSubstr("line " + last + ": the file ends"));
  lines[100000] = "1 1 first";
  lines[120000] = "1 1 second";
  EXPECT_THAT(refusal("A.mtx", text()), HasSubstr("line 100003: 'first'"));
}

TEST_F(LargeFile, MayHaveALineLongerThanAChunk) {
  const HostArray row{1, 100000, Values(100000, 1.0 / 3), {}};
  write_array(path("b.txt"), row);
  EXPECT_TRUE(same_bits(read_array(path("b.txt")), row));
}

}  // namespace
}  // namespace yoke::io_test
