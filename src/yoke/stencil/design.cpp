#include "yoke/stencil/design.hpp"

#include "yoke/core/error.hpp"
#include "yoke/stencil/print_formula.hpp"

namespace yoke::stencil {
namespace {

constexpr int coarsest_cells = 8;
// Points smooth only along axes that couple at least this share of the strongest.
constexpr double strong_share = 0.4;
// Beyond this, single precision rounds a smooth correction by more than its second differences.
constexpr int most_cells_in_single = 4096;
constexpr double harmless_contrast = 1e3;

/// Odd counts are rounded up, so the levels need not be nested.
std::vector<Counts> cells_of_levels(const Model& model, const Analysis& analysis) {
  std::vector<Counts> levels{model.domain.cells};
  while (*std::ranges::max_element(levels.back()) > coarsest_cells) {
    Counts cells = levels.back();
    Place strength = strengths(model, analysis, cells);
    for (int axis = 0; axis < 3; ++axis) {
      if ((cells[axis] + 1) / 2 < std::max(2, analysis.ghosts[axis])) strength[axis] = -1;
    }
    const double strongest = *std::ranges::max_element(strength);
    if (strongest < 0) break;
    for (int axis = 0; axis < 3; ++axis) {
      if (strength[axis] >= strong_share * strongest) cells[axis] = (cells[axis] + 1) / 2;
    }
    levels.push_back(cells);
  }
  return levels;
}

long long entries_of(const Domain& domain, const Analysis& analysis, const Counts& cells) {
  const Box unknowns = domain.grid(cells).unknowns();
  long long entries = 0;
  for (const Slope& slope : analysis.slopes) {
    long long rows = 1;
    for (int axis = 0; axis < domain.axes; ++axis) {
      rows *= std::max(
          0, unknowns.count(axis) - (domain.is_periodic(axis) ? 0 : std::abs(slope.offset[axis])));
    }
    entries += rows;
  }
  return entries;
}

double default_omega(const Design& design) {
  const int axes = design.model.domain.axes;
  if (design.plan.is_jacobi) return 2.0 * axes / (2 * axes + 1);
  const bool is_red_black = design.analysis.colouring.count == 2;
  if (!is_red_black || !design.analysis.is_symmetric_inside) return 1;
  constexpr Place by_axes{1, 1.15, 1.25};
  return by_axes[axes - 1];
}

std::string_view method_or_auto(const std::shared_ptr<const SolverSettings>& solver) {
  if (!solver) return "auto";
  return solver->method;
}

void choose_limits(const SolverSettings& solver, double contrast, Plan& plan) {
  plan.rtol = solver.rtol.value_or(plan.rtol);
  // A stiff island that has not moved leaves a residual of about one over its contrast.
  if (!solver.has_tolerance() && contrast > harmless_contrast) {
    plan.rtol = std::max(plan.rtol * harmless_contrast / contrast, 1e-14);
  }
  plan.atol = solver.atol.value_or(0);
  plan.reduction = solver.reduction.value_or(0);
  plan.has_tolerance = solver.has_tolerance();
  plan.min_iterations = solver.min_iterations.value_or(plan.min_iterations);
  plan.max_iterations = solver.max_iterations.value_or(plan.max_iterations);
  plan.iterations = solver.iterations;
}

void choose_smoother(Design& design) {
  SolverSettings& solver = design.settings.solver;
  Plan& plan = design.plan;
  SolverSettings smoother = solver.smoother ? *solver.smoother : SolverSettings{};
  plan.is_jacobi = smoother.method == "jacobi";
  plan.is_symmetric_sweep = smoother.sweep == Sweep::symmetric;
  plan.omega = smoother.omega.value_or(solver.omega.value_or(default_omega(design)));
  smoother.method = plan.is_jacobi ? "jacobi" : "sor";
  smoother.omega = plan.omega;
  solver.pre = solver.pre.value_or(plan.pre);
  solver.post = solver.post.value_or(plan.post);
  const double repeats = smoother.iterations.value_or(1);
  constexpr int most_sweeps = 1000;
  if (repeats * std::max(*solver.pre, *solver.post) > most_sweeps) {
    throw InputError("solver.pre and solver.post may ask for 1000 sweeps at most");
  }
  plan.pre = static_cast<int>(repeats * *solver.pre);
  plan.post = static_cast<int>(repeats * *solver.post);
  solver.smoother = std::make_shared<const SolverSettings>(smoother);
}

void choose_coarse_solver(Design& design) {
  SolverSettings& solver = design.settings.solver;
  Plan& plan = design.plan;
  SolverSettings coarse = solver.coarse ? *solver.coarse : SolverSettings{};
  if (coarse.method == "cg" && !design.analysis.is_symmetric) {
    throw InputError(
        "solver.coarse = 'cg' needs a symmetric operator, and with its boundaries this one may not "
        "be; use 'bicgstab' or 'auto'");
  }
  design.uses_cg = design.analysis.is_symmetric && coarse.method != "bicgstab";
  coarse.method = design.uses_cg ? "cg" : "bicgstab";
  plan.coarse_rtol = coarse.iterations ? 0 : coarse.rtol.value_or(plan.coarse_rtol);
  plan.coarse_iterations =
      coarse.iterations.value_or(coarse.max_iterations.value_or(plan.coarse_iterations));
  solver.coarse = std::make_shared<const SolverSettings>(coarse);
}

}  // namespace

std::string obstacle_in(const SolverSettings& solver) {
  const auto named = [](const char* key, std::string_view method) {
    return std::string(key) + " = '" + std::string(method) + "' is asked for";
  };
  const auto is_among = [](std::string_view method, std::string_view one, std::string_view other) {
    return method == "auto" || method == one || method == other;
  };
  const std::string_view smoother = method_or_auto(solver.smoother);
  const std::string_view coarse = method_or_auto(solver.coarse);
  const std::string_view preconditioner = method_or_auto(solver.preconditioner);
  if (!is_among(solver.method, "gmg", "gmg")) return named("solver.method", solver.method);
  if (!is_among(preconditioner, "none", "gmg")) {
    return named("solver.preconditioner", preconditioner);
  }
  if (!is_among(smoother, "jacobi", "sor")) return named("solver.smoother", smoother);
  if (!is_among(coarse, "cg", "bicgstab")) return named("solver.coarse", coarse);
  if (solver.error_tolerance.value_or(1) < 1) return "solver.error_tolerance is asked for";
  return {};
}

Design design_for(const Model& model, const Analysis& analysis, const Settings& settings) {
  Design design{model, analysis, {}, false, settings};
  Plan& plan = design.plan;
  SolverSettings& solver = design.settings.solver;
  const PrintedStencil stencil = print_stencil(model, analysis, "");
  for (const Counts& cells : cells_of_levels(model, analysis)) {
    LevelPlan& level =
        plan.levels.emplace_back(LevelPlan{cells, entries_of(model.domain, analysis, cells), {}});
    for (const Formula& constant : stencil.constants) {
      level.constants.push_back(value_at(constant, model, {}, model.domain.spacing(cells)));
    }
  }
  plan.ghosts = analysis.ghosts;
  plan.colouring = analysis.colouring;
  plan.tables = stencil.tables;
  plan.is_linear = analysis.is_linear;
  plan.is_singular = analysis.is_singular;
  const bool suits_single =
      analysis.fits_single && *std::ranges::max_element(model.domain.cells) <= most_cells_in_single;
  // A nonlinear cycle carries the solution itself, and not a correction.
  plan.is_single = analysis.is_linear && (solver.precision == Precision::automatic
                                              ? suits_single
                                              : solver.precision == Precision::single_precision);
  solver.precision = plan.is_single ? Precision::single_precision : Precision::double_precision;
  solver.method = "gmg";
  solver.cycle = solver.cycle.value_or(Cycle::v);
  plan.cycle = static_cast<CycleShape>(*solver.cycle);
  plan.small_level = settings.placement.gpu_min_rows.value_or(plan.small_level);
  choose_limits(solver, analysis.contrast, plan);
  choose_smoother(design);
  choose_coarse_solver(design);
  return design;
}

}  // namespace yoke::stencil
