#include <gtest/gtest.h>
#include <yoke/yoke.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace api_test {
namespace {

constexpr const char* rod = R"(
mesh.box.cells = [4, 1]
problem.physics = "diffusion"
material.all.conductivity = 2
boundary.xmin.value = 1
boundary.xmax.flux = 6
)";

class Cases : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(yoke_create(&solver), YOKE_OK); }
  void TearDown() override { yoke_destroy(solver); }

  [[nodiscard]] bool says(const char* words) const {
    return std::string(yoke_message(solver)).find(words) != std::string::npos;
  }

  yoke_solver* solver = nullptr;
};

TEST_F(Cases, GiveTheirFieldsByName) {
  const char* overrides[] = {"mesh.refine=1", "solver.rtol=1e-12", nullptr};
  ASSERT_EQ(yoke_run(solver, rod, overrides, YOKE_CASE_TEXT | YOKE_KEEP_FIELDS), YOKE_OK);
  EXPECT_LE(yoke_residual(solver), 1e-12);
  EXPECT_NE(std::string(yoke_report(solver)).find("\"cells\": 16"), std::string::npos);

  std::map<std::string, std::vector<double>> fields;
  std::int64_t rows = 0;
  int columns = 0;
  const double* reals = nullptr;
  const std::int64_t* integers = nullptr;
  for (int k = 0; const char* name = yoke_field(solver, k, &rows, &columns, &reals, &integers);
       ++k) {
    ASSERT_NE(reals == nullptr, integers == nullptr) << name;
    if (reals != nullptr) fields[name].assign(reals, reals + rows * columns);
  }
  ASSERT_EQ(fields["value"].size(), 27U);
  for (int point = 0; point < 27; ++point) {
    EXPECT_NEAR(fields["value"][point], 1 + 3 * fields["points"].at(3 * point), 1e-9);
  }

  ASSERT_EQ(yoke_run(solver, rod, nullptr, YOKE_CASE_TEXT), YOKE_OK);
  EXPECT_EQ(yoke_field(solver, 0, nullptr, nullptr, nullptr, nullptr), nullptr);
}

TEST_F(Cases, RefuseWhatTheyWouldIgnore) {
  EXPECT_EQ(yoke_run(solver, nullptr, nullptr, 0), YOKE_BAD_INPUT);
  EXPECT_EQ(yoke_run(solver, rod, nullptr, YOKE_CASE_TEXT | YOKE_GUESS), YOKE_BAD_INPUT);
  EXPECT_TRUE(says("flags"));
  ASSERT_EQ(yoke_set(solver, "rtol", "1e-3"), YOKE_OK);
  EXPECT_EQ(yoke_run(solver, rod, nullptr, YOKE_CASE_TEXT), YOKE_BAD_INPUT);
  EXPECT_TRUE(says("own settings"));
}

}  // namespace
}  // namespace api_test
