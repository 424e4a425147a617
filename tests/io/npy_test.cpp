#include <algorithm>
#include <cmath>
#include <cstdint>

#include <fmt/format.h>

#include "io/numpy_bytes.hpp"
#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

class Npy : public Scratch {
 protected:
  [[nodiscard]] HostArray read(const std::string& bytes) const {
    return read_array(file("b.npy", bytes));
  }

  template <class Scalar>
  void expect_read(const std::string& type, const std::vector<Scalar>& scalars,
                   const Values& values, const Values& imaginary = {}) const {
    const HostArray wanted{static_cast<Index>(values.size()), 1, values, imaginary};
    const std::string shape = fmt::format("({},)", values.size());
    std::string data = raw(scalars);
    EXPECT_TRUE(same_bits(read(npy("<" + type, shape, data)), wanted)) << type;
    for (auto at = data.begin(); at != data.end(); at += sizeof(Scalar))
      std::reverse(at, at + sizeof(Scalar));
    EXPECT_TRUE(same_bits(read(npy(">" + type, shape, data)), wanted)) << type << ", big-endian";
  }

  const std::string six = raw<double>({1, 2, 3, 4, 5, 6});
};

TEST_F(Npy, ReadsEveryNumericTypeInBothByteOrders) {
  expect_read<std::uint8_t>("b1", {1, 0}, {1, 0});
  expect_read<std::int8_t>("i1", {-128, 2}, {-128, 2});
  expect_read<std::int16_t>("i2", {-300, 2}, {-300, 2});
  expect_read<std::int32_t>("i4", {-70000, 2}, {-70000, 2});
  expect_read<std::int64_t>("i8", {-5000000000, 2}, {-5e9, 2});
  expect_read<std::uint8_t>("u1", {255}, {255});
  expect_read<std::uint16_t>("u2", {65000}, {65000});
  expect_read<std::uint32_t>("u4", {4000000000}, {4e9});
  expect_read<std::uint64_t>("u8", {10000000000000000000U}, {1e19});
  expect_read<std::uint16_t>("f2", {0x3E00, 0xC000, 0x7BFF, 1}, {1.5, -2, 65504, 0x1p-24});
  expect_read<float>("f4", {0.1F, -2}, {0.1F, -2});
  expect_read<double>("f8", {0.1, -2}, {0.1, -2});
  expect_read<long double>("f16", {0.1L, -2}, {0.1, -2});
  expect_read<float>("c8", {1, 2, 3, 4}, {1, 3}, {2, 4});
  expect_read<double>("c16", {1, 2, 3, 4}, {1, 3}, {2, 4});
  expect_read<long double>("c32", {1, 2, 3, 4}, {1, 3}, {2, 4});
}

TEST_F(Npy, ReadsBothOrdersAndAScalar) {
  EXPECT_TRUE(same_bits(read(npy("<f8", "(2, 3)", six)), {2, 3, {1, 4, 2, 5, 3, 6}, {}}));
  EXPECT_TRUE(same_bits(read(npy("<f8", "(2, 3)", six, true)), {2, 3, {1, 2, 3, 4, 5, 6}, {}}));
  EXPECT_TRUE(same_bits(read(npy("|u1", "()", "\7")), {1, 1, {7}, {}}));
}

TEST_F(Npy, ReadsEachVersionWithKeysInAnyOrder) {
  for (const int version : {1, 2, 3}) {
    const auto bytes =
        npy_with(R"({"shape":(6L,1L),"descr":"<f8","fortran_order":False})", six, version);
    EXPECT_THAT(read(bytes).values, ElementsAre(1, 2, 3, 4, 5, 6)) << version;
  }
}

TEST_F(Npy, NamesTheElementThatIsNotFinite) {
  const std::string data = raw<double>({1, 2, 3, NAN, 5, 6});
  EXPECT_THAT(refusal("b.npy", npy("<f8", "(2, 3)", data)),
              HasSubstr("b.npy: element [1, 0] is NaN"));
  EXPECT_THAT(refusal("b.npy", npy("<f8", "(2, 3)", data, true)),
              HasSubstr("element [1, 1] is NaN"));
  EXPECT_THAT(refusal("b.npy", npy("<c16", "(3,)", data)), HasSubstr("element [1] is NaN"));
  EXPECT_THAT(refusal("b.npy", npy("<f2", "(1,)", raw<std::uint16_t>({0x7C00}))),
              HasSubstr("infinite"));
}

TEST_F(Npy, RefusesWhatIsNotATableOfNumbers) {
  const auto cause = [&](const std::string& bytes) { return refusal("b.npy", bytes); };
  EXPECT_THAT(cause(npy("|O", "(6,)", six)), HasSubstr("dtype '|O' is not a type of numbers"));
  EXPECT_THAT(cause(npy_with("{'descr': [('a', '<f8')], }", six)), HasSubstr("structured"));
  EXPECT_THAT(cause(npy("<f8", "(1, 2, 3)", six)), HasSubstr("two dimensions at most"));
  EXPECT_THAT(cause(npy("<f8", "(0,)", "")), HasSubstr("empty"));
  EXPECT_THAT(cause(npy("<f8", "(-6,)", six)), HasSubstr("no valid 'shape'"));
  EXPECT_THAT(cause(npy_with("{}", six, 4)), HasSubstr("version 4"));
  EXPECT_THAT(cause("1\n2\n"), HasSubstr("not a NumPy file"));
}

TEST_F(Npy, RefusesAnotherLength) {
  const auto cause = [&](std::string_view shape) {
    return refusal("b.npy", npy("<f8", shape, six));
  };
  EXPECT_THAT(cause("(7,)"), HasSubstr("truncated"));
  EXPECT_THAT(cause("(5,)"), HasSubstr("more data"));
  EXPECT_THAT(cause("(2000000000, 2000000000)"), HasSubstr("more than the file can hold"));
  EXPECT_THAT(cause("(3000000000,)"), HasSubstr("at most 2147483647 rows"));
  EXPECT_THAT(refusal("b.npy", npy("<f8", "(6,)", six), {.rows = 5}), HasSubstr("has 5 rows"));
}

TEST_F(Npy, WritesWhatNumPyWrites) {
  write_array(path("x.npy"), {6, 1, {1, 2, 3, 4, 5, 6}, {}});
  EXPECT_EQ(bytes_in(path("x.npy")), npy("<f8", "(6,)", six));
  write_array(path("x.npy"), {1, 3, {1, 3, 5}, {2, 4, 6}});
  EXPECT_EQ(bytes_in(path("x.npy")), npy("<c16", "(1, 3)", six, true));
}

}  // namespace
}  // namespace yoke::io_test
