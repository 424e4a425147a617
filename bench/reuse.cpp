#include <yoke/yoke.h>

#include <algorithm>
#include <memory>

#include "exit_code.hpp"
#include "run_record.hpp"
#include "selection.hpp"
#include "workloads/random_stream.hpp"

namespace yoke::bench {
namespace {

/// Yoke as a user's program has it, through the C interface.
class LibrarySolver {
 public:
  LibrarySolver(const Problem& problem, const std::vector<std::string>& assignments) {
    yoke_solver* created = nullptr;
    if (yoke_create(&created) != YOKE_OK) throw std::bad_alloc();
    solver_.reset(created);
    for (const std::string& assignment : assignments) {
      const std::size_t equals = assignment.find('=');
      check(
          yoke_set(created, assignment.substr(0, equals).c_str(), assignment.c_str() + equals + 1));
    }
    const HostMatrix& a = problem.matrix;
    const std::vector<Index> starts(a.row_starts.begin(), a.row_starts.end());
    check(yoke_set_csr(created, a.rows, a.entries(), starts.data(), a.column_of.data(),
                       a.values.data(), 0));
    if (const auto& points = problem.coordinates) {
      check(yoke_set_coordinates(created, points->rows, points->columns, points->values.data(), 0));
    }
  }

  void update(const HostMatrix& a) {
    check(yoke_update_values(solver_.get(), a.entries(), a.values.data(), 0));
  }

  /// Returns the report's main figures, and the worst residual as the host finds it.
  Record solve(const HostMatrix& a, const HostArray& b) {
    std::vector<double> x(b.values.size());
    check(yoke_solve(solver_.get(), b.rows, b.columns, b.values.data(), x.data(), 0));
    const Record report = Record::parse(yoke_report(solver_.get()));
    Record figures;
    for (const char* key :
         {"device", "kept", "iterations", "upload_seconds", "setup_seconds", "solve_seconds"}) {
      figures[key] = report[key];
    }
    double worst = 0;
    for (std::size_t first = 0; first < x.size(); first += b.rows) {
      worst = std::max(worst, relative_residual(a, &b.values[first], &x[first]));
    }
    figures["residual"] = worst;
    return figures;
  }

 private:
  void check(int code) const {
    if (code == YOKE_BAD_INPUT) throw InputError(yoke_message(solver_.get()));
    if (code != YOKE_OK) throw ResourceError(yoke_message(solver_.get()));
  }

  std::unique_ptr<yoke_solver, decltype(&yoke_destroy)> solver_{nullptr, yoke_destroy};
};

struct Plan {
  std::vector<std::string> assignments;
  int columns = 8;
  int repeat = 2;
};

void print_pair(const Workload& workload, std::string_view what, const Record& reused,
                const Record& plain) {
  print_record({{"workload", workload.name},
                {"size", workload.size},
                {"what", what},
                {"reused", reused},
                {"plain", plain}});
}

void compare_columns(const Workload& workload, const Problem& problem, const Plan& plan) {
  const Index rows = problem.matrix.rows;
  const HostArray many{rows, plan.columns,
                       uniform_numbers(0, 0, 1, std::size_t(rows) * plan.columns)};
  LibrarySolver solver(problem, plan.assignments);
  Record together;
  Record single;
  for (int run = 0; run < plan.repeat; ++run) {
    single = solver.solve(problem.matrix, problem.rhs);
    together = solver.solve(problem.matrix, many);
  }
  print_pair(workload, fmt::format("{} columns", plan.columns), together, single);
}

void compare_update(const Workload& workload, const Problem& problem, const GridPoint& patch,
                    const Plan& plan) {
  std::optional<HostMatrix> matrix = varied_matrix(workload, {1, patch});
  if (!matrix) return;
  Problem varied{{problem, std::move(*matrix)}, problem.rhs, {}};
  Record updated;
  Record fresh;
  for (int run = 0; run < plan.repeat; ++run) {
    fresh = LibrarySolver(varied, plan.assignments).solve(varied.matrix, varied.rhs);
    LibrarySolver solver(problem, plan.assignments);
    solver.solve(problem.matrix, problem.rhs);
    solver.update(varied.matrix);
    updated = solver.solve(varied.matrix, varied.rhs);
  }
  print_pair(workload, fmt::format("update by {}x{}x{}", patch[0], patch[1], patch[2]), updated,
             fresh);
}

int run_all(int argc, char** argv) {
  CLI::App app("Times several right-hand sides beside one, and an update beside a fresh set-up.");
  Selection selection(app);
  Plan plan;
  app.add_option("--set", plan.assignments, "A key of the library, such as device; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_option("--columns", plan.columns, "Right-hand sides; 1 leaves that comparison out")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  app.remove_option(app.get_option("--both"));
  app.remove_option(app.get_option("--scaled"));
  if (const auto code = parse_or_exit_code(app, argc, argv, true)) return *code;
  plan.repeat = selection.repeat();

  for (const Workload& workload : selection.workloads(DefaultSize::cpu)) {
    const Problem problem = make_problem(workload);
    if (plan.columns > 1) compare_columns(workload, problem, plan);
    for (const GridPoint& patch : {GridPoint{1, 1, 1}, GridPoint{2, 8, 8}}) {
      compare_update(workload, problem, patch, plan);
    }
  }
  return 0;
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  try {
    return yoke::bench::run_all(argc, argv);
  } catch (const std::exception& error) {
    return yoke::bench::report_error(error);
  }
}
