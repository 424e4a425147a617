#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

using namespace std::string_view_literals;

class Columns : public Scratch {
 protected:
  [[nodiscard]] HostArray read(std::string_view text, const ExpectedShape& expected = {}) const {
    return read_array(file("b.txt", text), expected);
  }
};

TEST_F(Columns, ReadsAnUntidyColumn) {
  EXPECT_TRUE(same_bits(read("\xEF\xBB\xBF# load, in N\r\n +1.5\r\n\r\n\t1.5D-3 # note\r\n-2"),
                        {3, 1, {1.5, 1.5e-3, -2}, {}}));
}

TEST_F(Columns, AreSeparatedByBlanksCommasOrSemicolons) {
  for (const auto* text : {"1 2\n3 4\n5 6\n", "1\t2\n3\t4\n5\t6\n", "1;2\n3;4\n5;6\n",
                           "1, 2\n3, 4\n5, 6 # a, b\n", "1,2\n3,4.0\n5,6\n"}) {
    EXPECT_TRUE(same_bits(read(text), {3, 2, {1, 3, 5, 2, 4, 6}, {}})) << text;
  }
  EXPECT_TRUE(same_bits(read("1,2,3\n4,5,6\n"), {2, 3, {1, 4, 2, 5, 3, 6}, {}}));
}

TEST_F(Columns, ASingleRowBecomesAColumnOnlyIfThatIsExpected) {
  EXPECT_TRUE(same_bits(read("1 2 3\n", {.rows = 3}), {3, 1, {1, 2, 3}, {}}));
  EXPECT_TRUE(same_bits(read("1 2 3\n", {.rows = 1}), {1, 3, {1, 2, 3}, {}}));
}

TEST_F(Columns, ReadsComplexNumbersAmongRealOnes) {
  EXPECT_TRUE(same_bits(read("7\n (1.0e+00-2.5e-01j)\n(-3+4j)\n8\n"),
                        {4, 1, {7, 1, -3, 8}, {0, -0.25, 4, 0}}));
  for (const auto* word : {"(1)", "(1+2)", "(1+j)", "(1+2j"}) {
    EXPECT_THAT(refusal("b.txt", word), HasSubstr("not a complex number")) << word;
  }
}

TEST_F(Columns, NeverGuessesAtADecimalComma) {
  EXPECT_THAT(refusal("b.txt", "1,5\n2,25\n"), HasSubstr("line 1: a comma could be a decimal"));
  for (const auto* text : {"1,5 2,5\n", "1,5;2,5\n", "b\n1,5\n2,5\n"}) {
    EXPECT_THAT(read(text).values, ElementsAre(1.5, 2.5)) << text;
  }
}

TEST_F(Columns, ASpreadsheetErrorIsNotAComment) {
  EXPECT_THAT(refusal("b.csv", "1\n#N/A\n3\n"), HasSubstr("line 2: '#N/A' is not a number"));
  EXPECT_THAT(refusal("b.csv", "#DIV/0!,1.5\n2,3\n"), HasSubstr("line 1: '#DIV/0!' is not"));
}

TEST_F(Columns, NamesTheLineAndTheCause) {
  EXPECT_THAT(
      refusal("b.txt", "# x y\n1 2\n\n3\n"),
      HasSubstr("b.txt: line 4: this row has length 1, but the row on line 2 has length 2"));
  EXPECT_THAT(refusal("b.txt", "1\nnan\n"), HasSubstr("line 2: 'nan' is NaN"));
  EXPECT_THAT(refusal("b.txt", "x\ny\n"), HasSubstr("line 2: 'y' is not a number"));
  EXPECT_THAT(refusal("b.txt", "1.5,,2\n"), HasSubstr("line 1: a value is missing"));
  EXPECT_THAT(refusal("b.txt", "1.5,50%\n"), HasSubstr("line 1: '50%' is not a number"));
  EXPECT_THAT(refusal("b.txt", "1\n2\n", {.rows = 3}),
              HasSubstr("line 2: wrong length: the size is 2 x 1, but the matrix has 3 rows"));
  EXPECT_THAT(refusal("b.txt", "# nothing\n\n"), HasSubstr("holds no numbers"));
  EXPECT_THAT(refusal("b.txt", "1\n2\r3\r"), HasSubstr("end lines with LF or CRLF"));
  EXPECT_THAT(refusal("b.txt", "\xFF\xFE-\0001\0\n\0"sv), HasSubstr("UTF-16"));
}

TEST_F(Columns, WritesARowOnEachLine) {
  write_array(path("x.txt"), {2, 2, {1, 2, 0.1, 4}, {}});
  EXPECT_EQ(bytes_in(path("x.txt")), "1 0.1\n2 4\n");
  write_array(path("x.csv"), {1, 2, {1, 2}, {3, -4}});
  EXPECT_EQ(bytes_in(path("x.csv")), "(1+3j), (2-4j)\n");
}

}  // namespace
}  // namespace yoke::io_test
