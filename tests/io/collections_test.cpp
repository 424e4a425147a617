#include <cmath>
#include <fstream>

#include <nlohmann/json.hpp>

#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

namespace fs = std::filesystem;

// Files that other programs wrote.
class Collection : public Scratch {
 protected:
  void SetUp() override {
    if (!fs::exists(samples)) GTEST_SKIP() << samples << " is missing; set YOKE_DATA_DIR in CMake";
  }

  const fs::path samples = fs::path(YOKE_DATA_DIR) / "mm-format";
};

TEST_F(Collection, ConvertsValidAndLenientSamples) {
  for (const auto* folder : {"valid", "lenient"}) {
    for (const auto& sample : fs::directory_iterator(samples / folder)) {
      const HostArray direct = read_array(sample);
      for (const auto* name : {"out.mtx", "out.npz", "out.npy"}) {
        convert(sample, path(name));
        const HostArray converted = read_array(path(name));
        EXPECT_EQ(converted.values, direct.values) << sample << " to " << name;
        EXPECT_EQ(converted.imaginary, direct.imaginary) << sample << " to " << name;
      }
    }
  }
}

TEST_F(Collection, SamplesHaveTheirKnownShapesAndSums) {
  const auto known = nlohmann::json::parse(std::ifstream(samples / "expected.json"));
  ASSERT_FALSE(known.empty());
  for (const auto& item : known.items()) {
    SCOPED_TRACE(item.key());
    const HostMatrix matrix = read_matrix(samples / item.key());
    double sum = 0;
    double abs_sum = 0;
    for (const double value : matrix.values) {
      sum += value;
      abs_sum += std::abs(value);
    }
    const auto& facts = item.value();
    EXPECT_THAT(facts["shape"].get<std::vector<Index>>(), ElementsAre(matrix.rows, matrix.columns));
    EXPECT_NEAR(sum, facts["sum"].get<double>(), 1e-9);
    EXPECT_NEAR(abs_sum, facts["abs_sum"].get<double>(), 1e-9);
  }
}

TEST_F(Collection, RefusesInvalidSamplesWithALine) {
  for (const auto& sample : fs::directory_iterator(samples / "invalid")) {
    EXPECT_THAT(message_of([&] { convert(sample, path("out.mtx")); }),
                testing::StartsWith(sample.path().string() + ": line "));
  }
  EXPECT_THAT(names_in_folder(), testing::IsEmpty());
}

}  // namespace
}  // namespace yoke::io_test
