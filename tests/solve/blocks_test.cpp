#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/methods/build.hpp"
#include "yoke/methods/relax/ilu.hpp"
#include "yoke/methods/relax/point_implicit.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/ordering/ordering.hpp"
#include "yoke/staging/host_staging.hpp"
#include "yoke/staging/persistent_solver.hpp"

namespace yoke {
namespace {

using testing::HasSubstr;
using Dense = std::vector<std::vector<double>>;

/// One-sided, with rows both shorter and longer than a GPU reads at once.
HostMatrix scattered_nodes(Index count) {
  const HostMatrix others = random_matrix(count, count, {0, 3, 14, 1, 40, 6}, 7);
  return matrix_from_rows(count, count, [&](Index i) {
    Row row = row_of(others, i);
    row.emplace_back(i, 100);
    return row;
  });
}

/// A grid whose node i is called i * stride.
HostMatrix shuffled_grid(Index side, GlobalIndex stride) {
  const HostMatrix grid = diffusion({.side = side});
  std::vector<Row> rows(grid.rows);
  for (Index i = 0; i < grid.rows; ++i) {
    for (const auto& [j, value] : row_of(grid, i)) {
      rows[i * stride % grid.rows].emplace_back(j * stride % grid.rows, value);
    }
  }
  return matrix_from_rows(grid.rows, grid.rows, [&](Index i) { return rows[i]; });
}

/// Solves a system whose right-hand side is the last column.
std::vector<double> eliminate(Dense rows) {
  const std::size_t n = rows.size();
  for (std::size_t p = 0; p < n; ++p) {
    std::swap(rows[p], *std::ranges::max_element(rows.begin() + p, rows.end(), {},
                                                 [&](auto& row) { return std::abs(row[p]); }));
    for (std::size_t r = 0; r < n; ++r) {
      if (r != p) rows[r] = plus(rows[r], -rows[r][p] / rows[p][p], rows[p]);
    }
  }
  std::vector<double> x(n);
  for (std::size_t r = 0; r < n; ++r) x[r] = rows[r][n] / rows[r][r];
  return x;
}

void gauss_seidel(const HostMatrix& a, int size, const std::vector<Index>& order, double omega,
                  const std::vector<double>& b, std::vector<double>& x) {
  for (const Index node : order) {
    Dense block(size, std::vector<double>(size + 1));
    for (int r = 0; r < size; ++r) {
      block[r][size] = b[node * size + r];
      for (const auto& [j, value] : row_of(a, node * size + r)) {
        if (j / size == node) block[r][j % size] = value;
        block[r][size] -= value * x[j];
      }
    }
    const std::vector<double> change = eliminate(block);
    for (int r = 0; r < size; ++r) x[node * size + r] += omega * change[r];
  }
}

std::vector<Index> sorted_by(const std::vector<Index>& keys) {
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return keys[i]; });
  return order;
}

/// Dense elimination without pivoting, of the nodes in `order`, which drops the blocks whose level
/// of fill is too high. Within whole blocks, scalar factors are those of block elimination.
std::vector<double> incomplete_solve(const HostMatrix& a, int size, const std::vector<Index>& order,
                                     int fill, std::vector<double> x) {
  Dense lu(a.rows, std::vector<double>(a.rows));
  std::vector level(order.size(), std::vector(order.size(), a.rows));
  for (Index i = 0; i < a.rows; ++i) {
    for (const auto& [j, value] : row_of(a, i)) lu[i][j] = value, level[i / size][j / size] = 0;
  }
  std::vector<Index> turns;
  for (auto p = order.begin(); p != order.end(); ++p) {
    for (int r = 0; r < size; ++r) turns.push_back(*p * size + r);
    for (const Index i : std::span(p + 1, order.end())) {
      for (const Index j : std::span(p + 1, order.end())) {
        level[i][j] = std::min(level[i][j], level[i][*p] + level[*p][j] + 1);
      }
    }
  }
  for (auto p = turns.begin(); p != turns.end(); ++p) {
    for (const Index i : std::span(p + 1, turns.end())) {
      const double factor = lu[i][*p] / lu[*p][*p];
      x[i] -= factor * x[*p];
      for (const Index j : std::span(p + 1, turns.end())) {
        if (level[i / size][j / size] <= fill) lu[i][j] -= factor * lu[*p][j];
      }
    }
  }
  for (auto p = turns.rbegin(); p != turns.rend(); ++p) {
    for (auto later = turns.rbegin(); later != p; ++later) x[*p] -= lu[*p][*later] * x[*later];
    x[*p] /= lu[*p][*p];
  }
  return x;
}

/// The same system with its matrix stored in blocks.
Problem in_block_form(Problem problem, HostMatrix blocks) {
  problem.matrix = std::move(blocks);
  return problem;
}

YOKE_SUITE(BlockSweeps, every_place());

TEST_P(BlockSweeps, AreSequentialGaussSeidelInColourOrder) {
  const HostMatrix nodes = scattered_nodes(60);
  const std::vector<Index> order = sorted_by(colours_of(on_device(nodes)));
  for (const int size : {1, 2, 3, 4, 5, 6, 7, 8, 11, 35}) {
    if (size > 32 && GetParam().split != Split::one_part) continue;
    const HostMatrix blocks = jacobian(nodes, size);
    const HostMatrix a = spelt_out(blocks);
    const System<double> system =
        size % 3 == 2 ? system_of(a, false, size) : system_of(blocks, false);
    const std::vector<double> b = random_values(a.rows, 2);
    const Vector<double> rhs(system.rows(), b.data());
    for (const auto& [sweep, omega, in_single] : {std::tuple{Sweep::forward, 1.0, false},
                                                  {Sweep::symmetric, 0.8, false},
                                                  {Sweep::forward, 1.1, true}}) {
      const auto solver = make_point_implicit(system, {size, omega, sweep, 1, in_single});
      std::vector<double> wanted(a.rows);
      Vector<double> x(system.rows());
      for (const bool from_zero : {true, false}) {
        from_zero ? solver->apply(rhs, x) : solver->improve(rhs, x);
        gauss_seidel(a, size, order, omega, b, wanted);
        if (sweep == Sweep::symmetric) {
          gauss_seidel(a, size, {order.rbegin(), order.rend()}, omega, b, wanted);
        }
        EXPECT_LT(relative_error(x.to_host(), wanted), in_single ? 1e-7 : 1e-14) << size;
      }
    }
  }
}

TEST_P(BlockSweeps, AreTheSameWhenRowsAreReordered) {
  const HostMatrix nodes = shuffled_grid(130, 1009);
  const HostMatrix blocks = jacobian(nodes, 4);
  const HostMatrix a = spelt_out(blocks);
  const System<double> system = system_of(blocks, false);
  const std::vector<double> b = random_values(a.rows, 2);
  Vector<double> x(system.rows());
  make_point_implicit(system, {.block_size = 4})->apply({system.rows(), b.data()}, x);
  std::vector<double> wanted(a.rows);
  gauss_seidel(a, 4, sorted_by(colours_of(system.matrix)), 1, b, wanted);
  EXPECT_LT(relative_error(x.to_host(), wanted), 1e-14);
}

YOKE_SUITE(BlockParts, every_device());

TEST_P(BlockParts, CuthillMckeeRestoresTheBandOfAGrid) {
  const HostMatrix a = shuffled_grid(30, 331);
  const std::vector<Index> order = reverse_cuthill_mckee(*on_device(a).pattern(), 0).to_host();
  const std::vector<Index> place_of = sorted_by(order);
  for (Index i = 0; i < a.rows; ++i) {
    ASSERT_EQ(order[place_of[i]], i);
    for (const auto& [j, value] : row_of(a, i)) EXPECT_LE(std::abs(place_of[i] - place_of[j]), 31);
  }
}

TEST_P(BlockParts, CuthillMckeeKeepsEveryRowOfAChainOrOfManyPieces) {
  for (const HostMatrix& a :
       {diffusion({.dimensions = 1, .side = 900}), matrix_from_rows(900, 900, [](Index i) {
          return i % 3 == 2 ? Row{} : Row{{i / 3 * 3, 1}, {i / 3 * 3 + 1, 1}};
        })}) {
    std::vector<Index> order = reverse_cuthill_mckee(*on_device(a).pattern(), 0).to_host();
    std::ranges::sort(order);
    EXPECT_EQ(order, sorted_by(std::vector<Index>(900)));
  }
}

TEST_P(BlockParts, IluIsDenseEliminationWithoutTheHighLevelsOfFill) {
  const HostMatrix nodes = random_matrix(30, 30, {2, 1, 4}, 3);
  for (const int size : {1, 3, 9}) {
    const std::vector<double> values = random_values(900 * size * size, 1);
    const HostMatrix a = matrix_from_rows(30 * size, 30 * size, [&](Index i) {
      Row row{{i, 3.0 * size}};
      Row neighbours = row_of(nodes, i / size);
      neighbours.emplace_back(i / size, 0);
      for (const auto& [node, unused] : neighbours) {
        for (Index j = node * size; j < (node + 1) * size; ++j) {
          row.emplace_back(j, values[i * 30 * size + j]);
        }
      }
      return row;
    });
    const System<double> system = system_of(a, false);
    const std::vector<double> b = random_values(a.rows, 2);
    for (const Ordering ordering : {Ordering::colour, Ordering::natural}) {
      const auto order = sorted_by(ordering == Ordering::colour ? colours_of(on_device(nodes))
                                                                : std::vector<Index>(30));
      for (const int fill : {0, 1, 3}) {
        const bool in_single = fill == 3 && size == 3;
        EXPECT_LT(relative_error(applied(*make_ilu(system, {size, fill, ordering, in_single}), b),
                                 incomplete_solve(a, size, order, fill, b)),
                  in_single ? 1e-7 : 1e-13)
            << size << " " << fill;
      }
    }
  }
}

TEST_P(BlockParts, AFixedNumberOfSweepsNeverWaits) {
  const System<double> system = system_of(jacobian(scattered_nodes(60), 5), false);
  const auto solver =
      make_iteration<double>(method_named("point-implicit"),
                             {system.product, make_point_implicit(system, {.block_size = 5}), {}});
  Vector<double> b(system.rows(), random_values(300, 2).data());
  Vector<double> x(system.rows());
  const int colours = 1 + std::ranges::max(colours_of(system.matrix));
  const DeviceCounters before = device().counters();
  EXPECT_EQ(solver->solve(b, x, {.max_iterations = 40}, {}).iterations, 40);
  EXPECT_EQ(device().counters().waits, before.waits);
  EXPECT_EQ(device().counters().launches - before.launches, 40 * colours + 2);
}

TEST_P(BlockParts, TakeOnlyFiniteValuesWithOrWithoutRoomForBoth) {
  const HostMatrix nodes = scattered_nodes(60);
  Matrix<double> a = on_device(jacobian(nodes, 8));
  for (const unsigned seed : {2, 3}) {
    const HostMatrix next = jacobian(nodes, 8, seed);
    std::vector<double> spoilt = jacobian(nodes, 8, 4).values;
    spoilt.back() = HUGE_VAL;
    const Buffer<double> good(device(), next.values);
    const Buffer<double> bad(device(), spoilt);
    if (seed == 3) device().limit_memory(device().counters().bytes_held + 20000);
    EXPECT_TRUE(replace_blocks(a, good.data(), false));
    EXPECT_FALSE(replace_blocks(a, bad.data(), false));
    const std::vector<double> x = random_values(480, 1);
    EXPECT_LT(relative_error(applied(*make_operator(a), x), product(spelt_out(next), x)), 1e-14);
  }
}

TEST_P(BlockParts, AreFoundThoughEntriesAreMissing) {
  const auto thinned = [](const HostMatrix& a) {
    return matrix_from_rows(a.rows, a.rows, [&](Index i) {
      Row row = row_of(a, i);
      std::erase_if(row, [&](auto entry) { return entry.first != i && entry.second < -0.4; });
      return row;
    });
  };
  for (const int size : {2, 4, 5, 6}) {
    const HostMatrix a = thinned(spelt_out(jacobian(shuffled_grid(12, 67), size)));
    EXPECT_EQ(sample_padded_block_size(on_device(a)), size);
  }
  const HostMatrix band = matrix_from_rows(210, 210, [](Index i) {
    return Row{{i, 1}, {(i + 7) % 210, 1}, {i / 7 * 7 + 2, 1}};
  });
  EXPECT_EQ(sample_padded_block_size(on_device(band)), 7);
  EXPECT_EQ(sample_padded_block_size(on_device(diffusion({.side = 24}))), 1);
  EXPECT_EQ(sample_padded_block_size(on_device(diffusion({.dimensions = 3, .side = 8}))), 1);
}

YOKE_SUITE(BlockSolves, every_placement());

TEST_P(BlockSolves, DoTheSweepsThatAreAskedForFromAGuess) {
  const HostMatrix nodes = scattered_nodes(60);
  const HostMatrix blocks = jacobian(nodes, 5);
  Problem problem = loaded_problem(spelt_out(blocks));
  std::vector<double> wanted = random_values(300, 3);
  problem.guess = column_of(wanted);
  const std::vector<Index> order = sorted_by(colours_of(on_device(nodes)));
  for (int k = 0; k < 3; ++k) gauss_seidel(problem.matrix, 5, order, 1, problem.rhs.values, wanted);
  for (const Problem& form : {problem, in_block_form(problem, blocks)}) {
    const auto [x, report] =
        solve_at(GetParam(), form, "method = 'point-implicit'\niterations = 3");
    EXPECT_LT(relative_error(x.values, wanted), 1e-12);
    EXPECT_EQ(report.status, Status::unchecked);
    EXPECT_EQ(report.iterations, 3);
    EXPECT_EQ(report.entries, problem.matrix.entries());
    EXPECT_NEAR(report.residual, relative_residual(problem, x.values), 1e-10);
  }
}

TEST_P(BlockSolves, WorkWithEveryKindOfMethod) {
  const HostMatrix blocks = jacobian(diffusion({.side = 12}), 4);
  const Problem problem = loaded_problem(spelt_out(blocks));
  for (const char* solver :
       {"", "allow_direct = false", "method = 'point-implicit'\nprecision = 'single'",
        "method = 'point-implicit'\nblock_size = 8",
        "method = 'ilu'\nfill = 1\nordering = 'natural'",
        "method = 'bicgstab'\npreconditioner = { method = 'point-implicit', iterations = 2 }",
        "method = 'gmres'\nformat = 'sliced'\npreconditioner = 'ilu'"}) {
    const Solution solution = solve_at(GetParam(), in_block_form(problem, blocks), solver);
    EXPECT_TRUE(is_solved(problem, solution)) << solver;
    EXPECT_TRUE(solution.report.attempts.empty()) << solver;
  }
}

TEST_P(BlockSolves, SmoothAHierarchy) {
  const Problem beam = elasticity(2, 24);
  for (const std::string precision : {"'double'", "'single'"}) {
    const Solution solution = solve_at(GetParam(), beam,
                                       "method = 'cg'\npreconditioner = { method = 'amg', smoother "
                                       "= 'point-implicit', precision = " +
                                           precision + " }");
    EXPECT_TRUE(is_solved(beam, solution));
    EXPECT_LE(solution.report.iterations, 20);
  }
}

TEST_P(BlockSolves, TakeAllNewValuesAndKeepTheOrder) {
  const HostMatrix nodes = scattered_nodes(60);
  for (const char* solver : {"method = 'point-implicit'\niterations = 2",
                             "method = 'gmres'\npreconditioner = { method = 'ilu', fill = 1 }"}) {
    for (const bool in_blocks : {true, false}) {
      const auto matrix = [&](unsigned seed) {
        return in_blocks ? jacobian(nodes, 3, seed) : spelt_out(jacobian(nodes, 3, seed));
      };
      Problem problem = in_block_form(loaded_problem(spelt_out(matrix(1))), matrix(1));
      const Settings settings = settings_at(GetParam(), solver);
      PersistentSolver persistent(
          std::make_unique<HostStaging>(problem, settings, options_at(GetParam()), true),
          settings.solver, {.may_be_updated = true});
      persistent.set_up();
      std::ranges::copy(matrix(2).values, problem.matrix.values.begin());
      persistent.follow(Reuse::automatic);
      HostArray x = problem.rhs;
      EXPECT_EQ(persistent.solve(view_of(problem.rhs), {}, view_of(x)).kept, Kept::ordering);
      EXPECT_EQ(x.values, solve_at(GetParam(), problem, solver).x.values) << solver;
    }
  }
}

TEST_P(BlockSolves, NameTheUsersNodeWhoseDiagonalBlockIsSingular) {
  // Three parts of so many nodes are put in another order first.
  HostMatrix blocks = jacobian(shuffled_grid(56, 331), 3);
  const Index* columns = blocks.column_of.data();
  const auto entry = std::find(columns + blocks.row_starts[777], columns + blocks.entries(), 777);
  std::ranges::copy(std::array{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9},
                    &blocks.values[(entry - columns) * 9]);
  const Problem problem = in_block_form(loaded_problem(spelt_out(blocks)), blocks);
  const Report report = solve_at(GetParam(), problem, "method = 'point-implicit'").report;
  EXPECT_EQ(report.reason, Reason::setup_failed);
  EXPECT_THAT(report.message, HasSubstr("block of node 777 (rows 2331 to 2333"));
}

TEST_P(BlockSolves, SayWhereSweepsDiverge) {
  const Problem problem = loaded_problem(matrix_from_rows(60, 60, [](Index i) {
    return Row{{i, 1}, {i ^ 1, i / 2 == 20 ? 3 : 0.1}};
  }));
  const std::string solver = "method = 'point-implicit'\nblock_size = 1\n";
  const Report failed = solve_at(GetParam(), problem, solver).report;
  EXPECT_EQ(failed.reason, Reason::divergence);
  EXPECT_THAT(failed.message, testing::ContainsRegex("diverged, most in row 4[01],.*try"));
  const Report unchecked = solve_at(GetParam(), problem, solver + "iterations = 5").report;
  EXPECT_EQ(unchecked.status, Status::unchecked);
  EXPECT_THAT(unchecked.warnings, testing::ElementsAre(HasSubstr("diverged, most in row 4")));
  EXPECT_THAT(
      [&] { solve_at(GetParam(), problem, "method = 'point-implicit'\nblock_size = 7"); },
      testing::ThrowsMessage<InputError>(HasSubstr("divide the 60 rows; try a block size")));
}

}  // namespace
}  // namespace yoke
