#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/staging/host_staging.hpp"
#include "yoke/staging/persistent_solver.hpp"

namespace yoke {
namespace {

constexpr const char* no_direct = "allow_direct = false\n";

/// A solver that is kept while its matrix changes.
class Sequence {
 public:
  Sequence(const Place& place, Problem first)
      : place_(place),
        problem_(std::move(first)),
        settings_(settings_at(place, no_direct)),
        persistent_(std::make_unique<HostStaging>(problem_, settings_, options_at(place), true),
                    settings_.solver, {.may_be_updated = true}) {
    solve();
  }

  /// The new matrix is solved, in nearly as few iterations as after a fresh set-up.
  Kept step_to(const HostMatrix& matrix) {
    std::ranges::copy(matrix.values, problem_.matrix.values.begin());
    persistent_.follow(Reuse::automatic);
    const Report report = solve();
    EXPECT_LE(report.iterations,
              1.25 * solve_at(place_, problem_, no_direct).report.iterations + 1);
    return report.kept;
  }

 private:
  Report solve() {
    Solution solution{problem_.rhs, {}};
    solution.report = persistent_.solve(view_of(problem_.rhs), {}, view_of(solution.x));
    EXPECT_TRUE(is_solved(problem_, solution));
    return solution.report;
  }

  Place place_;
  Problem problem_;
  Settings settings_;
  PersistentSolver persistent_;
};

/// Makes one side of the grid `factor` times stiffer, and leaves the rows' sums as they are.
HostMatrix stiffened(HostMatrix a, double factor) {
  for (Index i = 0; i < a.rows / 2; ++i) {
    double added = 0;
    GlobalIndex diagonal = 0;
    for (GlobalIndex k = a.row_starts[i]; k < a.row_starts[i + 1]; ++k) {
      if (a.column_of[k] == i) diagonal = k;
      if (a.column_of[k] == i || a.column_of[k] >= a.rows / 2) continue;
      added += (factor - 1) * a.values[k];
      a.values[k] *= factor;
    }
    a.values[diagonal] -= added;
  }
  return a;
}

YOKE_SUITE(Updates, every_placement());

TEST_P(Updates, FollowScaleRoughnessAndRegions) {
  for (const double wind : {0.0, 0.3}) {
    Diffusion grid{.side = 64, .wind = wind};
    Sequence sequence(GetParam(), loaded_problem(diffusion(grid)));
    EXPECT_EQ(sequence.step_to(scaled(1000, diffusion(grid))), Kept::coarse_levels);
    grid.roughness = 0.2;
    EXPECT_EQ(sequence.step_to(diffusion(grid)), Kept::coarse_levels);
    EXPECT_EQ(sequence.step_to(stiffened(diffusion(grid), 2.5)), Kept::coarse_levels);
    EXPECT_EQ(sequence.step_to(stiffened(diffusion(grid), 2.6)), Kept::coarse_levels);
  }
}

TEST_P(Updates, FollowATermThatOnlyTheCoarseLevelsFeel) {
  Sequence sequence(GetParam(), loaded_problem(diffusion({.side = 96, .reaction = 0.002})));
  for (const double reaction : {0.03, 0.0}) {
    sequence.step_to(diffusion({.side = 96, .reaction = reaction}));
  }
}

TEST_P(Updates, SetUpAfreshForAnotherMaterial) {
  Sequence sequence(GetParam(), loaded_problem(diffusion({.side = 64})));
  EXPECT_EQ(sequence.step_to(diffusion({.side = 64, .jump = 1e6})), Kept::nothing);
}

TEST_P(Updates, FollowBlocks) {
  const Problem beam = elasticity(2, 40);
  Sequence sequence(GetParam(), beam);
  EXPECT_EQ(sequence.step_to(scaled(3, beam.matrix)), Kept::coarse_levels);
  // A smooth change of units bends the coarse matrices, but hardly the modes.
  std::vector<double> units(beam.matrix.rows);
  for (Index i = 0; i < beam.matrix.rows; ++i) units[i] = 1 + 0.01 * std::floor(i / 80.0);
  EXPECT_EQ(sequence.step_to(scaled(units, beam.matrix, units)), Kept::coarse_levels);
}

YOKE_SUITE(Batches, every_placement());

TEST_P(Batches, SolveEachColumnWhateverItsSize) {
  const std::vector<double> sizes{1, 1e-30, 0, 1e30, 1, 3};
  for (const auto& [wind, solver] : {std::pair{0.0, no_direct}, std::pair{0.3, no_direct},
                                     std::pair{0.0, "method = 'cg'\npreconditioner = 'jacobi'"},
                                     std::pair{0.3, "method = 'gmres'\npreconditioner = 'ilu'"}}) {
    Problem many = loaded_problem(diffusion({.side = 32, .wind = wind}));
    Problem one = many;
    const Index rows = many.matrix.rows;
    many.rhs = {rows, 0};
    for (const double size : sizes) {
      for (const double value : random_values(rows, ++many.rhs.columns)) {
        many.rhs.values.push_back(size * value);
      }
    }
    const Solution solution = solve_at(GetParam(), many, solver);
    EXPECT_EQ(solution.report.status, Status::converged) << solver;
    for (std::size_t c = 0; c < sizes.size(); ++c) {
      const auto column = [&](const HostArray& array) {
        return std::vector(array.values.data() + c * rows, array.values.data() + (c + 1) * rows);
      };
      one.rhs.values = column(many.rhs);
      EXPECT_LE(sizes[c] == 0 ? length_of(column(solution.x))
                              : relative_residual(one, column(solution.x)),
                1e-8)
          << solver << ", column " << c;
    }
  }
}

}  // namespace
}  // namespace yoke
