#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "support/places.hpp"
#include "yoke/core/error.hpp"
#include "yoke/device/half.hpp"

namespace yoke {
namespace {

std::vector<Index> random_keys(Index items, Index key_count) {
  std::mt19937 random(items);
  std::vector<Index> keys(items);
  for (Index& key : keys) key = static_cast<Index>(random() % key_count);
  return keys;
}

YOKE_SUITE(Devices, every_device());

TEST_P(Devices, CopyThereWithinAndBack) {
  for (const Index items : {0, 1, 1000, 600000, 3500001}) {
    const std::vector<Index> values = random_keys(items, 1000);
    const Buffer<Index> first(device(), values);
    const Buffer<Index> second(device(), values.size());
    copy_values(device(), second.data(), first.data(), values.size());
    EXPECT_EQ(second.to_host(), values);
  }
}

TEST_P(Devices, CopyFromAnotherDevice) {
  const auto other = open_test_device("debug");
  const std::vector<Index> values = random_keys(100, 1000);
  const Buffer<Index> there(*other, values);
  const Buffer<Index> here(device(), values.size());
  device().copy_from(*other, here.data(), there.data(), values.size() * sizeof(Index));
  EXPECT_EQ(here.to_host(), values);
}

TEST_P(Devices, CountBytesLaunchesAndWaits) {
  {
    const Buffer<double> values(device(), std::vector<double>(100, 1.0));
    launch(device(), 50, Fill<double>{values.data(), 2});
    launch(device(), 0, Fill<double>{values.data(), 3});
    EXPECT_EQ(device().counters().waits, 0);
    EXPECT_EQ(read_values(device(), values.data() + 49, 2), (std::vector<double>{2, 1}));
    EXPECT_EQ(device().counters().bytes_held, 800);
  }
  const DeviceCounters& counters = device().counters();
  EXPECT_EQ(counters.launches, 1);
  EXPECT_EQ(counters.waits, 1);
  EXPECT_EQ(counters.bytes_to_device, 800);
  EXPECT_EQ(counters.bytes_to_host, 16);
  EXPECT_EQ(counters.bytes_held, 0);
  EXPECT_EQ(counters.peak_bytes, 800);
}

TEST_P(Devices, SkipKernelsOnceTheFlagIsSet) {
  const Buffer<int> flag(device(), std::vector<int>{0});
  const Buffer<double> value(device(), 1);
  device().set_skip_flag(flag.data());
  launch(device(), 1, Fill<double>{value.data(), 1});
  launch(device(), 1, Fill<Index>{flag.data(), 1});
  launch(device(), 1, Fill<double>{value.data(), 2});
  device().set_skip_flag(nullptr);
  EXPECT_EQ(value.to_host()[0], 1);
}

TEST_P(Devices, ReduceSumsAndMaxima) {
  for (const Index items : {0, 1, 33, 257, 5000, 300001}) {
    const std::vector<Index> keys = random_keys(items, 999);
    const std::vector<double> values(keys.begin(), keys.end());
    const Buffer<double> x(device(), values);
    const auto totals = reduce_to_host(device(), items, Sizes<double>{x.data(), nullptr, 1});
    EXPECT_EQ(totals[0], std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
    EXPECT_EQ(totals[1], items > 0 ? *std::max_element(values.begin(), values.end()) : 0);
  }
}

TEST_P(Devices, ScanCountsIntoStarts) {
  for (const Index items : {0, 1, 1000, 70001}) {
    std::vector<Index> counts = random_keys(items + 1, 9);
    Buffer<Index> buffer(device(), counts);
    std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), 0);
    EXPECT_EQ(counts_to_starts(device(), buffer), counts.back());
    EXPECT_EQ(buffer.to_host(), counts);
  }
}

TEST_P(Devices, RefuseAScanThatOverflows) {
  Buffer<Index> counts(device(), std::vector<Index>(6, 1 << 30));
  EXPECT_THROW(counts_to_starts(device(), counts), ResourceError);
}

TEST_P(Devices, GroupByKeyAsAStableSortDoes) {
  for (const auto& [items, key_count] :
       {std::pair{0, 3}, {5, 1}, {1000, 256}, {100, 70000}, {40000, 5000}}) {
    const std::vector<Index> keys = random_keys(items, key_count);
    std::vector<std::vector<Index>> members(key_count);
    for (Index i = 0; i < items; ++i) members[keys[i]].push_back(i);
    std::vector<Index> order;
    std::vector<Index> starts{0};
    for (const auto& group : members) {
      order.insert(order.end(), group.begin(), group.end());
      starts.push_back(static_cast<Index>(order.size()));
    }
    const Buffer<Index> buffer(device(), keys);
    const Groups groups = group_by_key(device(), buffer.data(), items, key_count);
    EXPECT_EQ(groups.order.to_host(), order);
    EXPECT_EQ(groups.starts.to_host(), starts);
  }
}

TEST(Catalog, RefusesUnknownAndAbsentDevices) {
  EXPECT_THROW(open_test_device("tpu"), InputError);
  EXPECT_THROW(open_test_device("gpu:"), InputError);
  EXPECT_THROW(open_test_device("gpu:999"), ResourceError);
}

TEST(DebugDevice, DefersWorkAndScramblesItems) {
  const auto device = open_test_device("debug");
  for (const Index items : {4, 100, 1024}) {
    std::vector<Index> visited;
    const auto visit = [&](Index begin, Index end, double* /*totals*/) {
      for (Index item = begin; item < end; ++item) visited.push_back(item);
    };
    as_host(*device).run_items(items, 1, visit, {});
    EXPECT_TRUE(visited.empty());
    device->wait();
    std::vector<Index> ascending(items);
    std::iota(ascending.begin(), ascending.end(), 0);
    EXPECT_NE(visited, ascending);
    std::sort(visited.begin(), visited.end());
    EXPECT_EQ(visited, ascending);
  }
}

TEST(DebugDevice, FillsNewAndReusedMemoryWithNan) {
  const auto device = open_test_device("debug");
  for (int use = 0; use < 2; ++use) {
    const Buffer<double> values(*device, 10);
    for (const double value : values.to_host()) EXPECT_TRUE(std::isnan(value));
    launch(*device, 10, Fill<double>{values.data(), 1});
  }
}

TEST(DebugDevice, RefusesMoreMemoryThanThereIs) {
  EXPECT_THROW(Buffer<char>(*open_test_device("debug"), std::size_t{1} << 50), ResourceError);
}

TEST(DebugDeviceDeathTest, TrapsWhenTheHostTouchesItsMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto device = open_test_device("debug");
  const Buffer<double> values(*device, std::vector<double>{1});
  volatile double* place = values.data();
  EXPECT_DEATH(*place = 2, "");
  device->wait();
  EXPECT_DEATH(testing::PrintToString(double{*place}), "");
}

constexpr std::uint16_t largest_half = 0x7bff;

float value_of_half(int bits) {
  const int exponent = bits >> 10;
  const int fraction = bits & 0x3ff;
  return std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 1024 + fraction),
                    exponent - 25);
}

TEST(Half, ConvertsEveryFiniteValueBothWays) {
  for (std::uint16_t bits = 0; bits <= largest_half; ++bits) {
    ASSERT_EQ(from_half(bits), value_of_half(bits));
    ASSERT_EQ(from_half(bits | 0x8000), -value_of_half(bits));
    ASSERT_EQ(to_half(value_of_half(bits)), bits);
    ASSERT_EQ(to_half(-value_of_half(bits)), bits | 0x8000);
  }
}

TEST(Half, RoundsToNearestAndTiesToEven) {
  for (int bits = 0; bits < largest_half; ++bits) {
    const float middle = (value_of_half(bits) + value_of_half(bits + 1)) / 2;
    ASSERT_EQ(to_half(std::nextafter(middle, 0.0F)), bits);
    ASSERT_EQ(to_half(middle), bits + bits % 2);
    ASSERT_EQ(to_half(std::nextafter(middle, 1e6F)), bits + 1);
    for (const float near : {std::nextafter(middle, 0.0F), middle, std::nextafter(middle, 1e6F)}) {
      ASSERT_EQ(rounded_to_half(near), value_of_half(to_half(near)));
      ASSERT_EQ(rounded_to_half(-near), -value_of_half(to_half(near)));
    }
  }
  EXPECT_EQ(to_half(std::numeric_limits<float>::denorm_min()), 0);
}

}  // namespace
}  // namespace yoke
