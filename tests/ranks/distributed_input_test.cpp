#include <gmock/gmock.h>

#include "ranks/world.hpp"
#include "support/reference.hpp"
#include "yoke/core/error.hpp"
#include "yoke/methods/settings_input.hpp"

namespace yoke {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

struct Rows {
  Index first;
  Index end;
};

/// This rank's rows. Ranks take the weights in turn, and a rank on its own takes all rows.
Rows own_rows(const Problem& whole, const std::vector<int>& weights, int block = 1) {
  const Ranks& ranks = *world();
  if (ranks.size() == 1) return {0, whole.matrix.rows};
  const auto weight_before = [&](int end) {
    int sum = 0;
    for (int rank = 0; rank < end; ++rank) sum += weights[rank % weights.size()];
    return sum;
  };
  const auto start = [&](int rank) {
    return whole.matrix.rows / block * weight_before(rank) / weight_before(ranks.size()) * block;
  };
  return {start(ranks.rank()), start(ranks.rank() + 1)};
}

HostArray piece_of(const HostArray& whole, Rows rows) {
  HostArray piece{rows.end - rows.first, whole.columns, {}, {}};
  for (int column = 0; column < whole.columns; ++column) {
    const auto top = whole.values.begin() + column * whole.rows;
    piece.values.insert(piece.values.end(), top + rows.first, top + rows.end);
  }
  return piece;
}

Problem piece_of(const Problem& whole, Rows rows) {
  Problem piece;
  if (rows.first == rows.end) return piece;
  piece.matrix = matrix_from_rows(rows.end - rows.first, whole.matrix.columns,
                                  [&](Index i) { return row_of(whole.matrix, rows.first + i); });
  piece.rhs = piece_of(whole.rhs, rows);
  if (whole.coordinates) {
    const int block = whole.matrix.rows / whole.coordinates->rows;
    piece.coordinates = piece_of(*whole.coordinates, {rows.first / block, rows.end / block});
  }
  return piece;
}

Solution solve_on(const RanksPtr& ranks, const Problem& problem, const std::string& settings = "",
                  const std::string& device = "cpu") {
  return solve(problem, parse_settings("solver.allow_direct = false\n" + settings, "test"),
               {.device = device, .threads = 1, .on_progress = {}, .ranks = ranks});
}

/// The ranks' pieces of x are those of the whole system's, solved by each on its own.
Report expect_own_piece(const Problem& whole, Rows rows, const std::string& settings = "",
                        const std::string& device = "cpu") {
  const Solution solution = solve_on(world(), piece_of(whole, rows), settings, device);
  const HostArray wanted = piece_of(solve_on(single_rank(), whole).x, rows);
  EXPECT_EQ(solution.report.status, Status::converged);
  EXPECT_EQ(solution.report.rows, whole.matrix.rows);
  EXPECT_EQ(solution.report.entries, whole.matrix.entries());
  EXPECT_EQ(solution.x.rows, wanted.rows);
  EXPECT_THAT(solution.x.values, Pointwise(DoubleNear(1e-4), wanted.values));
  return solution.report;
}

bool is_last() { return world()->rank() == world()->size() - 1; }

Problem square(Index side = 40) { return problem_of(diffusion({.side = side})); }

TEST(DistributedInput, RanksKeepUnevenRowsOrNone) {
  const Problem whole = square();
  for (const std::vector<int>& weights :
       {std::vector{1, 50, 7}, std::vector{0, 2, 1}, std::vector{3, 0, 1}, std::vector{0, 1, 0}}) {
    SCOPED_TRACE(testing::PrintToString(weights));
    EXPECT_GT(expect_own_piece(whole, own_rows(whole, weights)).levels.size(), 1);
  }
}

TEST(DistributedInput, FactorsWithAnEmptyFirstRank) {
  const Problem whole = problem_of(diffusion({.side = 20, .wind = 1}));
  expect_own_piece(whole, own_rows(whole, {0, 1, 2}), "solver.method = 'direct'");
}

TEST(DistributedInput, TakesCoordinatesAndSeveralColumns) {
  Problem whole = elasticity(2, 24);
  const std::vector<double> second = product(whole.matrix, random_values(whole.matrix.rows, 1));
  whole.rhs.values.insert(whole.rhs.values.end(), second.begin(), second.end());
  whole.rhs.columns = 2;
  expect_own_piece(whole, own_rows(whole, {2, 1, 0}, 2), "", is_last() ? "debug" : "cpu");
}

TEST(DistributedInput, ReportsTheShareOfRanksThatHaveRows) {
  const Problem whole = square();
  const Report report =
      expect_own_piece(whole, own_rows(whole, {0, 1, 1}),
                       "placement = { strategy = 'levels', gpu_min_rows = 100 }", "cpu+debug");
  EXPECT_EQ(report.levels[0].placement.gpu, whole.matrix.rows);
  EXPECT_EQ(report.settings.placement.gpu_share, 1);
}

TEST(DistributedInput, OneRanksImaginaryPartMakesAllComplex) {
  const Problem whole = square();
  Problem piece = piece_of(whole, own_rows(whole, {1}));
  if (is_last()) piece.rhs.imaginary = piece.rhs.values;
  const Solution solution = solve_on(world(), piece);
  EXPECT_EQ(solution.report.status, Status::converged);
  EXPECT_EQ(std::ssize(solution.x.imaginary), piece.matrix.rows);
  EXPECT_GT(length_of(solution.x.imaginary), 0);
}

TEST(DistributedInput, ArraysThatDoNotFitOnOneRankAreRefusedOnAll) {
  const Problem whole = square(8);
  const auto expect_refusal = [&](const char* cause, const std::function<void(Problem&)>& spoil) {
    Problem piece = piece_of(whole, own_rows(whole, {1}));
    if (is_last()) spoil(piece);
    EXPECT_THAT([&] { solve_on(world(), piece); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  expect_refusal("b is 3 x 1", [](Problem& piece) { piece.rhs = column_of({1, 2, 3}); });
  expect_refusal("must be square", [](Problem& piece) { ++piece.matrix.columns; });
  expect_refusal("nodes of 5", [](Problem& piece) { piece.block_size = 5; });
  if (world()->size() > 1) expect_refusal("x0", [](Problem& piece) { piece.guess = piece.rhs; });
  EXPECT_THROW(solve_on(world(), Problem()), InputError);
  expect_own_piece(whole, own_rows(whole, {1}));
}

TEST(DistributedInput, OnlyTheRankWhoseGpuRunsOutOfMemoryTurnsToItsCpu) {
  const Problem whole = square(64);
  const Rows rows = own_rows(whole, {1});
  const std::vector<double> rows_of = world()->gather(rows.end - rows.first);
  // The first rank needs most, for the coarse levels. It finds out only in the middle of set-up.
  const auto most = solve_on(world(), piece_of(whole, rows), "", "debug").report.peak_bytes.gpu;
  for (const auto& [rank, percent] : {std::pair(0, 97), std::pair(world()->size() - 1, 1)}) {
    const std::string cap = "placement.gpu_memory = " + std::to_string(most * percent / 100);
    const Report report =
        expect_own_piece(whole, rows, world()->rank() == rank ? cap : "", "debug");
    EXPECT_GT(report.levels[0].placement.cpu, 0);
    EXPECT_LE(report.levels[0].placement.cpu, rows_of[rank]);
    EXPECT_THAT(report.warnings, testing::ElementsAre(HasSubstr("does not fit")));
  }
}

}  // namespace
}  // namespace yoke
