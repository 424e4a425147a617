#include "yoke/physics/magnetics/bh_table.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <string>
#include <utility>

#include "yoke/core/error.hpp"

namespace yoke {
namespace {

using testing::HasSubstr;

class BhTable : public testing::Test {
 protected:
  ~BhTable() override { std::filesystem::remove(path_); }

  std::vector<BhKnot> read(const std::string& text) {
    std::ofstream(path_, std::ios::binary) << text;
    return read_bh_table(path_);
  }

  std::string refusal_of(const std::string& text) {
    try {
      read(text);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

 private:
  std::string path_ = testing::TempDir() + std::to_string(getpid()) + "_steel.csv";
};

BhState state_at(const std::vector<BhKnot>& knots, double b) {
  return bh_state(knots.data(), static_cast<int>(knots.size()), b);
}

TEST_F(BhTable, ReadsWhatSpreadsheetsSave) {
  for (const char* text : {
           "B,H\n0,0\n0.5,250\n1.25,1500\n",
           "0.5,250\r1.25,1500",
           "\xEF\xBB\xBF\"B\",\"H\"\r\n\"0.5\",\"250\"\r\n\"1.25\",\"1,500\"\r\n",
           "sep=;\nB;H;;\n0,5;250;;\n;;;\n\n1,25;1.500,0;;\n",
           "B;H\n0,5;250\n1,250;1\u00A0500\n",
           "B,H\n\"0,5\",250\n\"1,25\",1500\n",
           "H (A/m)\tB (T)\n250\t0,5\n1,5e3\t1,25\n",
           "# H [kA/m]  B [mT]\n  0.25   500\n# the knee\n  1.5   1250\n",
           "Grade B steel, batch 7\n\n,B,H\n,kG,A/cm\n,5,2.5\n,12.5,15\n",
           "No.,Field strength in A/m,Flux density B/T,Note\n1,250,0.5,\"so, so\"\n2,1500,1.25\n",
           "B_gauss,H/(Oe)\n5000,3.14159265358979\n12500,18.8495559215388\n",
       }) {
    SCOPED_TRACE(text);
    const std::vector<BhKnot> knots = read(text);
    ASSERT_EQ(knots.size(), 3U);
    const double expected[3][2] = {{0, 0}, {0.5, 250}, {1.25, 1500}};
    for (int k = 0; k < 3; ++k) {
      EXPECT_NEAR(knots[k].b, expected[k][0], 1e-12);
      EXPECT_NEAR(knots[k].h, expected[k][1], 1e-9);
    }
  }
}

TEST_F(BhTable, NamesTheLineAndTheCause) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"", "steel.csv: no row holds two numbers"},
      {"B,H\n0,0\n", "no row but the origin"},
      {"B,H\n0.5,250\n\n0.4,300\n", "line 4: B = 0.4 is not above the 0.5 in row 2"},
      {"H,B\n250,0.5\n250,0.6\n", "line 3: H = 250 is not above the 250"},
      {"B,H\n0.3,0\n", "line 2: H = 0 is not above the 0 of the origin"},
      {"B,H\n0,5,250\n", "line 2: this row has 3 cells, where the heading has 2; with decimal"},
      {"1,0.5,250\n", "without the headings B and H"},
      {"B;H\n1;250\n2;1,500\n", "line 3: the mark in '1,500' could be for decimals or"},
      {"B;H\n0,5;250\n1.25;1500\n", "line 3: '1.25' is not a number with ',' for decimals"},
      {"B,H\n0.5,250\n1,#N/A\n", "line 3: '#N/A' is not a number"},
      {"B,H\n0.5,#N/A\n1,500\n", "line 2: '#N/A' is not a number"},
      {"B,H\nn/a,250\n1,500\n", "line 2: 'n/a' is not a number"},
      {"B,H\n0.5,250\n1,\n", "line 3: the value in column 2 is missing"},
      {"B (V),H\n0.5,250\n", "line 1: the heading 'B (V)' has no unit of B"},
      {"B,H (T)\n0.5,250\n", "has no unit of H"},
      {"H (A/m),J (T)\n250,0.5\n", "line 1: no heading names both columns"},
      {"H,B,B\n250,0.5,0.6\n", "columns 2 and 3 both hold B"},
      {"B,H\n5000,3\n18000,120\n", "line 3: B rises to 18000 with no unit"},
      {"B,H\n500,250\n\"1,800.0\",9000\n", "too high for tesla"},
      {"5,3\n18,120\n", "too high for tesla"},
      {"250,0.5\n1500,1.25\n", "if H comes first"}};
  for (const auto& [text, message] : mistakes) EXPECT_THAT(refusal_of(text), HasSubstr(message));
}

TEST_F(BhTable, KeepsAStraightLineStraight) {
  const std::vector<BhKnot> knots = read("0.1,80\n0.7,560\n2,1600\n");
  for (const double b : {0.0, 0.05, 0.4, 1.9}) {
    const BhState state = state_at(knots, b);
    EXPECT_NEAR(state.reluctivity, 800, 1e-9);
    EXPECT_NEAR(state.slope, 800, 1e-9);
    EXPECT_NEAR(state.energy, 400 * b * b, 1e-9);
  }
}

TEST_F(BhTable, RisesThroughASharpKneeWithTheEnergyOfItsOwnIntegral) {
  const std::vector<BhKnot> knots = read("0.1,200\n1.4,210\n1.41,9000\n1.9,9100\n2,90000\n");
  constexpr double step = 1e-5;
  double integral = 0;
  for (int k = 0; k < 250'000; ++k) {
    const double b = (k + 0.5) * step;
    const BhState state = state_at(knots, b);
    ASSERT_GT(state.slope, 0) << b;
    integral += state.reluctivity * b * step;
    ASSERT_NEAR(state_at(knots, b + step / 2).energy, integral, 1e-6 * (1 + integral)) << b;
  }
  EXPECT_NEAR(state_at(knots, 1.41).reluctivity * 1.41, 9000, 1e-8);
  EXPECT_NEAR(state_at(knots, 3).reluctivity * 3, 90000 + 1 / vacuum_permeability, 1e-6);
}

TEST_F(BhTable, RefusesAFileTooLongToBeATable) {
  std::string column;
  for (int line = 0; line <= 100000; ++line) column += "1\n";
  EXPECT_THAT(refusal_of(column), HasSubstr("100000 lines at most"));
}

}  // namespace
}  // namespace yoke
