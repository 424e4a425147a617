#include "yoke/physics/run.hpp"

#include <array>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "yoke/core/json_output.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/io/files.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/physics/diffusion/diffusion.hpp"
#include "yoke/physics/dynamics/elastodynamics.hpp"
#include "yoke/physics/elasticity/elasticity.hpp"
#include "yoke/physics/magnetics/magnetostatics.hpp"
#include "yoke/physics/stencil/stencil.hpp"

namespace yoke {
namespace {

using std::filesystem::path;

KeptFiles inputs_of(const Case& given, const RunContext& context) {
  KeptFiles kept;
  if (context.case_file) kept.keep(*context.case_file, "the case");
  if (context.config_file) kept.keep(*context.config_file, "the file of --config");
  if (given.stencil) {
    for (const path& file : given.stencil->files) kept.keep(file, "an input of the case");
  } else if (!given.box) {
    kept.keep(given.mesh_file, "the mesh");  // A temperature's case has the same.
  }
  if (const auto& heat = given.statics.heat) kept.keep(heat->name, "the temperature's case");
  for (const MaterialTable& material : given.materials) {
    if (!material.bh_file.empty()) kept.keep(material.bh_file, "a B-H table");
  }
  return kept;
}

/// The frames of the series "wave.pvd" are "wave_0000.vtu" and so on.
bool is_frame_of(const path& series, const std::string& name) {
  const std::string start = series.stem().string() + '_';
  const std::size_t end = name.find_first_not_of("0123456789", start.size());
  return name.starts_with(start) && end != std::string::npos && end >= start.size() + 4 &&
         name.substr(end) == ".vtu";
}

// A typing error in a path should not surface after an hour's solve.
void check_outputs(const Case& given, const RunContext& context) {
  KeptFiles kept = inputs_of(given, context);
  const auto check = [&](const std::optional<path>& output, std::string_view key) {
    if (!output) return;
    io::at_place(key, [&] {
      check_writable(*output);
      kept.check(*output);
    });
    kept.keep(*output, key);
  };
  check(given.output_file, "output.file");
  check(given.matrix_file, "output.matrix");
  check(given.rhs_file, "output.rhs");
  check(given.gradient_file, "output.gradient");
  check(given.coords_file, "output.coords");
  check(series_file_of(given), "the series");
  check(given.dynamics.checkpoint_file, "checkpoint.file");
  check(context.report_file, "the report");
  if (const auto series = series_file_of(given)) {
    io::at_place("the series", [&] {
      kept.check_all(series->parent_path(),
                     [&](const std::string& name) { return is_frame_of(*series, name); });
    });
  }
}

Mesh scaled_mesh_of(const Case& given) {
  Mesh mesh = given.box ? mesh_of(*given.box) : read_mesh(given.mesh_file);
  for (Position& position : mesh.positions) {
    for (double& coordinate : position) {
      coordinate *= given.scale;
      if (!std::isfinite(coordinate)) {
        io::refuse("{}: mesh.scale = {} makes a coordinate infinite", given.name, given.scale);
      }
    }
  }
  return mesh;
}

Outcome solve_repeatedly(const Case& given, RunOptions options, Deliveries deliveries) {
  if (given.stencil) return solve_stencil(given, options, deliveries);
  Stopwatch stopwatch;
  const Mesh mesh = scaled_mesh_of(given);
  const double read_seconds = stopwatch.lap();
  // In the order of `Physics`.
  constexpr std::array solvers{solve_diffusion, solve_magnetostatics, solve_elasticity,
                               solve_elastodynamics};
  const auto solve = solvers.at(static_cast<int>(given.physics));
  for (int left = std::exchange(options.repeat, 1); left > 1; --left) {
    solve(given, mesh, options, {});
  }
  Outcome outcome = solve(given, mesh, options, deliveries);
  outcome.report.read_seconds = read_seconds;
  return outcome;
}

void write_outputs(const Case& given, const Outcome& outcome) {
  if (given.output_file && given.stencil) {
    write_stencil_field(*given.output_file, given, outcome);
  } else if (given.output_file) {
    write_mesh(*given.output_file, outcome.mesh, outcome.fields);
  }
  if (given.matrix_file) write_matrix(*given.matrix_file, outcome.matrix);
  if (given.rhs_file) write_array(*given.rhs_file, outcome.rhs);
  if (given.gradient_file) write_matrix(*given.gradient_file, outcome.gradient);
  if (given.coords_file) write_array(*given.coords_file, outcome.coordinates);
}

}  // namespace

Outcome run_case(const Case& given, const RunOptions& options, const RunContext& context) {
  Ranks& ranks = *options.ranks;
  Outcome outcome;
  ranks.together([&] {
    if (ranks.is_first()) check_outputs(given, context);
    // The deliveries are collective, so no rank may see them otherwise.
    const Deliveries deliveries{.fields = ranks.any(context.wants_fields || given.output_file),
                                .system = ranks.any(given.matrix_file || given.rhs_file ||
                                                    given.gradient_file || given.coords_file),
                                .files = true};
    outcome = solve_repeatedly(given, options, deliveries);
    if (ranks.is_first()) write_outputs(given, outcome);
  });
  return outcome;
}

std::string report_json(const Outcome& outcome) {
  std::vector<ReportAddition> additions{{{"assembly_seconds"}, outcome.assembly_seconds},
                                        {{"cells"}, std::int64_t{outcome.cells}}};
  if (outcome.steps) additions.push_back({{"steps"}, std::int64_t{*outcome.steps}});
  additions.push_back({{"probes"}, {}});
  for (const auto& [keys, values, is_count, is_series] : outcome.findings) {
    additions.push_back({keys, values});
    // A place or a gradient is a list even on a grid of one axis.
    const bool is_list = is_series || keys.back().ends_with("_at") || keys.back() == "gradient";
    if (values.size() == 1 && !is_list) additions.back().value = values.front();
    if (is_count) additions.back().value = static_cast<std::int64_t>(values.front());
  }
  return report_json(outcome.report, additions);
}

}  // namespace yoke
