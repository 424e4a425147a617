#pragma once

#include <optional>
#include <string>
#include <vector>

#include "yoke/staging/solve.hpp"

namespace yoke {

enum class ExitCode { done = 0, not_converged = 1, bad_input = 2, missing_resource = 3, bug = 4 };

/// The options of `yoke solve` that describe the system. The strings are paths.
struct ProblemArguments {
  std::string matrix;
  std::optional<std::string> rhs;
  std::optional<std::string> guess;
  std::optional<std::string> coordinates;
  std::optional<std::string> gradient;
  std::optional<std::string> fields;
  std::optional<std::string> near_nullspace;
  std::optional<std::string> nullspace;  // Or the word "constant".
  std::optional<int> block_size;
  bool is_triangle = false;   // Of a symmetric matrix.
  std::string transposition;  // Empty, "plain" or "conjugate".
};

/// The options that `solve` and `run` share.
struct SolvingArguments {
  std::optional<std::string> output;
  std::optional<std::string> report;  // "-" for standard output.

  std::optional<std::string> config;
  std::vector<std::string> overrides;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<double> max_iterations;  // So that 1e4 is a count here as it is in a settings file.

  RunOptions run;
  bool quiet = false;
  bool verbose = false;
};

struct SolveArguments : SolvingArguments {
  ProblemArguments problem;
};

struct RunArguments : SolvingArguments {
  std::string case_file;
};

struct GenerateArguments {
  std::string case_file;
  std::string target;
  std::string folder;
  std::vector<std::string> overrides;
  bool quiet = false;
};

ExitCode run_solve(SolveArguments arguments);
ExitCode run_case_file(const RunArguments& arguments);
void run_generate(const GenerateArguments& arguments);

}  // namespace yoke
