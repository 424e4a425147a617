#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include "api/caller.hpp"

namespace api_test {
namespace {

constexpr int side = 24;
constexpr int rows = side * side;
constexpr int index_flags[] = {0, YOKE_INDEX_64, YOKE_ONE_BASED, YOKE_INDEX_64 | YOKE_ONE_BASED};

class Solving : public AtEachPlace {};
INSTANTIATE_TEST_SUITE_P(Places, Solving, testing::ValuesIn(places()), name_of_place);

template <typename Value>
void expect_every_form_to_solve(const Place& place, const Triplets<Value>& a) {
  for (const int flags : index_flags) {
    SCOPED_TRACE(flags);
    for (const Triplets<Value>& given : {a, grouped_by_row(scrambled(a, 1))}) {
      const Caller solver(place);
      ASSERT_TRUE(solver.ok(solver.give_csr(given, flags)));
      EXPECT_TRUE(solver.solves(a));
    }
    const Caller solver(place);
    ASSERT_TRUE(solver.ok(solver.give_coo(scrambled(a, 2), flags)));
    EXPECT_TRUE(solver.solves(a));
  }
}

TEST_P(Solving, TakesCsrAndCooWithAnyIndicesOrderAndRepeats) {
  expect_every_form_to_solve(GetParam(), grid(side, 0.5));
}

TEST_P(Solving, TakesComplexMatricesInTheSameForms) {
  expect_every_form_to_solve(GetParam(), complex_grid(12));
}

TEST_P(Solving, TakesOneRow) {
  const Caller solver(GetParam());
  const Matrix a{1, {0}, {0}, {-4}};
  ASSERT_TRUE(solver.ok(solver.give_csr(a)));
  EXPECT_TRUE(solver.solves(a));
}

TEST_P(Solving, ReportsTheTrueResidual) {
  const Caller solver(GetParam());
  const Matrix a = grid(side);
  const Vector b = random_vector(rows, 1);
  solver.set("rtol", "1e-5");
  ASSERT_TRUE(solver.ok(solver.give_csr(a)));
  EXPECT_STREQ(yoke_report(solver), "{}");
  EXPECT_EQ(yoke_iterations(solver), 0);

  Vector x;
  ASSERT_TRUE(solver.ok(solver.apply(yoke_solve, b, x)));
  EXPECT_NEAR(yoke_residual(solver), distance(product(a, x), b), 1e-12);
  EXPECT_LE(yoke_residual(solver), 1e-5);
  EXPECT_GT(yoke_residual(solver), 1e-8);
  EXPECT_GT(yoke_error_estimate(solver), 1e-9);
  EXPECT_LT(yoke_error_estimate(solver), 1e-3);
  EXPECT_EQ(solver.reported("iterations"), std::to_string(yoke_iterations(solver)));
  EXPECT_EQ(solver.reported("entries"), std::to_string(5 * rows - 4 * side));
  EXPECT_EQ(solver.reported("version"), yoke_version());
  EXPECT_EQ(solver.reported("device").rfind(GetParam().device, 0), 0);
}

template <typename Value>
void expect_columns_to_solve(const Place& place, const Triplets<Value>& a, int columns) {
  SCOPED_TRACE(columns);
  const Caller solver(place);
  ASSERT_TRUE(solver.ok(solver.give_csr(a)));
  const std::vector<Value> truth = random_vector<Value>(a.rows * columns, 3);
  const std::vector<Value> b = product(a, truth);
  std::vector<Value> x;
  ASSERT_TRUE(solver.ok(solver.apply(yoke_solve, b, x, columns)));
  EXPECT_LT(distance(x, truth), accuracy);
  ASSERT_TRUE(
      solver.ok(solver.apply(yoke_solve, row_major(b, columns), x, columns, YOKE_ROW_MAJOR)));
  EXPECT_LT(distance(x, row_major(truth, columns)), accuracy);
}

TEST_P(Solving, TakesSeveralRightHandSidesInEitherOrder) {
  for (const int columns : {2, 3, 8, 11}) expect_columns_to_solve(GetParam(), grid(side), columns);
  expect_columns_to_solve(GetParam(), grid(side, 0.5), 3);
  expect_columns_to_solve(GetParam(), complex_grid(12), 3);
}

TEST_P(Solving, JudgesEachColumnByItself) {
  const Caller solver(GetParam());
  const Matrix a = grid(side);
  ASSERT_TRUE(solver.ok(solver.give_csr(a)));
  const Vector sizes{1e20, 0, 1e-20, 1};
  Vector truth = random_vector(4 * rows, 1);
  for (int k = 0; k < 4 * rows; ++k) truth[k] *= sizes[k / rows];
  Vector x;
  ASSERT_TRUE(solver.ok(solver.apply(yoke_solve, product(a, truth), x, 4)));
  for (int first = 0; first < 4 * rows; first += rows) {
    EXPECT_LT(distance(slice(x, first, rows), slice(truth, first, rows)), accuracy) << first;
  }
}

TEST_P(Solving, OverwritesBIfItIsX) {
  const Caller solver(GetParam());
  const Matrix a = grid(side);
  ASSERT_TRUE(solver.ok(solver.give_csr(a)));
  const Vector truth = random_vector(2 * rows, 1);
  for (const int guess : {0, YOKE_GUESS}) {
    const Array both(GetParam(), product(a, truth));
    ASSERT_TRUE(
        solver.ok(yoke_solve(solver, rows, 2, both.data(), both.data(), GetParam().flag | guess)));
    EXPECT_LT(distance(both.read(), truth), accuracy);
  }
}

TEST_P(Solving, StartsFromAGuessOnlyIfTold) {
  const Caller solver(GetParam());
  const Matrix a = grid(side);
  ASSERT_TRUE(solver.ok(solver.give_csr(a)));
  const Vector truth = random_vector(2 * rows, 1);
  const Vector b = row_major(product(a, truth), 2);
  const auto iterations_with = [&](int flags) {
    Vector x = scaled(row_major(truth, 2), 1 + 1e-9);
    EXPECT_TRUE(solver.ok(solver.apply(yoke_solve, b, x, 2, flags | YOKE_ROW_MAJOR)));
    EXPECT_LT(distance(x, row_major(truth, 2)), accuracy);
    return yoke_iterations(solver);
  };
  EXPECT_LT(2 * iterations_with(YOKE_GUESS), iterations_with(0));
}

TEST_P(Solving, LeavesTheBestIterateIfItDoesNotConverge) {
  const Caller solver(GetParam());
  const Matrix a = grid(side);
  const Vector b = random_vector(rows, 1);
  solver.set("max_iterations", "3");
  ASSERT_TRUE(solver.ok(solver.give_csr(a)));
  Vector x;
  EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, b, x), "iterations", YOKE_NOT_CONVERGED));
  EXPECT_EQ(yoke_iterations(solver), 3);
  EXPECT_NEAR(yoke_residual(solver), distance(product(a, x), b), 1e-12);
  EXPECT_LT(yoke_residual(solver), 0.5);

  solver.set("max_iterations", nullptr);
  EXPECT_TRUE(solver.solves(a));
  EXPECT_EQ(solver.reported("kept"), "everything");
}

TEST_P(Solving, TakesLaterValuesInTheOrderFirstGiven) {
  const Matrix before = scrambled(rough_grid(side, 2, 1), 7);
  const Matrix after = scrambled(rough_grid(side, 2, 2), 7);
  for (const bool is_coo : {true, false}) {
    const Caller solver(GetParam());
    ASSERT_TRUE(solver.ok(is_coo ? solver.give_coo(before, YOKE_ONE_BASED)
                                 : solver.give_csr(grouped_by_row(before), YOKE_INDEX_64)));
    EXPECT_TRUE(solver.solves(before));
    ASSERT_TRUE(solver.ok(solver.update(is_coo ? after.values : grouped_by_row(after).values)));
    EXPECT_TRUE(solver.solves(after));
    EXPECT_NE(solver.reported("kept"), "nothing");
  }
}

TEST_P(Solving, TakesLaterComplexValuesAndValuesBeforeAnySolve) {
  const Caller solver(GetParam());
  Triplets<Complex> a = scrambled(complex_grid(12), 1);
  ASSERT_TRUE(solver.ok(solver.give_coo(a)));
  for (int round = 0; round < 2; ++round) {
    for (Complex& value : a.values) value *= Complex(2, 0.25);
    ASSERT_TRUE(solver.ok(solver.update(a.values)));
    EXPECT_TRUE(solver.solves(a));
  }
}

TEST_P(Solving, KeepsWhatReuseAllows) {
  const std::pair<const char*, const char*> cases[] = {
      {"none", "nothing"}, {"auto", "coarse_levels"}, {"all", "everything"}};
  for (const auto& [reuse, kept] : cases) {
    const Caller solver(GetParam());
    solver.set("reuse", reuse);
    for (const unsigned seed : {1, 2}) {
      const Matrix a = rough_grid(side, 1.1, seed);
      ASSERT_TRUE(solver.ok(solver.give_csr(a)));
      EXPECT_TRUE(solver.solves(a));
      EXPECT_EQ(solver.reported("kept"), seed == 1 ? "nothing" : kept);
    }
  }
}

TEST_P(Solving, FollowsValuesThatChangeTheKindOfSystem) {
  Matrix negative = grid(side);
  negative.values = scaled(negative.values, -1e6);
  for (const char* reuse : {"auto", "all"}) {
    const Caller solver(GetParam());
    solver.set("reuse", reuse);
    ASSERT_TRUE(solver.ok(solver.give_csr(grid(side))));
    for (const Matrix& a : {grid(side), grid(side, 2), negative, rough_grid(side, 30, 1)}) {
      ASSERT_TRUE(solver.ok(solver.update(a.values)));
      EXPECT_TRUE(solver.solves(a)) << reuse;
    }
  }
}

TEST_P(Solving, StartsAfreshWhenThePatternChanges) {
  const Caller solver(GetParam());
  solver.set("reuse", "all");
  Matrix moved = grid(side);  // The same counts, in all and in each row.
  *std::ranges::find(moved.column_of, 1) = 5;
  for (const Matrix& a : {grid(side), moved, grid(side + 3), grid(side)}) {
    ASSERT_TRUE(solver.ok(solver.give_csr(a)));
    EXPECT_TRUE(solver.solves(a));
    EXPECT_EQ(solver.reported("kept"), "nothing");
  }
  ASSERT_TRUE(solver.ok(solver.give_csr(complex_grid(side))));
  EXPECT_TRUE(solver.solves(complex_grid(side)));
}

TEST_P(Solving, TakesComplexVectorsForARealMatrixThatChanges) {
  const Caller solver(GetParam());
  Matrix a = truss(20, 4).stiffness;
  ASSERT_TRUE(solver.ok(solver.give_csr(a)));
  for (int step = 0; step < 2; ++step) {
    const Triplets<Complex> as_complex{
        a.rows, a.row_of, a.column_of, {a.values.begin(), a.values.end()}};
    const std::vector<Complex> answers = random_vector<Complex>(a.rows, step);
    std::vector<Complex> x;
    EXPECT_TRUE(solver.ok(solver.apply(yoke_solve, product(as_complex, answers), x)));
    EXPECT_LT(distance(x, answers), 1e-4);
    EXPECT_TRUE(solver.solves(a));
    for (double& value : a.values) value *= 2;
    ASSERT_TRUE(solver.ok(solver.update(a.values)));
  }
}

TEST_P(Solving, KeepsNothingForAMatrixThatGetsNoUpdates) {
  const Caller solver(GetParam());
  for (const Matrix& a : {grid(side), rough_grid(side, 2, 1)}) {
    ASSERT_TRUE(solver.ok(solver.give_coo(scrambled(a, 1), YOKE_NO_UPDATES)));
    EXPECT_TRUE(solver.fails(solver.update(a.values), "YOKE_NO_UPDATES"));
    EXPECT_TRUE(solver.solves(a));
    EXPECT_EQ(solver.reported("kept"), "nothing");
  }
  ASSERT_TRUE(solver.ok(solver.give_csr(grid(side))));
  ASSERT_TRUE(solver.ok(solver.update(grid(side, 2).values)));
  EXPECT_TRUE(solver.solves(grid(side, 2)));
}

TEST_P(Solving, TakesTheSamePatternInAnotherOrder) {
  const Caller solver(GetParam());
  for (const unsigned order : {1, 2}) {
    ASSERT_TRUE(solver.ok(solver.give_coo(scrambled(grid(side), order))));
    EXPECT_TRUE(solver.solves(grid(side)));
    const Matrix later = rough_grid(side, 2, order);
    ASSERT_TRUE(solver.ok(solver.update(scrambled(later, order).values)));
    EXPECT_TRUE(solver.solves(later));
  }
}

TEST_P(Solving, UsesCoordinatesOrRigidBodyModes) {
  const Truss beam = truss(60, 6);
  const int nodes = beam.stiffness.rows / 2;
  Vector modes;
  for (int node = 0; node < nodes; ++node) {
    modes.insert(modes.end(), {1, 0, -beam.xy[2 * node + 1], 0, 1, beam.xy[2 * node]});
  }
  const Caller solver(GetParam());
  solver.set("rtol", "1e-7");
  solver.set("block_size", "2");
  ASSERT_TRUE(solver.ok(solver.give_csr(beam.stiffness)));
  const auto iterations_with = [&](auto set, const Vector& values, int columns, int flags) {
    const Vector b = random_vector(2 * nodes, 1);
    Vector x;
    EXPECT_TRUE(solver.ok(solver.give_dense(set, values, columns, flags)));
    EXPECT_TRUE(solver.ok(solver.apply(yoke_solve, b, x)));
    EXPECT_LT(distance(product(beam.stiffness, x), b), 2e-7);
    EXPECT_TRUE(solver.ok(set(solver, 0, 0, nullptr, 0)));
    return yoke_iterations(solver);
  };
  const int plain = iterations_with(yoke_set_coordinates, {}, 2, 0);
  const int with_xy = iterations_with(yoke_set_coordinates, beam.xy, 2, YOKE_ROW_MAJOR);
  const int with_modes = iterations_with(yoke_set_near_nullspace, modes, 3, YOKE_ROW_MAJOR);
  EXPECT_LT(with_xy, 0.8 * plain);
  EXPECT_LT(with_modes, 0.8 * plain);
  // Transposing twice over gives one column after another.
  EXPECT_EQ(iterations_with(yoke_set_coordinates, row_major(beam.xy, nodes), 2, 0), with_xy);
  EXPECT_EQ(iterations_with(yoke_set_near_nullspace, row_major(modes, 2 * nodes), 3, 0),
            with_modes);
  EXPECT_EQ(iterations_with(yoke_set_coordinates, {}, 2, 0), plain);
}

TEST_P(Solving, ReadsFieldsAndAGradientWhereTheyAre) {
  // A chain of edges, which has no curl, with a mass matrix.
  constexpr int edges = 300;
  Matrix mass;
  mass.rows = edges;
  std::vector<std::int64_t> starts{1};
  std::vector<std::int64_t> ends;
  Vector signs;
  Vector points{0, 0};
  for (int i = 0; i < edges; ++i) {
    mass.add(i, i, 4);
    if (i > 0) mass.add(i, i - 1, 1), mass.add(i - 1, i, 1);
    ends.insert(ends.end(), {i + 2, i + 1});
    signs.insert(signs.end(), {1, -1});
    starts.push_back(starts.back() + 2);
    points.insert(points.end(), {i + 1.0, i % 2 * 1.0});
  }
  const Place& place = GetParam();
  const Caller solver(place);
  solver.set("preconditioner", "auxiliary-space");
  ASSERT_TRUE(solver.ok(solver.give_coo(mass)));
  ASSERT_TRUE(solver.ok(solver.give_dense(yoke_set_coordinates, points, 2, YOKE_ROW_MAJOR)));
  const auto give_gradient = [&](int nodes) {
    return yoke_set_discrete_gradient(solver, edges, nodes, std::ssize(signs),
                                      Array(place, starts).data(), Array(place, ends).data(),
                                      Array(place, signs).data(),
                                      place.flag | YOKE_INDEX_64 | YOKE_ONE_BASED);
  };
  EXPECT_TRUE(solver.fails(give_gradient(edges), "gradient: entry 599 has the column index 301"));
  ASSERT_TRUE(solver.ok(give_gradient(edges + 1)));
  EXPECT_TRUE(solver.solves(mass));

  std::vector<std::int32_t> fields(edges);
  EXPECT_TRUE(solver.ok(yoke_set_fields(solver, edges, Array(place, fields).data(), place.flag)));
  std::iota(fields.begin(), fields.end(), 0);
  EXPECT_TRUE(solver.fails(yoke_set_fields(solver, edges, Array(place, fields).data(), place.flag),
                           "kind of unknown"));
  EXPECT_TRUE(solver.solves(mass));
}

TEST_P(Solving, RemovesANullSpaceFromBAndX) {
  const Matrix a = floating_grid(side);
  const Vector ones(rows, 1);
  Vector truth = random_vector(rows, 1);
  const double mean = dot(truth, ones) / rows;
  for (double& value : truth) value -= mean;
  Vector b = product(a, truth);
  for (double& value : b) value += 1;
  for (const bool by_name : {true, false}) {
    const Caller solver(GetParam());
    if (by_name) solver.set("nullspace", "constant");
    ASSERT_TRUE(solver.ok(solver.give_csr(a)));
    ASSERT_TRUE(by_name || solver.ok(solver.give_dense(yoke_set_nullspace, ones, 1)));
    Vector x;
    ASSERT_TRUE(solver.ok(solver.apply(yoke_solve, b, x)));
    EXPECT_LT(distance(x, truth), accuracy);
  }
}

struct Function {
  Place place;
  Matrix a;
  int calls = 0;
  int last_call = -1;

  static int apply(void* context, const double* x, double* y) {
    auto& self = *static_cast<Function*>(context);
    const Vector result = product(self.a, fetch(self.place, x, self.a.rows));
    copy_bytes(self.place, y, result.data(), result.size() * sizeof(double));
    return static_cast<int>(++self.calls == self.last_call);
  }
  int give_to(const Caller& solver) {
    return yoke_set_operator(solver, a.rows, apply, this, place.flag);
  }
};

TEST_P(Solving, TakesAnOperatorWithoutAMatrix) {
  for (const double wind : {0.0, 0.5}) {
    const Caller solver(GetParam());
    Function function{GetParam(), grid(12, wind)};
    ASSERT_TRUE(solver.ok(function.give_to(solver)));
    EXPECT_TRUE(solver.solves(function.a)) << wind;
  }
}

TEST_P(Solving, PreconditionsAnOperatorWithAMatrix) {
  const Caller solver(GetParam());
  Function function{GetParam(), rough_grid(side, 1.3, 1)};
  solver.set("method", "cg");
  ASSERT_TRUE(solver.ok(function.give_to(solver)));
  EXPECT_TRUE(solver.solves(function.a));
  const int alone = yoke_iterations(solver);

  ASSERT_TRUE(solver.ok(solver.give_csr(grid(side))));
  EXPECT_TRUE(solver.solves(function.a));
  EXPECT_LT(2 * yoke_iterations(solver), alone);
  function.a = rough_grid(side, 1.3, 2);  // As a Jacobian does, unannounced.
  EXPECT_TRUE(solver.solves(function.a));

  ASSERT_TRUE(solver.ok(yoke_set_operator(solver, 0, nullptr, nullptr, 0)));
  EXPECT_TRUE(solver.solves(grid(side)));
}

TEST_P(Solving, StopsWhenTheOperatorSaysSo) {
  const Caller solver(GetParam());
  Function function{GetParam(), grid(12), 0, 5};
  ASSERT_TRUE(solver.ok(function.give_to(solver)));
  Vector x(function.a.rows, 7);
  EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, random_vector(function.a.rows, 1), x), "stop",
                           YOKE_STOPPED));
  EXPECT_EQ(function.calls, 5);
  EXPECT_EQ(x, Vector(function.a.rows, 7));
  EXPECT_TRUE(solver.solves(function.a));
}

TEST_P(Solving, PreconditionsLinearlySymmetricallyAndWell) {
  const Caller solver(GetParam());
  const Matrix a = grid(side);
  ASSERT_TRUE(solver.ok(solver.give_csr(a)));
  const auto precondition = [&](const Vector& b, int columns = 1, int flags = 0) {
    Vector x;
    EXPECT_TRUE(solver.ok(solver.apply(yoke_precondition, b, x, columns, flags)));
    return x;
  };
  const Vector both = random_vector(2 * rows, 1);
  const Vector u = slice(both, 0, rows);
  const Vector v = slice(both, rows, rows);
  EXPECT_NEAR(dot(u, precondition(v)) / dot(v, precondition(u)), 1, 1e-5);
  EXPECT_LT(distance(precondition(scaled(u, 3e40)), scaled(precondition(u), 3e40)), 1e-5);
  EXPECT_EQ(precondition(Vector(rows)), Vector(rows));
  EXPECT_LT(distance(slice(precondition(both, 2), rows, rows), precondition(v)), 1e-5);
  EXPECT_EQ(precondition(row_major(both, 2), 2, YOKE_ROW_MAJOR),
            row_major(precondition(both, 2), 2));

  Vector error = u;
  for (int step = 0; step < 20; ++step) {
    const Vector correction = precondition(product(a, error));
    for (int i = 0; i < rows; ++i) error[i] -= correction[i];
  }
  EXPECT_LT(dot(error, error), 1e-8 * dot(u, u));
}

TEST_P(Solving, PreconditionsWithTheNamedMethodAndTheLatestValues) {
  const Caller solver(GetParam());
  solver.set("method", "cg");
  solver.set("preconditioner", "jacobi");
  const Matrix a = grid(side);
  const Vector b = random_vector(rows, 1);
  ASSERT_TRUE(solver.ok(solver.give_csr(a)));
  for (const double factor : {1, 5}) {
    Vector x;
    ASSERT_TRUE(solver.ok(solver.update(scaled(a.values, factor))));
    ASSERT_TRUE(solver.ok(solver.apply(yoke_precondition, b, x)));
    EXPECT_LT(distance(x, scaled(b, 1 / (4 * factor))), 1e-6);
  }
}

struct Watcher {
  std::vector<int> iterations;
  double residual = 0;
  int stop_at = -1;

  static int watch(void* context, int iterations, double residual) {
    auto& self = *static_cast<Watcher*>(context);
    self.iterations.push_back(iterations);
    self.residual = residual;
    return static_cast<int>(iterations == self.stop_at);
  }
};

TEST_P(Solving, TellsOfTheSetUpAndOfEachIteration) {
  const Caller solver(GetParam());
  Watcher watcher;
  ASSERT_TRUE(solver.ok(yoke_set_progress(solver, Watcher::watch, &watcher)));
  ASSERT_TRUE(solver.ok(solver.give_csr(grid(side))));
  ASSERT_TRUE(solver.ok(yoke_setup(solver)));
  std::vector<int> expected{0};
  EXPECT_EQ(watcher.iterations, expected);

  ASSERT_TRUE(solver.solves(grid(side)));
  for (int count = 1; count <= yoke_iterations(solver); ++count) expected.push_back(count);
  EXPECT_EQ(watcher.iterations, expected);
  EXPECT_NEAR(watcher.residual / yoke_residual(solver), 1, 0.1);

  ASSERT_TRUE(solver.ok(yoke_set_progress(solver, nullptr, nullptr)));
  ASSERT_TRUE(solver.solves(grid(side)));
  EXPECT_EQ(watcher.iterations, expected);
}

TEST_P(Solving, StopsWhenProgressSaysSo) {
  for (const int stop_at : {0, 3}) {
    const Caller solver(GetParam());
    Watcher watcher{{}, 0, stop_at};
    ASSERT_TRUE(solver.ok(yoke_set_progress(solver, Watcher::watch, &watcher)));
    ASSERT_TRUE(solver.ok(solver.give_csr(grid(side))));
    Vector x(rows, 7);
    EXPECT_TRUE(
        solver.fails(solver.apply(yoke_solve, random_vector(rows, 1), x), "stop", YOKE_STOPPED));
    EXPECT_EQ(watcher.iterations.size(), stop_at + 1);
    EXPECT_EQ(x, Vector(rows, 7));
    watcher.stop_at = -1;
    EXPECT_TRUE(solver.solves(grid(side)));
  }
}

TEST_P(Solving, RepeatsARunFromItsReport) {
  const Caller first(GetParam());
  const Caller second(GetParam());
  const Vector b = random_vector(rows, 1);
  Vector x;
  Vector again;
  ASSERT_TRUE(first.ok(yoke_configure(first, "[solver]\nmethod = 'gcr'\npreconditioner = 'ilu'")));
  ASSERT_TRUE(first.ok(yoke_set_number(first, "solver.restart", 7)));
  ASSERT_TRUE(first.ok(first.give_csr(grid(side))));
  ASSERT_TRUE(first.ok(first.apply(yoke_solve, b, x)));
  EXPECT_EQ(first.reported("method"), "gcr");
  EXPECT_EQ(first.reported("restart"), "7");

  ASSERT_TRUE(second.ok(second.give_csr(grid(side))));
  ASSERT_TRUE(second.ok(yoke_setup(second)));
  ASSERT_TRUE(second.ok(yoke_configure(second, yoke_report(first))));
  ASSERT_TRUE(second.ok(second.apply(yoke_solve, b, again)));
  EXPECT_EQ(x, again);
}

TEST_P(Solving, KeepsTheSystemWhenTheWorkMoves) {
  const Caller solver(GetParam());
  const Matrix later = rough_grid(side, 2, 1);
  ASSERT_TRUE(solver.ok(solver.give_csr(grid(side))));
  EXPECT_TRUE(solver.solves(grid(side)));
  solver.set("placement.parts", "3");
  EXPECT_TRUE(solver.solves(grid(side)));
  ASSERT_TRUE(solver.ok(solver.update(later.values)));
  EXPECT_TRUE(solver.solves(later));
  solver.set("placement.parts", nullptr);
  solver.set("placement.gpu_memory", "20000");
  EXPECT_TRUE(solver.solves(later));
}

TEST_P(Solving, GivesTheSameBitsBesideAnotherThread) {
  const auto step_in_time = [&](int size, Vector& x) {
    const Caller solver(GetParam());
    solver.set("threads", "2");
    x = random_vector(size * size, 1);
    for (unsigned step = 0; step < 6; ++step) {
      EXPECT_TRUE(solver.ok(solver.give_csr(rough_grid(size, 2, step))));
      EXPECT_TRUE(solver.ok(solver.apply(yoke_solve, Vector(x), x)));
    }
  };
  Vector alone[2];
  Vector together[2];
  for (const int k : {0, 1}) step_in_time(40 + k, alone[k]);
  std::thread other([&] { step_in_time(41, together[1]); });
  step_in_time(40, together[0]);
  other.join();
  for (const int k : {0, 1}) EXPECT_EQ(together[k], alone[k]);
}

}  // namespace
}  // namespace api_test
