#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

class BadMatrixMarket : public Scratch {
 protected:
  void expect_refused(const std::string& text, int line, const std::string& cause,
                      const ExpectedShape& expected = {}) const {
    const std::string place = path("A.mtx").string() + ": line " + std::to_string(line) + ": ";
    EXPECT_THAT(refusal("A.mtx", "%%MatrixMarket matrix " + text, expected),
                AllOf(testing::StartsWith(place), HasSubstr(cause)))
        << text;
  }

  const std::string general = "coordinate real general\n";
};

TEST_F(BadMatrixMarket, Truncated) {
  expect_refused("coordinate real", 1, "symmetry is missing");
  expect_refused(general + "% note\n", 2, "truncated");
  expect_refused(general + "2 2\n", 2, "number of entries is missing");
  expect_refused(general + "2 2 3\n1 1 1\n2 2 1\n", 4, "ends after 2 of its 3 entries");
  expect_refused(general + "2 2 2\n1 1 1\n2 2", 4, "value is missing");
  expect_refused(general + "2 2 2\n1 1 1\n2 2 1.5e", 4, "'1.5e' is not a number");
  expect_refused("coordinate complex general\n1 1 1\n1 1 1\n", 3, "imaginary part is missing");
  expect_refused("array real general\n2 2\n1\n2\n3\n", 5, "ends after 3 of its 4 entries");
}

TEST_F(BadMatrixMarket, TooLong) {
  expect_refused(general + "2 2 1\n\n1 1 1\n\n% note\n2 2 1\n\n", 7, "more entries than the 1");
  expect_refused(general + "2 2 1\n1 1 1 0\n", 3, "unexpected '0'");
  expect_refused("coordinate pattern general\n2 2 1\n1 1 7\n", 3, "unexpected '7'");
  expect_refused("array real general\n2 2\n1 2\n3 4\n", 3, "unexpected '2'");
}

TEST_F(BadMatrixMarket, IndexOutOfRange) {
  expect_refused(general + "2 3 1\n3 1 1\n", 3, "row index 3 is out of range");
  expect_refused(general + "3 2 1\n1 3 1\n", 3, "column index 3 is out of range");
  expect_refused(general + "2 2 1\n0 1 1\n", 3, "must be from 1 to 2");
  expect_refused(general + "2 2 1\n1 -1 1\n", 3, "column index -1 is out of range");
  expect_refused(general + "2 2 1\n4294967297 1 1\n", 3, "out of range");
  expect_refused(general + "2 2 1\n1234567890123456789012 1 1\n", 3, "out of range");
  expect_refused(general + "2 2 1\n1 1.5 1\n", 3, "not a whole number");
}

TEST_F(BadMatrixMarket, NotFinite) {
  for (const char* word : {"nan", "NaN", "-nan", "inf", "+Inf", "-Infinity", "1e999", "1D+99999"}) {
    expect_refused(general + "2 2 2\n1 1 1\n2 2 " + word + "\n", 4, "finite");
  }
  expect_refused("array complex general\n1 1\n1 nan\n", 3, "NaN");
  EXPECT_THAT(
      refusal("A.mtx", "%%MatrixMarket matrix " + general + "1 1 2\n1 1 1e308\n1 1 1e308\n"),
      HasSubstr("row 1, column 1 sum to infinity"));
}

TEST_F(BadMatrixMarket, NotANumber) {
  for (const char* word : {"1,5", "+-1", "1.5.2", "0x10", "1-100", "1.5-3", "5%", "*****", "+"}) {
    expect_refused(general + "1 1 1\n1 1 " + word + "\n", 3, "is not a number");
  }
}

TEST_F(BadMatrixMarket, WrongShape) {
  expect_refused(general + "% note\n2 3 1\n1 1 1\n", 3, "not square: it is 2 x 3",
                 {.square = true});
  expect_refused("coordinate real symmetric\n2 3 1\n1 1 1\n", 2, "not square");
  expect_refused("array real general\n2 1\n1\n2\n", 2, "2 x 1, but the matrix has 3 rows",
                 {.rows = 3});
  expect_refused(general + "0 0 0\n", 2, "empty");
  expect_refused(general + "2147483648 1 0\n", 2, "number of rows 2147483648 is out of range");
}

// Allocating first would end in a ResourceError, which fails the test.
TEST_F(BadMatrixMarket, ClaimsMoreThanTheFileCanHold) {
  const std::string huge = general + "2000000000 2000000000 900000000000000\n1 1 1\n";
  expect_refused(huge, 2, "claims 900000000000000 entries, more than the file can hold");
  expect_refused("array real general\n2000000000 2000000000\n1\n", 2,
                 "more than the file can hold");
  EXPECT_THAT(refusal("A.mtx.gz", gzipped("%%MatrixMarket matrix " + huge)),
              HasSubstr("line 2: the header claims"));
}

TEST_F(BadMatrixMarket, ContradictsItsSymmetry) {
  expect_refused("coordinate real symmetric\n2 2 2\n1 2 5\n2 1 5\n", 1, "both (2, 1) and (1, 2)");
  expect_refused("coordinate real skew-symmetric\n2 2 1\n1 1 5\n", 3, "must be zero");
}

TEST_F(BadMatrixMarket, Banner) {
  expect_refused("coordinate quaternion general\n1 1 0\n", 1, "'quaternion' is not one of real");
  expect_refused("array pattern general\n1 1\n", 1, "cannot be a pattern");
  EXPECT_THAT(refusal("A.mtx", "1 1 1\n1 1 1\n"), HasSubstr("line 1: the banner is missing"));
}

TEST_F(BadMatrixMarket, DamagedGzip) {
  std::string bytes = gzipped("%%MatrixMarket matrix " + general + "2 2 2\n1 1 1\n2 2 1\n");
  EXPECT_THAT(refusal("A.mtx.gz", bytes.substr(0, bytes.size() - 12)),
              AllOf(HasSubstr("line "), HasSubstr("truncated")));
  EXPECT_THAT(refusal("A.mtx.gz", bytes.substr(0, bytes.size() - 1)), HasSubstr("truncated"));
  bytes[bytes.size() - 8] ^= 1;  // The checksum.
  EXPECT_THAT(refusal("A.mtx.gz", bytes), HasSubstr("damaged"));
}

TEST_F(BadMatrixMarket, NoFile) {
  EXPECT_THAT(message_of([&] { read_matrix(path("none.mtx")); }),
              HasSubstr("none.mtx: cannot open it: No such file"));
  EXPECT_THAT(message_of([&] { read_matrix(path("")); }), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal("A.mtx", ""), HasSubstr("A.mtx: the file is empty"));
}

}  // namespace
}  // namespace yoke::io_test
