#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

class MatrixMarket : public Scratch {
 protected:
  [[nodiscard]] HostMatrix matrix(const std::string& text) const {
    return read_matrix(file("A.mtx", "%%MatrixMarket matrix " + text));
  }
  [[nodiscard]] HostArray dense(const std::string& text, const ExpectedShape& expected = {}) const {
    return read_array(file("A.mtx", "%%MatrixMarket matrix " + text), expected);
  }
};

TEST_F(MatrixMarket, SortsEntriesAndSumsRepeats) {
  const auto a =
      matrix("coordinate real general\n3 4 6\n3 4 1\n1 2 2\n3 1 3\n1 2 4\n1 1 5\n3 4 6\n");
  EXPECT_TRUE(same_bits(a, {3, 4, {0, 2, 2, 4}, {0, 1, 0, 3}, {5, 6, 3, 7}, {}}));
}

TEST_F(MatrixMarket, SumsComplexRepeats) {
  const auto a = matrix("coordinate complex general\n1 2 3\n1 2 1 2\n1 1 3 4\n1 2 5 6\n");
  EXPECT_TRUE(same_bits(a, {1, 2, {0, 2}, {0, 1}, {3, 6}, {4, 8}}));
}

TEST_F(MatrixMarket, KeepsListedZerosButNotThoseOfAnArray) {
  EXPECT_EQ(matrix("coordinate real general\n2 2 2\n1 1 0\n2 2 1\n").entries(), 2);
  EXPECT_EQ(matrix("array real general\n2 2\n0\n0\n0\n1\n").entries(), 1);
}

TEST_F(MatrixMarket, ReadsAMatrixWithNoEntries) {
  EXPECT_TRUE(same_bits(matrix("coordinate real general\n2 2 0\n"), {2, 2, {0, 0, 0}, {}, {}, {}}));
}

TEST_F(MatrixMarket, ReadsIntegersAndPatterns) {
  EXPECT_THAT(matrix("coordinate integer general\n1 1 1\n1 1 -8589934592").values,
              ElementsAre(-8589934592.0));
  EXPECT_THAT(dense("coordinate pattern symmetric\n2 2 1\n2 1\n").values, ElementsAre(0, 1, 1, 0));
}

TEST_F(MatrixMarket, ReadsAnArrayColumnByColumn) {
  EXPECT_TRUE(same_bits(matrix("array real general\n2 3\n1\n2\n3\n4\n5\n6\n"),
                        {2, 3, {0, 3, 6}, {0, 1, 2, 0, 1, 2}, {1, 3, 5, 2, 4, 6}, {}}));
}

TEST_F(MatrixMarket, MirrorsCoordinatesByEachSymmetry) {
  const auto mirrored = [&](const std::string& symmetry) {
    return dense("coordinate complex " + symmetry + "\n2 2 1\n2 1 3 4\n");
  };
  EXPECT_TRUE(same_bits(mirrored("symmetric"), {2, 2, {0, 3, 3, 0}, {0, 4, 4, 0}}));
  EXPECT_TRUE(same_bits(mirrored("skew-symmetric"), {2, 2, {0, 3, -3, 0}, {0, 4, -4, 0}}));
  EXPECT_TRUE(same_bits(mirrored("hermitian"), {2, 2, {0, 3, 3, 0}, {0, 4, -4, 0}}));
}

TEST_F(MatrixMarket, MirrorsArraysByEachSymmetry) {
  EXPECT_EQ(dense("array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n").values,
            (Values{1, 2, 3, 2, 4, 5, 3, 5, 6}));
  EXPECT_EQ(dense("array real skew-symmetric\n3 3\n1\n2\n3\n").values,
            (Values{0, 1, 2, -1, 0, 3, -2, -3, 0}));
  EXPECT_TRUE(same_bits(dense("array complex hermitian\n2 2\n1 0\n2 3\n4 0\n"),
                        {2, 2, {1, 2, 2, 4}, {0, 3, -3, 0}}));
}

TEST_F(MatrixMarket, TakesEachSymmetricEntryFromEitherTriangle) {
  EXPECT_EQ(dense("coordinate real symmetric\n3 3 3\n1 2 7\n3 1 8\n2 2 9\n").values,
            (Values{0, 7, 8, 7, 9, 0, 8, 0, 0}));
}

TEST_F(MatrixMarket, LeavesAGeneralTriangleAsWritten) {
  EXPECT_EQ(dense("coordinate real general\n2 2 3\n1 1 1\n2 1 2\n2 2 3\n").values,
            (Values{1, 2, 0, 3}));
}

TEST_F(MatrixMarket, TurnsARowOfTheExpectedLengthIntoAColumn) {
  const HostArray b = dense("coordinate real general\n1 3 1\n1 2 5\n", {.rows = 3});
  EXPECT_TRUE(same_bits(b, {3, 1, {0, 5, 0}, {}}));
  EXPECT_TRUE(
      same_bits(read_matrix(path("A.mtx"), {.rows = 3}), {3, 1, {0, 0, 1, 1}, {0}, {5}, {}}));
}

TEST_F(MatrixMarket, ReadsUntidyFilesAsIfClean) {
  const HostMatrix clean{2, 2, {0, 1, 2}, {0, 1}, {1.5, -2}, {}};
  const std::string banner = "%%MatrixMarket matrix coordinate real general";
  const std::vector<std::pair<std::string, std::string>> files = {
      {"CRLF", banner + "\r\n% note\r\n\r\n2 2 2\r\n1 1 1.5\r\n2 2 -2\r\n"},
      {"byte-order mark", "\xEF\xBB\xBF" + banner + "\n2 2 2\n1 1 1.5\n2 2 -2\n"},
      {"spaces", "  " + banner + " \n  % note\n  2 2 2 \n   1   1  1.5  \n 2 2 -2\n"},
      {"tabs", banner + "\n2\t2\t2\n\t1\t1\t1.5\t\n2\t2\t-2\n"},
      {"blank lines", "\n" + banner + "\n\n2 2 2\n \n1 1 1.5\n\t\n\n2 2 -2\n\n\n"},
      {"letter case", "%%matrixMARKET Matrix COORDINATE Real GENERAL\n2 2 2\n1 1 1.5\n2 2 -2\n"},
      {"comments", "% before\n" + banner + "\n2 2 2 % size\n1 1 1.5 % one\n% two\n2 2 -2\n%"},
      {"no last line end", banner + "\n2 2 2\n1 1 1.5\n2 2 -2"},
      {"indices as reals", banner + "\n2 2 2\n1.0 +1 1.5\n2.000e+00 02 -2\n"},
      {"gzip", gzipped(banner + "\n2 2 2\n1 1 1.5\n2 2 -2\n")},
      {"two gzip members", gzipped(banner + "\n2 2 2\n1 1 1.") + gzipped("5\n2 2 -2\n")}};
  for (const auto& [name, text] : files) {
    EXPECT_TRUE(same_bits(read_matrix(file("A.mtx", text)), clean)) << name;
    EXPECT_TRUE(same_bits(read_matrix(file("no_extension", text)), clean)) << name;
  }
}

TEST_F(MatrixMarket, ReadsEverySpellingOfANumber) {
  const std::vector<std::pair<std::string, double>> numbers = {
      {"+1.5", 1.5},
      {"1.5D-3", 1.5e-3},
      {"-1.5d+03", -1500},
      {"+.5E1", 5},
      {"12.", 12},
      {"0.15-102", 0.15e-102},
      {"0.15+102", 0.15e102},
      {"+1.5e-102", 1.5e-102},
      {"1234567890123456789012", 1234567890123456789012.0},
      {"0.1234567890123456789012", 0.1234567890123456789012},
      {"1.7976931348623157e308", 1.7976931348623157e308},
      {"5e-324", 5e-324},
      {"1e-400", 0}};
  for (const auto& [word, value] : numbers) {
    EXPECT_THAT(matrix("coordinate real general\n1 1 1\n1 1 " + word).values, ElementsAre(value))
        << word;
  }
}

TEST_F(MatrixMarket, WritesTheShortestDigits) {
  write_matrix(path("A.mtx"), {3, 2, {0, 1, 1, 2}, {1, 0}, {0.1, -1e-300}, {}});
  EXPECT_EQ(bytes_in(path("A.mtx")),
            "%%MatrixMarket matrix coordinate real general\n3 2 2\n1 2 0.1\n3 1 -1e-300\n");
  write_array(path("x.mtx"), {2, 1, {1, 1.0 / 3}, {-2, 0}});
  EXPECT_EQ(bytes_in(path("x.mtx")),
            "%%MatrixMarket matrix array complex general\n2 1\n1 -2\n0.3333333333333333 0\n");
}

}  // namespace
}  // namespace yoke::io_test
