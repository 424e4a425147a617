#include <cmath>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/methods/build.hpp"
#include "yoke/methods/split/recognition.hpp"

namespace yoke {
namespace {

constexpr Index grid_side = 20;
constexpr Index grid_cells = grid_side * grid_side;

/// [A Bᵀ; sign B, corner I]
HostMatrix saddle_of(const HostMatrix& a, const HostMatrix& b, double sign = 1, double corner = 0) {
  const HostMatrix gradient = transposed(b);
  return matrix_from_rows(a.rows + b.rows, a.rows + b.rows, [&](Index i) {
    Row row = i < a.rows ? row_of(a, i) : row_of(b, i - a.rows);
    if (i >= a.rows) {
      for (auto& entry : row) entry.second *= sign;
      if (corner != 0) row.emplace_back(i, corner);
      return row;
    }
    for (const auto& [column, value] : row_of(gradient, i))
      row.emplace_back(a.rows + column, value);
    return row;
  });
}

/// Each cell has a velocity on its upper face along each axis, and the last faces are open.
HostMatrix staggered_divergence() {
  return matrix_from_rows(grid_cells, 2 * grid_cells, [](Index cell) {
    Row row{{cell, 1}, {grid_cells + cell, 1}};
    if (cell % grid_side > 0) row.emplace_back(cell - 1, -1);
    if (cell >= grid_side) row.emplace_back(grid_cells + cell - grid_side, -1);
    return row;
  });
}

HostMatrix for_two_components(const HostMatrix& a) {
  return matrix_from_rows(2 * a.rows, 2 * a.rows, [&](Index i) {
    Row row = row_of(a, i % a.rows);
    for (auto& entry : row) entry.first += i / a.rows * a.rows;
    return row;
  });
}

HostMatrix staggered_flow(Diffusion momentum, double sign = 1, double corner = 0) {
  momentum.side = grid_side;
  return saddle_of(for_two_components(diffusion(momentum)), staggered_divergence(), sign, corner);
}

HostMatrix tied_grids() {
  return saddle_of(for_two_components(diffusion({.side = grid_side})),
                   matrix_from_rows(grid_side, 2 * grid_cells, [](Index i) {
                     return Row{{i, 1}, {grid_cells + i, -1}};
                   }));
}

HostMatrix grid_with_mean() {
  Row mean;
  for (Index i = 0; i < grid_cells; ++i) mean.emplace_back(i, 0.01);
  return saddle_of(diffusion({.side = grid_side, .fixed_walls = false}),
                   matrix_from_rows(1, grid_cells, [&](Index) { return mean; }));
}

/// Each pair of equations and unknowns in a cell has its own scalar matrix, or none.
HostMatrix interleaved(const std::array<std::array<HostMatrix, 2>, 2>& blocks) {
  return matrix_from_rows(2 * grid_cells, 2 * grid_cells, [&](Index i) {
    Row row;
    for (const Index unknown : {0, 1}) {
      for (const auto& [cell, value] : row_of(blocks[i % 2][unknown], i / 2)) {
        row.emplace_back(2 * cell + unknown, value);
      }
    }
    return row;
  });
}

HostMatrix grid_identity() {
  return matrix_from_rows(grid_cells, grid_cells, [](Index i) { return Row{{i, 1}}; });
}

/// The saturation is first, and flows along the rows of the grid.
HostMatrix oil_and_water(double speed) {
  const HostMatrix transport = matrix_from_rows(grid_cells, grid_cells, [&](Index i) {
    return i % grid_side > 0 ? Row{{i, 1 + speed}, {i - 1, -speed}} : Row{{i, 1 + speed}};
  });
  const HostMatrix pressure = diffusion({.side = grid_side, .roughness = 0.5});
  return interleaved({{{transport, pressure}, {scaled(-1, transport), scaled(0.3, pressure)}}});
}

/// A matrix on the test's device, with what a method may know of it.
struct Described {
  explicit Described(const Matrix<double>& a) : matrix(a), profile(profile_matrix(a)) {}
  [[nodiscard]] MatrixInfo info() const {
    return {.profile = [this]() -> const MatrixProfile& { return profile; },
            .relaxed_block_size = [] { return 1; },
            .as_stored = matrix,
            .may_be_updated = true};
  }
  [[nodiscard]] std::unique_ptr<Krylov<double>> gmres_with(std::string_view method) const {
    SolverSettings settings = plain_solver("gmres");
    settings.preconditioner = std::make_shared<SolverSettings>(plain_solver(method));
    return make_iteration(
        method_of(settings),
        prepare_iteration<double>({settings,
                                   {matrix, make_operator(matrix), profile.symmetric},
                                   info(),
                                   {.is_outermost = true}}));
  }

  Matrix<double> matrix;
  MatrixProfile profile;
};

/// The iterations in which `method` finds a known solution.
int iterations_to_solve(Krylov<double>& method, const HostMatrix& a) {
  const std::vector<double> exact = random_values(a.rows, 3);
  Vector<double> b(method.rows(), product(a, exact).data());
  Vector<double> x(method.rows());
  const int iterations =
      method.solve(b, x, {.reduction = 1e-10, .max_iterations = 200}, {}).iterations;
  EXPECT_LT(relative_error(x.to_host(), exact), 1e-6);
  return iterations;
}

YOKE_SUITE(BlockPreconditioners, every_place());

TEST_P(BlockPreconditioners, RecogniseEachKindOfSaddlePoint) {
  const auto kind_of = [&](const HostMatrix& matrix) {
    const Described a(on_device(matrix));
    EXPECT_FALSE(is_reservoir_jacobian(a.matrix, a.info()));
    return recognise_saddle_point(a.matrix, a.info());
  };
  for (const double sign : {1, -1}) {
    EXPECT_EQ(kind_of(staggered_flow({}, sign)), SaddlePoint::stokes);
    EXPECT_EQ(kind_of(staggered_flow({}, sign, -0.01 * sign)), SaddlePoint::stokes);
    EXPECT_EQ(kind_of(staggered_flow({.wind = 1}, sign, -0.01 * sign)), SaddlePoint::navier_stokes);
    EXPECT_EQ(kind_of(staggered_flow({.reaction = 10}, sign)), SaddlePoint::darcy);
  }
  std::vector<double> factors = random_values(3 * grid_cells, 1);
  for (double& factor : factors) factor = 1 + 0.01 * factor;
  EXPECT_EQ(kind_of(scaled(factors, staggered_flow({.reaction = 10}), factors)),
            SaddlePoint::darcy);
  EXPECT_EQ(kind_of(scaled(-1, tied_grids())), SaddlePoint::multipliers);
  EXPECT_EQ(kind_of(grid_with_mean()), SaddlePoint::border);
  const HostMatrix grid = diffusion({.side = grid_side});
  EXPECT_EQ(kind_of(saddle_of(grid_identity(), grid)), SaddlePoint::other);

  std::vector<double> signs(grid_cells, 1);
  std::fill_n(signs.begin(), grid_cells / 3, -1);
  EXPECT_EQ(kind_of(scaled(signs, grid, std::vector<double>(grid_cells, 1))), SaddlePoint::none);
  EXPECT_EQ(kind_of(grid), SaddlePoint::none);
  EXPECT_EQ(kind_of(diffusion({.side = grid_side, .wind = 5})), SaddlePoint::none);
  EXPECT_EQ(kind_of(elasticity(2, 10).matrix), SaddlePoint::none);
  EXPECT_EQ(kind_of(spelt_out(jacobian(grid, 4))), SaddlePoint::none);
  const HostMatrix phase_field =
      interleaved({{{grid_identity(), grid}, {scaled(-1, grid), grid_identity()}}});
  EXPECT_EQ(kind_of(phase_field), SaddlePoint::none);
}

TEST_P(BlockPreconditioners, FindThePressureOfAReservoir) {
  const Described a(on_device(oil_and_water(100), 2));
  EXPECT_TRUE(is_reservoir_jacobian(a.matrix, a.info()));
  const ReservoirCell cell = find_reservoir_cell(a.matrix, a.info());
  EXPECT_EQ(cell.size, 2);
  EXPECT_EQ(cell.pressure, 1);
}

TEST_P(BlockPreconditioners, SolveWhereAPartLacksAField) {
  for (const HostMatrix& matrix :
       {staggered_flow({}), staggered_flow({.wind = 1}, -1), staggered_flow({.reaction = 10}),
        tied_grids(), grid_with_mean()}) {
    const Described a(on_device(matrix));
    EXPECT_LE(iterations_to_solve(*a.gmres_with("fieldsplit"), matrix), 50);
  }
}

TEST_P(BlockPreconditioners, SolveAReservoirWhoseCellsAreCut) {
  const HostMatrix matrix = oil_and_water(5);
  const Described a(on_device(matrix));
  EXPECT_LE(iterations_to_solve(*a.gmres_with("cpr"), matrix), 16);
}

TEST_P(BlockPreconditioners, RefreshCprForNewValues) {
  Described a(on_device(oil_and_water(5), 2));
  const auto method = a.gmres_with("cpr");
  const int fresh = iterations_to_solve(*method, oil_and_water(5));

  const HostMatrix next = scaled(-7, oil_and_water(3));
  for (int p = 0; p < a.matrix.parts(); ++p) {
    const Matrix<double> values = on_device(next, 2);
    copy_values(device(), a.matrix.values_to_renew(p), values[p].values, values[p].entries);
  }
  ASSERT_TRUE(method->refresh());
  EXPECT_LE(iterations_to_solve(*method, next), fresh + 2);
}

}  // namespace
}  // namespace yoke
