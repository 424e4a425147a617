#include "workloads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "matrices.hpp"
#include "random_stream.hpp"
#include "yoke/core/error.hpp"

namespace yoke::bench {
namespace {

constexpr std::uint32_t rhs_seed = 0;
constexpr std::uint32_t scaling_seed = 2;

struct Recipe {
  std::string_view name;
  int smallest_size;
  int cpu_size;
  int gpu_size;
  int largest_size;  // Keeps the rows within an Index.
  HostMatrix (*matrix)(int size);
  HostMatrix (*varied)(int size, const Variation& variation) = nullptr;
  HostArray (*coordinates)(int size) = nullptr;
};

constexpr std::array recipes{
    Recipe{"poisson", 1, 100, 256, 1024, poisson_matrix},
    Recipe{"q1", 1, 80, 255, 1024, q1_matrix},
    Recipe{"jumps", 1, 96, 192, 1024, jumps_matrix, varied_jumps_matrix},
    Recipe{"convection", 1, 96, 192, 1024, convection_matrix},
    Recipe{"elastic", 1, 32, 80, 512, elastic_matrix, varied_elastic_matrix, elastic_coordinates},
    Recipe{"tets", 0, 2, 3, 4, tets_matrix},
    Recipe{"stretched", 1, 90, 180, 1024, stretched_matrix},
    Recipe{"rotated", 1, 70, 160, 1024, rotated_matrix},
    Recipe{"graded", 2, 75, 150, 512, graded_matrix},
    Recipe{"shuffled-poisson", 1, 100, 256, 1024,
           [](int n) { return shuffled(poisson_matrix(n)); }},
    Recipe{"shuffled-tets", 0, 2, 3, 4, [](int n) { return shuffled(tets_matrix(n)); }},
};

const Recipe& recipe_for(std::string_view name) {
  const auto* recipe = std::ranges::find(recipes, name, &Recipe::name);
  if (recipe != recipes.end()) return *recipe;
  std::string known;
  for (const Recipe& other : recipes) known += fmt::format(" {}", other.name);
  throw InputError(fmt::format("no workload is called '{}'; there are{}", name, known));
}

int parse_size(const Recipe& recipe, std::string_view text) {
  int size = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, size);
  if (error != std::errc{} || stop != end || size < recipe.smallest_size ||
      size > recipe.largest_size) {
    throw InputError(fmt::format("the size of {} is a whole number from {} to {}, not '{}'",
                                 recipe.name, recipe.smallest_size, recipe.largest_size, text));
  }
  return size;
}

}  // namespace

Workload parse_workload(std::string_view text, DefaultSize default_size) {
  const std::size_t colon = text.find(':');
  const Recipe& recipe = recipe_for(text.substr(0, colon));
  if (colon != std::string_view::npos) {
    return {recipe.name, parse_size(recipe, text.substr(colon + 1))};
  }
  return {recipe.name, default_size == DefaultSize::gpu ? recipe.gpu_size : recipe.cpu_size};
}

Problem make_problem(const Workload& workload) {
  const Recipe& recipe = recipe_for(workload.name);
  Problem problem;
  problem.matrix = recipe.matrix(workload.size);
  if (recipe.coordinates != nullptr) problem.coordinates = recipe.coordinates(workload.size);
  problem.rhs.rows = problem.matrix.rows;
  problem.rhs.columns = 1;
  problem.rhs.values = uniform_numbers(rhs_seed, 0, 1, problem.matrix.rows);
  return problem;
}

std::optional<HostMatrix> varied_matrix(const Workload& workload, const Variation& variation) {
  const Recipe& recipe = recipe_for(workload.name);
  if (recipe.varied == nullptr) return std::nullopt;
  return recipe.varied(workload.size, variation);
}

void scale_symmetrically(Problem& problem) {
  HostMatrix& matrix = problem.matrix;
  const std::vector<double> factor = uniform_numbers(scaling_seed, 0.99, 1.01, matrix.rows);
#pragma omp parallel for
  for (Index row = 0; row < matrix.rows; ++row) {
    problem.rhs.values[row] *= factor[row];
    for (GlobalIndex entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
      // The factors meet first, so that a symmetric matrix stays so to the last bit.
      matrix.values[entry] *= factor[row] * factor[matrix.column_of[entry]];
    }
  }
}

}  // namespace yoke::bench
