#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "api/caller.hpp"

#ifdef __SANITIZE_ADDRESS__
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();
#endif

namespace api_test::errors {
namespace {

constexpr int side = 16;
constexpr int rows = side * side;

/// Whatever a test gets wrong, the solver must still have its matrix, settings and set-up.
class Errors : public AtEachPlace {
 protected:
  void SetUp() override {
    AtEachPlace::SetUp();
    if (IsSkipped()) return;
    solver = Caller(GetParam());
    ASSERT_TRUE(solver.ok(solver.give_csr(a)));
    ASSERT_TRUE(solver.ok(solver.apply(yoke_solve, b, answer_)));
  }

  void TearDown() override {
    if (IsSkipped()) return;
    Vector again;
    ASSERT_TRUE(solver.ok(solver.apply(yoke_solve, b, again)));
    EXPECT_EQ(again, answer_);
    EXPECT_EQ(solver.reported("kept"), "everything");
  }

  const Matrix a = grid(side);
  const Vector b = random_vector(rows, 1);
  Caller solver;

 private:
  Vector answer_;
};
INSTANTIATE_TEST_SUITE_P(Places, Errors, testing::ValuesIn(places()), name_of_place);

TEST_P(Errors, IndicesOutOfRange) {
  for (const int bad : {-7, rows, 1 << 30}) {
    for (const int flags : {0, YOKE_INDEX_64 | YOKE_ONE_BASED}) {
      const std::string as_given = std::to_string(flags == 0 ? bad : bad + 1);
      Matrix wrong = a;
      wrong.column_of[100] = bad;
      EXPECT_TRUE(solver.fails(solver.give_csr(wrong, flags), as_given));
      EXPECT_TRUE(solver.fails(solver.give_coo(wrong, flags), as_given));
      wrong = a;
      wrong.row_of[100] = bad;
      EXPECT_TRUE(solver.fails(solver.give_coo(wrong, flags), as_given));
    }
  }
}

TEST_P(Errors, AnIndexThatWouldBeRightIn32Bits) {
  std::vector<std::int64_t> column_of = indices<std::int64_t>(a.column_of);
  column_of[100] += std::int64_t{1} << 32;
  const Array starts(GetParam(), indices<std::int64_t>(row_starts(a)));
  const Array columns(GetParam(), column_of);
  const Array values(GetParam(), a.values);
  EXPECT_TRUE(solver.fails(yoke_set_csr(solver, rows, a.entries(), starts.data(), columns.data(),
                                        values.data(), GetParam().flag | YOKE_INDEX_64),
                           std::to_string(column_of[100])));
}

TEST_P(Errors, RowStartsThatDoNotFit) {
  const Array columns(GetParam(), a.column_of);
  const Array values(GetParam(), a.values);
  const std::pair<int, int> faults[] = {
      {0, 1}, {9, 2}, {9, -5}, {9, 1 << 30}, {rows, a.entries() - 1}, {rows, a.entries() + 1}};
  for (const auto& [row, start] : faults) {
    std::vector<int> wrong = row_starts(a);
    wrong[row] = start;
    const Array starts(GetParam(), wrong);
    EXPECT_TRUE(solver.fails(yoke_set_csr(solver, rows, a.entries(), starts.data(), columns.data(),
                                          values.data(), GetParam().flag),
                             "start"))
        << row << ' ' << start;
  }
}

TEST_P(Errors, ValuesThatAreNotFinite) {
  for (const double bad : {NAN, INFINITY}) {
    Matrix wrong = a;
    wrong.values = scaled(a.values, 2);
    wrong.values.back() = bad;
    EXPECT_TRUE(solver.fails(solver.give_csr(wrong), "finite"));
    EXPECT_TRUE(solver.fails(solver.give_coo(wrong), "finite"));
    EXPECT_TRUE(solver.fails(solver.update(wrong.values), "finite"));

    Vector spoilt = b;
    spoilt[37] = bad;
    Vector x(rows, 7);
    EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, spoilt, x), "row 37"));
    EXPECT_TRUE(solver.fails(solver.apply(yoke_precondition, spoilt, x), "row 37"));
    EXPECT_EQ(x, Vector(rows, 7));
    for (const auto set : {yoke_set_coordinates, yoke_set_near_nullspace, yoke_set_nullspace}) {
      EXPECT_TRUE(solver.fails(solver.give_dense(set, spoilt, 1), "finite"));
    }
    EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, b, spoilt, 1, YOKE_GUESS), "row 37"));
  }
}

TEST_P(Errors, ArraysOfTheWrongSizeOrKind) {
  Vector x;
  std::vector<Complex> z;
  EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, Vector(rows + 1), x), "257"));
  EXPECT_TRUE(solver.fails(solver.apply(yoke_precondition, Vector(rows - 1), x), "255"));
  EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, std::vector<Complex>(rows + 1), z), "257"));
  EXPECT_TRUE(solver.fails(solver.update(Vector(a.entries() - 1)), std::to_string(a.entries())));
  EXPECT_TRUE(solver.fails(solver.update(complex_grid(side).values), "is real"));
  EXPECT_TRUE(solver.fails(solver.give_csr(Matrix{}), "no rows"));
}

TEST_P(Errors, NegativeSizesNullArraysAndUnknownFlags) {
  const int flag = GetParam().flag;
  const Array row_of(GetParam(), a.row_of);
  const Array values(GetParam(), a.values);
  const int* index = row_of.data();
  double* data = values.data();
  for (const auto set : {yoke_set_csr, yoke_set_coo}) {
    EXPECT_TRUE(solver.fails(set(solver, -1, 1, index, index, data, flag), "-1"));
    EXPECT_TRUE(solver.fails(set(solver, 1, -1, index, index, data, flag), "-1"));
    EXPECT_TRUE(solver.fails(set(solver, 1, 1, nullptr, index, data, flag), "NULL"));
    EXPECT_TRUE(solver.fails(set(solver, 1, 1, index, nullptr, data, flag), "NULL"));
    EXPECT_TRUE(solver.fails(set(solver, 1, 1, index, index, nullptr, flag), "NULL"));
    EXPECT_TRUE(solver.fails(set(solver, 1, 1, index, index, data, flag | 1 << 20), "flag"));
  }
  for (const auto apply : {yoke_solve, yoke_precondition}) {
    EXPECT_TRUE(solver.fails(apply(solver, -1, 1, data, data, flag), "-1"));
    EXPECT_TRUE(solver.fails(apply(solver, rows, -1, data, data, flag), "-1"));
    EXPECT_TRUE(solver.fails(apply(solver, rows, 1, nullptr, data, flag), "NULL"));
    EXPECT_TRUE(solver.fails(apply(solver, rows, 1, data, nullptr, flag), "NULL"));
    EXPECT_TRUE(solver.fails(apply(solver, rows, 1, data, data, flag | 1 << 20), "flag"));
  }
  EXPECT_TRUE(solver.fails(yoke_update_values(solver, a.entries(), nullptr, flag), "NULL"));
  EXPECT_TRUE(solver.fails(yoke_set_nullspace(solver, -1, 1, data, flag), "-1"));
}

TEST_P(Errors, Settings) {
  EXPECT_TRUE(solver.fails(yoke_set(solver, "rtoll", "1e-3"), "rtol'"));
  EXPECT_TRUE(solver.fails(yoke_set(solver, "rtoll", nullptr), "rtoll"));
  EXPECT_TRUE(solver.fails(yoke_set(solver, "method", "gmers"), "gmres"));
  EXPECT_TRUE(solver.fails(yoke_set(solver, "preconditioner.cycle", "q"), "cycle"));
  EXPECT_TRUE(solver.fails(yoke_set(solver, "device", "abacus"), "abacus"));
  EXPECT_TRUE(solver.fails(yoke_set(solver, "reuse", "some"), "reuse"));
  EXPECT_TRUE(solver.fails(yoke_set(solver, "nullspace", "linear"), "constant"));
  EXPECT_TRUE(solver.fails(yoke_set(solver, nullptr, "1"), "NULL"));
  EXPECT_TRUE(solver.fails(yoke_set_number(solver, "rtol", -1), "rtol"));
  EXPECT_TRUE(solver.fails(yoke_set_number(solver, "rtol", NAN), "rtol"));
  EXPECT_TRUE(solver.fails(yoke_set_number(solver, "max_iterations", 2.5), "max_iterations"));
  EXPECT_TRUE(solver.fails(yoke_set_number(solver, "threads", 0), "threads"));
  EXPECT_TRUE(solver.fails(yoke_configure(solver, "[solver]\nrtol = 0.1\nomga = 1"), "omega"));
  EXPECT_TRUE(solver.fails(yoke_configure(solver, nullptr), "NULL"));
}

TEST(Misuse, ANullSolverIsRefused) {
  double x = 1;
  const int zero = 0;
  for (const int code :
       {yoke_create(nullptr), yoke_set(nullptr, "rtol", "0.1"), yoke_set_number(nullptr, "rtol", 0),
        yoke_configure(nullptr, ""), yoke_set_progress(nullptr, nullptr, nullptr),
        yoke_set_communicator(nullptr, 0), yoke_set_csr(nullptr, 1, 1, &zero, &zero, &x, 0),
        yoke_set_coo(nullptr, 1, 1, &zero, &zero, &x, 0), yoke_update_values(nullptr, 1, &x, 0),
        yoke_set_operator(nullptr, 1, nullptr, nullptr, 0), yoke_setup(nullptr),
        yoke_set_coordinates(nullptr, 1, 1, &x, 0), yoke_set_nullspace(nullptr, 1, 1, &x, 0),
        yoke_set_near_nullspace(nullptr, 1, 1, &x, 0), yoke_solve(nullptr, 1, 1, &x, &x, 0),
        yoke_precondition(nullptr, 1, 1, &x, &x, 0)}) {
    EXPECT_EQ(code, YOKE_BAD_INPUT);
  }
  yoke_destroy(nullptr);
  EXPECT_NE(yoke_message(nullptr), nullptr);
  EXPECT_EQ(yoke_iterations(nullptr), 0);
  EXPECT_STREQ(yoke_report(nullptr), "{}");
}

TEST(Misuse, AComplexMatrixNeedsComplexVectors) {
  const Caller solver;
  Vector x;
  ASSERT_TRUE(solver.ok(solver.give_csr(complex_grid(side))));
  EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, Vector(side * side), x), "must be complex"));
  EXPECT_TRUE(solver.solves(complex_grid(side)));
}

TEST(Misuse, TheMatrixComesFirst) {
  const Caller solver;
  Vector x;
  EXPECT_TRUE(solver.fails(yoke_setup(solver), "matrix"));
  EXPECT_TRUE(solver.fails(solver.update(Vector{1}), "matrix"));
  EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, Vector{1}, x), "matrix"));
  EXPECT_TRUE(solver.fails(solver.apply(yoke_precondition, Vector{1}, x), "matrix"));
}

TEST(Misuse, ModesOfTheWrongShapeAreRefusedByTheSetUpAtTheLatest) {
  for (const auto set : {yoke_set_coordinates, yoke_set_near_nullspace, yoke_set_nullspace}) {
    const Caller solver;
    ASSERT_TRUE(solver.ok(solver.give_dense(set, random_vector(2 * 77, 1), 2)));
    const int code = solver.give_csr(grid(side));
    EXPECT_TRUE(solver.fails(code == YOKE_OK ? yoke_setup(solver) : code, "77"));
    ASSERT_TRUE(solver.ok(set(solver, 0, 0, nullptr, 0)));
    ASSERT_TRUE(solver.ok(solver.give_csr(grid(side))));
    EXPECT_TRUE(solver.solves(grid(side)));
  }
}

TEST(Misuse, ACallbackCannotUseItsSolver) {
  const Caller solver;
  const yoke_progress meddle = [](void* context, int, double) {
    const Caller& caller = *static_cast<const Caller*>(context);
    EXPECT_TRUE(caller.fails(caller.give_csr(grid(3)), "callback"));
    return 0;
  };
  ASSERT_TRUE(solver.ok(yoke_set_progress(solver, meddle, const_cast<Caller*>(&solver))));
  ASSERT_TRUE(solver.ok(solver.give_csr(grid(side))));
  EXPECT_TRUE(solver.solves(grid(side)));
}

TEST(Misuse, OperatorsThatCannotWork) {
  const yoke_operator spoil = [](void*, const double*, double* y) {
    std::fill_n(y, rows, NAN);
    return 0;
  };
  const Caller solver;
  Vector x;
  ASSERT_TRUE(solver.ok(yoke_set_operator(solver, rows, spoil, nullptr, 0)));
  EXPECT_EQ(solver.apply(yoke_solve, Vector(rows, 1), x), YOKE_NOT_CONVERGED);
  EXPECT_EQ(x, Vector(rows));

  solver.set("preconditioner", "amg");
  EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, Vector(rows, 1), x), "needs a matrix"));
  ASSERT_TRUE(solver.ok(solver.give_csr(grid(side - 1))));
  EXPECT_TRUE(solver.fails(yoke_setup(solver), "225"));
}

TEST(Misuse, ACommunicatorNeedsMpiToBeRunning) {
#ifdef YOKE_TESTS_WITH_MPI
  const int expected = YOKE_BAD_INPUT;
#else
  const int expected = YOKE_NO_RESOURCE;
#endif
  const Caller solver;
  EXPECT_TRUE(solver.fails(yoke_set_communicator(solver, 0), "MPI", expected));
}

TEST(Misuse, AMissingDeviceIsAMissingResource) {
  const Caller solver;
  int code = yoke_set(solver, "device", "gpu:99");
  if (code == YOKE_OK) code = solver.give_csr(grid(side));
  if (code == YOKE_OK) code = yoke_setup(solver);
  EXPECT_TRUE(solver.fails(code, "gpu", YOKE_NO_RESOURCE));
}

TEST(gpu, HostArraysDoNotPassForDeviceArrays) {
  if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
  const Caller solver({"gpu", "gpu", 0, true});
  EXPECT_TRUE(solver.fails(solver.give_csr(grid(side), YOKE_ON_DEVICE), "GPU"));
  ASSERT_TRUE(solver.ok(solver.give_csr(grid(side))));
  EXPECT_TRUE(solver.solves(grid(side)));
}

TEST(Manners, NothingIsPrinted) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const Caller solver({"debug", "debug"});
  solver.set("placement.gpu_memory", "1000");  // The program warns of this.
  Vector x;
  const int codes[] = {yoke_set(solver, "rtoll", "1"), solver.give_csr(floating_grid(side)),
                       solver.apply(yoke_solve, Vector(rows, 1), x)};
  const std::string out = testing::internal::GetCapturedStdout();
  EXPECT_EQ(out + testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(std::vector(codes, codes + 3),
            (std::vector{YOKE_BAD_INPUT, YOKE_OK, YOKE_NOT_CONVERGED}));
}

std::int64_t used_host_bytes() {
#ifdef __SANITIZE_ADDRESS__
  return __sanitizer_get_current_allocated_bytes();
#else
  return mallinfo2().uordblks + mallinfo2().hblkhd;
#endif
}

std::int64_t open_files_and_threads() {
  using Files = std::filesystem::directory_iterator;
  return std::distance(Files("/proc/self/fd"), {}) + std::distance(Files("/proc/self/task"), {});
}

class Rounds : public AtEachPlace {};
INSTANTIATE_TEST_SUITE_P(Places, Rounds, testing::ValuesIn(places()), name_of_place);

TEST_P(Rounds, DoNotGrowMemory) {
  const auto run = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      // Some rounds are large enough for multigrid, and fail on the way.
      const bool is_large = round % 200 == 0;
      const Matrix a = grid(is_large ? side : 3);
      const Caller solver(GetParam());
      ASSERT_TRUE(solver.ok(solver.give_csr(a)));
      ASSERT_TRUE(solver.solves(a));
      if (!is_large) continue;
      ASSERT_TRUE(solver.fails(solver.update(scaled(a.values, NAN)), "finite"));
      ASSERT_TRUE(solver.ok(solver.update(a.values)));
      ASSERT_TRUE(solver.solves(a));
    }
  };
  run(10);
  const std::int64_t host = used_host_bytes();
  const std::int64_t gpu = used_gpu_bytes();
  const std::int64_t handles = open_files_and_threads();
  run(GetParam().name == std::string("cpu") ? 10000 : 201);
  // The allocator keeps a few freed blocks of each size, and counts them as used.
  EXPECT_LT(used_host_bytes() - host, 200'000);
  EXPECT_LE(used_gpu_bytes(), gpu) << "the driver counts other processes too: run this test alone";
  EXPECT_LE(open_files_and_threads(), handles);
}

TEST(gpu, MemoryIsReleasedOnRequest) {
  if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
  const auto solve = [](int size) {
    const Caller solver({"gpu", "gpu", 0, true});
    EXPECT_TRUE(solver.ok(solver.give_csr(grid(size))));
    EXPECT_TRUE(solver.ok(yoke_setup(solver)));
    return used_gpu_bytes();
  };
  solve(300);  // Loads the kernels, which stay.
  yoke_release_memory();
  const std::int64_t before = used_gpu_bytes();
  const std::int64_t during = solve(1500);
  yoke_release_memory();
  EXPECT_LT(used_gpu_bytes() - before, (during - before) / 4);
}

}  // namespace
}  // namespace api_test::errors
