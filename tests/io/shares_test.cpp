#include "yoke/io/shares.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <fstream>

#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

using Shares = Scratch;

void put_big_endian(std::ostream& file, const std::vector<std::int64_t>& words) {
  for (const std::int64_t word : words) {
    for (int shift = 56; shift >= 0; shift -= 8) file.put(static_cast<char>(word >> shift));
  }
}

TEST_F(Shares, KeepColumnsPast32Bits) {
  constexpr GlobalIndex rows = (GlobalIndex{1} << 32) + 5;
  // All rows but the first two are empty, so their lengths are a hole in the file.
  std::ofstream bytes(path("matrix"), std::ios::binary);
  put_big_endian(bytes, {1211216, rows, rows, 4, 3, 1});
  bytes.seekp(8 * (4 + rows));
  put_big_endian(bytes, {rows - 1, 0, rows / 2, 1});
  for (const double value : {0.3, 0.1, 0.2, 0.4})
    put_big_endian(bytes, {std::bit_cast<std::int64_t>(value)});
  bytes.close();

  ASSERT_EQ(divisible_rows(path("matrix")), rows);
  const HostMatrix share =
      read_system_share(path("matrix"), {0, RowShare::step, rows}, nullptr).matrix;
  EXPECT_EQ(share.rows, RowShare::step);
  EXPECT_EQ(share.columns, rows);
  ASSERT_EQ(share.entries(), 4);
  EXPECT_THAT((std::array{share.column(0), share.column(1), share.column(2), share.column(3)}),
              ElementsAre(0, rows / 2, rows - 1, 1));
  EXPECT_THAT(share.values, ElementsAre(0.1, 0.2, 0.3, 0.4));
}

}  // namespace
}  // namespace yoke::io_test
