#include <gmock/gmock.h>

#include <string>

#include "ranks/world.hpp"
#include "yoke/core/error.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/parts/shipment.hpp"

namespace yoke {
namespace {

using testing::Each;
using testing::StrEq;
using testing::ThrowsMessage;

// Too long to be sent before its receiver asks for it.
constexpr std::size_t long_message = 100000;

class Attempt : public testing::Test {
 protected:
  void fail_on(int rank) const {
    if (ranks.rank() == rank) throw InputError(std::to_string(rank));
  }

  void expect_failure_of(int rank, const std::function<void()>& work) {
    EXPECT_THAT([&] { ranks.together(work); },
                ThrowsMessage<InputError>(StrEq(std::to_string(rank))));
    expect_clean_lines();
  }

  /// Sends copies of `value` to the next rank, and returns those of the previous.
  std::vector<int> pass_on(
      int value, std::size_t count, const std::function<void()>& meanwhile = [] {}) {
    std::vector<int> out(count, value);
    std::vector<int> in(count);
    const std::size_t bytes = count * sizeof(int);
    Shipment shipment(ranks, {{(ranks.rank() + 1) % ranks.size(), cpu.get(), out.data(), bytes}},
                      {{(ranks.rank() + last) % ranks.size(), cpu.get(), in.data(), bytes}});
    meanwhile();
    shipment.finish();
    return in;
  }

  /// No message of work that was broken off may turn up later.
  void expect_clean_lines() {
    EXPECT_THAT(pass_on(7, 3), Each(7));
    EXPECT_EQ(ranks.sum(1), ranks.size());
  }

  Ranks& ranks = *world();
  const int last = ranks.size() - 1;
  const std::unique_ptr<Device> cpu = open_device("cpu", 1);
};

TEST_F(Attempt, ReturnsNoErrorIfAllSucceed) {
  EXPECT_EQ(ranks.attempt([&] { expect_clean_lines(); }), nullptr);
}

TEST_F(Attempt, AFailureReachesRanksThatHaveFinished) {
  for (int rank = 0; rank <= last; ++rank) expect_failure_of(rank, [&] { fail_on(rank); });
}

TEST_F(Attempt, AFailureReachesRanksThatWait) {
  const std::function<void()> waits[] = {
      [&] { ranks.sum(1); }, [&] { pass_on(-1, 3); }, [&] { pass_on(-1, long_message); },
      [&] { ranks.post(ranks.is_first() ? std::vector<Letter>() : std::vector{Letter{}}); }};
  for (const auto& wait : waits) {
    for (int rank = 0; rank <= last; ++rank) {
      expect_failure_of(rank, [&] {
        wait();
        fail_on(rank);
        wait();
        wait();
      });
    }
  }
}

TEST_F(Attempt, AFailureWithAShipmentUnderWay) {
  for (int rank = 0; rank <= last; ++rank) {
    expect_failure_of(rank, [&] { pass_on(-1, long_message, [&] { fail_on(rank); }); });
  }
}

TEST_F(Attempt, OfTwoFailuresAllGetTheLowerRanks) {
  for (int rank = 0; rank <= last; ++rank) {
    expect_failure_of(rank, [&] {
      fail_on(rank);
      fail_on(last);
      pass_on(-1, long_message);
    });
  }
}

TEST_F(Attempt, KeepsTheKindOfError) {
  const auto throwing = [&](auto error) {
    ranks.together([&] {
      if (ranks.rank() == last) throw error;
    });
  };
  EXPECT_THROW(throwing(ResourceError("")), ResourceError);
  EXPECT_THROW(throwing(MethodError("")), MethodError);
  EXPECT_THAT([&] { throwing(std::logic_error("odd")); },
              ThrowsMessage<std::exception>(StrEq("odd")));
}

TEST_F(Attempt, AnInnerFailureThatIsHandledStaysInside) {
  const std::exception_ptr error = ranks.attempt([&] {
    for (int rank = 0; rank <= last; ++rank) expect_failure_of(rank, [&] { fail_on(rank); });
  });
  EXPECT_EQ(error, nullptr);
}

TEST_F(Attempt, FailuresInsideBeforeAndAfterAnInnerAttemptReachTheOuter) {
  for (int rank = 0; rank <= last; ++rank) {
    expect_failure_of(rank, [&] { ranks.together([&] { fail_on(rank); }); });
    expect_failure_of(rank, [&] {
      fail_on(rank);
      ranks.together([&] { ranks.sum(1); });
    });
    expect_failure_of(rank, [&] {
      EXPECT_NE(ranks.attempt([&] { fail_on(last - rank); }), nullptr);
      fail_on(rank);
    });
  }
}

}  // namespace
}  // namespace yoke
